"""The rows to which a model is fitted, with its dummies and products as columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, count, listing, quote
from analysis.stats.estimators.groups import FEWEST_PEOPLE, count_groups
from analysis.stats.estimators.newton import scaled_eigen
from analysis.stats.model.matrix import indicators
from analysis.stats.sem.categories import Categorical, find_categoricals, from_factor, model_rows, note_on_rare
from analysis.stats.sem.defaults import DefaultModel, in_words
from analysis.stats.sem.model import Model, build_model
from analysis.stats.sem.parameters import Roles, targets
from analysis.stats.sem.terms import Observed
from analysis.stats.sem.variables import Specification, bind
from analysis.study.model import Rows, Study, Variable

_LARGEST_VALUE = 1e20
_FEWEST_PAIRS = 3  # rows that answer both of two variables


@dataclass(frozen=True, eq=False)
class Prepared:
    """A model that is ready to be fitted."""

    specification: Specification
    rows: Rows  # with a column for each of the model's observed variables
    uncoded: Mapping[Variable, np.ndarray]  # the study's variables in those rows; a rare category is NaN
    adjusting: tuple[str, ...] = ()  # the predictors that only adjust a default model
    position_terms: tuple[str, ...] = ()  # those of them that hold the position equal
    stimulus_means: tuple[str, ...] = ()  # those that hold the stimuli equal
    left_out: tuple[str, ...] = ()

    @property
    def model(self) -> Model:
        return self.specification.model

    @property
    def unlisted(self) -> tuple[str, ...]:
        """The predictors whose own coefficients mean nothing."""
        return (*self.position_terms, *self.stimulus_means)


def prepare(study: Study, text: str, ordered: bool | Sequence[str], listwise: bool) -> Prepared:
    """Bind a model to a study, and select its rows.

    Which categories can be used depends on the rows, and the rows depend on the categories. So both
    are narrowed in turn until they agree.
    """
    is_default = isinstance(text, DefaultModel)
    left_out = list(text.left_out) if isinstance(text, DefaultModel) else []
    categoricals = find_categoricals(study)
    if isinstance(text, DefaultModel) and text.design:
        categoricals[text.design.name] = from_factor(study, text.design)
    while True:
        specification = bind(study, text, ordered, categoricals)
        prepared = _select(study, specification, listwise, is_default)
        dropped = _levels_to_drop(prepared)
        if dropped:
            left_out += dropped.notes
            if not dropped.remainder.kept:
                raise Unsupported(f"No condition has the answers that the model needs. {left_out[-1]}")
            categoricals[dropped.remainder.name] = dropped.remainder
            continue

        narrowed = {name: _without_rare(prepared, used) for name, used in specification.categoricals.items()}
        if all(narrowed[name].kept == categoricals[name].kept for name in narrowed):
            break
        categoricals |= narrowed

    _check_cells(prepared)
    check_rows(prepared.model, prepared.rows)
    left_out += _notes_on_omissions(study, prepared)
    adjusting = [name for name, observed in specification.observed.items() if is_default and observed.plain is None]
    return replace(prepared, adjusting=tuple(adjusting), left_out=tuple(left_out))


def _select(study: Study, specification: Specification, listwise: bool, is_default: bool) -> Prepared:
    sides = [side for observed in specification.observed.values() for side in observed.sides]
    variables = list(dict.fromkeys(side.variable for side in sides))
    rows = _candidate_rows(study, specification, variables, is_default)
    for categorical in specification.design:
        rows = rows.where(~np.isnan(categorical.codes(study, rows)))

    uncoded = _uncoded_values(study, specification, variables, rows)
    answered = np.column_stack([_answered(observed, uncoded) for observed in specification.observed.values()])
    k = len(specification.model.roles.modelled)
    if listwise:
        keep = answered.all(axis=1)
    elif specification.model.ordered:  # it is fitted given its predictors
        keep = answered[:, :k].any(axis=1) & answered[:, k:].all(axis=1)
    else:
        keep = answered.any(axis=1)
    if not keep.any():
        raise Unsupported("Nobody gave the answers that the model needs.")

    uncoded = {variable: values[keep] for variable, values in uncoded.items()}
    values = _columns(specification, uncoded)
    return Prepared(specification, replace(rows.where(np.asarray(keep)), values=values), uncoded)


def _candidate_rows(
    study: Study, specification: Specification, variables: Sequence[Variable], is_default: bool
) -> Rows:
    """A row for each rating, or for each person if the model needs nothing that varies within people."""
    factors = {categorical.variable: categorical.factor for categorical in specification.design}
    answers = [variable for variable in variables if variable not in factors]
    if is_default:  # a row that has nothing but its adjusting terms does not count
        return model_rows(study, answers)
    varies_within = any(factor and factor.within for factor in factors.values())
    if answers and not varies_within and all(variable.per_person for variable in answers):
        return model_rows(study, answers)
    return model_rows(study, variables)


def _uncoded_values(
    study: Study, specification: Specification, variables: Sequence[Variable], rows: Rows
) -> dict[Variable, np.ndarray]:
    uncoded = {}
    for variable in variables:
        if variable.levels:
            values = specification.categoricals[variable.name].codes(study, rows)
        else:
            values = study.values_at(rows, variable)
        largest = np.fmax.reduce(np.abs(values), initial=0)
        if largest > _LARGEST_VALUE or 0 < largest < 1 / _LARGEST_VALUE:
            raise Unsupported(
                f"The values of {quote(variable.name)} are too extreme to fit a model with. Rescale them."
            )
        uncoded[variable] = values
    return uncoded


def _answered(observed: Observed, uncoded: Mapping[Variable, np.ndarray]) -> np.ndarray:
    return ~np.any([np.isnan(uncoded[side.variable]) for side in observed.sides], axis=0)


def _columns(specification: Specification, uncoded: Mapping[Variable, np.ndarray]) -> np.ndarray:
    """The model's observed variables. A product is (x - mean of x)(z - mean of z), as in Aiken and West (1991)."""
    dummies = {}
    for variable, values in uncoded.items():
        if variable.levels:
            kept = specification.categoricals[variable.name].kept
            renumbered = np.full(len(values), np.nan)
            for number, level in enumerate(kept):
                renumbered[values == level] = number
            dummies[variable] = dict(zip(kept, indicators(renumbered, len(kept)).T, strict=True))

    columns = []
    for observed in specification.observed.values():
        sides = []
        for side in observed.sides:
            sides.append(uncoded[side.variable] if side.level is None else dummies[side.variable][side.level])
        columns.append(_centred(sides[0]) * _centred(sides[1]) if observed.is_product else sides[0])
    return np.column_stack(columns)


def _centred(values: np.ndarray) -> np.ndarray:
    known = values[~np.isnan(values)]
    return values - known.mean() if len(known) else values


def without_latent_products(prepared: Prepared) -> Prepared:
    """The same model on the same rows, less the latent products, their indicators and all their parameters."""
    specification = prepared.specification
    model = prepared.model
    parts = specification.product_parts
    roles = Roles(*(tuple(name for name in names if name not in parts) for names in astuple(model.roles)))
    parameters = [parameter for parameter in model.parameters if parts.isdisjoint([parameter.lhs, parameter.rhs])]
    terms = [term for term in model.syntax.terms if parts.isdisjoint([term.lhs.text, term.rhs.text])]
    reduced = build_model(roles, parameters, model.syntax.with_terms(terms))
    values = prepared.rows.values[:, [model.index[name] for name in reduced.observed]]
    observed = {name: specification.observed[name] for name in reduced.observed}
    specification = replace(specification, model=reduced, observed=observed, latent_products={})
    return replace(prepared, specification=specification, rows=replace(prepared.rows, values=values))


def has_answer(model: Model, rows: Rows, name: str) -> np.ndarray:
    """Which rows answer a variable, or any indicator of a latent one."""
    columns = [model.index[observed] for observed in model.measured_by(name)]
    return ~np.isnan(rows.values[:, columns]).all(axis=1)


def uninformative_conditions(
    model: Model, rows: Rows, names: Sequence[str], groups: Iterable[Sequence[int]]
) -> dict[int, str]:
    """The conditions whose effect on these variables cannot be estimated, each with the reason.

    The conditions in a group share one effect, so they are judged together. An ordered model regresses
    every modelled variable on all predictors, and needs its answers to vary within each group.
    """
    answered = {name: set(pd.unique(rows.condition[has_answer(model, rows, name)])) for name in names}
    reasons: dict[int, str] = {}
    for group in groups:
        unanswered = [name for name in names if answered[name].isdisjoint(group)]
        if unanswered:
            reasons |= dict.fromkeys(group, f"{quote(unanswered[0])} has no answers there")
        elif model.ordered:
            modelled = rows.values[np.isin(rows.condition, group), : len(model.roles.modelled)]
            constant = np.array(model.roles.modelled)[~_varies(modelled)]
            if len(constant):
                reasons |= dict.fromkeys(group, f"the answers to {quote(constant[0])} do not vary there")
    return reasons


def _equations_with(prepared: Prepared, categorical: Categorical) -> dict[str, list[int]]:
    """The outcomes that a categorical variable predicts, each with the levels that have a dummy in its equation."""
    model = prepared.model
    levels = {
        outcome: prepared.specification.levels_among(model.predictors_of(outcome), categorical.variable)
        for outcome in targets(model.parameters, "~")
    }
    return {outcome: own for outcome, own in levels.items() if own}


@dataclass(frozen=True, eq=False)
class _Dropped:
    remainder: Categorical
    notes: list[str]


def _levels_to_drop(prepared: Prepared) -> _Dropped | None:
    """The first of the condition and the factors that has levels whose effect cannot be estimated."""
    for categorical in prepared.specification.design:
        reasons: dict[int, str] = {}
        for outcome, levels in _equations_with(prepared, categorical).items():
            reference = [level for level in categorical.kept if level not in levels]
            groups = [categorical.conditions_at(group) for group in (*([level] for level in levels), reference)]
            names = [outcome, *prepared.model.predictors_of(outcome)]
            reasons |= uninformative_conditions(prepared.model, prepared.rows, names, groups)
        notes = {}
        for level in categorical.kept:
            condition = categorical.conditions_at([level])[0]
            if condition in reasons:
                place = f"{in_words(categorical.name)} {quote(categorical.variable.levels[level])}"
                notes[level] = f"The model leaves out {place}: {reasons[condition]}."
        if notes:
            kept = tuple(level for level in categorical.kept if level not in notes)
            return _Dropped(replace(categorical, kept=kept), list(notes.values()))
    return None


def _without_rare(prepared: Prepared, categorical: Categorical) -> Categorical:
    """A category's holders are counted among those who answered an outcome that it predicts, at the fewest."""
    if categorical.variable not in prepared.uncoded:
        return categorical
    rows = prepared.rows
    codes = prepared.uncoded[categorical.variable]
    holders = categorical.holders(codes, rows.person)
    for outcome in _equations_with(prepared, categorical):
        answered = has_answer(prepared.model, rows, outcome)
        holders = np.minimum(holders, categorical.holders(codes[answered], rows.person[answered]))
    return categorical.without_rare(holders)


def _check_cells(prepared: Prepared) -> None:
    """Raise Unsupported if an empty cell leaves a product of two factors without an estimate."""
    specification = prepared.specification
    for name, observed in specification.observed.items():
        if not (observed.is_product and specification.is_from_design(name)):
            continue
        first, second = (side.variable for side in observed.sides)
        filled = set(zip(prepared.uncoded[first].tolist(), prepared.uncoded[second].tolist(), strict=True))
        levels = product(specification.categoricals[first.name].kept, specification.categoricals[second.name].kept)
        empty = [(a, b) for a, b in levels if (a, b) not in filled]
        if empty and len(_collinear(prepared.rows.values)):
            a, b = empty[0]
            raise Unsupported(
                f"Nobody had {quote(first.levels[a])} with {quote(second.levels[b])}, so not all of the product can be "
                "estimated. Use the condition in place of the factors, or name the dummies of the products to keep."
            )


def _notes_on_omissions(study: Study, prepared: Prepared) -> list[str]:
    specification = prepared.specification
    notes = [note_on_rare(study, used) for used in specification.categoricals.values() if not used.is_design]
    if specification.design and prepared.rows.per_person and study.groups_between_people:
        strays = count_groups(study.person[study.group_of_person[study.person] < 0])
        if strays:
            notes.append(f"The model leaves out {count(strays, 'person', 'people')} who were in more than one group.")
    if specification.undefined:
        notes.append(f"Without the terms that were left out, {listing(specification.undefined)} cannot be estimated.")
    return [note for note in notes if note]


def _varies(values: np.ndarray) -> np.ndarray:
    """For each column, whether it has two different values."""
    return np.fmax.reduce(values, axis=0, initial=-np.inf) > np.fmin.reduce(values, axis=0, initial=np.inf)


def check_rows(model: Model, rows: Rows) -> None:
    """Raise Unsupported if the variables' covariances cannot be estimated from these rows."""
    names = np.array(model.observed)
    if rows.people < FEWEST_PEOPLE or len(rows) <= len(names):
        people = count(rows.people, "person", "people")
        raise Unsupported(f"{count(len(rows), 'row')} from {people} are too few for {len(names)} variables.")
    constant = names[~_varies(rows.values)]
    if len(constant):
        raise Unsupported(
            f"{listing(constant)} does not vary, so the model cannot be fitted. Remove it from the model."
        )
    answered = ~np.isnan(rows.values)
    apart = np.argwhere(answered.T @ answered.astype(float) < _FEWEST_PAIRS)
    if len(apart):
        pair = listing(dict.fromkeys(names[apart[0]]))
        if apart[0, 0] == apart[0, 1]:
            raise Unsupported(f"Hardly anyone answered {pair}, so it cannot be modelled.")
        raise Unsupported(f"Hardly anyone answered both of {pair}, so they cannot be modelled together.")

    # A relation among the complete rows may be an accident of which rows those are, so it is checked
    # again on all the rows that answer its variables.
    suspects = _collinear(rows.values)
    if len(suspects) and len(_collinear(rows.values[:, suspects])):
        raise Unsupported(
            f"{listing(names[suspects])} determine each other exactly. Remove one of them from the model."
        )


def _collinear(values: np.ndarray) -> np.ndarray:
    """The columns that take part in an exact linear relation among the complete rows."""
    complete = values[~np.isnan(values).any(axis=1)]
    varying = np.flatnonzero(_varies(complete))
    if len(complete) <= len(varying) + 1 or len(varying) < 2:
        return varying[:0]
    eigen = scaled_eigen(np.cov(complete[:, varying], rowvar=False))
    if eigen.values[0] > 1e-9:
        return varying[:0]
    return varying[np.abs(eigen.vectors[:, 0]) > 1e-3]
