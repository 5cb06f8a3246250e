"""The ratings: the paper's Table 4 with significant wins marked, and the answers' distributions."""

from collections.abc import Iterator
from string import ascii_lowercase

import numpy as np
import pandas as pd

from analysis.report.document import Block, Figure, Section, Table, bold, italic, raised
from analysis.report.wording import NOTHING, N, column, interval, name, names, number, prose, show_table, stat, whole
from analysis.stats.analyses.contrasts import Contrasts, wins
from analysis.stats.analyses.descriptives import Descriptives

M, SD = italic("M"), italic("SD")


def _cell(row: pd.Series, means: pd.Series, beaten: str) -> str:
    if not row["n"]:
        return NOTHING
    mean = number(row["mean"])
    if means.max() > means.min():
        mean = bold(mean) if row["mean"] == means.max() else italic(mean) if row["mean"] == means.min() else mean
    return f"{mean} ({number(row['sd'])}){raised(beaten) if beaten else ''}"


def _by_condition(table: pd.DataFrame, conditions: tuple[str, ...], compared: Contrasts | None) -> Table:
    letters = dict(zip(conditions, ascii_lowercase, strict=False)) if compared and len(conditions) <= 26 else {}
    beaten: dict[tuple[str, str], list[str]] = {}
    for win in wins(compared.table).itertuples() if compared and letters else ():
        beaten.setdefault((win.measure, win.higher), []).append(letters[win.lower])
    rows = []
    for measure, part in table.groupby("measure", sort=False):
        marks = ["".join(sorted(beaten.get((measure, condition), ""))) for condition in conditions]
        rows.append(
            [measure, *(_cell(row, part["mean"], mark) for (_, row), mark in zip(part.iterrows(), marks, strict=True))]
        )
    sizes = table.groupby("condition", sort=False)["n"].agg(["min", "max"])
    rows.append([N, *(whole(low) if low == high else f"{whole(low)}–{whole(high)}" for low, high in sizes.to_numpy())])
    header = [f"{condition} ({letters[condition]})" if letters else condition for condition in conditions]
    note = "The highest mean of a measure is bold and the lowest is italic, whether or not they differ reliably."
    if letters:
        note += " Raised letters name the conditions that were rated reliably lower, by the contrasts."
    caption = f"Mean rating and standard deviation, as {M} ({SD}), for each measure and condition."
    return Table("descriptives", "descriptives", caption, ["Measure", *header], rows, 1, note)


def _extremes(rows: pd.DataFrame, key: str) -> str:
    def described(mean: float) -> str:
        own = rows[rows["mean"] == mean]
        spread = f", {stat('SD', number(own['sd'].iloc[0]))}" if len(own) == 1 and own["n"].iloc[0] > 1 else ""
        return f"{names(own[key], 4)} ({stat('M', number(mean))}{spread})"

    high, low = rows["mean"].max(), rows["mean"].min()
    return (
        f"highest for {described(high)} and lowest for {described(low)}" if high > low else f"{number(high)} throughout"
    )


def _tables(result: Descriptives, goal: str, compared: Contrasts | None) -> Iterator[Block]:
    table = result.table
    alone = table.groupby("measure")["condition"].transform("size") == 1
    if not alone.all():
        own = table[~alone & (table["measure"] == goal)]
        if np.isfinite(own["mean"]).any():
            yield prose(
                f"The mean of {name(goal)} was {_extremes(own, 'condition')}.",
                "These are the sample's means; which of them differ reliably is a matter for the contrasts.",
            )
        yield _by_condition(table[~alone], result.conditions, compared)
    if alone.any():
        values = {N: column("n", whole), M: column("mean"), SD: column("sd"), "95% CI": interval}
        caption = "Ratings of each measure." if alone.all() else "Measures that were asked once per person."
        suffix = "" if alone.all() else "-once"
        yield show_table("descriptives", table[alone], caption, {"Measure": "measure"}, values, suffix=suffix)


def descriptives_section(result: Descriptives, goal: str, compared: Contrasts | None) -> Section:
    blocks = [
        *_tables(result, goal, compared),
        Figure(
            "means",
            "Mean ratings, with 95% intervals that allow for repeated answers by one person.",
            "A dot plot of the mean rating of each measure, by condition. The table above has the means.",
            result.plot,
        ),
        Figure(
            "distributions",
            "The distribution of the answers, after any reversal. Means of several items count at the nearest point.",
            "Diverging stacked bars of the share of answers at each point of the scale. distributions.csv has them.",
            result.plot_distributions,
        ),
    ]
    data = {"descriptives": result.table, "distributions": result.distributions}
    left_out = [f"descriptives: {reason}" for reason in result.left_out]
    return Section("descriptives", "Ratings", blocks, data, left_out=left_out)
