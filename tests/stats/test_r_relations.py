"""Correlations, curves and trends, against the results that tests/r/relations.R stored."""

import pytest
from helpers import EXACT, assert_matches
from references import statsmodels_holm
from scipy import stats
from stored_r import DESIGNS, expected, study

import analysis


@pytest.mark.parametrize("name", DESIGNS)
def test_correlations(name):
    ours = analysis.correlations(study(name)).table
    columns = dict.fromkeys(["estimate", "ci_low", "ci_high", "p", "n", "people"], EXACT)
    assert_matches(ours, expected("correlations", study=name), ["x", "y", "kind"], **columns)


def test_holms_correction_runs_within_each_kind_of_correlation():
    for _, rows in analysis.correlations(study("small")).table.groupby("kind"):
        assert rows["p_holm"].tolist() == pytest.approx(statsmodels_holm(rows["p"]))


@pytest.mark.parametrize("name", DESIGNS)
def test_parabolas_and_their_bands(name):
    ours = analysis.quadratic(study(name))
    columns = dict.fromkeys(["b0", "b1", "b2", "se_b2", "df", "p_b2", "ci_low", "ci_high", "n"], EXACT)
    assert_matches(ours.table, expected("quadratic", study=name), ["x", "y"], **columns)
    band = expected("curves", study=name).astype({"at": float})
    assert_matches(ours.curves, band, ["x", "y", "at"], fitted=EXACT, ci_low=EXACT, ci_high=EXACT)


def test_parabolas_have_holms_correction_and_the_observed_means():
    ours = analysis.quadratic(study("gappy"))
    assert ours.table["p_holm"].tolist() == pytest.approx(statsmodels_holm(ours.table["p_b2"]))
    means = study("gappy").table.groupby("m")["y"].agg(mean="mean", n="count").rename_axis("at").reset_index()
    assert_matches(ours.means, means.assign(x="m", y="y"), ["x", "y", "at"], mean=EXACT, n=EXACT)


def test_the_tests_of_a_peak():
    ours = analysis.quadratic(study("peak")).table.set_index(["x", "y"]).loc["x", "y"]
    theirs = expected("shape").iloc[0]
    assert ours["shape"] == "peak"
    assert ours[["turning_point", "p_turns"]].tolist() == pytest.approx(theirs[["turning_point", "p_turns"]].tolist())
    # R's sandwich has no correction for leverage, so its z is a little larger.
    assert stats.t.isf(ours["p_curved"] / 2, ours["df"]) == pytest.approx(0.97 * theirs["z_curved"], rel=0.03)


def test_a_features_own_trend():
    ours = analysis.impact(study("peak"), "y", jobs=1).table.set_index("feature").loc["x"]
    assert ours["p_trend"] == pytest.approx(expected("shape")["p_trend"][0], rel=1e-6)
    assert ours["above_noise"]
    assert ours["trend"] == ""
