"""How the rows of another table are tied to the responses by a key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.errors import InputError, listing, quote
from analysis.readers.keys import Matcher
from analysis.readers.table import Column, Table, fold
from analysis.study.building.people import refuse_bare_identifiers
from analysis.study.building.shape.entries import Entries, Values


@dataclass(frozen=True, eq=False)
class Joined:
    """Features from one source."""

    features: Mapping[str, Values]
    matched: np.ndarray | None = None  # which entries the source knows
    source: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Join:
    """How another table's rows are tied to the entries."""

    theirs: tuple[str, ...]
    ours: tuple[Column, ...]
    matcher: Matcher
    per_person: bool

    def groups(self, table: Table) -> np.ndarray:
        pairs = zip(self.theirs, self.ours, strict=True)
        # The entries know a condition by its label.
        columns = [table[name].labelled() if ours.name == "condition" else table[name] for name, ours in pairs]
        return self.match(columns, table.source)

    def match(self, columns: Sequence[Column], source: str) -> np.ndarray:
        """Give the group of each row of another table's key columns, or -1."""
        for ours, theirs in zip(self.ours, columns, strict=True):
            refuse_bare_identifiers(ours, theirs, source)
        return self.matcher.match(columns)

    def rows(self, table: Table, remedy: str) -> np.ndarray:
        """The one row of the table that each of ours matches, or -1. `remedy` is that for a key that repeats."""
        group = self.groups(table)
        if (group < 0).all():
            raise self.no_match(table)
        twice = pd.Index(group).duplicated() & (group >= 0)
        if twice.any():
            problem = "this key came before, and a join must find one row."
            raise table.error(table[self.theirs[0]], twice, f"{problem} {remedy}")
        row = np.full(len(self.matcher) + 1, -1)
        row[group[group >= 0]] = np.flatnonzero(group >= 0)
        return row[self.matcher.groups]

    def spread(self, by_group: np.ndarray) -> np.ndarray:
        return np.append(by_group, np.nan)[self.matcher.groups]

    def no_match(self, table: Table) -> InputError:
        return InputError(
            f"{table.source}: no row matches the responses. Its {quote(self.theirs[0])} has "
            f"{listing(table[self.theirs[0]].counts, 3)}, and the responses have "
            f"{listing(self.ours[0].counts, 3)}. Name the right key, or make the values agree."
        )


def key_columns(key: str | Mapping[str, str] | None, participant: str | None, source: str) -> Mapping[str, str]:
    """A key in its full form: each of their columns, with ours."""
    if not isinstance(key, Mapping):
        if not participant:
            raise InputError(f"Joining {source} needs a participant column. Name it in [responses].")
        return {key or participant: participant}
    if not key:
        raise InputError(f'The key of {source} is empty. Write it as {{ their_column = "our_column" }}.')
    return key


def join_on(key: str | Mapping[str, str] | None, entries: Entries, source: str) -> Join:
    key = key_columns(key, entries.participant, source)
    ours = [entries.cells(name) for name in key.values()]
    ours = [replace(column, name="condition") if column is entries.condition else column for column in ours]
    per_person = [fold(name) for name in key.values()] == [fold(entries.participant or "")]
    return Join(tuple(key), tuple(ours), Matcher(ours), per_person)
