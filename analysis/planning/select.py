"""Who to ask: the active users of a site, with their recent ratings. The defaults are the first paper's rule."""

import datetime as dt
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.offline.ratings import Ratings
from analysis.offline.reading import read_together
from analysis.offline.tables import Data, parts_of, required
from analysis.readers.times import times


@dataclass(frozen=True, eq=False)
class Selection:
    """The people to invite, and their ratings.

    Attributes
    ----------
    steps : pandas.DataFrame
        A row per step of the rule.

        - `step`, `people`, `items`, `ratings`: the step, and what is left after it.
    people : pandas.DataFrame
        A row per person to invite.

        - `participant`: their identifier.
    ratings : pandas.DataFrame
        The ratings that the rule keeps.

        - `user`, `item`, `rating`: who gave what which rating.
        - `time`: when, in seconds since 1970.
    already_rated : pandas.DataFrame
        Everything that these people rated, at any time. A survey must show them none of it.

        - `user`, `item`: who rated what.
    """

    steps: pd.DataFrame
    people: pd.DataFrame
    ratings: pd.DataFrame
    already_rated: pd.DataFrame


class _Logins(NamedTuple):
    user: np.ndarray  # as the ratings number them
    time: np.ndarray


class _Step(NamedTuple):
    step: str
    people: int
    items: int
    ratings: int


def _read_logins(data: Data, ratings: Ratings, dates: str | None) -> _Logins:
    """The logins of the users who have ratings."""
    users = []
    moments = []
    for part in parts_of(data, ("user", "time"), 1, dates=dates):
        users.append(ratings.numbers("user", required(part, "user")))
        moments.append(times(part, required(part, "time")))
    user = np.concatenate(users)
    has_ratings = user >= 0
    if not has_ratings.any():
        raise InputError(f"{part.source} has no user who is in the ratings. Use logs that identify users alike.")
    return _Logins(user[has_ratings], np.concatenate(moments)[has_ratings])


def _in_last_years(moments: np.ndarray, years: int, last_day: pd.Timestamp) -> np.ndarray:
    """Whether each moment lies in so many calendar years up to the end of the last day."""
    end = last_day.normalize() + pd.Timedelta(days=1)
    start = end - pd.DateOffset(years=years)
    return (moments >= start.timestamp()) & (moments < end.timestamp())


def _count_what_is_left(step: str, log: Ratings, kept: np.ndarray) -> _Step:
    if not kept.any():
        raise InputError(f"Nobody is left after this step: {step}. Loosen that rule, or check the last day.")
    people = np.count_nonzero(np.bincount(log.user[kept]))
    items = np.count_nonzero(np.bincount(log.item[kept]))
    return _Step(step, int(people), int(items), int(kept.sum()))


def _named_pairs(log: Ratings, rows: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"user": log.users[log.user[rows]], "item": log.items[log.item[rows]]})


def select(
    ratings: Data,
    logins: Data,
    *,
    until: dt.date | None = None,
    logins_over: int = 12,
    ratings_over: int = 20,
    years: int = 3,
    min_item_ratings: int = 20,
    dates: str | None = None,
) -> Selection:
    """Choose the participants, and their recent ratings, from a site's logs.

    Parameters
    ----------
    ratings : path or pandas.DataFrame
        The log of ratings: user, item, rating, time. A rating that was changed counts as it was last.
    logins : path or pandas.DataFrame
        The log of logins: user, time.
    until : datetime.date, optional
        The last day of the year in which people must have been active. The default is the logs' last day.
    logins_over, ratings_over : int, default 12 and 20
        A person must have more logins, and more ratings, than this in that year.
    years : int, default 3
        The years of ratings to keep, up to the same day.
    min_item_ratings : int, default 20
        The kept ratings that an item must have.
    dates : str, optional
        "day-first" or "month-first", where the dates do not show which.

    Returns
    -------
    Selection
        The tables `steps`, `people`, `ratings` and `already_rated`.

    Raises
    ------
    InputError
        If a log cannot be read, or a step leaves nobody.

    Notes
    -----
    The four rules apply once each, in the order of the parameters. docs/papers.md compares them with their source.

    References
    ----------
    The rules and their defaults follow section 6 of arXiv:2401.11632.

    Examples
    --------
    >>> import analysis
    >>> import pandas as pd
    >>> ratings = pd.DataFrame({"user": ["ann", "ann", "bob", "bob"], "item": ["Up", "Jaws"] * 2, "rating": 4})
    >>> ratings["time"] = "2024-03-15"
    >>> logins = pd.DataFrame({"user": ["ann", "ann", "bob"], "time": ["2024-03-15", "2024-06-20", "2024-03-15"]})
    >>> result = analysis.select(ratings, logins, logins_over=1, ratings_over=1, min_item_ratings=1)
    >>> result.people["participant"].tolist()
    ['ann']
    """
    if until and not 1900 <= until.year <= 2200:
        raise InputError(f"The last day cannot lie in the year {until.year}. Write it as in 2022-12-31.")
    if not 0 < years <= 200 or min(logins_over, ratings_over, min_item_ratings) < 0:
        raise InputError("`years` must be from 1 to 200, and no count may be below 0.")
    log, _ = read_together([ratings], {}, log=True, dates=dates)
    rating_time = np.asarray(log.time)
    visits = _read_logins(logins, log, dates)
    latest_moment = max(rating_time.max(), np.nanmax(visits.time))
    last_day = pd.Timestamp(until) if until else pd.Timestamp(latest_moment, unit="s")
    year = f"in the year to {last_day:%Y-%m-%d}"

    kept = np.ones(len(log), bool)
    steps = [_count_what_is_left("In the log of ratings", log, kept)]

    logins_in_year = np.bincount(visits.user[_in_last_years(visits.time, 1, last_day)], minlength=len(log.users))
    kept &= logins_in_year[log.user] > logins_over
    steps.append(_count_what_is_left(f"People with over {logins_over} logins {year}", log, kept))

    ratings_in_year = np.bincount(log.user[_in_last_years(rating_time, 1, last_day)], minlength=len(log.users))
    kept &= ratings_in_year[log.user] > ratings_over
    steps.append(_count_what_is_left(f"People with over {ratings_over} ratings {year}", log, kept))

    kept &= _in_last_years(rating_time, years, last_day)
    steps.append(_count_what_is_left(f"Ratings from the last {years} years", log, kept))

    item_ratings = np.bincount(log.item[kept], minlength=len(log.items))
    kept &= item_ratings[log.item] >= min_item_ratings
    steps.append(_count_what_is_left(f"Items with at least {min_item_ratings} of those", log, kept))

    chosen_users = np.unique(log.user[kept])
    return Selection(
        steps=pd.DataFrame(steps),
        people=pd.DataFrame({"participant": log.users[chosen_users]}),
        ratings=_named_pairs(log, kept).assign(rating=log.rating[kept], time=rating_time[kept].astype(np.int64)),
        already_rated=_named_pairs(log, np.isin(log.user, chosen_users)),
    )
