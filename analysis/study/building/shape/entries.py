"""The responses while a study is being built: one entry per filled slot, tied to its row of the file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from analysis.errors import InputError
from analysis.readers.table import Column
from analysis.study.building.shape.layout import Layout
from analysis.study.building.shape.templates import CONDITION, STIMULUS


@dataclass(frozen=True, eq=False)
class Entries:
    layout: Layout
    index: np.ndarray  # into the layout's arrays over all slots
    person: np.ndarray
    factors: Mapping[str, Column]
    condition: Column | None
    stimulus: Column | None
    participant: str | None  # the name of that column

    @property
    def row(self) -> np.ndarray:
        return self.index % len(self.layout.table)

    def take(self, chosen: np.ndarray) -> Self:
        return replace(
            self,
            index=self.index[chosen],
            person=self.person[chosen],
            factors={name: column.take(chosen) for name, column in self.factors.items()},
            condition=self.condition and self.condition.take(chosen),
            stimulus=self.stimulus and self.stimulus.take(chosen),
        )

    def cells(self, name: str) -> Column:
        """A response column. "condition", "stimulus" and a placeholder's name also serve where the study has them."""
        if not self.layout.table.find(name):
            if name == CONDITION and self.condition:
                return self.condition
            if name == STIMULUS and self.stimulus:
                return self.stimulus
            if name in self.layout.placeholders:
                return self.layout.slot_levels(name).take(self.index)
        return self.layout.cells(name).take(self.index)

    def error(self, column: Column, chosen: np.ndarray, problem: str) -> InputError:
        """An error about the rows of some entries."""
        table = self.layout.table
        return table.error(column, np.isin(np.arange(len(table)), self.row[chosen]), problem)


@dataclass(frozen=True, eq=False)
class Values:
    """A variable with one value per entry."""

    values: np.ndarray
    per_person: bool = False
    levels: tuple[str, ...] = ()
