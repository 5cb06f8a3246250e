"""What a path model claims, in words."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis.report.glossary import Glossary
from analysis.report.wording import bounded, interval, name, number, p_is, percent, series
from analysis.stats.analyses.paths import Paths
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.sem.defaults import in_words
from analysis.stats.sem.logarithms import log_argument

# Pairs of measures whose relation has a peak or a trough, so that it has no one direction.
Turning = frozenset[frozenset[str]]

NOT_SURVIVED = "did not survive the correction for all paths"
_MORE_AND_LESS = {
    "rating": ("higher", "lower"),
    "number": ("higher", "lower"),
    "binary": ("a higher rate of", "a lower rate of"),
    "count": ("higher counts of", "lower counts of"),
    "duration": ("longer times on", "shorter times on"),
}


def three_digits(value: float) -> str:
    return number(value, 3)


def turns(row: Any, turning: Turning) -> bool:
    return frozenset([log_argument(row.lhs), log_argument(row.rhs)]) in turning


def variable_name(variable: str, words: Glossary) -> str:
    return words.name(in_words(variable))


def more_of(variable: str, words: Glossary, higher: bool = True) -> str:
    """A higher or lower value of a variable in the words of its kind, as in "a higher rate of clicked"."""
    variable = log_argument(variable)  # a logarithm keeps the direction
    measure = words.measures.get(variable)
    more, less = _MORE_AND_LESS[measure.kind if measure else "number"]
    return f"{more if higher else less} {words.name(variable)}"


def _first_side(row: Any, words: Glossary) -> str:
    if not row.category:
        return words.name(row.variable)
    reference = f"“{row.reference}”" if row.reference else "another"
    return f"{variable_name(row.variable, words)} being “{row.category}” rather than {reference}"


def _predictor(row: Any, words: Glossary) -> str:
    """A path's source in words, without a direction."""
    return f"the product {name(row.rhs)}" if row.kind == "product" else _first_side(row, words)


def _association(row: Any, turning: Turning, words: Glossary) -> str:
    """What a higher outcome went with."""
    beta = f"β = {bounded(row.std)}"
    if turns(row, turning):
        return f"certain levels of {words.name(row.rhs)} (the relation turns; straight-line {beta})"
    if row.kind == "product":
        sides = f"{variable_name(row.variable, words)} in a way that depended on {variable_name(row.moderator, words)}"
        return f"{sides} ({beta} for {name(row.rhs)})"
    if row.kind != "category":
        return f"{more_of(row.rhs, words, row.estimate > 0)} ({beta})"
    if row.estimate > 0:
        return f"{_first_side(row, words)} ({beta})"
    variable = variable_name(row.variable, words)
    if row.reference:
        return f"{variable} being “{row.reference}” rather than “{row.category}” ({beta} for the latter)"
    return f"{variable} not being “{row.category}” ({beta})"


def associations(rows: pd.DataFrame, most: int, turning: Turning, words: Glossary) -> str:
    """One outcome's paths, strongest first and products last, to follow the words "higher y went with".

    An example is "higher trust (β = .40) and lower novelty (β = −.10)". A pair in `turning` gets no direction.
    """
    ranked = sorted(rows.itertuples(), key=lambda row: (row.kind == "product", -abs(row.std)))
    return series((_association(row, turning, words) for row in ranked), most)


def why_unclaimed(result: Paths, row: Any) -> str:
    """Completes "The path ...", for a row that is not claimed. It is empty if there is simply no evidence."""
    if row.p_claim < ALPHA:
        return NOT_SURVIVED
    if row.p >= ALPHA:
        return ""
    if result.refit_failed:
        return "was significant as written, but that could not be checked"
    if row.p_ranks >= ALPHA:
        cause = "the ends or the spacing of the scales" if row.moderator else "a few extreme or rare values"
        return f"was significant as written, but not on ranks, so {cause} may account for that"
    return f"was significant as written, but not with {series(result.refitted_with)} in the model"


def _about_unclaimed(result: Paths, equation: pd.DataFrame, turning: Turning, words: Glossary) -> Iterator[str]:
    by_reason: dict[str, list[Any]] = {}
    for row in equation[equation["p_claim"].notna() & ~equation["claimed"]].itertuples():
        by_reason.setdefault(why_unclaimed(result, row), []).append(row)
    without_evidence = by_reason.pop("", [])
    for reason, rows in by_reason.items():
        sources = series((_predictor(row, words) for row in rows), 4)
        if len(rows) == 1:
            yield f"The path from {sources} {reason}."
        else:
            yield f"The paths from {sources} {reason.replace('was ', 'were ', 1)}."
    if not without_evidence:
        return

    # A relation that turns, or that depends on a moderator, is there even if no straight line shows it.
    products = equation[equation["claimed"] & (equation["kind"] == "product")]
    moderated = {*products["variable"], *products["moderator"]}
    path = "a path"
    if any(turns(row, turning) for row in without_evidence):
        path = "a straight-line path"
    elif any(row.kind != "product" and row.variable in moderated for row in without_evidence):
        path = "a path, on average,"
    sources = series((_predictor(row, words) for row in without_evidence), 6, "or")
    yield f"There was no evidence of {path} from {sources}."


def _about_outcome(
    result: Paths, outcome: str, equation: pd.DataFrame, turning: Turning, words: Glossary
) -> Iterator[str]:
    explained = percent(result.r2.set_index("variable")["r2"][outcome])
    model = f"The model, with {series(result.adjusted_for)}," if result.adjusted_for else "The model"
    yield f"{model} accounts for {explained} of the variance of {words.name(outcome)}."

    claimed = equation[equation["claimed"]]
    turned = pd.Series([turns(row, turning) for row in claimed.itertuples()], claimed.index, bool)
    if not turned.all():
        sentence = f"{more_of(outcome, words)} went with {associations(claimed[~turned], 6, turning, words)}."
        if len(equation) > 1:
            sentence = f"with its other predictors held equal, {sentence}"
        yield sentence[0].upper() + sentence[1:]
    for row in claimed[turned].itertuples():
        yield (
            f"The path from {words.name(row.rhs)} has a straight-line β of {bounded(row.std)}, "
            "but that relation turns, so it has no one direction."
        )
    yield from _about_unclaimed(result, equation, turning, words)
    if (equation["std"][equation["p_claim"].notna()].abs() > 1).any():
        yield "A β beyond 1 shows that the predictors overlap strongly, so read their paths with care."


def _about_effect(result: Paths, row: Any) -> str:
    effect = f"The defined effect {name(row.lhs)}"
    kind = "Monte Carlo CI" if pd.isna(row.df) else "CI"
    estimate = f"{three_digits(row.estimate)}, 95% {kind} {interval(row, three_digits)}"
    if row.claimed:
        return f"{effect} differed from zero ({estimate}, Holm {p_is(row.p_claim_holm)})."
    reason = why_unclaimed(result, row) or "showed no evidence of differing from zero"
    return f"{effect} ({estimate}) {reason}."


def path_findings(result: Paths, turning: Turning, words: Glossary) -> Iterator[str]:
    """A paragraph for each outcome, and a sentence for each := effect."""
    table = result.table
    for outcome, equation in table[table["op"] == "~"].groupby("lhs", sort=False):
        yield " ".join(_about_outcome(result, outcome, equation, turning, words))
    for row in table[(table["op"] == ":=") & table["p_claim"].notna()].itertuples():
        yield _about_effect(result, row)
