"""Compare conditions without assuming that the scale's points are evenly spaced."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from analysis.errors import Unsupported, listing, quote
from analysis.stats.analyses.descriptives import MOST_POINTS
from analysis.stats.clustered import ALPHA
from analysis.stats.estimators.cumulative import fit_cumulative
from analysis.stats.estimators.tukey import tukey_critical_t, tukey_p
from analysis.stats.model.comparison import Comparison, compared_measures, comparison, find_covariates
from analysis.stats.result import Result
from analysis.study.model import Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ordinal(Result):
    """`table`: measure, a, b, log_odds (a over b), se, ci_low, ci_high, p (Tukey's), participant_sd, n."""

    def plot(self) -> Figure:
        from analysis.figures.contrasts import intervals

        return intervals(self.table, "log_odds", "Log odds of a higher answer, with 95% interval (Tukey)")


def _apart(design: Comparison) -> list[str]:
    """Conditions whose answers all lie at or beyond the others' extreme. Their odds are infinite."""
    own = [design.y[column == 1] for column in design.x.T[: len(design.conditions)]]
    low, high = np.array([v.min() for v in own]), np.array([v.max() for v in own])
    # Two conditions are tied together where each has an answer above one of the other's.
    _, part = connected_components(high[:, None] > low, connection="strong")
    main = np.bincount(part, [len(v) for v in own]).argmax()
    return [name for name, label in zip(design.conditions, part, strict=True) if label != main]


def _pairs(name: str, design: Comparison) -> pd.DataFrame:
    fit = fit_cumulative(design.x[:, 1:], design.y, design.rows.person)
    a, b, weights = design.pairs
    estimate, weights = weights[:, 1:] @ fit.coefficients, weights[:, 1:]
    se = np.sqrt((weights @ fit.covariance * weights).sum(axis=1))
    if not fit.converged or not (0 < se.min() <= se.max() < 50):
        raise Unsupported(
            f"The ordinal model of {quote(name)} did not converge: the answers are too few or too uniform."
        )
    k, df = len(design.conditions), np.array([np.inf])
    reach = tukey_critical_t(k, df, ALPHA) * se
    columns = {"log_odds": estimate, "se": se, "ci_low": estimate - reach, "ci_high": estimate + reach}
    more = {"p": tukey_p(estimate / se, k, df), "participant_sd": fit.person_sd, "n": len(design.rows)}
    return pd.DataFrame({"measure": name, "a": a, "b": b, **columns, **more})


def ordinal(study: Study, *, covariates: Sequence[str] | None = None) -> Ordinal:
    """The cumulative-logit model of each single item: mixed where there are repeats, plain where not."""
    measures, adjust = compared_measures(study), find_covariates(study, covariates)
    tables, notes, others = [], [], []
    for measure in measures:
        answers = np.unique(measure.values[~np.isnan(measure.values)])
        if len(measure.items) > 1 or len(answers) > MOST_POINTS or (answers % 1).any():
            others.append(measure.name)
            continue
        try:
            design = comparison(study, measure, adjust)
            if apart := _apart(design):
                cause = (
                    f"On {quote(measure.name)}, the answers for {listing(apart)} lie wholly to one side of the others"
                )
                if len(apart) > len(design.conditions) - 2:
                    raise Unsupported(f"{cause}, so their odds are infinite.")
                notes.append(f"{cause}, so their odds are infinite and their pairs are left out.")
                design = comparison(study, measure, adjust, without=apart)
            tables.append(_pairs(measure.name, design))
        except Unsupported as reason:
            notes.append(str(reason))
    if others:
        notes.append(
            f"The ordinal model is for single items with a few whole answers, which leaves out {listing(others)}."
        )
    if not tables:
        raise Unsupported(" ".join(notes[-3:]))
    return Ordinal(table=pd.concat(tables, ignore_index=True), notes=tuple(notes))


def disagreements(linear: pd.DataFrame, odds: pd.DataFrame) -> pd.DataFrame:
    """The pairs that one model finds to differ and the other does not, or finds to differ the other way."""
    both = linear.merge(odds, on=["measure", "a", "b"], suffixes=("_linear", "_ordinal"))
    verdicts = np.sign(both[["estimate", "log_odds"]].to_numpy()) * (both[["p_linear", "p_ordinal"]].to_numpy() < ALPHA)
    return both.loc[
        verdicts[:, 0] != verdicts[:, 1], ["measure", "a", "b", "estimate", "p_linear", "log_odds", "p_ordinal"]
    ]
