"""Differences between conditions, with their intervals."""

import numpy as np
import pandas as pd

from analysis.figures.canvas import BLUE, FAINT, GREY, Figure, wrap
from analysis.figures.panels import Block, dots, panel_grid, set_range, zero_line

MOST_PAIRS = 21  # with more, each condition is set against the highest-rated one alone


def _against_best(part: pd.DataFrame, value: str) -> pd.DataFrame:
    turned = part.assign(
        a=part["b"], b=part["a"], ci_low=-part["ci_high"], ci_high=-part["ci_low"], **{value: -part[value]}
    )
    both = pd.concat([part, turned])
    best = both.groupby("a")[value].mean().idxmax()
    return both[both["b"] == best].assign(name=lambda rows: rows["a"])


def intervals(table: pd.DataFrame, value: str, axis_label: str, margin: float | None = None) -> Figure:
    parts = {str(measure): part for measure, part in table.groupby("measure", sort=False)}
    pairs = list(dict.fromkeys(zip(table["a"], table["b"], strict=True)))
    if len(pairs) > MOST_PAIRS:
        keys = labels = list(dict.fromkeys(name for pair in pairs for name in pair))
        parts = {measure: _against_best(part, value) for measure, part in parts.items()}
        axis_label += "\nagainst the highest-rated condition, whose row is empty"
    else:
        keys = [f"{a}\0{b}" for a, b in pairs]
        labels = [f"{wrap(a, 30, 1)} − {wrap(b, 30, 1)}" for a, b in pairs]
        parts = {measure: part.assign(name=part["a"] + "\0" + part["b"]) for measure, part in parts.items()}
    figure, panels = panel_grid([Block(list(parts), labels)], axis_label, footer=0.08)
    band = [-(margin or 0), margin or 0]
    ends = np.concatenate([band, *(part[[value, "ci_low", "ci_high"]].to_numpy().ravel() for part in parts.values())])
    row = {key: number for number, key in enumerate(keys)}
    for axes, part in zip(panels, parts.values(), strict=True):
        clear = part["claimed"].to_numpy()
        if margin:
            axes.axvspan(-margin, margin, color=FAINT, linewidth=0, zorder=-1)
        dots(
            axes,
            part["name"].map(row),
            part[value],
            part["ci_low"],
            part["ci_high"],
            np.where(clear, BLUE, GREY),
            clear,
        )
        set_range(axes, np.nanmin(ends), np.nanmax(ends))
        zero_line(axes)
    return figure
