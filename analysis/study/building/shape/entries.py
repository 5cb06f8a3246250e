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
    """The entries that will become a study's ratings.

    A row of the file has one slot in a long layout, and one for each condition or page in a wide one. The layout's
    arrays hold all rows of the first slot, then all rows of the second, and so on.
    """

    layout: Layout
    index: np.ndarray  # each entry's place in those arrays
    person: np.ndarray
    factors: Mapping[str, Column]
    condition: Column | None  # the factors' levels, joined
    stimulus: Column | None
    participant: str | None  # the name of that column

    @property
    def row(self) -> np.ndarray:
        """Each entry's row of the layout's table."""
        return self.index % len(self.layout.table)

    @property
    def slot(self) -> np.ndarray:
        return self.index // len(self.layout.table)

    def take(self, chosen: np.ndarray) -> Self:
        return replace(
            self,
            index=self.index[chosen],
            person=self.person[chosen],
            factors={name: column.take(chosen) for name, column in self.factors.items()},
            condition=self.condition.take(chosen) if self.condition else None,
            stimulus=self.stimulus.take(chosen) if self.stimulus else None,
        )

    def cells(self, name: str) -> Column:
        """Give each entry's cell of a column. The name may also be "condition", "stimulus" or a placeholder's."""
        if not self.layout.table.find(name):
            if name == CONDITION and self.condition:
                return self.condition
            if name == STIMULUS and self.stimulus:
                return self.stimulus
            if name in self.layout.placeholders:
                return self.layout.slot_levels(name).take(self.index)
        return self.layout.cells(name).take(self.index)

    def error(self, column: Column, chosen: np.ndarray, problem: str) -> InputError:
        """Make an error about the rows of some entries."""
        table = self.layout.table
        has_problem = np.zeros(len(table), bool)
        has_problem[self.row[chosen]] = True
        return table.error(column, has_problem, problem)


@dataclass(frozen=True, eq=False)
class Values:
    """A variable with one value per entry."""

    values: np.ndarray
    per_person: bool = False  # whether it describes people, and not single ratings
    levels: tuple[str, ...] = ()  # the categories, if the values are places among these
