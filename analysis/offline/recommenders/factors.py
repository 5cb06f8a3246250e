"""What the matrix factorisations share."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

Factors = Annotated[int, Field(gt=0, le=5000)]


class Side(NamedTuple):
    """The parameters of all users, or of all items, in a biased factorisation. Training changes them in place."""

    bias: np.ndarray
    factors: np.ndarray  # a row for each user or item


def rating_unit(ratings: np.ndarray) -> float:
    """Find what to divide the ratings by, so that they span at most five points.

    The default penalties and learning rate suit five stars. On a hundred points they would overfit or diverge.
    """
    return max(float(np.ptp(ratings)) / 5, 1.0)


def random_side(ratings_per_row: np.ndarray, factors: int, rng: np.random.Generator) -> Side:
    """Start with biases of 0 and factors from N(0, 0.1²). A user or an item without ratings stays at 0."""
    start = rng.normal(0, 0.1, (len(ratings_per_row), factors)).astype(np.float32)
    start[ratings_per_row == 0] = 0
    return Side(bias=np.zeros(len(ratings_per_row), np.float32), factors=start)


class BiasedPredictor:
    """mean + unit * (b_u + b_i + p_u · q_i), written as one product of two matrices, which is quicker than a sum."""

    def __init__(self, mean: float, users: Side, items: Side, unit: float) -> None:
        user_columns = [mean + unit * users.bias, np.full_like(users.bias, unit), unit * users.factors]
        item_columns = [np.ones_like(items.bias), items.bias, items.factors]
        self._users = np.column_stack(user_columns)
        self._items = np.column_stack(item_columns).T.copy()

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._users[users] @ self._items
