"""Compare conditions without assuming that the scale's points are evenly spaced."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from analysis.errors import Unsupported, listing, quote
from analysis.stats.analyses.contrasts import claimed_pairs
from analysis.stats.analyses.descriptives import MOST_POINTS
from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.estimators.newton import NotConverged
from analysis.stats.model.adjustment import Adjustment, find_adjustment
from analysis.stats.model.comparison import Comparison, check_conditions, comparison, study_for
from analysis.stats.model.fitting import fit_ordinal
from analysis.stats.model.inference import estimate_contrasts
from analysis.stats.model.pairwise import PairTests, compare_pairs
from analysis.stats.model.planned import is_planned, planned_p
from analysis.stats.result import Result
from analysis.study.model import Study, Variable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

_LARGEST_LOG_ODDS = 50  # an estimate or an error beyond this is on its way to infinity


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ordinal(Result):
    """The differences between conditions in the cumulative-logit model.

    Attributes
    ----------
    table : DataFrame
        A row per measure and pair: measure, a, b, log_odds (a over b), se (robust), ci_low, ci_high and
        p (Tukey's), participant_sd, n, df, se_model (clmm's), and claimed.
    omnibus : DataFrame
        A row per measure: f, df1, df2, p, p_holm.
    """

    omnibus: pd.DataFrame
    goal: str = ""  # the measure that the plots put first

    def plot(self, *, ax: Target = None) -> Figure:
        from analysis.figures.contrasts import ordinal_differences

        return ordinal_differences(self.table, self.goal, ax)


def _is_ordinal(measure: Variable) -> bool:
    answers = np.unique(measure.values[~np.isnan(measure.values)])
    return (
        measure.kind == "rating" and len(measure.items) < 2 and len(answers) <= MOST_POINTS and not (answers % 1).any()
    )


def _separated(design: Comparison) -> list[str]:
    """The conditions whose answers all lie at or beyond the others' extreme. Their odds are infinite."""
    answers = [design.y[column == 1] for column in design.x.T[: len(design.conditions)]]
    lowest = np.array([own.min() for own in answers])
    highest = np.array([own.max() for own in answers])
    # Two conditions are tied together where each has an answer above one of the other's.
    _, component = connected_components(highest[:, None] > lowest, connection="strong")
    largest = np.bincount(component, [len(own) for own in answers]).argmax()
    return [name for name, own in zip(design.conditions, component, strict=True) if own != largest]


def _finite_comparison(study: Study, measure: Variable, adjustment: Adjustment) -> tuple[Comparison, list[str]]:
    """The comparison of those conditions whose odds are finite, and a sentence on any others."""
    design = comparison(study, measure, adjustment)
    separated = _separated(design)
    if not separated:
        return design, []
    cause = f"On {quote(measure.name)}, the answers for {listing(separated)} lie wholly to one side of the others"
    if len(design.conditions) - len(separated) < 2:
        raise Unsupported(f"{cause}, so their odds are infinite.")
    note = f"{cause}, so their odds are infinite and their pairs are left out."
    return comparison(study, measure, adjustment, without=separated), [note]


def _converged_fit(design: Comparison) -> Fit:
    failure = Unsupported(
        f"The ordinal model of {quote(design.measure)} did not converge: the answers are too few or too uniform."
    )
    try:
        fit = fit_ordinal(design)
    except NotConverged:
        raise failure from None
    conditions = len(design.conditions)
    errors = np.sqrt(np.diag(fit.model_errors.covariance)[:conditions])
    if (np.abs(fit.coefficients[:conditions]) > _LARGEST_LOG_ODDS).any() or (errors > _LARGEST_LOG_ODDS).any():
        raise failure
    return fit


def _pair_table(design: Comparison, fit: Fit, tests: PairTests) -> pd.DataFrame:
    interval = tests.interval
    return pd.DataFrame(
        {
            "measure": design.measure,
            "a": tests.pairs.a,
            "b": tests.pairs.b,
            "log_odds": tests.differences.estimate,
            "se": tests.differences.se,
            "ci_low": interval.low,
            "ci_high": interval.high,
            "p": tests.p,
            "participant_sd": np.sqrt(fit.variances.get("person", np.nan)),
            "n": len(design.rows),
            "df": tests.differences.df,
            "se_model": estimate_contrasts(fit.model_based(), tests.pairs.weights).se,
        }
    )


def ordinal(study: Study, *, covariates: Sequence[str] | None = None) -> Ordinal:
    """Compare the conditions on each single item by the cumulative-logit model (McCullagh, 1980).

    The model has a random intercept per person where people gave several answers. Its errors are a
    sandwich by person, and its pairs have Tukey's adjustment.

    Parameters
    ----------
    study : Study
    covariates : list of str, optional
        As for `contrasts`.

    Returns
    -------
    Ordinal
    """
    check_conditions(study)
    adjustment = find_adjustment(study, covariates)
    tables = []
    omnibus_rows = []
    left_out = []
    for measure in filter(_is_ordinal, study.measures.values()):
        try:
            design, separated = _finite_comparison(study_for(study, measure), measure, adjustment)
            fit = _converged_fit(design)
        except Unsupported as reason:
            left_out.append(str(reason))
            continue
        tests = compare_pairs(design, fit)
        planned = is_planned(study, measure.name) and len(study.factors) == 1
        tables.append(_pair_table(design, fit, tests).assign(claimed=planned & (planned_p(tests, []).pairs < ALPHA)))
        omnibus_rows.append({"measure": measure.name, **asdict(tests.omnibus)})
        left_out += [*separated, *design.left_out]

    others = [name for name, measure in study.measures.items() if not _is_ordinal(measure)]
    if others:
        left_out.append(
            f"The ordinal model is for ratings of a single item with a few whole answers, "
            f"which leaves out {listing(others)}."
        )
    if not tables:
        raise Unsupported(" ".join(left_out[-3:]))

    omnibus = pd.DataFrame(omnibus_rows)
    omnibus["p_holm"] = holm(omnibus["p"])
    table = pd.concat(tables, ignore_index=True)
    table["claimed"] |= claimed_pairs(table, omnibus)
    return Ordinal(table=table, omnibus=omnibus, goal=study.goal, notes=tuple(left_out), left_out=tuple(left_out))


def agreement(linear: pd.DataFrame, odds: pd.DataFrame) -> pd.DataFrame:
    """The pairs that both models tested. They `agree` if both claim the same direction, or neither claims one."""
    both = linear.merge(odds, on=["measure", "a", "b"], suffixes=("_linear", "_ordinal"))
    both = both.dropna(subset=["p_linear", "p_ordinal"])
    linear_verdict = np.sign(both["estimate"]).where(both["claimed_linear"], 0)
    ordinal_verdict = np.sign(both["log_odds"]).where(both["claimed_ordinal"], 0)
    return both.assign(agree=linear_verdict == ordinal_verdict)
