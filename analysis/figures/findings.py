"""How many tests each topic of the summary has, and how many of them it claims."""

import pandas as pd

from analysis.figures.canvas import BLUE, FAINT, Figure
from analysis.figures.panels import Block, panel_grid, set_range


def counts(table: pd.DataFrame) -> Figure:
    topics = table.groupby("topic", sort=False)["claimed"].agg(["size", "sum"])
    figure, (axes,) = panel_grid([Block([""], list(topics.index))], "Tests, with those that are claimed in blue")
    axes.barh(range(len(topics)), topics["size"], height=0.6, color=FAINT)
    axes.barh(range(len(topics)), topics["sum"], height=0.6, color=BLUE)
    set_range(axes, 0, topics["size"].max(), whole=True)
    return figure
