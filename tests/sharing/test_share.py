"""`recstudy share`: the folder gives the same results, R agrees with them, and nobody can be singled out."""

import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, contents, frame, needs, run, study_file, study_of

import analysis
from analysis import Study

EXAMPLES = ["example", "example-factorial"]
FILES = {"data.csv", "codebook.csv", "study.toml", "check.R", "results.csv", "README.txt"}


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")


def everything(folder):
    return "\n".join(content.decode("utf-8") for content in contents(folder).values())


def check_in_r(folder):
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.run(["Rscript", "check.R"], cwd=folder, env=environment, capture_output=True, text=True)


def tables(study):
    made = {}
    for name in ("descriptives", "contrasts", "hypotheses", "choices", "paths", "reliability", "preferences"):
        try:
            result = getattr(analysis, name)(study)
        except analysis.Unsupported:
            continue
        made[name] = result.table
        if name == "contrasts":
            made |= {part: getattr(result, part) for part in ("omnibus", "effects", "groups")}
    return made


def assert_same_results(study, folder):
    ours = tables(study)
    theirs = tables(analysis.load_study(folder / "study.toml"))
    assert ours
    assert list(ours) == list(theirs)
    for name, table in ours.items():
        pd.testing.assert_frame_equal(table, theirs[name], rtol=1e-3, atol=1e-5, obj=name)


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


def people_table(people=60, seed=0):
    """A row for each simulated person, with the features that a survey would ask."""
    rng = np.random.default_rng(seed)
    gender = np.resize(["woman", "man"], people).astype(object)
    gender[:3] = ["nonbinary", "nonbinary", "agender"]
    return pd.DataFrame(
        {
            "participant": [f"who{number:04}x" for number in range(1, people + 1)],
            "age": [97, *rng.integers(18, 60, people - 1)],
            "gender": gender,
            "region": rng.choice(["north", "south", "west"], people),
            "openness": rng.normal(3, 1, people).round(2),
            "email": [f"name{number}@example.org" for number in range(people)],
            "student_id": 7_300_000 + rng.permutation(9000)[:people],
            "comment": [f"I liked film number {number} best" for number in range(people)],
        }
    )


def trials(people=40, stimuli=4, seed=1):
    """Simulated trials of a 2 (between) × 2 (within) experiment, with every kind of measure and some gaps."""
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([range(people), ["pre", "post"], range(stimuli)], names=["n", "time", "film"])
    table = index.to_frame(index=False)
    level = rng.normal(size=people)[table["n"]] * 0.6 + rng.normal(size=stimuli)[table["film"]] * 0.4
    level += 0.3 * (table["time"] == "post") + rng.normal(size=len(table)) * 0.6

    def rating(values):
        return np.rint(3 + values + rng.normal(size=len(values)) * 0.7).clip(1, 5)

    table["group"] = np.where(table["n"] % 4 < 2, "control", "treated")
    table["order"] = table.groupby("n")["n"].transform(lambda own: rng.permutation(len(own)) + 1)
    table = table.assign(T1=rating(level), T2=6 - rating(level), T3=rating(level + 0.5), liking=rating(level))
    table.loc[rng.random(len(table)) < 0.1, "T3"] = np.nan
    table["clicked"] = (level + rng.logistic(size=len(table)) > 0).astype(int)
    table["queries"] = rng.poisson(np.exp(0.5 + 0.3 * level))
    table["seconds"] = np.exp(2 + 0.3 * level + rng.normal(size=len(table)) * 0.3).round(1)
    own = people_table(people)
    own = own.assign(O1=rating(np.zeros(people)), O2=rating(np.ones(people)), wish=rating(np.zeros(people)))
    own.loc[:5, "O2"] = np.nan
    return table.join(own, on="n")


TRUST = {"items": ["T1", "T2", "T3"], "reverse": ["T2"]}
KINDS = {
    "clicked": {"items": "clicked", "kind": "binary", "reverse": True},
    "queries": {"items": "queries", "kind": "count", "better": "lower"},
    "seconds": {"items": "seconds", "kind": "duration", "unit": "s"},
}


def experiment(table=None, **keys):
    usual = {
        "participant": "participant",
        "condition": ["group", "time"],
        "scale": (1, 5),
        "measures": {"trust": TRUST, "liking": "liking"},
    }
    return Study.from_frame(trials() if table is None else table, **usual | keys)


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

ODD = ['say "hi", `now`', "back\\slash {x} # no", '=cmd|"/c calc"', '"); file.create("ran"); c("', "推荐 é 😀", "NA"]


def odd_study():
    table = trials(people=30, stimuli=2)
    table["film"] = table["film"].map({0: "@" + ODD[4], 1: ODD[0]})
    table["time"] = table["time"].map({"pre": ODD[2], "post": ODD[3]})
    table["group"] = table["group"].map({"control": ODD[4], "treated": ODD[1]})
    table["region"] = np.where(table["n"] % 2, "+" + ODD[4], ODD[0])
    table = table.rename(columns={"time": "if", "group": ODD[4], "region": ODD[2], "T1": ODD[3], "T2": ODD[1]})
    return experiment(
        table,
        title="file.create('ran') of who0001x in /home/someone/study",
        condition=[ODD[4], "if"],
        measures={ODD[3]: {"items": [ODD[3], ODD[1]], "reverse": [ODD[1]]}, ODD[5]: "liking", "-" + ODD[4]: "T3"},
        features=[ODD[2]],
        contrasts={"covariates": [ODD[2]], "moderators": [ODD[2]]},
        hypotheses={ODD[0]: {"measure": ODD[3], "higher": ODD[2], "lower": ODD[3]}},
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


# ---- Privacy

FEATURES = ["age", "gender", "region", "openness", "email", "student_id", "comment"]


def surveyed(folder, more="", people=120):
    """A study file for a simulated survey between people, who have every kind of identifying feature."""
    table = frame(people).groupby("participant").sample(random_state=0).merge(people_table(people))
    features = f"[[features]]\ncolumns = {FEATURES}\n[filter]\nparticipant = {{ none_of = 'who0009x' }}\n"
    return study_file(folder, table, more=features + more, top='note = "who0009x cheated."\n')


def test_nobody_can_be_singled_out(tmp_path):
    outcome = run("share", surveyed(tmp_path), "--out", tmp_path / "osf")
    assert outcome.status == 0
    assert "Before you publish" not in outcome.out
    text = everything(tmp_path / "osf")
    for secret in ("who0", "nonbinary", "agender", "example.org", "film number", str(tmp_path)):
        assert secret not in text

    people = read(tmp_path / "osf" / "data.csv").drop_duplicates("participant")
    assert len(people) == 119
    shared = [name for name in FEATURES if name in people]
    assert {"age", "gender"} <= set(shared) <= {"age", "gender", "region", "openness"}
    assert people.groupby(shared).size().min() >= 5
    changed = read(tmp_path / "osf" / "codebook.csv").set_index("column")["changed"]
    for name in ("age", "gender", "email", "student_id", "comment"):
        assert changed[name].startswith("Coarsened" if name in shared else "Left out")
        assert f'"{name}": {changed[name]}' in outcome.out


def test_identifiers_and_order_are_new_each_time(tmp_path):
    table = frame(40).assign(seconds=lambda t: t["participant"].factorize()[0] + t["trust"] / 10)
    study = study_of(table, measures={"seconds": {"items": "seconds", "kind": "number"}})
    runs = []
    for name in ("first", "second"):
        analysis.share(study, tmp_path / name)
        runs.append(pd.read_csv(tmp_path / name / "data.csv").drop_duplicates("participant"))
    assert set(runs[0]["participant"]).isdisjoint(runs[1]["participant"])
    first, second = (list(people["seconds"].astype(int)) for people in runs)
    assert sorted(first) == list(range(40)) != first != second


def test_rare_stimuli_lose_their_names(tmp_path):
    table = trials()
    table["film"] = np.where(
        table["film"] > 0, "film " + table["film"].astype(str), "diary of " + table["n"].astype(str)
    )
    study = experiment(table, stimulus="film", measures={"clicked": KINDS["clicked"]})
    assert analysis.share(study, tmp_path).same_main_results
    assert "diary" not in everything(tmp_path)
    assert "film 1" in everything(tmp_path)


def test_an_age_that_an_analysis_needs_is_shared_only_as_the_user_chooses(tmp_path):
    path = surveyed(tmp_path, '[contrasts]\ncovariates = ["age", "gender"]')
    undecided = run("share", path, "--out", tmp_path / "same")
    assert undecided.status == 2
    assert '"age" could single people out' in undecided.err
    assert not (tmp_path / "same").exists()

    outcome = run("share", path, "--out", tmp_path / "same", "--keep", "age")
    assert_same_results(analysis.load_study(path), tmp_path / "same")
    data = pd.read_csv(tmp_path / "same" / "data.csv")
    assert set(data) & set(FEATURES) == {"age", "gender"}
    assert "nonbinary" not in everything(tmp_path / "same")
    assert "Before you publish" in outcome.out

    outcome = run("share", path, "--out", tmp_path / "coarse", "--coarsen", "age", "--coarsen", "gender")
    people = read(tmp_path / "coarse" / "data.csv").drop_duplicates("participant")
    assert people.groupby([name for name in FEATURES if name in people]).size().min() >= 5
    assert "Before you publish" not in outcome.out
    assert "The contrasts differ from the original's" in outcome.out
    assert "The contrasts differ from the original's" in everything(tmp_path / "coarse")


def test_a_feature_is_kept_on_request(tmp_path):
    path = surveyed(tmp_path)
    assert "Before you publish" in run("share", path, "--out", tmp_path / "osf", "--keep", "age").out
    assert pd.read_csv(tmp_path / "osf" / "data.csv")["age"].max() == 97
    mistyped = run("share", path, "--out", tmp_path / "other", "--keep", "agee")
    assert mistyped.status == 2
    assert 'Did you mean "age"?' in mistyped.err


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
