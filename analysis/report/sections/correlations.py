"""How the measures go together: correlations, and parabolas."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import count
from analysis.report.document import Figure, Section, italic
from analysis.report.wording import (
    NOTHING,
    P_HOLM,
    N,
    bounded,
    bullets,
    column,
    interval,
    name,
    number,
    p_is,
    p_value,
    prose,
    series,
    show_table,
    stat,
    whole,
)
from analysis.stats.analyses.correlations import Correlations
from analysis.stats.analyses.quadratic import Quadratic
from analysis.stats.clustered import ALPHA

_CURVES = 8  # that are listed
_KINDS = {"spearman": "Pooled", "adjusted": "Adjusted for condition", "within": "Within people"}


def correlation(row: Any) -> str:
    symbol = "r" if row.kind == "within" else "\N{GREEK SMALL LETTER RHO}"  # the others are of ranks
    return f"{name(row.x)} with {name(row.y)} ({stat(symbol, bounded(row.estimate))}, 95% CI {interval(row, bounded)})"


def strongest(rows: pd.DataFrame, most: int = 3) -> str:
    return series(map(correlation, rows.sort_values("estimate", key=abs, ascending=False)[:most].itertuples()))


def _sentences(table: pd.DataFrame) -> Iterator[str]:
    for kind, rows in table.groupby("kind", sort=False):
        clear = rows[rows["p_holm"] < ALPHA]
        link = ", most strongly" if len(clear) > 1 else ":"
        found = f"{len(clear)} of {count(len(rows), 'pair')} correlated{link} {strongest(clear, 2)}"
        yield f"{_KINDS[kind]}, {found if len(clear) else 'there was no evidence of any correlation'}."


def correlations_section(result: Correlations) -> Section:
    table, pooled = result.table, result.table[result.table["kind"] == "spearman"]
    adjusted = table["estimate"][table["kind"] == "adjusted"]
    if len(adjusted) == len(pooled) and np.allclose(adjusted, pooled["estimate"]):  # one condition
        table = table[table["kind"] != "adjusted"]
    kinds = list(table["kind"].unique())
    found = {(row.x, row.y, row.kind): row for row in table.itertuples()}

    def cell(pair: Any, kind: str) -> str:
        row = found.get((pair.x, pair.y, kind))
        return f"{bounded(row.estimate)}{'*' * (row.p_holm < ALPHA)} {interval(row, bounded)}" if row else NOTHING

    values = {_KINDS[kind]: lambda pair, kind=kind: cell(pair, kind) for kind in kinds}
    blocks = [
        prose(
            "Pooled correlations are Spearman's, over all ratings.",
            "They pick up differences between conditions, so the adjusted ones first remove each condition's mean rank."
            * ("adjusted" in kinds),
            "Those within people are Pearson's, after each person's mean is removed." * ("within" in kinds),
            "A pair counts as correlated if it survives Holm's correction.",
            *result.notes,
        ),
        *bullets(_sentences(table)),
        Figure(
            "correlations",
            "Correlations between the measures. Bold numbers, or dots, survive Holm's correction.",
            "Heat maps of the correlations between the measures. The table below has them.",
            replace(result, table=table).plot,
        ),
        show_table(
            "correlations",
            pooled,
            "Correlations, with 95% intervals clustered by person.",
            {"Measure": "x", "With": "y"},
            {**values, N: column("n", whole)},
            f"* {italic('p')} < .05 after Holm's correction within the column.",
            smallest="p",
        ),
    ]
    method = (
        "We computed Spearman correlations"
        + ", pooled and adjusted for condition" * ("adjusted" in kinds)
        + ", and Pearson correlations within people" * ("within" in kinds)
        + ", with intervals clustered by person and Holm's correction (Holm, 1979)."
    )
    return Section("correlations", "Correlations", blocks, {"correlations": result.table}, method)


def curve(row: Any) -> str:
    x, y = name(row.x), name(row.y)
    if row.shape == "curved":
        return f"{y} bends {'downwards' if row.b2 < 0 else 'upwards'} over {x}"
    return f"{y} is {'highest' if row.shape == 'peak' else 'lowest'} where {x} is near {number(row.turning_point, 1)}"


def quadratic_section(result: Quadratic) -> Section:
    table = result.table
    curved = table[table["shape"] != ""].sort_values("p_b2")
    pairs = count(len(table), "ordered pair")
    verdict = (
        f"Of {pairs}, {count(len(curved), 'was', 'were')} curved"
        if len(curved)
        else f"There was no evidence of a curve in any of the {pairs}"
    )
    b2 = italic("b") + "2"
    values = {
        **{italic("b") + str(i): column(f"b{i}", lambda b: number(b, 3)) for i in range(3)},
        f"95% CI of {b2}": lambda row: interval(row, lambda b: number(b, 3)),
        P_HOLM: column("p_holm", p_value),
    }
    blocks = [
        prose(
            f"More of a quality need not always go with more of another. {verdict} after Holm's correction.",
            "A peak or trough is named only where the slope also changes sign, significantly, inside the scale.",
            f"The clearest {_CURVES} follow." * (len(curved) > _CURVES),
            *result.notes,
        ),
        *bullets(
            f"In the fitted parabola, {curve(row)} ({b2} = {number(row.b2, 3)}, Holm {p_is(row.p_holm)})."
            for row in curved[:_CURVES].itertuples()
        ),
        Figure(
            "quadratic",
            "A parabola for every ordered pair of measures, with its 95% band.",
            f"A grid of fitted parabolas. {verdict}.",
            result.plot,
        ),
        show_table(
            "quadratic",
            table,
            "Coefficients of the parabolas.",
            {"Predictor": "x", "Outcome": "y"},
            values,
            "The outcome is b0 + b1 x + b2 x², where x is the predictor. Errors are clustered by person.",
            smallest="p_b2",
        ),
    ]
    method = (
        "Quadratic regressions were tested with CR2 errors clustered by person and the degrees of freedom of "
        "Bell and McCaffrey (2002)."
    )
    return Section("quadratic", "Curves", blocks, {"quadratic": table}, method)
