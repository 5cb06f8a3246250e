"""Exclusions that the study file does not declare, but that would remove someone. Each comes with its key."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

import numpy as np

from analysis.errors import InputError, count
from analysis.readers.table import Column, Table, fold
from analysis.readers.tools import marks
from analysis.study import spec
from analysis.study.building.answers.scoring import listed_texts
from analysis.study.building.rules.exclusions import seconds_taken
from analysis.study.building.rules.sieve import Sieve
from analysis.study.building.rules.submissions import likely_resubmitters
from analysis.study.building.shape.layout import Layout

_ATTENTION = re.compile(r"attention|^check$|attn|instructed|please (select|choose|answer)")
_PASSING = 0.7  # the share of people who give an attention check its usual answer, at least


def usual_answer_to_check(column: Column) -> str | None:
    """What most people answered, if a column is worded like an attention check and they do agree."""
    is_worded_so = _ATTENTION.search(fold(column.name)) or _ATTENTION.search(fold(column.question))
    if not is_worded_so or not 0 < len(column.counts) < 12:
        return None
    usual, times = column.counts.most_common(1)[0]
    return usual if times > _PASSING * column.counts.total() and len(usual) < 30 else None


def candidates(sieve: Sieve, layout: Layout, settings: spec.Settings, straight_liners: np.ndarray) -> Iterator[str]:
    table = layout.table
    rules = settings.exclude
    if not rules.repeat_submissions:
        again = likely_resubmitters(layout, settings.responses, sieve.person, sieve.kept)
        yield from _suggest(again, "answered the same questions again", 'repeat_submissions = "keep-first"')
    if not rules.unfinished:
        with suppress(InputError):  # an unreadable mark matters only if a rule needs it
            unfinished = marks.unfinished(table)
            if unfinished is not None:
                yield from _suggest(sieve.people(unfinished), "did not finish", "unfinished = true")
    declared = [column for name in rules.attention for column in table.find_all(name)]
    for column in table.columns:
        if column not in declared:
            yield from _failed_check(sieve, table, column, settings.responses.missing or ())
    if rules.min_seconds is None:
        with suppress(InputError):
            yield from _too_fast(sieve, seconds_taken(table, rules))
    if not rules.straight_lining:
        people = sieve.people(sieve.rows_of(straight_liners))
        yield from _suggest(people, "gave the same answer to every item", "straight_lining = true")


def _suggest(people: int, what_they_did: str, key: str) -> Iterator[str]:
    if people:
        yield f"{count(people, 'person', 'people')} {what_they_did}: {key}"


def _failed_check(sieve: Sieve, table: Table, column: Column, missing: Collection[str]) -> Iterator[str]:
    usual = usual_answer_to_check(column)
    if usual is None:
        return
    passing = {"", usual} | listed_texts(table, column, missing)
    people = sieve.people(column.map(lambda text: text not in passing, bool))
    key = f"attention = {{ {spec.literal(table.address(column))} = {spec.literal(usual)} }}"
    yield from _suggest(people, "gave an unusual answer to what looks like an attention check", key)


def _too_fast(sieve: Sieve, seconds: np.ndarray) -> Iterator[str]:
    if (seconds > 0).any():
        limit = round(np.median(seconds[seconds > 0]) / 3)
        people = sieve.people(seconds < limit)
        yield from _suggest(people, "took under a third of the median time", f"min_seconds = {limit}")
