"""Tie a model's names to a study's variables. Categories become dummies, and x:z becomes a product."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import InputError, Unsupported, nearest, quote
from analysis.stats.sem.categories import CONDITION, Categorical
from analysis.stats.sem.model import Model, build_model
from analysis.stats.sem.parameters import (
    Parameter,
    added_parameters,
    check_ordered_terms,
    find_roles,
    sources,
    stated_parameters,
    targets,
    without_ordered_variances,
)
from analysis.stats.sem.syntax import Syntax, Term, parse
from analysis.stats.sem.tokens import Token
from analysis.study.model import Study, Variable

MOST_CATEGORIES = 20  # of a feature
MOST_ORDERED_VALUES = 12


@dataclass(frozen=True, eq=False)
class Side:
    """A numeric variable of the study, or the dummy for one level of a categorical one."""

    variable: Variable
    level: int | None = None


@dataclass(frozen=True, eq=False)
class Observed:
    """An observed variable of a model. A product has two sides, and any other has one."""

    name: str
    sides: tuple[Side, ...]

    @property
    def is_product(self) -> bool:
        return len(self.sides) == 2

    @property
    def plain(self) -> Variable | None:
        """The study's variable, unless this is a dummy or a product."""
        side = self.sides[0]
        return None if self.is_product or side.level is not None else side.variable


@dataclass(frozen=True, eq=False)
class Specification:
    """A model, and what its names mean in a study."""

    text: str  # without the names of rare categories
    model: Model
    observed: Mapping[str, Observed]
    categoricals: Mapping[str, Categorical]  # those that the text names, even if no dummy of theirs is left
    undefined: tuple[str, ...]  # the := effects that went with a term that has no dummy left

    @property
    def endogenous_products(self) -> list[str]:
        """The products that lavaan models as variables of their own, uncorrelated with the others unless stated."""
        return [name for name in self.model.roles.modelled if self.observed[name].is_product]

    def levels_among(self, names: Collection[str], variable: Variable) -> list[int]:
        """The levels of a categorical variable that have a dummy in these variables of the model."""
        sides = [side for name in names if name in self.observed for side in self.observed[name].sides]
        return sorted({side.level for side in sides if side.variable is variable and side.level is not None})


class _Names:
    """Looks up the names in a model's text, and remembers the ones that were used."""

    def __init__(self, study: Study, categoricals: Mapping[str, Categorical]) -> None:
        self.study = study
        self.used_categoricals: dict[str, Categorical] = {}
        condition = categoricals[CONDITION]
        aliases = [name for name in study.settings.responses.condition[:1] if name not in study.measures]
        self.categoricals = {**dict.fromkeys(aliases, condition), **categoricals}

        # Each dummy's name leads to its variable and level. A hidden category has no level.
        self.dummies: dict[str, tuple[Categorical, int | None]] = {}
        for categorical in categoricals.values():
            if categorical is not condition and len(categorical.kept) <= MOST_CATEGORIES:
                self.dummies[categorical.hidden_name] = (categorical, None)
                for level in categorical.kept:
                    self.dummies[categorical.dummy_name(level)] = (categorical, level)
        for level, name in enumerate(study.conditions):
            self.dummies[condition.dummy_name(level)] = (condition, level)
            self.dummies[name] = (condition, level)

    @property
    def all(self) -> list[str]:
        return [*self.study.variables, *self.categoricals, *self.dummies]

    def look_up(self, token: Token, is_predictor: bool, latent: Collection[str]) -> list[Observed]:
        """The observed variables that a name stands for. A categorical one stands for any number of dummies."""
        name = token.text
        if name in self.categoricals:
            categorical = self.categoricals[name]
            _check_categorical(token, categorical, is_predictor)
            self.used_categoricals[categorical.name] = categorical
            levels = categorical.kept[1:]
            return [Observed(categorical.dummy_name(level), (Side(categorical.variable, level),)) for level in levels]
        if name in self.study.variables:
            return [Observed(name, (Side(self.study.variable(name)),))]
        if name in self.dummies:
            categorical, level = self.dummies[name]
            self.used_categoricals[categorical.name] = categorical
            if level not in categorical.kept or len(categorical.kept) < 2:
                return []
            return [Observed(name, (Side(categorical.variable, level),))]
        known = [known for known in self.all if known not in self.dummies or self.dummies[known][1] is not None]
        raise token.error(f"the study has no variable {quote(name)}. {nearest(name, [*known, *latent])}")


def _check_categorical(token: Token, categorical: Categorical, is_predictor: bool) -> None:
    if not is_predictor:
        raise token.error(f"{quote(token.text)} is categorical, so it can only be a predictor.")
    if len(categorical.variable.levels) < 2:
        raise token.error(f"{quote(token.text)} has one category only, so it predicts nothing. Remove it.")
    if not categorical.is_condition and len(categorical.kept) > MOST_CATEGORIES:
        raise token.error(f"{quote(token.text)} has too many categories for a path model. Group them first.")


def _right_side(term: Term, names: _Names, latent: Collection[str]) -> list[Observed]:
    is_predictor = term.op == "~"
    if term.times is None:
        return names.look_up(term.rhs, is_predictor, latent)
    for token in (term.rhs, term.times):
        if token.text in latent:
            raise token.error("an interaction takes observed variables only.")
    firsts = names.look_up(term.rhs, is_predictor, latent)
    seconds = names.look_up(term.times, is_predictor, latent)
    return [Observed(f"{a.name}:{b.name}", a.sides + b.sides) for a in firsts for b in seconds]


def _check_no_shared_item(term: Term, outcome: Observed, cause: Observed) -> None:
    if outcome.plain and cause.plain and outcome.name != cause.name and outcome.plain.shares_item(cause.plain):
        raise term.rhs.error(
            f"{quote(outcome.name)} and {quote(cause.name)} share an item, so one cannot predict the other."
        )


def _spell_out(term: Term, names: _Names, latent: Collection[str], observed: dict[str, Observed]) -> list[Term]:
    """A term for each dummy that this one stands for. Their variables are added to `observed`."""
    left = []
    if term.lhs.text not in latent:
        left = names.look_up(term.lhs, False, latent)
        if not left:
            return []
        observed[term.lhs.text] = left[0]
    if term.rhs.text in latent and term.times is None:
        return [term]

    right = _right_side(term, names, latent)
    label = term.modifier.label
    if label and len(right) > 1:
        raise term.rhs.error(f"one label cannot serve {len(right)} dummies. Name each, as in {label}*{right[0].name}.")
    for variable in right:
        if term.op == "~" and left:
            _check_no_shared_item(term, left[0], variable)
        observed[variable.name] = variable
    return [replace(term, rhs=replace(term.rhs, text=variable.name), times=None) for variable in right]


def _with_terms(syntax: Syntax, terms: Sequence[Term]) -> Syntax:
    """The model with other terms, less the := effects and constraints that use a label which is now gone."""
    lost = {term.modifier.label for term in syntax.terms} - {term.modifier.label for term in terms}
    definitions = []
    for definition in syntax.definitions:
        if definition.expression.labels & lost:
            lost.add(definition.name.text)
        else:
            definitions.append(definition)
    equalities = [
        equality for equality in syntax.equalities if not (equality.left.labels | equality.right.labels) & lost
    ]
    return Syntax(tuple(terms), syntax.intercepts, tuple(definitions), tuple(equalities))


def _products_of_outcomes(stated: Sequence[Parameter], observed: Mapping[str, Observed]) -> list[str]:
    outcomes = [observed[name].plain for name in targets(stated, "~") if name in observed]
    return [
        name
        for name, variable in observed.items()
        if variable.is_product and any(side.variable in outcomes for side in variable.sides)
    ]


def _ordered_names(
    ordered: bool | Sequence[str], modelled: Sequence[str], observed: Mapping[str, Observed]
) -> tuple[str, ...]:
    """True stands for every modelled variable that is a single item on a scale."""
    if isinstance(ordered, bool):
        plain = {name: observed[name].plain for name in modelled if ordered}
        names = [name for name, variable in plain.items() if variable and variable.scale and len(variable.items) < 2]
    else:
        names = [ordered] if isinstance(ordered, str) else list(ordered)
    for name in names:
        if name not in modelled:
            raise InputError(
                f"`ordered` names {quote(name)}, which is no outcome or indicator. {nearest(name, modelled)}"
            )
        if observed[name].is_product:
            raise InputError(f"`ordered` names {quote(name)}, which is a product. List the ordered items only.")
        variable = observed[name].plain
        different = len(np.unique(variable.values[~np.isnan(variable.values)])) if variable else 2
        if different > MOST_ORDERED_VALUES:
            raise InputError(
                f"{quote(name)} has {different} different values, too many for `ordered`. List the ordered items only."
            )
    return tuple(names)


def bind(
    study: Study, text: str, ordered: bool | Sequence[str], categoricals: Mapping[str, Categorical]
) -> Specification:
    """Read a model for a study. A mistake in it is an InputError. If no term is left, that is Unsupported."""
    for categorical in categoricals.values():
        text = categorical.hide_rare(text)
    names = _Names(study, categoricals)
    written = parse(text, names.all)
    latent = {term.lhs.text for term in written.terms if term.op == "=~"}

    observed: dict[str, Observed] = {}
    spelled_out = [_spell_out(term, names, latent, observed) for term in written.terms]
    syntax = _with_terms(written, [term for terms in spelled_out for term in terms])
    with_intercept = []
    for token in syntax.intercepts:
        if token.text in latent:
            raise token.error("the intercept of a latent variable is not supported, since it is not identified.")
        for variable in names.look_up(token, False, latent):
            observed[variable.name] = variable
            with_intercept.append(variable.name)

    stated = stated_parameters(syntax.terms)
    if not stated or latent != set(sources(stated, "=~")):
        raise Unsupported("Too little is left of the model without the categories that too few people hold.")
    roles = find_roles(stated, [*_products_of_outcomes(stated, observed), *with_intercept])

    if not isinstance(ordered, bool | str):  # an outcome that lost all its terms is no mistake of the user's
        emptied = {term.lhs.text for term, terms in zip(written.terms, spelled_out, strict=True) if not terms}
        ordered = [name for name in ordered if name in roles.modelled or name not in emptied]
    ordered_names = _ordered_names(ordered, roles.modelled, observed)
    check_ordered_terms(syntax, ordered_names)

    parameters = without_ordered_variances([*stated, *added_parameters(stated, roles)], ordered_names)
    model = build_model(roles, parameters, syntax, ordered_names)
    defined = {definition.name.text for definition in syntax.definitions}
    undefined = [definition.name.text for definition in written.definitions if definition.name.text not in defined]
    return Specification(
        text=text,
        model=model,
        observed={name: observed[name] for name in model.observed},
        categoricals=names.used_categoricals,
        undefined=tuple(undefined),
    )
