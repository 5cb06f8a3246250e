"""The ordered probit model as a regression with errors clustered by person, and the scores that go into it."""

import numpy as np
from scipy import special

from analysis.stats.estimators.fit import Fit, FixedDfErrors
from analysis.stats.estimators.groups import equal_rows, group_sums
from analysis.stats.estimators.newton import inverse
from analysis.stats.estimators.probit import INFINITY, fit_probit, truncated_normal_mean
from analysis.stats.estimators.sandwich import find_leverage, likelihood_errors
from analysis.stats.estimators.thresholds import cumulative_shares

MOST_CATEGORIES = 12


def normal_scores(order: np.ndarray) -> np.ndarray:
    """For each answer, the mean of a standard normal variable over the slice that this answer's share takes."""
    thresholds = np.concatenate([[-INFINITY], special.ndtri(cumulative_shares(order)), [INFINITY]])
    return truncated_normal_mean(thresholds[:-1], thresholds[1:])[order]


def coarsen(order: np.ndarray) -> np.ndarray:
    """Merge neighbouring values into at most MOST_CATEGORIES of about equal size.

    An ordered model has the same slopes after categories are merged, and fewer thresholds to estimate.
    """
    counts = np.bincount(order)
    if len(counts) <= MOST_CATEGORIES:
        return order
    middle_share = (np.cumsum(counts) - counts / 2) / len(order)
    _, merged = np.unique(np.floor(middle_share * MOST_CATEGORIES), return_inverse=True)
    return merged[order]


def fit_clustered_probit(x: np.ndarray, category: np.ndarray, person: np.ndarray) -> Fit | None:
    """The ordered probit model with a sandwich by person, or None if it does not converge.

    `x` has full rank and spans the intercept. The thresholds take the place of its first column, whose
    coefficient is fixed at zero.
    """
    distinct = equal_rows(np.column_stack([x, category]))
    probit = fit_probit(x[distinct.first, 1:], category[distinct.first], distinct.size)
    if not probit.converged:
        return None
    to_coefficients = probit.bounds.coefficient_rows(len(probit.parameters))
    covariance = inverse(probit.information)
    influence = group_sums((probit.scores @ covariance @ to_coefficients.T)[distinct.group], person)
    return Fit(
        coefficients=to_coefficients @ probit.parameters,
        errors=likelihood_errors(influence, find_leverage(x, person)),
        model_errors=FixedDfErrors(to_coefficients @ covariance @ to_coefficients.T, np.inf),
    )
