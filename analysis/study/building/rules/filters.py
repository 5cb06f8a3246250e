"""[filter] keeps some rows or trials. [subgroup] keeps some people, with all of theirs."""

from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError, count, listing, quote
from analysis.readers.keys import categories
from analysis.readers.numbers import BLANKS, is_listed, parse_number, quantities
from analysis.readers.table import Column, Table, fold, plain
from analysis.study import spec
from analysis.study.building.answers.kinds import numbers_in
from analysis.study.building.answers.scoring import listed_texts
from analysis.study.building.rules.exclusions import matches
from analysis.study.building.rules.sieve import Sieve
from analysis.study.building.shape.entries import Values
from analysis.study.model.design import are_strays, distinct_per_group

_FEWEST_NAMED = 5  # people who share a value that a report may name


def within_bounds(values: np.ndarray, wanted: spec.Bounds) -> np.ndarray:
    low = -np.inf if wanted.min is None else wanted.min
    high = np.inf if wanted.max is None else wanted.max
    return (values >= low) & (values <= high)


def bounds_in_words(wanted: spec.Bounds) -> list[str]:
    return [f"{words} {end:g}" for words, end in (("at least", wanted.min), ("at most", wanted.max)) if end is not None]


def fails_filter(
    table: Table, column: Column, wanted: spec.Filter, responses: spec.Responses, judged: np.ndarray
) -> np.ndarray:
    """Which of the `judged` cells fail. A blank passes only a filter that has nothing but `none_of`."""

    def holds(values: tuple[str, ...]) -> np.ndarray:
        texts = [listed_texts(table, column, [value]) for value in values]
        absent = [value for value, found in zip(values, texts, strict=True) if not found]
        if absent:
            raise InputError(
                f"{table.source}, column {quote(column.name)}: no row has {listing(absent)}. It holds "
                f"{listing(column.counts)}. Write the values in [filter] as the file has them."
            )
        return column.map(set().union(*texts).__contains__, bool)

    passes = judged & ~holds(wanted.none_of)
    if wanted.one_of:
        passes &= holds(wanted.one_of)
    elif not wanted.none_of:
        passes &= column.map(lambda text: fold(text) not in BLANKS, bool)
    if wanted.has_bounds:
        still_in = column.look_up(np.where(passes, np.arange(len(passes)), -1))
        remedy = "A filter with `min` or `max` needs numbers."
        passes &= within_bounds(numbers_in(table, still_in, responses, remedy), wanted)
    return judged & ~passes


def near_misses(table: Table, name: str, wanted: spec.Filter) -> list[str]:
    """A note on values that a filter does not match, although only punctuation sets them apart from one it lists."""
    listed = (*wanted.one_of, *wanted.none_of)
    words = {plain(value) for value in listed if parse_number(value) is None}
    column = table[name]
    alike = {text for text in column.counts if plain(text) in words} - listed_texts(table, column, listed)
    rows = sum(column.counts[text] for text in alike)
    if not rows:
        return []
    return [
        f"In {count(rows, 'row')}, {quote(name)} differs from a value in [filter] only in punctuation, and does not "
        "count as that value. If it is a slip, correct it with [recode]."
    ]


def filter_rule(name: str, wanted: spec.Filter, table: Table, column: Column, person: np.ndarray) -> str:
    """The rule's name in the report. A value that few people share may be an identifier, and is only counted."""

    def in_words(values: tuple[str, ...]) -> str:
        listed = column.map(listed_texts(table, column, values).__contains__, bool)
        codes, _ = categories(column.take(listed))
        if distinct_per_group(person[listed], codes).min() >= _FEWEST_NAMED:
            return " or ".join(values)
        return f"one of {count(len(values), 'listed value')}"

    parts = bounds_in_words(wanted)
    if wanted.one_of:
        parts.append(in_words(wanted.one_of))
    if wanted.none_of:
        parts.append(f"not {in_words(wanted.none_of)}")
    return f"outside the filter ({name}: {' and '.join(parts) or 'not blank'})"


@dataclass(frozen=True, eq=False)
class Membership:
    """For each row or rating: whose it is, whether it has a value, and whether that lies in the subgroup."""

    person: np.ndarray
    known: np.ndarray
    inside: np.ndarray


def membership_by_column(table: Table, column: Column, wanted: spec.Range, person: np.ndarray) -> Membership:
    inside, known = matches(table, column, wanted.one_of)
    inside |= not wanted.one_of
    if wanted.has_bounds:
        values = quantities(table, column, remedy="A subgroup with `min` or `max` needs numbers.")
        return Membership(person, ~np.isnan(values), inside & within_bounds(values, wanted))
    return Membership(person, known, inside)


def membership_by_values(found: Values, wanted: spec.Range, person: np.ndarray) -> Membership:
    values = found.values
    if found.levels and wanted.has_bounds:
        raise InputError('[subgroup]: a categorical feature has no `min` or `max`. List its values, as in ["EU"].')
    inside = within_bounds(values, wanted)
    if wanted.one_of:
        distinct = np.unique(values[~np.isnan(values)])
        texts = [(found.levels[int(v)], None) if found.levels else ("", v) for v in distinct]
        inside &= np.isin(values, distinct[[is_listed(text, number, wanted.one_of) for text, number in texts]])
    return Membership(person, ~np.isnan(values), inside)


def keep_subgroup(sieve: Sieve, name: str, wanted: spec.Range, member: Membership) -> list[str]:
    """Remove the people with a value outside the subgroup, or with none that shows them to be in it.

    Returns a note if that looks like a filter on trials.
    """
    everyone = np.unique(sieve.person[sieve.kept])
    some_inside = np.intersect1d(everyone, member.person[member.known & member.inside])
    some_outside = np.intersect1d(everyone, member.person[member.known & ~member.inside])
    split = np.intersect1d(some_inside, some_outside)
    notes = []
    if not are_strays(len(split), len(everyone)):
        notes.append(
            f"[subgroup] keeps or removes whole people, and it removes the {count(len(split), 'person', 'people')} "
            f"whose {quote(name)} is in the subgroup on only some of their rows. To keep those rows, move that line "
            "to [filter]."
        )
        if len(split) == len(some_inside):
            raise InputError(f"No response is left. {notes[0]}")

    parts = bounds_in_words(wanted)
    if wanted.one_of:  # the values may be identifiers, and the rule goes into the report
        parts.append(f"one of {count(len(wanted.one_of), 'listed value')}")
    outside = np.union1d(some_outside, np.setdiff1d(member.person, member.person[member.known]))
    sieve.drop_people(f"outside the subgroup ({name}: {' and '.join(parts) or 'answered'})", sieve.rows_of(outside))
    return notes
