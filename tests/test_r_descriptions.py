"""Descriptives, classical tests and reliability, against the results that tests/r/descriptions.R stored."""

import pytest
from helpers import EXACT, PATH, assert_matches
from stored_r import DESIGNS, expected, study

import analysis


@pytest.mark.parametrize("name", DESIGNS)
def test_descriptives(name):
    ours = analysis.descriptives(study(name)).table
    assert_matches(ours, expected("descriptives", study=name), ["measure", "condition"], n=EXACT, mean=EXACT, sd=EXACT)


@pytest.mark.parametrize("name", ["balanced", "between"])
def test_classical_tests(name):
    ours, theirs = analysis.classical_tests(study(name)), expected("classical", study=name)
    assert_matches(ours, theirs, ["measure", "test"], statistic=EXACT, p=EXACT, p_corrected=EXACT)


def test_classical_tests_drop_nobody_to_complete_a_design():
    with pytest.raises(analysis.Unsupported, match="complete design"):
        analysis.classical_tests(study("incomplete"))


@pytest.mark.parametrize("name", ["items", "items-gappy"])
def test_reliability_matches_psych_and_lavaan(name):
    ours, columns = analysis.reliability(study(name)), dict.fromkeys(["alpha_low", "alpha_high", "omega", "ave"], PATH)
    assert_matches(ours.table, expected("reliability", study=name), ["measure"], alpha=EXACT, **columns)
    items = expected("items", study=name)
    assert_matches(ours.items, items, ["item"], item_rest=EXACT, alpha_without=EXACT, loading=PATH)
    assert_matches(ours.htmt, expected("htmt", study=name), ["x", "y"], htmt=EXACT)
