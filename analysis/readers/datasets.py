"""The files of recommender data sets: MovieLens' without a header, RecBole's with a typed one, and any other table."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis.errors import InputError
from analysis.readers.delimited import encoding_of
from analysis.readers.files import existing, read_chunks
from analysis.readers.numbers import parse_number
from analysis.readers.table import Table

_TYPE = re.compile(r":(token|float)$")  # RecBole's; a list keeps its ":token_seq", which says how to split it
_BINARY = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".sav", ".zsav", ".parquet", ".pq"}

# The names for a file's columns if its first row, given as cells, is already data. Else nothing.
Unnamed = Callable[[list[str]], Sequence[str]]


def named_if_number(place: int, *names: str) -> Unnamed:
    return lambda cells: (
        names if len(cells) > place and parse_number(cells[place].strip('" ').replace(",", ".")) is not None else ()
    )


def read_dataset(path: Path, unnamed: Unnamed = lambda cells: (), **options: str | None) -> Iterator[Table]:
    """The file in parts that are not empty."""
    empty = True
    for part in _parts(existing(path), unnamed, options):
        if len(part):
            empty = False
            columns = tuple(replace(c, name=_TYPE.sub("", c.name)) for c in part.columns)
            yield replace(part, columns=columns, tool="")  # MovieLens' "timestamp" is no sign of Google Forms
    if empty:
        raise InputError(f"{path.name} has a header but no rows. Export it again.")


def _parts(path: Path, unnamed: Unnamed, options: dict[str, str | None]) -> Iterator[Table]:
    if path.suffix.lower() not in _BINARY:
        with path.open("rb") as file:
            sample = file.read(1 << 22)
        encoding = options.get("encoding") or encoding_of(sample[: sample.rfind(b"\n") + 1 & ~1] or sample, path.name)
        first = next(filter(str.strip, sample.decode(encoding, "ignore").lstrip("\ufeff").splitlines()), "")
        separator = next((mark for mark in ("::", "\t", "|", ";", ",") if mark in first), " ")
        cells = first.strip().split(separator)
        if names := unnamed(cells):
            header = [*names, *(f"column {n + 1}" for n in range(len(names), len(cells)))][: len(cells)]
            yield from _under_header(path, encoding, separator, header, options)
            return
    yield from read_chunks(path, **options)  # type: ignore[arg-type]


def _under_header(
    path: Path, encoding: str, separator: str, header: Sequence[str], options: dict[str, str | None]
) -> Iterator[Table]:
    """Read a copy that has a header, and a separator of one character, as any other table is read."""
    single = "\t" if separator in ("::", " ") else separator
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        with path.open(encoding=encoding, errors="replace") as source, copy.open("w", encoding="utf-8") as target:
            target.write(single.join(header) + "\n")
            while block := source.read(1 << 22) + source.readline():
                target.write(block.lstrip("\ufeff").replace(separator, single))
        for part in read_chunks(copy, **(options | {"encoding": "utf_8"})):  # type: ignore[arg-type]
            yield replace(part, lines=part.lines - 1, form=f"no header, {encoding}")
