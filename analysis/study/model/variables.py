"""The parts of a Study: its variables with their scales, its free text, and the rows that an analysis takes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.study.spec import Better, Kind


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @property
    def points(self) -> np.ndarray:
        return np.arange(np.ceil(self.low), np.floor(self.high) + 1)

    @property
    def too_wide_to_rate(self) -> bool:
        """The finest rating scale is a slider from -100 to 100. A wider one holds a time or an amount."""
        return self.high - self.low > 200

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


@dataclass(frozen=True, eq=False)
class Variable:
    """A measure, item, preference or feature. Gaps are NaN, and reversal has been applied."""

    name: str
    values: np.ndarray  # one per rating, or one per person if per_person
    per_person: bool = False
    scale: Scale | None = None
    levels: tuple[str, ...] = ()  # of a categorical feature, whose values index them
    items: tuple[Variable, ...] = ()  # of a measure
    reversed: bool = False
    kind: Kind = "rating"  # only ratings and binary measures have a scale
    unit: str = ""
    better: Better = "higher"

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    @cached_property
    def varies(self) -> bool:
        answered = self.values[~np.isnan(self.values)]
        return bool(answered.size and answered.min() < answered.max())

    def shares_item(self, other: Variable) -> bool:
        mine, theirs = ({item.name for item in v.items or (v,)} for v in (self, other))
        return bool(mine & theirs)


@dataclass(frozen=True)
class Preference:
    importance: Variable | None
    level: Variable | None


@dataclass(frozen=True, eq=False)
class FreeText:
    answers: pd.DataFrame  # participant, question, answer
    codes: pd.DataFrame | None  # participant, question, answer, coder, code
    identifiers: frozenset[str]  # what a quotation must not hold; also of the people who were left out


@dataclass(frozen=True, eq=False)
class Rows:
    """The values of some variables, a column each, sorted by person."""

    values: np.ndarray
    person: np.ndarray  # 0, 1, 2, ... with none skipped
    condition: np.ndarray  # indexes Study.conditions; -1 for a person who has no one condition
    source: np.ndarray  # which of the study's ratings each row is, or which of its people
    per_person: bool  # whether the rows are people

    def __len__(self) -> int:
        return len(self.person)

    @property
    def people(self) -> int:
        return int(self.person[-1]) + 1 if len(self) else 0

    def where(self, keep: np.ndarray) -> Rows:
        """The rows that a mask keeps, with their people numbered again."""
        if keep.all() and np.bincount(self.person).all():
            return self
        kept = np.flatnonzero(keep)
        person = self.person[kept]
        renumbered = np.cumsum(np.diff(person, prepend=-1) > 0) - 1
        values = self.values.T.take(kept, axis=1).T  # each column stays in one piece, which NumPy works on fastest
        return Rows(values, renumbered, self.condition[kept], self.source[kept], self.per_person)

    def complete(self) -> Rows:
        return self.where(~np.isnan(self.values).any(axis=1))
