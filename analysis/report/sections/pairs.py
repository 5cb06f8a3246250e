"""Which pairs of conditions and of groups differ, and which are equivalent."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import count
from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Heading
from analysis.report.glossary import Glossary
from analysis.report.sections.differences import described, leading_differences
from analysis.report.sections.effects import DF, F, both_df, difference_cells, difference_note, f_test
from analysis.report.sections.headline import mean_interval, show_mean
from analysis.report.wording import (
    P_HOLM,
    N,
    P,
    bounded,
    bullets,
    column,
    fitting,
    name,
    names,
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


def _verdict(test: Any, pairs: pd.DataFrame, words: Glossary, several: bool) -> str:
    """One measure's result. `several` says whether other measures were tested too."""
    if np.isnan(test.p):
        return f"{words.on(test.measure)}, no difference could be tested."
    planned = pairs["p_planned"].notna().any()
    p = f"Holm {p_is(test.p_holm)}" if several and not planned else p_is(test.p)
    statistic = f_test(test) if np.isfinite(test.f) else "range test"
    opening = f"{words.on(test.measure)} ({statistic}, {p})"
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


def _omnibus_table(omnibus: pd.DataFrame) -> Block:
    values = {
        F: column("f"),
        DF: both_df,
        P: column("p", p_value),
        P_HOLM: column("p_holm", p_value),
    }
    note = "omnibus.csv also has the tests under each model's own assumptions, as R prints them."
    if omnibus["icc"].notna().any():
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
    values = {
        "Mean": lambda row: show_mean(words.measures[row.measure], row.mean),
        "95% CI": lambda row: mean_interval(words.measures[row.measure], row),
    }
    keys = {"Measure": column("measure", words.label), "Condition": column("condition", str)}
    caption = "The adjusted means, from which the differences come."
    return [
        prose(cite(sentence, "table:adjusted_means")),
        show_table("adjusted_means", result.means, caption, keys, values),
    ]


def _pair_figure_and_table(result: Contrasts, words: Glossary) -> list[Block]:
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


def pair_blocks(result: Contrasts, study: Study, words: Glossary) -> list[Block]:
    """The rule for a claim, a verdict on each measure that its terms do not cover, and the tables behind those."""
    several = result.omnibus["p"].count() > 1
    pairs = result.table[~result.table["by_terms"]]
    tests = result.omnibus[result.omnibus["measure"].isin(pairs["measure"])]
    verdicts = [_verdict(test, pairs[pairs["measure"] == test.measure], words, several) for test in tests.itertuples()]
    return [
        prose(_pair_rule(result, study, words)),
        *bullets(verdicts, see=["table:omnibus", "table:contrasts"]),
        _omnibus_table(result.omnibus),
        *_adjusted_means(result, words),
        *_pair_figure_and_table(result, words),
    ]


def group_blocks(groups: pd.DataFrame, words: Glossary) -> list[Block]:
    note = (
        f"Each group is the mean of its conditions. {P} has Holm's correction within each measure, and the "
        f"sentences above also correct over the measures. {difference_note(groups)}"
    )
    caption = "Differences between groups of conditions."
    return [
        prose(cite(" ".join(_group_verdicts(groups, words)), "table:groups")),
        show_table("groups", groups, caption, _PAIR, difference_cells(groups), note),
    ]


def _equivalent_pairs(equivalent: pd.DataFrame, margin: str) -> str:
    pairs = [f"{name(row.a)} with {name(row.b)} on {name(row.measure)}" for row in equivalent.itertuples()]
    if not pairs:
        return f"No pair was shown to be equivalent within {margin}."
    return (
        f"After Holm's correction within each measure, {count(len(pairs), 'pair was', 'pairs were')} "
        f"equivalent within {margin}: {series(pairs, fitting(pairs, 8, 45))}."
    )


def equivalence_blocks(result: Contrasts) -> Iterator[Block]:
    table = pd.concat([result.table, result.groups], ignore_index=True)
    table = table[table["p_equivalent"].notna()]
    equivalent = table[table["p_equivalent_holm"] < ALPHA]
    margin = points(result.margin or 0)
    yield Heading("No worse than")
    yield prose(
        _equivalent_pairs(equivalent, margin),
        "An equivalent pair that also differs does so by less than the margin." if equivalent["claimed"].any() else "",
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
