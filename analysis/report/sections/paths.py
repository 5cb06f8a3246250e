"""The path model."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis.report.document import Block, Figure, Section, Table, Verbatim, italic
from analysis.report.glossary import Glossary
from analysis.report.wording import (
    NOTHING,
    P_HOLM,
    Cell,
    P,
    bounded,
    bullets,
    column,
    interval,
    name,
    names,
    number,
    p_is,
    p_value,
    percent,
    prose,
    series,
    show_table,
    stat,
    whole,
)
from analysis.stats.analyses.paths import Paths
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.sem.indices import LEAST_CFI, MISFIT_LEVEL, MOST_RMSEA, MOST_SRMR

# Pairs of measures whose relation has a peak or a trough, so that it has no one direction.
Turning = frozenset[frozenset[str]]

_RELATIONS = {"~": "on", "=~": "measured by", "~~": "with", ":=": "defined as"}
_MORE_AND_LESS = {
    "rating": ("higher", "lower"),
    "number": ("higher", "lower"),
    "binary": ("a higher rate of", "a lower rate of"),
    "count": ("higher counts of", "lower counts of"),
    "duration": ("longer times on", "shorter times on"),
}
_LIMITS = f"CFI at least {bounded(LEAST_CFI)}, RMSEA at most {bounded(MOST_RMSEA)}, SRMR at most {bounded(MOST_SRMR)}"


def _three(value: float) -> str:
    return number(value, 3)


def _relation(row: Any) -> str:
    if row.op == "~~" and row.lhs == row.rhs:
        return f"variance of {row.lhs}"
    return f"{row.lhs} {_RELATIONS[row.op]} {row.rhs}"


def _turns(row: Any, turning: Turning) -> bool:
    return frozenset([row.lhs, row.rhs]) in turning


def _categorical(row: Any) -> str:
    """The variable that a dummy belongs to. A condition's dummy may go by the condition's name alone."""
    variable = row.rhs.removesuffix(f"[{row.category}]")
    return "the condition" if variable in ("condition", row.category) else name(variable)


def _predictor(row: Any) -> str:
    """A path's source in words, without a direction."""
    if row.kind == "product":
        return f"the product {name(row.rhs)}"
    if row.kind == "category":
        reference = f"“{row.reference}”" if row.reference else "another"
        return f"{_categorical(row)} being “{row.category}” rather than {reference}"
    return name(row.rhs)


def more_of(variable: str, words: Glossary, higher: bool = True) -> str:
    """A higher or lower value of a variable in the words of its kind, as in "a higher rate of clicked"."""
    measure = words.measures.get(variable)
    more, less = _MORE_AND_LESS[measure.kind if measure else "number"]
    return f"{more if higher else less} {words.name(variable)}"


def _association(row: Any, turning: Turning, words: Glossary) -> str:
    """What a higher outcome went with."""
    beta = f"β = {bounded(row.std)}"
    if _turns(row, turning):
        return f"certain levels of {words.name(row.rhs)} (the relation turns; straight-line {beta})"
    if row.kind == "category":
        if row.estimate > 0:
            return f"{_predictor(row)} ({beta})"
        if row.reference:
            return f"{_categorical(row)} being “{row.reference}” rather than “{row.category}” ({beta} for the latter)"
        return f"{_categorical(row)} not being “{row.category}” ({beta})"
    if row.kind == "product":
        direction = "higher" if row.estimate > 0 else "lower"
        return f"a {direction} centred product {name(row.rhs)} ({beta})"
    return f"{more_of(row.rhs, words, row.estimate > 0)} ({beta})"


def associations(rows: pd.DataFrame, most: int, turning: Turning, words: Glossary) -> str:
    """One outcome's paths, strongest first, to follow the words "higher y went with".

    An example is "higher trust (β = .40) and lower novelty (β = −.10)". A pair in `turning` gets no direction.
    """
    ranked = rows.sort_values("std", key=abs, ascending=False)
    return series((_association(row, turning, words) for row in ranked.itertuples()), most)


def _predictors(rows: pd.DataFrame, link: str) -> str:
    if (rows["kind"] == "slope").all():
        return names(rows["rhs"], link=link)
    return series(map(_predictor, rows.itertuples()), 4, link)


def _adjusted_for(table: pd.DataFrame) -> str:
    """What a default model is adjusted for, in words. It is empty for any other model."""
    adjusting = table[table["kind"] == "adjustment"]
    return series(dict.fromkeys("the condition" if category else "the position" for category in adjusting["category"]))


def _why_unconfirmed(result: Paths) -> str:
    """Completes "It was significant as written, but"."""
    if result.refit_failed:
        return "that could not be checked"
    return f"not with {series(result.refitted_with)} in the model"


def _about_outcome(
    result: Paths, outcome: str, equation: pd.DataFrame, turning: Turning, words: Glossary
) -> Iterator[str]:
    explained = percent(result.r2.set_index("variable")["r2"][outcome])
    adjusted_for = _adjusted_for(equation)
    model = f"The model, with {adjusted_for}," if adjusted_for else "The model"
    yield f"{model} accounts for {explained} of the variance of {name(outcome)}."

    tested = equation[equation["p_claim"].notna()]
    claimed = tested[tested["claimed"]]
    turns = pd.Series([_turns(row, turning) for row in claimed.itertuples()], claimed.index, bool)
    if not turns.all():
        higher = "With its other predictors held equal, higher" if len(equation) > 1 else "Higher"
        yield f"{higher} {name(outcome)} went with {associations(claimed[~turns], 6, turning, words)}."
    for row in claimed[turns].itertuples():
        yield (
            f"The path from {name(row.rhs)} has a straight-line β of {bounded(row.std)}, "
            "but that relation turns, so it has no one direction."
        )

    unclaimed = tested[~tested["claimed"]]
    only_as_written = unclaimed[unclaimed["p_holm"] < ALPHA]
    if len(only_as_written):
        sources = _predictors(only_as_written, "and")
        subject = f"The path from {sources} was" if len(only_as_written) == 1 else f"The paths from {sources} were"
        yield f"{subject} significant as written, but {_why_unconfirmed(result)}."
    without_evidence = unclaimed[unclaimed["p_holm"] >= ALPHA]
    if len(without_evidence):
        # A relation that turns is there, even if no straight line shows it.
        any_turn = any(_turns(row, turning) for row in without_evidence.itertuples())
        path = "a straight-line path" if any_turn else "a path"
        yield f"There was no evidence of {path} from {_predictors(without_evidence, 'or')}."
    if (tested["std"].abs() > 1).any():
        yield "A β beyond 1 shows that the predictors overlap strongly, so read their paths with care."


def _about_effect(result: Paths, row: Any) -> str:
    effect = f"The defined effect {name(row.lhs)}"
    estimate = f"{_three(row.estimate)}, 95% Monte Carlo CI {interval(row, _three)}"
    if row.claimed:
        return f"{effect} differed from zero ({estimate}, Holm {p_is(row.p_claim_holm)})."
    as_written = f"({estimate}, Holm {p_is(row.p_holm)})"
    if row.p_holm < ALPHA:
        return f"{effect} was significant as written {as_written}, but {_why_unconfirmed(result)}."
    return f"{effect} showed no evidence of differing from zero {as_written}."


def _findings(result: Paths, turning: Turning, words: Glossary) -> Iterator[str]:
    table = result.table
    for outcome, equation in table[table["op"] == "~"].groupby("lhs", sort=False):
        yield " ".join(_about_outcome(result, outcome, equation, turning, words))
    for row in table[(table["op"] == ":=") & table["p_claim"].notna()].itertuples():
        yield _about_effect(result, row)


def _verdict(result: Paths, fit: pd.Series) -> str:
    verdict = result.verdict
    limits = "limit" if len(verdict.outside) == 1 else "limits"
    test = f"corrected for the number of people, {p_is(fit['p_misfit'])}"
    if verdict.missed_limits:
        missed = f"the usual {limits} for {series(verdict.missed_limits)}"
        return f"It misses {missed} ({_LIMITS}), and the test confirms it ({test})."
    if not verdict.outside:
        inexact = f" The test shows all the same that it is not exact ({test})." if verdict.significant else ""
        return f"It meets the usual limits ({_LIMITS}).{inexact}"

    lie = "lies" if len(verdict.outside) == 1 else "lie"
    outside = f"{series(verdict.outside)} {lie} outside the usual {limits} ({_LIMITS})"
    if verdict.from_products:
        return (
            f"{outside}. However, lavaan's syntax takes the product of an outcome to be uncorrelated with the other "
            "variables, and without that assumption no such misfit is shown."
        )
    return (
        f"{outside}. That also happens by chance, and the test does not confirm it ({test}, against a level of "
        f"{bounded(MISFIT_LEVEL)}). So these data show neither that the model fits nor that it fails."
    )


def _fit(result: Paths) -> str:
    fit = result.fit.set_index("index")["value"]
    if fit["df"] == 0:
        return "The model is saturated: it reproduces any data, so its fit indices say nothing for or against it."
    if pd.isna(fit["chisq_scaled"]):
        return (
            "The fit cannot be judged, because its test could not be scaled. Few people or extreme values cause that."
        )
    statistics = [
        f"scaled χ²({fit['df']:.0f}) = {number(fit['chisq_scaled'])}",
        p_is(fit["p_scaled"]),
        f"scaled CFI = {bounded(fit['cfi_scaled'], 3)}",
        f"scaled TLI = {bounded(fit['tli_scaled'], 3)}",
        f"scaled RMSEA = {bounded(fit['rmsea_scaled'], 3)}",
        f"SRMR = {bounded(fit['srmr'], 3)}",
    ]
    return f"The fit was: {', '.join(statistics)}. {_verdict(result, fit)}"


def _how_tested(result: Paths) -> Iterator[str]:
    if result.table["p_claim"].notna().any():
        yield "Paths are tested with Holm's correction."
    adjusted_for = _adjusted_for(result.table)
    if adjusted_for:
        yield f"Each equation is adjusted for {adjusted_for}, which could otherwise pass for a path."
    if result.refitted_with and not result.refit_failed:
        added = series(result.refitted_with)
        yield (
            f"Leaving out {added} can make a path appear where there is none. So the model was fitted again with "
            f"{added} in it throughout, and a path is claimed only if it holds both times."
        )


def _shown_parameters(table: pd.DataFrame) -> pd.DataFrame:
    """Variances and the predictors' own moments are only in the CSV file. Adjusting terms come last."""
    is_estimated_covariance = (table["lhs"] != table["rhs"]) & (table["se"] > 0)
    shown = table[(table["op"] != "~~") | is_estimated_covariance]
    return shown.sort_values("kind", key=lambda kind: kind == "adjustment", kind="stable")


def _parameters(result: Paths) -> Table:
    values: dict[str, Cell] = {
        "Estimate": column("estimate", _three),
        italic("SE"): column("se_adjusted", lambda se: _three(se) if se else NOTHING),
        "95% CI": lambda row: interval(row, _three),
        P: column("p", p_value),
    }
    notes = [
        "Errors are clustered by person, with a small-sample correction; paths.csv also has them as lavaan gives them.",
        "β is standardised.",
    ]
    if result.refitted_with:
        values[f"Refit {P}"] = column("p_with_condition", p_value)
        notes.append(
            f"The refit has {series(result.refitted_with)} in the model. Holm's correction covers the paths and "
            f"defined effects, each with the larger of its two {P}, or with 1 if its sign turns or the refit fails."
        )
    elif _adjusted_for(result.table):
        notes.append(f"Holm's correction covers the paths, but not the terms for {_adjusted_for(result.table)}.")
    else:
        notes.append("Holm's correction covers the paths and defined effects.")
    values[P_HOLM] = column("p_claim_holm", p_value)
    values["β"] = column("std", bounded)
    shown = _shown_parameters(result.table)
    return show_table(
        "paths", shown, "Parameters of the path model.", {"Parameter": _relation}, values, " ".join(notes)
    )


def _diagram(result: Paths, turning: Turning) -> Figure:
    caption = [
        f"The path model, with standardised estimates. * {P} < .05, ** {P} < .01, *** {P} < .001; paths have Holm's "
        "correction, and covariances have none."
    ]
    adjusted_for = _adjusted_for(result.table)
    if adjusted_for:
        caption.append(
            f"Each equation is also adjusted for {adjusted_for}; those terms count in R², but are not drawn."
        )
    if result.refitted_with:
        caption.append(f"A path is marked only if it also holds with {series(result.refitted_with)} in the model.")
    paths = result.table[result.table["op"] == "~"]
    turns = [f"{name(row.lhs)} on {name(row.rhs)}" for row in paths.itertuples() if _turns(row, turning)]
    if turns:
        caption.append(f"For {series(turns, 3)}, the estimate is a straight line through a relation that turns.")
    description = "A diagram of the variables, joined by arrows. The table below has the estimates."
    return Figure("paths", " ".join(caption), description, result.plot)


def _modifications(result: Paths) -> Table:
    values = {"Index": column("mi"), "Clustered": column("mi_clustered"), "Expected change": column("epc", _three)}
    caption = "The parameters that would most improve the fit."
    note = "A model that is changed to follow these needs new data to confirm it."
    return show_table(
        "modification_indices", result.modifications[:10], caption, {"Parameter": _relation}, values, note
    )


def _method(result: Paths) -> str:
    table = result.table
    estimator = f"{result.method} (Muthén, 1984)" if "polychoric" in result.method else result.method
    sentences = [
        f"The path model was specified as in lavaan (Rosseel, 2012) and fitted by {estimator}, with errors "
        "clustered by person and the small-sample correction of Bell and McCaffrey (2002)."
    ]
    if _adjusted_for(table):
        sentences.append(f"Each equation was adjusted for {_adjusted_for(table)}.")
    if result.refitted_with:
        sentences.append(f"A path was claimed only if it also held with {series(result.refitted_with)} in the model.")
    if (table["kind"] == "product").any():
        sentences.append("Both sides of each product were centred.")
    if (table["op"] == ":=").any():
        sentences.append("Defined effects have Monte Carlo intervals (Preacher & Selig, 2012).")
    if result.fit.set_index("index")["value"]["df"] > 0:
        sentences.append(
            "Misfit was reported if an index lay outside the limits of Hu and Bentler (1999) and the scaled "
            "chi-square, with the correction of Bartlett (1950), was significant at 1%."
        )
    return " ".join(sentences)


def _failed_section(result: Paths, left_out: list[str]) -> Section:
    blocks: list[Block] = [Verbatim(result.model), prose(*result.notes, "So nothing is concluded from this model.")]
    if result.table.empty:
        return Section("paths", "Path model", blocks, left_out=left_out)
    # All parameters are shown, since the fault may lie in a variance.
    values = {"Estimate": column("estimate", _three), "β": column("std", bounded)}
    caption = "The estimates, to help find the fault."
    blocks.append(show_table("paths", result.table, caption, {"Parameter": _relation}, values))
    return Section("paths", "Path model", blocks, {"paths": result.table}, left_out=left_out)


def paths_section(result: Paths, words: Glossary, turning: Turning = frozenset()) -> Section:
    """`turning` has the pairs of measures for which the report names a peak or a trough."""
    left_out = [f"paths: {note}" for note in result.left_out]
    if result.problem:
        return _failed_section(result, left_out)
    fit = result.fit.set_index("index")["value"]
    blocks: list[Block] = [
        prose(
            f"This model was fitted by {result.method}",
            f"({stat('n', whole(fit['n']))}, from {whole(fit['people'])} people).",
            "The arrows' directions are assumed. Their sizes are associations, and do not show what causes what.",
        ),
        Verbatim(result.model),
        prose(_fit(result)),
    ]
    remarks = [*_how_tested(result), *result.notes]
    if remarks:
        blocks.append(prose(*remarks))
    blocks += [*bullets(_findings(result, turning, words)), _diagram(result, turning), _parameters(result)]

    data = {"paths": result.table, "path_fit": result.fit, "path_r2": result.r2}
    if len(result.modifications):
        data["modification_indices"] = result.modifications
        blocks.append(_modifications(result))
    return Section("paths", "Path model", blocks, data, _method(result), left_out)
