"""What several deep models are made of: negative samples, and the transformer block."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from analysis.offline.ratings import Ratings


def unseen_items(history: Ratings, users: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each entry of `users`, an item drawn evenly from those that the user has not rated."""
    n, sizes = len(history.items), np.diff(history.starts)
    # Draw k, and find the k-th unrated item: it lies above each rated one that has at most k unrated ones below it.
    k = rng.integers((n - sizes[users]).clip(1))
    below = history.pairs - (np.arange(len(history)) - history.starts[history.user])
    passed = np.searchsorted(below, users.astype(np.int64) * n + k, "right") - history.starts[users]
    return (k + passed).clip(max=n - 1)


def drop(x: torch.Tensor, share: float, training: bool) -> torch.Tensor:
    """Dropout. PyTorch's own draws a slow Bernoulli variable on a CPU, which takes a third of an epoch."""
    if not training or not share:
        return x
    return x * (torch.rand_like(x) >= share) * (1 / (1 - share))


class Block(nn.Module):
    """Self-attention, then a feed-forward layer, each with a residual connection.

    BERT4Rec's normalises after each sum. SSE-PT's is causal: it normalises before, but for the keys and values, adds
    to the normalised input, has no output projection, and uses ReLU.
    """

    def __init__(self, width: int, heads: int, hidden: int, dropout: float, causal: bool) -> None:
        super().__init__()
        self.heads, self.dropout, self.causal = heads, dropout, causal
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.output = nn.Identity() if causal else nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.Linear(width, hidden), nn.ReLU() if causal else nn.GELU(), nn.Linear(hidden, width)
        )
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x: torch.Tensor, visible: torch.Tensor) -> torch.Tensor:
        """`visible` is sequences by 1 by queries (or 1) by keys."""
        key, value = self.key_value(x).chunk(2, dim=-1)
        x = self.first_norm(x) if self.causal else x
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in (self.query(x), key, value)
        )
        attended = functional.scaled_dot_product_attention(query, key, value, visible).transpose(1, 2).flatten(2)
        x = x + drop(self.output(attended), self.dropout, self.training)
        x = self.second_norm(x) if self.causal else self.first_norm(x)
        x = x + drop(self.feed(x), self.dropout, self.training)
        return x if self.causal else self.second_norm(x)
