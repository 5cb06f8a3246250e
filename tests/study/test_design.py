"""What a study knows of its design: factors, stray rows, trials, and scores with skipped items."""

import numpy as np
import pandas as pd
import pytest
from helpers import frame, run, study_file, study_of
from hypothesis import given
from hypothesis import strategies as st

from analysis import InputError
from analysis.study.model import Scale
from analysis.study.model.composite import composite_score

KEEP_FIRST = {"repeat_submissions": "keep-first"}
NAN = np.nan


def between_with_a_stray():
    """The first person comes back, and is given another condition."""
    table = frame(90, groups=[(1, 3)])
    other = "B" if table["condition"][0] == "A" else "A"
    return pd.concat([table, table[:1].assign(condition=other)], ignore_index=True)


def trials(repeats=4):
    return pd.concat([frame(20, "AB", seed=seed).assign(position=seed) for seed in range(repeats)])


def test_factors_keep_their_levels_and_know_whether_they_vary_within_people():
    table = frame(20, ["before", "after"])
    table["group"] = np.where(table["participant"] < "who0011", "a / b", "control")
    study = study_of(table, condition=["group", "condition"], measures=["trust"])
    group, time = study.factors
    assert group.name == "group"
    assert group.levels == ("a / b", "control")
    assert not group.within
    assert time.name == "condition"
    assert time.levels == ("before", "after")
    assert time.within
    cells = zip(group.level_of_condition, time.level_of_condition, strict=True)
    assert tuple(f"{group.levels[i]} / {time.levels[j]}" for i, j in cells) == study.conditions


def test_one_person_in_two_conditions_leaves_the_design_between_people():
    study = study_of(between_with_a_stray())
    assert study.design == "between subjects (1 person rated more than one condition)"
    assert "keep-first" in " ".join(study.audit.notes)
    assert "keep-first" in " ".join(study.audit.candidates)


def test_keep_first_removes_the_strays_second_row():
    table = between_with_a_stray()
    kept = study_of(table, exclude=KEEP_FIRST).table
    pd.testing.assert_frame_equal(kept, study_of(table[:-1]).table)


def test_the_terminal_names_a_stray_and_the_report_does_not(tmp_path):
    path = study_file(tmp_path, between_with_a_stray())
    done = run("report", path, "--out", tmp_path / "out", "--only", "descriptives")
    assert "who0001x" in done.out
    assert "who0001x" not in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_trials_are_not_offered_for_removal():
    audit = study_of(trials()).audit
    assert "repeat_submissions" not in " ".join([*audit.candidates, *audit.notes])


def test_a_rule_that_would_throw_trials_away_is_refused_and_its_remedy_works():
    with pytest.raises(InputError, match="look like trials"):
        study_of(trials(), exclude=KEEP_FIRST)
    table = trials()
    resubmitted = pd.concat([table, table[table["participant"] == "who0001x"]])
    assert len(study_of(resubmitted, exclude=KEEP_FIRST, position="position").table) == len(table)


def test_a_skipped_item_counts_at_its_expected_answer():
    # The second item lies 2 below the first. Row 3 fills it with 3 - 2, and row 4 the first with 4 + 2, cut to 5.
    items = np.array([[4, 5, 3, NAN, NAN], [2, 3, NAN, 4, NAN]])
    np.testing.assert_allclose(composite_score(items, Scale(1, 5)), [3, 4, 2, 4.5, NAN])


def test_items_that_are_never_answered_together_keep_their_difference():
    items = np.array([[5, 4, NAN, NAN], [NAN, NAN, 2, 1]])
    np.testing.assert_allclose(composite_score(items, Scale(1, 5)), [5, 4, 2, 1])


@given(st.lists(st.tuples(*[st.sampled_from([1.0, 2, 3, 4, 5, NAN])] * 3), min_size=1, max_size=15))
def test_complete_rows_keep_their_mean_and_every_score_is_on_the_scale(rows):
    answers = np.array(rows)
    scores = composite_score(list(answers.T), Scale(1, 5))
    complete = ~np.isnan(answers).any(axis=1)
    np.testing.assert_array_equal(scores[complete], answers[complete].mean(axis=1))
    np.testing.assert_array_equal((scores >= 1) & (scores <= 5), ~np.isnan(answers).all(axis=1))


def test_a_measure_that_was_asked_in_one_condition_stays_with_its_rows():
    table = frame(30, "AB", ["trust", "clarity"])
    table["clarity"] = table["clarity"].mask(table["condition"] == "A")
    study = study_of(table)
    assert study.table.groupby("condition")["clarity"].count().tolist() == [0, 30]


def test_a_measure_that_stands_on_each_persons_first_row_was_asked_once():
    table = frame(30, "AB", ["trust", "literacy"])
    table["literacy"] = table["literacy"].where(table["position"] == 1)
    assert study_of(table).measures["literacy"].per_person


def test_with_trials_the_remedy_for_a_stray_names_the_position_too():
    table = between_with_a_stray()
    study = study_of(table.loc[table.index.repeat(3)].assign(trust=lambda rows: np.arange(len(rows)) % 5 + 1))
    assert "`position`" in study.audit.notes[0]
