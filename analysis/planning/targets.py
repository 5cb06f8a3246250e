"""What a power analysis plans to find, and the summary's test of it on one simulated study."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from analysis.errors import Unsupported
from analysis.stats.analyses.hypotheses import (
    Answer,
    ContrastEvidence,
    Evidence,
    PathEvidence,
    corrected_p,
    find_path,
    gather_evidence,
)
from analysis.stats.analyses.paths import paths
from analysis.stats.estimators.multiplicity import holm
from analysis.stats.model.adjustment import find_adjustment
from analysis.stats.model.comparison import Comparison, comparison
from analysis.stats.model.factorial import condition_grid, term_tests
from analysis.stats.model.fitting import fit_comparison
from analysis.stats.model.grid import Term, term_contrasts
from analysis.stats.model.pairwise import compare_pairs
from analysis.stats.model.planned import planned_p
from analysis.stats.model.questions import Question
from analysis.study.model import Study

# What is taken from each effect before it is tested, by the effect's name. An effect that is absent stays whole.
Reductions = Mapping[str, np.ndarray]
TARGET = "target"  # the name of the only effect of a target that has one


class Outcome(NamedTuple):
    """The p values of one simulated study."""

    reported: float  # of the target, with the correction for its family
    unadjusted: float  # of the target alone
    smallest: float  # the least corrected p in that family


def _outcome(corrected: np.ndarray, own: int, unadjusted: float) -> Outcome:
    """From the corrected p of a family, in which the target has the place `own`. Tests that failed are NaN."""
    return Outcome(reported=corrected[own], unadjusted=unadjusted, smallest=np.fmin.reduce(corrected))


class Assessment(Protocol):
    """One study's fitted models."""

    @property
    def evidence(self) -> Mapping[str, Evidence]:
        """The effects that a pilot's uncertainty concerns."""

    def outcome(self, reductions: Reductions) -> Outcome:
        """Test the target, after taking these amounts from the estimates."""


class Target(Protocol):
    """An effect to be found, with the family of tests that it is corrected for."""

    @property
    def name(self) -> str:
        """The target's key in the evidence."""

    def assess(self, study: Study) -> Assessment:
        """Fit the models. Raise Unsupported where the study cannot estimate the target."""


@dataclass(frozen=True, eq=False)
class _GoalAssessment:
    """A pair or a term, within the planned family of a study without hypotheses."""

    design: Comparison
    question: Question
    term: Term | None

    @property
    def evidence(self) -> Mapping[str, Evidence]:
        return {TARGET: ContrastEvidence(self.question)}

    def outcome(self, reductions: Reductions) -> Outcome:
        fit = self.question.fit
        if reductions:
            fit = fit.reduced(self.question.contrasts, reductions[TARGET])
        pairs = compare_pairs(self.design, fit)
        if self.term is None:
            # Of all pairs, the target is the one whose weights agree most with its contrast, in either direction.
            agreement = np.abs(pairs.pairs.weights @ self.question.contrasts[0])
            own = int(agreement.argmax())
            return _outcome(planned_p(pairs, []).pairs, own, unadjusted=pairs.differences.p[own])
        grid = condition_grid(self.design)
        terms = term_tests(grid, fit, grid.terms())
        own = list(grid.terms()).index(self.term)
        return _outcome(planned_p(pairs, terms).terms, own, unadjusted=terms[own].test.p)


@dataclass(frozen=True)
class PairTarget:
    """The difference a - b on a measure that is to be the study's goal."""

    measure: str
    a: str
    b: str
    name: str = TARGET

    def assess(self, study: Study) -> Assessment:
        design = comparison(study, study.measures[self.measure], find_adjustment(study))
        if self.a not in design.conditions or self.b not in design.conditions:
            raise Unsupported("One of the two conditions has no answers.")
        means = dict(zip(design.conditions, design.mean_weights, strict=True))
        contrast = means[self.a] - means[self.b]
        question = Question(fit_comparison(design), np.atleast_2d(contrast), sign=0)
        return _GoalAssessment(design, question, term=None)


@dataclass(frozen=True)
class TermTarget:
    """A main effect or an interaction on a measure that is to be the study's goal."""

    measure: str
    term: Term
    name: str = TARGET

    def assess(self, study: Study) -> Assessment:
        design = comparison(study, study.measures[self.measure], find_adjustment(study))
        grid = condition_grid(design)
        if grid.row.size != len(study.conditions) or not grid.complete:
            raise Unsupported("Some combinations of levels have too few answers.")
        question = Question(fit_comparison(design), term_contrasts(grid, self.term).contrasts, sign=0)
        return _GoalAssessment(design, question, self.term)


@dataclass(frozen=True, eq=False)
class _PathAssessment:
    own: PathEvidence
    others: np.ndarray  # the p of the model's other paths

    @property
    def evidence(self) -> Mapping[str, Evidence]:
        return {TARGET: self.own}

    def outcome(self, reductions: Reductions) -> Outcome:
        p = self.own.answer(reductions.get(TARGET)).p
        return _outcome(holm([p, *self.others]), own=0, unadjusted=p)


@dataclass(frozen=True)
class PathTarget:
    """A path of the study's model, or an effect that it defines by :=, among all that model's paths."""

    path: str
    name: str = TARGET

    def assess(self, study: Study) -> Assessment:
        table = paths(study).table
        if table["p"].isna().all():
            raise Unsupported("The path model could not be fitted.")
        row = find_path(table, self.path)
        others = np.delete(table["p_claim"].to_numpy(float), row)
        return _PathAssessment(PathEvidence(table.iloc[row], sign=0), others)


@dataclass(frozen=True, eq=False)
class _HypothesisAssessment:
    name: str
    gathered: Mapping[str, Evidence | Unsupported]

    @property
    def evidence(self) -> Mapping[str, Evidence]:
        return {name: own for name, own in self.gathered.items() if not isinstance(own, Unsupported)}

    def outcome(self, reductions: Reductions) -> Outcome:
        """A result against the predicted direction supports nothing."""
        answers = dict.fromkeys(self.gathered, Answer())
        answers |= {name: own.answer(reductions.get(name)) for name, own in self.evidence.items()}
        against = np.array([not answer.as_predicted and not np.isnan(answer.p) for answer in answers.values()])
        corrected = np.where(against, 1.0, corrected_p(list(answers.values())))
        own = list(answers).index(self.name)
        return _outcome(corrected, own, unadjusted=1.0 if against[own] else answers[self.name].p)


@dataclass(frozen=True)
class HypothesisTarget:
    """One of the study's declared hypotheses, among all of them."""

    name: str

    def assess(self, study: Study) -> Assessment:
        gathered = gather_evidence(study)
        own = gathered[self.name]
        if isinstance(own, Unsupported):
            raise own
        return _HypothesisAssessment(self.name, gathered)


@dataclass(frozen=True, eq=False)
class _DeclaredAssessment:
    alone: Assessment
    hypotheses: int

    @property
    def evidence(self) -> Mapping[str, Evidence]:
        return self.alone.evidence

    def outcome(self, reductions: Reductions) -> Outcome:
        p = self.alone.outcome(reductions).unadjusted
        corrected = float(np.minimum(p * self.hypotheses, 1))
        return Outcome(reported=corrected, unadjusted=p, smallest=corrected)


@dataclass(frozen=True)
class DeclaredTarget:
    """An effect that will be declared as one of several hypotheses.

    The plan is for the worst case, in which the others fail. Holm's correction is then Bonferroni's.
    """

    effect: Target
    hypotheses: int
    name: str = TARGET

    def assess(self, study: Study) -> Assessment:
        return _DeclaredAssessment(self.effect.assess(study), self.hypotheses)
