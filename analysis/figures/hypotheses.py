"""Each hypothesis's estimate, on an axis of its own."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.figures.colours import palette
from analysis.figures.frame import WIDTH, Target
from analysis.figures.panels import Block, claim_dots, panel_grid, set_range, zero_line
from analysis.figures.text import TITLE, inches, text_width

_PANEL_WIDTH = 26  # that one interval needs, in multiples of the font size
_BESIDE_TITLE = 4


def estimates(table: pd.DataFrame, ax: Target = None) -> Figure:
    """A panel for each hypothesis. A filled dot marks one that is supported."""
    titles = [f"{row.name} (log ratio)" if np.isfinite(row.ratio) else row.name for row in table.itertuples()]
    frame = panel_grid([Block(titles, [""])], "Estimate, with 95% interval", ax)
    needed_width = len(titles) * max(_PANEL_WIDTH, text_width(titles, TITLE) + _BESIDE_TITLE)
    if frame.is_new and needed_width < WIDTH:
        frame.figure.set_figwidth(inches(needed_width))
    for axes, row in zip(frame.panels, table.itertuples(), strict=True):
        if np.isnan(row.ci_low):
            axes.set(xticks=[], xlim=(-1, 1))
            axes.text(0, 0, "no single estimate", ha="center", va="center", fontsize="small", color=palette().grey)
            continue
        claim_dots(axes, [0], [row.estimate, row.ci_low, row.ci_high], [row.supported])
        zero_line(axes)
        set_range(axes, [0, row.ci_low, row.ci_high])
    return frame.finish()
