"""Advice for each recommender."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis.report.document import Figure, Section, bold
from analysis.report.glossary import Glossary
from analysis.report.order import goal_first
from analysis.report.wording import bullets, number, prose, series
from analysis.stats.analyses.advice import Advice


def _priority(row: Any, goal: str, words: Glossary) -> str:
    """The slope is in the variables' own units, so it is given for closing that shortfall."""
    change = row.shortfall * row.weight * (-1 if words.measures[row.measure].better == "lower" else 1)
    return (
        f"Look first at {bold(words.label(row.measure))}: this condition trails the best one by "
        f"{words.amount(row.measure, row.shortfall)}, and closing that gap goes with "
        f"{words.amount(goal, abs(change))} {'more' if change > 0 else 'less'} on {words.name(goal)}."
    )


def _sentences(rows: pd.DataFrame, goal: str, words: Glossary) -> Iterator[str]:
    for standing in ("strong", "weak"):
        measures = list(rows["measure"][rows["standing"] == standing])
        if measures:
            yield f"It is {standing} on {words.names(measures)}."
    if (rows["standing"] == "").all():
        yield "By that rule, it is neither strong nor weak on any measure."
    for level in ("overshoots", "undershoots"):
        gaps = [
            f"{words.name(row.measure)} (by {number(abs(row.gap))})"
            for row in rows[rows["level"] == level].itertuples()
        ]
        if gaps:
            yield f"It {level} the preferred level of {series(gaps)}."
    for row in rows[rows["priority"]][:1].itertuples():
        yield _priority(row, goal, words)


def _directions(measures: list[str], words: Glossary) -> str:
    lower = [measure for measure in measures if words.measures[measure].better == "lower"]
    neither = [measure for measure in measures if words.measures[measure].better == "neither"]
    sentences = ["Higher is taken as better."]
    if lower:
        rest = "" if len(lower) + len(neither) == len(measures) else ", and higher elsewhere"
        sentences = [f"Lower is better on {words.names(lower)}{rest}."]
    if neither:
        sentences.append(f"Neither direction is taken as better on {words.names(neither)}.")
    return " ".join(sentences)


def advice_section(result: Advice, goal: str, words: Glossary) -> Section:
    in_order = goal_first(result, goal)
    parts = in_order.table.groupby("condition", sort=False)
    advised = [" ".join([f"{bold(condition)}.", *_sentences(rows, goal, words)]) for condition, rows in parts]
    how_to_prioritise = (
        "Among its weak measures, the one to look at first has the largest shortfall, weighted by its association "
        f"with {words.name(goal)}. That suggests what to try next; it does not promise a gain."
    )
    blocks = [
        prose(
            "A condition is strong on a measure if it did better than some others and worse than none, and weak if it "
            "did worse than more of them than it beat. This uses the contrasts, corrected for all measures.",
            _directions(list(result.table["measure"].unique()), words),
            how_to_prioritise if goal else "",
        ),
        *bullets(advised, see=["figure:advice"]),
    ]
    if (result.table["standing"] != "").any():
        blocks.append(Figure("advice", "Where each condition is strong and weak.", "", in_order.plot))
    return Section("advice", "Advice", blocks, {"advice": result.table})
