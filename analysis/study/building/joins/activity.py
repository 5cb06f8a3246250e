"""The five interaction features of the paper's Table 5, from raw logs. docs/study-file.md defines them."""

import datetime as dt
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from analysis.errors import InputError, listing
from analysis.readers.files import read_chunks, read_table
from analysis.readers.keys import Matcher
from analysis.readers.numbers import NO_QUANTITY, quantities
from analysis.readers.roles import column_for, has_role
from analysis.readers.source import Source, source_of
from analysis.readers.table import Table, fold
from analysis.readers.times import times
from analysis.study import spec
from analysis.study.building.joins.features import Joined, join_on
from analysis.study.building.joins.logs import append, check_matches, database, per_group
from analysis.study.building.shape.entries import Entries, Values

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database

_NO_GENRE = NO_QUANTITY | {"(no genres listed)"}  # as MovieLens writes it
MONTH = 365.25 / 12 * 86_400
# A genre counts while the commoner ones before it make up less than half of the person's total.
_GENRES = """
    WITH counts AS (SELECT g, count(*) AS n FROM ratings JOIN genres USING (item) GROUP BY g, genre),
    running AS (
        SELECT g, sum(n) OVER (PARTITION BY g ORDER BY n DESC ROWS UNBOUNDED PRECEDING) - n AS before,
               sum(n) OVER (PARTITION BY g) AS total FROM counts)
    SELECT g, count(*) FROM running WHERE 2 * before < total GROUP BY g
"""


def read_activity(given: spec.Activity, entries: Entries, folder: Path) -> tuple[Joined, list[Source]]:
    if (given.wishlist and not given.logins) or (given.genres and not given.ratings):
        raise InputError("[activity]: `wishlist` needs `logins`, and `genres` needs `ratings`. Add that file.")
    logs = {name: log for name in ("ratings", "logins", "wishlist") if (log := getattr(given, name))}
    if not logs:
        raise InputError('[activity] names no log. Add one, as in ratings = "ratings.csv".')
    join = join_on(None, entries, "[activity]")
    end = dt.datetime.combine(given.until, dt.time(), dt.UTC).timestamp() + 86_400 if given.until else None
    sources, latest = [], -np.inf
    with database() as db:
        items = None
        if given.genres:
            items, source = _load_genres(db, given.genres, folder)
            sources.append(source)
        for name, log in logs.items():
            rows, last, user = 0, None, ""
            for part in _parts(log, folder):
                users = column_for(part, "user", log.user, entries.participant)
                columns = {"g": join.matcher.match([users])}
                keep = columns["g"] >= 0
                if name == "logins" or (end and (log.time or has_role(part, "time"))):
                    when = times(part, column_for(part, "time", log.time))
                    keep &= ~(when >= (end or np.inf))
                if name == "logins":
                    columns["moment"], latest = when, np.fmax.reduce(when, initial=latest)
                if name == "ratings":
                    columns["rating"] = quantities(part, column_for(part, "rating", log.rating))
                    keep &= ~np.isnan(columns["rating"])
                    if items:
                        columns["item"] = items.match([column_for(part, "item", log.item)])
                append(db, name, columns, keep)
                rows, last, user = rows + len(part), part, part.address(users)
            check_matches(db, name, replace(join, theirs=(user,)), last, log.file)
            assert last is not None
            sources.append(source_of(last, folder / log.file, rows))
        found = _table5(db, given, len(join.matcher), end or latest)
    features = {name: Values(join.spread(values), per_person=True) for name, values in found.items()}
    known = np.any([~np.isnan(feature.values) for feature in features.values()], axis=0)
    return Joined(features, known, "the activity logs"), sources


def _parts(log: spec.ActivityFile, folder: Path) -> Iterator[Table]:
    wanted = [name for name in (log.user, log.item, log.rating, log.time) if name]
    return filter(len, read_chunks(folder / log.file, wanted=wanted, **log.options))


def _load_genres(db: "Database", given: spec.ActivityFile, folder: Path) -> tuple[Matcher, Source]:
    table = read_table(folder / given.file, **given.options)
    items = Matcher([column_for(table, "item", given.item)])
    cells = column_for(table, "genres", given.genres).map(fold, object)
    numbers: dict[str, int] = {}
    pairs = {
        (item, numbers.setdefault(genre.strip(), len(numbers)))
        for item, cell in zip(items.groups.tolist(), cells, strict=True)
        for genre in re.split("[|;,]", cell)
        if genre.strip() not in _NO_GENRE
    }
    item, genre = np.array(sorted(pairs), dtype=int).reshape(-1, 2).T
    append(db, "genres", {"item": item, "genre": genre}, item >= 0)
    return items, source_of(table, folder / given.file)


def _table5(db: "Database", given: spec.Activity, people: int, end: float) -> dict[str, np.ndarray]:
    def each(value: str, log: str, absent: float = np.nan) -> np.ndarray:
        return per_group(db, f"SELECT g, {value} FROM {log} GROUP BY g", people, absent)

    found = {}
    if given.ratings:
        found["avg_rating"] = each("favg(rating)", "ratings")
    if given.logins:
        logins = each("count(*)", "logins")
        # Two logins in someone's first hour are not 1,400 a month.
        found["login_freq"] = logins / np.maximum((end - each("min(moment)", "logins")) / MONTH, 1)
        if given.wishlist:
            found["wishlist_freq"] = each("count(*)", "wishlist", 0.0) / logins
        if given.ratings:
            found["rating_freq"] = each("count(*)", "ratings", 0.0) / logins
    if given.genres and given.ratings:
        found["genres_cnt"] = per_group(db, _GENRES, people)
        if np.isnan(found["genres_cnt"]).all():
            files = listing([given.ratings.file, given.genres.file])
            raise InputError(f"No rated item has a genre. Check that {files} identify items alike.")
    return found
