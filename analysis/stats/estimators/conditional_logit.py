"""The conditional logit model (McFadden, 1974), of which Bradley-Terry and Plackett-Luce are cases.

On each occasion a person chooses among alternatives with rows x_j. Alternative j is chosen with

    pi_j = exp(x_j'b) / sum_k exp(x_k'b).

The estimate maximises sum w sum_j y_j log(pi_j), where w is the occasion's weight and y_j the
alternative's share of the win. A share may be a fraction, as in a tie. Then this is a quasi-likelihood,
which needs only that pi_j is the mean of y_j (Papke & Wooldridge, 1996).

Near the estimate the model is least squares, with the rows sqrt(w pi_j) (x_j - sum_k pi_k x_k) and the
Pearson residuals sqrt(w / pi_j) (y_j - pi_j). The robust errors are CR2 for that regression.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.stats.estimators.fit import Fit, FixedDfErrors
from analysis.stats.estimators.groups import group_sums
from analysis.stats.estimators.newton import Local, NotConverged, maximise
from analysis.stats.estimators.sandwich import cr2_errors, find_leverage
from analysis.stats.estimators.two_way import with_stimuli

# Where an estimate runs off to infinity, Newton's method stops at an information of about 1e-10.
_LEAST_INFORMATION = 1e-7


@dataclass(frozen=True, eq=False)
class Alternatives:
    """A row for each alternative of each occasion, sorted by person and occasion. Both are numbered 0, 1, 2, ..."""

    x: np.ndarray  # of order 1, and of full rank after centring within occasions
    share: np.ndarray  # y, which sums to 1 within an occasion
    weight: np.ndarray  # w, the same throughout an occasion
    occasion: np.ndarray
    person: np.ndarray
    stimulus: np.ndarray | None = None  # if given, the errors are clustered by it too

    @cached_property
    def is_last(self) -> np.ndarray:
        """Whether each row is the last of its occasion."""
        return np.append(np.diff(self.occasion) > 0, True)


def _log_probabilities(data: Alternatives, coefficients: np.ndarray) -> np.ndarray:
    utility = data.x @ coefficients
    starts = np.flatnonzero(np.diff(data.occasion, prepend=-1))
    utility -= np.maximum.reduceat(utility, starts)[data.occasion]  # so that exp cannot overflow
    return utility - np.log(group_sums(np.exp(utility), data.occasion))[data.occasion]


def _linearised_design(data: Alternatives, probability: np.ndarray) -> np.ndarray:
    expected_x = group_sums(data.x * probability[:, None], data.occasion)
    return np.sqrt(data.weight * probability)[:, None] * (data.x - expected_x[data.occasion])


def _log_likelihood(data: Alternatives, coefficients: np.ndarray) -> Local:
    log_probability = _log_probabilities(data, coefficients)
    probability = np.exp(log_probability)
    design = _linearised_design(data, probability)
    return Local(
        value=float(np.sum(data.weight * data.share * log_probability)),
        gradient=data.x.T @ (data.weight * (data.share - probability)),
        information=design.T @ design,
    )


def _without_last(data: Alternatives, probability: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Turn an occasion's J linearised rows into J - 1, with the same sums of products.

    They are orthogonal to the unit vector u = sqrt(pi). The Householder reflection that takes u to the
    last axis therefore leaves the last row zero. Two alternatives give the one row of a logistic regression.
    """
    u = np.sqrt(probability)
    last = rows[data.is_last] / (1 + u[data.is_last, None])
    others = ~data.is_last
    return rows[others] - u[others, None] * last[data.occasion[others]]


def fit_conditional_logit(data: Alternatives) -> Fit:
    """Fit the model, with CR2 errors by person. Raises NotConverged if some estimate is infinite."""
    maximum = maximise(lambda b: _log_likelihood(data, b), np.zeros(data.x.shape[1]))
    probability = np.exp(_log_probabilities(data, maximum.point)).clip(min=1e-300)
    x = _without_last(data, probability, _linearised_design(data, probability))
    information = x.T @ x
    if not maximum.converged or np.linalg.eigvalsh(information)[0] < _LEAST_INFORMATION:
        raise NotConverged

    pearson = np.sqrt(data.weight / probability) * (data.share - probability)
    residuals = _without_last(data, probability, pearson[:, None])[:, 0]
    person = data.person[~data.is_last]
    errors = cr2_errors(find_leverage(x, person), residuals)
    fit = Fit(maximum.point, errors, FixedDfErrors(np.linalg.inv(information), np.inf))
    if data.stimulus is None:
        return fit
    return with_stimuli(fit, x, residuals, person, data.stimulus[~data.is_last])
