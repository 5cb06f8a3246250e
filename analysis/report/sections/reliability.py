"""Measures of several items."""

from collections.abc import Iterator

from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Section, Table, italic
from analysis.report.wording import NOTHING, N, bounded, column, fitting, name, names, prose, series, show_table, whole
from analysis.stats.analyses.reliability import Reliability

# The usual limits.
LEAST_ALPHA = 0.7
LEAST_ITEM_REST = 0.3
MOST_HTMT = 0.85


def _sentences(result: Reliability) -> Iterator[str]:
    table = result.table.dropna(subset="alpha")
    low = table[table["alpha"] < LEAST_ALPHA]
    if len(low):
        digits = 3 if round(low["alpha"].max(), 2) >= LEAST_ALPHA else 2  # .696 must not read as .70
        which = series(f"{name(row.measure)} (α = {bounded(row.alpha, digits)})" for row in low.itertuples())
        yield f"Alpha was below the usual minimum of .70 for {which}."
    elif len(table):
        yield f"Every alpha reached the usual minimum of .70; the lowest was {bounded(table['alpha'].min())}."

    weak = result.items[result.items["item_rest"] < LEAST_ITEM_REST]
    if len(weak):
        yield f"The correlation with the rest of the measure was below .30 for {names(weak['item'])}."

    close = result.htmt[result.htmt["htmt"] > MOST_HTMT]
    if len(close):
        pairs = [f"{name(row.x)} with {name(row.y)}" for row in close.itertuples()]
        yield f"These measures may not be distinct (HTMT above .85): {series(pairs, fitting(pairs, 8))}."


def _measures(result: Reliability) -> Table:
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


def _items(result: Reliability) -> Table:
    keys = {"Measure": "measure", "Item": "item"}
    values = {
        "Reversed": lambda row: "yes" if row.reversed else NOTHING,
        f"Item-rest {italic('r')}": column("item_rest", bounded),
        "α without": column("alpha_without", bounded),
        "Loading": column("loading", bounded),
    }
    return show_table("items", result.items, "The items of each measure.", keys, values)


def _ratios(result: Reliability) -> Table:
    ranked = result.htmt.sort_values("htmt", ascending=False)
    caption = "Heterotrait-monotrait ratios, highest first."
    return show_table("htmt", ranked, caption, {"Measure": "x", "With": "y"}, {"HTMT": column("htmt", bounded)})


def reliability_section(result: Reliability) -> Section:
    sentences = " ".join(_sentences(result))
    blocks: list[Block] = [
        prose(cite(sentences, "table:reliability", "figure:reliability"), *result.notes),
        _measures(result),
        Figure("reliability", "Cronbach's alpha and McDonald's omega.", sentences, result.plot),
        _items(result),
    ]
    data = {"reliability": result.table, "items": result.items}
    method = (
        "For measures that are means of several items, we report alpha (Cronbach, 1951) and omega (McDonald, 1999)."
    )
    if len(result.htmt):
        data["htmt"] = result.htmt
        blocks.append(_ratios(result))
        method += " Their distinctness was assessed by HTMT (Henseler et al., 2015)."
    left_out = [f"reliability: {note}" for note in result.left_out]
    return Section("reliability", "Reliability", blocks, data, method, left_out)
