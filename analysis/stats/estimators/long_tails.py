"""Degrees of freedom for counts and durations, where a few people can hold most of the total.

Bell and McCaffrey's suppose that all people are alike. With an SD of 1 between people's log means, that gives up to
19% false positives. So the errors stay CR2, and the degrees of freedom are the smallest of three:

1. Bell and McCaffrey's.
2. The same, with each person weighted by their own level. A heavy user pulls the fit towards their answers.
3. Those that the observed scores give. Someone who leaves a page open can hold most of a variance.
"""

from dataclasses import dataclass

import numpy as np

from analysis.stats.estimators.groups import group_sums
from analysis.stats.estimators.sandwich import SandwichErrors, find_leverage

_LEAST_LEVEL = 0.01  # is added to each level, so that people with only zeros leave the design its full rank


def _observed_df(influence: np.ndarray, clusters: int) -> float:
    """eta from the spread of the clusters' own contributions to the covariance (Pan & Wall, 2002).

    With the G clusters' influences on q contrasts standardised to z_g, that spread is
    G / (G - 1) (sum_g |z_g|^4 - q / G), and eta is q (q + 1) over it. For normal answers eta is about G,
    and where one outlier holds most of a variance it is about 2.

    Any rows after the clusters' hold the fixed variance of a cell with only zeros. They would pass for
    outliers, so they are left out, and q counts only the directions in which the clusters vary.
    """
    directions, lengths, _ = np.linalg.svd(influence[:clusters], full_matrices=False)
    standardised = directions[:, lengths > 1e-7 * np.linalg.norm(influence)]
    q = standardised.shape[1]
    spread = (np.sum(np.sum(standardised**2, axis=1) ** 2) - q / clusters) * clusters / (clusters - 1)
    return q * (q + 1) / spread if spread > 0 else np.inf


@dataclass(frozen=True, eq=False)
class LongTailedErrors(SandwichErrors):
    by_level: SandwichErrors  # serves only for its degrees of freedom
    people: int

    def df(self, contrasts: np.ndarray) -> np.ndarray:
        observed = np.array([_observed_df(self.influence @ contrast[:, None], self.people) for contrast in contrasts])
        return np.min([super().df(contrasts), self.by_level.df(contrasts), observed], axis=0)

    def wishart_df(self, contrasts: np.ndarray) -> float:
        observed = _observed_df(self.influence @ contrasts.T, self.people)
        return float(np.min([super().wishart_df(contrasts), self.by_level.wishart_df(contrasts), observed]))


def with_long_tails(errors: SandwichErrors, x: np.ndarray, y: np.ndarray, fitted: np.ndarray) -> LongTailedErrors:
    """`x` is the weighted design. A person's level is the sum of their answers over that of their fitted means."""
    person = errors.leverage.person
    level = group_sums(y, person) / group_sums(fitted, person) + _LEAST_LEVEL
    leverage = find_leverage(x * np.sqrt(level)[person, None], person)
    return LongTailedErrors(errors.influence, errors.leverage, SandwichErrors(errors.influence, leverage), len(level))
