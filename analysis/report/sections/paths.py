"""The path model."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis.report.document import Block, Figure, Section, Table, Verbatim, italic
from analysis.report.wording import (
    NOTHING,
    P_HOLM,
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
from analysis.stats.clustered import ALPHA

_RELATIONS = {"~": "on", "=~": "measured by", "~~": "with", ":=": "defined as"}


def _three(value: float) -> str:
    return number(value, 3)


def _relation(row: Any) -> str:
    return (
        f"variance of {row.lhs}"
        if row.op == "~~" and row.lhs == row.rhs
        else f"{row.lhs} {_RELATIONS[row.op]} {row.rhs}"
    )


def associations(rows: pd.DataFrame, most: int = 6) -> str:
    """One outcome's paths, strongest first, as in "higher trust (β = .40) and lower novelty (β = −.10)"."""
    ranked = rows.sort_values("std", key=abs, ascending=False).itertuples()
    return series(
        (f"{'higher' if r.estimate > 0 else 'lower'} {name(r.rhs)} (β = {bounded(r.std)})" for r in ranked), most
    )


def _findings(result: Paths) -> Iterator[str]:
    table, r2 = result.table, result.r2.set_index("variable")["r2"]
    for outcome, rows in table[table["op"] == "~"].groupby("lhs", sort=False):
        clear, unclear = rows[rows["p_holm"] < ALPHA], rows[rows["p_holm"] >= ALPHA]
        sentences = [f"The model accounts for {percent(r2[outcome])} of the variance of {name(outcome)}."]
        if len(clear):
            given = "With its other predictors held equal, higher" if len(rows) > 1 else "Higher"
            sentences.append(f"{given} {name(outcome)} went with {associations(clear)}.")
        if len(unclear):
            sentences.append(f"There was no evidence of a path from {names(unclear['rhs'], link='or')}.")
        if (rows["std"].abs() > 1).any():
            sentences.append("A β beyond 1 shows that the predictors overlap strongly, so read their paths with care.")
        yield " ".join(sentences)
    for row in table[(table["op"] == ":=") & table["p"].notna()].itertuples():
        verdict = "differed" if row.p_holm < ALPHA else "showed no evidence of differing"
        shown = f"{_three(row.estimate)}, 95% Monte Carlo CI {interval(row, _three)}, Holm {p_is(row.p_holm)}"
        yield f"The defined effect {name(row.lhs)} {verdict} from zero ({shown})."


def _fit(fit: pd.Series) -> str:
    if not fit["df"]:
        return "The model is saturated: it reproduces any data, so its fit indices say nothing for or against it."
    cfi, tli, rmsea = (fit.get(f"{index}_scaled", fit[index]) for index in ("cfi", "tli", "rmsea"))
    missed = [
        index
        for index, ok in {"CFI": cfi >= 0.95, "RMSEA": rmsea <= 0.06, "SRMR": fit["srmr"] <= 0.08}.items()
        if not ok
    ]
    verdict = (
        f"It misses the usual limit{'s' * (len(missed) > 1)} for {series(missed)}"
        if missed
        else "It meets the usual limits"
    )
    scaled = "scaled " if "cfi_scaled" in fit else ""
    return (
        f"The fit was: scaled χ²({fit['df']:.0f}) = {number(fit['chisq_scaled'])}, {p_is(fit['p_scaled'])}, "
        f"{scaled}CFI = {bounded(cfi, 3)}, {scaled}TLI = {bounded(tli, 3)}, {scaled}RMSEA = {bounded(rmsea, 3)}, "
        f"SRMR = {bounded(fit['srmr'], 3)}. {verdict} (CFI at least .95, RMSEA at most .06, SRMR at most .08)."
    )


def _parameters(table: pd.DataFrame, problem: bool) -> Table:
    # Variances and the predictors' own moments are in the CSV file. A fault may lie in a variance, though.
    shown = table if problem else table[(table["op"] != "~~") | ((table["lhs"] != table["rhs"]) & (table["se"] > 0))]
    tests = {
        italic("SE"): column("se_adjusted", lambda se: _three(se) if se else NOTHING),
        "95% CI": lambda row: interval(row, _three),
        P: column("p", p_value),
        P_HOLM: column("p_holm", p_value),
    }
    values = {"Estimate": column("estimate", _three), **({} if problem else tests), "β": column("std", bounded)}
    note = (
        "Errors are clustered by person, with a small-sample correction; paths.csv also has them as lavaan gives "
        "them. β is standardised. Holm's correction covers the paths and defined effects."
    )
    caption = "The estimates, to help find the fault." if problem else "Parameters of the path model."
    return show_table("paths", shown, caption, {"Parameter": _relation}, values, "" if problem else note)


def paths_section(result: Paths) -> Section:
    table, data = result.table, {"paths": result.table}
    if result.problem:
        blocks: list[Block] = [
            Verbatim(result.model),
            prose(result.problem, "So nothing is concluded from this model."),
        ]
        blocks += [_parameters(table, problem=True)] if len(table) else []
        return Section("paths", "Path model", blocks, data if len(table) else {}, left_out=[f"paths: {result.problem}"])
    fit = result.fit.set_index("index")["value"]
    blocks = [
        prose(
            f"This model was fitted by {result.method}",
            f"({stat('n', whole(fit['n']))}, from {whole(fit['people'])} people).",
            "The arrows' directions are assumed. Their sizes are associations, and do not show what causes what.",
        ),
        Verbatim(result.model),
        prose(_fit(fit), "Paths are tested with Holm's correction." * bool((table["op"] == "~").any())),
        *bullets(_findings(result)),
        Figure(
            "paths",
            f"The path model, with standardised estimates. * {P} < .05, ** {P} < .01, *** {P} < .001; paths "
            "have Holm's correction, and covariances have none.",
            "A diagram of the variables, joined by arrows. The table below has the estimates.",
            result.plot,
        ),
        _parameters(table, problem=False),
    ]
    data |= {"path_fit": result.fit, "path_r2": result.r2}
    if len(result.modifications):
        data["modification_indices"] = result.modifications
        values = {"Index": column("mi"), "Clustered": column("mi_clustered"), "Expected change": column("epc", _three)}
        caption = "The parameters that would most improve the fit."
        note = "A model that is changed to follow these needs new data to confirm it."
        top = result.modifications[:10]
        blocks.append(show_table("modification_indices", top, caption, {"Parameter": _relation}, values, note))
    method = (
        f"The path model was specified as in lavaan (Rosseel, 2012) and fitted by {result.method}"
        f"{' (Muthén, 1984)' if 'polychoric' in result.method else ''}, with errors clustered by person and the "
        "small-sample correction of Bell and McCaffrey (2002)."
    )
    if (table["op"] == ":=").any():
        method += " Defined effects have Monte Carlo intervals (Preacher & Selig, 2012)."
    return Section("paths", "Path model", blocks, data, method)
