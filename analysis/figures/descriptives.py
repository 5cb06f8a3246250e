"""Means with their intervals, and the answers' distributions."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from analysis.figures.canvas import GREY, INK, Figure, add_legend, condition_colours
from analysis.figures.measures import measure_panels, shared_range
from analysis.figures.panels import dots, number, panel_grid, rules, set_range
from analysis.study.model import Variable


def means(table: pd.DataFrame, conditions: Sequence[str], measures: Mapping[str, Variable]) -> Figure:
    kinds = {measure.kind for measure in measures.values()}
    statistic = "Mean or share" if "binary" in kinds else "Mean"
    if kinds in ({"rating"}, {"binary"}):
        statistic = "Mean rating" if kinds == {"rating"} else "Share"
    blocks, panels = measure_panels(table, measures)
    figure, all_axes = panel_grid(blocks, f"{statistic}, with 95% interval")
    colour_of = condition_colours(conditions)
    columns = ["mean", "ci_low", "ci_high"]
    for axes, panel in zip(all_axes, panels, strict=True):
        mean, low, high = panel.factor * panel.table[columns].to_numpy(float).T
        dots(axes, panel.table["row"], mean, low, high, [colour_of.get(name, INK) for name in panel.table["condition"]])
        set_range(axes, *shared_range(panel, panels, columns))
    return figure


def boxes(table: pd.DataFrame, conditions: Sequence[str], measures: Mapping[str, Variable]) -> Figure:
    """Box plots whose whiskers end at percentiles, so that one long outlier does not squeeze them."""
    blocks, panels = measure_panels(table, measures)
    figure, all_axes = panel_grid(blocks, "Median, quartiles, and the 5th and 95th percentiles")
    colour_of = condition_colours(conditions)
    for axes, panel in zip(all_axes, panels, strict=True):
        part = panel.table.dropna(subset="median")
        row = part["row"].to_numpy()
        colours = [colour_of.get(name, GREY) for name in part["condition"]]
        axes.hlines(row, part["p5"], part["p95"], colors=colours, linewidth=1)
        axes.barh(row, part["q3"] - part["q1"], 0.56, left=part["q1"], color=colours, zorder=2)
        axes.vlines(part["median"], row - 0.36, row + 0.36, colors=INK, linewidth=1.4, zorder=3)
        is_count = measures[panel.table["measure"].iloc[0]].kind == "count"
        set_range(axes, *shared_range(panel, panels, ["p5", "p95"]), whole=is_count)
    return figure


def _shades(points: int) -> np.ndarray:
    shades = colormaps["RdBu"](np.linspace(0.1, 0.9, points))
    if points % 2:
        shades[points // 2] = (0.86, 0.86, 0.86, 1)
    return shades


def distributions(table: pd.DataFrame, measures: Mapping[str, Variable]) -> Figure:
    """Diverging bars, centred on the middle of the scale."""
    blocks, panels = measure_panels(table, measures)
    figure, all_axes = panel_grid(blocks, "Share of answers below and above the middle of the scale (%)", footer=0.26)
    half_width = 0.5
    scales = set()
    for axes, panel in zip(all_axes, panels, strict=True):
        bars = []
        colours = []
        shares, answers, rows = (panel.table[name].to_numpy() for name in ("share", "answer", "row"))
        for row in np.unique(rows):
            edges = np.append(0, np.cumsum(shares[rows == row]))
            edges -= np.interp((len(edges) - 1) / 2, np.arange(len(edges)), edges)
            bars += [[(a, row - 0.38), (b, row - 0.38), (b, row + 0.38), (a, row + 0.38)] for a, b in pairwise(edges)]
            colours += list(_shades(len(edges) - 1))
            half_width = max(half_width, np.abs(edges).max())
            scales.add(tuple(answers[rows == row]))
        axes.add_collection(PolyCollection(bars, facecolors=colours, edgecolors="white", linewidths=0.3), autolim=False)
        rules(axes, [0], color=INK, linewidth=0.5, zorder=3)
    for axes in all_axes:
        axes.set_xticks([-0.5, 0, 0.5], ["50", "0", "50"])
        axes.set_xlim(-half_width - 0.02, half_width + 0.02)
    labels = ["lowest", "low", "middle", "high", "highest"]
    if len(scales) == 1:
        labels = [number(point) for point in scales.pop()]
    add_legend(figure, [Patch(color=shade) for shade in _shades(len(labels))], labels, len(labels))
    return figure
