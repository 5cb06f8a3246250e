"""How a measure of any kind goes on an axis. The report's sentences use this too, so it loads no matplotlib."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from analysis.readers.table import fold
from analysis.study.model import Variable

_NAMING_MEASURES = ("measure", "target", "x", "y")  # the columns that can name one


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


def axis_key(measure: Variable) -> Hashable:
    """Measures share the range of an axis only if they have the same key, which takes the same scale."""
    return (measure.kind, measure.scale, measure.unit) if measure.scale else measure.name


def goal_rows_first(table: pd.DataFrame, goal: str) -> pd.DataFrame:
    """The goal's rows, if there are any, and then the others in their order."""
    naming = [column for column in _NAMING_MEASURES if column in table]
    is_other = (table[naming] != goal).all(axis=1)
    return table.iloc[is_other.to_numpy().argsort(kind="stable")]


def predictor_label(path: Any, labels: Mapping[str, str]) -> str:
    """The predictor in a row of paths. A category comes with its reference, as in "condition (B against A)"."""
    if not path.category:
        return labels.get(path.rhs, path.rhs)
    category = f"{labels.get(path.variable, path.variable)} ({path.category} against {path.reference})"
    return path.rhs.replace(f"{path.variable}[{path.category}]", category)
