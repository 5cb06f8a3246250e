"""Find the header in a grid of cells: below any title, and in one, two or three rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from analysis.errors import InputError
from analysis.readers.table import Table, fold, plain
from analysis.readers.tools.catalogue import QUALTRICS, SOSCI, SURVEYMONKEY, tool_by_headers

HEAD = 50  # a header is looked for in this many rows
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_NO_ITEM = {"response", "open-ended response"}  # SurveyMonkey's second row under a plain question
# Qualtrics translates the headers of timers and scores, but not their ImportId.
_QUALTRICS_OWN = re.compile(r'"(QID\w+_(FIRST_CLICK|LAST_CLICK|PAGE_SUBMIT|CLICK_COUNT)|SC_\w+)"')
_NEVER_WORDS = {"startdate", "enddate", "recordeddate", "progress", "durationinseconds", "case", "started"}

Row = list[str]


class _Names(NamedTuple):
    names: Row
    questions: Row  # the wording, where the header has it beside the names
    height: int  # in rows


@dataclass(frozen=True)
class Header:
    names: Row
    questions: Row
    rows: list[Row]  # as the file has them
    first_line: int
    last_line: int

    def apply(self, grid: Table) -> Table:
        """The rows below the header, without copies of it, which files pasted together have."""
        keep = grid.lines > self.last_line
        for row in self.rows:
            keep &= ~_copies(grid, row, keep)
        columns = []
        for column, name, question, last in zip(grid.columns, self.names, self.questions, self.rows[-1], strict=True):
            bookkeeping = plain(name) if _QUALTRICS_OWN.search(last) else ""
            columns.append(replace(column, name=name, question=question, bookkeeping=bookkeeping))
        return replace(grid, columns=tuple(columns)).take(keep)


def _copies(grid: Table, row: Row, among: np.ndarray) -> np.ndarray:
    """Which rows repeat a row of the header. The columns with the fewest texts are the quickest to rule that out."""
    filled = [(column, fold(cell)) for column, cell in zip(grid.columns, row, strict=True) if cell]
    copies = among.copy()
    for column, cell in sorted(filled, key=lambda pair: len(pair[0].texts)):
        if not copies.any():
            break
        copies &= np.array([fold(text) == cell for text in column.texts])[column.codes]
    return copies


def find_header(grid: Table) -> Header:
    filled = [number for number in range(min(len(grid), 4 * HEAD)) if any(grid.row(number))]
    if not filled:
        raise InputError(f"{grid.source} is empty. Export it again.")
    rows = [grid.row(number) for number in filled]
    start, header = _first_header(rows)
    end = start + header.height
    lines = grid.lines[filled[start:end]]
    return Header(header.names, header.questions, rows[start:end], int(lines[0]), int(lines[-1]))


def _first_header(rows: list[Row]) -> tuple[int, _Names]:
    """The place of the first row that is no title, and the header that starts there."""
    for start, first in enumerate(rows[:HEAD]):
        second = rows[start + 1] if start + 1 < len(rows) else []
        third = rows[start + 2] if start + 2 < len(rows) else []
        several_rows = _names_above_wording(first, second, third) or _questions_above_items(first, second)
        if several_rows:
            return start, several_rows
        if not _is_title(first, rows[start + 1 :]):
            return start, _one_row(first)
    return 0, _one_row(rows[0])


def _one_row(row: Row) -> _Names:
    return _Names(row, [""] * len(row), height=1)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _has_numbers(row: Sequence[str]) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row)


def _is_title(row: Row, below: list[Row]) -> bool:
    """A title, a comment or a line of export details: it names few of the columns below it."""
    widest = max(map(_filled, below), default=0)
    if _filled(row) >= widest:
        return False
    is_comment = row[0].startswith("#") and row[0] != "#"
    if is_comment or _filled(row) == 1:
        return True
    # The header of a table with unnamed columns is narrower than its data, but data has numbers.
    next_wider = next(other for other in below if _filled(other) > _filled(row))
    return _filled(row) <= max(widest / 2, 2) and not _has_numbers(next_wider)


def _names_above_wording(first: Row, second: Row, third: Row) -> _Names | None:
    """Short names above the questions' wording, as Qualtrics and SoSci Survey write them."""
    if any('"importid"' in fold(cell) for cell in third):
        return _Names(first, second, height=3)
    if not second:
        return None
    if fold(first[0]) == "v1" and plain(second[0]) == "responseid":
        # Qualtrics' legacy export has the names of its own columns in the second row.
        pairs = zip(first, second, strict=True)
        names = [wording if re.fullmatch(r"v([1-9]|10)", fold(name)) else name for name, wording in pairs]
        return _Names(names, second, height=2)
    if tool_by_headers(first) in (QUALTRICS, SOSCI):
        # Wording shows as words where responses would have dates or numbers.
        below = "".join(cell for name, cell in zip(first, second, strict=True) if plain(name) in _NEVER_WORDS)
        if below and not re.search(r"\d", below):
            return _Names(first, second, height=2)
    return None


def _questions_above_items(first: Row, second: Row) -> _Names | None:
    """Questions above their items, as SurveyMonkey writes them and as merged cells are saved."""
    if not second or _filled(first) < 2:
        return None
    pairs = list(zip(first, second, strict=True))
    start = next(place for place, cell in enumerate(first) if cell)
    continued = any(item and not question for question, item in pairs[start:])
    if start:  # the first columns are named in the lower row
        items_repeat = len(set(filter(None, second))) < _filled(second)
        fits = continued and items_repeat and not _has_numbers(second)
    elif tool_by_headers(first) is SURVEYMONKEY:
        fits = not second[0] and (continued or any(fold(cell) in _NO_ITEM for cell in second))
    else:
        fits = not second[0] and continued and not _has_numbers(second)
    if not fits:
        return None

    items = ["" if fold(item) in _NO_ITEM else item for item in second]
    names = []
    question = ""
    for above, below, item in zip(first, second, items, strict=True):
        if above or not below:
            question = above
        names.append(f"{question} [{item}]" if question and item else question or item)
    return _Names(names, items, height=2)
