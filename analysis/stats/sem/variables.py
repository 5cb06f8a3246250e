"""Tie a model's names to a study's variables. Categories become dummies, and x:z becomes a product."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from analysis.errors import InputError, Unsupported, nearest, quote
from analysis.stats.sem.categories import Categorical, whole_condition
from analysis.stats.sem.latent_products import LatentProduct, free_covariances, measure_products
from analysis.stats.sem.logarithms import Logarithm, log_argument, take_logarithm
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
from analysis.stats.sem.syntax import Term, parse
from analysis.stats.sem.terms import Latent, Observed, Side
from analysis.stats.sem.tokens import Token
from analysis.study.model import Study, Variable
from analysis.study.spec import Kind

MOST_CATEGORIES = 20  # of a feature
MOST_ORDERED_VALUES = 12


@dataclass(frozen=True, eq=False)
class Specification:
    """A model, and what its names mean in a study."""

    text: str  # without the names of rare categories
    model: Model
    observed: Mapping[str, Observed]
    latent_products: Mapping[str, LatentProduct]
    categoricals: Mapping[str, Categorical]  # those that the text names, even if no dummy of theirs is left
    logarithms: tuple[Logarithm, ...]
    undefined: tuple[str, ...]  # the := effects that went with a term that has no dummy left
    endogenous_products: tuple[str, ...]  # lavaan takes these for uncorrelated with all else, unless stated

    @property
    def design(self) -> list[Categorical]:
        """The condition and the factors, as far as the text names them."""
        return [categorical for categorical in self.categoricals.values() if categorical.is_design]

    @cached_property
    def product_parts(self) -> set[str]:
        """The latent products and their indicators."""
        return {part for name in self.latent_products for part in (name, *self.model.measured_by(name))}

    def sides_of(self, name: str) -> tuple[Side | Latent, ...]:
        """The two sides of a product, or the one of any other variable of the model."""
        if name in self.observed:
            return self.observed[name].sides
        if name in self.latent_products:
            return self.latent_products[name].sides
        return (Latent(name),)

    def is_product(self, name: str) -> bool:
        return len(self.sides_of(name)) == 2

    def is_from_design(self, name: str) -> bool:
        """Whether a variable is a dummy of the condition or of a factor, or a product of two of these."""
        design = [categorical.variable for categorical in self.design]
        return all(isinstance(side, Side) and side.variable in design for side in self.sides_of(name))

    def kinds_among(self, names: Collection[str]) -> dict[str, Kind]:
        """The measures that are no ratings among these variables and the sides of these products."""
        sides = [side for name in names for side in self.sides_of(name) if isinstance(side, Side)]
        return {side.name: side.variable.kind for side in sides if side.variable.kind != "rating"}

    def levels_among(self, names: Collection[str], variable: Variable) -> list[int]:
        """The levels of a categorical variable that have a dummy in these variables of the model."""
        sides = [side for name in names for side in self.sides_of(name) if isinstance(side, Side)]
        return sorted({side.level for side in sides if side.variable is variable and side.level is not None})


@dataclass(frozen=True, eq=False)
class _Used:
    """The variables of a model, as its terms are read."""

    latent: Collection[str]  # those that the user measures
    observed: dict[str, Observed] = field(default_factory=dict)
    latent_products: dict[str, LatentProduct] = field(default_factory=dict)


class _Names:
    """Looks up the names in a model's text, and remembers the ones that were used."""

    def __init__(self, study: Study, categoricals: Mapping[str, Categorical]) -> None:
        self.study = study
        self.used_categoricals: dict[str, Categorical] = {}
        self.logarithms: dict[str, Logarithm] = {}
        condition = categoricals[whole_condition(study).name]
        self.categoricals: dict[str, Categorical] = {}
        if len(study.factors) < 2:  # the one factor is the condition, and its column names that too
            aliases = [*study.settings.responses.condition[:1], *(factor.name for factor in study.factors)]
            self.categoricals = {name: condition for name in aliases if name not in study.measures}
        for name, categorical in categoricals.items():
            if not (categorical.is_design and name in study.variables):  # a measure hides a factor of its name
                self.categoricals[name] = categorical

        # Each dummy's name leads to its variable and level. A hidden category has no level.
        self.dummies: dict[str, tuple[Categorical, int | None]] = {}
        for categorical in categoricals.values():
            if categorical.is_design:
                for level in range(len(categorical.variable.levels)):
                    self.dummies[categorical.dummy_name(level)] = (categorical, level)
            elif len(categorical.kept) <= MOST_CATEGORIES:
                self.dummies[categorical.hidden_name] = (categorical, None)
                for level in categorical.kept:
                    self.dummies[categorical.dummy_name(level)] = (categorical, level)
        for level, name in enumerate(condition.variable.levels):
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
        argument = log_argument(name)
        if argument in self.study.variables:
            if name not in self.logarithms:
                self.logarithms[name] = take_logarithm(token, self.study.variable(argument))
            return [Observed(name, (Side(self.logarithms[name].variable),))]
        known = [known for known in self.all if known not in self.dummies or self.dummies[known][1] is not None]
        raise token.error(f"the study has no variable {quote(argument)}. {nearest(argument, [*known, *latent])}")


def _check_categorical(token: Token, categorical: Categorical, is_predictor: bool) -> None:
    if not is_predictor:
        raise token.error(f"{quote(token.text)} is categorical, so it can only be a predictor.")
    if len(categorical.variable.levels) < 2:
        raise token.error(f"{quote(token.text)} has one category only, so it predicts nothing. Remove it.")
    if not categorical.is_design and len(categorical.kept) > MOST_CATEGORIES:
        raise token.error(f"{quote(token.text)} has too many categories for a path model. Group them first.")


def _operands(token: Token, is_predictor: bool, names: _Names, used: _Used) -> Sequence[Observed | Latent]:
    if token.text in used.latent:
        return [Latent(token.text)]
    return names.look_up(token, is_predictor, used.latent)


def _right_side(term: Term, names: _Names, used: _Used) -> list[str]:
    """The model's variables that a term's right side stands for. They are added to `used`."""
    is_predictor = term.op == "~"
    firsts = _operands(term.rhs, is_predictor, names, used)
    if term.times is None:
        used.observed.update({first.name: first for first in firsts if isinstance(first, Observed)})
        return [first.name for first in firsts]

    products = []
    for first, second in product(firsts, _operands(term.times, is_predictor, names, used)):
        name = f"{first.name}:{second.name}"
        if isinstance(first, Observed) and isinstance(second, Observed):
            used.observed[name] = first.times(second)
        elif term.op == "=~":
            raise term.rhs.error("a product with a latent variable cannot measure anything. Use it as a predictor.")
        else:
            used.latent_products.setdefault(name, LatentProduct(name, (first, second), term.rhs))
        products.append(name)
    return products


def _check_no_shared_item(term: Term, outcome: Observed, cause: Observed) -> None:
    if outcome.plain and cause.plain and outcome.name != cause.name and outcome.plain.shares_item(cause.plain):
        raise term.rhs.error(
            f"{quote(outcome.name)} and {quote(cause.name)} share an item, so one cannot predict the other."
        )


def _spell_out(term: Term, names: _Names, used: _Used) -> list[Term]:
    """A term for each dummy that this one stands for."""
    left = _operands(term.lhs, False, names, used)
    if not left:
        return []
    if isinstance(left[0], Observed):
        used.observed[term.lhs.text] = left[0]

    right = _right_side(term, names, used)
    label = term.modifier.label
    if label and len(right) > 1:
        raise term.rhs.error(f"one label cannot serve {len(right)} dummies. Name each, as in {label}*{right[0]}.")
    for name in right:
        if term.op == "~" and isinstance(left[0], Observed) and name in used.observed:
            _check_no_shared_item(term, left[0], used.observed[name])
    return [replace(term, rhs=replace(term.rhs, text=name), times=None) for name in right]


def _products_of_outcomes(stated: Sequence[Parameter], observed: Mapping[str, Observed]) -> list[str]:
    outcomes = [observed[name].plain for name in targets(stated, "~") if name in observed]
    return [
        name
        for name, variable in observed.items()
        if variable.is_product and any(side.variable in outcomes for side in variable.sides)
    ]


def _latent_product_parameters(stated: Sequence[Parameter], used: _Used) -> list[Parameter]:
    """What the latent products add to the user's parameters. Their indicators are added to `used`."""
    if not used.latent_products:
        return []
    sides = {name: [operand.name for operand in own.operands] for name, own in used.latent_products.items()}
    for name in sources(stated, "~"):
        if name in used.observed and used.observed[name].is_product:
            sides[name] = [side.name for side in used.observed[name].sides]
    measurement = measure_products(used.latent_products.values(), stated, used.observed)
    used.observed.update(measurement.indicators)
    return [*measurement.parameters, *free_covariances(stated, sides)]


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
    if not study.measures:
        raise Unsupported("The study has choices, but no measures.")
    for categorical in categoricals.values():
        text = categorical.hide_rare(text)
    names = _Names(study, categoricals)
    written = parse(text, names.all)
    latent = {term.lhs.text for term in written.terms if term.op == "=~"}

    used = _Used(latent)
    observed = used.observed
    spelled_out = [_spell_out(term, names, used) for term in written.terms]
    syntax = written.with_terms([term for terms in spelled_out for term in terms])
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
    endogenous_products = _products_of_outcomes(stated, observed)
    stated += _latent_product_parameters(stated, used)
    roles = find_roles(stated, [*endogenous_products, *with_intercept])

    if not isinstance(ordered, bool | str):  # an outcome that lost all its terms is no mistake of the user's
        emptied = {term.lhs.text for term, terms in zip(written.terms, spelled_out, strict=True) if not terms}
        ordered = [name for name in ordered if name in roles.modelled or name not in emptied]
    ordered_names = _ordered_names(ordered, roles.modelled, observed)
    check_ordered_terms(syntax, ordered_names)
    if ordered_names and used.latent_products:
        raise next(iter(used.latent_products.values())).token.error(
            "a product with a latent variable multiplies items as numbers. Remove `ordered`, or the product."
        )

    parameters = without_ordered_variances([*stated, *added_parameters(stated, roles)], ordered_names)
    model = build_model(roles, parameters, syntax, ordered_names)
    defined = {definition.name.text for definition in syntax.definitions}
    undefined = [definition.name.text for definition in written.definitions if definition.name.text not in defined]
    return Specification(
        text=text,
        model=model,
        observed={name: observed[name] for name in model.observed},
        latent_products=used.latent_products,
        categoricals=names.used_categoricals,
        logarithms=tuple(names.logarithms.values()),
        undefined=tuple(undefined),
        endogenous_products=tuple(endogenous_products),
    )
