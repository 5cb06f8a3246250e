"""Funk SVD: biased matrix factorisation by stochastic gradient descent, with the defaults of Surprise's SVD.

Koren, Bell and Volinsky (2009), "Matrix factorization techniques for recommender systems".
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from analysis.offline.ratings import Ratings
from analysis.offline.recommenders.compiling import compiled
from analysis.offline.recommenders.factors import BiasedPredictor, Factors, Side, random_side, rating_unit

USERS_INTERLEAVED = 8


@dataclass
class FunkSVD:
    """score(u, i) = mean + b_u + b_i + p_u · q_i.

    Each rating in turn, with e as its error, moves the parameters by the learning rate times

        e - regularisation * b_u,  e - regularisation * b_i,
        e q_i - regularisation * p_u,  and  e p_u - regularisation * q_i.
    """

    predicts_ratings: ClassVar[bool] = True
    factors: Factors = 10
    epochs: PositiveInt = 20
    learning_rate: PositiveFloat = 0.005
    regularisation: NonNegativeFloat = 0.02
    seed: NonNegativeInt = 0

    def fit(self, train: Ratings) -> None:
        mean = float(train.rating.mean())
        unit = rating_unit(train.rating)
        order = _interleaved_order(train)
        steps = _Steps(
            user=train.user[order].astype(np.uint32),
            item=train.item[order].astype(np.uint32),
            target=((train.rating[order] - mean) / unit).astype(np.float32),
        )

        rng = np.random.default_rng(self.seed)
        users = random_side(np.diff(train.starts), self.factors, rng)
        items = random_side(train.raters, self.factors, rng)
        for _ in range(self.epochs):
            _descend(steps, users, items, np.float32(self.learning_rate), np.float32(self.regularisation))
        self._predictor = BiasedPredictor(mean, users, items, unit)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._predictor.score(users)


class _Steps(NamedTuple):
    """The ratings in the order in which an epoch takes them."""

    user: np.ndarray
    item: np.ndarray
    target: np.ndarray  # (rating - mean) / unit


def _interleaved_order(train: Ratings) -> np.ndarray:
    """Order the ratings of a few users at a time by item.

    The result is that of going user by user, as Surprise does, since each user's and each item's steps keep their
    order. But a step then seldom needs the one just before it, so the processor can overlap them.
    """
    group = train.user.astype(np.int64) // USERS_INTERLEAVED
    return np.argsort(group * len(train.items) + train.item, kind="stable")


@compiled
def _descend(steps: _Steps, users: Side, items: Side, rate: np.float32, regularisation: np.float32) -> None:
    """Run one epoch."""
    p = users.factors
    q = items.factors
    for n in range(len(steps.target)):
        u = steps.user[n]
        i = steps.item[n]
        product = np.float32(0)
        for f in range(p.shape[1]):
            product += p[u, f] * q[i, f]
        error = steps.target[n] - users.bias[u] - items.bias[i] - product

        users.bias[u] += rate * (error - regularisation * users.bias[u])
        items.bias[i] += rate * (error - regularisation * items.bias[i])
        for f in range(p.shape[1]):
            old_p = p[u, f]
            old_q = q[i, f]
            p[u, f] = old_p + rate * (error * old_q - regularisation * old_p)
            q[i, f] = old_q + rate * (error * old_p - regularisation * old_q)
