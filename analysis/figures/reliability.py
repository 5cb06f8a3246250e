"""Alpha with its interval, beside omega."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.figures.colours import palette
from analysis.figures.frame import WIDTH, Legend, Target
from analysis.figures.panels import Block, dots, panel_grid, set_range

_USUAL_MINIMUM = 0.7


def coefficients(table: pd.DataFrame, ax: Target = None) -> Figure:
    colours = palette()
    omega_style: dict[str, Any] = {"color": colours.opposite, "marker": "D", "linestyle": ""}
    minimum_style: dict[str, Any] = {"color": colours.grey, "linewidth": 0.8, "linestyle": "--"}
    legend = Legend(
        [
            Line2D([], [], color=colours.main, marker="o"),
            Line2D([], [], **omega_style),
            Line2D([], [], **minimum_style),
        ],
        ["Alpha, with 95% interval", "Omega", "The usual minimum"],
    )
    frame = panel_grid([Block([""], list(table["measure"]))], "Reliability", ax, footer=legend.height(WIDTH))
    rows = np.arange(len(table))
    alpha = table[["alpha", "alpha_low", "alpha_high"]]
    dots(frame.ax, rows - 0.14, alpha, colours.main)
    frame.ax.plot(table["omega"], rows + 0.18, **omega_style)
    frame.ax.axvline(_USUAL_MINIMUM, **minimum_style)
    set_range(frame.ax, [0.5, 1, *np.ravel(alpha), *table["omega"]])
    frame.add_legend(legend)
    return frame.finish()
