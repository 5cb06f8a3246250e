"""Sums and means over groups of rows, such as the ratings of one person. Groups are numbered 0, 1, 2, ..."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

# With fewer people than this, a variance cannot be estimated well enough for a test, and a
# category's name could identify its holders.
FEWEST_PEOPLE = 5
_FIRST_ROWS = 1000


def membership(group: np.ndarray, weights: np.ndarray | None = None) -> sparse.csc_array:
    """The sparse matrix, groups by rows, whose product with a matrix sums its (weighted) rows within each group."""
    n = len(group)
    entries = np.ones(n) if weights is None else weights
    return sparse.csc_array((entries, group, np.arange(n + 1)), shape=(group.max() + 1, n))


def group_sums(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Sum the rows of `values` within each group. The result has a row per group."""
    if values.ndim == 1:
        return np.bincount(group, values)
    sums = membership(group) @ values.reshape(len(group), -1)
    return sums.reshape(len(sums), *values.shape[1:])


def group_means(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Average the rows of `values` within each group. A group without rows gets 0."""
    sizes = np.bincount(group).clip(1)
    return (group_sums(values, group).T / sizes).T


def centre_within(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Subtract from each row the mean of its group."""
    return values - group_means(values, group)[group]


def count_groups(group: np.ndarray) -> int:
    """Count the groups that have at least one row."""
    return int(np.count_nonzero(np.bincount(group)))


def renumber(group: np.ndarray) -> np.ndarray:
    """Number the groups that have rows 0, 1, 2, ... in the same order."""
    group = group.astype(np.intp, copy=False)  # a Variable holds its codes as floats
    has_rows = np.bincount(group) > 0
    return (np.cumsum(has_rows) - 1)[group]


def people_per_level(level: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Count, for each level of a categorical variable, the people who have a row at that level."""
    people = person.max() + 1
    level_and_person = pd.unique(level * people + person)
    return np.bincount(level_and_person // people)


def people_off_mode(values: np.ndarray, person: np.ndarray) -> int:
    """Count the people who have a value other than the commonest one.

    Whatever is estimated from the variation of this variable rests on these people alone.
    """
    codes, _ = pd.factorize(values)
    mode = np.bincount(codes).argmax()
    return count_groups(person[codes != mode])


def enough_differ(values: np.ndarray, person: np.ndarray) -> bool:
    """Whether at least FEWEST_PEOPLE have a value other than the commonest one."""
    # One row each of the first people usually settles it: if enough differ from their own commonest value, then
    # at least as many differ from any other.
    _, firsts = np.unique(person[:_FIRST_ROWS], return_index=True)
    if people_off_mode(values[firsts], person[firsts]) >= FEWEST_PEOPLE:
        return True
    return people_off_mode(values, person) >= FEWEST_PEOPLE


@dataclass(frozen=True, eq=False)
class EqualRows:
    """The rows of a matrix, grouped by their values in order of first appearance."""

    group: np.ndarray  # for each row, its group
    first: np.ndarray  # for each group, its first row
    size: np.ndarray  # for each group, its number of rows


def equal_rows(matrix: np.ndarray) -> EqualRows:
    """Group the rows that are equal, so that a likelihood is evaluated once for each group."""
    # A row's key has a digit for each column, and is renumbered only when it would overflow.
    key = np.zeros(len(matrix), np.int64)
    possible_keys = 1
    for column in matrix.T:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        if possible_keys * len(distinct) >= 2**63:
            key, keys = pd.factorize(key)
            possible_keys = len(keys)
        key = key * len(distinct) + codes
        possible_keys *= len(distinct)
    group, _ = pd.factorize(key)
    # Groups are numbered as they appear, so the running maximum rises at each group's first row.
    first = np.flatnonzero(np.diff(np.maximum.accumulate(group), prepend=-1))
    return EqualRows(group, first, np.bincount(group))


def rows_by_group_size(group: np.ndarray) -> list[np.ndarray]:
    """Index the rows of equally large groups together, for matrix algebra on stacks of groups.

    The rows must be sorted by group. For each size m there is one array, with m row numbers per group.
    """
    size_of_own_group = np.bincount(group)[group]
    sizes = np.flatnonzero(np.bincount(size_of_own_group))
    return [np.flatnonzero(size_of_own_group == size).reshape(-1, size) for size in sizes]
