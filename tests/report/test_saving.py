"""No command replaces a file that it did not write, its own input, or another study's report."""

import stat
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pandas as pd
import pytest
from helpers import contents, frame, run, study_file, write
from openpyxl.chart import BarChart
from synthetic import tastes

import analysis
from analysis.cli import planning

CHOOSE = ("--choose", "2:A,B")
QUICK = ("--only", "reliability", "--jobs", 1)


def people(folder, *names, file="people.csv"):
    return write(folder / file, pd.DataFrame({"participant": names}))


@pytest.mark.parametrize("name", ["tidy.csv", "tidy.xlsx"])
def test_check_saves_over_its_own_file_only(tmp_path, name):
    path = study_file(tmp_path, frame(6))
    assert run("check", path, "--save", tmp_path / name).status == 0
    write(tmp_path / "responses.csv", frame(7))
    assert run("check", path, "--save", tmp_path / name).status == 0

    write(tmp_path / name, "my own work")
    done = run("check", path, "--save", tmp_path / name)
    assert done.status == 2
    assert (tmp_path / name).read_text() == "my own work"


def test_two_studies_of_one_name_do_not_share_a_folder_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, size in [("pilot", 6), ("main", 9)]:
        (tmp_path / name).mkdir()
        study_file(tmp_path / name, frame(size)).rename(tmp_path / name / "survey.toml")
    assert run("report", "pilot/survey.toml", *QUICK).status == 0
    before = contents(tmp_path / "reports")
    done = run("report", "main/survey.toml", *QUICK)
    assert done.status == 2
    assert "the report of another study" in done.err
    assert contents(tmp_path / "reports") == before
    assert run("report", "main/survey.toml", "--out", "reports/main", *QUICK).status == 0


def test_a_study_is_the_same_with_new_responses_or_in_a_new_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").mkdir()
    study_file(tmp_path / "old", frame(6)).rename("old/survey.toml")
    assert run("report", "old/survey.toml", *QUICK).status == 0
    study_file(tmp_path / "old", frame(8), file="final.csv").replace("old/survey.toml")
    assert run("report", "old/survey.toml", *QUICK).status == 0
    (tmp_path / "old").rename("new")
    assert run("report", "new/survey.toml", *QUICK).status == 0


def test_an_offline_run_keeps_the_lists_that_it_reads(tmp_path):
    ratings = write(tmp_path / "ratings.csv", tastes(20, 30, 10))
    out = tmp_path / "out"
    analysis.write_offline_report(analysis.evaluate(ratings, "popular", split="none"), out)
    before = contents(tmp_path)
    done = run("offline", ratings, "--lists", tmp_path / "out-private" / "lists.csv", "--top", 3, "--out", out)
    assert done.status == 2
    assert "is an input" in done.err
    assert contents(tmp_path) == before


@pytest.fixture
def workbook(tmp_path):
    path = tmp_path / "a.xlsx"
    assert run("assign", people(tmp_path, "p1", "p2"), *CHOOSE, "--out", path).status == 0
    book = openpyxl.load_workbook(path)
    book.active["E1"] = "paid"
    book.active["E2"] = 7.5
    book.create_sheet("Notes")["A1"] = "=1+1"
    book.save(path)
    return path


def test_extending_keeps_the_rest_of_a_workbook(tmp_path, workbook):
    before = list(openpyxl.load_workbook(workbook).active.values)
    assert run("assign", people(tmp_path, "p1", "=007"), *CHOOSE, "--out", workbook, "--extend").status == 0
    book = openpyxl.load_workbook(workbook)
    rows = list(book.active.values)
    assert rows[:5] == before
    assert [(row[0], row[1], row[3]) for row in rows[5:]] == [("=007", 1, 2), ("=007", 2, 2)]
    assert book.active["A6"].data_type == "s"
    assert book["Notes"]["A1"].value == "=1+1"


@pytest.mark.parametrize(
    "add", [lambda book: book["Notes"].add_chart(BarChart()), lambda book: book.active.cell(3, 5, "=1")]
)
def test_a_workbook_that_would_lose_something_is_left_alone(tmp_path, workbook, add):
    book = openpyxl.load_workbook(workbook)
    add(book)
    book.save(workbook)
    before = workbook.read_bytes()
    done = run("assign", people(tmp_path, "p3", "p4"), *CHOOSE, "--out", workbook, "--extend")
    assert done.status == 2
    assert "would be lost" in done.err
    assert workbook.read_bytes() == before


def test_extending_keeps_a_files_permissions(tmp_path):
    path = tmp_path / "a.csv"
    assert run("assign", people(tmp_path, "p1", "p2"), *CHOOSE, "--out", path).status == 0
    path.chmod(0o600)
    assert run("assign", people(tmp_path, "p3", "p4"), *CHOOSE, "--out", path, "--extend").status == 0
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_extensions_at_once_lose_nobody(tmp_path):
    path = tmp_path / "a.csv"
    assert run("assign", people(tmp_path, "p1", "p2"), *CHOOSE, "--out", path).status == 0
    lists = [people(tmp_path, f"q{n}", f"r{n}", file=f"{n}.csv") for n in range(6)]
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda more: planning.assign(more, ["2:A,B"], path, extend=True), lists))
    assert pd.read_csv(path)["participant"].nunique() == 14
