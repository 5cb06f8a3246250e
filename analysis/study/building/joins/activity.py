"""The five interaction features of the paper's Table 5, from raw logs. docs/study-file.md defines them."""

import datetime as dt
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from analysis.errors import InputError, listing
from analysis.readers.datasets import item_columns, rating_columns, read_dataset
from analysis.readers.keys import Matcher
from analysis.readers.numbers import NO_QUANTITY, quantities
from analysis.readers.roles import column_for, has_role
from analysis.readers.source import Source, source_of
from analysis.readers.table import fold, stack
from analysis.readers.times import DAY, times
from analysis.study import spec
from analysis.study.building.joins.database import Database, temporary_database
from analysis.study.building.joins.join import Join, Joined, join_on
from analysis.study.building.joins.logs import empty_log
from analysis.study.building.shape.entries import Entries, Values

_NO_GENRE = NO_QUANTITY | {"(no genres listed)"}  # as MovieLens writes it
_MONTH = 365.25 / 12 * DAY
# A genre counts while the commoner ones before it make up less than half of the person's total.
_MAIN_GENRES = """
    WITH counts AS (
        SELECT key, count(*) AS n FROM ratings JOIN genres USING (item) GROUP BY key, genre
    ),
    running AS (
        SELECT
            key,
            sum(n) OVER (PARTITION BY key ORDER BY n DESC ROWS UNBOUNDED PRECEDING) - n AS before,
            sum(n) OVER (PARTITION BY key) AS total
        FROM counts
    )
    SELECT key, count(*) AS value FROM running WHERE 2 * before < total GROUP BY key
"""


@dataclass(frozen=True)
class _LoadedLog:
    source: Source
    last_login: float  # anyone's, in seconds since 1970; it is minus infinity for the other logs


def read_activity(given: spec.Activity, entries: Entries, folder: Path) -> tuple[Joined, list[Source]]:
    """Compute those of the five features that the given logs allow, and name the files that were read."""
    if (given.wishlist and not given.logins) or (given.genres and not given.ratings):
        raise InputError("[activity]: `wishlist` needs `logins`, and `genres` needs `ratings`. Add that file.")
    named = {"ratings": given.ratings, "logins": given.logins, "wishlist": given.wishlist}
    logs = {kind: log for kind, log in named.items() if log}
    if not logs:
        raise InputError('[activity] names no log. Add one, as in ratings = "ratings.csv".')
    join = join_on(None, entries, "[activity]")
    cutoff = _end_of(given.until) if given.until else None

    sources = []
    with temporary_database(len(join.matcher)) as database:
        items = None
        if given.genres:
            items, source = _load_genres(database, given.genres, folder)
            sources.append(source)
        loaded = [_load_log(database, kind, log, folder, join, items, cutoff) for kind, log in logs.items()]
        end = max(log.last_login for log in loaded) if cutoff is None else cutoff
        by_person = _interaction_features(database, given, end)
    sources += [log.source for log in loaded]

    features = {name: Values(join.spread(values), per_person=True) for name, values in by_person.items()}
    has_any = np.any([~np.isnan(feature.values) for feature in features.values()], axis=0)
    return Joined(features, has_any, "the activity logs"), sources


def _end_of(day: dt.date) -> float:
    """Give the midnight that ends a day, in seconds since 1970."""
    return dt.datetime.combine(day, dt.time(), dt.UTC).timestamp() + DAY


def _load_log(
    database: Database,
    kind: str,
    log: spec.ActivityFile,
    folder: Path,
    join: Join,
    items: Matcher | None,
    cutoff: float | None,
) -> _LoadedLog:
    """Put the participants' events before the `cutoff` into the table "ratings", "logins" or "wishlist"."""
    path = folder / log.file
    wanted = [name for name in (log.user, log.item, log.rating, log.time) if name]
    columns_without_header = rating_columns if kind == "ratings" else None
    rows = 0
    last_login = -np.inf
    for part in read_dataset(path, columns_without_header, wanted=wanted, **log.options):
        users = column_for(part, "user", log.user, likely=join.theirs[0])
        columns = {"key": join.match([users], part.source)}
        keep = columns["key"] >= 0
        has_times = bool(log.time) or has_role(part, "time")
        if kind == "logins" or (cutoff is not None and has_times):
            moments = times(part, column_for(part, "time", log.time))
            if cutoff is not None:
                keep &= np.isnan(moments) | (moments < cutoff)
        if kind == "logins":
            columns["moment"] = moments
            last_login = np.fmax.reduce(moments, initial=last_login)
        if kind == "ratings":
            columns["rating"] = quantities(part, column_for(part, "rating", log.rating))
            keep &= ~np.isnan(columns["rating"])
            if items:
                columns["item"] = items.match([column_for(part, "item", log.item)])
        database.append(kind, columns, keep)
        rows += len(part)
    if not rows:
        raise empty_log(log.file)
    if database.is_empty(kind):
        raise replace(join, theirs=(part.address(users),)).no_match(part)
    return _LoadedLog(source_of(part, path, rows), last_login)


def _load_genres(database: Database, given: spec.ActivityFile, folder: Path) -> tuple[Matcher, Source]:
    """Make the table "genres", with a row for each item and genre. The matcher gives the items their numbers."""
    path = folder / given.file
    parts = list(read_dataset(path, item_columns, **given.options))
    item_column = stack([column_for(part, "item", given.item) for part in parts])
    genre_column = stack([column_for(part, "genres", given.genres) for part in parts])
    items = Matcher([item_column])

    number_of_genre: dict[str, int] = {}
    pairs = set()
    for item, cell in zip(items.groups.tolist(), genre_column.map(fold, object), strict=True):
        for genre in map(str.strip, re.split("[|;,]", cell)):
            if genre not in _NO_GENRE:
                number = number_of_genre.setdefault(genre, len(number_of_genre))
                pairs.add((item, number))
    item_of_pair, genre_of_pair = np.array(sorted(pairs), dtype=int).reshape(-1, 2).T
    database.append("genres", {"item": item_of_pair, "genre": genre_of_pair}, keep=item_of_pair >= 0)
    return items, source_of(parts[0], path, len(genre_column.codes))


def _interaction_features(database: Database, given: spec.Activity, end: float) -> dict[str, np.ndarray]:
    """Give each feature's value for each person. Logins per month are counted from someone's first until `end`."""
    features = {}
    if given.ratings:
        features["avg_rating"] = database.aggregate("favg(rating)", "ratings")
    if given.logins:
        logins = database.aggregate("count(*)", "logins")
        months = (end - database.aggregate("min(moment)", "logins")) / _MONTH
        features["login_freq"] = logins / np.maximum(months, 1)  # two logins in one hour are not 1,400 a month
        if given.wishlist:
            features["wishlist_freq"] = database.aggregate("count(*)", "wishlist", absent=0.0) / logins
        if given.ratings:
            features["rating_freq"] = database.aggregate("count(*)", "ratings", absent=0.0) / logins
    if given.genres and given.ratings:
        features["genres_cnt"] = database.by_group(_MAIN_GENRES)
        if np.isnan(features["genres_cnt"]).all():
            files = listing([given.ratings.file, given.genres.file])
            raise InputError(f"No rated item has a genre. Check that {files} identify items alike.")
    return features
