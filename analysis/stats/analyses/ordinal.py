"""Compare conditions without assuming that the scale's points are evenly spaced."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from analysis.errors import Unsupported, listing, quote
from analysis.parallel import in_threads
from analysis.stats.analyses.descriptives import MOST_POINTS
from analysis.stats.analyses.pair_claims import claimed_pairs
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
    table : pandas.DataFrame
        A row per measure and pair of conditions.

        - `measure`, `a`, `b`: the measure and the two conditions.
        - `log_odds`, `se`, `df`: the log odds ratio of a higher answer for a than for b, with its robust standard
          error and degrees of freedom.
        - `ci_low`, `ci_high`, `p`: the 95% interval and the p value, both with Tukey's adjustment.
        - `se_model`: the model's own standard error, as R's clmm gives it.
        - `participant_sd`: the SD of people's intercepts, if the model has them.
        - `n`: the answers to the measure.
        - `claimed`: the verdict after all corrections.
    omnibus : pandas.DataFrame
        A row per measure, with the test that any conditions differ.

        - `measure`: the measure.
        - `f`, `df1`, `df2`, `p`: the robust F test.
        - `p_holm`: its p with Holm's correction over the measures.
    goal : str
        The measure that the plot puts first.
    """

    omnibus: pd.DataFrame
    goal: str = ""

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw each pair's log odds ratio with its interval. A filled dot marks a claimed difference.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each measure. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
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


@dataclass(frozen=True, eq=False)
class _Model:
    """One measure's part of the result."""

    pairs: pd.DataFrame
    omnibus: dict[str, object]
    left_out: list[str]


def _fit_measure(study: Study, adjustment: Adjustment, measure: Variable) -> _Model | str:
    """One measure's model, or the reason that it has none."""
    try:
        design, separated = _finite_comparison(study_for(study, measure), measure, adjustment)
        fit = _converged_fit(design)
    except Unsupported as reason:
        return str(reason)
    tests = compare_pairs(design, fit)
    planned = is_planned(study, measure.name) and len(study.factors) == 1
    pairs = _pair_table(design, fit, tests).assign(claimed=planned & (planned_p(tests, []).pairs < ALPHA))
    return _Model(pairs, {"measure": measure.name, **asdict(tests.omnibus)}, [*separated, *design.left_out])


def ordinal(study: Study, *, covariates: Sequence[str] | None = None) -> Ordinal:
    """Compare the conditions without supposing that the points of the scale are evenly spaced.

    Parameters
    ----------
    study : Study
        The scored responses.
    covariates : list of str, optional
        Variables to hold equal, as in `contrasts`. By default, those of the study file.

    Returns
    -------
    Ordinal
        The pairs of conditions and the omnibus tests.

    Raises
    ------
    Unsupported
        If no measure is a rating of a single item with a few whole answers, or no model can be fitted.

    Notes
    -----
    The model is the cumulative logit (McCullagh, 1980): logit P(answer <= k) = threshold_k - x'b - u. The person's
    intercept u is in it where people gave several answers. Its errors are a sandwich by person, and its pairs have
    Tukey's adjustment. It serves as a check on `contrasts`.

    References
    ----------
    McCullagh, P. (1980). Regression models for ordinal data. Journal of the Royal Statistical Society, Series B,
    42(2), 109-142.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.ordinal(analysis.example_study())
    >>> pairs = result.table.query("measure == 'satisfaction' and b == 'SVD'")
    >>> pairs[["a", "b", "log_odds", "claimed"]].round(1)
                a    b  log_odds  claimed
    93        NCF  SVD       0.1    False
    97     SSE-PT  SVD      -0.8     True
    100  BERT4Rec  SVD      -0.8     True
    102  GLocal-K  SVD      -0.7     True
    >>> figure = result.plot()
    """
    check_conditions(study)
    adjustment = find_adjustment(study, covariates)
    tables = []
    omnibus_rows = []
    left_out = []
    measures = [measure for measure in study.measures.values() if _is_ordinal(measure)]
    for model in in_threads(partial(_fit_measure, study, adjustment), measures, len(study.person)):
        if isinstance(model, str):
            left_out.append(model)
            continue
        tables.append(model.pairs)
        omnibus_rows.append(model.omnibus)
        left_out += model.left_out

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
