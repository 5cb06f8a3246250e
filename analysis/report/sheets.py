"""Data frames as files that a spreadsheet opens without running anything."""

import io
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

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
    buffer, as_typed = io.BytesIO(), {"strings_to_formulas": False, "strings_to_urls": False}
    with pd.ExcelWriter(buffer, engine="xlsxwriter", engine_kwargs={"options": as_typed}) as book:
        frame.to_excel(book, index=False, freeze_panes=(1, 0))
        (sheet,) = book.sheets.values()
        for i, (name, values) in enumerate(frame.head(200).items()):
            width = min(max(len(str(cell)) for cell in [name, *values, "a short code"]) + 2, 80)
            sheet.set_column(i, i, width, book.book.add_format({"text_wrap": True, "valign": "top"}))
    return buffer.getvalue()


def save_table(frame: pd.DataFrame, path: Path) -> None:
    """Write the file whole or not at all, in the format that its suffix names."""
    writers = {".csv": csv_bytes, ".xlsx": _workbook_bytes, ".parquet": lambda f: f.to_parquet(index=False)}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path.name} has no known suffix. End the name in .csv, .xlsx or .parquet.")
    save_bytes(writers[path.suffix.lower()](frame), path)


def save_bytes(content: bytes, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".recstudy-", dir=path.parent) as stage:
            Path(stage, "new").write_bytes(content)
            Path(stage, "new").replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Close it, or choose another place.") from None


def save_folder(files: Mapping[str, bytes], folder: Path) -> None:
    """Add files to a folder that has none of them: people may already have been sent what those hold."""
    if present := [name for name in files if (folder / name).exists()]:
        raise InputError(f"{folder / present[0]} exists, and may be in use. Name another folder with --out.")
    with ExitStack() as undo:
        for name, content in files.items():
            save_bytes(content, folder / name)
            undo.callback((folder / name).unlink)
        undo.pop_all()
