"""The significance level, and the correction for testing several hypotheses."""

import numpy as np
from numpy.typing import ArrayLike

ALPHA = 0.05


def holm(p_values: ArrayLike) -> np.ndarray:
    """Adjust p values by Holm's (1979) step-down method.

    With the m values in rising order, the i-th becomes the largest of (m - j + 1) p_j over j <= i.
    A test that could not be made (NaN) is not part of the family. statsmodels' `multipletests`
    would count it, and runs the garbage collector on every call.
    """
    p = np.asarray(p_values, dtype=float)
    tests = np.count_nonzero(~np.isnan(p))
    rising = np.argsort(p)[:tests]  # NaN sorts last
    multipliers = np.arange(tests, 0, -1)
    adjusted = np.full(len(p), np.nan)
    adjusted[rising] = np.maximum.accumulate(p[rising] * multipliers).clip(max=1)
    return adjusted
