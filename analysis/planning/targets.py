"""What a power analysis plans to find, and the report's test of it on one simulated study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from analysis.errors import Unsupported
from analysis.stats.analyses.paths import paths
from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.multiplicity import holm
from analysis.stats.model.adjustment import find_adjustment
from analysis.stats.model.comparison import Comparison, comparison
from analysis.stats.model.fitting import fit_comparison
from analysis.stats.model.inference import Estimates, estimate_contrasts, t_estimates
from analysis.stats.model.pairwise import compare_pairs
from analysis.study.model import Study


class Outcome(NamedTuple):
    """The p values of one simulated study."""

    reported: float  # of the target, with the corrections that the report makes
    unadjusted: float  # of the target alone
    smallest: float  # the least corrected p among the target and its fellow pairs or paths


class Target(Protocol):
    """Both methods raise Unsupported where a study cannot estimate the target."""

    def estimate(self, study: Study) -> Estimates:
        """The effect in this study."""

    def test(self, study: Study, reductions: Sequence[float]) -> list[Outcome]:
        """Test the effect as if it had been smaller by each of these amounts."""


@dataclass(frozen=True)
class PairTarget:
    """The difference a - b on one measure."""

    measure: str
    a: str
    b: str

    def _fit(self, study: Study) -> tuple[Comparison, Fit, np.ndarray]:
        design = comparison(study, study.measures[self.measure], find_adjustment(study))
        if self.a not in design.conditions or self.b not in design.conditions:
            raise Unsupported("One of the two conditions has no answers.")
        means = dict(zip(design.conditions, design.mean_weights, strict=True))
        return design, fit_comparison(design), means[self.a] - means[self.b]

    def estimate(self, study: Study) -> Estimates:
        _, fit, weights = self._fit(study)
        return estimate_contrasts(fit, weights[None])

    def test(self, study: Study, reductions: Sequence[float]) -> list[Outcome]:
        design, fit, weights = self._fit(study)
        outcomes = []
        for reduction in reductions:
            # Moving a condition's answers by a constant moves its mean, and changes no residual.
            reduced = replace(fit, coefficients=fit.coefficients - weights * reduction / 2)
            tests = compare_pairs(design, reduced)
            own = np.abs(tests.pairs.weights @ weights).argmax()
            reported = np.maximum(tests.p, tests.omnibus.p)
            outcomes.append(Outcome(reported[own], tests.differences.p[own], np.fmin.reduce(reported)))
        return outcomes


@dataclass(frozen=True)
class PathTarget:
    """A path of the study's model, or with no `cause` an effect that the model defines by :=."""

    outcome: str
    cause: str

    def _fit(self, study: Study) -> tuple[pd.DataFrame, int]:
        """The model's table, and the target's row in it."""
        table = paths(study).table
        is_path = (table["op"] == "~") & (table["rhs"] == self.cause)
        own = np.flatnonzero((table["lhs"] == self.outcome) & (is_path | (table["op"] == ":=")) & table["p"].notna())
        if not len(own):
            raise Unsupported("The model has no test of this path.")
        return table, own[0]

    @staticmethod
    def _reduced(row: pd.Series, reduction: float) -> Estimates:
        df = row["df"] if np.isfinite(row["df"]) else np.inf  # a defined effect has none
        return t_estimates([row["estimate"] - reduction], [row["se_adjusted"]], [df])

    def estimate(self, study: Study) -> Estimates:
        table, own = self._fit(study)
        return self._reduced(table.iloc[own], 0)

    def test(self, study: Study, reductions: Sequence[float]) -> list[Outcome]:
        table, own = self._fit(study)
        row = table.iloc[own]
        outcomes = []
        for reduction in reductions:
            unadjusted = self._reduced(row, reduction).p[0] if reduction else row["p"]
            family = table["p_claim"].to_numpy(float, copy=True)
            family[own] = np.fmax(unadjusted, row["p_with_condition"] if reduction else row["p_claim"])
            reported = holm(family)
            outcomes.append(Outcome(reported[own], unadjusted, np.fmin.reduce(reported)))
        return outcomes
