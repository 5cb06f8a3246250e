"""Users' text stays text in every format."""

import html
import re
import shutil
import zipfile

import pandas as pd
import pytest
from helpers import contents, frame, needs, run, study_file, study_of

import analysis

CONDITIONS = ["<script>alert(1)</script>", "=1+1", "50% $x & y$", "{{< meta title >}}"]
MEASURES = ["```{python}", "*a*_b_ [c](d) @e", "1. \\x ~y~ ^z^ | #k"]
ANSWERS = ["<b>bold</b> ``` {{< include secret.txt >}} `r 1+1` `{python} 1`", "@SUM(A1) :smile: ::: #let x = 1 &amp;"]
TITLE = 'A "title": {{< env HOME >}} <i> $x$ \\'


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    table = frame(30, CONDITIONS, MEASURES, effect=0.6)
    table["why"] = [ANSWERS[n // 4 % 2] for n in table.index]
    table["private"] = "unnamed free text from " + table["participant"] + "@example.org"
    coding = tmp_path_factory.mktemp("codes") / "coding.csv"
    codes = pd.DataFrame({"participant": table["participant"].unique(), "code": "+<u>code", "coder": "Kim Coder"})
    codes.to_csv(coding)
    themes = {"text": "why", "codes": str(coding)}
    return study_of(table, measures=MEASURES, title=TITLE, themes=themes)


def written(study, folder, to, **keys):
    return analysis.write_report(study, folder, to=to, jobs=1, **keys).path


def assert_all_as_typed(text):
    squeezed = re.sub("[\\s\u2060]", "", text)
    for typed in (*CONDITIONS, *MEASURES, *ANSWERS, TITLE):
        assert re.sub(r"\s", "", typed) in squeezed
    assert squeezed.count('A"title"') <= 2  # in the heading and the window's bar, and from no shortcode
    assert not re.search(r"who\d{4}x|example\.org|unnamed free|kim coder", text, re.IGNORECASE)


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    """The HTML report, with its figures in every format."""
    return written(study, tmp_path_factory.mktemp("html"), "html", figures="svg,pdf").parent


def test_html(folder):
    page = (folder / "report.html").read_text("utf-8")
    assert not re.search("<script|<u>|<b>bold", page)
    assert_all_as_typed(html.unescape(re.sub("<[^>]+>", "", page)))


def test_no_file_has_an_identifier_or_text_that_was_not_asked_for(folder):
    for name, content in contents(folder).items():
        assert not re.search(rb"who\d{4}x|example\.org|unnamed free|[Kk]im [Cc]oder", content), name


def test_no_cell_of_a_csv_file_is_a_formula(folder):
    paths = list(folder.rglob("*.csv"))
    assert paths
    for path in paths:
        texts = pd.read_csv(path).select_dtypes(exclude=["number", "bool"])
        cells = texts.stack().dropna().astype(str)
        assert not cells.str.match(r"[=+@-]").any(), path.name


def test_vector_figures(folder):
    paths = list(folder.rglob("*.png"))
    assert paths
    for path in paths:
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert b"<script" not in path.with_suffix(".svg").read_bytes()


def test_latex(folder):
    latex = (folder / "tables" / "descriptives.tex").read_text("utf-8")
    assert r"50\% \$x \& y\$" in latex
    assert r"1. \textbackslash{}x \textasciitilde{}y" in latex
    for rule in (r"\toprule", r"\midrule", r"\bottomrule"):
        assert rule in latex


def test_the_quarto_document_needs_no_program_and_has_its_figures(study, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    text = written(study, tmp_path, "qmd").read_text("utf-8")
    page_break = "```{=typst}\n#pagebreak(weak: true)\n```"
    assert not re.search(r"\{\{<|```|<script", text.replace("\\<", "").replace(page_break, ""))
    assert {tmp_path / name for name in re.findall(r"\]\((figures/.+?)\)", text)} == set(tmp_path.glob("figures/*"))


@pytest.mark.parametrize("to", ["docx", "pdf"])
def test_without_quarto_the_message_says_how_to_install_it(tmp_path, monkeypatch, to):
    monkeypatch.setenv("PATH", "")
    done = run("report", study_file(tmp_path, frame()), "--to", to, "--out", tmp_path / "out", "--jobs", 1)
    assert done.status == 2
    assert "quarto.org" in done.err
    assert not (tmp_path / "out").exists()


@needs("quarto")
def test_word(study, tmp_path):
    with zipfile.ZipFile(written(study, tmp_path, "docx")) as word:
        body = word.read("word/document.xml").decode()
        assert_all_as_typed(html.unescape(re.sub("<[^>]+>", "", body)))
        assert body.count("<w:tbl>") == body.count("<w:tblHeader")  # none is nested in another
        assert 'w:w="11906"' in body  # A4, from the reference document
        assert not re.search("#tbl-|@tbl-|@fig-|Table of Contents", body)
        assert sum(name.endswith(".png") for name in word.namelist()) == len(list(tmp_path.glob("figures/*")))


@needs("quarto")
def test_pdf(study, tmp_path):
    from pypdf import PdfReader

    pages = PdfReader(written(study, tmp_path, "pdf")).pages
    assert_all_as_typed("".join(page.extract_text() for page in pages))
    images = {image.indirect_reference.idnum for page in pages for image in page.images}  # pages may share a list
    assert len(images) == len(list(tmp_path.glob("figures/*")))


@needs("chromium")
def test_users_text_runs_nothing_in_a_browser(folder):
    from playwright.sync_api import sync_playwright

    path = folder / "report.html"
    events = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for kind in ("console", "pageerror", "dialog", "request"):
            page.on(kind, lambda event: events.append(getattr(event, "url", event)))
        page.goto(path.as_uri())
    assert [event for event in events if not str(event).startswith("data:")] == [path.as_uri()]
