"""Run a study's analyses and turn each into its section."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from analysis.errors import Unsupported
from analysis.report.document import Section
from analysis.report.drawing import draw_section
from analysis.report.glossary import glossary
from analysis.report.sections.advice import advice_section
from analysis.report.sections.choices import choices_section
from analysis.report.sections.contrasts import contrasts_section
from analysis.report.sections.correlations import correlations_section
from analysis.report.sections.descriptives import descriptives_section
from analysis.report.sections.hypotheses import hypotheses_section
from analysis.report.sections.impact import impact_section
from analysis.report.sections.ordinal import ordinal_section
from analysis.report.sections.participants import participants_section
from analysis.report.sections.paths import paths_section
from analysis.report.sections.perception import perception_section
from analysis.report.sections.preferences import preferences_section
from analysis.report.sections.quadratic import quadratic_section
from analysis.report.sections.reliability import reliability_section
from analysis.report.sections.themes import themes_section
from analysis.stats.analyses.advice import advise
from analysis.stats.analyses.choices import choices
from analysis.stats.analyses.classical import classical_left_out, classical_tests
from analysis.stats.analyses.contrasts import Contrasts, contrasts
from analysis.stats.analyses.correlations import correlations
from analysis.stats.analyses.descriptives import descriptives
from analysis.stats.analyses.differences import check_groups
from analysis.stats.analyses.hypotheses import check_hypotheses, hypotheses
from analysis.stats.analyses.impact import impact_on_targets, impact_targets
from analysis.stats.analyses.ordinal import ordinal
from analysis.stats.analyses.participants import declared_variables, participants
from analysis.stats.analyses.paths import paths, specify
from analysis.stats.analyses.perception import perceived_pairs, perception
from analysis.stats.analyses.preferences import preferences
from analysis.stats.analyses.quadratic import Turning, quadratic
from analysis.stats.analyses.reliability import reliability
from analysis.stats.analyses.themes import themes
from analysis.stats.model.adjustment import find_adjustment
from analysis.stats.model.moderation import find_moderator
from analysis.study.model import Study

Made = TypeVar("Made")


@dataclass(frozen=True)
class Run:
    study: Study
    names: tuple[str, ...]  # of the analyses that were asked for
    seed: int
    jobs: int
    forms: tuple[str, ...]  # of the figures
    _results: dict[Callable[[Study], Any], Any] = field(default_factory=dict)

    def result(self, analyse: Callable[[Study], Made]) -> Made:
        """An analysis of the study, made once however many sections use it."""
        if analyse not in self._results:
            self._results[analyse] = analyse(self.study)
        return self._results[analyse]

    def optional(self, analyse: Callable[[Study], Made]) -> Made | None:
        try:
            return self.result(analyse)
        except Unsupported:
            return None

    @property
    def contrasts(self) -> Contrasts | None:
        return self.optional(contrasts) if "contrasts" in self.names else None

    def turning(self) -> Turning:
        """The pairs with a peak or a trough, to which no other section may give a direction."""
        curves = self.optional(quadratic) if {"quadratic", "advice"} & set(self.names) else None
        return curves.turning if curves else frozenset()


def _contrasts(run: Run) -> Section:
    return contrasts_section(
        run.result(contrasts), run.study, run.optional(classical_tests), classical_left_out(run.study)
    )


def _hypotheses(run: Run) -> Section:
    return hypotheses_section(hypotheses(run.study, seed=run.seed), run.study, run.optional(contrasts))


def _impact(run: Run) -> Section:
    results, reasons = impact_on_targets(run.study, run.seed, run.contrasts)
    return impact_section(results, run.study, reasons, run.turning())


def _advice(run: Run) -> Section:
    result = advise(run.study, run.result(contrasts), run.optional(preferences), run.turning())
    return advice_section(result, run.study.goal, glossary(run.study))


ANALYSES: dict[str, Callable[[Run], Section]] = {
    "participants": lambda run: participants_section(run.result(participants), run.study.labels),
    "descriptives": lambda run: descriptives_section(run.result(descriptives), run.study, run.contrasts),
    "contrasts": _contrasts,
    "hypotheses": _hypotheses,
    "ordinal": lambda run: ordinal_section(run.result(ordinal), run.contrasts, run.study),
    "choices": lambda run: choices_section(run.result(choices)),
    "preferences": lambda run: preferences_section(run.result(preferences), run.study),
    "reliability": lambda run: reliability_section(run.result(reliability)),
    "correlations": lambda run: correlations_section(run.result(correlations), run.study, run.turning()),
    "quadratic": lambda run: quadratic_section(run.result(quadratic), run.study),
    "perception": lambda run: perception_section(run.result(perception), run.study),
    "paths": lambda run: paths_section(paths(run.study, seed=run.seed), glossary(run.study), run.turning()),
    "impact": _impact,
    "themes": lambda run: themes_section(run.result(themes)),
    "advice": _advice,
}


def make_section(run: Run, name: str) -> Section | str:
    """The section with its figures drawn, or the reason that there is none."""
    try:
        return draw_section(ANALYSES[name](run), run.forms, run.study.settings.simulated)
    except Unsupported as reason:
        return f"{name}: {reason}"
    except ImportError as error:
        return f"{name}: It needs a library that cannot be loaded ({error}). Install that again with pip."


def check_analyses(study: Study) -> None:
    """Find the mistakes in a study file that only an analysis would meet, before any of them runs."""
    settings = study.settings
    if settings.paths.model:
        specify(study, settings.paths.model, settings.paths.ordered)
    impact_targets(study)
    perceived_pairs(study)
    find_adjustment(study)
    declared_variables(study)
    check_hypotheses(study)
    for name in settings.contrasts.moderators:
        find_moderator(study, name)
    check_groups(study, settings.contrasts.groups)
