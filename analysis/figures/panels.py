"""Small multiples with named rows, as in every dot plot and bar chart here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from analysis.figures.colours import palette
from analysis.figures.frame import TICKS, WIDTH, Frame, Row, Target, even_rows, make_frame
from analysis.figures.labels import name_rows, row_labels
from analysis.figures.text import LABEL, TITLE, number, text_height, text_width, word_width, wrap

ROUND_STEPS = [1, 2, 5, 10]
_MOST_ACROSS = 4
_NARROWEST = 10  # panel
_LONGEST_WHOLE_WORD = 12.5  # in a title
_GAP = 1.5  # between panels


@dataclass(frozen=True)
class Block:
    """Panels that share their rows."""

    titles: Sequence[str]
    rows: Sequence[str]


def _panels_across(titles: Sequence[str], room: float) -> int:
    """As many as leave each title on about four lines at most, and break none but a very long word."""
    longest_word = min(word_width(titles, TITLE), _LONGEST_WHOLE_WORD)
    narrowest = max(_NARROWEST, longest_word, text_width(titles, TITLE) / 3.5)
    return int(np.clip((room + _GAP) // (narrowest + _GAP), 1, _MOST_ACROSS))


def panel_grid(blocks: Sequence[Block], axis_label: str, ax: Target, footer: float = 0, aside: float = 0) -> Frame:
    """Titled panels, block by block, whose rows are at 0, 1, 2, ... from the top.

    `footer` leaves room for a legend below the panels, and `aside` for one to their right.
    """
    labels = [row_labels(block.rows) for block in blocks]
    room = WIDTH - max(own.width for own in labels) - aside - 1
    most_across = _panels_across([title for block in blocks for title in block.titles], room)
    across = max(even_rows(len(block.titles), most_across)[0] for block in blocks)

    rows = []
    contents = []
    for block, own in zip(blocks, labels, strict=True):
        spans = len(block.titles) == 1
        panel_width = room if spans else (room + _GAP) / across - _GAP
        title_width = 0.96 * panel_width  # text is a little wider at a screen's resolution
        for start in range(0, len(block.titles), across):
            titles = [wrap(title, title_width, TITLE) for title in block.titles[start : start + across]]
            rows.append(Row(len(titles), max(own.height, 2.7), text_height(titles, TITLE) + TICKS + 0.8, spans))
            contents += [(title, own.texts, column == 0) for column, title in enumerate(titles)]

    frame = make_frame(ax, WIDTH, rows, footer + text_height([axis_label], LABEL) + 0.8)
    for panel, (title, names, starts_row) in zip(frame.panels, contents, strict=True):
        if title:
            panel.set_title(title)
        name_rows(panel, names if starts_row or not frame.is_new else [])
        panel.set_ylim(len(names) - 0.5, -0.5)
    frame.label_x(axis_label)
    return frame


def set_range(ax: Axes, values: ArrayLike, whole: bool = False) -> None:
    """Make the horizontal axis show these values, with round ticks and their guides. `whole` ticks are integers."""
    finite = np.asarray(values, float).ravel()
    finite = finite[np.isfinite(finite)]
    low = finite.min() if len(finite) else 0
    high = finite.max() if len(finite) else 1
    margin = 0.05 * (high - low) if high > low else 0.5
    ax.set_xlim(low - margin, high + margin)

    # matplotlib expects short numbers when it decides how many fit.
    trial = MaxNLocator(4, steps=ROUND_STEPS).tick_values(low - margin, high + margin)
    are_long = max(len(number(tick)) for tick in trial) > 4
    ax.xaxis.set_major_locator(MaxNLocator(3 if are_long else "auto", steps=ROUND_STEPS, integer=whole))
    ax.xaxis.set_major_formatter(number)
    if not rcParams["axes.grid"]:  # else the style has its own guides
        ax.grid(True, axis="x", color=palette().faint, linewidth=0.5)
    ax.set_axisbelow(True)


def zero_line(ax: Axes) -> None:
    ax.axvline(0, color=palette().grey, linewidth=0.8, zorder=1)


def dots(ax: Axes, rows: ArrayLike, estimates: ArrayLike, colours: ArrayLike, filled: ArrayLike = True) -> None:
    """Estimates with their intervals. An open dot is one that is not claimed.

    `estimates` has three columns: the estimate, and the lower and upper end of its interval.
    seaborn's point plot does not serve here, because it computes its own intervals from raw answers.
    """
    rows = np.asarray(rows)
    estimate, low, high = np.asarray(estimates, float).reshape(-1, 3).T
    edges = np.broadcast_to(np.array(colours, object), rows.shape)
    faces = np.where(filled, edges, palette().paper)
    ax.hlines(rows, low, high, colors=list(edges))
    size = rcParams["lines.markersize"] ** 2
    ax.scatter(estimate, rows, s=size, facecolors=list(faces), edgecolors=list(edges), linewidths=0.9, zorder=3)


def claim_dots(ax: Axes, rows: ArrayLike, estimates: ArrayLike, claimed: ArrayLike) -> None:
    """Filled dots in colour for what is claimed, and open grey ones for the rest."""
    colours = palette()
    dots(ax, rows, estimates, np.where(claimed, colours.main, colours.grey), claimed)
