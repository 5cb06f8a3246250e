"""The script while it is being written, with the values that it is to arrive at."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.sharing.rscript.text import Names, call, string, strings
from analysis.sharing.table import rating_order
from analysis.study.model import Rows, Study, Variable


class Place(NamedTuple):
    """Which result a value belongs to."""

    analysis: str
    measure: str = ""
    a: str = ""
    b: str = ""


@dataclass(frozen=True)
class Tolerance:
    relative: float
    absolute: float = 1e-12


@dataclass(eq=False)
class Draft:
    study: Study
    names: Names = field(default_factory=Names)
    column: dict[Variable, str] = field(default_factory=dict)  # each variable's name in the script
    factor: dict[str, str] = field(default_factory=dict)  # and each factor's
    lines: list[str] = field(default_factory=list)
    expected: list[dict[str, object]] = field(default_factory=list)
    terms: dict[str, pd.Series] = field(default_factory=dict)
    not_checked: dict[str, list[str]] = field(default_factory=dict)  # what is not, and for which measures

    def write(self, *lines: str) -> None:
        self.lines += lines

    def section(self, title: str) -> None:
        self.write("", f"heading({string(title)})")

    def expect(self, place: Place, values: Mapping[str, float], tolerance: Tolerance) -> None:
        for quantity, value in values.items():
            if np.isfinite(value):
                allowed = tolerance.absolute + tolerance.relative * abs(value)
                numbers = {"value": float(value), "allowed": float(f"{allowed:.2g}")}
                self.expected.append({**place._asdict(), "quantity": quantity, **numbers})

    def skip(self, what: str, measure: str = "") -> None:
        measures = self.not_checked.setdefault(what, [])
        if measure and measure not in measures:
            measures.append(measure)

    def give_terms(self, rows: Rows, columns: np.ndarray) -> str:
        """Put columns into terms.csv, in the order of the script's rows. Returns the call that reads them."""
        place = rows.source if rows.per_person else np.argsort(rating_order(self.study))[rows.source]
        headers = [f"term_{len(self.terms) + number}" for number in range(1, columns.shape[1] + 1)]
        self.terms |= {name: pd.Series(values, place) for name, values in zip(headers, columns.T, strict=True)}
        return call("given_terms", ["rows", strings(headers)])


def source_of(rows: Rows) -> str:
    """The script's table that has such rows."""
    return "people" if rows.per_person else "ratings"
