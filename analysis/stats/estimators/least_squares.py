"""Ordinary least squares with errors clustered by person."""

import numpy as np

from analysis.stats.estimators.fit import Fit, FixedDfErrors, unknown_errors
from analysis.stats.estimators.sandwich import cr2_errors, find_leverage


def fit_least_squares(x: np.ndarray, y: np.ndarray, person: np.ndarray) -> Fit:
    """Fit y = Xb + e, with b = (X'X)^-1 X'y. `x` has full rank, and its rows are sorted by person.

    The robust errors are CR2. The model's own are those of R's `lm`: s^2 (X'X)^-1 on n - p degrees
    of freedom, where s^2 = e'e / (n - p).
    """
    n, p = x.shape
    leverage = find_leverage(x, person)
    r_inverse = leverage.r_inverse
    coefficients = r_inverse @ ((x @ r_inverse).T @ y)  # R^-1 Q'y, which unlike X'y keeps badly scaled columns' digits
    residuals = y - x @ coefficients
    errors = cr2_errors(leverage, residuals)
    if n == p:
        return Fit(coefficients, errors, unknown_errors(p))
    variance = float(residuals @ residuals) / (n - p)
    model_errors = FixedDfErrors(variance * r_inverse @ r_inverse.T, n - p)
    return Fit(coefficients, errors, model_errors, {"residual": variance})
