"""Who sees what, and where: balanced over conditions, their pairs and their positions."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from analysis.errors import InputError, listing, nearest, quote
from analysis.offline.given import open_table
from analysis.offline.ratings import Data, complete_numbers, required
from analysis.readers import limits
from analysis.readers.keys import Matcher, identifiers
from analysis.readers.roles import has_role, is_role
from analysis.readers.table import Column, Table, fold, text_column, tidy

PAPER = ("3:NCF,SSE-PT,BERT4Rec,GLocal-K", "1:SVD,UU-CF")
COLUMNS = ["participant", "position", "condition", "batch"]


@dataclass(frozen=True)
class Plan:
    conditions: tuple[str, ...]
    groups: tuple[tuple[int, int], ...]  # each (k, n) gives everyone k of the next n conditions


def parse_plan(choose: str | Sequence[str]) -> Plan:
    conditions, groups = list[str](), []
    for text in [choose] if isinstance(choose, str) else choose:
        found = re.fullmatch(r"\s*([0-9]{1,3})\s*:(.+)", text)
        names = [tidy(name) for name in found[2].split(",")] if found else []
        if not found or not all(names) or not 0 < int(found[1]) <= len(names):
            raise InputError(f"{quote(text)} is not a choice. Write how many of which conditions, as in 3:A,B,C,D.")
        conditions += names
        groups.append((int(found[1]), len(names)))
    if len(set(map(fold, conditions))) < len(conditions) or not 0 < len(conditions) <= limits.CONDITIONS:
        raise InputError(f"Name from 1 to {limits.CONDITIONS} conditions, each of them once, as in 3:A,B,C,D.")
    return Plan(tuple(conditions), tuple(groups))


def allocate(people: int, plan: Plan, rng: np.random.Generator, earlier: np.ndarray | None = None) -> np.ndarray:
    """People by positions. Each person in turn gets what is rarest so far, so that every batch is balanced too."""
    k, pages = len(plan.conditions), sum(chosen for chosen, _ in plan.groups)
    pairs, placed, seen = np.zeros((k, k)), np.zeros((k, pages)), np.empty((people, pages), np.intp)
    starts, places = np.cumsum([0, *(n for _, n in plan.groups)]), np.arange(pages)

    def record(row: np.ndarray) -> None:
        pairs[row[:, None], row] += 1  # the diagonal counts the conditions themselves
        placed[row, places] += 1

    for row in () if earlier is None else earlier:
        record(row)
    for row in seen:
        # A condition's own count comes first; its pairs with those already picked break ties, and chance breaks theirs.
        cost, picks = pairs.diagonal() * (pages * pairs.max() + 1) + rng.random(k) / 2, []
        for (chosen, n), start in zip(plan.groups, starts, strict=False):
            for _ in range(chosen):
                picks.append(pick := start + cost[start : start + n].argmin())
                cost += pairs[pick]
                cost[pick] = np.inf
        excess = placed[picks] - placed[picks].mean(axis=1, keepdims=True)
        row[linear_sum_assignment(np.exp(excess.clip(-30, 30)) + rng.random(excess.shape) / 100)[1]] = picks
        record(row)
    return seen


def read_people(data: Data) -> Column:
    """The participants in a file. It may be a bare list, without a header."""
    table = open_table(data)[0]
    if has_role(table, "user") or (len(table.columns) > 1 and not table.find("id")):
        return required(table, "user")
    if table.find("id"):
        return required(table, "user", "id")
    cells = [table.columns[0].name, *table.columns[0].map(str, object)]
    if headers := [n for n, cell in enumerate(cells) if is_role(cell, "user")]:  # below a title
        return text_column("", cells[headers[0] + 1 :])
    first, second = (bool(re.search(r"[\d@]", cell)) for cell in cells[:2])
    if not second:
        raise InputError(f'{table.source}: {quote(cells[0])} may be a header or a person. Put "participant" on top.')
    return text_column("", cells[not first :])


def read_assignment(table: Table) -> tuple[Column, np.ndarray, Column]:
    """The participants, each one's rows by position, and the conditions."""
    person, position = required(table, "user", "participant"), complete_numbers(table, table["position"])
    codes, names = identifiers(person)
    order, pages = np.lexsort((position, codes)), len(table) // len(names)
    if not np.array_equal(np.column_stack([codes, position - 1])[order], np.argwhere(np.ones((len(names), pages)))):
        raise InputError(f"{table.source}: everyone must have one row for each position from 1 to {pages}. Restore it.")
    return person, order.reshape(-1, pages), required(table, "model", "condition")


def _earlier(table: Table, plan: Plan) -> tuple[Column, np.ndarray]:
    person, rows, condition = read_assignment(table)
    codes = {fold(name): code for code, name in enumerate(plan.conditions)}
    if unknown := [name for name in condition.counts if fold(name) not in codes]:
        raise table.refuse(condition, unknown, f"is not among the choices. {nearest(unknown[0], plan.conditions)}")
    seen = condition.map(lambda name: codes.get(fold(name)), np.intp)[rows]
    group = np.repeat(np.arange(len(plan.groups)), [n for _, n in plan.groups])
    wanted = np.repeat(np.arange(len(plan.groups)), [chosen for chosen, _ in plan.groups])
    if seen.shape[1] != len(wanted) or (np.sort(group[seen]) != wanted).any():
        raise InputError(
            f"{table.source} was made with other choices of {listing(plan.conditions)}. Give the same ones."
        )
    return person, seen


@dataclass(frozen=True, eq=False)
class NewAssignment:
    before: pd.DataFrame | None  # the one that is extended, as text
    added: pd.DataFrame

    @property
    def whole(self) -> pd.DataFrame:
        if self.before is None:
            return self.added
        return pd.concat([self.before, self.added.astype(str)], ignore_index=True)


def assign(
    people: Data | Sequence[object],
    choose: str | Sequence[str] = PAPER,
    *,
    batch: int = 500,
    extend: Data | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """participant, position, condition, batch. With `extend`, that assignment and then the people whom it lacks."""
    return make_assignment(people, choose, batch=batch, extend=extend, seed=seed).whole


def make_assignment(
    people: Data | Sequence[object], choose: str | Sequence[str], *, batch: int, extend: Data | None, seed: int
) -> NewAssignment:
    if batch < 1 or seed < 0:
        raise InputError("A batch must have 1 person or more, and the seed must be 0 or more.")
    listed = not isinstance(people, str | os.PathLike | pd.DataFrame)
    column, plan = read_people(pd.DataFrame({"participant": people}) if listed else people), parse_plan(choose)
    before, earlier, first = pd.DataFrame(), None, 1
    if extend is not None:
        table = open_table(extend)[0]
        person, earlier = _earlier(table, plan)
        column = column.take(Matcher([person]).match([column]) < 0)
        before = pd.DataFrame(
            {fold(c.name) if fold(c.name) in COLUMNS else c.name: c.map(str, object) for c in table.columns}
        )
        first = int(complete_numbers(table, table["batch"]).max()) + 1 if table.find("batch") else 2
    rng = np.random.default_rng([seed, len(before)])
    names = rng.permutation(identifiers(column)[1])
    seen = allocate(len(names), plan, rng, earlier)
    number, position = np.indices(seen.shape).reshape(2, -1)
    columns = names[number], position + 1, np.array(plan.conditions, object)[seen.ravel()], first + number // batch
    added = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    return NewAssignment(None if extend is None else before, added)
