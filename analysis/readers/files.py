"""Any supported file to a Table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from analysis.errors import InputError, nearest, quote
from analysis.readers import archives, binary, delimited, limits, workbooks
from analysis.readers.table import Column, Table, fold, stack
from analysis.readers.tools import recognise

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
    """A file in parts that fit in memory. `wanted` columns tell the sheets of a workbook apart."""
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
    for number in range(len(table))[-5:]:  # a row of means may have SD or n below it
        first = next(cell for cell in table.row(number) if cell)
        if fold(first).rstrip(":") in _TOTALS and not any(c.counts[first] > 1 for c in table.columns):
            raise InputError(
                f"{path.name}: row {table.lines[number]} ({quote(first)}) sums up the others, and would be read "
                "as a person. Delete that row, and any like it."
            )
    return table


def finish(table: Table) -> Table:
    """Without empty rows, and with the survey tool recognised."""
    filled = np.zeros(len(table), bool)
    for column in table.columns:
        if not filled.all():
            filled |= column.filled
    tool = recognise(column.name for column in table.columns).name
    return replace(table if filled.all() else table.take(filled), tool=tool)


def join_batches(tables: Sequence[Table]) -> Table:
    """One table below another, their columns matched by name."""
    if len(tables) == 1:
        return tables[0]
    source = ", ".join(table.source for table in tables)
    limits.check_size(source, rows=sum(map(len, tables)))
    keyed = [dict(_keyed(table)) for table in tables]
    everywhere = {key: None for columns in keyed for key in columns}
    partial = {key[0]: t.source for key in everywhere for t, c in zip(tables, keyed, strict=True) if key not in c}
    files = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    return replace(
        tables[0],
        source=source,
        columns=tuple(stack([c[key] for c in keyed]) for key in everywhere if key[0] not in partial),
        lines=np.concatenate([table.lines for table in tables]),
        batch=Column("", files, [table.source for table in tables]),
        partial=partial,
    )


def _keyed(table: Table) -> Iterator[tuple[tuple[str, int], Column]]:
    seen = Counter[str]()
    for column in table.columns:
        seen[fold(column.name)] += 1
        yield (fold(column.name), seen[fold(column.name)]), column
