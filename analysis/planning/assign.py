"""Make, read and extend the assignment: the table that says who sees which condition in which position."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError, listing, nearest
from analysis.offline.given import open_table
from analysis.offline.tables import Data, complete_numbers, required
from analysis.planning.balance import PAPER, Plan, allocate, parse_plan
from analysis.planning.people import People, read_people
from analysis.readers.keys import Matcher, identifiers
from analysis.readers.table import Column, Table, fold

COLUMNS = ("participant", "position", "condition", "batch")


@dataclass(frozen=True, eq=False)
class StoredAssignment:
    """An assignment that was read from a file."""

    table: Table
    person: Column
    condition: Column
    rows: np.ndarray  # people by positions: the row of the table


def read_assignment(data: Data) -> StoredAssignment:
    """Read an assignment, and check that everyone has each position once."""
    table, _ = open_table(data)
    person = required(table, "user", "participant")
    position = complete_numbers(table, table["position"])
    people = identifiers(person)
    positions = len(table) // len(people.names)
    order = np.lexsort((position, people.codes))
    is_complete = np.array_equal(position[order], np.tile(np.arange(1, positions + 1), len(people.names)))
    if not is_complete or (np.bincount(people.codes) != positions).any():
        raise InputError(
            f"{table.source}: everyone must have one row for each position from 1 to {positions}. Restore it."
        )
    return StoredAssignment(table, person, required(table, "model", "condition"), order.reshape(-1, positions))


def _stored_sequences(stored: StoredAssignment, plan: Plan) -> np.ndarray:
    """People by positions, as `allocate` returns them. The assignment must have been made with the same plan."""
    code_of = {fold(name): code for code, name in enumerate(plan.conditions)}
    unknown = [name for name in stored.condition.counts if fold(name) not in code_of]
    if unknown:
        problem = f"is not among the choices. {nearest(unknown[0], plan.conditions)}"
        raise stored.table.refuse(stored.condition, unknown, problem)
    sequences = stored.condition.map(lambda name: code_of.get(fold(name)), np.intp)[stored.rows]

    groups = np.arange(len(plan.groups))
    group_of_condition = np.repeat(groups, [group.size for group in plan.groups])
    expected_groups = np.repeat(groups, [group.chosen for group in plan.groups])
    stored_groups = np.sort(group_of_condition[sequences])
    if sequences.shape[1] != plan.positions or (stored_groups != expected_groups).any():
        raise InputError(
            f"{stored.table.source} was made with other choices of {listing(plan.conditions)}. Give the same ones."
        )
    return sequences


def _as_text(table: Table) -> pd.DataFrame:
    """The table as it stands, with any columns that the user added."""
    columns = {}
    for column in table.columns:
        name = fold(column.name) if fold(column.name) in COLUMNS else column.name
        columns[name] = column.map(str, object)
    return pd.DataFrame(columns)


def _last_batch(table: Table) -> int:
    """An assignment without batches counts as one."""
    if not table.find("batch"):
        return 1
    return int(complete_numbers(table, table["batch"]).max())


@dataclass(frozen=True, eq=False)
class NewAssignment:
    """The rows that were added, apart from those that were there."""

    before: pd.DataFrame | None  # the assignment that was extended, as text
    added: pd.DataFrame

    @property
    def whole(self) -> pd.DataFrame:
        """The earlier rows, if there are any, followed by the added ones."""
        if self.before is None:
            return self.added
        return pd.concat([self.before, self.added.astype(str)], ignore_index=True)


def assign(
    people: People,
    choose: str | Sequence[str] = PAPER,
    *,
    batch: int = 500,
    extend: Data | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Decide who sees which conditions, and in which order.

    Parameters
    ----------
    people : path, pandas.DataFrame or sequence
        The participants: a table with a column `participant` or `user`, or their identifiers.
    choose : str or sequence of str, optional
        How many of which conditions each person gets, such as ``["2:A,B,C", "1:D"]``. The default is the first
        paper's design.
    batch : int, default 500
        The most people in one batch of invitations.
    extend : path or pandas.DataFrame, optional
        An earlier assignment with the same `choose`. Its rows are kept, and the people whom it lacks are added
        in new batches.
    seed : int, default 0
        The seed of the randomisation. The order of `people` does not matter.

    Returns
    -------
    pandas.DataFrame
        A row for each person and position. With `extend`, every cell is text.

        - `participant`, `position`, `condition`: who sees what, and in which place, from 1.
        - `batch`: their batch of invitations, from 1.

    Raises
    ------
    InputError
        If the people cannot be read, or `extend` was made with other choices.

    Notes
    -----
    The people are put in random order. Each in turn then gets the conditions, pairs of conditions and positions that
    are rarest so far, with ties broken by chance. Within a group of conditions the counts therefore differ by at most
    1, after every batch. This is minimisation (Taves, 1974), applied to the counts of the design alone.

    References
    ----------
    Taves, D. R. (1974). Minimization: A new method of assigning patients to treatment and control groups.
    Clinical Pharmacology & Therapeutics, 15(5), 443-453.

    Examples
    --------
    Each person gets two of A, B and C, and also D.

    >>> import analysis
    >>> result = analysis.assign(["ann", "bob", "cyd"], ["2:A,B,C", "1:D"], seed=1)
    >>> result.groupby("condition").size().to_dict()
    {'A': 2, 'B': 2, 'C': 2, 'D': 3}
    """
    return make_assignment(people, choose, batch=batch, extend=extend, seed=seed).whole


def make_assignment(
    people: People, choose: str | Sequence[str], *, batch: int, extend: Data | None, seed: int
) -> NewAssignment:
    """Do the work of `assign`, and keep the new rows apart so that they can be appended to a workbook."""
    if batch < 1 or seed < 0:
        raise InputError("`batch` must be 1 or more, and `seed` 0 or more.")
    newcomers = read_people(people)
    plan = parse_plan(choose)
    before = None
    earlier_sequences = None
    first_batch = 1
    if extend is not None:
        stored = read_assignment(extend)
        earlier_sequences = _stored_sequences(stored, plan)
        is_new = Matcher([stored.person]).match([newcomers]) < 0
        newcomers = newcomers.take(is_new)
        before = _as_text(stored.table)
        first_batch = _last_batch(stored.table) + 1

    # The number of earlier rows is part of the seed, so that each extension gets random numbers of its own.
    rng = np.random.default_rng([seed, 0 if before is None else len(before)])
    names = rng.permutation(identifiers(newcomers).names)
    sequences = allocate(len(names), plan, rng, earlier_sequences)
    person, position = np.indices(sequences.shape).reshape(2, -1)
    added = pd.DataFrame(
        {
            "participant": names[person],
            "position": position + 1,
            "condition": np.array(plan.conditions, object)[sequences.ravel()],
            "batch": first_batch + person // batch,
        }
    )
    return NewAssignment(before, added)
