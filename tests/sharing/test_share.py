"""`recstudy share`: the folder gives the same results, R agrees with them, and no file is replaced."""

import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, contents, frame, needs, run, study_file, study_of
from surveys import KINDS, TRUST, assert_same_results, everything, experiment, read, trials

import analysis
from analysis import Study

EXAMPLES = ["example", "example-factorial"]
FILES = {"data.csv", "codebook.csv", "study.toml", "check.R", "results.csv", "README.txt"}


def check_in_r(folder):
    # With a larger first heap, R collects less garbage while it loads its packages.
    environment = os.environ | {"LC_ALL": "C", "R_NSIZE": "3M", "R_VSIZE": "200M"}
    return subprocess.run(["Rscript", "check.R"], cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module", params=EXAMPLES)
def shared_example(request, tmp_path_factory):
    original = ROOT / "data" / "raw" / request.param / "study.toml"
    folder = tmp_path_factory.mktemp("share") / "osf"
    outcome = run("share", original, "--out", folder)
    assert outcome.status == 0, outcome.err
    return analysis.load_study(original), folder


def test_the_examples_give_the_same_results(shared_example):
    study, folder = shared_example
    assert set(contents(folder)) == FILES
    assert_same_results(study, folder)
    assert tomllib.loads((folder / "study.toml").read_text("utf-8"))["simulated"]
    text = everything(folder)
    assert str(ROOT) not in text
    assert not [name for name in study.participants if name in text]
    if study.free_text:
        assert not [answer for answer in study.free_text.answers["answer"] if len(answer) > 20 and answer in text]
    assert set(read(folder / "data.csv")) <= set(read(folder / "codebook.csv")["column"])


@needs("Rscript")
def test_r_agrees_on_the_examples(shared_example):
    _, folder = shared_example
    checked = check_in_r(folder)
    assert checked.returncode == 0, checked.stdout[-2000:] + checked.stderr
    assert {"mean", "contrast", "omnibus", "path"} <= set(read(folder / "results.csv")["analysis"])
    assert checked.stdout.count(" ok ") == len(read(folder / "results.csv"))


@needs("Rscript")
def test_r_fails_on_an_example_whose_data_were_changed(shared_example, tmp_path):
    study, folder = shared_example
    changed = shutil.copytree(folder, tmp_path / "changed")
    data = read(changed / "data.csv")
    data.loc[:20, study.goal] = "1"
    data.to_csv(changed / "data.csv", index=False)
    checked = check_in_r(changed)
    assert checked.returncode == 1
    assert f"DIFFERS  mean | {study.goal}" in checked.stdout


# ---- Other designs


def mixed_with_everything():
    return experiment(
        position="order",
        goal=False,
        measures={"trust": TRUST, "liking": "liking", **KINDS, "overall": {"items": ["O1", "O2"]}},
        preferences={"liking": {"level": "wish", "reverse": ["wish"]}},
        features=["age", "gender", "region", "openness"],
        contrasts={"covariates": ["age", "order"], "moderators": ["openness"]},
        paths={"model": "f =~ T1 + T2 + T3\nliking ~ b*f + gender + log(seconds)  # who0001x\nf ~ a*time\nvia := a*b"},
        hypotheses={
            "H1": {"measure": "trust", "higher": "post", "lower": "pre"},
            "H2": {"measure": "clicked", "effect": "time:group"},
            "H3": {"measure": "liking", "effect": "time:region"},
            "H4": {"measure": "overall", "higher": "treated", "lower": "control"},
            "H5": {"path": "via"},
        },
    )


def stimuli_and_an_empty_cell():
    table = trials().assign(time=lambda t: t["time"].where(t["order"] % 3 > 0, "late"))
    table = table[(table["group"] == "treated") | (table["time"] != "late")]
    return experiment(table, stimulus="film", measures={"liking": "liking", "clicked": KINDS["clicked"]})


def wide():
    table = trials(stimuli=1).pivot(index=["participant", "group", "O1"], columns="time", values=["T1", "T2", "liking"])
    table.columns = [f"{item}_{time}" for item, time in table.columns]
    table.iloc[0] = np.nan  # someone who answered only what was asked once
    trust = {"items": ["T1_{time}", "T2_{time}"], "reverse": ["T2"]}
    measures = {"trust": trust, "liking": "liking_{time}", "overall": "O1"}
    return Study.from_frame(table.reset_index(), condition="group", scale=(1, 5), measures=measures)


def gaps_in_the_position():
    table = trials().assign(order=lambda t: t["order"].where(t.index % 11 > 0))
    contrasts = {"covariates": ["gender"], "moderators": ["region"]}
    return experiment(table, condition="time", position="order", features=["gender", "region"], contrasts=contrasts)


def ordered_paths_between_people():
    table = trials(people=120).drop_duplicates("participant")
    paths = {"model": "liking ~ trust + condition", "ordered": ["liking"]}
    return experiment(table, condition="group", paths=paths)


def one_condition():
    return experiment(condition=[], paths={"model": "liking ~ T1 + T2 + T1:T2", "missing": "listwise"})


def choices(with_measures=True):
    rng = np.random.default_rng(2)
    table = frame(40)
    sides = np.array([rng.permutation(list("ABC")) for _ in table.index])
    table = table.assign(left=sides[:, 0], right=sides[:, 1], side=rng.integers(1, 6, len(table)))
    people = table["participant"].factorize()[0]
    ranks = np.array([rng.permutation(3) + 1.0 for _ in range(40)])[people]
    ranks[(people < 10)[:, None] & (ranks > 1)] = np.nan
    table[["rank_A", "rank_B", "rank_C"]] = ranks
    table["best"] = rng.choice(list("AABC"), 40)[people]
    declared = {
        "side": {"left": "left", "right": "right", "answer": "side", "scale": (1, 5), "reverse": True},
        "best": {"pick": "best"},
        "order": {"ranks": "rank_{condition}"},
    }
    hypotheses = {"H1": {"measure": "best", "higher": "A", "lower": "B"}}
    return study_of(table, measures=["trust"] if with_measures else {}, choices=declared, hypotheses=hypotheses)


def only_choices():
    return choices(with_measures=False)


def choices_with_stimuli_of_their_own():
    rng = np.random.default_rng(3)
    table = pd.DataFrame({f"Q_{film}": rng.choice(["A", "A", "B", "tie"], 30) for film in ("x", "y", "z", "w")})
    table["trust"] = rng.integers(1, 6, 30)
    choice = {"left": "A", "right": "B", "answer": "Q_{stimulus}", "options": ["A", "B"]}
    return Study.from_frame(table, scale=(1, 5), measures=["trust"], choices={"better": choice})


DESIGNS = [
    mixed_with_everything,
    stimuli_and_an_empty_cell,
    wide,
    gaps_in_the_position,
    ordered_paths_between_people,
    one_condition,
    choices,
    only_choices,
    choices_with_stimuli_of_their_own,
]


@pytest.mark.parametrize("design", DESIGNS)
def test_other_designs_give_the_same_results(design, tmp_path):
    study = design()
    shared = analysis.share(study, tmp_path, keep={"age"} & set(study.features))
    assert shared.same_main_results, shared.results
    assert_same_results(study, tmp_path)
    assert "who00" not in everything(tmp_path)


@needs("Rscript")
def test_r_sees_changed_data(tmp_path):
    analysis.share(mixed_with_everything(), tmp_path, keep=["age"])
    checked = check_in_r(tmp_path)
    assert checked.returncode == 0, checked.stdout[-2000:] + checked.stderr
    assert "trust ~ 0 + cell + centred(factor(position)) + centred(age) + (1 | participant)" in everything(tmp_path)

    # One changed answer, and two answers that are swapped within a condition, which leaves every mean as it was.
    data = read(tmp_path / "data.csv")
    data.loc[0, "T1"] = "1" if data.loc[0, "T1"] != "1" else "2"
    in_cell = data[(data["group"] == "control") & (data["time"] == "pre")]
    of_person = in_cell["liking"].astype(float).groupby(in_cell["participant"]).mean()
    highest = in_cell[in_cell["participant"] == of_person.idxmax()]["liking"].idxmax()
    lowest = in_cell[in_cell["participant"] == of_person.idxmin()]["liking"].idxmin()
    data.loc[[highest, lowest], "liking"] = data.loc[[lowest, highest], "liking"].to_numpy()
    data.to_csv(tmp_path / "data.csv", index=False)

    checked = check_in_r(tmp_path)
    assert checked.returncode == 1
    for result in ("mean | trust", "contrast | trust", "contrast | liking", "path |"):
        assert f"DIFFERS  {result}" in checked.stdout
    assert "DIFFERS  mean | liking" not in checked.stdout
    assert "DIFFERS  contrast | queries" not in checked.stdout


# ---- Names

QUOTES = 'say "hi", `now`'
BACKSLASH = "back\\slash {x} # no"
FORMULA = '=cmd|"/c calc"'
R_CODE = '"); file.create("ran"); c("'
UNICODE = "推荐 é 😀"


def odd_study():
    table = trials(people=30, stimuli=2)
    table["film"] = table["film"].map({0: "@" + UNICODE, 1: QUOTES})
    table["time"] = table["time"].map({"pre": FORMULA, "post": R_CODE})
    table["group"] = table["group"].map({"control": UNICODE, "treated": BACKSLASH})
    table["region"] = np.where(table["n"] % 2, "+" + UNICODE, QUOTES)
    table = table.rename(columns={"time": "if", "group": UNICODE, "region": FORMULA, "T1": R_CODE, "T2": BACKSLASH})
    return experiment(
        table,
        title="file.create('ran') of who0001x in /home/someone/study",
        condition=[UNICODE, "if"],
        measures={R_CODE: {"items": [R_CODE, BACKSLASH], "reverse": [BACKSLASH]}, "NA": "liking", "-" + UNICODE: "T3"},
        features=[FORMULA],
        contrasts={"covariates": [FORMULA], "moderators": [FORMULA]},
        hypotheses={QUOTES: {"measure": R_CODE, "higher": FORMULA, "lower": R_CODE}},
    )


def test_names_stay_text_in_the_tables(tmp_path):
    study = odd_study()
    analysis.share(study, tmp_path)
    assert_same_results(study, tmp_path)
    for name in ("data.csv", "codebook.csv", "results.csv"):
        table = read(tmp_path / name)
        texts = pd.Series([*table.columns, *table.to_numpy().ravel()])
        assert not texts[pd.to_numeric(texts, errors="coerce").isna()].str.startswith(tuple("=+-@")).any()
    assert "who0001x" not in everything(tmp_path)
    assert "/home/someone" not in everything(tmp_path)


@needs("Rscript")
def test_names_stay_text_in_r(tmp_path):
    analysis.share(odd_study(), tmp_path)
    checked = check_in_r(tmp_path)
    assert checked.returncode == 0, checked.stdout[-2000:] + checked.stderr
    assert 'file.create("ran")' in checked.stdout
    assert set(contents(tmp_path)) == FILES


# ---- Writing


def test_nothing_is_replaced(tmp_path):
    path = study_file(tmp_path, frame(20))
    (tmp_path / "osf").mkdir()
    (tmp_path / "osf" / "check.R").write_text("my own script")
    before = contents(tmp_path)
    for folder in (tmp_path, tmp_path / "osf", tmp_path / "responses.csv" / "osf"):
        assert run("share", path, "--out", folder).status == 2
        assert contents(tmp_path) == before


def test_a_failed_write_leaves_no_file(tmp_path, monkeypatch):
    path = study_file(tmp_path, frame(20))
    rename = Path.replace

    def fail_at_the_script(source, target):
        if Path(target).name == "check.R":
            raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", fail_at_the_script)
    outcome = run("share", path, "--out", tmp_path / "osf")
    assert outcome.status == 2
    assert "No space left" in outcome.err
    assert not contents(tmp_path / "osf")
