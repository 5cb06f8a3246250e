"""Computed against perceived metrics."""

from typing import Any

from analysis.report.document import Block, Figure, Section
from analysis.report.glossary import Glossary, glossary
from analysis.report.sections.correlations import held_equal
from analysis.report.sections.path_sentences import more_of
from analysis.report.wording import (
    P_HOLM,
    N,
    bounded,
    bullets,
    column,
    interval,
    p_value,
    prose,
    series,
    show_table,
    stat,
    whole,
)
from analysis.stats.analyses.correlations import may_claim
from analysis.stats.analyses.perception import Perception
from analysis.study.model import Study

_KINDS = {"spearman": "Over all ratings", "adjusted": "Adjusted", "within": "Within people"}


def _opening(row: Any, study: Study) -> str:
    """The words that say which kind of correlation a sentence rests on."""
    effects = series(effect for effect in held_equal(study) if effect != "stimulus" or not row.over_stimuli)
    scope = "Over stimuli" if row.over_stimuli else _KINDS["within" if row.kind == "within" else "spearman"]
    if row.kind == "spearman" or not effects:
        return scope
    if row.kind == "adjusted" and not row.over_stimuli:
        return f"Adjusted for {effects}"
    return f"{scope} and adjusted for {effects}"


def _sentence(row: Any, study: Study, words: Glossary) -> str:
    symbol = "r" if row.kind == "within" else "\N{GREEK SMALL LETTER RHO}"  # the others are of ranks
    size = f"{stat(symbol, bounded(row.estimate))}, 95% CI {interval(row, bounded)}"
    metric = row.x.replace("_", " ")
    start = _opening(row, study)
    is_rating = study.measures[row.y].kind == "rating"
    if not row.claimed:
        measure = f"rated {words.name(row.y)}" if is_rating else words.name(row.y)
        return f"{start}, there was no evidence that {metric} goes with {measure} ({size})."
    if not is_rating:
        return f"{start}, lists with higher {metric} had {more_of(row.y, words, row.estimate > 0)} ({size})."
    side = "higher" if row.estimate > 0 else "lower"
    return f"{start}, lists with higher {metric} were rated {side} on {words.name(row.y)} ({size})."


def perception_section(result: Perception, study: Study) -> Section:
    table = result.table
    words = glossary(study)
    only_ratings = all(study.measures[name].kind == "rating" for name in table["y"])
    keys: dict[str, Any] = {
        "Computed": lambda row: row.x.removeprefix("computed_"),
        "Rated" if only_ratings else "Measure": column("y", words.label),
        "Kind": lambda row: _KINDS[row.kind],
    }
    values = {"Correlation": column("estimate", bounded), "95% CI": lambda row: interval(row, bounded)}
    values |= {P_HOLM: column("p_holm", p_value), N: column("n", whole)}
    method = "Each list's metrics were computed from the ratings behind it, and correlated with how it was rated."
    mean = "mean rating" if only_ratings else "mean"
    scope = " for these stimuli" if study.stimulus else ""
    caption = f"The {mean} in each sixth of the computed values, with its 95% interval{scope}."
    strictest = table[may_claim(table) & table["p"].notna()].drop_duplicates("x", keep="last")
    sentences = [_sentence(row, study, words) for row in strictest.itertuples()]
    blocks: list[Block] = [
        prose(method, "A correlation near 1 would let the computed metric stand in for asking people.", *result.notes),
        *bullets(sentences, see=["figure:perception", "table:perception"]),
        Figure("perception", caption, "", result.plot),
        show_table("perception", table, "Computed against perceived metrics, clustered by person.", keys, values),
    ]
    left_out = [f"perception: {reason}" for reason in result.left_out]
    return Section("perception", "Computed against perceived", blocks, {"perception": table}, method, left_out)
