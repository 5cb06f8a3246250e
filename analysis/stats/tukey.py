"""The studentised range distribution, for whole arrays. scipy's takes 10 ms a value and 100 ms a quantile."""

from functools import cache

import numpy as np
from scipy import special

_RANGES = np.linspace(0, 30, 1501)


@cache
def _log_survival(k: int) -> np.ndarray:
    """log P(the range of k standard normal values exceeds each of _RANGES)."""
    z = np.linspace(-8, 22, 301)[:, None]  # the largest of them
    below = special.ndtr(z)
    far = (special.ndtr(z - _RANGES) / below).clip(max=1 - 1e-16)
    density = k * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) * below ** (k - 1)
    return np.log(np.trapezoid(density * -np.expm1((k - 1) * np.log1p(-far)), z, axis=0))


def tukey_p(t: np.ndarray, k: int, df: np.ndarray) -> np.ndarray:
    """The family-wise p-value of a t statistic among all pairs of k means."""
    t, df = (a[..., None] for a in np.broadcast_arrays(np.abs(t), np.minimum(df, 1e7)))
    # Integrate over u, the log of the estimated SD, around the value that matters most for this t.
    centre, spread = np.log(df / (df + t * t)) / 2, 1 / np.sqrt(2 * df)
    u = centre + np.linspace(
        -7 * spread[..., 0] - 16 / df[..., 0], 7 * spread[..., 0] + 0.3 / (1 + df[..., 0] / 50), 121, axis=-1
    )
    half = df / 2
    log_density = np.log(2) + half * np.log(half) - special.gammaln(half) + df * u - half * np.exp(2 * u)
    w = np.sqrt(2) * t * np.exp(u)
    # Less the normal tail's parabola, the log survival is nearly straight, and can be interpolated or extended.
    log_survival = np.interp(w, _RANGES, _log_survival(k) + _RANGES**2 / 4) - w * w / 4
    return np.trapezoid(np.exp(log_density + log_survival), u, axis=-1).clip(0, 1)


def tukey_reach(k: int, df: np.ndarray, alpha: float) -> np.ndarray:
    """How many standard errors a family-wise interval reaches to each side."""
    low = special.stdtrit(df, 1 - alpha / 2)
    if k == 2:
        return low
    high = special.stdtrit(df, 1 - alpha / (k * (k - 1)))  # Bonferroni's
    at_low, at_high = (np.log(tukey_p(t, k, df) / alpha) for t in (low, high))
    for _ in range(5):  # secants, on scales where the function is nearly straight
        share = np.divide(at_high, at_high - at_low, out=np.zeros_like(high), where=np.abs(at_high - at_low) > 1e-12)
        low, at_low, high = high, at_high, high * (low / high) ** share
        at_high = np.log(tukey_p(high, k, df) / alpha)
    return high
