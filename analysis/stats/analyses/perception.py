"""Do the metrics that are computed from a list agree with how people perceived it?"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, quote
from analysis.stats.analyses.cells import check_measures
from analysis.stats.analyses.correlations import correlate_pairs, note_on_stimuli
from analysis.stats.analyses.descriptives import summarise
from analysis.stats.result import Result
from analysis.study.model import Study, Variable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

_BINS = 6


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Perception(Result):
    """The correlations of computed metrics (x) with the ratings of the same quality (y).

    Attributes
    ----------
    table : DataFrame
        The columns and kinds of `correlations`. `within` says whether a person rated higher the lists
        that scored higher, beyond the differences between recommenders.
    bins : DataFrame
        The mean rating in each sixth of the computed values: x, y, at, mean, ci_low, ci_high and more.
    """

    bins: pd.DataFrame
    measures: Mapping[str, Variable]

    def plot(self, *, ax: Target = None) -> Figure:
        from analysis.figures.perception import trends

        return trends(self.bins, self.measures, ax)


def perceived_pairs(study: Study) -> list[tuple[Variable, Variable]]:
    """Each computed metric with the measure of its name, or the one that the study file gives it."""
    lists = study.settings.lists
    if not lists or not study.measures:
        return []
    measure_of = {name.lower(): name for name in study.measures}
    measure_of |= {str(metric): name for metric, name in lists.perceived.items()}
    pairs = []
    for name, feature in study.features.items():
        metric = name.removeprefix("computed_")
        if name.startswith("computed_") and metric in measure_of:
            pairs.append((feature, study.measure(measure_of[metric])))
    return pairs


def _binned_means(study: Study, computed: Variable, rated: Variable) -> list[dict[str, object]]:
    rows = study.rows([rated, computed]).complete()
    metric = rows.values[:, 1]
    cuts = np.quantile(metric, np.arange(1, _BINS) / _BINS)
    bin_of_row = np.searchsorted(cuts, metric)
    means: list[dict[str, object]] = []
    for index in np.unique(bin_of_row):
        own = bin_of_row == index
        summary = summarise(rows.where(own), rated)
        means.append({"x": computed.name, "y": rated.name, "at": metric[own].mean(), **summary})
    return means


def perception(study: Study) -> Perception:
    """Correlate each list's computed novelty, diversity and serendipity with how it was rated.

    Parameters
    ----------
    study : Study
        Its study file names the lists that people saw, under `[lists]`.

    Returns
    -------
    Perception
    """
    check_measures(study)
    if not study.settings.lists:
        raise Unsupported("The study file does not give the lists that people saw, under [lists].")
    pairs = []
    left_out = []
    for computed, rated in perceived_pairs(study):
        if computed.varies and rated.varies:
            pairs.append((computed, rated))
        else:
            left_out.append(f"{quote(computed.name)} is not compared with {quote(rated.name)}: one does not vary.")
    if not pairs:
        raise Unsupported("No computed metric has a measure to be compared with. Name them in [lists] as `perceived`.")
    table, untested = correlate_pairs(study, pairs)
    left_out += untested
    correlated = [(computed, rated) for computed, rated in pairs if computed.name in set(table["x"])]
    bins = pd.DataFrame([row for computed, rated in correlated for row in _binned_means(study, computed, rated)])
    notes = (*left_out, *note_on_stimuli(table))
    return Perception(table=table, bins=bins, measures=study.measures, notes=notes, left_out=tuple(left_out))
