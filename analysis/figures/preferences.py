"""Importance beside preferred level, and each condition against the preferred level."""

from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from analysis.figures.canvas import (
    INK,
    WIDTH,
    Figure,
    add_axes,
    add_legend,
    condition_colours,
    new_figure,
    text_height,
    wrap,
    write,
)
from analysis.figures.measures import label, measure_panels, shared_range
from analysis.figures.panels import dots, number, panel_grid, set_range, zero_line
from analysis.study.model import Variable

_KINDS = {"importance": ("Importance", "#7fb8d8"), "level": ("Preferred level", "#f2c57f")}
_ACROSS = 7
_SMOOTHING = 0.08  # of the scale's length


def violins(table: pd.DataFrame, distributions: pd.DataFrame, variables: Mapping[str, Variable]) -> Figure:
    """Each violin is the answers' counts, smoothed. Inside it are the quartiles and the median."""
    measures = list(table["measure"].unique())
    most = _ACROSS if max(map(len, measures)) <= 30 else 4
    across = ceil(len(measures) / ceil(len(measures) / most))
    lines = [measures[start : start + across] for start in range(0, len(measures), across)]
    slot = min((WIDTH - 0.5) / len(lines[0]), 1.5)
    names = {measure: wrap(label(measure, variables), int(slot * 16), 3) for measure in measures}
    height = 1.9 + text_height(names.values()) + 0.16
    figure = new_figure(max(0.5 + slot * len(lines[0]), 2.6), height * len(lines) + 0.28)
    figure.breaks = [height * (line + 1) for line in range(len(lines))]
    low, high = distributions["answer"].min(), distributions["answer"].max()
    counts = dict(list(distributions.groupby(["measure", "kind"])))
    for line, shown in enumerate(lines):
        top = 0.06 + line * height
        axes = add_axes(figure, 0.45, top, slot * len(shown), 1.9)
        ticks = np.unique(distributions["answer"].round())[:: 1 + distributions["answer"].nunique() // 12]
        axes.set_yticks(ticks, [number(tick) for tick in ticks])
        axes.set(xticks=[], xlim=(0, len(shown)), ylim=(low - 0.09 * (high - low), high + 0.09 * (high - low)))
        write(figure, 0.12, top + 0.95, "Answer", rotation=90)
        for place, measure in enumerate(shown):
            own = table[table["measure"] == measure]
            write(figure, 0.45 + slot * (place + 0.5), top + 1.95, names[measure], 7.5, va="top")
            for row, x in zip(
                own.itertuples(), place + np.array([0.28, 0.72] if len(own) == 2 else [0.5]), strict=True
            ):
                answers, n = counts[measure, row.kind][["answer", "count"]].to_numpy().T
                reach = _SMOOTHING * np.ptp(answers)
                y = np.linspace(answers.min() - reach, answers.max() + reach, 90)
                density = np.exp(-(((y[:, None] - answers) / reach) ** 2) / 2) @ n
                half = 0.21 * density / density.max()
                axes.fill_betweenx(y, x - half, x + half, color=_KINDS[row.kind][1], linewidth=0)
                axes.plot([x, x], [row.q1, row.q3], color=INK, linewidth=2.2, solid_capstyle="butt")
                axes.plot(x, row.median, "o", color="white", markeredgecolor=INK, markeredgewidth=0.7, markersize=3.8)
    kinds = [_KINDS[kind] for kind in _KINDS if kind in set(table["kind"])]
    add_legend(figure, [Patch(color=colour) for _, colour in kinds], [name for name, _ in kinds], 2)
    return figure


def gaps(table: pd.DataFrame, conditions: Sequence[str], measures: Mapping[str, Variable]) -> Figure:
    """Each condition's mean gap to the preferred level, in a panel per measure."""
    blocks, panels = measure_panels(table, measures)
    figure, all_axes = panel_grid(blocks, "Rating minus preferred level, with 95% interval")
    colour_of = condition_colours(conditions)
    columns = ["difference", "ci_low", "ci_high"]
    for axes, panel in zip(all_axes, panels, strict=True):
        gap, low, high = panel.factor * panel.table[columns].to_numpy(float).T
        dots(axes, panel.table["row"], gap, low, high, [colour_of.get(name, INK) for name in panel.table["condition"]])
        lowest, highest = shared_range(panel, panels, columns)
        set_range(axes, min(lowest, 0), max(highest, 0))
        zero_line(axes)
    return figure
