"""What users stored with the first release still opens, whole, and gives that release's values."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import run, write

import analysis

STORED = Path(__file__).with_name("stored_version_1")


@pytest.fixture(scope="module")
def study():
    return analysis.load_study(STORED / "study.toml")


def test_the_study_file_and_its_lists_give_the_same_table(study):
    released = pd.read_csv(STORED / "tidy.csv").drop(columns=["participant", "simulated"], errors="ignore")
    pd.testing.assert_frame_equal(
        study.table[list(released)], released, check_dtype=False, check_categorical=False, atol=1e-6
    )


def test_the_coding_table_gives_the_same_counts(study):
    released = pd.read_csv(STORED / "themes.csv")
    counted = analysis.themes(study).table
    assert counted[["code", "people"]].to_numpy().tolist() == released[["code", "people"]].to_numpy().tolist()


def test_the_assignment_can_be_extended_and_keeps_its_rows(tmp_path):
    assignment = Path(shutil.copy(STORED / "assignment.csv", tmp_path))
    people = write(tmp_path / "people.csv", "participant\n001\n013\n")
    assert run("assign", people, "--choose", "2:popular,sc", "--out", assignment, "--extend").status == 0
    extended = pd.read_csv(assignment, dtype=str)
    assert extended[:-2].equals(pd.read_csv(STORED / "assignment.csv", dtype=str))
    assert list(extended["participant"][-2:]) == ["013", "013"]


def test_the_lists_can_be_evaluated(tmp_path):
    done = run("offline", STORED / "simulated-ratings.csv", "--lists", STORED / "lists.csv", "--out", tmp_path / "out")
    assert done.status == 0
    assert set(pd.read_csv(tmp_path / "out" / "tables" / "list_metrics.csv")["model"]) == {"popular", "sc"}
