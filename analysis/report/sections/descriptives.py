"""The answers: the paper's Table 4 with significant wins marked, and the answers' distributions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd

from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Section, Table, bold, italic, raised
from analysis.report.glossary import Glossary, glossary
from analysis.report.order import goal_first
from analysis.report.wording import (
    NOTHING,
    Cell,
    N,
    column,
    interval,
    names,
    number,
    percent,
    prose,
    series,
    show_table,
    stat,
    whole,
)
from analysis.stats.analyses.contrasts import Contrasts
from analysis.stats.analyses.descriptives import Descriptives
from analysis.stats.analyses.pair_claims import wins
from analysis.stats.model.transform import is_quantity
from analysis.study.model import Study

M = italic("M")
SD = italic("SD")
MDN = italic("Mdn")

_MOST_DESCRIBED = 3  # measures, in a figure's alternative text


@dataclass(frozen=True)
class _Numbers:
    """How each measure's values are written."""

    words: Glossary
    digits: dict[str, int]

    def is_share(self, measure: str) -> bool:
        return self.words.measures[measure].kind == "binary"

    def show(self, measure: str, value: float) -> str:
        return percent(value) if self.is_share(measure) else number(value, self.digits[measure])

    def heading(self, measure: str) -> str:
        """The measure's name with its unit and direction."""
        own = self.words.measures[measure]
        about = ", ".join(filter(None, [own.unit, "lower is better" if own.better == "lower" else ""]))
        return f"{self.words.label(measure)} ({about})" if about else self.words.label(measure)

    def quartiles(self, row: Any) -> str:
        if not row.n or not is_quantity(self.words.measures[row.measure]):
            return NOTHING
        median, q1, q3 = (self.show(row.measure, value) for value in (row.median, row.q1, row.q3))
        return f"{median} [{q1}, {q3}]"


def _numbers(result: Descriptives, words: Glossary) -> _Numbers:
    """Ratings have two decimals. Other measures have as many as give their largest SD three digits."""
    digits = {}
    for measure, sd in result.table.groupby("measure")["sd"].max().items():
        digits[measure] = 2
        if is_quantity(words.measures[measure]) and sd > 0:
            digits[measure] = int(np.clip(2 - np.floor(np.log10(sd)), 0, 6))
    return _Numbers(words, digits)


def _mean_cell(row: Any, means: pd.Series, numbers: _Numbers) -> str:
    if not row.n:
        return NOTHING
    mean = numbers.show(row.measure, row.mean)
    better = numbers.words.measures[row.measure].better
    if better != "neither" and means.max() > means.min():
        best, worst = (means.max(), means.min()) if better == "higher" else (means.min(), means.max())
        if row.mean == best:
            mean = bold(mean)
        elif row.mean == worst:
            mean = italic(mean)
    return mean if numbers.is_share(row.measure) else f"{mean} ({numbers.show(row.measure, row.sd)})"


def _letters_of_lower(
    compared: Contrasts | None, measures: pd.Series, letters: dict[str, str]
) -> dict[tuple[str, str], str]:
    """For each measure and condition, the letters of the conditions that are reliably lower."""
    if not compared or not letters:
        return {}
    lower = wins(compared.table[compared.table["measure"].isin(measures)]).groupby(["measure", "higher"])["lower"]
    return {cell: raised("".join(sorted(letters[name] for name in conditions))) for cell, conditions in lower}


def _lay_out(
    study: Study, key: str, caption: str, lines: list[tuple[str, list[str]]], letters: dict[str, str]
) -> Table:
    """`lines` has each measure's heading and its cell in each condition.

    A factorial design has many conditions with long names. They go down the page, with a column for each factor.
    """
    marks = [f" ({letters[condition]})" if letters else "" for condition in study.conditions]
    if len(study.factors) < 2:
        header = [condition + mark for condition, mark in zip(study.conditions, marks, strict=True)]
        return Table(key, "descriptives", caption, ["Measure", *header], [[name, *cells] for name, cells in lines], 1)
    rows = []
    for index, mark in enumerate(marks):
        levels = [factor.levels[factor.level_of_condition[index]] for factor in study.factors]
        rows.append([*levels[:-1], levels[-1] + mark, *(cells[index] for _, cells in lines)])
    header = [*(factor.name for factor in study.factors), *(name for name, _ in lines)]
    return Table(key, "descriptives", caption, header, rows, len(study.factors))


def _means_table(table: pd.DataFrame, study: Study, compared: Contrasts | None, numbers: _Numbers) -> Table:
    letters = {}
    if compared and len(study.conditions) <= len(ascii_lowercase):
        letters = dict(zip(study.conditions, ascii_lowercase, strict=False))
    lower = _letters_of_lower(compared, table["measure"], letters)
    lines = []
    for measure, part in table.groupby("measure", sort=False):
        cells = [
            _mean_cell(row, part["mean"], numbers) + lower.get((measure, row.condition), "")
            for row in part.itertuples()
        ]
        lines.append((numbers.heading(measure), cells))
    sizes = table.groupby("condition", sort=False)["n"].agg(["min", "max"]).to_numpy()
    lines.append((N, [whole(low) if low == high else f"{whole(low)}–{whole(high)}" for low, high in sizes]))

    measures = [study.measures[name] for name in table["measure"].unique()]
    kinds = {measure.kind for measure in measures}
    directions = {measure.better for measure in measures}
    mean = "Mean rating" if kinds == {"rating"} else "Mean"
    caption = f"{mean} and standard deviation, as {M} ({SD}), for each measure and condition."
    if kinds == {"binary"}:
        caption = "The share of each measure in each condition."
    elif "binary" in kinds:
        caption += " A binary measure has its share."
    notes = []
    if directions != {"neither"}:
        best, worst = ("highest", "lowest") if directions == {"higher"} else ("best", "worst")
        notes.append(
            f"The {best} mean of a measure is bold and the {worst} is italic, whether or not they differ reliably."
        )
        if "neither" in directions:
            notes.append("Where neither direction is better, no mean is marked.")
    if letters:
        were = "were rated" if kinds == {"rating"} else "were"
        notes.append(f"Raised letters name the conditions that {were} reliably lower, by the contrasts.")
    return replace(_lay_out(study, "descriptives", caption, lines, letters), note=" ".join(notes))


def _medians_table(table: pd.DataFrame, study: Study, numbers: _Numbers) -> Iterator[Table]:
    lines = []
    for measure, part in table.groupby("measure", sort=False):
        if is_quantity(study.measures[measure]):
            lines.append((numbers.heading(measure), [numbers.quartiles(row) for row in part.itertuples()]))
    if lines:
        caption = f"Median and quartiles, as {MDN} [first, third]. Unlike the mean, they do not follow a long tail."
        yield _lay_out(study, "descriptives-medians", caption, lines, {})


def _table_without_conditions(table: pd.DataFrame, study: Study, numbers: _Numbers, is_only: bool) -> Table:
    measures = [study.measures[name] for name in table["measure"]]
    values: dict[str, Cell] = {
        N: column("n", whole),
        M: lambda row: numbers.show(row.measure, row.mean),
        SD: lambda row: NOTHING if numbers.is_share(row.measure) else numbers.show(row.measure, row.sd),
        "95% CI": lambda row: interval(row, lambda value: numbers.show(row.measure, value)),
    }
    if any(map(is_quantity, measures)):
        values[f"{MDN} [quartiles]"] = numbers.quartiles
    caption = "Measures that were asked once per person."
    if is_only:
        caption = "Ratings of each measure." if _only_ratings(study) else "The values of each measure."
    keys: dict[str, str | Cell] = {"Measure": lambda row: numbers.heading(row.measure)}
    note = _for_these_stimuli(study).lstrip()
    return show_table("descriptives", table, caption, keys, values, note, suffix="" if is_only else "-once")


def _about_goal(rows: pd.DataFrame, goal: str, numbers: _Numbers) -> str:
    unit = numbers.words.measures[goal].unit

    def amount(value: float) -> str:
        return f"{numbers.show(goal, value)} {unit}".rstrip()

    def described(mean: float) -> str:
        own = rows[rows["mean"] == mean]
        figures = [amount(mean) if numbers.is_share(goal) else stat("M", amount(mean))]
        if len(own) == 1 and own["n"].iloc[0] > 1 and not numbers.is_share(goal):
            figures.append(stat("SD", numbers.show(goal, own["sd"].iloc[0])))
        return f"{names(own['condition'], 4)} ({', '.join(figures)})"

    high = rows["mean"].max()
    low = rows["mean"].min()
    subject = f"The {'rate' if numbers.is_share(goal) else 'mean'} of {numbers.words.name(goal)}"
    if numbers.words.measures[goal].better == "lower":
        subject += ", where lower is better,"
    if len(rows) == 1:
        return f"{subject} was {amount(high)}."
    if high == low:
        return f"{subject} was {amount(high)} throughout."
    return f"{subject} was highest for {described(high)} and lowest for {described(low)}."


def _tables(result: Descriptives, study: Study, compared: Contrasts | None) -> Iterator[Block]:
    table = result.table
    numbers = _numbers(result, glossary(study))
    alone = table.groupby("measure")["condition"].transform("size") == 1
    if not alone.all():
        own = table[~alone & (table["measure"] == study.goal)]
        if np.isfinite(own["mean"]).any():
            yield prose(
                cite(_about_goal(own, study.goal, numbers), "table:descriptives", "figure:means"),
                "These are the sample's means; which of them differ reliably is a matter for the contrasts.",
            )
    # In a mixed design, the measures that were asked once have the groups between people for their conditions.
    in_groups = ~alone & ~table["condition"].isin(study.conditions)
    for part, rows, suffix in ((study, ~alone & ~in_groups, ""), (study.between_cells(), in_groups, "-groups")):
        if part and rows.any():
            shown = [_means_table(table[rows], part, compared, numbers), *_medians_table(table[rows], part, numbers)]
            yield from (replace(block, name=block.name + suffix) for block in shown)
    if alone.any():
        yield _table_without_conditions(table[alone], study, numbers, is_only=alone.all())


def _only_ratings(study: Study) -> bool:
    return all(measure.kind == "rating" for measure in study.measures.values())


def _for_these_stimuli(study: Study) -> str:
    return " The intervals are for these stimuli only, and say nothing of others." if study.stimulus else ""


def _extremes(result: Descriptives, study: Study, measures: list[str]) -> str:
    """The highest and the lowest mean of the first few of these measures."""
    numbers = _numbers(result, glossary(study))
    table = result.table[result.table["measure"].isin(measures) & result.table["mean"].notna()]
    parts = list(table.groupby("measure", sort=False))[:_MOST_DESCRIBED]
    return " ".join(_about_goal(rows, str(measure), numbers) for measure, rows in parts)


def _commonest_answers(distributions: pd.DataFrame, words: Glossary) -> str:
    totals = distributions.groupby(["measure", "answer"], sort=False)["count"].sum()
    commonest = [
        f"{answer:g} for {words.name(measure)}" for measure, answer in totals.groupby("measure", sort=False).idxmax()
    ]
    return f"The commonest answer was {series(commonest)}."


def _figures(result: Descriptives, study: Study) -> Iterator[Figure]:
    caption = "Mean ratings" if _only_ratings(study) else "The mean of each measure"
    caption += f", with 95% intervals that allow for repeated answers by one person.{_for_these_stimuli(study)}"
    if len(result.quantiles):
        caption += " Where rare outliers make up much of a mean, its interval is often too narrow."
    if any(measure.reversed for measure in study.measures.values()):
        caption += " Reversed measures are shown after their reversal."
    yield Figure("means", caption, _extremes(result, study, list(study.measures)), result.plot)

    # A binary measure's share is its whole distribution.
    ratings = [name for name, measure in study.measures.items() if measure.kind == "rating"]
    if ratings:
        of_ratings = replace(result, distributions=result.distributions[result.distributions["measure"].isin(ratings)])
        yield Figure(
            "distributions",
            "The distribution of the answers, after any reversal. Means of several items count at the nearest point.",
            f"{_commonest_answers(of_ratings.distributions, glossary(study))} {_extremes(result, study, ratings)}",
            of_ratings.plot_distributions,
        )
    if len(result.quantiles):
        yield Figure(
            "quantiles",
            "The spread of each measure that has no scale. A box spans the quartiles, and its line reaches from the "
            "5th to the 95th percentile. quantiles.csv also has the extremes.",
            _extremes(result, study, list(result.quantiles["measure"])),
            result.plot_quantiles,
        )


def _method(study: Study) -> str:
    kinds = {measure.kind for measure in study.measures.values()}
    sentences = []
    if "binary" in kinds:
        sentences.append("Shares have Wilson's (1927) interval, on the effective sample size of clustered answers.")
    if kinds & {"count", "duration"}:
        sentences.append("The interval of a mean count or duration was made on the log scale.")
    return " ".join(sentences)


def descriptives_section(result: Descriptives, study: Study, compared: Contrasts | None) -> Section:
    shown = goal_first(result, study.goal)
    blocks = [*_tables(shown, study, compared), *_figures(shown, study)]
    tables = {"descriptives": result.table, "distributions": result.distributions, "quantiles": result.quantiles}
    data = {name: table for name, table in tables.items() if len(table)}
    left_out = [f"descriptives: {reason}" for reason in result.left_out]
    libraries = ["statsmodels"] if any(measure.kind == "binary" for measure in study.measures.values()) else []
    title = "Ratings" if _only_ratings(study) else "Measures"
    return Section("descriptives", title, blocks, data, _method(study), left_out, libraries)
