"""The studentised range distribution, for whole arrays. scipy's takes 10 ms a value and 100 ms a quantile.

The studentised range is Q = W / S. W is the range of k standard normal values, and df S^2 is an
independent chi-square. The largest |t| among all pairs of k means is Q / sqrt(2) (Tukey, 1953).
"""

from functools import cache

import numpy as np
from scipy import special

_RANGES = np.linspace(0, 30, 1501)  # where the distribution of W is tabulated
_NODES = 121  # of the integral over S


@cache
def _log_range_survival(k: int) -> np.ndarray:
    """log P(W > w) for each w in _RANGES.

    Given that the largest value is z, W exceeds w unless the other k - 1 values all lie above z - w.
    """
    largest = np.linspace(-8, 22, 301)[:, None]
    below_largest = special.ndtr(largest)
    density = k * np.exp(-(largest**2) / 2) / np.sqrt(2 * np.pi) * below_largest ** (k - 1)
    one_is_far = (special.ndtr(largest - _RANGES) / below_largest).clip(max=1 - 1e-16)
    any_is_far = -np.expm1((k - 1) * np.log1p(-one_is_far))
    return np.log(np.trapezoid(density * any_is_far, largest, axis=0))


def tukey_p(t: np.ndarray, k: int, df: np.ndarray) -> np.ndarray:
    """The family-wise p value of a t statistic among all pairs of k means: E[P(W > sqrt(2) |t| S)]."""
    if k == 2:
        return 2 * special.stdtr(df, -np.abs(t))
    t, df = np.broadcast_arrays(np.abs(t), np.minimum(df, 1e7))

    # Integrate over u = log S, around the value that contributes most for this t. With few degrees
    # of freedom the density of u has a long left tail, so the limits are not symmetric.
    centre = np.log(df / (df + t**2)) / 2
    sd = 1 / np.sqrt(2 * df)
    first = centre - 7 * sd - 16 / df
    last = centre + 7 * sd + 0.3 / (1 + df / 50)
    u = np.linspace(first, last, _NODES)
    half_df = df / 2
    log_density = np.log(2) + half_df * np.log(half_df) - special.gammaln(half_df) + df * u - half_df * np.exp(2 * u)

    # Less the normal tail's parabola, the log survival is nearly straight, so it can be interpolated.
    w = np.sqrt(2) * t * np.exp(u)
    log_survival = np.interp(w, _RANGES, _log_range_survival(k) + _RANGES**2 / 4) - w**2 / 4
    return np.trapezoid(np.exp(log_density + log_survival), u, axis=0).clip(0, 1)


def tukey_critical_t(k: int, df: np.ndarray, alpha: float) -> np.ndarray:
    """The |t| at which `tukey_p` equals alpha: the half-width of a family-wise interval, in standard errors."""
    unadjusted = special.stdtrit(df, 1 - alpha / 2)
    if k == 2:
        return unadjusted
    bonferroni = special.stdtrit(df, 1 - alpha / (k * (k - 1)))

    def log_excess(t: np.ndarray) -> np.ndarray:
        return np.log(tukey_p(t, k, df) / alpha)

    # The secant method. log p is nearly straight in log t, so five steps are enough.
    previous = unadjusted
    previous_excess = log_excess(previous)
    current = bonferroni
    for _ in range(5):
        excess = log_excess(current)
        change = excess - previous_excess
        share = np.divide(excess, change, out=np.zeros_like(current), where=np.abs(change) > 1e-12)
        following = current * (previous / current) ** share
        previous = current
        previous_excess = excess
        current = following
    return current
