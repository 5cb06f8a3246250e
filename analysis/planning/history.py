"""What each participant has already rated, and so must not be shown."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.offline.ratings import Ratings
from analysis.offline.reading import columns_without_header
from analysis.offline.tables import Data, filled, table_of
from analysis.readers.datasets import read_dataset
from analysis.readers.keys import identifiers
from analysis.readers.roles import column_for
from analysis.readers.table import Column, Table, stack, text_column

ALREADY_RATED = "already-rated.csv"  # `select` writes it beside its ratings, which are only a part of the log

_GROUPED_DIGITS = re.compile(r"\d{1,3}([,.' ]\d{3})+")

Numbering = Callable[[Column], np.ndarray]  # gives each cell the number of its person or item, or -1


@dataclass(frozen=True, eq=False)
class Known:
    """Our people, or our items."""

    names: Collection[str]
    numbering: Numbering
    column: str | None = None  # an unusual name that a log may have for them


@dataclass(frozen=True, eq=False)
class History:
    """The rows of the logs that are about one of our people and one of our items, in our own numbers."""

    person: np.ndarray
    item: np.ndarray
    known_people: np.ndarray  # those who occur in a log, with any item
    knows_items: bool  # whether any of our items occurs in a log, with any user
    sources: tuple[str, ...]

    def holds(self, person: np.ndarray, item: np.ndarray) -> np.ndarray:
        """Whether each of these pairs is in a log."""
        logged = pd.MultiIndex.from_arrays([self.person, self.item])
        return pd.MultiIndex.from_arrays([person, item]).isin(logged)


def item_numbering(items: Sequence[str]) -> Numbering:
    """Find cells among these distinct items. As in the ratings, letter case tells items apart."""
    ours = text_column("", items)

    def numbering(column: Column) -> np.ndarray:
        both = identifiers(stack([ours, column]), keep_case=True)
        number_of_code = np.full(len(both.names) + 1, -1)  # the last one serves blank cells
        number_of_code[both.codes[: len(items)]] = np.arange(len(items))
        return number_of_code[both.codes[len(items) :]]

    return numbering


def further_logs(ratings: Data | None, log: Data | None) -> list[Data]:
    """The logs besides the ratings: the one that was named, and the one that `select` left beside them."""
    logs = [] if log is None else [log]
    if ratings is not None and not isinstance(ratings, pd.DataFrame):
        beside = Path(ratings).with_name(ALREADY_RATED)
        if beside.is_file():
            logs.append(beside)
    return logs


def _parts(log: Data | Ratings) -> Iterator[Table]:
    if isinstance(log, pd.DataFrame):
        yield table_of(log)
        return
    if not isinstance(log, Ratings):
        yield from read_dataset(Path(log), columns_without_header)
        return
    columns = (Column("user", log.user, list(log.users)), Column("item", log.item, list(log.items)))
    name = log.sources[0].path.name if log.sources else "the ratings"
    yield Table(name, columns, lines=np.arange(1, len(log) + 1))


def _as_a_spreadsheet_reads(identifier: str) -> str:
    if _GROUPED_DIGITS.fullmatch(identifier) or identifier.isdecimal():
        return re.sub(r"\D", "", identifier).lstrip("0") or "0"
    return identifier


def _numbers(table: Table, role: str, known: Known) -> np.ndarray:
    """Number a log's users or items. If a spreadsheet made 5 of our 005, the item would pass as unseen."""
    column = filled(table, column_for(table, role, likely=known.column), role)
    numbers = known.numbering(column)
    absent = {_as_a_spreadsheet_reads(name) for name in known.names if name not in column.counts}
    respelt = [text for text in column.take(numbers < 0).counts if _as_a_spreadsheet_reads(text) in absent]
    if respelt:
        problem = (
            "differs from the other files' identifier only by leading zeros or a thousands separator. Write it alike "
            "in all files."
        )
        raise table.refuse(column, np.array(respelt, object), problem)
    return numbers


def read_history(logs: Sequence[Data | Ratings], our_people: Known, our_items: Known) -> History:
    """Read the users and items of one or more logs. Ratings and times do not matter, and pairs may repeat."""
    people = []
    items = []
    known_people = np.array([], np.intp)
    knows_items = False
    sources = []
    for log in logs:
        has_participants = False
        for part in _parts(log):
            person = _numbers(part, "user", our_people)
            item = _numbers(part, "item", our_items)
            is_ours = (person >= 0) & (item >= 0)
            people.append(person[is_ours])
            items.append(item[is_ours])
            known_people = np.union1d(known_people, person[person >= 0])
            knows_items |= bool((item >= 0).any())
            has_participants |= bool((person >= 0).any())
        # A log with other identifiers would pass every list.
        if not has_participants:
            raise InputError(f"{part.source} has none of the participants. Use files that identify users alike.")
        sources.append(part.source)
    return History(np.concatenate(people), np.concatenate(items), known_people, knows_items, tuple(sources))
