"""Who is left out. No rule applies unless the study file declares it, except for rows that are no responses."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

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

_FEWEST_IN_A_LINE = 4  # fewer equal answers than this prove nothing


class Matches(NamedTuple):
    accepted: np.ndarray  # whether each row holds an accepted value
    answered: np.ndarray  # whether it holds any value


def apply_row_rules(sieve: Sieve, layout: Layout, settings: spec.Settings, filters: Mapping[str, np.ndarray]) -> None:
    """Apply the rules that need no scores. They run first, so that a bad answer which they remove stops nothing.

    `filters` has the rows that each filter removes, under the name of its rule.
    """
    table = layout.table
    rules = settings.exclude
    responses = settings.responses

    _drop_what_is_no_response(sieve, table, responses, filters.values())
    for rule, rows in filters.items():
        sieve.filtered = sieve.filtered | (rows & sieve.kept)
        sieve.drop_rows(rule, rows)

    unfinished = _unfinished(table, rules)
    if rules.repeat_submissions:
        if not responses.participant:
            raise InputError("`repeat_submissions` needs a participant column. Name it in [responses].")
        repeats = repeat_submissions(layout, settings, sieve.person, sieve.kept, unfinished)
        sieve.drop_rows("repeat submission", repeats)
    sieve.attempts = sieve.kept | sieve.filtered

    if rules.unfinished:
        sieve.drop_people("unfinished", unfinished)
    if rules.attention:
        sieve.drop_people("failed an attention check", _wrong(table, rules.attention, responses))
    if rules.min_seconds is not None:
        too_fast = seconds_taken(table, rules) < rules.min_seconds
        sieve.drop_people(f"faster than {rules.min_seconds:g} seconds", too_fast)


def _drop_what_is_no_response(
    sieve: Sieve, table: Table, responses: spec.Responses, filtered: Iterable[np.ndarray]
) -> None:
    """Drop previews, spam and copies. Nobody declares these rules, so each is listed only if it removes a row."""

    def drop(rule: str, rows: np.ndarray) -> None:
        if (rows & sieve.kept).any():
            sieve.drop_rows(rule, rows)

    if not responses.keep_previews:
        drop(PREVIEWS, marks.previews(table))
    if not responses.keep_spam:
        passes_filters = sieve.kept.copy()
        for rows in filtered:
            passes_filters &= ~rows
        drop(SPAM, marks.spam(table, judged=passes_filters))
    drop("copy of a response", copied_responses(table, bool(responses.participant), sieve.kept))


def matches(table: Table, column: Column, accepted: Sequence[str]) -> Matches:
    """Compare a column with the values that a study file accepts. A value such as "NA" counts if it is listed."""
    listed = listed_texts(table, column, accepted)
    is_accepted = column.map(lambda text: text in listed, bool)
    is_blank = column.map(lambda text: fold(text) in BLANKS, bool)
    return Matches(is_accepted, is_accepted | ~is_blank)


def _wrong(table: Table, expected: Mapping[str, Sequence[str]], responses: spec.Coding) -> np.ndarray:
    """Find the rows with another answer than an expected one. A blank or a missing code is no answer."""
    wrong = np.zeros(len(table), bool)
    for name, accepted in expected.items():
        for column in table.find_all(name):
            rows = matches(table, column, accepted)
            if not rows.accepted.any():
                raise InputError(
                    f"{table.source}, column {quote(name)}: nobody answered {listing(accepted)}. It holds "
                    f"{listing(column.counts)}. Write the right answer in [exclude] as the file has it."
                )
            is_no_missing_code = clear_missing(table, column, responses).column.filled
            wrong |= rows.answered & is_no_missing_code & ~rows.accepted
    return wrong


def _unfinished(table: Table, rules: spec.Exclude) -> np.ndarray:
    """Find the unfinished responses, if the study file leaves them out."""
    if not rules.unfinished:
        return np.zeros(len(table), bool)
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
    """Give each row's time, from a column of durations or from its start and end."""
    columns = [table[name] for name in rules.duration] or marks.duration(table)
    if not columns:
        raise InputError(
            f"{table.source} has no known column with the time taken. Name it in [exclude], as in "
            'duration = "seconds", or name two, as in duration = ["start", "end"].'
        )
    if len(columns) == 1:
        return durations(table, columns[0])
    start, end = columns
    return times(table, end) - times(table, start)


def straight_liners(answers: Sequence[np.ndarray], person: np.ndarray) -> np.ndarray:
    """Find the people who gave one and the same answer to every item, before any reversal.

    `answers` has an array for each item, and `person` says whose each of its entries is.
    """
    if not answers:
        return np.array([], np.intp)
    answers_per_entry = sum(~np.isnan(values) for values in answers)
    answers_per_person = np.bincount(person, answers_per_entry)
    answered_enough = np.flatnonzero(answers_per_person >= _FEWEST_IN_A_LINE)
    # All of someone's answers are equal if the lowest and the highest of their entries are.
    extremes = np.concatenate([np.fmin.reduce(answers), np.fmax.reduce(answers)])
    varied = people_who_vary(extremes, np.tile(person, 2))
    return np.setdiff1d(answered_enough, varied)
