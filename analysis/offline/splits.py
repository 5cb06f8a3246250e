"""Which ratings are withheld from training."""

import re
from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError, nearest, quote
from analysis.offline.ratings import Ratings

SHARE = 0.2
MOST_LEVELS = 20
KINDS = ("holdout", "random", "last", "pairs", "folds", "none")


@dataclass(frozen=True, eq=False)
class Split:
    fold: np.ndarray  # the fold in which each rating is withheld, or -1
    description: str  # of what is withheld

    @property
    def folds(self) -> int:
        return max(int(self.fold.max()) + 1, 1)


def levels(ratings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scale's points, and each rating's. A continuous scale is rounded to eleven."""
    points = np.unique(ratings)
    if len(points) > MOST_LEVELS:
        points = np.linspace(points[0], points[-1], 11)
    return points, np.searchsorted((points[1:] + points[:-1]) / 2, ratings)


def latest(ratings: Ratings, most: np.ndarray | int, rng: np.random.Generator) -> np.ndarray:
    """Each user's latest ratings, or random ones where there are no times. Every user keeps at least one."""
    most = np.minimum(most, np.diff(ratings.starts) - 1)
    return (ratings.ranks(rng.random(len(ratings))) if ratings.time is None else ratings.age) < most[ratings.user]


def _pairs(ratings: Ratings, rng: np.random.Generator) -> np.ndarray:
    points, level = levels(ratings.rating)
    order = rng.permutation(len(ratings))
    chosen = order[np.unique((ratings.user.astype(np.int64) * len(points) + level)[order], return_index=True)[1]]
    user, sizes = ratings.user[chosen], np.diff(ratings.starts)
    has_top = np.bincount(user, level[chosen] == len(points) - 1, len(sizes)) > 0
    taken = np.bincount(user, minlength=len(sizes))
    return np.isin(np.arange(len(ratings)), chosen[(has_top & (taken > 1) & (taken < sizes))[user]])


def make_split(ratings: Ratings, kind: str, seed: int) -> Split:
    rng, sizes = np.random.default_rng(seed), np.diff(ratings.starts)
    how = "a random" if ratings.time is None else "the latest"
    why = ", since there are no usable times" * (ratings.time is None)
    if found := re.fullmatch(r"folds(?:[:=](\d{1,3}))?", kind):
        if (k := int(found[1] or 5)) < 2:
            raise InputError("It takes at least 2 folds, as in folds:5.")
        fold = (ratings.ranks(rng.random(len(ratings))) + rng.integers(k, size=len(sizes))[ratings.user]) % k
        if np.ptp(fold) == 0:
            raise InputError("All ratings fell into one fold, so none is left for training. Use --split none.")
        return Split(fold, f"each of {k} random folds of every user's ratings in turn")
    match kind:
        case "holdout":
            withheld, words = latest(ratings, np.rint(SHARE * sizes), rng), f"{how} 20% of each user's ratings{why}"
        case "random":
            withheld = ratings.ranks(rng.random(len(ratings))) < np.rint(SHARE * sizes)[ratings.user]
            words = "a random 20% of each user's ratings"
        case "last":
            withheld, words = latest(ratings, 1, rng), f"{how} rating of each user{why}"
        case "pairs":
            withheld, words = _pairs(ratings, rng), "one of each user's top ratings, and one at each lower point"
        case "none":
            withheld, words = np.zeros(len(ratings), bool), "nothing"
        case _:
            raise InputError(f"{quote(kind)} is not a split. {nearest(kind, KINDS)} A given split goes in --test.")
    return Split(np.where(withheld, 0, -1), words if withheld.any() else "nothing")
