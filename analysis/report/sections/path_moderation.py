"""What a path model's products mean: conditional paths, conditional indirect effects and their indices."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis.errors import count
from analysis.report.document import Block, Heading, Table, italic
from analysis.report.glossary import Glossary
from analysis.report.sections.path_sentences import three_digits, variable_name, why_unclaimed
from analysis.report.wording import P_HOLM, Cell, P, bullets, column, interval, number, p_value, series, show_table
from analysis.stats.analyses.paths import Paths
from analysis.stats.sem.claims import EFFECT_KEYS
from analysis.stats.sem.tables import THROUGH

_MOST_EFFECTS = 8  # that get sentences
_MOST_LEVELS = 4


def _value(value: float) -> str:
    return number(value, 0 if value == round(value) else 2 if abs(value) >= 0.1 else 3)


def _effect(row: Any, words: Glossary) -> str:
    focal = variable_name(row.variable, words)
    if row.category:
        reference = f"“{row.reference}”" if row.reference else "the others"
        focal += f" (“{row.category}” against {reference})"
    if not row.through:
        return f"the path from {focal} to {words.name(row.outcome)}"
    mediators = " and then ".join(map(words.name, row.through.split(THROUGH)))
    return f"the indirect effect of {focal} on {words.name(row.outcome)} through {mediators}"


def _estimate(row: Any) -> str:
    return f"{three_digits(row.estimate)}, 95% CI {interval(row, three_digits)}"


def _at_level(row: Any, words: Glossary) -> str:
    direction = "positive" if row.estimate > 0 else "negative"
    level = f"“{row.level}”" if pd.isna(row.value) else f"{row.level}, at {_value(row.value)}"
    where = f"where {variable_name(row.moderator, words)} was {level}"
    return f"{direction if row.claimed else 'not established'} {where} ({_estimate(row)})"


def _index(row: Any) -> str:
    categories = f" for “{row.level}” against “{row.versus}”" if row.versus else ""
    return f"index of moderated mediation{categories} = {_estimate(row)}"


def _about_effect(result: Paths, rows: pd.DataFrame, words: Glossary) -> str:
    """The levels get a sentence only if the effect is shown to depend on them. A path's product has its own."""
    first = next(rows.itertuples())
    effect = _effect(first, words)
    moderator = variable_name(first.moderator, words)
    indices = rows[(rows["kind"] == "index") & rows["p_claim"].notna()].sort_values("p_claim", kind="stable")
    clearest = next(indices.itertuples(), None)
    if first.moderated:
        index = f" ({_index(clearest)})" if clearest else ""
        levels = [_at_level(row, words) for row in rows[rows["kind"] != "index"].itertuples()]
        return f"T{effect[1:]} depended on {moderator}{index}. It was {series(levels, _MOST_LEVELS)}."
    if clearest is None:
        return ""
    reason = why_unclaimed(result, clearest)
    if reason:
        return f"The change with {moderator} in {effect} ({_index(clearest)}) {reason}."
    return f"There was no evidence that {effect} depended on {moderator} ({_index(clearest)})."


def _sentences(result: Paths, words: Glossary) -> Iterator[str]:
    moderated_first = result.conditional.sort_values("moderated", ascending=False, kind="stable")
    effects = [_about_effect(result, rows, words) for _, rows in moderated_first.groupby(EFFECT_KEYS, sort=False)]
    sentences = list(filter(None, effects))
    yield from sentences[:_MOST_EFFECTS]
    if sentences[_MOST_EFFECTS:]:
        yield f"The table has {count(len(sentences) - _MOST_EFFECTS, 'more effect')}."


def _level(row: Any) -> str:
    if row.kind == "index":
        return f"index, {row.level} − {row.versus}" if row.versus else "index"
    return row.level if pd.isna(row.value) else f"{row.level} ({_value(row.value)})"


def _table(result: Paths, words: Glossary) -> Table:
    def route(row: Any) -> str:
        mediators = row.through.split(THROUGH) if row.through else []
        return THROUGH.join(map(words.label, [row.focal, *mediators, row.outcome]))

    keys = {"Effect": route, "Moderator": column("moderator", words.label), "At": _level}
    values: dict[str, Cell] = {
        "Estimate": column("estimate", three_digits),
        italic("SE"): column("se_adjusted", three_digits),
        "95% CI": lambda row: interval(row, three_digits),
        P: column("p", p_value),
        P_HOLM: column("p_claim_holm", p_value),
    }
    notes = [
        "The intervals of indirect effects are by Monte Carlo. Other moderators are at their means. Holm's "
        "correction covers this table, with the same further tests as for the paths. An effect that is significant "
        "at one level and not at another need not differ between them."
    ]
    if result.conditional["value"].notna().any():
        notes.append("Low and high are the mean ± 1 SD, kept within the values that occur, or a variable's two values.")
    if (result.conditional["kind"] == "index").any():
        notes.append(
            "An index is the change in an indirect effect for one unit of the moderator, or between categories."
        )
    caption = "Conditional effects, in the variables' own units."
    return show_table("conditional_effects", result.conditional, caption, keys, values, " ".join(notes))


def moderation_blocks(result: Paths, words: Glossary) -> list[Block]:
    return [Heading("Moderation"), *bullets(_sentences(result, words)), _table(result, words)]
