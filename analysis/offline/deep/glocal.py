"""GLocal-K: an autoencoder of each item's ratings with kernelised weights, and then a convolution of its input.

Han, Lim, Long, Burgstaller and Poon (2021), "GLocal-K: Global and local kernels for recommender systems".
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import nn
from torch.nn import functional

from analysis.errors import InputError
from analysis.offline.deep.training import VALIDATE_ONE_IN, BatchLoss, Deep
from analysis.offline.graph import Graph
from analysis.offline.ratings import Ratings

MOST_CELLS = 100_000_000  # of users by items
KERNEL_DIMENSIONS = 5


@dataclass
class GLocalK(Deep):
    """An epoch is a round of full-batch L-BFGS, started afresh. The first rounds train the autoencoder alone.

    loss = (squared errors on the known ratings + weight_penalty * sum W² + kernel_penalty * sum K²) / 2
    """

    predicts_ratings: ClassVar[bool] = True
    takes_new_ratings: ClassVar[bool] = False  # it sums its input, so more ratings would shift every prediction
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "authors": {"epochs": 90, "patience": 90},  # for MovieLens-100K
        "authors-douban": {
            "pretraining": 20,
            "epochs": 80,
            "patience": 80,
            "weight_penalty": 10,
            "kernel_penalty": 0.022,
            "scale": 2,
        },
        "authors-1m": {
            "pretraining": 100,
            "epochs": 160,
            "patience": 160,
            "weight_penalty": 70,
            "kernel_penalty": 0.018,
            "scale": 0.5,
        },
    }
    epochs: PositiveInt = 70
    patience: PositiveInt = 15
    pretraining: NonNegativeInt = 30  # epochs without the convolution
    iterations: PositiveInt = 5  # of L-BFGS in an epoch
    learning_rate: PositiveFloat = 1.0
    hidden: PositiveInt = 500  # units in each of the two hidden layers
    weight_penalty: NonNegativeFloat = 20
    kernel_penalty: NonNegativeFloat = 0.006
    scale: PositiveFloat = 1.0  # of the global kernel

    def __post_init__(self) -> None:
        if self.pretraining >= self.epochs:  # a short run still gets both stages
            self.pretraining = self.epochs // 2

    @property
    def early_epochs(self) -> int:
        # The convolution can undo what was learned, and take many rounds to win it back.
        return self.pretraining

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
        self.history = history
        items_by_users = history.matrix().T.astype(np.float32).toarray(order="C")
        self._ratings = self.tensor(items_by_users)
        self._predictions: torch.Tensor | None = None  # one pass makes them all, so they are kept until a change

    def validation_rows(self, train: Ratings, rng: np.random.Generator) -> np.ndarray:
        """Mark a random part of the ratings, since the model knows nothing of time."""
        return rng.permutation(len(train)) <= len(train) // VALIDATE_ONE_IN

    def make_optimiser(self) -> torch.optim.Optimizer:
        self._optimiser = torch.optim.LBFGS(
            self.network.parameters(),
            self.learning_rate,
            max_iter=self.iterations,
            max_eval=4 * self.iterations,
            history_size=10,
            line_search_fn="strong_wolfe",
        )
        return self._optimiser

    def losses(self, rng: np.random.Generator, epoch: int) -> Iterator[BatchLoss]:
        self.network.get_buffer("fine").fill_(epoch > self.pretraining)
        yield partial(self._loss, self.tensor(self.history.item), self.tensor(self.history.user))
        # The round is over. The next one starts without this one's estimate of the curvature.
        self._optimiser.state.clear()
        self._predictions = None

    def _loss(self, items: torch.Tensor, users: torch.Tensor) -> torch.Tensor:
        output = self.network(self._ratings)
        predicted = output.predictions[items, users]
        squared_errors = functional.mse_loss(predicted, self._ratings[items, users], reduction="sum")
        return squared_errors / 2 + output.penalty

    def predict(self, users: np.ndarray) -> torch.Tensor:
        if self._predictions is None:
            self._predictions = self.network(self._ratings).predictions
        return self._predictions[:, self.tensor(users)].T


class _Kernelised(NamedTuple):
    """A layer as it stands in one pass."""

    weight: torch.Tensor  # W, inputs by outputs
    kernel: torch.Tensor  # K
    product: torch.Tensor  # W * K, which is what the layer applies
    bias: torch.Tensor

    def apply(self, x: torch.Tensor) -> torch.Tensor:
        return torch.addmm(self.bias, x, self.product)


class _KernelLayer(nn.Module):
    """Weight W_ij is multiplied by K_ij = max(0, 1 - |u_i - v_j|²), for learned positions u and v of its two ends."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs)))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.u = nn.Parameter(1e-3 * torch.randn(inputs, KERNEL_DIMENSIONS))
        self.v = nn.Parameter(1e-3 * torch.randn(outputs, KERNEL_DIMENSIONS))

    def forward(self) -> _Kernelised:
        # 1 - |u - v|² = 1 - |u|² - |v|² + 2 u·v
        without_products = 1 - self.u.square().sum(dim=1, keepdim=True) - self.v.square().sum(dim=1)
        kernel = torch.addmm(without_products, self.u, self.v.T, alpha=2).relu()
        return _Kernelised(self.weight, kernel, self.weight * kernel, self.bias)


class _Output(NamedTuple):
    predictions: torch.Tensor  # items by users
    penalty: torch.Tensor


class _Network(nn.Module):
    """AE(R) in pretraining, and AE(ReLU(conv(R, G))) in fine-tuning.

    R is items by users, with 0 for unknown. The global kernel G is a learned function of the item means of AE(R).
    """

    def __init__(self, n_users: int, n_items: int, settings: GLocalK) -> None:
        super().__init__()
        self.weight_penalty = settings.weight_penalty
        self.kernel_penalty = settings.kernel_penalty
        self.scale = settings.scale
        self.layers = nn.ModuleList(
            [
                _KernelLayer(n_users, settings.hidden),
                _KernelLayer(settings.hidden, settings.hidden),
                _KernelLayer(settings.hidden, n_users),
            ]
        )
        self.to_kernel = nn.Parameter(nn.init.trunc_normal_(torch.empty(n_items, 9), std=0.1, a=-0.2, b=0.2))
        # Whether it is fine-tuning. As a buffer, this is saved and restored with the weights.
        self.register_buffer("fine", torch.tensor(False))

    def forward(self, ratings: torch.Tensor) -> _Output:
        layers = [layer() for layer in self.layers]
        first, second, decoder = layers

        def encode(x: torch.Tensor) -> torch.Tensor:
            return second.apply(first.apply(x).sigmoid()).sigmoid()

        hidden = encode(ratings)
        if self.fine:
            # The decoder is linear, so the means of its output need no full pass.
            item_means = hidden @ decoder.product.mean(dim=1) + decoder.bias.mean()
            global_kernel = (item_means @ self.to_kernel * self.scale).view(3, 3)
            hidden = encode(_convolve(ratings, global_kernel).relu())

        squared_weights = torch.stack([layer.weight.square().sum() for layer in layers]).sum()
        squared_kernels = torch.stack([layer.kernel.square().sum() for layer in layers]).sum()
        predictions = decoder.apply(hidden)
        penalty = (self.weight_penalty * squared_weights + self.kernel_penalty * squared_kernels) / 2
        return _Output(predictions, penalty)


def _convolve(ratings: torch.Tensor, kernel: torch.Tensor) -> torch.Tensor:
    """Do what conv2d does with a 3 by 3 kernel and zero padding, by adding each known rating to the cells around it.

    With one channel, PyTorch's own takes longer than all the rest of a pass.
    """
    padded_rows = ratings.shape[0] + 2
    padded_columns = ratings.shape[1] + 2
    item, user = ratings.nonzero(as_tuple=True)

    # The kernel's first row and column act on the cell below and to the right of a rating.
    shifts = torch.tensor([2, 1, 0], device=ratings.device)
    offsets = (shifts[:, None] * padded_columns + shifts).flatten()
    cells = (item * padded_columns + user)[:, None] + offsets
    contributions = ratings[item, user, None] * kernel.flatten()

    padded = ratings.new_zeros(padded_rows * padded_columns).index_add(0, cells.flatten(), contributions.flatten())
    return padded.view(padded_rows, padded_columns)[1:-1, 1:-1]
