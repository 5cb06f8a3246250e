"""Perceived against computed metrics."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from analysis.figures.canvas import BLUE, WIDTH, Figure, add_axes, new_figure, wrap, write
from analysis.figures.measures import shown_factor, with_unit
from analysis.study.model import Variable


def trends(bins: pd.DataFrame, measures: Mapping[str, Variable]) -> Figure:
    parts = list(bins.groupby(["x", "y"], sort=False))
    width = WIDTH / 3
    figure = new_figure(width * len(parts), 2.15)
    for i, ((x, y), rows) in enumerate(parts):
        measure = measures[y]
        axes = add_axes(figure, i * width + 0.62, 0.1, width - 0.75, 1.6)
        mean, low, high = shown_factor(measure) * rows[["mean", "ci_low", "ci_high"]].to_numpy(float).T
        errors = np.nan_to_num([mean - low, high - mean])
        axes.errorbar(rows["at"], mean, errors, marker="o", markersize=3, color=BLUE, linewidth=1)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        write(figure, (i + 0.5) * width + 0.25, 2.0, x.replace("computed_", "Computed "))
        label = wrap(with_unit(measure), 22, 1)
        write(figure, i * width + 0.17, 0.9, f"Rated {label}" if measure.kind == "rating" else label, rotation=90)
    return figure
