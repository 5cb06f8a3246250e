"""Find the header in a grid of cells: below any title, and in one, two or three rows."""

import re
from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import InputError
from analysis.readers.table import Table, fold
from analysis.readers.tools import recognise

HEAD = 50  # a header is looked for in this many rows
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_NO_ITEM = {"response", "open-ended response"}  # SurveyMonkey's second row under a plain question

Row = list[str]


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
            named = [(column, fold(cell)) for column, cell in zip(grid.columns, row, strict=True) if cell]
            copies = keep.copy()
            for column, cell in sorted(named, key=lambda pair: len(pair[0].texts)):
                if copies.any():
                    copies &= np.array([fold(text) == cell for text in column.texts])[column.codes]
            keep &= ~copies
        named_columns = zip(grid.columns, self.names, self.questions, strict=True)
        columns = tuple(replace(column, name=name, question=text) for column, name, text in named_columns)
        return replace(grid, columns=columns).take(keep)


def find_header(grid: Table) -> Header:
    head = [(int(grid.lines[i]), row) for i in range(min(len(grid), 4 * HEAD)) if any(row := grid.row(i))]
    if not head:
        raise InputError(f"{grid.source} is empty. Export it again.")
    lines, rows = [line for line, _ in head], [row for _, row in head]
    for start in range(min(len(rows), HEAD)):
        first, second, third = ([*rows[start : start + 3], [], []])[:3]
        found = _qualtrics(first, second, third) or _two_rows(first, second)
        if found or not _is_title(first, rows[start + 1 :]):
            break
    else:
        start, found = 0, None
    names, questions, height = found or (rows[start], [""] * len(rows[start]), 1)
    return Header(names, questions, rows[start : start + height], lines[start], lines[start + height - 1])


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_title(row: Row, below: list[Row]) -> bool:
    """A title, a comment or a line of export details: it names few of the columns below it."""
    widest = max(map(_filled, below), default=0)
    if _filled(row) >= widest:
        return False
    wider = next(other for other in below if _filled(other) > _filled(row))
    if row[0].startswith("#") and row[0] != "#":
        return True
    # The header of a table with unnamed columns is narrower than its data, but data has numbers.
    header_follows = sum(bool(_NUMBER.fullmatch(cell)) for cell in wider) == 0
    return _filled(row) == 1 or (_filled(row) <= max(widest / 2, 2) and header_follows)


def _qualtrics(first: Row, second: Row, third: Row) -> tuple[Row, Row, int] | None:
    if any('"importid"' in fold(cell) for cell in third):
        return first, second, 3
    if second and fold(first[0]) == "v1" and fold(second[0]).replace(" ", "") == "responseid":
        # The legacy export has the metadata's names in its second row.
        pairs = zip(first, second, strict=True)
        return [text if re.fullmatch(r"v([1-9]|10)", fold(name)) else name for name, text in pairs], second, 2
    if second and recognise(first).name == "Qualtrics":
        # A workbook has no ImportId row. Its second row has words where answers would be dates or numbers.
        numeric = {"startdate", "enddate", "recordeddate", "progress", "duration (in seconds)"}
        below = [text for name, text in zip(first, second, strict=True) if fold(name) in numeric]
        if any(below) and not re.search(r"\d", "".join(below)):
            return first, second, 2
    return None


def _two_rows(first: Row, second: Row) -> tuple[Row, Row, int] | None:
    """Questions above their items, as SurveyMonkey writes them and as merged cells are saved."""
    if not second or _filled(first) < 2:
        return None
    pairs = list(zip(first, second, strict=True))
    start = next(i for i, cell in enumerate(first) if cell)
    continued = any(item and not question for question, item in pairs[start:])
    worded = not any(_NUMBER.fullmatch(cell) for cell in second)
    if start:  # the first columns are named in the lower row, and the items' names repeat
        fits = continued and worded and len(set(filter(None, second))) < _filled(second)
    elif recognise(first).name == "SurveyMonkey":
        fits = not second[0] and (continued or any(fold(cell) in _NO_ITEM for cell in second))
    else:
        fits = not second[0] and continued and worded
    if not fits:
        return None
    names, current = [], ""
    for question, item in pairs:
        current = question or (current if item else "")
        item = "" if fold(item) in _NO_ITEM else item
        names.append(f"{current} [{item}]" if current and item else current or item)
    return names, ["" if fold(item) in _NO_ITEM else item for item in second], 2
