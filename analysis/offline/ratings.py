"""Who rated what, and when."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.errors import count
from analysis.readers.keys import Matcher, identifiers
from analysis.readers.source import Source
from analysis.readers.table import Column, fold, stack, text_column


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """One rating for each pair of a user and an item, sorted by user and then by item.

    A part of a data set keeps all of its users and items, so that their numbers agree between parts.

    Attributes
    ----------
    users, items : numpy.ndarray
        The identifiers. A user's or an item's number is its place here.
    user, item : numpy.ndarray
        The number of each rating's user and item.
    rating : numpy.ndarray
        Each rating. It is 1 throughout if the file has none.
    time : numpy.ndarray or None
        Each rating's time, or None without usable times.
    sources : tuple of Source
        The files that were read.
    simulated : bool
        Whether these are the simulated ratings of the example.
    implicit : bool
        Whether the whole data set only says who interacted with what, since it has no ratings that differ.
    notes : tuple of str
        What was decided while reading.
    """

    users: np.ndarray
    items: np.ndarray
    user: np.ndarray
    item: np.ndarray
    rating: np.ndarray
    time: np.ndarray | None = None
    sources: tuple[Source, ...] = ()
    simulated: bool = False
    implicit: bool = False
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rating)

    def __repr__(self) -> str:
        return f"<Ratings: {self.size_in_words}>"

    @property
    def size_in_words(self) -> str:
        """The numbers of ratings, users and items, as part of a sentence."""
        rows = count(len(self), "interaction" if self.implicit else "rating")
        return f"{rows} by {count(len(self.users), 'user')} of {count(len(self.items), 'item')}"

    def take(self, rows: np.ndarray) -> Ratings:
        """Keep some of the ratings.

        Parameters
        ----------
        rows : numpy.ndarray
            A mask, or rising row numbers.

        Returns
        -------
        Ratings
            Those ratings, with all users and items.
        """
        time = None if self.time is None else self.time[rows]
        return replace(self, user=self.user[rows], item=self.item[rows], rating=self.rating[rows], time=time)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each user's ratings begin, and at last where they all end."""
        return np.searchsorted(self.user, np.arange(len(self.users) + 1))

    @cached_property
    def per_user(self) -> np.ndarray:
        """Each user's number of ratings."""
        return np.diff(self.starts)

    @cached_property
    def raters(self) -> np.ndarray:
        """Each item's number of ratings."""
        return np.bincount(self.item, minlength=len(self.items))

    @cached_property
    def pairs(self) -> np.ndarray:
        """A rising number for each rating's user and item."""
        return self.user.astype(np.int64) * len(self.items) + self.item

    def matrix(self, values: np.ndarray | None = None) -> sparse.csr_array:
        """Lay the ratings out as users by items.

        Parameters
        ----------
        values : numpy.ndarray, optional
            Another value for each rating, to hold in its place.

        Returns
        -------
        scipy.sparse.csr_array
            A row per user and a column per item.
        """
        if values is None:
            values = self.rating
        return sparse.csr_array((values, self.item, self.starts), shape=(len(self.users), len(self.items)))

    def find(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        """Look up pairs of a user and an item.

        Parameters
        ----------
        user, item : numpy.ndarray
            The numbers of each pair's user and item.

        Returns
        -------
        numpy.ndarray
            The row of each pair, or -1 where there is no such rating.
        """
        wanted = user.astype(np.int64) * len(self.items) + item
        if not len(self):
            return np.full(wanted.shape, -1)
        rows = np.searchsorted(self.pairs, wanted).clip(max=len(self) - 1)
        exists = (self.pairs[rows] == wanted) & (user >= 0) & (item >= 0)
        return np.where(exists, rows, -1)

    def ranks(self, key: np.ndarray) -> np.ndarray:
        """Put each user's ratings in the order of a key.

        Parameters
        ----------
        key : numpy.ndarray
            A number from 0 to below 1 for each rating.

        Returns
        -------
        numpy.ndarray
            Each rating's place among its user's, from 0.
        """
        return self._places(np.argsort(self.user + key))

    @cached_property
    def age(self) -> np.ndarray:
        """0 for each user's latest rating, 1 for the one before, and so on."""
        assert self.time is not None
        # Ratings of one moment take an arbitrary order. The items' own would put the old and popular ones first.
        arbitrary = pd.util.hash_array(self.pairs)
        return self._places(np.lexsort((arbitrary, -self.time, self.user)))

    def _places(self, order: np.ndarray) -> np.ndarray:
        """Each rating's place among its user's, in an order that is by user first."""
        places = np.empty(len(self), np.intp)
        places[order] = np.arange(len(self)) - self.starts[self.user]
        return places

    def numbers(self, role: str, column: Column, exact: bool = False) -> np.ndarray:
        """Find the user or item in each cell of another table.

        Parameters
        ----------
        role : {"user", "item"}
            What the cells name.
        column : Column
            The cells.
        exact : bool, default False
            People type their own identifiers. So unless this is set, a user may be in another letter case, as long as
            no two users differ only in that.

        Returns
        -------
        numpy.ndarray
            The number of each cell's user or item, or -1.
        """
        names = self.users if role == "user" else self.items
        ours = text_column("", names)
        codes, distinct = identifiers(stack([ours, column]), keep_case=True)
        number_of_code = np.full(len(distinct) + 1, -1)  # the last one serves blank cells
        number_of_code[codes[: len(names)]] = np.arange(len(names))
        numbers = number_of_code[codes[len(names) :]]
        if exact or role != "user" or (numbers >= 0).all() or case_variants(names):
            return numbers
        return Matcher([ours]).match([column])


def case_variants(names: np.ndarray) -> int:
    """Count the identifiers that are another one in a different letter case."""
    return len(names) - len(set(map(fold, names)))
