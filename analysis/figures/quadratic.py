"""The grid of parabolas. All cells share one axes, since hundreds of axes would take minutes to draw."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D

from analysis.figures.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    WIDTH,
    Figure,
    add_axes,
    add_legend,
    new_figure,
    text_height,
    text_width,
    wrap,
    write,
)
from analysis.figures.measures import label
from analysis.figures.panels import number
from analysis.stats.analyses.quadratic import Axis
from analysis.study.model import Variable

_INSET = 0.11  # the share of a cell, on each side, that lies beyond the scale


def _end_label(axis: Axis, end: float) -> str:
    """An end of an axis in the measure's own units, in few digits since a cell has little room."""
    value = round(float(axis.transform.undo(np.array(end))), 9)
    return number(round(value) if abs(value) >= 100 else float(f"{value:.2g}"))


def grid(
    table: pd.DataFrame,
    curves: pd.DataFrame,
    means: pd.DataFrame,
    scales: Mapping[str, Axis],
    measures: Mapping[str, Variable],
) -> Figure:
    k, place = len(scales), {name: i for i, name in enumerate(scales)}
    ends = np.array([(axis.low, axis.high) for axis in scales.values()])
    end_labels = [(_end_label(axis, axis.low), _end_label(axis, axis.high)) for axis in scales.values()]
    label_room = max(text_width([end for both in end_labels for end in both], 6) + 0.08, 0.2)
    titles = []
    for name, axis in scales.items():
        title = label(name, measures)
        titles.append(f"{title} (log axis)" if axis.transform.is_log else title)
    rows = [wrap(title, 30, 2) for title in titles]
    left = text_width(rows) + 0.25 + label_room
    cell = float(np.clip((WIDTH - left - 0.05) / k, 0.34, 1.3))
    upright = cell > 0.7 and text_width([wrap(title, int(cell * 18), 3) for title in titles], 7) < cell
    columns = [wrap(title, int(cell * 18), 3) for title in titles] if upright else rows
    below = 0.2 + (text_height(columns, 7) if upright else text_width(columns, 7))
    figure = new_figure(max(left + cell * k + 0.05, 5.6), cell * k + below + 0.55)
    axes = add_axes(figure, left, 0.03, cell * k, cell * k)
    axes.set(xlim=(0, k), ylim=(k, 0))
    axes.set_axis_off()

    def position(frame: pd.DataFrame, value: str) -> np.ndarray:
        """Where each row's `at` and value fall in the grid."""
        shares = []
        for names, values in ((frame["x"], frame["at"]), (frame["y"], frame[value])):
            index = names.map(place).to_numpy()
            share = _INSET + (1 - 2 * _INSET) * (values.to_numpy() - ends[index, 0]) / np.ptp(ends, axis=1)[index]
            shares.append((index, share.clip(0.04, 0.96)))
        (column, x), (row, y) = shares
        return np.column_stack([column + x, row + 1 - y])

    corners = np.array([(0.04, 0.04), (0.96, 0.04), (0.96, 0.96), (0.04, 0.96)])
    cells = [corners + (column, row) for row in range(k) for column in range(k) if row != column]  # noqa: RUF005
    axes.add_collection(PolyCollection(cells, facecolors="#eeeeee", linewidths=0))
    fitted, low, high = (position(curves, name).reshape(len(table), -1, 2) for name in ("fitted", "ci_low", "ci_high"))
    colours = list(np.where(table["shape"] == "", BLUE, ORANGE))
    axes.add_collection(
        PolyCollection(np.nan_to_num(np.hstack([low, high[:, ::-1]])), facecolors=colours, alpha=0.22, linewidths=0)
    )
    axes.add_collection(
        LineCollection(list(fitted), colors=colours, linewidths=np.where(table["shape"] == "", 0.9, 1.6))
    )
    axes.plot(*position(means, "mean").T, "o", color=INK, markersize=min(2.6 * cell, 2.2), markeredgewidth=0)

    bottom = 0.03 + cell * k
    for i, (low_end, high_end) in enumerate(end_labels):
        write(figure, left - label_room, 0.03 + cell * (i + 0.5), rows[i], ha="right")
        slant = {} if upright else {"rotation": 90, "multialignment": "right"}
        write(figure, left + cell * (i + 0.5), bottom + 0.18, columns[i], 7, va="top", **slant)
        if text_width([f"{low_end} {high_end}"], 6) < (1 - 2 * _INSET) * cell:  # else the row's labels must serve
            for share, end, side in ((_INSET, low_end, "left"), (1 - _INSET, high_end, "right")):
                write(figure, left + cell * (i + share), bottom + 0.06, end, 6, color=GREY, ha=side)
        for share, end in ((_INSET + 0.03, low_end), (0.97 - _INSET, high_end)):
            write(figure, left - 0.02, 0.03 + cell * (i + 1 - share), end, 6, color=GREY, ha="right")
    write(figure, 0.1, bottom / 2, "Outcome", rotation=90, fontweight="bold")
    write(figure, left + cell * k / 2, bottom + below + 0.13, "Predictor", fontweight="bold")
    handles = [Line2D([], [], color=BLUE, linewidth=0.9), Line2D([], [], color=ORANGE, linewidth=1.6)]
    handles.append(Line2D([], [], color=INK, marker="o", markersize=2.2, linewidth=0))
    add_legend(figure, handles, ["No shape is claimed", "Curved", "Observed mean"], 3)
    return figure
