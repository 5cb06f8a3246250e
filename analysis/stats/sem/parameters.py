"""A model's parameters: those that the user states, and those that lavaan's sem() adds."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from analysis.errors import quote
from analysis.stats.sem.syntax import Modifier, Syntax, Term


@dataclass(frozen=True)
class Parameter:
    """A path (~), a loading (=~), or a variance or covariance (~~)."""

    lhs: str
    op: str
    rhs: str
    label: str = ""
    fixed: float | None = None

    @property
    def target(self) -> str:
        """The variable that its arrow points to."""
        return self.rhs if self.op == "=~" else self.lhs

    @property
    def source(self) -> str:
        """The variable that its arrow comes from."""
        return self.lhs if self.op == "=~" else self.rhs

    @property
    def key(self) -> Hashable:
        """What two spellings of one parameter share, such as x ~~ z and z ~~ x."""
        if self.op == "~~":
            return frozenset([self.lhs, self.rhs])
        return (self.target, self.source)

    @property
    def is_variance(self) -> bool:
        return self.op == "~~" and self.lhs == self.rhs

    def __str__(self) -> str:
        return f"{self.lhs} {self.op} {self.rhs}"


@dataclass(frozen=True)
class Roles:
    """The three kinds of variable in a model."""

    modelled: tuple[str, ...]  # observed, with a mean and a variance that the model estimates
    predictors: tuple[str, ...]  # observed, with moments that are taken as given (lavaan's fixed.x)
    latent: tuple[str, ...]


def unique(names: Iterable[str]) -> tuple[str, ...]:
    """Each name once, in order of first appearance."""
    return tuple(dict.fromkeys(names))


def targets(parameters: Iterable[Parameter], op: str) -> tuple[str, ...]:
    """The outcomes of the paths (~), or the indicators of the loadings (=~)."""
    return unique(parameter.target for parameter in parameters if parameter.op == op)


def sources(parameters: Iterable[Parameter], op: str) -> tuple[str, ...]:
    """The predictors of the paths (~), or the factors of the loadings (=~)."""
    return unique(parameter.source for parameter in parameters if parameter.op == op)


def _reachable(arrows: Sequence[tuple[str, str]], name: str) -> list[str]:
    reached = [name]
    for here in reached:  # the list grows as the loop runs
        reached += unique(end for start, end in arrows if start == here and end not in reached)
    return reached


def descendants(parameters: Iterable[Parameter], name: str) -> list[str]:
    """A variable, and all that its arrows lead to."""
    return _reachable([(arrow.source, arrow.target) for arrow in parameters if arrow.op != "~~"], name)


def ancestors(parameters: Iterable[Parameter], name: str) -> list[str]:
    """A variable, and all whose arrows lead to it."""
    return _reachable([(arrow.target, arrow.source) for arrow in parameters if arrow.op != "~~"], name)


def stated_parameters(terms: Sequence[Term]) -> list[Parameter]:
    """The user's parameters. A factor's first loading is fixed, at 1 unless stated otherwise, to set its scale."""
    parameters = []
    scaled_factors = set()
    for term in _merge_repeats(terms):
        modifier = term.modifier
        fixed = modifier.fixed
        if term.op == "=~" and term.lhs.text not in scaled_factors:
            scaled_factors.add(term.lhs.text)
            if fixed is None and not modifier.freed:
                fixed = 1.0
        if fixed is not None and modifier.start is not None:
            fixed = modifier.start  # in lavaan, a fixed parameter stays at its starting value
        parameters.append(Parameter(term.lhs.text, term.op, term.rhs.text, modifier.label, fixed))
    return parameters


def _merge_repeats(terms: Sequence[Term]) -> list[Term]:
    """Within one statement a term may be repeated to give it several modifiers, as in f =~ NA*x + a*x."""
    merged: dict[Hashable, Term] = {}
    for term in terms:
        if term.op != "~~" and term.lhs.text == term.rhs.text:
            raise term.rhs.error(
                "a variable cannot predict or measure itself. Give a latent variable a name of its own."
            )
        key = Parameter(term.lhs.text, term.op, term.rhs.text).key
        if key in merged:
            merged[key] = replace(merged[key], modifier=_joined_modifier(merged[key], term))
        else:
            merged[key] = term
    return list(merged.values())


def _joined_modifier(earlier: Term, later: Term) -> Modifier:
    first = earlier.modifier
    second = later.modifier
    if earlier.op == later.op and second == Modifier():
        return first
    same_statement = earlier.lhs is later.lhs
    two_labels = bool(first.label and second.label)
    two_values = all(modifier.freed or modifier.fixed is not None for modifier in (first, second))
    if not same_statement or two_labels or two_values:
        raise later.rhs.error("this parameter was already stated. Remove one of the two.")
    return Modifier(
        label=first.label or second.label,
        fixed=second.fixed if first.fixed is None else first.fixed,
        freed=first.freed or second.freed,
        start=second.start if first.start is None else first.start,
    )


def find_roles(stated: Sequence[Parameter], with_own_moments: Sequence[str]) -> Roles:
    """An observed variable is a predictor if it only ever stands on the right of ~.

    `with_own_moments` names variables that lavaan models all the same: those with a stated intercept,
    and products of which one side is an outcome.
    """
    latent = sources(stated, "=~")
    explained = (*targets(stated, "=~"), *targets(stated, "~"))
    causes = sources(stated, "~")
    covarying = unique(name for parameter in stated if parameter.op == "~~" for name in (parameter.lhs, parameter.rhs))

    not_given = {*latent, *explained, *covarying, *with_own_moments}
    predictors = tuple(name for name in causes if name not in not_given)
    everything = unique([*explained, *causes, *covarying, *with_own_moments])
    modelled = tuple(name for name in everything if name not in latent and name not in predictors)
    return Roles(modelled, predictors, latent)


def added_parameters(stated: Sequence[Parameter], roles: Roles) -> list[Parameter]:
    """What sem() adds by its options auto.var, auto.fix.single, auto.cov.lv.x and auto.cov.y."""
    sole_indicators = _sole_indicators(stated)
    added = []
    for name in (*roles.modelled, *roles.latent):
        added.append(Parameter(name, "~~", name, fixed=0.0 if name in sole_indicators else None))

    indicators = targets(stated, "=~")
    outcomes = targets(stated, "~")
    causes = sources(stated, "~")
    exogenous_factors = [name for name in roles.latent if name not in outcomes and name not in indicators]
    latent_first = unique([*(name for name in roles.latent if name in outcomes), *outcomes])
    final_outcomes = [name for name in latent_first if name not in causes and name not in indicators]
    for group in (exogenous_factors, final_outcomes):
        added += [Parameter(first, "~~", second) for first, second in combinations(group, 2)]

    stated_keys = {parameter.key for parameter in stated}
    return [parameter for parameter in added if parameter.key not in stated_keys]


def _sole_indicators(stated: Sequence[Parameter]) -> set[str]:
    """The variables that are a factor's only indicator and measure nothing else. They have no residual."""
    loadings = [parameter for parameter in stated if parameter.op == "=~"]
    factors = [loading.lhs for loading in loadings]
    indicators = [loading.rhs for loading in loadings]
    return {
        loading.rhs for loading in loadings if factors.count(loading.lhs) == 1 and indicators.count(loading.rhs) == 1
    }


def without_ordered_variances(parameters: Sequence[Parameter], ordered: Collection[str]) -> list[Parameter]:
    """An ordered item's residual variance is whatever makes its total 1, so it is no free parameter."""
    return [
        replace(parameter, fixed=0.0) if parameter.is_variance and parameter.lhs in ordered else parameter
        for parameter in parameters
    ]


def check_ordered_terms(syntax: Syntax, ordered: Collection[str]) -> None:
    """Refuse the variance or intercept of an ordered item, which its thresholds leave no room for."""
    for term in syntax.terms:
        if term.op == "~~" and term.lhs.text == term.rhs.text and term.lhs.text in ordered:
            raise term.rhs.error(f"{quote(term.lhs.text)} is ordered, so its variance cannot be stated. Remove this.")
    for token in syntax.intercepts:
        if token.text in ordered:
            raise token.error(f"{quote(token.text)} is ordered, so it has no intercept. Remove the 1.")
