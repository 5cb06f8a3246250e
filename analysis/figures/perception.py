"""Perceived against computed metrics."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from analysis.figures.canvas import BLUE, WIDTH, Figure, add_axes, new_figure, wrap, write


def trends(bins: pd.DataFrame) -> Figure:
    parts, width = list(bins.groupby(["x", "y"], sort=False)), WIDTH / 3
    figure = new_figure(width * len(parts), 2.15)
    for i, ((x, y), rows) in enumerate(parts):
        axes = add_axes(figure, i * width + 0.62, 0.1, width - 0.75, 1.6)
        reach = np.nan_to_num(rows["ci_high"] - rows["mean"])
        axes.errorbar(rows["at"], rows["mean"], reach, marker="o", markersize=3, color=BLUE, linewidth=1)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        write(figure, (i + 0.5) * width + 0.25, 2.0, x.replace("computed_", "Computed "))
        write(figure, i * width + 0.17, 0.9, f"Rated {wrap(y, 22, 1)}", rotation=90)
    return figure
