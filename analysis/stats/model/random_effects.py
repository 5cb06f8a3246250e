"""The random effects of a design with stimuli.

People and stimuli each get an intercept, and a variance for their interaction with every term of the
design that varies within them. For one factor that is lmer's

    (1 | person) + (1 | person:condition) + (1 | stimulus) + (1 | stimulus:condition).
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from analysis.stats.estimators.components import NO_EFFECT, Component, Units, arrange_units
from analysis.stats.estimators.groups import FEWEST_PEOPLE, equal_rows, people_per_level
from analysis.study.model.design import Factor, are_strays
from analysis.study.model.people import people_who_vary

_MOST_GROUPS = 8  # with more groups between people, they share one variance


def _labels(factors: Sequence[Factor], conditions: int) -> np.ndarray:
    """Number the conditions by their levels of these factors."""
    levels = [np.zeros(conditions, int), *(np.array(factor.level_of_condition) for factor in factors)]
    return equal_rows(np.column_stack(levels)).group


def _varies_within(factor: Factor, unit: np.ndarray, condition: np.ndarray) -> bool:
    varying = people_who_vary(np.array(factor.level_of_condition)[condition], unit)
    return not are_strays(len(varying), unit.max() + 1)


def _components(name: str, unit: np.ndarray, condition: np.ndarray, factors: Sequence[Factor]) -> Iterator[Component]:
    """The intercept and the interactions, but for any that would give each row an effect of its own."""
    conditions = len(factors[0].level_of_condition)
    within = [factor for factor in factors if _varies_within(factor, unit, condition)]
    for size in range(len(within) + 1):
        for term in combinations(within, size):
            labels = _labels(term, conditions)
            effects = people_per_level(labels[condition], unit).sum()
            if size == 0 or effects < len(unit):
                yield Component(":".join([name, *(factor.name for factor in term)]), labels)


def _by_group(
    intercept: Component, person: np.ndarray, condition: np.ndarray, factors: Sequence[Factor]
) -> list[Component]:
    """People's intercept, with a variance of its own in each group, as in Welch's test.

    One variance for groups of unequal size and spread would give false findings.
    """
    between = [factor for factor in factors if not factor.within]
    group = _labels(between, len(intercept.label_of_condition))
    people = people_per_level(group[condition], person)
    present = np.flatnonzero(people)
    if len(present) > _MOST_GROUPS or people[present].min() < FEWEST_PEOPLE:
        return [intercept]
    return [Component(intercept.name, np.where(group == own, 0, NO_EFFECT)) for own in present]


def person_effects(person: np.ndarray, condition: np.ndarray, factors: Sequence[Factor]) -> Units:
    intercept, *interactions = _components("person", person, condition, factors)
    return arrange_units(person, condition, [*_by_group(intercept, person, condition, factors), *interactions])


def stimulus_effects(stimulus: np.ndarray, condition: np.ndarray, factors: Sequence[Factor]) -> Units:
    return arrange_units(stimulus, condition, list(_components("stimulus", stimulus, condition, factors)))
