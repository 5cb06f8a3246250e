"""Main effects, interactions and moderators."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Heading, italic
from analysis.report.glossary import Glossary
from analysis.report.sections.differences import (
    by_how_much,
    described,
    higher_over_lower,
    higher_over_lower_interval,
    on_log_scale,
    ratio,
)
from analysis.report.wording import (
    NOTHING,
    P_HOLM,
    P,
    bounded,
    bullets,
    column,
    degrees,
    estimate,
    interval,
    name,
    names,
    number,
    p_is,
    p_value,
    prose,
    series,
    show_table,
)
from analysis.stats.analyses.contrasts import Contrasts
from analysis.stats.analyses.pair_claims import turned, wins
from analysis.stats.estimators.multiplicity import ALPHA

F = italic("F")
DF = italic("df")
_ETA = "partial η²"
_MOST_PLACES = 4  # of an interaction, that a sentence describes


def f_test(row: Any) -> str:
    return f"{F}({degrees(row.df1)}, {degrees(row.df2)}) = {number(row.f)}"


def both_df(row: Any) -> str:
    return f"{degrees(row.df1)}, {degrees(row.df2)}" if np.isfinite(row.df2) else NOTHING


def _own(table: pd.DataFrame, row: Any) -> pd.DataFrame:
    return table[(table["measure"] == row.measure) & (table["term"] == row.term)]


def _place(at: str, others: list[str]) -> str:
    """Where a simple effect holds. A moderator's levels carry its name already."""
    if len(others) == 1 and others[0] in at:
        return f"At {name(at)}"
    return f"With {name(' / '.join(others))} at {name(at)}"


def _size_of_pair(pair: pd.DataFrame, words: Glossary) -> str:
    """The only row's difference, or its ratio, as the table has it."""
    row = next(pair.itertuples())
    if not on_log_scale(row.measure, words):
        return f"{name(row.a)} − {name(row.b)}: {estimate(row)}, 95% CI {interval(row)}"
    row = next(turned(pair).itertuples())
    return f"ratio of {name(row.higher)} to {name(row.lower)}: {ratio(row.estimate)}, 95% CI {interval(row, ratio)}"


def _simple_effects(rows: pd.DataFrame, others: list[str], words: Glossary) -> Iterator[str]:
    """One factor's differences at each place. Where none is claimed, a single difference is still given its size."""
    places = list(rows.groupby("at", sort=False))
    for at, own in places[:_MOST_PLACES]:
        place = _place(str(at), others)
        if own["claimed"].any():
            yield f"{place}, {described(wins(own), words, 2)}."
        elif len(own) == 1 and own["p"].notna().all():
            yield f"{place}, the difference was not established ({_size_of_pair(own, words)})."
        else:
            yield f"{place}, no difference was established."
    if len(places) > _MOST_PLACES:
        yield "The table of simple effects has the rest."


def _focal_and_others(row: Any, simple: pd.DataFrame) -> tuple[str, list[str]]:
    factor = simple["factor"].iloc[0]
    return factor, row.term.removeprefix(f"{factor}:").split(":")


def simple_effect_sentences(row: Any, result: Contrasts, words: Glossary) -> list[str]:
    """Which way an interaction goes. A main effect has no such sentences."""
    simple = _own(result.simple_effects, row)
    if simple.empty:
        return []
    factor, others = _focal_and_others(row, simple)
    return list(_simple_effects(simple[simple["factor"] == factor], others, words))


def term_sentences(row: Any, result: Contrasts, words: Glossary) -> str:
    """A claimed term: what it says, and then which way it goes, with the tables that have those numbers."""
    test = f"{f_test(row)}, {p_is(row.p)}"
    if not np.isnan(row.partial_eta2):
        test += f", {_ETA} = {bounded(row.partial_eta2)}"
    simple = _own(result.simple_effects, row)
    if len(simple):
        factor, others = _focal_and_others(row, simple)
        opening = f"{words.on(row.measure)}, the effect of {name(factor)} depended on {names(others)} ({test})."
        sentences = [opening, *simple_effect_sentences(row, result, words)]
        return cite(" ".join(sentences), "table:effects", "table:simple_effects")

    opening = f"{words.on(row.measure)}, there was a main effect of {name(row.term)} ({test})"
    levels = _own(result.main_effects, row)
    claimed = result.effects[result.effects["claimed"] & (result.effects["measure"] == row.measure)]
    qualified = any(term != row.term and row.term in term.split(":") for term in claimed["term"])
    average = "on average, " if qualified else ""
    if levels["claimed"].any():
        sentence = f"{opening}: {average}{described(wins(levels), words, 2)}."
    elif len(levels) == 1:
        sentence = f"{opening}: {average}{by_how_much(next(turned(levels).itertuples()), words)}."
    else:
        sentence = f"{opening}, but no single pair of its levels differed clearly."
    sentence = cite(sentence, "table:effects", "table:main_effects")
    return f"{sentence} An interaction qualifies this." if qualified else sentence


def _term_name(row: Any) -> str:
    """The absence of an effect in a part of a term says nothing about the rest."""
    return f"{name(row.term)} (tested only for {row.part})" if row.part else name(row.term)


def _verdicts(terms: pd.DataFrame, result: Contrasts, words: Glossary) -> Iterator[str]:
    for measure, own in terms.dropna(subset="p").groupby("measure", sort=False):
        for row in own[own["claimed"]].itertuples():
            yield term_sentences(row, result, words)
        unclaimed = own[~own["claimed"]]
        uncorrected = [_term_name(row) for row in unclaimed.itertuples() if row.p < ALPHA]
        absent = [_term_name(row) for row in unclaimed.itertuples() if row.p >= ALPHA]
        clauses = []
        if uncorrected:
            clauses.append(f"{series(uncorrected)} did not survive the correction")
        if absent:
            clauses.append(f"there was no evidence of an effect of {series(absent, link='or')}")
        if clauses:
            yield cite(f"{words.on(measure)}, {', and '.join(clauses)}.", "table:effects")


def difference_cells(table: pd.DataFrame) -> dict[str, Any]:
    """The cells of a table of differences. A row that has a ratio shows that in place of its logarithm."""
    title = "A − B"
    if table["ratio"].notna().any():
        title = "A − B, or ratio" if table["d"].notna().any() else "Ratio"
    cells: dict[str, Any] = {
        title: lambda row: estimate(row) if np.isnan(row.ratio) else higher_over_lower(row),
        "95% CI": lambda row: interval(row) if np.isnan(row.ratio) else higher_over_lower_interval(row),
        DF: column("df", degrees),
    }
    if table["d"].notna().any():
        cells[italic("d")] = column("d")
    return cells | {P: column("p", p_value)}


def difference_note(table: pd.DataFrame) -> str:
    sentences = []
    if table["d"].notna().any():
        sentences.append(f"{italic('d')} is the difference in standard deviations of one answer.")
    if table["ratio"].notna().any():
        sentences.append(
            "A ratio is of odds for a binary measure and else of means, and has the higher side on top. "
            "The CSV file has A/B and its logarithm."
        )
    return " ".join(sentences)


def _level_tables(result: Contrasts) -> Iterator[Block]:
    tukey = f"Intervals and {P} have Tukey's adjustment among the levels that are compared."
    keys = {"Measure": "measure", "Factor": "factor", "At": "at", "A": "a", "B": "b"}
    main = result.main_effects
    if len(main):
        caption = "Differences between the levels of each factor, averaged over the other factors."
        main_keys = {title: key for title, key in keys.items() if key != "at"}
        note = f"{tukey} {difference_note(main)}"
        yield show_table("main_effects", main, caption, main_keys, difference_cells(main), note)
    simple = result.simple_effects
    if len(simple):
        caption = "Simple effects: differences between the levels of one factor, at given levels of others."
        note = f"{tukey} Any factor that is not named is averaged over. {difference_note(simple)}"
        yield show_table("simple_effects", simple, caption, keys, difference_cells(simple), note)


def _found(result: Contrasts, moderator: str) -> str:
    effects = result.effects[result.effects["claimed"] & (result.effects["moderator"] == moderator)]
    found = series(f"{name(row.term)} on {name(row.measure)}" for row in effects.itertuples())
    return f"The effects that were found are those of {found}." if found else "No effect was found."


def _figures(result: Contrasts) -> Iterator[Block]:
    for number_, moderator in enumerate(result.interaction_means["moderator"].unique()):
        by = f"the conditions and {name(moderator)}" if moderator else "the factors"
        yield Figure(
            f"interaction-{number_ + 1}",
            f"The model's means by {by}, with 95% intervals. Lines that are not parallel suggest an interaction; "
            "the table of effects tests it.",
            _found(result, moderator),
            partial(result.plot_interaction, moderator),
        )


def effect_blocks(result: Contrasts, words: Glossary, factors: int) -> list[Block]:
    """The part on main effects, interactions and moderators. With one factor and no moderator there is none."""
    terms = result.effects if factors > 1 else result.effects[result.effects["moderator"] != ""]
    if terms.empty:
        return []
    moderated = (terms["moderator"] != "").any()
    rule = (
        "Each term is a joint test on the cells' means with equal weights (type III), with Holm's correction over "
        "all terms and measures."
    )
    if terms["p_planned"].notna().any():
        rule += " The goal's terms are the planned tests, and are corrected only among themselves."
    if moderated:
        rule += (
            " Each moderator has a model of its own, and the moderators a correction of their own. A numeric one is "
            "centred, and is shown one SD below and above its mean, within its observed range."
        )
    values = {
        F: column("f"),
        DF: both_df,
        P: column("p", p_value),
        P_HOLM: lambda row: p_value(np.fmin(row.p_holm, row.p_planned)),
        _ETA.capitalize(): column("partial_eta2", bounded),
    }
    note = f"{_ETA.capitalize()} is computed from the conventional {F}, which can differ from the one shown."
    return [
        Heading("Main effects and interactions" if factors > 1 else "Moderators"),
        prose(rule),
        *bullets(_verdicts(terms, result, words)),
        show_table("effects", terms, "Tests of each term.", {"Measure": "measure", "Term": "term"}, values, note),
        *_figures(result),
        *_level_tables(result),
    ]
