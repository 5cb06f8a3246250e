"""The tests of a fitted comparison: whether any conditions differ, and which pairs do."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.stats.estimators.fit import Fit
from analysis.stats.model.comparison import Comparison, Pairs, all_pairs
from analysis.stats.model.inference import Estimates, Interval, JointTest, estimate_contrasts, joint_test


@dataclass(frozen=True, eq=False)
class PairTests:
    pairs: Pairs
    differences: Estimates  # a - b; a pair without a test has no degrees of freedom
    family: int  # the number of means that Tukey's adjustment allows for
    p: np.ndarray  # Tukey's
    omnibus: JointTest

    @property
    def interval(self) -> Interval:
        return self.differences.tukey_interval(self.family)


def estimate_where_testable(fit: Fit, contrasts: np.ndarray, testable: np.ndarray) -> Estimates:
    """Estimate every contrast, but give no error to one that rests on too few people."""
    estimates = estimate_contrasts(fit, contrasts)
    return replace(estimates, se=np.where(testable, estimates.se, np.nan), df=np.where(testable, estimates.df, np.nan))


def omnibus_contrasts(design: Comparison) -> np.ndarray:
    """Contrasts that are all zero if the conditions with enough people have one mean."""
    means = design.mean_weights[design.testable]
    return means[1:] - means[:1]


def omnibus_test(design: Comparison, fit: Fit) -> JointTest:
    return joint_test(fit, omnibus_contrasts(design))


def compare_pairs(design: Comparison, fit: Fit) -> PairTests:
    """Test every pair with Tukey's adjustment, and all of them jointly.

    A robust F test needs more people than conditions. Where there is none, the smallest of Tukey's
    p values takes its place, since the studentised range tests the same hypothesis.
    """
    pairs = all_pairs(design)
    differences = estimate_where_testable(fit, pairs.weights, pairs.testable)
    family = max(int(design.testable.sum()), 2)
    p = differences.tukey_p(family)
    omnibus = omnibus_test(design, fit)
    if np.isnan(omnibus.p):
        omnibus = replace(omnibus, p=float(np.fmin.reduce(p)))
    return PairTests(pairs, differences, family, p, omnibus)
