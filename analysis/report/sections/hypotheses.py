"""The declared hypotheses, each with its estimate, interval and verdict."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from analysis.figures.measures import predictor_label
from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Section, bold
from analysis.report.glossary import Glossary, glossary
from analysis.report.sections.contrasts import generality
from analysis.report.sections.differences import FIXED_ORDER, ratio
from analysis.report.sections.effects import DF, F, both_df, f_test, simple_effect_sentences
from analysis.report.sections.headline import MEANS, means_figure, scale_of, show_mean
from analysis.report.wording import (
    NOTHING,
    P_HOLM,
    P,
    bullets,
    column,
    interval,
    name,
    names,
    number,
    p_is,
    p_value,
    prose,
    row_decimals,
    show_table,
)
from analysis.stats.analyses.contrasts import Contrasts
from analysis.stats.analyses.hypotheses import Hypotheses
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.model.grid import TermContrasts
from analysis.stats.model.questions import conditions_named
from analysis.study import spec
from analysis.study.model import Study

_RATIOS = {"binary": "odds ratio", "count": "ratio of the means", "duration": "ratio of the times"}
_LINKS = {"binary": (special.logit, special.expit), "count": (np.log, np.exp), "duration": (np.log, np.exp)}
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


def _means_of_sides(row: Any, hypothesis: spec.Hypothesis, study: Study, compared: Contrasts | None) -> str:
    """The model's mean on each side of a comparison, as a sentence. It is empty for any other hypothesis."""
    measure = study.measures.get(hypothesis.measure or "")
    if not measure or not compared or not hypothesis.higher:
        return ""
    means = compared.means[compared.means["measure"] == measure.name].set_index("condition")["mean"]
    link, inverse = _LINKS.get(measure.kind, (np.asarray, np.asarray))
    sides = (hypothesis.higher, hypothesis.lower)
    higher, lower = (link(means.reindex(conditions_named(study, measure.name, side))).mean() for side in sides)
    if not np.isclose(higher - lower, row.estimate):
        return ""  # empty cells have left only some of the conditions to compare
    first, second = (
        f"{show_mean(measure, float(inverse(mean)))} for {glossary(study).levels(side)}"
        for mean, side in zip((higher, lower), sides, strict=True)
    )
    scale = f" ({scale_of(measure)})" if scale_of(measure) else ""
    return f"The {MEANS.get(measure.kind, 'mean')}s{scale} were {first} and {second}."


def _pattern(hypothesis: spec.Hypothesis, compared: Contrasts | None, words: Glossary) -> str:
    """What an interaction consists of: one factor's differences at each level of the others."""
    if not compared or not hypothesis.effect:
        return ""
    factors = {part.strip() for part in hypothesis.effect.split(":")}
    for term in compared.effects[compared.effects["claimed"]].itertuples():
        if term.measure == hypothesis.measure and set(term.term.split(":")) == factors:
            return " ".join(simple_effect_sentences(term, compared, words))
    return ""


def _sentence(row: Any, result: Hypotheses, study: Study, compared: Contrasts | None) -> str:
    words = glossary(study)
    hypothesis = result.declared[row.name]
    term = result.terms.get(row.name)
    scope = f" for {term.part}, which is all that empty cells leave to test" if term and term.part else ""
    prediction = _prediction(hypothesis, result.paths.get(row.name), words)
    opening = f"{bold(row.name)}, that {prediction}, was {bold(_verdict(row))}{scope}."
    if np.isnan(row.p):
        return cite(opening, "table:hypotheses")
    p = f"Holm {p_is(row.p_holm)}" if len(result.table) > 1 else p_is(row.p)
    means = _means_of_sides(row, hypothesis, study, compared)
    sentences = [
        opening,
        cite(means, "table:adjusted_means"),
        cite(f"{_size(row, hypothesis, term, words)}, {p}.", "table:hypotheses"),
        cite(_pattern(hypothesis, compared, words) if row.supported else "", "table:simple_effects"),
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


def hypotheses_section(result: Hypotheses, study: Study, compared: Contrasts | None) -> Section:
    table = result.table
    several = len(table) > 1
    tests = (
        "The tests are two-sided, with Holm's correction over these hypotheses alone."
        if several
        else "The test is two-sided."
    )
    values = {
        "Estimate": column("estimate", lambda value: number(value, 3)),
        "95% CI": lambda row: interval(row, lambda limit: number(limit, 3)),
    }
    note = "The intervals are not corrected for the number of hypotheses."
    if table["ratio"].notna().any():
        values["Ratio"] = lambda row: ratio(row.estimate) if np.isfinite(row.ratio) else NOTHING
        note += " Where there is a ratio, the estimate is its logarithm."
    if (table["estimate"].isna() & table["f"].notna()).any():
        values |= {F: column("f"), DF: both_df}
    values |= {P: column("p", p_value), P_HOLM: column("p_holm", p_value), "Verdict": _verdict}
    sentences = [_sentence(row, result, study, compared) for row in table.itertuples()]
    means = _means_figure(result, study, compared)
    blocks: list[Block] = [*bullets(sentences), *means]
    if table["ci_low"].notna().any():
        verdicts = "; ".join(f"{row.name} was {_verdict(row)}" for row in table.itertuples())
        caption = "Each estimate on its own scale, with its 95% interval. A filled dot marks a supported hypothesis."
        estimated = replace(result, table=table.dropna(subset="ci_low"))
        if len(estimated.table) < len(table):
            caption += " A hypothesis without a single estimate is only in the table."
        blocks.append(Figure("hypotheses", caption, f"{verdicts}.", estimated.plot))
    blocks += [
        prose(
            cite("Comparisons of conditions rest on the model's means.", "figure:headline") if means else "",
            cite(tests, "figure:hypotheses"),
            "A hypothesis that is not supported may still be true." if (table["p_holm"] >= ALPHA).any() else "",
            generality(study),
            glossary(study).note_on_reversed,
            FIXED_ORDER if result.fixed_order else "",
            _FIXED_SIDES if result.fixed_sides else "",
            *result.notes,
        ),
        show_table("hypotheses", table, "The declared hypotheses.", {"Hypothesis": "name"}, values, note),
    ]
    method = "The declared hypotheses were tested two-sided, as one family with Holm's correction (Holm, 1979)."
    left_out = [f"hypotheses: {reason}" for reason in result.left_out]
    return Section("hypotheses", "Hypotheses", blocks, {"hypotheses": table}, method, left_out)
