"""What people say that they want."""

from collections.abc import Iterator

import pandas as pd

from analysis.report.document import Block, Figure, Section, italic
from analysis.report.wording import (
    P_HOLM,
    N,
    column,
    interval,
    name,
    names,
    number,
    p_value,
    prose,
    series,
    show_table,
    stat,
    whole,
)
from analysis.stats.analyses.preferences import Preferences
from analysis.stats.clustered import ALPHA

_PAIRED = {
    N: column("n", whole),
    "Difference": column("difference"),
    "95% CI": interval,
    P_HOLM: column("p_holm", p_value),
}


def _sentences(table: pd.DataFrame, differences: pd.DataFrame) -> Iterator[str]:
    for kind, words in (("importance", "importance"), ("level", "preferred level")):
        rows = table[table["kind"] == kind].sort_values("mean", ascending=False)
        means = series(f"{name(row.measure)} ({stat('M', number(row.mean))})" for row in rows.itertuples())
        if len(rows):
            yield (
                f"By mean {words}, the order in this sample was {means}."
                if len(rows) > 1
                else f"The {words} was asked of {means}."
            )
    clear = differences[differences["p_holm"] < ALPHA]
    for rows, side in ((clear[clear["difference"] > 0], "above"), (clear[clear["difference"] < 0], "below")):
        if len(rows):
            yield f"Importance was rated {side} the preferred level for {names(rows['measure'])}."


def preferences_section(result: Preferences) -> Section:
    table, differences, gaps = result.table, result.differences, result.gaps
    summary = {N: column("n", whole), italic("M"): column("mean"), italic("SD"): column("sd"), "95% CI": interval}
    blocks: list[Block] = [
        prose(*_sentences(table, differences), *result.notes),
        Figure(
            "preferences",
            "How important people find each quality, and the level of it that they prefer. The dot is the median and "
            "the bar spans the quartiles.",
            "Violin plots of importance and preferred level for each measure. The table below has the means.",
            result.plot,
        ),
        show_table(
            "preferences", table, "Importance and preferred level.", {"Measure": "measure", "Question": "kind"}, summary
        ),
    ]
    data = {"preferences": table}
    if len(differences):
        data["preference_differences"] = differences
        caption = "Importance minus preferred level, within each person."
        blocks.append(show_table("preference_differences", differences, caption, {"Measure": "measure"}, _PAIRED))
    if gaps["difference"].notna().any():
        data["preference_gaps"] = gaps
        caption = "Each rating minus the level that the same person prefers."
        alt = "A dot plot of the gap to the preferred level, by measure and condition. The table below has the gaps."
        keys = {"Measure": "measure", "Condition": "condition"}
        blocks += [
            Figure(
                "preference-gaps", f"{caption} Above zero, people get more than they ask for.", alt, result.plot_gaps
            ),
            show_table("preference_gaps", gaps, caption, keys, _PAIRED, smallest="p"),
        ]
    method = "Ratings and importance were compared with each person's preferred level by paired tests."
    return Section("preferences", "What people prefer", blocks, data, method if len(data) > 1 else "")
