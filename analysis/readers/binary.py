"""Workbooks, SPSS and Parquet."""

import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.errors import InputError, listing, nearest, quote
from analysis.readers import limits
from analysis.readers.cells import cell_text, frame_table, to_column
from analysis.readers.headers import find_header
from analysis.readers.table import Table, fold, tidy


def _damaged(path: Path, form: str, error: Exception) -> InputError:
    return InputError(f"{path.name} cannot be read as {form} ({error}). Export or save it again.")


def read_workbook(path: Path, sheet: str | None, wanted: Sequence[str]) -> Table:
    """The named sheet, or else the only one that holds a table with the wanted columns."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(part.file_size for part in archive.infolist()) > limits.UNPACKED_BYTES:
                    raise InputError(f"{path.name} unpacks to more than the limit of 2 GB. Save it as CSV.")
        with CalamineWorkbook.from_path(path) as book:
            names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            if sheet and not (names := [n for n in book.sheet_names if fold(tidy(n)) == fold(sheet)]):
                raise InputError(f"{path.name} has no sheet {quote(sheet)}. {nearest(sheet, book.sheet_names)}")
            tables = {}
            for name in names:
                cells = book.get_sheet_by_name(name, load_merged_cells=False)
                limits.check_size(path.name, columns=cells.width)
                if cells.start and cells.height > 1:
                    grid = np.array(cells.to_python(preserve_errors=True), dtype=object)
                    columns = tuple(to_column("", values) for values in grid.T)
                    lines = np.arange(len(grid)) + cells.start[0] + 1
                    table = Table(path.name, columns, lines, f"workbook, sheet {quote(name)}")
                    tables[name] = find_header(table).apply(table)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise _damaged(path, "a workbook", error) from None
    if not tables:
        raise InputError(f"{path.name} is empty. Export it again, or name another sheet.")

    def fit(name: str) -> tuple[int, bool]:
        table = tables[name]
        return sum(bool(table.find(column)) for column in wanted), len(table.columns) > 1

    best = [name for name in tables if fit(name) == max(map(fit, tables))]
    if len(best) > 1:
        raise InputError(
            f"{path.name} has several sheets that could be meant: {listing(best)}. "
            f"Name one in the study file, as in sheet = {quote(best[0])}."
        )
    return tables[best[0]]


def read_spss(path: Path, encoding: str | None) -> Table:
    """Codes that the file declares as missing become blanks."""
    import pyreadstat

    try:
        _, about = pyreadstat.read_sav(path, metadataonly=True, encoding=encoding)
        limits.check_size(path.name, about.number_rows or 0, about.number_columns or 0)
        frame, about = pyreadstat.read_sav(path, encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise _damaged(path, "an SPSS file", error) from None
    table = frame_table(frame, path.name, "SPSS")
    columns = []
    for column, name in zip(table.columns, about.column_names, strict=True):
        labels = {cell_text(k): tidy(v) for k, v in about.variable_value_labels.get(name, {}).items()}
        question = tidy(about.column_names_to_labels.get(name) or "")
        columns.append(replace(column, labels=labels, question=question))
    return replace(table, columns=tuple(columns))


def read_parquet(path: Path, chunk_rows: int, limited: bool) -> Iterator[Table]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            limits.check_size(path.name, file.metadata.num_rows if limited else 0, file.metadata.num_columns)
            line = 1
            for batch in [file.read()] if limited else file.iter_batches(chunk_rows):
                # Without the option, long identifiers in a column with gaps would be rounded to floats.
                yield frame_table(batch.to_pandas(integer_object_nulls=True), path.name, "Parquet", line)
                line += len(batch)
    except (pyarrow.ArrowInvalid, pyarrow.ArrowNotImplementedError, OSError) as error:
        raise _damaged(path, "a Parquet file", error) from None
