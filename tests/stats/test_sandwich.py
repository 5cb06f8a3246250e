"""CR2 against its definition, written out with whole matrices."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg

from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.model.inference import estimate_coefficients


def by_definition(x, y, person):
    """The last coefficient's standard error and degrees of freedom (Bell & McCaffrey, 2002)."""
    weights = np.linalg.pinv(x)[-1]
    residual_maker = np.eye(len(y)) - x @ np.linalg.pinv(x)
    vectors = []
    for own in (person == number for number in np.unique(person)):
        adjustment = np.linalg.inv(linalg.sqrtm(residual_maker[np.ix_(own, own)]))
        vectors.append(residual_maker[:, own] @ adjustment @ weights[own])
    gram = np.inner(vectors, vectors)
    return np.linalg.norm(np.dot(vectors, y)), np.trace(gram) ** 2 / np.sum(gram**2)


def assert_as_defined(seed, people, most_rows):
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), rng.integers(1, most_rows + 1, people))
    x = np.column_stack([np.ones(len(person)), rng.lognormal(size=len(person))])
    y = rng.normal(size=people)[person] + rng.normal(size=len(person))
    ours = estimate_coefficients(fit_least_squares(x, y, person), -1)
    se, df = by_definition(x, y, person)
    assert ours.se[0] == pytest.approx(se, rel=1e-7)
    assert ours.df[0] == pytest.approx(df, rel=1e-7)


@given(st.integers(0, 10_000), st.integers(6, 20), st.integers(1, 6))
@settings(max_examples=15)
def test_small_studies(seed, people, most_rows):
    assert_as_defined(seed, people, most_rows)


def test_a_study_large_enough_for_the_series():
    assert_as_defined(0, 500, 2)


def test_a_coefficient_that_one_person_determines_has_no_test():
    x = np.column_stack([np.ones(30), np.arange(30) == 0])
    fit = fit_least_squares(x, np.random.default_rng(0).normal(size=30), np.arange(30))
    assert np.isnan(estimate_coefficients(fit, [0, 1]).p).tolist() == [False, True]
