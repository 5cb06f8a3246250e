"""The likelihoods behind polychoric, polyserial and Pearson correlations."""

import numpy as np
import pytest
from scipy import stats

import analysis
from analysis.planning.simulate import as_study
from analysis.stats.estimators.newton import differentiate
from analysis.stats.sem.pair_likelihood import pair_likelihood
from analysis.study.model import Scale

BOUNDS_A = np.array([[-10, -0.4], [-0.4, 0], [0.3, 10]])
BOUNDS_B = np.array([[-0.8, 0.5], [-10, 0.1], [0, 10]])
POINTS_A = np.array([[-0.7], [0], [1.3]])
POINTS_B = np.array([[0.4], [-1.1], [0.9]])
KINDS = {"polychoric": (BOUNDS_A, BOUNDS_B), "polyserial": (BOUNDS_A, POINTS_B), "Pearson": (POINTS_A, POINTS_B)}


@pytest.mark.parametrize("r", [-0.7, 0, 0.85])
def test_two_ordered_answers_have_the_mass_of_their_rectangle(r):
    normal = stats.multivariate_normal(cov=[[1, r], [r, 1]], seed=0)
    corners = np.stack([BOUNDS_A, BOUNDS_B], axis=-1)
    expected = [normal.cdf(upper, lower_limit=lower) for lower, upper in corners]

    assert np.exp(pair_likelihood(BOUNDS_A, BOUNDS_B, r).value) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("r", [-0.7, 0, 0.85])
@pytest.mark.parametrize("kind", KINDS)
def test_the_derivatives_are_those_of_the_log_likelihood(kind, r):
    a, b = KINDS[kind]

    def shifted(shift):
        of_r, of_a, of_b = np.split(shift, [1, 1 + a.shape[1]])
        return pair_likelihood(a + of_a, b + of_b, r + of_r[0]).value

    size = 1 + a.shape[1] + b.shape[1]
    expected = differentiate(shifted, np.zeros(size), np.full(size, 1e-5))
    found = pair_likelihood(a, b, r)

    assert np.column_stack([found.by_r, found.by_a, found.by_b]) == pytest.approx(expected, abs=1e-6)


def answers_with_an_outlier():
    """A rating that follows a time closely, but for one person who gave the top rating in the shortest time."""
    time = stats.norm.ppf((np.arange(1000) + 0.5) / 1000)
    rating = 1.0 + np.digitize(time + 0.3 * np.sin(np.arange(1000)), [-1, -0.3, 0.3, 1])
    rating[0] = 5
    return rating, time


@pytest.mark.parametrize("sign", [1, -1])
def test_a_far_outlier_gives_the_polyserial_correlation_of_lavaan(sign):
    rating, time = answers_with_an_outlier()
    measures = {"rating": 3 + sign * (rating - 3), "time": 3 + time / 2}
    study = as_study(np.zeros((1000, 1), int), "A", measures, Scale(1, 5))

    table = analysis.paths(study, "rating ~~ time", ordered=["rating"]).table
    covariance = table.set_index(["lhs", "op", "rhs"]).loc[("rating", "~~", "time"), "estimate"]

    # lavCor(answers, ordered = "rating") in lavaan 0.6.14.
    assert covariance / measures["time"].std() == pytest.approx(sign * 0.97876, abs=1e-3)
