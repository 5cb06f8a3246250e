"""The report through the command line: its files, its sentences and its failures."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import contents, frame, run, study_file, study_of, write

import analysis

COLUMNS = {
    "descriptives": "measure condition n mean sd",
    "omnibus": "measure f df1 df2 p icc",
    "contrasts": "measure a b estimate se df ci_low ci_high p",
    "ordinal": "measure a b log_odds se",
    "correlations": "x y kind estimate ci_low ci_high p p_holm",
    "quadratic": "x y b0 b1 b2 se_b2 p_b2",
    "paths": "lhs op rhs estimate se p std",
    "path_fit": "index value",
    "impact": "target feature mean_abs_shap p above_noise",
    "prediction": "target model accuracy r2",
}
THREE = 'trust = "trust"\nnovelty = "novelty"\nsatisfaction = "satisfaction"'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The example, by the documented command, from any folder."""
    cwd = tmp_path_factory.mktemp("cwd")
    subprocess.run([sys.executable, "-m", "analysis.report", "--jobs", "2"], cwd=cwd, check=True)
    return cwd / "reports" / "example"


def table(folder, name):
    return pd.read_csv(folder / "tables" / f"{name}.csv")


def text_of(folder):
    return re.sub("<[^>]+>", "", (folder / "report.html").read_text("utf-8").replace("<sup>", "^")).replace("−", "-")


def test_the_examples_folder(folder):
    for name, columns in COLUMNS.items():
        assert list(table(folder, name))[: len(columns.split())] == columns.split()
    page = (folder / "report.html").read_text("utf-8")
    assert len(page.encode()) < 3e6
    assert "These data are simulated" in page
    assert table(folder, "descriptives")["simulated"].all()
    assert page.count("<img") == len(list(folder.glob("figures/*.png"))) == len(re.findall(' alt="[^"]{30}', page))
    assert page.count('class="table"') == page.count("Download CSV") == len(list(folder.glob("tables/*.tex")))
    assert not any(
        re.search(rb"sim\d\d\d", content)
        for name, content in contents(folder).items()
        if "png" not in name and "html" not in name
    )
    assert not re.search(r"sim\d\d\d", text_of(folder))


def test_the_same_seed_gives_the_same_files_whatever_the_jobs(folder, tmp_path, example):
    analysis.write_report(example, tmp_path, jobs=1)
    assert contents(tmp_path / "tables") == contents(folder / "tables")


def test_the_sentences_numbers_are_the_tables(folder):
    text = text_of(folder)
    pairs = table(folder, "contrasts").set_index(["measure", "a", "b"])
    pairs = pd.concat(
        [pairs, (-pairs[["estimate", "ci_low", "ci_high"]]).swaplevel().assign(p=pairs["p"].to_numpy())]
    ).sort_index()
    verdicts = re.findall(
        r"On (\w+) \(F\(5, [\d.]+\) = ([\d.]+), [^)]+\), (.+?)\. "
        r"In the largest of these differences, (\S+) was rated above (\S+) by ([\d.]+) points "
        r"\(95% CI \[(.+?), (.+?)\]",
        text,
    )
    assert len(verdicts) == 7
    for measure, f, order, a, b, *numbers in verdicts:
        assert float(f) == pytest.approx(table(folder, "omnibus").set_index("measure")["f"][measure], abs=0.005)
        row = pairs.loc[measure, a, b]
        assert list(map(float, numbers)) == pytest.approx(
            [row["estimate"], *sorted(row[["ci_low", "ci_high"]])], abs=0.005
        )
        for top, low in re.findall(r"([^;]+) (?:was|were) rated above ([^;]+)", order):
            claimed = pairs.loc[measure, re.split(",? and |, ", top.strip()), re.split(",? and |, ", low)]
            assert ((claimed["p"] < 0.05) & (claimed["estimate"] > 0)).all()
    r = table(folder, "correlations")
    found = re.findall(r"(\w+) with (\w+) \([r\u03c1] = (\S+), 95% CI \[(\S+), (\S+)\]\)", text)
    assert len(found) == 7
    for x, y, *numbers in found:
        rows = r.loc[(r["x"] == x) & (r["y"] == y), ["estimate", "ci_low", "ci_high"]]
        assert np.isclose(rows, np.array(numbers, float), atol=0.005, rtol=0).all(axis=1).any()
    paths = table(folder, "paths").query("op == '~'").set_index(["lhs", "rhs"])
    sentences = re.findall(r"higher (\w+) went with (.+?(?:\)|others))\.\s", text)
    assert len(sentences) == 4
    for outcome, causes in sentences:
        for cause, beta in re.findall(r"(\w+) \(β = (\S+?)\)", causes):
            assert float(beta) == pytest.approx(paths["std"][outcome, cause], abs=0.005)
            assert paths["claimed"][outcome, cause]


def test_raised_letters_are_the_significant_wins(folder):
    row = re.search(
        r"<tr><td>satisfaction</td>(.+?)</tr>",
        (folder / "report.html").read_text("utf-8").split('id="descriptives"')[1],
    )[1]
    shown = ["".join(re.findall("<sup>(.+?)</sup>", cell)) for cell in row.split("</td>")[:-1]]
    order = list(table(folder, "descriptives")["condition"][:6])
    wins = [set() for _ in range(6)]
    for pair in table(folder, "contrasts").query("measure == 'satisfaction' and claimed").itertuples():
        higher, lower = (pair.a, pair.b) if pair.estimate > 0 else (pair.b, pair.a)
        wins[order.index(higher)].add("abcdef"[order.index(lower)])
    assert [set(letters) for letters in shown] == wins != [set()] * 6


def test_no_sentence_overclaims(folder):
    text = text_of(folder)
    assert "saturated" in text
    assert not re.search(r"no effect|no difference|good fit|fits well|\bcaused\b|leads to|\bnan\b", text)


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


def test_the_path_diagram_marks_the_paths_that_survive_holms_correction(example):
    result = analysis.paths(example)
    paths = result.table.query("op == '~'")
    starred = sum(text.get_text().endswith("*") for text in result.plot().axes[0].texts)
    assert starred == (paths["p_holm"] < 0.05).sum() < (paths["p"] < 0.05).sum()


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
    run("report", study_file(tmp_path, frame()), "--out", out, "--only", "reliability")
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
    assert all(words in done.out for words in ("180 rows (CSV, UTF-8)", "within subjects, complete", "Missing"))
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
    assert (
        subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True).stdout == "report.html\n"
    )


def test_a_library_that_cannot_be_loaded_costs_only_its_analysis(tmp_path, monkeypatch):
    broken = write(
        tmp_path / "xgboost.py", "raise ValueError('XGBoost Library (libxgboost.dylib) could not be loaded.')"
    )
    monkeypatch.syspath_prepend(broken.parent)
    monkeypatch.delitem(sys.modules, "xgboost", raising=False)
    report = analysis.write_report(study_of(frame()), tmp_path / "out", only="impact,contrasts", jobs=1)
    assert any(note.startswith("impact: It needs xgboost") and "brew install libomp" in note for note in report.notes)
    assert (tmp_path / "out" / "tables" / "contrasts.csv").exists()
