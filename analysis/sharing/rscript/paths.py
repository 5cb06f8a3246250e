"""The part of the script that fits the path model with lavaan."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from analysis.sharing.rscript.data import groups_of_people
from analysis.sharing.rscript.draft import Draft, Place, Tolerance, source_of
from analysis.sharing.rscript.formulas import spans
from analysis.sharing.rscript.text import call, number, relation, string, strings
from analysis.stats.analyses.paths import Paths
from analysis.stats.model.matrix import observed_indicators
from analysis.stats.model.transform import transform_of
from analysis.stats.sem.data import Prepared
from analysis.stats.sem.expressions import Expression
from analysis.stats.sem.logarithms import log_argument
from analysis.stats.sem.model import Model
from analysis.stats.sem.parameters import Parameter, descendants, targets
from analysis.stats.sem.terms import Side
from analysis.study.model import Variable

_FIT_INDICES = {"n": "ntotal", "chisq": "chisq", "df": "df", "cfi": "cfi", "rmsea": "rmsea", "srmr": "srmr"}


def _condition_names(draft: Draft, prepared: Prepared, conditions: list[int]) -> list[str]:
    """Where the rows are people, the script knows a condition by its group."""
    study = draft.study
    if not prepared.rows.per_person:
        return [study.conditions[condition] for condition in conditions]
    groups = study.condition_of_person if study.between_people else study.group_of_person
    present = groups[study.person[np.isin(study.condition, conditions)]]
    return [groups_of_people(study)[group] for group in np.unique(present[present >= 0])]


def _column(draft: Draft, variable: Variable) -> str:
    """The script's column of a variable, or of the one whose logarithm it is."""
    return draft.column.get(variable) or draft.column[draft.study.variable(log_argument(variable.name))]


def _side(draft: Draft, prepared: Prepared, side: Side) -> str:
    """An expression for a variable, its logarithm or one of its dummies."""
    variable = side.variable
    if side.level is None:
        if variable in draft.column:
            return f"rows${draft.column[variable]}"
        offset = transform_of(draft.study.variable(log_argument(variable.name))).offset
        return f"log(rows${_column(draft, variable)} + {number(offset)})"
    categorical = prepared.specification.categoricals[variable.name]
    if categorical.is_design:
        conditions = _condition_names(draft, prepared, categorical.conditions_at([side.level]))
        return f"+(rows$condition %in% {strings(conditions)})"
    return f"+(rows${draft.column[variable]} == {string(variable.levels[side.level])})"


def _answer_columns(draft: Draft, prepared: Prepared, names: Sequence[str]) -> list[str]:
    """The script's columns behind some of the model's variables, but for those of the design."""
    specification = prepared.specification
    design = [categorical.variable for categorical in specification.design]
    sides = [side for name in names if name in specification.observed for side in specification.observed[name].sides]
    columns = [_column(draft, side.variable) for side in sides if side.variable not in design]
    return list(dict.fromkeys(columns))


def _select_rows(draft: Draft, prepared: Prepared, listwise: bool) -> None:
    specification = prepared.specification
    model = prepared.model
    draft.write(f"rows <- {source_of(prepared.rows)}")
    if specification.design:
        conditions = _condition_names(draft, prepared, np.unique(prepared.rows.condition).tolist())
        draft.write(f"rows <- rows[rows$condition %in% {strings(conditions)}, ]")
    for categorical in specification.categoricals.values():
        if not categorical.is_design and len(categorical.kept) < len(categorical.variable.levels):
            column = f"rows${draft.column[categorical.variable]}"
            kept = strings(categorical.variable.levels[level] for level in categorical.kept)
            draft.write(f"{column}[!{column} %in% {kept}] <- NA  # under five people hold the others")

    # A row needs all of some variables, and any of some others. In a model of the user's, its condition is enough.
    all_of: Sequence[str] = ()
    any_of: Sequence[str] = ()
    if listwise:
        all_of = model.observed
    elif model.ordered:
        all_of = model.roles.predictors
        any_of = model.roles.modelled
    elif prepared.adjusting or prepared.rows.per_person or not specification.design:
        any_of = model.observed
    complete = _answer_columns(draft, prepared, all_of)
    if complete:
        draft.write(f"rows <- rows[complete.cases(rows[{strings(complete)}]), ]")
    if any_of:
        draft.write(f"rows <- rows[rowSums(!is.na(rows[{strings(_answer_columns(draft, prepared, any_of))}])) > 0, ]")


def _observed(draft: Draft, prepared: Prepared) -> dict[str, str]:
    """Make a column for each observed variable, and return their names."""
    names: dict[str, str] = {}
    for name, observed in prepared.specification.observed.items():
        if observed.plain in draft.column and draft.column[observed.plain] not in names.values():
            names[name] = draft.column[observed.plain]
            continue
        sides = [_side(draft, prepared, side) for side in observed.sides]
        names[name] = draft.names.new(name)
        value = " * ".join(f"centre({side})" for side in sides) if observed.is_product else sides[0]
        draft.write(f"rows${names[name]} <- {value}")
    return names


def _design_terms(draft: Draft, prepared: Prepared) -> dict[str, str]:
    """Make the columns by which a default model holds the position and the stimuli equal."""
    model = prepared.model
    rows = prepared.rows
    names = {}
    position = draft.study.position
    if prepared.position_terms and position:
        values = draft.study.values_at(rows, position)
        ours = rows.values[:, [model.index[name] for name in prepared.position_terms]]
        dummies = observed_indicators(values)[:, 1:]
        equations = [set(model.predictors_of(outcome)) for outcome in targets(model.parameters, "~")]
        in_every_equation = all(causes.issuperset(prepared.position_terms) for causes in equations)
        if not np.isnan(values).any() and in_every_equation and spans(dummies - dummies.mean(axis=0), ours):
            for name, place in zip(prepared.position_terms, np.unique(values)[1:], strict=True):
                names[name] = draft.names.new(f"position_{place:g}")
                draft.write(f"rows${names[name]} <- +(rows$position == {number(place)})")
    given = [name for name in prepared.unlisted if name not in names]
    if given:
        names |= {name: draft.names.new(name) for name in given}
        terms = draft.give_terms(rows, rows.values[:, [model.index[name] for name in given]])
        draft.write(f"rows[{strings(names[name] for name in given)}] <- {terms}")
        draft.skip("The coding of the terms by which the path model holds the position or the stimuli equal")
    return names


def _expression(expression: Expression, labels: Mapping[str, str], nested: bool = False) -> str:
    token = expression.token
    if not expression.function:
        return number(float(token.text)) if token.kind == "number" else labels[token.text]
    if token.text.isalpha():
        return f"{token.text}({_expression(expression.arguments[0], labels)})"
    parts = [_expression(argument, labels, nested=True) for argument in expression.arguments]
    text = f" {token.text} ".join(parts) if len(parts) == 2 else token.text + parts[0]
    return f"({text})" if nested else text


def _right_side(
    parameter: Parameter, is_first_loading: bool, names: Mapping[str, str], labels: Mapping[str, str]
) -> str:
    modifiers = []
    if parameter.fixed is not None:
        modifiers.append(np.format_float_positional(parameter.fixed, trim="-"))
    elif is_first_loading:
        modifiers.append("NA")
    if parameter.label:
        modifiers.append(labels[parameter.label])
    return " + ".join(f"{modifier}*{names[parameter.rhs]}" for modifier in modifiers) or names[parameter.rhs]


def _syntax(model: Model, names: Mapping[str, str], labels: Mapping[str, str]) -> list[str]:
    """Every parameter is stated, also the variances that lavaan would add."""
    lines = []
    stated = [one for one in model.parameters if not (one.is_variance and one.lhs in model.ordered)]
    first_place = {(one.lhs, one.op): place for place, one in reversed(list(enumerate(stated)))}
    stated.sort(key=lambda one: first_place[one.lhs, one.op])
    for (lhs, op), parameters in groupby(stated, key=lambda one: (one.lhs, one.op)):
        terms = [_right_side(one, op == "=~" and place == 0, names, labels) for place, one in enumerate(parameters)]
        lines.append(relation(names[lhs], op, terms))
    for definition in model.syntax.definitions:
        lines.append(f"{labels[definition.name.text]} := {_expression(definition.expression, labels)}")
    for equality in model.syntax.equalities:
        lines.append(f"{_expression(equality.left, labels)} == {_expression(equality.right, labels)}")
    return lines


def _options(prepared: Prepared, names: Mapping[str, str]) -> list[str]:
    model = prepared.model
    has_gaps = np.isnan(prepared.rows.values).any()
    if model.ordered:
        return [f"ordered = {strings(names[name] for name in model.ordered)}", 'missing = "pairwise"']
    errors = 'cluster = "participant"' if prepared.rows.people < len(prepared.rows) else 'estimator = "MLR"'
    if has_gaps:
        return [errors, 'missing = "fiml.x"']
    return [errors, "meanstructure = TRUE"] if model.syntax.intercepts else [errors]


def _is_least_squares(prepared: Prepared) -> bool:
    """Whether each equation is a plain regression on complete rows."""
    model = prepared.model
    labels = [one.label for one in model.parameters if one.label]
    is_constrained = model.syntax.equalities or len(set(labels)) < len(labels)
    if model.roles.latent or model.ordered or is_constrained or np.isnan(prepared.rows.values).any():
        return False
    has_loop = any(one.op == "~" and one.rhs in descendants(model.parameters, one.lhs) for one in model.parameters)
    return not has_loop and all(one.fixed is None and (one.op == "~" or one.is_variance) for one in model.parameters)


def write_paths(draft: Draft, result: Paths) -> None:
    prepared = result.prepared
    if prepared is None:
        return
    model = prepared.model
    draft.section("The path model")
    _select_rows(draft, prepared, listwise=draft.study.settings.paths.missing == "listwise")
    names = _observed(draft, prepared) | _design_terms(draft, prepared)
    names |= {name: draft.names.new(name) for name in model.roles.latent}
    labelled = [*(one.label for one in model.parameters), *(one.name.text for one in model.syntax.definitions)]
    labels = {label: draft.names.new(label) for label in dict.fromkeys(labelled) if label}
    draft.write('syntax <- "', *(f"  {line}" for line in _syntax(model, names, labels)), '"')
    draft.write(f"check_paths({call('lavaan::sem', ['syntax', 'rows', *_options(prepared, names)])})")

    has_se = not (model.ordered and prepared.rows.people < len(prepared.rows))
    has_tests = _is_least_squares(prepared) and not result.stimuli
    if has_tests:
        for outcome in targets(model.parameters, "~"):
            formula = relation(names[outcome], "~", [names[name] for name in model.predictors_of(outcome)])
            draft.write(call("check_equation", [f"lm({formula}, rows)", "rows$participant"]))
    else:
        draft.skip("The paths' small-sample errors and p values, which have no counterpart in R for such a model")
    if not has_se:
        draft.skip("The paths' errors, since lavaan cannot cluster an ordered model")
    draft.skip("The paths' second fit with the design held equal, their tests on ranks, and the p of := effects")

    for row in result.table[result.table["op"] != "~~"].itertuples():
        name = labels[row.lhs] if row.op == ":=" else f"{names[row.lhs]} {row.op} {names[row.rhs]}"
        place = Place("path", "", name)
        draft.expect(place, {"estimate": row.estimate}, Tolerance(1e-4, 1e-6 + 5e-3 * np.nan_to_num(row.se)))
        draft.expect(place, {"std": row.std}, Tolerance(0, 1e-3))
        if has_se and row.se > 0:
            draft.expect(place, {"se": row.se}, Tolerance(0.02))
        if has_tests and row.op == "~" and np.isfinite(row.p):
            draft.expect(place, {"se_adjusted": row.se_adjusted}, Tolerance(1e-3))
            draft.expect(place, {"df": row.df}, Tolerance(5e-3))
            draft.expect(place, {"p": row.p}, Tolerance(1e-2, 1e-5))
    indices = dict(zip(result.fit["index"], result.fit["value"], strict=True))
    for ours, theirs in _FIT_INDICES.items():
        tolerance = Tolerance(0) if ours in ("n", "df") else Tolerance(1e-3, 1e-3)
        draft.expect(Place("fit"), {theirs: indices.get(ours, np.nan)}, tolerance)
