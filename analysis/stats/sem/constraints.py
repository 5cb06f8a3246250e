"""Fixed values, shared labels and == constraints, as one linear map from the free parameters to all."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.errors import quote
from analysis.stats.sem.parameters import Parameter
from analysis.stats.sem.syntax import Definition, Equality, Syntax


@dataclass(frozen=True, eq=False)
class Constraints:
    """The parameters' values are offset + basis @ free."""

    offset: np.ndarray
    basis: np.ndarray  # parameters by free parameters

    @property
    def free(self) -> int:
        """The number of free parameters."""
        return self.basis.shape[1]

    @property
    def estimated(self) -> np.ndarray:
        """For each parameter, whether its value comes from the data."""
        return np.count_nonzero(self.basis, axis=1) > 0

    def values(self, free: np.ndarray) -> np.ndarray:
        return self.offset + self.basis @ free

    def nearest_free(self, values: np.ndarray) -> np.ndarray:
        """The free parameters that come closest to these values."""
        return np.linalg.lstsq(self.basis, values - self.offset)[0]


def label_places(parameters: Sequence[Parameter]) -> dict[str, int]:
    """The parameter that each label stands for. As in lavaan it is the first, which matters once standardised."""
    places: dict[str, int] = {}
    for place, parameter in enumerate(parameters):
        if parameter.label:
            places.setdefault(parameter.label, place)
    return places


def labelled_values(parameters: Sequence[Parameter], values: np.ndarray) -> dict[str, np.ndarray]:
    """Each label's value, or its row of values."""
    return {label: values[place] for label, place in label_places(parameters).items()}


def with_definitions(labels: Mapping[str, np.ndarray], definitions: Sequence[Definition]) -> dict[str, np.ndarray]:
    """The labels' values, and those of the := effects that are made from them."""
    known = dict(labels)
    for definition in definitions:
        name = definition.name.text
        if name in known:
            raise definition.name.error(f"{quote(name)} already names something. Choose another name.")
        known[name] = definition.expression.evaluate(known)
    return known


def find_constraints(parameters: Sequence[Parameter], syntax: Syntax) -> Constraints:
    """Parameters with one label are one parameter, and then each == removes one more."""
    owners = [parameter.label or parameter.key for parameter in parameters]
    fixed: dict[Hashable, float] = {}
    for owner, parameter in zip(owners, parameters, strict=True):
        if parameter.fixed is not None:
            fixed.setdefault(owner, parameter.fixed)  # of two values for one label, lavaan takes the first
    free_owners = [owner for owner in dict.fromkeys(owners) if owner not in fixed]
    offset = np.array([fixed.get(owner, 0.0) for owner in owners])
    basis = np.array([[owner == free for free in free_owners] for owner in owners], float)
    constraints = Constraints(offset, basis)

    # This reports an unknown label before any fitting.
    with_definitions(labelled_values(parameters, offset), syntax.definitions)
    for equality in syntax.equalities:
        constraints = _impose(equality, constraints, parameters, syntax.definitions)
    return constraints


def _impose(
    equality: Equality, constraints: Constraints, parameters: Sequence[Parameter], definitions: Sequence[Definition]
) -> Constraints:
    """Write left - right as intercept + slopes @ free, and solve that for the free parameter with the largest slope."""

    def difference(points: np.ndarray) -> np.ndarray:
        values = constraints.offset[:, None] + constraints.basis @ points
        labels = with_definitions(labelled_values(parameters, values), definitions)
        sides = [np.broadcast_to(side.evaluate(labels), points.shape[1]) for side in (equality.left, equality.right)]
        if not (np.abs(sides) < 1e100).all():
            raise not_linear
        return sides[0] - sides[1]

    not_linear = equality.left.token.error("only linear constraints are supported, as in a == b or a + b == 1.")
    free = constraints.free
    intercept = difference(np.zeros((free, 1)))[0]
    slopes = difference(np.eye(free)) - intercept
    # A curved function would not agree with that plane at arbitrary points of either sign.
    probes = np.random.default_rng(0).normal(0, 3, (free, 20))
    if not np.allclose(intercept + slopes @ probes, difference(probes)):
        raise not_linear

    if np.abs(slopes).max(initial=0) < 1e-12:
        if abs(intercept) > 1e-9:
            raise equality.left.token.error("this constraint contradicts the rest of the model. Remove it.")
        return constraints
    pivot = np.abs(slopes).argmax()
    direction = constraints.basis[:, pivot] / slopes[pivot]
    offset = constraints.offset - direction * intercept
    if np.abs(offset).max() > 1e9:
        raise equality.left.token.error("this value is too large to fit a model with. Rescale the variable.")
    return Constraints(offset, np.delete(constraints.basis - np.outer(direction, slopes), pivot, axis=1))
