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
from analysis.stats.model.fitting import FAMILIES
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


def model_notes(everything: Sequence[Compared]) -> list[str]:
    """Sentences on the measures whose model or test is not the usual one."""
    no_person_variance = []
    not_mixed = []
    by_range = []
    notes = []
    for compared in everything:
        design = compared.design
        variances = compared.fit.variances
        if design.kind in FAMILIES:
            extreme = compared.at_extreme
            if extreme:
                notes.append(
                    f"On {quote(design.measure)}, every answer for {listing(extreme)} is at one extreme, so a ratio "
                    "would be infinite. Half a person with the other answer is added there, so the size of those "
                    "ratios is only a rough guide."
                )
        elif variances.get("person") == 0 and design.stimulus is None:
            no_person_variance.append(design.measure)
        elif design.repeated and "person" not in variances and design.stimulus is None:
            not_mixed.append(design.measure)
        if np.isnan(compared.tests.omnibus.f) and np.isfinite(compared.tests.omnibus.p):
            by_range.append(design.measure)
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
