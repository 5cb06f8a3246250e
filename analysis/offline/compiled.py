"""The paper's two baselines, as the Surprise library defines them. Their loops are compiled by numba."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numba import njit
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from analysis.offline.factors import Factors, biased_scores
from analysis.offline.ratings import Ratings

Sparse = tuple[np.ndarray, np.ndarray, np.ndarray]  # where each row starts, the columns, the values


@njit(cache=True, nogil=True)
def _descend(ratings: Sparse, users: np.ndarray, items: np.ndarray, rate: float, penalty: float) -> None:
    """One epoch, user by user. Column 0 holds the biases."""
    starts, item, residual = ratings
    for u in range(len(users)):
        for n in range(starts[u], starts[u + 1]):
            i = item[n]
            error = residual[n] - users[u, 0] - items[i, 0]
            for f in range(1, users.shape[1]):
                error -= users[u, f] * items[i, f]
            users[u, 0] += rate * (error - penalty * users[u, 0])
            items[i, 0] += rate * (error - penalty * items[i, 0])
            for f in range(1, users.shape[1]):
                p, q = users[u, f], items[i, f]
                users[u, f] += rate * (error * q - penalty * p)
                items[i, f] += rate * (error * p - penalty * q)


@dataclass
class FunkSVD:
    """mean + biases + p·q, by stochastic gradient descent."""

    predicts_ratings: ClassVar[bool] = True
    factors: Factors = 10
    epochs: PositiveInt = 20
    learning_rate: PositiveFloat = 0.005
    regularisation: NonNegativeFloat = 0.02
    seed: NonNegativeInt = 0

    def fit(self, train: Ratings) -> None:
        rng, self._mean = np.random.default_rng(self.seed), float(train.rating.mean())
        # The rate suits five stars, and would diverge on a scale of a hundred points.
        self._unit = max(float(np.ptp(train.rating)) / 5, 1)
        self._users, self._items = (
            np.column_stack(
                [np.zeros(len(sizes)), rng.normal(0, 0.1, (len(sizes), self.factors)) * (sizes > 0)[:, None]]
            )
            for sizes in (np.diff(train.starts), train.raters)
        )
        ratings = train.starts, train.item, (train.rating - self._mean) / self._unit
        for _ in range(self.epochs):
            _descend(ratings, self._users, self._items, self.learning_rate, self.regularisation)

    def score(self, users: np.ndarray) -> np.ndarray:
        return biased_scores(self._mean, self._users[users] * self._unit, self._items)


@njit(cache=True, nogil=True)
def _similarities(user: int, by_user: Sparse, by_item: Sparse) -> np.ndarray:
    """1 / (1 + the mean squared difference on the items that both rated), or 0 without such items."""
    (starts, items, ratings), (item_starts, raters, theirs) = by_user, by_item
    sums = np.zeros((len(starts) - 1, 2))
    for n in range(starts[user], starts[user + 1]):
        for m in range(item_starts[items[n]], item_starts[items[n] + 1]):
            sums[raters[m], 0] += 1
            sums[raters[m], 1] += (ratings[n] - theirs[m]) ** 2
    for other in range(len(sums)):
        sums[other, 0] = 1 / (sums[other, 1] / sums[other, 0] + 1) if sums[other, 0] else 0
    return sums[:, 0]


@njit(cache=True, nogil=True)
def _neighbour_sums(order: np.ndarray, similarity: np.ndarray, by_user: Sparse, most: int, sums: np.ndarray) -> None:
    """Nearest first, each neighbour adds to the items that still have room: a count, a weight and a weighted rating."""
    starts, items, ratings = by_user
    counts = np.zeros(len(sums), np.int32)
    for other in order:
        weight = similarity[other]
        for n in range(np.uint64(starts[other]), np.uint64(starts[other + 1])):
            i = np.uint64(items[n])
            if counts[i] < most:
                counts[i] += 1
                sums[i, 0] += 1
                sums[i, 1] += weight
                sums[i, 2] += weight * ratings[n]


@dataclass
class UserKNN:
    """The similarity-weighted mean rating of an item's nearest raters, or the global mean if they are too few."""

    predicts_ratings: ClassVar[bool] = True
    neighbours: PositiveInt = 40
    min_neighbours: PositiveInt = 2

    def fit(self, train: Ratings) -> None:
        self._mean, by_item = float(train.rating.mean()), train.matrix().tocsc()
        self._by_user = train.starts, train.item, train.rating
        self._by_item = by_item.indptr.astype(np.intp), by_item.indices.astype(np.uint32), by_item.data

    def score(self, users: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(users), len(self._by_item[0]) - 1, 3))
        for user, own in zip(users, sums, strict=True):
            similarity = _similarities(user, self._by_user, self._by_item)
            order = np.argsort(-similarity, kind="stable")[: np.count_nonzero(similarity)]
            _neighbour_sums(order, similarity, self._by_user, self.neighbours, own)
        enough = sums[..., 0] >= self.min_neighbours
        # Rounding keeps ties that are exact in theory, as between items whose neighbours all gave five stars.
        return np.divide(sums[..., 2], sums[..., 1], out=np.full(enough.shape, self._mean), where=enough).round(12)
