"""Choices between conditions: side by side, a pick among several, and ranks."""

from dataclasses import dataclass

import numpy as np

from analysis.readers.table import Table
from analysis.study import spec


@dataclass(frozen=True, eq=False)
class Choice:
    name: str


def rows_with_choices(table: Table, settings: spec.Settings) -> np.ndarray:
    """Which rows of the responses answer any choice."""
    return np.zeros(len(table), bool)


def read_choices(
    table: Table, settings: spec.Settings, person: np.ndarray, conditions: tuple[str, ...]
) -> dict[str, Choice]:
    """`person` is each row's index among the study's participants, or -1 for a row that was left out."""
    return {}
