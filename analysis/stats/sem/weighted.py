"""Diagonally weighted least squares for ordered items (lavaan's WLSMV; Muthén, du Toit & Spisic, 1997).

Let s be the statistics of `polychoric`, t their values under the model, D the Jacobian of t, and W the
diagonal matrix of the inverse variances of s. The estimates minimise (s - t)'W(s - t). With f_g the
influence of person g on s, that person's influence on the estimates is

    (D'WD)^-1 D'W f_g,

and the covariance sums these influences' outer products, times G / (G - 1) for G people. Thresholds are
free, so they are reproduced exactly and take no part in the fit. Given the predictors, each ordered
variable has a variance of 1 (lavaan's delta parameterisation).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.stats.estimators.groups import group_sums
from analysis.stats.estimators.newton import Local, inverse, maximise
from analysis.stats.sem.likelihood import Starts
from analysis.stats.sem.model import Implied, Model, Places
from analysis.stats.sem.parameters import Parameter
from analysis.stats.sem.polychoric import Statistics, sample_statistics
from analysis.stats.sem.solution import (
    LARGEST_ESTIMATE,
    CandidateScores,
    ChiSquare,
    Discrepancy,
    FitFailed,
    Solution,
    check_identified,
    not_converged,
)
from analysis.study.model import Rows


@dataclass(frozen=True, eq=False)
class _Criterion:
    """The weighted sum of squares, as a function of the free parameters."""

    model: Model
    statistics: Statistics
    weights: np.ndarray  # the diagonal of W

    @property
    def k(self) -> int:
        return len(self.model.roles.modelled)

    @cached_property
    def is_ordered(self) -> np.ndarray:
        """For each modelled variable."""
        return np.array([margin.ordered for margin in self.statistics.margins])

    @cached_property
    def _ordered_variances(self) -> list[int]:
        """Which parameters are the ordered variables' residual variances, in the order of the variables."""
        variances = {p.lhs: place for place, p in enumerate(self.model.parameters) if p.is_variance}
        return [variances[margin.name] for margin in self.statistics.margins if margin.ordered]

    def values(self, free: np.ndarray) -> np.ndarray:
        """All parameters, with the residual variances that bring each ordered variable's total to 1."""
        values = self.model.constraints.values(free)
        without_them = self.given_predictors(values)
        items = np.flatnonzero(self.is_ordered)
        lacking = 1 - np.diag(without_them.covariance)[items]
        values[self._ordered_variances] = np.linalg.solve(without_them.effects[np.ix_(items, items)] ** 2, lacking)
        return values

    def given_predictors(self, values: np.ndarray) -> Implied:
        predictors = len(self.model.roles.predictors)
        return self.model.implied(values, np.zeros((predictors, predictors)))

    def _arrange(self, slopes: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """Put slopes and covariances, or their derivatives along a last axis, in the order of the statistics."""
        continuous = np.flatnonzero(~self.is_ordered)
        flat_slopes = slopes.reshape(slopes.shape[0] * slopes.shape[1], *slopes.shape[2:])
        return np.concatenate([flat_slopes, covariance[continuous, continuous], covariance[np.triu_indices(self.k, 1)]])

    def residuals(self, implied: Implied) -> np.ndarray:
        """s - t"""
        slopes = implied.effects[: self.k, self.k : len(self.model.observed)]
        return self.statistics.vector - self._arrange(slopes, implied.covariance)

    def jacobian(self, implied: Implied, places: Places) -> np.ndarray:
        """The derivatives of t by the parameters in these places."""
        k = self.k
        directions = self.model.directions(implied, places)
        u = directions.u[:k]
        v = directions.v[:k]
        of_covariance = u[:, None] * v[None] + v[:, None] * u[None]

        # The ordered variables' residual variances move too, to keep their totals at 1.
        items = np.flatnonzero(self.is_ordered)
        item_effects = implied.effects[:k, items]
        compensation = np.linalg.solve(item_effects[items] ** 2, of_covariance[items, items])
        of_covariance -= (item_effects[:, None] * item_effects[None]) @ compensation

        # An arrow passes on whatever effect the predictors have on its source.
        on_source = implied.effects[places.source, k : len(self.model.observed)].T * ~places.symmetric
        return self._arrange(u[:, None] * on_source[None], of_covariance)

    def free_jacobian(self, implied: Implied) -> np.ndarray:
        """D"""
        return self.jacobian(implied, self.model.places) @ self.model.constraints.basis

    def objective(self, free: np.ndarray) -> Local | None:
        """Minus half the sum of squares, with the curvature D'WD of the Gauss-Newton method."""
        if not (np.abs(free) < LARGEST_ESTIMATE).all():
            return None
        try:
            implied = self.given_predictors(self.values(free))
            jacobian = self.free_jacobian(implied)
        except np.linalg.LinAlgError:
            return None
        residuals = self.residuals(implied)
        weighted = jacobian.T * self.weights
        return Local(-(residuals**2 @ self.weights) / 2, weighted @ residuals, weighted @ jacobian)


@dataclass(frozen=True, eq=False)
class _WeightedDiagnostics:
    criterion: _Criterion
    implied: Implied  # given the predictors
    on_statistics: np.ndarray  # each person's influence on s
    on_estimates: np.ndarray  # and on the free parameters

    def discrepancy(self) -> Discrepancy:
        criterion = self.criterion
        statistics = criterion.statistics
        n = len(statistics.influence)
        root_weights = np.sqrt(criterion.weights)

        on_residuals = self.on_statistics - self.on_estimates @ criterion.free_jacobian(self.implied).T
        df = len(statistics.vector) - criterion.model.constraints.free
        model = _scaled_and_shifted(
            criterion.residuals(self.implied) * root_weights, on_residuals * root_weights, df, n
        )

        # The baseline model keeps the slopes and variances free, and has no residual correlations.
        pairs = criterion.k * (criterion.k - 1) // 2
        last = slice(len(statistics.vector) - pairs, None)
        correlations = (statistics.vector * root_weights)[last]
        baseline = _scaled_and_shifted(correlations, (self.on_statistics * root_weights)[:, last], pairs, n)
        return Discrepancy(model, baseline, self._srmr(), rmsea_n=n - 1)

    def _srmr(self) -> float:
        k = self.criterion.k
        covariance = self.criterion.statistics.covariance
        sd = np.sqrt(np.diag(covariance))
        residuals = ((covariance - self.implied.covariance[:k, :k]) / np.outer(sd, sd))[np.triu_indices(k)]
        cells = len(residuals) + len(self.criterion.model.roles.predictors)  # lavaan counts the predictors
        return float(np.sqrt(residuals @ residuals / cells))

    def candidate_scores(self, candidates: Sequence[Parameter]) -> CandidateScores:
        criterion = self.criterion
        weights = criterion.weights
        present = criterion.free_jacobian(self.implied)
        absent = criterion.jacobian(self.implied, criterion.model.places_of(candidates))
        return CandidateScores(
            free_information=present.T * weights @ present,
            cross_information=present.T * weights @ absent,
            own_information=weights @ absent**2,
            score=criterion.residuals(self.implied) * weights @ absent,
            person_scores=self.on_statistics * weights,
            free_jacobian=present,
            candidate_jacobian=absent,
        )


def _scaled_and_shifted(residuals: np.ndarray, influence: np.ndarray, df: int, n: int) -> ChiSquare:
    """The test of Asparouhov and Muthén (2010), from weighted residuals and each person's influence on them.

    With M the residuals' covariance, their sum of squares T has the mean trace(M) and the variance
    2 trace(M^2). So sqrt(df / trace(M^2)) (T - trace(M)) + df has those of a chi-square.
    """
    if df == 0:
        return ChiSquare(0.0, 0.0, 0)
    statistic = float(residuals @ residuals) * (n - 1) / n
    # The two products have the same nonzero eigenvalues, so take the smaller.
    people, size = influence.shape
    gram = influence @ influence.T if people < size else influence.T @ influence
    scale = np.sqrt(df / np.sum(gram**2))
    return ChiSquare(statistic, float(scale * (statistic - np.trace(gram)) + df), df)


def fit_weighted(model: Model, rows: Rows, starts: Starts) -> Solution:
    """The predictors have no missing values. Raises FitFailed where there are no estimates."""
    k = len(model.roles.modelled)
    x = rows.values[:, k:] - rows.values[:, k:].mean(axis=0)
    statistics = sample_statistics(model, rows.values[:, :k], x)
    variances = np.sum(statistics.influence**2, axis=0)
    if not (variances > 0).all():
        raise FitFailed("There are too few answers to weigh the correlations of an ordered model.")
    criterion = _Criterion(model, statistics, 1 / variances)
    df = len(statistics.vector) - model.constraints.free

    predictor_covariance = x.T @ x / (len(x) - 1)
    first_values = starts(model, _joint_covariance(statistics, predictor_covariance))
    maximum = maximise(criterion.objective, model.constraints.nearest_free(first_values), steps=500)
    there = criterion.objective(maximum.point)
    if there is not None and (maximum.converged or df < 0):
        check_identified(model, there.information, df)
    if there is None or not maximum.converged:
        raise not_converged(model, model.constraints.values(maximum.point), first_values)

    values = criterion.values(maximum.point)
    implied = criterion.given_predictors(values)
    on_statistics = group_sums(statistics.influence, rows.person)
    on_estimates = on_statistics * criterion.weights @ criterion.free_jacobian(implied) @ inverse(there.information)
    influence = on_estimates @ model.constraints.basis.T
    factor = rows.people / (rows.people - 1)

    # Each variable's expectation, given the predictors and the margins' expected residuals.
    residuals = np.column_stack([margin.expected_residuals for margin in statistics.margins])
    expected_values = residuals @ inverse(implied.covariance[:k, :k]) @ implied.covariance[:k]
    expected_values += x @ implied.effects[:, k : len(model.observed)].T
    return Solution(
        model=model,
        values=values,
        implied=model.implied(values, predictor_covariance),
        covariance=factor * influence.T @ influence,
        sandwich_factor=factor,
        information_share=np.ones(len(values)),  # this estimator fills no missing value in
        expected_values=expected_values,
        df=df,
        diagnostics=_WeightedDiagnostics(criterion, implied, on_statistics, on_estimates),
    )


def _joint_covariance(statistics: Statistics, predictor_covariance: np.ndarray) -> np.ndarray:
    """The covariance of all observed variables, for starting values.

    Pairwise estimates need not fit together, so their smallest eigenvalues are raised.
    """
    sd = np.sqrt(np.diag(statistics.covariance))
    eigenvalues, vectors = np.linalg.eigh(statistics.covariance / np.outer(sd, sd))
    of_residuals = (vectors * eigenvalues.clip(0.02)) @ vectors.T * np.outer(sd, sd)
    slopes = np.array([margin.slopes for margin in statistics.margins])
    across = slopes @ predictor_covariance
    return np.block([[of_residuals + across @ slopes.T, across], [across.T, predictor_covariance]])
