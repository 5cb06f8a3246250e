"""Which conditions differ: the models, their pairs and groups, and the classical tests beside them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.figures.measures import goal_rows_first
from analysis.report.document import Block, Heading, Section
from analysis.report.glossary import Glossary, glossary
from analysis.report.order import goal_first
from analysis.report.sections.contrast_methods import contrast_libraries, contrast_method, models_in_words
from analysis.report.sections.differences import FIXED_ORDER
from analysis.report.sections.effects import DF, effect_blocks
from analysis.report.sections.generality import generality
from analysis.report.sections.pairs import equivalence_blocks, group_blocks, pair_blocks
from analysis.report.wording import P, bounded, column, degrees, number, p_value, prose, series, show_table
from analysis.stats.analyses.contrasts import Contrasts
from analysis.study.model import Study

_BESIDE_HYPOTHESES = (
    "The verdict on a declared hypothesis is the one in its own section, which corrects for fewer tests than this one. "
    "Whatever else is said here is exploratory."
)


def _classical_df(test: Any) -> str:
    """A chi-square test has only the first."""
    return ", ".join(degrees(df) for df in (test.df1, test.df2) if np.isfinite(df))


def _classical_table(tests: pd.DataFrame) -> Block:
    corrected = tests["p_corrected"].notna().any()
    values = {"Statistic": column("statistic"), DF: _classical_df, P: column("p", p_value)}
    if corrected:
        values[f"Corrected {P}"] = column("p_corrected", p_value)
    values["Effect"] = column("effect_size", bounded)
    effects = series(f"{row.effect} ({row.test})" for row in tests.drop_duplicates("test").itertuples())
    note = f"The effect is {effects}."
    if corrected:
        note += " The correction is Greenhouse and Geisser's."
    note += " These tests are not adjusted for position, for covariates or for the number of measures."
    caption = "The classical tests of any difference between the conditions."
    return show_table("classical", tests, caption, {"Measure": "measure", "Test": "test"}, values, note)


def _variance_table(variances: pd.DataFrame) -> Block:
    values = {"Variance": column("variance", lambda variance: number(variance, 3))}
    note = (
        "Each source is a random effect. Between people, each group has a variance of its own, and their mean is shown."
    )
    caption = "Variance components of the models with stimuli."
    return show_table("variances", variances, caption, {"Measure": "measure", "Source": "source"}, values, note)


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


def _further_blocks(result: Contrasts, classical: pd.DataFrame | None, goal: str, words: Glossary) -> list[Block]:
    blocks = []
    if len(result.groups):
        blocks += group_blocks(result.groups, words)
    if len(result.variances):
        blocks.append(_variance_table(result.variances))
    if classical is not None:
        blocks.append(_classical_table(goal_rows_first(classical, goal)))
    return blocks


def contrasts_section(
    result: Contrasts, study: Study, classical: pd.DataFrame | None = None, no_classical: Sequence[str] = ()
) -> Section:
    """`no_classical` says which measures have no classical test, and why."""
    data = _data(result)
    if classical is not None:
        data["classical"] = classical
    result = goal_first(result, study.goal)
    words = glossary(study)
    factorial = len(study.factors) > 1
    opening = prose(
        models_in_words(result, words),
        generality(study),
        _BESIDE_HYPOTHESES if study.settings.hypotheses else "",
        FIXED_ORDER if result.fixed_order else "",
    )
    on_pairs = pair_blocks(result, study, words)
    on_terms = effect_blocks(result, words, len(study.factors))
    further = _further_blocks(result, classical, study.goal, words)

    blocks: list[Block] = [opening, *map(prose, result.notes)]
    if factorial:
        blocks += [*on_terms, Heading("Pairs of conditions"), *on_pairs]
    else:
        blocks += [*on_pairs, *on_terms]
    if further and on_terms:
        blocks.append(Heading("Further tables"))
    blocks += further
    if result.margin:
        blocks += equivalence_blocks(result)
    return Section(
        "contrasts",
        "Differences between conditions",
        blocks,
        data,
        method=contrast_method(result, words, factorial),
        left_out=[f"contrasts: {reason}" for reason in (*result.left_out, *no_classical)],
        libraries=contrast_libraries(result, classical),
    )
