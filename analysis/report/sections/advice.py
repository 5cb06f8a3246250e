"""Advice for each recommender."""

from collections.abc import Iterator

import pandas as pd

from analysis.report.document import Figure, Section, bold
from analysis.report.wording import bullets, name, names, number, prose, series
from analysis.stats.analyses.advice import Advice


def _sentences(rows: pd.DataFrame, goal: str) -> Iterator[str]:
    for standing in ("strong", "weak"):
        if len(own := rows[rows["standing"] == standing]):
            yield f"It is {standing} on {names(own['measure'])}."
    if (rows["standing"] == "").all():
        yield "By that rule, there was no evidence that it is strong or weak on any measure."
    for level in ("overshoots", "undershoots"):
        gaps = [f"{name(row.measure)} (by {number(abs(row.gap))})" for row in rows[rows["level"] == level].itertuples()]
        if gaps:
            yield f"It {level} the preferred level of {series(gaps)}."
    for row in rows[rows["priority"]][:1].itertuples():
        yield (
            f"Look first at {bold(row.measure)}: this condition trails the highest-rated one by "
            f"{number(row.shortfall)} points, and one point more goes with {number(row.weight)} more on {name(goal)}."
        )


def advice_section(result: Advice, goal: str) -> Section:
    parts = result.table.groupby("condition", sort=False)
    blocks = [
        prose(
            "A condition is strong on a measure if it was rated above some others and below none, and weak if it was "
            "rated below more of them than above, by the contrasts. Higher is taken as better. Among its weak "
            f"measures, the one to look at first has the largest shortfall, weighted by its association with "
            f"{name(goal)}. That suggests what to try next; it does not promise a gain."
        ),
        *bullets(" ".join([f"{bold(condition)}.", *_sentences(rows, goal)]) for condition, rows in parts),
    ]
    if (result.table["standing"] != "").any():
        alt = "A grid of conditions and measures, marked strong or weak as in the list above."
        blocks.append(Figure("advice", "Where each condition is strong and weak.", alt, result.plot))
    return Section("advice", "Advice", blocks, {"advice": result.table})
