"""The mean of answers that are clustered by person."""

import numpy as np

from analysis.stats.estimators.fit import Fit, FixedDfErrors, unknown_errors
from analysis.stats.estimators.groups import group_sums


def fit_mean(values: np.ndarray, person: np.ndarray) -> Fit:
    """Fit a regression on a constant, with CR2 errors (Bell & McCaffrey, 2002).

    This is `fit_least_squares` for a column of ones, in a closed form that needs no matrix algebra.
    Where each person has one value, it gives the usual t interval.

    Parameters
    ----------
    values : numpy.ndarray
        The n answers, none of them missing.
    person : numpy.ndarray
        Who gave each answer, numbered 0, 1, 2, ... with none skipped.

    Returns
    -------
    Fit
        Its one coefficient is the mean. With fewer than two people the errors are NaN.
    """
    n = len(values)
    if n == 0:
        return Fit(np.array([np.nan]), unknown_errors(1), unknown_errors(1))
    mean = values.mean()
    leverage = np.bincount(person) / n
    if len(leverage) < 2:
        return Fit(np.array([mean]), unknown_errors(1), unknown_errors(1))

    residuals = values - mean
    robust_variance = _cr2_variance(group_sums(residuals, person), leverage, n)
    errors = FixedDfErrors(np.array([[robust_variance]]), _bell_mccaffrey_df(leverage))
    residual_variance = float(residuals @ residuals) / (n - 1)
    model_errors = FixedDfErrors(np.array([[residual_variance / n]]), n - 1)
    return Fit(np.array([mean]), errors, model_errors, {"residual": residual_variance})


def _cr2_variance(residual_sums: np.ndarray, leverage: np.ndarray, n: int) -> float:
    """The variance is sum_g [e_g^2 / (1 - h_g)] / n^2.

    Here e_g sums the n_g residuals of person g, and h_g = n_g / n is that person's leverage.
    """
    return float(np.sum(residual_sums**2 / (1 - leverage))) / n**2


def _bell_mccaffrey_df(leverage: np.ndarray) -> float:
    """The degrees of freedom are 1 / (sum_g h_g^2 + sum_{g != k} w_g w_k), with w_g = h_g^2 / (1 - h_g).

    For G people with equally many answers that is G - 1. It is less where a few people gave most of them.
    """
    w = leverage**2 / (1 - leverage)
    between_people = np.sum(w * (w.sum() - w))
    return float(1 / (np.sum(leverage**2) + between_people))
