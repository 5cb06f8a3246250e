"""Whether the metrics that are computed from a list agree with how people perceived it."""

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
    """The correlations of computed metrics with people's ratings of the same quality.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per metric and kind of correlation.

        - `x`, `y`: the computed metric and the rated measure.
        - `kind`: as in `Correlations`. The kind "within" says whether a person rated higher the lists that scored
          higher, beyond the differences between recommenders.
        - `estimate`, `ci_low`, `ci_high`, `p`, `p_holm`, `n`, `people`, `claimed`, `over_stimuli`: as in
          `Correlations`.
    bins : pandas.DataFrame
        A row per metric and sixth of its values.

        - `x`, `y`, `at`: the metric, the measure, and the metric's mean in that sixth.
        - `n`, `people`, `mean`, `sd`, `ci_low`, `ci_high`, `q1`, `median`, `q3`: the ratings there, as in
          `Descriptives`.
    measures : dict of str to Variable
        The study's measures, for the plot.
    """

    bins: pd.DataFrame
    measures: Mapping[str, Variable]

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw the mean rating in each sixth of a metric's values.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each metric. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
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
        A study whose file names the lists that people saw, under `[lists]`.

    Returns
    -------
    Perception
        The correlations, and the mean rating along each metric.

    Raises
    ------
    Unsupported
        If the study has no lists, or no metric has a measure to be compared with.

    Notes
    -----
    A metric is paired with the measure of its name, or with the one that `perceived` gives it under `[lists]`. The
    correlations, their errors and their references are those of `correlations`.

    References
    ----------
    The three metrics follow arXiv:2401.11632.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.perception(analysis.example_study())
    >>> result.table.query("kind == 'within'")[["x", "y", "estimate", "claimed"]].round(2)
                          x            y  estimate  claimed
    2      computed_novelty      novelty      0.41     True
    5    computed_diversity    diversity      0.12     True
    8  computed_serendipity  serendipity      0.06     True
    >>> figure = result.plot()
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
