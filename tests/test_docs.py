"""The docs' examples run, their study-file keys exist, and their links lead somewhere."""

import re
import tomllib

import pytest
from helpers import ROOT

from analysis.study.spec.reading import check_settings

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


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
