"""How many people rated each pair of conditions."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.figures.frame import WIDTH, Row, Target, make_frame
from analysis.figures.labels import column_labels, name_columns, name_rows, row_labels
from analysis.figures.matrix import heat_map, matrix_names
from analysis.figures.text import TITLE, text_width

_TITLE = "People who rated both"


def overlap(table: pd.DataFrame, ax: Target = None) -> Figure:
    """The lower triangle of the counts, with each condition's own people on the diagonal."""
    place = {name: index for index, name in enumerate(table["a"].unique())}
    size = len(place)
    people = np.full((size, size), np.nan)
    texts = np.full((size, size), "", object)
    for row in table.itertuples():
        people[place[row.b], place[row.a]] = row.people
        texts[place[row.b], place[row.a]] = f"{row.people:,}"

    names = matrix_names(list(place))
    rows = row_labels(names.rows)
    cell = float(np.clip((WIDTH - rows.width - 1) / size, 1.5, 4))
    columns = column_labels(names.columns, cell)
    height = size * max(cell, rows.row_height)
    width = rows.width + max(size * cell, text_width([_TITLE], TITLE)) + 1.5
    frame = make_frame(ax, width, [Row(1, height, columns.height + 3.5)])

    most = table["people"].max()
    numbers_fit = cell > 0.55 * len(f"{most:,}")
    heat_map(frame.ax, people, texts if numbers_fit else None, cmap="Blues", vmin=-0.06 * most, vmax=1.12 * most)
    name_rows(frame.ax, rows.texts, first=0.5)
    name_columns(frame, frame.ax, columns, first=0.5)
    frame.ax.set_title(_TITLE)
    return frame.finish()
