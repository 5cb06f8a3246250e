"""Score the measures and preferences that a study file declares."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError, nearest, quote
from analysis.readers.table import Column, fold
from analysis.study import spec
from analysis.study.building.answers.codes import check_codes
from analysis.study.building.answers.derive import DERIVED
from analysis.study.building.answers.kinds import Reader, has_clock_times, reader_for
from analysis.study.building.answers.scoring import listed_texts, resolve_coding, vocabulary
from analysis.study.building.shape.entries import Entries
from analysis.study.building.shape.layout import Columns, Layout

_SECONDS = ("s", "sec", "second", "seconds")


@dataclass(frozen=True, eq=False)
class Item:
    """One question of a measure, with its answers as numbers."""

    name: str
    columns: Columns  # one for each slot, or one that serves them all
    answers: np.ndarray  # over all slots, as they were given
    reader: Reader
    reversed: bool

    @property
    def is_merged(self) -> bool:
        """Whether it comes from another file than the responses."""
        return all(column.home not in (None, DERIVED) for column in self.columns if column)

    def slots_by_column(self, slots: int) -> list[list[int]]:
        """List the slots that each of the item's columns serves."""
        if len(self.columns) == 1:
            return [list(range(slots))]
        served: dict[Column, list[int]] = {}
        for slot, column in enumerate(self.columns):
            if column:
                served.setdefault(column, []).append(slot)
        return list(served.values())

    def cell_numbers(self, entries: Entries) -> np.ndarray:
        """Number the cells of the file, and give the one that holds each entry's answer.

        Entries share a number where one column serves several slots.
        """
        layout = entries.layout
        first_slot = np.arange(len(layout.slots))
        for slots in self.slots_by_column(len(layout.slots)):
            first_slot[slots] = slots[0]
        return first_slot[entries.slot] * len(layout.table) + entries.row

    def scores(self, index: np.ndarray) -> np.ndarray:
        """Give some entries' answers. A reversed answer x becomes lowest + highest - x."""
        answers = self.answers[index]
        scale = self.reader.scale
        if self.reversed and scale:
            return scale.low + scale.high - answers
        return answers


Measures = Mapping[str, Sequence[Item]]
Preferences = Mapping[str, Mapping[str, Item]]


def unit_of(name: str, given: spec.Measure, items: Sequence[Item]) -> str:
    """Give the declared unit. Clock times such as 0:01:30 are read as seconds, so they allow no other."""
    columns = (column for item in items for column in item.columns if column)
    if given.kind != "duration" or not any(map(has_clock_times, columns)):
        return given.unit or ""
    if given.unit and fold(given.unit) not in _SECONDS:
        raise InputError(f'The measure {quote(name)} has clock times, which are read as seconds. Give it unit = "s".')
    return given.unit or "s"


def coded_as_missing(layout: Layout, items: Sequence[Item], rows: np.ndarray) -> Counter[str]:
    """Count how often each missing code stands in a measure's columns, in these rows."""
    counts = Counter[str]()
    for item in items:
        distinct_columns = dict.fromkeys(column for column in item.columns if column)
        for column in distinct_columns:
            codes = listed_texts(layout.table, column, item.reader.missing)
            if codes:
                in_rows = column.take(rows).counts
                counts += Counter({code.removesuffix(".0"): in_rows[code] for code in codes})
    return counts


def score_measures(layout: Layout, settings: spec.Settings) -> dict[str, list[Item]]:
    """Read the items of each measure."""
    items_of = {name: layout.items(measure) for name, measure in settings.measures.items()}
    rating_columns = []
    for name, measure in settings.measures.items():
        if measure.kind == "rating":
            rating_columns += [column for columns in items_of[name].values() for column in columns if column]
    scale_words = vocabulary(rating_columns)

    name_of_item: dict[tuple[Column | None, ...], str] = {}  # measures that share an item must call it alike
    measures: dict[str, list[Item]] = {}
    for name, measure in settings.measures.items():
        owner = f"The measure {quote(name)}"
        items = items_of[name]
        reader = reader_for(owner, measure, settings.responses)
        if len(items) < len(measure.items):
            raise InputError(f"{owner} lists an item twice. Remove one.")
        reversed_items = _reversed_items(layout, owner, measure.reverse, items, measure.by_condition)
        measures[name] = []
        for item, columns in items.items():
            item_name = name_of_item.setdefault(tuple(columns), layout.plain_name(item))
            measures[name].append(_read_item(layout, item_name, columns, reader, item in reversed_items, scale_words))
    return measures


def _read_item(
    layout: Layout, name: str, columns: Columns, reader: Reader, is_reversed: bool, scale_words: frozenset[str]
) -> Item:
    if reader.kind == "rating":
        for column in filter(None, columns):
            check_codes(layout.table, column, reader.labels, is_reversed)
    answers = layout.gather(columns, lambda column: reader.values(layout.table, column, context=scale_words))
    return Item(name, columns, answers, reader, is_reversed)


def _reversed_items(
    layout: Layout,
    owner: str,
    reverse: bool | Iterable[str],
    items: Iterable[str],
    by_condition: Mapping[str, tuple[str, ...]],
) -> set[str]:
    """Find the items that the key `reverse` means. `owner` begins the message if it names another."""
    if isinstance(reverse, bool):
        return set(items) if reverse else set()
    # An item is known by its column, by its template without the placeholders, or by any condition's column.
    item_called = {}
    for item in items:
        item_called[fold(layout.plain_name(item))] = item
        item_called[fold(item)] = item
    for columns in by_condition.values():
        for column, item in zip(columns, items, strict=True):
            item_called[fold(column)] = item
    for name in reverse:
        if fold(name) not in item_called:
            raise InputError(f"{owner} reverses {quote(name)}, which is not one of its columns. {nearest(name, items)}")
    return {item_called[fold(name)] for name in reverse}


def _preference_columns(given: spec.Preference) -> dict[str, str]:
    columns = {"importance": given.importance, "level": given.level}
    return {aspect: column for aspect, column in columns.items() if column}


def score_preferences(
    layout: Layout, settings: spec.Settings, measures: Mapping[str, list[Item]]
) -> dict[str, dict[str, Item]]:
    """Read each measure's "importance" and its preferred "level", where they were asked."""
    table = layout.table
    columns_of = {name: _preference_columns(given) for name, given in settings.preferences.items()}
    scale_words = vocabulary(table[column] for columns in columns_of.values() for column in columns.values())
    preferences: dict[str, dict[str, Item]] = {}
    for name, given in settings.preferences.items():
        owner = f"The preference {quote(name)}"
        if name not in measures:
            raise InputError(f"{owner} is about no measure of the study. {nearest(name, measures)}")
        if given.level and given.reverse is None and all(item.reversed for item in measures[name]):
            raise InputError(
                f"{owner}: its measure is reversed, so the direction of the preferred level must be stated. Add "
                f"reverse = [{quote(given.level, 200)}] if it was asked like the measure, or reverse = [] if not."
            )
        reversed_columns = _reversed_items(layout, owner, given.reverse or (), columns_of[name].values(), {})
        scale_of_measure = spec.Coding(scale=settings.measures[name].scale)
        coding = resolve_coding(owner, given, settings.responses, scale_of_measure)
        reader = Reader("rating", coding.scale, coding.missing, coding.labels)
        preferences[name] = {
            aspect: _read_item(
                layout, f"{name}_{aspect}", [table[column]], reader, column in reversed_columns, scale_words
            )
            for aspect, column in columns_of[name].items()
        }
    return preferences
