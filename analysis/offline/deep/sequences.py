"""The two transformers, which read each user's ratings in order of time: BERT4Rec and SSE-PT.

In a sequence, 0 is padding, which stands on the left, and item i is i + 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import nn
from torch.nn import functional

from analysis.offline.deep.parts import Block, drop, unseen_items
from analysis.offline.deep.training import Deep, Loss
from analysis.offline.graph import Graph
from analysis.offline.ratings import Ratings

Share = Annotated[float, Field(ge=0, lt=1)]


@dataclass
class _Sequential(Deep):
    needs_times: ClassVar[bool] = True
    length: Annotated[int, Field(ge=2, le=2000)] = 50
    blocks: PositiveInt = 2
    dropout: Share = 0.2

    def remember(self, history: Ratings) -> None:
        self.history, self._timeline = history, np.zeros(len(history), np.int64)
        self._timeline[history.starts[history.user + 1] - 1 - history.age] = history.item + 1

    def window(self, users: np.ndarray, skipped: np.ndarray | int, length: int) -> np.ndarray:
        """Each user's last items, once the `skipped` latest ones are set aside."""
        starts = self.history.starts
        places = (starts[users + 1] - skipped)[:, None] + np.arange(-length, 0)
        return np.where(places >= starts[users, None], self._timeline[places.clip(0)], 0)

    def windows(self, rng: np.random.Generator, length: int, stride: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Batches of users and windows that cover each history. All but the latest begin at new places every epoch."""
        sizes = np.diff(self.history.starts)
        each = np.where(sizes > 1, 1 + np.ceil((sizes - length).clip(0) / stride).astype(int), 0)
        users = np.repeat(np.arange(len(sizes)), each)
        number = np.arange(len(users)) - np.repeat(each.cumsum() - each, each)
        skipped = (number * stride - rng.integers(stride, size=len(sizes))[users] // 2).clip(
            0, (sizes[users] - 2).clip(0)
        )
        for rows in self.batches(len(users), rng):
            yield users[rows], self.window(users[rows], skipped[rows], length)


class _Bert(nn.Module):
    def __init__(self, items: int, model: "BERT4Rec") -> None:
        super().__init__()
        width, self.dropout = model.heads * model.head_width, model.dropout
        self.item, self.position = nn.Embedding(items + 2, width), nn.Embedding(model.length, width)
        self.norm, self.bias = nn.LayerNorm(width), nn.Parameter(torch.zeros(items))
        self.blocks = nn.ModuleList(
            Block(width, model.heads, 4 * width, model.dropout, False) for _ in range(model.blocks)
        )
        self.head = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width))
        for name, weights in self.named_parameters():
            if weights.dim() > 1:
                nn.init.trunc_normal_(weights, std=0.02, a=-0.04, b=0.04)
            elif name.endswith("bias"):
                nn.init.zeros_(weights)

    def forward(self, sequences: torch.Tensor) -> torch.Tensor:
        """Logits over the items, for each place that holds the mask."""
        x = drop(self.norm(self.item(sequences) + self.position.weight), self.dropout, self.training)
        for block in self.blocks:
            x = block(x, (sequences > 0)[:, None, None])
        return functional.linear(self.head(x[sequences > len(self.bias)]), self.item.weight[1:-1], self.bias)


@dataclass
class BERT4Rec(_Sequential):
    """Sun et al. (2019): it fills in masked items from both sides, and recommends by filling in one at the end."""

    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "authors": {"length": 200, "batch": 256, "learning_rate": 1e-4, "masked": 0.2, "dropout": 0.2}
        | {"epochs": 10_000, "patience": 500}
    }
    epochs: PositiveInt = 150
    patience: PositiveInt = 20
    batch: PositiveInt = 64
    learning_rate: PositiveFloat = 2e-3
    dropout: Share = 0.1
    heads: PositiveInt = 2
    head_width: PositiveInt = 32
    masked: Annotated[float, Field(gt=0, lt=1)] = 0.3
    weight_decay: NonNegativeFloat = 0.01

    def build(self, train: Ratings, graph: Graph | None) -> nn.Module:
        return _Bert(len(train.items), self)

    def make_optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            self.network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )

    def losses(self, rng: np.random.Generator, epoch: int) -> Iterator[Loss]:
        for _, sequences in self.windows(rng, self.length, self.length // 2):
            hidden = rng.random(sequences.shape) < self.masked
            # As for the authors, one sequence in eleven hides only its last item, as it will when it recommends.
            hidden[rng.random(len(hidden)) < 1 / 11] = np.arange(self.length) == self.length - 1
            hidden &= sequences > 0
            hidden[~hidden.any(axis=1), -1] = True
            shown = np.where(hidden, len(self.history.items) + 1, sequences)
            yield partial(self._loss, self.tensor(shown), self.tensor(sequences[hidden] - 1))

    def _loss(self, shown: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
        return functional.cross_entropy(self.network(shown), hidden)

    def predict(self, users: np.ndarray) -> torch.Tensor:
        mask = np.full((len(users), 1), len(self.history.items) + 1)
        return self.network(self.tensor(np.hstack([self.window(users, 0, self.length - 1), mask])))


class _Personal(nn.Module):
    def __init__(self, users: int, items: int, model: "SSEPT") -> None:
        super().__init__()
        width, self.dropout, self.scale = 2 * model.width, model.dropout, model.width**0.5
        self.user, self.item = nn.Embedding(users, model.width), nn.Embedding(items + 1, model.width)
        self.position, self.norm = nn.Embedding(model.length, width), nn.LayerNorm(width)
        self.blocks = nn.ModuleList(Block(width, 1, width, model.dropout, True) for _ in range(model.blocks))
        for weights in self.parameters():
            if weights.dim() > 1:
                nn.init.xavier_uniform_(weights)

    def forward(self, users: torch.Tensor, sequences: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """At each place, score(item) = state · item's embedding + offset, which is the user's half."""
        user = self.user(users)[:, None] * self.scale
        x = torch.cat([self.item(sequences) * self.scale, user.expand(-1, sequences.shape[1], -1)], dim=-1)
        x = drop(x + self.position.weight, self.dropout, self.training)
        itself = torch.eye(sequences.shape[1], dtype=torch.bool, device=x.device)
        visible = ((sequences > 0)[:, None, None] | itself).tril()
        for block in self.blocks:
            x = block(x, visible)
        state, personal = self.norm(x).chunk(2, dim=-1)
        return state, (personal * user).sum(dim=-1)


@dataclass
class SSEPT(_Sequential):
    """Wu et al. (2020): a causal transformer over items joined with their user. In training, embeddings are swapped at
    random (stochastic shared embeddings), which the authors' defaults switch off."""

    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "authors": {"length": 200, "batch": 128, "learning_rate": 1e-3, "epochs": 2001, "patience": 200}
    }
    epochs: PositiveInt = 120
    patience: PositiveInt = 30  # it ranks by popularity for some fifteen epochs before it learns any order
    batch: PositiveInt = 64
    learning_rate: PositiveFloat = 2e-3
    width: PositiveInt = 50  # of an item, and of a user
    swap_user: Share = 0.92
    swap_item: Share = 0.1

    def build(self, train: Ratings, graph: Graph | None) -> nn.Module:
        return _Personal(len(train.users), len(train.items), self)

    def make_optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.network.parameters(), self.learning_rate, betas=(0.9, 0.98), fused=True)

    def losses(self, rng: np.random.Generator, epoch: int) -> Iterator[Loss]:
        def swapped(values: np.ndarray, share: float, low: int, n: int) -> np.ndarray:
            swap = (rng.random(values.shape) < share) & (values >= low)
            return np.where(swap, rng.integers(low, low + n, values.shape), values)

        history = self.history
        for users, sequences in self.windows(rng, self.length + 1, self.length):
            shown, wanted = (
                swapped(s, self.swap_item, 1, len(history.items)) for s in (sequences[:, :-1], sequences[:, 1:])
            )
            others = unseen_items(history, np.repeat(users, self.length), rng).reshape(wanted.shape) + 1
            batch = swapped(users, self.swap_user, 0, len(history.users)), shown, np.stack([wanted, others])
            yield partial(self._loss, *map(self.tensor, batch))

    def _loss(self, users: torch.Tensor, shown: torch.Tensor, candidates: torch.Tensor) -> torch.Tensor:
        state, offset = self.network(users, shown)
        wanted, other = ((self.network.item(candidates) * state).sum(dim=-1) + offset)[:, shown > 0]  # type: ignore[operator]
        return (functional.softplus(-wanted) + functional.softplus(other)).mean()

    def predict(self, users: np.ndarray) -> torch.Tensor:
        state, offset = self.network(self.tensor(users), self.tensor(self.window(users, 0, self.length)))
        return state[:, -1] @ self.network.get_parameter("item.weight")[1:].T + offset[:, -1:]
