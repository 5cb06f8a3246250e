"""Item-based nearest neighbours for top-N lists.

Deshpande and Karypis (2004), "Item-based top-N recommendation algorithms".
"""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from scipy import sparse

from analysis.offline.ratings import Ratings
from analysis.offline.recommenders.compiling import SparseRows, compiled, sparse_rows
from analysis.offline.recommenders.interactions import co_occurrences, interactions, require_interactions

CELLS = 250_000  # of similarities that are held at a time


@dataclass
class ItemKNN:
    """score(u, j) = the sum of s_ij over the items i of the user's history that have j among their neighbours.

        s_ij = n_ij / (sqrt(n_i n_j) + shrinkage)

    is the cosine of two items, where n_i users have item i and n_ij have both. An item's neighbours are the most
    similar other items. All that tie for the last place are kept, so that the order of the items decides nothing.
    """

    neighbours: PositiveInt = 100
    shrinkage: NonNegativeFloat = 0.0  # it lowers the similarities of items with few users

    def check(self, ratings: Ratings) -> None:
        require_interactions(ratings, "item-knn")

    def fit(self, train: Ratings) -> None:
        self.check(train)
        history = interactions(train)
        matrix = history.matrix()
        by_item = sparse_rows(matrix.T)
        self._histories = sparse_rows(matrix)
        # An item without users has counts of 0 anyway, and any norm above zero will do for it.
        norms = np.sqrt(history.raters.clip(min=1), dtype=np.float32)

        n_items = len(train.items)
        block_size = max(CELLS // n_items, 1)
        blocks = []
        for first in range(0, n_items, block_size):
            last = min(first + block_size, n_items)
            counts = co_occurrences(self._histories, by_item, first, last)
            similarities = counts / (norms[first:last, None] * norms + self.shrinkage)
            np.fill_diagonal(similarities[:, first:], 0)  # no item is its own neighbour
            blocks.append(_largest_in_each_row(similarities, self.neighbours))
        self._similarities = sparse_rows(sparse.vstack(blocks))

    def score(self, users: np.ndarray) -> np.ndarray:
        return _sum_similarities(self._similarities, self._histories, users)


def _largest_in_each_row(similarities: np.ndarray, k: int) -> sparse.csr_array:
    """Keep each row's k largest similarities and those that tie with them, as far as they are above zero."""
    n_columns = similarities.shape[1]
    place = max(n_columns - k, 0)
    kth_largest = np.partition(similarities, place, axis=1)[:, [place]]
    # Equal cosines, such as 1 / sqrt(2) and 3 / sqrt(18), can differ in their last digits.
    threshold = kth_largest * (1 - 1e-6)
    rows, columns = np.divmod(np.flatnonzero(similarities > threshold), n_columns)
    return sparse.csr_array((similarities[rows, columns], (rows, columns)), shape=similarities.shape)


@compiled
def _sum_similarities(similarities: SparseRows, histories: SparseRows, users: np.ndarray) -> np.ndarray:
    """For each user, add up the rows of `similarities` that belong to the items in their history."""
    n_items = len(similarities.starts) - 1
    scores = np.zeros((len(users), n_items), np.float32)
    for row, user in enumerate(users):
        own = scores[row]
        for item in histories.columns[histories.starts[user] : histories.starts[user + 1]]:
            for entry in range(similarities.starts[item], similarities.starts[item + 1]):
                own[similarities.columns[entry]] += similarities.values[entry]
    return scores
