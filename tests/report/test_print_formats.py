"""Word, PDF, LaTeX and CSV files, made from small documents and read back with other programs."""

import html
import io
import re
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import pandas as pd
import pytest
from helpers import needs
from PIL import Image

from analysis.report.citations import cite, numbered
from analysis.report.document import Bullets, Document, Figure, Paragraph, Section, Table, italic, link
from analysis.report.formats.latex import to_latex
from analysis.report.formats.latex_text import CONVERTED
from analysis.report.formats.qmd import to_qmd
from analysis.report.formats.quarto import render
from analysis.report.sheets import csv_bytes

NAMES = [
    *("A--B", "a---b", "a–-b", "e-?f", "-1", "k=-2", "- x", "-", "+ y", "= z", "== z", "/ a: b", "12. a"),
    *("k=10 // x", "A/*x*/ $y$ ~z", 'it\'s "q"', "@tbl-short", "{#tbl-x}", "α≤0.5 λ"),
]
ALT = "A was lower, by −0.4 & more [−0.6, −0.2]."


def table_of(name, names, **keys):
    return Table(name, name, f"The {name} one.", ["Name", "Mean"], [[text, "3.50"] for text in names], 1, **keys)


@pytest.fixture(scope="module")
def qmd():
    """The long table comes first, so its move to the appendix changes every table's number."""
    wide = Table("wide", "wide", "The wide one.", ["Name", *"abcdefghijklmn"], [["x", *["1,000,000.00"] * 14]], 1)
    blocks = [
        Paragraph(cite("Long claim.", "table:long")),
        Paragraph(cite("Short claim.", "table:short", "figure:dots", "table:wide")),
        Paragraph(f"{italic('styled')}.name"),
        Bullets([f"{name} listed" for name in NAMES]),
        table_of("long", [*NAMES, *(f"row{number}x" for number in range(80))]),
        table_of("short", ["A", "B"]),
        wide,
        Figure("dots", "The dots.", ALT.replace("lower", italic("lower")), None, inches=(2, 1)),
    ]
    return to_qmd(numbered(Document("A--B title", "", [Section("results", "Results", blocks)], simulated=True)))


def rendered(qmd, form):
    picture = io.BytesIO()
    Image.new("RGB", (20, 10)).save(picture, "png")
    return io.BytesIO(render(qmd, form, {"figures/dots.png": picture.getvalue()}))


def assert_complete_and_as_typed(text):
    squeezed = re.sub(r"\s", "", text)
    expected = [
        "A--B title",
        "Long claim (Table 3).",
        "Short claim (Table 1, Figure 1, Table 2).",
        "styled.name",
        "Table 1: The short one.",
        "Table 2: The wide one.",
        "Table 2, continued.",
        "Figure 1: The dots.",
        "Appendix: long tables Table 3: The long one.",
        *(f"{name} listed" for name in NAMES),
        *(f"{name} 3.50" for name in NAMES),
        *(f"row{number}x" for number in range(80)),
    ]
    assert [piece for piece in expected if piece.replace(" ", "") not in squeezed] == []
    assert "#tbl-short" not in squeezed


def test_the_quarto_document_refers_by_name_and_holds_no_number(qmd):
    assert b"Short claim (@tbl-short, @fig-dots, @tbl-wide)." in qmd
    assert not re.search(rb"(Table|Figure) \d", qmd)


@needs("quarto")
def test_references_in_a_pdf_lead_to_their_captions(qmd):
    from pypdf import PdfReader

    pages = PdfReader(rendered(qmd, "pdf")).pages
    assert_complete_and_as_typed("".join(page.extract_text() for page in pages))
    links = [note for page in pages for note in page.annotations or () if note.get_object()["/Subtype"] == "/Link"]
    assert len(links) >= 4


@needs("quarto")
def test_references_in_word_are_fields_that_lead_to_their_captions(qmd):
    with zipfile.ZipFile(rendered(qmd, "docx")) as word:
        body = word.read("word/document.xml").decode()
    ElementTree.fromstring(body)  # Word refuses a file whose XML is not well formed

    def shown(xml):
        return html.unescape("".join(re.findall(r"<w:t(?: [^>]*)?>([^<]*)", xml)))

    assert_complete_and_as_typed(shown(body))
    captions = dict(re.findall(r'w:name="(_Ref\d+)" ?/>(.*?)<w:bookmarkEnd', body, re.DOTALL))
    references = re.findall(r' REF (\w+) (.*?)fldCharType="end"', body, re.DOTALL)
    assert len(references) >= 4
    for bookmark, reference in references:
        assert shown(reference) == shown(captions[bookmark])
    assert ALT in map(html.unescape, re.findall('descr="([^"]*)"', body))


def compile_latex(table, folder, engine):
    """Compile the table with only the packages that its comments ask for, and return LaTeX's log."""
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not installed")
    source = to_latex(table, simulated=False).decode()
    packages = "".join(re.findall("^% Needs (.*)", source, re.MULTILINE))
    paper = f"\\documentclass{{article}}{packages}\\begin{{document}}\n{source}\\end{{document}}"
    (folder / "paper.tex").write_text(paper, "utf-8")
    done = subprocess.run([engine, "-halt-on-error", "-interaction=batchmode", "paper.tex"], cwd=folder)
    log = (folder / "paper.log").read_text("utf-8", "replace")
    assert done.returncode == 0, log[-1000:]
    return log


@pytest.mark.parametrize("names", [list(CONVERTED), [*NAMES, "[1]", "* Größe", "e\u0301"]], ids=["symbols", "names"])
def test_latex_tables_compile_under_pdflatex(tmp_path, names):
    table = table_of("symbols", names, note=f"See {link('Table 3')}.")
    assert to_latex(table, simulated=False).isascii()
    assert "Missing character" not in compile_latex(table, tmp_path, "pdflatex")


def test_latex_keeps_two_hyphens_apart():
    assert b"A-{}-B" in to_latex(table_of("dashes", ["A--B"]), simulated=False)


def test_a_long_latex_table_has_one_number_and_fits_its_pages(tmp_path):
    log = compile_latex(table_of("long", ["a name of many words " * 4] * 900), tmp_path, "pdflatex")
    assert "Float too large" not in log
    assert set(re.findall(r"numberline \{(\d+)\}", (tmp_path / "paper.aux").read_text())) == {"1"}


def test_a_latex_table_says_when_it_needs_another_engine(tmp_path):
    table = table_of("chinese", ["中文", "α≤0.5"])
    comments = to_latex(table, simulated=False).decode().split("\\begin")[0]
    assert "such as: 中 文\n% Use xelatex or lualatex" in comments
    compile_latex(table, tmp_path, "xelatex")


def test_only_a_csv_file_with_accents_has_a_byte_order_mark():
    assert csv_bytes(pd.DataFrame({"measure": ["trust"]})) == b"measure\ntrust\n"
    accented = csv_bytes(pd.DataFrame({"measure": ["café"]}))
    assert accented == b"\xef\xbb\xbfmeasure\ncaf\xc3\xa9\n"
    assert pd.read_csv(io.BytesIO(accented)).to_dict("list") == {"measure": ["café"]}
