"""The training loop that all deep models share: seeds, validation, early stopping and checkpoints."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from time import perf_counter
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from analysis.errors import InputError
from analysis.offline import accuracy
from analysis.offline.graph import Graph
from analysis.offline.ranking import rank_items
from analysis.offline.ratings import Ratings
from analysis.offline.splits import latest

Loss = Callable[[], torch.Tensor]  # of one batch; L-BFGS asks for it several times


@dataclass
class Deep:
    """A model supplies `build`, `losses` and `predict`."""

    predicts_ratings: ClassVar[bool] = False
    needs_times: ClassVar[bool] = False
    takes_new_ratings: ClassVar[bool] = True  # as input, once it is trained: those that it was validated on
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {}

    epochs: PositiveInt = 30  # at most
    patience: PositiveInt = 4  # epochs without a better validation score before training stops
    batch: PositiveInt = 256
    learning_rate: PositiveFloat = 1e-3
    seed: NonNegativeInt = 0
    device: str = "auto"

    def build(self, train: Ratings, graph: Graph | None) -> torch.nn.Module:
        raise NotImplementedError

    def losses(self, rng: np.random.Generator, epoch: int) -> Iterator[Loss]:
        """The batches of one epoch, from `self.history`."""
        raise NotImplementedError

    def predict(self, users: np.ndarray) -> torch.Tensor:
        raise NotImplementedError

    def remember(self, history: Ratings) -> None:
        """Take these ratings as what is known of the users."""
        self.history = history

    def make_optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.network.parameters(), self.learning_rate, fused=True)

    @property
    def early_epochs(self) -> int:
        """Of an earlier stage of training. Patience counts from the best epoch after them."""
        return 0

    def validation_rows(self, train: Ratings, rng: np.random.Generator) -> np.ndarray:
        return latest(train, 1 + np.diff(train.starts) // 40, rng)

    def validate(self, held: Ratings) -> float:
        """Higher is better: NDCG@10 over the whole catalogue, or minus the RMSE."""
        ranked = rank_items(self, self.history, held, accuracy.CUTOFF, 1)
        if self.predicts_ratings:
            scale = self.history.rating.min(), self.history.rating.max()
            return -float(np.sqrt(accuracy.squared_errors(ranked.predictions, held, scale).sum() / len(held)))
        return float(np.nanmean(accuracy.hits(ranked.lists, np.arange(len(held.users)), held)["ndcg@10"]))

    def check(self, ratings: Ratings, graph: Graph | None = None) -> None:
        if self.needs_times and ratings.time is None:
            raise InputError(
                f"{type(self).__name__} learns from the order of each user's ratings, and these have no usable times. "
                "Give ratings that all have times, or leave the model out."
            )
        if np.diff(ratings.starts).max() < 4:
            raise InputError(f"{type(self).__name__} needs users with at least four ratings. Leave the model out.")

    def tensor(self, values: np.ndarray) -> torch.Tensor:
        kind = torch.float32 if values.dtype.kind == "f" else torch.bool if values.dtype == bool else torch.int64
        return torch.as_tensor(values, dtype=kind, device=self._device)

    def batches(self, n: int, rng: np.random.Generator) -> list[np.ndarray]:
        return np.array_split(rng.permutation(n), range(self.batch, n, self.batch))

    def fit(self, train: Ratings) -> None:
        self.train_epochs(train)

    def score(self, users: np.ndarray) -> np.ndarray:
        self.network.eval()
        with torch.no_grad():
            return self.predict(users).cpu().numpy()

    def _choose_device(self) -> torch.device:
        name = ("cuda" if torch.cuda.is_available() else "cpu") if self.device == "auto" else self.device
        try:
            (probe := torch.zeros(1, device=name)).item()  # a device such as "meta" holds no values
            return probe.device
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"The device {name} cannot be used ({str(error)[:80]}). Set device=cpu.") from None

    def _epoch(self, optimiser: torch.optim.Optimizer, epoch: int) -> float:
        # An epoch's randomness depends on its number alone, so a resumed run equals an unbroken one.
        rng, seen = np.random.default_rng([self.seed, epoch]), []
        torch.manual_seed(int(rng.integers(2**31)))
        self.network.train()

        def backward(loss: Loss) -> torch.Tensor:
            optimiser.zero_grad()
            (value := loss()).backward()
            seen.append(value.detach())
            return value

        for loss in self.losses(rng, epoch):
            optimiser.step(lambda loss=loss: backward(loss))  # type: ignore[arg-type,misc]
        return float(torch.stack(seen).mean())

    def _checkpoint_name(self, train: Ratings, graph: Graph | None, every: int | None) -> str:
        """It changes with the data and the settings, but for those that only say when to stop."""
        settings = {key: value for key, value in asdict(self).items() if key not in ("epochs", "patience", "device")}
        digest = hashlib.sha256(repr((settings, every, len(train.users), len(train.items))).encode())
        for values in (
            train.pairs,
            train.rating,
            train.time,
            *((graph.head, graph.relation, graph.tail) if graph else ()),
        ):
            digest.update(b"" if values is None else values.tobytes())
        return f"{type(self).__name__}-{digest.hexdigest()[:16]}.pt"

    def train_epochs(
        self,
        train: Ratings,
        graph: Graph | None = None,
        checkpoints: Path | None = None,
        progress: Callable[[str], None] = lambda text: None,
        every: int | None = None,
        measure: Callable[[], dict[str, float]] = dict,
    ) -> pd.DataFrame:
        """Train, and keep the epoch that did best on a part of `train`. Gives a row per epoch.

        With `every`, all epochs are run, and what `measure` gives is recorded after every so many.
        """
        self.check(train, graph)
        held = self.validation_rows(train, np.random.default_rng(self.seed))
        validation, self._device = train.take(held), self._choose_device()
        torch.manual_seed(self.seed)
        self.network = self.build(train, graph).to(self._device)
        self.remember(train.take(~held))
        optimiser, best, log = self.make_optimiser(), {}, list[dict[str, float]]()
        path = checkpoints and checkpoints / self._checkpoint_name(train, graph, every)
        if path and (state := _load(path)) and len(state["log"]) <= self.epochs:
            self.network.load_state_dict(state["network"])
            optimiser.load_state_dict(state["optimiser"])
            best, log = state["best"], state["log"]
        for epoch in range(len(log) + 1, self.epochs + 1):
            if not every and (late := log[self.early_epochs :]) and epoch - _best_epoch(late) > self.patience:
                break
            start, loss = perf_counter(), self._epoch(optimiser, epoch)
            row = {"epoch": epoch, "loss": loss, "validation": self.validate(validation)}
            log.append(row | {"seconds": perf_counter() - start} | (measure() if every and not epoch % every else {}))
            if _best_epoch(log) == epoch:
                best = {name: values.clone() for name, values in self.network.state_dict().items()}
            if path:
                _save(
                    {
                        "network": self.network.state_dict(),
                        "optimiser": optimiser.state_dict(),
                        "best": best,
                        "log": log,
                    },
                    path,
                )
            kind = "RMSE" if self.predicts_ratings else "NDCG@10"
            progress(f"epoch {epoch}, validation {kind} {abs(row['validation']):.4f}")
        self.network.load_state_dict(best)
        self.remember(train if self.takes_new_ratings else self.history)
        return pd.DataFrame(log).assign(kept=lambda rows: rows["epoch"] == _best_epoch(log))


def _best_epoch(log: list[dict[str, float]]) -> int:
    return int(max(log, key=lambda row: row["validation"])["epoch"])


def _load(path: Path) -> dict[str, Any] | None:
    try:
        return torch.load(path, map_location="cpu", weights_only=True) if path.exists() else None  # runs no code
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError):
        raise InputError(f"{path} is damaged, or is no checkpoint of recstudy's. Delete it to train afresh.") from None


def _save(state: dict[str, Any], path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.save(state, path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)
    except (OSError, RuntimeError) as error:
        raise InputError(f"The checkpoint {path} cannot be written ({error}). Name another folder for it.") from None
