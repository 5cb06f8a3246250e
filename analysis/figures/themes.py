"""How many people's answers got each code."""

import numpy as np
import pandas as pd

from analysis.figures.canvas import BLUE, Figure
from analysis.figures.panels import Block, dots, panel_grid, set_range

MOST_CODES = 20


def shares(table: pd.DataFrame) -> Figure:
    parts = {str(question): part[:MOST_CODES] for question, part in table.groupby("question")}
    blocks = [Block([question if len(parts) > 1 else ""], list(part["code"])) for question, part in parts.items()]
    label = f"People with the {'model-labelled ' if table['model_labelled'].any() else ''}code (%), with 95% interval"
    figure, panels = panel_grid(blocks, label)
    for axes, part in zip(panels, parts.values(), strict=True):
        dots(axes, np.arange(len(part)), 100 * part["share"], 100 * part["ci_low"], 100 * part["ci_high"], BLUE)
        set_range(axes, 0, 100 * table["ci_high"].max(), bins=8)
    return figure
