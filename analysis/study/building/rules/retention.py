"""How many people began in each group of the factors between people, and how many of them are analysed."""

import numpy as np

from analysis.readers.keys import categories
from analysis.readers.table import fold
from analysis.study.building.rules.sieve import Sieve
from analysis.study.building.shape.assignment import Assignment
from analysis.study.building.shape.conditions import factor_columns, join_levels
from analysis.study.building.shape.layout import Layout
from analysis.study.model import Study
from analysis.study.model.audit import Retention


def retention(study: Study, whole: Layout, sieve: Sieve, assignment: Assignment | None) -> tuple[Retention, ...]:
    """`whole` still has the rows that were left out. Someone who left before a group was recorded is in none."""
    between = [factor.name for factor in study.factors if not factor.within]
    if not between:
        return ()
    rows = np.tile(np.arange(len(whole.table)), len(whole.slots))
    assigned = assignment.first_conditions(whole.table).take(rows) if assignment else None
    factors = factor_columns(whole, study.settings.responses, assigned)
    cells = join_levels([factors[name] for name in between])
    assert cells
    groups = study.groups_between_people
    group, names = categories(cells)
    place = {fold(name): code for code, name in enumerate(groups)}
    group = np.array([*(place.get(fold(name), -1) for name in names), -1])[group]
    if set(between) & set(whole.factors):
        group[~_has_answer(whole, study)] = -1  # only the columns that a person filled show their group

    def people_in_groups(counted: np.ndarray) -> list[int]:
        chosen = counted[rows] & (group >= 0)
        pairs = np.unique(sieve.person[rows[chosen]] * len(groups) + group[chosen])
        return np.bincount(pairs % len(groups), minlength=len(groups)).tolist()

    still_in = sieve.rows_of(sieve.person[sieve.kept])
    started = people_in_groups(sieve.attempts)
    analysed = people_in_groups(sieve.attempts & still_in)
    return tuple(map(Retention, groups, started, analysed))


def _has_answer(layout: Layout, study: Study) -> np.ndarray:
    """Which slots have a column of their own that is not blank."""
    answered = np.zeros(len(layout.slots) * len(layout.table), bool)
    for measure in study.settings.measures.values():
        for columns in layout.items(measure).values():
            if len(columns) > 1:
                answered |= layout.gather(columns, lambda column: column.filled) == 1
    return answered
