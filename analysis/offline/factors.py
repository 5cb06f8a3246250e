"""Matrix factorisations that are plain linear algebra."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt
from scipy import linalg, sparse
from scipy.sparse.linalg import svds

from analysis.offline.ratings import Ratings

Factors = Annotated[int, Field(gt=0, le=5000)]


@dataclass
class PureSVD:
    """r Q Q', with unknown ratings as 0 and Q the first right singular vectors. The scores are not ratings."""

    factors: Factors = 10
    fraction: Annotated[float, Field(gt=0, le=1)] | None = None  # of the singular values, in place of `factors`

    def fit(self, train: Ratings) -> None:
        self._ratings = ratings = train.matrix()
        most = min(ratings.shape)
        k = min(max(int(self.fraction * most), 1) if self.fraction else self.factors, most)
        if 20 * k < most and train.rating.any():
            self._basis = svds(ratings, k, v0=np.random.default_rng(0).random(most))[2].T
        else:  # for many vectors, the dense square on the shorter side is quicker than iterating
            tall = ratings if ratings.shape[1] == most else ratings.T
            values, vectors = linalg.eigh((tall.T @ tall).toarray(), driver="evd")
            top = np.flatnonzero(values > 1e-12 * values[-1])[-k:]
            self._basis = vectors[:, top] if tall is ratings else tall @ vectors[:, top] / np.sqrt(values[top])

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._ratings[users] @ self._basis @ self._basis.T


def biased_scores(mean: float, users: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Each row of `users` and of `items` is a bias, then factors."""
    ones = np.ones((len(items), 1))
    return np.hstack([users[:, :1] + mean, np.ones((len(users), 1)), users[:, 1:]]) @ np.hstack([ones, items]).T


def _least_squares(residuals: sparse.csr_array, other: np.ndarray, regularisation: float) -> np.ndarray:
    """Each row's bias and factors, given those of the columns."""
    x, k = np.column_stack([np.ones(len(other)), other[:, 1:]]), other.shape[1]
    rated = sparse.csr_array((np.ones(residuals.nnz), residuals.indices, residuals.indptr), residuals.shape)
    right, (i, j) = residuals @ x - rated @ (x * other[:, :1]), np.triu_indices(k)
    products, out, step = x[:, i] * x[:, j], np.empty(right.shape), max(1_000_000 // k**2, 1)
    for start in range(0, len(out), step):
        rows = slice(start, start + step)
        sums = rated[rows] @ products
        left = np.empty((len(sums), k, k))
        left[:, i, j] = left[:, j, i] = sums
        # The penalty grows with the number of ratings, and never vanishes for a row with few.
        left += regularisation * (sums[:, :1, None] + 100) * np.eye(k)
        out[rows] = np.linalg.solve(left, right[rows, :, None])[..., 0]
    return out


@dataclass
class ALS:
    """mean + biases + p·q, by alternating least squares."""

    predicts_ratings: ClassVar[bool] = True
    factors: Annotated[int, Field(gt=0, le=200)] = 10
    epochs: PositiveInt = 15
    regularisation: Annotated[float, Field(ge=1e-6)] = 0.04  # less leaves the equations singular
    seed: NonNegativeInt = 0

    def fit(self, train: Ratings) -> None:
        self._mean = float(train.rating.mean())
        by_user = train.matrix(train.rating - self._mean)
        by_item = by_user.T.tocsr()
        self._items = np.random.default_rng(self.seed).normal(0, 0.1, (len(train.items), self.factors + 1))
        for _ in range(self.epochs):
            self._users = _least_squares(by_user, self._items, self.regularisation)
            self._items = _least_squares(by_item, self._users, self.regularisation)

    def score(self, users: np.ndarray) -> np.ndarray:
        return biased_scores(self._mean, self._users[users], self._items)
