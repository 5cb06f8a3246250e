"""Scored entries to a Study: what was asked once, which entries are ratings, and one canonical order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError, listing, nearest, quote
from analysis.readers.keys import categories
from analysis.readers.numbers import quantities
from analysis.study import spec
from analysis.study.audit import Audit
from analysis.study.choices import read_choices
from analysis.study.composite import composite_score
from analysis.study.entries import Entries, Values, people_who_vary, person_means
from analysis.study.layout import Layout, check_conditions, plain_name
from analysis.study.measures import Item
from analysis.study.model import ALL, Preference, Study, Variable

Measures = Mapping[str, Sequence[Item]]
Preferences = Mapping[str, Mapping[str, Item]]


@dataclass(frozen=True, eq=False)
class Scored:
    entries: Entries
    measures: Measures
    preferences: Preferences
    features: Mapping[str, Values]

    def given_answers(self) -> list[np.ndarray]:
        """Each item's answers before reversal, counting a column that serves all slots once."""
        index, row = self.entries.index, self.entries.row
        first = ~pd.Index(row).duplicated()
        items = {item.name: item for items in self.measures.values() for item in items}.values()
        return [np.where(first | (len(item.columns) > 1), item.answers[index], np.nan) for item in items]

    def values(self, name: str) -> Values | None:
        """A feature, a preference, or each person's mean on a measure."""
        asked = {item.name: [item] for items in self.preferences.values() for item in items.values()}
        if items := {**asked, **self.measures}.get(name):
            person = self.entries.person
            scores = composite_score([item.scores(self.entries.index) for item in items], items[0].scale)
            return Values(person_means(scores, person, person.max() + 1)[person])
        return self.features.get(name)


def filled_entries(layout: Layout, measures: Measures, preferences: Preferences, chose: np.ndarray) -> np.ndarray:
    """The slots with answers of their own, and the first slot of a row that has only answers asked once.

    `chose` marks the rows that answer a choice.
    """
    own, shared = np.zeros((2, len(layout.slots), len(layout.table)), bool)
    for items in [*measures.values(), *(asked.values() for asked in preferences.values())]:
        for item in items:
            (own if len(item.columns) > 1 else shared)[...] |= ~np.isnan(item.answers).reshape(own.shape)
    own[0] |= (shared[0] | chose) & ~own.any(axis=0)
    return np.flatnonzero(own)


def _asked_once(scored: Scored, kept: np.ndarray) -> set[str]:
    if not scored.measures:
        return set()
    entries = scored.entries
    person, index = entries.person[kept], entries.index[kept]
    answered = np.any([~np.isnan(i.answers[index]) for items in scored.measures.values() for i in items], axis=0)
    sizes = np.bincount(person[answered])
    repeaters, people = np.count_nonzero(sizes > 1), np.count_nonzero(sizes)
    constant = {
        name
        for name, items in scored.measures.items()
        if repeaters and not any(len(people_who_vary(item.answers[index], person)) for item in items)
    }
    if len(entries.layout.slots) > 1:  # the layout itself says so
        several = len(np.unique(entries.row[kept])) < len(index)
        return {n for n, items in scored.measures.items() if several and all(len(i.columns) == 1 for i in items)}
    # A few people who submitted twice, and agreed with themselves, do not make a study with repeats.
    if 2 * repeaters >= people or (repeaters >= 10 and len(constant) < len(scored.measures)):
        return constant if len(constant) < len(scored.measures) or _changes_condition(entries, kept) else set()
    return set()


def _changes_condition(entries: Entries, kept: np.ndarray) -> bool:
    if not entries.condition:
        return True
    codes, _ = categories(entries.condition.take(kept))
    return bool(len(people_who_vary(np.where(codes < 0, np.nan, codes), entries.person[kept])))


def _conditions(entries: Entries, rated: np.ndarray, settings: spec.Settings) -> tuple[np.ndarray, tuple[str, ...]]:
    """The condition of each entry that is a rating."""
    if not entries.condition:
        return np.zeros(len(rated), np.intp), (ALL,)
    table, declared = entries.layout.table, settings.responses.conditions
    check_conditions(len(entries.condition.take(rated).counts) // 4)  # before the work of sorting them
    codes, names = categories(entries.condition.take(rated), declared)
    if (codes < 0).any():
        rows = np.isin(np.arange(len(table)), entries.row[rated][codes < 0])
        if settings.assignment and entries.participant:
            problem = f"{settings.assignment.file} does not say what this person saw on a page that they answered."
            raise table.error(table[entries.participant], rows, f"{problem} Correct the identifier, or add the row.")
        problem = "there are answers but no condition. Fill in every row (unmerge any merged cells)."
        raise table.error(entries.condition, rows, problem)
    if declared and len(names) > len(declared):
        raise InputError(
            f"{table.source} has the condition {listing(names[len(declared) :])}, which `conditions` lacks. "
            f"{nearest(names[len(declared)], declared)} Correct it, or add it to the list."
        )
    check_conditions(len(names))
    return codes, names


def _factor_labels(
    entries: Entries, rated: np.ndarray, condition: np.ndarray, conditions: Sequence[str], settings: spec.Settings
) -> dict[str, tuple[str, ...]]:
    """For each column that makes up the condition, its level in each condition."""
    names = settings.responses.condition
    if len(names) < 2:
        return {plain_name(name): tuple(conditions) for name in names}
    labels = {}
    for name in names:
        codes, levels = categories(entries.layout.cells(name).labelled().take(entries.index[rated]))
        found = dict(zip(condition.tolist(), codes.tolist(), strict=True))
        # A condition that was declared and never rated has only its name to go by.
        labels[plain_name(name)] = tuple(
            levels[found[code]] if code in found else _part_of_name(cell, names.index(name))
            for code, cell in enumerate(conditions)
        )
    return labels


def _part_of_name(cell: str, factor: int) -> str:
    parts = cell.split(" / ")
    return parts[min(factor, len(parts) - 1)]


def _positions(entries: Entries, settings: spec.Settings) -> np.ndarray | None:
    layout = entries.layout
    if name := settings.responses.position:
        return layout.gather(layout.columns(name), lambda column: quantities(layout.table, column))[entries.index]
    return layout.slot_names().map(float)[entries.index] if layout.kind == "repeated pages" else None


def _goal(settings: spec.Settings, measures: Mapping[str, Variable]) -> str:
    if not measures:
        return next(iter(settings.choices))
    if settings.goal:
        if settings.goal not in measures:
            raise InputError(f"The goal {quote(settings.goal)} is not a measure. {nearest(settings.goal, measures)}")
        return settings.goal
    names = [name for name, measure in measures.items() if not measure.per_person] or list(measures)
    return next((name for name in names if name.lower() == "satisfaction"), names[-1])


def build_study(
    name: str, settings: spec.Settings, audit: Audit, scored: Scored, kept: np.ndarray, identifiers: np.ndarray
) -> Study:
    entries, once = scored.entries, _asked_once(scored, kept)
    items = {name: [item.scores(entries.index) for item in items] for name, items in scored.measures.items()}
    per_rating = [values for name in items if name not in once or len(once) == len(items) for values in items[name]]
    rated = np.flatnonzero(kept & ~np.isnan(per_rating).all(axis=0) if items else kept)
    if not len(rated):
        raise InputError(f"{entries.layout.table.source} has no answer to any measure. Check the columns named.")
    condition, conditions = _conditions(entries, rated, settings)
    position = _positions(entries, settings)

    # The order must not depend on the file's, or folds and sums would. Content settles what names do not.
    asked = [item.scores(entries.index) for items in scored.preferences.values() for item in items.values()]
    content = [*(v for values in items.values() for v in values), *asked, *(f.values for f in scored.features.values())]
    fingerprint = np.zeros(len(kept), np.uint64)
    fingerprint[rated] = condition + 1
    for values in content:
        fingerprint = fingerprint * np.uint64(1_000_003) + pd.util.hash_array(np.nan_to_num(values, nan=-0.123) + 0.0)
    people = np.unique(entries.person[kept])
    if not entries.participant:
        totals = np.zeros(len(identifiers), np.uint64)
        np.add.at(totals, entries.person, fingerprint)
        people = people[np.argsort(totals[people], kind="stable")]
    number = np.zeros(len(identifiers), np.intp)
    number[people] = np.arange(len(people))
    person = number[entries.person]
    ties = [fingerprint[rated]] if position is None else [fingerprint[rated], position[rated]]
    order = np.lexsort((*ties, condition, person[rated]))

    def arrange(values: np.ndarray, per_person: bool) -> np.ndarray:
        return person_means(values[kept], person[kept], len(people)) if per_person else values[rated[order]]

    def from_item(item: Item, per_person: bool) -> Variable:
        values = arrange(item.scores(entries.index), per_person)
        return Variable(item.name, values, per_person, item.scale, reversed=item.reversed)

    measures = {}
    for key, declared in scored.measures.items():
        parts = tuple(from_item(item, key in once) for item in declared)
        mean = composite_score([part.values for part in parts], declared[0].scale)
        given = settings.measures[key]
        measures[key] = Variable(
            name=key,
            values=mean,
            per_person=key in once,
            scale=declared[0].scale if np.isfinite(declared[0].scale.high) else None,
            items=parts,
            reversed=all(part.reversed for part in parts),
            kind=given.kind,
            unit=given.unit or "",
            better=given.better,
        )
    preferences = {
        key: Preference(*(from_item(asked[kind], True) if kind in asked else None for kind in ("importance", "level")))
        for key, asked in scored.preferences.items()
    }
    features = {
        key: Variable(key, arrange(found.values, found.per_person), found.per_person, levels=found.levels)
        for key, found in scored.features.items()
    }
    stimulus = None
    if settings.responses.stimulus:
        codes, levels = categories(entries.cells(settings.responses.stimulus).take(rated[order]))
        stimulus = Variable("stimulus", codes.astype(float), levels=levels)
    person_of_row = np.full(len(entries.layout.table), -1)
    person_of_row[entries.row[kept]] = person[kept]
    return Study(
        name=name,
        participants=tuple(identifiers[people] if entries.participant else map(str, range(1, len(people) + 1))),
        conditions=conditions,
        person=person[rated[order]],
        condition=condition[order],
        measures=measures,
        goal=_goal(settings, measures),
        settings=settings,
        audit=audit,
        factor_labels=_factor_labels(entries, rated, condition, conditions, settings),
        stimulus=stimulus,
        choices=read_choices(entries.layout.table, settings, person_of_row, conditions),
        preferences=preferences,
        features=features,
        position=None if position is None else Variable("position", arrange(position, False)),
    )
