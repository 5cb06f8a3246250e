"""Contrasts, joint tests and intervals, from a fit of any family.

A contrast is a row of weights c, one for each coefficient. With coefficients b and their covariance
V, its estimate is c'b and its standard error sqrt(c'Vc).
"""

from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.estimators.newton import scaled_eigen
from analysis.stats.estimators.tukey import tukey_critical_t, tukey_p

FEWEST_DF_FOR_TUKEY = 7.5  # chosen by simulation, and between whole numbers so that rounding never decides


@dataclass(frozen=True, eq=False)
class Interval:
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class Estimates:
    """Estimates whose t = estimate / se follows Student's distribution. Without a test, p and the limits are NaN."""

    estimate: np.ndarray
    se: np.ndarray
    df: np.ndarray

    @property
    def _usable_se(self) -> np.ndarray:
        """An error that is zero, up to rounding, shows answers without variation. It supports no test."""
        rounding_error = 1e-10 * np.maximum(np.abs(self.estimate), 1e-3)
        return np.where(self.se > rounding_error, self.se, np.nan)

    @property
    def t(self) -> np.ndarray:
        return self.estimate / self._usable_se

    @property
    def p(self) -> np.ndarray:
        """The two-sided p value against zero."""
        return 2 * special.stdtr(self.df, -np.abs(self.t))

    def p_above(self, bound: float) -> np.ndarray:
        """The one-sided p value for the claim that the true value lies above the bound."""
        return special.stdtr(self.df, (bound - self.estimate) / self._usable_se)

    def p_below(self, bound: float) -> np.ndarray:
        """The one-sided p value for the claim that the true value lies below the bound."""
        return special.stdtr(self.df, (self.estimate - bound) / self._usable_se)

    def interval(self, level: float = 1 - ALPHA) -> Interval:
        """The two-sided confidence interval."""
        return self._around_estimate(special.stdtrit(self.df, (1 + level) / 2))

    def tukey_p(self, means: int) -> np.ndarray:
        """The p value with Tukey's adjustment, where the estimates are differences between so many means.

        Each pair has its own error and degrees of freedom, as in Games and Howell (1976). Tukey's
        distribution supposes one error for all pairs, and is too lenient when each pair's own is very
        uncertain. A pair with few degrees of freedom therefore gets Bonferroni's correction instead.
        """
        bonferroni = (self.p * comb(means, 2)).clip(max=1)
        return np.where(self.df < FEWEST_DF_FOR_TUKEY, bonferroni, tukey_p(self.t, means, self.df))

    def tukey_interval(self, means: int) -> Interval:
        """The intervals that cover all those differences at once."""
        bonferroni = special.stdtrit(self.df, 1 - ALPHA / 2 / comb(means, 2))
        tukey = tukey_critical_t(means, self.df.clip(min=FEWEST_DF_FOR_TUKEY), ALPHA)
        return self._around_estimate(np.where(self.df < FEWEST_DF_FOR_TUKEY, bonferroni, tukey))

    def _around_estimate(self, critical_t: np.ndarray) -> Interval:
        half_width = critical_t * self._usable_se
        return Interval(self.estimate - half_width, self.estimate + half_width)

    def columns(self) -> dict[str, np.ndarray]:
        """The usual columns of a result table: estimate, se, df, ci_low, ci_high and p."""
        interval = self.interval()
        return {
            "estimate": self.estimate,
            "se": self.se,
            "df": self.df,
            "ci_low": interval.low,
            "ci_high": interval.high,
            "p": self.p,
        }


def t_estimates(estimate: ArrayLike, se: ArrayLike, df: ArrayLike) -> Estimates:
    """Estimates whose errors are already known, as numbers or as arrays."""
    return Estimates(np.asarray(estimate, float), np.asarray(se, float), np.asarray(df, float))


def standard_errors(fit: Fit, contrasts: np.ndarray) -> np.ndarray:
    """sqrt(c'Vc) for each row of `contrasts`."""
    variance = np.sum(contrasts @ fit.errors.covariance * contrasts, axis=1)
    return np.sqrt(variance.clip(0))


def estimate_contrasts(fit: Fit, contrasts: np.ndarray) -> Estimates:
    """Estimate each row of `contrasts`."""
    return Estimates(contrasts @ fit.coefficients, standard_errors(fit, contrasts), fit.errors.df(contrasts))


def estimate_coefficients(fit: Fit, columns: ArrayLike) -> Estimates:
    """Estimate the coefficients of these columns of the design matrix."""
    return estimate_contrasts(fit, np.eye(len(fit.coefficients))[np.atleast_1d(columns)])


@dataclass(frozen=True)
class JointTest:
    """An F test. Where none is possible, f, df2 and p are NaN."""

    f: float
    df1: int
    df2: float
    p: float


def joint_test(fit: Fit, contrasts: np.ndarray) -> JointTest:
    """Test that q linearly independent contrasts C are all zero, by Wald's W = (Cb)'(CVC')^-1 (Cb)."""
    q = len(contrasts)
    untestable = JointTest(np.nan, q, np.nan, np.nan)
    estimate = contrasts @ fit.coefficients
    covariance = contrasts @ fit.errors.covariance @ contrasts.T
    if q == 0 or not np.isfinite(covariance).all():
        return untestable
    each = t_estimates(estimate, np.sqrt(np.diag(covariance).clip(0)), np.inf)
    if np.isnan(each.t).any() or scaled_eigen(covariance).values[0] < 1e-10:
        return untestable  # some combination of the contrasts has no variation

    wald = estimate @ np.linalg.solve(covariance, estimate)
    reference = fit.errors.f_reference(contrasts)
    f = float(reference.scale * wald / q)
    if np.isinf(reference.df):
        return JointTest(f, q, reference.df, float(special.chdtrc(q, q * f)))
    return JointTest(f, q, reference.df, float(special.fdtrc(q, reference.df, f)))


def lower_share(test: JointTest, level: float) -> float:
    """The share of an effect that is left at the lower limit of its interval with this level.

    For one contrast that is 1 - (critical t) / |t|. Several contrasts are shrunk alike, until their
    noncentrality is the one at which the observed F would be that unusual (Steiger, 2004).
    """
    quantile = (1 + level) / 2
    if test.df1 == 1:
        return max(1 - float(special.stdtrit(test.df2, quantile)) / np.sqrt(test.f), 0.0) if test.f else 0.0
    if not test.p < 1 - quantile:
        return 0.0
    noncentrality = special.ncfdtrinc(test.df1, test.df2, quantile, test.f)
    return float(np.sqrt(noncentrality / (test.df1 * test.f)))
