"""Shift-consistent (SC) and unit-consistent (UC) completion. Both give every user the same order of items.

They are the methods of "Rank-preference consistency as the appropriate metric for recommender systems".
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from analysis.errors import InputError, count, quote
from analysis.offline.ratings import Ratings

MOST_SWEEPS = 100_000
TOLERANCE = 1e-18  # of the mean squared change in a sweep


@dataclass
class ShiftConsistent:
    """score(u, i) = a_u + b_i, fitted to the known ratings by least squares, without a penalty.

    Adding a constant to a user's or an item's ratings adds it to their predictions.
    """

    predicts_ratings: ClassVar[bool] = True

    def fit(self, train: Ratings) -> None:
        self._effects = _additive_effects(train, train.rating)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._effects.user[users, None] + self._effects.item


@dataclass
class UnitConsistent:
    """score(u, i) = exp(a_u) exp(b_i), where a_u + b_i is SC's fit to the logarithms of the ratings.

    Multiplying a user's or an item's ratings by a constant multiplies their predictions by it.
    """

    predicts_ratings: ClassVar[bool] = True

    def check(self, ratings: Ratings) -> None:
        without_logarithm = np.flatnonzero(ratings.rating <= 0)
        if len(without_logarithm) == 0:
            return
        first = without_logarithm[0]
        user = ratings.users[ratings.user[first]]
        item = ratings.items[ratings.item[first]]
        raise InputError(
            f"uc needs ratings above zero. User {quote(user)} gave item {quote(item)} {ratings.rating[first]:g} "
            f"({count(len(without_logarithm), 'such rating')} in all). Delete those rows if they mean no rating, "
            "or use sc."
        )

    def fit(self, train: Ratings) -> None:
        self.check(train)
        effects = _additive_effects(train, np.log(train.rating))
        self._user_scale = np.exp(effects.user)
        self._item_scale = np.exp(effects.item)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._user_scale[users, None] * self._item_scale


class _Effects(NamedTuple):
    user: np.ndarray  # a, which includes the grand mean
    item: np.ndarray  # b


def _additive_effects(train: Ratings, values: np.ndarray) -> _Effects:
    """Fit a_u + b_i to one value for each rating, by moving the residuals' row and column means into them in turn."""
    grand_mean = values.mean()
    centred = values - grand_mean
    user_sums = np.bincount(train.user, centred, len(train.users))
    item_sums = np.bincount(train.item, centred, len(train.items))
    # Dividing by at least 1 gives a user or an item without ratings the effect 0.
    user_counts = np.diff(train.starts).clip(min=1)
    item_counts = train.raters.clip(min=1)
    rated = train.matrix(np.ones(len(train)))

    a = np.zeros(len(train.users))
    b = np.zeros(len(train.items))
    for _ in range(MOST_SWEEPS):
        new_a = (user_sums - rated @ b) / user_counts
        new_b = (item_sums - new_a @ rated) / item_counts
        change = np.mean((new_a - a) ** 2) + np.mean((new_b - b) ** 2)
        a = new_a
        b = new_b
        if change < TOLERANCE:
            break
    return _Effects(user=grand_mean + a, item=b)
