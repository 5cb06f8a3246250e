"""Matrix factorisation for implicit feedback. The library `implicit` fits it.

Hu, Koren and Volinsky (2008), "Collaborative filtering for implicit feedback datasets".
"""

from dataclasses import dataclass
from threading import Lock

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.recommender_base import ModelFitError
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy import sparse
from threadpoolctl import threadpool_limits

from analysis.errors import InputError
from analysis.offline.ratings import Ratings
from analysis.offline.recommenders.factors import Factors
from analysis.offline.recommenders.interactions import interactions, require_interactions

# The limit on BLAS's threads belongs to the whole process, so two threads that set it would restore it wrongly.
_BLAS_LIMIT = Lock()


@dataclass
class ImplicitALS:
    """score(u, i) = p_u · q_i, where the factors minimise, over all pairs of a user and an item,

        sum of c_ui (x_ui - p_u · q_i)² + regularisation * (sum of |p_u|² + sum of |q_i|²).

    An interaction has x_ui = 1 and the confidence c_ui = 1 + alpha * rating / mean rating. Any other pair has x_ui = 0
    and c_ui = 1. The paper does not divide by the mean; that lets one alpha serve for clicks, counts and stars.
    """

    factors: Factors = 32
    epochs: PositiveInt = 15
    regularisation: PositiveFloat = 20.0
    alpha: NonNegativeFloat = 1.0
    seed: NonNegativeInt = 0

    def check(self, ratings: Ratings) -> None:
        require_interactions(ratings, "implicit-als")

    def fit(self, train: Ratings) -> None:
        self.check(train)
        history = interactions(train)
        confidence = 1 + self.alpha * history.rating / history.rating.mean()
        # The library wants SciPy's older matrix class, with 32-bit indexes.
        matrix = sparse.csr_matrix(history.matrix(confidence.astype(np.float32)))
        matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix, np.int32)

        # A new model warns if BLAS has threads, which would compete with the model's. This one starts none, since
        # folds and models already run side by side.
        with _BLAS_LIMIT, threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(
                self.factors,
                regularization=self.regularisation,
                iterations=self.epochs,
                num_threads=1,
                random_state=self.seed,
            )
        try:
            model.fit(matrix, show_progress=False)
        except ModelFitError:
            raise InputError("implicit-als did not converge. Lower alpha, or raise the regularisation.") from None
        # On few ratings, the penalty can outweigh every interaction. The scores are then rounding errors.
        if np.abs(model.user_factors).max() * np.abs(model.item_factors).max() < 1e-4:
            raise InputError(
                f"implicit-als: with so few ratings, a regularisation of {self.regularisation:g} shrinks every factor "
                f"to zero. Lower it, as in implicit-als:regularisation={self.regularisation / 10:g}."
            )
        self._user_factors = model.user_factors
        self._item_factors = model.item_factors.T.copy()

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._user_factors[users] @ self._item_factors
