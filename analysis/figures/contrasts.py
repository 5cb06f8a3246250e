"""Differences between conditions, with their intervals."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.figures.colours import palette
from analysis.figures.frame import Target
from analysis.figures.labels import pair_label
from analysis.figures.measures import axis_key, goal_rows_first, label
from analysis.figures.panels import Block, claim_dots, panel_grid, set_range, zero_line
from analysis.study.model import Variable

MOST_PAIRS = 21  # with more, each condition is set against the highest-rated one alone
_ESTIMATES = ["estimate", "ci_low", "ci_high"]


@dataclass(frozen=True, eq=False)
class _Panel:
    title: str
    pairs: pd.DataFrame  # a, b, estimate, ci_low, ci_high, claimed
    axis: Hashable = None  # panels with the same key share a range
    margin: float = 0  # of equivalence


def _against_highest(pairs: pd.DataFrame) -> pd.DataFrame:
    """The pairs whose `b` is the highest condition, turned where that was `a`."""
    turned = pairs.assign(
        a=pairs["b"], b=pairs["a"], estimate=-pairs["estimate"], ci_low=-pairs["ci_high"], ci_high=-pairs["ci_low"]
    )
    both = pd.concat([pairs, turned]).dropna(subset="estimate")
    if both.empty:
        return both
    highest = both.groupby("a")["estimate"].mean().idxmax()
    return both[both["b"] == highest]


def _draw(panels: Sequence[_Panel], axis_label: str, ax: Target) -> Figure:
    pairs = pd.concat([panel.pairs[["a", "b"]] for panel in panels]).drop_duplicates()
    if len(pairs) > MOST_PAIRS:
        names = list(pd.unique(pairs.to_numpy().ravel()))
        shown = [_against_highest(panel.pairs) for panel in panels]
        rows = [own["a"].map(names.index) for own in shown]
        axis_label += "\nagainst the highest-rated condition, whose row is empty"
    else:
        names = [pair_label(pair.a, "−", pair.b) for pair in pairs.itertuples()]
        shown = [panel.pairs for panel in panels]
        order = pd.MultiIndex.from_frame(pairs)
        rows = [order.get_indexer(pd.MultiIndex.from_frame(own[["a", "b"]])) for own in shown]

    on_axis: dict[Hashable, list[float]] = {}
    for panel, own in zip(panels, shown, strict=True):
        on_axis.setdefault(panel.axis, []).extend([-panel.margin, panel.margin, *np.ravel(own[_ESTIMATES])])

    frame = panel_grid([Block([panel.title for panel in panels], names)], axis_label, ax)
    for axes, panel, own, own_rows in zip(frame.panels, panels, shown, rows, strict=True):
        if panel.margin:
            axes.axvspan(-panel.margin, panel.margin, color=palette().faint, linewidth=0, zorder=0)
        claim_dots(axes, own_rows, own[_ESTIMATES], own["claimed"])
        zero_line(axes)
        set_range(axes, on_axis[panel.axis])
    return frame.finish()


def _unit(measure: Variable) -> str:
    if measure.kind == "binary":
        return "log odds ratio"
    if measure.kind in ("count", "duration"):
        return "log ratio"
    return measure.unit or ("points" if measure.kind == "rating" else "own units")


def differences(
    table: pd.DataFrame, measures: Mapping[str, Variable], margin: float | None, goal: str, ax: Target = None
) -> Figure:
    """A panel for each measure. Only measures on one scale share a range, and only ratings show the margin."""
    only_ratings = all(measures[name].kind == "rating" for name in table["measure"].unique())
    panels = []
    for name, pairs in goal_rows_first(table, goal).groupby("measure", sort=False):
        measure = measures[name]
        title = label(name, measures)
        if not only_ratings:
            title += f" ({_unit(measure)})"
        own_margin = margin if margin and measure.kind == "rating" else 0
        panels.append(_Panel(title, pairs, axis_key(measure), own_margin))
    statistic = "Difference in scale points" if only_ratings else "Difference"
    return _draw(panels, f"{statistic}, with 95% interval (Tukey)", ax)


def ordinal_differences(table: pd.DataFrame, goal: str, ax: Target = None) -> Figure:
    """A panel for each measure. Log odds do not depend on the scale, so all share a range."""
    table = goal_rows_first(table, goal).assign(estimate=lambda rows: rows["log_odds"])
    panels = [_Panel(name, pairs) for name, pairs in table.groupby("measure", sort=False)]
    return _draw(panels, "Log odds of a higher answer, with 95% interval (Tukey)", ax)
