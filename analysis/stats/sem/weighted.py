"""Diagonally weighted least squares for ordered items, with the scaled and shifted test (lavaan's WLSMV).

Thresholds are free, so they are reproduced exactly and take no part in the fit.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from analysis.stats.clustered import person_sums
from analysis.stats.estimators.newton import Local, inverse, maximise
from analysis.stats.sem.fit import Fit, check_identified, comparative, not_converged, score_tests
from analysis.stats.sem.model import Implied, Model, Parameter
from analysis.stats.sem.polychoric import Statistics, sample_statistics
from analysis.stats.sem.start import start_values


@dataclass(frozen=True, eq=False)
class _Problem:
    model: Model
    ordered: np.ndarray  # of each modelled variable
    statistics: Statistics
    weights: np.ndarray

    def conditional(self, free: np.ndarray) -> tuple[np.ndarray, Implied]:
        """The parameters and what they imply given the predictors, with each ordered variable's variance at 1."""
        model, items = self.model, np.flatnonzero(self.ordered)
        values, none = model.values(free), np.zeros((len(model.predictors),) * 2)
        rest = model.implied(values, none)
        lacking = np.linalg.solve(rest.effects[np.ix_(items, items)] ** 2, 1 - np.diag(rest.covariance)[items])
        values[self._variances()] = lacking
        return values, model.implied(values, none)

    def _variances(self) -> list[int]:
        place = {p.lhs: i for i, p in enumerate(self.model.parameters) if p.is_variance}
        return [place[name] for name, ordered in zip(self.model.modelled, self.ordered, strict=True) if ordered]

    def _vector(self, slopes: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        plain, k = np.flatnonzero(~self.ordered), len(self.ordered)
        return np.concatenate(
            [slopes.reshape(-1, *slopes.shape[2:]), covariance[plain, plain], covariance[np.triu_indices(k, 1)]]
        )

    def jacobian(self, implied: Implied, parameters: Sequence[Parameter] = ()) -> np.ndarray:
        model, k, items = self.model, len(self.ordered), np.flatnonzero(self.ordered)
        u, v = (direction[:k] for direction in model.directions(implied, parameters))
        covariance = u[:, None] * v[None] + v[:, None] * u[None]
        # The ordered variables' residual variances move too, to keep their totals at 1.
        reach = implied.effects[:k, items]
        covariance -= np.einsum(
            "ai,bi,ip->abp", reach, reach, np.linalg.solve(reach[items] ** 2, covariance[items, items]), optimize=True
        )
        _, source, two_way = model.places(parameters) if parameters else model.own_places
        slopes = u[:, None] * (implied.effects[source, k : len(model.observed)].T * ~two_way)[None]
        return self._vector(slopes, covariance)

    def residuals(self, implied: Implied) -> np.ndarray:
        k = len(self.ordered)
        return self.statistics.vector - self._vector(
            implied.effects[:k, k : len(self.model.observed)], implied.covariance
        )

    def objective(self, free: np.ndarray) -> Local | None:
        try:
            implied = self.conditional(free)[1]
            jacobian, residuals = self.jacobian(implied) @ self.model.basis, self.residuals(implied)
        except np.linalg.LinAlgError:
            return None
        weighted = jacobian.T * self.weights
        return -(residuals**2 @ self.weights) / 2, weighted @ residuals, weighted @ jacobian


def fit_weighted(model: Model, values: np.ndarray, person: np.ndarray, ordered: Collection[str]) -> Fit:
    k, n = len(model.modelled), len(values)
    flags, x = [name in ordered for name in model.modelled], values[:, k:] - values[:, k:].mean(axis=0)
    statistics = sample_statistics(model.modelled, values[:, :k], x, flags)
    problem = _Problem(model, np.array(flags), statistics, 1 / (statistics.influence**2).sum(axis=0))
    df = len(statistics.vector) - model.basis.shape[1]

    slopes, given = np.array([margin.slopes for margin in statistics.margins]), x.T @ x / (n - 1)
    across = slopes @ given
    joint = np.block([[_positive(statistics.covariance) + across @ slopes.T, across], [across.T, given]])
    first = start_values(model, joint)
    free, converged = maximise(problem.objective, model.nearest_free(first), steps=500)
    if (there := problem.objective(free)) is not None and (converged or df < 0):
        check_identified(model, there[2], df)
    if there is None or not converged:
        raise not_converged(model, model.values(free), first)

    estimates, implied = problem.conditional(free)
    jacobian, bread = problem.jacobian(implied) @ model.basis, inverse(there[2])
    by_person = person_sums(statistics.influence, person)
    people = len(by_person)
    influence = by_person * problem.weights @ jacobian @ bread
    covariance = model.basis @ influence.T @ influence @ model.basis.T * people / (people - 1)

    # The baseline model keeps the slopes and variances free, and has no residual correlations.
    pairs, root = slice(len(statistics.vector) - k * (k - 1) // 2, None), np.sqrt(problem.weights)
    chisq = -2 * there[0] * (n - 1) / n if df else 0.0
    baseline, baseline_df = (statistics.vector**2 * problem.weights)[pairs].sum() * (n - 1) / n, k * (k - 1) // 2
    scaled = _scaled_and_shifted(chisq, df, (by_person - influence @ jacobian.T) * root)
    scaled_baseline = _scaled_and_shifted(baseline, baseline_df, (by_person * root)[:, pairs])
    indices = {"n": n, "chisq": chisq, "chisq_scaled": scaled, "df": df}
    indices |= comparative(n - 1, chisq, df, baseline, baseline_df)
    sd = np.sqrt(np.diag(statistics.covariance))
    misfit = ((statistics.covariance - implied.covariance[:k, :k]) / np.outer(sd, sd))[np.triu_indices(k)]
    indices["srmr"] = float(np.sqrt(misfit @ misfit / (len(misfit) + x.shape[1])))  # lavaan counts the predictors
    indices |= {f"{name}_scaled": v for name, v in comparative(n - 1, scaled, df, scaled_baseline, baseline_df).items()}

    residuals = np.column_stack([margin.expected for margin in statistics.margins])
    scores = residuals @ inverse(implied.covariance[:k, :k]) @ implied.covariance[:k]
    scores += x @ implied.effects[:, k : len(model.observed)].T
    total = model.implied(estimates, given)
    return Fit(estimates, total, covariance, indices, scores, partial(_score_test, problem, implied, bread, by_person))


def _positive(covariance: np.ndarray) -> np.ndarray:
    """Pairwise estimates need not fit together, but starting values need them to."""
    sd = np.sqrt(np.diag(covariance))
    values, vectors = np.linalg.eigh(covariance / np.outer(sd, sd))
    return (vectors * values.clip(0.02)) @ vectors.T * np.outer(sd, sd)


def _scaled_and_shifted(chisq: float, df: int, spread: np.ndarray) -> float:
    """Match the mean and variance of a chi-square. `spread` is each person's share of the weighted residuals."""
    if not df:
        return 0.0
    gram = spread @ spread.T if len(spread) < spread.shape[1] else spread.T @ spread
    scale = np.sqrt(df / (gram**2).sum())
    return float(scale * (chisq - np.trace(gram)) + df)


def _score_test(
    problem: _Problem, implied: Implied, bread: np.ndarray, by_person: np.ndarray, candidates: Sequence[Parameter]
) -> np.ndarray:
    ours, theirs = problem.jacobian(implied) @ problem.model.basis, problem.jacobian(implied, candidates)
    return score_tests(
        problem.residuals(implied) * problem.weights @ theirs,
        problem.weights @ theirs**2,
        ours.T * problem.weights @ theirs,
        bread,
        lambda regression: by_person * problem.weights @ (theirs - ours @ regression),
    )
