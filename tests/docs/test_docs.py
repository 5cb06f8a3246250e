"""The docs' examples run, their study-file keys exist, and their links and citations lead somewhere."""

import re
import tomllib

import pytest
from helpers import ROOT

import analysis
from analysis.study.spec.reading import check_settings

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pages_with("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    assert "analysis" in names


@pages_with("toml")
def test_study_file_examples_are_valid(page):
    for block in blocks(page, "toml"):
        assert check_settings({"responses": {}, "measures": {"trust": "Q1"}} | tomllib.loads(block), page.name).measures


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_reference_has_each_public_name():
    pages = "".join(page.read_text("utf-8") for page in (ROOT / "docs" / "api").glob("*.md"))
    assert sorted(re.findall(r"^::: analysis\.(\w+)$", pages, re.MULTILINE)) == sorted(analysis.__all__)


def listed_references():
    return re.findall(r"^- (.+)", (ROOT / "docs" / "references.md").read_text("utf-8"), re.MULTILINE)


def test_the_list_of_references_has_those_of_the_report():
    of_report = (ROOT / "analysis" / "report" / "references.txt").read_text("utf-8").splitlines()
    assert set(of_report) - set(listed_references()) == set()


@pytest.mark.parametrize("name", ["tutorial", "methods", "experiments", "choices", "path-models"])
def test_each_citation_is_in_the_list_of_references(name):
    text = " ".join((ROOT / "docs" / f"{name}.md").read_text("utf-8").split())
    cited = re.findall(r"([A-Z]\w+)(?: et al\.| (?:&|and) [A-Z]\w+)?(?:, | \()(\d{4})\)", text)
    listed = [re.findall(r"^(\w+),.*?\((\d{4})\)", reference)[0] for reference in listed_references()]
    assert set(cited) - set(listed) == set()
