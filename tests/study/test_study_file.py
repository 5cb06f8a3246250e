"""The study file's rules: its keys, what was asked once, exclusions and the audit."""

import pandas as pd
import pytest
from helpers import frame, load, study_of, write

import analysis
from analysis import InputError

RESPONSES = """
participant,condition,trust,fun,check,done,seconds,openness
ann,A,4,2,blue,yes,300,4
ann,B,2,5,,yes,300,4
bob,A,5,1,red,yes,300,4
bob,B,5,2,,yes,300,4
cyd,A,3,3,blue,yes,300,3.75
cyd,B,3,3,,yes,300,3.75
dan,A,1,2,blue,no,300,4
eve,A,1,2,Blue,yes,0:00:20,4
fay,A,1,2,,yes,300,3.5
gil,A,1,2,blue,yes,300,5
gil,A,4,4,blue,yes,300,5
"""
MEASURES = 'trust = "trust"\nfun = "fun"'
EVERYONE = {"ann", "bob", "cyd", "dan", "eve", "fay", "gil"}
RULES = {
    "bob": 'attention = { check = "blue" }',
    "cyd": "straight_lining = true",
    "dan": 'unfinished = { done = "yes" }',
    "eve": 'min_seconds = 60\nduration = "seconds"',
    "fay": "[subgroup]\nopenness = { min = 3.75 }",
}


def test_no_rule_applies_unless_declared_but_candidates_are_named(tmp_path):
    study = load(tmp_path, RESPONSES, MEASURES)
    assert set(study.participants) == EVERYONE
    hints = " ".join(study.audit.candidates)
    for key in ("straight_lining = true", "repeat_submissions", "attention = "):
        assert key in hints


@pytest.mark.parametrize("person", RULES)
def test_each_rule_removes_its_person(tmp_path, person):
    study = load(tmp_path, RESPONSES, MEASURES, f"[exclude]\n{RULES[person]}")
    assert EVERYONE - set(study.participants) == {person}


@pytest.mark.parametrize(("rule", "trust"), [("keep-first", [1]), ("keep-last", [4])])
def test_repeat_submissions(tmp_path, rule, trust):
    table = load(tmp_path, RESPONSES, MEASURES, f'[exclude]\nrepeat_submissions = "{rule}"').table
    assert len(table) == 10
    assert table.query("participant == 'gil'")["trust"].tolist() == trust


def test_the_counts_add_up(tmp_path):
    rules = "\n".join(['[exclude]\nrepeat_submissions = "keep-first"', *RULES.values()])
    audit = load(tmp_path, RESPONSES, MEASURES, rules).audit
    assert [(out.rows, out.people) for out in audit.left_out] == [(1, 0), (1, 1), (2, 1), (1, 1), (2, 1), (1, 1)]
    assert audit.rows_read == 11
    assert audit.rows_analysed == 3


def test_a_rule_that_removes_everyone_is_an_error(tmp_path):
    with pytest.raises(InputError, match="No response is left"):
        load(tmp_path, RESPONSES, MEASURES, "[subgroup]\nopenness = { min = 9 }")


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"measures": 'trust = "trsut"'}, 'no column "trsut". Did you mean "trust"'),
        ({"keys": "mising = [9]"}, 'responses: the key "mising" is unknown. Did you mean "missing"'),
        ({"more": "[path]\nmodel = ''"}, 'Did you mean "paths"'),
        ({"top": 'goal = "trusty"'}, 'not a measure. Did you mean "trust"'),
        ({"measures": 'trust = { items = ["trust"], reverse = ["fun"] }'}, "not one of its columns"),
        ({"measures": "trust = “trust”"}, "straight quotation marks"),
        ({"measures": 'trust = { items = "trust", scale = [5, 1] }'}, r"\[lowest, highest\]"),
        ({"more": '[preferences]\ntrusts = { level = "fun" }'}, 'Did you mean "trust"'),
        ({"file": "response.csv"}, 'does not exist. Did you mean "responses.csv"'),
    ],
)
def test_a_mistake_names_the_nearest_remedy(tmp_path, parts, message):
    write(tmp_path / "responses.csv", RESPONSES)
    with pytest.raises(InputError, match=message):
        load(tmp_path, **parts)


def test_the_preferred_level_of_a_reversed_measure_must_state_its_direction():
    table = frame().assign(wish=2)
    measures = {"novelty": {"items": "novelty", "reverse": True}}
    with pytest.raises(InputError, match=r"reverse = \[\]"):
        study_of(table, measures=measures, preferences={"novelty": {"level": "wish"}})
    for reverse, level in ([], 2), (["wish"], 4):
        study = study_of(table, measures=measures, preferences={"novelty": {"level": "wish", "reverse": reverse}})
        assert set(study.table["novelty_level"]) == {level}


def test_a_measure_that_is_constant_within_people_was_asked_once():
    table = frame(measures=["trust", "fun", "satisfaction"])
    study = study_of(table.assign(satisfaction=table.groupby("participant")["satisfaction"].transform("first")))
    assert study.goal == "fun"
    assert analysis.descriptives(study).table.query("measure == 'satisfaction'")["n"].tolist() == [60]
    assert set(analysis.contrasts(study).table["measure"]) == {"trust", "fun"}
    assert analysis.correlations(study).table.query("kind == 'within'")["y"].tolist() == ["fun"]


def test_a_measure_is_the_mean_of_its_items_after_reversal(tmp_path):
    text = "participant,condition,a,b\nann,A,5,2\nbob,A,1,3\n"
    assert load(tmp_path, text, 'm = { items = ["a", "b"], reverse = ["b"] }').table["m"].tolist() == [4.5, 2]


def test_an_item_that_runs_against_its_measure_is_pointed_out_and_not_reversed():
    table = frame()
    study = study_of(table.assign(trust=6 - table["trust"]), measures={"all": ["novelty", "satisfaction", "trust"]})
    assert any('"trust" runs against the rest' in note for note in study.audit.notes)
    assert not any(item.reversed for item in study.measures["all"].items)


def test_irregular_wide_names(tmp_path):
    write(tmp_path / "r.csv", "Q4,Q9\n1,5\n2,\n")
    text = '[responses]\nfile = "r.csv"\nscale = [1, 5]\n[measures]\nq = { by_condition = { A = "Q4", B = "Q9" } }'
    table = analysis.descriptives(analysis.load_study(write(tmp_path / "s.toml", text))).table
    assert table[["condition", "n", "mean"]].to_numpy().tolist() == [["A", 2, 1.5], ["B", 1, 5]]


@pytest.mark.parametrize(
    ("design", "words"),
    [
        ({}, "within subjects, complete"),
        ({"groups": [(2, 3)]}, "within subjects, incomplete"),
        ({"groups": [(1, 3)]}, "between subjects"),
        ({"conditions": "A"}, "one condition"),
    ],
)
def test_the_design_is_found(design, words):
    assert study_of(frame(**design)).design.startswith(words)


def test_a_study_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        study_of(frame()).measures["trust"].values[0] = 1


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"keys": 'conditions = ["A", "a"]'}, 'conditions: "a" is listed twice'),
        ({"keys": 'labels = ["low", "some", "some", "much", "all"]'}, 'labels: "some" is listed twice'),
        ({"keys": 'encoding = "hex"'}, "is unknown"),
        ({"file": "x" * 300}, "Check the path|does not exist"),
    ],
)
def test_values_that_cannot_be_meant(tmp_path, parts, message):
    write(tmp_path / "responses.csv", "participant,condition,trust\nann,A,4")
    with pytest.raises(InputError, match=message):
        load(tmp_path, **parts)


def test_a_lone_fraction_is_pointed_out():
    study = analysis.Study.from_frame(pd.DataFrame({"trust": [*"1234512345", "1,2"]}), measures=["trust"], scale=(1, 5))
    assert "not whole numbers" in " ".join(study.audit.notes)


def test_five_words_scored_like_their_neighbours_seven_are_pointed_out():
    five = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    table = pd.DataFrame({"trust": [*five, "Agree", "Agree"], "ease": [*five, "Somewhat agree", "Somewhat disagree"]})
    study = analysis.Study.from_frame(table, measures=list(table), scale=(1, 7))
    assert 'to "trust" are the words of a 5-point scale' in " ".join(study.audit.notes)
