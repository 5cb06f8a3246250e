"""Each measure's rows in the tables of `contrasts`, before the corrections that run over all measures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields

import numpy as np
import pandas as pd

from analysis.errors import Unsupported
from analysis.parallel import in_threads
from analysis.stats.analyses import differences, effects
from analysis.stats.analyses.differences import Compared, Groups, ModelSummary
from analysis.stats.model.adjustment import Adjustment
from analysis.stats.model.comparison import comparison, study_for
from analysis.stats.model.factorial import LevelPair, TermTest, condition_grid, level_pairs, term_tests
from analysis.stats.model.fitting import fit_comparison
from analysis.stats.model.moderation import moderation
from analysis.stats.model.pairwise import compare_pairs, omnibus_contrasts
from analysis.stats.model.planned import is_planned, planned_p, terms_suffice
from analysis.study.model import Study, Variable


@dataclass
class Parts:
    """The pieces of the tables, as they are collected measure by measure."""

    models: list[ModelSummary] = field(default_factory=list)
    omnibus: list[Mapping[str, object]] = field(default_factory=list)
    means: list[pd.DataFrame] = field(default_factory=list)
    pairs: list[pd.DataFrame] = field(default_factory=list)
    groups: list[pd.DataFrame] = field(default_factory=list)
    terms: list[pd.DataFrame] = field(default_factory=list)
    main_effects: list[pd.DataFrame] = field(default_factory=list)
    simple_effects: list[pd.DataFrame] = field(default_factory=list)
    interaction_means: list[pd.DataFrame] = field(default_factory=list)
    by_terms: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def _add_factorial(parts: Parts, compared: Compared, factors: int) -> list[TermTest]:
    """Add the main and simple effects of a design with several factors, and return the tests of its terms."""
    design = compared.design
    try:
        grid = condition_grid(design)
    except Unsupported as reason:
        parts.left_out.append(str(reason))
        return []
    main: list[LevelPair] = []
    simple: list[LevelPair] = []
    for term in grid.terms():
        pairs = main if len(term) == 1 else simple
        for axis in term:
            pairs.extend(level_pairs(grid, term, axis))
    parts.main_effects.append(effects.level_table(design.measure, design.kind, compared.fit, main))
    parts.simple_effects.append(effects.level_table(design.measure, design.kind, compared.fit, simple))
    if len(design.factors) == factors:
        means = effects.grid_means(design.measure, design.kind, compared.fit, grid)
        parts.interaction_means.append(means.assign(moderator=""))
    terms = term_tests(grid, compared.fit, grid.terms())
    parts.left_out += effects.untested_terms(design.measure, terms)
    return terms


def _add_measure(
    parts: Parts, study: Study, measure: Variable, adjustment: Adjustment, groups: Groups, margin: float | None
) -> None:
    """Fit one measure's model, and add its means, pairs, terms and groups."""
    design = comparison(study_for(study, measure), measure, adjustment)
    fit = fit_comparison(design)
    compared = Compared(design, fit, compare_pairs(design, fit))
    parts.models.append(differences.summarise_model(compared))
    parts.omnibus.append(differences.omnibus_row(compared))
    parts.means.append(differences.mean_table(compared))
    parts.left_out += differences.untested_pairs(compared, groups)

    factorial = len(study.factors) > 1
    terms = _add_factorial(parts, compared, len(study.factors)) if factorial else []
    if terms_suffice(terms):
        parts.by_terms.append(measure.name)
    lower_is_better = measure.better == "lower"
    pair_table = differences.pair_table(compared, margin, lower_is_better).assign(p_planned=np.nan)
    only_factor = TermTest(design.factors[0].name, omnibus_contrasts(design), compared.tests.omnibus, whole=True)
    term_table = effects.term_table(measure.name, fit, terms if factorial else [only_factor])
    if is_planned(study, measure.name):
        planned = planned_p(compared.tests, terms)
        pair_table["p_planned"] = planned.pairs
        term_table["p_planned"] = planned.terms if factorial else np.fmin.reduce(planned.pairs)
    parts.pairs.append(pair_table)
    parts.terms.append(term_table)
    if groups:
        parts.groups.append(differences.group_table(compared, groups, margin, lower_is_better))


def _add_moderator(parts: Parts, study: Study, measure: Variable, moderator: Variable, adjustment: Adjustment) -> None:
    """Fit one measure's model with one moderator, and add its terms and simple effects."""
    model = moderation(study_for(study, measure), measure, moderator, adjustment)
    fit = fit_comparison(model.design)
    terms = term_tests(model.grid, fit, model.terms)
    simple: list[LevelPair] = []
    for term in model.terms:
        for axis in term[:-1]:  # the last one is the moderator's
            simple.extend(level_pairs(model.grid, term, axis))
    means = effects.grid_means(measure.name, measure.kind, fit, model.grid)
    parts.terms.append(effects.term_table(measure.name, fit, terms, moderator.name))
    parts.simple_effects.append(effects.level_table(measure.name, measure.kind, fit, simple))
    parts.interaction_means.append(means.assign(moderator=moderator.name))
    parts.left_out += [*model.left_out, *effects.untested_terms(measure.name, terms)]


def collect_parts(
    study: Study, adjustment: Adjustment, groups: Groups, moderators: Sequence[Variable], margin: float | None
) -> Parts:
    """Fit each measure's models. Only their tables are kept, so the memory does not grow with the measures."""

    def parts_of(measure: Variable) -> Parts:
        parts = Parts()
        try:
            _add_measure(parts, study, measure, adjustment, groups, margin)
        except Unsupported as reason:
            return Parts(left_out=[str(reason)])
        for moderator in moderators:
            try:
                _add_moderator(parts, study, measure, moderator, adjustment)
            except Unsupported as reason:
                parts.left_out.append(str(reason))
        return parts

    joined = Parts()
    for parts in in_threads(parts_of, list(study.measures.values()), len(study.person)):
        for part in fields(Parts):
            getattr(joined, part.name).extend(getattr(parts, part.name))
    return joined
