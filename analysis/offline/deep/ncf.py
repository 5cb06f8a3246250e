"""NeuMF: a matrix factorisation and a perceptron side by side.

He, Liao, Zhang, Nie, Hu and Chua (2017), "Neural collaborative filtering".
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn
from torch.nn import functional

from analysis.offline.deep.negatives import unseen_items
from analysis.offline.deep.training import BatchLoss, Deep
from analysis.offline.graph import Graph
from analysis.offline.ratings import Ratings

USERS_PER_PASS = 8  # in scoring, which takes a pass through the perceptron for each user and item


@dataclass
class NeuMF(Deep):
    """Every rating is a positive, and `negatives` unrated items are drawn for it anew in each epoch.

    The loss is the binary cross-entropy of telling the two apart.
    """

    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "authors": {"epochs": 20, "patience": 20, "batch": 256, "learning_rate": 1e-3}
    }
    batch: PositiveInt = 2048
    learning_rate: PositiveFloat = 3e-3
    factors: PositiveInt = 8  # the perceptron's layers are 8, 4, 2 and 1 times as wide
    negatives: PositiveInt = 4

    def build(self, train: Ratings, graph: Graph | None) -> nn.Module:
        return _Network(len(train.users), len(train.items), self.factors)

    def losses(self, rng: np.random.Generator, epoch: int) -> Iterator[BatchLoss]:
        history = self.history
        negative_users = np.tile(history.user, self.negatives)
        negative_items = unseen_items(history, negative_users, rng)
        users = np.concatenate([history.user, negative_users])
        items = np.concatenate([history.item, negative_items])
        labels = np.concatenate([np.ones(len(history)), np.zeros(len(negative_users))])

        order = rng.permutation(len(users))
        batches = [self.tensor(column[order]).split(self.batch) for column in (users, items, labels)]
        for batch in zip(*batches, strict=True):
            yield partial(self._loss, *batch)

    def _loss(self, users: torch.Tensor, items: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return functional.binary_cross_entropy_with_logits(self.network(users, items), labels)

    def predict(self, users: np.ndarray) -> torch.Tensor:
        all_items = self.tensor(np.arange(len(self.history.items)))
        blocks = self.tensor(users).split(USERS_PER_PASS)
        return torch.cat([self.network(block[:, None], all_items[None, :]) for block in blocks])


class _Network(nn.Module):
    """logit = w · [p * q ; MLP([p' ; q'])] + b, where p and p' embed the user, and q and q' the item."""

    def __init__(self, n_users: int, n_items: int, factors: int) -> None:
        super().__init__()
        self.factors = factors
        # A row holds p, with `factors` columns, and then p', with four times as many. Likewise q and q'.
        self.user = nn.Embedding(n_users, 5 * factors)
        self.item = nn.Embedding(n_items, 5 * factors)
        nn.init.normal_(self.user.weight, std=0.01)
        nn.init.normal_(self.item.weight, std=0.01)

        # A layer on joined inputs is the sum of a layer on each. Written so, users and items can broadcast.
        self.from_user = nn.Linear(4 * factors, 4 * factors)
        self.from_item = nn.Linear(4 * factors, 4 * factors, bias=False)
        self.tower = nn.Sequential(
            nn.ReLU(inplace=True),
            nn.Linear(4 * factors, 2 * factors),
            nn.ReLU(inplace=True),
            nn.Linear(2 * factors, factors),
            nn.ReLU(inplace=True),
        )
        self.from_product = nn.Linear(factors, 1)
        self.from_tower = nn.Linear(factors, 1, bias=False)

    def forward(self, users: torch.Tensor, items: torch.Tensor) -> torch.Tensor:
        p, p_deep = self.user(users).tensor_split([self.factors], dim=-1)
        q, q_deep = self.item(items).tensor_split([self.factors], dim=-1)
        perceptron = self.tower(self.from_user(p_deep) + self.from_item(q_deep))
        logits = self.from_product(p * q) + self.from_tower(perceptron)
        return logits.squeeze(-1)
