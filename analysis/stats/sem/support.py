"""Which paths rest on too few people to be tested, and which categories a dummy is compared with."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from analysis.stats.estimators.groups import FEWEST_PEOPLE, count_groups, people_off_mode
from analysis.stats.sem.data import Prepared, has_answer
from analysis.stats.sem.parameters import Parameter
from analysis.stats.sem.terms import Side
from analysis.stats.sem.variables import Specification


def _variables_in(specification: Specification, name: str) -> list[str]:
    return sorted(side.name for side in specification.sides_of(name))


def reference_levels(prepared: Prepared, path: Parameter, side: Side) -> list[int]:
    """The levels that a dummy is compared with: those that have no dummy in the equation of its path."""
    specification = prepared.specification
    causes = [*prepared.model.predictors_of(path.lhs), path.rhs]
    # A product's dummies are compared among the products of the same two variables, and the others among themselves.
    own = _variables_in(specification, path.rhs)
    alike = [name for name in causes if _variables_in(specification, name) == own]
    with_dummy = specification.levels_among(alike, side.variable)
    return [level for level in specification.categoricals[side.variable.name].kept if level not in with_dummy]


def rests_on_few(prepared: Prepared, path: Parameter) -> bool:
    """Whether fewer than five people inform a path from an observed variable.

    A dummy, or a number with two values, compares two groups of rows, and a product of two of these
    compares four. Each group needs five people. Any other number must, within each group, differ from its
    commonest value for five people. Only rows that answer the outcome and the predictor count.
    """
    sides = [side for side in prepared.specification.sides_of(path.rhs) if isinstance(side, Side)]
    if not sides:  # a latent variable
        return False
    rows = prepared.rows
    answered = has_answer(prepared.model, rows, path.lhs) & has_answer(prepared.model, rows, path.rhs)
    person = rows.person[answered]

    splits: list[Sequence[np.ndarray]] = []
    numbers = []
    for side in sides:
        values = prepared.uncoded[side.variable][answered]
        if side.level is not None:
            splits.append([values == side.level, np.isin(values, reference_levels(prepared, path, side))])
            continue
        lowest = values == values.min(initial=np.inf)
        highest = values == values.max(initial=-np.inf)
        if (lowest ^ highest).all():
            splits.append([lowest, highest])
        else:
            numbers.append(values)

    for groups in product(*splits):
        cell = np.logical_and.reduce([np.ones(len(person), bool), *groups])
        if count_groups(person[cell]) < FEWEST_PEOPLE:
            return True
        if any(people_off_mode(values[cell], person[cell]) < FEWEST_PEOPLE for values in numbers):
            return True
    return False


def untestable(prepared: Prepared) -> np.ndarray:
    """For each parameter, whether it is an estimated path that rests on too few people."""
    model = prepared.model
    flags = np.zeros(len(model.parameters), bool)
    for place, parameter in enumerate(model.parameters):
        if parameter.op == "~" and model.constraints.estimated[place]:
            flags[place] = rests_on_few(prepared, parameter)
    return flags
