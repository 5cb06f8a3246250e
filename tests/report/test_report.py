"""A report of awkward or bad input: what is left out, what is refused, and what stays as it was."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import contents, frame, run, study_file, study_of, write
from written_folder import table, text_of

import analysis

THREE = 'trust = "trust"\nnovelty = "novelty"\nsatisfaction = "satisfaction"'


@pytest.mark.parametrize(
    ("responses", "left_out"),
    [
        (frame(conditions="A"), "contrasts, ordinal, advice: The study has one condition"),
        (frame(groups=[(1, 3)]), "reliability"),
        (frame(2, "AB"), "impact: 2 people"),
        (frame(1, "A"), "correlations"),
        (frame(25).assign(trust=3, novelty=np.nan), "correlations"),
        (frame(25, gaps=0.6), "themes"),
    ],
    ids=["one-condition", "between", "two-people", "one-rating", "constant-and-empty", "mostly-gaps"],
)
def test_what_cannot_be_analysed_is_left_out_and_the_rest_runs(tmp_path, responses, left_out):
    done = run("report", study_file(tmp_path, responses, THREE), "--out", tmp_path / "out", "--jobs", 1)
    assert done.status == 0
    reason = re.search(f"{left_out}.*", done.out)[0].split(": ", 1)[1]
    assert reason[:14] in text_of(tmp_path / "out")  # under the section's title, not the name that --only takes
    assert not re.search(r"\bnan\b", text_of(tmp_path / "out"))
    assert len(table(tmp_path / "out", "descriptives")) >= 3


def test_a_failed_model_gets_no_fit_and_no_claims(tmp_path):
    path = study_file(tmp_path, frame(), THREE, '[paths]\nmodel = "f =~ trust + novelty"')
    done = run("report", path, "--out", tmp_path / "out", "--only", "paths")
    assert done.status == 0
    assert "not identified" in done.out
    assert "not identified" in text_of(tmp_path / "out")
    assert not (tmp_path / "out" / "tables" / "path_fit.csv").exists()


@pytest.mark.parametrize(
    ("parts", "options", "message"),
    [
        ({"file": "absent.csv"}, [], "does not exist"),
        ({"measures": 'trust = "absent"'}, [], "has no column"),
        ({"measures": 'trust = { items = "trust", scale = [1, 4] }'}, [], "off the scale"),
        ({"keys": "colour = 1"}, [], "is unknown"),
        ({"more": '[paths]\nmodel = "trust ~ absent"'}, ["--only", "descriptives"], "no variable"),
        ({"more": '[impact]\ntargets = ["absent"]'}, [], "no measure"),
        ({"more": '[contrasts]\ngroups = { a = ["A"], b = ["Z"] }'}, [], "not a condition"),
        ({}, ["--only", "contrast"], 'Did you mean "contrasts"'),
        ({}, ["--to", "word"], "not a format"),
    ],
)
def test_bad_input_gives_status_2_and_leaves_the_earlier_report(tmp_path, parts, options, message):
    out = tmp_path / "out"
    assert run("report", study_file(tmp_path, frame()), "--out", out, "--only", "reliability").status == 0
    before = contents(out)
    done = run("report", study_file(tmp_path, **parts), "--out", out, "--jobs", 1, *options)
    assert done.status == 2, done.err
    assert done.err.count("\n") < 5
    assert message in done.err
    assert "report.html" in before
    assert contents(out) == before


def test_check_shows_the_audit_and_never_saves_over_an_input(tmp_path):
    path = study_file(tmp_path, frame(gaps=0.02), THREE)
    done = run("check", path, "--save", tmp_path / "tidy.csv")
    for words in ("180 rows (CSV, UTF-8)", "within subjects, complete", "Missing"):
        assert words in done.out
    assert list(pd.read_csv(tmp_path / "tidy.csv")) == ["participant", "condition", "trust", "novelty", "satisfaction"]
    before = contents(tmp_path)
    assert run("check", path, "--save", tmp_path / "responses.csv").status == 2
    assert contents(tmp_path) == before


def test_a_script_without_a_main_guard_can_write_a_report(tmp_path):
    path = study_file(tmp_path, frame(25), THREE)
    script = write(
        tmp_path / "mine.py",
        f"import analysis\nstudy = analysis.load_study({str(path)!r})\n"
        "print(analysis.write_report(study, 'o', only='impact,paths', jobs=2).path.name)",
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "report.html\n"


def test_a_library_that_cannot_be_loaded_costs_only_its_analysis(tmp_path, monkeypatch):
    broken = write(
        tmp_path / "xgboost.py", "raise ValueError('XGBoost Library (libxgboost.dylib) could not be loaded.')"
    )
    monkeypatch.syspath_prepend(broken.parent)
    monkeypatch.delitem(sys.modules, "xgboost", raising=False)
    report = analysis.write_report(study_of(frame()), tmp_path / "out", only="impact,contrasts", jobs=1)
    assert any(note.startswith("impact: It needs xgboost") and "brew install libomp" in note for note in report.notes)
    assert (tmp_path / "out" / "tables" / "contrasts.csv").exists()
