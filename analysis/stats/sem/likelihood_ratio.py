"""How well a maximum-likelihood solution fits: the scaled likelihood-ratio test, SRMR, and scores for additions.

The statistic T = 2 (l_saturated - l_model) is too large when answers are not normal or not independent.
Yuan and Bentler (2000) divide it by a factor c, which lavaan computes in the form that Mplus uses:

    c = (trace(H_1^-1 B_1) - trace(H_0^-1 B_0)) / df.

H is the observed information, and B = sum_g s_g s_g' sums the people's scores; 1 marks the saturated
model and 0 the tested one. With repeated rows, c is also multiplied by G / (G - 1) for G people.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from analysis.stats.estimators.groups import equal_rows, group_sums
from analysis.stats.estimators.newton import inverse
from analysis.stats.sem.likelihood import Likelihood, Maximised, observed_information
from analysis.stats.sem.model import Directions
from analysis.stats.sem.normal import Moments, expected_information, free_cells
from analysis.stats.sem.parameters import Parameter
from analysis.stats.sem.solution import CandidateScores, ChiSquare, Discrepancy

_MOST_PATTERNS = 400  # of missing values, that stand for all in the modification indices


@dataclass(frozen=True, eq=False)
class LikelihoodDiagnostics:
    maximised: Maximised
    information: np.ndarray  # observed
    moment_scores: np.ndarray  # people by the modelled means and the covariance's free cells
    sandwich_factor: float

    @property
    def _repeated(self) -> bool:
        return len(self.moment_scores) < self.maximised.likelihood.sample.n

    @property
    def _counts_means(self) -> bool:
        """Whether lavaan's model would have a mean structure, which enters its scaling and its SRMR."""
        likelihood = self.maximised.likelihood
        return self._repeated or likelihood.sample.has_missing or bool(likelihood.model.syntax.intercepts)

    def discrepancy(self) -> Discrepancy:
        likelihood = self.maximised.likelihood
        sample = likelihood.sample
        best = sample.evaluate(likelihood.saturated).log_likelihood
        baseline_statistic = max(2 * (best - sample.evaluate(_baseline_moments(likelihood)).log_likelihood), 0)
        baseline_df = len(free_cells(likelihood.k, sample.p)[0]) - likelihood.k
        if likelihood.df == 0:  # the indices are then perfect, whatever the baseline's scaling
            model = ChiSquare(0.0, 0.0, 0)
            baseline = ChiSquare(baseline_statistic, baseline_statistic, baseline_df)
        else:
            saturated_trace = _saturated_trace(likelihood)
            statistic = max(2 * (best - self.maximised.log_likelihood), 0)
            model = self._scale(statistic, likelihood.df, saturated_trace - self._model_trace())
            baseline = self._scale(baseline_statistic, baseline_df, saturated_trace - _baseline_trace(likelihood))
        return Discrepancy(model, baseline, self._srmr(), rmsea_n=sample.n)

    def _scale(self, statistic: float, df: int, trace: float) -> ChiSquare:
        if df == 0:
            return ChiSquare(0.0, 0.0, 0)
        factor = self.sandwich_factor * trace / df
        return ChiSquare(statistic, statistic / factor if factor > 0 else np.nan, df)

    def _model_trace(self) -> float:
        maximised = self.maximised
        jacobian = maximised.likelihood.moment_jacobian(maximised.implied)
        information = self.information
        if self._repeated:  # lavaan's clustered test leaves out the curvature of the model itself
            information = _moment_information(
                maximised.likelihood, maximised.moments, jacobian, maximised.expected_information
            )
        scores = self.moment_scores @ jacobian
        if self._counts_means:
            return _trace(information, scores)
        k = maximised.likelihood.k  # the k means add k to the saturated model's trace, which this cancels
        return k + _trace(information[k:, k:], scores[:, k:])

    def _srmr(self) -> float:
        """The root mean square of the standardised residual moments (Bentler, 1995)."""
        likelihood = self.maximised.likelihood
        saturated = likelihood.saturated
        fitted = self.maximised.moments
        sd = np.sqrt(np.diag(saturated.covariance))
        residuals = ((saturated.covariance - fitted.covariance) / np.outer(sd, sd))[np.triu_indices(len(sd))]
        if self._counts_means:
            residuals = np.append(residuals, (saturated.mean - fitted.mean) / sd)
        return float(np.sqrt(np.mean(residuals**2)))

    def candidate_scores(self, candidates: Sequence[Parameter]) -> CandidateScores:
        """With the expected information, given each row's pattern of missing values."""
        likelihood = self.maximised.likelihood
        model = likelihood.model
        implied = self.maximised.implied
        covariance = self.maximised.moments.covariance
        places = model.places_of(candidates)
        present = model.directions(implied, model.places)
        absent = model.directions(implied, places)

        free_information = np.zeros((len(model.parameters), len(model.parameters)))
        cross_information = np.zeros((len(model.parameters), len(candidates)))
        own_information = np.zeros(len(candidates))
        for answered, rows in _patterns(likelihood.sample.missing):
            precision = np.zeros_like(covariance)
            precision[np.ix_(answered, answered)] = np.linalg.inv(covariance[np.ix_(answered, answered)])
            free_information += rows * expected_information(precision, present, present)
            cross_information += rows * expected_information(precision, present, absent)
            own_information += rows * _own_information(precision, absent)

        basis = model.constraints.basis
        cell_scores = self.moment_scores[:, likelihood.k :]
        candidate_jacobian = likelihood.cell_jacobian(implied, places)
        return CandidateScores(
            free_information=basis.T @ free_information @ basis,
            cross_information=basis.T @ cross_information,
            own_information=own_information,
            score=cell_scores.sum(axis=0) @ candidate_jacobian,
            person_scores=cell_scores,
            free_jacobian=likelihood.cell_jacobian(implied, model.places) @ basis,
            candidate_jacobian=candidate_jacobian,
        )


def _trace(information: np.ndarray, person_scores: np.ndarray) -> float:
    """trace(H^-1 B). It is about the number of parameters if the rows are normal and independent."""
    return float(np.sum(inverse(information) * (person_scores.T @ person_scores)))


def _baseline_moments(likelihood: Likelihood) -> Moments:
    """The estimates if nothing covaries but the predictors."""
    k = likelihood.k
    saturated = likelihood.saturated
    mean = np.append(np.zeros(k), saturated.mean[k:])
    return Moments(mean, block_diag(np.diag(likelihood.sample.variances[:k]), saturated.covariance[k:, k:]))


def _baseline_trace(likelihood: Likelihood) -> float:
    """The baseline model is a normal distribution for each variable, so its trace is a sum over variables.

    For n standardised answers z, the mean has the score z and the information n. The variance has the
    score (z^2 - 1) / 2 and the information n / 2.
    """
    sample = likelihood.sample
    k = likelihood.k
    z = sample.values[:, :k] / np.sqrt(sample.variances[:k])
    mean_scores = group_sums(z, sample.person)
    variance_scores = group_sums((z**2 - 1) / 2 * ~sample.missing[:, :k], sample.person)
    return float(np.sum((mean_scores**2 + 2 * variance_scores**2) / sample.answers[:k]))


def _saturated_trace(likelihood: Likelihood) -> float:
    sample = likelihood.sample
    k = likelihood.k
    i, j = free_cells(k, sample.p)
    unit = np.eye(sample.p)
    cells = Directions(u=unit[:, i], v=unit[:, j] / np.where(i == j, 2, 1))
    precision = np.linalg.inv(likelihood.saturated.covariance)
    information = sample.n * block_diag(precision[:k, :k], expected_information(precision, cells, cells))
    if sample.has_missing:  # with complete rows, the observed information is the expected one
        information = _moment_information(likelihood, likelihood.saturated, np.eye(len(information)), information)
    return _trace(information, sample.person_scores(likelihood.saturated, k))


def _moment_information(
    likelihood: Likelihood, moments: Moments, jacobian: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """The observed information along straight lines through the moments, one for each column of the Jacobian."""
    sample = likelihood.sample
    k = likelihood.k
    i, j = free_cells(k, sample.p)
    cells_filled = np.where(i == j, 1, 2)

    def score(distances: np.ndarray) -> np.ndarray:
        move = jacobian @ distances
        mean = moments.mean.copy()
        mean[:k] += move[:k]
        covariance = moments.covariance.copy()
        covariance[i, j] += move[k:]
        covariance[j, i] = covariance[i, j]
        evaluation = sample.evaluate(Moments(mean, covariance))
        return np.append(evaluation.mean_score[:k], evaluation.covariance_score[i, j] * cells_filled) @ jacobian

    return observed_information(score, np.zeros(jacobian.shape[1]), expected)


def _own_information(precision: np.ndarray, directions: Directions) -> np.ndarray:
    """The diagonal of `expected_information` between some parameters and themselves."""
    u_u = np.sum(directions.u * (precision @ directions.u), axis=0)
    v_v = np.sum(directions.v * (precision @ directions.v), axis=0)
    u_v = np.sum(directions.u * (precision @ directions.v), axis=0)
    return u_u * v_v + u_v**2


def _patterns(missing: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """Each pattern of answers with its number of rows. If there are very many, a systematic sample stands in."""
    same = equal_rows(missing)
    patterns = missing[same.first]
    rows = same.size.astype(float)
    if len(patterns) > _MOST_PATTERNS:
        fullest_first = np.argsort(patterns.sum(axis=1), kind="stable")
        spacing = len(missing) / _MOST_PATTERNS
        marks = (np.arange(_MOST_PATTERNS) + 0.5) * spacing
        sampled = fullest_first[np.searchsorted(np.cumsum(rows[fullest_first]), marks)]
        rows = np.bincount(sampled, minlength=len(patterns)) * spacing
    return [(~pattern, float(number)) for pattern, number in zip(patterns, rows, strict=True) if number]
