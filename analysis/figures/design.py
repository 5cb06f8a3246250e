"""How many people rated each pair of conditions."""

import numpy as np
import pandas as pd

from analysis.figures.canvas import WIDTH, Figure, new_figure
from analysis.figures.matrix import fill, matrix_axes, short_labels


def overlap(table: pd.DataFrame) -> Figure:
    place = {name: i for i, name in enumerate(table["a"].unique())}
    labels, k = short_labels(list(place)), len(place)
    cell = max(min((WIDTH - labels.width) / k, 0.45), 0.14)
    figure = new_figure(labels.width + cell * k + 0.05, cell * k + 0.8 * labels.width + 0.1)
    values, texts = np.full((k, k), np.nan), {}
    for row in table.itertuples():
        values[place[row.b], place[row.a]] = 0.05 + 0.85 * row.people / table["people"].max()
        texts[place[row.b], place[row.a]] = f"{row.people:,}", False
    fill(
        matrix_axes(figure, labels.width, 0.05, cell, labels.texts, labels.texts),
        values,
        texts if cell > max(0.2, 0.06 * len(f"{table['people'].max():,}")) else {},
        "Blues",
    )
    return figure
