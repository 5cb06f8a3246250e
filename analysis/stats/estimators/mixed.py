"""The linear model with a random intercept per person, by REML, with Satterthwaite's degrees of freedom.

The likelihood depends on the data through one matrix for each number of rows that a person has, and on one
variance ratio. So the fit is a search along a line, and its cost hardly depends on the size of the study.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from analysis.stats.clustered import person_sums
from analysis.stats.estimators.newton import differentiate, inverse


class NoResidual(Exception):
    """The model reproduces every answer, so there is no error to test against."""


@dataclass(frozen=True, eq=False)
class Mixed:
    coefficients: np.ndarray
    covariance: np.ndarray
    person_variance: float  # NaN without repeats
    residual_variance: float
    residual_df: int
    # How the covariance moves with the two SDs, and the covariance of their estimates. None without repeats.
    slopes: np.ndarray | None = None
    sd_covariance: np.ndarray | None = None

    @property
    def icc(self) -> float:
        return self.person_variance / (self.person_variance + self.residual_variance)

    @property
    def sd(self) -> float:
        """Of one answer by a new person."""
        return float(np.sqrt(np.nansum([self.person_variance, self.residual_variance])))

    def contrast(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The estimate, error and degrees of freedom for each row of weights."""
        variance = (weights @ self.covariance * weights).sum(axis=1)
        df = np.full(len(weights), float(self.residual_df))
        if self.slopes is not None:
            gradient = (weights @ self.slopes * weights).sum(axis=2).T
            df = 2 * variance**2 / (gradient @ self.sd_covariance * gradient).sum(axis=1)
        return weights @ self.coefficients, np.sqrt(variance), df

    def f_test(self, weights: np.ndarray) -> tuple[float, float, float]:
        """F, its denominator's degrees of freedom and p, for the hypothesis that all these contrasts are 0."""
        estimate, se, df = self.contrast(np.linalg.eigh(weights @ self.covariance @ weights.T)[1].T @ weights)
        f, k = float(np.mean((estimate / se) ** 2)), len(df)
        if np.ptp(df) < 1e-6 or (df <= 2).any():
            df2 = float(df.mean()) if np.ptp(df) < 1e-6 else 2.0
        else:
            df2 = float(2 * (mean := (df / (df - 2)).sum()) / (mean - k))
        return f, df2, float(special.fdtrc(k, df2, f))


def fit_mixed(x: np.ndarray, y: np.ndarray, person: np.ndarray) -> Mixed:
    """`x` has full rank and includes the intercept. Without repeats this is the plain linear model."""
    (n, p), data, sizes = x.shape, np.column_stack([x, y]), np.bincount(person)
    sums, (m, people) = person_sums(data, person), np.unique(sizes, return_counts=True)
    between = np.array([sums[sizes == size].T @ sums[sizes == size] / size for size in m])
    within = data.T @ data - between.sum(axis=0)

    def weighted(ratio: float) -> np.ndarray:
        return within + np.tensordot(1 / (1 + m * ratio), between, 1)

    def parts(ratio: float) -> tuple[float, float]:
        """The deviance's log-determinants, and the residual sum of squares."""
        diagonal = np.diag(np.linalg.cholesky(weighted(ratio)))
        return people @ np.log1p(m * ratio) + 2 * np.log(diagonal[:p]).sum(), diagonal[p] ** 2

    def profile(log_ratio: float) -> float:
        determinants, squares = parts(np.exp(log_ratio))
        return determinants + (n - p) * np.log(squares)

    repeats = len(sizes) < n
    left = within if repeats else weighted(0)
    if n <= p or left[p, p] - left[p, :p] @ _solve(left[:p, :p], left[:p, p], n) < 1e-9 * n * max(np.var(y), 1e-3):
        raise NoResidual
    ratio = 0.0
    if repeats:
        best = optimize.minimize_scalar(profile, bounds=(-20, 16), options={"xatol": 1e-7})
        ratio = np.exp(best.x) if best.fun < profile(-np.inf) - 1e-9 else 0.0
    matrix, variance = weighted(ratio), parts(ratio)[1] / (n - p)
    unscaled = np.linalg.inv(matrix[:p, :p])
    estimates = unscaled @ matrix[:p, p], variance * unscaled
    if not repeats:
        return Mixed(*estimates, np.nan, variance, n - p)

    # As in lmerTest, the parameters are the ratio of the SDs and the residual SD.
    def deviance(at: np.ndarray) -> np.ndarray:
        determinants, squares = parts(at[0] ** 2)
        return determinants + (n - p) * np.log(at[1] ** 2) + squares / at[1] ** 2

    point = np.sqrt([ratio, variance])
    steps = 1e-3 * np.maximum(point, [0.1, 0])
    hessian = differentiate(lambda at: differentiate(deviance, at, steps), point, steps)
    slopes = differentiate(lambda at: at[1] ** 2 * np.linalg.inv(weighted(at[0] ** 2)[:p, :p]), point, steps)
    return Mixed(*estimates, ratio * variance, variance, n - p, np.moveaxis(slopes, 2, 0), 2 * inverse(hessian))


def _solve(matrix: np.ndarray, vector: np.ndarray, n: int) -> np.ndarray:
    """Least squares where columns that do not vary within people leave only rounding error."""
    values, vectors = np.linalg.eigh(matrix)
    real = values > 1e-10 * n
    return vectors[:, real] @ (vectors[:, real].T @ vector / values[real])
