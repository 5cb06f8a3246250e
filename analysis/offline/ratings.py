"""Who rated what, and when."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.errors import InputError, count, quote
from analysis.readers.cells import frame_table
from analysis.readers.datasets import named_if_number, read_dataset
from analysis.readers.keys import Matcher, identifiers
from analysis.readers.numbers import plain_numbers, quantities, read_numbers
from analysis.readers.roles import column_for, has_role
from analysis.readers.source import Source, source_of
from analysis.readers.table import Column, Table, stack, text_column
from analysis.readers.times import times

Data: TypeAlias = str | os.PathLike[str] | pd.DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """Sorted by user and item. A part of a data set keeps all of its users and items, so that numbers agree."""

    users: np.ndarray  # names
    items: np.ndarray
    user: np.ndarray  # per rating: indexes users
    item: np.ndarray
    rating: np.ndarray
    time: np.ndarray | None = None  # None without usable times
    sources: tuple[Source, ...] = ()
    simulated: bool = False

    def __len__(self) -> int:
        return len(self.rating)

    def __repr__(self) -> str:
        sizes = count(len(self), "rating"), count(len(self.users), "user"), count(len(self.items), "item")
        return "<Ratings: {} by {} of {}>".format(*sizes)

    def take(self, rows: np.ndarray) -> Ratings:
        time = None if self.time is None else self.time[rows]
        return replace(self, user=self.user[rows], item=self.item[rows], rating=self.rating[rows], time=time)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each user's ratings begin, and at last where they all end."""
        return np.searchsorted(self.user, np.arange(len(self.users) + 1))

    @cached_property
    def raters(self) -> np.ndarray:
        return np.bincount(self.item, minlength=len(self.items))

    @cached_property
    def pairs(self) -> np.ndarray:
        """A rising number for each rating's user and item."""
        return self.user.astype(np.int64) * len(self.items) + self.item

    def matrix(self, values: np.ndarray | None = None) -> sparse.csr_array:
        """Users by items, holding the ratings or another value for each of them."""
        values = self.rating if values is None else values
        return sparse.csr_array((values, self.item, self.starts), shape=(len(self.users), len(self.items)))

    def find(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        """The row of each pair, or -1."""
        wanted = user.astype(np.int64) * len(self.items) + item
        rows = np.searchsorted(self.pairs, wanted).clip(max=len(self) - 1)
        return np.where((self.pairs[rows] == wanted) & (user >= 0) & (item >= 0), rows, -1)

    def ranks(self, key: np.ndarray) -> np.ndarray:
        """Each rating's place among its user's, from 0, in the order of a key from 0 to below 1."""
        ranks = np.empty(len(self), np.intp)
        ranks[np.argsort(self.user + key)] = np.arange(len(self)) - self.starts[self.user]
        return ranks

    @cached_property
    def age(self) -> np.ndarray:
        """0 for each user's latest rating, 1 for the one before, and so on."""
        assert self.time is not None
        # Ratings of one moment take an arbitrary order. The items' own would put the old and popular ones first.
        order = np.lexsort((pd.util.hash_array(self.pairs), -self.time, self.user))
        age = np.empty(len(self), np.intp)
        age[order] = np.arange(len(self)) - self.starts[self.user]
        return age

    @cached_property
    def _matchers(self) -> dict[str, Matcher]:
        return {"user": Matcher([text_column("", self.users)]), "item": Matcher([text_column("", self.items)])}

    def numbers(self, role: str, column: Column) -> np.ndarray:
        """The number of the "user" or "item" in each cell of another table, or -1."""
        return self._matchers[role].match([column])


def table_of(frame: pd.DataFrame) -> Table:
    if frame.empty:
        raise InputError("The data frame has no rows.")
    return frame_table(frame, "The data frame", "")


def parts_of(data: Data, unnamed: Sequence[str], numeric: int, **options: str | None) -> Iterable[Table]:
    """A file has the `unnamed` columns if the cell at `numeric` in its first row is a number."""
    if isinstance(data, pd.DataFrame):
        return [table_of(data)]
    return read_dataset(Path(data), named_if_number(numeric, *unnamed), **options)


def required(table: Table, role: str, named: str | None = None) -> Column:
    column = column_for(table, role, named)
    if not column.filled.all():
        raise table.error(column, ~column.filled, f"the {role} is missing. Fill it in, or delete the row.")
    return column


def complete_numbers(table: Table, column: Column) -> np.ndarray:
    values = quantities(table, column, remedy="Correct it, or delete the row.")
    if np.isnan(values).any():
        raise table.error(column, np.isnan(values), "the number is missing. Fill it in, or delete the row.")
    return values


def _times(table: Table, named: str | None) -> np.ndarray:
    """Only their order matters, so any numbers will do."""
    if not named and not has_role(table, "time"):
        return np.full(len(table), np.nan)
    column = column_for(table, "time", named)
    if (plain := plain_numbers(table, column)) is not None:
        return plain
    return quantities(table, column) if len(read_numbers(table, column)) == len(column.counts) else times(table, column)


def read_together(
    files: Sequence[Data], names: dict[str, str | None], *, log: bool = False, **options: str | None
) -> tuple[Ratings, np.ndarray]:
    """The ratings of several files, and the file of each. A pair that two files have belongs to the later one.

    In a `log`, every rating has a date, and one that was changed counts as it was last.
    """
    users, items, numbers, sources = [], [], [], []
    for n, data in enumerate(files):
        rows = 0
        for part in parts_of(data, ("user", "item", "rating", "time"), 2, **options):
            users.append(required(part, "user", names.get("user")))
            items.append(required(part, "item", names.get("item")))
            rating = complete_numbers(part, column_for(part, "rating", names.get("rating")))
            time = times(part, required(part, "time")) if log else _times(part, names.get("time"))
            numbers.append((rating, time, part.lines, np.full(len(part), n, np.int8)))
            rows += len(part)
        sources += [] if isinstance(data, pd.DataFrame) else [source_of(part, Path(data), rows)]
    (user, user_names), (item, item_names) = identifiers(stack(users)), identifiers(stack(items))
    rating, time, lines, file = map(np.concatenate, zip(*numbers, strict=True))
    pairs = user * len(item_names) + item
    order = np.lexsort((time, pairs)) if log else np.argsort(pairs, kind="stable")
    again = np.flatnonzero(np.diff(pairs[order]) == 0)
    if not log and len(twice := again[file[order[again]] == file[order[again + 1]]]):
        first, second = order[twice[0] : twice[0] + 2]
        source = files[file[first]]
        raise InputError(
            f"{'The data frame' if isinstance(source, pd.DataFrame) else Path(source).name}: user "
            f"{quote(user_names[user[first]])} rated item {quote(item_names[item[first]])} in rows {lines[first]} and "
            f"{lines[second]} ({count(len(twice), 'repeated pair')} in all). Keep one rating for each pair."
        )
    order = np.delete(order, again)
    user, item, time = user[order].astype(np.int32), item[order].astype(np.int32), time[order]
    # Times are of use if all are there, and if they put most users' ratings in some order.
    same = np.diff(user) == 0
    ordered = len(np.unique(user[1:][same & (np.diff(time) != 0)]))
    usable = not np.isnan(time).any() and 2 * ordered >= max(int((np.bincount(user) > 1).sum()), 1)
    ratings = Ratings(
        user_names, item_names, user, item, rating[order], time if usable or log else None, tuple(sources)
    )
    return ratings, file[order]


def read_ratings(
    data: Data,
    *,
    user: str | None = None,
    item: str | None = None,
    rating: str | None = None,
    time: str | None = None,
    **options: str | None,
) -> Ratings:
    """From a file or a data frame. Columns with unusual names are named here, as are a file's encoding or dates."""
    return read_together([data], {"user": user, "item": item, "rating": rating, "time": time}, log=False, **options)[0]
