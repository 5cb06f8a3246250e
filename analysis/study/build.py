"""Scored entries to a Study: what was asked once, which entries are ratings, and one canonical order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError, nearest, quote
from analysis.readers.keys import categories
from analysis.readers.numbers import quantities
from analysis.study import spec
from analysis.study.assignment import Assignment
from analysis.study.audit import Audit
from analysis.study.choices import read_choices
from analysis.study.composite import composite_score
from analysis.study.conditions import rated_conditions, rated_stimuli
from analysis.study.entries import Entries, Values, people_who_vary, person_means
from analysis.study.layout import Layout
from analysis.study.measures import Item
from analysis.study.model import Preference, Study, Variable
from analysis.study.templates import POSITION, STIMULUS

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
    """The slots with answers. An answer that covers several slots fills the first, unless another answer fills one.

    `chose` marks the rows that answer a choice.
    """
    filled = np.zeros((len(layout.slots), len(layout.table)), bool)
    items = [item for items in measures.values() for item in items]
    items += [item for asked in preferences.values() for item in asked.values()]
    answers = [(list(range(len(filled))), chose)]
    for item in items:
        answered = ~np.isnan(item.answers).reshape(filled.shape)
        answers += [(slots, answered[slots[0]]) for slots in item.slots_by_column(len(filled))]
    for slots, given in sorted(answers, key=lambda answer: len(answer[0])):
        filled[slots[0]] |= given & ~filled[slots].any(axis=0)
    return np.flatnonzero(filled)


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


def _positions(entries: Entries, settings: spec.Settings) -> np.ndarray | None:
    layout = entries.layout
    if name := settings.responses.position:
        return layout.gather(layout.columns(name), lambda column: quantities(layout.table, column))[entries.index]
    return layout.slot_levels(POSITION).map(float)[entries.index] if POSITION in layout.placeholders else None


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
    name: str,
    settings: spec.Settings,
    audit: Audit,
    scored: Scored,
    kept: np.ndarray,
    identifiers: np.ndarray,
    assignment: Assignment | None,
) -> Study:
    entries, once = scored.entries, _asked_once(scored, kept)
    items = {name: [item.scores(entries.index) for item in items] for name, items in scored.measures.items()}
    per_rating = [values for name in items if name not in once or len(once) == len(items) for values in items[name]]
    rated = np.flatnonzero(kept & ~np.isnan(per_rating).all(axis=0) if items else kept)
    if not len(rated):
        raise InputError(f"{entries.layout.table.source} has no answer to any measure. Check the columns named.")
    conditions = rated_conditions(entries, rated, settings, assignment)
    condition = conditions.of_rating
    stimulus, stimuli = rated_stimuli(entries, entries.stimulus, rated) if entries.stimulus else (0 * condition, ())
    position = _positions(entries, settings)

    # The order must not depend on the file's, or folds and sums would. Content settles what names do not.
    asked = [item.scores(entries.index) for items in scored.preferences.values() for item in items.values()]
    content = [*(v for values in items.values() for v in values), *asked, *(f.values for f in scored.features.values())]
    fingerprint = np.zeros(len(kept), np.uint64)
    fingerprint[rated] = 1 + condition + stimulus * len(conditions.names)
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
    ties = [fingerprint[rated], stimulus]
    if position is not None:
        ties.append(position[rated])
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
    person_of_row = np.full(len(entries.layout.table), -1)
    person_of_row[entries.row[kept]] = person[kept]
    return Study(
        name=name,
        participants=tuple(identifiers[people] if entries.participant else map(str, range(1, len(people) + 1))),
        conditions=conditions.names,
        person=person[rated[order]],
        condition=condition[order],
        measures=measures,
        goal=_goal(settings, measures),
        settings=settings,
        audit=audit,
        factor_labels=conditions.factor_labels,
        factor_levels=conditions.factor_levels,
        stimulus=Variable(STIMULUS, stimulus[order].astype(float), levels=stimuli) if stimuli else None,
        choices=read_choices(entries.layout.table, settings, person_of_row, conditions.names),
        preferences=preferences,
        features=features,
        position=None if position is None else Variable("position", arrange(position, False)),
    )
