"""The protocol that every recommender follows, and the built-in ones by name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from pydantic import TypeAdapter, ValidationError

from analysis.errors import InputError, nearest, quote
from analysis.offline.ratings import Ratings
from analysis.readers.toml import read_toml


class Recommender(Protocol):
    """One with `predicts_ratings = True` also gets an RMSE."""

    def fit(self, train: Ratings) -> object: ...

    def score(self, users: np.ndarray) -> np.ndarray:
        """These users, by their numbers, by all items. Higher is better."""


# Each is a dataclass whose fields are its settings. Its module loads when it is asked for.
BUILT_IN = {
    "popular": "simple.Popular",
    "sc": "simple.ShiftConsistent",
    "uc": "simple.UnitConsistent",
    "pure-svd": "factors.PureSVD",
    "als": "factors.ALS",
    "funk-svd": "compiled.FunkSVD",
    "user-knn": "compiled.UserKNN",
    "ncf": "deep.ncf.NeuMF",
    "bert4rec": "deep.sequences.BERT4Rec",
    "sse-pt": "deep.sequences.SSEPT",
    "glocal-k": "deep.glocal.GLocalK",
    "ripplenet": "deep.ripple.RippleNet",
}
DEFAULT = ("popular", "sc", "uc", "pure-svd", "funk-svd", "als")

Models = str | Sequence[str] | Mapping[str, str | Recommender]


def _class(name: str) -> Any:
    if name not in BUILT_IN:
        raise InputError(f"{quote(name)} is not a model. {nearest(name, BUILT_IN)}")
    module, _, title = BUILT_IN[name].rpartition(".")
    if module.startswith("deep") and not find_spec("torch"):
        raise InputError(f'{name} needs PyTorch, which is in the extra "deep". Install it: pip install ".[deep]"')
    return getattr(import_module(f"analysis.offline.{module}"), title)


def _make(text: str, shared: Mapping[str, Any], stored: Mapping[str, Any]) -> Recommender:
    name, *pieces = re.split(r"\s*[:,]\s*", text.strip())
    kind = _class(name := name.lower())
    known = [field.name for field in fields(kind) if field.init]
    given = {key.replace("-", "_"): value for key, value in stored.get(name, {}).items()}
    common = {key: value for key, value in shared.items() if key in known and value is not None}
    own = {key.strip().replace("-", "_"): value.strip() for key, _, value in (p.partition("=") for p in pieces)}
    presets = getattr(kind, "PRESETS", {})
    if (preset := str(own.pop("preset", given.pop("preset", "")))) and preset not in presets:
        raise InputError(f"{name} has no preset {quote(preset)}. {nearest(preset, presets)}")
    for key in given | own:
        if key not in known:
            raise InputError(f"{name} has no setting {quote(key)}. {nearest(key, known)}")
    try:
        model = TypeAdapter(kind).validate_python(presets.get(preset, {}) | given | common | own)
    except ValidationError as error:
        problem = error.errors()[0]
        rule = problem["msg"].replace("Input", "it").removeprefix("Value error, ")
        raise InputError(f"{name}, {'.'.join(map(str, problem['loc'][:1])) or 'settings'}: {rule}.") from None
    for key in known:
        if isinstance(value := getattr(model, key), int | float) and not abs(value) < 2**63:
            raise InputError(f"{name}, {key}: it is too large to compute with. Give a smaller number.")
    return model


def read_model_settings(path: Path) -> dict[str, Any]:
    stored = read_toml(path)
    for name, settings in stored.items():
        if name not in BUILT_IN or not isinstance(settings, dict):
            raise InputError(f"{path.name}: {quote(name)} is no [model] table. {nearest(name, BUILT_IN)}")
    return stored


def make_models(models: Models, stored: Mapping[str, Any], **shared: Any) -> dict[str, Recommender]:
    """Models by the names in their tables. A name's own settings win over `shared` ones, and those over `stored`."""
    if isinstance(models, str):  # a comma before key=value goes on with the same model
        models = re.split(r",(?!\s*[\w-]+\s*=)", models)
    named = models if isinstance(models, Mapping) else {text.strip(): text for text in models if text.strip()}
    return {name: _make(model, shared, stored) if isinstance(model, str) else model for name, model in named.items()}
