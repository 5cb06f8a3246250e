"""The goal comes first wherever the report lists measures. The CSV files keep the study file's order."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar

import pandas as pd

from analysis.figures.measures import goal_rows_first

Analysed = TypeVar("Analysed")
Value = TypeVar("Value")


def goal_key_first(by_measure: Mapping[str, Value], goal: str) -> dict[str, Value]:
    return dict(sorted(by_measure.items(), key=lambda entry: entry[0] != goal))


def goal_first(result: Analysed, goal: str) -> Analysed:
    """A result in which each table has the goal's rows first."""
    record: Any = result
    parts = {field.name: getattr(record, field.name) for field in fields(record)}
    tables = {name: goal_rows_first(part, goal) for name, part in parts.items() if isinstance(part, pd.DataFrame)}
    return replace(record, **tables)
