"""Polychoric, polyserial and Pearson correlations given some predictors, with each row's influence on them.

This is Muthén's (1984) two-step estimator, as lavaan has it. First each variable, a margin, gets its own
probit or linear regression on the predictors. Then each pair's residual correlation r is estimated by
maximum likelihood, with the margins held fixed (Olsson, 1979). As in lavaan, the information is the sum
of the scores' outer products. So with s a row's score for r, and m its scores for a margin,

    its influence on the margin is  (sum mm')^-1 m,
    and its influence on r is  (s - sum over both margins of that influence times sum s dl/dmargin) / sum s^2.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import optimize, special

from analysis.errors import quote
from analysis.stats.estimators.groups import equal_rows
from analysis.stats.estimators.newton import differentiate, inverse, scaled_eigen
from analysis.stats.estimators.probit import INFINITY, fit_probit, normal_mass, truncated_normal_mean
from analysis.stats.sem.model import Model
from analysis.stats.sem.solution import FitFailed

_STEP = 1e-5  # of the numerical derivatives
_LARGEST_CORRELATION = 0.999


@dataclass(frozen=True, eq=False)
class Margin:
    """One variable's regression on the predictors. Its arrays have a row for each answer.

    `z` places an answer's residual on the standard normal scale: between two bounds if the variable is
    ordered, and else at one point.
    """

    name: str
    answered: np.ndarray  # which of the sample's rows have an answer
    z: np.ndarray  # answers by 2, or by 1
    z_jacobian: np.ndarray  # its derivatives by the margin's parameters, which are the last axis
    scores: np.ndarray  # answers by parameters; the slopes come last, and a variance first
    slopes: np.ndarray
    variance: float = 1.0  # of the residuals

    @property
    def ordered(self) -> bool:
        return self.z.shape[1] == 2

    @cached_property
    def influence(self) -> np.ndarray:
        """Each of the sample's rows' influence on the parameters. It is 0 without an answer."""
        influence = np.zeros((len(self.answered), self.scores.shape[1]))
        influence[self.answered] = self.scores @ inverse(self.scores.T @ self.scores)
        return influence

    @property
    def slope_influence(self) -> np.ndarray:
        return self.influence[:, self.scores.shape[1] - len(self.slopes) :]

    @property
    def variance_influence(self) -> np.ndarray:
        return self.influence[:, 0]

    @cached_property
    def z_group(self) -> np.ndarray:
        """Numbers the answers, so that those with the same z share a number."""
        return equal_rows(self.z).group

    @property
    def expected_residuals(self) -> np.ndarray:
        """For each of the sample's rows. It is 0 without an answer."""
        residuals = np.zeros(len(self.answered))
        if self.ordered:
            residuals[self.answered] = truncated_normal_mean(self.z[:, 0], self.z[:, 1])
        else:
            residuals[self.answered] = self.z[:, 0] * np.sqrt(self.variance)
        return residuals


@dataclass(frozen=True, eq=False)
class Statistics:
    """What an ordered model is fitted to."""

    margins: list[Margin]
    covariance: np.ndarray  # of the residuals
    # The slopes (variable by predictor), the variances of the variables that are not ordered, then the pairs.
    vector: np.ndarray
    influence: np.ndarray  # rows by statistics


def _ordered_margin(name: str, y: np.ndarray, x: np.ndarray) -> Margin:
    answered = ~np.isnan(y)
    _, category = np.unique(y[answered], return_inverse=True)
    probit = fit_probit(x[answered], category)
    bounds = probit.bounds

    # Where a slope runs off to infinity, the rows that it concerns stop telling anything about it.
    information = probit.scores.T @ probit.scores
    slope_variances = np.diag(inverse(information))[bounds.thresholds :] * x.var(axis=0)
    if not probit.converged or (slope_variances > 1e3).any() or scaled_eigen(information).values[0] < 1e-9:
        raise FitFailed(
            f"The predictors tell the answers to {quote(name)} apart perfectly, so it cannot be treated as ordered."
        )
    z = np.column_stack([bounds.lower(probit.parameters, INFINITY), bounds.upper(probit.parameters, INFINITY)])
    z_jacobian = np.stack([bounds.lower_design, bounds.upper_design], axis=1)
    return Margin(name, answered, z, z_jacobian, probit.scores, probit.slopes)


def _linear_margin(name: str, y: np.ndarray, x: np.ndarray) -> Margin:
    """The parameters are the residual variance, the intercept and the slopes."""
    answered = ~np.isnan(y)
    design = np.column_stack([np.ones(len(x)), x])[answered]
    coefficients = inverse(design.T @ design) @ (design.T @ y[answered])
    residuals = y[answered] - design @ coefficients
    variance = float(np.mean(residuals**2))
    if variance < 1e-9 * np.var(y[answered]):
        raise FitFailed(f"The predictors determine the answers to {quote(name)} exactly. Remove one of them.")

    sd = np.sqrt(variance)
    z = residuals / sd
    z_jacobian = np.column_stack([-z / (2 * variance), -design / sd])
    # The log-likelihood is -(z^2 + log variance) / 2.
    scores = -z[:, None] * z_jacobian
    scores[:, 0] -= 1 / (2 * variance)
    return Margin(name, answered, z[:, None], z_jacobian[:, None], scores, coefficients[1:], variance)


def _bivariate_cdf(h: np.ndarray, k: np.ndarray, r: float) -> np.ndarray:
    """P(X <= h, Y <= k) for standard normal X and Y with correlation r, by Owen's (1956) T function."""
    # The formula divides by h and k, and is continuous at zero.
    h = np.where(np.abs(h) < 1e-12, 1e-12, h)
    k = np.where(np.abs(k) < 1e-12, 1e-12, k)
    residual_sd = np.sqrt(1 - r**2)
    owen = special.owens_t(h, (k / h - r) / residual_sd) + special.owens_t(k, (h / k - r) / residual_sd)
    opposite_signs = h * k < 0
    return (special.ndtr(h) + special.ndtr(k) - opposite_signs) / 2 - owen


def _pair_log_likelihood(a: np.ndarray, b: np.ndarray, r: float) -> np.ndarray:
    """For each row, given two margins' z. If only one of them is ordered, it is the first."""
    residual_sd = np.sqrt(1 - r**2)
    if b.shape[1] == 2:  # polychoric: the mass of a rectangle
        a_low, a_high = a.T
        b_low, b_high = b.T
        below_b_high = _bivariate_cdf(a_high, b_high, r) - _bivariate_cdf(a_low, b_high, r)
        below_b_low = _bivariate_cdf(a_high, b_low, r) - _bivariate_cdf(a_low, b_low, r)
        return np.log(np.maximum(below_b_high - below_b_low, 1e-15))

    log_density_of_b = -(b[:, 0] ** 2) / 2
    a_given_b = (a - r * b) / residual_sd
    if a.shape[1] == 2:  # polyserial
        return log_density_of_b + np.log(normal_mass(a_given_b[:, 0], a_given_b[:, 1]))
    return log_density_of_b - a_given_b[:, 0] ** 2 / 2 - np.log(residual_sd)


@dataclass(frozen=True, eq=False)
class _Estimate:
    value: float
    influence: np.ndarray  # of each of the sample's rows


def _correlation(first: Margin, second: Margin) -> _Estimate:
    a, b = (first, second) if first.ordered else (second, first)
    both = a.answered & b.answered
    in_a = both[a.answered]
    in_b = both[b.answered]
    # The likelihood is evaluated once for all the rows that lie in the same place.
    same = equal_rows(np.column_stack([a.z_group[in_a], b.z_group[in_b]]))
    z_a = a.z[in_a][same.first]
    z_b = b.z[in_b][same.first]

    best = optimize.minimize_scalar(
        lambda r: -_pair_log_likelihood(z_a, z_b, r) @ same.size,
        bounds=(-_LARGEST_CORRELATION, _LARGEST_CORRELATION),
        options={"xatol": 1e-8},
    )
    r = float(best.x)

    def shifted(shift: np.ndarray) -> np.ndarray:
        """With r, each column of a's z and each column of b's moved by one entry of the shift."""
        return _pair_log_likelihood(z_a + shift[1 : 1 + z_a.shape[1]], z_b + shift[1 + z_a.shape[1] :], r + shift[0])

    size = 1 + z_a.shape[1] + z_b.shape[1]
    derivatives = differentiate(shifted, np.zeros(size), np.full(size, _STEP))[same.group]
    score = derivatives[:, 0]
    by_z_a, by_z_b = np.split(derivatives[:, 1:], [z_a.shape[1]], axis=1)
    if abs(r) > _LARGEST_CORRELATION - 0.001 or score @ score < 1e-8:
        raise FitFailed(
            f"The answers to {quote(first.name)} and {quote(second.name)} agree perfectly. Remove one of them."
        )

    influence = np.zeros(len(both))
    influence[both] = score
    for margin, own_rows, by_z in ((a, in_a, by_z_a), (b, in_b, by_z_b)):
        weights = np.zeros(margin.z.shape)
        weights[own_rows] = by_z * score[:, None]
        cross_information = np.tensordot(weights, margin.z_jacobian, axes=2)
        influence -= margin.influence @ cross_information
    return _Estimate(r, influence / (score @ score))


def _covariance(a: Margin, b: Margin) -> _Estimate:
    """r sqrt(variance_a variance_b). A variance that was estimated adds its influence, by the delta method."""
    correlation = _correlation(a, b)
    influence = correlation.influence
    for margin in (a, b):
        if not margin.ordered:
            influence = influence + correlation.value / (2 * margin.variance) * margin.variance_influence
    scale = np.sqrt(a.variance * b.variance)
    return _Estimate(correlation.value * scale, influence * scale)


def sample_statistics(model: Model, y: np.ndarray, x: np.ndarray) -> Statistics:
    """`y` has the modelled variables, and each pair uses the rows that have both. `x` is centred and complete."""
    margins = []
    for name, column in zip(model.roles.modelled, y.T, strict=True):
        fit_margin = _ordered_margin if name in model.ordered else _linear_margin
        margins.append(fit_margin(name, column, x))

    estimates: list[_Estimate] = []
    for margin in margins:
        estimates += map(_Estimate, margin.slopes, margin.slope_influence.T)
    for margin in margins:
        if not margin.ordered:
            estimates.append(_Estimate(margin.variance, margin.variance_influence))
    covariance = np.diag([margin.variance for margin in margins])
    for i, j in combinations(range(len(margins)), 2):
        pair = _covariance(margins[i], margins[j])
        covariance[i, j] = covariance[j, i] = pair.value
        estimates.append(pair)

    if not estimates:
        raise FitFailed("One ordered variable on its own leaves nothing to estimate.")
    vector = np.array([estimate.value for estimate in estimates])
    influence = np.column_stack([estimate.influence for estimate in estimates])
    return Statistics(margins, covariance, vector, influence)
