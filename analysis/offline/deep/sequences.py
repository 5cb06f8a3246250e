"""What the two transformers share: windows of each user's history in order of time, and the layers of a block.

In a window, item i is the token i + 1. The token 0 is padding, which stands on the left.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import nn
from torch.nn import functional

from analysis.offline.deep.training import Deep
from analysis.offline.ratings import Ratings

PADDING = 0

Share = Annotated[float, Field(ge=0, lt=1)]


@dataclass
class Sequential(Deep):
    """A model that reads each user's items in order of time."""

    needs_times: ClassVar[bool] = True
    length: Annotated[int, Field(ge=2, le=2000)] = 50  # of a window
    blocks: PositiveInt = 2
    dropout: Share = 0.2

    def remember(self, history: Ratings) -> None:
        self.history = history
        # All tokens, by user and then from the earliest to the latest.
        self._timeline = np.zeros(len(history), np.int64)
        latest_position = history.starts[history.user + 1] - 1
        self._timeline[latest_position - history.age] = history.item + 1

    def windows(self, users: np.ndarray, length: int, skipped: np.ndarray | int = 0) -> np.ndarray:
        """Return each user's last `length` tokens, once the `skipped` latest ones are set aside."""
        starts = self.history.starts
        ends = starts[users + 1] - skipped
        positions = ends[:, None] + np.arange(-length, 0)
        own = positions >= starts[users, None]
        return np.where(own, self._timeline[positions.clip(min=0)], PADDING)

    def training_windows(
        self, rng: np.random.Generator, length: int, stride: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield shuffled batches of users and their windows, which go back through each history in strides."""
        sizes = np.diff(self.history.starts)
        earlier_windows = np.ceil((sizes - length).clip(min=0) / stride).astype(int)
        windows_per_user = np.where(sizes > 1, 1 + earlier_windows, 0)
        users = np.repeat(np.arange(len(sizes)), windows_per_user)
        first_window = windows_per_user.cumsum() - windows_per_user
        strides_back = np.arange(len(users)) - first_window[users]

        # All windows but a user's latest move by up to half a stride in each epoch. Each keeps at least two items.
        shift = rng.integers(stride, size=len(sizes)) // 2
        most_skipped = (sizes[users] - 2).clip(min=0)
        skipped = np.clip(strides_back * stride - shift[users], 0, most_skipped)

        order = rng.permutation(len(users))
        for start in range(0, len(order), self.batch):
            batch = order[start : start + self.batch]
            yield users[batch], self.windows(users[batch], length, skipped[batch])


class Dropout(nn.Module):
    """PyTorch's own dropout draws Bernoulli variables, which on a CPU takes a third of an epoch."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not self.training or self.share == 0:
            return x
        kept = torch.rand_like(x) >= self.share
        return x * kept * (1 / (1 - self.share))


def attention(query: torch.Tensor, key_value: torch.Tensor, visible: torch.Tensor, heads: int) -> torch.Tensor:
    """Compute softmax(Q K' / sqrt(d)) V in each head of width d, and join the heads (Vaswani et al., 2017).

    `query` is windows by positions by width, and `key_value` holds the keys and the values side by side. `visible`
    says which keys a query may attend to, and is windows by 1 by queries (or 1) by keys.
    """

    def by_head(x: torch.Tensor) -> torch.Tensor:
        return x.unflatten(-1, (heads, -1)).transpose(1, 2)

    key, value = key_value.chunk(2, dim=-1)
    attended = functional.scaled_dot_product_attention(by_head(query), by_head(key), by_head(value), visible)
    return attended.transpose(1, 2).flatten(2)
