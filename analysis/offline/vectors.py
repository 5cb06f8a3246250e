"""What items are like: their Tag Genome, or else their genres or tags."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, listing
from analysis.offline.ratings import Ratings
from analysis.offline.tables import Data, complete_numbers, required, table_of
from analysis.readers.datasets import GENRE_FLAGS, item_columns, read_dataset
from analysis.readers.keys import identifiers
from analysis.readers.roles import column_for, has_role
from analysis.readers.source import Source, source_of
from analysis.readers.table import Column, Table, fold, stack, text_column

MOST_TAGS = 1000

_GENOME = "the Tag Genome"
_BESIDE = ("genome-scores.csv", "tag_relevance.dat", "movies.csv", "movies.dat", "u.item", "{stem}.item", "tags.csv")
_RECBOLE_GENRES = ("class:token_seq", "genre:token_seq", "genres:token_seq", "type:token_seq")  # spaces divide them
_NO_GENRE = {"", "unknown", "(no genres listed)"}
_ML_100K = (943, 1682)  # users and items


@dataclass(frozen=True, eq=False)
class Vectors:
    kind: str  # "the Tag Genome", "genres" or "tags"
    row: np.ndarray  # of each item of the ratings, or -1
    values: np.ndarray
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class _Entries:
    """The cells of the matrix of items by features, as a file lists them."""

    kind: str
    item: np.ndarray
    feature: Column
    value: np.ndarray


def load_vectors(genome: Data | None, ratings: Ratings, how: str = "with `genome`") -> tuple[Vectors | None, list[str]]:
    """Read the vectors that were named, or else those beside the ratings, and give notes on them.

    A file that was only found beside the ratings may be about something else, so it cannot stop the run.
    """
    if genome is not None:
        vectors = read_vectors(genome, ratings)
        return vectors, list(vectors.notes)
    reason = "Nothing describes the items."
    beside = vectors_beside(ratings.sources[0].path) if ratings.sources else None
    if beside:
        try:
            return load_vectors(beside, ratings)
        except InputError as error:
            reason = f"The file beside the ratings was not used. {error}"
    return None, [f"Diversity and serendipity were left out. {reason} Name a genome, genres or tags {how}."]


def vectors_beside(ratings: Path) -> Path | None:
    """Find the best description of the items in a folder as MovieLens or RecBole lays it out."""
    paths = (ratings.with_name(name.format(stem=ratings.stem)) for name in _BESIDE)
    return next((path for path in paths if path.is_file()), None)


def read_vectors(data: Data, ratings: Ratings) -> Vectors:
    """Read a vector for each rated item that a file describes.

    Parameters
    ----------
    data : path or pandas.DataFrame
        A genome (item, tag, and relevance or score), genres (item, genres), or tags that people gave (item, tag).
    ratings : Ratings
        The ratings that number the items.

    Raises
    ------
    InputError
        If the file describes none of the items, or gives them all the same vector.
    """
    tables: Iterable[Table] = (
        [table_of(data)] if isinstance(data, pd.DataFrame) else read_dataset(Path(data), item_columns)
    )
    parts = []
    rows_read = 0
    for table in tables:
        parts.append(_entries(table, ratings))
        rows_read += len(table)
    kind = parts[0].kind
    item = np.concatenate([part.item for part in parts])
    _check_items(table, kind, item, ratings)

    row, described = pd.factorize(item, sort=True)
    column = identifiers(stack([part.feature for part in parts])).codes
    value = np.concatenate([part.value for part in parts])
    if kind == "tags" and column.max() >= MOST_TAGS:
        commonest_first = np.argsort(-np.bincount(column), kind="stable")
        column = np.argsort(commonest_first)[column]
        common = column < MOST_TAGS
        row = row[common]
        column = column[common]
        value = value[common]
    matrix = np.zeros((len(described), column.max() + 1), np.float32)
    np.add.at(matrix, (row, column), value)

    usable = np.count_nonzero(matrix, axis=1) > 0
    notes: list[str] = []
    if kind == _GENOME:
        complete, notes = _complete_genomes(row, column, matrix.shape, table.source)
        usable &= complete
    _check_variety(matrix, usable, table.source)
    row_of_item = np.full(len(ratings.items), -1)
    row_of_item[described[usable]] = np.flatnonzero(usable)
    sources = () if isinstance(data, pd.DataFrame) else (source_of(table, Path(data), rows_read),)
    return Vectors(kind, row_of_item, matrix, sources, tuple(notes))


def _entries(table: Table, ratings: Ratings) -> _Entries:
    """The entries of the items that were rated."""
    item = ratings.numbers("item", required(table, "item"))
    has_score = has_role(table, "tag") and table.find("score")  # the Tag Genome of 2021
    if has_role(table, "relevance") or has_score:
        kind = _GENOME
        feature = required(table, "tag")
        relevance = column_for(table, "relevance") if has_role(table, "relevance") else table["score"]
        value = complete_numbers(table, relevance)
    elif has_role(table, "tag") and not has_role(table, "genres"):
        kind = "tags"
        feature = column_for(table, "tag")
        value = np.ones(len(table))
    else:
        kind = "genres"
        rows, feature = _genres(table)
        item = item[rows]
        value = np.ones(len(rows))
    kept = (item >= 0) & feature.filled
    return _Entries(kind, item[kept].astype(np.int32), feature.take(kept), value[kept].astype(np.float32))


def _genres(table: Table) -> tuple[np.ndarray, Column]:
    """A row of the table, and a genre of its item, for each such pair."""
    if table.find("flag 0"):
        flags = [table[f"flag {number}"].map(lambda text: text == "1", bool) for number in range(GENRE_FLAGS)]
        rows, genre = np.nonzero(np.column_stack(flags))
        return rows, Column("", genre, [str(number) for number in range(GENRE_FLAGS)])

    spaced = [column for name in _RECBOLE_GENRES for column in table.find(name)]
    column = spaced[0] if spaced else column_for(table, "genres")
    separator = " " if spaced else " ?[|;,] ?"
    row_numbers = []
    genres = []
    for row, cell in enumerate(column.map(fold, object)):
        for name in set(re.split(separator, cell)) - _NO_GENRE:
            row_numbers.append(row)
            genres.append(name)
    return np.array(row_numbers, np.intp), text_column("", genres)


def _check_items(table: Table, kind: str, item: np.ndarray, ratings: Ratings) -> None:
    if not len(item):
        raise InputError(
            f"{table.source} describes no item that was rated. It has {listing(column_for(table, 'item').counts, 3)}, "
            f"and the ratings have {listing(ratings.items, 3)}. Use files that identify items alike."
        )
    if kind == _GENOME and (len(ratings.users), len(ratings.items)) == _ML_100K:
        raise InputError(
            f"{table.source} does not fit these ratings: MovieLens-100K numbers its films in its own way, so the "
            "genome's numbers mean other films. Leave the genome out, and the genres are used."
        )


def _complete_genomes(
    row: np.ndarray, column: np.ndarray, shape: tuple[int, ...], source: str
) -> tuple[np.ndarray, list[str]]:
    """Mark the items whose relevances are all known. In a file that mostly omits tags, an omitted one is irrelevant."""
    listed = np.zeros(shape, bool)
    listed[row, column] = True
    if listed.sum() < len(row):
        raise InputError(f"{source} gives an item the same tag twice. Keep one relevance for each pair.")
    complete = np.asarray(listed.all(axis=1))
    if complete.all():
        return complete, []
    if complete.mean() < 0.5:
        note = f"{source} lists only some tags for most items; the others were taken as irrelevant."
        return np.ones_like(complete), [note]
    return complete, [f"{count(int((~complete).sum()), 'item')} lacked some tags in {source}, and got no vector."]


def _check_variety(matrix: np.ndarray, usable: np.ndarray, source: str) -> None:
    """Equal vectors would give every list a diversity and a serendipity of 0."""
    rows = np.flatnonzero(usable)
    if len(rows) != 1 and all(np.array_equal(matrix[row], matrix[rows[0]]) for row in rows):
        raise InputError(
            f"{source} gives every item the same vector, so no list could be more diverse or serendipitous than "
            'another. If a column says how well each tag fits an item, call it "relevance".'
        )
