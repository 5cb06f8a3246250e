"""Lists and predictions that were made elsewhere."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, listing, quote
from analysis.offline.ranking import tie_order
from analysis.offline.ratings import Ratings
from analysis.offline.tables import Data, complete_numbers, required, table_of
from analysis.readers.files import read_table
from analysis.readers.keys import categories, identifiers
from analysis.readers.roles import column_for, has_role
from analysis.readers.source import Source, source_of
from analysis.readers.table import Column, Table, text_column

_LAST_RANK = 2**40  # any later rank counts as this one, so that ranks fit in integers


@dataclass(frozen=True, eq=False)
class Lists:
    """A row for each model and user."""

    model: Column
    owner: Column  # the user as the file names them
    user: np.ndarray  # as the ratings number them, or -1
    items: np.ndarray  # by rank; -1 for an item that nobody rated, and for a rank without an item
    filled: np.ndarray  # by rank: whether the list has an item there
    tied: np.ndarray  # whether equal scores or ranks left the list's order open
    table: pd.DataFrame  # model, user, rank, item

    @property
    def lengths(self) -> np.ndarray:
        return self.filled.sum(axis=1)


class RankedRows(NamedTuple):
    """The rows of a table of lists, list after list and each from its top. All but `model` are in that order."""

    model: Column  # of each row, in the table's own order
    order: np.ndarray  # the rows' numbers
    list_number: np.ndarray
    rank: np.ndarray  # from 1
    tied: np.ndarray  # whether the row had the same score or rank as the one before it


@dataclass(frozen=True, eq=False)
class Predictions:
    by_model: dict[str, np.ndarray]  # a value for each rating, with NaN where the model gives none
    notes: list[str]


def open_table(data: Data, **options: str | None) -> tuple[Table, list[Source]]:
    """Read a file or a data frame. Only a file has a source."""
    if isinstance(data, pd.DataFrame):
        return table_of(data), []
    table = read_table(Path(data), (), **options)
    return table, [source_of(table, Path(data))]


def _models(table: Table) -> Column:
    """Without a column of models, there is one, which is named after the file."""
    if has_role(table, "model"):
        codes, names = categories(required(table, "model"))
        return Column("model", codes, names)
    return text_column("model", [Path(table.source).stem]).take(np.zeros(len(table), np.intp))


def _numbers(table: Table, role: str, ratings: Ratings) -> np.ndarray:
    """Each row's user or item as the ratings number them, or -1. Most of them must be known."""
    column = required(table, role)
    numbers = ratings.numbers(role, column, exact=True)
    unknown = numbers < 0
    if unknown.mean() > 0.5:
        ours = ratings.users if role == "user" else ratings.items
        raise table.refuse(
            column,
            column.take(unknown).counts,
            f"is no {role} of the ratings, which have {listing(ours, 3)}. Use files that identify {role}s alike.",
        )
    return numbers


def _given_ranks(table: Table, model: Column) -> np.ndarray:
    """A model's ranks count from 0 if it has that rank, and else from 1."""
    column = column_for(table, "rank")
    ranks = complete_numbers(table, column)
    if (ranks < 0).any():
        raise table.error(column, ranks < 0, 'a rank cannot be negative. If these are scores, call the column "score".')
    counts_from_zero = np.bincount(model.codes, ranks == 0) > 0
    return ranks + counts_from_zero[model.codes]


def ranked_rows(table: Table) -> RankedRows:
    """Order a table of lists by its ranks, else by its scores, else as its rows stand.

    A given rank keeps its value, so an item at rank 50 is in no top 10. Items with equal ranks or scores take
    successive places, in an order that depends on neither the model nor the order of the rows.
    """
    model = _models(table)
    item_column = required(table, "item")
    item = identifiers(item_column, keep_case=True).codes
    user, users = identifiers(required(table, "user"), keep_case=True)
    model_and_user = model.codes * len(users) + user
    repeated = pd.DataFrame({"list": model_and_user, "item": item}).duplicated().to_numpy()
    if repeated.any():
        raise table.error(
            item_column, repeated, 'this item is already in the list. Keep one row, or add a column "model".'
        )

    if has_role(table, "rank"):
        key = _given_ranks(table, model)
    elif has_role(table, "prediction"):
        key = -complete_numbers(table, column_for(table, "prediction"))
    else:
        key = np.arange(len(table))
    order = np.lexsort((tie_order(user, item), key, model_and_user))
    key = key[order]
    _, first_rows, list_number = np.unique(model_and_user[order], return_index=True, return_inverse=True)
    items_before = np.arange(len(order)) - first_rows[list_number]

    rank = items_before + 1
    if has_role(table, "rank"):
        # An item has its given rank, unless a tie has taken that place.
        empty_places = key.clip(1, _LAST_RANK).astype(np.int64) - rank
        rank += pd.Series(empty_places).groupby(list_number).cummax().to_numpy()
    tied = (items_before > 0) & (key == np.roll(key, 1))
    return RankedRows(model, order, list_number, rank, tied)


def read_lists(table: Table, ratings: Ratings, length: int | None) -> Lists:
    """Read lists, and find their users and items among the ratings.

    Parameters
    ----------
    table : Table
        A row for each user and item, perhaps with a model, and with a rank or a score.
    ratings : Ratings
        The ratings that number the users and items.
    length : int or None
        The last rank to keep. With None, all items are kept, at successive ranks.
    """
    ranked = ranked_rows(table)
    owner = required(table, "user")
    user = _numbers(table, "user", ratings)
    item = _numbers(table, "item", ratings)
    starts = np.flatnonzero(np.diff(ranked.list_number, prepend=-1))
    rank = ranked.rank
    if length is None:
        rank = np.arange(len(rank)) - starts[ranked.list_number] + 1
        length = int(rank.max())

    kept = rank <= length
    rows = ranked.order[kept]
    places = (ranked.list_number[kept], rank[kept] - 1)
    items = np.full((len(starts), length), -1)
    items[places] = item[rows]
    filled = np.zeros(items.shape, bool)
    filled[places] = True
    # A tie with the first item beyond the end also decides what the list holds.
    tied = np.bincount(ranked.list_number, ranked.tied & (rank <= length + 1)) > 0
    frame = pd.DataFrame(
        {
            "model": ranked.model.take(rows).map(str, object),
            "user": owner.take(rows).map(str, object),
            "rank": rank[kept],
            "item": required(table, "item").take(rows).map(str, object),
        }
    )
    heads = ranked.order[starts]
    return Lists(ranked.model.take(heads), owner.take(heads), user[heads], items, filled, tied, frame)


def read_predictions(table: Table, ratings: Ratings, judged: np.ndarray) -> Predictions:
    """Read predictions, and set each beside its rating.

    Parameters
    ----------
    table : Table
        A row for each user and item with its prediction, and perhaps with a model.
    ratings : Ratings
        The whole data set.
    judged : numpy.ndarray
        Whether each rating may judge a prediction. Predictions of other pairs are left out, with a note.
    """
    model = _models(table)
    values = complete_numbers(table, column_for(table, "prediction"))
    rows = ratings.find(_numbers(table, "user", ratings), _numbers(table, "item", ratings))
    repeated = pd.DataFrame({"model": model.codes, "row": rows}).duplicated().to_numpy() & (rows >= 0)
    if repeated.any():
        raise table.error(required(table, "item"), repeated, "this pair was predicted before. Keep one row.")

    usable = (rows >= 0) & judged[rows]
    rating = "rating" if judged.all() else "withheld rating"
    by_model = {}
    for code, name in enumerate(model.texts):
        own = usable & (model.codes == code)
        if not own.any():
            raise InputError(
                f"{table.source}: {quote(name)} predicts no pair that has a {rating}. Give the ratings of its pairs "
                "as `test`."
            )
        by_model[name] = np.full(len(ratings), np.nan)
        by_model[name][rows[own]] = values[own]
    notes = []
    if not usable.all():
        notes.append(f"{count(int((~usable).sum()), 'prediction')} had no {rating} to be judged by.")
    return Predictions(by_model, notes)
