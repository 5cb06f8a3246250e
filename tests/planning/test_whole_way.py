"""Every step from a log of ratings to a report, with simulated people who answer the survey."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import contents, run, write
from synthetic import genome, tastes

import analysis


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
            if tag[:-2] == "novelty":
                level += (fame - fame.mean()) / fame.std()
            elif tag[:-2] == "overall":
                level += 0.8 * liked
        return np.rint(level + rng.normal(0, 0.7, len(level))).clip(1, 5).astype(int)

    write(tmp_path / "kit" / "responses.csv", export(kit["questionnaire-qualtrics.txt"].decode(), contacts, answer))
    (tmp_path / "lists.csv").unlink()  # the kit has its own copy
    assert len(analysis.load_study("kit/study.toml").participants) == 150 - 10  # those who failed the check are out
    assert run("report", "kit/study.toml", "--only", "contrasts,perception,preferences", "--jobs", 1).status == 0
    pairs = pd.read_csv("reports/kit/tables/contrasts.csv").query("measure == 'satisfaction'")
    assert ((pairs["p"] < 0.05) == (pairs["a"] == "als")).all()
    assert pairs.query("a == 'als'")["estimate"].mean() == pytest.approx(0.8, abs=0.2)
    within = pd.read_csv("reports/kit/tables/perception.csv").query("kind == 'within'").set_index("y")
    assert within["claimed"].to_dict() == {"novelty": True, "diversity": False, "serendipity": False}
    assert within["estimate"]["novelty"] > 0
