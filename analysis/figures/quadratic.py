"""The grid of parabolas. All cells are in one axes, since hundreds of axes would take minutes to draw.

The cell of predictor j and outcome i reaches from j to j + 1 across, and from i to i + 1 downwards.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.figures.colours import palette
from analysis.figures.frame import WIDTH, Legend, Row, Target, make_frame
from analysis.figures.labels import column_labels, name_columns, name_rows, row_labels
from analysis.figures.matrix import matrix_names
from analysis.figures.measures import label
from analysis.figures.text import number, text_width
from analysis.stats.analyses.quadratic import Axis
from analysis.study.model import Variable

_EDGE = 0.04  # the share of a cell, on each side, that is left blank
_INSET = 0.11  # and the share that lies beyond the scale
_END_SIZE = 0.75  # of the numbers at the ends of the scales
_PLAIN_WIDTH = 0.9  # of a line, in points
_CURVED_WIDTH = 1.6


def _end_label(axis: Axis, end: float) -> str:
    """An end of an axis in the measure's own units, in few digits since a cell has little room."""
    value = round(float(axis.transform.undo(np.array(end))), 9)
    return number(round(value) if abs(value) >= 100 else float(f"{value:.2g}"))


def _within_cell(names: pd.Series, values: pd.Series, scales: Mapping[str, Axis]) -> np.ndarray:
    """How far along its cell each value lies, from 0 to 1."""
    low = names.map({name: axis.low for name, axis in scales.items()})
    high = names.map({name: axis.high for name, axis in scales.items()})
    along_scale = ((values - low) / (high - low)).to_numpy(float)
    return np.clip(_INSET + (1 - 2 * _INSET) * along_scale, _EDGE, 1 - _EDGE)


def _positions(points: pd.DataFrame, value: str, scales: Mapping[str, Axis]) -> np.ndarray:
    """Where each point's `at` and value fall in the grid."""
    place = {name: index for index, name in enumerate(scales)}
    x = points["x"].map(place) + _within_cell(points["x"], points["at"], scales)
    y = points["y"].map(place) + 1 - _within_cell(points["y"], points[value], scales)
    return np.column_stack([x, y])


def _draw_cells(ax: Axes, size: int) -> None:
    near = _EDGE
    far = 1 - _EDGE
    corners = np.array([(near, near), (far, near), (far, far), (near, far)])
    cells = [corners + np.array([column, row]) for row in range(size) for column in range(size) if row != column]
    ax.add_collection(PolyCollection(cells, facecolors=palette().faint, linewidths=0))
    ax.set(xlim=(0, size), ylim=(size, 0))
    ax.spines[:].set_visible(False)


def _draw_curves(ax: Axes, table: pd.DataFrame, curves: pd.DataFrame, scales: Mapping[str, Axis]) -> None:
    def lines(value: str) -> np.ndarray:
        return _positions(curves, value, scales).reshape(len(table), -1, 2)

    is_curved = table["shape"] != ""
    colours = list(np.where(is_curved, palette().opposite, palette().main))
    bands = np.hstack([lines("ci_low"), lines("ci_high")[:, ::-1]])
    ax.add_collection(PolyCollection(np.nan_to_num(bands), facecolors=colours, alpha=0.22, linewidths=0))
    widths = np.where(is_curved, _CURVED_WIDTH, _PLAIN_WIDTH)
    ax.add_collection(LineCollection(list(lines("fitted")), colors=colours, linewidths=widths))


def _mark_ends(ax: Axes, ends: list[tuple[str, str]], cell: float) -> None:
    """Number the ends of each scale, between the cells and the measures' names."""
    points = rcParams["font.size"]
    style: dict[str, Any] = {"fontsize": _END_SIZE * points, "color": palette().grey, "in_layout": False}
    for index, (low, high) in enumerate(ends):
        ax.text(0, index + 0.97 - _INSET, low, ha="right", va="center", **style)
        ax.text(0, index + 0.03 + _INSET, high, ha="right", va="center", **style)
        if _END_SIZE * text_width([f"{low} {high}"]) < (1 - 2 * _INSET) * cell:  # else the row's numbers must serve
            ax.text(index + _INSET, len(ends), low, ha="left", va="top", **style)
            ax.text(index + 1 - _INSET, len(ends), high, ha="right", va="top", **style)
    ax.tick_params(axis="y", pad=points * (_ends_width(ends) + 0.4))
    ax.tick_params(axis="x", pad=points * (_END_SIZE + 0.7))


def _ends_width(ends: list[tuple[str, str]]) -> float:
    return _END_SIZE * text_width(end for both in ends for end in both)


def _legend() -> Legend:
    colours = palette()
    handles = [
        Line2D([], [], color=colours.main, linewidth=_PLAIN_WIDTH),
        Line2D([], [], color=colours.opposite, linewidth=_CURVED_WIDTH),
        Line2D([], [], color=colours.ink, marker="o", markersize=2.2, linestyle=""),
    ]
    return Legend(handles, ["No shape is claimed", "Curved", "Observed mean"])


def grid(
    table: pd.DataFrame,
    curves: pd.DataFrame,
    means: pd.DataFrame,
    scales: Mapping[str, Axis],
    measures: Mapping[str, Variable],
    ax: Target = None,
) -> Figure:
    """A parabola with its band and the observed means, for every ordered pair of measures."""
    titles = []
    for name, axis in scales.items():
        title = label(name, measures)
        titles.append(f"{title} (log axis)" if axis.transform.is_log else title)
    ends = [(_end_label(axis, axis.low), _end_label(axis, axis.high)) for axis in scales.values()]

    size = len(scales)
    names = matrix_names(titles)
    rows = row_labels(names.rows)
    left = rows.width + _ends_width(ends) + 2.5
    cell = float(np.clip((WIDTH - left) / size, 2.6, 11.7))
    columns = column_labels(names.columns, cell)
    width = max(left + size * cell, 36)
    height = size * max(cell, rows.row_height, 3)
    legend = _legend()
    frame = make_frame(ax, width, [Row(1, height, columns.height + 4)], legend.height(width))

    axes = frame.ax
    _draw_cells(axes, size)
    _draw_curves(axes, table, curves, scales)
    x, y = _positions(means, "mean", scales).T
    axes.plot(x, y, "o", color=palette().ink, markersize=min(0.3 * cell, 2.2), markeredgewidth=0)
    name_rows(axes, rows.texts, first=0.5)
    name_columns(frame, axes, columns, first=0.5)
    _mark_ends(axes, ends, cell)
    axes.set_xlabel("Predictor", fontweight="bold")
    axes.set_ylabel("Outcome", fontweight="bold")
    frame.add_legend(legend)
    return frame.finish()
