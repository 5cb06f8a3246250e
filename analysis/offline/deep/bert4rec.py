"""BERT4Rec: a transformer that fills in masked items from both sides, and recommends by filling in one at the end.

Sun, Liu, Wu, Pei, Lin, Ou and Jiang (2019), "BERT4Rec: Sequential recommendation with bidirectional encoder
representations from transformer".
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

from analysis.offline.deep.sequences import PADDING, Dropout, Sequential, Share, attention
from analysis.offline.deep.training import BatchLoss
from analysis.offline.graph import Graph
from analysis.offline.ratings import Ratings

# As for the authors, one window in eleven masks only its last item, which is the task of recommending.
SHARE_LAST_ONLY = 1 / 11


@dataclass
class BERT4Rec(Sequential):
    """The loss is the cross-entropy of the masked items, under a softmax over the whole catalogue."""

    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "authors": {
            "length": 200,
            "batch": 256,
            "learning_rate": 1e-4,
            "masked": 0.2,
            "dropout": 0.2,
            "epochs": 10_000,
            "patience": 500,
        }
    }
    epochs: PositiveInt = 150
    patience: PositiveInt = 20
    batch: PositiveInt = 64
    learning_rate: PositiveFloat = 2e-3
    dropout: Share = 0.1
    heads: PositiveInt = 2
    head_width: PositiveInt = 32
    masked: Annotated[float, Field(gt=0, lt=1)] = 0.3  # the share of a window's items
    weight_decay: NonNegativeFloat = 0.01

    def build(self, train: Ratings, graph: Graph | None) -> nn.Module:
        self._mask_token = len(train.items) + 1
        return _Network(len(train.items), self._mask_token, self)

    def make_optimiser(self) -> torch.optim.Optimizer:
        parameters = self.network.parameters()
        return torch.optim.AdamW(parameters, self.learning_rate, weight_decay=self.weight_decay, fused=True)

    def losses(self, rng: np.random.Generator, epoch: int) -> Iterator[BatchLoss]:
        for _, windows in self.training_windows(rng, self.length, stride=self.length // 2):
            masked = rng.random(windows.shape) < self.masked
            last_only = rng.random(len(windows)) < SHARE_LAST_ONLY
            masked[last_only] = False
            masked[windows == PADDING] = False
            masked[~masked.any(axis=1), -1] = True

            shown = np.where(masked, self._mask_token, windows)
            masked_items = windows[masked] - 1
            yield partial(self._loss, self.tensor(shown), self.tensor(masked_items))

    def _loss(self, shown: torch.Tensor, masked_items: torch.Tensor) -> torch.Tensor:
        return functional.cross_entropy(self.network(shown), masked_items)

    def predict(self, users: np.ndarray) -> torch.Tensor:
        latest = self.windows(users, self.length - 1)
        mask = np.full((len(users), 1), self._mask_token)
        return self.network(self.tensor(np.hstack([latest, mask])))


class _Network(nn.Module):
    """logits = LN(GELU(W h + b)) E' + c, where h is the last block's output and E holds the items' embeddings."""

    def __init__(self, n_items: int, mask_token: int, settings: BERT4Rec) -> None:
        super().__init__()
        width = settings.heads * settings.head_width
        self.mask_token = mask_token
        self.item = nn.Embedding(n_items + 2, width)  # padding, the items and the mask
        self.position = nn.Embedding(settings.length, width)
        self.norm = nn.LayerNorm(width)
        self.dropout = Dropout(settings.dropout)
        self.bias = nn.Parameter(torch.zeros(n_items))
        self.blocks = nn.ModuleList(_Block(width, settings.heads, settings.dropout) for _ in range(settings.blocks))
        self.head = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width))
        for name, weights in self.named_parameters():
            if weights.dim() > 1:
                nn.init.trunc_normal_(weights, std=0.02, a=-0.04, b=0.04)
            elif name.endswith("bias"):
                nn.init.zeros_(weights)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """Return a row of logits over the items for each position that holds the mask."""
        x = self.dropout(self.norm(self.item(windows) + self.position.weight))
        visible = (windows != PADDING)[:, None, None, :]
        for block in self.blocks:
            x = block(x, visible)
        at_masks = self.head(x[windows == self.mask_token])
        item_embeddings = self.item.weight[1:-1]
        return functional.linear(at_masks, item_embeddings, self.bias)


class _Block(nn.Module):
    """x = LN(x + attention(x)), and then x = LN(x + FFN(x))."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.dropout = Dropout(dropout)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)
        self.feed = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
        self.first_norm = nn.LayerNorm(width)
        self.second_norm = nn.LayerNorm(width)

    def forward(self, x: torch.Tensor, visible: torch.Tensor) -> torch.Tensor:
        key_value = self.key_value(x)
        attended = attention(self.query(x), key_value, visible, self.heads)
        x = self.first_norm(x + self.dropout(self.output(attended)))
        return self.second_norm(x + self.dropout(self.feed(x)))
