"""EASE: a ridge regression of each item on all the others.

Steck (2019), "Embarrassingly shallow autoencoders for sparse data".
"""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.linalg import lapack

from analysis.errors import InputError
from analysis.offline.ratings import Ratings
from analysis.offline.recommenders.compiling import SparseRows, compiled, sparse_rows
from analysis.offline.recommenders.interactions import co_occurrences, interactions, require_interactions

BYTES_PER_WEIGHT = 4


@dataclass
class EASE:
    """scores(u) = x_u B, where X is users by items, with 1 for an interaction and 0 otherwise.

    B minimises |X - X B|² + regularisation * |B|² with its diagonal held at 0. The solution is

        P = (X'X + regularisation * I)⁻¹,  and  B_ij = -P_ij / P_jj for i ≠ j.
    """

    regularisation: PositiveFloat = 300.0
    max_items: PositiveInt = 20_000  # B has a weight for each pair of items, which comes to 1.6 GB here

    def check(self, ratings: Ratings) -> None:
        require_interactions(ratings, "ease")
        n_items = len(ratings.items)
        if n_items > self.max_items:
            raise InputError(
                f"ease holds a weight for each pair of the {n_items:,} items, which takes {_gigabytes(n_items)} of "
                f"memory. If you have that, write ease:max_items={n_items}. Otherwise use item-knn or implicit-als."
            )

    def fit(self, train: Ratings) -> None:
        self.check(train)
        matrix = interactions(train).matrix()
        n_items = len(train.items)
        self._histories = sparse_rows(matrix)
        try:
            gram = co_occurrences(self._histories, sparse_rows(matrix.T), 0, n_items)
        except MemoryError:
            raise InputError(
                f"ease needs {_gigabytes(n_items)} of memory, and could not get it. Use item-knn or implicit-als."
            ) from None
        gram[np.diag_indices(n_items)] += self.regularisation

        # P becomes B in place, so that there is only ever one matrix of this size.
        weights = _invert_in_place(gram)
        weights /= -weights.diagonal()
        np.fill_diagonal(weights, 0)
        self._weights = weights

    def score(self, users: np.ndarray) -> np.ndarray:
        return _sum_rows(self._weights, self._histories, users)


def _gigabytes(n_items: int) -> str:
    return f"{BYTES_PER_WEIGHT * n_items**2 / 1e9:,.1f} GB"


def _invert_in_place(matrix: np.ndarray) -> np.ndarray:
    """Invert a symmetric, positive definite matrix through its Cholesky factor."""
    # LAPACK stores matrices by column, so it can work on the transpose without a copy.
    factor, failure = lapack.spotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
    if failure:
        raise InputError("ease: the regularisation is too small for these ratings to be solved. Raise it.")
    inverse, _ = lapack.spotri(factor, lower=True, overwrite_c=True)
    upper_triangle = inverse.T
    for row in range(1, len(upper_triangle)):
        upper_triangle[row, :row] = upper_triangle[:row, row]
    return upper_triangle


@compiled
def _sum_rows(weights: np.ndarray, histories: SparseRows, users: np.ndarray) -> np.ndarray:
    """For each user, add up the rows of `weights` that belong to the items in their history."""
    scores = np.zeros((len(users), weights.shape[1]), np.float32)
    for row, user in enumerate(users):
        for item in histories.columns[histories.starts[user] : histories.starts[user + 1]]:
            for candidate in range(weights.shape[1]):
                scores[row, candidate] += weights[item, candidate]
    return scores
