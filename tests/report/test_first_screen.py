"""The report's opening says who leads, on how many people, and what a hypothesis was about."""

import numpy as np
import pandas as pd
from helpers import study_of
from wording import words

import analysis
from analysis.report.sections.data import data_section
from analysis.report.sections.findings import findings_section
from analysis.report.sections.hypotheses import hypotheses_section
from analysis.stats.analyses.findings import correct_together

HIGH = [4, 5, 3, 4] * 8  # a mean of 4
LOW = [2, 3, 1, 2] * 8


def between(answers, **keys):
    rows = [(condition, answer) for condition, own in answers.items() for answer in own]
    table = pd.DataFrame(rows, columns=["condition", "satisfaction"])
    table = table.assign(participant=table.index, trust=np.resize([2, 4], len(table)))
    return study_of(table, measures=["trust", "satisfaction"], **keys)


def opening(study):
    compared = analysis.contrasts(study)
    claims = correct_together(study, {"contrasts": compared.table})
    return words(findings_section(claims, study, frozenset(), compared))


def test_a_tie_has_no_single_leader():
    assert "A shared the highest estimated mean with B: 4.00" in opening(between({"A": HIGH, "B": HIGH, "C": LOW}))


def test_a_higher_mean_that_cannot_be_tested_is_not_hidden():
    text = opening(between({"A": [5, 5, 4, 5], "B": HIGH * 3, "C": LOW * 3}))
    assert "B had the highest estimated mean among the conditions that could be tested: 4.00" in text
    assert "too few answers to test A (4.75)" in text


def test_those_without_an_answer_on_the_goal_are_counted_apart():
    text = opening(between({"A": HIGH, "B": LOW, "C": [np.nan] * 10}))
    assert "There is no estimate for C." in text
    assert "come from 74 people, of whom 64 gave an answer on satisfaction" in text


def test_a_path_hypothesis_names_its_variables_and_the_reference():
    study = between(
        {"A": HIGH, "B": LOW},
        paths={"model": "satisfaction ~ condition"},
        hypotheses={"H1": {"path": "satisfaction ~ condition[B]"}},
    )
    text = words(hypotheses_section(analysis.hypotheses(study), study, None))
    assert "the path from condition (B against A) to satisfaction is not zero" in text


def test_a_supported_interaction_says_which_way_it_goes():
    cells = {("expert", "long"): HIGH, ("expert", "short"): LOW, ("novice", "long"): LOW, ("novice", "short"): HIGH}
    rows = [(*cell, answer) for cell, answers in cells.items() for answer in answers]
    table = pd.DataFrame(rows, columns=["group", "style", "satisfaction"])
    study = analysis.Study.from_frame(
        table,
        condition=["group", "style"],
        scale=(1, 5),
        measures=["satisfaction"],
        hypotheses={"H1": {"measure": "satisfaction", "effect": "group:style"}},
    )
    text = words(hypotheses_section(analysis.hypotheses(study), study, analysis.contrasts(study)))
    assert "With style at long, expert was rated above novice by 2.00 points" in text
    assert "With style at short, novice was rated above expert by 2.00 points" in text


def test_a_path_hypothesis_has_its_people_counted():
    study = between(
        {"A": HIGH, "B": [*LOW, np.nan, np.nan]},
        paths={"model": "satisfaction ~ trust", "missing": "listwise"},
        hypotheses={"H1": {"path": "satisfaction ~ trust"}},
    )
    assert "The path model behind H1 rests on 64 of the 66 people." in words(data_section(study))


def all_clicked_in_a(**keys):
    table = pd.DataFrame({"condition": ["A"] * 25 + ["B"] * 25, "clicked": [1] * 35 + [0] * 15})
    measures = {"clicked": {"items": "clicked", "kind": "binary"}}
    return analysis.Study.from_frame(table, condition="condition", measures=measures, **keys)


def test_a_rate_of_everyone_is_explained_beside_its_estimate():
    assert "The observed rate of clicked was 100% for A." in opening(all_clicked_in_a())


def test_a_rate_of_everyone_is_explained_beside_a_hypothesis():
    study = all_clicked_in_a(hypotheses={"H1": {"measure": "clicked", "higher": "A", "lower": "B"}})
    section = hypotheses_section(analysis.hypotheses(study), study, analysis.contrasts(study))
    assert "The observed rate of clicked was 100% for A." in words(section)


def test_every_measure_in_the_summary_has_a_size():
    spread = np.resize([0.9, 1.1], 32)
    table = pd.DataFrame(
        {"condition": np.repeat(["A", "B", "C"], 32), "satisfaction": HIGH * 3, "trust": HIGH + LOW * 2}
    )
    table["seconds"] = np.concatenate([10 * spread, 20 * spread, 60 * spread])
    measures = {"trust": "trust", "seconds": {"items": "seconds", "kind": "duration"}, "satisfaction": "satisfaction"}
    study = analysis.Study.from_frame(table, condition="condition", scale=(1, 5), measures=measures)
    assert "C took longer than A and B, with a ratio of up to 6.00" in opening(study)


def test_one_hypothesis_gets_a_narrow_figure():
    study = between({"A": HIGH, "B": LOW}, hypotheses={"H1": {"measure": "satisfaction", "higher": "A", "lower": "B"}})
    assert analysis.hypotheses(study).plot().get_figwidth() < 4


def test_a_path_that_the_condition_explains_says_why_its_p_is_large():
    table = pd.DataFrame({"condition": np.repeat(["A", "B"], 32), "satisfaction": HIGH + LOW})
    table["trust"] = [4, 4, 4, 5] * 8 + [2, 2, 2, 1] * 8  # unrelated to satisfaction within a condition
    study = study_of(
        table.assign(participant=table.index),
        paths={"model": "satisfaction ~ trust"},
        hypotheses={"H1": {"path": "satisfaction ~ trust"}},
    )
    assert "larger than the interval suggests" in words(hypotheses_section(analysis.hypotheses(study), study, None))
