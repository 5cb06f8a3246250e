"""Each condition's strong and weak measures at a glance."""

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from analysis.figures.canvas import BLUE, GREY, INK, ORANGE, WIDTH, Figure, add_legend, new_figure
from analysis.figures.matrix import matrix_axes, short_labels

_MARKS = {
    "Strong": {"marker": "^", "color": BLUE, "markersize": 6},
    "Weak": {"marker": "v", "color": ORANGE, "markersize": 6},
    "Neither": {"marker": "o", "color": GREY, "markersize": 2},
    "Look at first": {"marker": "s", "color": INK, "markersize": 11, "fillstyle": "none", "markeredgewidth": 0.8},
}


def standings(table: pd.DataFrame) -> Figure:
    (row, conditions), (column, measures) = pd.factorize(table["condition"]), pd.factorize(table["measure"])
    rows, columns = short_labels(list(conditions)), short_labels(list(measures))
    left = max(rows.width, 0.65 * columns.width)
    cell = float(np.clip((WIDTH - left - 0.05) / len(measures), 0.19, 0.32))
    width = left + cell * len(measures) + 0.05
    figure = new_figure(max(width, 3.8), cell * len(conditions) + 0.8 * columns.width + 0.4)
    axes = matrix_axes(figure, left + max(3.8 - width, 0) / 2, 0.05, cell, rows.texts, columns.texts)
    standing, handles = table["standing"], list[Line2D]()
    for style, own in zip(
        _MARKS.values(), [standing == "strong", standing == "weak", standing == "", table["priority"]], strict=True
    ):
        handles += axes.plot(column[own], row[own], linestyle="", scalex=False, scaley=False, **style)  # type: ignore[arg-type]
    add_legend(figure, handles, list(_MARKS), 4)
    return figure
