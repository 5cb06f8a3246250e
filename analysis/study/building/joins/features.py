"""Features of people or of single ratings, from the responses or from a table joined by key."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.errors import InputError, listing, nearest, quote
from analysis.readers.cells import cell_text
from analysis.readers.files import read_table
from analysis.readers.keys import categories
from analysis.readers.numbers import (
    NO_QUANTITY,
    is_listed,
    may_be_negative,
    parse_number,
    plain_numbers,
    quantities,
    read_numbers,
)
from analysis.readers.table import Column, Table, fold
from analysis.study import spec
from analysis.study.building.answers.missing import clear_missing
from analysis.study.building.joins.join import Joined, join_on
from analysis.study.building.people import PersonRows
from analysis.study.building.shape.entries import Entries, Values
from analysis.study.model.people import people_who_vary
from analysis.study.privacy import identifies_people, masked

_MOST_CATEGORIES = 200  # of a column that becomes a feature without being listed


def read_features(given: spec.Features, entries: Entries, folder: Path, in_use: str) -> tuple[Joined, Table]:
    """The features in another file. A column that `in_use` names is one even where it would not be by default."""
    assert given.file
    join = join_on(given.key, entries, given.file)
    table = read_table(folder / given.file, [*join.theirs, *given.columns], **given.options)
    row = join.rows(table, "Keep one row for each key. To sum up several, list the file under [[logs]].")

    keys = [table[name] for name in join.theirs]
    names = list(given.columns) or [table.address(c) for c in table.columns if c.name and c not in keys]
    unfit = [] if given.columns else [name for name in names if _is_unfit(table, name, given, in_use)]
    features = {}
    names = [name for name in names if name not in unfit]
    _check_categorical(given, names)
    for name in names:
        parsed = _parse(table, table[name], given, name)
        features[name] = Values(np.append(parsed.values, np.nan)[row], join.per_person, parsed.levels)
    note = (
        f"Of {table.source}, {listing(unfit)} did not become features, for looking like identifiers or having over "
        f"{_MOST_CATEGORIES} categories. To choose the features, list them as `columns`."
    )
    return Joined(_publishable(features, entries), row >= 0, table.source, (note,) if unfit else ()), table


def _is_unfit(table: Table, name: str, given: spec.Features, in_use: str) -> bool:
    if fold(name) in map(fold, given.categorical) or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", in_use):
        return False
    column = table[name]
    if identifies_people(column):
        return True
    return len(column.counts) > _MOST_CATEGORIES and 2 * len(read_numbers(table, column)) < len(column.counts)


def _publishable(features: Mapping[str, Values], entries: Entries) -> Mapping[str, Values]:
    """A report names a feature's categories, so none may be an address or a participant."""
    if not any(feature.levels for feature in features.values()):
        return features
    participants = set(map(fold, entries.cells(entries.participant).counts)) if entries.participant else set()
    return {name: replace(feature, levels=masked(feature.levels, participants)) for name, feature in features.items()}


def own_features(given: spec.Features, entries: Entries, responses: spec.Responses, all_rows: PersonRows) -> Joined:
    """The features that are columns of the responses."""
    if not given.columns or given.key:
        raise InputError("[[features]] without a file takes `columns` of the responses, and no `key`.")
    _check_categorical(given, given.columns)
    layout = entries.layout
    table = layout.table_at(entries.index)
    features = {}
    notes = []
    for name in given.columns:
        if fold(name) == fold(entries.participant or ""):
            raise InputError(f"The participant column {quote(name)} cannot be a feature. Remove it from `columns`.")
        cells = all_rows.fill(name, layout.cells(name).take(entries.index), entries.person)
        if given.missing is None:
            cleared = clear_missing(table, cells, responses)
            cells = cleared.column
            notes += [_note_on_doubtful_code(name, code) for code in cleared.doubtful]
        parsed = _parse(table, cells, given, name)
        per_person = len(layout.columns(name)) == 1 and not len(people_who_vary(parsed.values, entries.person))
        features[layout.plain_name(name)] = replace(parsed, per_person=per_person)
    return Joined(_publishable(features, entries), notes=tuple(notes))


def _note_on_doubtful_code(feature: str, code: str) -> str:
    return (
        f"Among the ratings {code} means no answer, but {quote(feature)} has values like it, so there it counts as a "
        f"value. If it means no answer there too, add missing = [{spec.literal(code)}] to [[features]]; "
        "missing = [] removes this note."
    )


def _check_categorical(given: spec.Features, names: Sequence[str]) -> None:
    for name in given.categorical:
        if fold(name) not in map(fold, names):
            raise InputError(f"`categorical` names {quote(name)}, which is not in `columns`. {nearest(name, names)}")


def _parse(table: Table, column: Column, given: spec.Features, name: str) -> Values:
    """A column as numbers or, if it is declared so or is mostly words, as categories."""
    missing = given.missing or ()
    is_categorical = fold(name) in map(fold, given.categorical)
    plain = None if is_categorical else plain_numbers(table, column, missing)
    if plain is not None:
        return Values(plain)
    if is_categorical:
        numbers = {text: parse_number(text) for text in column.counts if parse_number(text) is not None}
    else:
        numbers = dict(read_numbers(table, column))
    absent = {text for text in column.counts if missing and is_listed(text, numbers.get(text), missing)}
    words = {text for text in column.counts if text not in numbers and fold(text) not in NO_QUANTITY} - absent
    # A few words among many numbers are slips, and must not turn a quantity into categories.
    real_words = [text for text in words if not may_be_negative(text)]
    mostly_words = 2 * sum(column.counts[text] for text in real_words) > column.counts.total()
    if not is_categorical and not mostly_words and (numbers or not words):
        remedy = "List it under `missing` in [[features]], or list the column under `categorical`."
        return Values(quantities(table, column, missing, remedy))

    def level(text: str) -> str:
        if text in absent or (not words and fold(text) in NO_QUANTITY):
            return ""
        return column.labels.get(text) or (text.removesuffix(".0") if text in numbers else cell_text(text))

    codes, levels = categories(replace(column, texts=[level(text) for text in column.texts]))
    return Values(np.where(codes < 0, np.nan, codes), levels=levels)
