"""`recstudy init` on a terminal: it asks what the file leaves open, and ends with a study file that runs."""

import os
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from helpers import converse, run, write

import analysis

RNG = np.random.default_rng(0)
ZEST = ["Flat", "Slightly zesty", "Very zesty", "Extremely zesty"]
ZESTY = RNG.integers(0, 4, 60)
ODD = pd.DataFrame(
    {
        "who": np.repeat([f"k{number}x" for number in range(30)], 2),
        "screen": ["grid", "feed"] * 30,
        "zest": np.array(ZEST)[ZESTY],
        "trust": np.r_[-9, RNG.integers(1, 7, 59)],
        "clicks": RNG.poisson(3, 60),
    }
)
# The person, the factor, the count, the scale of trust, the order of the words, the code -9, and the goal.
REPLIES = ["who", "1", "1", "1 6", "2 3 4 1", "", "trust"]


def test_the_answers_become_the_study(tmp_path):
    study, shown = converse(write(tmp_path / "r.csv", ODD), *REPLIES)
    assert 'screen: "feed" (30), "grid" (30)' in shown
    assert len(study.participants) == 30
    assert study.conditions == ("feed", "grid")
    assert study.goal == "trust"
    assert study.table["zest"].mean() == pytest.approx(ZESTY.mean() + 1)
    assert study.table["trust"].mean() == pytest.approx(ODD["trust"][1:].mean())
    assert study.measures["clicks"].kind == "count"


def test_a_reply_that_does_not_fit_is_asked_for_again(tmp_path):
    replies = ["7", "who", "1", "1", "6 1", "1-6", "2 2 3", "2 3 4 1", "", "trust"]
    study, shown = converse(write(tmp_path / "r.csv", ODD), *replies)
    assert shown.count("That does not fit") == 3
    assert study.measures["trust"].scale.high == 6


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
def test_a_real_terminal_is_asked_without_an_option(tmp_path):
    keyboard, terminal = os.openpty()
    os.write(keyboard, "".join(f"{reply}\n" for reply in REPLIES).encode())
    command = [sys.executable, "-c", "from analysis.cli import main; main()", "init", write(tmp_path / "r.csv", ODD)]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, cwd=tmp_path) as process:
        os.close(terminal)
        with suppress(OSError):  # Linux's way to say that the command has closed its terminal
            while os.read(keyboard, 4096):
                pass
    os.close(keyboard)
    assert process.returncode == 0
    assert analysis.load_study(tmp_path / "study.toml").goal == "trust"


def test_without_a_terminal_the_draft_marks_the_questions(tmp_path):
    done = run("init", write(tmp_path / "r.csv", ODD), "--out", tmp_path / "study.toml")
    text = (tmp_path / "study.toml").read_text("utf-8")
    assert done.status == 0
    for key in ("participant", "condition", "zest.labels", "scale", "missing"):
        assert f'\n{key} = "DECIDE"' in text


def test_a_file_without_ratings_gets_its_kinds_and_stimulus(tmp_path):
    table = pd.DataFrame(
        {
            "worker": np.repeat(np.arange(12), 6),
            "model": np.repeat(list("AB") * 6, 6),
            "task": np.tile([f"t{number}" for number in range(6)], 12),
            "correct": RNG.choice(["TRUE", "FALSE"], 72),
            "seconds": RNG.gamma(3, 9, 72).round(2),
        }
    )
    study, _ = converse(write(tmp_path / "r.csv", table), "task", "all", "1")
    assert [measure.kind for measure in study.measures.values()] == ["binary", "duration"]
    assert len(study.stimulus.levels) == 6


def test_a_mistyped_word_is_given_its_point(tmp_path):
    words = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree", "Agre", "No idea"]
    table = pd.DataFrame({"participant": range(7), "trust": words})
    study, _ = converse(write(tmp_path / "r.csv", table), "No idea", "4")
    assert study.table["trust"].tolist() == [1, 2, 3, 4, 5, 4]


PAGES = "Your code,Trust?,Trust?\nann,1,5\nbob,2,4\ncyd,3,5\n"


def test_pages_with_an_assignment(tmp_path):
    rows = "ann,1,A\nann,2,B\nbob,1,B\nbob,2,A\ncyd,1,A\ncyd,2,B\n"
    assignment = write(tmp_path / "who.csv", "participant,position,condition\n" + rows)
    study, shown = converse(write(tmp_path / "r.csv", PAGES), "1", "nowhere.csv", str(assignment), "1")
    assert "does not exist" in shown
    assert study.table["Trust?"].tolist() == [1, 5, 4, 2, 3, 5]


def test_pages_in_a_fixed_order_as_conditions_or_stimuli(tmp_path):
    as_conditions, _ = converse(write(tmp_path / "a.csv", PAGES), "2")
    as_stimuli, _ = converse(write(tmp_path / "b.csv", PAGES), "3")
    assert as_conditions.table.groupby("condition")["Trust?"].sum().to_dict() == {"page 1": 6, "page 2": 14}
    assert as_stimuli.table.groupby("stimulus")["Trust?"].sum().to_dict() == {"1": 6, "2": 14}


def test_blocks_that_a_randomiser_showed_become_conditions(tmp_path):
    answers = RNG.integers(1, 6, (40, 4)).astype(float)
    answers[:20, 2:] = answers[20:, :2] = np.nan
    table = pd.DataFrame(answers, columns=["Q1", "Q2", "Q5", "Q6"])
    study, _ = converse(write(tmp_path / "r.csv", table), "", "")
    assert study.design == "between subjects"
    assert study.table.groupby("condition")["Q2"].mean().tolist() == pytest.approx(table[["Q2", "Q6"]].mean().tolist())
