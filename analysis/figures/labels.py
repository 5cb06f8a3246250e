"""Names along an axis, wrapped or turned so that none runs into its neighbour."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedFormatter, FixedLocator

from analysis.figures.frame import Frame
from analysis.figures.text import COLUMN, ROW, inches, text_height, text_width, word_width, wrap

_WIDTHS = (20, 26, 32, 38)  # to which names may be wrapped; the first that suffices is taken
_TALLEST_PANEL = 72
_SHORT = 16  # the longest name that is set at a slant
_SLANT = 50  # degrees


@dataclass(frozen=True)
class RowLabels:
    texts: list[str]
    width: float  # with the space that follows
    row_height: float

    @property
    def height(self) -> float:
        return self.row_height * len(self.texts)


@dataclass(frozen=True)
class ColumnLabels:
    names: Sequence[str]  # before wrapping
    texts: list[str]
    height: float
    rotation: float = 0


def row_labels(names: Sequence[str], least_height: float = 1.55) -> RowLabels:
    """Wrapped narrowly, unless the rows would then be taller than a page."""
    for width in _WIDTHS:
        texts = [wrap(name, width, ROW) for name in names]
        height = text_height(texts, ROW)
        is_wrapped = any("\n" in text for text in texts)
        row_height = max(height + (0.6 if is_wrapped else 0.2), least_height)
        if row_height * len(texts) <= _TALLEST_PANEL:
            break
    return RowLabels(texts, text_width(texts, ROW) + 1.2, row_height)


def fits_upright(names: Sequence[str], column_width: float) -> bool:
    room = column_width - 0.4
    return word_width(names, COLUMN) <= room and all(wrap(name, room, COLUMN).count("\n") < 5 for name in names)


def are_short(names: Sequence[str]) -> bool:
    return text_width(names, COLUMN) <= _SHORT


def column_labels(names: Sequence[str], column_width: float) -> ColumnLabels:
    """Upright where the names fit their columns, at a slant where they are short, and else on their side."""
    if fits_upright(names, column_width):
        texts = [wrap(name, column_width - 0.4, COLUMN) for name in names]
        return ColumnLabels(names, texts, text_height(texts, COLUMN))
    if are_short(names):
        return ColumnLabels(names, list(names), 0.8 * text_width(names, COLUMN) + 0.6, _SLANT)
    width = float(_SHORT)
    texts = [wrap(name, width, COLUMN) for name in names]
    while text_height(texts, COLUMN) > column_width - 0.3 and width < text_width(names, COLUMN):
        width *= 1.25
        texts = [wrap(name, width, COLUMN) for name in names]
    return ColumnLabels(names, texts, text_width(texts, COLUMN), 90)


def pair_label(first: str, link: str, second: str) -> str:
    """Two names, as in "A − B". Long names start a line each."""
    in_one_line = f"{first} {link} {second}"
    if text_width([in_one_line], ROW) <= _WIDTHS[0]:
        return in_one_line
    return f"{first}\n{link} {second}"


def _name_ticks(axis: Axis, places: np.ndarray, texts: Sequence[str]) -> None:
    axis.set_major_locator(FixedLocator(places.tolist()))
    axis.set_major_formatter(FixedFormatter(list(texts)))
    axis.get_majorticklabels()  # this writes the texts on the ticks, where `Frame.finish` finds them
    axis.set_tick_params(which="minor", length=0)
    axis.grid(False)


def name_rows(ax: Axes, texts: Sequence[str], first: float = 0) -> None:
    """Name the rows at `first`, `first` + 1, ... Without texts, the axis has no ticks."""
    ax.tick_params(axis="y", length=0)
    _name_ticks(ax.yaxis, first + np.arange(len(texts)), texts)
    if not rcParams["axes.spines.right"]:  # a style with a full frame keeps it
        ax.spines["left"].set_visible(False)


def name_columns(frame: Frame, ax: Axes, labels: ColumnLabels, first: float = 0) -> None:
    """Name the columns at `first`, `first` + 1, ..."""
    if not frame.is_new:
        # The labels were made for a panel of our own size, and the caller's will still shrink in its layout.
        width = 0.6 * ax.get_window_extent().width / frame.figure.dpi / inches(1)
        labels = column_labels(labels.names, width / len(labels.names))
    ax.tick_params(axis="x", length=0, pad=4)
    _name_ticks(ax.xaxis, first + np.arange(len(labels.texts)), labels.texts)
    if labels.rotation:
        for text in ax.get_xticklabels():
            text.set(rotation=labels.rotation, rotation_mode="anchor", ha="right", va="center")
