"""Fit a user's model again without the assumptions that would make a path appear where there is none.

Two things can do that. The condition, the position or the stimuli may move both ends of a path, while the
model leaves them out. And lavaan takes the product of an outcome to be uncorrelated with all other
variables, which it is not if the answers are skewed. The wider model keeps every parameter of the user's,
and adds paths only.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.errors import Unsupported
from analysis.stats.estimators.newton import inverse, scaled_eigen
from analysis.stats.model.adjustment import order_effects
from analysis.stats.model.held_equal import shared_stimuli
from analysis.stats.model.matrix import extend, extension, observed_indicators
from analysis.stats.sem.data import Prepared, check_rows, has_answer, uninformative_conditions
from analysis.stats.sem.defaults import design_of, in_words
from analysis.stats.sem.defined import Effects, estimate_effects
from analysis.stats.sem.estimation import estimate
from analysis.stats.sem.model import Model, build_model
from analysis.stats.sem.parameters import Parameter, descendants
from analysis.stats.sem.small_sample import Corrected
from analysis.stats.sem.solution import FitFailed, Solution, inadmissible
from analysis.stats.sem.stimuli import STIMULI, sampled_stimuli, stimulus_means
from analysis.study.model import Rows, Study

POSITION = "the position"
PRODUCTS_FREED = "the correlations of its products"


@dataclass(frozen=True, eq=False)
class WiderModel:
    """The user's parameters come first, in their order. New predictors come last."""

    model: Model
    rows: Rows
    additions: tuple[str, ...] = ()  # in words
    stimulus_means: tuple[str, ...] = ()  # the new predictors that hold the stimuli equal


@dataclass(frozen=True, eq=False)
class Tests:
    """Some estimates in the wider model, with their p values. Both are NaN where it has none."""

    estimate: np.ndarray
    p: np.ndarray


@dataclass(frozen=True, eq=False)
class Refit:
    """The wider model's fit. The user's parameters are in the places that they have in their own model."""

    additions: tuple[str, ...]
    corrected: Corrected | None = None
    problem: str | None = None  # why there are no tests

    def parameters(self, own: int) -> Tests:
        """The tests of the first `own` parameters."""
        if self.corrected is None:
            return Tests(np.full(own, np.nan), np.full(own, np.nan))
        return Tests(self.corrected.parameters.estimate[:own], self.corrected.parameters.p[:own])

    def effects(self, effects: Effects, seed: int) -> Tests:
        if self.corrected is None:
            return Tests(np.full(effects.number, np.nan), np.full(effects.number, np.nan))
        results = estimate_effects(effects, self.corrected, seed)
        return Tests(np.array([result.estimate for result in results]), np.array([result.p for result in results]))


def refit(study: Study, prepared: Prepared, solution: Solution) -> Refit | None:
    """None if the model leaves nothing out."""
    wider = WiderModel(prepared.model, prepared.rows)
    design = design_of(study, wider.rows)
    if design is not None:
        wider = _with_condition(wider, in_words(design.name))
    wider = _with_position(study, wider, is_predictor=study.position in prepared.uncoded)
    wider = free_products(_with_stimuli(study, wider), prepared.specification.endogenous_products)
    if not wider.additions:
        return None
    try:
        second = fit_wider(wider, solution)
    except (FitFailed, Unsupported) as failure:
        return Refit(wider.additions, problem=str(failure))

    wanted = np.zeros(len(second.values), bool)
    own = solution.model.parameters
    wanted[: len(own)] = [parameter.op == "~" or bool(parameter.label) for parameter in own]
    stimuli = sampled_stimuli(study, wider.rows, wider.stimulus_means)
    return Refit(wider.additions, Corrected(second, wider.rows, wanted, stimuli))


def with_design_held_equal(study: Study, prepared: Prepared) -> Prepared:
    """A default model is not fitted again, so it gets the position and the stimuli from the start."""
    ordered = _with_position(study, WiderModel(prepared.model, prepared.rows))
    wider = _with_stimuli(study, ordered)
    if not wider.additions:
        return prepared
    check_rows(wider.model, wider.rows)
    position_terms = ordered.model.roles.predictors[len(prepared.model.roles.predictors) :]
    return replace(
        prepared,
        specification=replace(prepared.specification, model=wider.model),
        rows=wider.rows,
        adjusting=(*prepared.adjusting, *position_terms, *wider.stimulus_means),
        position_terms=position_terms,
        stimulus_means=wider.stimulus_means,
    )


def fit_wider(wider: WiderModel, as_written: Solution) -> Solution:
    """Raises FitFailed or Unsupported. Starting from the model as written keeps each factor's sign."""
    start = np.zeros(len(wider.model.parameters))
    start[: len(as_written.values)] = as_written.values
    check_rows(wider.model, wider.rows)
    solution = estimate(wider.model, wider.rows, lambda model, covariance: start)
    problem = inadmissible(wider.model, solution.implied)
    if problem:
        raise FitFailed(problem)
    return solution


def _with_condition(wider: WiderModel, name: str) -> WiderModel:
    rows = wider.rows
    widened = _with_design(wider, observed_indicators(rows.condition), name)
    if not (widened.additions and wider.model.ordered):
        return widened

    # An ordered model has to do without the conditions in which some answers do not vary.
    groups = [[level] for level in np.unique(rows.condition)]
    dropped = uninformative_conditions(wider.model, rows, (), groups)
    if not dropped:
        return widened
    rows = rows.where(~np.isin(rows.condition, list(dropped)))
    narrowed = WiderModel(wider.model, rows)
    if len(rows):
        narrowed = _with_design(narrowed, observed_indicators(rows.condition), name)
    return replace(narrowed, additions=widened.additions)


def _with_position(study: Study, wider: WiderModel, is_predictor: bool = False) -> WiderModel:
    """Add the effects of position that the contrasts adjust for, less a line that the model already has."""
    rows = wider.rows
    if study.position is None or rows.per_person or not len(rows):
        return wider
    known = observed_indicators(rows.condition)
    if is_predictor:
        line = pd.Series(study.values_at(rows, study.position))
        filled = line.fillna(line.groupby(rows.condition).transform("mean")).fillna(0)
        known = extend(known, [filled.to_numpy()[:, None]])
    columns = order_effects(study, rows, known).separable
    return _with_design(wider, columns, POSITION) if columns.size else wider


def _with_stimuli(study: Study, wider: WiderModel) -> WiderModel:
    stimuli = shared_stimuli(study, wider.rows) if len(wider.rows) else None
    if stimuli is None or not wider.model.structural:
        return wider
    widened = _with_design(wider, stimulus_means(wider.model, wider.rows, stimuli), STIMULI)
    return replace(widened, stimulus_means=widened.model.roles.predictors[len(wider.model.roles.predictors) :])


def _with_design(wider: WiderModel, columns: np.ndarray, addition: str) -> WiderModel:
    """Let these columns predict every structural variable.

    Some of the model's own variables may be functions of the columns, such as a dummy for one condition.
    Those are used as they are. The new predictors are what the columns hold beyond them, made
    uncorrelated with them, so that a path from such a dummy keeps its meaning.
    """
    model = wider.model
    rows = wider.rows
    intercept = np.ones((len(rows), 1))
    design = extend(intercept, [columns])
    determined = _determined_by(design, model, rows)

    known = extend(intercept, [values[:, None] for values in determined.values()])
    # `known` lies within the design, so each canonical variate is either aliased or uncorrelated with it.
    new_columns = extension(known, design).columns
    new = {f"{addition} (part {number})": column for number, column in enumerate(new_columns.T, start=1)}

    parameters = model.parameters
    for outcome in model.structural:
        if outcome not in model.roles.predictors and outcome not in determined:
            # The causes that its equation already has come first, so that none of them counts as redundant.
            own = {name: determined[name] for name in model.predictors_of(outcome) if name in determined}
            causes = _independent(own | determined | new, has_answer(model, rows, outcome))
            parameters = _with_paths(parameters, outcome, causes)
    if parameters == model.parameters:
        return wider
    roles = replace(model.roles, predictors=(*model.roles.predictors, *new))
    return WiderModel(
        build_model(roles, parameters, model.syntax, model.ordered),
        replace(rows, values=np.hstack([rows.values, new_columns])),
        (*wider.additions, addition),
    )


def _independent(columns: Mapping[str, np.ndarray], answered: np.ndarray) -> list[str]:
    """The columns that add to those before them, in the rows that answer an outcome.

    That is all of them, unless the outcome has no answers in some condition.
    """
    matrix = np.column_stack([np.ones(len(answered)), *columns.values()])[answered]
    cross_products = matrix.T @ matrix
    chosen = [0]
    for column in range(1, len(cross_products)):
        trial = [*chosen, column]
        if scaled_eigen(cross_products[np.ix_(trial, trial)]).values[0] > 1e-9:
            chosen = trial
    return [name for column, name in enumerate(columns, start=1) if column in chosen]


def _determined_by(design: np.ndarray, model: Model, rows: Rows) -> dict[str, np.ndarray]:
    """The model's observed variables that are linear functions of the design, each with its value in every row."""
    determined = {}
    all_products = design.T @ design
    for name, values in zip(model.observed, rows.values.T, strict=True):
        answered = ~np.isnan(values)
        if not answered.any():
            continue
        centred = np.where(answered, values - values[answered].mean(), 0)
        products = all_products - design[~answered].T @ design[~answered]
        fitted = design @ (inverse(products) @ (design.T @ centred))
        if np.sum((centred - fitted)[answered] ** 2) < 1e-9 * np.sum(centred**2):
            determined[name] = fitted
    return determined


def _with_paths(parameters: Sequence[Parameter], outcome: str, causes: Sequence[str]) -> tuple[Parameter, ...]:
    """Add a path from each cause, unless it is already linked to the outcome. A path fixed at zero is freed."""
    ruled_out = [Parameter(outcome, "~", cause, fixed=0.0) for cause in causes]
    widened = [replace(parameter, fixed=None) if parameter in ruled_out else parameter for parameter in parameters]
    linked = {frozenset([parameter.lhs, parameter.rhs]) for parameter in parameters}
    widened += [Parameter(outcome, "~", cause) for cause in causes if frozenset([outcome, cause]) not in linked]
    return tuple(widened)


def free_products(wider: WiderModel, products: Collection[str]) -> WiderModel:
    """Regress each of these products on every structural variable that it does not affect."""
    model = wider.model
    parameters = model.parameters
    for name in products:
        affected = descendants(parameters, name)
        parameters = _with_paths(parameters, name, [cause for cause in model.structural if cause not in affected])
    if parameters == model.parameters:
        return wider
    widened = build_model(model.roles, parameters, model.syntax, model.ordered)
    return replace(wider, model=widened, additions=(*wider.additions, PRODUCTS_FREED))
