"""A model's parameters, with those that lavaan's sem() adds, and the covariances that they imply."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from analysis.errors import quote
from analysis.stats.sem.syntax import Syntax, Term


@dataclass(frozen=True)
class Parameter:
    lhs: str
    op: str
    rhs: str
    label: str = ""
    fixed: float | None = None

    @property
    def arrow(self) -> tuple[str, str]:
        """Where it points to, and where from."""
        return (self.rhs, self.lhs) if self.op == "=~" else (self.lhs, self.rhs)

    @property
    def key(self) -> object:
        return frozenset(self.arrow) if self.op == "~~" else self.arrow

    @property
    def is_variance(self) -> bool:
        return self.op == "~~" and self.lhs == self.rhs

    def __str__(self) -> str:
        return f"{self.lhs} {self.op} {self.rhs}"


@dataclass(frozen=True, eq=False)
class Implied:
    paths: np.ndarray  # [to, from]
    residuals: np.ndarray
    effects: np.ndarray  # the total effect of each variable's residual on each variable
    covariance: np.ndarray  # of all variables, latent ones too


@dataclass(frozen=True, eq=False)
class Model:
    """Variables are numbered: modelled observed ones, then observed predictors, then latent ones."""

    modelled: tuple[str, ...]
    predictors: tuple[str, ...]  # their moments are taken as given, as with lavaan's fixed.x
    latent: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    syntax: Syntax
    # The parameters' values are offset + basis @ free, which holds every constraint.
    offset: np.ndarray
    basis: np.ndarray

    @property
    def observed(self) -> tuple[str, ...]:
        return self.modelled + self.predictors

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.observed + self.latent)}

    def places(self, parameters: Sequence[Parameter]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each parameter's row and column, and whether it is a covariance."""
        to, source = np.array([[self.index[name] for name in p.arrow] for p in parameters], int).reshape(-1, 2).T
        return to, source, np.array([p.op == "~~" for p in parameters], bool)

    @cached_property
    def own_places(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.places(self.parameters)

    def values(self, free: np.ndarray) -> np.ndarray:
        return self.offset + self.basis @ free

    def nearest_free(self, values: np.ndarray) -> np.ndarray:
        return np.linalg.lstsq(self.basis, values - self.offset)[0]

    def implied(self, values: np.ndarray, predictor_covariance: np.ndarray) -> Implied:
        to, source, two_way = self.own_places
        paths, residuals = np.zeros((2, len(self.index), len(self.index)))
        paths[to[~two_way], source[~two_way]] = values[~two_way]
        residuals[to[two_way], source[two_way]] = residuals[source[two_way], to[two_way]] = values[two_way]
        given = slice(len(self.modelled), len(self.observed))
        residuals[given, given] = predictor_covariance
        effects = np.linalg.inv(np.eye(len(paths)) - paths)
        return Implied(paths, residuals, effects, effects @ residuals @ effects.T)

    def directions(self, implied: Implied, parameters: Sequence[Parameter] = ()) -> tuple[np.ndarray, np.ndarray]:
        """u and v, a column per parameter, such that the observed covariances change by uv' + vu'."""
        to, source, two_way = self.places(parameters) if parameters else self.own_places
        effects, covariance = implied.effects[: len(self.observed)], implied.covariance[: len(self.observed)]
        v = np.where(two_way, effects[:, source] / np.where(to == source, 2, 1), covariance[:, source])
        return effects[:, to], v

    def defined(self, values: np.ndarray) -> dict[str, Any]:
        """The value of each label and := effect. `values` may have further axes."""
        return _labelled(self.parameters, self.syntax, values)


def _labelled(parameters: Sequence[Parameter], syntax: Syntax, values: np.ndarray) -> dict[str, Any]:
    # As in lavaan, a shared label stands for its first parameter, which matters once they are standardised.
    labels = {p.label: value for p, value in zip(parameters[::-1], values[::-1], strict=True) if p.label}
    for definition in syntax.definitions:
        if definition.name.text in labels:
            raise definition.name.error(f"{quote(definition.name.text)} already names something. Choose another name.")
        labels[definition.name.text] = definition.expression.evaluate(labels) + np.zeros(values.shape[1:])
    return labels


def _unique(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def _stated(terms: Sequence[Term]) -> list[Parameter]:
    """The user's parameters. One may be stated twice to give it two modifiers, as in NA*x + a*x."""
    merged: dict[object, Term] = {}
    for term in terms:
        if term.op != "~~" and term.lhs.text == term.rhs.text:
            raise term.rhs.error(
                "a variable cannot predict or measure itself. Give a latent variable a name of its own."
            )
        key = Parameter(term.lhs.text, term.op, term.rhs.text).key
        if earlier := merged.get(key):
            if earlier.op != term.op or (earlier.label and term.label) or None not in (earlier.fixed, term.fixed):
                raise term.rhs.error("this parameter was already stated. Remove one of the two.")
            fixed = earlier.fixed if term.fixed is None else term.fixed
            term = replace(earlier, label=earlier.label or term.label, fixed=fixed, freed=earlier.freed or term.freed)
        merged[key] = term
    parameters, scaled = [], set()
    for term in merged.values():
        fixed = term.fixed
        if term.op == "=~" and term.lhs.text not in scaled:  # the first loading sets the factor's scale
            scaled.add(term.lhs.text)
            fixed = 1.0 if fixed is None and not term.freed else fixed
        parameters.append(Parameter(term.lhs.text, term.op, term.rhs.text, term.label, fixed))
    return parameters


def build_model(syntax: Syntax, ordered: Collection[str] = ()) -> Model:
    stated = _stated(syntax.terms)

    def names(op: str, side: str) -> tuple[str, ...]:
        return _unique(getattr(p, side) for p in stated if p.op == op)

    latent, indicators, outcomes, causes = names("=~", "lhs"), names("=~", "rhs"), names("~", "lhs"), names("~", "rhs")
    covarying = _unique(name for p in stated if p.op == "~~" for name in p.arrow)
    predictors = tuple(n for n in causes if n not in {*latent, *indicators, *outcomes, *covarying})
    modelled = _unique(n for n in (*indicators, *outcomes, *causes, *covarying) if n not in {*latent, *predictors})

    loadings = [p for p in stated if p.op == "=~"]
    sole = {p.rhs for p in loadings if sum(p.lhs == q.lhs or p.rhs == q.rhs for q in loadings) == 1} - {*latent}
    added = [Parameter(n, "~~", n, fixed=0.0 if n in sole else None) for n in (*modelled, *latent)]
    free_factors = [n for n in latent if n not in {*outcomes, *indicators}]
    final = [n for n in (*latent, *outcomes) if n in outcomes and n not in {*causes, *indicators}]
    added += [Parameter(a, "~~", b) for group in (free_factors, _unique(final)) for a, b in combinations(group, 2)]
    keys = {p.key for p in stated}
    parameters = [*stated, *(p for p in added if p.key not in keys)]
    # An ordered item's residual variance is whatever makes its total 1, so it is no free parameter.
    parameters = [replace(p, fixed=0.0, label="") if p.is_variance and p.lhs in ordered else p for p in parameters]
    return Model(modelled, predictors, latent, tuple(parameters), syntax, *_constraints(parameters, syntax))


def _constraints(parameters: Sequence[Parameter], syntax: Syntax) -> tuple[np.ndarray, np.ndarray]:
    """Parameters with one label are one parameter; then each == removes one more."""
    fixed: Mapping[object, float] = {p.label or p.key: p.fixed for p in parameters if p.fixed is not None}
    owners = [p.label or p.key for p in parameters]
    free = [owner for owner in dict.fromkeys(owners) if owner not in fixed]
    offset = np.array([fixed.get(owner, 0.0) for owner in owners])
    basis = np.array([[owner == one for one in free] for owner in owners], float)
    _labelled(parameters, syntax, offset)  # so that an unknown label is reported before any fitting
    for left, right in syntax.equalities:
        k = basis.shape[1]
        probes = np.column_stack([np.zeros(k), np.eye(k), np.sqrt(np.arange(2, k + 2)), -np.sqrt(np.arange(3, k + 3))])
        labels = _labelled(parameters, syntax, offset[:, None] + basis @ probes)
        with np.errstate(all="ignore"):
            gap = left.evaluate(labels) - right.evaluate(labels) + np.zeros(k + 3)
            slope = gap[1 : k + 1] - gap[0]
            linear = np.isfinite(gap).all() and np.allclose(gap[0] + slope @ probes, gap)
        if not linear:
            raise left.token.error("only linear constraints are supported, as in a == b or a + b == 1.")
        if np.abs(slope).max(initial=0) < 1e-12:
            if abs(gap[0]) > 1e-9:
                raise left.token.error("this constraint contradicts the rest of the model. Remove it.")
            continue
        pivot = np.abs(slope).argmax()
        offset = offset - basis[:, pivot] * gap[0] / slope[pivot]
        basis = np.delete(basis - np.outer(basis[:, pivot], slope / slope[pivot]), pivot, axis=1)
    return offset, basis
