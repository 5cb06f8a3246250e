"""How well lists and predictions fit the withheld ratings. Each function but the catalogue's gives a value per user."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError, count, quote
from analysis.offline.ratings import Ratings
from analysis.readers.numbers import parse_number

CUTOFF = 10
ANY = "any"  # the rule under which every withheld item is a hit
RANKING_METRICS = {"hr": "HR", "ndcg": "NDCG", "recall": "Recall", "mrr": "MRR", "map": "MAP"}

_MOSTLY = 0.75
_STRAYS_TO_NAME = 6
_HIGH_CODES = (77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99999)  # usual for a missing answer
_OVERSHOOT = 0.25  # of the scale's length: one star of five


def title(metric: str) -> str:
    """A metric's name in sentences and figures, such as "NDCG@10" for "ndcg@10"."""
    name, at, cutoff = metric.partition("@")
    titles = RANKING_METRICS | {"rmse": "RMSE", "tau": "Kendall's tau"}
    return titles.get(name, name) + at + cutoff


def stray_values(ratings: Ratings) -> str:
    """Name the values that look like codes for a missing rating, with their counts, or give an empty text.

    They are negative numbers and usual codes such as 99, which lie further from the rest than the scale is long.
    """
    values, counts = np.unique(ratings.rating, return_counts=True)
    is_code = np.isin(values, _HIGH_CODES)
    if is_code.all():
        return ""
    highest = values[~is_code].max()
    is_stray = is_code & (values > 2 * highest) & (highest > 0)
    scale = values[~is_stray]
    for place in np.flatnonzero(scale[:-1] < min(-scale[-1], 0)):  # a scale may run from -2 to 2
        length = scale[-1] - min(scale[place + 1], 1)
        if 0 < length < scale[place + 1] - scale[place]:
            is_stray |= values <= scale[place]
    strays = zip(values[is_stray], counts[is_stray], strict=True)
    return ", ".join(f"{value:g} ({count(int(n), 'time')})" for value, n in list(strays)[:_STRAYS_TO_NAME])


def lowest_hit(ratings: Ratings, relevant: float | str | None = None) -> float:
    """Find the lowest withheld rating that counts as a hit.

    Parameters
    ----------
    ratings : Ratings
        The whole data set, which shows the scale.
    relevant : float or "any", optional
        That rating, or "any" to count every withheld item. The default is the top quarter of the scale.

    Returns
    -------
    float
        Minus infinity if every withheld item counts, as it does for interactions without ratings.
    """
    highest = ratings.rating.max()
    if relevant is None:
        if ratings.implicit:
            return -np.inf
        strays = stray_values(ratings)
        if strays:
            raise InputError(
                f"The ratings include {strays}, far from all the others, so the scale is unclear. If that is a code "
                "for a missing rating, delete those rows. If it is a real rating, set `relevant` to the lowest one "
                "that is a hit."
            )
        # A scale starts at 1 or below, even if nobody in these data gave its lowest rating.
        lowest = min(ratings.rating.min(), 1)
        top_quarter = highest - (highest - lowest) / 4
        return float(ratings.rating[ratings.rating >= top_quarter].min())
    if str(relevant).lower() == ANY:
        return -np.inf
    threshold = parse_number(str(relevant))
    if threshold is None:
        raise InputError(f'`relevant` must be the lowest rating that is a hit, or "{ANY}", and not {quote(relevant)}.')
    if threshold > highest:
        raise InputError(f"No rating reaches {threshold:g}. Set `relevant` to {highest:g} or less.")
    return threshold


def hits(
    lists: np.ndarray, users: np.ndarray, relevant: Ratings, cutoffs: Sequence[int] = (CUTOFF,)
) -> dict[str, np.ndarray]:
    """Score each list against its user's relevant items.

    A user has R relevant items, and h_r is 1 if the item at rank r is one of them. With sums over r from 1 to k:

    - HR@k is 1 if any h_r is 1.
    - NDCG@k = sum(h_r / log2(r + 1)), over the same sum for a list that starts with all R items.
    - Recall@k = sum(h_r) / R.
    - MRR@k is 1 / r for the first r with h_r = 1, or else 0.
    - MAP@k = sum(h_r (h_1 + ... + h_r) / r) / R.

    These are RecTools' definitions, with `divide_by_achievable=True` for NDCG.

    Parameters
    ----------
    lists : numpy.ndarray
        A row of items for each list, by rank, with -1 for an empty place. An empty list scores 0.
    users : numpy.ndarray
        Each list's user.
    relevant : Ratings
        The withheld ratings that count as hits.
    cutoffs : sequence of int
        Each value of k.

    Returns
    -------
    dict
        Each list's values under names such as "ndcg@10". They are NaN for a user without a relevant item.
    """
    ranks = np.arange(1, max(cutoffs) + 1)
    is_hit = np.zeros((len(lists), len(ranks)), bool)
    is_hit[:, : lists.shape[1]] = relevant.find(users[:, None], lists[:, : len(ranks)]) >= 0
    n_relevant = relevant.per_user[users]
    divisor = n_relevant.clip(min=1)
    discount = 1 / np.log2(ranks + 1)

    values = {}
    for k in cutoffs:
        hit = is_hit[:, :k]
        ideal_gain = discount.cumsum()[divisor.clip(max=k) - 1]
        precision = hit.cumsum(axis=1) / ranks[:k]
        values[f"hr@{k}"] = hit.any(axis=1)
        values[f"ndcg@{k}"] = hit @ discount[:k] / ideal_gain
        values[f"recall@{k}"] = hit.sum(axis=1) / divisor
        values[f"mrr@{k}"] = (hit / ranks[:k]).max(axis=1)
        values[f"map@{k}"] = (hit * precision).sum(axis=1) / divisor
    return {metric: np.where(n_relevant > 0, value, np.nan) for metric, value in values.items()}


def distinct_items(lists: np.ndarray, cutoff: int) -> int:
    """Count the items that are in anyone's top k. Catalogue coverage is their share of all items."""
    top = lists[:, :cutoff]
    return len(np.unique(top[top >= 0]))


def are_on_scale(predictions: np.ndarray, ratings: Ratings) -> bool:
    """Say whether predictions are of ratings: most lie on the scale or near it. NaN stands for no prediction."""
    given = predictions[~np.isnan(predictions)]
    lowest = ratings.rating.min()
    highest = ratings.rating.max()
    if given.max() <= lowest and np.ptp(given) > 0:  # such as probabilities, beside one to five stars
        return False
    margin = _OVERSHOOT * (highest - lowest)
    return bool(np.mean((given >= lowest - margin) & (given <= highest + margin)) > _MOSTLY)


def squared_errors(predictions: np.ndarray, test: Ratings, scale: tuple[float, float]) -> np.ndarray:
    """Sum each user's squared errors, after clipping the predictions to the scale."""
    errors = predictions.clip(*scale) - test.rating
    return np.bincount(test.user, errors**2, len(test.users))


@dataclass(frozen=True, eq=False)
class Discordance:
    """Pairs of one user's ratings at different points of the scale, and those that the predictions reverse."""

    top_pairs: np.ndarray  # users by lower points: the pairs of a top rating and one at that point
    top_discordant: np.ndarray
    pairs: np.ndarray  # of each user, over all points
    discordant: np.ndarray

    @property
    def tau(self) -> np.ndarray:
        """Kendall's tau = 1 - 2 discordant / pairs, or NaN for a user without a pair."""
        return 1 - 2 * self.discordant / np.where(self.pairs > 0, self.pairs, np.nan)


def discordance(predictions: np.ndarray, user: np.ndarray, level: np.ndarray, users: int, points: int) -> Discordance:
    """Count the pairs in which the lower rating has the higher prediction. A tie counts half.

    Parameters
    ----------
    predictions, user, level : numpy.ndarray
        Each rating's prediction, its user, and its place on the scale from 0.
    users, points : int
        The number of users, and of points on the scale.
    """
    order = np.lexsort((predictions, user))
    predictions = predictions[order]
    user = user[order]
    level = level[order]
    # Equal predictions of one user form a run. A rating is outscored by the user's later runs, and by half of its own.
    starts_run = np.ones(len(user), bool)
    starts_run[1:] = (user[1:] != user[:-1]) | (predictions[1:] != predictions[:-1])
    run = starts_run.cumsum() - 1
    users_last_run = run[np.searchsorted(user, user, "right") - 1]
    at_level = np.bincount(user.astype(np.int64) * points + level, minlength=users * points).reshape(users, points)

    top = points - 1
    top_discordant = np.zeros((users, top))
    pairs = np.zeros(users)
    discordant = np.zeros(users)
    for low in range(top):
        in_run = np.bincount(run, level == low)
        up_to_run = in_run.cumsum()
        outscored_by = up_to_run[users_last_run] - up_to_run[run] + in_run[run] / 2
        top_discordant[:, low] = np.bincount(user, outscored_by * (level == top), users)
        discordant += np.bincount(user, outscored_by * (level > low), users)
        pairs += at_level[:, low + 1 :].sum(axis=1) * at_level[:, low]
    return Discordance(at_level[:, [top]] * at_level[:, :top], top_discordant, pairs, discordant)
