"""How many tests each topic of the summary has, and how many of them it claims."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.figures.colours import palette
from analysis.figures.frame import Target
from analysis.figures.panels import Block, panel_grid, set_range


def counts(table: pd.DataFrame, ax: Target = None) -> Figure:
    topics = table.groupby("topic", sort=False)["claimed"].agg(["size", "sum"])
    frame = panel_grid([Block([""], list(topics.index))], "Tests, with those that are claimed in colour", ax)
    rows = range(len(topics))
    frame.ax.barh(rows, topics["size"], height=0.6, color=palette().tint(0.15))
    frame.ax.barh(rows, topics["sum"], height=0.6, color=palette().main)
    set_range(frame.ax, [0, topics["size"].max()], whole=True)
    return frame.finish()
