"""Holm's and Tukey's corrections, against statsmodels, scipy and a printed table."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from references import statsmodels_holm
from scipy import stats

from analysis.stats.estimators.multiplicity import holm
from analysis.stats.estimators.tukey import tukey_critical_t, tukey_p


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
@settings(max_examples=15)
def test_holm_matches_statsmodels(p):
    np.testing.assert_allclose(holm(np.array([np.nan, *p]))[1:], statsmodels_holm(p))


@given(st.floats(0.1, 6), st.integers(2, 30), st.floats(2, 5000))
@settings(max_examples=25)
def test_tukeys_p_matches_scipy(t, k, df):
    ours = tukey_p(np.array([t]), k, np.array([df]))[0]
    assert ours == pytest.approx(stats.studentized_range.sf(t * 2**0.5, k, df), rel=1e-3, abs=1e-8)


def test_tukeys_interval_matches_the_printed_table():
    # The 5% points of the studentised range q for five means, at 10 and 60 degrees of freedom. q = t * sqrt(2).
    critical_t = tukey_critical_t(5, np.array([10.0, 60.0]), 0.05)
    assert critical_t * 2**0.5 == pytest.approx([4.654, 3.977], abs=1e-3)
