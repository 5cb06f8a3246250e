"""The figure that opens the report: one measure's mean in each condition."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from analysis.figures.colours import palette
from analysis.figures.frame import TICKS, Row, make_frame
from analysis.figures.labels import name_rows
from analysis.figures.measures import shown_factor, with_unit
from analysis.figures.panels import claim_dots, dots, set_range
from analysis.figures.text import LABEL, ROW, TITLE, number, relative_size, text_height, text_width, wrap
from analysis.study.model import Variable

_WIDTH = 58.5  # 6.5 inches at 8 points
_ENLARGED = 1.5  # a phone shows the figure at about half its size
_NAMES_WIDTH = 27


def _axis_label(variable: Variable) -> str:
    if variable.kind == "binary":
        statistic = "Share (%)"
    elif variable.scale:
        statistic = f"Mean on a scale of {number(variable.scale.low)} to {number(variable.scale.high)}"
    else:
        statistic = f"Mean ({variable.unit})" if variable.unit else "Mean"
    direction = "; lower is better" if variable.better == "lower" else ""
    return f"{statistic}, with 95% interval{direction}"


def draw_headline(means: pd.DataFrame, variable: Variable, best: Collection[str], ax: Axes | None = None) -> Figure:
    """Draw each condition's mean with its interval, in text that is large enough for a phone.

    Parameters
    ----------
    means : pandas.DataFrame
        condition, mean, ci_low, ci_high, in the order to show. A binary measure's means are shares of 1.
    variable : Variable
        The measure.
    best : collection of str
        The conditions that get a filled dot in colour, while the others get an open grey one.
        If there is none, all dots are alike.
    ax : Axes, optional
        Where to draw. Its text then keeps the style's size.
    """
    zoom = _ENLARGED if ax is None else 1
    names = [wrap(str(name), _NAMES_WIDTH / zoom, ROW) for name in means["condition"]]
    room = (_WIDTH - 3) / zoom - text_width(names, ROW)
    title = wrap(with_unit(variable), room, TITLE)
    axis_label = wrap(_axis_label(variable), room, LABEL)
    height = max(zoom * len(names) * (text_height(names, ROW) + 0.35), 9)
    margins = zoom * (text_height([title], TITLE) + text_height([axis_label], LABEL) + TICKS)
    frame = make_frame(ax, _WIDTH, [Row(1, height, margins)])
    ax = frame.ax

    colours = palette()
    estimates = shown_factor(variable) * means[["mean", "ci_low", "ci_high"]].to_numpy(float)
    is_best = means["condition"].isin(list(best)).to_numpy()
    if is_best.any():
        claim_dots(ax, np.arange(len(means)), estimates, is_best)
    else:
        dots(ax, np.arange(len(means)), estimates, colours.tint(0.75))
    name_rows(ax, names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    set_range(ax, estimates)
    ax.set_title(title)
    ax.set_xlabel(axis_label)
    if frame.is_new:
        _enlarge(ax)
    return frame.finish()


def _enlarge(ax: Axes) -> None:
    for text in (ax.title, ax.xaxis.label):
        text.set_fontsize(_ENLARGED * float(text.get_fontsize()))
    ax.tick_params(labelsize=_ENLARGED * relative_size(ROW) * rcParams["font.size"])
    for marks in ax.collections:
        marks.set_linewidth(_ENLARGED * np.asarray(marks.get_linewidth()))
        if isinstance(marks, PathCollection):
            marks.set_sizes((1.2 * _ENLARGED) ** 2 * marks.get_sizes())
