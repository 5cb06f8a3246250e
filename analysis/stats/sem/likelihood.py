"""The likelihood of a structural equation model, and its maximum.

The modelled variables' means are free. The predictors' moments are held at their unrestricted
estimates, as with lavaan's missing = "fiml.x".
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from analysis.stats.estimators.newton import Local, differentiate, maximise
from analysis.stats.sem.model import Directions, Implied, Model, Places
from analysis.stats.sem.normal import Evaluation, Moments, Sample, expected_information, free_cells, saturated_moments
from analysis.stats.sem.solution import LARGEST_ESTIMATE, FitFailed, check_identified, not_converged

# Given a model and the observed covariance, a starting value for each parameter.
Starts = Callable[[Model, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A model's log-likelihood. A point holds the k modelled variables' means, and then the free parameters."""

    model: Model
    sample: Sample
    saturated: Moments

    @property
    def k(self) -> int:
        return len(self.model.roles.modelled)

    @property
    def df(self) -> int:
        rows, _ = free_cells(self.k, self.sample.p)
        return len(rows) - self.model.constraints.free

    def values(self, point: np.ndarray) -> np.ndarray:
        return self.model.constraints.values(point[self.k :])

    def implied(self, point: np.ndarray) -> Implied:
        return self.model.implied(self.values(point), self.saturated.covariance[self.k :, self.k :])

    def moments(self, point: np.ndarray, implied: Implied) -> Moments:
        p = self.sample.p
        return Moments(np.append(point[: self.k], self.saturated.mean[self.k :]), implied.covariance[:p, :p])

    def _evaluate(self, point: np.ndarray) -> tuple[Evaluation, Directions] | None:
        """None where the parameters imply no proper covariance."""
        if not (np.abs(point) < LARGEST_ESTIMATE).all():
            return None
        try:
            implied = self.implied(point)
            evaluation = self.sample.evaluate(self.moments(point, implied))
        except np.linalg.LinAlgError:
            return None
        return evaluation, self.model.directions(implied, self.model.places)

    def _score(self, evaluation: Evaluation, directions: Directions) -> np.ndarray:
        """By the chain rule, a parameter's score is trace(dl/dC (uv' + vu')) = 2 u' dl/dC v."""
        by_parameter = 2 * np.sum(directions.u * (evaluation.covariance_score @ directions.v), axis=0)
        return np.append(evaluation.mean_score[: self.k], by_parameter @ self.model.constraints.basis)

    def score(self, point: np.ndarray) -> np.ndarray:
        evaluated = self._evaluate(point)
        return np.full(len(point), np.nan) if evaluated is None else self._score(*evaluated)

    def with_expected_information(self, point: np.ndarray) -> Local | None:
        """For Fisher scoring. The information is the one that complete rows would have, which is cheap."""
        evaluated = self._evaluate(point)
        if evaluated is None:
            return None
        evaluation, directions = evaluated
        basis = self.model.constraints.basis
        of_means = evaluation.precision[: self.k, : self.k]
        of_parameters = basis.T @ expected_information(evaluation.precision, directions, directions) @ basis
        information = self.sample.n * block_diag(of_means, of_parameters)
        return Local(evaluation.log_likelihood, self._score(evaluation, directions), information)

    def with_observed_information(self, point: np.ndarray) -> Local | None:
        """For Newton's method and the sandwich."""
        expected = self.with_expected_information(point)
        if expected is None:
            return None
        return Local(expected.value, expected.gradient, observed_information(self.score, point, expected.information))

    def cell_jacobian(self, implied: Implied, places: Places) -> np.ndarray:
        """The derivatives of the covariance's free cells by the parameters in these places."""
        directions = self.model.directions(implied, places)
        i, j = free_cells(self.k, self.sample.p)
        return directions.u[i] * directions.v[j] + directions.v[i] * directions.u[j]

    def moment_jacobian(self, implied: Implied) -> np.ndarray:
        """The derivatives of the modelled means and the free cells by the coordinates of a point."""
        return block_diag(np.eye(self.k), self.cell_jacobian(implied, self.model.places) @ self.model.constraints.basis)


def observed_information(
    score: Callable[[np.ndarray], np.ndarray], point: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """Minus the derivative of the score. The expected information sets each step at a tiny share of an error."""
    curvature = np.diag(expected)
    hessian = differentiate(score, point, 1e-4 / np.sqrt(np.where(curvature > 0, curvature, 1)))
    return -(hessian + hessian.T) / 2


@dataclass(frozen=True, eq=False)
class Maximised:
    """A likelihood at its maximum."""

    likelihood: Likelihood
    point: np.ndarray
    implied: Implied
    log_likelihood: float
    expected_information: np.ndarray

    @property
    def values(self) -> np.ndarray:
        return self.likelihood.values(self.point)

    @property
    def moments(self) -> Moments:
        return self.likelihood.moments(self.point, self.implied)


def maximise_likelihood(model: Model, sample: Sample, starts: Starts) -> Maximised:
    """Climb by Fisher scoring, and by Newton's method if that is too slow. Raises FitFailed."""
    saturated = saturated_moments(sample)
    if saturated is None:
        raise FitFailed("There are too few answers, or too many missing, to estimate how these variables covary.")
    likelihood = Likelihood(model, sample, saturated)
    k = likelihood.k
    first_values = starts(model, saturated.covariance)
    start, at_start = _feasible_start(likelihood, first_values)
    if likelihood.df < 0:
        check_identified(model, at_start.information[k:, k:], likelihood.df)

    maximum = maximise(likelihood.with_expected_information, start, steps=60)
    if not maximum.converged:
        maximum = maximise(likelihood.with_observed_information, maximum.point, steps=40)
    there = likelihood.with_expected_information(maximum.point)
    if not maximum.converged or there is None:
        raise not_converged(model, likelihood.values(maximum.point), first_values)
    check_identified(model, there.information[k:, k:], likelihood.df)
    return Maximised(likelihood, maximum.point, likelihood.implied(maximum.point), there.value, there.information)


def _feasible_start(likelihood: Likelihood, values: np.ndarray) -> tuple[np.ndarray, Local]:
    """A point with a proper covariance, and the likelihood there. Fixed covariances may need larger variances."""
    model = likelihood.model
    for inflation in (1, 5):
        free = model.constraints.nearest_free(np.where(model.places.variance, inflation * values, values))
        start = np.append(likelihood.saturated.mean[: likelihood.k], free)
        at_start = likelihood.with_expected_information(start)
        if at_start is not None:
            return start, at_start
    raise FitFailed("The model's fixed values imply impossible covariances. Free the variances that are fixed.")
