"""The tutorial's numbers are the product's. These tests skip without HALIE's responses."""

import re
import shutil
import tomllib

import pandas as pd
import pytest
from helpers import ROOT, SHARED, converse, needs_shared, run, write

import analysis

pytestmark = needs_shared
RESPONSES = SHARED / "data" / "studies" / "halie-crossword" / "survey_responses.csv"
PAGE = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
STUDY_FILE = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)[0]
# The page as one line, without the marks of quotation and emphasis, and with Python's minus sign.
TEXT = " ".join(re.sub(r"^> |\*", "", PAGE, flags=re.MULTILINE).split()).replace("−", "-")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    shutil.copyfile(RESPONSES, folder / RESPONSES.name)
    write(folder / "study.toml", STUDY_FILE)
    return folder


@pytest.fixture(scope="module")
def study(folder):
    return analysis.load_study(folder / "study.toml")


@pytest.fixture(scope="module")
def compared(study):
    return analysis.contrasts(study)


def helpfulness(table):
    return table[table["measure"] == "helpfulness"]


def interval(low, high):
    return f"[{low:.2f}, {high:.2f}]"


def p_value(p, equals="= "):
    return "< .001" if p < 0.001 else equals + f"{p:.3f}".removeprefix("0")


def advantage_over(other, compared):
    """The best model's lead, whichever of the two the table has first."""
    pairs = helpfulness(compared.table)
    (pair,) = [row for row in pairs.itertuples() if {row.a, row.b} == {"InstructDavinci", other}]
    sign = 1 if pair.b == other else -1
    limits = sorted([sign * pair.ci_low, sign * pair.ci_high])
    return f"{sign * pair.estimate:.2f} points, 95% CI {interval(*limits)}", sign * pair.d, pair.p


def test_the_three_answers_give_the_study_file(folder):
    converse(folder / RESPONSES.name, "prompt", "-1", "helpfulness")
    drafted = tomllib.loads((folder / "survey_responses.toml").read_text("utf-8"))
    assert drafted | {"title": ""} == tomllib.loads(STUDY_FILE) | {"title": ""}


@pytest.mark.parametrize("remark", ["12 people gave the same answer", "ease for InstructDavinci", "5 stimuli"])
def test_the_check_makes_the_remarks(folder, remark):
    assert remark in run("check", folder / "study.toml").out


def test_the_results_paragraph(study, compared):
    (omnibus,) = helpfulness(compared.omnibus).itertuples()
    best = helpfulness(compared.means).set_index("condition").loc["InstructDavinci"]
    others = helpfulness(compared.table).query("not claimed")
    widest = others[["ci_low", "ci_high"]].abs().max(axis=None)
    correlations = analysis.correlations(study).table
    (rho,) = correlations.query("x == 'helpfulness' and y == 'joy' and kind == 'adjusted'").itertuples()
    phrases = [
        f"We analysed {omnibus.n} ratings from {omnibus.people} people",
        f"F({omnibus.df1}, {omnibus.df2:.1f}) = {omnibus.f:.2f}, p {p_value(omnibus.p)}",
        f"{best['mean']:.2f} on a scale from 1 to 5, 95% CI {interval(best.ci_low, best.ci_high)}",
        f"(all p {p_value(others['p'].min(), '≥ ')}), but the intervals allow differences of up to {widest:.2f} points",
        f"ρ = {rho.estimate:.2f}, 95% CI {interval(rho.ci_low, rho.ci_high)}".replace("0.", "."),
    ]
    for other in ("Davinci", "Jumbo", "InstructBabbage"):
        lead, d, p = advantage_over(other, compared)
        phrases.append(f"above {other} by {lead}, d = {d:.2f}, p {p_value(p)}")
    assert [phrase for phrase in phrases if phrase not in TEXT] == []


def test_the_table_of_means(study, compared):
    plain = helpfulness(analysis.descriptives(study).table).set_index("condition")["mean"]
    rows = [
        f"| {row.condition} | {plain[row.condition]:.2f} | {row.mean:.2f} | {interval(row.ci_low, row.ci_high)} |"
        for row in helpfulness(compared.means).itertuples()
    ]
    assert " ".join(rows) in TEXT


def test_the_table_of_pairs(compared):
    rows = [
        f"| {row.a} | {row.b} | {row.estimate:.2f} | {interval(row.ci_low, row.ci_high)} | {row.d:.2f} | "
        f"{p_value(row.p, equals='')} |"
        for row in helpfulness(compared.table).itertuples()
    ]
    assert " ".join(rows) in TEXT


def test_the_answers_on_joy(compared):
    (joy,) = compared.omnibus.query("measure == 'joy'").itertuples()
    assert f"{joy.n} answers from {joy.people} people" in TEXT


def test_the_mean_with_the_missing_code_as_a_rating():
    joy = pd.read_csv(RESPONSES).query("model == 'InstructDavinci'")["joy"]
    assert f"would be {joy.mean():.2f} and not {joy[joy > 0].mean():.2f}" in TEXT


def test_the_result_without_stimuli(folder):
    study_file = write(folder / "fixed.toml", STUDY_FILE.replace('"prompt"', "false"))
    lead, _, _ = advantage_over("Davinci", analysis.contrasts(analysis.load_study(study_file)))
    assert f"is now {lead}" in TEXT
