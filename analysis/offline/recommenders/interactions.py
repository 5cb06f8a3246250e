"""What the models for implicit feedback share: which ratings count as interactions, and which items go together."""

import numpy as np

from analysis.errors import InputError
from analysis.offline.ratings import Ratings
from analysis.offline.recommenders.compiling import SparseRows, compiled


def interactions(ratings: Ratings) -> Ratings:
    """Keep the ratings above zero. In data of clicks, counts or likes, the others say that an item was not taken."""
    positive = ratings.rating > 0
    return ratings if positive.all() else ratings.take(positive)


def require_interactions(ratings: Ratings, model: str) -> None:
    if not (ratings.rating > 0).any():
        raise InputError(f"{model} learns from ratings above zero, and there are none. Add a constant to the ratings.")


@compiled
def co_occurrences(by_user: SparseRows, by_item: SparseRows, first: int, last: int) -> np.ndarray:
    """Return rows `first` to `last` - 1 of X'X, whose entry (i, j) counts the users who have both item i and item j."""
    n_items = len(by_item.starts) - 1
    counts = np.zeros((last - first, n_items), np.float32)
    for item in range(first, last):
        row = counts[item - first]
        for user in by_item.columns[by_item.starts[item] : by_item.starts[item + 1]]:
            for entry in range(by_user.starts[user], by_user.starts[user + 1]):
                row[by_user.columns[entry]] += np.float32(1)
    return counts
