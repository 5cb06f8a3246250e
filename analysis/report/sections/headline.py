"""The report's first lines: the means on the goal, who is best, and who does not differ from the best."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Paragraph, bold
from analysis.report.glossary import Glossary, glossary
from analysis.report.sections.differences import note_on_extremes
from analysis.report.wording import decimals, fixed, interval, name, names, percent
from analysis.stats.analyses.contrasts import Contrasts
from analysis.study.model import Study, Variable

if TYPE_CHECKING:
    import matplotlib.figure

MEANS = {"binary": "rate"}  # what a model's mean is, where it is no plain one
_MOST_SHOWN = 20  # conditions, in the figure
_MOST_NAMED = 6  # and in a sentence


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
    """A rate near either end gets a decimal, so that 99.6% does not read as all."""
    if measure.kind != "binary":
        return fixed(value, decimals(abs(value)))
    is_near_an_end = 0 < value < 0.05 or 0.95 < value < 1
    return f"{fixed(100 * value, 1)}%" if is_near_an_end else percent(value)


def mean_interval(measure: Variable, row: Any) -> str:
    return interval(row, partial(show_mean, measure))


def with_interval(measure: Variable, row: Any) -> str:
    """A row of means as "3.48, 95% CI [3.39, 3.57]"."""
    mean = show_mean(measure, row.mean)
    return f"{mean}, 95% CI {mean_interval(measure, row)}" if np.isfinite(row.ci_low) else mean


def _draw(means: pd.DataFrame, measure: Variable, best: list[str]) -> "matplotlib.figure.Figure":
    from analysis.figures.headline import draw_headline  # matplotlib is slow to load

    return draw_headline(means, measure, best)


def means_figure(measure: Variable, means: pd.DataFrame, best: list[str], words: Glossary) -> Figure:
    caption = f"The model's means on {words.name(measure.name)}, with 95% intervals."
    if best:
        caption += " The best condition is highlighted, with any that did not differ reliably from it."
    if len(means) > _MOST_SHOWN:
        caption += f" These are the first {_MOST_SHOWN} of {len(means)}."
    alt = f"{subject(measure, words)}, the estimates are {_listed(means, measure)}."
    return Figure("headline", caption, alt, partial(_draw, means[:_MOST_SHOWN], measure, best))


def _listed(means: pd.DataFrame, measure: Variable, link: str = "and") -> str:
    shown = means[:_MOST_NAMED]
    with_means = [f"{name(row.condition)} ({show_mean(measure, row.mean)})" for row in shown.itertuples()]
    rest = [f"{len(means) - len(shown)} others"] if len(means) > len(shown) else []
    *others, last = [*with_means, *rest]
    return f"{', '.join(others)} {link} {last}" if others else last


@dataclass(frozen=True, eq=False)
class _Standings:
    """The rows of the means, by how each condition compares with the leader."""

    leader: Any
    level: pd.DataFrame
    borderline: pd.DataFrame  # behind by Tukey's test, but not by the planned one
    behind: pd.DataFrame
    untested: pd.DataFrame


def _standings(means: pd.DataFrame, pairs: pd.DataFrame, claimed: pd.DataFrame) -> _Standings | None:
    """`means` begins with the best."""
    tested_pairs = pairs[pairs["p"].notna()]
    tested = means[means["condition"].isin([*tested_pairs["a"], *tested_pairs["b"]])]
    if tested.empty:
        return None
    leader = next(tested.itertuples())

    def paired_with_leader(table: pd.DataFrame) -> pd.Series:
        partners = [*table["b"][table["a"] == leader.condition], *table["a"][table["b"] == leader.condition]]
        return means["condition"].isin(partners)

    is_tested = paired_with_leader(tested_pairs)
    is_behind = paired_with_leader(claimed)
    is_borderline = paired_with_leader(pairs[pairs["claimed"]]) & ~is_behind
    return _Standings(
        leader=leader,
        level=means[is_tested & ~is_behind & ~is_borderline],
        borderline=means[is_borderline],
        behind=means[is_behind],
        untested=means[~is_tested & (means["condition"] != leader.condition)],
    )


def _leader_sentence(standings: _Standings, best_mean: float, measure: Variable, words: Glossary) -> str:
    leader = standings.leader
    extreme = f"the {'lowest' if measure.better == 'lower' else 'highest'} estimated {MEANS.get(measure.kind, 'mean')}"
    if not np.isclose(leader.mean, best_mean):
        extreme += " among the conditions that could be tested"
    elif standings.behind.empty:
        extreme += " in this sample"
    who = bold(name(leader.condition)) if len(standings.behind) else name(leader.condition)
    tied = standings.level["condition"][np.isclose(standings.level["mean"], leader.mean)]
    claim = f"shared {extreme} with {names(tied)}" if len(tied) else f"had {extreme}"
    return f"{subject(measure, words)}, {who} {claim}: {with_interval(measure, leader)}."


def _sentences_on_the_rest(standings: _Standings, measure: Variable) -> Iterator[str]:
    side = "higher" if measure.better == "lower" else "lower"

    def were(means: pd.DataFrame) -> str:
        return f"{_listed(means, measure)} {'was' if len(means) == 1 else 'were'}"

    if len(standings.level):
        level = _listed(standings.level, measure, "or")
        yield f"No reliable difference from {name(standings.leader.condition)} was found for {level}."
    if len(standings.borderline):
        yield f"{were(standings.borderline)} {side} by Tukey's test, but not by the stricter planned test."
    if len(standings.behind):
        yield f"{were(standings.behind)} reliably {side}."
    if len(standings.untested):
        yield f"There were too few answers to test {_listed(standings.untested, measure)}."


def comparison_blocks(
    measure: Variable, compared: Contrasts, pairs: pd.DataFrame, claimed: pd.DataFrame, study: Study
) -> list[Block]:
    """`pairs` has every pair of conditions on this measure, and `claimed` those that differ."""
    words = glossary(study)
    means = compared.means[compared.means["measure"] == measure.name]
    means = means.dropna(subset="mean").sort_values("mean", ascending=measure.better == "lower", kind="stable")
    standings = _standings(means, pairs, claimed)
    if standings is None:
        return []
    opening = _leader_sentence(standings, means["mean"].iloc[0], measure, words)
    rest = " ".join(_sentences_on_the_rest(standings, measure))
    sentences = [
        cite(opening, "figure:headline", "table:adjusted_means"),
        cite(rest, "table:adjusted_means", "table:contrasts"),
        note_on_extremes(measure.name, compared, words),
    ]
    absent = [condition for condition in study.conditions if condition not in set(means["condition"])]
    if absent and not measure.per_person:
        sentences.append(f"There is no estimate for {names(absent, link='or')}.")

    best = []
    if len(standings.behind) and measure.better != "neither":
        best = [standings.leader.condition, *standings.level["condition"], *standings.borderline["condition"]]
    return [Paragraph(" ".join(filter(None, sentences)), is_lead=True), means_figure(measure, means, best, words)]


def description_blocks(measure: Variable, described: pd.DataFrame, words: Glossary) -> list[Block]:
    """Where nothing is compared, the goal's mean is the answer."""
    if len(described) != 1 or described["mean"].isna().all():
        return []
    what = "rate" if measure.kind == "binary" else "mean"
    sentence = f"{subject(measure, words)}, the {what} was {with_interval(measure, next(described.itertuples()))}."
    return [Paragraph(cite(sentence, "table:descriptives", "table:descriptives-once", "figure:means"), is_lead=True)]
