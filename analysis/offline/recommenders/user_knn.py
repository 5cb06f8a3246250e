"""User-based nearest neighbours, as KNNBasic defines it in the library Surprise.

Hug (2020), "Surprise: A Python library for recommender systems".
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import PositiveInt

from analysis.offline.ratings import Ratings
from analysis.offline.recommenders.compiling import SparseRows, compiled, sparse_rows


@dataclass
class UserKNN:
    """score(u, i) = sum of s_uv r_vi / sum of s_uv, over the `neighbours` raters v of item i who are most like u.

        s_uv = 1 / (1 + the mean squared difference of u's and v's ratings on the items that both rated)

    Users without such items are not neighbours. With fewer than `min_neighbours`, the score is the mean of all ratings.
    """

    predicts_ratings: ClassVar[bool] = True
    neighbours: PositiveInt = 40
    min_neighbours: PositiveInt = 2

    def fit(self, train: Ratings) -> None:
        matrix = train.matrix()
        self._by_user = sparse_rows(matrix)
        self._by_item = sparse_rows(matrix.T)
        self._mean = float(train.rating.mean())
        self._n_items = len(train.items)

    def score(self, users: np.ndarray) -> np.ndarray:
        scores = np.full((len(users), self._n_items), self._mean)
        for row, user in enumerate(users):
            similarities = _similarities(user, self._by_user, self._by_item)
            nearest_first = np.argsort(-similarities, kind="stable")[: np.count_nonzero(similarities)]
            sums = _neighbour_sums(nearest_first, similarities, self._by_user, self._n_items, self.neighbours)
            enough = sums.neighbours >= self.min_neighbours
            scores[row, enough] = sums.weighted_ratings[enough] / sums.weights[enough]
        # Rounding keeps ties that are exact in theory, as between items whose neighbours all gave five stars.
        return scores.round(12)


@compiled
def _similarities(user: int, by_user: SparseRows, by_item: SparseRows) -> np.ndarray:
    """Return the user's similarity to every user, which is 0 without an item in common."""
    n_users = len(by_user.starts) - 1
    common_items = np.zeros(n_users, np.int32)
    squared_differences = np.zeros(n_users)
    for own in range(by_user.starts[user], by_user.starts[user + 1]):
        item = by_user.columns[own]
        rating = by_user.values[own]
        for theirs in range(by_item.starts[item], by_item.starts[item + 1]):
            other = by_item.columns[theirs]
            common_items[other] += 1
            squared_differences[other] += (rating - by_item.values[theirs]) ** 2

    similarities = np.zeros(n_users)
    for other in range(n_users):
        if common_items[other] > 0:
            similarities[other] = 1 / (1 + squared_differences[other] / common_items[other])
    return similarities


class _Sums(NamedTuple):
    """For each item, over its nearest raters."""

    neighbours: np.ndarray
    weights: np.ndarray
    weighted_ratings: np.ndarray


@compiled
def _neighbour_sums(
    nearest_first: np.ndarray, similarities: np.ndarray, by_user: SparseRows, n_items: int, most: int
) -> _Sums:
    """Let each neighbour in turn add to those of their items that do not yet have `most` neighbours."""
    sums = _Sums(np.zeros(n_items, np.int32), np.zeros(n_items), np.zeros(n_items))
    for other in nearest_first:
        weight = similarities[other]
        for entry in range(by_user.starts[other], by_user.starts[other + 1]):
            item = by_user.columns[entry]
            if sums.neighbours[item] < most:
                sums.neighbours[item] += 1
                sums.weights[item] += weight
                sums.weighted_ratings[item] += weight * by_user.values[entry]
    return sums
