"""Who is left out. No rule applies unless the study file declares it, except for the tool's own previews."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from analysis.errors import InputError, count, listing, quote
from analysis.readers import tools
from analysis.readers.numbers import BLANKS, is_listed, quantities
from analysis.readers.table import Column, Table, fold
from analysis.readers.times import durations, times
from analysis.study import spec
from analysis.study.audit import LeftOut
from analysis.study.entries import Values, people_who_vary
from analysis.study.layout import Layout
from analysis.study.scoring import read_answers
from analysis.study.submissions import likely_resubmitters, repeat_submissions

STRAIGHT_LINE = 4  # fewer equal answers than this prove nothing
ATTENTION = re.compile(r"attention|^check$|attn|instructed|please (select|choose|answer)")


class Sieve:
    """The rows still in the study. A row is counted under the first rule that removes it."""

    def __init__(self, person: np.ndarray) -> None:
        self.person = person
        self.kept = np.ones(len(person), bool)
        self.attempts = np.ones(len(person), bool)  # the rows that are neither previews nor repeat submissions
        self.left_out: list[LeftOut] = []

    def people(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.person[rows & self.kept])))

    def rows_of(self, people: np.ndarray) -> np.ndarray:
        return np.isin(self.person, people)

    def drop_rows(self, rule: str, rows: np.ndarray) -> None:
        before, removed = self.people(self.kept), int((rows & self.kept).sum())
        self.kept = self.kept & ~rows
        self.left_out.append(LeftOut(rule, removed, before - self.people(self.kept)))
        if not self.kept.any():
            rules = "; ".join(f"{out.rule}: {count(out.rows, 'row')}" for out in self.left_out)
            remedy = "Loosen the rules, or check the columns that the study file names."
            if rule == PREVIEWS:
                remedy = "To analyse them all the same, add keep_previews = true to [responses]."
            raise InputError(f"No response is left ({rules}). {remedy}")

    def drop_people(self, rule: str, rows: np.ndarray) -> None:
        """Remove everyone who has one of these rows."""
        self.drop_rows(rule, self.rows_of(self.person[rows & self.kept]))


PREVIEWS = "preview or test response"


def apply_row_rules(sieve: Sieve, layout: Layout, settings: spec.Settings) -> None:
    """The rules that need no scores. They run first, so that a bad answer which they remove stops nothing."""
    table, rules = layout.table, settings.exclude
    if not settings.responses.keep_previews and (previews := tools.previews(table)).any():
        sieve.drop_rows(PREVIEWS, previews)
    unfinished = _unfinished(table, rules) if rules.unfinished else np.zeros(len(table), bool)
    if rules.repeat_submissions:
        if not settings.responses.participant:
            raise InputError("`repeat_submissions` needs a participant column. Name it in [responses].")
        sieve.drop_rows("repeat submission", repeat_submissions(layout, settings, sieve.person, sieve.kept, unfinished))
    sieve.attempts = sieve.kept
    if rules.unfinished:
        sieve.drop_people("unfinished", unfinished)
    if rules.attention:
        sieve.drop_people("failed an attention check", _wrong(table, rules.attention))
    if rules.min_seconds is not None:
        sieve.drop_people(f"faster than {rules.min_seconds:g} seconds", _seconds(table, rules) < rules.min_seconds)


def _matches(table: Table, column: Column, accepted: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that hold an accepted value, and the rows that hold any value."""
    answers = read_answers(table, column)
    right = {
        text
        for text, (number, words) in answers.items()
        if is_listed(text, number, accepted) or (words and is_listed(words, None, accepted))
    }
    return column.map(right.__contains__, bool), column.map(lambda t: t in right or fold(t) not in BLANKS, bool)


def _wrong(table: Table, expected: Mapping[str, Sequence[str]]) -> np.ndarray:
    wrong = np.zeros(len(table), bool)
    for name, accepted in expected.items():
        for column in table.find_all(name):
            right, filled = _matches(table, column, accepted)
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


def subgroup_rule(name: str, wanted: spec.Range) -> str:
    ends = [f"{words} {end:g}" for words, end in (("at least", wanted.min), ("at most", wanted.max)) if end is not None]
    if wanted.one_of:  # the values may be identifiers, and the rule goes into the report
        ends.append(f"one of {count(len(wanted.one_of), 'listed value')}")
    return f"outside the subgroup ({name}: {' and '.join(ends) or 'answered'})"


def outside_by_column(table: Table, column: Column, wanted: spec.Range, person: np.ndarray) -> np.ndarray:
    inside, known = _matches(table, column, wanted.one_of)
    inside |= not wanted.one_of
    if wanted.min is not None or wanted.max is not None:
        values = quantities(table, column, remedy="A subgroup with `min` or `max` needs numbers.")
        inside, known = inside & _within(values, wanted), ~np.isnan(values)
    return _outside(inside, known, person)


def outside_by_values(found: Values, wanted: spec.Range, person: np.ndarray) -> np.ndarray:
    values = found.values
    if found.levels and (wanted.min is not None or wanted.max is not None):
        raise InputError('[subgroup]: a categorical feature has no `min` or `max`. List its values, as in ["EU"].')
    inside = _within(values, wanted)
    if wanted.one_of:
        distinct = np.unique(values[~np.isnan(values)])
        texts = [(found.levels[int(v)], None) if found.levels else ("", v) for v in distinct]
        inside &= np.isin(values, distinct[[is_listed(text, number, wanted.one_of) for text, number in texts]])
    return _outside(inside, ~np.isnan(values), person)


def _within(values: np.ndarray, wanted: spec.Range) -> np.ndarray:
    low, high = -np.inf if wanted.min is None else wanted.min, np.inf if wanted.max is None else wanted.max
    return (values >= low) & (values <= high)


def _outside(inside: np.ndarray, known: np.ndarray, person: np.ndarray) -> np.ndarray:
    """People with a value outside the subgroup, or with none that shows them to be in it."""
    return np.union1d(person[known & ~inside], np.setdiff1d(person, person[known]))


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
