"""Recommenders that give every user the same order of items."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from analysis.errors import InputError, count, quote
from analysis.offline.ratings import Ratings


@dataclass
class Popular:
    """The number of ratings."""

    def fit(self, train: Ratings) -> None:
        self._raters = train.raters.astype(float)

    def score(self, users: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self._raters, (len(users), len(self._raters)))


def _shifts(train: Ratings, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """a and b for which a[user] + b[item] fits best: move row and column means out of the residuals in turn."""
    rated, mean = train.matrix(np.ones(len(train))), values.mean()
    by_user = np.bincount(train.user, values - mean, len(train.users))
    by_item = np.bincount(train.item, values - mean, len(train.items))
    sizes, a, b = np.diff(train.starts).clip(1), np.zeros_like(by_user), np.zeros_like(by_item)
    for _ in range(100_000):
        before = a, b
        a = (by_user - rated @ b) / sizes
        b = (by_item - a @ rated) / train.raters.clip(1)
        if np.mean((a - before[0]) ** 2) + np.mean((b - before[1]) ** 2) < 1e-18:
            break
    return mean + a, b


@dataclass
class ShiftConsistent:
    """SC: a[user] + b[item]. Adding a constant to a user's or an item's ratings adds it to their predictions."""

    predicts_ratings: ClassVar[bool] = True

    def fit(self, train: Ratings) -> None:
        self._user, self._item = _shifts(train, train.rating)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._user[users, None] + self._item


@dataclass
class UnitConsistent:
    """UC: a[user] * b[item], which is SC on the logarithms. It carries a change of units through."""

    predicts_ratings: ClassVar[bool] = True

    def check(self, ratings: Ratings) -> None:
        if len(bad := np.flatnonzero(ratings.rating <= 0)):
            user, item = ratings.users[ratings.user[bad[0]]], ratings.items[ratings.item[bad[0]]]
            raise InputError(
                f"uc needs ratings above zero. User {quote(user)} gave item {quote(item)} {ratings.rating[bad[0]]:g} "
                f"({count(len(bad), 'such rating')} in all). Delete those rows if they mean no rating, or use sc."
            )

    def fit(self, train: Ratings) -> None:
        self.check(train)
        self._user, self._item = map(np.exp, _shifts(train, np.log(train.rating)))

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._user[users, None] * self._item
