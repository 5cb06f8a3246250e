"""Add rows to a table in someone's workbook, and leave the rest of the workbook as it is."""

import io
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from analysis.errors import InputError, listing
from analysis.readers.headers import HEAD
from analysis.readers.table import fold, tidy

# openpyxl would drop or redraw these parts.
_FRAGILE = ("xl/drawings/drawing", "xl/slicers/", "xl/threadedComments/", "xl/richData/", "xl/embeddings/", "xl/model/")
_REMEDY = "Save the assignment's sheet as a file of its own, with values only, and extend that."


class _Place(NamedTuple):
    sheet: Any
    columns: dict[str, int]  # by their folded headers


def _find_table(book: Any, headers: Collection[str], source: str) -> _Place:
    for sheet in book.worksheets:
        for row in sheet.iter_rows(max_row=min(HEAD, sheet.max_row)) if sheet.sheet_state == "visible" else ():
            columns = {fold(tidy(str(cell.value))): cell.column for cell in row if cell.value is not None}
            if columns.keys() >= set(headers):
                return _Place(sheet, columns)
    raise InputError(f"{source} has no sheet with the columns {listing(headers)}. Give its columns those headers.")


def with_rows(path: Path, rows: pd.DataFrame) -> bytes:
    """The workbook with these rows below the table that has their columns."""
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        if any(name.startswith(_FRAGILE) for name in archive.namelist()):
            raise InputError(f"{path.name} holds charts, pictures or other objects that would be lost. {_REMEDY}")
    book = load_workbook(path, rich_text=True)
    sheet, columns = _find_table(book, list(rows.columns), path.name)
    filled = [cell for row in sheet.iter_rows() for cell in row if cell.value is not None]
    if any(cell.data_type == "f" for cell in filled):
        raise InputError(f"The assignment's sheet in {path.name} has formulas, whose results would be lost. {_REMEDY}")

    for line, row in enumerate(rows.to_dict("records"), start=max(cell.row for cell in filled) + 1):
        for header, value in row.items():
            cell = sheet.cell(line, columns[str(header)], value)
            if isinstance(value, str):
                cell.data_type = "s"  # a leading = stays text
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()
