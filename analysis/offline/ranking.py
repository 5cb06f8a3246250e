"""A fitted model's top lists and predictions, a block of users at a time."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.offline.models import Recommender
from analysis.offline.ratings import Ratings

MIN_RATINGS = 20

_FEWEST_CANDIDATES = 100
_SCORES_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False)
class Ranked:
    lists: np.ndarray  # users by ranks: items, then -1 where candidates ran out
    predictions: np.ndarray  # of each withheld rating


def usual_minimum(train: Ratings) -> int:
    """Twenty ratings make an item a candidate, or fewer where that would leave under a hundred candidates."""
    most_rated = np.sort(train.raters[train.raters > 0])[-_FEWEST_CANDIDATES:]
    return int(min(MIN_RATINGS, most_rated[0]))


def tie_order(user: np.ndarray, item: np.ndarray) -> np.ndarray:
    """A sort key for items with equal scores.

    It is a hash of the user's and the item's numbers. So it is the same for every model, and favours neither early
    rows nor low numbers, which often belong to old and popular items.
    """
    return pd.util.hash_array((user.astype(np.int64) << 32) + item)


def top_items(scores: np.ndarray, length: int, first_user: int = 0) -> np.ndarray:
    """Give each row's best columns, of those above minus infinity, and then -1. Rows are users from `first_user` on."""
    items = scores.shape[1]
    # The best score of each group of columns is quick to find, and at least `length` items reach the length-th of them.
    groups = min(max(256, 8 * length), items)
    best_of_group = scores[:, : items - items % groups].reshape(len(scores), -1, groups).max(axis=1)
    threshold = np.sort(best_of_group, axis=1)[:, [max(groups - length, 0)]]
    threshold = threshold.clip(min=np.finfo(scores.dtype).min)
    # A row can have more contenders than places.
    row, item = np.divmod(np.flatnonzero(scores >= threshold), items)
    best_first = np.lexsort((tie_order(first_user + row, item), -scores[row, item], row))
    place = np.arange(len(row)) - np.searchsorted(row, row)
    fits = place < length
    lists = np.full((len(scores), length), -1, np.int32)
    lists[row[fits], place[fits]] = item[best_first][fits]
    return lists


def rank_items(model: Recommender, train: Ratings, test: Ratings, length: int, minimum: int, jobs: int = 1) -> Ranked:
    """Make every user's list, and predict the withheld ratings.

    Parameters
    ----------
    model : Recommender
        A model that was fitted to `train`.
    train, test : Ratings
        Nobody is recommended an item that they rated in `train`. The ratings in `test` are predicted.
    length : int
        The length of a list.
    minimum : int
        The number of ratings in `train` that makes an item a candidate.
    jobs : int
        The number of threads.
    """
    users = len(train.users)
    users_at_once = max(_SCORES_AT_ONCE // len(train.items), 1)
    # The least of this and a score is minus infinity for all but candidates. Single precision stays so, for speed.
    ceiling = np.where(train.raters >= minimum, np.inf, -np.inf).astype(np.float32)

    def rank_block(start: int) -> Ranked:
        stop = min(start + users_at_once, users)
        scores = np.asarray(model.score(np.arange(start, stop)))
        if scores.shape != (stop - start, len(train.items)) or np.isnan(scores).any():
            raise InputError(
                f"{type(model).__name__} must give a number for each of the users and each of the {len(train.items):,} "
                "items, and did not. If its training diverged, lower its learning rate."
            )
        withheld = slice(test.starts[start], test.starts[stop])
        predictions = scores[test.user[withheld] - start, test.item[withheld]]
        scores = np.minimum(scores, ceiling, order="C")
        seen = slice(train.starts[start], train.starts[stop])
        scores[train.user[seen] - start, train.item[seen]] = -np.inf
        return Ranked(top_items(scores, length, start), predictions)

    with ThreadPoolExecutor(jobs) as threads:
        blocks = list(threads.map(rank_block, range(0, users, users_at_once)))
    return Ranked(
        lists=np.concatenate([block.lists for block in blocks]),
        predictions=np.concatenate([block.predictions for block in blocks]).astype(float),
    )
