"""Where a row's ratings lie. A long row holds one; a wide row one per condition; a paged row one per page."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from analysis.errors import InputError, listing, nearest, quote
from analysis.readers import limits
from analysis.readers.files import read_table
from analysis.readers.keys import Matcher, natural
from analysis.readers.numbers import quantities
from analysis.readers.table import Column, Table, fold, stack, text_column
from analysis.study import spec

CONDITION, POSITION = "{condition}", "{position}"
Columns = Sequence[Column | None]  # one per slot, or a single one that serves them all


@dataclass(frozen=True, eq=False)
class Layout:
    """A row has one or more slots. Arrays over all slots run slot by slot."""

    table: Table
    kind: Literal["long", "wide", "repeated pages"]
    slots: tuple[str, ...]
    templates: Mapping[str, Mapping[str, Column]]

    def columns(self, name: str) -> Columns:
        if CONDITION in name or POSITION in name:
            if (self.kind == "wide") != (CONDITION in name) or self.kind == "long":
                raise InputError(f"{quote(name)} does not fit the layout of the measures, which is {self.kind}.")
            found = self.templates.get(name) or _match_templates(self.table, [name])[name]
            return [found.get(fold(slot)) for slot in self.slots]
        if self.kind != "repeated pages" or len(repeats := self.table.find_all(name)) == 1:
            return [self.table[name]]
        if len(repeats) != len(self.slots):
            raise InputError(
                f"{self.table.source} has {len(repeats)} columns called {quote(name)} but {len(self.slots)} "
                f"pages, so which belongs to which page is not known. Name one as {quote(name + '#2', 200)}."
            )
        return repeats

    def items(self, measure: spec.Measure) -> dict[str, Columns]:
        """Each item of a measure, under the name by which `reverse` knows it."""
        if not measure.by_condition:
            return {name: self.columns(name) for name in measure.items}
        given = {fold(condition): names for condition, names in measure.by_condition.items()}
        return {
            name: [self.table[given[fold(s)][i]] if fold(s) in given else None for s in self.slots]
            for i, name in enumerate(next(iter(given.values())))
        }

    def gather(self, columns: Columns, parse: Callable[[Column], np.ndarray]) -> np.ndarray:
        parts = [parse(column) if column else np.full(len(self.table), np.nan) for column in columns]
        return np.concatenate(parts * (len(self.slots) // len(parts)))

    def cells(self, name: str) -> Column:
        blank = Column(name, np.zeros(len(self.table), np.intp), [""])
        columns = [column or blank for column in self.columns(name)]
        if len(columns) == 1:
            return columns[0].take(np.tile(np.arange(len(self.table)), len(self.slots)))
        return stack(columns)

    def slot_names(self) -> Column:
        return Column("", np.repeat(np.arange(len(self.slots)), len(self.table)), self.slots)


def plain_name(name: str) -> str:
    """A column's name without its place-holder: "trust_{condition}" gives "trust"."""
    bare = re.sub(r"[\s_.:-]*(\[\{(condition|position)\}\]|\{(condition|position)\})", "", name)
    return name if bare == name else bare.strip(" _.:-") or name


def _match_templates(table: Table, templates: Sequence[str]) -> dict[str, dict[str, Column]]:
    """Each template's columns by what fills its place-holder. A column goes to the longest that fits."""
    found: dict[str, dict[str, Column]] = {}
    taken: set[Column] = set()
    for template in sorted(set(templates), key=len, reverse=True):
        found[template] = {}
        for column in table.columns:
            if column not in taken and (filling := _filling(template, column.name)):
                slot = str(int(filling)) if POSITION in template else fold(filling)
                found[template][slot] = table[column.name]
                taken.add(column)
        for name in table.partial:
            if _filling(template, name):
                table.find_all(name)
        if not found[template]:
            hint = nearest(plain_name(template), (column.name for column in table.columns))
            raise InputError(f"{table.source} has no column that fits {quote(template, 200)}. {hint}")
    return found


def _filling(template: str, name: str) -> str:
    holder, pattern = (CONDITION, "(.+)") if CONDITION in template else (POSITION, "([0-9]{1,4})")
    before, _, after = template.partition(holder)
    found = re.fullmatch(re.escape(before) + pattern + re.escape(after), name, re.IGNORECASE)
    return found[1].strip() if found else ""


def find_layout(table: Table, settings: spec.Settings) -> Layout:
    names = [name for measure in settings.measures.values() for name in measure.items]
    by_hand = [condition for measure in settings.measures.values() for condition in measure.by_condition]
    responses = settings.responses
    if by_hand or any(CONDITION in name for name in names):
        if responses.condition or settings.assignment:
            raise InputError(
                "The measures name one column per condition, so the study file needs neither `condition` "
                "nor [assignment]. Remove that; a second factor can be a feature."
            )
        templates = _match_templates(table, [name for name in names if CONDITION in name])
        return Layout(table, "wide", _wide_conditions(templates, by_hand, responses.conditions), templates)

    templates = _match_templates(table, [name for name in names if POSITION in name])
    paged_condition = any(POSITION in name or len(table.find(name)) > 1 for name in responses.condition)
    if templates:
        pages = sorted({page for found in templates.values() for page in found}, key=int)
    elif settings.assignment or paged_condition:
        pages = [str(page + 1) for page in range(max(len(table.find_all(name)) for name in names))]
    else:
        return Layout(table, "long", ("",), {})
    return Layout(table, "repeated pages" if len(pages) > 1 or templates else "long", tuple(pages), templates)


def _wide_conditions(
    templates: Mapping[str, Mapping[str, Column]], by_hand: Sequence[str], declared: Sequence[str]
) -> tuple[str, ...]:
    spelled = {key: _filling(t, column.name) for t, found in templates.items() for key, column in found.items()}
    spelled |= {fold(name): name for name in by_hand}
    for name in declared:
        if fold(name) not in spelled:
            raise InputError(f"No column is about the condition {quote(name)}. {nearest(name, spelled.values())}")
    for template, found in templates.items():
        if not declared and (absent := [name for key, name in spelled.items() if key not in found]):
            raise InputError(
                f"{quote(template, 200)} has no column for {listing(absent)}, which other measures have. Correct "
                'the header, or list the real conditions in [responses], as in conditions = ["A", "B"].'
            )
    conditions = tuple(declared or sorted(spelled.values(), key=natural))
    check_conditions(len(conditions))
    return conditions


def check_conditions(found: int) -> None:
    if found > limits.CONDITIONS:
        raise InputError(
            f"The study has {found:,} conditions, past the limit of {limits.CONDITIONS}. "
            "Check that the study file names the right column."
        )


def find_conditions(layout: Layout, settings: spec.Settings, folder: Path) -> tuple[Column | None, Table | None]:
    """Each slot's condition, if the study has any, and the assignment table that gave them."""
    if layout.kind == "wide":
        return layout.slot_names(), None
    if settings.assignment:
        return _assigned(layout, settings, settings.assignment, folder)
    factors = [layout.cells(name).labelled() for name in settings.responses.condition]
    if len(factors) < 2:
        return (factors[0] if factors else None), None
    cells = zip(*(factor.map(str, object) for factor in factors), strict=True)
    return text_column(factors[0].name, (" / ".join(parts) if all(parts) else "" for parts in cells)), None


def _assigned(layout: Layout, settings: spec.Settings, given: spec.Assignment, folder: Path) -> tuple[Column, Table]:
    responses = settings.responses
    if not responses.participant or responses.condition:
        raise InputError("With [assignment], [responses] needs `participant` and takes no `condition`.")
    table = read_table(folder / given.file, [given.participant, given.condition], **given.options)
    people = Matcher([layout.table[responses.participant]])
    person = people.match([table[given.participant]])
    pages = len(layout.slots)
    if layout.kind == "long" and not responses.position and not table.find(given.position):
        theirs, ours = np.ones(len(table)), np.ones(len(layout.table))  # one condition each
    else:
        theirs = quantities(table, table[given.position])
        if responses.position and pages == 1:
            ours = quantities(layout.table, layout.table[responses.position])
        else:
            ours = np.repeat([float(slot) for slot in layout.slots], len(layout.table))
            if (theirs == 0).any() and layout.slots[0] == "1":  # counted from 0
                theirs = theirs + 1
            if (stray := ~np.isin(theirs, ours)).any():
                problem = f"the position is not one of the {pages} pages that {layout.table.source} has."
                raise table.error(table[given.position], stray, f"{problem} Number the pages from 1.")
    index = pd.MultiIndex.from_arrays([person, theirs])
    if (twice := index.duplicated() & (person >= 0)).any():
        raise table.error(table[given.participant], twice, "this person and position came before. Keep one row.")
    rows = np.flatnonzero(person >= 0)
    found = index[rows].get_indexer(pd.MultiIndex.from_arrays([np.tile(people.groups, pages), ours]))
    condition = table[given.condition].labelled()
    codes = np.append(condition.codes[rows], len(condition.texts))[found]
    return Column(condition.name, codes, [*condition.texts, ""]), table
