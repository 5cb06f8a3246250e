"""A study's main results, and whether the shared study gives the same."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from analysis.errors import Unsupported
from analysis.stats.analyses.choices import choices
from analysis.stats.analyses.contrasts import Contrasts, contrasts
from analysis.stats.analyses.descriptives import Descriptives, descriptives
from analysis.stats.analyses.hypotheses import Hypotheses, hypotheses
from analysis.stats.analyses.paths import Paths, paths
from analysis.stats.result import Result
from analysis.study.model import Study

_Made = TypeVar("_Made")
_NUMBERS = ("n", "mean", "sd", "estimate", "log_odds", "se", "f", "p")
_VERDICTS = ("claimed", "supported")


@dataclass(frozen=True, eq=False)
class MainResults:
    """An analysis that the study does not support is None."""

    descriptives: Descriptives | None
    contrasts: Contrasts | None
    hypotheses: Hypotheses | None
    choices: Result | None
    paths: Paths | None

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {name: result.table for name, result in vars(self).items() if result}
        if self.contrasts:
            tables |= {"effects": self.contrasts.effects, "groups": self.contrasts.groups}
        return tables


def _optional(analyse: Callable[[Study], _Made], study: Study) -> _Made | None:
    try:
        return analyse(study)
    except Unsupported:
        return None


def main_results(study: Study) -> MainResults:
    return MainResults(
        descriptives=_optional(descriptives, study),
        contrasts=_optional(contrasts, study),
        hypotheses=_optional(hypotheses, study),
        choices=_optional(choices, study),
        paths=_optional(paths, study),
    )


def _difference(original: pd.DataFrame | None, shared: pd.DataFrame | None) -> str:
    """In words, or nothing. The tolerance allows for an optimiser that meets the rows in another order."""
    if original is None or shared is None or len(original) != len(shared):
        return "they have other rows"
    numbers = [name for name in _NUMBERS if name in original]
    before = original[numbers].to_numpy(float)
    after = shared[numbers].to_numpy(float)
    changed = ~np.isclose(before, after, rtol=1e-3, atol=1e-4, equal_nan=True).all(axis=1)
    if not changed.any():
        return ""
    words = f"{changed.sum():,} of {len(changed):,} rows change"
    if "p" in original:
        largest = np.fmax.reduce(np.abs(original["p"].to_numpy(float) - shared["p"].to_numpy(float)), initial=0)
        words += f", p by up to {largest:.2g}"
    for verdict in original.columns.intersection(_VERDICTS):
        turned = np.count_nonzero(original[verdict].to_numpy() != shared[verdict].to_numpy())
        words += f", and the verdict of {turned or 'none'}"
    return words


def differences(original: MainResults, shared: MainResults) -> list[str]:
    """A sentence for each table of main results that differs."""
    sentences = []
    for name in original.tables | shared.tables:
        difference = _difference(original.tables.get(name), shared.tables.get(name))
        if difference:
            sentences.append(f"The {name} differ from the original's: {difference}.")
    return sentences
