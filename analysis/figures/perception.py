"""Perceived against computed metrics."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.figures.colours import palette
from analysis.figures.frame import TICKS, WIDTH, Row, Target, even_rows, make_frame
from analysis.figures.measures import shown_factor, with_unit
from analysis.figures.panels import ROUND_STEPS
from analysis.figures.text import LABEL, wrap
from analysis.study.model import Variable

_ACROSS = 3
_HEIGHT = 15


def trends(bins: pd.DataFrame, measures: Mapping[str, Variable], ax: Target = None) -> Figure:
    """A panel for each computed metric, with the mean answer in each bin of its values."""
    parts = list(bins.groupby(["x", "y"], sort=False))
    rows = [Row(panels, _HEIGHT, TICKS + 2) for panels in even_rows(len(parts), _ACROSS)]
    frame = make_frame(ax, WIDTH / _ACROSS * rows[0].panels, rows)
    for axes, ((metric, name), part) in zip(frame.panels, parts, strict=True):
        measure = measures[name]
        mean, low, high = shown_factor(measure) * part[["mean", "ci_low", "ci_high"]].to_numpy(float).T
        errors = np.nan_to_num([mean - low, high - mean])
        axes.errorbar(part["at"], mean, errors, marker="o", color=palette().main)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=ROUND_STEPS))
        perceived = f"Rated {with_unit(measure)}" if measure.kind == "rating" else with_unit(measure)
        axes.set_xlabel(metric.replace("computed_", "Computed "))
        axes.set_ylabel(wrap(perceived, _HEIGHT, LABEL))
    return frame.finish()
