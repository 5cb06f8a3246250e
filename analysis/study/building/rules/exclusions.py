"""Who is left out. No rule applies unless the study file declares it, except for rows that are no responses."""

from collections.abc import Mapping, Sequence

import numpy as np

from analysis.errors import InputError, listing, quote
from analysis.readers.numbers import BLANKS
from analysis.readers.table import Column, Table, fold
from analysis.readers.times import durations, times
from analysis.readers.tools import marks
from analysis.study import spec
from analysis.study.building.answers.missing import clear_missing
from analysis.study.building.answers.scoring import listed_texts
from analysis.study.building.rules.sieve import PREVIEWS, SPAM, Sieve
from analysis.study.building.rules.submissions import copied_responses, repeat_submissions
from analysis.study.building.shape.layout import Layout
from analysis.study.model.people import people_who_vary

STRAIGHT_LINE = 4  # fewer equal answers than this prove nothing


def apply_row_rules(sieve: Sieve, layout: Layout, settings: spec.Settings, filters: Mapping[str, np.ndarray]) -> None:
    """The rules that need no scores. They run first, so that a bad answer which they remove stops nothing.

    `filters` has the rows that each filter removes, under the name of its rule.
    """
    table = layout.table
    rules = settings.exclude
    responses = settings.responses

    def drop_any(rule: str, rows: np.ndarray) -> None:
        if (rows & sieve.kept).any():
            sieve.drop_rows(rule, rows)

    if not responses.keep_previews:
        drop_any(PREVIEWS, marks.previews(table))
    if not responses.keep_spam:
        unfiltered = sieve.kept & ~np.any([*filters.values(), ~sieve.kept], axis=0)
        drop_any(SPAM, marks.spam(table, judged=unfiltered))
    drop_any("copy of a response", copied_responses(table, bool(responses.participant), sieve.kept))
    for rule, rows in filters.items():
        sieve.filtered = sieve.filtered | (rows & sieve.kept)
        sieve.drop_rows(rule, rows)
    unfinished = _unfinished(table, rules) if rules.unfinished else np.zeros(len(table), bool)
    if rules.repeat_submissions:
        if not settings.responses.participant:
            raise InputError("`repeat_submissions` needs a participant column. Name it in [responses].")
        sieve.drop_rows("repeat submission", repeat_submissions(layout, settings, sieve.person, sieve.kept, unfinished))
    sieve.attempts = sieve.kept | sieve.filtered
    if rules.unfinished:
        sieve.drop_people("unfinished", unfinished)
    if rules.attention:
        sieve.drop_people("failed an attention check", _wrong(table, rules.attention, responses))
    if rules.min_seconds is not None:
        sieve.drop_people(f"faster than {rules.min_seconds:g} seconds", seconds_taken(table, rules) < rules.min_seconds)


def matches(table: Table, column: Column, accepted: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that hold an accepted value, and the rows that hold any value."""
    right = listed_texts(table, column, accepted)
    return column.map(right.__contains__, bool), column.map(lambda t: t in right or fold(t) not in BLANKS, bool)


def _wrong(table: Table, expected: Mapping[str, Sequence[str]], responses: spec.Coding) -> np.ndarray:
    """The rows with another answer than an expected one. A blank or a missing code is no answer."""
    wrong = np.zeros(len(table), bool)
    for name, accepted in expected.items():
        for column in table.find_all(name):
            right, filled = matches(table, column, accepted)
            if not right.any():
                raise InputError(
                    f"{table.source}, column {quote(name)}: nobody answered {listing(accepted)}. It holds "
                    f"{listing(column.counts)}. Write the right answer in [exclude] as the file has it."
                )
            wrong |= filled & ~right & clear_missing(table, column, responses).column.filled
    return wrong


def _unfinished(table: Table, rules: spec.Exclude) -> np.ndarray:
    if isinstance(rules.unfinished, dict):
        return _wrong(table, rules.unfinished, spec.Coding())
    rows = marks.unfinished(table)
    if rows is None:
        raise InputError(
            f"{table.source} does not mark unfinished responses in a known way. Name the column and the value "
            'that means finished, as in unfinished = { status = "complete" }.'
        )
    return rows


def seconds_taken(table: Table, rules: spec.Exclude) -> np.ndarray:
    columns = [table[name] for name in rules.duration] or marks.duration(table)
    if not columns:
        raise InputError(
            f"{table.source} has no known column with the time taken. Name it in [exclude], as in "
            'duration = "seconds", or name two, as in duration = ["start", "end"].'
        )
    if len(columns) == 1:
        return durations(table, columns[0])
    return times(table, columns[1]) - times(table, columns[0])


def straight_liners(answers: Sequence[np.ndarray], person: np.ndarray) -> np.ndarray:
    """People who gave one and the same answer to every item, before any reversal."""
    if not answers:
        return np.array([], np.intp)
    given = np.bincount(person, sum(~np.isnan(values) for values in answers))
    extremes = np.concatenate([np.fmin.reduce(answers), np.fmax.reduce(answers)])
    return np.setdiff1d(np.flatnonzero(given >= STRAIGHT_LINE), people_who_vary(extremes, np.tile(person, 2)))
