"""The five interaction features of the paper's Table 5, from raw logs. docs/study-file.md defines them."""

import datetime as dt
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from analysis.errors import InputError, listing
from analysis.readers.datasets import item_columns, rating_columns, read_dataset
from analysis.readers.keys import Matcher
from analysis.readers.numbers import NO_QUANTITY, quantities
from analysis.readers.roles import column_for, has_role
from analysis.readers.source import Source, source_of
from analysis.readers.table import fold, stack
from analysis.readers.times import times
from analysis.study import spec
from analysis.study.building.joins.join import Join, Joined, join_on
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


@dataclass(frozen=True)
class _Loaded:
    source: Source
    latest: float  # the time of the last login; only the log of logins has one


def read_activity(given: spec.Activity, entries: Entries, folder: Path) -> tuple[Joined, list[Source]]:
    if (given.wishlist and not given.logins) or (given.genres and not given.ratings):
        raise InputError("[activity]: `wishlist` needs `logins`, and `genres` needs `ratings`. Add that file.")
    logs = [name for name in ("ratings", "logins", "wishlist") if getattr(given, name)]
    if not logs:
        raise InputError('[activity] names no log. Add one, as in ratings = "ratings.csv".')
    join = join_on(None, entries, "[activity]")
    sources = []
    with database() as db:
        items = None
        if given.genres:
            items, source = _load_genres(db, given.genres, folder)
            sources.append(source)
        loaded = [_load_log(db, name, given, folder, join, items) for name in logs]
        end = _end_of(given.until) if given.until else max(log.latest for log in loaded)
        by_person = _table5(db, given, len(join.matcher), end)
    features = {name: Values(join.spread(values), per_person=True) for name, values in by_person.items()}
    known = np.any([~np.isnan(feature.values) for feature in features.values()], axis=0)
    return Joined(features, known, "the activity logs"), [*sources, *(log.source for log in loaded)]


def _end_of(day: dt.date) -> float:
    return dt.datetime.combine(day, dt.time(), dt.UTC).timestamp() + 86_400


def _load_log(
    db: "Database", name: str, given: spec.Activity, folder: Path, join: Join, items: Matcher | None
) -> _Loaded:
    """Put the events of the study's people into the database's table of this name."""
    log: spec.ActivityFile = getattr(given, name)
    wanted = list(filter(None, [log.user, log.item, log.rating, log.time]))
    rows = 0
    latest = -np.inf
    for part in read_dataset(
        folder / log.file, rating_columns if name == "ratings" else None, wanted=wanted, **log.options
    ):
        users = column_for(part, "user", log.user, likely=join.theirs[0])
        columns = {"g": join.matcher.match([users])}
        keep = columns["g"] >= 0
        if name == "logins" or (given.until and (log.time or has_role(part, "time"))):
            when = times(part, column_for(part, "time", log.time))
            if given.until:
                keep &= ~(when >= _end_of(given.until))
        if name == "logins":
            columns["moment"] = when
            latest = np.fmax.reduce(when, initial=latest)
        if name == "ratings":
            columns["rating"] = quantities(part, column_for(part, "rating", log.rating))
            keep &= ~np.isnan(columns["rating"])
            if items:
                columns["item"] = items.match([column_for(part, "item", log.item)])
        append(db, name, columns, keep)
        rows += len(part)
    check_matches(db, name, replace(join, theirs=(part.address(users),)), part, log.file)
    return _Loaded(source_of(part, folder / log.file, rows), latest)


def _load_genres(db: "Database", given: spec.ActivityFile, folder: Path) -> tuple[Matcher, Source]:
    parts = list(read_dataset(folder / given.file, item_columns, **given.options))
    items = Matcher([stack([column_for(part, "item", given.item) for part in parts])])
    cells = stack([column_for(part, "genres", given.genres) for part in parts]).map(fold, object)
    numbers: dict[str, int] = {}
    pairs = {
        (item, numbers.setdefault(genre.strip(), len(numbers)))
        for item, cell in zip(items.groups.tolist(), cells, strict=True)
        for genre in re.split("[|;,]", cell)
        if genre.strip() not in _NO_GENRE
    }
    item, genre = np.array(sorted(pairs), dtype=int).reshape(-1, 2).T
    append(db, "genres", {"item": item, "genre": genre}, item >= 0)
    return items, source_of(parts[0], folder / given.file, len(cells))


def _table5(db: "Database", given: spec.Activity, people: int, end: float) -> dict[str, np.ndarray]:
    def each(value: str, log: str, absent: float = np.nan) -> np.ndarray:
        return per_group(db, f"SELECT g, {value} FROM {log} GROUP BY g", people, absent)

    features = {}
    if given.ratings:
        features["avg_rating"] = each("favg(rating)", "ratings")
    if given.logins:
        logins = each("count(*)", "logins")
        # Two logins in someone's first hour are not 1,400 a month.
        features["login_freq"] = logins / np.maximum((end - each("min(moment)", "logins")) / MONTH, 1)
        if given.wishlist:
            features["wishlist_freq"] = each("count(*)", "wishlist", 0.0) / logins
        if given.ratings:
            features["rating_freq"] = each("count(*)", "ratings", 0.0) / logins
    if given.genres and given.ratings:
        features["genres_cnt"] = per_group(db, _GENRES, people)
        if np.isnan(features["genres_cnt"]).all():
            files = listing([given.ratings.file, given.genres.file])
            raise InputError(f"No rated item has a genre. Check that {files} identify items alike.")
    return features
