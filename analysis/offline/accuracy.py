"""How well lists and predictions fit the withheld ratings. Each function gives a value per user."""

import numpy as np

from analysis.offline.ratings import Ratings

CUTOFF = 10


def hits(lists: np.ndarray, users: np.ndarray, test: Ratings) -> dict[str, np.ndarray]:
    """HR is 1 if any withheld item is in the top 10. NDCG sums 1 / log2(rank + 1) over those, against the best case."""
    found = test.find(users[:, None], lists[:, :CUTOFF]) >= 0
    gains, withheld = 1 / np.log2(np.arange(CUTOFF) + 2), np.append(np.diff(test.starts), 0)[users]
    ideal = np.append(np.nan, gains.cumsum())[withheld.clip(max=CUTOFF)]
    return {"hr@10": np.where(withheld, found.any(axis=1), np.nan), "ndcg@10": found @ gains[: found.shape[1]] / ideal}


def squared_errors(predictions: np.ndarray, test: Ratings, scale: tuple[float, float]) -> np.ndarray:
    """Their sum, after clipping the predictions to the scale."""
    return np.bincount(test.user, (predictions.clip(*scale) - test.rating) ** 2, len(test.users))


def discordance(predictions: np.ndarray, user: np.ndarray, level: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Pairs of one user's ratings, and how many of them the predictions reverse. A tie counts half.

    The result is (pairs, discordant) by users by lower levels, against the top level. In the top level's own place
    are the totals over all pairs of different levels.
    """
    order = np.lexsort((predictions, user))
    predictions, user, level = predictions[order], user[order], level[order]
    users, top = shape[0], shape[1] - 1
    # Equal predictions of one user form a run. A rating outscores the runs before its own, and half of its own.
    run = np.cumsum(np.append(True, (np.diff(user) != 0) | (predictions[1:] != predictions[:-1]))) - 1
    last_run = run[np.searchsorted(user, user, "right") - 1]
    sizes = np.bincount(user.astype(np.int64) * shape[1] + level, minlength=users * shape[1]).reshape(shape)
    found = np.zeros((2, *shape))
    for low in range(top):
        own = np.bincount(run, level == low)
        above = own.cumsum()[last_run] - own.cumsum()[run] + own[run] / 2
        found[:, :, low] = sizes[:, top] * sizes[:, low], np.bincount(user, above * (level == top), users)
        found[:, :, top] += (
            sizes[:, low + 1 :].sum(axis=1) * sizes[:, low],
            np.bincount(user, above * (level > low), users),
        )
    return found
