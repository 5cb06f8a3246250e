"""Any supported file to a Table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import numpy as np

from analysis.errors import InputError, nearest, quote
from analysis.readers import archives, binary, delimited, limits, workbooks
from analysis.readers.table import Column, Table, fold, stack
from analysis.readers.tools.recognise import recognise
from analysis.readers.tools.unpack import unpack

_CHUNK_ROWS = 1_000_000
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_LABELLED = {".sav", ".zsav", ".dta"}
_PARQUET = {".parquet", ".pq"}
_TABLES = {".csv", ".tsv", ".txt", *_WORKBOOKS, *_LABELLED, *_PARQUET}
_NO_TABLES = {
    ".json": "a JSON file",
    ".qsf": "a Qualtrics questionnaire, without responses",
    ".xml": "an XML file",
    ".rds": "a file of R's",
    ".rdata": "a file of R's",
    ".pdf": "a PDF document",
    ".docx": "a Word document",
    ".numbers": "a Numbers document",
}
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}


def existing(path: Path) -> Path:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        if not path.is_file():
            files = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
            close = get_close_matches(path.name, files, n=1)
            hint = nearest(path.name, close) if close else "Check the path, or save the file there."
            raise InputError(f"The file {path} does not exist. {hint}")
    except OSError as error:
        raise InputError(f"{quote(path, 300)} cannot be opened: {error.strerror}. Check the path.") from None
    return path


def is_text(path: Path) -> bool:
    """Whether a file is read as separated text, as any is whose name says nothing else."""
    return path.suffix.lower() not in {*_WORKBOOKS, *_LABELLED, *_PARQUET, *_NO_TABLES, *archives.SUFFIXES}


def read_chunks(
    path: Path,
    *,
    wanted: Sequence[str] = (),
    limited: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
) -> Iterator[Table]:
    """A file in parts that fit in memory, or in one part if it is `limited` to the rows that a study may have.

    The `wanted` columns tell the sheets of a workbook apart.
    """
    suffix = existing(path).suffix.lower()
    if suffix in _NO_TABLES:
        raise InputError(f"{path.name} is {_NO_TABLES[suffix]}, which is not read. Export the table as CSV.")
    try:
        if suffix in archives.SUFFIXES:
            with archives.unpacked(path, _TABLES) as inner:
                options = {"sheet": sheet, "encoding": encoding, "decimal": decimal, "dates": dates}
                for chunk in read_chunks(inner, wanted=wanted, limited=limited, **options):
                    yield replace(chunk, source=path.name)
            return
        if suffix in _WORKBOOKS:
            chunks = iter([workbooks.read_workbook(path, sheet, wanted)])
        elif suffix in _LABELLED:
            chunks = iter([binary.read_labelled(path, encoding)])
        elif suffix in _PARQUET:
            chunks = binary.read_parquet(path, _CHUNK_ROWS, limited)
        else:
            if limited:
                delimited.check_length(path)
            chunks = delimited.read_delimited(path, encoding, 2 * limits.ROWS if limited else _CHUNK_ROWS)
        for chunk in chunks:
            yield replace(finish(chunk), decimal=decimal, dates=dates)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Close it in other programs.") from None


def read_table(path: Path, wanted: Sequence[str] = (), **options: str | None) -> Table:
    (table,) = read_chunks(path, wanted=wanted, limited=True, **options)
    if not len(table):
        raise InputError(f"{path.name} has a header but no rows. Export it again, with the responses.")
    _refuse_totals(table)
    return table


def _refuse_totals(table: Table) -> None:
    for number in range(len(table))[-5:]:  # a row of means may have SD or n below it
        first_cell = next(cell for cell in table.row(number) if cell)
        if fold(first_cell).rstrip(":") not in _TOTALS:
            continue
        is_a_category = any(column.counts[first_cell] > 1 for column in table.columns)
        if not is_a_category:
            raise InputError(
                f"{table.source}: row {table.lines[number]} ({quote(first_cell)}) sums up the others, and would be "
                "read as a person. Delete that row, and any like it."
            )


def finish(table: Table) -> Table:
    """The table without empty rows, with its survey tool recognised and with one column for each question."""
    filled = np.zeros(len(table), bool)
    for column in table.columns:
        filled |= column.filled
        if filled.all():
            break
    else:
        table = table.take(filled)
    return unpack(recognise(table))


def join_batches(batches: Sequence[Table]) -> Table:
    """One table below another, their columns matched by name. A column that some batch lacks is set aside."""
    if len(batches) == 1:
        return batches[0]
    sources = [batch.source for batch in batches]
    limits.check_size(", ".join(sources), rows=sum(map(len, batches)))
    columns_of = [_columns_by_key(batch) for batch in batches]
    keys = dict.fromkeys(key for columns in columns_of for key in columns)
    partial: dict[str, str] = {}
    for source, columns in zip(sources, columns_of, strict=True):
        partial |= {key.name: source for key in keys if key not in columns}
    shared = [key for key in keys if key.name not in partial]
    batch_of_row = np.repeat(np.arange(len(batches)), list(map(len, batches)))
    return replace(
        batches[0],
        source=", ".join(sources),
        columns=tuple(stack([columns[key] for columns in columns_of]) for key in shared),
        lines=np.concatenate([batch.lines for batch in batches]),
        batch=Column("", batch_of_row, sources),
        partial=partial,
    )


class _ColumnKey(NamedTuple):
    name: str  # folded
    occurrence: int  # among the columns of that name


def _columns_by_key(table: Table) -> dict[_ColumnKey, Column]:
    seen = Counter[str]()
    columns = {}
    for column in table.columns:
        name = fold(column.name)
        seen[name] += 1
        columns[_ColumnKey(name, seen[name])] = column
    return columns
