"""Do the metrics that are computed from a list agree with how people perceived it?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported
from analysis.stats.analyses.correlations import correlate_pairs
from analysis.stats.analyses.descriptives import summarise
from analysis.stats.result import Result
from analysis.study.model import Study, Variable

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

_BINS = 6


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Perception(Result):
    """`table`: x (computed), y (perceived), kind, estimate, ci_low, ci_high, p, p_holm, n, people.

    The kinds are those of `correlations`. `within` says whether a person rated higher the lists that scored higher.
    """

    bins: pd.DataFrame  # x, y, at, mean, ci_low, ci_high: the mean rating in each sixth of the computed values

    def plot(self) -> Figure:
        from analysis.figures.perception import trends

        return trends(self.bins)


def perceived_pairs(study: Study) -> list[tuple[Variable, Variable]]:
    """Each computed metric with the measure of its name, or the one that the study file gives it."""
    if not (given := study.settings.lists):
        return []
    named = {name.lower(): name for name in study.measures} | {str(key): name for key, name in given.perceived.items()}
    computed = {name.removeprefix("computed_"): f for name, f in study.features.items() if name.startswith("computed_")}
    return [(feature, study.measure(named[metric])) for metric, feature in computed.items() if metric in named]


def _bins(study: Study, x: Variable, y: Variable) -> list[dict[str, object]]:
    rows = study.rows([y, x]).complete()
    sixth = np.searchsorted(np.quantile(rows.values[:, 1], np.arange(1, _BINS) / _BINS), rows.values[:, 1])
    parts = (rows.where(sixth == n) for n in np.unique(sixth))
    return [{"x": x.name, "y": y.name, "at": part.values[:, 1].mean(), **summarise(part)} for part in parts]


def perception(study: Study) -> Perception:
    if not study.settings.lists:
        raise Unsupported("The study file does not give the lists that people saw, under [lists].")
    if not (pairs := [(x, y) for x, y in perceived_pairs(study) if x.varies and y.varies]):
        raise Unsupported("No computed metric has a measure to be compared with. Name them in [lists] as `perceived`.")
    table = correlate_pairs(study, pairs)
    return Perception(
        table=table,
        bins=pd.DataFrame([row for x, y in pairs if x.name in set(table["x"]) for row in _bins(study, x, y)]),
    )
