"""The sections of the offline report."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from analysis.errors import count
from analysis.offline.metrics import HISTORY
from analysis.report.document import Block, Figure, Section, Table
from analysis.report.wording import (
    NOTHING,
    P_HOLM,
    bounded,
    bullets,
    column,
    interval,
    name,
    names,
    number,
    p_value,
    percent,
    prose,
    series,
    show_table,
    whole,
)
from analysis.stats.analyses.offline import Offline
from analysis.stats.estimators.multiplicity import ALPHA, holm

_WORDS = {"rmse": "RMSE", "hr@10": "HR@10", "ndcg@10": "NDCG@10", "tau": "Kendall's tau"}


def _three(value: float) -> str:
    return number(round(value, 3), 3)


def _estimate(key: str, show: Callable[[float], str] = _three) -> Callable[[Any], str]:
    return lambda row: f"{show(getattr(row, key))} {interval(row, show)}".removesuffix(f" {NOTHING}")


def _across(data: str, rows: pd.DataFrame, key: str, cell: Callable[[Any], str], caption: str, note: str) -> Table:
    """A row per model, and a column for each value of `key`."""
    cells = {(row.model, getattr(row, key)): cell(row) for row in rows.itertuples()}
    titles = list(rows[key].unique())
    shown = [[model, *(cells.get((model, title), NOTHING) for title in titles)] for model in rows["model"].unique()]
    header = ["Model", *(_WORDS.get(title, title.capitalize()) for title in titles)]
    return Table(data, data, caption, header, shown, 1, note)


def _leaders(result: Offline) -> Iterator[str]:
    means = pd.concat(
        [result.table, result.accuracy.rename(columns={"value": "mean"}), result.tau.assign(metric="tau")]
    )
    clear = result.comparisons[holm(result.comparisons["p"]) < ALPHA]
    for metric, rows in means.dropna(subset="mean").groupby("metric", sort=False):
        sign, words = -1 if metric == "rmse" else 1, _WORDS.get(metric, metric)
        title, (end, side) = words[0].upper() + words[1:], ("lowest", "below") if sign < 0 else ("highest", "above")
        best = next(rows.sort_values("mean", ascending=sign < 0).itertuples())
        value = f"{_three(best.mean)}" + (f", 95% CI {interval(best, _three)}" if best.ci_low == best.ci_low else "")
        if len(rows) == 1:
            yield f"For {name(best.model)}, {words} was {value}."
            continue
        if len(tied := rows["model"][(rows["mean"] - best.mean).abs() < 1e-12]) > 1:
            shared = "the same for every model" if len(tied) == len(rows) else f"{end} for {names(tied)} alike"
            yield f"{title} was {shared} ({_three(best.mean)})."
            continue
        own = clear[clear["metric"] == metric]
        ahead = sign * own["estimate"] > 0
        beaten = [*own["b"][ahead & (own["a"] == best.model)], *own["a"][~ahead & (own["b"] == best.model)]]
        others = "every other model" if len(beaten) == len(rows) - 1 > 1 else names(beaten)
        verdict = f"reliably {side} {others}" if beaten else f"but not reliably {side} any other model"
        yield f"{title} was {end} for {name(best.model)} ({value}), {verdict}."


def _findings(result: Offline) -> Section:
    paired = "Differences are from paired tests over users, with one correction (Holm's) across all of them."
    least = result.table.dropna(subset="mean")["coverage"].min()
    thin = f"A metric of the lists could judge as little as {percent(least)} of a model's items." if least < 0.8 else ""
    blocks = [
        *bullets(_leaders(result)),
        prose(
            thin,
            paired * bool(len(result.comparisons)),
            "These are computed from ratings, and do not say what people feel.",
        ),
    ]
    return Section("findings", "Findings", blocks)


def _data(result: Offline) -> Section:
    setup, facts = result.setup, result.dataset.set_index("quantity")["value"]
    sizes = f"{count(facts['ratings'], 'rating')} by {count(facts['users'], 'user')} of {count(facts['items'], 'item')}"
    method = f"The data have {sizes} ({facts['sparsity']:.2%} sparse). We withheld {setup.split.description}."
    if facts["withheld"]:
        method += " Nothing that was withheld reached our training, popularity or histories."
    if len(result.trained):
        method += (
            f" Each model ranked all items with at least {count(int(result.trained['minimum'].min()), 'rating')} in "
            "training that the user had not rated there."
        )
    cell = {"Value": lambda row: f"{row.value:.2%}" if row.quantity == "sparsity" else whole(row.value)}
    blocks: list[Block] = [
        prose(method),
        *bullets(f"{source.name}: {count(source.rows, 'row')} ({source.form})" for source in result.sources),
        show_table("dataset", result.dataset, "The data set.", {"Quantity": "quantity"}, cell),
        *bullets(result.notes, "Worth a look"),
        *bullets((f"{row.model}: {row.settings}" for row in result.trained.itertuples() if row.settings), "Settings"),
    ]
    return Section(
        "data", "The data", blocks, {"dataset": result.dataset, "user_metrics": result.users}, method, result.notes
    )


def _lists(result: Offline) -> Section:
    setup, table = result.setup, result.table
    method = f"On each user's top {setup.top}, novelty is the items' mean self-information, scaled to lie from 0 to 1."
    if setup.vectors:
        history = f"last {HISTORY} rated items"
        if setup.ratings.time is None:
            history = "whole history, as there are no usable times"
        method += (
            f" With {setup.vectors.kind} as vectors, diversity is the mean over pairs of 1 − their correlation, and "
            f"serendipity the mean of the smallest 1 − cosine to the user's {history}."
        )
    caption, note = "Metrics of the lists: the mean over users, with its 95% interval.", ""
    if setup.split.folds > 1:
        note = "Each user's values are averaged over the folds. lists.csv has the first fold's lists."
    blocks: list[Block] = [prose(method), _across("list_metrics", table, "metric", _estimate("mean"), caption, note)]
    if len(partial := table[(table["coverage"] < 1) | (table["users"] < result.dataset["value"][0])]):
        counts = {key.capitalize(): column(key, whole) for key in ("lists", "empty")} | {
            "Scored": column("users", whole)
        }
        values = counts | {"Items judged": column("coverage", percent)}
        note = (
            "An item without a vector, or that nobody rated, is left out of a metric. It is never scored as 0. "
            "Diversity takes two items, and serendipity a history with a vector."
        )
        keys = {"Model": "model", "Metric": "metric"}
        blocks.append(
            show_table("list_metrics", partial, "What the metrics rest on.", keys, values, note, suffix="-coverage")
        )
    alt = "Dot plots of each metric's mean, by model. The tables of this report have them."
    blocks += [Figure("metrics", "Each model on each metric.", alt, result.plot)] if table["mean"].notna().any() else []
    return Section(
        "lists", "Novelty, diversity and serendipity", blocks, {"list_metrics": table, "lists": result.lists}, method
    )


def _accuracy(result: Offline) -> Section:
    about = {
        "rmse": "For RMSE, predictions are clipped to the scale; a model that only ranks has none.",
        "hr@10": "A hit is any withheld item in the top 10, with no sampling of negatives.",
    }
    method = " ".join(words for metric, words in about.items() if metric in set(result.accuracy["metric"]))
    caption = "Accuracy on the withheld ratings, with 95% intervals over users."
    table = _across("accuracy", result.accuracy, "metric", _estimate("value"), caption, "")
    return Section("accuracy", "Accuracy", [prose(method), table], {"accuracy": result.accuracy}, method)


def _consistency(result: Offline) -> Section:
    rows = result.consistency
    method = (
        "A pair of one user's withheld ratings is discordant if the predictions reverse it, and a tie counts half. "
        "Rates are averaged within each user first."
    )
    blocks: list[Block] = [prose(method)]
    if len(rows):
        gaps = rows.assign(gap=[f"{high:g} v {low:g}" for high, low in zip(rows["high"], rows["low"], strict=True)])
        caption, alt = (
            "Discordant pairs in per cent, for each pair of ratings.",
            "Dot plots of the share of discordant pairs, by gap and model.",
        )
        blocks += [
            _across("consistency", gaps, "gap", lambda row: number(100 * row.rate, 1), caption, "Chance is 50."),
            Figure("consistency", "Discordant pairs, for each gap between ratings.", alt, result.plot_consistency),
        ]
    values = {"τ": _estimate("mean", lambda tau: bounded(tau, 3)), "Users": column("users", whole)}
    note = "τ is 1 − 2 × the discordant share of all of a user's pairs of different ratings."
    blocks.append(
        show_table("tau", result.tau, "Kendall's tau, with its 95% interval.", {"Model": "model"}, values, note)
    )
    return Section(
        "consistency", "Rank-preference consistency", blocks, {"consistency": rows, "tau": result.tau}, method
    )


def _training(result: Offline) -> Section:
    epochs = result.epochs.drop(columns="seconds")  # the same input gives the same tables
    first = epochs[epochs["fold"] == 1].groupby("model", sort=False)
    kept = series(
        f"epoch {rows['epoch'][rows['kept']].iloc[0]} of {len(rows)} for {name(model)}" for model, rows in first
    )
    method = (
        f"Deep models were validated on a part of the training ratings, never on the withheld ones. We kept {kept}."
    )
    blocks: list[Block] = [prose(method)]
    data = {"epochs": epochs}
    if len(result.baseline) and "novelty" in epochs:
        data["baseline"] = result.baseline
        caption = "The lists' metrics during training, against the mean of Funk SVD over five folds."
        blocks.append(
            Figure("epochs", caption, "Line plots of each metric by epoch. epochs.csv has them.", result.plot_epochs)
        )
    return Section("training", "Training", blocks, data, method)


def _comparisons(result: Offline) -> Section:
    keys: dict[str, Any] = {"Metric": lambda row: _WORDS.get(row.metric, row.metric), "A": "a", "B": "b"}
    values = {"A − B": _estimate("estimate"), "Users": column("users", whole), P_HOLM: column("p_holm", p_value)}
    note = "Intervals are not adjusted. For RMSE, each user's own is compared."
    table = show_table("comparisons", result.comparisons, "Paired differences.", keys, values, note)
    method = (
        "Models were compared by paired t tests over users, with Holm's correction (Holm, 1979) within each metric."
    )
    return Section(
        "comparisons", "Differences between models", [prose(method), table], {"comparisons": result.comparisons}, method
    )


def offline_sections(result: Offline) -> list[Section]:
    parts = {
        _lists: result.table,
        _accuracy: result.accuracy,
        _consistency: result.tau,
        _training: result.epochs,
        _comparisons: result.comparisons,
    }
    return [_findings(result), _data(result), *(section(result) for section, table in parts.items() if len(table))]
