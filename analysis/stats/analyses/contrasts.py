"""Which conditions differ: a linear model for each measure, with robust errors and Tukey's adjustment."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import InputError, Unsupported, listing, nearest, quote
from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.model.adjustment import find_adjustment
from analysis.stats.model.comparison import Comparison, check_conditions, comparison
from analysis.stats.model.fitting import fit_comparison
from analysis.stats.model.inference import Estimates, estimate_contrasts
from analysis.stats.model.pairwise import PairTests, compare_pairs, estimate_where_testable, omnibus_test
from analysis.stats.result import Result
from analysis.study.model import Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

Groups = Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contrasts(Result):
    """The differences between conditions.

    Attributes
    ----------
    table : DataFrame
        A row per measure and pair: measure, a, b, estimate (a - b), se and df (CR2), ci_low, ci_high
        and p (Tukey's), d, p_unadjusted, se_model and df_model (lmerTest's), and claimed.
    omnibus : DataFrame
        A row per measure: f, df1, df2, p, icc, p_holm, n, people, and lmerTest's f_model, df2_model
        and p_model.
    means : DataFrame
        The model's means at average covariates: measure, condition, mean, se, df.
    groups : DataFrame
        Like `table`, for groups of conditions. Its p is Holm's within a measure, and its interval is
        not adjusted.
    covariates : tuple of str
        What was held equal.
    fixed_order : bool
        Whether the order was so uniform that a difference may be one between positions.
    """

    omnibus: pd.DataFrame
    means: pd.DataFrame
    groups: pd.DataFrame
    covariates: tuple[str, ...]
    fixed_order: bool
    margin: float | None

    def plot(self) -> Figure:
        from analysis.figures.contrasts import intervals

        return intervals(self.table, "estimate", "Difference in scale points, with 95% interval (Tukey)", self.margin)


@dataclass(frozen=True, eq=False)
class _Compared:
    """One measure's model and tests."""

    design: Comparison
    fit: Fit
    tests: PairTests


def wins(table: pd.DataFrame) -> pd.DataFrame:
    """The claimed differences, turned so that each estimate is `higher` less `lower`."""
    rows = table[table["claimed"]]
    a_is_higher = rows["estimate"] > 0
    turned = rows.assign(
        higher=rows["a"].where(a_is_higher, rows["b"]),
        lower=rows["b"].where(a_is_higher, rows["a"]),
        estimate=rows["estimate"].abs(),
        d=rows["d"].abs(),
        ci_low=rows["ci_low"].where(a_is_higher, -rows["ci_high"]),
        ci_high=rows["ci_high"].where(a_is_higher, -rows["ci_low"]),
    )
    return turned.drop(columns=["a", "b"])


def claimed_pairs(table: pd.DataFrame, omnibus: pd.DataFrame) -> pd.Series:
    """Which pairs may be said to differ.

    Tukey's adjustment covers the pairs of one measure. With several measures, some would still differ
    by chance, so a measure's omnibus test must first survive Holm's correction over the measures.
    """
    measure_p = table["measure"].map(omnibus.set_index("measure")["p_holm"])
    return (table["p"] < ALPHA) & (measure_p < ALPHA)


def check_groups(study: Study, groups: Groups) -> None:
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
    fit: Fit, weights: np.ndarray, differences: Estimates, margin: float | None
) -> dict[str, np.ndarray]:
    """The columns that pairs and groups share. d divides by the SD of one rating by a new person."""
    model_based = estimate_contrasts(fit.model_based(), weights)
    columns = differences.columns()
    columns["d"] = differences.estimate / np.sqrt(sum(fit.variances.values()))
    columns["p_unadjusted"] = differences.p
    columns["se_model"] = model_based.se
    columns["df_model"] = model_based.df
    if margin:
        columns |= _equivalence(differences, margin)
    return columns


def _pair_table(compared: _Compared, margin: float | None) -> pd.DataFrame:
    tests = compared.tests
    interval = tests.interval
    columns = _difference_columns(compared.fit, tests.pairs.weights, tests.differences, margin)
    columns |= {"ci_low": interval.low, "ci_high": interval.high, "p": tests.p}
    return pd.DataFrame({"measure": compared.design.measure, "a": tests.pairs.a, "b": tests.pairs.b, **columns})


def _group_table(compared: _Compared, groups: Groups, margin: float | None) -> pd.DataFrame:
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
    differences = estimate_where_testable(
        compared.fit, weights, np.array([testable[a] and testable[b] for a, b in pairs])
    )
    columns = _difference_columns(compared.fit, weights, differences, margin)
    columns["p"] = holm(differences.p)
    return pd.DataFrame({"measure": design.measure, "a": [a for a, _ in pairs], "b": [b for _, b in pairs], **columns})


def _omnibus_table(everything: Sequence[_Compared]) -> pd.DataFrame:
    rows = []
    for compared in everything:
        robust = compared.tests.omnibus
        model_based = omnibus_test(compared.design, compared.fit.model_based())
        variances = compared.fit.variances
        rows.append(
            {
                "measure": compared.design.measure,
                "f": robust.f,
                "df1": robust.df1,
                "df2": robust.df2,
                "p": robust.p,
                "icc": variances.get("person", np.nan) / sum(variances.values()),
                "n": len(compared.design.rows),
                "people": compared.design.rows.people,
                "f_model": model_based.f,
                "df2_model": model_based.df2,
                "p_model": model_based.p,
            }
        )
    table = pd.DataFrame(rows)
    table.insert(6, "p_holm", holm(table["p"]))
    return table


def _mean_table(compared: _Compared) -> pd.DataFrame:
    design = compared.design
    means = estimate_where_testable(compared.fit, design.mean_weights, design.testable)
    return pd.DataFrame(
        {
            "measure": design.measure,
            "condition": design.conditions,
            "mean": means.estimate,
            "se": means.se,
            "df": means.df,
        }
    )


def _untested(compared: _Compared, groups: Groups) -> list[str]:
    """Sentences on what this measure's tables lack."""
    design = compared.design
    tests = compared.tests
    left_out = list(design.left_out)
    failed = np.flatnonzero(tests.pairs.testable & np.isnan(tests.p))
    if len(failed):
        pairs = listing(f"{tests.pairs.a[index]} – {tests.pairs.b[index]}" for index in failed)
        left_out.append(
            f"On {quote(design.measure)}, {pairs} has no test: too little variation is left to test against."
        )
    incomplete = [name for name, members in groups.items() if not set(members) <= set(design.conditions)]
    if incomplete:
        left_out.append(
            f"On {quote(design.measure)}, the group {listing(incomplete)} is not compared: "
            "one of its conditions has no answers."
        )
    return left_out


def _model_notes(everything: Sequence[_Compared], omnibus: pd.DataFrame) -> list[str]:
    """Sentences on measures whose model or test is not the usual one."""
    notes = []
    no_person_variance = omnibus["measure"][omnibus["icc"] == 0]
    if len(no_person_variance):
        notes.append(
            f"People do not differ on {listing(no_person_variance)} by more than chance (their variance is "
            "estimated at zero), so there the mixed model equals the plain linear model."
        )
    not_mixed = [c.design.measure for c in everything if c.design.repeated and "person" not in c.fit.variances]
    if not_mixed:
        notes.append(
            f"On {listing(not_mixed)}, too little varies within people for a mixed model. The estimates are by "
            "least squares, and their errors are clustered by person."
        )
    by_range = omnibus["measure"][omnibus["f"].isna() & omnibus["p"].notna()]
    if len(by_range):
        notes.append(
            f"On {listing(by_range)}, there are too few people or too little variation for a robust F test. "
            "The test of any difference is the smallest of Tukey's p values."
        )
    return notes


def contrasts(
    study: Study,
    *,
    covariates: Sequence[str] | None = None,
    groups: Groups | None = None,
    margin: float | None = None,
) -> Contrasts:
    """Compare the conditions on each measure.

    The estimates are those of a linear model with a random intercept per person. Errors are
    cluster-robust (CR2), pairs have Tukey's adjustment, and the omnibus test is the approximate
    Hotelling test of Pustejovsky and Tipton (2018).

    Parameters
    ----------
    study : Study
    covariates : list of str, optional
        Variables to hold equal, beside the position where the study has one. An empty list adjusts
        for nothing, not even position. By default, those of the study file.
    groups : dict of str to list of str, optional
        Groups of conditions whose means are compared too. By default, those of the study file.
    margin : float, optional
        Adds tests of equivalence within this many points. By default, that of the study file.

    Returns
    -------
    Contrasts
    """
    check_conditions(study)
    if groups is None:
        groups = study.settings.contrasts.groups
    if margin is None:
        margin = study.settings.contrasts.margin
    check_groups(study, groups)
    if margin is not None and not margin > 0:
        raise InputError("The margin must be above 0: it is the largest difference that would not matter.")
    adjustment = find_adjustment(study, covariates)

    everything = []
    left_out = []
    for measure in study.measures.values():
        try:
            design = comparison(study, measure, adjustment)
            fit = fit_comparison(design)
        except Unsupported as reason:
            left_out.append(str(reason))
            continue
        everything.append(_Compared(design, fit, compare_pairs(design, fit)))
        left_out += _untested(everything[-1], groups)
    if not everything:
        raise Unsupported(" ".join(left_out[:3]))

    omnibus = _omnibus_table(everything)
    table = pd.concat([_pair_table(compared, margin) for compared in everything], ignore_index=True)
    table["claimed"] = claimed_pairs(table, omnibus)
    group_table = table[:0]
    if groups:
        group_table = pd.concat([_group_table(compared, groups, margin) for compared in everything], ignore_index=True)
        group_table["claimed"] = holm(group_table["p_unadjusted"]) < ALPHA
    return Contrasts(
        table=table,
        omnibus=omnibus,
        means=pd.concat(map(_mean_table, everything), ignore_index=True),
        groups=group_table,
        covariates=tuple(dict.fromkeys(name for compared in everything for name in compared.design.adjusted_for)),
        fixed_order=any(compared.design.fixed_order for compared in everything),
        margin=margin,
        notes=(*left_out, *_model_notes(everything, omnibus)),
        left_out=tuple(left_out),
    )
