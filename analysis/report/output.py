"""A document to the files of its folder."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.errors import InputError, nearest, quote
from analysis.figures import NO_GLYPHS
from analysis.report.citations import numbered
from analysis.report.document import Document, Figure, Table
from analysis.report.folder import publish
from analysis.report.formats import quarto
from analysis.report.formats.html import to_html
from analysis.report.formats.latex import to_latex
from analysis.report.formats.qmd import to_qmd
from analysis.report.sheets import csv_bytes

FORMATS = ("html", "qmd", "docx", "pdf")


@dataclass(frozen=True)
class Report:
    """What `write_report` wrote.

    Attributes
    ----------
    path : pathlib.Path
        The report. The folders "tables" and "figures" stand beside it.
    notes : tuple of str
        What was left out and why, and any edited file that was set aside.
    """

    path: Path
    notes: tuple[str, ...]


def choose(given: str | Sequence[str], known: Sequence[str], what: str) -> tuple[str, ...]:
    """Names from a list or from text with commas, each checked."""
    chosen = [name.strip().lower() for name in (given.split(",") if isinstance(given, str) else given)]
    for name in chosen:
        if name and name not in known:
            raise InputError(f"{quote(name)} is not {what}. {nearest(name, known)}")
    return tuple(dict.fromkeys(filter(None, chosen)))


def check_output(folder: Path, to: str, figures: str | Sequence[str]) -> tuple[str, ...]:
    """Refuse before any work what would fail after it. Gives the formats in which to draw the figures."""
    if to not in FORMATS:
        raise InputError(f"{quote(to)} is not a format of the report. {nearest(to, FORMATS)}")
    if to in ("docx", "pdf"):
        quarto.find_quarto(to)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the report.")
    return tuple(dict.fromkeys(["png", *choose(figures, ("png", "pdf", "svg"), "a format for figures")]))


def save_document(document: Document, folder: Path, to: str, marks: Sequence[str] = ()) -> Report:
    """`marks` are what the report's study is known by."""
    document = numbered(document)
    # These files will be seen without their report.
    marked = {"simulated": True} if document.simulated else {}
    tables = {name: csv_bytes(table.assign(**marked)) for name, table in document.data.items()}
    files = {f"tables/{name}.csv": content for name, content in tables.items()}
    shown = [block for block in document.blocks if isinstance(block, Table)]
    files |= {f"tables/{table.name}.tex": to_latex(table, document.simulated) for table in shown}
    drawn = [block for block in document.blocks if isinstance(block, Figure)]
    figures = {f"figures/{block.name}.{form}": content for block in drawn for form, content in block.files.items()}
    text = to_qmd(document)
    page = to_html(document, tables) if to == "html" else text
    if to in ("docx", "pdf"):
        page = quarto.render(text, to, figures)
    results = hashlib.sha256(b"".join([text, *tables.values()])).hexdigest()
    set_aside = publish(folder, files | figures | {f"report.{to}": page}, results, marks)
    notes = list(dict.fromkeys(reason for section in document.sections for reason in section.left_out))
    if any(figure.lacks_glyphs for figure in drawn):
        notes.append(NO_GLYPHS)
    return Report(folder / f"report.{to}", (*notes, *set_aside))
