"""PureSVD.

Cremonesi, Koren and Turrin (2010), "Performance of recommender algorithms on top-N recommendation tasks".
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import linalg, sparse
from scipy.sparse.linalg import svds

from analysis.offline.ratings import Ratings
from analysis.offline.recommenders.factors import Factors


@dataclass
class PureSVD:
    """scores(u) = r_u Q Q', where r_u is the user's row of ratings, with 0 for unknown ones.

    Q holds the first right singular vectors of the matrix of all those rows. The scores are not ratings.
    """

    factors: Factors = 10
    fraction: Annotated[float, Field(gt=0, le=1)] | None = None  # of the singular values, in place of `factors`

    def fit(self, train: Ratings) -> None:
        ratings = train.matrix()
        most = min(ratings.shape)
        wanted = self.factors if self.fraction is None else max(int(self.fraction * most), 1)
        vectors = _right_singular_vectors(ratings, min(wanted, most))
        self._user_factors = (ratings @ vectors).astype(np.float32)
        self._item_factors = vectors.T.astype(np.float32, order="C")

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._user_factors[users] @ self._item_factors


def _right_singular_vectors(matrix: sparse.csr_array, k: int) -> np.ndarray:
    """Return the vectors of the k largest singular values as columns, or fewer if the matrix has a lower rank."""
    n_rows, n_columns = matrix.shape
    shorter_side = min(n_rows, n_columns)
    if 20 * k < shorter_side and matrix.data.any():
        start = np.random.default_rng(0).random(shorter_side)  # the result does not depend on it
        _, _, vectors = svds(matrix.astype(np.float32), k, v0=start)
        return vectors.T

    # For many vectors, it is quicker to decompose the dense square on the shorter side than to iterate.
    square = matrix.T @ matrix if n_columns <= n_rows else matrix @ matrix.T
    eigenvalues, eigenvectors = linalg.eigh(square.toarray(), driver="evd")
    largest = np.flatnonzero(eigenvalues > 1e-12 * eigenvalues[-1])[-k:]
    if n_columns <= n_rows:
        return eigenvectors[:, largest]
    # These are the left singular vectors U, and V = R' U / s.
    return matrix.T @ eigenvectors[:, largest] / np.sqrt(eigenvalues[largest])
