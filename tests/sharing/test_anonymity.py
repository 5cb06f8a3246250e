"""Nobody can be singled out in a shared folder, unless the user keeps a feature knowingly."""

import numpy as np
import pandas as pd
from helpers import frame, run, study_file, study_of
from surveys import KINDS, assert_same_results, everything, experiment, people_table, read, trials

import analysis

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
    assert len(people) == 120 - 1  # the filter removes one
    shared = [name for name in FEATURES if name in people]
    assert set(shared) >= {"age", "gender"}
    assert set(shared) <= {"age", "gender", "region", "openness"}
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
    assert sorted(first) == list(range(40))  # a person's whole seconds are their place in the original
    assert first != list(range(40))
    assert first != second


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
