"""Patterns in a column's values that answers do not have, and that people, conditions and ranks do."""

from collections import defaultdict
from collections.abc import Sequence
from math import lgamma

import numpy as np

from analysis.readers.keys import identifiers
from analysis.readers.table import Column
from analysis.study.guessing.profiles import Look, Profile
from analysis.study.model.design import are_strays
from analysis.study.model.people import people_who_vary

_CHANCE = 0.002  # a pattern that answers would show less often than this was designed


def _codes(column: Column) -> np.ndarray:
    codes = identifiers(column).codes
    return codes[codes >= 0]


def group_sizes(column: Column) -> np.ndarray:
    return np.bincount(_codes(column))


def repeats(column: Column) -> bool:
    """Whether more than a few of its values stand in several rows."""
    sizes = group_sizes(column)
    return not are_strays(int(np.count_nonzero(sizes > 1)), len(sizes))


def is_designed(column: Column) -> bool:
    """Whether the values come in runs, or equally often, beyond what chance gives.

    Even if k values are equally likely, n answers split exactly evenly with a probability of only
    n! / (n/k)!^k / k^n. Answers that are shuffled change value in a share 1 - sum_v p_v^2 of their steps.
    """
    codes = _codes(column)
    sizes = np.bincount(codes)
    if len(sizes) < 2 or sizes.max() < 2:
        return False
    log_chance = lgamma(len(codes) + 1) - sum(map(lgamma, sizes + 1)) - len(codes) * np.log(len(sizes))
    is_even = np.ptp(sizes) <= 1 and log_chance < np.log(_CHANCE)
    expected_changes = (len(codes) - 1) * (1 - np.sum((sizes / len(codes)) ** 2))
    in_runs = expected_changes >= 10 and np.count_nonzero(np.diff(codes)) < max(len(sizes), expected_changes / 4)
    return bool(is_even or in_runs)


def is_constant_within(column: Column, person: np.ndarray) -> bool:
    codes = identifiers(column).codes
    varying = people_who_vary(codes[codes >= 0], person[codes >= 0])
    return are_strays(len(varying), len(np.unique(person)))


def never_repeats_within(column: Column, person: np.ndarray) -> bool:
    """Whether people have several rows and, as with conditions or positions, a different value in each."""
    codes = identifiers(column).codes
    person = person[codes >= 0]
    codes = codes[codes >= 0]
    people = len(np.unique(person))
    pairs, rows = np.unique(person.astype(np.int64) * (codes.max(initial=0) + 1) + codes, return_counts=True)
    repeaters = len(np.unique(pairs[rows > 1] // (codes.max(initial=0) + 1)))
    # Two ratings on five points differ four times in five, so it takes many people to rule out chance.
    return len(codes) - people >= 25 and repeaters <= people / 50


def _are_ranks(columns: Sequence[Column]) -> bool:
    """Whether the columns hold, in nearly every row, each of the numbers 1 to k once."""
    expected = {str(rank) for rank in range(1, len(columns) + 1)}
    if len(columns) < 3 or not all(column.counts.keys() <= expected for column in columns):
        return False
    ranks = np.column_stack([column.map(lambda text: int(text or 0), int) for column in columns])
    complete = np.sort(ranks[(ranks > 0).all(axis=1)], axis=1)
    return len(complete) >= 5 and bool((np.diff(complete, axis=1) > 0).all(axis=1).mean() > 0.95)


def rank_columns(profiles: Sequence[Profile]) -> list[Profile]:
    """The columns in which people put options in order. They hold small numbers, but no ratings."""
    numbered = [profile for profile in profiles if profile.look is Look.POINTS]
    ranks = [profile for profile in numbered if _are_ranks(profile.columns)]
    siblings = defaultdict(list)
    for profile in numbered:
        if len(profile.columns) == 1:
            siblings[profile.name.rpartition("[" if profile.name.endswith("]") else "_")[0]].append(profile)
    for family in siblings.values():
        if _are_ranks([profile.cells for profile in family]):
            ranks += family
    return ranks
