"""Run a study's analyses and turn each into its section."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import analysis
from analysis.errors import Unsupported
from analysis.report.document import Section
from analysis.report.sections.advice import advice_section
from analysis.report.sections.contrasts import contrasts_section, ordinal_section
from analysis.report.sections.correlations import correlations_section, quadratic_section
from analysis.report.sections.descriptives import descriptives_section
from analysis.report.sections.impact import impact_section
from analysis.report.sections.paths import paths_section
from analysis.report.sections.perception import perception_section
from analysis.report.sections.preferences import preferences_section
from analysis.report.sections.reliability import reliability_section
from analysis.report.sections.themes import themes_section
from analysis.stats.analyses.advice import advise
from analysis.stats.analyses.contrasts import check_groups
from analysis.stats.analyses.impact import impact_targets
from analysis.stats.analyses.paths import specify
from analysis.stats.analyses.perception import perceived_pairs
from analysis.stats.model.comparison import find_covariates
from analysis.study.model import Study


@dataclass(frozen=True)
class Run:
    study: Study
    names: tuple[str, ...]
    seed: int
    jobs: int
    forms: tuple[str, ...]  # of the figures
    _results: dict[str, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, (self.study, self.names, self.seed, self.jobs, self.forms)  # the other process needs no results

    def result(self, name: str) -> Any:
        """An analysis of the study, made once however many sections use it."""
        if name not in self._results:
            self._results[name] = getattr(analysis, name)(self.study)
        return self._results[name]

    def optional(self, name: str) -> Any:
        try:
            return self.result(name)
        except Unsupported:
            return None

    @property
    def contrasts(self) -> Any:
        return self.optional("contrasts") if "contrasts" in self.names else None


def _impact(run: Run) -> Section:
    results, reasons = [], []
    for target in impact_targets(run.study):
        try:
            results.append(analysis.impact(run.study, target, seed=run.seed, jobs=run.jobs))
        except Unsupported as reason:
            reasons.append(str(reason))
    if not results:
        raise Unsupported(reasons[0])
    return impact_section(results, run.study.goal, reasons)


def _advice(run: Run) -> Section:
    preferred = run.optional("preferences")
    return advice_section(advise(run.study, run.result("contrasts"), preferred and preferred.gaps), run.study.goal)


ANALYSES: dict[str, Callable[[Run], Section]] = {
    "descriptives": lambda run: descriptives_section(run.result("descriptives"), run.study.goal, run.contrasts),
    "contrasts": lambda run: contrasts_section(run.result("contrasts"), run.optional("classical_tests")),
    "ordinal": lambda run: ordinal_section(run.result("ordinal"), run.contrasts),
    "preferences": lambda run: preferences_section(run.result("preferences")),
    "reliability": lambda run: reliability_section(run.result("reliability")),
    "correlations": lambda run: correlations_section(run.result("correlations")),
    "quadratic": lambda run: quadratic_section(run.result("quadratic")),
    "perception": lambda run: perception_section(run.result("perception")),
    "paths": lambda run: paths_section(analysis.paths(run.study, seed=run.seed)),
    "impact": _impact,
    "themes": lambda run: themes_section(run.result("themes")),
    "advice": _advice,
}


def make_section(run: Run, name: str) -> Section | str:
    """The section with its figures drawn, or the reason that there is none."""
    try:
        return ANALYSES[name](run).drawn(run.forms, run.study.settings.simulated)
    except Unsupported as reason:
        return f"{name}: {reason}"


def check_analyses(study: Study) -> None:
    """Find the mistakes in a study file that only an analysis would meet, before any of them runs."""
    settings = study.settings
    if settings.paths.model:
        specify(study, settings.paths.model, settings.paths.ordered)
    impact_targets(study)
    perceived_pairs(study)
    find_covariates(study, None)
    check_groups(study, settings.contrasts.groups)
