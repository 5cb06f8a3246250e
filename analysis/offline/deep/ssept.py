"""SSE-PT: a causal transformer over items that are each joined with their user.

Wu, Li, Hsieh and Sharpnack (2020), "SSE-PT: Sequential recommendation via personalized transformer".
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import nn
from torch.nn import functional

from analysis.offline.deep.negatives import unseen_items
from analysis.offline.deep.sequences import PADDING, Dropout, Sequential, Share, attention
from analysis.offline.deep.training import BatchLoss
from analysis.offline.graph import Graph
from analysis.offline.ratings import Ratings


@dataclass
class SSEPT(Sequential):
    """The loss is the binary cross-entropy of the next item against one unrated item, at each position.

    In training, users and items are swapped for random ones (stochastic shared embeddings). The defaults of the
    authors' code switch that off; these are the probabilities of their run on MovieLens-1M.
    """

    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "authors": {"length": 200, "batch": 128, "learning_rate": 1e-3, "epochs": 2001, "patience": 200}
    }
    epochs: PositiveInt = 120
    patience: PositiveInt = 30  # it ranks by popularity for some fifteen epochs before it learns any order
    batch: PositiveInt = 64
    learning_rate: PositiveFloat = 2e-3
    width: PositiveInt = 50  # of an item's embedding, and of a user's
    swap_user: Share = 0.92
    swap_item: Share = 0.1

    def build(self, train: Ratings, graph: Graph | None) -> nn.Module:
        return _Network(len(train.users), len(train.items), self)

    def make_optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.network.parameters(), self.learning_rate, betas=(0.9, 0.98), fused=True)

    def losses(self, rng: np.random.Generator, epoch: int) -> Iterator[BatchLoss]:
        for users, windows in self.training_windows(rng, self.length + 1, stride=self.length):
            shown = self._swap_items(windows[:, :-1], rng)
            following = self._swap_items(windows[:, 1:], rng)
            unrated = unseen_items(self.history, np.repeat(users, self.length), rng)
            candidates = np.stack([following, unrated.reshape(following.shape) + 1])
            swapped_users = self._swap_users(users, rng)
            yield partial(self._loss, self.tensor(swapped_users), self.tensor(shown), self.tensor(candidates))

    def _swap_items(self, tokens: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        swap = (rng.random(tokens.shape) < self.swap_item) & (tokens != PADDING)
        random_tokens = rng.integers(1, len(self.history.items) + 1, tokens.shape)
        return np.where(swap, random_tokens, tokens)

    def _swap_users(self, users: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        swap = rng.random(users.shape) < self.swap_user
        random_users = rng.integers(0, len(self.history.users), users.shape)
        return np.where(swap, random_users, users)

    def _loss(self, users: torch.Tensor, shown: torch.Tensor, candidates: torch.Tensor) -> torch.Tensor:
        output = self.network(users, shown)
        embeddings = self.network.get_submodule("item")(candidates)
        logits = (embeddings * output.state).sum(dim=-1) + output.offset
        positive, negative = logits[:, shown != PADDING]
        return (functional.softplus(-positive) + functional.softplus(negative)).mean()

    def predict(self, users: np.ndarray) -> torch.Tensor:
        output = self.network(self.tensor(users), self.tensor(self.windows(users, self.length)))
        item_embeddings = self.network.get_parameter("item.weight")[1:]
        return output.state[:, -1] @ item_embeddings.T + output.offset[:, -1:]


class _Output(NamedTuple):
    """At each position, an item's score is `state` · its embedding + `offset`."""

    state: torch.Tensor  # windows by positions by width
    offset: torch.Tensor  # windows by positions


class _Network(nn.Module):
    """With v and u embedding an item and the user, the input at position t is [v_t ; u] sqrt(width) + position_t.

    Item i then scores h_t · [v_i ; u sqrt(width)], where h_t is the normalised output of the last block.
    """

    def __init__(self, n_users: int, n_items: int, settings: SSEPT) -> None:
        super().__init__()
        joined_width = 2 * settings.width
        self.scale = settings.width**0.5
        self.user = nn.Embedding(n_users, settings.width)
        self.item = nn.Embedding(n_items + 1, settings.width)  # padding and the items
        self.position = nn.Embedding(settings.length, joined_width)
        self.norm = nn.LayerNorm(joined_width)
        self.dropout = Dropout(settings.dropout)
        self.blocks = nn.ModuleList(_Block(joined_width, settings.dropout) for _ in range(settings.blocks))
        for weights in self.parameters():
            if weights.dim() > 1:
                nn.init.xavier_uniform_(weights)

    def forward(self, users: torch.Tensor, windows: torch.Tensor) -> _Output:
        length = windows.shape[1]
        user = self.user(users)[:, None] * self.scale
        items = self.item(windows) * self.scale
        x = torch.cat([items, user.expand(-1, length, -1)], dim=-1)
        x = self.dropout(x + self.position.weight)

        # A position sees the items before it, and always itself, so that padding has something to attend to.
        is_item = (windows != PADDING)[:, None, None, :]
        itself = torch.eye(length, dtype=torch.bool, device=x.device)
        visible = (is_item | itself).tril()
        for block in self.blocks:
            x = block(x, visible)

        item_half, user_half = self.norm(x).chunk(2, dim=-1)
        return _Output(state=item_half, offset=(user_half * user).sum(dim=-1))


class _Block(nn.Module):
    """x = LN(x) + attention(queries from LN(x), keys and values from x), and then x = LN(x) + FFN(LN(x)).

    As in the authors' code, there is one head and no output projection.
    """

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.feed = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.first_norm = nn.LayerNorm(width)
        self.second_norm = nn.LayerNorm(width)

    def forward(self, x: torch.Tensor, visible: torch.Tensor) -> torch.Tensor:
        key_value = self.key_value(x)
        x = self.first_norm(x)
        x = x + self.dropout(attention(self.query(x), key_value, visible, heads=1))
        x = self.second_norm(x)
        return x + self.dropout(self.feed(x))
