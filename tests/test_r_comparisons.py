"""Comparisons of conditions, against the results that tests/r/comparisons.R stored."""

import pytest
from helpers import DF, ERROR, MIXED, P, assert_matches
from stored_r import DESIGNS, expected, study

import analysis

COMPARISONS = [*((name, "") for name in DESIGNS), ("incomplete", "position logins")]


@pytest.mark.parametrize(("name", "covariates"), COMPARISONS)
def test_contrasts_and_equivalence_match_lmertest_and_emmeans(name, covariates):
    ours = analysis.contrasts(study(name), covariates=covariates.split(), margin=0.5)
    pairs = expected("contrasts", study=name, covariates=covariates)
    assert len(ours.table) == len(pairs)
    tolerances = dict.fromkeys(["estimate", "se", "ci_low", "ci_high"], MIXED)
    tolerances |= dict.fromkeys(["p", "p_equivalent", "p_a_no_worse"], P)
    assert_matches(ours.table, pairs, ["measure", "a", "b"], df=DF, **tolerances)
    omnibus = expected("omnibus", study=name, covariates=covariates)
    assert_matches(ours.omnibus, omnibus, ["measure"], f=MIXED, df2=DF, p=P, icc=MIXED)


def test_zero_variance_is_said_in_words():
    assert (expected("omnibus", study="zero-variance")["icc"] < 1e-9).all()
    assert "estimated at zero" in analysis.contrasts(study("zero-variance")).notes[0]


@pytest.mark.parametrize("covariates", ["", "position logins"])
def test_groups_of_conditions(covariates):
    groups = {"deep": list("ABCD"), "baseline": list("EF")}
    ours = analysis.contrasts(study("incomplete"), covariates=covariates.split(), groups=groups).groups
    assert_matches(ours, expected("groups", covariates=covariates), ["measure"], estimate=MIXED, se=MIXED, df=DF, p=P)


@pytest.mark.parametrize(("name", "covariates"), COMPARISONS)
def test_ordinal_matches_clmm(name, covariates):
    ours = analysis.ordinal(study(name), covariates=covariates.split()).table
    theirs = expected("ordinal", study=name, covariates=covariates)
    assert_matches(ours, theirs, ["measure", "a", "b"], log_odds=(0.01, 0), se=ERROR)
