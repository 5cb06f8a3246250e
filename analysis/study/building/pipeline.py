"""The steps from a table of responses to a Study, in order."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.errors import InputError, count, quote
from analysis.readers.source import Source, source_of
from analysis.readers.table import Table
from analysis.study import spec
from analysis.study.building.answers.measures import coded_as_missing, score_measures, score_preferences
from analysis.study.building.assemble import Scored, build_study, filled_entries
from analysis.study.building.choices.read import rows_with_choices
from analysis.study.building.joins.activity import read_activity
from analysis.study.building.joins.features import own_features, read_features
from analysis.study.building.joins.freetext import read_free_text
from analysis.study.building.joins.join import Joined
from analysis.study.building.joins.lists import read_shown_lists
from analysis.study.building.joins.logs import read_log
from analysis.study.building.people import People, PersonRows, find_people, separate_batches
from analysis.study.building.prepare import prepare
from analysis.study.building.remarks import remarks
from analysis.study.building.rules.candidates import candidates
from analysis.study.building.rules.exclusions import apply_row_rules
from analysis.study.building.rules.filters import filter_rule
from analysis.study.building.rules.retention import retention
from analysis.study.building.rules.selection import Selection
from analysis.study.building.rules.sieve import Sieve
from analysis.study.building.shape.assignment import Assignment, read_assignment
from analysis.study.building.shape.conditions import factor_columns, join_levels, stimulus_column
from analysis.study.building.shape.entries import Entries, Values
from analysis.study.building.shape.layout import Layout, find_layout
from analysis.study.model import Study
from analysis.study.model.audit import Audit


def build(name: str, settings: spec.Settings, table: Table, sources: Sequence[Source], folder: Path) -> Study:
    """`sources` are the files of the responses, and `folder` is where the study file's other files lie."""
    responses = settings.responses
    prepared = prepare(separate_batches(table, responses), settings, folder)
    table = prepared.table
    sources = [*sources, *prepared.sources]
    people = find_people(table, responses.participant, prepared.needed)

    # The rules on whole rows.
    sieve = Sieve(people.of_row)
    whole = find_layout(table, settings)
    filters = {
        filter_rule(column, settings.filter[column], table, table[column], people.of_row): removed
        for column, removed in prepared.filtered.items()
    }
    apply_row_rules(sieve, whole, settings, filters)
    rows = np.flatnonzero(sieve.kept)
    layout = whole if sieve.kept.all() else find_layout(table.take(rows), settings)
    all_rows = PersonRows(table.take(sieve.attempts), people.of_row[sieve.attempts])

    # The answers, and what each is about.
    measures = score_measures(layout, settings)
    preferences = score_preferences(layout, settings, measures)
    filled = filled_entries(layout, measures, preferences, rows_with_choices(layout.table, settings))
    _drop_unanswered(sieve, table, people, responses, answered=rows[filled % len(rows)])
    assignment = None
    if settings.assignment:
        assignment = read_assignment(settings.assignment, responses, folder)
        sources.append(source_of(assignment.table, folder / settings.assignment.file))
    entries = _all_slots(layout, settings, people.of_row[rows], assignment).take(filled)
    selection = Selection(sieve, table, rows, settings)
    entries = selection.filter_trials(_with_groups_of_people(entries, all_rows), done=prepared.filtered)

    # The features, and the rules that need scores or features.
    joins, joined_files = _join_all(settings, entries, all_rows, folder)
    sources += joined_files
    scored = Scored(entries, measures, preferences, _features(joins, settings, entries))
    selected = selection.apply_score_rules(scored)
    kept = selected.kept
    free_text = None
    if settings.themes:
        of_people_kept = np.isin(entries.person, entries.person[kept])
        free_text, coding = read_free_text(settings, entries, of_people_kept, rows, table, folder)
        if coding and settings.themes.codes:
            sources.append(source_of(coding, folder / settings.themes.codes.file))

    unanswered = ~np.isin(np.arange(len(rows)), filled % len(rows))
    counted = np.flatnonzero(sieve.kept[rows] | unanswered)
    audit = Audit(
        coded={name: coded_as_missing(layout, items, counted) for name, items in measures.items()},
        sources=tuple(sources),
        layout=layout.kind,
        rows_read=len(table),
        left_out=tuple(sieve.left_out),
        rows_analysed=int(sieve.kept.sum()),
        candidates=tuple(candidates(sieve, whole, settings, selected.straight_liners)),
        steps=(*prepared.steps, *selected.steps),
    )
    study = build_study(name, settings, audit, scored, kept, people.names, assignment)
    notes = [*people.notes, *prepared.notes, *_join_notes(joins, entries.person, kept), *selected.notes]
    notes += remarks(study, scored, kept)
    audit = replace(audit, notes=tuple(notes), retention=retention(study, whole, sieve, assignment))
    return replace(study, audit=audit, free_text=free_text)


def _drop_unanswered(
    sieve: Sieve, table: Table, people: People, responses: spec.Responses, answered: np.ndarray
) -> None:
    """Leave out the rows that are not among the `answered` ones. Each of the others must say whose it is."""
    empty = sieve.kept & ~np.isin(np.arange(len(table)), answered)
    if empty.any():
        sieve.drop_rows("no answers", empty)
    unnamed = sieve.kept & (people.names[people.of_row] == "")
    if responses.participant and unnamed.any():
        problem = "there are answers but no participant. Fill in every row (unmerge any merged cells),"
        remedy = "or remove `participant` if each row is a person."
        raise table.error(table[responses.participant], unnamed, f"{problem} {remedy}")


def _with_groups_of_people(entries: Entries, all_rows: PersonRows) -> Entries:
    """A factor that no row with answers has may stand on another of the person's rows."""
    if all(column.filled.any() for column in entries.factors.values()):
        return entries
    factors = {
        name: column if column.filled.any() else all_rows.fill(name, column, entries.person).labelled()
        for name, column in entries.factors.items()
    }
    return replace(entries, factors=factors, condition=join_levels(list(factors.values())))


def _all_slots(layout: Layout, settings: spec.Settings, person: np.ndarray, assignment: Assignment | None) -> Entries:
    """An entry for every slot, whether it is filled or not. `person` is that of each row."""
    responses = settings.responses
    assigned = assignment.conditions(layout, responses.position) if assignment else None
    factors = factor_columns(layout, responses, assigned)
    return Entries(
        layout=layout,
        index=np.arange(len(layout.slots) * len(person)),
        person=np.tile(person, len(layout.slots)),
        factors=factors,
        condition=join_levels(list(factors.values())),
        stimulus=stimulus_column(layout, settings),
        participant=responses.participant,
    )


def _names_in_use(settings: spec.Settings) -> str:
    """The text of the study file's parts that can name a feature."""
    return settings.model_dump_json(
        include={"contrasts", "paths", "participants", "outliers", "hypotheses"}, exclude_defaults=True
    )


def _join_all(
    settings: spec.Settings, entries: Entries, all_rows: PersonRows, folder: Path
) -> tuple[list[Joined], list[Source]]:
    joins = []
    sources = []
    for features in settings.features:
        if features.file:
            joined, table = read_features(features, entries, folder, _names_in_use(settings))
            sources.append(source_of(table, folder / features.file))
        else:
            joined = own_features(features, entries, settings.responses, all_rows)
        joins.append(joined)
    for log in settings.logs:
        joined, source = read_log(log, entries, folder)
        joins.append(joined)
        sources.append(source)
    if settings.activity:
        joined, logs = read_activity(settings.activity, entries, folder)
        joins.append(joined)
        sources += logs
    if settings.lists:
        joined, files = read_shown_lists(settings.lists, entries, folder)
        joins.append(joined)
        sources += [file for file in files if file not in sources]
    return joins, sources


def _features(joins: Sequence[Joined], settings: spec.Settings, entries: Entries) -> dict[str, Values]:
    features = [pair for joined in joins for pair in joined.features.items()]
    preferred = [f"{name}_{kind}" for name in settings.preferences for kind in ("importance", "level")]
    taken = {"participant", "condition", *preferred}
    if entries.stimulus:
        taken.add("stimulus")
    for name in [*settings.measures, *(name for name, _ in features)]:
        if name in taken:
            raise InputError(f"Two variables of the study would be called {quote(name)}. Rename one of them.")
        taken.add(name)
    return dict(features)


def _join_notes(joins: Sequence[Joined], person: np.ndarray, kept: np.ndarray) -> list[str]:
    notes: list[str] = []
    for joined in joins:
        notes += joined.notes
        if not joined.features or joined.matched is None:
            continue
        unmatched = kept & ~joined.matched
        if unmatched.any():
            who = count(len(np.unique(person[unmatched])), "person", "people")
            first_feature = next(iter(joined.features.values()))
            if not first_feature.per_person:
                who = f"{count(int(unmatched.sum()), 'rating')} by {who}"
            notes.append(f"{who} had no match in {joined.source}, and stayed in the study without those features.")
    return notes
