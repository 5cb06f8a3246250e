"""Who sees what: assignments are balanced, repeatable and can be extended."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import run, write
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from analysis import InputError

CHOICES = ["--choose", "3:A,B,C,D", "--choose", "1:E,F"]


def assert_balanced(table, groups):
    counts = pd.crosstab(table["condition"], table["position"])
    assert not table.duplicated(["participant", "condition"]).any()
    assert np.ptp(counts.to_numpy(), axis=1).max() <= 4
    for k, group in groups:
        assert np.ptp(counts.reindex(group, fill_value=0).sum(axis=1)) <= 1
        assert set(table["condition"].isin(group).groupby(table["participant"]).sum()) == {k}


def test_the_papers_assignment(tmp_path):
    people = write(tmp_path / "people.txt", "\n".join(f"u{n}" for n in range(3537)))
    assert run("assign", people, *CHOICES, "--out", tmp_path / "a.csv").status == 0
    table = pd.read_csv(tmp_path / "a.csv")
    groups = [(3, list("ABCD")), (1, list("EF"))]
    assert list(table) == ["participant", "position", "condition", "batch"]
    assert table.groupby("batch")["participant"].nunique().tolist() == [500] * 7 + [37]
    for part in (table, table[table["batch"] == 1]):
        assert_balanced(part, groups)
    seen = pd.crosstab(table["participant"], table["condition"])
    pairs = (seen.T @ seen).to_numpy()
    assert np.ptp(pairs[np.triu_indices(4, 1)]) <= 1
    assert np.ptp(pairs[:4, 4:]) <= 4


@given(
    st.lists(st.tuples(st.integers(1, 4), st.integers(0, 3)), min_size=1, max_size=3),
    st.integers(1, 150),
    st.integers(0, 99),
)
@settings(max_examples=30)
def test_any_design_is_balanced_also_when_extended(sizes, people, seed):
    groups = []
    for number, (shown, not_shown) in enumerate(sizes):
        groups.append((shown, [f"g{number}c{member}" for member in range(shown + not_shown)]))
    choose = [f"{k}:{','.join(group)}" for k, group in groups]
    first = analysis.assign(range(people), choose, seed=seed)
    both = analysis.assign(range(people + 17), choose, seed=seed, extend=first)
    assert_balanced(first, groups)
    assert_balanced(both, groups)
    pd.testing.assert_frame_equal(both[: len(first)].astype(str), first.astype(str))


def test_the_seed_settles_the_assignment_and_the_order_of_people_does_not():
    first = analysis.assign(range(30), seed=1)
    backwards = analysis.assign(range(29, -1, -1), seed=1)
    other = analysis.assign(range(30), seed=2)
    assert first.equals(backwards)
    assert not first.equals(other)


def test_an_assignment_is_never_overwritten_but_can_be_extended(tmp_path):
    people = write(tmp_path / "people.csv", "user_id,mail\n007,a\n7,b\n-x,c\n")
    out = tmp_path / "a.csv"
    assert run("assign", people, *CHOICES, "--out", out).status == 0
    before = out.read_bytes()
    write(people, "user_id\n007\n7\n-x\nnew\n")
    for options in (
        CHOICES,
        ["--choose", "2:A,B,C,D", "--choose", "2:E,F", "--extend"],
        ["--choose", "5:A,B", "--extend"],
    ):
        assert run("assign", people, *options, "--out", out).status == 2
        assert out.read_bytes() == before
    assert run("assign", people, *CHOICES, "--out", out, "--extend").status == 0
    assert re.fullmatch(rb"(new,\d,\w,2\n){4}", out.read_bytes().removeprefix(before))


# Version 0.1.0 wrote these rows for 2:A,B,C in batches of three, and added the last four when it was extended.
STORED = "participant,position,condition,batch\n007,1,A,1\n007,2,B,1\n'=x,1,B,1\n'=x,2,C,1\nb7,1,C,1\nb7,2,A,1\n"
STORED += "ann,1,C,2\nann,2,B,2\n"
ADDED = "new1,1,A,3\nnew1,2,C,3\nnew2,1,B,3\nnew2,2,A,3\n"


def test_a_stored_assignment_is_made_and_extended_as_the_first_release_did(tmp_path):
    people = write(tmp_path / "people.csv", "participant\n007\nann\nb7\n=x\n")
    assert run("assign", people, "--choose", "2:A,B,C", "--batch", 3, "--out", tmp_path / "new.csv").status == 0
    assert (tmp_path / "new.csv").read_text() == STORED

    stored = write(tmp_path / "stored.csv", STORED)
    write(people, "participant\n007\nann\nb7\n=x\nnew1\nnew2\n")
    assert run("assign", people, "--choose", "2:A,B,C", "--extend", "--out", stored).status == 0
    assert stored.read_text() == STORED + ADDED


@pytest.mark.parametrize("rows", ["a,1,A\na,2,B\nb,1,A\n", "a,1,A\na,1,B\n", "a,1,A\nb,2,B\nc,1,A\nc,2,B\n"])
def test_an_assignment_with_a_missing_or_repeated_position_is_refused(tmp_path, rows):
    damaged = write(tmp_path / "a.csv", "participant,position,condition\n" + rows)
    with pytest.raises(InputError, match="one row for each position"):
        analysis.assign(["z9"], "2:A,B", extend=damaged)


@pytest.mark.parametrize(
    "text", ["p1\np2\n", "code\np1\np2\n", "Panel 2026\n\nparticipant\np1\np2\n", "ID,age\np1,3\np2,4\n"]
)
def test_a_list_of_people_loses_and_gains_nobody(tmp_path, text):
    assert set(analysis.assign(write(tmp_path / "people.csv", text))["participant"]) == {"p1", "p2"}


def test_a_blank_id_is_named(tmp_path):
    with pytest.raises(InputError, match="is missing"):
        analysis.assign(write(tmp_path / "people.csv", "id,age\np1,3\n,4\n"))


def test_a_bare_list_of_names_is_ambiguous(tmp_path):
    with pytest.raises(InputError, match='"ann" may be a header or a person'):
        analysis.assign(write(tmp_path / "people.csv", "ann\nbob\n"))


@pytest.mark.parametrize("people", ["participant\np1\nn/a\n", "id,age\nNULL,3\np2,4\n", "p1\np2\n-\n"])
def test_a_missing_identifier_is_no_person(tmp_path, people):
    with pytest.raises(InputError, match="stands for a missing identifier"):
        analysis.assign(write(tmp_path / "people.csv", people))


def test_names_and_initials_that_look_missing_are_people():
    assert set(analysis.assign(["Nan", "NA", "Bob"])["participant"]) == {"Nan", "NA", "Bob"}
