"""The path model."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from analysis.figures.measures import predictor_label
from analysis.report.document import Block, Figure, Section, Table, Verbatim, italic
from analysis.report.glossary import Glossary
from analysis.report.sections.path_moderation import moderation_blocks
from analysis.report.sections.path_sentences import Turning, associations, more_of, path_findings, three_digits, turns
from analysis.report.wording import (
    NOTHING,
    P_HOLM,
    Cell,
    P,
    bounded,
    bullets,
    column,
    interval,
    number,
    p_is,
    p_value,
    prose,
    series,
    show_table,
    stat,
    whole,
)
from analysis.stats.analyses.paths import Paths
from analysis.stats.sem.indices import LEAST_CFI, MISFIT_LEVEL, MOST_RMSEA, MOST_SRMR
from analysis.stats.sem.stimuli import STIMULI

__all__ = ["associations", "more_of", "paths_section"]

_RELATIONS = {"~": "on", "=~": "measured by", "~~": "with", ":=": "defined as"}
_WITHOUT_PRODUCTS = "Product indicators distort the fit indices, so the model is judged without its latent products."
_LIMITS = f"CFI at least {bounded(LEAST_CFI)}, RMSEA at most {bounded(MOST_RMSEA)}, SRMR at most {bounded(MOST_SRMR)}"


def _relation(words: Glossary, row: Any) -> str:
    if row.op == "~~" and row.lhs == row.rhs:
        return f"variance of {words.label(row.lhs)}"
    return f"{words.label(row.lhs)} {_RELATIONS[row.op]} {words.label(row.rhs)}"


def _path(words: Glossary, row: Any) -> str:
    if not row.category:
        return _relation(words, row)
    return f"{words.label(row.lhs)} {_RELATIONS[row.op]} {predictor_label(row, words.labels)}"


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
    if result.judged_fit.empty:
        return "The fit cannot be judged, because the model cannot be fitted without its latent products."
    fit = result.judged_fit.set_index("index")["value"]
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
    scope = " That test takes the stimuli as given." if result.stimuli else ""
    return f"The fit was: {', '.join(statistics)}. {_verdict(result, fit)}{scope}"


def _how_modelled(result: Paths, words: Glossary) -> Iterator[str]:
    """A sentence for each way in which a measure that is no rating enters."""
    outcomes = set(result.table["lhs"][result.table["op"] == "~"])
    binary = [variable for variable, kind in result.kinds.items() if kind == "binary"]
    probit = [variable for variable in binary if variable in result.ordered]
    linear = [variable for variable in binary if variable in outcomes and variable not in probit]
    predictors = [variable for variable in binary if variable not in (*probit, *linear)]
    tailed = [variable for variable, kind in result.kinds.items() if kind in ("count", "duration")]
    tailed = [variable for variable in tailed if variable not in result.ordered]
    if probit:
        yield f"For {words.names(probit)}, paths are on the probit scale."
    if linear:
        yield (
            f"A path to {words.names(linear, 'or')} is a change in its probability (a linear probability model); "
            "`ordered` gives a probit model instead."
        )
    if predictors:
        yield f"A path from {words.names(predictors, 'or')} compares 1 with 0."
    if tailed:
        yield (
            f"For {words.names(tailed)}, paths are straight lines in the original units. A long tail then costs power, "
            f"which writing log({tailed[0]}) in the model avoids."
        )


def _on_ranks(result: Paths) -> str:
    """The paths that have a test on ranks, in words. It is empty if there are none."""
    tested = result.table[(result.table["op"] == "~") & result.table["p_ranks"].notna()]
    which = []
    if (tested["kind"] == "product").any():
        which.append("a product")
    if (tested["kind"] != "product").any():
        which.append("a path in an equation with a measure that is no rating")
    return " or ".join(which)


def _how_tested(result: Paths) -> Iterator[str]:
    if not result.table["p_claim"].notna().any():
        return
    yield "Paths are tested with Holm's correction."
    if result.adjusted_for:
        yield f"Each equation is adjusted for {series(result.adjusted_for)}, which could otherwise pass for a path."
    if result.refitted_with and not result.refit_failed:
        added = series(result.refitted_with)
        yield (
            f"Leaving out {added} can make a path appear where there is none. So the model was fitted again with "
            f"{added} in it throughout, and a path is claimed only if it holds both times."
        )
    if _on_ranks(result):
        yield f"Ceilings and long tails can mislead, so {_on_ranks(result)} must also hold on ranks."
    if result.stimuli:
        yield (
            f"The {whole(result.stimuli)} stimuli are treated as a sample, so the claims generalise over stimuli as "
            "well as over people."
        )
    else:
        yield "The claims generalise over people. If people shared a few stimuli, they hold for those only."
    if STIMULI in (*result.adjusted_for, *result.refitted_with):
        yield "As far as people shared stimuli, a path between two measures compares answers to the same one."


def _shown_parameters(table: pd.DataFrame) -> pd.DataFrame:
    """Variances and the covariances of predictors and products are only in the CSV file. Adjusting terms come last."""
    is_estimated_covariance = (table["lhs"] != table["rhs"]) & (table["se"] > 0) & (table["kind"] != "product term")
    shown = table[(table["op"] != "~~") | is_estimated_covariance]
    return shown.sort_values("kind", key=lambda kind: kind == "adjustment", kind="stable")


def _clusters(result: Paths) -> str:
    return "person and by stimulus" if result.stimuli else "person"


def _parameters(result: Paths, words: Glossary) -> Table:
    values: dict[str, Cell] = {
        "Estimate": column("estimate", three_digits),
        italic("SE"): column("se_adjusted", lambda se: three_digits(se) if se else NOTHING),
        "95% CI": lambda row: interval(row, three_digits),
        P: column("p", p_value),
    }
    notes = [
        f"Errors are clustered by {_clusters(result)}, with a small-sample correction; paths.csv also has them as "
        "lavaan gives them. β is standardised."
    ]
    if result.refitted_with:
        values[f"Refit {P}"] = column("p_with_condition", p_value)
        notes.append(f"The refit has {series(result.refitted_with)} in the model.")
    if _on_ranks(result):
        values[f"Rank {P}"] = column("p_ranks", p_value)
    covered = "the paths and defined effects"
    if result.adjusted_for:
        covered = f"the paths, but not the terms for {series(result.adjusted_for)}"
    notes.append(f"Holm's correction covers {covered}.")
    if result.refitted_with or _on_ranks(result):
        notes.append(f"It takes the largest {P} of each, or 1 if the sign turns or a further fit fails.")
    values[P_HOLM] = column("p_claim_holm", p_value)
    values["β"] = column("std", bounded)
    keys = {"Parameter": partial(_path, words)}
    shown = _shown_parameters(result.table)
    return show_table("paths", shown, "Parameters of the path model.", keys, values, " ".join(notes))


def _diagram(result: Paths, turning: Turning, words: Glossary) -> Figure:
    caption = [
        f"The path model, with standardised estimates. * {P} < .05, ** {P} < .01, *** {P} < .001; paths have Holm's "
        "correction, and covariances have none."
    ]
    if result.adjusted_for:
        adjusted_for = series(result.adjusted_for)
        caption.append(
            f"Each equation is also adjusted for {adjusted_for}; those terms count in R², but are not drawn."
        )
    if result.refitted_with:
        caption.append(f"A path is marked only if it also holds with {series(result.refitted_with)} in the model.")
    if result.stimuli and (_shown_parameters(result.table)["op"] == "~~").any():
        caption.append("The tests of covariances take the stimuli as given.")
    if result.latent_products:
        caption.append("The indicators and covariances of latent products are not drawn.")
    paths = result.table[result.table["op"] == "~"]
    turned = [f"{words.name(row.lhs)} on {words.name(row.rhs)}" for row in paths.itertuples() if turns(row, turning)]
    if turned:
        caption.append(f"For {series(turned, 3)}, the estimate is a straight line through a relation that turns.")
    labels = {variable: words.label(variable) for variable in (*words.measures, *words.labels)}
    return Figure("paths", " ".join(caption), "", partial(result.plot, labels))


def _modifications(result: Paths, words: Glossary) -> Table:
    keys = {"Parameter": partial(_relation, words)}
    values = {
        "Index": column("mi"),
        "Clustered": column("mi_clustered"),
        "Expected change": column("epc", three_digits),
    }
    caption = "The parameters that would most improve the fit."
    note = "A model that is changed to follow these needs new data to confirm it."
    return show_table("modification_indices", result.modifications[:10], caption, keys, values, note)


def _method(result: Paths) -> Iterator[str]:
    table = result.table
    estimator = f"{result.method} (Muthén, 1984)" if "polychoric" in result.method else result.method
    clusters = f"{_clusters(result)} (Cameron et al., 2011)" if result.stimuli else _clusters(result)
    yield (
        f"The path model was specified as in lavaan (Rosseel, 2012) and fitted by {estimator}, with errors "
        f"clustered by {clusters} and the small-sample correction of Bell and McCaffrey (2002)."
    )
    if result.adjusted_for:
        yield f"Each equation was adjusted for {series(result.adjusted_for)}."
    if result.refitted_with:
        yield f"A path was claimed only if it also held with {series(result.refitted_with)} in the model."
    if STIMULI in (*result.adjusted_for, *result.refitted_with):
        yield "Stimuli were held equal by each variable's mean for the stimulus in its condition (Mundlak, 1978)."
    if (table["kind"] == "product").any():
        yield "Both sides of each product were centred."
    if result.latent_products:
        yield "Latent products were measured by double-mean-centred product indicators (Lin et al., 2010)."
    if _on_ranks(result):
        yield f"To be claimed, {_on_ranks(result)} also had to hold on normal scores of the ranks."
    if table["df"][table["op"] == ":="].isna().any() or result.conditional["df"].isna().any():
        yield "Indirect and other nonlinear effects have Monte Carlo intervals (Preacher & Selig, 2012)."
    if (result.conditional["kind"] == "index").any():
        yield "Moderated mediation was tested by its index (Hayes, 2015)."
    if (result.judged_fit.set_index("index")["value"].get("df") or 0) > 0:
        yield (
            "Misfit was reported if an index lay outside the limits of Hu and Bentler (1999) and the scaled "
            "chi-square, with the correction of Bartlett (1950), was significant at 1%."
        )


def _failed_section(result: Paths, words: Glossary, left_out: list[str]) -> Section:
    blocks: list[Block] = [Verbatim(result.model), prose(*result.notes, "So nothing is concluded from this model.")]
    if result.table.empty:
        return Section("paths", "Path model", blocks, left_out=left_out)
    # All parameters are shown, since the fault may lie in a variance.
    values = {"Estimate": column("estimate", three_digits), "β": column("std", bounded)}
    caption = "The estimates, to help find the fault."
    blocks.append(show_table("paths", result.table, caption, {"Parameter": partial(_path, words)}, values))
    return Section("paths", "Path model", blocks, {"paths": result.table}, left_out=left_out)


def paths_section(result: Paths, words: Glossary, turning: Turning = frozenset()) -> Section:
    """`turning` has the pairs of measures for which the report names a peak or a trough."""
    left_out = [f"paths: {note}" for note in result.left_out]
    if result.problem:
        return _failed_section(result, words, left_out)
    fit = result.fit.set_index("index")["value"]
    blocks: list[Block] = [
        prose(
            f"This model was fitted by {result.method}",
            f"({stat('n', whole(fit['n']))}, from {whole(fit['people'])} people).",
            "The arrows' directions are assumed. Their sizes are associations, and do not show what causes what.",
        ),
        Verbatim(result.model),
        prose(_WITHOUT_PRODUCTS if result.latent_products else "", _fit(result)),
    ]
    for remarks in (list(_how_tested(result)), [*_how_modelled(result, words), *result.notes]):
        if remarks:
            blocks.append(prose(*remarks))
    blocks += bullets(path_findings(result, turning, words), see=["figure:paths", "table:paths"])
    blocks += [_diagram(result, turning, words), _parameters(result, words)]

    libraries = ["semopy"] if (result.table["op"] == "=~").any() else []
    data = {"paths": result.table, "path_fit": result.fit, "path_r2": result.r2}
    if result.latent_products:
        data["path_fit_without_products"] = result.judged_fit
    if len(result.modifications):
        data["modification_indices"] = result.modifications
        blocks.append(_modifications(result, words))
    if len(result.conditional):
        data["conditional_effects"] = result.conditional
        blocks += moderation_blocks(result, words)
    return Section("paths", "Path model", blocks, data, " ".join(_method(result)), left_out, libraries)
