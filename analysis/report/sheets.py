"""Data frames as files that a spreadsheet opens without running anything."""

import io
from pathlib import Path

import pandas as pd

from analysis.errors import InputError
from analysis.readers.numbers import parse_number

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_WORKBOOK_ROWS = 2**20  # the most that a sheet holds, with its header
_SAMPLED_ROWS = 200  # from which a column's width is taken
_NARROWEST_COLUMN = 14  # characters, which leave room to type a code into an empty column
_WIDEST_COLUMN = 80


def _guarded(cell: object) -> object:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    if not isinstance(cell, str) or not cell.startswith(_FORMULA_STARTS):
        return cell
    # Neither a signed number nor lavaan's operator =~ can be run.
    if cell == "=~" or parse_number(cell) is not None:
        return cell
    return f"'{cell}"


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """The table in UTF-8, with a byte-order mark if it has any character beyond ASCII.

    Without the mark, Excel garbles accents. With it, R's read.csv garbles the first column's name in a locale that
    is not UTF-8, so a file that does not need the mark has none.
    """
    frame = frame.rename(columns=_guarded)
    for name, values in frame.items():
        if not pd.api.types.is_numeric_dtype(values):
            frame[name] = values.astype(object).map({cell: _guarded(cell) for cell in values.unique()})
    text = frame.to_csv(index=False, lineterminator="\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _column_width(header: object, values: pd.Series) -> int:
    longest = max(len(str(cell)) for cell in [header, *values])
    return min(max(longest + 2, _NARROWEST_COLUMN), _WIDEST_COLUMN)


def _workbook_bytes(frame: pd.DataFrame) -> bytes:
    if len(frame) >= _WORKBOOK_ROWS:
        raise InputError(f"{len(frame):,} rows do not fit in a workbook. Save them as .csv or .parquet.")
    buffer = io.BytesIO()
    # Without `in_memory`, a full disk would fail inside the library, on its temporary files.
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with pd.ExcelWriter(buffer, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        frame.to_excel(writer, index=False, freeze_panes=(1, 0))
        (sheet,) = writer.sheets.values()
        wrapped = writer.book.add_format({"text_wrap": True, "valign": "top"})
        for column, (header, values) in enumerate(frame.head(_SAMPLED_ROWS).items()):
            sheet.set_column(column, column, _column_width(header, values), wrapped)
    return buffer.getvalue()


def _parquet_bytes(frame: pd.DataFrame) -> bytes:
    return frame.to_parquet(index=False)


def table_bytes(frame: pd.DataFrame, path: Path) -> bytes:
    """The table in the format that the path's suffix names."""
    writers = {".csv": csv_bytes, ".xlsx": _workbook_bytes, ".parquet": _parquet_bytes}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path.name} has no known suffix. End the name in .csv, .xlsx or .parquet.")
    return writers[path.suffix.lower()](frame)
