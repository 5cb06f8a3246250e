"""Correlation matrices, one for each kind."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.figures.canvas import WIDTH, Figure, add_axes, new_figure, write
from analysis.figures.matrix import fill, matrix_axes, short_labels
from analysis.figures.measures import label
from analysis.study.model import Variable

_TITLES = {"spearman": "Spearman, pooled", "adjusted": "Adjusted", "within": "Within people"}
_LEGIBLE = 0.27  # the narrowest cell that holds a number


def matrices(table: pd.DataFrame, measures: Mapping[str, Variable]) -> Figure:
    """Side by side where they fit, else one below another. Bold marks what survives Holm's correction."""
    kinds = [kind for kind in _TITLES if (table["kind"] == kind).any()]
    labels, k = short_labels([label(name, measures) for name in measures]), len(measures) - 1
    room = WIDTH - labels.width - 0.05
    across = len(kinds) if (room - 0.15 * (len(kinds) - 1)) / (k * len(kinds)) >= _LEGIBLE else 1
    cell = max(min((room - 0.15 * (across - 1)) / (k * across), 0.45), 0.14)
    side = max(cell * k, 1.45)
    block = 0.22 + cell * k + 0.8 * labels.width + 0.05
    figure = new_figure(labels.width + across * (side + 0.15) - 0.1, block * len(kinds) / across + 0.42)
    figure.breaks = [block * (line + 1) for line in range(len(kinds) // across)]
    place = {name: i for i, name in enumerate(measures)}
    for n, kind in enumerate(kinds):
        left, top = labels.width + n % across * (side + 0.15), 0.22 + n // across * block
        axes = matrix_axes(figure, left, top, cell, [""] * k if n % across else labels.texts[1:], labels.texts[:-1])
        write(figure, left, top - 0.05, _TITLES[kind], fontweight="bold", ha="left", va="bottom")
        values, texts = np.full((k, k), np.nan), {}
        for row in table[table["kind"] == kind].dropna(subset="estimate").itertuples():
            at = place[row.y] - 1, place[row.x]
            values[at] = (row.estimate + 1) / 2
            texts[at] = f"{round(row.estimate, 2) + 0.0:.2f}".replace("0.", ".").replace("-", "−"), row.p_holm < 0.05
        fill(axes, values, texts if cell >= _LEGIBLE else {}, "RdBu")
        if cell < _LEGIBLE and (clear := [at for at, (_, bold) in texts.items() if bold]):
            axes.plot(
                *np.array(clear).T[::-1],
                "o",
                markersize=2.2,
                color="black",
                markeredgecolor="white",
                markeredgewidth=0.3,
            )
    width, height = figure.get_size_inches()
    key = add_axes(figure, width / 2 - 0.4, height - 0.3, 1.4, 0.08)
    key.pcolormesh(np.linspace(-1, 1, 42), [0, 1], [np.linspace(0, 1, 41)], cmap="RdBu")
    key.set(yticks=[], xticks=[-1, 0, 1])
    key.spines[:].set_visible(False)
    write(figure, width / 2 - 0.48, height - 0.26, "Correlation", 7, ha="right")
    return figure
