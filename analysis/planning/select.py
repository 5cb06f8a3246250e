"""Who to ask: the active users of a site, with their recent ratings. The defaults are the paper's rule."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.offline.ratings import Data, Ratings, parts_of, read_together, required
from analysis.readers.times import times


@dataclass(frozen=True, eq=False)
class Selection:
    steps: pd.DataFrame  # step, people, items, ratings: what is left after it
    people: pd.DataFrame  # participant
    ratings: pd.DataFrame  # user, item, rating, time


def _logins(data: Data, ratings: Ratings, dates: str | None) -> tuple[np.ndarray, np.ndarray]:
    users, moments = [], []
    for part in parts_of(data, ("user", "time"), 1, dates=dates):
        users.append(ratings.numbers("user", required(part, "user")))
        moments.append(times(part, required(part, "time")))
    user, moment = np.concatenate(users), np.concatenate(moments)
    if (user < 0).all():
        raise InputError(f"{part.source} has no user who is in the ratings. Use logs that identify users alike.")
    return user[user >= 0], moment[user >= 0]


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
    """People with over so many logins and ratings in the year up to `until`, which is by default the logs' last day.

    Then their ratings of the last `years`, of the items that have enough of those.
    """
    if until and not 1900 <= until.year <= 2200:
        raise InputError(f"The last day cannot lie in the year {until.year}. Write it as in 2022-12-31.")
    if not 0 < years <= 200 or min(logins_over, ratings_over, min_item_ratings) < 0:
        raise InputError("The years must be from 1 to 200, and no count below 0.")
    rated = read_together([ratings], {}, log=True, dates=dates)[0]
    when = np.asarray(rated.time)
    user, moment = _logins(logins, rated, dates)
    last = pd.Timestamp(until) if until else pd.Timestamp(max(when.max(), np.nanmax(moment)), unit="s")
    end = last.normalize() + pd.Timedelta(days=1)

    def within(moments: np.ndarray, span: int) -> np.ndarray:
        return (moments >= (end - pd.DateOffset(years=span)).timestamp()) & (moments < end.timestamp())

    def over(users: np.ndarray, least: int) -> np.ndarray:
        return (np.bincount(users, minlength=len(rated.users)) > least)[rated.user]

    year, kept, steps = f"in the year to {last:%Y-%m-%d}", np.ones(len(rated), bool), []
    rules = {
        "In the log of ratings": lambda: kept,
        f"People with over {logins_over} logins {year}": lambda: over(user[within(moment, 1)], logins_over),
        f"People with over {ratings_over} ratings {year}": lambda: over(rated.user[within(when, 1)], ratings_over),
        f"Ratings from the last {years} years": lambda: within(when, years),
        f"Items with at least {min_item_ratings} of those": lambda: (rated.take(kept).raters >= min_item_ratings)[
            rated.item
        ],
    }
    for step, rule in rules.items():
        left = rated.take(kept := kept & rule())
        steps.append((step, np.count_nonzero(np.diff(left.starts)), np.count_nonzero(left.raters), len(left)))
        if not len(left):
            raise InputError(f"Nobody is left after this step: {step}. Loosen that rule, or check the last day.")
    columns = {"user": rated.users[left.user], "item": rated.items[left.item], "rating": left.rating}
    table = pd.DataFrame(columns | {"time": when[kept].astype(np.int64)})
    people = pd.DataFrame({"participant": table["user"].unique()})
    return Selection(pd.DataFrame(steps, columns=["step", "people", "items", "ratings"]), people, table)
