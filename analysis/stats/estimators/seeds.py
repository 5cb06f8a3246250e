"""The error of a mean over users, where some models were trained with several seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

_UPPER_LIMIT = 0.8  # the confidence of the seeds' variance in the degrees of freedom; chosen by simulation


class MeanError(NamedTuple):
    se: float
    df: float


def users_and_seeds_error(user_values: np.ndarray, seed_means: Sequence[np.ndarray]) -> MeanError:
    """Estimate the standard error of a mean, or of a difference of means, over both users and seeds.

    Users and seeds are crossed random factors. With n users, and S seeds of each seeded model m,

        se² = v_0 + sum_m v_m,  v_0 = var(user_values) / n,  v_m = var(seed_means[m]) / S.

    Both terms hold the interaction of users and seeds, so the error is somewhat too large if anything.

    The degrees of freedom are Satterthwaite's (1946), (sum w)² / sum(w² / df), with df = n - 1 for users and S - 1 for
    seeds. Taking w = v is too lenient with two or three seeds, which often agree by chance. So a model's w_m is the
    upper 80% confidence limit of v_m. Without seeds, this is Student's error on n - 1 degrees of freedom.

    Parameters
    ----------
    user_values : numpy.ndarray
        Each user's value or difference, averaged over the seeds.
    seed_means : sequence of numpy.ndarray
        For each model, each seed's mean over those users. A model with one run adds nothing.

    Returns
    -------
    MeanError
        The error is NaN with fewer than two users.
    """
    users = len(user_values)
    if users < 2:
        return MeanError(np.nan, 1)
    samples = [user_values, *(means for means in seed_means if len(means) > 1)]
    df = np.array([len(sample) - 1 for sample in samples])
    variances = np.array([np.var(sample, ddof=1) / len(sample) for sample in samples])
    se = float(np.sqrt(variances.sum()))
    if not variances[1:].any():
        return MeanError(se, users - 1)

    weights = variances.copy()
    weights[1:] *= df[1:] / special.chdtri(df[1:], _UPPER_LIMIT)
    return MeanError(se, float(weights.sum() ** 2 / np.sum(weights**2 / df)))
