"""NeuMF (He et al., 2017): a matrix factorisation and a perceptron side by side. Every rating is a positive."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn
from torch.nn import functional

from analysis.offline.deep.parts import unseen_items
from analysis.offline.deep.training import Deep, Loss
from analysis.offline.graph import Graph
from analysis.offline.ratings import Ratings


class _Network(nn.Module):
    """logit = w · [p * q ; MLP([p' ; q'])] + b. One table holds both of a user's embeddings, and one an item's."""

    def __init__(self, users: int, items: int, factors: int) -> None:
        super().__init__()
        self.factors = factors
        self.user, self.item = nn.Embedding(users, 5 * factors), nn.Embedding(items, 5 * factors)
        for table in (self.user, self.item):
            nn.init.normal_(table.weight, std=0.01)
        self.from_user, self.from_item = nn.Linear(4 * factors, 4 * factors), nn.Linear(4 * factors, 4 * factors, False)
        layers = nn.Linear(4 * factors, 2 * factors), nn.Linear(2 * factors, factors)
        self.tower = nn.Sequential(nn.ReLU(True), layers[0], nn.ReLU(True), layers[1], nn.ReLU(True))
        self.from_product, self.from_tower = nn.Linear(factors, 1), nn.Linear(factors, 1, False)

    def forward(self, users: torch.Tensor, items: torch.Tensor) -> torch.Tensor:
        """The first layer is split by its two inputs, so that users and items may broadcast."""
        (p, p_deep), (q, q_deep) = (
            x.tensor_split([self.factors], dim=-1) for x in (self.user(users), self.item(items))
        )
        tower = self.tower(self.from_user(p_deep) + self.from_item(q_deep))
        return (self.from_product(p * q) + self.from_tower(tower)).squeeze(-1)


@dataclass
class NeuMF(Deep):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "authors": {"epochs": 20, "patience": 20, "batch": 256, "learning_rate": 1e-3}
    }
    batch: PositiveInt = 2048
    learning_rate: PositiveFloat = 3e-3
    factors: PositiveInt = 8  # the perceptron's layers are 8, 4, 2 and 1 times as wide
    negatives: PositiveInt = 4

    def build(self, train: Ratings, graph: Graph | None) -> nn.Module:
        return _Network(len(train.users), len(train.items), self.factors)

    def losses(self, rng: np.random.Generator, epoch: int) -> Iterator[Loss]:
        history = self.history
        users = np.tile(history.user, 1 + self.negatives)
        items = np.append(history.item, unseen_items(history, users[len(history) :], rng))
        order = rng.permutation(len(users))
        columns = (
            self.tensor(values).split(self.batch)
            for values in (users[order], items[order], 1.0 * (order < len(history)))
        )
        return (partial(self._loss, *batch) for batch in zip(*columns, strict=True))

    def _loss(self, users: torch.Tensor, items: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return functional.binary_cross_entropy_with_logits(self.network(users, items), labels)

    def predict(self, users: np.ndarray) -> torch.Tensor:
        items = self.tensor(np.arange(len(self.history.items)))[None]
        return torch.cat([self.network(some[:, None], items) for some in self.tensor(users).split(8)])
