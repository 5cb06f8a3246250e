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
    """Every combination of the axes' levels, with the contrast of a fit that gives its mean."""

    axes: tuple[Axis, ...]
    means: np.ndarray  # a row of weights for each cell that has enough answers
    row: np.ndarray  # with a dimension for each axis: each cell's row of `means`, or EMPTY

    @property
    def complete(self) -> bool:
        return bool((self.row != EMPTY).all())

    def terms(self) -> Iterator[Term]:
        """The main effects, then the interactions of two axes, and so on."""
        varying = [index for index, axis in enumerate(self.axes) if len(axis.levels) > 1]
        for size in range(1, len(varying) + 1):
            yield from combinations(varying, size)

    def name(self, term: Term) -> str:
        return ":".join(self.axes[axis].name for axis in term)

    def to_contrasts(self, weights: np.ndarray) -> np.ndarray:
        """Turn rows of weights on the cells into rows of weights on the coefficients."""
        rows = self.row.ravel()
        return weights[:, rows != EMPTY] @ self.means[rows[rows != EMPTY]]


def make_grid(axes: Sequence[Axis], levels: np.ndarray, means: np.ndarray) -> Grid:
    """`levels` has, for each row of `means`, that cell's level on each axis.

    A level without any such cell is dropped. Otherwise one mistyped row would make every term inestimable.
    """
    kept_axes = []
    places = []
    for axis, codes in zip(axes, levels.T, strict=True):
        used, place = np.unique(codes, return_inverse=True)
        kept_axes.append(Axis(axis.name, tuple(axis.levels[code] for code in used)))
        places.append(place)
    row = np.full([len(axis.levels) for axis in kept_axes], EMPTY)
    row[tuple(places)] = np.arange(len(means))
    return Grid(tuple(kept_axes), means, row)


@dataclass(frozen=True, eq=False)
class TermContrasts:
    contrasts: np.ndarray  # they are all zero if the term is absent; there are none if it is inestimable
    whole: bool  # False if empty cells leave only a part of the term
    axes: tuple[Axis, ...] = ()  # the term's, with only the levels that the contrasts compare
    part: str = ""  # what is left of a term that is not whole, in words

    @property
    def is_one_difference(self) -> bool:
        """Whether there is one contrast, which takes the first level less the second along each of `axes`."""
        return len(self.contrasts) == 1 and all(len(axis.levels) == 2 for axis in self.axes)


def _compared_axes(grid: Grid, term: Term, weights: np.ndarray) -> tuple[Axis, ...]:
    weighted = (np.abs(weights) > 1e-9).any(axis=0).reshape(grid.row.shape)
    cells = np.argwhere(weighted)
    return tuple(
        Axis(grid.axes[axis].name, tuple(grid.axes[axis].levels[level] for level in np.unique(cells[:, axis])))
        for axis in term
    )


def _as_difference(grid: Grid, term: Term, weights: np.ndarray) -> np.ndarray:
    """One row of a null space has any scale and sign. This gives its first levels the weight 1."""
    others = tuple(axis for axis in range(len(grid.axes)) if axis not in term)
    on_levels = weights.reshape(grid.row.shape).sum(axis=others).ravel()
    return weights / on_levels[np.abs(on_levels) > 1e-9][0]


def _part_in_words(grid: Grid, compared: Sequence[Axis]) -> str:
    narrowed = [
        f"the levels {', '.join(axis.levels[:-1])} and {axis.levels[-1]} of {axis.name}"
        for axis in compared
        if axis not in grid.axes
    ]
    return ", and ".join(narrowed) or "the combinations that have answers"


def term_contrasts(grid: Grid, term: Term) -> TermContrasts:
    """The Kronecker product of differences along the term's axes, and of means along the others.

    With empty cells, what is left are the combinations of those rows that give no weight to any of them.
    For two levels, a difference is the first less the second.
    """
    if any(len(grid.axes[axis].levels) < 2 for axis in term):
        return TermContrasts(grid.means[:0], whole=False)
    parts = []
    for index, axis in enumerate(grid.axes):
        levels = len(axis.levels)
        if index in term:
            parts.append(coding("C(v0, contr.sum)", (levels,)).to_numpy(float)[:, 1:].T)
        else:
            parts.append(np.full((1, levels), 1 / levels))
    weights = reduce(np.kron, parts)
    if grid.complete:
        return TermContrasts(grid.to_contrasts(weights), True, tuple(grid.axes[axis] for axis in term))

    # Every cell has a weight in every term, so an empty one always takes something away.
    estimable = linalg.null_space(weights[:, grid.row.ravel() == EMPTY].T).T @ weights
    if not len(estimable):
        return TermContrasts(grid.means[:0], whole=False)
    if len(estimable) == 1:
        estimable = _as_difference(grid, term, estimable)
    axes = _compared_axes(grid, term, estimable)
    return TermContrasts(grid.to_contrasts(estimable), False, axes, _part_in_words(grid, axes))


def level_difference(
    grid: Grid, axis: int, a: Collection[int], b: Collection[int], at: Mapping[int, int] | None = None
) -> np.ndarray | None:
    """The contrast for the mean of the levels `a` less that of the levels `b`, on one axis.

    `at` fixes some other axes at a level. The rest are averaged, over those combinations in which every
    compared level has a cell, so that like is compared with like. None means that there is no such one.
    """
    comparable = (grid.row.take([*a, *b], axis) != EMPTY).all(axis=axis, keepdims=True)
    level_on = np.indices(grid.row.shape, sparse=True)
    for other, level in (at or {}).items():
        comparable = comparable & (level_on[other] == level)
    if not comparable.any():
        return None
    side = np.isin(level_on[axis], list(a)) / len(a) - np.isin(level_on[axis], list(b)) / len(b)
    return grid.to_contrasts((side * comparable / comparable.sum()).reshape(1, -1))[0]
