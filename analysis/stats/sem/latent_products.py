"""Products of latent variables, by double-mean-centred product indicators (Lin et al., 2010).

If f is measured by x1, x2, x3 and g by z1, z2, z3, then f:g is a further latent variable. It is measured
by the matched pairs x1:z1, x2:z2 and x3:z3 (Marsh, Wen & Hau, 2004), each a product of centred items.
An observed side is multiplied with every item of the other. These are the columns of semTools' indProd().
Their second centring needs no step here, since every intercept is free.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from analysis.errors import quote
from analysis.stats.sem.parameters import Parameter, ancestors, descendants, sources, targets, unique
from analysis.stats.sem.terms import Latent, Observed, Side
from analysis.stats.sem.tokens import Token


@dataclass(frozen=True, eq=False)
class LatentProduct:
    """A product with a latent variable on at least one side."""

    name: str
    operands: tuple[Observed | Latent, Observed | Latent]
    token: Token  # where it was written

    @property
    def sides(self) -> tuple[Side | Latent, ...]:
        return tuple(operand if isinstance(operand, Latent) else operand.sides[0] for operand in self.operands)


@dataclass(frozen=True, eq=False)
class _Items:
    """What measures one side of a product."""

    variables: list[Observed]
    first_loading: float = 1.0


@dataclass(frozen=True, eq=False)
class ProductMeasurement:
    """What the latent products add to a model."""

    indicators: dict[str, Observed]
    parameters: list[Parameter]


def _items(
    product: LatentProduct, operand: Observed | Latent, stated: Sequence[Parameter], observed: Mapping[str, Observed]
) -> _Items:
    if isinstance(operand, Observed):
        return _Items([operand])
    loadings = [loading for loading in stated if loading.op == "=~" and loading.lhs == operand.name]
    name = quote(operand.name)
    if not loadings[0].fixed:
        raise product.token.error(
            f"a product takes its unit from the first item of {name}, so that loading must stay fixed at 1."
        )
    items = [loading.rhs for loading in loadings if loading.fixed != 0]
    if not all(item in observed and not observed[item].is_product for item in items):
        raise product.token.error(f"a product needs the items of {name}, but other latent variables measure it.")
    return _Items([observed[item] for item in items], loadings[0].fixed)


def _pairs(product: LatentProduct, first: list[Observed], second: list[Observed]) -> list[Observed]:
    """Items are matched in the order written, as far as the shorter list goes."""
    if {item.sides for item in first} & {item.sides for item in second}:
        raise product.token.error(
            "the two sides of a latent product cannot share an item. For a square, use the measure's score."
        )
    if len(first) == 1 or len(second) == 1:
        return [a.times(b) for a in first for b in second]
    return [a.times(b) for a, b in zip(first, second, strict=False)]


def measure_products(
    products: Collection[LatentProduct], stated: Sequence[Parameter], observed: Mapping[str, Observed]
) -> ProductMeasurement:
    """Each product's indicators with their loadings, and the covariances of those that share an item's error."""
    indicators: dict[str, Observed] = {}
    parameters = []
    for product in products:
        first, second = (_items(product, operand, stated, observed) for operand in product.operands)
        pairs = _pairs(product, first.variables, second.variables)
        for number, pair in enumerate(pairs):
            # A product need not correlate with anything, so two indicators identify it only with equal loadings.
            is_fixed = number == 0 or len(pairs) == 2
            fixed = first.first_loading * second.first_loading if is_fixed else None
            parameters.append(Parameter(product.name, "=~", pair.name, fixed=fixed))
            indicators[pair.name] = pair

    items = {observed[name].sides[0] for name in targets(stated, "=~") if name in observed}
    for a, b in combinations(indicators.values(), 2):
        if items & set(a.sides) & set(b.sides):
            parameters.append(Parameter(a.name, "~~", b.name))
    return ProductMeasurement(indicators, parameters)


def free_covariances(stated: Sequence[Parameter], sides: Mapping[str, Sequence[str]]) -> list[Parameter]:
    """The covariances that a model with a latent product needs. `sides` has the names of each product's sides.

    A product correlates with its sides if they are skewed, and so with whatever explains them. lavaan
    would also take a latent variable for uncorrelated with an observed moderator. So all exogenous
    variables covary, and each product covaries with the residuals of its sides and of their causes.
    """
    explained = {*targets(stated, "~"), *targets(stated, "=~")}
    exogenous = [name for name in sources(stated, "~") if name not in explained]
    pairs = list(combinations(exogenous, 2))
    for product, own in sides.items():
        behind = unique(name for side in own for name in ancestors(stated, side))
        affected = descendants(stated, product)
        pairs += [(product, name) for name in behind if name in targets(stated, "~") and name not in affected]

    linked = {frozenset([parameter.lhs, parameter.rhs]) for parameter in stated}
    return [Parameter(first, "~~", second) for first, second in pairs if frozenset([first, second]) not in linked]
