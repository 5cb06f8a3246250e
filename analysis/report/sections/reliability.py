"""Whether the items of a measure agree, and whether the measures are distinct."""

import pandas as pd

from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Section, Table, italic
from analysis.report.wording import NOTHING, N, bounded, column, fitting, name, names, prose, series, show_table, whole
from analysis.stats.analyses.reliability import Reliability

# The usual limits.
LEAST_ALPHA = 0.7
LEAST_ITEM_REST = 0.3
MOST_HTMT = 0.85


def _on_alpha(measures: pd.DataFrame) -> str:
    alphas = measures["alpha"].dropna()
    if alphas.empty:
        return ""
    minimum = f"the usual minimum of {bounded(LEAST_ALPHA)}"
    low = measures[measures["alpha"] < LEAST_ALPHA]
    if low.empty:
        return f"Every alpha reached {minimum}; the lowest was {bounded(alphas.min())}."
    rounds_to_minimum = round(low["alpha"].max(), 2) >= LEAST_ALPHA  # .696 must not read as .70
    digits = 3 if rounds_to_minimum else 2
    which = series(f"{name(row.measure)} (α = {bounded(row.alpha, digits)})" for row in low.itertuples())
    return f"Alpha was below {minimum} for {which}."


def _on_weak_items(items: pd.DataFrame) -> str:
    weak = items["item"][items["item_rest"] < LEAST_ITEM_REST]
    if weak.empty:
        return ""
    return f"The correlation with the rest of the measure was below {bounded(LEAST_ITEM_REST)} for {names(weak)}."


def _on_close_measures(htmt: pd.DataFrame) -> str:
    close = htmt[htmt["htmt"] > MOST_HTMT]
    if close.empty:
        return ""
    pairs = [f"{name(row.x)} with {name(row.y)}" for row in close.itertuples()]
    return f"These measures may not be distinct (HTMT above {bounded(MOST_HTMT)}): {series(pairs, fitting(pairs, 8))}."


def _measure_table(result: Reliability) -> Table:
    values = {
        "Items": column("items", whole),
        "α": column("alpha", bounded),
        "95% CI": lambda row: f"[{bounded(row.alpha_low)}, {bounded(row.alpha_high)}]",
        "ω": column("omega", bounded),
        "AVE": column("ave", bounded),
        N: column("n", whole),
    }
    note = "AVE is the average variance extracted by one factor. The interval allows for repeated answers."
    return show_table("reliability", result.table, "Reliability of each measure.", {"Measure": "measure"}, values, note)


def _item_table(result: Reliability) -> Table:
    keys = {"Measure": "measure", "Item": "item"}
    values = {
        "Reversed": lambda row: "yes" if row.reversed else NOTHING,
        f"Item-rest {italic('r')}": column("item_rest", bounded),
        "α without": column("alpha_without", bounded),
        "Loading": column("loading", bounded),
    }
    return show_table("items", result.items, "The items of each measure.", keys, values)


def _htmt_table(result: Reliability) -> Table:
    ranked = result.htmt.sort_values("htmt", ascending=False)
    caption = "Heterotrait-monotrait ratios, highest first."
    return show_table("htmt", ranked, caption, {"Measure": "x", "With": "y"}, {"HTMT": column("htmt", bounded)})


def reliability_section(result: Reliability) -> Section:
    on_alpha = _on_alpha(result.table)
    blocks: list[Block] = [
        prose(
            cite(on_alpha, "table:reliability", "figure:reliability"),
            cite(_on_weak_items(result.items), "table:items"),
            cite(_on_close_measures(result.htmt), "table:htmt"),
            *result.notes,
        ),
        _measure_table(result),
        Figure("reliability", "Cronbach's alpha and McDonald's omega.", on_alpha, result.plot),
        _item_table(result),
    ]
    data = {"reliability": result.table, "items": result.items}
    method = (
        "For measures that are means of several items, we report alpha (Cronbach, 1951) and omega (McDonald, 1999)."
    )
    if len(result.htmt):
        data["htmt"] = result.htmt
        blocks.append(_htmt_table(result))
        method += " Their distinctness was assessed by HTMT (Henseler et al., 2015)."
    left_out = [f"reliability: {note}" for note in result.left_out]
    return Section("reliability", "Reliability", blocks, data, method, left_out)
