"""Square matrices of names against the same names, and their heat maps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.text import Text

from analysis.figures.colours import palette
from analysis.figures.labels import are_short

_DARK = 0.21  # the relative luminance at which white and dark text have the same contrast


@dataclass(frozen=True)
class MatrixNames:
    rows: list[str]
    columns: list[str]
    numbered: bool


def matrix_names(names: Sequence[str]) -> MatrixNames:
    """Long names are numbered as in a table of correlations, and the columns then have only the numbers."""
    if are_short(names):
        return MatrixNames(list(names), list(names), numbered=False)
    numbers = [str(number) for number in range(1, len(names) + 1)]
    rows = [f"{name}\N{NO-BREAK SPACE}[{number}]" for name, number in zip(names, numbers, strict=True)]
    return MatrixNames(rows, [f"[{number}]" for number in numbers], numbered=True)


def heat_map(ax: Axes, values: np.ndarray, texts: np.ndarray | None, **colours: Any) -> dict[tuple[int, int], Text]:
    """Draw seaborn's heat map, and give its texts by row and column.

    Cell (i, j) is centred at (j + 0.5, i + 0.5), and is blank if its value is NaN. `colours` go to seaborn.
    """
    import seaborn

    earlier_texts = len(ax.texts)
    seaborn.heatmap(
        values,
        annot=texts,
        fmt="",
        annot_kws={"fontsize": 0.78 * rcParams["font.size"], "in_layout": False},
        linewidths=0.6,
        linecolor=palette().paper,
        cbar=False,
        xticklabels=False,  # seaborn would draw the names before they are made safe
        yticklabels=False,
        ax=ax,
        **colours,
    )
    shades = ax.collections[-1].to_rgba(values)
    written = {}
    for text in ax.texts[earlier_texts:]:
        x, y = text.get_position()
        cell = (int(y), int(x))
        # seaborn turns to white on middling shades, where dark text has more contrast.
        is_dark = seaborn.utils.relative_luminance(shades[cell]) < _DARK
        text.set_color("white" if is_dark else "#222222")
        written[cell] = text
    return written
