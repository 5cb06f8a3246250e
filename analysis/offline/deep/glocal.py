"""GLocal-K (Han et al., 2021): an autoencoder of each item's ratings with kernelised weights, then a convolution."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import nn
from torch.nn import functional

from analysis.errors import InputError
from analysis.offline.deep.training import Deep, Loss
from analysis.offline.graph import Graph
from analysis.offline.ratings import Ratings

MOST_CELLS = 100_000_000


class _KernelLayer(nn.Module):
    """Each weight is multiplied by max(0, 1 - |u - v|²), for learned places u and v of its two ends."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight, self.bias = (
            nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs))),
            nn.Parameter(torch.zeros(outputs)),
        )
        self.u, self.v = (nn.Parameter(1e-3 * torch.randn(n, 5)) for n in (inputs, outputs))

    def forward(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The weights, and the kernel."""
        kernel = torch.addmm(
            1 - self.u.square().sum(1, True) - self.v.square().sum(1), self.u, self.v.T, alpha=2
        ).relu()
        return self.weight * kernel, kernel


class _Network(nn.Module):
    def __init__(self, users: int, items: int, model: "GLocalK") -> None:
        super().__init__()
        self.penalties, self.scale = (model.weight_penalty, model.kernel_penalty), model.scale
        self.layers = nn.ModuleList(
            _KernelLayer(*sizes) for sizes in pairwise([users, model.hidden, model.hidden, users])
        )
        self.to_kernel = nn.Parameter(nn.init.trunc_normal_(torch.empty(items, 9), std=0.1, a=-0.2, b=0.2))
        self.register_buffer("fine", torch.tensor(False))

    def forward(self, ratings: torch.Tensor) -> tuple[torch.Tensor, Any]:
        """From items by users, with 0 for unknown, to the same filled in; and the penalty."""
        layers: list[Any] = list(self.layers)
        weights, kernels = zip(*(layer() for layer in layers), strict=True)

        def encode(x: torch.Tensor) -> torch.Tensor:
            for layer, weight in zip(layers[:2], weights, strict=False):
                x = torch.addmm(layer.bias, x, weight).sigmoid()
            return x

        hidden = encode(ratings)
        if self.fine:  # the items' mean predictions give one 3 by 3 kernel, which is run over the ratings
            means = hidden @ weights[2].mean(dim=1) + layers[2].bias.mean()
            kernel = (means @ self.to_kernel * self.scale).view(3, 3)
            hidden = encode(_convolve(ratings, kernel).relu())
        squares = sum(layer.weight.square().sum() for layer in layers), sum(kernel.square().sum() for kernel in kernels)
        return torch.addmm(layers[2].bias, hidden, weights[2]), (
            self.penalties[0] * squares[0] + self.penalties[1] * squares[1]
        ) / 2


def _convolve(ratings: torch.Tensor, kernel: torch.Tensor) -> torch.Tensor:
    """conv2d with zero padding, on the known ratings alone: with one channel, PyTorch's takes longer than all else."""
    item, user = ratings.nonzero(as_tuple=True)
    rows, columns = ratings.shape[0] + 2, ratings.shape[1] + 2
    steps = torch.arange(2, -1, -1, device=ratings.device)
    places = (item * columns + user)[:, None] + (steps[:, None] * columns + steps).flatten()
    spread = ratings.new_zeros(rows * columns).index_add(
        0, places.flatten(), (ratings[item, user, None] * kernel.flatten()).flatten()
    )
    return spread.view(rows, columns)[1:-1, 1:-1]


@dataclass
class GLocalK(Deep):
    """An epoch is a round of full-batch L-BFGS, started afresh. The first rounds train the autoencoder alone."""

    predicts_ratings: ClassVar[bool] = True
    takes_new_ratings: ClassVar[bool] = False  # it sums its input, so more ratings would shift every prediction
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "authors": {"epochs": 90, "patience": 90},  # for MovieLens-100K
        "authors-douban": {"pretraining": 20, "epochs": 80, "patience": 80}
        | {"weight_penalty": 10, "kernel_penalty": 0.022, "scale": 2},
        "authors-1m": {"pretraining": 100, "epochs": 160, "patience": 160}
        | {"weight_penalty": 70, "kernel_penalty": 0.018, "scale": 0.5},
    }
    epochs: PositiveInt = 70
    patience: PositiveInt = 15
    pretraining: NonNegativeInt = 30
    iterations: PositiveInt = 5
    learning_rate: PositiveFloat = 1.0
    hidden: PositiveInt = 500
    weight_penalty: NonNegativeFloat = 20
    kernel_penalty: NonNegativeFloat = 0.006
    scale: PositiveFloat = 1.0

    def __post_init__(self) -> None:
        if self.pretraining >= self.epochs:  # a short run still gets both stages
            self.pretraining = self.epochs // 2

    def check(self, ratings: Ratings, graph: Graph | None = None) -> None:
        super().check(ratings)
        if len(ratings.users) * len(ratings.items) > MOST_CELLS:
            raise InputError(
                f"glocal-k holds all users by all items, up to {MOST_CELLS:,} cells. Use a part of the data."
            )
        if ratings.rating.min() <= 0:
            raise InputError("glocal-k takes 0 for no rating, so it needs ratings above zero. Add a constant to them.")

    def build(self, train: Ratings, graph: Graph | None) -> nn.Module:
        return _Network(len(train.users), len(train.items), self)

    def remember(self, history: Ratings) -> None:
        self.history, self._filled = history, None
        self._ratings = self.tensor(history.matrix().T.astype(np.float32).toarray(order="C"))

    def validation_rows(self, train: Ratings, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(len(train)) <= len(train) // 40

    def make_optimiser(self) -> torch.optim.Optimizer:
        settings = {"max_iter": self.iterations, "max_eval": 4 * self.iterations, "line_search_fn": "strong_wolfe"}
        self._optimiser = torch.optim.LBFGS(self.network.parameters(), self.learning_rate, history_size=10, **settings)  # type: ignore[arg-type]
        return self._optimiser

    @property
    def early_epochs(self) -> int:
        return self.pretraining  # the convolution can undo what was learned, and take many rounds to win it back

    def losses(self, rng: np.random.Generator, epoch: int) -> Iterator[Loss]:
        self.network.get_buffer("fine").fill_(epoch > self.pretraining)
        yield partial(self._loss, self.tensor(self.history.item), self.tensor(self.history.user))
        self._optimiser.state.clear()
        self._filled = None

    def _loss(self, items: torch.Tensor, users: torch.Tensor) -> torch.Tensor:
        filled, penalty = self.network(self._ratings)
        return functional.mse_loss(filled[items, users], self._ratings[items, users], reduction="sum") / 2 + penalty

    def predict(self, users: np.ndarray) -> torch.Tensor:
        if self._filled is None:
            self._filled = self.network(self._ratings)[0]
        return self._filled[:, self.tensor(users)].T
