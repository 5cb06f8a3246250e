"""Correlation matrices, one for each kind of correlation."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from analysis.figures.frame import WIDTH, Row, Target, make_frame
from analysis.figures.labels import column_labels, name_columns, name_rows, row_labels
from analysis.figures.matrix import heat_map, matrix_names
from analysis.figures.measures import label
from analysis.figures.text import coefficient, inches
from analysis.study.model import Variable

_TITLES = {"spearman": "Spearman, pooled", "adjusted": "Adjusted", "within": "Within people"}
_LEGIBLE = 2.4  # the narrowest cell that holds a number
_NARROWEST = 12  # panel, which must hold its title
_COLOUR_BAR = 5.5  # its width, with the numbers and the label


def _draw_matrix(ax: Axes, table: pd.DataFrame, measures: list[str], first_row: int, with_numbers: bool) -> None:
    """The lower triangle. What survives Holm's correction is bold, or has a dot if numbers do not fit."""
    shape = (len(measures) - first_row, len(measures) - 1)
    values = np.full(shape, np.nan)
    texts = np.full(shape, "", object)
    survives = np.zeros(shape, bool)
    for row in table.dropna(subset="estimate").itertuples():
        earlier, later = sorted([measures.index(row.x), measures.index(row.y)])
        cell = (later - first_row, earlier)
        values[cell] = row.estimate
        texts[cell] = coefficient(row.estimate)
        survives[cell] = row.p_holm < 0.05

    written = heat_map(ax, values, texts if with_numbers else None, cmap="RdBu", vmin=-1, vmax=1)
    for cell, text in written.items():
        if survives[cell]:
            text.set_fontweight("bold")
    if not with_numbers:
        y, x = np.nonzero(survives)
        ax.plot(x + 0.5, y + 0.5, "o", markersize=2.2, color="black", markeredgecolor="white", markeredgewidth=0.3)


def _add_colour_bar(ax: Axes) -> None:
    """As an inset, which stays beside its panel when a tall figure is split into pages."""
    # Across, it is placed in inches from the panel's right edge, so that it keeps its width in any layout.
    from_right_edge = ax.figure.dpi_scale_trans + ScaledTranslation(1, 0, ax.transAxes)  # type: ignore[arg-type]
    transform = blended_transform_factory(from_right_edge, ax.transAxes)
    inset = ax.inset_axes((inches(0.8), 0, inches(0.7), 1), transform=transform)
    bar = ax.figure.colorbar(ax.collections[-1], cax=inset, ticks=[-1, 0, 1], label="Correlation")
    bar.outline.set_visible(False)


def matrices(table: pd.DataFrame, measures: Mapping[str, Variable], ax: Target = None) -> Figure:
    """Side by side where they fit, and else one below another."""
    kinds = [kind for kind in _TITLES if (table["kind"] == kind).any()]
    names = matrix_names([label(name, measures) for name in measures])
    first_row = 0 if names.numbered else 1  # the first row is empty, but it says what [1] is
    rows = row_labels(names.rows[first_row:])
    size = len(measures) - 1

    room = WIDTH - rows.width - _COLOUR_BAR
    fit_side_by_side = room / len(kinds) - 1 >= max(size * _LEGIBLE, _NARROWEST)
    across = len(kinds) if fit_side_by_side else 1
    panel_width = max(min(room / across - 1, 4 * size), 1.4 * size, _NARROWEST)
    cell = panel_width / size
    columns = column_labels(names.columns[:-1], cell)
    height = max(len(rows.texts) * max(min(cell, 4), rows.row_height), 7)
    width = rows.width + across * (panel_width + 1) + _COLOUR_BAR
    frame = make_frame(ax, width, [Row(across, height, columns.height + 3.5)] * (len(kinds) // across))

    for index, (axes, kind) in enumerate(zip(frame.panels, kinds, strict=True)):
        _draw_matrix(axes, table[table["kind"] == kind], list(measures), first_row, cell >= _LEGIBLE)
        starts_row = index % across == 0
        name_rows(axes, rows.texts if starts_row or not frame.is_new else [], first=0.5)
        name_columns(frame, axes, columns, first=0.5)
        axes.set_title(_TITLES[kind])
        if index % across == across - 1:
            _add_colour_bar(axes)
    return frame.finish()
