"""The protocols that recommenders follow, and the built-in ones by name."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from analysis.errors import InputError, nearest, quote
from analysis.offline.graph import Graph
from analysis.offline.ratings import Ratings
from analysis.readers.toml import read_toml


class Recommender(Protocol):
    """What every model does. One with `predicts_ratings = True` also gets an RMSE."""

    def fit(self, train: Ratings) -> object:
        """Learn from these ratings."""

    def score(self, users: np.ndarray) -> np.ndarray:
        """Score all items (columns) for these users (rows), who are given by their numbers. Higher is better."""


@runtime_checkable
class ChecksRatings(Protocol):
    """A model that can tell, before any training, that it cannot use some ratings."""

    def check(self, ratings: Ratings) -> None:
        """Raise an InputError if the ratings do not suit the model."""


@runtime_checkable
class TrainsWithValidation(Recommender, Protocol):
    """A model that trains by epochs, and keeps the one that does best on a part of the training ratings.

    It uses every core itself and seeds the whole process, so two of them must not train at once in one process.
    """

    @property
    def early_epochs(self) -> int:
        """The number of epochs in the first of two stages of training, or 0 if there is one stage."""

    def check(self, ratings: Ratings, graph: Graph | None = None) -> None:
        """Raise an InputError if the ratings or the knowledge graph do not suit the model."""

    def train_epochs(
        self,
        train: Ratings,
        graph: Graph | None = None,
        checkpoints: Path | None = None,
        progress: Callable[[str], None] = ...,
        every: int | None = None,
        measure: Callable[[], dict[str, float]] = ...,
    ) -> pd.DataFrame:
        """Train in place of `fit`, and return a row for each epoch: epoch, loss, validation, seconds and kept."""


@dataclass(frozen=True)
class BuiltIn:
    """A model's class is a dataclass whose fields are its settings. It is imported only when it is asked for."""

    module: str  # below analysis.offline
    class_name: str
    summary: str  # a sentence for the report, without its full stop


BUILT_IN = {
    "popular": BuiltIn(
        "recommenders.popular",
        "Popular",
        "The popularity baseline ranks items by their number of ratings, in the same order for everyone",
    ),
    "sc": BuiltIn(
        "recommenders.consistent",
        "ShiftConsistent",
        "Shift-consistent completion predicts a rating as the sum of a user's effect and an item's",
    ),
    "uc": BuiltIn(
        "recommenders.consistent",
        "UnitConsistent",
        "Unit-consistent completion predicts a rating as the product of a user's effect and an item's",
    ),
    "pure-svd": BuiltIn(
        "recommenders.pure_svd",
        "PureSVD",
        "PureSVD (Cremonesi et al., 2010) ranks items by a truncated singular value decomposition of the ratings, "
        "with unknown ratings as zero",
    ),
    "als": BuiltIn(
        "recommenders.als",
        "ALS",
        "Biased matrix factorisation predicts ratings, and is fitted by alternating least squares (Zhou et al., 2008)",
    ),
    "funk-svd": BuiltIn(
        "recommenders.funk_svd",
        "FunkSVD",
        "Funk SVD (Koren et al., 2009) predicts ratings by biased matrix factorisation, and is fitted by stochastic "
        "gradient descent",
    ),
    "user-knn": BuiltIn(
        "recommenders.user_knn",
        "UserKNN",
        "User-based nearest neighbours, as in Surprise (Hug, 2020), predicts a rating as the weighted mean of those "
        "given by the most similar users",
    ),
    "item-knn": BuiltIn(
        "recommenders.item_knn",
        "ItemKNN",
        "Item-based nearest neighbours (Deshpande & Karypis, 2004) ranks items by the sum of their cosine "
        "similarities to those in a user's history",
    ),
    "ease": BuiltIn(
        "recommenders.ease",
        "EASE",
        "EASE (Steck, 2019) ranks items by a ridge regression of each item's interactions on those of all the others",
    ),
    "implicit-als": BuiltIn(
        "recommenders.implicit_als",
        "ImplicitALS",
        "Implicit ALS (Hu et al., 2008) ranks items by a matrix factorisation of who interacted with what, in which "
        "the observed pairs weigh more than the rest",
    ),
    "ncf": BuiltIn(
        "deep.ncf",
        "NeuMF",
        "Neural collaborative filtering (NeuMF; He et al., 2017) joins a matrix factorisation and a perceptron to "
        "predict which items a user rates",
    ),
    "bert4rec": BuiltIn(
        "deep.bert4rec",
        "BERT4Rec",
        "BERT4Rec (Sun et al., 2019) is a transformer that learns to fill in masked items of a user's history, and "
        "recommends by filling in the next one",
    ),
    "sse-pt": BuiltIn(
        "deep.ssept",
        "SSEPT",
        "SSE-PT (Wu et al., 2020) is a personalised transformer that predicts a user's next item from the earlier ones",
    ),
    "glocal-k": BuiltIn(
        "deep.glocal",
        "GLocalK",
        "GLocal-K (Han et al., 2021) predicts ratings with an autoencoder that has local kernels and a global "
        "convolution",
    ),
    "ripplenet": BuiltIn(
        "deep.ripple",
        "RippleNet",
        "RippleNet (Wang et al., 2018) follows the links of a knowledge graph outwards from the items in a user's "
        "history",
    ),
}
DEFAULT = ("popular", "sc", "uc", "pure-svd", "funk-svd", "als")
DEFAULT_WITHOUT_RATINGS = ("popular", "pure-svd", "item-knn", "ease")

Models = str | Sequence[str] | Mapping[str, str | Recommender]


def predicts_ratings(model: Recommender) -> bool:
    """Say whether the model's scores are on the scale of the ratings, and so can have an RMSE."""
    return bool(getattr(model, "predicts_ratings", False))


def check_suitable(models: Mapping[str, Recommender], ratings: Ratings, graph: Graph | None) -> None:
    """Refuse, before any training, a model that these data would stop."""
    for name, model in models.items():
        if ratings.implicit and predicts_ratings(model):
            raise InputError(
                f"{name} predicts ratings, and the data have none that differ, so all its scores would tie. "
                f"Choose `models` that rank interactions, such as {', '.join(DEFAULT_WITHOUT_RATINGS)}."
            )
        if isinstance(model, TrainsWithValidation):
            model.check(ratings, graph)
        elif isinstance(model, ChecksRatings):
            model.check(ratings)


def settings_of(model: Recommender) -> dict[str, int | float | str]:
    """Return the fields of a dataclass that hold a number or a text. Other models declare no settings."""
    if not is_dataclass(model):
        return {}
    values = {field.name: getattr(model, field.name, None) for field in fields(model)}
    return {name: value for name, value in values.items() if isinstance(value, int | float | str)}


def describe(model: Recommender) -> str:
    """Say in a sentence or two what the model is, where it comes from and how it was set."""
    kind = type(model)
    for entry in BUILT_IN.values():
        if kind.__module__ == f"analysis.offline.{entry.module}" and kind.__name__ == entry.class_name:
            break
    else:
        return f"This model was supplied by the researcher, as the Python class {kind.__name__}."

    settings = settings_of(model)
    for name in ("seed", "device", "max_items"):  # these belong to a run, not to the model
        settings.pop(name, None)
    if "fraction" in settings:  # PureSVD takes it in place of a number of factors
        del settings["factors"]
    if not settings:
        return f"{entry.summary}."
    assignments = [f"{name.replace('_', ' ')} = {value}" for name, value in settings.items()]
    return f"{entry.summary}. It was run with {', '.join(assignments)}."


def make_models(models: Models, stored: Mapping[str, Any], **shared: Any) -> dict[str, Recommender]:
    """Make the models, under the names that they will have in tables.

    Parameters
    ----------
    models
        Texts such as "als:factors=64", or a mapping from names to such texts or to finished models.
    stored
        Each built-in model's settings, as `read_model_settings` gives them.
    shared
        Settings for every model that has them, such as the seed. They win over `stored`, and a text's own win over
        both.
    """
    if isinstance(models, str):
        # A comma before key=value goes on with the same model.
        models = re.split(r",(?!\s*[\w-]+\s*=)", models)
    if not isinstance(models, Mapping):
        models = {text.strip(): text for text in models if text.strip()}
    return {name: _make(model, shared, stored) if isinstance(model, str) else model for name, model in models.items()}


def read_model_settings(path: Path) -> dict[str, Any]:
    """Read a TOML file that has a table of settings for each model."""
    stored = read_toml(path)
    for name, settings in stored.items():
        if name not in BUILT_IN or not isinstance(settings, dict):
            raise InputError(f"{path.name}: {quote(name)} is no [model] table. {nearest(name, BUILT_IN)}")
    return stored


def _make(text: str, shared: Mapping[str, Any], stored: Mapping[str, Any]) -> Recommender:
    name, own = _parse(text)
    kind = _import_class(name)
    known = [field.name for field in fields(kind) if field.init]
    from_file = {key.replace("-", "_"): value for key, value in stored.get(name, {}).items()}
    common = {key: value for key, value in shared.items() if key in known and value is not None}
    settings = from_file | common | own

    presets = getattr(kind, "PRESETS", {})
    preset = str(settings.pop("preset", ""))
    if preset and preset not in presets:
        raise InputError(f"{name} has no preset {quote(preset)}. {nearest(preset, presets)}")
    for key in settings:
        if key not in known:
            raise InputError(f"{name} has no setting {quote(key)}. {nearest(key, known)}")
    return _validated(name, kind, presets.get(preset, {}) | settings)


def _parse(text: str) -> tuple[str, dict[str, str]]:
    """Split a text such as "als:factors=64:epochs=5" into the model's name and its settings."""
    name, *assignments = re.split(r"\s*[:,]\s*", text.strip())
    settings = {}
    for assignment in assignments:
        key, _, value = assignment.partition("=")
        settings[key.strip().replace("-", "_")] = value.strip()
    return name.lower(), settings


def _import_class(name: str) -> Any:
    if name not in BUILT_IN:
        raise InputError(f"{quote(name)} is not a model. {nearest(name, BUILT_IN)}")
    entry = BUILT_IN[name]
    if entry.module.startswith("deep.") and not find_spec("torch"):
        raise InputError(f'{name} needs PyTorch, which is in the extra "deep". Install it: pip install ".[deep]"')
    return getattr(import_module(f"analysis.offline.{entry.module}"), entry.class_name)


def _validated(name: str, kind: Any, settings: Mapping[str, Any]) -> Recommender:
    """Make the model, once each setting has passed the check in its field's annotation."""
    try:
        model = TypeAdapter(kind).validate_python(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        setting = problem["loc"][0] if problem["loc"] else "settings"
        rule = problem["msg"].replace("Input", "it").removeprefix("Value error, ")
        raise InputError(f"{name}, {setting}: {rule}.") from None
    for key, value in settings_of(model).items():
        if not isinstance(value, str) and not abs(value) < 2**63:
            raise InputError(f"{name}, {key}: it is too large to compute with. Give a smaller number.")
    return model
