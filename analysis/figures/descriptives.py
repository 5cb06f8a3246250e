"""Means with their intervals, and the answers' distributions."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from analysis.figures.canvas import INK, Figure, add_legend, condition_colours
from analysis.figures.panels import Block, dots, number, panel_grid, rules, set_range


def measure_panels(table: pd.DataFrame) -> tuple[list[Block], list[pd.DataFrame]]:
    """A panel per measure with a row per condition, then one panel with the measures that have no conditions."""
    alone = table.groupby("measure")["condition"].transform("nunique") == 1
    compared, rest = table[~alone], table[alone]
    blocks, parts = [], []
    if len(compared):
        blocks.append(Block(list(compared["measure"].unique()), list(compared["condition"].unique())))
        parts += [
            part.assign(row=pd.factorize(part["condition"])[0]) for _, part in compared.groupby("measure", sort=False)
        ]
    if len(rest):
        blocks.append(Block(["Asked once" if len(compared) else ""], list(rest["measure"].unique())))
        parts.append(rest.assign(row=pd.factorize(rest["measure"])[0]))
    return blocks, parts


def means(table: pd.DataFrame, conditions: Sequence[str]) -> Figure:
    blocks, parts = measure_panels(table)
    figure, panels = panel_grid(blocks, "Mean rating, with 95% interval")
    colours = condition_colours(conditions)
    ends = table[["mean", "ci_low", "ci_high"]].to_numpy()
    # One range for all panels lets them be compared, unless their scales are far apart.
    shared = np.nanmax(ends) - np.nanmin(ends) <= 7
    for axes, part in zip(panels, parts, strict=True):
        own = part[["mean", "ci_low", "ci_high"]].to_numpy()
        dots(
            axes,
            part["row"],
            part["mean"],
            part["ci_low"],
            part["ci_high"],
            [colours.get(name, INK) for name in part["condition"]],
        )
        span = ends if shared or np.isnan(own).all() else own
        set_range(axes, np.nanmin(span), np.nanmax(span))
    return figure


def _shades(points: int) -> np.ndarray:
    shades = colormaps["RdBu"](np.linspace(0.1, 0.9, points))
    if points % 2:
        shades[points // 2] = (0.86, 0.86, 0.86, 1)
    return shades


def distributions(table: pd.DataFrame) -> Figure:
    """Diverging bars, centred on the middle of the scale."""
    blocks, parts = measure_panels(table)
    figure, panels = panel_grid(blocks, "Share of answers below and above the middle of the scale (%)", footer=0.26)
    reach, scales = 0.2, set()
    for axes, part in zip(panels, parts, strict=True):
        boxes, colours = [], []
        shares, answers, rows = (part[name].to_numpy() for name in ("share", "answer", "row"))
        for row in np.unique(rows):
            edges = np.append(0, np.cumsum(shares[rows == row]))
            edges -= np.interp((len(edges) - 1) / 2, np.arange(len(edges)), edges)
            boxes += [[(a, row - 0.38), (b, row - 0.38), (b, row + 0.38), (a, row + 0.38)] for a, b in pairwise(edges)]
            colours += list(_shades(len(edges) - 1))
            reach = max(reach, np.abs(edges).max())
            scales.add(tuple(answers[rows == row]))
        axes.add_collection(
            PolyCollection(boxes, facecolors=colours, edgecolors="white", linewidths=0.3), autolim=False
        )
        rules(axes, [0], color=INK, linewidth=0.5, zorder=3)
    for axes in panels:
        axes.set_xticks([-0.5, 0, 0.5], ["50", "0", "50"])
        axes.set_xlim(-max(reach, 0.5) - 0.02, max(reach, 0.5) + 0.02)
    labels = (
        [number(point) for point in scales.pop()]
        if len(scales) == 1
        else ["lowest", "low", "middle", "high", "highest"]
    )
    add_legend(figure, [Patch(color=shade) for shade in _shades(len(labels))], labels, len(labels))
    return figure
