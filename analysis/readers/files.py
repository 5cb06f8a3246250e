"""Read any supported file into a Table, and join several as batches."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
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
_LAST_ROWS = 5  # that are searched for totals, since a row of means may have SD or n below it


def existing(path: Path) -> Path:
    """Give the path back if it is a file, and otherwise say what is wrong with it."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        if not path.is_file():
            raise InputError(f"The file {path} does not exist. {_hint_for_absent(path)}")
    except OSError as error:
        raise InputError(f"{quote(path, 300)} cannot be opened: {error.strerror}. Check the path.") from None
    return path


def _hint_for_absent(path: Path) -> str:
    if path.parent.is_dir():
        neighbours = [other.name for other in path.parent.iterdir()]
        similar = get_close_matches(path.name, neighbours, n=1)
        if similar:
            return nearest(path.name, similar)
    return "Check the path, or save the file there."


def is_text(path: Path) -> bool:
    """Say whether a file is read as separated text. It is, unless its suffix names another format."""
    return path.suffix.lower() not in {*_WORKBOOKS, *_LABELLED, *_PARQUET, *_NO_TABLES, *archives.SUFFIXES}


def _read_format(
    path: Path, wanted: Sequence[str], limited: bool, sheet: str | None, encoding: str | None
) -> Iterable[Table]:
    """Call the reader that the file's suffix asks for."""
    suffix = path.suffix.lower()
    if suffix in _WORKBOOKS:
        return [workbooks.read_workbook(path, sheet, wanted)]
    if suffix in _LABELLED:
        return [binary.read_labelled(path, encoding)]
    if suffix in _PARQUET:
        return binary.read_parquet(path, _CHUNK_ROWS, limited)
    if not limited:
        return delimited.read_delimited(path, encoding, _CHUNK_ROWS)
    delimited.check_length(path)
    return delimited.read_delimited(path, encoding, 2 * limits.ROWS)  # so that one part holds the whole file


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
    """Read a file in parts that fit in memory, or in one part if it is `limited` to the rows that a study may have.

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
        else:
            for chunk in _read_format(path, wanted, limited, sheet, encoding):
                yield replace(finish(chunk), decimal=decimal, dates=dates)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Close it in other programs.") from None


def read_table(path: Path, wanted: Sequence[str] = (), **options: str | None) -> Table:
    """Read a whole file, which must have rows. The options are those of `read_chunks`."""
    (table,) = read_chunks(path, wanted=wanted, limited=True, **options)
    if not len(table):
        raise InputError(f"{path.name} has a header but no rows. Export it again, with the responses.")
    _refuse_totals(table)
    return table


def _refuse_totals(table: Table) -> None:
    """Refuse a row of sums or means that someone added below the responses."""
    for number in range(len(table))[-_LAST_ROWS:]:
        first_cell = next(cell for cell in table.row(number) if cell)
        if fold(first_cell).rstrip(":") not in _TOTALS:
            continue
        is_a_category = any(column.counts[first_cell] > 1 for column in table.columns)
        if not is_a_category:
            raise InputError(
                f"{table.source}: row {table.lines[number]} ({quote(first_cell)}) sums up the others, and would be "
                "read as a person. Delete that row, and any like it."
            )


def _without_empty_rows(table: Table) -> Table:
    filled = np.zeros(len(table), bool)
    for column in table.columns:
        filled |= column.filled
        if filled.all():
            return table
    return table.take(filled)


def finish(table: Table) -> Table:
    """Drop a table's empty rows, recognise its survey tool, and give each question one column."""
    return unpack(recognise(_without_empty_rows(table)))


def join_batches(batches: Sequence[Table]) -> Table:
    """Put one table below another, with their columns matched by name. A column that some batch lacks is set aside."""
    if len(batches) == 1:
        return batches[0]
    sources = [batch.source for batch in batches]
    sizes = [len(batch) for batch in batches]
    limits.check_size(", ".join(sources), rows=sum(sizes))

    columns_of_batch = [_columns_by_key(batch) for batch in batches]
    all_keys = dict.fromkeys(key for columns in columns_of_batch for key in columns)
    batch_that_lacks: dict[str, str] = {}
    for source, columns in zip(sources, columns_of_batch, strict=True):
        batch_that_lacks |= {key.name: source for key in all_keys if key not in columns}
    shared_keys = [key for key in all_keys if key.name not in batch_that_lacks]
    stacked = [stack([columns[key] for columns in columns_of_batch]) for key in shared_keys]

    batch_of_row = np.repeat(np.arange(len(batches)), sizes)
    return replace(
        batches[0],
        source=", ".join(sources),
        columns=tuple(stacked),
        lines=np.concatenate([batch.lines for batch in batches]),
        batch=Column("", batch_of_row, sources),
        partial=batch_that_lacks,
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
