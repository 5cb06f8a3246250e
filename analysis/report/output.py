"""Turn a document into the files of its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.errors import InputError, nearest, quote
from analysis.figures import NO_GLYPHS
from analysis.report.citations import numbered
from analysis.report.document import Document, Figure, Table
from analysis.report.folder import checksum, publish
from analysis.report.formats import quarto
from analysis.report.formats.html import to_html
from analysis.report.formats.latex import to_latex
from analysis.report.formats.qmd import to_qmd
from analysis.report.sheets import csv_bytes

FORMATS = ("html", "qmd", "docx", "pdf")
_MADE_BY_QUARTO = ("docx", "pdf")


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
    """Read names from a list, or from a text with commas, and refuse one that is not `known`."""
    if isinstance(given, str):
        given = given.split(",")
    chosen = [name.strip().lower() for name in given if name.strip()]
    for name in chosen:
        if name not in known:
            raise InputError(f"{quote(name)} is not {what}. {nearest(name, known)}")
    return tuple(dict.fromkeys(chosen))


def check_output(folder: Path, to: str, figures: str | Sequence[str]) -> tuple[str, ...]:
    """Refuse before any work what would fail after it, and give the formats in which to draw the figures."""
    if to not in FORMATS:
        raise InputError(f"{quote(to)} is not a format of the report. {nearest(to, FORMATS)}")
    if to in _MADE_BY_QUARTO:
        quarto.find_quarto(to)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the report.")
    chosen = choose(figures, ("png", "pdf", "svg"), "a format for figures")
    return tuple(dict.fromkeys(["png", *chosen]))


def _csv_tables(document: Document) -> dict[str, bytes]:
    """Write each result table as CSV. The files will be seen without their report, so simulated ones say so."""
    tables = {}
    for name, table in document.data.items():
        if document.simulated:
            table = table.assign(simulated=True)
        tables[name] = csv_bytes(table)
    return tables


def _notes(document: Document) -> list[str]:
    reasons = [reason for section in document.sections for reason in section.left_out]
    notes = list(dict.fromkeys(reasons))
    if any(isinstance(block, Figure) and block.lacks_glyphs for block in document.blocks):
        notes.append(NO_GLYPHS)
    return notes


def save_document(document: Document, folder: Path, to: str, marks: Sequence[str] = ()) -> Report:
    """Write the report in one format, with its tables and figures. `marks` are those of `folder.study_marks`."""
    document = numbered(document)
    csv_tables = _csv_tables(document)
    table_files = {f"tables/{name}.csv": content for name, content in csv_tables.items()}
    figure_files = {}
    for block in document.blocks:
        if isinstance(block, Table):
            table_files[f"tables/{block.name}.tex"] = to_latex(block, document.simulated)
        elif isinstance(block, Figure):
            for suffix, content in block.files.items():
                figure_files[f"figures/{block.name}.{suffix}"] = content

    qmd = to_qmd(document)
    if to == "html":
        report = to_html(document, csv_tables)
    elif to in _MADE_BY_QUARTO:
        report = quarto.render(qmd, to, figure_files)
    else:
        report = qmd

    name = f"report.{to}"
    results = checksum(b"".join([qmd, *csv_tables.values()]))  # the same for every format
    set_aside = publish(folder, {**table_files, **figure_files, name: report}, results, marks)
    return Report(folder / name, (*_notes(document), *set_aside))
