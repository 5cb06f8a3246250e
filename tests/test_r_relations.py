"""Correlations and curves, against the results that tests/r/relations.R stored."""

import pytest
from helpers import EXACT, assert_matches
from stored_r import DESIGNS, expected, study

import analysis


@pytest.mark.parametrize("name", DESIGNS)
def test_correlations_and_parabolas(name):
    ours = analysis.correlations(study(name)).table
    assert_matches(ours, expected("correlations", study=name), ["x", "y", "kind"], estimate=EXACT)
    columns = dict.fromkeys(["b0", "b1", "b2", "se_b2", "df", "p_b2"], EXACT)
    assert_matches(analysis.quadratic(study(name)).table, expected("quadratic", study=name), ["x", "y"], **columns)
