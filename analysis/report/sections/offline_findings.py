"""The findings of an offline evaluation: which model led on each metric, and what may be claimed of that."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.offline.accuracy import title
from analysis.offline.metrics import NAMES
from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Section
from analysis.report.wording import bullets, fixed, interval, name, names, percent, prose
from analysis.stats.analyses.offline import Offline
from analysis.stats.analyses.offline_scores import direction

_THIN_COVERAGE = 0.8  # of a model's listed items
_ROUNDING_ERROR = 1e-12


def three_places(value: float) -> str:
    return fixed(value, 3)


def findings_section(result: Offline) -> Section:
    """A sentence for each metric, what limits them, and the figure of all means."""
    means = pd.concat(
        [result.table, result.accuracy.rename(columns={"value": "mean"}), result.tau.assign(metric="tau")]
    ).dropna(subset="mean")
    by_metric = dict(list(means.groupby("metric", sort=False)))
    # Accuracy answers the usual question, so it comes first. A model without RMSE must not change the order.
    in_order = sorted(by_metric, key=lambda metric: (metric in NAMES, "@" not in metric))
    sentences = {metric: _finding(result, metric, by_metric[metric]) for metric in in_order}

    blocks: list[Block] = bullets(cite(sentence, _table_of(metric)) for metric, sentence in sentences.items())
    blocks.append(prose(*_limits(result)))
    drawn = [sentence for metric, sentence in sentences.items() if metric != "tau"]
    if drawn:
        blocks.append(Figure("metrics", "Each model on each metric.", " ".join(drawn), result.plot))
    return Section("findings", "Findings", blocks)


def _table_of(metric: str) -> str:
    if metric in NAMES:
        return "table:list_metrics"
    return "table:tau" if metric == "tau" else "table:accuracy"


def _value(row: pd.Series) -> str:
    if np.isnan(row["ci_low"]):
        return three_places(row["mean"])
    return f"{three_places(row['mean'])}, 95% CI {interval(row, three_places)}"


def _finding(result: Offline, metric: str, means: pd.DataFrame) -> str:
    """`means` has a row for each model that has the metric."""
    words = title(metric)
    subject = words[0].upper() + words[1:]
    if len(means) == 1:
        return f"For {name(means['model'].iloc[0])}, {words} was {_value(means.iloc[0])}."
    comparisons = result.comparisons[result.comparisons["metric"] == metric]
    if comparisons.empty:
        return f"{subject} could not be compared, since the models share fewer than two users."

    is_selective = means["model"].isin(result.selective[metric])
    left_out = "lists or items" if metric in NAMES else "predictions"
    if is_selective.all():
        return f"{subject} has no leader, since each model lacks {left_out} that another has."
    merit = (direction(metric) * means["mean"]).where(~is_selective)
    best = means.iloc[merit.argmax()]
    tied = means["model"][merit >= merit.max() - _ROUNDING_ERROR]
    end = "highest" if direction(metric) > 0 else "lowest"
    if len(tied) == len(means):
        return f"{subject} was the same for every model ({three_places(best['mean'])})."

    if is_selective.any():
        subject = f"Leaving aside {names(means['model'][is_selective])} for missing {left_out}, {words}"
    if len(tied) > 1:
        return f"{subject} was {end} for {names(tied)} alike ({three_places(best['mean'])})."
    verdict = _verdict(result, best["model"], comparisons, metric)
    return f"{subject} was {end} for {name(best['model'])} ({_value(best)}){verdict}."


def _verdict(result: Offline, leader: str, comparisons: pd.DataFrame, metric: str) -> str:
    """The end of a sentence, which says whom the leader beats."""
    if leader in result.one_seed:
        return " in this run, but one seed supports no claim"
    better = direction(metric)
    own = comparisons[(comparisons["a"] == leader) | (comparisons["b"] == leader)]
    leader_is_a = own["a"] == leader
    rivals = own["b"].where(leader_is_a, own["a"])
    lead = better * own["estimate"].where(leader_is_a, -own["estimate"])
    beaten = rivals[own["claimed"] & (lead > 0)]
    untested = [rival for rival in rivals if result.untested.includes(metric, leader, rival)]

    side = "above" if better > 0 else "below"
    if rivals.empty:
        return ", but it shares too few users with any other model for a test"
    if rivals.isin(result.one_seed).all():
        return " in this run, but the others' one seed supports no claim"
    if len(untested) == len(rivals):
        return ", but it was not tested against any other model"
    if len(beaten) == len(rivals) > 1:
        return f", reliably {side} every other model"
    verdict = f", reliably {side} {names(beaten)}" if len(beaten) else f", but not reliably {side} any other model"
    if len(untested):
        verdict += f"; it was not tested against {names(untested)}"
    return verdict


def _limits(result: Offline) -> Iterator[str]:
    least_coverage = result.table.dropna(subset="mean")["coverage"].min()
    if least_coverage < _THIN_COVERAGE:
        yield f"A metric of the lists could judge as little as {percent(least_coverage)} of a model's items."
    with_rmse = set(result.accuracy["model"][result.accuracy["metric"] == "rmse"])
    predicting = result.coverage["model"][result.coverage["metric"] == "predictions"]
    only_ranking = [model for model in predicting if model not in with_rmse]
    if only_ranking:
        yield f"There is no RMSE for {names(only_ranking)}, whose scores are not on the scale of the ratings."
    if result.comparisons["p"].notna().any():
        over = "users and seeds" if (result.trained["seeds"] > 1).any() else "users"
        tests = f"Differences are from paired tests over {over}, with one correction (Holm's) across all of them."
        yield cite(tests, "table:comparisons")
        if len(result.trained) < len(result.models):
            yield "They hold for the given lists and predictions, and another seed of their model might give others."
    if result.one_seed and len(result.comparisons):
        yield f"Nothing is claimed about {names(result.one_seed)}, since one seed shows no variance."
    if result.untested.wider:
        wider = names(sorted(result.untested.wider))
        yield f"Nothing is claimed between the lists of {wider} and those trained here, which had fewer candidates."
    yield "These are computed from ratings, and do not say what people feel."
