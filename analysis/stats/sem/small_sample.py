"""Errors and degrees of freedom that hold in small samples.

The sandwich is too small when a few people have extreme predictors, as they have on activity counts. So
each equation is also run as a plain regression on the solution's expected values. There, CR2 (Bell &
McCaffrey, 2002) and the sandwich can both be computed. The model's error is multiplied by their ratio,
and is given that regression's degrees of freedom. For paths between observed variables with complete
rows, the result is exactly CR2.

Where predictors have missing values, that regression takes their expectations for answers, and so sees
more data than there are. If a share s of a path's information is left, its degrees of freedom are
multiplied by s, much as Barnard and Rubin (1999) do after imputation. What CR2 adds to its variance is
divided by s. In simulations with 12 to 60 people and 20% missing, there were 6% to 11% false positives
without this.

With shared stimuli, the two-way sandwich of `stimuli` takes the place of CR2.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.stats.estimators.groups import equal_rows, group_means, group_sums
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.newton import inverse, scaled_eigen
from analysis.stats.model.inference import Estimates, estimate_contrasts, t_estimates
from analysis.stats.sem.solution import Solution
from analysis.stats.sem.stimuli import SampledStimuli, two_way_estimates
from analysis.study.model import Rows

_LARGEST_ORDERED_FACTOR = 4
_LEAST_INFORMATION_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class _Correction:
    ratio: np.ndarray  # by which an error is multiplied
    df: np.ndarray


@dataclass(frozen=True, eq=False)
class Corrected:
    """A solution's tests in small samples."""

    solution: Solution
    rows: Rows
    wanted: np.ndarray  # for each parameter, whether it is to be tested
    stimuli: SampledStimuli | None

    @cached_property
    def parameters(self) -> Estimates:
        """Each parameter with its corrected error. One that is not wanted, or is tied to such a one, gets no test."""
        solution = self.solution
        model = solution.model
        places = model.places
        estimated = model.constraints.estimated
        ratio = np.ones(len(model.parameters))
        df = np.full(len(model.parameters), self.rows.people - 1.0)
        for outcome in np.unique(places.target[~places.symmetric & self.wanted & estimated]):
            tested = (places.target == outcome) & ~places.symmetric & self.wanted
            correction = self._correct(outcome, np.eye(len(tested))[tested])
            ratio[tested] = correction.ratio
            df[tested] = correction.df
        ratio *= np.sqrt(_ordered_factor(solution, self.rows.people))
        ratio[~self.wanted] = np.nan

        # Parameters that are constrained to be one get one test.
        tied = equal_rows(np.column_stack([model.constraints.offset, model.constraints.basis])).group
        se = np.where(estimated, solution.se * group_means(ratio, tied)[tied], 0.0)
        return t_estimates(solution.values, se, np.where(se > 0, group_means(df, tied)[tied], np.nan))

    def contrast(self, weights: np.ndarray) -> Estimates | None:
        """A weighted sum of the arrows into one outcome, such as a simple slope. None for any other weights."""
        solution = self.solution
        places = solution.model.places
        used = weights != 0
        outcomes = np.unique(places.target[used])
        if len(outcomes) != 1 or places.symmetric[used].any():
            return None
        correction = self._correct(outcomes[0], weights[None])
        variance = weights @ solution.covariance @ weights * _ordered_factor(solution, self.rows.people)[used].max()
        return t_estimates(weights @ solution.values, correction.ratio[0] * np.sqrt(variance), correction.df[0])

    def _correct(self, outcome: int, weights: np.ndarray) -> _Correction:
        """Each row of `weights` is a contrast of the arrows into one outcome, with a weight for every parameter."""
        solution = self.solution
        places = solution.model.places
        arrows = np.flatnonzero((places.target == outcome) & ~places.symmetric)
        answered = _rows_of_equation(solution, self.rows, outcome)
        correction = _correct_equation(solution, self.rows, answered, arrows, weights[:, arrows], self.stimuli)
        if correction is None:
            return _Correction(np.ones(len(weights)), np.full(len(weights), self.rows.people - 1.0))
        if not _has_missing_causes(solution, self.rows, answered, arrows):
            return correction
        least_share = np.where(weights != 0, solution.information_share, np.inf).min(axis=1)
        # The rows without the outcome are already left out of the regression.
        return _for_missing_causes(correction, least_share / answered.mean())


def _rows_of_equation(solution: Solution, rows: Rows, outcome: int) -> np.ndarray:
    """Which rows answer an outcome. A latent one has an expected value in every row."""
    if outcome < len(solution.model.observed):
        return ~np.isnan(rows.values[:, outcome])
    return np.ones(len(rows), bool)


def _has_missing_causes(solution: Solution, rows: Rows, answered: np.ndarray, arrows: np.ndarray) -> bool:
    model = solution.model
    names = [name for arrow in arrows for name in model.measured_by(model.parameters[arrow].source)]
    missing = np.isnan(rows.values[:, [model.index[name] for name in names]])
    return not model.ordered and bool(missing[answered].any())


def _for_missing_causes(correction: _Correction, information_share: np.ndarray) -> _Correction:
    share = information_share.clip(_LEAST_INFORMATION_SHARE, 1)
    added_by_cr2 = np.maximum(correction.ratio**2 - 1, 0)
    return _Correction(np.sqrt(correction.ratio**2 + added_by_cr2 * (1 / share - 1)), correction.df * share)


def _correct_equation(
    solution: Solution,
    rows: Rows,
    answered: np.ndarray,
    arrows: np.ndarray,
    weights: np.ndarray,
    stimuli: SampledStimuli | None,
) -> _Correction | None:
    """For some contrasts of the arrows into one outcome. None if the expected values are collinear."""
    places = solution.model.places
    _, person = np.unique(rows.person[answered], return_inverse=True)
    x = np.column_stack([solution.expected_values[:, places.source[arrows]], np.ones(len(rows))])[answered]
    y = solution.expected_values[answered, places.target[arrows[0]]]
    cross_products = x.T @ x
    if scaled_eigen(cross_products).values[0] < 1e-10:
        return None

    fit = fit_least_squares(x, y, person)
    contrasts = np.column_stack([weights, np.zeros(len(weights))])  # the intercept comes last
    residuals = y - x @ fit.coefficients
    if np.var(residuals) <= 1e-12 * np.var(y):  # as for a factor's only indicator
        return _Correction(np.ones(len(contrasts)), estimate_contrasts(fit, contrasts).df)

    if stimuli is None:
        corrected = estimate_contrasts(fit, contrasts)
    else:
        is_mean = np.array([*(solution.model.parameters[arrow].source in stimuli.means for arrow in arrows), False])
        corrected = two_way_estimates(x, y, person, stimuli.stimulus[answered], is_mean, contrasts)

    influence = group_sums(x * residuals[:, None], person) @ inverse(cross_products) @ contrasts.T
    sandwich = np.sqrt(solution.sandwich_factor * np.sum(influence**2, axis=0))
    ratio = np.divide(corrected.se, sandwich, out=np.full(len(contrasts), np.nan), where=sandwich > 0)
    return _Correction(ratio, corrected.df)


def _ordered_factor(solution: Solution, people: int) -> np.ndarray:
    """For each parameter, what its variance is also multiplied by. That is 1 unless the model is ordered.

    The weights are estimated too, which the sandwich overlooks. In simulations with 40 people that gave
    10% false positives for paths between modelled variables, but not for paths from predictors. The factor
    is G / (G - q), for G people and q free parameters.
    """
    model = solution.model
    if not model.ordered:
        return np.ones(len(model.parameters))
    remaining = max(people - model.constraints.free, people / _LARGEST_ORDERED_FACTOR)
    from_predictor = [parameter.source in model.roles.predictors for parameter in model.parameters]
    return np.where(from_predictor, 1.0, people / remaining)
