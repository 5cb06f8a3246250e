"""Descriptives, the design check, preferences and classical tests on awkward designs and degenerate answers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of
from scipy import stats

import analysis
from analysis import Unsupported
from analysis.report.document import Paragraph, Table, plain
from analysis.report.sections.preferences import preferences_section
from analysis.stats.analyses.classical import classical_left_out
from analysis.stats.analyses.descriptives import answer_counts
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.mean import fit_mean
from analysis.stats.model.inference import estimate_coefficients
from analysis.study.model import Scale

pytestmark = pytest.mark.filterwarnings("error")


def long_table(**measures):
    """Each measure is a matrix with a row per person and a column per condition."""
    matrices = {name: np.array(values, float) for name, values in measures.items()}
    person, condition = np.indices(next(iter(matrices.values())).shape).reshape(2, -1)
    design = pd.DataFrame({"participant": person, "condition": np.array(list("ABCDEFGH"))[condition]})
    return design.assign(**{name: values.ravel() for name, values in matrices.items()})


def answers(*shape, seed=0):
    return np.random.default_rng(seed).integers(1, 6, shape).astype(float)


def between_with_trials(skipped_by=3):
    """30 people in A or B rate three turns each, and give "overall" and "wish" once. One also strays into B."""
    people = pd.DataFrame({"participant": range(30), "condition": ["A", "B"] * 15})
    people[["overall", "wish"]] = answers(30, 2)
    people.loc[skipped_by, "overall"] = np.nan
    table = pd.concat([people, people, people, people[:1].assign(condition="B")]).assign(turn=answers(91, seed=1))
    study = study_of(table, measures=["turn", "overall"], preferences={"overall": {"level": "wish"}})
    return study, people[1:].dropna()


def text_of(section):
    return " ".join(plain(block.text) for block in section.blocks if isinstance(block, Paragraph))


# Means and distributions


@pytest.mark.parametrize("sizes", [[1, 1], [40, 1], [3, 3, 3], [50, 9, 1, 1, 2, 1]])
def test_the_closed_form_of_the_mean_is_least_squares_on_a_constant(sizes):
    person = np.repeat(np.arange(len(sizes)), sizes)
    values = np.random.default_rng(0).normal(size=len(person))
    ours = fit_mean(values, person)
    general = fit_least_squares(np.ones((len(person), 1)), values, person)
    for fits in ((ours, general), (ours.model_based(), general.model_based())):
        closed_form, by_matrices = (pd.DataFrame(estimate_coefficients(fit, 0).columns()) for fit in fits)
        pd.testing.assert_frame_equal(closed_form, by_matrices, check_dtype=False, rtol=1e-7)


def test_a_mean_of_items_counts_at_the_nearest_point_and_a_half_at_both():
    assert answer_counts(np.array([1, 1.4, 1.5, 2.6, 5]), Scale(1, 5)) == {1: 2.5, 2: 0.5, 3: 1, 4: 0, 5: 1}


def test_a_long_scale_is_counted_in_eleven_bands():
    counts = answer_counts(np.array([0, 4, 6, 15, 100]), Scale(0, 100))
    assert counts == dict.fromkeys(range(0, 101, 10), 0) | {0: 2, 10: 1.5, 20: 0.5, 100: 1}


def test_a_mean_without_an_interval_is_listed_with_the_reason():
    trust = answers(6, 3)
    trust[:, 0] = 4
    trust[1:, 1] = np.nan
    result = analysis.descriptives(study_of(long_table(trust=trust)))
    assert result.table["ci_low"].notna().tolist() == [False, False, True]
    assert result.left_out == (
        'There is no interval for "trust for B": only one person answered.',
        'There is no interval for "trust for A": the answers do not vary between people.',
    )


# A measure that was asked once


def test_between_people_a_measure_asked_once_is_described_by_condition():
    study, people = between_with_trials()
    result = analysis.descriptives(study)
    ours = result.table.query("measure == 'overall'").set_index("condition")
    for condition, values in people.groupby("condition")["overall"]:
        expected = [len(values), values.mean(), values.std(), *stats.ttest_1samp(values, 0).confidence_interval()]
        assert ours.loc[condition, ["n", "mean", "sd", "ci_low", "ci_high"]].tolist() == pytest.approx(expected)
    (reason,) = result.left_out
    assert '"overall" leave out 1 person' in reason
    assert reason in result.notes


def test_a_stray_who_gave_no_answer_is_not_said_to_be_left_out():
    study, _ = between_with_trials(skipped_by=0)
    assert analysis.descriptives(study).left_out == ()


def test_between_people_a_measure_asked_once_has_cells_gaps_and_a_rank_test():
    study, people = between_with_trials()
    in_a, in_b = (rows for _, rows in people.groupby("condition"))

    cells = analysis.design(study).table.query("measure == 'overall'")
    assert cells[["condition", "n", "gaps"]].to_numpy().tolist() == [["A", 14, 0], ["B", 14, 1]]
    assert cells["ceiling"].tolist() == [(rows["overall"] == 5).mean() for rows in (in_a, in_b)]

    preferred = analysis.preferences(study)
    paired = [stats.ttest_rel(rows["overall"], rows["wish"]).pvalue for rows in (in_a, in_b)]
    assert preferred.gaps["p"].tolist() == pytest.approx(paired)
    assert "leave out 1 person" in preferred.left_out[0]

    (test,) = analysis.classical_tests(study).itertuples()
    assert test.measure == "overall"
    assert test.people == 28
    assert test.p == pytest.approx(stats.kruskal(in_a["overall"], in_b["overall"]).pvalue)
    (reason,) = classical_left_out(study)
    assert '"turn"' in reason
    assert "people gave several" in reason


def test_within_people_a_measure_asked_once_has_the_condition_all():
    overall, wish = answers(2, 12, 1).repeat(2, axis=2)
    table = long_table(trust=answers(12, 2, seed=1), overall=overall, wish=wish)
    asked = {"trust": {"level": "wish"}, "overall": {"level": "wish"}}
    study = study_of(table, measures=["trust", "overall"], preferences=asked)
    preferred = analysis.preferences(study)
    for rows in (analysis.descriptives(study).table, analysis.design(study).table, preferred.gaps):
        assert rows[["condition", "n"]].to_numpy().tolist() == [["A", 12], ["B", 12], ["all", 12]]
    assert preferred.gaps["p"][2] == pytest.approx(stats.ttest_rel(overall[:, 0], wish[:, 0]).pvalue)
    assert len(preferred.plot_gaps().axes) == 2
    (reason,) = classical_left_out(study)
    assert '"overall"' in reason
    assert "one answer per person" in reason


# The design check


def test_a_stray_does_not_make_a_comparison_within_people():
    result = analysis.design(between_with_trials()[0])
    assert result.overlap.to_numpy().tolist() == [
        ["A", "A", 15, ""],
        ["A", "B", 1, "between people"],
        ["B", "B", 16, ""],
    ]
    assert "Every pair of conditions can be compared only between people" in result.notes[0]
    assert "leaves out the 1 person who rated several" in result.notes[1]


def test_a_long_chain_of_conditions_is_linked_from_end_to_end():
    trust = answers(7, 8)
    trust[~(np.eye(7, 8, dtype=bool) | np.eye(7, 8, 1, dtype=bool))] = np.nan
    compared = analysis.design(study_of(long_table(trust=trust))).overlap.query("a == 'A'")["compared"]
    assert compared.tolist() == ["", "within people", *["through other conditions"] * 6]


def test_a_condition_that_nobody_rated_cannot_be_compared():
    study = replace(study_of(frame(10, "AB")), conditions=("A", "B", "Z"))
    assert analysis.design(study).overlap.query("a == 'A'")["compared"].tolist() == ["", "within people", "not at all"]


def test_the_order_of_a_few_ratings_is_not_judged():
    study = study_of(long_table(trust=answers(15, 2), position=[[1, 2]] * 15), position="position")
    assert "order" not in " ".join(analysis.design(study).notes)


@pytest.mark.parametrize(("a_first", "unbalanced"), [(20, False), (28, False), (32, True), (40, True)])
def test_an_unbalanced_order_is_stated_without_advice(a_first, unbalanced):
    position = [[1, 2]] * a_first + [[2, 1]] * (40 - a_first)
    study = study_of(long_table(trust=answers(40, 2), position=position), position="position")
    notes = " ".join(analysis.design(study).notes)
    assert ("The order was unbalanced" in notes) == unbalanced
    assert "covariates" not in notes


@pytest.mark.parametrize(("in_b", "unbalanced"), [(15, False), (16, True)])
def test_sizes_are_unbalanced_above_three_to_two(in_b, unbalanced):
    table = pd.DataFrame({"participant": range(10 + in_b), "condition": ["A"] * 10 + ["B"] * in_b, "trust": 3})
    assert (f"from 10 to {in_b} ratings" in " ".join(analysis.design(study_of(table)).notes)) == unbalanced


def test_an_end_is_crowded_above_two_answers_in_five():
    trust = np.transpose([[5, 5, 3, 3, 3], [5, 5, 5, 3, 3], [1, 1, 1, 3, 3], [5, 5, 5, 5, np.nan]])
    ceiling, floor = analysis.design(study_of(long_table(trust=trust))).notes[-2:]
    assert ceiling.endswith('the highest possible on "trust for B".')
    assert floor.endswith('the lowest possible on "trust for C".')
    short_scale = study_of(long_table(trust=trust.clip(max=3)), scale=(1, 3))
    assert "may hide" not in " ".join(analysis.design(short_scale).notes)


# Classical tests


def test_a_few_stray_rows_do_not_block_the_rank_test():
    people = frame(40, measures=["trust"], groups=[(1, 3)])
    in_two_conditions = people[:1].assign(condition="A" if people["condition"][0] != "A" else "B")
    twice_in_one = people[1:2].assign(trust=people["trust"][1] % 5 + 1)
    table = pd.concat([people, in_two_conditions, twice_in_one])
    (test,) = analysis.classical_tests(study_of(table)).itertuples()
    means = (
        table[table["participant"] != people["participant"][0]].groupby(["condition", "participant"])["trust"].mean()
    )
    expected = stats.kruskal(*(means[condition] for condition in "ABC"))
    assert test.statistic == pytest.approx(expected.statistic)
    assert test.people == 39


def test_a_rating_given_twice_is_averaged_and_two_conditions_need_no_correction():
    trust = answers(12, 2)
    table = long_table(trust=trust)
    study = study_of(pd.concat([table, table[:1].assign(trust=1)]))
    trust[0, 0] = (trust[0, 0] + 1) / 2
    paired = stats.ttest_rel(*trust.T)
    anova = analysis.classical_tests(study).iloc[0]
    assert anova[["statistic", "df1", "df2", "p", "p_corrected", "epsilon", "people"]].tolist() == pytest.approx(
        [paired.statistic**2, 1, 11, paired.pvalue, paired.pvalue, 1, 12]
    )
    assert classical_left_out(study) == ()


def test_each_measure_without_a_classical_test_is_listed_with_the_reason():
    whole = answers(8, 3)
    holed = whole.copy()
    few = whole.copy()
    holed[0, 0] = few[3:] = np.nan
    shifted = whole[:, :1] / 3 + [1.1, 1.2, 1.3]
    study = study_of(long_table(whole=whole, holed=holed, too=holed[::-1], few=few, shifted=shifted))
    tests = analysis.classical_tests(study)
    assert tests[["measure", "test"]].to_numpy().tolist() == [
        ["whole", "repeated-measures ANOVA"],
        ["whole", "Friedman"],
        ["shifted", "Friedman"],
    ]
    reasons = classical_left_out(study)
    beginnings = [
        'There is no classical test of "holed", "too": it needs a complete design',
        'There is no classical test of "few": it needs at least 5 people, and more people than conditions',
        'There is no repeated-measures ANOVA of "shifted": the conditions differ by the same amounts',
    ]
    assert all(reason.startswith(words) for reason, words in zip(reasons, beginnings, strict=True)), reasons


def test_between_people_a_measure_of_one_condition_is_listed():
    table = frame(20, groups=[(1, 3)])
    study = study_of(table.assign(trust=table["trust"].where(table["condition"] == "A")))
    assert classical_left_out(study) == (
        'There is no classical test of "trust": fewer than two conditions have answers.',
    )


def test_without_any_classical_test_there_is_no_list_of_omissions():
    assert classical_left_out(study_of(frame(20, groups=[(2, 3)]))) == ()
    assert classical_left_out(study_of(frame(20, conditions="A"))) == ()


# Preferences


def preference_study(people, **columns):
    matters, wish = answers(2, people, 1, seed=2).repeat(2, axis=2)
    table = long_table(trust=answers(people, 2), matters=matters, wish=wish).assign(**columns)
    return study_of(table, measures=["trust"], preferences={"trust": {"importance": "matters", "level": "wish"}})


@pytest.mark.parametrize(("people", "tested"), [(4, False), (5, True)])
def test_a_test_of_preferences_needs_five_people(people, tested):
    study = preference_study(people)
    result = analysis.preferences(study)
    for table in (result.differences, result.gaps):
        assert table["difference"].notna().all()
        assert (table[["ci_low", "ci_high", "p", "p_holm"]].notna() == tested).all(axis=None)
    section = preferences_section(result, study)
    assert ("paired tests" in section.method) == tested
    assert len(section.left_out) == (0 if tested else 2)
    assert all(reason.startswith("preferences: ") and "fewer than 5 people" in reason for reason in section.left_out)


def test_many_trials_by_four_people_are_still_four_people():
    table = long_table(trust=answers(20, 2)).assign(participant=lambda rows: rows["participant"] % 4, wish=3)
    gaps = analysis.preferences(study_of(table, measures=["trust"], preferences={"trust": {"level": "wish"}})).gaps
    assert gaps["n"].tolist() == [20, 20]
    assert gaps["p"].isna().all()


def test_preferences_that_cannot_be_compared_are_listed():
    study = preference_study(8, matters=5, wish=3)
    constant = analysis.preferences(study)
    assert any('on "trust": the difference is the same for everyone' in reason for reason in constant.left_out)
    assert preferences_section(constant, study).method.startswith("Ratings were compared")

    unanswered = analysis.preferences(preference_study(8, matters=np.nan))
    assert unanswered.left_out[0] == 'Nobody gave the importance of "trust".'

    table = long_table(trust=answers(8, 2)).assign(wish=lambda rows: rows["participant"])
    asked = {"trust": {"level": "wish", "scale": (0, 10)}}
    other_scale = analysis.preferences(study_of(table, measures=["trust"], preferences=asked))
    assert other_scale.gaps.empty
    assert "another scale" in other_scale.left_out[0]


def test_a_sentence_on_preferences_needs_the_corrected_test():
    differences = {"up": [1, 2] * 5, "down": [-1, -2] * 5, "weak": [1] * 4 + [0] * 6, "none": [1, -1] * 5}
    table = pd.DataFrame({"participant": range(10), "condition": "A", "wish": 3, **dict.fromkeys(differences, 3)})
    for name, difference in differences.items():
        table[f"{name}_matters"] = 3 + np.array(difference)
    asked = {name: {"importance": f"{name}_matters", "level": "wish"} for name in differences}
    study = study_of(table, measures=list(differences), preferences=asked)
    result = analysis.preferences(study)
    assert result.differences["p"][2] < 0.05 < result.differences["p_holm"][2]
    section = preferences_section(result, study)
    shown = [block for block in section.blocks if isinstance(block, Table)][1]
    assert ["weak", "10", "0.40", "[0.03, 0.77]", ".074"] in shown.rows  # twice the paired t test's .037
    text = text_of(section)
    assert "above the preferred level for up." in text
    assert "below the preferred level for down." in text
    assert "importance, the order in this sample was up (M = 4.50), weak (M = 3.40), none" in text


# Degenerate answers


NAN = np.nan
DEGENERATE = {
    "one answer": [[3]],
    "one person": [[1, 2, 3]],
    "two people": [[1, 2], [4, 2]],
    "constant": [[3, 3, 3]] * 6,
    "constant between people": [[3, NAN], [NAN, 3]] * 3,
    "tied within people": [[n, n, n] for n in (1, 2, 3, 4, 5)],
    "the same for everyone": [[1, 2, 4]] * 6,
    "two conditions alike": [[n, n, 6 - n] for n in (1, 2, 3, 4, 5, 5)],
    "one answer differs": [[3, 3, 3]] * 5 + [[3, 3, 4]],
    "mostly missing": [[NAN, NAN, NAN]] * 5 + [[2, NAN, NAN], [NAN, NAN, 4]],
}


@pytest.mark.parametrize("trust", DEGENERATE.values(), ids=DEGENERATE)
def test_degenerate_answers_raise_no_warning_and_no_test_is_undefined(trust):
    table = long_table(trust=trust).assign(position=np.nan, wish=3, matters=lambda rows: rows["participant"] % 2 + 1)
    asked = {"trust": {"importance": "matters", "level": "wish"}}
    study = study_of(table, measures=["trust"], position="position", preferences=asked)
    analysis.descriptives(study)
    analysis.design(study)
    preferences_section(analysis.preferences(study), study)
    classical_left_out(study)
    try:
        tests = analysis.classical_tests(study)
    except Unsupported:
        return
    assert np.isfinite(tests[["statistic", "p", "effect_size"]]).all(axis=None)
