"""Who took part, overall and by group."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.errors import Unsupported
from analysis.figures.colours import palette
from analysis.figures.frame import Target
from analysis.figures.panels import Block, dots, panel_grid, set_range

_MOST_VARIABLES = 12


def profile(table: pd.DataFrame, ax: Target = None) -> Figure:
    """For a number, its mean and SD in each group. For a categorical variable, a panel of shares for each group."""
    if table.empty:
        raise Unsupported("There is no variable to draw.")
    blocks = []
    parts = []
    for variable, rows in list(table.groupby("variable", sort=False))[:_MOST_VARIABLES]:
        if rows["mean"].notna().any():
            blocks.append(Block([str(variable)], list(rows["condition"])))
            parts.append(rows)
        else:
            by_group = dict(list(rows.groupby("condition", sort=False)))
            blocks.append(Block([f"{variable}: {group}" for group in by_group], list(rows["level"].unique())))
            parts += by_group.values()

    frame = panel_grid(blocks, "Percent of people (bars), or mean ± SD (dots)", ax)
    for axes, rows in zip(frame.panels, parts, strict=True):
        if rows["mean"].notna().any():
            spread = np.column_stack([rows["mean"], rows["mean"] - rows["sd"], rows["mean"] + rows["sd"]])
            dots(axes, np.arange(len(rows)), spread, palette().main)
            set_range(axes, spread)
        else:
            axes.barh(np.arange(len(rows)), 100 * rows["share"], height=0.6, color=palette().main)
            set_range(axes, [0, 100])
    return frame.finish()
