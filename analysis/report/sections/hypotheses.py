"""The declared hypotheses, each with its estimate, interval and verdict."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.figures.measures import predictor_label
from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Section, Table, bold
from analysis.report.glossary import Glossary, glossary
from analysis.report.sections.differences import FIXED_ORDER, note_on_extremes, on_log_scale, ratio
from analysis.report.sections.effects import DF, F, both_df, f_test, simple_effect_sentences
from analysis.report.sections.generality import generality
from analysis.report.sections.headline import MEANS, means_figure, scale_of, show_mean
from analysis.report.wording import (
    NOTHING,
    P_HOLM,
    Cell,
    P,
    bullets,
    column,
    fixed,
    interval,
    name,
    names,
    number,
    p_is,
    p_value,
    prose,
    row_decimals,
    series,
    show_table,
)
from analysis.stats.analyses.contrasts import Contrasts
from analysis.stats.analyses.hypotheses import Hypotheses, side_means
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.model.grid import TermContrasts
from analysis.study import spec
from analysis.study.model import Study

_RATIOS = {"binary": "odds ratio", "count": "ratio of the means", "duration": "ratio of the times"}
_FIXED_SIDES = (
    "Some options were always, or almost always, shown on the same side, so a preference between them may be one for "
    "that side."
)
_PREDICTIONS = {
    "rating": "{higher} is rated above {lower} on {measure}",
    "number": "{measure} is higher for {higher} than for {lower}",
    "binary": "the rate of {measure} is higher for {higher} than for {lower}",
    "count": "the count of {measure} is higher for {higher} than for {lower}",
    "duration": "{higher} takes longer than {lower} ({measure})",
    "choice": "{higher} is preferred to {lower} in {measure}",
}


def _kind(hypothesis: spec.Hypothesis, words: Glossary) -> str:
    if hypothesis.path:
        return "path"
    return words.kind(str(hypothesis.measure)) if hypothesis.measure in words.measures else "choice"


def _path_name(declared: str, path: Any, words: Glossary) -> str:
    """`path` is the row in the table of paths, if the model could be fitted."""
    if path is None:
        return f"the path {name(declared)}"
    if path.op == ":=":
        return f"the effect {name(path.lhs)} (defined as {name(path.rhs)})"
    return f"the path from {name(predictor_label(path, words.labels))} to {words.name(path.lhs)}"


def _prediction(hypothesis: spec.Hypothesis, path: Any, words: Glossary) -> str:
    if hypothesis.path:
        return f"{_path_name(hypothesis.path, path, words)} is {hypothesis.sign or 'not zero'}"
    measure = words.name(str(hypothesis.measure))
    if hypothesis.effect:
        first, *others = (part.strip() for part in hypothesis.effect.split(":"))
        if others:
            return f"the effect of {name(first)} on {measure} depends on {names(others)}"
        return f"{name(first)} affects {measure}"
    template = _PREDICTIONS[_kind(hypothesis, words)]
    return template.format(higher=words.side(hypothesis.higher), lower=words.side(hypothesis.lower), measure=measure)


def _verdict(row: Any) -> str:
    if np.isnan(row.p):
        return "not tested"
    if row.supported:
        return "supported"
    return "contradicted" if row.p_holm < ALPHA else "not supported"


def _contrast_name(term: TermContrasts | None, ratio_name: str | None) -> str:
    """What an estimate is of. `ratio_name` is None for a difference."""
    if term is None:
        return f"The {ratio_name or 'difference'}"
    pairs = [[name(level) for level in axis.levels] for axis in term.axes]
    if len(pairs) > 1:
        contrast = " × ".join(f"({first} − {second})" for first, second in pairs)
        return f"The interaction contrast {contrast}{', as a ratio,' if ratio_name else ''}"
    first, second = pairs[0]
    return f"The {ratio_name} of {first} to {second}" if ratio_name else f"The difference {first} − {second}"


def _size(row: Any, hypothesis: spec.Hypothesis, term: TermContrasts | None, words: Glossary) -> str:
    kind = _kind(hypothesis, words)
    if np.isnan(row.estimate):
        return f"The joint test gave {f_test(row)}"
    if kind == "path":
        return f"The estimate was {number(row.estimate, 3)}, 95% CI {interval(row, lambda limit: number(limit, 3))}"
    if np.isfinite(row.ratio):
        what = _contrast_name(term, _RATIOS.get(kind, "odds ratio"))
        return f"{what} was {ratio(row.estimate)}, 95% CI {interval(row, ratio)}"
    amount = words.amount(str(hypothesis.measure), row.estimate, row_decimals(row))
    return f"{_contrast_name(term, None)} was {amount}, 95% CI {interval(row)}"


def _side_name(row: Any, result: Hypotheses, words: Glossary) -> str:
    """What a row of `side_means` is the mean of."""
    hypothesis = result.declared[row.name]
    return words.levels(hypothesis.higher if row.side == "higher" else hypothesis.lower)


def _means_sentence(sides: pd.DataFrame, result: Hypotheses, words: Glossary) -> str:
    """The model's mean on each side of one comparison. It is empty for any other hypothesis."""
    if sides.empty:
        return ""
    measure = words.measures[sides["measure"].iloc[0]]
    means = series(f"{show_mean(measure, row.mean)} for {_side_name(row, result, words)}" for row in sides.itertuples())
    scale = f" ({scale_of(measure)})" if scale_of(measure) else ""
    return f"The {MEANS.get(measure.kind, 'mean')}s{scale} were {means}."


def _means_table(sides: pd.DataFrame, result: Hypotheses, words: Glossary) -> Table:
    keys = {
        "Hypothesis": column("name", str),
        "Measure": column("measure", words.label),
        "Side": lambda row: _side_name(row, result, words),
    }
    values = {"Mean": lambda row: show_mean(words.measures[row.measure], row.mean)}
    note = "A side of several conditions gives each the same weight."
    if any(on_log_scale(measure, words) for measure in sides["measure"]):
        note += " Rates are averaged as log odds, and counts and durations as logarithms."
    return show_table("hypothesis_means", sides, "The model's mean on each side of a comparison.", keys, values, note)


def _note_on_checks(row: Any, path: Any) -> str:
    """Why a path's p can be larger than its interval suggests. `path` is its row in the table of paths, if any."""
    if path is None or p_value(path.p) == p_value(row.p):
        return ""
    return (
        f"The interval is for the model as written. The {P} value also covers any second fit with the design held "
        "equal and any test on ranks, so it is larger than the interval suggests."
    )


def _pattern(hypothesis: spec.Hypothesis, compared: Contrasts | None, words: Glossary) -> str:
    """What an interaction consists of: one factor's differences at each level of the others."""
    if not compared or not hypothesis.effect:
        return ""
    factors = {part.strip() for part in hypothesis.effect.split(":")}
    for term in compared.effects[compared.effects["claimed"]].itertuples():
        if term.measure == hypothesis.measure and set(term.term.split(":")) == factors:
            return " ".join(simple_effect_sentences(term, compared, words))
    return ""


def _sentence(row: Any, result: Hypotheses, sides: pd.DataFrame, compared: Contrasts | None, words: Glossary) -> str:
    hypothesis = result.declared[row.name]
    term = result.terms.get(row.name)
    scope = f" for {term.part}, which is all that empty cells leave to test" if term and term.part else ""
    prediction = _prediction(hypothesis, result.paths.get(row.name), words)
    opening = f"{bold(row.name)}, that {prediction}, was {bold(_verdict(row))}{scope}."
    if np.isnan(row.p):
        return cite(opening, "table:hypotheses")
    p = f"Holm {p_is(row.p_holm)}" if len(result.table) > 1 else p_is(row.p)
    means = _means_sentence(sides[sides["name"] == row.name], result, words)
    sentences = [
        opening,
        cite(means, "table:hypothesis_means"),
        cite(f"{_size(row, hypothesis, term, words)}, {p}.", "table:hypotheses"),
        _note_on_checks(row, result.paths.get(row.name)),
        cite(_pattern(hypothesis, compared, words) if row.supported else "", "table:simple_effects"),
        note_on_extremes(hypothesis.measure, compared, words) if compared and hypothesis.measure else "",
    ]
    return " ".join(filter(None, sentences))


def _means_figure(result: Hypotheses, study: Study, compared: Contrasts | None) -> list[Block]:
    """The means on the goal if a hypothesis is about it, and else on the first hypothesis's measure."""
    declared = [own.measure for own in result.declared.values() if compared and own.measure in compared.models]
    if not compared or not declared:
        return []
    measure = study.measures[study.goal if study.goal in declared else str(declared[0])]
    means = compared.means[compared.means["measure"] == measure.name].dropna(subset="mean")
    return [means_figure(measure, means, [], glossary(study))] if len(means) else []


def _estimates_figure(result: Hypotheses) -> list[Block]:
    estimated = replace(result, table=result.table.dropna(subset="ci_low"))
    if estimated.table.empty:
        return []
    verdicts = "; ".join(f"{row.name} was {_verdict(row)}" for row in result.table.itertuples())
    caption = "Each estimate on its own scale, with its 95% interval. A filled dot marks a supported hypothesis."
    if len(estimated.table) < len(result.table):
        caption += " A hypothesis without a single estimate is only in the table."
    return [Figure("hypotheses", caption, f"{verdicts}.", estimated.plot)]


def _tests_table(result: Hypotheses) -> Table:
    """Its numbers have the decimals that the sentences give them."""

    def shown(row: Any, value: float) -> str:
        return number(value, 3) if result.declared[row.name].path else fixed(value, row_decimals(row))

    def ratio_with_interval(row: Any) -> str:
        if not np.isfinite(row.ratio):
            return NOTHING
        return f"{ratio(row.estimate)} {interval(row, ratio)}" if np.isfinite(row.ci_low) else ratio(row.estimate)

    table = result.table
    values: dict[str, Cell] = {
        "Estimate": lambda row: shown(row, row.estimate),
        "95% CI": lambda row: interval(row, partial(shown, row)),
    }
    note = "The intervals are not corrected for the number of hypotheses."
    if table["ratio"].notna().any():
        values["Ratio [95% CI]"] = ratio_with_interval
        note += " Where there is a ratio, the estimate is its logarithm."
    if (table["estimate"].isna() & table["f"].notna()).any():
        values[F] = column("f")
        values[DF] = lambda row: both_df(row) if np.isfinite(row.f) else NOTHING
    values |= {P: column("p", p_value), P_HOLM: column("p_holm", p_value), "Verdict": _verdict}
    return show_table("hypotheses", table, "The declared hypotheses.", {"Hypothesis": "name"}, values, note)


def hypotheses_section(result: Hypotheses, study: Study, compared: Contrasts | None) -> Section:
    table = result.table
    words = glossary(study)
    sides = side_means(study, result, compared) if compared else pd.DataFrame(columns=["name"])
    tests = "The test is two-sided."
    if len(table) > 1:
        tests = "The tests are two-sided, with Holm's correction over these hypotheses alone."
    means = _means_figure(result, study, compared)
    blocks: list[Block] = [
        *bullets(_sentence(row, result, sides, compared, words) for row in table.itertuples()),
        *means,
        *_estimates_figure(result),
        prose(
            cite("Comparisons of conditions rest on the model's means.", "figure:headline") if means else "",
            cite(tests, "figure:hypotheses"),
            "A hypothesis that is not supported may still be true." if (table["p_holm"] >= ALPHA).any() else "",
            generality(study),
            words.note_on_reversed,
            FIXED_ORDER if result.fixed_order else "",
            _FIXED_SIDES if result.fixed_sides else "",
            *result.notes,
        ),
        _tests_table(result),
    ]
    data = {"hypotheses": table}
    if len(sides):
        blocks.append(_means_table(sides, result, words))
        data["hypothesis_means"] = sides
    method = "The declared hypotheses were tested two-sided, as one family with Holm's correction (Holm, 1979)."
    left_out = [f"hypotheses: {reason}" for reason in result.left_out]
    return Section("hypotheses", "Hypotheses", blocks, data, method, left_out)
