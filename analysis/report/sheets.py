"""Data frames as files that a spreadsheet opens without running anything."""

import io
from pathlib import Path

import pandas as pd

from analysis.errors import InputError
from analysis.readers.numbers import parse_number


def _guarded(cell: object) -> object:
    """A spreadsheet takes a leading =, +, - or @ for a formula. lavaan's =~ is no valid one."""
    if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) and cell != "=~" and parse_number(cell) is None:
        return f"'{cell}"
    return cell


def csv_bytes(frame: pd.DataFrame) -> bytes:
    frame = frame.rename(columns=_guarded)
    for name, values in frame.items():
        if not pd.api.types.is_numeric_dtype(values):
            frame[name] = values.astype(object).map({cell: _guarded(cell) for cell in values.unique()})
    return frame.to_csv(index=False, lineterminator="\n").encode()


def _workbook_bytes(frame: pd.DataFrame) -> bytes:
    if len(frame) >= 2**20:
        raise InputError(f"{len(frame):,} rows do not fit in a workbook. Save them as .csv or .parquet.")
    buffer = io.BytesIO()
    # Without `in_memory`, a full disk would fail inside the library, on its temporary files.
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with pd.ExcelWriter(buffer, engine="xlsxwriter", engine_kwargs={"options": options}) as book:
        frame.to_excel(book, index=False, freeze_panes=(1, 0))
        (sheet,) = book.sheets.values()
        for i, (name, values) in enumerate(frame.head(200).items()):
            width = min(max(len(str(cell)) for cell in [name, *values, "a short code"]) + 2, 80)
            sheet.set_column(i, i, width, book.book.add_format({"text_wrap": True, "valign": "top"}))
    return buffer.getvalue()


def table_bytes(frame: pd.DataFrame, path: Path) -> bytes:
    """The table in the format that the path's suffix names."""
    writers = {".csv": csv_bytes, ".xlsx": _workbook_bytes, ".parquet": lambda f: f.to_parquet(index=False)}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path.name} has no known suffix. End the name in .csv, .xlsx or .parquet.")
    return writers[path.suffix.lower()](frame)
