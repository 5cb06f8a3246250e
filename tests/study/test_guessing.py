"""`recstudy init`, and a report straight from the responses."""

import numpy as np
import pandas as pd
import pytest
import tomli_w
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
        (lambda table: table.assign(user=table.index // 6), "participant", '"worker_id"'),
        (lambda table: table.assign(trust=table["trust"].mask(table.index == 3, -1)), "missing", "[-1]"),
        (lambda table: table.assign(trust=table["trust"] - 1), "scale", "[0, 5]"),
    ],
)
def test_a_doubt_stops_the_run_and_is_marked_in_the_draft(tmp_path, change, key, decision):
    responses = write(tmp_path / "r.csv", change(renamed()))
    draft = tmp_path / "drafts" / "study.toml"
    with pytest.raises(InputError, match=f"recstudy init(.|\n)*{key} = "):
        analysis.load_study(responses)
    assert run("init", responses, "--out", draft).status == 0
    undecided = run("check", draft)
    assert undecided.status == 2
    assert f"{key} is still to be decided" in undecided.err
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
    assert done.status == 2
    assert (tmp_path / "study.toml").read_text() == "mine"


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
    assert study.participants == ("1", "2")
    assert list(study.measures) == ["trust"]


SEVEN = ["Strongly disagree", "Disagree", "Somewhat agree", "Agree"]
FIVE = ["Never", "Rarely", "Often", "Always"]


def test_words_that_fit_five_points_and_their_neighbours_seven_are_asked_about(tmp_path):
    with pytest.raises(InputError, match=r'words of "trust" fit 7 or .*5'):
        guessed(tmp_path, ease=[*SEVEN, "Neutral"], trust=["Agree", "Disagree"] * 2 + ["Agree"])


def test_a_labelled_end_point_gives_an_item_its_own_scale(tmp_path):
    study = guessed(tmp_path, ease=[1, 3, 6, 7], trust=["1 - Not at all", "2", "4", "5 - Extremely"])
    assert [measure.scale.high for measure in study.measures.values()] == [7, 5]


def test_a_wide_measure_keeps_its_own_scale(tmp_path):
    words = ["Strongly disagree", "Disagree", "Neutral", "Strongly agree"]
    study = guessed(tmp_path, trust_A=[1, 3, 6, 7], trust_B=[1, 2, 3, 4], novelty_A=words, novelty_B=words)
    assert sorted(set(study.table["novelty"])) == [1, 2, 3, 5]


def with_people(**columns):
    """Thirty people who rate two models, with both ends of the scale in use."""
    return renamed().query("model != 'C'").reset_index(drop=True).assign(**columns)


def asked(folder, table):
    with pytest.raises(InputError, match="does not settle everything") as refusal:
        analysis.load_study(write(folder / "r.csv", table))
    return str(refusal.value)


ROWS = np.arange(60)
SPREAD = np.random.default_rng(0).permutation(ROWS) ** 2 // 601  # 0 to 5, unevenly


@pytest.mark.parametrize(
    ("cells", "example"),
    [
        (SPREAD + 1, "scale = [1, 6]"),
        (SPREAD.clip(0, 3) + 1, "scale = [1, 4]"),
        (np.where(ROWS == 7, 6, SPREAD.clip(0, 4) + 1), "missing = [6]"),
        (np.array([1, 2, 4, 5, 6, 7])[ROWS * 7 % 6], "scale = [1, 7]"),
        (SPREAD * 17 + ROWS % 9 + 2, "scale = [0, 100]"),
        (np.array(["Strongly disagree", "Disagree", "Agree", "Strongly agree"])[SPREAD % 4], "scale = [1, 4]"),
        (np.array(["AO01", "AO02", "AO03"])[SPREAD % 3], 'labels = ["AO01", "AO02", "AO03"]'),
        (np.array(["1 - Strongly agree", "2 - Agree", "5 - Strongly disagree"])[SPREAD % 3], "reverse = true"),
    ],
    ids=["six", "four", "slip", "skipped-code", "slider", "forced-choice", "codes", "backward"],
)
def test_a_scale_that_the_answers_do_not_settle_is_asked_for(tmp_path, cells, example):
    assert example in asked(tmp_path, with_people(trust=cells))


def test_five_points_beside_seven_are_asked_about(tmp_path):
    trust = np.resize([1, 2, 3, 4, 2, 3, 4, 3, 2, 3, 4, 3, 2, 3, 5], 60)  # a 5 is too rare to be known as the top
    table = pd.DataFrame({"trust": trust, "Q9": np.random.default_rng(1).integers(1, 8, 60)})
    assert "does not settle their scale" in asked(tmp_path, table)


@pytest.mark.parametrize(
    ("cells", "question"),
    [
        (["Never", "Rarely", "Often", "Always"], "how many were offered"),
        (["Low", "Medium", "High"], "how many were offered"),
        (["1 - Very trustworthy", "2", "3", "4", "5 - Not at all trustworthy"], "numbers and the words disagree"),
        (["1 = sehr gut", "2", "3", "4", "5", "6 = ungenügend"], "numbers and the words disagree"),
        (["1 - Strongly disagree", "2", "3", "4", "5 - Strongly agree", "6 - I did not use it"], "lie off the scale"),
    ],
    ids=["four-frequencies", "three-degrees", "backward-ends", "school-grades", "point-beyond-the-end"],
)
def test_words_that_could_be_scored_in_two_ways_are_asked_about(tmp_path, cells, question):
    assert question in asked(tmp_path, with_people(trust=np.resize(cells, 60)))


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("ranking", ["by score", "by date"]),
        ("explanation", ["shown", ""]),
        ("Was an explanation shown?", ["Yes", "No"]),
    ],
)
def test_a_condition_under_an_unexpected_header_is_asked_about(tmp_path, header, cells):
    table = with_people(model=np.resize(cells, 60)).rename(columns={"model": header})
    assert f'did the study vary: "{header}"' in asked(tmp_path, table)


def test_numbers_that_people_copied_from_a_card_are_asked_about(tmp_path):
    cards = np.repeat(np.arange(101, 131), [1, 2, 3] * 10)
    table = pd.DataFrame({"Please write the number on your card": cards, "trust": SPREAD})
    assert "identifies the person" in asked(tmp_path, table)


@pytest.mark.parametrize(
    "words",
    [
        "Trifft überhaupt nicht zu, Trifft eher nicht zu, Weder noch, Trifft eher zu, Trifft voll und ganz zu",
        "Muy en desacuerdo, En desacuerdo, Ni de acuerdo ni en desacuerdo, De acuerdo, Muy de acuerdo",
        "Pas du tout d’accord, Plutôt pas d'accord, Neutre, Plutot d'accord, Tout à fait d'accord",
        "Discordo totalmente, Discordo, Não concordo nem discordo, Concordo, Concordo totalmente",
        "非常不同意, 不同意, 有点不同意, 一般, 有点同意, 同意, 非常同意",
    ],
)
def test_agreement_in_other_languages(tmp_path, words):
    points = words.split(", ")
    study = guessed(tmp_path, participant=range(len(points)), trust=points)
    assert study.table["trust"].tolist() == list(range(1, len(points) + 1))


def test_a_user_adds_a_language(tmp_path):
    points = ["Zeer oneens", "Oneens", "Beetje oneens", "Neutraal", "Beetje eens", "Eens", "Zeer eens"]
    keys = [
        "strongly_disagree",
        "disagree",
        "somewhat_disagree",
        "neutral",
        "somewhat_agree",
        "agree",
        "strongly_agree",
    ]
    dutch = write(tmp_path / "nl.toml", tomli_w.dumps({"agreement": dict(zip(keys, points, strict=True))}))
    responses = write(tmp_path / "r.csv", pd.DataFrame({"participant": range(7), "trust": points[::-1]}))
    assert run("init", responses, "--language", dutch, "--out", tmp_path / "study.toml").status == 0
    dutch.unlink()  # the study file must stand alone
    assert analysis.load_study(tmp_path / "study.toml").table["trust"].tolist() == [7, 6, 5, 4, 3, 2, 1]


def test_counts_and_bookkeeping_are_no_measures_and_none_becomes_the_goal(tmp_path):
    table = with_people(clicks=SPREAD.clip(1, 5), batch=ROWS // 20 + 1).drop(columns="satisfaction")
    study = analysis.load_study(write(tmp_path / "r.csv", table))
    assert list(study.measures) == ["trust", "novelty"]
    assert study.goal == ""
    done = run("report", tmp_path / "r.csv", "--out", tmp_path / "out", "--only", "contrasts,paths,impact,advice")
    assert done.status == 0
    assert done.out.count("The study has no goal") == 1


def test_every_column_is_accounted_for_in_the_draft_and_in_check(tmp_path):
    table = with_people(age=30 + ROWS // 2, remark=[f"note {row} here" for row in ROWS], blank="")
    assert run("init", write(tmp_path / "r.csv", table), "--out", tmp_path / "study.toml").status == 0
    drafted = (tmp_path / "study.toml").read_text("utf-8").partition("What becomes of each column")[2]
    checked = run("check", tmp_path / "study.toml").out.partition("What became of each column")[2]
    for account in (drafted, checked):
        assert [name for name in table if f'"{name}"' not in account] == []
        assert 'Not used (it is empty): "blank"' in account


def test_a_mixed_design_in_a_wide_file_keeps_its_group_and_the_order_of_times(tmp_path):
    table = pd.DataFrame({"condition": list("AB") * 30, "trust_post": SPREAD % 5 + 1, "trust_pre": ROWS * 7 % 5 + 1})
    study = analysis.load_study(write(tmp_path / "r.csv", table))
    assert study.conditions == ("A / pre", "A / post", "B / pre", "B / post")
    assert study.design == "2 (between) × 2 (within)"


def test_two_factors_in_the_headers(tmp_path):
    rng = np.random.default_rng(0)
    names = [f"{what}_{style}_{when}" for what in ("trust", "ease") for style in "AB" for when in ("pre", "post")]
    study = guessed(tmp_path, **{name: rng.integers(1, 6, 30) for name in names})
    assert list(study.measures) == ["trust", "ease"]
    assert study.design == "2 (within) × 2 (within)"


def test_ranks_are_no_ratings(tmp_path):
    ranks = np.random.default_rng(0).permuted(np.tile(np.arange(1, 6), (60, 1)), axis=1)
    table = pd.DataFrame(ranks, columns=[f"Q4_{option}" for option in range(1, 6)]).assign(trust=SPREAD % 5 + 1)
    assert list(analysis.load_study(write(tmp_path / "r.csv", table)).measures) == ["trust"]
