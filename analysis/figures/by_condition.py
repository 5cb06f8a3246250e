"""A panel for each measure, with a row for each condition."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.figures.colours import condition_colours, palette
from analysis.figures.measures import axis_key, goal_rows_first, shown_factor, with_unit
from analysis.figures.panels import Block
from analysis.study.model import Variable


@dataclass(frozen=True, eq=False)
class Panel:
    table: pd.DataFrame  # its part of the result, where the column `row` gives each line's place
    measure: Variable  # the first, if it has several on one scale

    def shown(self, columns: list[str]) -> np.ndarray:
        """These columns in the units of the axis."""
        return shown_factor(self.measure) * self.table[columns].to_numpy(float)

    def colours(self, conditions: Sequence[str]) -> list[str]:
        colour_of = condition_colours(conditions)
        neutral = palette().tint(0.75)
        return [colour_of.get(name, neutral) for name in self.table["condition"]]


@dataclass(frozen=True)
class _Group:
    block: Block
    panels: list[Panel]


def _compared(table: pd.DataFrame, measures: Mapping[str, Variable]) -> list[_Group]:
    """Measures that have the same conditions form a block."""
    panels_of: dict[tuple[str, ...], list[Panel]] = {}
    for name, part in table.groupby("measure", sort=False):
        rows, conditions = pd.factorize(part["condition"])
        panels_of.setdefault(tuple(conditions), []).append(Panel(part.assign(row=rows), measures[name]))
    return [
        _Group(Block([with_unit(panel.measure) for panel in panels], conditions), panels)
        for conditions, panels in panels_of.items()
    ]


def _asked_once(table: pd.DataFrame, measures: Mapping[str, Variable], title: str) -> list[_Group]:
    """Measures without conditions are the rows of one panel for each scale."""
    on_axis: dict[Hashable, list[Variable]] = {}
    for name in table["measure"].unique():
        on_axis.setdefault(axis_key(measures[name]), []).append(measures[name])
    groups = []
    for own in on_axis.values():
        part = table[table["measure"].isin([measure.name for measure in own])]
        panel = Panel(part.assign(row=pd.factorize(part["measure"])[0]), own[0])
        groups.append(_Group(Block([title], [with_unit(measure) for measure in own]), [panel]))
    return groups


def measure_panels(table: pd.DataFrame, measures: Mapping[str, Variable], goal: str) -> tuple[list[Block], list[Panel]]:
    """The blocks for `panel_grid`, and what each of their panels shows. The goal comes first."""
    table = goal_rows_first(table, goal)
    is_compared = table.groupby("measure")["condition"].transform("nunique") > 1
    groups = _compared(table[is_compared], measures)
    groups += _asked_once(table[~is_compared], measures, "Asked once" if groups else "")
    groups.sort(key=lambda group: group.panels[0].measure.name != goal)
    return [group.block for group in groups], [panel for group in groups for panel in group.panels]


def on_same_axis(panel: Panel, panels: Sequence[Panel], columns: list[str]) -> np.ndarray:
    """The values in these columns of all the panels that share this one's scale."""
    alike = [other for other in panels if axis_key(other.measure) == axis_key(panel.measure)]
    return np.concatenate([other.shown(columns).ravel() for other in alike])
