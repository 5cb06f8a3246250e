"""Alpha with its interval, beside omega."""

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from analysis.figures.canvas import BLUE, GREY, ORANGE, Figure, add_legend
from analysis.figures.panels import Block, dots, panel_grid, rules, set_range


def coefficients(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panel_grid([Block([""], list(table["measure"]))], "Reliability", footer=0.26)
    rows = np.arange(len(table))
    dots(axes, rows - 0.14, table["alpha"], table["alpha_low"], table["alpha_high"], BLUE)
    (omega,) = axes.plot(table["omega"], rows + 0.18, "D", color=ORANGE, markersize=3.5, scaley=False)
    set_range(axes, np.nanmin([0.5, *table["alpha_low"], *table["alpha"], *table["omega"]]), 1, bins=8)
    rules(axes, [0.7], color=GREY, linewidth=0.8, linestyle="--")
    handles = [Line2D([], [], color=BLUE, marker="o", markersize=4, linewidth=1), omega, axes.lines[-1]]
    add_legend(figure, handles, ["Alpha, with 95% interval", "Omega", "The usual minimum"], 3)
    return figure
