"""The report's first lines: the means on the goal, who is best, and who does not differ from the best."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Paragraph, bold
from analysis.report.glossary import Glossary
from analysis.report.wording import decimals, fixed, interval, name, names, percent
from analysis.study.model import Variable

if TYPE_CHECKING:
    import matplotlib.figure

MEANS = {"binary": "rate"}  # what a model's mean is, where it is no plain one
_MOST_SHOWN = 20  # conditions, in the figure


def scale_of(measure: Variable) -> str:
    """What a mean of the measure is in, as in "1 to 5" or "s, where lower is better". It may be empty."""
    parts = [
        f"a scale from {measure.scale}".replace("-", "−")
        if measure.scale and measure.kind == "rating"
        else measure.unit
    ]
    if measure.better == "lower":
        parts.append("lower is better")
    return "; ".join(filter(None, parts))


def subject(measure: Variable, words: Glossary) -> str:
    scale = scale_of(measure)
    return f"On {words.name(measure.name)} ({scale})" if scale else f"On {words.name(measure.name)}"


def show_mean(measure: Variable, value: float) -> str:
    return percent(value) if measure.kind == "binary" else fixed(value, decimals(abs(value)))


def with_interval(measure: Variable, row: Any) -> str:
    """A row of means as "3.48, 95% CI [3.39, 3.57]"."""
    mean = show_mean(measure, row.mean)
    return f"{mean}, 95% CI {interval(row, partial(show_mean, measure))}" if np.isfinite(row.ci_low) else mean


def _draw(means: pd.DataFrame, measure: Variable, best: list[str]) -> "matplotlib.figure.Figure":
    from analysis.figures.headline import draw_headline  # matplotlib is slow to load

    return draw_headline(means, measure, best)


def _standing(
    top: str, level: pd.DataFrame, behind: pd.DataFrame, untested: pd.DataFrame, measure: Variable
) -> Iterator[str]:
    def listed(rows: pd.DataFrame, link: str = "and") -> str:
        with_means = [f"{name(row.condition)} ({show_mean(measure, row.mean)})" for row in rows[:6].itertuples()]
        rest = [f"{len(rows) - 6} others"] if len(rows) > 6 else []
        *others, last = [*with_means, *rest]
        return f"{', '.join(others)} {link} {last}" if others else last

    if len(level):
        yield f"No reliable difference from {name(top)} was found for {listed(level, 'or')}."
    if len(behind):
        side = "higher" if measure.better == "lower" else "lower"
        yield f"{listed(behind)} {'was' if len(behind) == 1 else 'were'} reliably {side}."
    if len(untested):
        yield f"There were too few answers to test {names(untested['condition'])}."


def comparison_blocks(
    measure: Variable, means: pd.DataFrame, pairs: pd.DataFrame, claimed: pd.DataFrame, words: Glossary
) -> list[Block]:
    """`means` are the model's. `pairs` has every pair of conditions, and `claimed` those that differ."""
    means = means.dropna(subset="mean").sort_values("mean", ascending=measure.better == "lower", kind="stable")
    tested_pairs = pairs[pairs["p"].notna()]
    tested = means[means["condition"].isin([*tested_pairs["a"], *tested_pairs["b"]])]
    if tested.empty:
        return []
    top = next(tested.itertuples())

    def paired_with_top(table: pd.DataFrame) -> pd.Series:
        partners = [*table["b"][table["a"] == top.condition], *table["a"][table["b"] == top.condition]]
        return means["condition"].isin(partners)

    behind = means[paired_with_top(claimed)]
    level = means[paired_with_top(tested_pairs) & ~paired_with_top(claimed)]
    untested = means[~paired_with_top(tested_pairs) & (means["condition"] != top.condition)]
    extreme = f"{'lowest' if measure.better == 'lower' else 'highest'} estimated {MEANS.get(measure.kind, 'mean')}"
    leader = bold(name(top.condition)) if len(behind) else name(top.condition)
    among = " in this sample" if behind.empty else ""
    opening = f"{subject(measure, words)}, {leader} had the {extreme}{among}: {with_interval(measure, top)}."
    standing = " ".join(_standing(top.condition, level, behind, untested, measure))

    best = [top.condition, *level["condition"]] if len(behind) and measure.better != "neither" else []
    caption = f"The model's means on {words.name(measure.name)}, with 95% intervals."
    if best:
        caption += " The best condition is highlighted, with any that did not differ reliably from it."
    if len(means) > _MOST_SHOWN:
        caption += f" These are the first {_MOST_SHOWN} of {len(means)}."
    lead = f"{cite(opening, 'figure:headline', 'table:adjusted_means')} {cite(standing, 'table:contrasts')}"
    figure = Figure("headline", caption, "", partial(_draw, means[:_MOST_SHOWN], measure, best))
    return [Paragraph(lead, is_lead=True), figure]


def description_blocks(measure: Variable, described: pd.DataFrame, words: Glossary) -> list[Block]:
    """Where nothing is compared, the goal's mean is the answer."""
    if len(described) != 1 or described["mean"].isna().all():
        return []
    what = "rate" if measure.kind == "binary" else "mean"
    sentence = f"{subject(measure, words)}, the {what} was {with_interval(measure, next(described.itertuples()))}."
    return [Paragraph(cite(sentence, "table:descriptives", "table:descriptives-once", "figure:means"), is_lead=True)]
