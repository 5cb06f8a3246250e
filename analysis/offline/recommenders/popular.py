"""The popularity baseline."""

from dataclasses import dataclass

import numpy as np

from analysis.offline.ratings import Ratings


@dataclass
class Popular:
    """score(u, i) = the number of users who rated item i."""

    def fit(self, train: Ratings) -> None:
        self._raters = train.raters.astype(np.float32)

    def score(self, users: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self._raters, (len(users), len(self._raters)))
