"""The power curve."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.figures.colours import palette
from analysis.figures.frame import TICKS, Row, Target, make_frame


def curve(table: pd.DataFrame, target: float, needed: int | None, ax: Target = None) -> Figure:
    """Power against the number of people, with the target and the size that reaches it."""
    colours = palette()
    frame = make_frame(ax, 41.5, [Row(1, 22, TICKS + 2)])
    axes = frame.ax
    half_width = 1.96 * table["mc_error"]
    planned = axes.errorbar(table["people"], 100 * table["power"], 100 * half_width, marker="o", color=colours.main)
    if "power_observed" in table:
        (observed,) = axes.plot(
            table["people"], 100 * table["power_observed"], "o:", markersize=2.5, color=colours.grey
        )
        names = ["At the lower limit of the pilot's effect", "At its observed effect"]
        axes.legend([planned, observed], names, fontsize="small")
    axes.axhline(100 * target, color=colours.grey, linestyle="--", linewidth=0.8)
    largest = table["people"].max()
    if needed:
        axes.plot([needed, needed], [0, 100 * target], color=colours.ink, linestyle=":", linewidth=0.8)
        axes.text(needed, 3, f" {needed:,} people ", ha="right" if needed > 0.75 * largest else "left")
    axes.set(xlim=(0, 1.05 * largest), ylim=(0, 101))
    axes.set_xlabel("People who answer")
    axes.set_ylabel("Power (%), with 95%\nMonte Carlo interval")
    return frame.finish()
