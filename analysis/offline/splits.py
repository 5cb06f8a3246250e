"""Which ratings are withheld from training."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from analysis.errors import InputError, nearest, quote
from analysis.offline.ratings import Ratings
from analysis.readers.numbers import parse_number

SHARE = 0.2  # of the ratings that a single split withholds
KINDS = ("holdout", "random", "last", "time", "pairs", "folds", "none")

_MOST_LEVELS = 20
_USUAL_FOLDS = 5
_UNIX_SECONDS = (1e8, 1e11)  # from 1973 on; larger times are in milliseconds


@dataclass(frozen=True, eq=False)
class Split:
    fold: np.ndarray  # the fold in which each rating is withheld, or -1
    description: str  # of what is withheld

    @property
    def folds(self) -> int:
        return max(int(self.fold.max()) + 1, 1)

    @property
    def withheld(self) -> np.ndarray:
        """Whether each rating is withheld in some fold."""
        return self.fold >= 0


class Levels(NamedTuple):
    points: np.ndarray  # of the scale, rising
    level: np.ndarray  # each rating's place among them


def levels(ratings: np.ndarray) -> Levels:
    """Place ratings on their scale. A continuous scale is rounded to eleven points."""
    points = np.unique(ratings)
    if len(points) > _MOST_LEVELS:
        points = np.linspace(points[0], points[-1], 11)
    midpoints = (points[1:] + points[:-1]) / 2
    return Levels(points, np.searchsorted(midpoints, ratings))


def latest(ratings: Ratings, most: np.ndarray | int, rng: np.random.Generator) -> np.ndarray:
    """Mark each user's latest ratings, or random ones where there are no times. Every user keeps at least one."""
    most = np.minimum(most, ratings.per_user - 1)
    age = _random_places(ratings, rng) if ratings.time is None else ratings.age
    return age < most[ratings.user]


def make_split(ratings: Ratings, kind: str, seed: int) -> Split:
    """Choose the ratings to withhold.

    Parameters
    ----------
    ratings : Ratings
        The whole data set.
    kind : str
        One of `KINDS`. "folds" may be followed by their number, as in "folds:10", and "time" by the first moment to
        withhold, as in "time:2019-01-01".
    seed : int
        The seed of whatever is chosen at random.

    Returns
    -------
    Split
    """
    rng = np.random.default_rng(seed)
    name, _, detail = kind.replace("=", ":", 1).partition(":")
    share_of_each = np.rint(SHARE * ratings.per_user)
    which = "the latest"
    reason = ""
    if ratings.time is None:
        which = "a random"
        reason = ", since there are no usable times"

    match name, detail:
        case "holdout", "":
            return _single(latest(ratings, share_of_each, rng), f"{which} {SHARE:.0%} of each user's ratings{reason}")
        case "random", "":
            withheld = _random_places(ratings, rng) < share_of_each[ratings.user]
            return _single(withheld, f"a random {SHARE:.0%} of each user's ratings")
        case "last", "":
            return _single(latest(ratings, 1, rng), f"{which} rating of each user{reason}")
        case "pairs", "":
            return _single(_pairs(ratings, rng), "one of each user's top ratings, and one at each lower point")
        case "none", "":
            return _single(np.zeros(len(ratings), bool), "nothing")
        case "time", _:
            return _at_one_time(ratings, detail)
        case "folds", _ if re.fullmatch(r"\d{0,3}", detail):
            return _folds(ratings, int(detail or _USUAL_FOLDS), rng)
    raise InputError(f"{quote(kind)} is not a split. {nearest(kind, KINDS)} A given split goes in `test`.")


def _single(withheld: np.ndarray, description: str) -> Split:
    return Split(np.where(withheld, 0, -1), description if withheld.any() else "nothing")


def _random_places(ratings: Ratings, rng: np.random.Generator) -> np.ndarray:
    return ratings.ranks(rng.random(len(ratings)))


def _folds(ratings: Ratings, folds: int, rng: np.random.Generator) -> Split:
    if folds < 2:
        raise InputError("It takes at least 2 folds, as in folds:5.")
    places = _random_places(ratings, rng)
    first_fold = rng.integers(folds, size=len(ratings.users))  # or the first folds would be the largest
    fold = (places + first_fold[ratings.user]) % folds
    if np.ptp(fold) == 0:
        raise InputError('All ratings fell into one fold, so none is left for training. Set `split` to "none".')
    return Split(fold, f"each of {folds} random folds of every user's ratings in turn")


def _pairs(ratings: Ratings, rng: np.random.Generator) -> np.ndarray:
    """Mark a random rating at each point of the scale, for the users who then have a pair and a training rating."""
    if ratings.implicit:
        raise InputError("The data have no ratings that differ, so there are no pairs. Choose another `split`.")
    points, level = levels(ratings.rating)
    shuffled = rng.permutation(len(ratings))
    user_and_level = ratings.user.astype(np.int64) * len(points) + level
    _, firsts = np.unique(user_and_level[shuffled], return_index=True)
    chosen = shuffled[firsts]

    user = ratings.user[chosen]
    has_top = np.bincount(user, level[chosen] == len(points) - 1, len(ratings.users)) > 0
    taken = np.bincount(user, minlength=len(ratings.users))
    qualifies = has_top & (taken > 1) & (taken < ratings.per_user)
    withheld = np.zeros(len(ratings), bool)
    withheld[chosen[qualifies[user]]] = True
    return withheld


def _at_one_time(ratings: Ratings, moment: str) -> Split:
    """Withhold everything from one moment on, so that no model learns from any user's future."""
    if ratings.time is None:
        raise InputError(
            "A split at one point in time needs a time for every rating, and times that differ within most users. "
            "Name their column with `time`, or choose another `split`."
        )
    time = ratings.time
    per_second = 1000 if time.max() > _UNIX_SECONDS[1] else 1

    def in_words(value: float) -> str:
        if _UNIX_SECONDS[0] <= value / per_second <= _UNIX_SECONDS[1]:
            return f"{datetime.fromtimestamp(value / per_second, UTC):%Y-%m-%d %H:%M:%S} UTC"
        return f"time {value:.15g}"

    if not moment:
        # Ratings of one moment stay on one side, and the earliest moment is always for training.
        first_withheld = max(np.quantile(time, 1 - SHARE, method="higher"), time[time > time.min()].min())
    else:
        number = parse_number(moment)
        first_withheld = _seconds_since_1970(moment) * per_second if number is None else number
    withheld = time >= first_withheld
    if withheld.all() or not withheld.any():
        raise InputError(
            f"The ratings run from {in_words(time.min())} to {in_words(time.max())}, so {quote(moment)} does not "
            "divide them. Give `split` a moment in between."
        )
    return _single(withheld, f"all ratings from {in_words(first_withheld)} on ({withheld.mean():.0%} of them)")


def _seconds_since_1970(date: str) -> float:
    try:
        moment = datetime.fromisoformat(date)
    except ValueError:
        raise InputError(f"{quote(date)} is not a date. Write the split as in time:2019-01-31.") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
