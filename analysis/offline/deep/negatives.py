"""Negative samples: items that a user has not rated."""

import numpy as np

from analysis.offline.ratings import Ratings


def unseen_items(history: Ratings, users: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each entry of `users`, draw an item uniformly from those that the user has not rated.

    No draw is rejected. It draws k and finds the user's k-th unrated item, which is k plus the number of their rated
    items that have at most k unrated ones below them. A user who rated everything gets the last item.
    """
    n_items = len(history.items)
    n_unrated = n_items - np.diff(history.starts)[users]
    k = rng.integers(n_unrated.clip(min=1))

    rated_below = np.arange(len(history)) - history.starts[history.user]
    unrated_below = history.item - rated_below
    # Adding user * n_items makes one rising sequence of all users' counts, so that one search serves them all.
    rising = history.user.astype(np.int64) * n_items + unrated_below
    position = np.searchsorted(rising, users.astype(np.int64) * n_items + k, side="right")
    rated_items_passed = position - history.starts[users]
    return (k + rated_items_passed).clip(max=n_items - 1)
