"""Comparisons of conditions on awkward designs, against classical tests that are known to be right there."""

import numpy as np
import pandas as pd
import pytest
from helpers import frame, run, study_file, study_of
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from wording import words

import analysis
from analysis.report.sections.contrasts import contrasts_section
from analysis.report.sections.ordinal import ordinal_section


def by_condition(table, measure="trust"):
    return [rows[measure] for _, rows in table.groupby("condition")]


def in_fixed_order(table):
    return table.assign(position=table["condition"].rank(method="dense"))


@given(st.integers(0, 10_000), st.integers(1, 4))
@settings(max_examples=10)
def test_two_conditions_with_trials_are_the_paired_t_test_of_each_persons_means(seed, trials):
    table = pd.concat([frame(15, "AB", ["trust"], seed=seed + trial) for trial in range(trials)])
    means = table.groupby(["participant", "condition"], as_index=False)["trust"].mean()
    paired = stats.ttest_rel(*by_condition(means))
    row = analysis.contrasts(study_of(table)).table.iloc[0]
    assert row["p"] == pytest.approx(paired.pvalue)
    assert row["df"] == pytest.approx(paired.df)
    assert row["ci_low"] == pytest.approx(paired.confidence_interval().low)


@given(st.integers(0, 10_000))
@settings(max_examples=10)
def test_two_groups_have_welchs_error(seed):
    table = frame(60, "AB", ["trust"], groups=[(1, 2)], seed=seed)
    row = analysis.contrasts(study_of(table)).table.iloc[0]
    welch = stats.ttest_ind(*by_condition(table), equal_var=False)
    assert row["estimate"] / row["se"] == pytest.approx(welch.statistic)


def test_a_measure_asked_once_is_compared_between_people():
    people = frame(60, "AB", ["overall"], groups=[(1, 2)])
    turns = people.loc[people.index.repeat(3)].assign(turn=np.tile([2, 3, 5], 60))
    study = study_of(turns)
    test = analysis.contrasts(study).omnibus.set_index("measure").loc["overall"]
    assert study.measures["overall"].per_person
    assert test["n"] == 60
    assert test["f_model"] == pytest.approx(stats.f_oneway(*by_condition(people, "overall")).statistic)
    assert "overall" in set(analysis.ordinal(study).table["measure"])


def test_a_measure_asked_once_within_people_is_listed_as_left_out(tmp_path):
    table = frame(30)
    table["novelty"] = table.groupby("participant")["novelty"].transform("first")
    path = study_file(tmp_path, table, 'trust = "trust"\nnovelty = "novelty"')
    done = run("report", path, "--out", tmp_path / "out", "--only", "contrasts")
    assert 'contrasts: "novelty" is not compared: it was asked once' in done.out
    assert "What was left out" in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("strays", [1, 2, 4])
def test_a_few_people_in_two_conditions_hardly_move_a_comparison_between_people(strays):
    table = frame(240, measures=["trust"], groups=[(1, 3)])
    # They answer alike both times, which a mixed model would take for proof that the conditions are equal.
    again = table[table["condition"] == "A"][:strays].assign(condition="C")
    clean, with_strays = (study_of(rows) for rows in (table, pd.concat([table, again])))
    for method, column in ((analysis.contrasts, "estimate"), (analysis.ordinal, "log_odds")):
        np.testing.assert_allclose(method(with_strays).table[column], method(clean).table[column], rtol=0.15, atol=0.02)
        assert method(with_strays).table["claimed"][1]


def test_one_exact_duplicate_does_not_block_a_comparison():
    table = frame(120, measures=["trust"], groups=[(1, 3)])
    study = study_of(pd.concat([table, table[:1]]))
    assert analysis.contrasts(study).table["claimed"][1]
    assert analysis.ordinal(study).table["claimed"][1]


def test_a_condition_of_under_five_people_has_no_test_and_leaves_the_others_as_they_were():
    table = frame(90, measures=["trust"], groups=[(1, 3)])
    slips = pd.DataFrame({"participant": list("wxyz"), "condition": "typo", "trust": [1, 1, 1, 2]})
    result = analysis.contrasts(study_of(pd.concat([table, slips])))
    clean = analysis.contrasts(study_of(table))
    assert result.table.query("b == 'typo'")["p"].isna().all()
    assert result.table.query("b != 'typo'")["p"].tolist() == pytest.approx(clean.table["p"].tolist())
    assert result.omnibus["p"][0] == pytest.approx(clean.omnibus["p"][0])
    assert 'Too few people rated "typo"' in result.left_out[0]


@pytest.mark.parametrize("strays", [0, 1, 2])
def test_a_fixed_order_cannot_be_adjusted_for_and_the_report_says_so(strays):
    table = in_fixed_order(frame(60, "AB", ["trust"]))
    swapped = table["participant"].isin(table["participant"].unique()[:strays])
    table["position"] = table["position"].mask(swapped, 3 - table["position"])
    study = study_of(table, position="position")
    result = analysis.contrasts(study)
    assert result.table["p"][0] == pytest.approx(stats.ttest_rel(*by_condition(table)).pvalue)
    assert "may be an effect of the order" in words(contrasts_section(result, study))


def test_where_the_baseline_always_comes_first_the_rest_is_still_adjusted():
    table = in_fixed_order(frame(200, measures=["trust"], effect=0))
    swapped = (table["participant"] < "who0041") & (table["condition"] != "A")
    table["position"] = table["position"].mask(swapped, 5 - table["position"])
    table["trust"] = table["trust"] - 2 * (table["position"] == 3)
    result = analysis.contrasts(study_of(table, position="position", scale=(-1, 5)))
    assert result.fixed_order
    assert result.table["estimate"].tolist() == pytest.approx([1, 1, 0], abs=0.25)


def test_a_missing_position_costs_no_row():
    table = frame(40)
    table.loc[::7, "position"] = np.nan
    result = analysis.contrasts(study_of(table, position="position"))
    assert result.omnibus["n"].tolist() == [120] * 3
    assert result.covariates == ("position",)
    assert not result.fixed_order


def test_many_positions_are_a_trend():
    table = pd.concat([frame(30, "AB", ["trust"], effect=0, seed=seed) for seed in range(6)], ignore_index=True)
    late = (table["condition"] == "B") == (table["participant"] > "who0008")
    table["position"] = table.groupby(["participant", "condition"]).cumcount() + 6 * late
    table["trust"] = table["trust"] + 0.2 * table["position"]
    result = analysis.contrasts(study_of(table, position="position", scale=(0, 9)))
    assert result.table["estimate"][0] == pytest.approx(0, abs=0.2)


def test_with_more_conditions_than_people_the_range_test_is_the_omnibus():
    study = study_of(frame(8, "ABCDEFGHIJ", ["trust"]))
    result = analysis.contrasts(study)
    assert np.isnan(result.omnibus["f"][0])
    assert result.omnibus["p"][0] == result.table["p"].min()
    assert result.omnibus["p"][0] < 0.05
    assert "range test" in words(contrasts_section(result, study))


def test_a_pair_is_not_claimed_unless_its_measure_survives_the_correction_for_measures():
    study = study_of(frame(40, measures=list("abcdefghijkl"), effect=0, correlation=0, seed=1))
    result = analysis.contrasts(study)
    assert result.table["p"].min() < 0.05
    assert not result.table["claimed"].any()
    assert "rated above" not in words(contrasts_section(result, study))


def test_the_ordinal_section_counts_only_the_pairs_that_both_models_tested():
    table = frame(measures=["trust"])
    study = study_of(table.assign(trust=table["trust"].clip(upper=4).mask(table["condition"] == "C", 5)))
    text = words(ordinal_section(analysis.ordinal(study), analysis.contrasts(study), study))
    assert "1 of the 3 pairs" in text
    assert "every pair" not in text


def test_the_bound_on_large_problems_errs_towards_fewer_degrees_of_freedom(monkeypatch):
    study = study_of(frame(600, "ABCDEF", ["trust"], groups=[(3, 6)]))
    exact = analysis.contrasts(study)
    monkeypatch.setattr("analysis.stats.estimators.sandwich._MOST_OPERATIONS", 0)
    bounded = analysis.contrasts(study)
    for ratio in (bounded.table["df"] / exact.table["df"], bounded.omnibus["df2"] / exact.omnibus["df2"]):
        assert ratio.between(0.97, 1).all()


def test_pairs_with_few_degrees_of_freedom_get_bonferronis_correction():
    table = frame(7, "ABCD", ["trust"], effect=0.7)
    first, *_, last = by_condition(table)
    paired = stats.ttest_rel(first, last)
    row = analysis.contrasts(study_of(table)).table.iloc[2]
    assert row["p"] == pytest.approx(6 * paired.pvalue)  # four conditions make six pairs
    assert row["ci_low"] == pytest.approx(paired.confidence_interval(1 - 0.05 / 6).low)


def test_two_strays_do_not_decide_a_comparison_of_people_who_always_answer_alike():
    people = frame(200, "AB", ["trust"], groups=[(1, 2)], effect=0.8)
    strays = people[people["condition"] == "A"][:2].assign(condition="B", trust=lambda rows: rows["trust"] - [0.1, 0.2])
    table = pd.concat([people.loc[people.index.repeat(4)], strays])
    means = people.groupby("condition")["trust"].mean()
    row = analysis.contrasts(study_of(table, scale=(0, 5))).table.iloc[0]
    assert row["estimate"] == pytest.approx(means["A"] - means["B"], abs=0.02)
    assert row["claimed"]


def test_the_ordinal_model_has_the_degrees_of_freedom_of_the_linear_one():
    # One person's many ratings weigh little where people differ, and much where they are taken for independent.
    table = frame(30, "AB", ["trust"], groups=[(1, 2)], icc=0.6)
    table = table.loc[table.index.repeat([40, *[3] * 29])]
    table["trust"] = (table["trust"] + np.random.default_rng(0).integers(-1, 2, len(table))).clip(1, 5)
    study = study_of(table)
    assert analysis.ordinal(study).table["df"][0] == pytest.approx(analysis.contrasts(study).table["df"][0], rel=0.05)


@pytest.mark.parametrize("blank", [0, 15])
@pytest.mark.parametrize("trials", [1, 10])
def test_a_fixed_order_is_found_in_long_blocks_and_with_blank_positions(trials, blank):
    table = pd.concat([frame(60, "AB", ["trust"], seed=seed) for seed in range(trials)], ignore_index=True)
    table["position"] = table.groupby(["participant", "condition"]).cumcount() + trials * (table["condition"] == "B")
    table["position"] = table["position"].mask(table["participant"].isin(table["participant"].unique()[:blank]))
    result = analysis.contrasts(study_of(table, position="position"))
    first, second = (answers.mean() for answers in by_condition(table))
    assert result.fixed_order
    assert result.table["estimate"][0] == pytest.approx(first - second)


def test_a_condition_with_infinite_odds_is_named_and_the_others_stand():
    table = frame()
    # Everyone gives C the top answer, which nobody gives to A or B.
    table["trust"] = table["trust"].clip(upper=4).mask(table["condition"] == "C", 5)
    result = analysis.ordinal(study_of(table))
    assert result.table.query("measure == 'trust'")[["a", "b"]].to_numpy().tolist() == [["A", "B"]]
    assert '"C" lie wholly to one side' in result.notes[0]
