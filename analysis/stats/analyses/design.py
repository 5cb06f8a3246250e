"""What the design allows: which conditions are linked by people, empty cells, balance, ceilings and floors."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import listing
from analysis.stats.result import Result
from analysis.study.model import ALL, Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

CROWDED = 0.4  # of a cell's answers at one end of the scale
UNBALANCED = 1.5  # times as many answers in one condition as in another


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Design(Result):
    """`table`: measure, condition, n, gaps, floor, ceiling (shares of the answers). `notes` has the verdicts."""

    overlap: pd.DataFrame  # a, b, people who rated both, and how the pair can be compared

    def plot(self) -> Figure:
        from analysis.figures.design import overlap

        return overlap(self.overlap)


def _overlap(study: Study) -> pd.DataFrame:
    k = len(study.conditions)
    rated = np.zeros((len(study.participants), k), np.float32)
    rated[study.person, study.condition] = 1
    both = (rated.T @ rated).astype(int)
    linked = both > 0
    for _ in range(k.bit_length()):  # chains of any length, by squaring
        linked = linked @ linked
    answered = np.outer(np.diag(both), np.diag(both)) > 0
    kind = np.select(
        [~answered, both > 0, linked], ["not at all", "within people", "through other conditions"], "between people"
    )
    a, b = np.triu_indices(k)
    names = np.array(study.conditions, object)
    return pd.DataFrame(
        {"a": names[a], "b": names[b], "people": both[a, b], "compared": np.where(a == b, "", kind[a, b])}
    )


def _cells(study: Study) -> Iterator[tuple[object, ...]]:
    for name, measure in study.measures.items():
        assert measure.scale
        values, names = measure.values, (ALL,) if measure.per_person else study.conditions
        group = np.zeros(len(values), np.intp) if measure.per_person else study.condition
        kinds = (~np.isnan(values), np.isnan(values), values == measure.scale.low, values == measure.scale.high)
        counts = np.array([np.bincount(group[kind], minlength=len(names)) for kind in kinds])
        for condition, (n, gaps, floor, ceiling) in zip(names, counts.T, strict=True):
            yield name, condition, n, gaps, floor / n if n else np.nan, ceiling / n if n else np.nan


def _verdicts(study: Study, cells: pd.DataFrame, overlap: pd.DataFrame) -> Iterator[str]:
    def named(rows: pd.DataFrame) -> str:
        return listing(
            (m if c == ALL else f"{m} for {c}" for m, c in zip(rows["measure"], rows["condition"], strict=True)), 6
        )

    pairs = overlap[overlap["a"] != overlap["b"]]
    for kind, rows in pairs.groupby("compared"):
        which = "Every pair of conditions" if len(rows) == len(pairs) else listing(rows["a"] + " – " + rows["b"], 6)
        if kind == "between people":
            yield f"{which} can be compared only between people, which is fair if they were assigned at random."
        elif kind == "through other conditions":
            yield f"Nobody rated both sides of {which}, so that comparison runs through other conditions."
        elif kind == "within people" and len(rows) == len(pairs):
            yield f"{which} was rated by some of the same people."
    if len(empty := cells[cells["n"] == 0]):
        yield f"There are no answers on {named(empty)}, so those cannot be compared at all."
    sizes = np.bincount(study.condition)
    if sizes.max() > UNBALANCED * sizes[sizes > 0].min():
        span = f"{sizes[sizes > 0].min():,} to {sizes.max():,}"
        yield f"The design is unbalanced: conditions have from {span} ratings. The models allow for that."
    if study.position and len(study.conditions) > 1:
        order = pd.Series(study.position.values).groupby(study.condition).mean()
        if order.max() - order.min() > max(np.nanstd(study.position.values), 0) and len(study.person) > 15 * len(order):
            yield 'Some conditions were mostly shown earlier than others. Adjust with covariates = ["position"].'
    wide = cells["measure"].map(lambda name: len(study.measures[name].scale.points) > 3)  # type: ignore[union-attr]
    for end, word in (("ceiling", "highest"), ("floor", "lowest")):
        if len(crowded := cells[(cells[end] > CROWDED) & wide & (cells["n"] >= 5)]):
            cause = f"over {CROWDED:.0%} of the answers are the {word} possible on {named(crowded)}"
            yield f"A {end} may hide differences: {cause}."


def design(study: Study) -> Design:
    cells = pd.DataFrame(_cells(study), columns=["measure", "condition", "n", "gaps", "floor", "ceiling"])
    overlap = _overlap(study)
    return Design(table=cells, overlap=overlap, notes=tuple(_verdicts(study, cells, overlap)))
