"""Fit a user's model again without the assumptions that would make a path appear where there is none.

Two things can do that. The condition or the position may move both ends of a path, while the model
leaves them out. And lavaan takes the product of an outcome to be uncorrelated with all other variables,
which it is not if the answers are skewed. The wider model keeps every parameter of the user's, and adds
paths only.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import Unsupported
from analysis.stats.estimators.newton import inverse, scaled_eigen
from analysis.stats.model.matrix import extend, extension, observed_indicators
from analysis.stats.sem.data import Prepared, check_rows, has_answer, uninformative_conditions
from analysis.stats.sem.defaults import has_conditions, usable_position
from analysis.stats.sem.defined import defined_effects
from analysis.stats.sem.estimation import estimate
from analysis.stats.sem.model import Model, build_model
from analysis.stats.sem.parameters import Parameter
from analysis.stats.sem.small_sample import corrected_estimates
from analysis.stats.sem.solution import FitFailed, Solution, inadmissible
from analysis.study.model import Rows, Study

CONDITION_ADDED = "the condition"
POSITION_ADDED = "the position"
PRODUCTS_FREED = "the correlations of its products"


@dataclass(frozen=True, eq=False)
class WiderModel:
    """The user's parameters come first, in their order. New predictors come last."""

    model: Model
    rows: Rows
    additions: tuple[str, ...] = ()  # in words


@dataclass(frozen=True, eq=False)
class Refit:
    """The tests of the wider model, for the user's parameters and then their := effects. NaN where it has none."""

    additions: tuple[str, ...]
    estimate: np.ndarray
    p: np.ndarray
    problem: str | None = None


def refit(study: Study, prepared: Prepared, solution: Solution, seed: int) -> Refit | None:
    """None if the model leaves nothing out."""
    wider = WiderModel(prepared.model, prepared.rows)
    if has_conditions(study, wider.rows):
        wider = _with_condition(wider)
    position = usable_position(study, wider.rows)
    if position is not None:
        wider = _with_design(wider, position[:, None], POSITION_ADDED)
    wider = free_products(wider, prepared.specification.endogenous_products)
    if not wider.additions:
        return None

    own = len(solution.values)
    try:
        second = fit_wider(wider, solution)
    except (FitFailed, Unsupported) as failure:
        unknown = np.full(own + len(solution.model.syntax.definitions), np.nan)
        return Refit(wider.additions, unknown, unknown, str(failure))

    wanted = np.zeros(len(second.values), bool)
    wanted[:own] = [parameter.op == "~" or bool(parameter.label) for parameter in solution.model.parameters]
    corrected = corrected_estimates(second, wider.rows, wanted)
    effects = defined_effects(second, corrected, seed)
    return Refit(
        additions=wider.additions,
        estimate=np.append(second.values[:own], [effect.estimate for effect in effects]),
        p=np.append(corrected.p[:own], [effect.p for effect in effects]),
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


def _with_condition(wider: WiderModel) -> WiderModel:
    rows = wider.rows
    widened = _with_design(wider, observed_indicators(rows.condition), CONDITION_ADDED)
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
        narrowed = _with_design(narrowed, observed_indicators(rows.condition), CONDITION_ADDED)
    return replace(narrowed, additions=widened.additions)


def _with_design(wider: WiderModel, columns: np.ndarray, in_words: str) -> WiderModel:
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
    new = {f"{in_words} (part {number})": column for number, column in enumerate(new_columns.T, start=1)}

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
        (*wider.additions, in_words),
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
        affected = _descendants(parameters, name)
        parameters = _with_paths(parameters, name, [cause for cause in model.structural if cause not in affected])
    if parameters == model.parameters:
        return wider
    widened = build_model(model.roles, parameters, model.syntax, model.ordered)
    return WiderModel(widened, wider.rows, (*wider.additions, PRODUCTS_FREED))


def _descendants(parameters: Sequence[Parameter], name: str) -> list[str]:
    """A variable, and all that its arrows lead to."""
    reached = [name]
    for source in reached:  # the list grows as the loop runs
        for parameter in parameters:
            if parameter.op != "~~" and parameter.source == source and parameter.target not in reached:
                reached.append(parameter.target)
    return reached
