"""Maximum likelihood, with full information where there are gaps, and lavaan's robust errors and test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import block_diag

from analysis.stats.estimators.newton import Local, differentiate, inverse, maximise
from analysis.stats.sem.fit import Fit, FitFailed, check_identified, comparative, not_converged, score_tests
from analysis.stats.sem.model import Implied, Model, Parameter
from analysis.stats.sem.normal import Sample, information, triangle
from analysis.stats.sem.start import start_values

_PATTERNS = 400  # at most this many patterns of gaps stand for all in the modification indices


@dataclass(frozen=True, eq=False)
class _Problem:
    """A point holds the modelled variables' means, then the free parameters."""

    model: Model
    sample: Sample
    mean: np.ndarray  # unrestricted
    covariance: np.ndarray

    @property
    def k(self) -> int:
        return len(self.model.modelled)

    def moments(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray, Implied]:
        k, p = self.k, self.sample.p
        implied = self.model.implied(self.model.values(point[k:]), self.covariance[k:, k:])
        return np.append(point[:k], self.mean[k:]), implied.covariance[:p, :p], implied

    def scoring(self, point: np.ndarray) -> Local | None:
        """With the information that complete data would have, which is cheap and positive."""
        try:
            mean, covariance, implied = self.moments(point)
            found = self.sample.expected(mean, covariance)
        except np.linalg.LinAlgError:
            return None
        (u, v), basis, k = self.model.directions(implied), self.model.basis, self.k
        gradient = np.append(found.by_mean[:k], 2 * (u * (found.by_covariance @ v)).sum(axis=0) @ basis)
        curvature = block_diag(found.precision[:k, :k], basis.T @ information(found.precision, (u, v), (u, v)) @ basis)
        return found.loglik, gradient, self.sample.n * curvature

    def newton(self, point: np.ndarray) -> Local | None:
        """With the observed information."""
        if (here := self.scoring(point)) is None:
            return None

        def gradient(at: np.ndarray) -> np.ndarray:
            return near[1] if (near := self.scoring(at)) else np.full(len(at), np.nan)

        hessian = differentiate(gradient, point, 1e-4 / np.sqrt(np.diag(here[2]) + 1e-12))
        return here[0], here[1], -(hessian + hessian.T) / 2

    def jacobian(self, implied: Implied, parameters: Sequence[Parameter] = ()) -> np.ndarray:
        """Of the covariance's upper triangle."""
        (u, v), (i, j) = self.model.directions(implied, parameters), np.triu_indices(self.sample.p)
        return u[i] * v[j] + v[i] * u[j]


def fit_likelihood(
    model: Model,
    values: np.ndarray,
    person: np.ndarray,
    starts: Callable[[Model, np.ndarray], np.ndarray] = start_values,
) -> Fit:
    sample = Sample(values, person)
    try:
        *unrestricted, settled = sample.saturated()
        np.linalg.cholesky(unrestricted[1])
    except np.linalg.LinAlgError:
        settled = False
    if not settled:
        raise FitFailed("There are too few answers, or too many gaps, to estimate how these variables covary.")
    problem = _Problem(model, sample, *unrestricted)
    k, p, n = problem.k, sample.p, sample.n
    df = (p * (p + 1) - (p - k) * (p - k + 1)) // 2 - model.basis.shape[1]

    first = starts(model, problem.covariance)
    start = np.append(problem.mean[:k], model.nearest_free(first))
    if problem.scoring(start) is None:  # fixed covariances may need more variance than the data suggest
        start[k:] = model.nearest_free(first * [5 if q.is_variance else 1 for q in model.parameters])
    if (there := problem.scoring(start)) is None:
        raise FitFailed("The model's fixed values imply impossible covariances. Free the variances that are fixed.")
    if df < 0:
        check_identified(model, there[2][k:, k:], df)
    point, converged = maximise(problem.scoring, start, steps=60)
    if not converged:
        point, converged = maximise(problem.newton, point, steps=40)
    expected, observed = problem.scoring(point), problem.newton(point)
    if not converged or expected is None or observed is None or not np.isfinite(observed[2]).all():
        raise not_converged(model, model.values(point[k:]), first)
    check_identified(model, expected[2][k:, k:], df)

    mean, covariance, implied = problem.moments(point)
    moment_scores = sample.person_scores(mean, covariance)
    moves = block_diag(np.eye(p)[:, :k], problem.jacobian(implied) @ model.basis)
    scores, bread = moment_scores @ moves, inverse(observed[2])
    repeated = len(scores) < n
    correction = len(scores) / (len(scores) - 1) if repeated else 1
    influence = scores @ bread[:, k:] @ model.basis.T

    best = sample.expected(problem.mean, problem.covariance).loglik
    chisq, scaling = 0.0, 1.0
    if df:
        if repeated:  # lavaan's clustered test leaves out the curvature of the model itself
            bread = inverse(_curvature(sample, mean, covariance, moves, np.diag(expected[2])))
        chisq = max(2 * (best - observed[0]), 0)
        scaling = correction * (_unrestricted_trace(problem) - (bread * (scores.T @ scores)).sum()) / df
    indices = {"n": n, "chisq": chisq, "chisq_scaled": chisq / scaling if scaling > 0 else np.nan, "df": df}
    indices |= comparative(n, chisq, df, 2 * (best - _baseline(problem)), k * (k - 1) // 2 + k * (p - k))
    indices["srmr"] = _srmr(problem, mean, covariance, with_means=repeated or sample.has_gaps)

    precision = np.linalg.inv(covariance)
    return Fit(
        model.values(point[k:]),
        implied,
        influence.T @ influence * correction,
        indices,
        sample.filled(mean, precision)[0] @ precision @ implied.covariance[:p],
        partial(_score_test, problem, implied, moment_scores[:, p:]),
    )


def _baseline(problem: _Problem) -> float:
    """The log-likelihood when nothing covaries but the predictors."""
    k, values = problem.k, problem.sample.values
    mean = np.append(np.zeros(k), problem.mean[k:])
    return problem.sample.expected(
        mean, block_diag(np.diag(np.nanvar(values[:, :k], axis=0)), problem.covariance[k:, k:])
    ).loglik


def _srmr(problem: _Problem, mean: np.ndarray, covariance: np.ndarray, with_means: bool) -> float:
    sd = np.sqrt(np.diag(problem.covariance))
    residuals = ((problem.covariance - covariance) / np.outer(sd, sd))[np.triu_indices(len(sd))]
    return float(np.sqrt(np.mean(np.append(residuals, (problem.mean - mean) / sd if with_means else []) ** 2)))


def _curvature(
    sample: Sample, mean: np.ndarray, covariance: np.ndarray, moves: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    """The observed information along straight moves of the means and the covariance's upper triangle."""
    p, (i, j) = sample.p, np.triu_indices(sample.p)

    def gradient(amounts: np.ndarray) -> np.ndarray:
        move, change = moves @ amounts, np.empty((p, p))
        change[i, j] = change[j, i] = move[p:]
        found = sample.expected(mean + move[:p], covariance + change)
        return np.append(found.by_mean, triangle(found.by_covariance)) @ moves

    hessian = differentiate(gradient, np.zeros(len(scale)), 1e-4 / np.sqrt(scale))
    return -(hessian + hessian.T) / 2


def _unrestricted_trace(problem: _Problem) -> float:
    """The saturated model's half of the Yuan-Bentler scaling, in the form that Mplus uses."""
    sample, k, p = problem.sample, problem.k, problem.sample.p
    i, j = np.triu_indices(p)
    free = np.append(np.arange(p) < k, i < k)
    precision = np.linalg.inv(problem.covariance)
    directions = np.eye(p)[:, i], np.eye(p)[:, j] / np.where(i == j, 2, 1)
    curvature = sample.n * block_diag(precision, information(precision, directions, directions))[np.ix_(free, free)]
    if sample.has_gaps:  # without them, the observed information is the expected one
        curvature = _curvature(sample, problem.mean, problem.covariance, np.eye(len(free))[:, free], np.diag(curvature))
    scores = sample.person_scores(problem.mean, problem.covariance)[:, free]
    return float((inverse(curvature) * (scores.T @ scores)).sum())


def _score_test(
    problem: _Problem, implied: Implied, moment_scores: np.ndarray, candidates: Sequence[Parameter]
) -> np.ndarray:
    model, sample = problem.model, problem.sample
    covariance, basis = implied.covariance[: sample.p, : sample.p], model.basis
    ours, (u, v) = model.directions(implied), model.directions(implied, candidates)
    patterns, counts = np.unique(
        sample.gaps[np.argsort(sample.gaps.sum(axis=1))[:: 1 + sample.n // 20_000]], axis=0, return_counts=True
    )
    if len(patterns) > _PATTERNS:
        taken = np.searchsorted(np.cumsum(counts), np.linspace(0, counts.sum(), _PATTERNS, endpoint=False), "right")
        patterns, counts = np.unique(patterns[taken], axis=0, return_counts=True)
    known, cross, own = (
        np.zeros((len(basis), len(basis))),
        np.zeros((len(basis), len(candidates))),
        np.zeros(len(candidates)),
    )
    for gaps, weight in zip(patterns, counts * sample.n / counts.sum(), strict=True):
        precision = np.zeros_like(covariance)
        precision[np.ix_(~gaps, ~gaps)] = np.linalg.inv(covariance[np.ix_(~gaps, ~gaps)])
        pu, pv = precision @ u, precision @ v
        known += weight * information(precision, ours, ours)
        cross += weight * information(precision, ours, (u, v))
        own += weight * ((u * pu).sum(axis=0) * (v * pv).sum(axis=0) + (u * pv).sum(axis=0) ** 2)
    theirs, free = problem.jacobian(implied, candidates), problem.jacobian(implied) @ basis
    return score_tests(
        moment_scores.sum(axis=0) @ theirs,
        own,
        basis.T @ cross,
        inverse(basis.T @ known @ basis),
        lambda regression: moment_scores @ (theirs - free @ regression),
    )
