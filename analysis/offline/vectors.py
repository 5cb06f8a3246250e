"""What items are like: their Tag Genome, or else their genres or tags."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, listing
from analysis.offline.ratings import Data, Ratings, complete_numbers, required
from analysis.readers.cells import frame_table
from analysis.readers.datasets import GENRE_FLAGS, item_columns, read_dataset
from analysis.readers.keys import identifiers
from analysis.readers.roles import column_for, has_role
from analysis.readers.source import Source, source_of
from analysis.readers.table import Column, Table, fold, stack, text_column

MOST_TAGS = 1000
_BESIDE = ("genome-scores.csv", "tag_relevance.dat", "movies.csv", "movies.dat", "u.item", "{stem}.item", "tags.csv")
_NO_GENRE = {"", "unknown", "(no genres listed)"}
_ML_100K = (943, 1682)


@dataclass(frozen=True, eq=False)
class Vectors:
    kind: str  # "the Tag Genome", "genres" or "tags"
    row: np.ndarray  # of each item of the ratings, or -1
    values: np.ndarray
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()


def vectors_beside(ratings: Path) -> Path | None:
    """The best description of the items in a folder as MovieLens or RecBole lays it out."""
    paths = (ratings.with_name(name.format(stem=ratings.stem)) for name in _BESIDE)
    return next((path for path in paths if path.is_file()), None)


def _genres(table: Table) -> tuple[np.ndarray, Column]:
    """A row of the table, and a genre of its item, for each such pair."""
    if table.find("flag 0"):
        rows, flags = np.nonzero(np.column_stack([table[f"flag {n}"].map("1".__eq__) for n in range(GENRE_FLAGS)]))
        return rows, Column("", flags, list(map(str, range(GENRE_FLAGS))))
    spaced = table.find("class:token_seq") or table.find("genre:token_seq")
    cells = (spaced[0] if spaced else column_for(table, "genres")).map(fold, object)
    split = (re.split(" " if spaced else " ?[|;,] ?", cell) for cell in cells)
    pairs = [(row, genre) for row, genres in enumerate(split) for genre in set(genres) - _NO_GENRE]
    return np.array([row for row, _ in pairs], np.intp), text_column("", (genre for _, genre in pairs))


def _entries(table: Table, ratings: Ratings) -> tuple[str, np.ndarray, Column, np.ndarray]:
    """The kind of file; then an item, a feature and a value for each entry."""
    item = ratings.numbers("item", required(table, "item"))
    if has_role(table, "relevance"):
        return "the Tag Genome", item, required(table, "tag"), complete_numbers(table, column_for(table, "relevance"))
    if has_role(table, "tag") and not has_role(table, "genres"):
        tags = column_for(table, "tag")
        return "tags", np.where(tags.filled, item, -1), tags, np.ones(len(table))
    rows, genres = _genres(table)
    return "genres", item[rows], genres, np.ones(len(rows))


def read_vectors(data: Data, ratings: Ratings) -> Vectors:
    frame = isinstance(data, pd.DataFrame)
    items, features, values, rows = [], [], [], 0
    for part in [frame_table(data, "The data frame", "")] if frame else read_dataset(Path(data), item_columns):
        kind, item, feature, value = _entries(part, ratings)
        items.append(item[item >= 0].astype(np.int32))
        features.append(feature.take(item >= 0))
        values.append(value[item >= 0].astype(np.float32))
        rows += len(part)
    if not sum(map(len, items)):
        raise InputError(
            f"{part.source} describes no item that was rated. It has {listing(column_for(part, 'item').counts, 3)}, "
            f"and the ratings have {listing(ratings.items, 3)}. Use files that identify items alike."
        )
    if kind == "the Tag Genome" and (len(ratings.users), len(ratings.items)) == _ML_100K:
        raise InputError(
            f"{part.source} does not fit these ratings: MovieLens-100K numbers its films in its own way, so the "
            "genome's numbers mean other films. Leave the genome out, and the genres are used."
        )
    (row, described), (column, names) = pd.factorize(np.concatenate(items), sort=True), identifiers(stack(features))
    value, notes = np.concatenate(values), []
    if kind == "tags" and len(names) > MOST_TAGS:
        place = np.argsort(np.argsort(-np.bincount(column), kind="stable"))[column]
        row, column, value = row[place < MOST_TAGS], place[place < MOST_TAGS], value[place < MOST_TAGS]
    matrix = np.zeros((len(described), column.max() + 1), np.float32)
    np.add.at(matrix, (row, column), value)
    usable = matrix.any(axis=1)
    if kind == "the Tag Genome":
        seen = np.zeros(matrix.shape, bool)
        seen[row, column] = True
        if seen.sum() < len(row):
            raise InputError(f"{part.source} gives an item the same tag twice. Keep one relevance for each pair.")
        whole = seen.all(axis=1)
        if whole.mean() < 0.5:
            notes.append(f"{part.source} lists only some tags for most items; the others were taken as irrelevant.")
        elif not whole.all():
            usable &= whole
            notes.append(f"{count(int((~whole).sum()), 'item')} lacked some tags in {part.source}, and got no vector.")
    place = np.full(len(ratings.items), -1)
    place[described[usable]] = np.flatnonzero(usable)
    return Vectors(
        kind,
        place,
        matrix,
        () if isinstance(data, pd.DataFrame) else (source_of(part, Path(data), rows),),
        tuple(notes),
    )
