"""Scored entries to a Study: what was asked once, which entries are ratings, and one canonical order."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError, nearest, quote
from analysis.readers.numbers import quantities
from analysis.study import spec
from analysis.study.building.answers.measures import Item, Measures, Preferences, unit_of
from analysis.study.building.answers.once import asked_once
from analysis.study.building.choices.read import read_choices
from analysis.study.building.shape.assignment import Assignment
from analysis.study.building.shape.conditions import rated_conditions, rated_stimuli
from analysis.study.building.shape.entries import Entries, Values
from analysis.study.building.shape.layout import Layout
from analysis.study.building.shape.templates import POSITION, STIMULUS, braced
from analysis.study.model import Preference, Study, Variable
from analysis.study.model.audit import Audit
from analysis.study.model.composite import composite_score
from analysis.study.model.people import person_means


@dataclass(frozen=True, eq=False)
class Scored:
    entries: Entries
    measures: Measures
    preferences: Preferences
    features: Mapping[str, Values]

    def given_ratings(self, once: Collection[str]) -> list[np.ndarray]:
        """The answers to each rating item before reversal, without copies. The measures `once` have one per person."""
        entries = self.entries
        ratings = {}
        for name, items in self.measures.items():
            for item in items:
                if item.reader.kind != "rating":
                    continue
                answers = item.answers[entries.index]
                origin = entries.person if name in once else item.cell_numbers(entries)
                is_copy = pd.MultiIndex.from_arrays([origin, answers]).duplicated()
                ratings[item.name] = np.where(is_copy, np.nan, answers)
        return list(ratings.values())

    def scores(self, name: str) -> np.ndarray | None:
        """Each entry's score on a measure or a preference."""
        asked = {item.name: [item] for items in self.preferences.values() for item in items.values()}
        items = {**asked, **self.measures}.get(name)
        if items:
            return composite_score([item.scores(self.entries.index) for item in items], items[0].reader.scale)
        return None

    def values(self, name: str) -> Values | None:
        """A feature, a preference, or each person's mean on a measure."""
        scores = self.scores(name)
        if scores is None:
            return self.features.get(name)
        person = self.entries.person
        return Values(person_means(scores, person, person.max() + 1)[person])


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


def _positions(entries: Entries, settings: spec.Settings) -> np.ndarray | None:
    layout = entries.layout
    name = settings.responses.position
    if name:
        return layout.gather(layout.columns(name), lambda column: quantities(layout.table, column))[entries.index]
    if POSITION not in layout.placeholders or braced(POSITION) in settings.responses.about:
        return None  # a page that is the stimulus or the condition cannot also be held equal
    return layout.slot_levels(POSITION).map(float)[entries.index]


def _goal(settings: spec.Settings, measures: Mapping[str, Variable]) -> str:
    if not measures:
        return next(iter(settings.choices))
    if settings.goal is False:
        return ""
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
    entries = scored.entries
    once = asked_once(entries.take(kept), scored.measures, settings)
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

    theirs = np.isin(entries.person, people)  # what was asked once still counts if it stands beside an outlying trial

    def arrange(values: np.ndarray, per_person: bool) -> np.ndarray:
        return person_means(values[theirs], person[theirs], len(people)) if per_person else values[rated[order]]

    def from_item(item: Item, per_person: bool) -> Variable:
        values = arrange(item.scores(entries.index), per_person)
        kind = item.reader.kind
        scale = item.reader.scale if kind in ("rating", "binary") else None  # for other kinds it is only a check
        return Variable(item.name, values, per_person, scale, reversed=item.reversed, kind=kind)

    measures = {}
    for key, declared in scored.measures.items():
        parts = tuple(from_item(item, key in once) for item in declared)
        mean = composite_score([part.values for part in parts], declared[0].reader.scale)
        given = settings.measures[key]
        no_rating = parts[0].scale is not None and parts[0].scale.too_wide_to_rate
        direction_unknown = no_rating and "better" not in given.model_fields_set
        measures[key] = Variable(
            name=key,
            values=mean,
            per_person=key in once,
            scale=parts[0].scale,
            items=parts,
            reversed=all(part.reversed for part in parts),
            kind=given.kind,
            unit=unit_of(key, given, declared),
            better="neither" if direction_unknown else given.better,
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
    has_rated = np.zeros((len(people), len(conditions.names)), bool)
    has_rated[person[rated], condition] = True
    return Study(
        name=name,
        participants=tuple(identifiers[people]),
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
        choices=read_choices(entries.layout.table, settings, person_of_row, conditions.names, has_rated),
        preferences=preferences,
        features=features,
        position=None if position is None else Variable("position", arrange(position, False)),
    )
