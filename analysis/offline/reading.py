"""Files or data frames to `Ratings`: find the columns, read them, and keep one row for each user and item."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, listing, quote
from analysis.offline import contents
from analysis.offline.ratings import Ratings, case_variants
from analysis.offline.tables import Data, complete_numbers, filled, required, table_of
from analysis.readers.datasets import read_dataset
from analysis.readers.keys import identifiers
from analysis.readers.numbers import parse_number, plain_numbers, quantities, read_numbers
from analysis.readers.roles import is_role
from analysis.readers.source import Source, source_of
from analysis.readers.table import Column, Table, stack
from analysis.readers.times import times

ColumnNames: TypeAlias = Mapping[str, str | None]  # by role: user, item, rating and time

_NO_COLUMN = "none"  # in place of a column's name
_EARLIEST_TIME = 1e7  # below dates written as 19700101, and below Unix times since April 1970
_LARGEST_UNNAMED_RATING = 100


def read_ratings(
    data: Data,
    *,
    user: str | None = None,
    item: str | None = None,
    rating: str | None = None,
    time: str | None = None,
    **options: str | None,
) -> Ratings:
    """Read ratings, or interactions without ratings.

    Identifiers keep their letter case. Of a pair that is repeated, the first interaction or the latest rating is kept.

    Parameters
    ----------
    data : path or pandas.DataFrame
        A row for each rating, with its user, its item and perhaps its value and time.
    user, item, rating, time : str, optional
        The names of those columns, where they are unusual. `rating="none"` reads every row as an interaction, and
        `time="none"` ignores the times.
    **options : str
        `encoding`, `sheet`, `decimal` and `dates`, as for any table.

    Returns
    -------
    Ratings
        The ratings, which `evaluate` takes. Its `notes` say what was decided while reading.

    Raises
    ------
    InputError
        If a column is unclear, a cell cannot be read, or a pair has two ratings and neither is later.

    Examples
    --------
    >>> import analysis
    >>> import pandas as pd
    >>> log = pd.DataFrame({"who": ["ann", "ann", "bob"], "item": ["Up", "Jaws", "Up"], "rating": [5, 2, 4]})
    >>> log["time"] = ["2024-03-15", "2024-06-20", "2024-03-16"]
    >>> result = analysis.read_ratings(log, user="who")
    >>> result
    <Ratings: 3 ratings by 2 users of 2 items>
    """
    names = {"user": user, "item": item, "rating": rating, "time": time}
    ratings, _ = read_together([data], names, log=False, must_differ=False, **options)
    return ratings


@dataclass(frozen=True, eq=False)
class _Rows:
    """The rows of one or more files, in their own order."""

    user: Column
    item: Column
    rating: np.ndarray  # NaN without a column of ratings
    time: np.ndarray  # NaN where there is none
    line: np.ndarray
    file: np.ndarray
    notes: list[str]


def columns_without_header(first_row: list[str]) -> Sequence[str]:
    """Name the columns of a file whose first row is already data."""
    cells = [cell.strip('" ') for cell in first_row]
    numbers = [parse_number(cell.replace(",", ".")) for cell in cells]
    if len(cells) == 2 and None not in numbers:
        return ("user", "item")
    if len(cells) < 3:
        return ()
    third = numbers[2]
    # A title such as "Exported on 2023-03-17" also has a date in third place, but no digit before it.
    is_dated = contents.DATE.match(cells[2]) and re.search(r"\d", cells[0] + cells[1])
    if is_dated or (third is not None and third >= _EARLIEST_TIME):
        return ("user", "item", "time")
    if third is not None:
        return ("user", "item", "rating", "time")
    return ()


def _ask(table: Table, role: str, among: Sequence[Column], names: ColumnNames) -> InputError:
    remedy = f'Call it "{role}"'
    if role in names:  # the caller has such an argument
        remedy += f", or name it with `{role}`"
    remedy += "."
    if role == "rating" and role in names:
        remedy += f' If the rows are interactions without ratings, set `rating` to "{_NO_COLUMN}".'
    elif role == "time" and role in names:
        remedy += f' To use no times, set `time` to "{_NO_COLUMN}".'
    elif role == "rating":
        remedy += " If it holds no ratings, delete the column."
    candidates = listing(column.name for column in among)
    return InputError(f"{table.source}: which column holds the {role} is not clear among {candidates}. {remedy}")


def _unusual_time(
    table: Table, free: Sequence[Column], found: Mapping[str, Column], names: ColumnNames
) -> Column | None:
    """Find the times under an unusual name. Dates that belong to the user or the item are not those of the ratings."""
    timelike = [column for column in free if contents.holds_dates(column) or contents.may_hold_unix_times(column)]
    timelike = [column for column in timelike if not is_role(column.name, "rating")]
    are_dates = len(timelike) == 1 and contents.holds_dates(timelike[0])
    if are_dates and all(contents.varies_within(timelike[0], found[role]) for role in ("user", "item")):
        return timelike[0]
    if timelike and "time" in names:
        raise _ask(table, "time", timelike, names)
    return None


def _unusual_rating(table: Table, free: Sequence[Column], names: ColumnNames) -> Column | None:
    """Ratings under an unusual name must not pass for interactions, or a dislike would count as a liking."""
    numeric = [column for column in free if any(parse_number(text[:1]) is not None for text in column.counts)]
    if numeric:
        raise _ask(table, "rating", numeric, names)
    in_plain_words = [column for column in free if contents.likings(column)]
    if len(in_plain_words) == 1:
        return in_plain_words[0]
    unclear = in_plain_words or [column for column in free if contents.may_hold_opinions(column)]
    if unclear:
        raise _ask(table, "rating", unclear, names)
    return None


def _find_columns(table: Table, names: ColumnNames) -> dict[str, Column]:
    """The columns by their roles. The rating and the time may be absent."""
    columns: dict[str, Column] = {}
    for role, name in names.items():
        if not name or (name == _NO_COLUMN and role in ("rating", "time")):
            continue
        if table[name] in columns.values():
            raise InputError(f"{table.source}: the column {quote(name)} was named twice. Give each role its own.")
        columns[role] = table[name]

    for role in ("user", "item", "time", "rating"):
        if names.get(role):
            continue
        free = [column for column in table.columns if column not in columns.values()]
        usual = [column for column in free if is_role(column.name, role)]
        if len(usual) == 1:
            columns[role] = usual[0]
        elif usual or role in ("user", "item"):
            raise _ask(table, role, usual or table.columns, names)
        else:
            if role == "time":
                unusual = _unusual_time(table, free, columns, names)
            else:
                unusual = _unusual_rating(table, free, names)
            if unusual is not None:
                columns[role] = unusual
    return columns


def _notes_on_columns(columns: Mapping[str, Column], names: ColumnNames) -> list[str]:
    """Say what was read from a column's contents."""
    notes = []
    if "time" in columns and not names.get("time") and not is_role(columns["time"].name, "time"):
        notes.append(f"The dates in the column {quote(columns['time'].name)} were taken as the times.")
    if "rating" in columns:
        likings = contents.likings(columns["rating"])
        if likings:
            values = " and ".join(f"{quote(text)} as {value:g}" for text, value in sorted(likings.items()))
            notes.append(f"The column {quote(columns['rating'].name)} was read as ratings, with {values}.")
    return notes


def _rating_values(table: Table, column: Column) -> np.ndarray:
    likings = contents.likings(column)
    if likings:
        return filled(table, column, "rating").map(likings.__getitem__)
    values = complete_numbers(table, column)
    if np.median(values) >= _EARLIEST_TIME:
        raise InputError(
            f"{table.source}: the column {quote(column.name)} holds values such as {values[0]:.0f}, which are times "
            'and not ratings. Call it "time".'
        )
    if table.form.startswith("no header") and values.max() > _LARGEST_UNNAMED_RATING:
        raise InputError(
            f"{table.source} has no header, and its third column reaches {values.max():g}, so it may hold times or "
            'counts. Add a header that calls it "rating" or "time".'
        )
    return values


def _time_values(table: Table, column: Column) -> np.ndarray:
    """Any numbers will do, since mostly their order matters. Dates become seconds since 1970."""
    plain = plain_numbers(table, column)
    if plain is not None:
        return plain
    if len(read_numbers(table, column)) == len(column.counts):
        return quantities(table, column)
    return times(table, column)


def _read_part(table: Table, names: ColumnNames, file: int, log: bool) -> _Rows:
    columns = _find_columns(table, names)
    user = filled(table, columns["user"], "user")
    item = filled(table, columns["item"], "item")
    absent = np.full(len(table), np.nan)
    rating = _rating_values(table, columns["rating"]) if "rating" in columns else absent
    if log:
        time = times(table, required(table, "time", names.get("time")))
    else:
        time = _time_values(table, columns["time"]) if "time" in columns else absent
    return _Rows(
        user, item, rating, time, table.lines, np.full(len(table), file, np.int8), _notes_on_columns(columns, names)
    )


def _read_rows(
    files: Sequence[Data], names: ColumnNames, log: bool, options: Mapping[str, str | None]
) -> tuple[_Rows, list[Source]]:
    parts = []
    sources = []
    for file, data in enumerate(files):
        if isinstance(data, pd.DataFrame):
            parts.append(_read_part(table_of(data), names, file, log))
            continue
        rows = 0
        for table in read_dataset(Path(data), columns_without_header, **options):
            parts.append(_read_part(table, names, file, log))
            rows += len(table)
        sources.append(source_of(table, Path(data), rows))
    together = _Rows(
        user=stack([part.user for part in parts]),
        item=stack([part.item for part in parts]),
        rating=np.concatenate([part.rating for part in parts]),
        time=np.concatenate([part.time for part in parts]),
        line=np.concatenate([part.line for part in parts]),
        file=np.concatenate([part.file for part in parts]),
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
    )
    return together, sources


def _name_of(data: Data) -> str:
    return "The data frame" if isinstance(data, pd.DataFrame) else Path(data).name


def _refuse_two_ratings(rows: _Rows, earlier: np.ndarray, later: np.ndarray, files: Sequence[Data]) -> None:
    """`earlier` and `later` are rows of one file with the same pair. Only a time can say which rating holds."""
    differ = rows.rating[earlier] != rows.rating[later]
    unclear = np.flatnonzero(differ & ~(rows.time[earlier] < rows.time[later]))
    if not len(unclear):
        return
    first = earlier[unclear[0]]
    second = later[unclear[0]]
    user = rows.user.texts[rows.user.codes[first]]
    item = rows.item.texts[rows.item.codes[first]]
    raise InputError(
        f"{_name_of(files[rows.file[first]])}: user {quote(user)} rated item {quote(item)} in rows {rows.line[first]} "
        f"and {rows.line[second]} ({count(len(unclear), 'such pair')} in all). The ratings differ, and no time says "
        "which is later. Keep one rating for each pair."
    )


def _test_is_a_part(rows: _Rows, pairs: np.ndarray) -> bool:
    """Say whether a second file only selects pairs of the first, which is then the whole data set."""
    in_test = rows.file > 0
    return bool(in_test.any() and np.isin(pairs[in_test], pairs[~in_test]).all())


def _one_row_per_pair(
    rows: _Rows, pairs: np.ndarray, files: Sequence[Data], implicit: bool, log: bool, test_is_a_part: bool
) -> tuple[np.ndarray, list[str]]:
    """The rows to keep, in the order of their pairs, and notes on the others."""
    order = np.argsort(pairs, kind="stable")
    if np.diff(pairs[order]).all():
        return order, []

    # The row to keep comes last. Models recommend what is new to a user, so an interaction dates from its first time.
    keeps_first = implicit and not log
    # A pair that the training file gave away cannot be withheld.
    precedence = rows.file if test_is_a_part else -rows.file
    order = np.lexsort((-rows.time if keeps_first else rows.time, precedence, pairs))
    superseded = np.flatnonzero(np.diff(pairs[order]) == 0)
    earlier = order[superseded]
    later = order[superseded + 1]
    same_file = rows.file[earlier] == rows.file[later]
    if not implicit and not log:
        _refuse_two_ratings(rows, earlier[same_file], later[same_file], files)
    kept = np.delete(order, superseded)

    notes = []
    if same_file.any():
        rule = "at its first time" if keeps_first else "with its latest rating"
        notes.append(f"{count(int(same_file.sum()), 'row')} repeated a user and an item. A pair counts once, {rule}.")
    in_both = int((~same_file).sum())
    if test_is_a_part:
        notes.append(
            f"The ratings hold the test file's {count(in_both, 'pair')} too, so they were taken as the whole data set, "
            "and those pairs were kept out of our training."
        )
    elif in_both:
        notes.append(
            f"{count(in_both, 'pair')} of the test file also stood in the training file. Such a pair stays in "
            "training, and is no hit and judges no prediction for any model."
        )
    return kept, notes


def _notes_on_case(role: str, names: np.ndarray) -> list[str]:
    variants = case_variants(names)
    if not variants:
        return []
    return [f"{count(variants, role)} differed from another only in letter case, and stayed apart."]


def _times_are_usable(ratings: Ratings) -> bool:
    """Every rating must have a time, and the times must put most users' ratings in some order."""
    if ratings.time is None or np.isnan(ratings.time).any():
        return False
    moves_on = (np.diff(ratings.user) == 0) & (np.diff(ratings.time) != 0)
    users_in_order = len(np.unique(ratings.user[1:][moves_on]))
    users_with_several = int((ratings.per_user > 1).sum())
    return 2 * users_in_order >= max(users_with_several, 1)


def read_together(
    files: Sequence[Data], names: ColumnNames, *, log: bool = False, must_differ: bool = False, **options: str | None
) -> tuple[Ratings, np.ndarray]:
    """Read a file of ratings and perhaps a test file, and give the file of each rating.

    A pair that both have belongs to the first, unless the test file has no other pairs. Then it selects the ratings to
    withhold, which `must_differ` forbids.

    In a `log`, every row has a date, and a repeated pair counts as it was last.
    """
    rows, sources = _read_rows(files, names, log, options)
    notes = list(rows.notes)
    unrated = np.isnan(rows.rating)
    if unrated.all():
        rows = replace(rows, rating=np.ones(len(unrated)))
        notes.append("The data have no ratings, so each row was taken as an interaction.")
    elif unrated.any():
        raise InputError(
            f"{_name_of(files[rows.file[unrated][0]])} has no ratings, and the other file has. Give it its ratings, "
            f'or set `rating` to "{_NO_COLUMN}" to read both as interactions.'
        )
    implicit = bool(np.ptp(rows.rating) == 0)

    user, users = identifiers(rows.user, keep_case=True)
    item, items = identifiers(rows.item, keep_case=True)
    pairs = user * len(items) + item
    test_is_a_part = _test_is_a_part(rows, pairs)
    if test_is_a_part and must_differ:
        raise InputError(
            f"The ratings also hold the test file's {count(len(np.unique(pairs[rows.file > 0])), 'pair')}, so a list "
            "that repeats them would get every hit. As the ratings, give only those that the lists were made from."
        )
    kept, on_repeats = _one_row_per_pair(rows, pairs, files, implicit, log, test_is_a_part)
    ratings = Ratings(
        users=users,
        items=items,
        user=user[kept].astype(np.int32),
        item=item[kept].astype(np.int32),
        rating=rows.rating[kept],
        time=rows.time[kept],
        sources=tuple(sources),
        implicit=implicit,
    )
    notes += [*on_repeats, *_notes_on_case("user", users), *_notes_on_case("item", items)]
    undated = int(np.isnan(rows.time[kept]).sum())
    if 0 < undated < len(kept):
        notes.append(f"{count(undated, 'row')} had no time, so none of the times was used.")
    if not log and not _times_are_usable(ratings):
        ratings = replace(ratings, time=None)
    return replace(ratings, notes=tuple(notes)), rows.file[kept]
