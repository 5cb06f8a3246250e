"""Who to ask, who sees what, and the whole way from ratings to a report."""

import datetime as dt
import re

import numpy as np
import pandas as pd
import pytest
from helpers import contents, run, write
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import genome, tastes

import analysis
from analysis import InputError

CHOICES = ["--choose", "3:A,B,C,D", "--choose", "1:E,F"]


def test_the_selection_rule_by_hand():
    def rated(user, items, day):
        return [(user, item, 4, day) for item in items]

    ratings = [
        *rated("kept", "abc", "2022-12-31 23:59"),
        *rated("kept", "d", "2020-01-01"),
        *rated("kept", "e", "2019-12-31"),  # too old
        *rated("also", "abd", "2022-01-01"),
        ("also", "a", 1, "2022-06-01"),  # a changed rating
        *rated("rarely in", "abc", "2022-06-01"),
        *rated("rates little", "ab", "2022-06-01"),
        *rated("rates little", "c", "2021-12-31"),
    ]
    logins = [(user, "2022-05-05") for user in ("kept", "also", "rates little") * 2]
    logins += [("rarely in", "2022-05-05"), ("rarely in", "2023-01-01")]
    tables = (
        pd.DataFrame(ratings, columns=["user", "item", "rating", "time"]),
        pd.DataFrame(logins, columns=["user", "time"]),
    )
    chosen = analysis.select(*tables, until=dt.date(2022, 12, 31), logins_over=1, ratings_over=2, min_item_ratings=2)
    assert chosen.steps.iloc[:, 1:].to_numpy().tolist() == [[4, 5, 14], [3, 5, 11], [2, 5, 8], [2, 4, 7], [2, 3, 6]]
    assert chosen.people["participant"].tolist() == ["also", "kept"]
    assert chosen.ratings["rating"][0] == 1
    already_rated = chosen.already_rated.groupby("user")["item"].agg("".join)
    assert already_rated.to_dict() == {"also": "abd", "kept": "abcde"}
    with pytest.raises(InputError, match=r"Nobody is left.*over 12 logins"):
        analysis.select(*tables)
    for absurd in ({"years": 5000}, {"until": dt.date(9999, 12, 31)}):
        with pytest.raises(InputError, match="year"):
            analysis.select(*tables, **absurd)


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
    groups = [(k, [f"g{g}c{c}" for c in range(k + more)]) for g, (k, more) in enumerate(sizes)]
    choose = [f"{k}:{','.join(group)}" for k, group in groups]
    first = analysis.assign(range(people), choose, seed=seed)
    both = analysis.assign(range(people + 17), choose, seed=seed, extend=first)
    assert_balanced(first, groups)
    assert_balanced(both, groups)
    pd.testing.assert_frame_equal(both[: len(first)].astype(str), first.astype(str))


def test_the_seed_settles_the_assignment_and_the_order_of_people_does_not():
    first, backwards, other = (
        analysis.assign(people, seed=seed) for people, seed in ((range(30), 1), (range(29, -1, -1), 1), (range(30), 2))
    )
    assert first.equals(backwards)
    assert not first.equals(other)


def test_an_assignment_is_never_overwritten_but_can_be_extended(tmp_path):
    people = write(tmp_path / "people.csv", "user_id,mail\n007,a\n7,b\n-x,c\n")
    out = tmp_path / "a.csv"
    run("assign", people, *CHOICES, "--out", out)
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
    run("assign", people, "--choose", "2:A,B,C", "--batch", 3, "--out", tmp_path / "new.csv")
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


def export(survey, contacts, answer):
    """What Qualtrics would export for the questionnaire, with its three header rows."""
    questions = re.findall(r"\[\[ID:(\w+)\]\]\n(.+)\n\[\[Choices\]\]\n((?:.+\n){5})", survey)
    columns = {
        "Status": "IP Address",
        "Finished": "True",
        "Progress": 100,
        "participant": contacts["participant"],
        "wishes": "",
    }
    columns |= {tag: np.array(choices.splitlines())[answer(tag) - 1] for tag, _, choices in questions}
    table = pd.DataFrame(columns)
    wording = {tag: text for tag, text, _ in questions}
    header = [[wording.get(name, name) for name in table], [f'{{"ImportId":"{name}"}}' for name in table]]
    return pd.concat([pd.DataFrame(header, columns=table.columns), table])


def test_the_whole_way_from_ratings_to_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    ratings = tastes(200, 80, 30)
    write(tmp_path / "log.csv", ratings)
    write(tmp_path / "logins.csv", ratings[["user", "time"]].query("user <= 150"))
    write(
        tmp_path / "movies.csv",
        pd.DataFrame({"movieId": range(1, 81), "title": [f"=<b>Film {n}" for n in range(1, 81)]}),
    )
    write(
        tmp_path / "users.csv",
        pd.DataFrame({"user": range(1, 201), "mail": [f"{n}@example.org" for n in range(1, 201)]}),
    )
    write(tmp_path / "genome.csv", genome())
    steps = [
        "select log.csv logins.csv --out chosen",
        "recommend log.csv chosen/people.csv --models popular,als,pure-svd",
        "assign chosen/people.csv --choose 2:als,pure-svd --choose 1:popular --out assignment.csv",
        "kit assignment.csv lists.csv --titles movies.csv --contacts users.csv --ratings log.csv --genome genome.csv",
    ]
    for step in steps:
        done = run(*step.split())
        assert done.status == 0, done.err
    kit = contents(tmp_path / "kit")
    contacts = pd.read_csv("kit/contacts.csv")
    assert len(contacts) == 150
    assert contacts["Email"][0] == f"{contacts['participant'][0]}@example.org"
    del kit["shown-lists.csv"]
    assert not any(re.search(rb"pure-svd|popular|<b>Film", content) for content in kit.values())
    assert run(*steps[-1].split()).status == 2  # a kit may have been sent out already

    # People answer what their page shows: they know the films that are rated often, and they like the lists of als.
    lists = pd.read_csv("lists.csv")
    raters = ratings["item"].value_counts()
    by_als = lists[lists["model"] == "als"].groupby("user")["item"].agg(list)

    def answer(tag):
        if tag == "attention":  # the first ten choose "Agree" where they are told to choose "Disagree"
            return np.where(contacts.index < 10, 4, 2)
        level = np.full(len(contacts), 3.0)
        if tag[-1].isdigit():
            shown = contacts[f"list_{tag[-1]}"].str.findall(r"Film (\d+)").map(lambda items: list(map(int, items)))
            fame = shown.map(lambda items: np.log(raters[items]).mean())
            liked = shown.to_numpy() == by_als[contacts["participant"]].to_numpy()
            level += {"novelty": (fame - fame.mean()) / fame.std(), "overall": 0.8 * liked}.get(tag[:-2], 0)
        return np.rint(level + rng.normal(0, 0.7, len(level))).clip(1, 5).astype(int)

    write(tmp_path / "kit" / "responses.csv", export(kit["questionnaire-qualtrics.txt"].decode(), contacts, answer))
    (tmp_path / "lists.csv").unlink()  # the kit has its own copy
    assert len(analysis.load_study("kit/study.toml").participants) == 140
    assert run("report", "kit/study.toml", "--only", "contrasts,perception,preferences", "--jobs", 1).status == 0
    pairs = pd.read_csv("reports/kit/tables/contrasts.csv").query("measure == 'satisfaction'")
    assert ((pairs["p"] < 0.05) == (pairs["a"] == "als")).all()
    assert pairs.query("a == 'als'")["estimate"].mean() == pytest.approx(0.8, abs=0.2)
    within = pd.read_csv("reports/kit/tables/perception.csv").query("kind == 'within'").set_index("y")
    assert within["claimed"].to_dict() == {"novelty": True, "diversity": False, "serendipity": False}
    assert within["estimate"]["novelty"] > 0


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
