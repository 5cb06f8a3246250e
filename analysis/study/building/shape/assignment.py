"""The table that says who saw which condition on which page."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.readers.files import read_table
from analysis.readers.keys import Matcher
from analysis.readers.numbers import quantities
from analysis.readers.table import Column, Table
from analysis.study import spec
from analysis.study.building.people import refuse_bare_identifiers
from analysis.study.building.shape.layout import Layout
from analysis.study.building.shape.templates import POSITION


@dataclass(frozen=True, eq=False)
class Assignment:
    table: Table
    given: spec.Assignment
    participant: str  # the column of the responses

    def conditions(self, layout: Layout, position: str | None) -> Column:
        """The condition of each slot. `position` names the responses' own column of positions."""
        table = self.table
        refuse_bare_identifiers(layout.table[self.participant], table[self.given.participant], table.source)
        people = Matcher([layout.table[self.participant]])
        person = people.match([table[self.given.participant]])
        theirs, ours = self._positions(layout, position)
        index = pd.MultiIndex.from_arrays([person, theirs])
        twice = index.duplicated() & (person >= 0)
        if twice.any():
            problem = "this person and position came before. Keep one row."
            raise table.error(table[self.given.participant], twice, problem)
        rows = np.flatnonzero(person >= 0)
        wanted = pd.MultiIndex.from_arrays([np.tile(people.groups, len(layout.slots)), ours])
        return table[self.given.condition].labelled().look_up(np.append(rows, -1)[index[rows].get_indexer(wanted)])

    def first_conditions(self, responses: Table) -> Column:
        """For each row of the responses, the first condition that is listed for its person."""
        people = Matcher([responses[self.participant]])
        person = people.match([self.table[self.given.participant]])
        rows = np.flatnonzero((person >= 0) & ~pd.Index(person).duplicated())
        first = np.full(len(people) + 1, -1)
        first[person[rows]] = rows
        return self.table[self.given.condition].labelled().look_up(first[people.groups])

    def _positions(self, layout: Layout, position: str | None) -> tuple[np.ndarray, np.ndarray]:
        """The position of each of this table's rows, and that of each slot."""
        table = self.table
        paged = POSITION in layout.placeholders
        everywhere = np.ones(len(layout.slots) * len(layout.table))
        if not paged and not position and not table.find(self.given.position):
            return np.ones(len(table)), everywhere  # one condition each
        theirs = quantities(table, table[self.given.position])
        if position and (not paged or len(layout.slots) == 1):
            return theirs, layout.gather(layout.columns(position), lambda column: quantities(layout.table, column))

        ours = layout.slot_levels(POSITION).map(float) if paged else everywhere
        if (theirs == 0).any() and ours.min() == 1:  # counted from 0
            theirs = theirs + 1
        stray = ~np.isin(theirs, ours)
        if stray.any():
            problem = f"the position is not one of the {len(np.unique(ours))} pages that {layout.table.source} has."
            raise table.error(table[self.given.position], stray, f"{problem} Number the pages from 1.")
        return theirs, ours


def read_assignment(given: spec.Assignment, responses: spec.Responses, folder: Path) -> Assignment:
    if not responses.participant or responses.condition:
        raise InputError("With [assignment], [responses] needs `participant` and takes no `condition`.")
    table = read_table(folder / given.file, [given.participant, given.condition], **given.options)
    return Assignment(table, given, responses.participant)
