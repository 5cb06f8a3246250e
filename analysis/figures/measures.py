"""How a measure of any kind goes on an axis: its title, its unit, and the panels that it may share."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.figures.panels import Block
from analysis.readers.table import fold
from analysis.study.model import Variable


def label(name: str, measures: Mapping[str, Variable]) -> str:
    """A variable's name. A reversed measure that keeps its column's name would read the wrong way round."""
    measure = measures.get(name)
    if measure and measure.reversed and any(fold(item.name) == fold(name) for item in measure.items):
        return f"{name} (reversed)"
    return name


def with_unit(measure: Variable) -> str:
    """A measure's name for an axis, as in "time (s)"."""
    name = label(measure.name, {measure.name: measure})
    unit = "%" if measure.kind == "binary" else measure.unit
    return f"{name} ({unit})" if unit else name


def shown_factor(measure: Variable) -> int:
    """Shares are shown in per cent."""
    return 100 if measure.kind == "binary" else 1


def _axis_key(measure: Variable) -> Hashable:
    """Measures share a range only if they share a scale."""
    return (measure.kind, measure.scale, measure.unit) if measure.scale else measure.name


@dataclass(frozen=True, eq=False)
class Panel:
    table: pd.DataFrame  # its part of the result, where the column `row` gives each line's place
    axis: Hashable  # it is the same for panels that may share a range
    factor: int  # from the result's values to those shown


def measure_panels(table: pd.DataFrame, measures: Mapping[str, Variable]) -> tuple[list[Block], list[Panel]]:
    """A panel per measure with a row per condition. Then, for each scale, one of the measures without conditions."""
    alone = table.groupby("measure")["condition"].transform("nunique") == 1
    compared = table[~alone]
    blocks = []
    panels = []
    with_conditions: dict[tuple[str, ...], list[Variable]] = {}
    for name, part in compared.groupby("measure", sort=False):
        with_conditions.setdefault(tuple(part["condition"].unique()), []).append(measures[name])
    for conditions, own in with_conditions.items():
        blocks.append(Block(list(map(with_unit, own)), conditions))
        for measure in own:
            part = table[table["measure"] == measure.name]
            placed = part.assign(row=pd.factorize(part["condition"])[0])
            panels.append(Panel(placed, _axis_key(measure), shown_factor(measure)))

    on_axis: dict[Hashable, list[Variable]] = {}
    for name in table["measure"][alone].unique():
        on_axis.setdefault(_axis_key(measures[name]), []).append(measures[name])
    for axis, own in on_axis.items():
        blocks.append(Block(["Asked once" if len(compared) else ""], list(map(with_unit, own))))
        part = table[table["measure"].isin([measure.name for measure in own])]
        panels.append(Panel(part.assign(row=pd.factorize(part["measure"])[0]), axis, shown_factor(own[0])))
    return blocks, panels


def shared_range(panel: Panel, panels: list[Panel], columns: list[str]) -> tuple[float, float]:
    """The lowest and highest value shown in these columns, over all panels on the same axis."""
    values = np.concatenate([own.table[columns].to_numpy(float).ravel() for own in panels if own.axis == panel.axis])
    values = values[np.isfinite(values)] * panel.factor
    return (values.min(), values.max()) if len(values) else (0, 1)
