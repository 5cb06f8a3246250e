"""Comparisons of conditions, against the results that tests/r/comparisons.R stored."""

import numpy as np
import pytest
from helpers import DF, ERROR, EXACT, MIXED, P, assert_matches
from references import statsmodels_holm
from stored_r import DESIGNS, expected, study

import analysis

COMPARISONS = [*((name, "") for name in DESIGNS), ("incomplete", "position logins"), ("gappy", "position")]
PAIR = ["measure", "a", "b"]
DIFFERENCE = {
    **dict.fromkeys(["estimate", "se", "ci_low", "ci_high", "d", "se_model"], MIXED),
    **dict.fromkeys(["p", "p_unadjusted", "p_a_no_worse", "p_b_no_worse"], P),
    "df": DF,
}


@pytest.mark.parametrize(("name", "covariates"), COMPARISONS)
def test_contrasts_match_clubsandwich_and_their_model_columns_lmertest(name, covariates):
    ours = analysis.contrasts(study(name), covariates=covariates.split(), margin=0.5)
    pairs = expected("contrasts", study=name, covariates=covariates)
    pairs["p_equivalent"] = pairs[["p_a_no_worse", "p_b_no_worse"]].max(axis=1)
    pairs["p_equivalent_holm"] = pairs.groupby("measure")["p_equivalent"].transform(statsmodels_holm)
    assert len(ours.table) == len(pairs)
    assert_matches(ours.table, pairs, PAIR, df_model=DF, p_equivalent=P, p_equivalent_holm=P, **DIFFERENCE)

    omnibus = expected("omnibus", study=name, covariates=covariates)
    omnibus["p_holm"] = statsmodels_holm(omnibus["p"])
    tolerances = {"f": (1e-4, 3e-3), "f_model": MIXED, "icc": MIXED, "df2": DF, "df2_model": DF}
    tolerances |= dict.fromkeys(["p", "p_holm", "p_model"], P) | dict.fromkeys(["df1", "n", "people"], EXACT)
    assert_matches(ours.omnibus, omnibus, ["measure"], **tolerances)

    means = expected("adjusted_means", study=name, covariates=covariates)
    assert_matches(ours.means, means, ["measure", "condition"], mean=MIXED, se=MIXED, df=DF)


def test_position_is_adjusted_for_by_default_and_beside_other_covariates():
    alone = expected("contrasts", study="gappy", covariates="position")
    assert_matches(analysis.contrasts(study("gappy")).table, alone, PAIR, estimate=MIXED)
    both = expected("contrasts", study="incomplete", covariates="position logins")
    assert_matches(analysis.contrasts(study("incomplete"), covariates=["logins"]).table, both, PAIR, estimate=MIXED)


def test_zero_variance_is_said_in_words():
    assert (expected("omnibus", study="zero-variance")["icc"] < 1e-9).all()
    assert "estimated at zero" in analysis.contrasts(study("zero-variance"), covariates=[]).notes[0]


@pytest.mark.parametrize("covariates", ["", "position logins"])
def test_groups_of_conditions(covariates):
    groups = {"deep": list("ABCD"), "baseline": list("EF")}
    ours = analysis.contrasts(study("incomplete"), covariates=covariates.split(), groups=groups, margin=0.5).groups
    theirs = expected("groups", covariates=covariates)
    assert_matches(ours, theirs, ["measure"], **DIFFERENCE)
    np.testing.assert_array_equal(ours["claimed"], statsmodels_holm(theirs["p"]) < 0.05)


@pytest.mark.parametrize(("name", "covariates"), COMPARISONS)
def test_ordinal_matches_clmm(name, covariates):
    ours = analysis.ordinal(study(name), covariates=covariates.split()).table
    theirs = expected("ordinal", study=name, covariates=covariates)
    assert_matches(ours, theirs, PAIR, log_odds=(0.01, 0), se_model=ERROR, participant_sd=(1e-3, 0.02), n=EXACT)


def test_the_ordinal_models_robust_tests_match_a_numerical_sandwich():
    ours = analysis.ordinal(study("balanced"), covariates=[])
    close = (1e-3, 3e-3)
    assert_matches(ours.table, expected("ordinal_robust"), PAIR, se=close, df=DF, ci_low=close, ci_high=close, p=P)
    omnibus = expected("ordinal_omnibus")
    omnibus["p_holm"] = statsmodels_holm(omnibus["p"])
    assert_matches(ours.omnibus, omnibus, ["measure"], f=close, df1=EXACT, df2=DF, p=P, p_holm=P)
