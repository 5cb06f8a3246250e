"""Measures of several items."""

from collections.abc import Iterator

from analysis.report.document import Block, Figure, Section, italic
from analysis.report.wording import NOTHING, N, bounded, column, fitting, name, names, prose, series, show_table, whole
from analysis.stats.analyses.reliability import Reliability

ENOUGH, WEAK_ITEM, DISTINCT = 0.7, 0.3, 0.85  # the usual limits for alpha, an item-rest correlation and HTMT


def _sentences(result: Reliability) -> Iterator[str]:
    table = result.table.dropna(subset="alpha")
    if len(low := table[table["alpha"] < ENOUGH]):
        digits = 3 if round(low["alpha"].max(), 2) >= ENOUGH else 2  # .696 must not read as .70
        which = series(f"{name(row.measure)} (α = {bounded(row.alpha, digits)})" for row in low.itertuples())
        yield f"Alpha was below the usual minimum of .70 for {which}."
    elif len(table):
        yield f"Every alpha reached the usual minimum of .70; the lowest was {bounded(table['alpha'].min())}."
    if len(weak := result.items[result.items["item_rest"] < WEAK_ITEM]):
        yield f"The correlation with the rest of the measure was below .30 for {names(weak['item'])}."
    if len(close := result.htmt[result.htmt["htmt"] > DISTINCT]):
        pairs = [f"{name(row.x)} with {name(row.y)}" for row in close.itertuples()]
        yield f"These measures may not be distinct (HTMT above .85): {series(pairs, fitting(pairs, 8))}."


def reliability_section(result: Reliability) -> Section:
    values = {
        "Items": column("items", whole),
        "α": column("alpha", bounded),
        "95% CI": lambda row: f"[{bounded(row.alpha_low)}, {bounded(row.alpha_high)}]",
        "ω": column("omega", bounded),
        "AVE": column("ave", bounded),
        N: column("n", whole),
    }
    items = {
        "Reversed": lambda row: "yes" if row.reversed else NOTHING,
        f"Item-rest {italic('r')}": column("item_rest", bounded),
        "α without": column("alpha_without", bounded),
        "Loading": column("loading", bounded),
    }
    note = "AVE is the average variance extracted by one factor. The interval allows for repeated answers."
    alt = "A dot plot of alpha and omega for each measure. The table above has them."
    blocks: list[Block] = [
        prose(*_sentences(result), *result.notes),
        show_table("reliability", result.table, "Reliability of each measure.", {"Measure": "measure"}, values, note),
        Figure("reliability", "Cronbach's alpha and McDonald's omega.", alt, result.plot),
        show_table("items", result.items, "The items of each measure.", {"Measure": "measure", "Item": "item"}, items),
    ]
    data = {"reliability": result.table, "items": result.items}
    method = (
        "For measures that are means of several items, we report alpha (Cronbach, 1951) and omega (McDonald, 1999)."
    )
    if len(result.htmt):
        data["htmt"] = result.htmt
        caption, ranked = (
            "Heterotrait-monotrait ratios, highest first.",
            result.htmt.sort_values("htmt", ascending=False),
        )
        blocks.append(
            show_table("htmt", ranked, caption, {"Measure": "x", "With": "y"}, {"HTMT": column("htmt", bounded)})
        )
        method += " Their distinctness was assessed by HTMT (Henseler et al., 2015)."
    return Section("reliability", "Reliability", blocks, data, method)
