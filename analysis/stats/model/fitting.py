"""Which estimator fits a comparison.

| Measure | Without stimuli | With stimuli |
|---|---|---|
| rating, number | mixed model or least squares, with CR2 | crossed random effects, with Satterthwaite's tests |
| binary | logistic model, with CR2 | the same, with the two-way sandwich |
| count, duration | log-linear model, with CR2 | the same, with the two-way sandwich |
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from analysis.errors import Unsupported, quote
from analysis.stats.estimators.crossed import MOST_INNER_CELLS, fit_crossed
from analysis.stats.estimators.cumulative import fit_cumulative, working_residuals
from analysis.stats.estimators.fit import Fit, unknown_errors
from analysis.stats.estimators.glm import LOG, LOGIT, Family, fit_glm
from analysis.stats.estimators.groups import FEWEST_PEOPLE
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.mixed import NoResidual, fit_mixed
from analysis.stats.estimators.newton import NotConverged
from analysis.stats.estimators.two_way import with_stimuli
from analysis.stats.model.comparison import Comparison
from analysis.stats.model.random_effects import person_effects, stimulus_effects
from analysis.study.model.people import people_who_vary

FAMILIES: dict[str, Family] = {"binary": LOGIT, "count": LOG, "duration": LOG}


def _only_strays(people: int, design: Comparison) -> bool:
    return 0 < people < min(FEWEST_PEOPLE, design.rows.people / 2)


def _only_strays_cross(design: Comparison) -> bool:
    """Whether just a few people rated several conditions.

    A mixed model trusts comparisons within people most, so its estimates could rest on them alone.
    Least squares weighs all rows alike, and its errors are still clustered by person.
    """
    return _only_strays(len(people_who_vary(design.rows.condition, design.rows.person)), design)


def _without_dependent_errors(fit: Fit, design: Comparison) -> Fit:
    """Errors that take a person's rows for independent ones are not worth printing."""
    return replace(fit, model_errors=unknown_errors(len(fit.coefficients))) if design.repeated else fit


def _fit_least_squares(design: Comparison) -> Fit:
    fit = fit_least_squares(design.x, design.y, design.rows.person)
    if fit.variances.get("residual", 0) < 1e-12 * np.var(design.y):
        raise Unsupported(f"{quote(design.measure)} is not compared: no variation is left to test against.")
    return _without_dependent_errors(fit, design)


def _fit_with_stimuli(design: Comparison, stimulus: np.ndarray) -> Fit:
    """Crossed random effects where they can be fitted, and otherwise least squares with the two-way sandwich."""
    rows = design.rows
    plain = _fit_least_squares(design)
    people = person_effects(rows.person, rows.condition, design.factors)
    stimuli = stimulus_effects(stimulus, rows.condition, design.factors)
    if min(len(people), len(stimuli)) <= MOST_INNER_CELLS:
        with suppress(NotConverged):
            return fit_crossed(design.x, design.y, people, stimuli)
    return with_stimuli(plain, design.x, design.y - design.x @ plain.coefficients, rows.person, stimulus)


def _fit_family(design: Comparison, family: Family) -> Fit:
    person = design.rows.person
    try:
        linearised = fit_glm(design.x, design.y, person, design.cell, family)
    except NotConverged:
        raise Unsupported(f"{quote(design.measure)} is not compared: its model did not converge.") from None
    if design.stimulus is None:
        return _without_dependent_errors(linearised.fit, design)
    return with_stimuli(linearised.fit, linearised.x, linearised.residuals, person, design.stimulus)


def fit_comparison(design: Comparison) -> Fit:
    """Fit the model that suits the measure and the design."""
    if design.kind in FAMILIES:
        return _fit_family(design, FAMILIES[design.kind])
    if design.stimulus is not None:
        return _fit_with_stimuli(design, design.stimulus)
    if design.repeated and not _only_strays_cross(design):
        with suppress(NoResidual):
            return fit_mixed(design.x, design.y, design.rows.person)
    return _fit_least_squares(design)


def fit_ordinal(design: Comparison) -> Fit:
    """The cumulative-logit mixed model where it can be fitted, and otherwise the plain one. Raises NotConverged.

    The log odds grow with the SD between people, so that SD must not rest on a few strays' repeats.
    """
    person = design.rows.person
    if design.stimulus is not None:
        fit = fit_cumulative(design.x, design.y, person, random_intercept=False)
        residuals = working_residuals(design.x, design.y, fit.coefficients)
        return with_stimuli(fit, design.x, residuals, person, design.stimulus)
    repeaters = int(np.count_nonzero(np.bincount(person) > 1))
    if repeaters and not _only_strays(repeaters, design) and not _only_strays_cross(design):
        with suppress(NotConverged):
            return fit_cumulative(design.x, design.y, person, random_intercept=True)
    return _without_dependent_errors(fit_cumulative(design.x, design.y, person, random_intercept=False), design)


def name_model(design: Comparison, fit: Fit) -> str:
    """The model and its errors, in the words of a methods section."""
    if "stimulus" in fit.variances:
        return "a linear mixed model with crossed random effects of people and stimuli"
    models = {
        "binary": "a logistic model",
        "count": "a log-linear model of the mean",
        "duration": "a log-linear model of the mean",
    }
    linear = (
        "a linear mixed model with a random intercept per person" if "person" in fit.variances else "a linear model"
    )
    clusters = "person" if design.stimulus is None else "person and by stimulus"
    return f"{models.get(design.kind, linear)}, with robust errors by {clusters}"
