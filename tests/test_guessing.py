"""`recstudy init`, and a report straight from the responses."""

import pandas as pd
import pytest
from helpers import frame, run, write

import analysis
from analysis import InputError
from analysis.example import EXAMPLE


def renamed(**names):
    return frame(30).drop(columns="position").rename(columns={"participant": "worker_id", "condition": "model"} | names)


def test_a_file_that_settles_everything_runs_and_states_its_guesses(tmp_path):
    done = run("report", write(tmp_path / "r.csv", renamed()), "--out", tmp_path / "out", "--only", "descriptives")
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert done.status == 0
    for guess in ("worker_id", "The scale runs from 1 to 5", "none is reversed"):
        assert guess in done.out
        assert guess in page


@pytest.mark.parametrize(
    ("change", "key", "decision"),
    [
        (lambda table: table.assign(system=table["model"].str.lower()), "condition", '"model"'),
        (lambda table: table.assign(user=table["worker_id"]), "participant", '"worker_id"'),
        (lambda table: table.assign(trust=table["trust"].mask(table.index == 3, -1)), "missing", "[-1]"),
        (lambda table: table.assign(trust=table["trust"] - 1), "scale", "[0, 5]"),
    ],
)
def test_a_doubt_stops_the_run_and_is_marked_in_the_draft(tmp_path, change, key, decision):
    responses, draft = write(tmp_path / "r.csv", change(renamed())), tmp_path / "drafts" / "study.toml"
    with pytest.raises(InputError, match=f"recstudy init(.|\n)*{key} = "):
        analysis.load_study(responses)
    assert run("init", responses, "--out", draft).status == 0
    undecided = run("check", draft)
    assert (undecided.status, f"{key} is still to be decided" in undecided.err) == (2, True)
    write(draft, draft.read_text("utf-8").replace('"DECIDE"', decision))
    assert len(analysis.load_study(draft).table) == 90


def test_a_wide_layout_is_recognised(tmp_path):
    long = renamed()
    wide = long.pivot(index="worker_id", columns="model")
    wide.columns = map("_".join, wide.columns)
    studies = [analysis.load_study(write(tmp_path / "r.csv", table)) for table in (wide.reset_index(), long)]
    pd.testing.assert_frame_equal(studies[0].table, studies[1].table)


def test_repeated_pages_ask_for_the_assignment():
    with pytest.raises(InputError, match=r"come 4 times(.|\n)*\[assignment\]"):
        analysis.load_study(EXAMPLE / "simulated-responses.csv")


def test_init_never_overwrites(tmp_path):
    done = run("init", write(tmp_path / "r.csv", renamed()), "--out", write(tmp_path / "study.toml", "mine"))
    assert (done.status, (tmp_path / "study.toml").read_text()) == (2, "mine")


def guessed(folder, **columns):
    return analysis.load_study(write(folder / "r.csv", pd.DataFrame(columns)))


@pytest.mark.parametrize(
    ("name", "cells", "key"),
    [
        ("Experimental condition", "AABB", "condition"),
        ("treatment", "1122", "condition"),
        ("Survey participant", "abab", "participant"),
        ("ease", ["1 - Hard", "2", "5 - Easy", "6 - Don't know"], "missing"),
    ],
)
def test_a_column_that_would_change_the_result_is_asked_about(tmp_path, name, cells, key):
    with pytest.raises(InputError, match=f"For example: {key} = "):
        guessed(tmp_path, trust=[1, 2, 4, 5], **{name: list(cells)})


def test_raters_are_people(tmp_path):
    study = guessed(tmp_path, rater=[1, 1, 2, 2], trust=[1, 2, 4, 5])
    assert (study.participants, list(study.measures)) == (("1", "2"), ["trust"])


SEVEN = ["Strongly disagree", "Disagree", "Somewhat agree", "Agree"]
FIVE = ["Never", "Rarely", "Often", "Always"]


def test_words_that_fit_five_points_and_their_neighbours_seven_are_asked_about(tmp_path):
    with pytest.raises(InputError, match='"trust" fit both 5 and 7'):
        guessed(tmp_path, ease=SEVEN, trust=["Agree", "Disagree"] * 2)


def test_a_labelled_end_point_gives_an_item_its_own_scale(tmp_path):
    study = guessed(tmp_path, ease=[1, 3, 6, 7], trust=["1 - Not at all", "2", "4", "5 - Extremely"])
    assert [measure.scale.high for measure in study.measures.values()] == [7, 5]


def test_a_wide_measure_keeps_its_own_scale(tmp_path):
    study = guessed(tmp_path, trust_A=[1, 3, 6, 7], trust_B=[1, 2, 3, 4], novelty_A=FIVE, novelty_B=FIVE)
    assert sorted(set(study.table["novelty"])) == [1, 2, 4, 5]
