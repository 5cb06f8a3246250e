"""Correlations between measures (the paper's Figure 4, top), with intervals clustered by person."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, listing
from analysis.stats.estimators.correlation import Correlation, correlate, midranks, partial_out, value_order
from analysis.stats.estimators.groups import FEWEST_PEOPLE, centre_within, people_off_mode
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.model.adjustment import design_columns
from analysis.stats.model.inference import t_estimates
from analysis.stats.result import Result
from analysis.study.model import Study, Variable

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Correlations(Result):
    """Each pair of measures once, in up to three kinds.

    Attributes
    ----------
    table : DataFrame
        x, y, kind, estimate, ci_low, ci_high, p, p_holm, n, people, claimed. The kind `spearman` is pooled
        over all ratings. `adjusted` correlates the ranks after the effects of condition and position are
        removed. `within` is Pearson's correlation after those effects and each person's are removed.
    """

    measures: tuple[str, ...]

    def plot(self) -> Figure:
        from analysis.figures.correlations import matrices

        return matrices(self.table, self.measures)


def varying_measures(study: Study) -> tuple[list[Variable], tuple[str, ...]]:
    """The measures that can be related to each other, and a sentence on any that cannot."""
    usable = [measure for measure in study.measures.values() if measure.varies]
    if len(usable) < 2:
        raise Unsupported("It takes two measures whose answers vary.")
    if len(study.participants) < FEWEST_PEOPLE:
        raise Unsupported(f"It takes at least {FEWEST_PEOPLE} people.")
    constant = [name for name, measure in study.measures.items() if not measure.varies]
    if constant:
        return usable, (f"The answers to {listing(constant)} do not vary, so they are related to nothing.",)
    return usable, ()


def _order_of(variable: Variable) -> Variable:
    """The variable's `value_order`. It is sorted once, so that ranking a pair's rows is a matter of counting."""
    return Variable(variable.name, value_order(variable.values).astype(float), variable.per_person)


def _correlate_pair(
    study: Study, x: Variable, y: Variable, order_of: dict[Variable, Variable]
) -> list[dict[str, object]]:
    """A table row for each kind of correlation that the pair allows."""
    rows = study.rows([x, y]).complete()
    n = len(rows)
    if n < 3:
        return []
    orders = np.column_stack([study.values_at(rows, order_of[variable]) for variable in (x, y)]).astype(np.intp)
    ranks = np.column_stack([midranks(order) for order in orders.T])
    kinds = {"spearman": correlate(ranks - ranks.mean(axis=0), rows.person, n - 1, orders=orders)}

    design = design_columns(study, rows)
    if study.by_condition(x) or study.by_condition(y):
        residuals = partial_out(ranks, design)
        kinds["adjusted"] = correlate(residuals.values, rows.person, n - 1, residuals.columns - 1, orders)
    if rows.people < n and not (x.per_person or y.per_person):
        # Centring everything on each person's mean removes the people's effects (Frisch & Waugh, 1933).
        residuals = partial_out(centre_within(rows.values, rows.person), centre_within(design, rows.person))
        kinds["within"] = correlate(residuals.values, rows.person, n - rows.people, residuals.columns)

    testable = min(people_off_mode(order, rows.person) for order in orders.T) >= FEWEST_PEOPLE
    return [
        {"x": x.name, "y": y.name, "kind": kind, **_fisher_test(found, testable), "n": n, "people": rows.people}
        for kind, found in kinds.items()
        if found
    ]


def _fisher_test(correlation: Correlation, testable: bool) -> dict[str, float]:
    """The t test and interval of z = atanh(r), turned back into correlations."""
    if not testable or np.isnan(correlation.se_z):
        return {"estimate": correlation.r, "ci_low": np.nan, "ci_high": np.nan, "p": np.nan}
    z = t_estimates(np.arctanh(correlation.r), correlation.se_z, correlation.df)
    interval = z.interval()
    return {
        "estimate": correlation.r,
        "ci_low": np.tanh(interval.low),
        "ci_high": np.tanh(interval.high),
        "p": float(z.p),
    }


def may_claim(table: pd.DataFrame) -> pd.Series:
    """Which rows a sentence may rest on.

    Conditions that differ on two measures make them correlate in the pool. So a pooled correlation
    serves only for a pair that has no adjusted one.
    """
    has_adjusted = (table["kind"] == "adjusted").groupby([table["x"], table["y"]]).transform("any")
    return (table["kind"] != "spearman") | ~has_adjusted


def correlate_pairs(study: Study, pairs: Sequence[tuple[Variable, Variable]]) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The table of these pairs' correlations, and a sentence on the pairs that have no test."""
    order_of = {variable: _order_of(variable) for variable in {variable for pair in pairs for variable in pair}}
    table = pd.DataFrame([row for x, y in pairs for row in _correlate_pair(study, x, y, order_of)])
    if table.empty:
        raise Unsupported("No two measures were answered together often enough.")
    table.insert(7, "p_holm", table.groupby("kind")["p"].transform(holm))
    table["claimed"] = may_claim(table) & (table["p_holm"] < ALPHA)

    tested = {(row.x, row.y) for row in table.dropna(subset="p").itertuples()}
    untested = [f"{x.name} with {y.name}" for x, y in pairs if (x.name, y.name) not in tested]
    if untested:
        return table, (
            f"There is no test of {listing(untested)}: too few people's answers vary, or they agree perfectly.",
        )
    return table, ()


def correlations(study: Study) -> Correlations:
    """Correlate each pair of measures: pooled, adjusted for condition and position, and within people.

    Errors are clustered by person, intervals are made on Fisher's scale, and Holm's correction runs
    within each kind.

    Parameters
    ----------
    study : Study

    Returns
    -------
    Correlations
    """
    measures, constant = varying_measures(study)
    table, untested = correlate_pairs(study, list(combinations(measures, 2)))
    left_out = (*constant, *untested)
    notes = left_out
    if len(study.conditions) == 1 and study.position is None:
        notes += ("With one condition, the adjusted correlations equal the pooled ones.",)
    return Correlations(
        table=table, measures=tuple(measure.name for measure in measures), notes=notes, left_out=left_out
    )
