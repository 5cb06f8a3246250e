"""What people say that they want."""

from collections.abc import Iterator

import pandas as pd

from analysis.errors import count
from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Section, italic
from analysis.report.glossary import Glossary, glossary
from analysis.report.order import goal_first
from analysis.report.wording import (
    P_HOLM,
    Cell,
    N,
    column,
    interval,
    number,
    p_value,
    prose,
    series,
    show_table,
    stat,
    whole,
)
from analysis.stats.analyses.preferences import KINDS, Preferences
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.study.model import Study

_SUMMARY = {N: column("n", whole), italic("M"): column("mean"), italic("SD"): column("sd"), "95% CI": interval}
_PAIRED = {
    N: column("n", whole),
    "Difference": column("difference"),
    "95% CI": interval,
    P_HOLM: column("p_holm", p_value),
}
_PAIRED_NOTE = f"The intervals are not corrected for the number of tests, so judge a difference by {P_HOLM}."


def preferences_section(result: Preferences, study: Study) -> Section:
    """Report the importance and preferred level of each measure, and the paired tests against that level."""
    words = glossary(study)
    shown = goal_first(result, study.goal)
    order = list(_sample_order(shown.table, words))
    differences = _clear_differences(shown.differences, words)
    blocks: list[Block] = [
        prose(
            cite(" ".join(order), "figure:preferences", "table:preferences"),
            cite(" ".join(differences), "table:preference_differences"),
            *result.notes,
        ),
        Figure(
            "preferences",
            "How important people find each quality, and the level of it that they prefer. The dot is the median and "
            "the bar spans the quartiles.",
            " ".join(order),
            result.plot,
        ),
        show_table(
            "preferences",
            shown.table,
            "Importance and preferred level.",
            {"Measure": column("measure", words.label), "Question": "kind"},
            _SUMMARY,
        ),
    ]
    data = {"preferences": result.table}
    if len(result.differences):
        data["preference_differences"] = result.differences
        blocks.append(_differences_table(shown.differences, words))
    if result.gaps["difference"].notna().any():
        data["preference_gaps"] = result.gaps
        blocks += _gap_blocks(shown, words)
    left_out = [f"preferences: {reason}" for reason in result.left_out]
    return Section("preferences", "What people prefer", blocks, data, _method(result), left_out)


def _sample_order(table: pd.DataFrame, words: Glossary) -> Iterator[str]:
    """The measures are not tested against each other, so their order is stated only of the sample."""
    for kind, question in KINDS.items():
        rows = table[table["kind"] == kind].sort_values("mean", ascending=False)
        means = series(f"{words.name(row.measure)} ({stat('M', number(row.mean))})" for row in rows.itertuples())
        if len(rows) == 1:
            yield f"The {question} was asked of {means}."
        elif len(rows) > 1:
            yield f"By mean {question}, the order in this sample was {means}."


def _clear_differences(differences: pd.DataFrame, words: Glossary) -> Iterator[str]:
    """Name only the differences that survive Holm's correction."""
    clear = differences[differences["p_holm"] < ALPHA]
    sides = {"above": clear[clear["difference"] > 0], "below": clear[clear["difference"] < 0]}
    for side, rows in sides.items():
        if len(rows):
            yield f"Importance was rated {side} the preferred level for {words.names(rows['measure'])}."


def _differences_table(differences: pd.DataFrame, words: Glossary) -> Block:
    caption = "Importance minus preferred level, within each person."
    return show_table(
        "preference_differences",
        differences,
        caption,
        {"Measure": column("measure", words.label)},
        _PAIRED,
        _PAIRED_NOTE,
    )


def _gap_blocks(result: Preferences, words: Glossary) -> list[Block]:
    caption = "Each rating minus the level that the same person prefers."
    reading = "Above zero, this sample's ratings exceeded that level; the table says which gaps are reliable."
    clear = result.gaps[result.gaps["p_holm"] < ALPHA]
    alt = (
        f"Of {count(int(result.gaps['p_holm'].count()), 'mean rating')}, {(clear['difference'] > 0).sum()} lay "
        f"reliably above the preferred level and {(clear['difference'] < 0).sum()} below it."
    )
    keys: dict[str, str | Cell] = {"Measure": column("measure", words.label), "Condition": "condition"}
    return [
        prose(cite(alt, "figure:preference-gaps", "table:preference_gaps")),
        Figure("preference-gaps", f"{caption} {reading}", alt, result.plot_gaps),
        show_table("preference_gaps", result.gaps, caption, keys, _PAIRED, _PAIRED_NOTE),
    ]


def _method(result: Preferences) -> str:
    """Describe the tests that were made, and no others."""
    ratings_tested = result.gaps["p"].notna().any()
    importance_tested = result.differences["p"].notna().any()
    if ratings_tested and importance_tested:
        subject = "Ratings and importance were"
    elif ratings_tested:
        subject = "Ratings were"
    elif importance_tested:
        subject = "Importance was"
    else:
        return ""
    return f"{subject} compared with each person's preferred level by paired tests, with Holm's correction."
