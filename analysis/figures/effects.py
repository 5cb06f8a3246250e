"""The interaction plot: the model's means along one factor, with a line for each level of the others."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.figures.colours import condition_colours
from analysis.figures.frame import TICKS, WIDTH, Legend, Row, Target, even_rows, make_frame
from analysis.figures.labels import column_labels, fits_upright, name_columns
from analysis.figures.measures import goal_rows_first, label
from analysis.figures.text import LABEL, TITLE, number, text_height, wrap
from analysis.study.model import Variable

_HEIGHT = 13.5  # of a panel
_VERTICAL_AXIS = 6  # its width, with the numbers and the label
_MARKERS = "os^Dv<>P"


def _axis_label(measure: Variable) -> str:
    statistics = {"rating": "Mean rating", "binary": "Rate", "count": "Mean count"}
    statistic = statistics.get(measure.kind, "Mean")
    return f"{statistic} ({measure.unit})" if measure.unit else statistic


def _percent(share: float, position: float) -> str:
    return f"{number(100 * share)}%"


def _draw_lines(ax: Axes, means: pd.DataFrame, colours: Mapping[str, str], markers: list[str]) -> None:
    """seaborn's point plot, with the model's intervals. The lines are dodged, so that no interval hides another."""
    import seaborn

    dodge = min(0.05 * (len(colours) - 1), 0.4)
    seaborn.pointplot(
        means,
        x="place",
        y="mean",
        hue="line",
        order=range(means["place"].max() + 1),
        hue_order=list(colours),
        palette=dict(colours),
        markers=markers,
        dodge=dodge,
        errorbar=None,
        legend=False,
        linewidth=rcParams["lines.linewidth"],
        markersize=rcParams["lines.markersize"],
        markeredgewidth=0.5,
        ax=ax,
    )
    shifts = dict(zip(colours, np.linspace(-dodge / 2, dodge / 2, len(colours)), strict=True))
    x = means["place"] + means["line"].map(shifts)
    ax.vlines(x, means["ci_low"], means["ci_high"], colors=list(means["line"].map(colours)))


def _levels(means: pd.DataFrame) -> list[str]:
    """The name of each place on the horizontal axis."""
    name_at = dict(zip(means["place"], means["at"], strict=True))
    return [name_at.get(place, "") for place in range(means["place"].max() + 1)]


def interaction(means: pd.DataFrame, measures: Mapping[str, Variable], goal: str, ax: Target = None) -> Figure:
    """A panel for each measure, with its own vertical axis."""
    colours = condition_colours(list(means["line"].unique()))
    markers = [marker for marker, _ in zip(cycle(_MARKERS), colours)]
    handles = [
        Line2D([], [], color=colours[line], marker=marker) for line, marker in zip(colours, markers, strict=True)
    ]
    legend = Legend(handles, list(colours))
    parts = dict(list(goal_rows_first(means, goal).groupby("measure", sort=False)))

    # Fewer panels go side by side if the levels' names need the room.
    places = means["place"].max() + 1
    most_across = 3
    while most_across > 1 and not fits_upright(means["at"].unique(), (WIDTH / most_across - _VERTICAL_AXIS) / places):
        most_across -= 1
    counts = even_rows(len(parts), most_across)
    width = WIDTH / 2 if len(parts) == 1 and most_across > 1 else WIDTH
    panel_width = width / counts[0] - _VERTICAL_AXIS

    titles = {name: wrap(label(name, measures), panel_width, TITLE) for name in parts}
    levels = {name: column_labels(_levels(part), panel_width / places) for name, part in parts.items()}
    factors = {name: wrap(part["along"].iloc[0], panel_width, LABEL) for name, part in parts.items()}
    margins = text_height(titles.values(), TITLE) + text_height(factors.values(), LABEL) + TICKS
    margins += max(own.height for own in levels.values())
    frame = make_frame(ax, width, [Row(count, _HEIGHT, margins) for count in counts], legend.height(width))
    for axes, (name, part) in zip(frame.panels, parts.items(), strict=True):
        _draw_lines(axes, part, colours, markers)
        name_columns(frame, axes, levels[name])
        axes.set_xlim(-0.5, part["place"].max() + 0.5)
        axes.set_title(titles[name])
        axes.set_xlabel(factors[name])
        axes.set_ylabel(wrap(_axis_label(measures[name]), _HEIGHT, LABEL))
        if measures[name].kind == "binary":
            axes.yaxis.set_major_formatter(_percent)
    frame.add_legend(legend)
    return frame.finish()
