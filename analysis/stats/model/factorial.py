"""The tests of a factorial design: its terms, and the differences between the levels of each factor."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, product
from math import prod

import numpy as np

from analysis.errors import Unsupported
from analysis.stats.estimators.fit import Fit
from analysis.stats.model.comparison import Comparison
from analysis.stats.model.grid import Axis, Grid, Term, level_difference, make_grid, term_contrasts
from analysis.stats.model.inference import JointTest, joint_test

MOST_CELLS = 1000


def factor_axes(design: Comparison) -> list[Axis]:
    cells = prod(len(factor.levels) for factor in design.factors)
    if cells > MOST_CELLS:
        raise Unsupported(
            f"The factors' levels make {cells:,} combinations, too many for main effects and interactions. "
            "The conditions are compared as they are."
        )
    return [Axis(factor.name, factor.levels) for factor in design.factors]


def factor_levels(design: Comparison) -> np.ndarray:
    """A row for each cell, with its level of each factor."""
    return np.column_stack([np.array(factor.level_of_condition)[design.condition_of_cell] for factor in design.factors])


def condition_grid(design: Comparison) -> Grid:
    """The conditions' means, laid out by the factors."""
    return make_grid(factor_axes(design), factor_levels(design)[design.testable], design.mean_weights[design.testable])


@dataclass(frozen=True, eq=False)
class TermTest:
    name: str
    contrasts: np.ndarray
    test: JointTest
    whole: bool  # False if empty cells leave a part of the term, or none of it
    part: str = ""  # that part, in words


def term_tests(grid: Grid, fit: Fit, terms: Iterable[Term]) -> list[TermTest]:
    tests = []
    for term in terms:
        hypothesis = term_contrasts(grid, term)
        test = joint_test(fit, hypothesis.contrasts)
        tests.append(TermTest(grid.name(term), hypothesis.contrasts, test, hypothesis.whole, hypothesis.part))
    return tests


@dataclass(frozen=True, eq=False)
class LevelPair:
    """The difference a - b between two levels of a factor."""

    term: str  # the term that it helps to describe
    factor: str
    at: tuple[str, ...]  # the levels at which the term's other axes are held
    a: str
    b: str
    contrast: np.ndarray
    family: int  # how many levels are compared there


def level_pairs(grid: Grid, term: Term, axis: int) -> Iterator[LevelPair]:
    """The pairs of levels on one axis of a term, at each combination of its other axes' levels.

    Axes outside the term are averaged. For a main effect, these are differences between marginal means.
    """
    others = [other for other in term if other != axis]
    factor = grid.axes[axis]
    for combination in product(*(range(len(grid.axes[other].levels)) for other in others)):
        at = dict(zip(others, combination, strict=True))
        labels = tuple(grid.axes[other].levels[level] for other, level in at.items())
        contrasts = {}
        for a, b in combinations(range(len(factor.levels)), 2):
            contrast = level_difference(grid, axis, [a], [b], at)
            if contrast is not None:
                contrasts[a, b] = contrast
        family = len({level for pair in contrasts for level in pair})
        for (a, b), contrast in contrasts.items():
            yield LevelPair(grid.name(term), factor.name, labels, factor.levels[a], factor.levels[b], contrast, family)
