"""What a relation between two variables is tested with held equal: the condition, the position and the stimulus.

A few stimuli that many people share move two measures together by chance, and errors that are
clustered by person do not see that. So rows are compared only within groups that share a stimulus.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.stats.estimators.correlation import midranks, value_order
from analysis.stats.estimators.groups import centre_within, group_means, people_per_level
from analysis.stats.model.adjustment import design_columns
from analysis.stats.model.matrix import extend, with_term
from analysis.study.model import Rows, Study, Variable

# A variable belongs to the stimuli if under this share of its ranks' variance lies within them. The
# share is not zero, so that a few mistyped rows do not decide a test.
_LEAST_SHARE_WITHIN = 0.05


def related_rows(study: Study, variables: Sequence[Variable]) -> Rows:
    """The rows that have all these variables, each with the condition that is to be held equal.

    An answer that was given once in a mixed design belongs to no condition. But it does belong to a
    group of the factors between people, which then takes the condition's place.
    """
    rows = study.rows(variables).complete()
    if not rows.per_person or not study.groups_between_people or study.between_people:
        return rows
    return replace(rows, condition=study.group_of_person[rows.source])


@dataclass(frozen=True, eq=False)
class SharedStimuli:
    """Each row's stimulus, in three groupings. Each is numbered 0, 1, 2, ... with none skipped."""

    stimulus: np.ndarray
    cell: np.ndarray  # the stimulus within its condition
    group: np.ndarray  # the rows among which the stimulus counts as equal
    condition: np.ndarray
    sampled: bool  # whether the rows are answers to single stimuli, of which there are several

    @property
    def clusters(self) -> np.ndarray | None:
        """What errors are clustered by, beside the person. A relation may be stronger for some stimuli."""
        return self.stimulus if self.sampled else None

    def determine(self, values: np.ndarray) -> bool:
        """Whether a variable is all but constant within each stimulus, so that holding that equal leaves nothing."""
        given = ~np.isnan(values)
        ranks = midranks(value_order(values[given]))
        within_stimuli = centre_within(ranks, self.group[given])
        within_conditions = centre_within(ranks, self.condition[given])
        return bool(within_stimuli @ within_stimuli < _LEAST_SHARE_WITHIN * (within_conditions @ within_conditions))


def _numbered(keys: np.ndarray) -> np.ndarray:
    return pd.factorize(keys, sort=True)[0]


def _stimulus_of_rows(study: Study, stimulus: np.ndarray, rows: Rows) -> np.ndarray:
    """An answer that was given once follows all the stimuli that its person saw, so that set stands for one."""
    if not rows.per_person:
        return stimulus[rows.source]
    seen: list[set[int]] = [set() for _ in study.participants]
    for person, own in zip(study.person.tolist(), stimulus.tolist(), strict=True):
        seen[person].add(own)
    number: dict[frozenset[int], int] = {}
    return np.array([number.setdefault(frozenset(seen[person]), len(number)) for person in rows.source])


def _is_shared(level: np.ndarray, person: np.ndarray) -> np.ndarray:
    """For each row, whether another person has a row at its level."""
    return people_per_level(level, person)[level] > 1


def shared_stimuli(study: Study, rows: Rows) -> SharedStimuli | None:
    """Group the rows by their stimuli, or return None if no two people share one.

    A group is a stimulus within a condition. Where only one person rated that, it is the stimulus across
    its conditions. A stimulus that still has only one person is part of that person's noise, which
    their cluster covers. Such rows are grouped by condition alone, and so are not lost.
    """
    if study.stimulus is None or not len(rows):
        return None
    stimulus = _numbered(_stimulus_of_rows(study, study.stimulus.values.astype(np.intp), rows))
    if not _is_shared(stimulus, rows.person).any():
        return None
    condition = _numbered(rows.condition)
    cell = _numbered(stimulus * (condition.max() + 1) + condition)

    n = len(rows)  # adding n keeps the three kinds of key apart
    key = cell.copy()
    alone = np.flatnonzero(~_is_shared(cell, rows.person))
    if len(alone):
        across_conditions = _is_shared(stimulus[alone], rows.person[alone])
        key[alone] = np.where(across_conditions, n + stimulus[alone], 2 * n + condition[alone])
    sampled = not rows.per_person and bool(stimulus.any())
    return SharedStimuli(stimulus, cell, _numbered(key), condition, sampled=sampled)


@dataclass(frozen=True, eq=False)
class HeldEqual:
    """What a regression holds equal, and what its errors are clustered by."""

    columns: np.ndarray  # such as those of the condition and the position
    cluster: np.ndarray  # each row's person, or its stimulus
    group: np.ndarray | None = None  # of `SharedStimuli`
    stimulus: np.ndarray | None = None  # a second way of clustering

    def at(self, index: np.ndarray) -> "HeldEqual":
        """The same for some of the rows."""
        group = None if self.group is None else self.group[index]
        stimulus = None if self.stimulus is None else self.stimulus[index]
        return HeldEqual(self.columns[index], self.cluster[index], group, stimulus)

    def matrix(self, terms: Sequence[np.ndarray]) -> np.ndarray | None:
        """A design matrix of full rank that ends with the last term, or None if that term adds nothing.

        The groups enter by their means of every other column (Mundlak, 1978). In least squares that gives
        the same slopes as a dummy for each group. Unlike dummies, it stays small with thousands of
        groups, and does not bias a probit model when groups have few rows.
        """
        *lower_terms, last = terms
        matrix = extend(np.ones((len(last), 1)), [self.columns, *(term[:, None] for term in lower_terms)])
        if self.group is not None:
            columns = np.column_stack([matrix, (last - last.mean()) / (last.std() or 1)])
            # Rounding keeps means that are equal in every group from passing for a further column.
            matrix = extend(matrix, [group_means(columns, self.group).round(10)[self.group]])
        return with_term(matrix, last)


def hold_equal(study: Study, rows: Rows, stimuli: SharedStimuli | None) -> HeldEqual:
    """The condition, the position and any shared stimuli, with errors clustered by person and by stimulus."""
    columns = design_columns(study, rows)
    if stimuli is None:
        return HeldEqual(columns, rows.person)
    return HeldEqual(columns, rows.person, stimuli.group, stimuli.clusters)
