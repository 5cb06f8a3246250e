"""The offline figures of both papers."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from analysis.figures.colours import condition_colours, palette
from analysis.figures.frame import TICKS, WIDTH, Legend, Row, Target, make_frame
from analysis.figures.panels import Block, dots, panel_grid, set_range
from analysis.figures.text import number
from analysis.offline.accuracy import title

_ESTIMATES = ["mean", "ci_low", "ci_high"]
_MARKERS = "osD^vP"


def _by_model(parts: Mapping[str, pd.DataFrame], models: Sequence[str], label: str, shared: bool, ax: Target) -> Figure:
    """A panel for each part, whose rows have a model, a mean and its interval. A shared range starts at zero."""
    everything = pd.concat(parts)
    colours = condition_colours(models)
    shown = [model for model in models if model in set(everything["model"])]
    frame = panel_grid([Block(list(parts), shown)], label, ax)
    for axes, part in zip(frame.panels, parts.values(), strict=True):
        dots(axes, part["model"].map(shown.index), part[_ESTIMATES], list(part["model"].map(colours)))
        set_range(axes, np.append(everything[_ESTIMATES], 0) if shared else part[_ESTIMATES])
    return frame.finish()


def means(table: pd.DataFrame, models: Sequence[str], ax: Target = None) -> Figure:
    """A panel for each metric, in the table's order but with RMSE last, since only some models have it."""
    by_metric = dict(list(table.groupby("metric", sort=False)))
    in_order = sorted(by_metric, key=lambda metric: metric == "rmse")
    parts = {title(metric): by_metric[metric] for metric in in_order}
    return _by_model(parts, models, "Mean over users, with 95% interval", shared=False, ax=ax)


def discordance(table: pd.DataFrame, models: Sequence[str], ax: Target = None) -> Figure:
    """A panel for each pair of ratings."""
    table = table.assign(mean=100 * table["rate"], ci_low=100 * table["ci_low"], ci_high=100 * table["ci_high"])
    parts = {f"{number(high)} against {number(low)}": rows for (high, low), rows in table.groupby(["high", "low"])}
    return _by_model(parts, models, "Discordant pairs (%), with 95% interval; chance is 50", shared=True, ax=ax)


def over_epochs(epochs: pd.DataFrame, baseline: pd.DataFrame, models: Sequence[str], ax: Target = None) -> Figure:
    """A panel for each metric, with a line for each model that was measured during its training."""
    metrics = list(baseline["metric"])
    curves = epochs.dropna(subset="novelty").groupby(["model", "epoch"], sort=False)[metrics].mean()
    colours = condition_colours(models)
    styles: dict[str, dict[str, Any]] = {}
    for model, marker in zip(curves.index.unique("model"), cycle(_MARKERS)):
        styles[model] = {"color": colours[model], "marker": marker, "markersize": 2.5}
    baseline_style: dict[str, Any] = {"color": palette().ink, "linestyle": "--", "linewidth": 0.9}
    handles = [Line2D([], [], **style) for style in (*styles.values(), baseline_style)]
    legend = Legend(handles, [*styles, "Funk SVD, five folds"])

    frame = make_frame(ax, WIDTH, [Row(len(metrics), 14.5, TICKS + 3.5)], legend.height(WIDTH))
    for axes, metric, level in zip(frame.panels, metrics, baseline["mean"], strict=True):
        for model, style in styles.items():
            axes.plot(curves.loc[model, metric], **style)
        axes.axhline(level, **baseline_style)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.set_title(metric)
        axes.set_xlabel("Epoch")
    frame.add_legend(legend)
    return frame.finish()
