"""The files of recommender data sets: MovieLens' without a header, RecBole's with a typed one, and any other table."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from analysis.errors import InputError
from analysis.readers.delimited import decoding, read_opening
from analysis.readers.files import existing, is_text, read_chunks
from analysis.readers.numbers import parse_number
from analysis.readers.table import Table

GENRE_FLAGS = 18  # the columns of 0 and 1 in MovieLens-100K's file of items, after that for "unknown"

_TYPE = re.compile(r":(token|float)$")  # RecBole's; a list keeps its ":token_seq", which says how to split it
_BLOCK_CHARACTERS = 1 << 22

# Takes a file's first row. If that is already data, it returns the names of the columns, and else nothing.
Unnamed = Callable[[list[str]], Sequence[str]]


def named_if_number(place: int, *names: str) -> Unnamed:
    """The columns have these names if the first row has a number at this place."""

    def unnamed(cells: list[str]) -> Sequence[str]:
        if len(cells) <= place or parse_number(cells[place].strip('" ').replace(",", ".")) is None:
            return ()
        return names

    return unnamed


rating_columns = named_if_number(2, "user", "item", "rating", "time")


def item_columns(cells: list[str]) -> Sequence[str]:
    """The columns of MovieLens' files about items, which have no header."""
    if parse_number(cells[0]) is None or len(cells) < 3:
        return ()
    if len(cells) == 6 + GENRE_FLAGS:
        return ["item", "title", "date", "video", "address", "unknown", *(f"flag {n}" for n in range(GENRE_FLAGS))]
    return ("item", "title", "genres") if parse_number(cells[-1]) is None else ("item", "tag", "relevance")


def read_dataset(path: Path, unnamed: Unnamed | None = None, **options: Any) -> Iterator[Table]:
    """The file in parts that are not empty. `options` are those of `read_chunks`."""
    is_empty = True
    for part in filter(len, _parts(existing(path), unnamed, options)):
        is_empty = False
        columns = tuple(replace(column, name=_TYPE.sub("", column.name)) for column in part.columns)
        yield replace(part, columns=columns, tool="")  # MovieLens' "timestamp" is no sign of Google Forms
    if is_empty:
        raise InputError(f"{path.name} has a header but no rows. Export it again.")


def _parts(path: Path, unnamed: Unnamed | None, options: dict[str, Any]) -> Iterator[Table]:
    if not unnamed or not is_text(path):
        return read_chunks(path, **options)
    opening = read_opening(path, options.get("encoding"))
    first_line = opening.text.lstrip().partition("\n")[0].partition("\r")[0].strip()
    # Two separators occur only in data sets: MovieLens' double colon, and the space of knowledge graphs.
    separator = "::" if "::" in first_line else opening.separator
    if separator not in first_line:
        separator = " "
    cells = first_line.split(separator)
    names = list(unnamed(cells))
    if not names:
        return read_chunks(path, **options)
    names += [f"column {place + 1}" for place in range(len(names), len(cells))]
    return _under_header(path, opening.encoding, separator, names[: len(cells)], options)


def _under_header(
    path: Path, encoding: str, separator: str, header: Sequence[str], options: dict[str, Any]
) -> Iterator[Table]:
    """Read a copy that has a header and a usual separator, as any other table is read."""
    usual = "\t" if separator in ("::", " ") else separator
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        with (
            decoding(path, encoding),
            path.open(encoding=encoding) as source,
            copy.open("w", encoding="utf-8") as target,
        ):
            target.write(usual.join(header) + "\n")
            while block := source.read(_BLOCK_CHARACTERS) + source.readline():
                target.write(block.lstrip("\ufeff").replace(separator, usual))
        options["encoding"] = "utf_8"
        for part in read_chunks(copy, **options):
            yield replace(part, lines=part.lines - 1, form=f"no header, {encoding}")
