"""Features of people or of single ratings, from the responses or from a table joined by key."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError, listing, nearest, quote
from analysis.readers.cells import cell_text
from analysis.readers.files import read_table
from analysis.readers.keys import Matcher, categories
from analysis.readers.numbers import NO_QUANTITY, is_listed, plain_numbers, quantities, read_numbers
from analysis.readers.table import Column, Table, fold
from analysis.study import spec
from analysis.study.building.shape.entries import Entries, Values
from analysis.study.model.people import people_who_vary
from analysis.study.privacy import identifies_people, masked

_MOST_CATEGORIES = 200  # of a column that becomes a feature without being listed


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
        return self.matcher.match(columns)

    def rows(self, table: Table, remedy: str) -> np.ndarray:
        """The one row of the table that each of ours matches, or -1. `remedy` is that for a key that repeats."""
        group = self.groups(table)
        if (group < 0).all():
            raise self.no_match(table)
        if (twice := pd.Index(group).duplicated() & (group >= 0)).any():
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
    ours = [replace(c, name="condition") if c is entries.condition else c for c in ours]
    per_person = [fold(name) for name in key.values()] == [fold(entries.participant or "")]
    return Join(tuple(key), tuple(ours), Matcher(ours), per_person)


def read_features(given: spec.Features, entries: Entries, folder: Path, in_use: str) -> tuple[Joined, Table | None]:
    """A column whose name occurs in `in_use` is a feature even where it would not be one by default."""
    if not given.file:
        return _own_features(given, entries), None
    join = join_on(given.key, entries, given.file)
    table = read_table(folder / given.file, [*join.theirs, *given.columns], **given.options)
    row = join.rows(table, "Keep one row for each key. To sum up several, list the file under [[logs]].")

    keys = [table[name] for name in join.theirs]
    names = list(given.columns) or [table.address(c) for c in table.columns if c.name and c not in keys]
    unfit = [] if given.columns else [name for name in names if _is_unfit(table, name, given, in_use)]
    features = {}
    for name, parse in _parsers(given, [name for name in names if name not in unfit], table).items():
        found = parse(table[name])
        levels = _publishable(found.levels, entries)
        features[name] = Values(np.append(found.values, np.nan)[row], join.per_person, levels)
    note = (
        f"Of {table.source}, {listing(unfit)} did not become features, for looking like identifiers or having over "
        f"{_MOST_CATEGORIES} categories. To choose the features, list them as `columns`."
    )
    return Joined(features, row >= 0, table.source, (note,) if unfit else ()), table


def _is_unfit(table: Table, name: str, given: spec.Features, in_use: str) -> bool:
    if fold(name) in map(fold, given.categorical) or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", in_use):
        return False
    column = table[name]
    if identifies_people(column):
        return True
    return len(column.counts) > _MOST_CATEGORIES and 2 * len(read_numbers(table, column)) < len(column.counts)


def _publishable(levels: tuple[str, ...], entries: Entries) -> tuple[str, ...]:
    """A report names a feature's categories, so none may be an address or a participant."""
    if not levels:
        return levels
    return masked(levels, set(map(fold, entries.cells(entries.participant).counts)) if entries.participant else ())


def _own_features(given: spec.Features, entries: Entries) -> Joined:
    if not given.columns or given.key:
        raise InputError("[[features]] without a file takes `columns` of the responses, and no `key`.")
    layout = entries.layout
    features = {}
    for name, parse in _parsers(
        given, list(given.columns), layout.table_at(np.arange(len(layout.slots) * len(layout.table)))
    ).items():
        if fold(name) == fold(entries.participant or ""):
            raise InputError(f"The participant column {quote(name)} cannot be a feature. Remove it from `columns`.")
        found = parse(layout.cells(name))
        values = found.values[entries.index]
        constant = len(layout.columns(name)) == 1 and not len(people_who_vary(values, entries.person))
        features[layout.plain_name(name)] = Values(values, constant, _publishable(found.levels, entries))
    return Joined(features)


def _parsers(given: spec.Features, names: list[str], table: Table) -> dict[str, Callable[[Column], Values]]:
    coded = set(map(fold, given.categorical))
    for name in given.categorical:
        if fold(name) not in map(fold, names):
            raise InputError(f"`categorical` names {quote(name)}, which is not in `columns`. {nearest(name, names)}")
    return {name: partial(_parse, table, given.missing, fold(name) in coded) for name in names}


def _parse(table: Table, missing: tuple[str, ...], categorical: bool, column: Column) -> Values:
    if not (categorical or missing) and (plain := plain_numbers(table, column)) is not None:
        return Values(plain)
    numbers = read_numbers(table, column)
    gaps = {text for text in column.counts if is_listed(text, numbers.get(text), missing)} if missing else set()
    words = {t for t in column.counts if t not in numbers and t not in gaps and fold(t) not in NO_QUANTITY}
    # A few words among many numbers are slips, and must not turn a quantity into categories.
    mostly_words = 2 * sum(column.counts[text] for text in words) > column.counts.total()
    if not categorical and not mostly_words and (numbers or not words):
        remedy = "List it under `missing` in [[features]], or list the column under `categorical`."
        return Values(quantities(table, column, missing, remedy))

    def level(text: str) -> str:
        if text in gaps or (not words and fold(text) in NO_QUANTITY):
            return ""
        return column.labels.get(text) or (text.removesuffix(".0") if text in numbers else cell_text(text))

    codes, levels = categories(replace(column, texts=[level(text) for text in column.texts]))
    return Values(np.where(codes < 0, np.nan, codes), levels=levels)
