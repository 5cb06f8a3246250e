"""Recommenders judged from rating data alone: each metric's mean over users, and paired comparisons."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import InputError, Unsupported
from analysis.example import EXAMPLE
from analysis.offline import experiment, metrics
from analysis.offline.graph import read_graph
from analysis.offline.models import DEFAULT, Models, make_models, read_model_settings
from analysis.offline.ratings import Data, Ratings, read_ratings
from analysis.offline.trial import Setup, Trial
from analysis.parallel import cores
from analysis.readers.source import Source
from analysis.stats.clustered import holm, t_test
from analysis.stats.result import Result

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

File = str | os.PathLike[str]
ACCURACY = ("rmse", "hr@10", "ndcg@10")
_MEAN = ["mean", "ci_low", "ci_high", "users"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Offline(Result):
    """`table`: model, metric (novelty, diversity, serendipity), mean, ci_low, ci_high, users, lists, empty, coverage.

    `users` are those with a value. `coverage` is the share of the listed items that the metric could judge.
    """

    accuracy: pd.DataFrame  # model, metric (rmse, hr@10, ndcg@10), value, ci_low, ci_high, users
    consistency: pd.DataFrame  # model, high, low, pairs, discordant, rate, ci_low, ci_high, users, tau
    tau: pd.DataFrame  # model, mean, ci_low, ci_high, users: over all pairs of different ratings
    comparisons: pd.DataFrame  # metric, a, b, estimate (a - b), ci_low, ci_high, users, p, p_holm
    users: pd.DataFrame  # model, user, and each metric
    lists: pd.DataFrame  # model, user, rank, item; from the first fold
    epochs: pd.DataFrame  # model, epoch, loss, validation, kept, and the list metrics where they were measured
    baseline: pd.DataFrame  # like `table`, for Funk SVD over five folds; only with `every`
    models: tuple[str, ...]
    trained: pd.DataFrame  # model, settings, seconds
    dataset: pd.DataFrame  # quantity, value
    setup: Setup
    sources: tuple[Source, ...]
    seed: int

    def plot(self) -> Figure:
        from analysis.figures.offline import means

        rows = pd.concat([self.table, self.accuracy.rename(columns={"value": "mean"})])
        return means(rows.dropna(subset="mean"), self.models)

    def plot_consistency(self) -> Figure:
        from analysis.figures.offline import discordance

        if self.consistency.empty:
            raise Unsupported("No user has a withheld pair of ratings at the top of the scale and below it.")
        return discordance(self.consistency, self.models)

    def plot_epochs(self) -> Figure:
        from analysis.figures.offline import over_epochs

        if self.baseline.empty or "novelty" not in self.epochs:
            raise Unsupported("The lists were not measured during training. Ask for that with `every`.")
        return over_epochs(self.epochs, self.baseline, self.models)


def _mean(values: pd.Series, least: float = -np.inf, most: float = np.inf) -> list[float]:
    """The mean over users, its interval, and their number."""
    mean, n = values.mean(), values.count()
    low, high, _ = t_test(mean, values.sem(), max(n - 1, 1))
    return [mean, *np.clip([low, high], least, most), n]


def _per_user(trials: Sequence[Trial]) -> pd.DataFrame:
    """Folds are averaged, and a model's lists are joined with its predictions."""
    users = pd.concat([trial.users for trial in trials])
    if users["model"].nunique() < sum(trial.users["model"].nunique() for trial in trials):
        users = users.groupby(["model", "user"], sort=False, as_index=False).mean()
    return users.assign(rmse=np.sqrt(users["squared_error"] / users["withheld"])) if "withheld" in users else users


def _list_metrics(users: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for model, own in users.dropna(subset="listed").groupby("model", sort=False) if "listed" in users else ():
        for name in (name for name in metrics.NAMES if name in own):
            coverage = own[f"{name}_items"].sum() / max(own["listed"].sum(), 1)
            mean = _mean(own[name], 0, 1 if name == "novelty" else 2)
            rows.append([model, name, *mean, len(own), int((own["listed"] == 0).sum()), coverage])
    return pd.DataFrame(rows, columns=["model", "metric", *_MEAN, "lists", "empty", "coverage"])


def _accuracy(users: pd.DataFrame) -> Iterator[list[object]]:
    for model, own in users.groupby("model", sort=False):
        if "rmse" in own and len(rated := own.dropna(subset="rmse")):
            # The RMSE is over all ratings, so a user weighs by theirs.
            mse, weight = rated["squared_error"].sum() / rated["withheld"].sum(), rated["withheld"]
            *limits, n = _mean(mse + (rated["squared_error"] - mse * weight) / weight.mean(), 0)
            yield [model, "rmse", *np.sqrt(limits), n]
        yield from (
            [model, name, *_mean(own[name], 0, 1)] for name in ACCURACY[1:] if name in own and own[name].count()
        )


def _consistency(trials: Sequence[Trial]) -> Iterator[list[object]]:
    if not (tables := [trial.pairs for trial in trials if trial.pairs is not None]):
        return
    for model, own in pd.concat(tables).groupby("model", sort=False):
        for (high, low), rows in own.groupby(["high", "low"]):
            each = rows.groupby("user")[["pairs", "discordant"]].sum()
            rate, *rest = _mean(each["discordant"] / each["pairs"], 0, 1)
            yield [model, high, low, each["pairs"].sum(), each["discordant"].sum(), rate, *rest, 1 - 2 * rate]


def _comparisons(users: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    names, rows = [name for name in (*metrics.NAMES, *ACCURACY, "tau") if name in users], []
    wide = users.pivot(index="user", columns="model", values=names) if len(models) > 1 else None
    for name in names if wide is not None else ():
        for a, b in combinations(models, 2):
            if (difference := wide[name, a] - wide[name, b]).count() > 1:  # type: ignore[index]
                p = t_test(difference.mean(), difference.sem(), difference.count() - 1)[2]
                rows.append([name, a, b, *_mean(difference), float(p)])
    table = pd.DataFrame(rows, columns=["metric", "a", "b", "estimate", *_MEAN[1:], "p"])
    return table.assign(p_holm=table.groupby("metric")["p"].transform(holm))


def _dataset(setup: Setup) -> pd.DataFrame:
    ratings = setup.ratings
    users, items = len(ratings.users), len(ratings.items)
    facts = {"users": users, "items": items, "ratings": len(ratings), "sparsity": 1 - len(ratings) / users / items}
    facts["withheld"] = int((setup.split.fold >= 0).sum())
    if setup.vectors:
        facts["items with a vector"] = int((setup.vectors.row >= 0).sum())
    if setup.graph:
        facts |= {"items in the graph": int(setup.graph.linked.sum()), "triples": len(setup.graph.head)}
    return pd.DataFrame({"quantity": list(facts), "value": np.array(list(facts.values()), object)})


def _stacked(tables: Sequence[pd.DataFrame | None], *columns: str) -> pd.DataFrame:
    found = [table for table in tables if table is not None]
    table = pd.concat(found, ignore_index=True) if found else pd.DataFrame(columns=list(columns))
    return table[[*columns, *table.columns.drop(list(columns))]]


def evaluate(
    ratings: Ratings | Data | None = None,
    models: Models | None = None,
    *,
    lists: Data | None = None,
    predictions: Data | None = None,
    genome: Data | None = None,
    graph: File | None = None,
    item_map: File | None = None,
    split: str | None = None,
    test: Data | None = None,
    dates: str | None = None,
    top: int = 8,
    min_ratings: int | None = None,
    users: Data | None = None,
    epochs: int | None = None,
    every: int | None = None,
    settings: File | None = None,
    checkpoints: File | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: experiment.Progress = lambda step, done, total: None,
) -> Offline:
    """Train and judge recommenders, or judge `lists` and `predictions` from elsewhere. docs/offline.md has the rest.

    Without ratings, it runs on simulated ones.
    """
    if not 0 < top <= 1000 or seed < 0 or min(n for n in (min_ratings, epochs, every, 1) if n is not None) < 1:
        raise InputError(
            "top must be from 1 to 1,000; min_ratings, epochs and every 1 or more; and the seed 0 or more."
        )
    if split and test is not None:
        raise InputError("A given test file is a split already. Leave out one of the two.")
    wanted = (DEFAULT if lists is None and predictions is None else ()) if models is None else models
    made = make_models(wanted, read_model_settings(Path(settings)) if settings else {}, seed=seed, epochs=epochs)
    if ratings is None:
        ratings = replace(read_ratings(EXAMPLE / "simulated-ratings.csv"), simulated=True)
        genome = EXAMPLE / "simulated-films.csv" if genome is None else genome
    ratings, withheld = experiment.load_ratings(ratings, test, split or ("holdout" if made else "none"), seed, dates)
    vectors, notes = experiment.load_vectors(genome, ratings) if made or lists is not None else (None, [])
    links = read_graph(Path(graph), ratings, Path(item_map) if item_map else None) if graph else None
    kept = Path(checkpoints) if checkpoints else None
    setup = Setup(ratings, withheld, vectors, links, top, min_ratings, every, kept, cores(jobs))
    given = experiment.judge_given(setup, lists, predictions, tested=test is not None)
    chosen = None if users is None else experiment.chosen_users(users, ratings)
    experiment.check_models(setup, made, given)
    trials = [*experiment.run_grid(setup, made, scheduler, progress), *given.trials]
    baseline = experiment.baseline_trials(setup, seed, scheduler, progress) if every else []

    each, shown = _per_user(trials), _stacked([trial.lists for trial in trials], "model", "user", "rank", "item")
    names = tuple(each["model"].unique())
    tau = each.dropna(subset="tau").groupby("model", sort=False)["tau"] if "tau" in each else ()
    trained = pd.DataFrame([t.about for t in trials if t.about], columns=["model", "settings", "minimum", "seconds"])
    return Offline(
        table=_list_metrics(each),
        accuracy=pd.DataFrame(_accuracy(each), columns=["model", "metric", "value", *_MEAN[1:]]),
        consistency=pd.DataFrame(
            _consistency(trials), columns=["model", "high", "low", "pairs", "discordant", "rate", *_MEAN[1:], "tau"]
        ),
        tau=pd.DataFrame([[model, *_mean(values, -1, 1)] for model, values in tau], columns=["model", *_MEAN]),
        comparisons=_comparisons(each, names),
        users=each.filter(["model", "user", *metrics.NAMES, *ACCURACY, "tau"]).reset_index(drop=True),
        lists=shown if chosen is None else shown[shown["user"].isin(chosen)],
        epochs=_stacked([trial.epochs for trial in trials], "model", "fold", "epoch"),
        baseline=_list_metrics(_per_user(baseline) if baseline else each[:0]),
        models=names,
        trained=trained.drop_duplicates("model"),
        dataset=_dataset(setup),
        setup=setup,
        sources=(
            *ratings.sources,
            *(vectors.sources if vectors else ()),
            *(links.sources if links else ()),
            *given.sources,
        ),
        seed=seed,
        notes=(*notes, *given.notes, *experiment.training_notes(setup, made, trials)),
    )
