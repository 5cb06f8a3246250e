"""Generalised linear models for binary answers, counts and durations, with errors clustered by person.

    link(E[y]) = Xb

statsmodels finds b. Only the mean has to be right, because the errors are a sandwich (Liang & Zeger,
1986). So overdispersion needs no model of its own, and a duration can use the Poisson equations: they
give the ratio of means, and allow zeros (Santos Silva & Tenreyro, 2006).
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np
from scipy import special

from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.groups import equal_rows, group_means, people_per_level
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.long_tails import with_long_tails
from analysis.stats.estimators.newton import NotConverged
from analysis.stats.estimators.sandwich import SandwichErrors

_WARNING_FILTERS = Lock()  # they are global, so only one thread at a time may change and restore them


@dataclass(frozen=True)
class Family:
    name: str  # as statsmodels has it
    mean: Callable[[np.ndarray], np.ndarray]  # the inverse of the link
    variance: Callable[[np.ndarray], np.ndarray]  # as a function of the mean; also the slope of `mean`
    highest: float  # the largest possible answer
    long_tails: bool = False


LOGIT = Family("Binomial", special.expit, lambda mean: mean * (1 - mean), highest=1.0)
LOG = Family("Poisson", np.exp, lambda mean: mean, highest=np.inf, long_tails=True)


@dataclass(frozen=True, eq=False)
class Linearised:
    """A fit, with the weighted design and Pearson's residuals of its last least-squares step."""

    fit: Fit
    x: np.ndarray
    residuals: np.ndarray


def _coefficients(x: np.ndarray, y: np.ndarray, family: Family) -> np.ndarray:
    """Equal rows of X are fitted once, by their mean answer."""
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    distinct = equal_rows(x)
    means = group_means(y, distinct.group)
    # With a coefficient for each distinct row the fit is exact, which statsmodels takes for separation.
    with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
        model = GLM(means, x[distinct.first], family=getattr(families, family.name)(), var_weights=distinct.size)
        result = model.fit(tol=1e-10, scale=1.0)
    if not np.isfinite(result.params).all() or not result.converged:
        raise NotConverged
    return result.params


def extreme_cells(y: np.ndarray, cell: np.ndarray, family: Family) -> np.ndarray:
    """Which cells have only zeros, or only ones of a binary measure. Their estimate would be infinite."""
    means = group_means(y, cell)
    return (means == 0) | (means == family.highest)


def fit_glm(x: np.ndarray, y: np.ndarray, person: np.ndarray, cell: np.ndarray, family: Family) -> Linearised:
    """The first columns of `x` are the indicators of `cell`. Raises NotConverged.

    The robust errors are CR2 on the last step of iteratively reweighted least squares. An extreme cell
    gets the correction of Haldane (1956) and Anscombe (1956): half a person more with the other answer,
    and the variance 1 / 0.5 that goes with that count. For counts and durations, the other answer is the mean
    of those above zero, so that a few large answers are no more evidence than a few small ones.
    """
    extreme = extreme_cells(y, cell, family)
    other_answer = y[y > 0].mean() if family.long_tails and y.any() else 1  # a 1 would depend on the unit
    half_person = 0.5 * other_answer / (people_per_level(cell, person) + 1)
    y = np.where(extreme[cell], np.abs(y - half_person[cell]), y)

    coefficients = _coefficients(x, y, family)
    mean = family.mean(x @ coefficients)
    root_weight = np.sqrt(family.variance(mean).clip(1e-12 * y.mean()))
    weighted = x * root_weight[:, None]
    residuals = (y - mean) / root_weight
    fit = fit_least_squares(weighted, weighted @ coefficients + residuals, person)

    assert isinstance(fit.errors, SandwichErrors)
    half_people = np.sqrt(1 / 0.5) * np.eye(len(extreme), x.shape[1])[extreme]
    errors = replace(fit.errors, influence=np.vstack([fit.errors.influence, half_people]))
    if family.long_tails:
        errors = with_long_tails(errors, weighted, y, mean)
    return Linearised(Fit(coefficients, errors, fit.model_errors), weighted, residuals)
