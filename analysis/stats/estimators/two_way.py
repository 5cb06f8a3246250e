"""The two-way sandwich, for answers that are clustered both by person and by stimulus.

    V = V_person + (V_stimulus - V_both)

(Cameron, Gelbach & Miller, 2011). The first two terms are CR2. The last counts what both of them
include, the rows that share a person and a stimulus. The bracket is the variance that comes from
sampling the stimuli, so it is floored at zero.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.stats.estimators.fit import Fit, FReference, unknown_errors
from analysis.stats.estimators.groups import centre_within, equal_rows, group_means, group_sums, renumber
from analysis.stats.estimators.sandwich import SandwichErrors, find_leverage, hotelling_reference


@dataclass(frozen=True, eq=False)
class TwoWayErrors:
    """Its degrees of freedom are Satterthwaite's: 1 / df = sum over both ways of (share of the variance)^2 / df_way."""

    by_person: SandwichErrors
    by_stimulus: SandwichErrors
    from_stimuli: np.ndarray  # the floored bracket

    @cached_property
    def covariance(self) -> np.ndarray:
        return self.by_person.covariance + self.from_stimuli

    def df(self, contrasts: np.ndarray) -> np.ndarray:
        total = np.sum(contrasts @ self.covariance * contrasts, axis=1)
        spread = np.zeros(len(contrasts))
        for way in (self.by_person, self.by_stimulus):
            spread += np.sum(contrasts @ way.covariance * contrasts, axis=1) ** 2 / way.df(contrasts)
        return np.divide(total**2, spread, out=np.full(len(total), np.nan), where=spread > 0)

    def f_reference(self, contrasts: np.ndarray) -> FReference:
        """The approximate Hotelling test. A way's share is its mean over the standardised contrasts."""
        total = contrasts @ self.covariance @ contrasts.T
        spread = 0.0
        for way in (self.by_person, self.by_stimulus):
            share = np.trace(np.linalg.solve(total, contrasts @ way.covariance @ contrasts.T)) / len(contrasts)
            spread += share**2 / way.wishart_df(contrasts)
        return hotelling_reference(1 / spread, len(contrasts))


def _person_effects(residuals: np.ndarray, person: np.ndarray, stimulus: np.ndarray) -> np.ndarray:
    """Each row's predicted effect of its person: their mean residual, shrunk by its reliability.

    The stimuli's means are taken out first, so that none of their effect is put down to people. The
    two variances come from the one-way analysis of variance.
    """
    centred = centre_within(residuals, stimulus)
    sizes = np.bincount(person)
    if len(sizes) == len(person):
        return np.zeros(len(person))
    means = group_means(centred, person)
    within = np.sum((centred - means[person]) ** 2) / (len(person) - len(sizes))
    between = max(float(np.mean(means**2 - within / sizes)), 0.0)
    reliability = between / (between + within / sizes + 1e-300)
    return (reliability * means)[person]


def with_stimuli(fit: Fit, x: np.ndarray, residuals: np.ndarray, person: np.ndarray, stimulus: np.ndarray) -> Fit:
    """Add the stimuli's part to a fit whose errors are a sandwich by person.

    `x` and `residuals` are those of the linearised model, in which the coefficients' error is
    (X'X)^-1 X'e. People's effects are taken from the residuals, since they cancel in a stimulus's sum
    but not in V_both, and would make the bracket too small.
    """
    assert isinstance(fit.errors, SandwichErrors)
    stimulus = renumber(stimulus)
    remainder = residuals - _person_effects(residuals, person, stimulus)
    order = np.argsort(stimulus, kind="stable")
    leverage = find_leverage(x.take(order, axis=0), stimulus[order])

    # The bracket is formed on the orthonormal basis of X, where the floor does not depend on X's coding.
    row_scores = leverage.adjusted_basis * remainder[order, None]
    stimulus_scores = leverage.by_person @ row_scores
    meetings = equal_rows(np.transpose([person[order], stimulus[order]]))  # of a person and a stimulus
    shared_scores = row_scores if len(meetings.size) == len(person) else group_sums(row_scores, meetings.group)
    variances, axes = np.linalg.eigh(stimulus_scores.T @ stimulus_scores - shared_scores.T @ shared_scores)
    root = leverage.r_inverse @ axes * np.sqrt(variances.clip(0))
    by_stimulus = SandwichErrors(stimulus_scores @ leverage.r_inverse.T, leverage)
    errors = TwoWayErrors(fit.errors, by_stimulus, root @ root.T)
    return replace(fit, errors=errors, model_errors=unknown_errors(x.shape[1]))
