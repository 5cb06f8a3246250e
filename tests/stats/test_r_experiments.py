"""Factors, moderators, stimuli and other kinds of measure, against what tests/r/experiments.R stored."""

import numpy as np
import pandas as pd
import pytest
from helpers import DF, EXACT, P, assert_matches
from references import statsmodels_holm
from stored_r import R, expected

import analysis

MEASURES = {
    "rating": {"items": "rating", "scale": (1, 7)},
    "clicked": {"items": "clicked", "kind": "binary"},
    "queries": {"items": "queries", "kind": "count"},
    "seconds": {"items": "seconds", "kind": "duration"},
}
CLOSE = (1e-4, 3e-3)
TERM = {"f": CLOSE, "df1": EXACT, "df2": DF, "p": P}
LEVELS = {**dict.fromkeys(["estimate", "se", "ci_low", "ci_high"], (5e-4, 3e-3)), "df": DF, "p": P}
LEVEL_KEYS = ["measure", "factor", "at", "a", "b"]
# lmerTest's degrees of freedom use the observed information, and ours the average information.
CROSSED_DF = (0, 0.05)


def answers(name):
    return pd.read_csv(R / "data" / f"simulated-{name}.csv")


def experiment(table, measures=MEASURES, **keys):
    usual = {"participant": "participant", "condition": ["group", "time"], "features": ["openness", "region"]}
    return analysis.Study.from_frame(table, measures={name: MEASURES[name] for name in measures}, **(usual | keys))


@pytest.fixture(scope="module")
def mixed():
    return analysis.contrasts(experiment(answers("mixed")), moderators=["openness", "region"])


@pytest.mark.parametrize("case", ["mixed", "moderated"])
def test_terms_are_clubsandwichs_type_three_tests(mixed, case):
    assert_matches(mixed.effects, expected("effects", case=case), ["measure", "term"], **TERM)


def test_the_designs_terms_and_the_moderators_are_corrected_apart(mixed):
    for _, rows in mixed.effects.groupby(mixed.effects["moderator"] != ""):
        assert rows["p_holm"].tolist() == pytest.approx(statsmodels_holm(rows["p"]))


@pytest.mark.parametrize("case", ["mixed", "moderated"])
def test_simple_effects(mixed, case):
    assert_matches(mixed.simple_effects, expected("simple_effects", case=case), LEVEL_KEYS, **LEVELS)


def test_differences_between_marginal_means(mixed):
    assert_matches(mixed.main_effects, expected("main_effects").assign(at=""), LEVEL_KEYS, **LEVELS)


def test_means_are_on_the_measures_own_scale(mixed):
    columns = dict.fromkeys(["mean", "se", "ci_low", "ci_high"], CLOSE)
    assert_matches(mixed.means, expected("cell_means"), ["measure", "condition"], **columns)
    plotted = mixed.interaction_means.query("moderator == ''")
    plotted = plotted.assign(condition=plotted["line"] + " / " + plotted["at"])
    assert_matches(plotted, expected("cell_means"), ["measure", "condition"], **columns)


def test_the_degrees_of_freedom_of_counts_and_durations_allow_for_their_tails(mixed):
    theirs = expected("long_tails")
    assert {2, 3} <= set(theirs["smallest"])  # each of the two corrections decides somewhere
    assert_matches(mixed.table, theirs, ["measure", "a", "b"], estimate=EXACT, se=CLOSE, df=DF)


def test_a_ratio_is_that_of_the_cells_means_or_odds(mixed):
    means = answers("mixed").query("group == 'control'").groupby("time")[["clicked", "seconds"]].mean()
    odds = means["clicked"] / (1 - means["clicked"])
    ratios = mixed.table.groupby("measure")["ratio"].first(skipna=False)
    assert ratios["seconds"] == pytest.approx(means["seconds"]["t1"] / means["seconds"]["t2"])
    assert ratios["clicked"] == pytest.approx(odds["t1"] / odds["t2"])
    assert np.isnan(ratios["rating"])


def test_an_empty_cell_leaves_the_estimable_terms_standing():
    result = analysis.contrasts(experiment(answers("mixed").query("group == 'treated' or time != 't3'"), ["rating"]))
    assert_matches(result.effects, expected("effects", case="empty"), ["measure", "term"], **TERM)
    assert np.isnan(result.effects.set_index("term")["p"]["group"])
    assert '"group" cannot be estimated' in " ".join(result.left_out)


@pytest.mark.parametrize("case", ["crossed", "nested", "factorial"])
def test_crossed_random_effects_match_lmertest(case):
    table = answers("stimuli")
    if case == "nested":
        table["stimulus"] = table["time"] + table["stimulus"].astype(str)
    factors = ["group", "time"] if case == "factorial" else "time"
    result = analysis.contrasts(experiment(table, ["rating"], condition=factors, stimulus="stimulus"))
    theirs = expected("effects", case=case).rename(columns={"df2": "df2_model", "p": "p_model"})
    assert_matches(result.effects, theirs, ["measure", "term"], f=CLOSE, df2_model=CROSSED_DF, p_model=(1e-3, 0.05))
    ours = result.main_effects.query("factor == 'time'") if case == "factorial" else result.table
    ours = ours.assign(case=case, **result.variances.set_index("source")["variance"][["stimulus", "residual"]])
    columns = dict.fromkeys(["estimate", "se", "stimulus", "residual"], CLOSE)
    assert_matches(ours, expected("crossed", case=case), ["case"], df=CROSSED_DF, **columns)


def test_a_variance_at_zero_still_costs_degrees_of_freedom():
    # Every stimulus has the same mean in a condition, so the classical test over stimuli has 2 x 3 - 2 of them.
    table = answers("stimuli").query("stimulus <= 3")
    table = table.assign(stimulus=table["time"] + table["stimulus"].astype(str))
    table["rating"] += 4 - table.groupby("stimulus")["rating"].transform("mean")
    study = analysis.Study.from_frame(
        table,
        participant="participant",
        condition="time",
        stimulus="stimulus",
        measures={"rating": {"items": "rating", "kind": "number"}},
    )
    row = analysis.contrasts(study).table.iloc[0]
    assert row["df"] < 4
    assert row["df_model"] > 10


def test_the_two_way_sandwich():
    study = experiment(answers("stimuli"), ["clicked", "queries"], condition="time", stimulus="stimulus")
    ours = analysis.contrasts(study).table
    assert_matches(ours, expected("two_way"), ["measure"], estimate=EXACT, se=EXACT)
    # R's degrees of freedom are Bell and McCaffrey's alone, which a count's can only fall short of.
    assert_matches(ours, expected("two_way", measure="clicked"), ["measure"], df=DF)
    assert ours["df"][1] <= expected("two_way", measure="queries")["df"].item()
