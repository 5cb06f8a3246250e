"""The linear model with a random intercept per person, fitted by restricted maximum likelihood (REML).

    y = Xb + u_person + e,    var(e) = s^2,    var(u) = ratio * s^2.

Split the cross-products of [X y] into a part within people, W, and a part B_m between the people who
have m rows. Generalised least squares then needs only

    M(ratio) = W + sum_m B_m / (1 + m ratio).

So the fit is a search along one line, and its cost hardly depends on the size of the study.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.groups import group_means, group_sums
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.newton import differentiate, inverse
from analysis.stats.estimators.satterthwaite import SatterthwaiteErrors, Sensitivity

_LOG_RATIO_RANGE = (-20, 16)


class NoResidual(Exception):
    """The model reproduces every difference within people, so its residual variance would be zero."""


@dataclass(frozen=True, eq=False)
class _CrossProducts:
    """All that the likelihood needs of the data. The last row and column of each matrix are y's."""

    within: np.ndarray  # W
    between: np.ndarray  # B_m, for each m in `sizes`
    sizes: np.ndarray  # the numbers of rows that people have
    people: np.ndarray  # how many people have each of those numbers

    @property
    def residual_df(self) -> int:
        return int(self.people @ self.sizes) - (len(self.within) - 1)

    def weighted(self, ratio: float) -> np.ndarray:
        """M(ratio), which is s^2 [X y]' V^-1 [X y] for the covariance V of the answers."""
        return self.within + np.einsum("m,mij->ij", 1 / (1 + self.sizes * ratio), self.between)


@dataclass(frozen=True)
class _DevianceTerms:
    log_determinants: float  # log |V / s^2| + log |s^2 X'V^-1 X|
    residual_squares: float  # the weighted sum of squared residuals


def _cross_products(x: np.ndarray, y: np.ndarray, person: np.ndarray) -> _CrossProducts:
    columns = np.column_stack([x, y - y.mean()])  # X spans the intercept, so centring only saves precision
    rows_each = np.bincount(person)
    sums = group_sums(columns, person)
    sizes, people = np.unique(rows_each, return_counts=True)
    between = np.array([sums[rows_each == size].T @ sums[rows_each == size] / size for size in sizes])
    return _CrossProducts(columns.T @ columns - between.sum(axis=0), between, sizes, people)


def _deviance_terms(products: _CrossProducts, ratio: float) -> _DevianceTerms:
    # The Cholesky factor's diagonal gives X's determinant, and its last entry the residuals' length.
    diagonal = np.diag(np.linalg.cholesky(products.weighted(ratio)))
    of_people = products.people @ np.log1p(products.sizes * ratio)
    of_coefficients = 2 * np.log(diagonal[:-1]).sum()
    return _DevianceTerms(of_people + of_coefficients, diagonal[-1] ** 2)


def _squares_within_people(products: _CrossProducts, rows: int) -> float:
    """The residual sum of squares if every person had an intercept of their own."""
    values, vectors = np.linalg.eigh(products.within[:-1, :-1])
    varies = values > 1e-10 * rows  # a column that is constant within people leaves only rounding error
    explained = (vectors[:, varies].T @ products.within[:-1, -1]) ** 2 / values[varies]
    return float(products.within[-1, -1] - explained.sum())


def _reml_ratio(products: _CrossProducts) -> float:
    """Minimise the REML deviance with s^2 profiled out: log determinants + (n - p) log(residual squares)."""

    def profiled_deviance(log_ratio: float) -> float:
        terms = _deviance_terms(products, np.exp(log_ratio))
        return terms.log_determinants + products.residual_df * np.log(terms.residual_squares)

    best = optimize.minimize_scalar(profiled_deviance, bounds=_LOG_RATIO_RANGE, options={"xatol": 1e-7})
    at_boundary = profiled_deviance(-np.inf) <= best.fun + 1e-9
    return 0.0 if at_boundary else float(np.exp(best.x))


def _model_errors(products: _CrossProducts, ratio: float, variance: float) -> SatterthwaiteErrors:
    """lmerTest's errors. As there, the variance parameters are sqrt(ratio) and s."""

    def deviance(parameters: np.ndarray) -> np.ndarray:
        relative_sd, residual_sd = parameters
        terms = _deviance_terms(products, relative_sd**2)
        of_residuals = products.residual_df * np.log(residual_sd**2) + terms.residual_squares / residual_sd**2
        return terms.log_determinants + of_residuals

    def covariance(parameters: np.ndarray) -> np.ndarray:
        relative_sd, residual_sd = parameters
        return residual_sd**2 * np.linalg.inv(products.weighted(relative_sd**2)[:-1, :-1])

    estimates = np.sqrt([ratio, variance])

    def sensitivity() -> Sensitivity:
        steps = 1e-3 * np.maximum(estimates, [0.1, 0])
        hessian = differentiate(lambda at: differentiate(deviance, at, steps), estimates, steps)
        return Sensitivity(
            covariance_slopes=np.moveaxis(differentiate(covariance, estimates, steps), -1, 0),
            parameter_covariance=2 * inverse(hessian),  # the deviance is -2 times the log-likelihood
        )

    return SatterthwaiteErrors(covariance(estimates), sensitivity)


def quasi_demean(values: np.ndarray, person: np.ndarray, ratio: float) -> np.ndarray:
    """Multiply by s V^(-1/2), which leaves independent errors (Fuller & Battese, 1973).

    A person with m rows loses the share 1 - 1 / sqrt(1 + m ratio) of their mean.
    """
    share = 1 - 1 / np.sqrt(1 + np.bincount(person) * ratio)
    return values - (group_means(values, person).T * share).T[person]


def fit_mixed(x: np.ndarray, y: np.ndarray, person: np.ndarray) -> Fit:
    """`x` has full rank and spans the intercept, and its rows are sorted by person.

    The estimates are lmer's. The robust errors are CR2 on the quasi-demeaned rows, so they hold when
    people differ in how they respond to a condition, and when variances are unequal.
    """
    products = _cross_products(x, y, person)
    if _squares_within_people(products, len(y)) < 1e-9 * len(y) * max(np.var(y), 1e-3):
        raise NoResidual
    ratio = _reml_ratio(products)
    variance = _deviance_terms(products, ratio).residual_squares / products.residual_df
    generalised = fit_least_squares(quasi_demean(x, person, ratio), quasi_demean(y, person, ratio), person)
    return Fit(
        coefficients=generalised.coefficients,
        errors=generalised.errors,
        model_errors=_model_errors(products, ratio, variance),
        variances={"person": ratio * variance, "residual": variance},
    )
