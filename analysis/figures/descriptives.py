"""Means with their intervals, and the distributions of the answers."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from analysis.figures.by_condition import measure_panels, on_same_axis
from analysis.figures.colours import palette
from analysis.figures.frame import Legend, Target
from analysis.figures.panels import dots, panel_grid, set_range
from analysis.figures.text import LEGEND, inches, number, text_height
from analysis.study.model import Variable

_HALF_BAR = 0.38  # of a row
_MOST_LISTED_POINTS = 11


def _statistic(measures: Mapping[str, Variable]) -> str:
    kinds = {measure.kind for measure in measures.values()}
    if kinds == {"rating"}:
        return "Mean rating"
    if kinds == {"binary"}:
        return "Share"
    return "Mean or share" if "binary" in kinds else "Mean"


def means(
    table: pd.DataFrame, conditions: Sequence[str], measures: Mapping[str, Variable], goal: str, ax: Target = None
) -> Figure:
    """Each condition's mean and its interval, in a panel for each measure."""
    blocks, panels = measure_panels(table, measures, goal)
    frame = panel_grid(blocks, f"{_statistic(measures)}, with 95% interval", ax)
    columns = ["mean", "ci_low", "ci_high"]
    for axes, panel in zip(frame.panels, panels, strict=True):
        dots(axes, panel.table["row"], panel.shown(columns), panel.colours(conditions))
        set_range(axes, on_same_axis(panel, panels, columns))
    return frame.finish()


def boxes(
    table: pd.DataFrame, conditions: Sequence[str], measures: Mapping[str, Variable], goal: str, ax: Target = None
) -> Figure:
    """Box plots whose whiskers end at percentiles, so that one long outlier does not squeeze them."""
    blocks, panels = measure_panels(table, measures, goal)
    frame = panel_grid(blocks, "Median, quartiles, and the 5th and 95th percentiles", ax)
    for axes, panel in zip(frame.panels, panels, strict=True):
        part = panel.table
        row = part["row"].to_numpy()
        colours = panel.colours(conditions)
        axes.hlines(row, part["p5"], part["p95"], colors=colours)
        axes.barh(row, part["q3"] - part["q1"], 0.56, left=part["q1"], color=colours, zorder=2)
        axes.vlines(part["median"], row - 0.36, row + 0.36, colors=palette().ink, linewidth=1.4, zorder=3)
        set_range(axes, on_same_axis(panel, panels, ["p5", "p95"]), whole=panel.measure.kind == "count")
    return frame.finish()


def _shades(points: int) -> np.ndarray:
    """Red for low answers and blue for high ones. A middle point is grey."""
    shades = colormaps["RdBu"](np.linspace(0.1, 0.9, points))
    if points % 2:
        shades[points // 2] = (0.86, 0.86, 0.86, 1)
    return shades


def _draw_diverging_bars(ax: Axes, table: pd.DataFrame) -> float:
    """Draw a stacked bar in each row, and give the largest percentage on either side of the middle."""
    rectangles = []
    colours = []
    furthest = 0.0
    for row, shares in table.groupby("row")["share"]:
        edges = np.append(0, np.cumsum(100 * shares.to_numpy()))
        edges -= np.interp(len(shares) / 2, np.arange(len(edges)), edges)
        top = row - _HALF_BAR
        bottom = row + _HALF_BAR
        rectangles += [[(left, top), (right, top), (right, bottom), (left, bottom)] for left, right in pairwise(edges)]
        colours += list(_shades(len(shares)))
        furthest = max(furthest, np.abs(edges).max())
    ax.add_collection(PolyCollection(rectangles, facecolors=colours, edgecolors=palette().paper, linewidths=0.3))
    ax.axvline(0, color=palette().ink, linewidth=0.5)
    return furthest


def _scale_legend(table: pd.DataFrame) -> Legend:
    """The points of the scale, or words if the measures have several scales or a very fine one."""
    scales = {tuple(answers.unique()) for _, answers in table.groupby("measure")["answer"]}
    points = scales.pop()
    if scales or len(points) > _MOST_LISTED_POINTS:
        names = ["lowest", "low", "middle", "high", "highest"]
    else:
        names = [number(point) for point in points]
    return Legend([Patch(color=shade) for shade in _shades(len(names))], names)


def distributions(table: pd.DataFrame, measures: Mapping[str, Variable], goal: str, ax: Target = None) -> Figure:
    """Diverging stacked bars, centred on the middle of the scale (Heiberger & Robbins, 2014)."""
    blocks, panels = measure_panels(table, measures, goal)
    legend = _scale_legend(table)
    axis_label = "Share of answers below and above the middle of the scale (%)"
    frame = panel_grid(blocks, axis_label, ax, aside=legend.column_width)
    furthest = 50.0
    for axes, panel in zip(frame.panels, panels, strict=True):
        furthest = max(furthest, _draw_diverging_bars(axes, panel.table))
    for axes in frame.panels:
        axes.set_xticks([-50, 0, 50], ["50", "0", "50"])
        axes.set_xlim(-furthest - 2, furthest + 2)
    frame.add_legend(legend, beside=True)
    if frame.is_new:
        legend_height = inches(len(legend.names) * (text_height(legend.names, LEGEND) + 0.5) + 2)
        frame.figure.set_figheight(max(frame.figure.get_figheight(), legend_height))
    return frame.finish()
