"""The training loop that all deep models share: seeds, validation and early stopping."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from analysis.errors import InputError
from analysis.offline import accuracy
from analysis.offline.deep.checkpoints import Checkpoint, checkpoint_name, load_checkpoint, save_checkpoint
from analysis.offline.graph import Graph
from analysis.offline.ranking import rank_items
from analysis.offline.ratings import Ratings
from analysis.offline.splits import latest

VALIDATE_ONE_IN = 40  # training ratings

BatchLoss = Callable[[], torch.Tensor]  # a function, since L-BFGS evaluates one batch's loss several times
Log = list[dict[str, float]]  # a row for each epoch


@dataclass
class Deep:
    """What the deep models share. It follows `models.TrainsWithValidation`.

    A model supplies `build`, `losses` and `predict`, and may replace the methods that come after them.
    """

    predicts_ratings: ClassVar[bool] = False
    needs_times: ClassVar[bool] = False
    # Whether the ratings that validated the model join the users' histories once it is trained.
    takes_new_ratings: ClassVar[bool] = True
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {}

    epochs: PositiveInt = 30  # at most
    patience: PositiveInt = 4  # epochs without a better validation score before training stops
    batch: PositiveInt = 256
    learning_rate: PositiveFloat = 1e-3
    seed: NonNegativeInt = 0
    device: str = "auto"

    def build(self, train: Ratings, graph: Graph | None) -> torch.nn.Module:
        """Make the untrained network, which becomes `self.network`."""
        raise NotImplementedError

    def losses(self, rng: np.random.Generator, epoch: int) -> Iterator[BatchLoss]:
        """Yield the loss of each batch of one epoch, from `self.history`."""
        raise NotImplementedError

    def predict(self, users: np.ndarray) -> torch.Tensor:
        """Score all items (columns) for these users (rows)."""
        raise NotImplementedError

    def remember(self, history: Ratings) -> None:
        """Take these ratings as what is known of the users."""
        self.history = history

    def make_optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.network.parameters(), self.learning_rate, fused=True)

    @property
    def early_epochs(self) -> int:
        """The number of epochs in a first stage of training. Patience counts from the best epoch after them."""
        return 0

    def validation_rows(self, train: Ratings, rng: np.random.Generator) -> np.ndarray:
        """Mark the training ratings that validate: each user's latest."""
        ratings_per_user = np.diff(train.starts)
        return latest(train, 1 + ratings_per_user // VALIDATE_ONE_IN, rng)

    def check(self, ratings: Ratings, graph: Graph | None = None) -> None:
        """Refuse data that the model cannot learn from."""
        name = type(self).__name__
        if self.needs_times and ratings.time is None:
            raise InputError(
                f"{name} learns from the order of each user's ratings, and these have no usable times. "
                "Give ratings that all have times, or leave the model out."
            )
        if np.diff(ratings.starts).max() < 4:
            raise InputError(f"{name} needs users with at least four ratings. Leave the model out.")

    def fit(self, train: Ratings) -> None:
        self.train_epochs(train)

    def score(self, users: np.ndarray) -> np.ndarray:
        self.network.eval()
        with torch.no_grad():
            return self.predict(users).cpu().numpy()

    def train_epochs(
        self,
        train: Ratings,
        graph: Graph | None = None,
        checkpoints: Path | None = None,
        progress: Callable[[str], None] = lambda text: None,
        every: int | None = None,
        measure: Callable[[], dict[str, float]] = dict,
    ) -> pd.DataFrame:
        """Train, and keep the epoch that did best on the validation ratings.

        Parameters
        ----------
        train
            The training ratings. Those that `validation_rows` marks are set aside.
        graph
            The knowledge graph, for a model that needs one.
        checkpoints
            A folder in which the run is saved after each epoch, and from which it goes on.
        progress
            It is told of each epoch.
        every, measure
            With `every`, training never stops early, and what `measure` returns is logged after every so many epochs.

        Returns
        -------
        A row for each epoch: epoch, loss, validation, seconds, what was measured, and whether the epoch was kept.
        """
        self.check(train, graph)
        self._device = _usable_device(self.device)
        validates = self.validation_rows(train, np.random.default_rng(self.seed))
        validation = train.take(validates)

        torch.manual_seed(self.seed)
        self.network = self.build(train, graph).to(self._device)
        self.remember(train.take(~validates))
        optimiser = self.make_optimiser()
        best_weights: dict[str, torch.Tensor] = {}
        log: Log = []

        path = None
        if checkpoints is not None:
            path = checkpoints / checkpoint_name(type(self).__name__, asdict(self), train, graph, every)
            saved = load_checkpoint(path)
            if saved and len(saved["log"]) <= self.epochs:
                self.network.load_state_dict(saved["network"])
                optimiser.load_state_dict(saved["optimiser"])
                best_weights = saved["best"]
                log = saved["log"]

        for epoch in range(len(log) + 1, self.epochs + 1):
            if not every and self._out_of_patience(log):
                break
            start = perf_counter()
            loss = self._run_epoch(optimiser, epoch)
            score = self._validation_score(validation)
            row = {"epoch": epoch, "loss": loss, "validation": score, "seconds": perf_counter() - start}
            if every and epoch % every == 0:
                row |= measure()
            log.append(row)

            weights = self.network.state_dict()
            if _best_epoch(log) == epoch:
                best_weights = {name: values.clone() for name, values in weights.items()}
            if path is not None:
                state = Checkpoint(network=weights, optimiser=optimiser.state_dict(), best=best_weights, log=log)
                save_checkpoint(state, path)
            metric = "RMSE" if self.predicts_ratings else "NDCG@10"
            progress(f"epoch {epoch}, validation {metric} {abs(score):.4f}")

        self.network.load_state_dict(best_weights)
        self.remember(train if self.takes_new_ratings else self.history)
        table = pd.DataFrame(log)
        return table.assign(kept=table["epoch"] == _best_epoch(log))

    def tensor(self, values: np.ndarray) -> torch.Tensor:
        """Put real numbers or integers on the model's device."""
        dtype = torch.float32 if values.dtype.kind == "f" else torch.int64
        return torch.as_tensor(values, dtype=dtype, device=self._device)

    def _run_epoch(self, optimiser: torch.optim.Optimizer, epoch: int) -> float:
        """Take a step for each batch, and return the mean loss."""
        # An epoch's randomness depends on its number alone, so a resumed run equals an unbroken one.
        rng = np.random.default_rng([self.seed, epoch])
        torch.manual_seed(int(rng.integers(2**31)))
        self.network.train()
        losses = []

        def loss_with_gradient(batch_loss: BatchLoss) -> Any:
            optimiser.zero_grad()
            loss = batch_loss()
            loss.backward()
            losses.append(loss.detach())
            return loss

        for batch_loss in self.losses(rng, epoch):
            optimiser.step(partial(loss_with_gradient, batch_loss))
        return float(torch.stack(losses).mean())

    def _validation_score(self, validation: Ratings) -> float:
        """Higher is better: minus the RMSE, or NDCG@10 over the whole catalogue with any validation rating as a hit."""
        ranked = rank_items(self, self.history, validation, accuracy.CUTOFF, 1)
        if self.predicts_ratings:
            scale = (self.history.rating.min(), self.history.rating.max())
            squared_errors = accuracy.squared_errors(ranked.predictions, validation, scale)
            return -float(np.sqrt(squared_errors.sum() / len(validation)))
        everyone = np.arange(len(validation.users))
        return float(np.nanmean(accuracy.hits(ranked.lists, everyone, validation)["ndcg@10"]))

    def _out_of_patience(self, log: Log) -> bool:
        last_stage = log[self.early_epochs :]
        if not last_stage:
            return False
        return len(log) - _best_epoch(last_stage) >= self.patience


def _best_epoch(log: Log) -> int:
    best_row = max(log, key=lambda row: row["validation"])
    return int(best_row["epoch"])


def _usable_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        probe = torch.zeros(1, device=name)
        probe.item()  # a device such as "meta" holds no values
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"The device {name} cannot be used ({str(error)[:80]}). Set device=cpu.") from None
    return probe.device
