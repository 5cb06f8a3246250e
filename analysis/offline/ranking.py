"""A fitted model's top lists and predictions, a block of users at a time."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError
from analysis.offline.models import Recommender
from analysis.offline.ratings import Ratings

CELLS = 500_000  # of scores in a block
MIN_RATINGS = 20


@dataclass(frozen=True, eq=False)
class Ranked:
    lists: np.ndarray  # users by ranks: items, then -1 where candidates ran out
    predictions: np.ndarray  # of each withheld rating


def usual_minimum(train: Ratings) -> int:
    """Twenty ratings make an item a candidate, or fewer where that would leave under a hundred candidates."""
    return int(min(MIN_RATINGS, np.sort(train.raters[train.raters > 0])[-100:][0]))


def top_items(scores: np.ndarray, length: int) -> np.ndarray:
    """Each row's best columns, of those above minus infinity. Ties go to the earlier column."""
    cut = max(scores.shape[1] - length, 0)
    lowest = np.partition(scores, cut, axis=1)[:, [cut]]
    row, column = np.divmod(np.flatnonzero(scores >= lowest.clip(np.finfo(scores.dtype).min)), scores.shape[1])
    order = np.lexsort((-scores[row, column], row))
    rank = np.arange(len(row)) - np.searchsorted(row, row)
    lists = np.full((len(scores), length), -1, np.int32)
    lists[row[rank < length], rank[rank < length]] = column[order][rank < length]
    return lists


def rank_items(model: Recommender, train: Ratings, test: Ratings, length: int, minimum: int, jobs: int = 1) -> Ranked:
    """Candidates are the items with `minimum` ratings in `train`, less those that the user rated there."""
    n, step = len(train.users), max(CELLS // len(train.items), 1)
    barred, starts, test_starts = np.where(train.raters < minimum, -np.inf, 0), train.starts, test.starts

    def block(start: int) -> tuple[np.ndarray, np.ndarray]:
        stop = min(start + step, n)
        scores = np.asarray(model.score(np.arange(start, stop)))
        if scores.shape != (stop - start, len(train.items)) or np.isnan(scores).any():
            raise InputError(
                f"{type(model).__name__} must give a number for each of the users and each of the {len(train.items):,} "
                "items, and did not. If its training diverged, lower its learning rate."
            )
        seen, withheld = slice(starts[start], starts[stop]), slice(test_starts[start], test_starts[stop])
        predictions = scores[test.user[withheld] - start, test.item[withheld]]
        scores = scores + barred
        scores[train.user[seen] - start, train.item[seen]] = -np.inf
        return top_items(scores, length), predictions

    with ThreadPoolExecutor(jobs) as threads:
        lists, predictions = zip(*threads.map(block, range(0, n, step)), strict=True)
    return Ranked(np.concatenate(lists), np.concatenate(predictions).astype(float))
