"""Whether groups of people are alike: tests that stay valid with small counts, and standardised differences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_LEAST_EXPECTED = 5  # in every cell, for the chi-square approximation to serve (Cochran, 1954)
_RESAMPLES = 9_999


@dataclass(frozen=True)
class Balance:
    test: str  # its name
    statistic: float  # NaN for Fisher's test
    df: float  # NaN where p does not come from the chi-square distribution
    p: float
    std_difference: float  # the largest between any two groups


def largest_standardised_difference(means: np.ndarray, variances: np.ndarray) -> float:
    """The largest |m_g - m_h| / sqrt((v_g + v_h) / 2) (Austin, 2009). Groups run along the first axis.

    It is infinite if two groups differ and neither varies.
    """
    differences = np.abs(means[:, None] - means[None, :])
    sds = np.sqrt((variances[:, None] + variances[None, :]) / 2)
    without_variation = np.where(differences > 0, np.inf, 0.0)
    return float(np.divide(differences, sds, out=without_variation, where=sds > 0).max())


def compare_numbers(groups: Sequence[np.ndarray]) -> Balance:
    """Kruskal and Wallis's test, which a skewed variable or an outlier does not upset. The values are not all equal."""
    from scipy import stats

    result = stats.kruskal(*groups)
    means = np.array([group.mean() for group in groups])
    variances = np.array([group.var(ddof=1) for group in groups])
    size = largest_standardised_difference(means, variances)
    return Balance("Kruskal-Wallis", result.statistic, len(groups) - 1, result.pvalue, size)


def compare_counts(counts: np.ndarray) -> Balance:
    """Test a table of groups by categories, none of them empty, for independence.

    A 2 by 2 table gets Fisher's exact test. A larger one gets Pearson's chi-square, whose p comes from
    random tables with the same margins if an expected count is small. A share s has the variance s (1 - s).
    """
    from scipy import stats

    shares = counts / counts.sum(axis=1, keepdims=True)
    size = largest_standardised_difference(shares, shares * (1 - shares))
    if counts.shape == (2, 2):
        return Balance("Fisher's exact", np.nan, np.nan, stats.fisher_exact(counts).pvalue, size)
    result = stats.chi2_contingency(counts, correction=False)
    if result.expected_freq.min() >= _LEAST_EXPECTED:
        return Balance("Pearson's chi-square", result.statistic, result.dof, result.pvalue, size)
    method = stats.MonteCarloMethod(n_resamples=_RESAMPLES, rng=np.random.default_rng(0))
    p = stats.chi2_contingency(counts, correction=False, method=method).pvalue
    return Balance("Monte Carlo chi-square", result.statistic, np.nan, p, size)
