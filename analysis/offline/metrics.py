"""Novelty, diversity and serendipity: equations 1 to 3 of the first paper.

`lists` has a row of items for each list, with -1 for an empty place or an unknown item. A metric leaves out the items
that it cannot judge, and is NaN for a list with too few others.
"""

import numpy as np
from scipy import sparse

from analysis.offline.ratings import Ratings
from analysis.offline.vectors import Vectors

HISTORY = 100
NAMES = ("novelty", "diversity", "serendipity")

Metric = tuple[np.ndarray, np.ndarray]  # each list's value, and the number of items that it rests on


def _mean(values: np.ndarray) -> Metric:
    known = (~np.isnan(values)).sum(axis=1)
    return np.nansum(values, axis=1) / np.where(known, known, np.nan), known


def novelty(lists: np.ndarray, train: Ratings) -> Metric:
    """The mean of -log2(raters / users), over log2(users)."""
    users = int(np.count_nonzero(np.diff(train.starts)))
    raters = np.append(np.where((train.raters > 0) & (users > 1), train.raters, np.nan), np.nan)
    return _mean((np.log2(users / raters) / np.log2(max(users, 2)))[lists])


def _unit_vectors(items: np.ndarray, vectors: Vectors, centred: bool) -> tuple[np.ndarray, np.ndarray]:
    """The distinct items' vectors at length 1, and each item's row among them, or -1."""
    rows = np.append(vectors.row, -1)[items]
    used = np.flatnonzero(np.bincount(rows[rows >= 0], minlength=1))
    values = vectors.values[used].astype(float)
    if centred:
        values -= values.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", values, values))
    values /= lengths.clip(1e-9)[:, None]
    place = np.full(len(vectors.values) + 1, -1)
    place[used] = np.where(lengths > 1e-9, np.arange(len(used)), -1)  # a constant vector has no correlation
    return values, place[rows]


def diversity(lists: np.ndarray, vectors: Vectors) -> Metric:
    """The mean over pairs of 1 - Pearson's r. For n unit vectors, all pairs' r sum to |their sum|² - n."""
    units, rows = _unit_vectors(lists, vectors, centred=True)
    n, squares = (rows >= 0).sum(axis=1), np.empty(len(lists))
    members = sparse.csr_array((np.ones(n.sum()), rows[rows >= 0], np.append(0, n.cumsum())), (len(n), len(units)))
    for start in range(0, len(lists), 512):
        sums = members[start : start + 512] @ units
        squares[start : start + 512] = np.einsum("ij,ij->i", sums, sums)
    return 1 - (squares - n) / np.where(n > 1, n * (n - 1), np.nan), n


def serendipity(lists: np.ndarray, users: np.ndarray, train: Ratings, vectors: Vectors) -> Metric:
    """The mean of the smallest 1 - cosine to the user's last 100 rated items, or to all of them without times."""
    history = train if train.time is None else train.take(train.age < HISTORY)
    rated, known = _unit_vectors(history.item, vectors, centred=False)
    starts, known = history.take(known >= 0).starts, known[known >= 0]
    units, rows = _unit_vectors(lists, vectors, centred=False)
    sizes = np.append(np.diff(starts), 0)[users]
    # Places are taken in the order of their items, so that an item's cosines are computed about once.
    places = np.flatnonzero((rows >= 0) & (sizes > 0)[:, None])
    places = places[np.argsort(rows.flat[places], kind="stable")]
    owner, row, distance = places // lists.shape[1], rows.flat[places], np.full(lists.shape, np.nan)
    batch = row // max(2_000_000 // max(len(rated), 1), 1) + sizes[owner].cumsum() // 2_000_000
    for part in np.split(np.arange(len(places)), np.flatnonzero(np.diff(batch)) + 1) if len(places) else ():
        n, first = sizes[owner[part]], row[part[0]]
        offsets = n.cumsum() - n
        theirs = known[np.repeat(starts[users[owner[part]]] - offsets, n) + np.arange(n.sum())]
        cosines = units[first : row[part[-1]] + 1] @ rated.T
        distance.flat[places[part]] = 1 - np.maximum.reduceat(cosines[np.repeat(row[part] - first, n), theirs], offsets)
    return _mean(distance.clip(0))


def list_metrics(lists: np.ndarray, users: np.ndarray, train: Ratings, vectors: Vectors | None) -> dict[str, Metric]:
    """`users` has each list's user, or -1. Without vectors there is only novelty."""
    found = {"novelty": novelty(lists, train)}
    if vectors:
        found |= {"diversity": diversity(lists, vectors), "serendipity": serendipity(lists, users, train, vectors)}
    return found
