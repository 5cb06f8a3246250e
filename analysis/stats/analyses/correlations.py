"""Correlations between measures (the paper's Figure 4, top), with intervals clustered by person."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, listing
from analysis.stats.clustered import clustered_covariance, holm, person_sums, t_test
from analysis.stats.result import Result
from analysis.study.model import Study, Variable

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

FEWEST_PEOPLE = 5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Correlations(Result):
    """`table`: x, y, kind, estimate, ci_low, ci_high, p, p_holm, n, people; each pair once.

    `spearman` is pooled over all ratings, `adjusted` removes each condition's mean rank first, and
    `within` is Pearson's correlation after each person's mean is removed.
    """

    measures: tuple[str, ...]

    def plot(self) -> Figure:
        from analysis.figures.correlations import matrices

        return matrices(self.table, self.measures)


def varying_measures(study: Study) -> tuple[list[Variable], tuple[str, ...]]:
    """The measures that can be related to each other, and a note on those that cannot."""
    usable = [measure for measure in study.measures.values() if measure.varies]
    if len(usable) < 2:
        raise Unsupported("It takes two measures whose answers vary.")
    if len(study.participants) < FEWEST_PEOPLE:
        raise Unsupported(f"It takes at least {FEWEST_PEOPLE} people.")
    constant = [name for name, measure in study.measures.items() if not measure.varies]
    return usable, (f"Left out, because the answers do not vary: {listing(constant)}.",) if constant else ()


def _centred(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    return values - (np.bincount(group, values) / np.bincount(group).clip(1))[group]


def _above(codes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each row, the total weight of the rows with a higher value, and half that of its ties."""
    totals = np.bincount(codes, weights)
    return (totals.sum() - np.cumsum(totals) + totals / 2)[codes]


def _correlate(columns: Iterable[np.ndarray], person: np.ndarray, codes: np.ndarray | None) -> list[float] | None:
    """Estimate, interval and p for centred columns. `codes` are given where the columns are ranks."""
    a, b = columns
    norms = np.sqrt([a @ a, b @ b])
    if norms.min() < 1e-9:
        return None
    a, b = a / norms[0], b / norms[1]
    r, people = float(np.clip(a @ b, -1, 1)), np.count_nonzero(np.bincount(person, np.abs(a) + np.abs(b)) > 1e-12)
    if abs(r) > 1 - 1e-12 or people < FEWEST_PEOPLE:
        return [r, np.nan, np.nan, np.nan]
    influence = a * b - r * (a * a + b * b) / 2
    if codes is not None:  # a row also moves the ranks of the rows above it
        influence += _above(codes[0], b - r * a) / norms[0] + _above(codes[1], a - r * b) / norms[1]
    # Someone who holds much of the variance pulls the estimate their way, which hides their influence.
    leverage = person_sums(a * a + b * b, person) / 2
    sums = person_sums(influence - influence.mean(), person) / np.sqrt((1 - leverage).clip(0.01))
    se = np.sqrt(clustered_covariance(sums, np.arange(len(sums)))) / (1 - r * r)
    low, high, p = t_test(np.arctanh(r), se, int(people) - 1)
    return [r, np.tanh(low), np.tanh(high), float(p)]


def _kinds(study: Study, x: Variable, y: Variable, codes: dict[Variable, Variable]) -> Iterator[list[object]]:
    rows = study.rows([x, y, codes[x], codes[y]]).complete()
    if len(rows) < 3:
        return
    values, order = rows.values.T[:2], rows.values.T[2:].astype(np.intp)
    ranks = [-_above(column) for column in order]
    found = {"spearman": _correlate((rank - rank.mean() for rank in ranks), rows.person, order)}
    if not (x.per_person and y.per_person):
        found["adjusted"] = _correlate((_centred(rank, rows.condition) for rank in ranks), rows.person, order)
    if not (x.per_person or y.per_person) and rows.people < len(rows):
        found["within"] = _correlate((_centred(column, rows.person) for column in values), rows.person, None)
    yield from ([x.name, y.name, kind, *test, len(rows), rows.people] for kind, test in found.items() if test)


def correlate_pairs(study: Study, pairs: Sequence[tuple[Variable, Variable]]) -> pd.DataFrame:
    # Sorted once, so that ranking a pair's rows is a matter of counting. Equal means may differ in the last digit.
    codes = {
        v: Variable("", np.unique(v.values.round(10), return_inverse=True)[1].astype(float), v.per_person)
        for v in set(chain(*pairs))
    }
    if not (rows := [row for x, y in pairs for row in _kinds(study, x, y, codes)]):
        raise Unsupported("No two measures were answered together often enough.")
    table = pd.DataFrame(rows, columns=["x", "y", "kind", "estimate", "ci_low", "ci_high", "p", "n", "people"])
    table.insert(7, "p_holm", table.groupby("kind")["p"].transform(holm))
    return table


def correlations(study: Study) -> Correlations:
    measures, notes = varying_measures(study)
    table = correlate_pairs(study, list(combinations(measures, 2)))
    if len(study.conditions) == 1:
        notes += ("With one condition, the adjusted correlations equal the pooled ones.",)
    return Correlations(table=table, measures=tuple(m.name for m in measures), notes=notes)
