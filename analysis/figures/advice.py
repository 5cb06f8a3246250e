"""Each condition's strong and weak measures at a glance."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.figures.colours import palette
from analysis.figures.frame import WIDTH, Legend, Row, Target, make_frame
from analysis.figures.labels import column_labels, name_columns, name_rows, row_labels

_NARROWEST = 36  # figure, which must hold the legend


def _marks() -> dict[str, dict[str, Any]]:
    colours = palette()
    return {
        "Strong": {"marker": "^", "color": colours.main, "markersize": 6},
        "Weak": {"marker": "v", "color": colours.opposite, "markersize": 6},
        "Neither": {"marker": "o", "color": colours.grey, "markersize": 2},
        "Look at first": {"marker": "s", "color": colours.ink, "markersize": 11, "fillstyle": "none"},
    }


def standings(table: pd.DataFrame, ax: Target = None) -> Figure:
    """A grid of conditions and measures, with a mark in each cell."""
    row, conditions = pd.factorize(table["condition"])
    column, measures = pd.factorize(table["measure"])
    marks = _marks()
    legend = Legend([Line2D([], [], linestyle="", **style) for style in marks.values()], list(marks))

    rows = row_labels(list(conditions), least_height=2.6)
    cell = float(np.clip((WIDTH - rows.width - 1) / len(measures), 1.9, 3.6))
    width = max(rows.width + cell * len(measures) + 1, _NARROWEST)
    columns = column_labels(list(measures), (width - rows.width - 1) / len(measures))
    frame = make_frame(ax, width, [Row(1, rows.height, columns.height + 1.5)], legend.height(width))

    marked = {
        "Strong": table["standing"] == "strong",
        "Weak": table["standing"] == "weak",
        "Neither": table["standing"] == "",
        "Look at first": table["priority"],
    }
    for name, style in marks.items():
        frame.ax.plot(column[marked[name]], row[marked[name]], linestyle="", **style)
    name_rows(frame.ax, rows.texts)
    name_columns(frame, frame.ax, columns)
    frame.ax.set(xlim=(-0.5, len(measures) - 0.5), ylim=(len(conditions) - 0.5, -0.5))
    frame.ax.spines[:].set_visible(False)
    frame.add_legend(legend)
    return frame.finish()
