"""CR2 against its definition, written out with whole matrices."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg

from analysis.stats.estimators import sandwich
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


@pytest.mark.parametrize("heavy_rows", [1, 400])
def test_among_many_people_the_shortcut_keeps_its_stated_limits(heavy_rows, monkeypatch):
    """With 400 rows, the first person still has the leverage that needs A_g."""
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(20_000), [heavy_rows, *[2] * 19_999])
    x = np.column_stack([np.ones(len(person)), rng.normal(size=20_000)[person]])
    y = rng.normal(size=20_000)[person] + rng.normal(size=len(person))
    quick = estimate_coefficients(fit_least_squares(x, y, person), -1)
    monkeypatch.setattr(sandwich, "_MANY_PEOPLE", np.inf)
    full = estimate_coefficients(fit_least_squares(x, y, person), -1)
    assert 0 < 1 - quick.se[0] / full.se[0] < 5e-4
    assert 1 / quick.df[0] == pytest.approx(1 / full.df[0], abs=1e-6)


@pytest.mark.parametrize(("middle", "half_range"), [(2005, 15), (10_000, 1)])
def test_a_badly_scaled_parabola_gives_the_curvature_of_a_centred_one(middle, half_range):
    rng = np.random.default_rng(0)
    centred = rng.uniform(-half_range, half_range, 60)
    y = rng.normal(size=60)
    person = np.arange(60) // 3
    raw = estimate_coefficients(fit_least_squares(np.vander(middle + centred, 3, increasing=True), y, person), -1)
    se, _ = by_definition(np.vander(centred, 3, increasing=True), y, person)
    assert raw.estimate[0] == pytest.approx(np.polyfit(centred, y, 2)[0], rel=1e-5)
    assert raw.se[0] == pytest.approx(se, rel=1e-5)
