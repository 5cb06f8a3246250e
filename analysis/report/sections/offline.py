"""The sections of the offline report. Their tables hold no identifiers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import count
from analysis.offline.accuracy import title
from analysis.offline.metrics import HISTORY
from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Section, Table, bold
from analysis.report.sections.offline_findings import findings_section, three_places
from analysis.report.wording import (
    NOTHING,
    P_HOLM,
    Cell,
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

_COVERAGE_TITLES = {"lists": "Users with a list", "predictions": "Withheld ratings predicted"}


def offline_sections(result: Offline) -> list[Section]:
    """The report's sections, each only if the result has something for it."""
    sections = [findings_section(result), _data(result), _models(result)]
    if len(result.table):
        sections.append(_lists(result))
    if len(result.accuracy) or len(result.cold_start):
        sections.append(_accuracy(result))
    if len(result.tau):
        sections.append(_consistency(result))
    if len(result.epochs):
        sections.append(_training(result))
    if len(result.comparisons):
        sections.append(_comparisons(result))
    return sections


def _with_interval(key: str, show: Callable[[float], str] = three_places) -> Cell:
    return lambda row: f"{show(getattr(row, key))} {interval(row, show)}".removesuffix(f" {NOTHING}")


def _heading(metric: str) -> str:
    words = _COVERAGE_TITLES.get(metric, title(metric))
    return words[0].upper() + words[1:]


def _by_model(data: str, rows: pd.DataFrame, key: str, cell: Cell, caption: str, note: str = "") -> Table:
    """A row for each model, and a column for each value of `key`."""
    cells = {(row.model, getattr(row, key)): cell(row) for row in rows.itertuples()}
    columns = list(rows[key].unique())
    shown = [[model, *(cells.get((model, own), NOTHING) for own in columns)] for model in rows["model"].unique()]
    return Table(data, data, caption, ["Model", *map(_heading, columns)], shown, 1, note)


def _intervals_in_words(result: Offline) -> str:
    if (result.trained["seeds"] > 1).any():
        return "95% intervals over users and seeds"
    return "95% intervals over users"


def _data(result: Offline) -> Section:
    setup = result.setup
    sparsity = result.dataset.set_index("quantity")["value"]["sparsity"]
    sentences = [
        f"The data have {setup.ratings.size_in_words} ({sparsity:.2%} sparse).",
        f"We withheld {setup.split.description}.",
    ]
    if setup.split.withheld.any():
        sentences.append("Nothing that was withheld reached our training, popularity or histories.")
    method = " ".join(sentences)

    values = {"Value": lambda row: f"{row.value:.2%}" if row.quantity == "sparsity" else whole(row.value)}
    blocks: list[Block] = [
        prose(cite(method, "table:dataset")),
        *bullets(f"{source.name}: {count(source.rows, 'row')} ({source.form})" for source in result.sources),
        show_table("dataset", result.dataset, "The data set.", {"Quantity": "quantity"}, values),
        *bullets((note.replace("`", "") for note in result.notes), "Worth a look"),
    ]
    return Section("data", "The data", blocks, {"dataset": result.dataset}, method, result.notes)


def _models(result: Offline) -> Section:
    trained = result.trained
    descriptions = dict.fromkeys(result.models, "Its lists or predictions were made elsewhere, and read from a table.")
    descriptions |= dict(zip(trained["model"], trained["description"], strict=True))

    sentences = []
    if len(trained):
        sentences.append(
            f"Each model that we trained ranked all items with at least {count(trained['minimum'].min(), 'rating')} in "
            "training that the user had not rated there. Ties were broken at random, in the same way for every model."
        )
    for _, seeded in trained[trained["seeds"] > 0].groupby("seeds"):
        sentences.append(f"We trained {names(seeded['model'])} with {count(seeded['seeds'].max(), 'seed')}.")
    method = " ".join(sentences)

    blocks = bullets(f"{bold(model)}: {description}" for model, description in descriptions.items())
    blocks.append(prose(method, cite("The models need not cover the same users, ratings and items.", "table:coverage")))
    note = "Catalogue@k is the share of all items that are in anyone's top k. Only users with training data count."
    share = column("value", lambda value: f"{value:.1%}" if np.isfinite(value) else NOTHING)
    blocks.append(_by_model("coverage", result.coverage, "metric", share, "What each model covers.", note))
    in_methods = " ".join([*(f"{model}: {words}" for model, words in descriptions.items()), method])
    return Section("models", "The models", blocks, {"coverage": result.coverage}, in_methods.strip())


def _lists(result: Offline) -> Section:
    setup = result.setup
    table = result.table
    method = f"On each user's top {setup.top}, novelty is the items' mean self-information, scaled to lie from 0 to 1."
    if setup.vectors:
        history = f"last {HISTORY} rated items"
        if setup.ratings.time is None:
            history = "whole history, as there are no usable times"
        method += (
            f" With {setup.vectors.kind} as vectors, diversity is the mean over pairs of 1 − their correlation, and "
            f"serendipity the mean of the smallest 1 − cosine to the user's {history}."
        )
    caption = f"Means of the lists' metrics, with {_intervals_in_words(result)}."
    note = "Each user's values are averaged over the folds." if setup.split.folds > 1 else ""
    blocks: list[Block] = [
        prose(cite(method, "table:list_metrics")),
        _by_model("list_metrics", table, "metric", _with_interval("mean"), caption, note),
    ]

    incomplete = table[(table["coverage"] < 1) | (table["users"] < table["lists"])]
    if len(incomplete):
        keys = {"Model": "model", "Metric": "metric"}
        values = {
            "Users": column("lists", whole),
            "Without a list": column("empty", whole),
            "In the mean": column("users", whole),
            "Items judged": column("coverage", percent),
        }
        note = (
            "An item without a vector, or that nobody rated, is left out of a metric. It is never scored as 0. "
            "Diversity takes two items, and serendipity a history with a vector. A mean is over the users who have "
            "a value."
        )
        blocks += [
            prose(cite("Some users or items could not be judged.", "table:list_metrics-coverage")),
            show_table("list_metrics", incomplete, "What the metrics rest on.", keys, values, note, suffix="-coverage"),
        ]
    return Section("lists", "Novelty, diversity and serendipity", blocks, {"list_metrics": table}, method)


def _accuracy_method(result: Offline) -> Iterator[str]:
    measured = {*result.accuracy["metric"], *result.cold_start["metric"]}
    if "rmse" in measured:
        yield (
            "RMSE is pooled over the pairs that a model predicts, with predictions clipped to the scale; a model that "
            "only ranks has none."
        )
    if measured - {"rmse"}:
        lowest = result.setup.lowest_hit
        yield (
            f"A hit is a withheld rating of {lowest:g} or more." if lowest > -np.inf else "Any withheld item is a hit."
        )
        yield (
            "Hit rate (HR), normalised discounted cumulative gain (NDCG), recall, mean reciprocal rank (MRR) and mean "
            "average precision (MAP) are over the users who have a possible hit. A missing list counts as a miss, and "
            "no negatives were sampled."
        )


def _accuracy(result: Offline) -> Section:
    method = " ".join(_accuracy_method(result))
    blocks: list[Block] = [prose(cite(method, "table:accuracy"))]
    data = {}
    cell = _with_interval("value")
    if len(result.accuracy):
        data["accuracy"] = result.accuracy
        caption = f"Accuracy on the withheld ratings, with {_intervals_in_words(result)}."
        blocks.append(_by_model("accuracy", result.accuracy, "metric", cell, caption, _users_behind(result.accuracy)))
    if len(result.cold_start):
        data["cold_start"] = result.cold_start
        apart = "Users without training data are reported apart, and are in no comparison."
        method += f" {apart}"
        caption = f"Accuracy for users without training data, with {_intervals_in_words(result)}."
        blocks += [
            prose(cite(apart, "table:cold_start")),
            _by_model("cold_start", result.cold_start, "metric", cell, caption, _users_behind(result.cold_start)),
        ]
    return Section("accuracy", "Accuracy", blocks, data, method)


def _users_behind(accuracy: pd.DataFrame) -> str:
    subject = np.where(accuracy["metric"] == "rmse", "RMSE rests", "The metrics of hits rest")
    users = accuracy.groupby(subject, sort=False)["users"].max()
    return " ".join(f"{words} on {count(n, 'user')}." for words, n in users.items())


def _consistency(result: Offline) -> Section:
    method = (
        "A pair of one user's withheld ratings is discordant if the predictions reverse it, and a tie counts half. "
        "Rates are averaged within each user first."
    )
    blocks: list[Block] = [prose(cite(method, "table:consistency", "table:tau"))]
    rates = result.consistency
    if len(rates):
        rates = rates.assign(gap=[f"{row.high:g} v {row.low:g}" for row in rates.itertuples()])
        in_per_cent = column("rate", lambda rate: number(100 * rate, 1))
        caption = "Discordant pairs in per cent, for each pair of ratings."
        blocks += [
            _by_model("consistency", rates, "gap", in_per_cent, caption, "Chance is 50."),
            prose(cite(_range_of_rates(rates), "figure:consistency")),
            Figure("consistency", "Discordant pairs, for each gap between ratings.", "", result.plot_consistency),
        ]
    values = {"τ": _with_interval("mean", lambda tau: bounded(tau, 3)), "Users": column("users", whole)}
    note = "τ is 1 − 2 × the discordant share of all of a user's pairs of different ratings."
    caption = f"Kendall's tau, with {_intervals_in_words(result)}."
    blocks.append(show_table("tau", result.tau, caption, {"Model": "model"}, values, note))
    data = {"consistency": result.consistency, "tau": result.tau}
    return Section("consistency", "Rank-preference consistency", blocks, data, method)


def _range_of_rates(rates: pd.DataFrame) -> str:
    """The rates for the widest gap between ratings, and for the narrowest."""
    parts = []
    for low in sorted({rates["low"].min(), rates["low"].max()}):
        rows = rates[rates["low"] == low]
        ends = dict.fromkeys([percent(rows["rate"].min()), percent(rows["rate"].max())])
        parts.append(f"{' to '.join(ends)} of the pairs rated {rows['high'].iloc[0]:g} and {low:g}")
    return f"The predictions reversed {', and '.join(parts)}, where chance is 50%."


def _training(result: Offline) -> Section:
    epochs = result.epochs.drop(columns="seconds")  # the same input gives the same tables
    first_runs = epochs[(epochs["fold"] == 1) & (epochs["run"] == 1)]
    kept = series(
        f"epoch {log['epoch'][log['kept']].iloc[0]} of {len(log)} for {name(model)}"
        for model, log in first_runs.groupby("model", sort=False)
    )
    start = "We" if len(first_runs) == len(epochs) else "In the first run, we"
    method = (
        "Deep models were validated on a part of the training ratings, never on the withheld ones. "
        f"{start} kept {kept}."
    )
    blocks: list[Block] = [prose(method)]
    data = {"epochs": epochs}
    if len(result.baseline) and "novelty" in epochs:
        data["baseline"] = result.baseline
        caption = "The lists' metrics during training, against the mean of Funk SVD over five folds."
        blocks += [
            prose(cite(_course_of_novelty(epochs, result.baseline), "figure:epochs")),
            Figure("epochs", caption, "", result.plot_epochs),
        ]
    return Section("training", "Training", blocks, data, method)


def _course_of_novelty(epochs: pd.DataFrame, baseline: pd.DataFrame) -> str:
    courses = []
    for model, log in epochs.dropna(subset="novelty").groupby("model", sort=False):
        novelty = log.groupby("epoch")["novelty"].mean()
        courses.append(f"from {three_places(novelty.iloc[0])} to {three_places(novelty.iloc[-1])} for {name(model)}")
    level = three_places(baseline.set_index("metric")["mean"]["novelty"])
    return f"During training, novelty went {series(courses)}, against {level} for Funk SVD."


def _comparisons(result: Offline) -> Section:
    method = (
        "Each two models were compared on the users and ratings that both cover, by paired t tests over users, with "
        "Holm's correction (Holm, 1979) within each metric."
    )
    if (result.trained["seeds"] > 1).any():
        method += (
            " The variance of each seeded model's mean over its seeds was added to that over users, with conservative "
            "Satterthwaite degrees of freedom."
        )
    if result.one_seed:
        method += f" Differences from {names(result.one_seed)} were not tested, since one seed shows no variance."
    if result.untested.wider:
        method += (
            f" The lists of {names(sorted(result.untested.wider))} were not tested against those of the trained "
            "models, which had fewer candidates."
        )
    keys: dict[str, Any] = {"Metric": lambda row: title(row.metric), "A": "a", "B": "b"}
    values = {"A − B": _with_interval("estimate"), "Users": column("users", whole), P_HOLM: column("p_holm", p_value)}
    note = "Intervals are not adjusted. The difference in the pooled RMSE has its error from a jackknife over users."
    blocks: list[Block] = [
        prose(cite(method, "table:comparisons")),
        show_table("comparisons", result.comparisons, "Paired differences.", keys, values, note),
    ]
    return Section("comparisons", "Differences between models", blocks, {"comparisons": result.comparisons}, method)
