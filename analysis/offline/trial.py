"""One model on one fold with one seed, to a value of each metric for each user."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.offline import accuracy
from analysis.offline.given import Lists
from analysis.offline.graph import Graph
from analysis.offline.metrics import list_metrics
from analysis.offline.models import Recommender, TrainsWithValidation, predicts_ratings
from analysis.offline.ranking import rank_items, usual_minimum
from analysis.offline.ratings import Ratings
from analysis.offline.splits import Split, levels
from analysis.offline.vectors import Vectors

Columns = dict[str, np.ndarray]  # each has a value for every user of the data set


class Parts(NamedTuple):
    train: Ratings
    test: Ratings


@dataclass(frozen=True, eq=False)
class Setup:
    """What all trials share."""

    ratings: Ratings
    split: Split
    vectors: Vectors | None = None
    graph: Graph | None = None
    top: int = 8  # the length of the lists that novelty, diversity and serendipity are measured on
    cutoffs: tuple[int, ...] = (accuracy.CUTOFF,)
    lowest_hit: float = -np.inf  # the lowest withheld rating that is a hit
    predicted_by: Mapping[str, np.ndarray] = field(default_factory=dict)  # the ratings that each given model predicts
    minimum: int | None = None  # ratings that make an item a candidate
    every: int | None = None  # epochs between measurements of a deep model's lists
    checkpoints: Path | None = None
    jobs: int = 1

    @property
    def longest_list(self) -> int:
        return max(self.top, *self.cutoffs)

    def parts(self, fold: int) -> Parts:
        return Parts(self.ratings.take(self.split.fold != fold), self.ratings.take(self.split.fold == fold))

    def to_predict(self, fold: int) -> np.ndarray:
        """Mark the ratings that a fold withholds. Without a split, given predictions may be of any rating."""
        if self.split.withheld.any():
            return self.split.fold == fold
        return np.ones(len(self.ratings), bool)


@dataclass(frozen=True, eq=False)
class Training:
    """How a model was trained."""

    seconds: float
    minimum: int  # ratings that made an item a candidate
    epochs: pd.DataFrame | None  # epoch, and what was measured after it


@dataclass(frozen=True, eq=False)
class Trial:
    """What was measured of one model on one fold with one seed."""

    model: str
    fold: int
    # A row for every user: user (their number), cold (they have no training data), the metrics, and the counts behind
    # them. Lists give `has_list` and `listed`. Predictions give `withheld` and `predicted`.
    users: pd.DataFrame
    seed: int = 0  # which of the model's seeds, from 0
    lists: pd.DataFrame | None = None  # model, user, rank, item; only of the first fold and seed
    pairs: pd.DataFrame | None = None  # user, high, low, pairs, discordant; of users with training data
    distinct_items: dict[int, int] = field(default_factory=dict)  # in the lists of those users, at each cut-off
    training: Training | None = None
    # For each rival that predicts fewer of the pairs: as `users`, with the predictions judged on the pairs of both.
    beside: dict[str, pd.DataFrame] = field(default_factory=dict)


def run_trial(
    setup: Setup, name: str, model: Recommender, fold: int, seed: int, progress: Callable[[str], None]
) -> Trial:
    """Train a copy of the model on a fold's training ratings, and judge it. `seed` only numbers the run."""
    train, test = setup.parts(fold)
    model = deepcopy(model)
    training = _train(setup, model, train, test, progress)
    threads = 1 if isinstance(model, TrainsWithValidation) else setup.jobs
    ranked = rank_items(model, train, test, setup.longest_list, training.minimum, threads)

    columns = _score_lists(setup, ranked.lists, ranked.lists >= 0, train, test)
    pairs = None
    beside = {}
    if len(test):
        predictions = np.full(len(setup.ratings), np.nan)
        predictions[setup.to_predict(fold)] = ranked.predictions
        of_predictions, pairs = _score_predictions(setup, predictions, fold, train, predicts_ratings(model))
        columns |= of_predictions
        beside = _score_beside_rivals(setup, predictions, fold, train, predicts_ratings(model))
    return Trial(
        model=name,
        fold=fold,
        seed=seed,
        users=_user_table(train, columns),
        lists=_list_table(name, ranked.lists[:, : setup.top], train) if fold == seed == 0 else None,
        pairs=pairs,
        distinct_items=_distinct_items(setup, ranked.lists, train),
        training=training,
        beside=beside,
    )


def judge_lists(setup: Setup, lists: Lists, name: str, fold: int, with_hits: bool) -> Trial:
    """Judge one model's given lists. A user for whom it has none gets an empty list.

    Hits are fair only on a split that was given, since lists from elsewhere may have been trained on ours.
    """
    train, test = setup.parts(fold)
    own = (lists.model.map(str, object) == name) & (lists.user >= 0)
    items = np.full((len(train.users), lists.items.shape[1]), -1)
    items[lists.user[own]] = lists.items[own]
    filled = np.zeros(items.shape, bool)
    filled[lists.user[own]] = lists.filled[own]
    columns = _score_lists(setup, items, filled, train, test if with_hits else None)
    shown = lists.table[(lists.table["model"] == name) & (lists.table["rank"] <= setup.top)]
    return Trial(
        model=name,
        fold=fold,
        users=_user_table(train, columns),
        lists=shown if fold == 0 else None,
        distinct_items=_distinct_items(setup, items, train),
    )


def judge_predictions(setup: Setup, predictions: np.ndarray, name: str, fold: int) -> Trial:
    """Judge one model's given predictions. Scores that are not on the ratings' scale only rank, and get no RMSE."""
    as_ratings = accuracy.are_on_scale(predictions, setup.ratings)
    train = setup.parts(fold).train
    columns, pairs = _score_predictions(setup, predictions, fold, train, as_ratings)
    beside = _score_beside_rivals(setup, predictions, fold, train, as_ratings)
    return Trial(model=name, fold=fold, users=_user_table(train, columns), pairs=pairs, beside=beside)


def _train(
    setup: Setup, model: Recommender, train: Ratings, test: Ratings, progress: Callable[[str], None]
) -> Training:
    minimum = setup.minimum or usual_minimum(train)

    def measure_lists() -> dict[str, float]:
        lists = rank_items(model, train, test, setup.top, minimum).lists
        users = np.flatnonzero(train.per_user)
        measured = list_metrics(lists[users], users, train, setup.vectors)
        return {name: float(pd.Series(metric.values).mean()) for name, metric in measured.items()}

    progress("training")
    start = perf_counter()
    epochs = None
    if isinstance(model, TrainsWithValidation):
        epochs = model.train_epochs(train, setup.graph, setup.checkpoints, progress, setup.every, measure_lists)
    else:
        model.fit(train)
    return Training(perf_counter() - start, minimum, epochs)


def _user_table(train: Ratings, columns: Columns) -> pd.DataFrame:
    return pd.DataFrame({"user": np.arange(len(train.users)), "cold": train.per_user == 0, **columns})


def _list_table(name: str, lists: np.ndarray, train: Ratings) -> pd.DataFrame:
    user, place = np.nonzero(lists >= 0)
    item = lists[user, place]
    return pd.DataFrame({"model": name, "user": train.users[user], "rank": place + 1, "item": train.items[item]})


def _distinct_items(setup: Setup, lists: np.ndarray, train: Ratings) -> dict[int, int]:
    return {cutoff: accuracy.distinct_items(lists[train.per_user > 0], cutoff) for cutoff in setup.cutoffs}


def _score_lists(setup: Setup, lists: np.ndarray, filled: np.ndarray, train: Ratings, test: Ratings | None) -> Columns:
    """`lists` has a row for every user, and `filled` marks its places that hold an item."""
    everyone = np.arange(len(train.users))
    columns = {"has_list": filled.any(axis=1).astype(int), "listed": filled[:, : setup.top].sum(axis=1)}
    for name, metric in list_metrics(lists[:, : setup.top], everyone, train, setup.vectors).items():
        columns[name] = metric.values
        columns[f"{name}_items"] = metric.items
    if test is not None and len(test):
        relevant = test.take(test.rating >= setup.lowest_hit)
        columns |= accuracy.hits(lists, everyone, relevant, setup.cutoffs)
    return columns


def _score_beside_rivals(
    setup: Setup, predictions: np.ndarray, fold: int, train: Ratings, as_ratings: bool
) -> dict[str, pd.DataFrame]:
    """Judge the predictions again for each rival that lacks some of their pairs, on the pairs that it has."""
    own = setup.to_predict(fold) & ~np.isnan(predictions)
    tables = {}
    for rival, by_rival in setup.predicted_by.items():
        if (own & ~by_rival).any():
            columns, _ = _score_predictions(setup, np.where(by_rival, predictions, np.nan), fold, train, as_ratings)
            tables[rival] = _user_table(train, columns)
    return tables


def _score_predictions(
    setup: Setup, predictions: np.ndarray, fold: int, train: Ratings, as_ratings: bool
) -> tuple[Columns, pd.DataFrame | None]:
    """Judge predictions on the fold's pairs. There is one for each rating, or NaN."""
    ratings = setup.ratings
    if ratings.implicit:  # there are no ratings to predict or to order
        return {}, None
    users = len(ratings.users)
    withheld = setup.to_predict(fold)
    compared = withheld & ~np.isnan(predictions)
    test = ratings.take(compared)
    points, level = levels(ratings.rating)
    counts = accuracy.discordance(predictions[compared], test.user, level[compared], users, len(points))
    columns = {
        "withheld": np.bincount(ratings.user[withheld], minlength=users),
        "predicted": test.per_user,
        "tau": counts.tau,
    }
    if as_ratings:
        columns["squared_error"] = accuracy.squared_errors(predictions[compared], test, (points[0], points[-1]))

    user, low = np.nonzero((counts.top_pairs > 0) & (train.per_user > 0)[:, None])
    pairs = {
        "user": user,
        "high": points[-1],
        "low": points[low],
        "pairs": counts.top_pairs[user, low],
        "discordant": counts.top_discordant[user, low],
    }
    return columns, pd.DataFrame(pairs)
