"""Which conditions differ: a mixed model per measure, with Tukey's adjustment over all pairs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from analysis.errors import InputError, Unsupported, listing, nearest, quote
from analysis.stats.clustered import ALPHA, holm, person_sums, t_test
from analysis.stats.estimators.mixed import Mixed, NoResidual, fit_mixed
from analysis.stats.estimators.tukey import tukey_critical_t, tukey_p
from analysis.stats.model.comparison import Comparison, compared_measures, comparison, find_covariates
from analysis.stats.result import Result
from analysis.study.model import Study, Variable

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contrasts(Result):
    """`table`: measure, a, b, estimate (a - b), se, df, ci_low, ci_high, p, d. Intervals and p are Tukey's."""

    omnibus: pd.DataFrame  # measure, f, df1, df2, p, icc, p_holm, n, people
    means: pd.DataFrame  # measure, condition, mean, se, df: the model's, at average covariates
    groups: pd.DataFrame  # like `table`, for groups of conditions; p is Holm's within a measure
    covariates: tuple[str, ...]
    margin: float | None

    def plot(self) -> Figure:
        from analysis.figures.contrasts import intervals

        return intervals(self.table, "estimate", "Difference in scale points, with 95% interval (Tukey)", self.margin)


def wins(table: pd.DataFrame) -> pd.DataFrame:
    """The pairs that differ by the adjusted test, turned so that the estimate is `higher` less `lower`."""
    rows = table[table["p"] < ALPHA]
    ahead = rows["estimate"] > 0
    return rows.assign(
        higher=rows["a"].where(ahead, rows["b"]),
        lower=rows["b"].where(ahead, rows["a"]),
        estimate=rows["estimate"].abs(),
        d=rows["d"].abs(),
        ci_low=rows["ci_low"].where(ahead, -rows["ci_high"]),
        ci_high=rows["ci_high"].where(ahead, -rows["ci_low"]),
    ).drop(columns=["a", "b"])


def check_groups(study: Study, groups: Mapping[str, Sequence[str]]) -> None:
    listed = [name for members in groups.values() for name in members]
    for name in listed:
        if name not in study.conditions:
            raise InputError(f"[contrasts] groups: {quote(name)} is not a condition. {nearest(name, study.conditions)}")
    if len(groups) == 1 or len(set(listed)) < len(listed) or not all(groups.values()):
        raise InputError("[contrasts] groups: give at least two groups, with each condition in one at most.")


def _fit(design: Comparison, name: str) -> Mixed:
    person, centre = design.rows.person, design.y.mean()
    try:
        try:
            return fit_mixed(design.x, design.y - centre, person)
        except NoResidual:
            sizes = np.bincount(person)
            means = person_sums(np.column_stack([design.x, design.y - centre]), person) / sizes[:, None]
            if not np.allclose(means[person, :-1], design.x):
                raise
            # Everyone kept to one condition and repeated themselves exactly, so each counts once.
            return fit_mixed(means[:, :-1], means[:, -1], np.arange(len(sizes)))
    except NoResidual:
        raise Unsupported(f"{quote(name)} is not compared: no variation is left to test against.") from None


def _differences(fit: Mixed, weights: np.ndarray, margin: float | None, **names: object) -> pd.DataFrame:
    estimate, se, df = fit.contrast(weights)
    low, high, p = t_test(estimate, se, df)
    columns = {"estimate": estimate, "se": se, "df": df, "ci_low": low, "ci_high": high, "p": p, "d": estimate / fit.sd}
    if margin:  # two one-sided tests
        a, b = special.stdtr(df, -(estimate + margin) / se), special.stdtr(df, (estimate - margin) / se)
        columns |= {"p_a_no_worse": a, "p_b_no_worse": b, "p_equivalent": np.maximum(a, b)}
        columns["p_equivalent_holm"] = holm(columns["p_equivalent"])
    return pd.DataFrame({**names, **columns, "p_unadjusted": p})


def _pairs(name: str, design: Comparison, fit: Mixed, margin: float | None) -> pd.DataFrame:
    a, b, weights = design.pairs
    table = _differences(fit, weights, margin, measure=name, a=a, b=b)
    estimate, se, df = (table[column].to_numpy() for column in ("estimate", "se", "df"))
    reach = tukey_critical_t(len(design.conditions), df, ALPHA) * se
    p = tukey_p(estimate / se, len(design.conditions), df)
    return table.assign(ci_low=estimate - reach, ci_high=estimate + reach, p=p)


def tukey_tests(study: Study, measure: Variable) -> tuple[list[str], list[str], np.ndarray, np.ndarray]:
    """One measure's pairs with their adjusted and plain p, without the tables, for simulations."""
    design = comparison(study, measure, find_covariates(study, None))
    a, b, weights = design.pairs
    estimate, se, df = _fit(design, measure.name).contrast(weights)
    return a, b, tukey_p(estimate / se, len(design.conditions), df), t_test(estimate, se, df)[2]


def _groups(
    name: str, design: Comparison, fit: Mixed, groups: Mapping[str, Sequence[str]], margin: float | None
) -> pd.DataFrame:
    unit = dict(zip(design.conditions, np.eye(len(design.conditions), design.x.shape[1]), strict=True))
    means = {
        g: np.mean([unit[c] for c in members], axis=0) for g, members in groups.items() if set(members) <= set(unit)
    }
    pairs = list(combinations(means, 2))
    weights = np.array([means[a] - means[b] for a, b in pairs]).reshape(-1, design.x.shape[1])
    table = _differences(fit, weights, margin, measure=name, a=[a for a, _ in pairs], b=[b for _, b in pairs])
    return table.assign(p=holm(table["p"]))


def contrasts(
    study: Study,
    *,
    covariates: Sequence[str] | None = None,
    groups: Mapping[str, Sequence[str]] | None = None,
    margin: float | None = None,
) -> Contrasts:
    """Compare the conditions on each measure. Arguments that are left out come from the study file.

    `groups` also compares means of conditions, and `margin` adds tests of equivalence within that many points.
    """
    settings, measures = study.settings.contrasts, compared_measures(study)
    groups, margin = settings.groups if groups is None else groups, settings.margin if margin is None else margin
    check_groups(study, groups)
    if margin is not None and not margin > 0:
        raise InputError("The margin must be above 0: it is the largest difference that would not matter.")
    adjust = find_covariates(study, covariates)
    pairs, grouped, omnibus, means, notes = [], [], [], list[tuple[object, ...]](), []
    for measure in measures:
        try:
            design = comparison(study, measure, adjust)
            fit = _fit(design, name := measure.name)
        except Unsupported as reason:
            notes.append(str(reason))
            continue
        k, unit = len(design.conditions), np.eye(len(design.conditions), design.x.shape[1])
        f, df2, p = fit.f_test(unit[:-1] - unit[-1])
        omnibus.append((name, f, k - 1, df2, p, fit.icc, len(design.rows), design.rows.people))
        mean, se, df = fit.contrast(unit)
        means += zip([name] * k, design.conditions, mean + design.y.mean(), se, df, strict=True)
        pairs.append(_pairs(name, design, fit, margin))
        if groups:
            grouped.append(_groups(name, design, fit, groups, margin))
    if not pairs:
        raise Unsupported(" ".join(notes[:3]))
    tests = pd.DataFrame(omnibus, columns=["measure", "f", "df1", "df2", "p", "icc", "n", "people"])
    tests.insert(6, "p_holm", holm(tests["p"]))
    if (flat := tests["icc"] == 0).any():
        notes.append(
            f"People do not differ on {listing(tests['measure'][flat])} by more than chance (their variance is "
            "estimated at zero), so there the mixed model equals the plain linear model."
        )
    table = pd.concat(pairs, ignore_index=True)
    return Contrasts(
        table=table,
        omnibus=tests,
        means=pd.DataFrame(means, columns=["measure", "condition", "mean", "se", "df"]),
        groups=pd.concat(grouped, ignore_index=True) if grouped else table[:0],
        covariates=tuple(covariate.name for covariate in adjust),
        margin=margin,
        notes=tuple(notes),
    )
