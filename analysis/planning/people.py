"""Read a list of participants."""

import os
import re
from collections.abc import Sequence

import pandas as pd

from analysis.errors import InputError, listing, quote
from analysis.offline.given import open_table
from analysis.offline.tables import Data, required
from analysis.readers.numbers import NO_QUANTITY
from analysis.readers.roles import has_role, is_role
from analysis.readers.table import Column, Table, fold, text_column

People = Data | Sequence[object]

NAMED_PEOPLE = 100  # the most that a message names when it asks for people to be taken out
_COULD_BE_NAMES = ("NA", "Na", "Nan")  # initials and given names, which a study also keeps as they were typed


def _is_identifier(cell: str) -> bool:
    """A cell with a digit or an @ is taken for a person. A plain word could as well be a header."""
    return bool(re.search(r"[\d@]", cell))


def _bare_list(table: Table) -> Column:
    """The people in a single column whose first cell is a title, an unusual header, or already a person."""
    column = table.columns[0]
    cells = [column.name, *column.map(str, object)]
    for row, cell in enumerate(cells):
        if is_role(cell, "user"):
            return text_column("", cells[row + 1 :])
    if not _is_identifier(cells[1]):
        raise InputError(f'{table.source}: {quote(cells[0])} may be a header or a person. Put "participant" on top.')
    return text_column("", cells if _is_identifier(cells[0]) else cells[1:])


def read_people(people: People) -> Column:
    """Read identifiers from a sequence, from a table with a column for them, or from a list without a header."""
    if not isinstance(people, str | os.PathLike | pd.DataFrame):
        people = pd.DataFrame({"participant": people})
    table, _ = open_table(people)
    column = _column_of_people(table)
    nobody = [text for text in column.counts if fold(text) in NO_QUANTITY and text not in _COULD_BE_NAMES]
    if nobody:
        raise InputError(
            f"{table.source} lists {listing(nobody)}, which stands for a missing identifier and is no person. Fill it "
            "in, or delete the row."
        )
    return column


def _column_of_people(table: Table) -> Column:
    if not has_role(table, "user"):
        if table.find("id"):
            return required(table, "user", "id")
        if len(table.columns) == 1:
            return _bare_list(table)
    return required(table, "user")
