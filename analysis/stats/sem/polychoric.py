"""Polychoric, polyserial and Pearson correlations given some predictors, with each row's influence on them.

This is Muthén's (1984) two-step estimator, as lavaan has it. First each variable, a margin, gets its own
probit or linear regression on the predictors. Then each pair's residual correlation r is estimated by
maximum likelihood, with the margins held fixed (Olsson, 1979). As in lavaan, the information is the sum
of the scores' outer products. So with s a row's score for r, and m its scores for a margin,

    its influence on the margin is  (sum mm')^-1 m,
    and its influence on r is  (s - sum over both margins of that influence times sum s dl/dmargin) / sum s^2.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import combinations

import numpy as np
from scipy import optimize

from analysis.errors import quote
from analysis.stats.estimators.groups import equal_rows
from analysis.stats.estimators.newton import inverse, scaled_eigen
from analysis.stats.estimators.probit import INFINITY, fit_probit, truncated_normal_mean
from analysis.stats.sem.model import Model
from analysis.stats.sem.pair_likelihood import pair_likelihood
from analysis.stats.sem.solution import FitFailed

_LARGEST_CORRELATION = 0.999
_LARGEST_START = 0.9  # short of where the likelihood may be flat
_FISHER_STEP = 0.1  # on Fisher's z scale, so that steps shorten towards a correlation of 1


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

    @cached_property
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


@dataclass(frozen=True, eq=False)
class _Estimate:
    value: float
    influence: np.ndarray  # of each of the sample's rows


def _uncentred_correlation(a: np.ndarray, b: np.ndarray) -> float:
    scale = np.sqrt((a @ a) * (b @ b))
    return float(a @ b / scale) if scale > 0 else 0.0


def _most_likely_correlation(score: Callable[[float], float], start: float) -> float:
    """Walk uphill until the score changes sign, then find its root. Perfect agreement ends at the limit.

    The likelihood may be flat near a correlation of 1, so a search that leaps there can miss the maximum.
    """
    here = float(np.clip(start, -_LARGEST_START, _LARGEST_START))
    uphill = 1 if score(here) > 0 else -1
    while uphill * here < _LARGEST_CORRELATION:
        there = np.tanh(np.arctanh(here) + uphill * _FISHER_STEP)
        there = float(np.clip(there, -_LARGEST_CORRELATION, _LARGEST_CORRELATION))
        if uphill * score(there) <= 0:
            return optimize.brentq(score, here, there, xtol=1e-8)
        here = there
    return here


def _correlation(first: Margin, second: Margin) -> _Estimate:
    a, b = (first, second) if first.ordered else (second, first)
    both = a.answered & b.answered
    in_a = both[a.answered]
    in_b = both[b.answered]
    # The likelihood is evaluated once for all the rows that lie in the same place.
    same = equal_rows(np.column_stack([a.z_group[in_a], b.z_group[in_b]]))
    z_a = a.z[in_a][same.first]
    z_b = b.z[in_b][same.first]

    # Coarse answers shrink a correlation, so this start lies a little nearer to zero than the maximum.
    start = _uncentred_correlation(a.expected_residuals[both], b.expected_residuals[both])
    # The search comes back to the last two correlations that it tried, and its root is usually one of them.
    likelihood_at = lru_cache(maxsize=2)(partial(pair_likelihood, z_a, z_b))
    r = _most_likely_correlation(lambda r: same.size @ likelihood_at(r).by_r, start)

    likelihood = likelihood_at(r)
    score = likelihood.by_r[same.group]
    by_z_a = likelihood.by_a[same.group]
    by_z_b = likelihood.by_b[same.group]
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
