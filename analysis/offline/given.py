"""Lists and predictions that were made elsewhere."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, listing, quote
from analysis.offline.ratings import Data, Ratings, complete_numbers, required, table_of
from analysis.readers.files import read_table
from analysis.readers.keys import categories, identifiers
from analysis.readers.roles import column_for, has_role
from analysis.readers.source import Source, source_of
from analysis.readers.table import Column, Table, text_column


@dataclass(frozen=True, eq=False)
class Lists:
    """A row for each model and user."""

    model: Column
    owner: Column  # the user as the file names them
    user: np.ndarray  # as the ratings number them, or -1
    items: np.ndarray  # by rank; -1 for an item that nobody rated, and beyond the list's end
    lengths: np.ndarray
    table: pd.DataFrame  # model, user, rank, item


def open_table(data: Data, **options: str | None) -> tuple[Table, list[Source]]:
    if isinstance(data, pd.DataFrame):
        return table_of(data), []
    table = read_table(Path(data), (), **options)
    return table, [source_of(table, Path(data))]


def _models(table: Table) -> Column:
    if has_role(table, "model"):
        codes, names = categories(required(table, "model"))
        return Column("model", codes, names)
    return text_column("model", [Path(table.source).stem]).take(np.zeros(len(table), np.intp))


def _numbers(table: Table, role: str, ratings: Ratings) -> np.ndarray:
    column = required(table, role)
    numbers = ratings.numbers(role, column)
    if (numbers < 0).mean() > 0.5:
        ours = ratings.users if role == "user" else ratings.items
        raise table.refuse(
            column,
            column.take(numbers < 0).counts,
            f"is no {role} of the ratings, which have {listing(ours, 3)}. Use files that identify {role}s alike.",
        )
    return numbers


def ranked_rows(table: Table) -> tuple[Column, np.ndarray, np.ndarray]:
    """The models; the rows, list after list, by rank, else by score, else as in the file; and each one's list."""
    model, named, (owner, owners) = _models(table), required(table, "item"), identifiers(required(table, "user"))
    group = model.codes * len(owners) + owner
    if (twice := pd.DataFrame({"list": group, "item": identifiers(named)[0]}).duplicated().to_numpy()).any():
        raise table.error(named, twice, 'this item is already in the list. Keep one row, or add a column "model".')
    key = np.arange(len(table), dtype=float)
    if has_role(table, "rank"):
        key = complete_numbers(table, column_for(table, "rank"))
    elif has_role(table, "prediction"):
        key = -complete_numbers(table, column_for(table, "prediction"))
    order = np.lexsort((key, group))
    return model, order, np.unique(group[order], return_inverse=True)[1]


def read_lists(table: Table, ratings: Ratings, length: int | None) -> Lists:
    """Each list is cut at `length`."""
    (model, order, row), owner, named = ranked_rows(table), required(table, "user"), required(table, "item")
    user, item = _numbers(table, "user", ratings), _numbers(table, "item", ratings)
    first = np.flatnonzero(np.diff(row, prepend=-1))
    rank = np.arange(len(order)) - first[row]
    keep = rank < (length or len(rank))
    items = np.full((len(first), rank[keep].max() + 1), -1)
    items[row[keep], rank[keep]] = item[order][keep]
    texts = {"model": model, "user": owner, "item": named}
    frame = pd.DataFrame({name: column.take(order[keep]).map(str, object) for name, column in texts.items()})
    frame.insert(2, "rank", rank[keep] + 1)
    heads = order[first]
    return Lists(model.take(heads), owner.take(heads), user[heads], items, np.bincount(row[keep]), frame)


def read_predictions(
    table: Table, ratings: Ratings, judged: np.ndarray
) -> tuple[dict[str, tuple[np.ndarray, np.ndarray]], list[str]]:
    """For each model, rising rows of the `judged` ratings and its predictions of them; and a note on any others."""
    model, values = _models(table), complete_numbers(table, column_for(table, "prediction"))
    rows = ratings.find(_numbers(table, "user", ratings), _numbers(table, "item", ratings))
    if (twice := pd.Index(rows * len(model.texts) + model.codes).duplicated() & (rows >= 0)).any():
        raise table.error(required(table, "item"), twice, "this pair was predicted before. Keep one row.")
    rows, found = np.where(judged[rows], rows, -1), {}
    kind = "rating" if judged.all() else "rating in the test file"
    for code, name in enumerate(model.texts):
        own = np.flatnonzero((model.codes == code) & (rows >= 0))
        if not len(own):
            raise InputError(
                f"{table.source}: {quote(name)} predicts no pair that has a {kind}. Give the test ratings with --test."
            )
        own = own[np.argsort(rows[own])]
        found[name] = rows[own], values[own]
    unrated = int((rows < 0).sum())
    return found, [f"{count(unrated, 'prediction')} had no {kind} to be judged by."] if unrated else []
