"""How many people's answers got each code."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.figures.colours import palette
from analysis.figures.frame import Target
from analysis.figures.panels import Block, dots, panel_grid, set_range

MOST_CODES = 20


def shares(table: pd.DataFrame, ax: Target = None) -> Figure:
    """A panel for each question, with its commonest codes."""
    codes_of = {str(question): rows[:MOST_CODES] for question, rows in table.groupby("question")}
    blocks = []
    for question, codes in codes_of.items():
        title = question if len(codes_of) > 1 else ""
        blocks.append(Block([title], list(codes["code"])))
    what = "model-labelled code" if table["model_labelled"].any() else "code"
    frame = panel_grid(blocks, f"People with the {what} (%), with 95% interval", ax)

    highest = 100 * table["ci_high"].max()  # all panels share one axis, so that they can be compared
    for panel, codes in zip(frame.panels, codes_of.values(), strict=True):
        percentages = 100 * codes[["share", "ci_low", "ci_high"]]
        dots(panel, np.arange(len(codes)), percentages, palette().main)
        set_range(panel, [0, highest])
    return frame.finish()
