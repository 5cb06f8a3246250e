"""The interaction plot: the model's means along one factor, with a line for each level of the others."""

from collections.abc import Mapping
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from analysis.figures.canvas import (
    FONT,
    WIDTH,
    Figure,
    add_axes,
    add_legend,
    condition_colours,
    font,
    new_figure,
    text_height,
    text_width,
    wrap,
    write,
)
from analysis.study.model import Variable

_ACROSS = 3
_PLOT_HEIGHT = 1.5
_LEFT = 0.62  # room for the vertical axis, in inches
_MARKERS = "os^Dv<>P"


def _axis_label(measure: Variable) -> str:
    labels = {"rating": "Mean rating", "binary": "Rate", "count": "Mean count"}
    label = labels.get(measure.kind, "Mean")
    return f"{label} ({wrap(measure.unit, 16, 1)})" if measure.unit else label


def _draw_lines(axes: Axes, means: pd.DataFrame, colours: Mapping[str, str]) -> None:
    """The lines are moved a little apart, so that their intervals do not hide each other."""
    shifts = np.linspace(-0.5, 0.5, len(colours)) * min(0.05 * (len(colours) - 1), 0.4)
    for index, (line, colour) in enumerate(colours.items()):
        own = means[means["line"] == line].sort_values("place")
        x = own["place"] + shifts[index]
        axes.vlines(x, own["ci_low"], own["ci_high"], color=colour, linewidth=1)
        axes.plot(x, own["mean"], color=colour, marker=_MARKERS[index % len(_MARKERS)], markersize=3.5, linewidth=1.1)


def interaction(means: pd.DataFrame, measures: Mapping[str, Variable]) -> Figure:
    colours = condition_colours(list(means["line"].unique()))
    legend = [wrap(line, 40, 1) for line in colours]
    legend_columns = int(np.clip(WIDTH // (text_width(legend) + 0.5), 1, len(legend)))
    panels = dict(list(means.groupby("measure", sort=False)))
    across = 2 if len(panels) == 4 else min(len(panels), _ACROSS)
    width = min(WIDTH / across, 3.5)
    places = means["place"].max() + 1
    characters = max(int((width - _LEFT) / places * 16), 4)
    ticks = {level: wrap(level, characters, 3) for level in means["at"].unique()}
    title_height = text_height([wrap(name, int(width * 11), 3) for name in panels]) + 0.1
    height = title_height + _PLOT_HEIGHT + text_height(ticks.values(), FONT - 1) + 0.35
    rows = ceil(len(panels) / across)

    total_width = max(width * across, min(legend_columns * (text_width(legend) + 0.5), WIDTH))
    figure = new_figure(total_width, rows * height + 0.18 * ceil(len(legend) / legend_columns) + 0.1)
    figure.breaks = [height * (row + 1) for row in range(rows)]
    for index, (name, own) in enumerate(panels.items()):
        row, column = divmod(index, across)
        left = (total_width - width * across) / 2 + column * width + _LEFT
        top = row * height + title_height
        axes = add_axes(figure, left, top, width - _LEFT - 0.1, _PLOT_HEIGHT)
        _draw_lines(axes, own, colours)
        levels = own.drop_duplicates("place")
        axes.set_xticks(levels["place"], [ticks[level] for level in levels["at"]], **font(FONT - 1))
        axes.set_xlim(-0.5, own["place"].max() + 0.5)
        axes.set_xlabel(wrap(own["along"].iloc[0], 30, 1), **font())
        axes.set_ylabel(_axis_label(measures[str(name)]), **font())
        if measures[str(name)].kind == "binary":
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        title = wrap(str(name), int(width * 11), 3)
        write(figure, left + (width - _LEFT - 0.1) / 2, top - 0.04, title, va="bottom", fontweight="bold")
    add_legend(figure, figure.axes[0].lines, legend, legend_columns)
    return figure
