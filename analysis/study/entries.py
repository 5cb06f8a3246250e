"""The responses while a study is being built: one entry per filled slot, tied to its row of the file."""

from dataclasses import dataclass

import numpy as np

from analysis.readers.table import Column
from analysis.study.layout import Layout


@dataclass(frozen=True, eq=False)
class Entries:
    layout: Layout
    index: np.ndarray  # into the layout's arrays over all slots
    person: np.ndarray
    condition: Column | None
    participant: str | None  # the name of that column

    @property
    def row(self) -> np.ndarray:
        return self.index % len(self.layout.table)

    def cells(self, name: str) -> Column:
        """A response column. "condition" and "position" also serve where the layout implies them."""
        if not self.layout.table.find(name):
            if name == "condition" and self.condition:
                return self.condition
            if name == "position" and self.layout.kind == "repeated pages":
                return self.layout.slot_names().take(self.index)
        return self.layout.cells(name).take(self.index)


@dataclass(frozen=True, eq=False)
class Values:
    """A variable with one value per entry."""

    values: np.ndarray
    per_person: bool = False
    levels: tuple[str, ...] = ()


def person_means(values: np.ndarray, person: np.ndarray, people: int) -> np.ndarray:
    """Each person's mean, and exactly their value where they have only one. NaN where they have none."""
    given = ~np.isnan(values)
    person, values = person[given], values[given]
    base = np.full(people, np.nan)
    base[person] = values
    return base + np.bincount(person, values - base[person], people) / np.bincount(person, minlength=people).clip(1)


def people_who_vary(values: np.ndarray, person: np.ndarray) -> np.ndarray:
    given = ~np.isnan(values)
    person, values = person[given], values[given]
    last = np.empty(person.max(initial=-1) + 1)
    last[person] = values
    return np.unique(person[values != last[person]])
