"""Novelty, diversity and serendipity: equations 1 to 3 of the first paper (arXiv:2401.11632).

`lists` has a row of items for each list, with -1 for an empty place or an unknown item. A metric leaves out the items
that it cannot judge, and is NaN for a list with too few others.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from analysis.offline.ratings import Ratings
from analysis.offline.vectors import Vectors

HISTORY = 100  # the latest ratings that serendipity looks back on
NAMES = ("novelty", "diversity", "serendipity")

_LISTS_AT_ONCE = 512
_COSINES_AT_ONCE = 2_000_000
_NO_LENGTH = 1e-9


class Metric(NamedTuple):
    values: np.ndarray  # of each list
    items: np.ndarray  # the number of items that each value rests on


class _UnitVectors(NamedTuple):
    values: np.ndarray  # a row of length 1 for each distinct item
    row: np.ndarray  # of each item that was asked for, or -1


def _mean_over_items(values: np.ndarray) -> Metric:
    judged = (~np.isnan(values)).sum(axis=1)
    return Metric(np.nansum(values, axis=1) / np.where(judged > 0, judged, np.nan), judged)


def _look_up(values: np.ndarray, places: np.ndarray, default: float) -> np.ndarray:
    """The values at these places, with the default for the place -1."""
    return np.append(values, default)[places]


def _unit_vectors(items: np.ndarray, vectors: Vectors, centred: bool) -> _UnitVectors:
    """Products of these vectors are cosines, or Pearson's r if they are centred."""
    rows = _look_up(vectors.row, items, -1)
    used = np.flatnonzero(np.bincount(rows[rows >= 0], minlength=1))
    values = vectors.values[used].astype(float)
    if centred:
        values -= values.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", values, values))
    values /= lengths.clip(min=_NO_LENGTH)[:, None]
    new_row = np.full(len(vectors.values), -1)
    new_row[used] = np.where(lengths > _NO_LENGTH, np.arange(len(used)), -1)  # a constant vector has no correlation
    return _UnitVectors(values, _look_up(new_row, rows, -1))


def novelty(lists: np.ndarray, train: Ratings) -> Metric:
    """The mean over a list of -log2(the item's raters / users), divided by log2(users)."""
    users = np.count_nonzero(train.per_user)
    of_item = np.full(len(train.items), np.nan)
    if users > 1:
        rated = train.raters > 0
        of_item[rated] = np.log2(users / train.raters[rated]) / np.log2(users)
    return _mean_over_items(_look_up(of_item, lists, np.nan))


def diversity(lists: np.ndarray, vectors: Vectors) -> Metric:
    """The mean over a list's pairs of 1 - Pearson's r between the items' vectors.

    For n centred unit vectors, r sums over the n (n - 1) ordered pairs to |the vectors' sum|² - n.
    """
    units = _unit_vectors(lists, vectors, centred=True)
    has_vector = units.row >= 0
    n = has_vector.sum(axis=1)
    membership = sparse.csr_array(
        (np.ones(n.sum()), units.row[has_vector], np.append(0, n.cumsum())), shape=(len(lists), len(units.values))
    )
    squared_length = np.empty(len(lists))
    for start in range(0, len(lists), _LISTS_AT_ONCE):
        block = slice(start, start + _LISTS_AT_ONCE)
        sums = membership[block] @ units.values
        squared_length[block] = np.einsum("ij,ij->i", sums, sums)
    pairs = np.where(n > 1, n * (n - 1), np.nan)
    return Metric(1 - (squared_length - n) / pairs, n)


def serendipity(lists: np.ndarray, users: np.ndarray, train: Ratings, vectors: Vectors) -> Metric:
    """The mean over a list of the smallest 1 - cosine to the user's last 100 rated items, or to all without times."""
    history = train if train.time is None else train.take(train.age < HISTORY)
    rated = _unit_vectors(history.item, vectors, centred=False)
    history = history.take(rated.row >= 0)
    history_rows = rated.row[rated.row >= 0]
    listed = _unit_vectors(lists, vectors, centred=False)

    # Places in lists are taken in the order of their items, so that an item's cosines are computed about once.
    has_history = _look_up(history.per_user, users, 0) > 0
    places = np.flatnonzero((listed.row >= 0) & has_history[:, None])
    places = places[np.argsort(listed.row.flat[places], kind="stable")]
    user = users[places // lists.shape[1]]
    row = listed.row.flat[places]
    distance = np.full(lists.shape, np.nan)
    if not len(places):
        return _mean_over_items(distance)

    # A new batch starts when either its matrix of cosines or its users' histories would grow too large.
    items_at_once = max(_COSINES_AT_ONCE // len(rated.values), 1)
    batch_number = row // items_at_once + history.per_user[user].cumsum() // _COSINES_AT_ONCE
    for batch in np.split(np.arange(len(places)), np.flatnonzero(np.diff(batch_number)) + 1):
        first_row = row[batch[0]]
        cosines = listed.values[first_row : row[batch[-1]] + 1] @ rated.values.T
        # The histories of the batch's users stand end to end, one for each place.
        lengths = history.per_user[user[batch]]
        offsets = lengths.cumsum() - lengths
        entries = np.repeat(history.starts[user[batch]] - offsets, lengths) + np.arange(lengths.sum())
        to_history = cosines[np.repeat(row[batch] - first_row, lengths), history_rows[entries]]
        distance.flat[places[batch]] = 1 - np.maximum.reduceat(to_history, offsets)
    return _mean_over_items(distance.clip(min=0))


def list_metrics(lists: np.ndarray, users: np.ndarray, train: Ratings, vectors: Vectors | None) -> dict[str, Metric]:
    """Compute the metrics that need no withheld ratings.

    Parameters
    ----------
    lists : numpy.ndarray
        A row of items for each list.
    users : numpy.ndarray
        Each list's user, or -1 for one without ratings.
    train : Ratings
        The ratings that give popularity and histories.
    vectors : Vectors or None
        What the items are like. Without them there is only novelty.

    Returns
    -------
    dict
        A `Metric` under each name.
    """
    measured = {"novelty": novelty(lists, train)}
    if vectors:
        measured["diversity"] = diversity(lists, vectors)
        measured["serendipity"] = serendipity(lists, users, train, vectors)
    return measured
