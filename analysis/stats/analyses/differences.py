"""One measure's fitted comparison, and its tables of pairs, groups and means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress

import numpy as np
import pandas as pd

from analysis.errors import InputError, listing, nearest, quote
from analysis.stats.analyses.effects import effect_sizes, mean_columns
from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.glm import extreme_cells
from analysis.stats.estimators.multiplicity import holm
from analysis.stats.model.comparison import Comparison
from analysis.stats.model.fitting import FAMILIES, name_model
from analysis.stats.model.inference import Estimates, estimate_contrasts
from analysis.stats.model.pairwise import PairTests, estimate_where_testable, omnibus_test
from analysis.study.model import Study

Groups = Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False)
class Compared:
    """One measure's design, its fit and the tests of its pairs."""

    design: Comparison
    fit: Fit
    tests: PairTests

    @property
    def at_extreme(self) -> tuple[str, ...]:
        """The conditions whose answers are all zero, or all yes, so that their ratios would be infinite."""
        design = self.design
        if design.kind not in FAMILIES:
            return ()
        return tuple(compress(design.conditions, extreme_cells(design.y, design.cell, FAMILIES[design.kind])))


def check_groups(study: Study, groups: Groups) -> None:
    """Raise an InputError unless the groups are two or more separate sets of the study's conditions."""
    listed = [name for members in groups.values() for name in members]
    for name in listed:
        if name not in study.conditions:
            raise InputError(f"[contrasts] groups: {quote(name)} is not a condition. {nearest(name, study.conditions)}")
    if len(groups) == 1 or len(set(listed)) < len(listed) or not all(groups.values()):
        raise InputError("[contrasts] groups: give at least two groups, with each condition in one at most.")


def _equivalence(differences: Estimates, margin: float) -> dict[str, np.ndarray]:
    """Two one-sided tests (Schuirmann, 1987). Equivalence within the margin needs both."""
    a_no_worse = differences.p_above(-margin)
    b_no_worse = differences.p_below(margin)
    equivalent = np.maximum(a_no_worse, b_no_worse)
    return {
        "p_a_no_worse": a_no_worse,
        "p_b_no_worse": b_no_worse,
        "p_equivalent": equivalent,
        "p_equivalent_holm": holm(equivalent),
    }


def _difference_columns(
    compared: Compared, weights: np.ndarray, differences: Estimates, margin: float | None, lower_is_better: bool
) -> dict[str, np.ndarray]:
    """The columns that pairs and groups share. A margin is in scale points, so it serves for ratings only."""
    kind = compared.design.kind
    model_based = estimate_contrasts(compared.fit.model_based(), weights)
    sizes = effect_sizes(kind, compared.fit, differences.estimate)
    columns = differences.columns()
    columns["d"] = sizes["d"]
    columns["p_unadjusted"] = differences.p
    columns["se_model"] = model_based.se
    columns["df_model"] = model_based.df
    columns["ratio"] = sizes["ratio"]
    if margin:
        advantage = replace(differences, estimate=-differences.estimate) if lower_is_better else differences
        columns |= _equivalence(advantage, margin if kind == "rating" else np.nan)
    return columns


def pair_table(compared: Compared, margin: float | None, lower_is_better: bool) -> pd.DataFrame:
    """One measure's rows of the table of pairs."""
    tests = compared.tests
    interval = tests.interval
    columns = _difference_columns(compared, tests.pairs.weights, tests.differences, margin, lower_is_better)
    columns |= {"ci_low": interval.low, "ci_high": interval.high, "p": tests.p}
    return pd.DataFrame({"measure": compared.design.measure, "a": tests.pairs.a, "b": tests.pairs.b, **columns})


def group_table(compared: Compared, groups: Groups, margin: float | None, lower_is_better: bool) -> pd.DataFrame:
    """A group is the unweighted mean of its conditions."""
    design = compared.design
    weights_of = {}
    testable = {}
    for name, members in groups.items():
        if set(members) <= set(design.conditions):
            indices = [design.conditions.index(member) for member in members]
            weights_of[name] = design.mean_weights[indices].mean(axis=0)
            testable[name] = design.testable[indices].all()
    pairs = list(combinations(weights_of, 2))
    weights = np.array([weights_of[a] - weights_of[b] for a, b in pairs]).reshape(-1, design.x.shape[1])
    both_testable = np.array([testable[a] and testable[b] for a, b in pairs])
    differences = estimate_where_testable(compared.fit, weights, both_testable)
    columns = _difference_columns(compared, weights, differences, margin, lower_is_better)
    columns["p"] = holm(differences.p)
    return pd.DataFrame({"measure": design.measure, "a": [a for a, _ in pairs], "b": [b for _, b in pairs], **columns})


def omnibus_row(compared: Compared) -> dict[str, object]:
    """One measure's test that any conditions differ, robust and by the model's own errors."""
    robust = compared.tests.omnibus
    model_based = omnibus_test(compared.design, compared.fit.model_based())
    variances = compared.fit.variances
    return {
        "measure": compared.design.measure,
        "f": robust.f,
        "df1": robust.df1,
        "df2": robust.df2,
        "p": robust.p,
        "icc": variances["person"] / sum(variances.values()) if "person" in variances else np.nan,
        "n": len(compared.design.rows),
        "people": compared.design.rows.people,
        "f_model": model_based.f,
        "df2_model": model_based.df2,
        "p_model": model_based.p,
    }


def mean_table(compared: Compared) -> pd.DataFrame:
    """The model's mean of one measure in each condition."""
    design = compared.design
    means = estimate_where_testable(compared.fit, design.mean_weights, design.testable)
    return pd.DataFrame({"measure": design.measure, "condition": design.conditions, **mean_columns(design.kind, means)})


def untested_pairs(compared: Compared, groups: Groups) -> list[str]:
    """Sentences on what this measure's tables lack."""
    design = compared.design
    tests = compared.tests
    opening = f"On {quote(design.measure)},"
    left_out = list(design.left_out)
    failed = np.flatnonzero(tests.pairs.testable & np.isnan(tests.p))
    if len(failed):
        pairs = listing(f"{tests.pairs.a[index]} – {tests.pairs.b[index]}" for index in failed)
        left_out.append(f"{opening} {pairs} has no test: too little variation is left to test against.")
    incomplete = [name for name, members in groups.items() if not set(members) <= set(design.conditions)]
    if incomplete:
        left_out.append(
            f"{opening} the group {listing(incomplete)} is not compared: one of its conditions has no answers."
        )
    return left_out


@dataclass(frozen=True)
class ModelSummary:
    """What the notes and the methods say of one measure's model. Unlike the model, it holds none of the rows."""

    measure: str
    name: str  # of the model and its errors
    variances: Mapping[str, float]
    at_extreme: tuple[str, ...]
    adjusted_for: tuple[str, ...]
    fixed_order: bool
    no_person_variance: bool  # a mixed model whose people do not differ
    not_mixed: bool  # least squares, although people gave several answers
    by_range: bool  # the test of any difference is Tukey's, for want of an F test


def summarise_model(compared: Compared) -> ModelSummary:
    """Keep what there is to say of a model."""
    design = compared.design
    variances = compared.fit.variances
    omnibus = compared.tests.omnibus
    is_linear_by_person = design.kind not in FAMILIES and design.stimulus is None
    return ModelSummary(
        measure=design.measure,
        name=name_model(design, compared.fit),
        variances=variances,
        at_extreme=compared.at_extreme,
        adjusted_for=tuple(design.adjusted_for),
        fixed_order=design.fixed_order,
        no_person_variance=is_linear_by_person and variances.get("person") == 0,
        not_mixed=is_linear_by_person and design.repeated and "person" not in variances,
        by_range=bool(np.isnan(omnibus.f) and np.isfinite(omnibus.p)),
    )


def model_notes(models: Sequence[ModelSummary]) -> list[str]:
    """Sentences on the measures whose model or test is not the usual one."""
    notes = [
        f"On {quote(model.measure)}, every answer for {listing(model.at_extreme)} is at one extreme, so a ratio "
        "would be infinite. Half a person with the other answer is added there, so the size of those "
        "ratios is only a rough guide."
        for model in models
        if model.at_extreme
    ]
    no_person_variance = [model.measure for model in models if model.no_person_variance]
    not_mixed = [model.measure for model in models if model.not_mixed]
    by_range = [model.measure for model in models if model.by_range]
    if no_person_variance:
        notes.append(
            f"People do not differ on {listing(no_person_variance)} by more than chance (their variance is "
            "estimated at zero), so there the mixed model equals the plain linear model."
        )
    if not_mixed:
        notes.append(
            f"On {listing(not_mixed)}, a mixed model would rest on a few strays, or on answers that never vary "
            "within people. So the estimates are by least squares, and their errors are clustered by person."
        )
    if by_range:
        notes.append(
            f"On {listing(by_range)}, there are too few people or stimuli, or too little variation, for a robust F "
            "test. The test of any difference is the smallest of Tukey's p values."
        )
    return notes
