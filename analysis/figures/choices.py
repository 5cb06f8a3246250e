"""Preferences between options, with their intervals."""

import numpy as np
import pandas as pd

from analysis.figures.canvas import BLUE, GREY, Figure, wrap
from analysis.figures.contrasts import MOST_PAIRS
from analysis.figures.panels import Block, dots, panel_grid, set_range, zero_line


def _rows(pairs: pd.DataFrame, worths: pd.DataFrame) -> pd.DataFrame:
    """A choice's pairs, or its options against their average where the pairs are too many to draw."""
    if len(pairs) > MOST_PAIRS:
        rows = worths.sort_values("log_worth", ascending=False)
        return rows.assign(label=rows["option"] + " vs average", log_odds=rows["log_worth"], claimed=False)
    labels = [f"{wrap(a, 30, 1)} vs {wrap(b, 30, 1)}" for a, b in zip(pairs["a"], pairs["b"], strict=True)]
    return pairs.assign(label=labels)


def log_odds(table: pd.DataFrame, worths: pd.DataFrame) -> Figure:
    """A panel for each choice. A filled dot marks a pair that differs."""
    parts = {}
    for name, pairs in table.dropna(subset="log_odds").groupby("measure", sort=False):
        title = f"{name}: each option against the average, not adjusted" if len(pairs) > MOST_PAIRS else str(name)
        parts[title] = _rows(pairs, worths[worths["measure"] == name])
    blocks = [Block([title], list(rows["label"])) for title, rows in parts.items()]
    figure, panels = panel_grid(blocks, "Log odds in favour of the first named, with 95% interval")
    for axes, rows in zip(panels, parts.values(), strict=True):
        claimed = rows["claimed"].to_numpy()
        colours = np.where(claimed, BLUE, GREY)
        dots(axes, range(len(rows)), rows["log_odds"], rows["ci_low"], rows["ci_high"], colours, claimed)
        ends = np.append(rows[["log_odds", "ci_low", "ci_high"]], 0)
        set_range(axes, np.nanmin(ends), np.nanmax(ends), bins=6)
        zero_line(axes)
    return figure
