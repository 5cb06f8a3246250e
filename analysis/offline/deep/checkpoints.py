"""The state of a training run, and the file from which an interrupted run goes on."""

import hashlib
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

import torch

from analysis.errors import InputError
from analysis.offline.graph import Graph
from analysis.offline.ratings import Ratings


class Checkpoint(TypedDict):
    """A plain dictionary, which PyTorch can load without running code."""

    network: dict[str, torch.Tensor]  # the weights after the latest epoch
    optimiser: dict[str, Any]
    best: dict[str, torch.Tensor]  # the weights after the best epoch so far
    log: list[dict[str, float]]  # a row for each epoch


def checkpoint_name(
    model_name: str, settings: Mapping[str, Any], train: Ratings, graph: Graph | None, every: int | None
) -> str:
    """Name the file after the data and the settings, so that no other run can go on from it."""
    # These leave each epoch's result as it is, so a longer run can go on from a shorter one.
    decisive = {key: value for key, value in settings.items() if key not in ("epochs", "patience", "device")}
    digest = hashlib.sha256(repr((decisive, every, len(train.users), len(train.items))).encode())
    arrays = [train.pairs, train.rating]
    if train.time is not None:
        arrays.append(train.time)
    if graph is not None:
        arrays += [graph.head, graph.relation, graph.tail]
    for array in arrays:
        digest.update(array.tobytes())
    return f"{model_name}-{digest.hexdigest()[:16]}.pt"


def load_checkpoint(path: Path) -> Checkpoint | None:
    """Load the checkpoint if there is one. `weights_only` keeps a file from running code."""
    try:
        if not path.exists():
            return None
        return torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError):
        raise InputError(f"{path} is damaged, or is no checkpoint of recstudy's. Delete it to train afresh.") from None


def save_checkpoint(checkpoint: Checkpoint, path: Path) -> None:
    """Write the file under another name first, so that an interruption leaves the last one whole."""
    unfinished = path.with_suffix(".part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.save(checkpoint, unfinished)
        unfinished.replace(path)
    except (OSError, RuntimeError) as error:
        raise InputError(f"The checkpoint {path} cannot be written ({error}). Name another folder for it.") from None
