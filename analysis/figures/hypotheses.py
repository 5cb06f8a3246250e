"""Each hypothesis's estimate, on an axis of its own."""

import numpy as np
import pandas as pd

from analysis.figures.canvas import BLUE, GREY, Figure
from analysis.figures.panels import Block, dots, panel_grid, set_range, zero_line


def estimates(table: pd.DataFrame) -> Figure:
    titles = [f"{row.name} (log ratio)" if np.isfinite(row.ratio) else row.name for row in table.itertuples()]
    figure, panels = panel_grid([Block(titles, [""])], "Estimate, with 95% interval")
    for axes, row in zip(panels, table.itertuples(), strict=True):
        if np.isnan(row.ci_low):
            axes.set_xticks([])
            axes.text(
                0.5,
                0.5,
                "no single estimate",
                transform=axes.transAxes,
                ha="center",
                va="center",
                fontsize=7,
                color=GREY,
            )
            continue
        dots(axes, [0], [row.estimate], [row.ci_low], [row.ci_high], BLUE if row.supported else GREY, [row.supported])
        set_range(axes, min(row.ci_low, 0), max(row.ci_high, 0))
        zero_line(axes)
    return figure
