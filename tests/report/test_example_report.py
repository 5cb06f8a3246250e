"""The example's report: its files, and sentences that agree with its tables."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import contents
from written_folder import table, text_of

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
ROUNDING = 0.005  # a sentence gives two decimals


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The example, by the documented command, from any folder."""
    cwd = tmp_path_factory.mktemp("cwd")
    subprocess.run([sys.executable, "-m", "analysis.report", "--jobs", "2"], cwd=cwd, check=True)
    return cwd / "reports" / "example"


def test_the_examples_folder(folder):
    for name, columns in COLUMNS.items():
        assert list(table(folder, name))[: len(columns.split())] == columns.split()
    page = (folder / "report.html").read_text("utf-8")
    assert len(page.encode()) < 3e6
    assert "These data are simulated" in page
    assert table(folder, "descriptives")["simulated"].all()


def test_the_page_has_every_figure_with_a_description(folder):
    page = (folder / "report.html").read_text("utf-8")
    figures = len(list(folder.glob("figures/*.png")))
    assert page.count("<img") == figures
    assert len(re.findall(' alt="[^"]{30}', page)) == figures


def test_every_table_on_the_page_has_a_download_and_a_latex_file(folder):
    page = (folder / "report.html").read_text("utf-8")
    tables = page.count('class="table"')
    assert page.count("Download CSV") == tables
    assert len(list(folder.glob("tables/*.tex"))) == tables


def test_no_file_names_a_participant(folder):
    for name, content in contents(folder).items():
        if not name.endswith((".png", ".html")):  # the bytes of a picture may spell anything
            assert not re.search(rb"sim\d\d\d", content), name
    assert not re.search(r"sim\d\d\d", text_of(folder))


def test_the_same_seed_gives_the_same_files_whatever_the_jobs(folder, example_report):
    assert contents(example_report / "tables") == contents(folder / "tables")


def contrasts_both_ways(folder):
    """Each pair as a − b, and again as b − a."""
    pairs = table(folder, "contrasts").set_index(["measure", "a", "b"])
    turned = pairs.assign(estimate=-pairs["estimate"], ci_low=-pairs["ci_high"], ci_high=-pairs["ci_low"])
    return pd.concat([pairs, turned.swaplevel()]).sort_index()


def names_in(series):
    return re.split(",? and |, ", series.strip())


def test_the_sentences_on_contrasts_have_the_tables_numbers(folder):
    pairs = contrasts_both_ways(folder)
    f_values = table(folder, "omnibus").set_index("measure")["f"]
    verdicts = re.findall(
        r"On (\w+) \(F\(5, [\d.]+\) = ([\d.]+), [^)]+\), (.+?)\. "
        r"In the largest of these differences, (\S+) was rated above (\S+) by ([\d.]+) points "
        r"\(95% CI \[(.+?), (.+?)\]",
        text_of(folder),
    )
    assert len(verdicts) == 7  # one for each measure
    for measure, f, order, a, b, estimate, low, high in verdicts:
        assert float(f) == pytest.approx(f_values[measure], abs=ROUNDING)
        largest = pairs.loc[measure, a, b]
        assert float(estimate) == pytest.approx(largest["estimate"], abs=ROUNDING)
        assert float(low) == pytest.approx(largest["ci_low"], abs=ROUNDING)
        assert float(high) == pytest.approx(largest["ci_high"], abs=ROUNDING)
        for higher, lower in re.findall(r"([^;]+) (?:was|were) rated above ([^;]+)", order):
            claimed = pairs.loc[measure, names_in(higher), names_in(lower)]
            assert (claimed["p"] < 0.05).all()
            assert (claimed["estimate"] > 0).all()


def test_the_sentences_on_correlations_have_the_tables_numbers(folder):
    correlations = table(folder, "correlations")
    quoted = re.findall(r"(\w+) with (\w+) \([r\u03c1] = (\S+), 95% CI \[(\S+), (\S+)\]\)", text_of(folder))
    assert len(quoted) == 7
    for x, y, *numbers in quoted:
        of_each_kind = correlations.query("x == @x and y == @y")[["estimate", "ci_low", "ci_high"]]
        agrees = np.isclose(of_each_kind, np.array(numbers, float), atol=ROUNDING, rtol=0).all(axis=1)
        assert agrees.any(), (x, y)


def test_the_sentences_on_paths_have_the_tables_numbers(folder):
    paths = table(folder, "paths").query("op == '~'").set_index(["lhs", "rhs"])
    sentences = re.findall(r"higher (\w+) went with (.+?(?:\)|others))\.\s", text_of(folder))
    assert len(sentences) == 4
    for outcome, causes in sentences:
        for cause, beta in re.findall(r"(\w+) \(β = (\S+?)\)", causes):
            assert float(beta) == pytest.approx(paths["std"][outcome, cause], abs=ROUNDING)
            assert paths["claimed"][outcome, cause]


def test_raised_letters_are_the_significant_wins(folder):
    section = (folder / "report.html").read_text("utf-8").split('id="descriptives"')[1]
    row = re.search(r"<tr><td>satisfaction</td>(.+?)</tr>", section)[1]
    shown = ["".join(re.findall("<sup>(.+?)</sup>", cell)) for cell in row.split("</td>")[:-1]]

    conditions = table(folder, "descriptives")["condition"].unique()
    letters = dict(zip(conditions, "abcdef", strict=True))
    wins = {condition: set() for condition in conditions}
    for pair in table(folder, "contrasts").query("measure == 'satisfaction' and claimed").itertuples():
        if pair.estimate > 0:
            wins[pair.a].add(letters[pair.b])
        else:
            wins[pair.b].add(letters[pair.a])
    assert any(wins.values())
    assert [set(raised) for raised in shown] == list(wins.values())


def test_no_sentence_overclaims(folder):
    text = text_of(folder)
    assert "saturated" in text
    assert not re.search(r"no effect|no difference|good fit|fits well|\bcaused\b|leads to|\bnan\b", text)


def test_the_path_diagram_marks_the_paths_that_survive_holms_correction(example):
    result = analysis.paths(example)
    paths = result.table.query("op == '~'")
    starred = sum(text.get_text().endswith("*") for text in result.plot().axes[0].texts)
    assert starred == (paths["p_holm"] < 0.05).sum()
    assert starred < (paths["p"] < 0.05).sum()  # so the correction decides somewhere
