"""Biased matrix factorisation by alternating least squares.

Zhou, Wilkinson, Schreiber and Pan (2008), "Large-scale parallel collaborative filtering for the Netflix Prize".
The solver is that of Takács, Pilászy and Tikk (2011), "Applications of the conjugate gradient method for implicit
feedback collaborative filtering".
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from analysis.offline.ratings import Ratings
from analysis.offline.recommenders.compiling import SparseRows, compiled, sparse_rows
from analysis.offline.recommenders.factors import BiasedPredictor, Factors, Side, random_side, rating_unit

# The penalty grows with a row's number of ratings. This is added to that number, so that it never vanishes.
PRIOR_RATINGS = 100


@dataclass
class ALS:
    """score(u, i) = mean + b_u + b_i + p_u · q_i, where n_u and n_i count ratings and the parameters minimise

        the squared errors on the known ratings
        + regularisation * sum over users of (n_u + 100) (b_u² + |p_u|²)
        + regularisation * sum over items of (n_i + 100) (b_i² + |q_i|²).

    With the items' parameters fixed, each user's are the solution of a ridge regression, and the other way round.
    An epoch takes `steps` conjugate gradient steps on each regression, from its last solution. That costs time in
    proportion to the factors, where an exact solution, which takes factors + 1 steps, costs their square.
    """

    predicts_ratings: ClassVar[bool] = True
    factors: Factors = 10
    epochs: PositiveInt = 15
    regularisation: Annotated[float, Field(ge=1e-6)] = 0.04  # less leaves the equations singular
    seed: NonNegativeInt = 0
    steps: PositiveInt = 3

    def fit(self, train: Ratings) -> None:
        mean = float(train.rating.mean())
        unit = rating_unit(train.rating)
        centred = train.matrix(((train.rating - mean) / unit).astype(np.float32))
        by_user = sparse_rows(centred)
        by_item = sparse_rows(centred.T)

        rng = np.random.default_rng(self.seed)
        items = random_side(train.raters, self.factors, rng)
        users = random_side(np.zeros(len(train.users)), self.factors, rng)
        for _ in range(self.epochs):
            users = self._improve(users, by_user, fixed=items)
            items = self._improve(items, by_item, fixed=users)
        self._predictor = BiasedPredictor(mean, users, items, unit)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._predictor.score(users)

    def _improve(self, side: Side, ratings: SparseRows, fixed: Side) -> Side:
        """Regress each row's ratings, less the fixed side's biases, on a constant and the fixed side's factors."""
        coefficients = np.column_stack([side.bias, side.factors])
        predictors = np.column_stack([np.ones_like(fixed.bias), fixed.factors])
        penalties = self.regularisation * (np.diff(ratings.starts) + PRIOR_RATINGS)
        _ridge_regressions(coefficients, ratings, fixed.bias, predictors, penalties.astype(np.float32), self.steps)
        return Side(bias=coefficients[:, 0].copy(), factors=coefficients[:, 1:])


@compiled
def _ridge_regressions(
    coefficients: np.ndarray,
    ratings: SparseRows,
    offsets: np.ndarray,
    predictors: np.ndarray,
    penalties: np.ndarray,
    steps: int,
) -> None:
    """Move each row's coefficients beta towards the solution of (X'X + penalty I) beta = X'y, by conjugate gradients.

    X holds the predictors of the columns that the row rated, and y those ratings less the columns' offsets.
    """
    zeros = np.zeros(len(predictors), np.float32)
    for row in range(len(coefficients)):
        entries = slice(ratings.starts[row], ratings.starts[row + 1])
        rated = ratings.columns[entries]
        y = ratings.values[entries] - offsets[rated]
        beta = coefficients[row]

        residual = -_gradient(beta, predictors, rated, y, penalties[row])
        direction = residual.copy()
        squared_norm = residual @ residual
        for _ in range(steps):
            if squared_norm < 1e-20:
                break
            # With y = 0, the gradient is the product with X'X + penalty I.
            product = _gradient(direction, predictors, rated, zeros, penalties[row])
            step_size = squared_norm / (direction @ product)
            beta += step_size * direction
            residual -= step_size * product
            new_squared_norm = residual @ residual
            direction = residual + new_squared_norm / squared_norm * direction
            squared_norm = new_squared_norm


@compiled
def _gradient(
    beta: np.ndarray, predictors: np.ndarray, rated: np.ndarray, y: np.ndarray, penalty: np.float32
) -> np.ndarray:
    """Return X'(X beta - y) + penalty * beta, where X is `predictors[rated]`."""
    gradient = penalty * beta
    for n in range(len(rated)):
        column = rated[n]
        error = -y[n]
        for f in range(len(beta)):
            error += predictors[column, f] * beta[f]
        for f in range(len(beta)):
            gradient[f] += error * predictors[column, f]
    return gradient
