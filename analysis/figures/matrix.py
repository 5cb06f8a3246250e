"""Labelled square matrices, as coloured cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from analysis.figures.canvas import FONT, INK, Figure, add_axes, font, label_rows, text_width, wrap, write


@dataclass(frozen=True)
class Labels:
    texts: list[str]
    width: float


def short_labels(names: Sequence[str]) -> Labels:
    texts = [wrap(name, 56, 1) for name in names]
    return Labels(texts, text_width(texts) + 0.12)


def matrix_axes(
    figure: Figure, left: float, top: float, cell: float, rows: Sequence[str], columns: Sequence[str]
) -> Axes:
    """Axes with one unit per cell. The columns are named below, at a slant."""
    axes = add_axes(figure, left, top, cell * len(columns), cell * len(rows))
    label_rows(axes, rows)
    axes.set(xlim=(-0.5, len(columns) - 0.5), xticks=[])
    axes.spines["bottom"].set_visible(False)
    for i, name in enumerate(columns):
        place = left + cell * (i + 0.5), top + cell * len(rows) + 0.06
        write(figure, *place, name, FONT - 0.5, rotation=50, rotation_mode="anchor", ha="right", va="center")
    return axes


def fill(axes: Axes, values: np.ndarray, texts: dict[tuple[int, int], tuple[str, bool]], palette: str) -> None:
    """`values` run from 0 to 1, with NaN for empty cells. A text that is marked true is bold."""
    edges = [np.arange(n + 1) - 0.5 for n in values.shape[::-1]]
    axes.pcolormesh(*edges, values, cmap=palette, vmin=0, vmax=1, edgecolors="white", linewidth=0.6)
    for (row, column), (text, bold) in texts.items():
        dark = np.dot(colormaps[palette](values[row, column])[:3], [0.3, 0.59, 0.11]) < 0.5
        style = font(6.2, color="white" if dark else INK, fontweight="bold" if bold else "normal")
        axes.text(column, row, text, ha="center", va="center", **style)
