"""How the measures go together."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import count
from analysis.figures.measures import goal_rows_first
from analysis.report.document import Figure, Section, italic
from analysis.report.glossary import Glossary, glossary
from analysis.report.order import goal_key_first
from analysis.report.wording import (
    NOTHING,
    N,
    bounded,
    bullets,
    column,
    interval,
    prose,
    series,
    show_table,
    stat,
    whole,
)
from analysis.stats.analyses.correlations import Correlations, may_claim
from analysis.stats.analyses.quadratic import Turning
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.study.model import Study

_KINDS = {"spearman": "Pooled", "adjusted": "Adjusted", "within": "Within people"}


def _correlation(row: Any, turning: Turning, words: Glossary) -> str:
    symbol = "r" if row.kind == "within" else "\N{GREEK SMALL LETTER RHO}"  # the others are of ranks
    size = f"{stat(symbol, bounded(row.estimate))}, 95% CI {interval(row, bounded)}"
    if row.over_stimuli:
        size += ", over stimuli"
    if frozenset([row.x, row.y]) in turning:
        size += ", on average over a relation that turns"
    return f"{words.name(row.x)} with {words.name(row.y)} ({size})"


def strongest(rows: pd.DataFrame, turning: Turning, most: int, words: Glossary) -> str:
    ranked = rows.sort_values("estimate", key=abs, ascending=False)
    return series(_correlation(row, turning, words) for row in ranked[:most].itertuples())


def _sentences(table: pd.DataFrame, labels: dict[str, str], turning: Turning, words: Glossary) -> Iterator[str]:
    tested = table[may_claim(table) & table["p"].notna()]
    for kind, rows in tested.groupby("kind", sort=False):
        clear = rows[rows["claimed"]]
        if clear.empty:
            yield f"{labels[kind]}, there was no evidence of any correlation."
            continue
        link = ", most strongly" if len(clear) > 1 else ":"
        share = f"{len(clear)} of {count(len(rows), 'pair')}"
        yield f"{labels[kind]}, {share} correlated{link} {strongest(clear, turning, 2, words)}."


def held_equal(study: Study) -> list[str]:
    """What a relation between measures is adjusted for, in words."""
    present = {"condition": len(study.conditions) > 1, "position": study.position, "stimulus": study.stimulus}
    return [effect for effect, is_present in present.items() if is_present]


def _shown_rows(table: pd.DataFrame) -> pd.DataFrame:
    """With nothing to adjust for, the adjusted correlations are the pooled ones, and are shown as those."""
    pooled = table["estimate"][table["kind"] == "spearman"]
    adjusted = table["estimate"][table["kind"] == "adjusted"]
    if len(adjusted) == len(pooled) and np.allclose(adjusted, pooled):
        return table[table["kind"] != "spearman"].replace({"kind": {"adjusted": "spearman"}})
    return table


def correlations_section(result: Correlations, study: Study, turning: Turning) -> Section:
    table = _shown_rows(result.table)
    kinds = list(table["kind"].unique())
    by_pair = {(row.x, row.y, row.kind): row for row in table.itertuples()}

    def cell(kind: str, pair: Any) -> str:
        row = by_pair.get((pair.x, pair.y, kind))
        if row is None or np.isnan(row.estimate):
            return NOTHING
        star = "*" if row.p_holm < ALPHA else ""
        return f"{bounded(row.estimate)}{star} {interval(row, bounded)}"

    words = glossary(study)
    effects = held_equal(study)
    labels = _KINDS | {"adjusted": f"Adjusted for {series(effects)}"}
    explanation = ["Pooled correlations are Spearman's, over all ratings."]
    method = "We computed Spearman correlations"
    if "adjusted" in kinds:
        explanation.append(
            f"The {series(effects, link='or')} can move two measures together, so the findings rest on the adjusted "
            "ones, from which those effects are removed."
        )
        method += f", pooled and adjusted for {series(effects)}"
    if "within" in kinds:
        removed = series(["person", *effects])
        explanation.append(f"Those within people are Pearson's, after the effects of {removed} are removed.")
        method += f", and Pearson correlations after removing the effects of {removed}"
        if any(study.measures[name].kind != "rating" for name in result.measures):
            explanation.append("A measure that is no rating enters them by its ranks.")
    clusters = "person, and all but the pooled ones also by stimulus" if study.stimulus else "person"
    method += f", with Holm's correction (Holm, 1979). Intervals were clustered by {clusters}."

    blocks = [
        prose(*explanation, "A pair counts as correlated if it survives Holm's correction.", *result.notes),
        *bullets(_sentences(table, labels, turning, words), see=["figure:correlations", "table:correlations"]),
        Figure(
            "correlations",
            "Correlations between the measures. Bold numbers, or dots, survive Holm's correction.",
            "",
            replace(result, table=table, measures=goal_key_first(result.measures, study.goal)).plot,
        ),
        show_table(
            "correlations",
            goal_rows_first(table[table["kind"] == "spearman"], study.goal),
            f"Correlations, with 95% intervals clustered by {clusters}.",
            {"Measure": column("x", words.label), "With": column("y", words.label)},
            {**{labels[kind]: partial(cell, kind) for kind in kinds}, N: column("n", whole)},
            f"* {italic('p')} < .05 after Holm's correction within the column.",
        ),
    ]
    left_out = [f"correlations: {reason}" for reason in result.left_out]
    return Section("correlations", "Correlations", blocks, {"correlations": result.table}, method, left_out)
