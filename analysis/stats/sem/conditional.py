"""What a product means: the path from its first side at some values of its second, the moderator.

In y = b1 x + b2 w + b3 x:w, the path from x is b1 + b3 (w - mean of w) (Aiken & West, 1991). Where such
a path is a step of an indirect effect, the conditional indirect effect multiplies the steps at one value
of w. The index of moderated mediation is the change in that effect for one unit of w (Hayes, 2015), or
from the first category of w to another. Any other moderator stays at its mean.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from analysis.stats.sem.data import Prepared
from analysis.stats.sem.defined import Effects, Values
from analysis.stats.sem.solution import Solution
from analysis.stats.sem.terms import Latent, Side

MOST_MEDIATORS = 3  # in one chain; the number of longer chains can explode

Node = Side | Latent
Route = tuple[Node, ...]  # a cause, any mediators, and an outcome


@dataclass(frozen=True, eq=False)
class _Step:
    """The parameters that lead from one variable to another, by their places in the model."""

    paths: list[int] = field(default_factory=list)  # none, if the model has only products
    products: list[tuple[int, Node]] = field(default_factory=list)  # each with its other side
    moderators: list[str] = field(default_factory=list)  # those whose effect on this step is reported

    @property
    def places(self) -> list[int]:
        return [*self.paths, *(place for place, _ in self.products)]


@dataclass(frozen=True, eq=False)
class Level:
    """A value of a moderator."""

    label: str
    value: float  # in the moderator's units; NaN for a category
    centred: Mapping[Node, float]  # what the moderator, or each of its dummies, is then worth in a product


@dataclass(frozen=True, eq=False)
class Conditional:
    """An effect along a route at one level of a moderator, or its change from the level `versus`."""

    route: Route
    moderator: str
    steps: tuple[_Step, ...]
    level: Level
    versus: Level | None = None

    @property
    def kind(self) -> str:
        if self.versus:
            return "index"
        return "indirect" if len(self.steps) > 1 else "slope"

    @property
    def product_places(self) -> list[int]:
        """The products of this moderator along the route."""
        return [place for step in self.steps for place, other in step.products if other in self.level.centred]

    def _at(self, level: Level, values: Values) -> np.ndarray:
        effect = np.asarray(1.0)
        for step in self.steps:
            terms = [values[place] for place in step.paths]
            terms += [values[place] * level.centred[other] for place, other in step.products if other in level.centred]
            effect = effect * sum(terms)
        return effect

    def evaluate(self, values: Values) -> np.ndarray:
        """If two steps have one numeric moderator, the effect is a parabola, and the index its mean slope."""
        if self.versus is None:
            return self._at(self.level, values)
        change = self._at(self.level, values) - self._at(self.versus, values)
        distance = self.level.value - self.versus.value
        return change if np.isnan(distance) else change / distance


def _find_steps(prepared: Prepared) -> dict[tuple[Node, Node], _Step]:
    """By cause and outcome. A product moderates the path from its first side, and from a mediator on its second."""
    specification = prepared.specification
    paths = {
        place: (specification.sides_of(path.rhs), specification.sides_of(path.lhs)[0])
        for place, path in enumerate(prepared.model.parameters)
        if path.op == "~" and path.fixed != 0
    }
    outcomes = {outcome for _, outcome in paths.values()}
    steps: dict[tuple[Node, Node], _Step] = {}
    for place, (sides, outcome) in paths.items():
        step = steps.setdefault((sides[0], outcome), _Step())
        if len(sides) == 1:
            step.paths.append(place)
            continue
        first, second = sides
        step.products.append((place, second))
        step.moderators.append(second.name)
        from_second = steps.setdefault((second, outcome), _Step())
        from_second.products.append((place, first))
        if second in outcomes and first not in outcomes:
            from_second.moderators.append(first.name)
    return steps


def _routes(steps: Mapping[tuple[Node, Node], _Step]) -> list[Route]:
    """Every chain of steps that meets no variable twice, shortest first."""
    routes: list[Route] = list(steps)
    for route in routes:  # the list grows as the loop runs
        if len(route) - 2 < MOST_MEDIATORS:
            routes += [(*route, outcome) for cause, outcome in steps if cause == route[-1] and outcome not in route]
    return routes


def _numeric_levels(side: Side, values: np.ndarray) -> list[Level]:
    """The mean ± 1 SD, but within the values that occur. A variable with two values is taken at those."""
    mean = values.mean()
    low = values.min()
    high = values.max()
    if ((values > low) & (values < high)).any():
        sd = values.std(ddof=1)
        low = max(low, mean - sd)
        high = min(high, mean + sd)
    return [Level(label, value, {side: value - mean}) for label, value in (("low", low), ("high", high))]


def _category_levels(dummies: Sequence[Side], codes: np.ndarray, kept: Sequence[int]) -> list[Level]:
    """The categories without a product share one effect, and come first."""
    names = dummies[0].variable.levels
    at_reference: dict[Node, float] = {dummy: -np.mean(codes == dummy.level) for dummy in dummies}
    others = [names[level] for level in kept if Side(dummies[0].variable, level) not in dummies]
    levels = [Level(" or ".join(others), np.nan, at_reference)] if others else []
    for dummy in dummies:
        assert dummy.level is not None
        levels.append(Level(names[dummy.level], np.nan, at_reference | {dummy: at_reference[dummy] + 1}))
    return levels


def _levels(prepared: Prepared, solution: Solution, sides: Sequence[Node]) -> list[Level]:
    """The values at which a moderator is taken. `sides` is that variable, or its dummies."""
    side = sides[0]
    if isinstance(side, Latent):
        index = prepared.model.index[side.name]
        sd = np.sqrt(solution.implied.covariance[index, index])
        return [Level("low", -sd, {side: -sd}), Level("high", sd, {side: sd})]
    values = prepared.uncoded[side.variable]
    values = values[~np.isnan(values)]
    if side.level is None:
        return _numeric_levels(side, values)
    dummies = [dummy for dummy in sides if isinstance(dummy, Side)]
    return _category_levels(dummies, values, prepared.specification.categoricals[side.name].kept)


def find_conditionals(prepared: Prepared, solution: Solution) -> list[Conditional]:
    """Each moderated path at each level, and then each indirect effect through such a path, with its index."""
    steps = _find_steps(prepared)
    if not any(step.moderators for step in steps.values()):
        return []
    conditionals = []
    for route in _routes(steps):
        own = tuple(steps[pair] for pair in pairwise(route))
        is_indirect = len(own) > 1
        for moderator in dict.fromkeys(name for step in own for name in step.moderators):
            if is_indirect and moderator in [node.name for node in route]:
                continue  # it cannot be held at one value while the effect passes through it
            sides = dict.fromkeys(other for step in own for _, other in step.products if other.name == moderator)
            if not all(step.paths or any(other in sides for _, other in step.products) for step in own):
                continue
            levels = _levels(prepared, solution, list(sides))
            conditionals += [Conditional(route, moderator, own, level) for level in levels]
            if is_indirect:
                conditionals += [Conditional(route, moderator, own, level, levels[0]) for level in levels[1:]]
    return conditionals


def has_one_unit(conditional: Conditional, ordered: Sequence[str]) -> bool:
    """The path from an ordered variable is per SD of its latent response, but its product multiplies its answers."""
    for cause, step in zip(conditional.route, conditional.steps, strict=False):
        if cause.name in ordered and any(other in conditional.level.centred for _, other in step.products):
            return False
    return True


def conditional_effects(conditionals: Sequence[Conditional]) -> Effects:
    places = dict.fromkeys(place for conditional in conditionals for step in conditional.steps for place in step.places)

    def formulas(values: Values) -> Iterator[np.ndarray]:
        return (conditional.evaluate(values) for conditional in conditionals)

    return Effects(len(conditionals), tuple(places), formulas)
