"""Preferences between options, with their intervals."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.figures.contrasts import MOST_PAIRS
from analysis.figures.frame import Target
from analysis.figures.labels import pair_label
from analysis.figures.panels import Block, claim_dots, panel_grid, set_range, zero_line


def _against_average(worths: pd.DataFrame) -> pd.DataFrame:
    options = worths.sort_values("log_worth", ascending=False)
    return options.assign(a=options["option"], b="average", log_odds=options["log_worth"], claimed=False)


def log_odds(table: pd.DataFrame, worths: pd.DataFrame, ax: Target = None) -> Figure:
    """A panel for each choice. A filled dot marks a pair that differs."""
    parts = {}
    for name, pairs in table.dropna(subset="log_odds").groupby("measure", sort=False):
        if len(pairs) > MOST_PAIRS:
            title = f"{name}: each option against the average, not adjusted"
            parts[title] = _against_average(worths[worths["measure"] == name])
        else:
            parts[name] = pairs
    blocks = []
    for title, pairs in parts.items():
        blocks.append(Block([title], [pair_label(pair.a, "vs", pair.b) for pair in pairs.itertuples()]))

    frame = panel_grid(blocks, "Log odds in favour of the first named, with 95% interval", ax)
    for axes, pairs in zip(frame.panels, parts.values(), strict=True):
        estimates = pairs[["log_odds", "ci_low", "ci_high"]]
        claim_dots(axes, np.arange(len(pairs)), estimates, pairs["claimed"])
        zero_line(axes)
        set_range(axes, np.append(estimates, 0))
    return frame.finish()
