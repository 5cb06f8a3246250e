"""Which conditions differ: the models, their pairs and groups, and the classical tests beside them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import count
from analysis.figures.measures import goal_rows_first
from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Heading, Section
from analysis.report.glossary import Glossary, glossary
from analysis.report.order import goal_first
from analysis.report.sections.differences import FIXED_ORDER, described, leading_differences
from analysis.report.sections.effects import DF, F, both_df, difference_cells, difference_note, effect_blocks, f_test
from analysis.report.wording import (
    P_HOLM,
    N,
    P,
    bounded,
    bullets,
    column,
    decimals,
    degrees,
    fitting,
    fixed,
    interval,
    name,
    names,
    number,
    p_is,
    p_value,
    points,
    prose,
    series,
    show_table,
    whole,
)
from analysis.stats.analyses.contrasts import Contrasts
from analysis.stats.analyses.pair_claims import wins
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.study.model import Study

_PAIR = {"Measure": "measure", "A": "a", "B": "b"}
_BESIDE_HYPOTHESES = (
    "The verdict on a declared hypothesis is the one in its own section, which corrects for fewer tests than this one. "
    "Whatever else is said here is exploratory."
)


def _generality_with_stimuli(study: Study, number: int) -> str:
    """An answer that was given once belongs to no stimulus, so its error cannot allow for them."""
    stimuli = count(number, "stimulus", "stimuli")
    once = [name for name, measure in study.measures.items() if measure.per_person]
    if len(once) == len(study.measures):
        return f"The claims generalise over people, and hold for these {stimuli} only."
    sentence = f"The {stimuli} are treated as a sample, so the claims generalise over stimuli as well as over people."
    if once:
        sentence += f" Claims on what was asked once ({glossary(study).names(once)}) hold for these stimuli only."
    return sentence


def generality(study: Study) -> str:
    """What the comparisons hold for, where several ratings per condition leave that open."""
    if study.stimulus is not None:
        return _generality_with_stimuli(study, len(study.stimulus.levels))
    trials = (np.diff(study.person) == 0) & (np.diff(study.condition) == 0)
    if 2 * len(np.unique(study.person[1:][trials])) < len(study.participants):
        return ""
    return (
        "The claims generalise over people. If people shared a few stimuli, they hold for those stimuli only; "
        "declare `stimulus` to generalise over them too."
    )


def _verdict(test: Any, pairs: pd.DataFrame, words: Glossary, several: bool) -> str:
    """One measure's result. `several` says whether other measures were tested too."""
    if np.isnan(test.p):
        return f"{words.on(test.measure)}, no difference could be tested."
    planned = pairs["p_planned"].notna().any()
    p = f"Holm {p_is(test.p_holm)}" if several and not planned else p_is(test.p)
    opening = f"{words.on(test.measure)} ({f_test(test) if np.isfinite(test.f) else 'range test'}, {p})"
    if pairs["claimed"].any():
        return f"{opening}, {described(wins(pairs), words)}."
    if test.p_holm < ALPHA or (planned and test.p < ALPHA):
        return f"{opening}, the conditions differed, but no single pair did so clearly."
    if test.p < ALPHA or (pairs["p_unadjusted"] < ALPHA).any():
        return f"{opening}, no pair survived the correction for all comparisons."
    return f"{opening}, there was no evidence that any one pair of conditions differs."


def _group_verdicts(groups: pd.DataFrame, words: Glossary) -> Iterator[str]:
    won = wins(groups)
    won["kind"] = [words.measures[measure].kind for measure in won["measure"]]
    for (higher, lower, _), rows in won.groupby(["higher", "lower", "kind"], sort=False):
        clause = words.exceeded(rows["measure"].iloc[0], f"The group {name(higher)}", f"the group {name(lower)}")
        yield f"{clause} on {words.names(list(rows['measure']))}."
    tested = groups["measure"][groups["p"].notna()].unique()
    rest = [measure for measure in tested if measure not in set(won["measure"])]
    if rest:
        yield f"No difference between the groups survived the correction on {words.names(rest, link='or')}."


def _equivalence(result: Contrasts) -> Iterator[Block]:
    table = pd.concat([result.table, result.groups], ignore_index=True)
    table = table[table["p_equivalent"].notna()]
    same = table[table["p_equivalent_holm"] < ALPHA]
    pairs = [f"{name(row.a)} with {name(row.b)} on {name(row.measure)}" for row in same.itertuples()]
    margin = points(result.margin or 0)
    yield Heading("No worse than")
    yield prose(
        f"After Holm's correction within each measure, {count(len(pairs), 'pair was', 'pairs were')} "
        f"equivalent within {margin}: "
        f"{series(pairs, fitting(pairs, 8, 45))}."
        if pairs
        else f"No pair was shown to be equivalent within {margin}.",
        "An equivalent pair that also differs does so by less than the margin." if same["claimed"].any() else "",
    )
    tests = {"A no worse": "p_a_no_worse", "B no worse": "p_b_no_worse", "Equivalent (Holm)": "p_equivalent_holm"}
    yield show_table(
        "equivalence",
        table,
        f"One-sided tests against a margin of {margin}, as {P} values.",
        _PAIR,
        {"A − B": column("estimate"), **{title: column(key, p_value) for title, key in tests.items()}},
        "The one-sided tests are not adjusted, so they serve for a pair that was chosen in advance.",
    )


def _classical(tests: pd.DataFrame) -> Block:
    corrected = bool(tests["p_corrected"].notna().any())
    values = {
        "Statistic": column("statistic"),
        DF: lambda row: ", ".join(degrees(df) for df in (row.df1, row.df2) if np.isfinite(df)),
        P: column("p", p_value),
        **({f"Corrected {P}": column("p_corrected", p_value)} if corrected else {}),
        "Effect": column("effect_size", bounded),
    }
    effects = series(
        f"{effect} ({test})" for test, effect in dict(zip(tests["test"], tests["effect"], strict=True)).items()
    )
    note = f"The effect is {effects}."
    if corrected:
        note += " The correction is Greenhouse and Geisser's."
    note += " These tests are not adjusted for position, for covariates or for the number of measures."
    caption = "The classical tests of any difference between the conditions."
    return show_table("classical", tests, caption, {"Measure": "measure", "Test": "test"}, values, note)


def _omnibus_table(omnibus: pd.DataFrame, mixed: bool) -> Block:
    values = {
        F: column("f"),
        DF: both_df,
        P: column("p", p_value),
        P_HOLM: column("p_holm", p_value),
    }
    note = "omnibus.csv also has the tests under each model's own assumptions, as R prints them."
    if mixed:
        values["ICC"] = column("icc", bounded)
        note += " ICC is the share of the variance that lies between people."
    values[N] = column("n", whole)
    caption = "Tests of any difference between the conditions."
    return show_table("omnibus", omnibus, caption, {"Measure": "measure"}, values, note)


def _adjusted_means(result: Contrasts, words: Glossary) -> list[Block]:
    held_equal = f", at the average {names(result.covariates)}" if result.covariates else ""
    sentence = f"The differences are those between the model's means{held_equal}."
    if result.table["ratio"].notna().any():
        sentence += " For a binary measure, a count or a duration, they are taken on the scale of the logarithm."
    values = {"Mean": lambda row: fixed(row.mean, decimals(abs(row.mean))), "95% CI": interval}
    keys = {"Measure": column("measure", words.label), "Condition": column("condition", str)}
    caption = "The adjusted means, from which the differences come."
    return [
        prose(cite(sentence, "table:adjusted_means")),
        show_table("adjusted_means", result.means, caption, keys, values),
    ]


def _pair_blocks(result: Contrasts, words: Glossary) -> list[Block]:
    caption = "Differences between conditions, with Tukey's intervals. A filled dot marks a pair that differs."
    if result.margin:
        caption += " The grey band is the margin of equivalence."
    differing = int(result.table["claimed"].sum())
    verdict = f"Of {count(len(result.table), 'pair')} of conditions, {differing:,} differed."
    if len(result.table) == 1:
        verdict = "The two conditions differed." if differing else "No difference was established between the two."
    note = f"Intervals and {P} have Tukey's adjustment within each measure. {difference_note(result.table)}"
    table_caption = "Differences between pairs of conditions."
    values = difference_cells(result.table)
    if result.table["p_planned"].notna().any():
        values[f"Planned {P}"] = column("p_planned", p_value)
        note += f" The planned {P} has Holm's correction over the goal's tests."
    return [
        prose(cite(verdict, "figure:contrasts", "table:contrasts")),
        Figure("contrasts", caption, f"{verdict} {leading_differences(result.table, words)}".strip(), result.plot),
        show_table("contrasts", result.table, table_caption, _PAIR, values, note),
    ]


def _group_blocks(groups: pd.DataFrame, words: Glossary) -> list[Block]:
    note = (
        f"Each group is the mean of its conditions. {P} has Holm's correction within each measure, and the "
        f"sentences above also correct over the measures. {difference_note(groups)}"
    )
    caption = "Differences between groups of conditions."
    return [
        prose(cite(" ".join(_group_verdicts(groups, words)), "table:groups")),
        show_table("groups", groups, caption, _PAIR, difference_cells(groups), note),
    ]


def _variance_table(variances: pd.DataFrame) -> Block:
    values = {"Variance": column("variance", lambda variance: number(variance, 3))}
    note = (
        "Each source is a random effect. Between people, each group has a variance of its own, and their mean is shown."
    )
    caption = "Variance components of the models with stimuli."
    return show_table("variances", variances, caption, {"Measure": "measure", "Source": "source"}, values, note)


def _models(result: Contrasts, words: Glossary) -> str:
    """Which model served which measures."""
    measures_of: dict[str, list[str]] = {}
    for measure, model in result.models.items():
        measures_of.setdefault(model, []).append(measure)
    sentences = [
        f"Conditions were compared on {words.names(measures)} by {model}." for model, measures in measures_of.items()
    ]
    if len(measures_of) == 1:
        sentences = [f"Conditions were compared on each measure by {next(iter(measures_of))}."]
    if result.covariates:
        itself = ", but no measure for itself" if set(result.covariates) & set(result.models) else ""
        sentences.append(f"The comparisons were adjusted for {names(result.covariates)}{itself}.")
    return " ".join(sentences)


def _method(result: Contrasts, words: Glossary, factorial: bool) -> str:
    sentences = [_models(result, words)]
    models = " ".join(result.models.values())
    if "robust" in models:
        sentences.append(
            "Robust errors were CR2, with the degrees of freedom of Bell and McCaffrey (2002) and the approximate "
            "Hotelling test (Pustejovsky & Tipton, 2018)."
        )
    if "by stimulus" in models:
        sentences.append("The two ways of clustering were combined as by Cameron et al. (2011).")
    if len(result.variances):
        sentences.append(
            "Crossed random effects were fitted by REML, with Satterthwaite's degrees of freedom "
            "(Kuznetsova et al., 2017)."
        )
    if factorial:
        sentences.append("Main effects and interactions were type III tests, with Holm's correction (Holm, 1979).")
    sentences.append("All pairs were tested with Tukey's adjustment (Games & Howell, 1976).")
    if result.margin:
        sentences.append(
            f"Equivalence within {points(result.margin)} was tested by two one-sided tests (Schuirmann, 1987)."
        )
    return " ".join(sentences)


def _pair_rule(result: Contrasts, study: Study, words: Glossary) -> str:
    if result.table["by_terms"].all():
        return (
            "A pair of conditions is marked as different if Tukey's test is significant, the test of any difference "
            "survives Holm's correction over the measures, and one of the terms above was found."
        )
    rule = "A pair is said to differ if Tukey's test is significant"
    if result.omnibus["p"].count() > 1:
        rule += ", and its measure's test of any difference survives Holm's correction over the measures."
    else:
        rule += ", and so is the test of any difference."
    if result.table["p_planned"].notna().any():
        rule += (
            f" The comparison on the goal, {words.name(study.goal)}, is the planned one, so there a pair may instead "
            "survive Holm's correction over that measure's own tests."
        )
    return rule


def _data(result: Contrasts) -> dict[str, pd.DataFrame]:
    data = {
        "omnibus": result.omnibus,
        "contrasts": result.table,
        "effects": result.effects,
        "adjusted_means": result.means,
    }
    optional = {
        "main_effects": result.main_effects,
        "simple_effects": result.simple_effects,
        "groups": result.groups,
        "variances": result.variances,
    }
    if result.margin:
        tests = ["p_a_no_worse", "p_b_no_worse", "p_equivalent", "p_equivalent_holm"]
        optional["equivalence"] = pd.concat([result.table, result.groups])[["measure", "a", "b", "estimate", *tests]]
    return data | {name: table for name, table in optional.items() if len(table)}


def contrasts_section(
    result: Contrasts, study: Study, classical: pd.DataFrame | None = None, no_classical: Sequence[str] = ()
) -> Section:
    """`no_classical` says which measures have no classical test, and why."""
    data = _data(result)
    result = goal_first(result, study.goal)
    words = glossary(study)
    factorial = len(study.factors) > 1
    several = result.omnibus["p"].count() > 1
    pairs_of = dict(list(result.table[~result.table["by_terms"]].groupby("measure")))
    tests = result.omnibus[result.omnibus["measure"].isin(pairs_of)]
    verdicts = [_verdict(test, pairs_of[test.measure], words, several) for test in tests.itertuples()]
    pair_blocks = [
        prose(_pair_rule(result, study, words)),
        *bullets(verdicts, see=["table:omnibus", "table:contrasts"]),
        _omnibus_table(result.omnibus, mixed=bool(result.omnibus["icc"].notna().any())),
        *_adjusted_means(result, words),
        *_pair_blocks(result, words),
    ]
    term_blocks = effect_blocks(result, words, len(study.factors))
    blocks: list[Block] = [
        prose(
            _models(result, words),
            generality(study),
            _BESIDE_HYPOTHESES if study.settings.hypotheses else "",
            FIXED_ORDER if result.fixed_order else "",
        ),
        *map(prose, result.notes),
    ]
    blocks += (
        [*term_blocks, Heading("Pairs of conditions"), *pair_blocks] if factorial else [*pair_blocks, *term_blocks]
    )

    further: list[Block] = []
    if len(result.groups):
        further += _group_blocks(result.groups, words)
    if len(result.variances):
        further.append(_variance_table(result.variances))
    if classical is not None:
        data["classical"] = classical
        further.append(_classical(goal_rows_first(classical, study.goal)))
    if further and term_blocks:
        blocks.append(Heading("Further tables"))
    blocks += further
    if result.margin:
        blocks += _equivalence(result)
    left_out = [f"contrasts: {reason}" for reason in (*result.left_out, *no_classical)]
    method = _method(result, words, factorial)
    return Section(
        "contrasts", "Differences between conditions", blocks, data, method, left_out, _libraries(result, data)
    )


def _libraries(result: Contrasts, data: dict[str, pd.DataFrame]) -> list[str]:
    libraries = ["formulaic"]
    if any(result.measures[measure].kind in ("binary", "count") for measure in result.models):
        libraries.append("statsmodels")
    if "classical" in data and data["classical"]["p_corrected"].notna().any():
        libraries.append("pingouin")
    return libraries
