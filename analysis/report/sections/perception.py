"""Computed against perceived metrics."""

from typing import Any

from analysis.report.document import Block, Figure, Section, italic
from analysis.report.wording import (
    P_HOLM,
    N,
    bounded,
    bullets,
    column,
    interval,
    name,
    p_value,
    prose,
    show_table,
    stat,
    whole,
)
from analysis.stats.analyses.correlations import may_claim
from analysis.stats.analyses.perception import Perception

_KINDS = {"spearman": "Over all ratings", "adjusted": "Adjusted for condition", "within": "Within people"}
_OPENINGS = _KINDS | {"within": "Within people and adjusted for condition"}


def _sentence(row: Any) -> str:
    size = f"{stat('r', bounded(row.estimate))}, 95% CI {interval(row, bounded)}"
    metric = row.x.replace("_", " ")
    start = _OPENINGS[row.kind]
    if not row.claimed:
        return f"{start}, there was no evidence that {metric} goes with rated {name(row.y)} ({size})."
    side = "higher" if row.estimate > 0 else "lower"
    return f"{start}, lists with higher {metric} were rated {side} on {name(row.y)} ({size})."


def perception_section(result: Perception) -> Section:
    table = result.table
    keys: dict[str, Any] = {
        "Computed": lambda row: row.x.removeprefix("computed_"),
        "Rated": "y",
        "Kind": lambda row: _KINDS[row.kind],
    }
    values = {italic("r"): column("estimate", bounded), "95% CI": lambda row: interval(row, bounded)}
    values |= {P_HOLM: column("p_holm", p_value), N: column("n", whole)}
    method = "Each list's metrics were computed from the ratings behind it, and correlated with how it was rated."
    caption = "The mean rating in each sixth of the computed values, with its 95% interval."
    strictest = table[may_claim(table) & table["p"].notna()].drop_duplicates("x", keep="last")
    blocks: list[Block] = [
        prose(method, "A correlation near 1 would let the computed metric stand in for asking people.", *result.notes),
        *bullets(map(_sentence, strictest.itertuples())),
        Figure("perception", caption, "Line plots of the mean rating against each computed metric.", result.plot),
        show_table("perception", table, "Computed against perceived metrics, clustered by person.", keys, values),
    ]
    left_out = [f"perception: {reason}" for reason in result.left_out]
    return Section("perception", "Computed against perceived", blocks, {"perception": table}, method, left_out)
