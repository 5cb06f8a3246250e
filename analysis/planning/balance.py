"""Counterbalancing: which conditions each person gets, and in which order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from analysis.errors import InputError, quote
from analysis.readers import limits
from analysis.readers.table import fold, tidy

PAPER = ("3:NCF,SSE-PT,BERT4Rec,GLocal-K", "1:SVD,UU-CF")

_CHOICE = re.compile(r"\s*(?P<chosen>[0-9]{1,3})\s*:(?P<names>.+)")
_LARGEST_EXPONENT = 30  # keeps the cost of a position finite


class Group(NamedTuple):
    """Consecutive conditions, of which everyone gets the same number."""

    chosen: int
    size: int


@dataclass(frozen=True)
class Plan:
    """The conditions, group after group."""

    conditions: tuple[str, ...]
    groups: tuple[Group, ...]

    @property
    def positions(self) -> int:
        """The number of conditions that one person gets."""
        return sum(group.chosen for group in self.groups)


def parse_plan(choose: str | Sequence[str]) -> Plan:
    """Read choices such as "3:A,B,C,D", which gives everyone three of those four conditions."""
    choices = [choose] if isinstance(choose, str) else choose
    conditions: list[str] = []
    groups = []
    for choice in choices:
        parts = _CHOICE.fullmatch(choice)
        names = [tidy(name) for name in parts["names"].split(",")] if parts else []
        chosen = int(parts["chosen"]) if parts else 0
        if not all(names) or not 0 < chosen <= len(names):
            raise InputError(f"{quote(choice)} is not a choice. Write how many of which conditions, as in 3:A,B,C,D.")
        conditions += names
        groups.append(Group(chosen, len(names)))
    has_repeats = len(set(map(fold, conditions))) < len(conditions)
    if has_repeats or not 0 < len(conditions) <= limits.CONDITIONS:
        raise InputError(f"Name from 1 to {limits.CONDITIONS} conditions, each of them once, as in 3:A,B,C,D.")
    return Plan(tuple(conditions), tuple(groups))


def _rarest_conditions(plan: Plan, pair_counts: np.ndarray, rng: np.random.Generator) -> list[int]:
    """Pick one person's conditions.

    A condition's own count decides first. Ties go to the condition that has appeared least often beside those
    already picked, and then to chance. The weights below put the three criteria in that order.
    """
    own_counts = pair_counts.diagonal()
    above_any_pair_total = plan.positions * pair_counts.max() + 1
    cost = own_counts * above_any_pair_total + rng.random(len(own_counts)) / 2
    picks = []
    start = 0
    for group in plan.groups:
        for _ in range(group.chosen):
            pick = start + int(cost[start : start + group.size].argmin())
            picks.append(pick)
            cost += pair_counts[pick]
            cost[pick] = np.inf
        start += group.size
    return picks


def _rarest_positions(position_counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each picked condition (a row) a position (a column), by solving a linear assignment problem.

    The cost is exp(the position's count - the condition's mean count), so that one large excess costs more than
    several small ones. A little noise breaks ties.
    """
    excess = position_counts - position_counts.mean(axis=1, keepdims=True)
    cost = np.exp(excess.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)) + rng.random(excess.shape) / 100
    _, positions = linear_sum_assignment(cost)
    return positions


def allocate(people: int, plan: Plan, rng: np.random.Generator, earlier: np.ndarray | None = None) -> np.ndarray:
    """Give each person in turn the conditions, pairs of conditions and positions that are rarest so far.

    The design is therefore balanced after every person, and so after every batch.

    Parameters
    ----------
    people : int
        The number of people to allocate.
    plan : Plan
        The conditions, and how many of each group a person gets.
    rng : numpy.random.Generator
        It breaks ties.
    earlier : numpy.ndarray, optional
        An earlier result, whose counts are continued.

    Returns
    -------
    numpy.ndarray
        People by positions. Each cell is an index into `plan.conditions`.
    """
    conditions = len(plan.conditions)
    pair_counts = np.zeros((conditions, conditions))  # the diagonal counts the conditions themselves
    position_counts = np.zeros((conditions, plan.positions))
    positions = np.arange(plan.positions)

    def record(sequence: np.ndarray) -> None:
        pair_counts[sequence[:, None], sequence] += 1
        position_counts[sequence, positions] += 1

    if earlier is not None:
        for sequence in earlier:
            record(sequence)
    sequences = np.empty((people, plan.positions), np.intp)
    for sequence in sequences:
        picks = _rarest_conditions(plan, pair_counts, rng)
        sequence[_rarest_positions(position_counts[picks], rng)] = picks
        record(sequence)
    return sequences
