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


def citations(file):
    """Each author and year that a file cites, as in "Holm (1979)" or "(Bell & McCaffrey, 2002)"."""
    text = " ".join(file.read_text("utf-8").replace("#", " ").split())
    return set(re.findall(r"([A-Z]\w+)(?: et al\.|'s)?(?:, | \()((?:19|20)\d\d)[);]", text))


def authors_and_years():
    """Every author of each listed work, with that work's year."""
    pairs = set()
    for reference in listed_references():
        authors, year = re.match(r"(.*?)\((\d{4})\)", reference).groups()
        pairs |= {(author, year) for author in re.findall(r"\w\w+", authors)}
    return pairs


@pytest.mark.parametrize("pattern", ["docs/**/*.md", "analysis/**/*.py"])
def test_each_citation_is_in_the_list_of_references(pattern):
    files = [file for file in ROOT.glob(pattern) if file.name != "references.md"]
    cited = set().union(*map(citations, files))
    assert ("Holm", "1979") in cited
    assert cited - authors_and_years() == set()
