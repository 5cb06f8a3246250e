"""Descriptives, the design check, preferences and classical tests, against what tests/r/descriptions.R stored."""

import pandas as pd
import pytest
from helpers import study_of
from stored_r import DESIGNS, R, expected, study

import analysis

STUDIES = [*DESIGNS, "uneven"]


def assert_same_table(ours, theirs, keys):
    """Unlike `assert_matches`, this lets no row, column or missing value go unchecked."""
    theirs = theirs.drop(columns="study", errors="ignore")
    ours, theirs = (table.sort_values(keys, ignore_index=True) for table in (ours, theirs))
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False, check_exact=False, rtol=1e-7, atol=1e-14)


@pytest.mark.parametrize("name", STUDIES)
def test_descriptives_match_clubsandwich(name):
    ours = analysis.descriptives(study(name))
    assert_same_table(ours.table, expected("descriptives", study=name), ["measure", "condition"])
    assert ours.left_out == ()


@pytest.mark.parametrize("name", ["gappy", "uneven"])
def test_distributions(name):
    ours = analysis.descriptives(study(name)).distributions
    assert_same_table(ours, expected("distributions", study=name), ["measure", "condition", "answer"])


@pytest.mark.parametrize("name", STUDIES)
def test_the_cells_and_the_overlap_of_a_design(name):
    ours = analysis.design(study(name))
    assert_same_table(ours.table, expected("design", study=name), ["measure", "condition"])
    assert_same_table(ours.overlap.drop(columns="compared"), expected("overlap", study=name), ["a", "b"])


@pytest.mark.parametrize("name", ["balanced", "between"])
def test_classical_tests_match_afex_and_base_r(name):
    ours = analysis.classical_tests(study(name))
    assert_same_table(ours.drop(columns="effect"), expected("classical", study=name), ["measure", "test"])
    assert set(zip(ours["test"], ours["effect"], strict=True)) <= {
        ("Kruskal-Wallis", "epsilon squared"),
        ("repeated-measures ANOVA", "generalised eta squared"),
        ("Friedman", "Kendall's W"),
    }


@pytest.mark.parametrize("name", ["incomplete", "uneven"])
def test_classical_tests_drop_nobody_to_complete_a_design(name):
    with pytest.raises(analysis.Unsupported, match="complete design"):
        analysis.classical_tests(study(name))


def test_preferences_match_paired_t_tests_and_clubsandwich():
    asked = {name: {"importance": f"{name}_matters", "level": f"{name}_wish"} for name in "xy"}
    table = pd.read_csv(R / "data" / "simulated-uneven.csv")
    ours = analysis.preferences(study_of(table, measures=["x", "m", "y"], preferences=asked))
    assert_same_table(ours.table, expected("preferences"), ["measure", "kind"])
    assert_same_table(ours.distributions, expected("preference_distributions"), ["measure", "kind", "answer"])
    assert_same_table(ours.differences, expected("preference_differences"), ["measure"])
    assert_same_table(ours.gaps, expected("preference_gaps"), ["measure", "condition"])
    assert ours.left_out == ()
