"""One model on one fold, to a value of each metric for each user."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from analysis.offline import accuracy
from analysis.offline.given import Lists
from analysis.offline.graph import Graph
from analysis.offline.metrics import list_metrics
from analysis.offline.models import Recommender
from analysis.offline.ranking import rank_items, usual_minimum
from analysis.offline.ratings import Ratings
from analysis.offline.splits import Split, levels
from analysis.offline.vectors import Vectors


@dataclass(frozen=True, eq=False)
class Setup:
    """What all trials share."""

    ratings: Ratings
    split: Split
    vectors: Vectors | None = None
    graph: Graph | None = None
    top: int = 8
    minimum: int | None = None  # ratings that make an item a candidate
    every: int | None = None  # epochs between measurements of a deep model's lists
    checkpoints: Path | None = None
    jobs: int = 1

    def parts(self, fold: int) -> tuple[Ratings, Ratings]:
        return self.ratings.take(self.split.fold != fold), self.ratings.take(self.split.fold == fold)


@dataclass(frozen=True, eq=False)
class Trial:
    """Each table begins with the column `model`."""

    users: pd.DataFrame  # user, then the metrics and the counts behind them
    lists: pd.DataFrame | None = None  # user, rank, item
    pairs: pd.DataFrame | None = None  # user, high, low, pairs, discordant
    epochs: pd.DataFrame | None = None  # epoch, and what was measured after it
    about: dict[str, object] = field(default_factory=dict)


def _of_lists(setup: Setup, lists: np.ndarray, users: np.ndarray, train: Ratings) -> dict[str, np.ndarray]:
    columns: dict[str, np.ndarray] = {}
    for name, (values, items) in list_metrics(lists[:, : setup.top], users, train, setup.vectors).items():
        columns |= {name: values, f"{name}_items": items}
    return columns


def _of_predictions(
    name: str, ratings: Ratings, test: Ratings, predictions: np.ndarray, as_ratings: bool
) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
    points, level = levels(ratings.rating)
    shape, level = (len(ratings.users), len(points)), level[ratings.find(test.user, test.item)]
    pairs, discordant = accuracy.discordance(predictions, test.user, level, shape)
    columns = {"tau": 1 - 2 * discordant[:, -1] / np.where(pairs[:, -1], pairs[:, -1], np.nan)}
    if as_ratings:
        columns["squared_error"] = accuracy.squared_errors(predictions, test, (points[0], points[-1]))
        columns["withheld"] = np.diff(test.starts)
    user, low = np.nonzero(pairs[:, :-1])
    table = {"model": name, "user": user, "high": points[-1], "low": points[low]}
    return columns, pd.DataFrame(table | {"pairs": pairs[user, low].astype(int), "discordant": discordant[user, low]})


def _settings(model: Recommender) -> str:
    values: dict[str, object] = {f.name: getattr(model, f.name) for f in fields(model)} if is_dataclass(model) else {}
    return ", ".join(f"{key}={value}" for key, value in values.items() if isinstance(value, int | float | str))


def run_trial(setup: Setup, name: str, model: Recommender, fold: int, progress: Callable[[str], None]) -> Trial:
    (train, test), model, start = setup.parts(fold), deepcopy(model), perf_counter()
    everyone, minimum, epochs = np.arange(len(train.users)), setup.minimum or usual_minimum(train), None

    def measure() -> dict[str, float]:
        lists = rank_items(model, train, test, setup.top, minimum).lists
        found = list_metrics(lists, everyone, train, setup.vectors)
        return {metric: float(pd.Series(values).mean()) for metric, (values, _) in found.items()}

    progress("training")
    if deep := hasattr(model, "train_epochs"):
        epochs = model.train_epochs(train, setup.graph, setup.checkpoints, progress, setup.every, measure).assign(
            model=name, fold=fold + 1
        )
    else:
        model.fit(train)
    about = {"model": name, "settings": _settings(model), "seconds": perf_counter() - start, "minimum": minimum}
    ranked = rank_items(model, train, test, max(setup.top, accuracy.CUTOFF), minimum, 1 if deep else setup.jobs)
    shown = ranked.lists[:, : setup.top]
    columns = {"model": name, "user": train.users, "listed": (shown >= 0).sum(axis=1)}
    columns |= _of_lists(setup, ranked.lists, everyone, train)
    user, rank = np.nonzero(shown >= 0)
    lists = pd.DataFrame(
        {"model": name, "user": train.users[user], "rank": rank + 1, "item": train.items[shown[user, rank]]}
    )
    trial = Trial(pd.DataFrame(columns), None if fold else lists, None, epochs, about)
    if not len(test):
        return trial
    more, pairs = _of_predictions(
        name, setup.ratings, test, ranked.predictions, getattr(model, "predicts_ratings", False)
    )
    return replace(trial, users=trial.users.assign(**more, **accuracy.hits(ranked.lists, everyone, test)), pairs=pairs)


def judge_lists(setup: Setup, lists: Lists, fold: int, with_hits: bool) -> Trial:
    """Hits are fair only on a split that was given: lists from elsewhere may have been trained on ours."""
    train, test = setup.parts(fold)
    names = np.where(lists.user < 0, lists.owner.map(str, object), train.users[lists.user])
    columns = {"model": lists.model.map(str, object), "user": names, "listed": lists.lengths.clip(max=setup.top)}
    columns |= _of_lists(setup, lists.items, lists.user, train)
    if with_hits:
        columns |= accuracy.hits(lists.items, lists.user, test)
    return Trial(pd.DataFrame(columns), None if fold else lists.table[lists.table["rank"] <= setup.top])


def judge_predictions(ratings: Ratings, name: str, rows: np.ndarray, predictions: np.ndarray) -> Trial:
    """Scores that mostly lie off the scale only rank, and get no RMSE."""
    on_scale = np.mean((predictions >= ratings.rating.min()) & (predictions <= ratings.rating.max())) > 0.75
    columns, pairs = _of_predictions(name, ratings, ratings.take(rows), predictions, bool(on_scale))
    return Trial(pd.DataFrame({"model": name, "user": ratings.users, **columns}), pairs=pairs)
