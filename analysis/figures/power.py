"""The power curve."""

import pandas as pd

from analysis.figures.canvas import BLUE, GREY, INK, Figure, add_axes, font, new_figure, write


def curve(table: pd.DataFrame, target: float, needed: int | None) -> Figure:
    figure = new_figure(4.6, 2.9)
    axes = add_axes(figure, 0.6, 0.1, 3.85, 2.3)
    axes.errorbar(
        table["people"],
        100 * table["power"],
        196 * table["mc_error"],
        marker="o",
        markersize=3.5,
        color=BLUE,
        linewidth=1.1,
    )
    if "power_observed" in table:
        axes.lines[0].set_label("At the lower limit of the pilot's effect")
        label = "At its observed effect"
        axes.plot(table["people"], 100 * table["power_observed"], "o:", markersize=2.5, color=GREY, label=label)
        axes.legend(fontsize=7, frameon=False)
    axes.axhline(100 * target, color=GREY, linestyle="--", linewidth=0.8)
    axes.set(xlim=(0, 1.05 * table["people"].max()), ylim=(0, 101))
    if needed:
        axes.plot([needed, needed], [0, 100 * target], color=INK, linestyle=":", linewidth=0.8)
        axes.text(needed, 3, f" {needed:,} people", **font(7.5))
    write(figure, 2.52, 2.75, "People who answer")
    write(figure, 0.13, 1.25, "Power (%), with 95% Monte Carlo interval", 7.5, rotation=90)
    return figure
