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
    parts = {str(question): part[:MOST_CODES] for question, part in table.groupby("question")}
    blocks = [Block([question if len(parts) > 1 else ""], list(part["code"])) for question, part in parts.items()]
    code = "model-labelled code" if table["model_labelled"].any() else "code"
    frame = panel_grid(blocks, f"People with the {code} (%), with 95% interval", ax)
    for axes, part in zip(frame.panels, parts.values(), strict=True):
        dots(axes, np.arange(len(part)), 100 * part[["share", "ci_low", "ci_high"]], palette().main)
        set_range(axes, [0, 100 * table["ci_high"].max()])
    return frame.finish()
