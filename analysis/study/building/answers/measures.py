"""Score the measures and preferences that a study file declares."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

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
    name: str
    columns: Columns
    answers: np.ndarray  # over all slots, as they were given
    reader: Reader
    reversed: bool

    @property
    def is_merged(self) -> bool:
        """Whether it comes from another file than the responses."""
        return all(column.home not in (None, DERIVED) for column in self.columns if column)

    def slots_by_column(self, slots: int) -> list[list[int]]:
        """For each of the item's columns, the slots that it serves."""
        if len(self.columns) == 1:
            return [list(range(slots))]
        served: dict[Column, list[int]] = {}
        for slot, column in enumerate(self.columns):
            if column:
                served.setdefault(column, []).append(slot)
        return list(served.values())

    def cell_numbers(self, entries: Entries) -> np.ndarray:
        """A number for the cell of the file that holds each entry's answer."""
        rows = len(entries.layout.table)
        first_slot = np.arange(len(entries.layout.slots))
        for slots in self.slots_by_column(len(first_slot)):
            first_slot[slots] = slots[0]
        return first_slot[entries.index // rows] * rows + entries.row

    def scores(self, index: np.ndarray) -> np.ndarray:
        answers = self.answers[index]
        scale = self.reader.scale
        return scale.low + scale.high - answers if self.reversed and scale else answers


Measures = Mapping[str, Sequence[Item]]
Preferences = Mapping[str, Mapping[str, Item]]


def unit_of(name: str, given: spec.Measure, items: Sequence[Item]) -> str:
    """The declared unit. Clock times such as 0:01:30 are read as seconds, so they allow no other."""
    columns = (column for item in items for column in item.columns if column)
    if given.kind != "duration" or not any(map(has_clock_times, columns)):
        return given.unit or ""
    if given.unit and fold(given.unit) not in _SECONDS:
        raise InputError(f'The measure {quote(name)} has clock times, which are read as seconds. Give it unit = "s".')
    return given.unit or "s"


def coded_as_missing(layout: Layout, items: Sequence[Item], rows: np.ndarray) -> Counter[str]:
    """How often each missing code stands in a measure's columns, in these rows."""
    counts = Counter[str]()
    for item in items:
        for column in dict.fromkeys(filter(None, item.columns)):
            codes = listed_texts(layout.table, column, item.reader.missing)
            if codes:
                cells = column.take(rows).counts
                counts += Counter({text.removesuffix(".0"): cells[text] for text in codes})
    return counts


def score_measures(layout: Layout, settings: spec.Settings) -> dict[str, list[Item]]:
    declared = {name: layout.items(measure) for name, measure in settings.measures.items()}
    ratings = [declared[name] for name, measure in settings.measures.items() if measure.kind == "rating"]
    context = vocabulary(c for items in ratings for columns in items.values() for c in columns if c)
    spelled: dict[tuple[Column | None, ...], str] = {}  # so that measures which share an item know it
    measures: dict[str, list[Item]] = {}
    for name, measure in settings.measures.items():
        owner = f"The measure {quote(name)}"
        reader = reader_for(owner, measure, settings.responses)
        if len(declared[name]) < len(measure.items):
            raise InputError(f"{owner} lists an item twice. Remove one.")
        turned = _reversed(layout, owner, measure.reverse, declared[name], measure.by_condition)
        if reader.kind == "rating":
            for item, columns in declared[name].items():
                for column in filter(None, columns):
                    check_codes(layout.table, column, reader.labels, item in turned)
        parse = partial(reader.values, layout.table, context=context)
        measures[name] = [
            Item(
                spelled.setdefault(tuple(columns), layout.plain_name(item)),
                columns,
                layout.gather(columns, parse),
                reader,
                item in turned,
            )
            for item, columns in declared[name].items()
        ]
    return measures


def _reversed(
    layout: Layout,
    owner: str,
    reverse: bool | Iterable[str],
    items: Iterable[str],
    by_condition: Mapping[str, tuple[str, ...]],
) -> set[str]:
    if isinstance(reverse, bool):
        return set(items) if reverse else set()
    # An item is known by its column, by its template without the placeholders, or by any condition's column.
    aliases = {fold(alias): item for item in items for alias in (layout.plain_name(item), item)}
    for columns in by_condition.values():
        aliases |= {fold(column): item for column, item in zip(columns, items, strict=True)}
    for name in reverse:
        if fold(name) not in aliases:
            raise InputError(f"{owner} reverses {quote(name)}, which is not one of its columns. {nearest(name, items)}")
    return {aliases[fold(name)] for name in reverse}


def score_preferences(
    layout: Layout, settings: spec.Settings, measures: Mapping[str, list[Item]]
) -> dict[str, dict[str, Item]]:
    """For each measure, its "importance" and its "level", where they were asked."""
    asked = {
        name: {kind: column for kind in ("importance", "level") if (column := getattr(given, kind))}
        for name, given in settings.preferences.items()
    }
    context = vocabulary(layout.table[column] for columns in asked.values() for column in columns.values())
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
        turned = _reversed(layout, owner, given.reverse or (), asked[name].values(), {})
        coding = resolve_coding(owner, given, settings.responses, spec.Coding(scale=settings.measures[name].scale))
        reader = Reader("rating", coding.scale, coding.missing, coding.labels)
        parse = partial(reader.values, layout.table, context=context)
        preferences[name] = {}
        for kind, column in asked[name].items():
            columns = [layout.table[column]]
            check_codes(layout.table, columns[0], reader.labels, column in turned)
            answers = layout.gather(columns, parse)
            preferences[name][kind] = Item(f"{name}_{kind}", columns, answers, reader, column in turned)
    return preferences
