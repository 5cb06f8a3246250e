"""A study's design: its factors, whether each varies within people or between them, and its name."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import prod

import numpy as np

from analysis.errors import count
from analysis.study.model.people import people_who_vary


@dataclass(frozen=True)
class Factor:
    """Something that the researchers varied. A condition is one level of each factor."""

    name: str
    levels: tuple[str, ...]
    level_of_condition: tuple[int, ...]  # for each of the study's conditions, an index into `levels`
    within: bool  # whether people, strays apart, met more than one level


def are_strays(exceptions: int, people: int) -> bool:
    """Whether so few people depart from a design that they are accidents, such as someone who took part twice."""
    handful = exceptions < 5 and exceptions < people / 4
    return handful or exceptions <= people / 10


def describe_factor(
    name: str, levels: tuple[str, ...], labels: Sequence[str], condition: np.ndarray, person: np.ndarray
) -> Factor:
    """`labels` has the factor's level in each condition. `condition` and `person` are those of the ratings."""
    level_of_condition = np.array([levels.index(label) for label in labels])
    varying = people_who_vary(level_of_condition[condition], person)
    within = not are_strays(len(varying), len(np.unique(person)))
    return Factor(name, levels, tuple(level_of_condition.tolist()), within)


def distinct_per_group(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """How many distinct values each group has, for the groups that have any. Both are codes from 0."""
    size = int(values.max()) + 1
    distinct = np.bincount(np.unique(group.astype(np.int64) * size + values) // size)
    return distinct[distinct > 0]


def _span(counts: np.ndarray) -> str:
    return f"{counts.min():,}" if counts.min() == counts.max() else f"{counts.min():,} to {counts.max():,}"


def name_factorial_design(factors: Sequence[Factor], condition: np.ndarray, person: np.ndarray) -> str:
    """The design as a paper names it, as in "2 (between) × 3 (within)", followed by any departure from that."""
    people = len(np.unique(person))
    parts = []
    for factor in factors:
        levels_each = distinct_per_group(np.array(factor.level_of_condition)[condition], person)
        lacking = np.count_nonzero(levels_each < len(factor.levels))
        varied = "within" if are_strays(int(lacking), people) else "partly within"
        parts.append(f"{len(factor.levels)} ({varied if factor.within else 'between'})")
    name = " × ".join(parts)

    cells = prod(len(factor.levels) for factor in factors)
    filled = len(np.unique(condition))
    if filled < cells:
        name += f", with {count(cells - filled, 'empty cell')}"
    # In a Latin square each person meets every level of each factor, and yet only some of the cells.
    cells_each = distinct_per_group(condition, person)
    if_complete = min(prod(len(factor.levels) for factor in factors if factor.within), filled)
    if not are_strays(int(np.count_nonzero(cells_each < if_complete)), people):
        name += f"; each person rated {_span(cells_each)} of the {filled} conditions"
    return name


def describe_stimuli(stimulus: np.ndarray, factors: Sequence[Factor], condition: np.ndarray, person: np.ndarray) -> str:
    """The stimuli in words, as in "8 stimuli, crossed with the conditions; each person rated 4 of them"."""
    stimuli = len(np.unique(stimulus))
    relations = {factor.name: _relation(stimulus, np.array(factor.level_of_condition)[condition]) for factor in factors}
    text = count(stimuli, "stimulus", "stimuli")
    with_conditions = _relation(stimulus, condition)
    if len(factors) > 1 and with_conditions == "partly crossed with":
        text += ", " + " and ".join(f"{relation} {name}" for name, relation in relations.items())
    elif factors:
        text += f", {with_conditions} the conditions"
    if factors and with_conditions != "crossed with":
        text += f" ({_span(distinct_per_group(stimulus, condition))} in each condition)"
    stimuli_each = distinct_per_group(stimulus, person)
    return f"{text}; each person rated {'all' if stimuli_each.min() == stimuli else _span(stimuli_each)} of them"


def _relation(stimulus: np.ndarray, level: np.ndarray) -> str:
    levels_each = distinct_per_group(level, stimulus)
    if levels_each.max() == 1:
        return "nested in"
    return "crossed with" if levels_each.min() == len(np.unique(level)) else "partly crossed with"


def name_design(conditions: int, condition: np.ndarray, person: np.ndarray) -> str:
    """A design with at most one factor in words, as in "within subjects, complete"."""
    ratings_each = np.bincount(person)
    ratings_each = ratings_each[ratings_each > 0]
    people = len(ratings_each)
    if conditions == 1:
        return "one condition, rated repeatedly" if ratings_each.max() > 1 else "one condition"

    conditions_each = distinct_per_group(condition, person)
    in_several = int(np.count_nonzero(conditions_each > 1))
    if are_strays(in_several, people):
        name = "between subjects"
        if (ratings_each > conditions_each).any():
            name += ", with repeated ratings"
        if in_several:
            name += f" ({count(in_several, 'person', 'people')} rated more than one condition)"
        return name

    if conditions_each.min() == conditions:
        return "within subjects, complete"
    lacking = int(np.count_nonzero(conditions_each < conditions))
    if are_strays(lacking, people):
        return f"within subjects ({count(lacking, 'person', 'people')} did not rate every condition)"
    only_one = people - in_several
    kind = "within subjects, incomplete" if are_strays(only_one, people) else "partly within subjects"
    return f"{kind} (each person rated {_span(conditions_each)} of the {conditions} conditions)"


def two_sides(factors: Sequence[Factor]) -> tuple[Factor, Factor] | None:
    """Two factors that share levels, which never meet themselves, are most likely the sides of a comparison."""
    for left, right in combinations(factors, 2):
        pairs = [
            (left.levels[i], right.levels[j])
            for i, j in zip(left.level_of_condition, right.level_of_condition, strict=True)
        ]
        shared = set(left.levels) & set(right.levels)
        if shared and len(pairs) > 2 and all(a != b for a, b in pairs):
            return left, right
    return None
