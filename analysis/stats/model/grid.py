"""Main effects, interactions and simple effects, as contrasts on a grid of cell means.

Every cell has the same weight, so the tests are of type III, as in emmeans' `joint_tests`.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np
from scipy import linalg

from analysis.stats.model.matrix import coding

EMPTY = -1
Term = tuple[int, ...]  # the axes that it involves


@dataclass(frozen=True)
class Axis:
    name: str
    levels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Grid:
    """Every combination of the axes' levels, with the coefficient of a fit that holds its value."""

    axes: tuple[Axis, ...]
    column: np.ndarray  # with a dimension for each axis; EMPTY where a cell has too few people
    coefficients: int

    @property
    def complete(self) -> bool:
        return bool((self.column != EMPTY).all())

    def terms(self) -> Iterator[Term]:
        """The main effects, then the interactions of two axes, and so on."""
        for size in range(1, len(self.axes) + 1):
            yield from combinations(range(len(self.axes)), size)

    def name(self, term: Term) -> str:
        return ":".join(self.axes[axis].name for axis in term)

    def to_contrasts(self, weights: np.ndarray) -> np.ndarray:
        """Turn rows of weights on the cells into rows of weights on the coefficients."""
        columns = self.column.ravel()
        contrasts = np.zeros((len(weights), self.coefficients))
        contrasts[:, columns[columns != EMPTY]] = weights[:, columns != EMPTY]
        return contrasts


def make_grid(axes: Sequence[Axis], levels: np.ndarray, columns: np.ndarray, coefficients: int) -> Grid:
    """`levels` has a row for each of the `columns`, with its level on each axis."""
    column = np.full([len(axis.levels) for axis in axes], EMPTY)
    column[tuple(levels.T)] = columns
    return Grid(tuple(axes), column, coefficients)


@dataclass(frozen=True, eq=False)
class TermContrasts:
    contrasts: np.ndarray  # they are all zero if the term is absent; there are none if it is inestimable
    whole: bool  # False if empty cells leave only a part of the term


def term_contrasts(grid: Grid, term: Term) -> TermContrasts:
    """The Kronecker product of differences along the term's axes, and of means along the others.

    With empty cells, what is left are the combinations of those rows that give no weight to any of them.
    For two levels, a difference is the first less the second.
    """
    parts = []
    for index, axis in enumerate(grid.axes):
        levels = len(axis.levels)
        if index in term:
            parts.append(coding("C(v0, contr.sum)", (levels,)).to_numpy(float)[:, 1:].T)
        else:
            parts.append(np.full((1, levels), 1 / levels))
    weights = reduce(np.kron, parts)
    if grid.complete:
        return TermContrasts(grid.to_contrasts(weights), whole=True)
    estimable = linalg.null_space(weights[:, grid.column.ravel() == EMPTY].T).T
    return TermContrasts(grid.to_contrasts(estimable @ weights), whole=len(estimable) == len(weights))


def level_difference(
    grid: Grid, axis: int, a: Collection[int], b: Collection[int], at: Mapping[int, int] | None = None
) -> np.ndarray | None:
    """The contrast for the mean of the levels `a` less that of the levels `b`, on one axis.

    `at` fixes some other axes at a level. The rest are averaged, over those combinations in which every
    compared level has a cell, so that like is compared with like. None means that there is no such one.
    """
    comparable = (grid.column.take([*a, *b], axis) != EMPTY).all(axis=axis, keepdims=True)
    level_on = np.indices(grid.column.shape, sparse=True)
    for other, level in (at or {}).items():
        comparable = comparable & (level_on[other] == level)
    if not comparable.any():
        return None
    side = np.isin(level_on[axis], list(a)) / len(a) - np.isin(level_on[axis], list(b)) / len(b)
    return grid.to_contrasts((side * comparable / comparable.sum()).reshape(1, -1))[0]
