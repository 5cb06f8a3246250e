"""Who is left out. No rule applies unless the study file declares it, except for the tool's own previews."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from analysis.errors import InputError, count, listing, quote
from analysis.readers import tools
from analysis.readers.numbers import BLANKS
from analysis.readers.table import Column, Table, fold
from analysis.readers.times import durations, times
from analysis.study import spec
from analysis.study.building.answers.scoring import listed_texts
from analysis.study.building.rules.submissions import likely_resubmitters, repeat_submissions
from analysis.study.building.shape.layout import Layout
from analysis.study.model.audit import LeftOut
from analysis.study.model.people import people_who_vary

STRAIGHT_LINE = 4  # fewer equal answers than this prove nothing
ATTENTION = re.compile(r"attention|^check$|attn|instructed|please (select|choose|answer)")


class Sieve:
    """The rows still in the study. A row is counted under the first rule that removes it."""

    def __init__(self, person: np.ndarray) -> None:
        self.person = person
        self.kept = np.ones(len(person), bool)
        self.attempts = np.ones(len(person), bool)  # the rows that are neither previews nor repeat submissions
        self.filtered = np.zeros(len(person), bool)  # not analysed, but they still tell about their person
        self.left_out: list[LeftOut] = []

    def people(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.person[rows & self.kept])))

    def rows_of(self, people: np.ndarray) -> np.ndarray:
        return np.isin(self.person, people)

    def drop_rows(self, rule: str, rows: np.ndarray, ratings: int = 0) -> None:
        before, removed = self.people(self.kept), int((rows & self.kept).sum())
        self.kept = self.kept & ~rows
        self.left_out.append(LeftOut(rule, removed, before - self.people(self.kept), ratings))
        if not self.kept.any():
            rules = "; ".join(f"{out.rule}: {count(out.rows, 'row')}" for out in self.left_out)
            remedy = "Loosen the rules, or check the columns that the study file names."
            if rule == PREVIEWS:
                remedy = "To analyse them all the same, add keep_previews = true to [responses]."
            raise InputError(f"No response is left ({rules}). {remedy}")

    def drop_people(self, rule: str, rows: np.ndarray) -> None:
        """Remove everyone who has one of these rows."""
        self.drop_rows(rule, self.rows_of(self.person[rows & (self.kept | self.filtered)]))


PREVIEWS = "preview or test response"


def apply_row_rules(sieve: Sieve, layout: Layout, settings: spec.Settings, filters: Mapping[str, np.ndarray]) -> None:
    """The rules that need no scores. They run first, so that a bad answer which they remove stops nothing.

    `filters` has the rows that each filter removes, under the name of its rule.
    """
    table, rules = layout.table, settings.exclude
    if not settings.responses.keep_previews and (previews := tools.previews(table)).any():
        sieve.drop_rows(PREVIEWS, previews)
    for rule, rows in filters.items():
        sieve.filtered = sieve.filtered | rows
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
        sieve.drop_people("failed an attention check", _wrong(table, rules.attention))
    if rules.min_seconds is not None:
        sieve.drop_people(f"faster than {rules.min_seconds:g} seconds", _seconds(table, rules) < rules.min_seconds)


def matches(table: Table, column: Column, accepted: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that hold an accepted value, and the rows that hold any value."""
    right = listed_texts(table, column, accepted)
    return column.map(right.__contains__, bool), column.map(lambda t: t in right or fold(t) not in BLANKS, bool)


def _wrong(table: Table, expected: Mapping[str, Sequence[str]]) -> np.ndarray:
    wrong = np.zeros(len(table), bool)
    for name, accepted in expected.items():
        for column in table.find_all(name):
            right, filled = matches(table, column, accepted)
            if not right.any():
                raise InputError(
                    f"{table.source}, column {quote(name)}: nobody answered {listing(accepted)}. It holds "
                    f"{listing(column.counts)}. Write the right answer in [exclude] as the file has it."
                )
            wrong |= filled & ~right
    return wrong


def _unfinished(table: Table, rules: spec.Exclude) -> np.ndarray:
    if isinstance(rules.unfinished, dict):
        return _wrong(table, rules.unfinished)
    if (rows := tools.unfinished(table)) is None:
        raise InputError(
            f"{table.source} does not mark unfinished responses in a known way. Name the column and the value "
            'that means finished, as in unfinished = { status = "complete" }.'
        )
    return rows


def _seconds(table: Table, rules: spec.Exclude) -> np.ndarray:
    columns = [table[name] for name in rules.duration] or tools.duration(table)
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


def candidates(sieve: Sieve, layout: Layout, settings: spec.Settings, straight: np.ndarray) -> Iterator[str]:
    """Rules that are not declared and would remove someone, each with the key that declares it."""
    table, rules = layout.table, settings.exclude

    def people(rows: np.ndarray) -> str:
        return count(sieve.people(rows), "person", "people")

    resubmitters = (
        0 if rules.repeat_submissions else likely_resubmitters(layout, settings.responses, sieve.person, sieve.kept)
    )
    if resubmitters:
        who = count(resubmitters, "person", "people")
        yield f'{who} answered the same questions again: repeat_submissions = "keep-first"'
    if not rules.unfinished and (marked := tools.unfinished(table)) is not None and sieve.people(marked):
        yield f"{people(marked)} did not finish: unfinished = true"
    declared = [column for name in rules.attention for column in table.find_all(name)]
    for column in table.columns:
        if column not in declared and ATTENTION.search(fold(column.name)) and 1 < len(column.counts) < 12:
            usual, n = column.counts.most_common(1)[0]
            other = column.filled & column.map(usual.__ne__, bool)
            if n > 0.7 * column.counts.total() and len(usual) < 30 and sieve.people(other):
                key = f"attention = {{ {spec.literal(table.address(column))} = {spec.literal(usual)} }}"
                yield f"{people(other)} gave an unusual answer to what looks like an attention check: {key}"
    if rules.min_seconds is None:
        with suppress(InputError):  # an unreadable time matters only if a rule needs it
            seconds = _seconds(table, rules)
            limit = round(np.median(seconds[seconds > 0]) / 3) if (seconds > 0).any() else 0
            if sieve.people(seconds < limit):
                yield f"{people(seconds < limit)} took under a third of the median time: min_seconds = {limit}"
    if not rules.straight_lining and sieve.people(rows := sieve.rows_of(straight)):
        yield f"{people(rows)} gave the same answer to every item: straight_lining = true"
