"""The offline figures of both papers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from analysis.figures.canvas import INK, WIDTH, Figure, add_axes, add_legend, condition_colours, new_figure, wrap, write
from analysis.figures.panels import Block, dots, number, panel_grid, set_range

TITLES = {"rmse": "RMSE", "hr@10": "HR@10", "ndcg@10": "NDCG@10"}
_MARKERS = "osD^vP"


def _by_model(parts: dict[str, pd.DataFrame], models: Sequence[str], label: str, shared: bool) -> Figure:
    """A panel for each part, whose rows have a model, a mean and its interval."""
    everything, colours = pd.concat(parts), condition_colours(models)
    shown = [model for model in models if model in set(everything["model"])]
    figure, panels = panel_grid([Block(list(parts), shown)], label)
    for axes, part in zip(panels, parts.values(), strict=True):
        limits = (everything if shared else part)[["mean", "ci_low", "ci_high"]].to_numpy(float)
        dots(
            axes,
            part["model"].map(shown.index),
            part["mean"],
            part["ci_low"],
            part["ci_high"],
            list(part["model"].map(colours)),
        )
        set_range(axes, 0 if shared else np.nanmin(limits), np.nanmax(limits), bins=3)
    return figure


def means(table: pd.DataFrame, models: Sequence[str]) -> Figure:
    parts = {TITLES.get(metric, metric): rows for metric, rows in table.groupby("metric", sort=False)}
    return _by_model(
        dict(sorted(parts.items(), key=lambda part: part[0].isupper())),
        models,
        "Mean over users, with 95% interval",
        False,
    )


def discordance(table: pd.DataFrame, models: Sequence[str]) -> Figure:
    table = table.assign(mean=100 * table["rate"], ci_low=100 * table["ci_low"], ci_high=100 * table["ci_high"])
    parts = {f"{number(high)} against {number(low)}": rows for (high, low), rows in table.groupby(["high", "low"])}
    return _by_model(parts, models, "Discordant pairs (%), with 95% interval; chance is 50", True)


def over_epochs(epochs: pd.DataFrame, baseline: pd.DataFrame, models: Sequence[str]) -> Figure:
    metrics, colours = list(baseline["metric"]), condition_colours(models)
    curves = epochs.dropna(subset="novelty").groupby(["model", "epoch"], sort=False)[metrics].mean()
    followed = list(curves.index.unique("model"))
    width, lines = min(WIDTH / len(metrics), 3.5), -(-(len(followed) + 1) // 3)
    figure = new_figure(max(width * len(metrics), 5.5), 2.35 + 0.17 * lines)
    for i, (metric, level) in enumerate(zip(metrics, baseline["mean"], strict=True)):
        axes = add_axes(figure, i * width + 0.45, 0.25, width - 0.55, 1.6)
        handles: list[Line2D] = []
        for n, model in enumerate(followed):
            marker = _MARKERS[n % len(_MARKERS)]
            handles += axes.plot(curves.loc[model, metric], color=colours[model], marker=marker, ms=2.5, linewidth=1)
        handles.append(axes.axhline(level, color=INK, linestyle="--", linewidth=0.9))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        write(figure, (i + 0.5) * width + 0.17, 0.12, metric, 7.5, fontweight="bold")
        write(figure, (i + 0.5) * width + 0.17, 2.15, "Epoch")
    add_legend(figure, handles, [*(wrap(model, 30, 1) for model in followed), "Funk SVD, five folds"], 3)
    return figure
