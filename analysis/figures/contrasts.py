"""Differences between conditions, with their intervals."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from analysis.figures.canvas import BLUE, FAINT, GREY, Figure, wrap
from analysis.figures.panels import Block, dots, panel_grid, set_range, zero_line
from analysis.study.model import Variable

MOST_PAIRS = 21  # with more, each condition is set against the highest-rated one alone


def _against_best(part: pd.DataFrame, value: str) -> pd.DataFrame:
    turned = part.assign(
        a=part["b"], b=part["a"], ci_low=-part["ci_high"], ci_high=-part["ci_low"], **{value: -part[value]}
    )
    both = pd.concat([part, turned])
    best = both.groupby("a")[value].mean().idxmax()
    return both[both["b"] == best].assign(name=lambda rows: rows["a"])


def _unit(measure: Variable) -> str:
    logs = {"binary": "log odds ratio", "count": "log ratio", "duration": "log ratio"}
    return logs.get(measure.kind) or measure.unit or ("points" if measure.kind == "rating" else "own units")


def differences(table: pd.DataFrame, measures: Mapping[str, Variable], margin: float | None) -> Figure:
    """The contrasts. Measures of different kinds name their units, and only those on one scale share a range."""
    if all(measures[name].kind == "rating" for name in table["measure"].unique()):
        return intervals(table, "estimate", "Difference in scale points, with 95% interval (Tukey)", margin)
    titles = {name: f"{name} ({_unit(measure)})" for name, measure in measures.items()}
    ratings = {titles[name] for name, measure in measures.items() if measure.kind == "rating"}
    titled = table.assign(measure=table["measure"].map(titles))
    return intervals(titled, "estimate", "Difference, with 95% interval (Tukey)", margin, ratings)


def intervals(
    table: pd.DataFrame, value: str, axis_label: str, margin: float | None = None, alike: Collection[str] | None = None
) -> Figure:
    """A panel for each measure. Those in `alike`, by default all, share a range and show the margin."""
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
    shared = [measure for measure in parts if alike is None or measure in alike]
    band = [-(margin or 0), margin or 0]
    row = {key: number for number, key in enumerate(keys)}
    for axes, (measure, part) in zip(panels, parts.items(), strict=True):
        in_range = [parts[name] for name in shared] if measure in shared else [part]
        limits = [own[[value, "ci_low", "ci_high"]].to_numpy().ravel() for own in in_range]
        ends = np.concatenate([band if measure in shared else [0], *limits])
        clear = part["claimed"].to_numpy()
        if margin and measure in shared:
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
