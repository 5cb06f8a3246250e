"""The ordered probit model (McKelvey & Zavoina, 1975): P(answer <= j) = Phi(t_j - x'b)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.stats.estimators.newton import Local, maximise
from analysis.stats.estimators.thresholds import Bounds, answer_bounds, cumulative_shares

INFINITY = 40.0  # the normal distribution's mass beyond it is too small for a float


@dataclass(frozen=True, eq=False)
class Probit:
    """The maximum-likelihood estimates. The parameters are the thresholds, then the slopes."""

    parameters: np.ndarray
    bounds: Bounds
    scores: np.ndarray  # the gradient of each answer's log-likelihood, answers by parameters
    information: np.ndarray  # minus the Hessian of the whole log-likelihood
    converged: bool

    @property
    def slopes(self) -> np.ndarray:
        return self.parameters[self.bounds.thresholds :]


def normal_density(z: np.ndarray) -> np.ndarray:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


def normal_mass(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Phi(upper) - Phi(lower), kept above zero so that it has a logarithm."""
    # Phi rounds to 1 in the upper tail, so an interval there is mirrored into the lower tail.
    side = np.where(lower > 0, -1, 1)
    mass = side * (special.ndtr(side * upper) - special.ndtr(side * lower))
    return np.maximum(mass, 1e-300)


def truncated_normal_mean(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The mean of a standard normal value that is known to lie between two bounds."""
    return (normal_density(lower) - normal_density(upper)) / normal_mass(lower, upper)


def _likelihood(bounds: Bounds, weight: np.ndarray, parameters: np.ndarray) -> tuple[Local, np.ndarray]:
    """The log-likelihood, sum_i w_i log(Phi(upper_i) - Phi(lower_i)), and each answer's score."""
    lower = bounds.lower(parameters, INFINITY)
    upper = bounds.upper(parameters, INFINITY)
    mass = normal_mass(lower, upper)
    by_lower = -normal_density(lower) / mass
    by_upper = normal_density(upper) / mass
    scores = by_lower[:, None] * bounds.lower_design + by_upper[:, None] * bounds.upper_design

    # The density's derivative is -z times the density, which gives the last two terms.
    information = (scores.T * weight) @ scores
    information += (bounds.lower_design.T * (weight * by_lower * lower)) @ bounds.lower_design
    information += (bounds.upper_design.T * (weight * by_upper * upper)) @ bounds.upper_design
    return Local(float(weight @ np.log(mass)), weight @ scores, information), scores


def fit_probit(x: np.ndarray, category: np.ndarray, weight: np.ndarray | None = None) -> Probit:
    """Fit by Newton's method. `x` has no intercept, and `weight` says how often each row occurs.

    Categories are numbered from 0, and each of them occurs.
    """
    frequency = np.ones(len(category)) if weight is None else weight
    bounds = answer_bounds(x, category)

    def objective(parameters: np.ndarray) -> Local | None:
        if not bounds.in_order(parameters):
            return None
        local, _ = _likelihood(bounds, frequency, parameters)
        return local

    start = np.append(special.ndtri(cumulative_shares(category, frequency)), np.zeros(x.shape[1]))
    parameters, converged = maximise(objective, start)
    local, scores = _likelihood(bounds, frequency, parameters)
    return Probit(parameters, bounds, scores, local.information, converged)
