"""Run a model with several seeds, and tell whether they changed anything."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy

import numpy as np

from analysis.offline.models import Recommender
from analysis.offline.trial import Trial

_ATTRIBUTES = ("seed", "random_state")  # the latter is scikit-learn's name


def declares_seed(model: Recommender) -> bool:
    """Say whether the model has an attribute for a seed, even if that holds None or a generator."""
    return bool(_seed_attributes(model))


def _seed_attributes(model: Recommender) -> list[str]:
    return [name for name in _ATTRIBUTES if hasattr(model, name) and not callable(getattr(model, name))]


def with_each_seed(model: Recommender, seeds: int) -> list[Recommender]:
    """The model as it is, and then copies with further seeds if it declares one.

    Those seeds are drawn from the first. Counting up from it would give models with the seeds 1 and 2 runs in common.
    """
    attributes = _seed_attributes(model)
    if not attributes:
        return [model]
    own = [getattr(model, name) for name in attributes]
    first = next((value for value in own if isinstance(value, int | np.integer)), 0)
    runs = [model]
    for seed in np.random.default_rng(first).integers(2**31, size=seeds - 1).tolist():
        run = copy(model)
        for name, value in zip(attributes, own, strict=True):
            with suppress(AttributeError):  # a seed that cannot be set gives equal runs, which support no claim
                object.__setattr__(run, name, _like(value, seed))  # the model may be a frozen dataclass
        runs.append(run)
    return runs


def _like(value: object, seed: int) -> object:
    """The seed in the form in which the model holds its own."""
    if isinstance(value, np.random.RandomState):
        return np.random.RandomState(seed)
    if isinstance(value, np.random.Generator):
        return np.random.default_rng(seed)
    return seed


def runs_differ(trials: Sequence[Trial]) -> bool:
    """Say whether any of one model's trials measured something other than its first seed did on that fold."""
    first = {trial.fold: trial.users for trial in trials if trial.seed == 0}
    return any(not trial.users.equals(first[trial.fold]) for trial in trials)
