"""Means and distributions, and every description of a measure that was asked once or of degenerate answers."""

import numpy as np
import pandas as pd
import pytest
from helpers import study_of
from scipy import stats
from small_studies import answers, between_with_trials, long_table

import analysis
from analysis import Unsupported
from analysis.report.sections.preferences import preferences_section
from analysis.stats.analyses.classical import classical_left_out
from analysis.stats.analyses.descriptives import answer_counts
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.mean import fit_mean
from analysis.stats.model.inference import estimate_coefficients
from analysis.study.model import Scale

pytestmark = pytest.mark.filterwarnings("error")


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
