"""Where the ratings lie. A long row holds one, a wide row one per column of a template, a paged row one per page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from analysis.errors import InputError, listing, nearest, quote
from analysis.readers import limits
from analysis.readers.keys import natural
from analysis.readers.table import Column, Table, fold, stack
from analysis.study import spec
from analysis.study.building.shape.templates import (
    CONDITION,
    POSITION,
    STIMULUS,
    Filling,
    Levels,
    Template,
    braced,
    folded,
    match_templates,
    placeholders_in,
    plain_name,
)
from analysis.study.model.levels import JOINER, in_usual_order

Columns = Sequence[Column | None]  # one per slot, or a single one that serves them all


@dataclass(frozen=True, eq=False)
class Layout:
    """A row has one or more slots, each with room for one rating. Arrays over all slots run slot by slot."""

    table: Table
    placeholders: tuple[str, ...]  # what tells the slots apart; a long table has none
    slots: tuple[Filling, ...]
    templates: Mapping[str, Template]  # those of the measures
    levels: Levels

    @property
    def kind(self) -> Literal["long", "wide", "repeated pages"]:
        if not self.placeholders:
            return "long"
        return "repeated pages" if self.placeholders == (POSITION,) else "wide"

    @property
    def factors(self) -> tuple[str, ...]:
        """The placeholders that are factors."""
        return _factors_among(self.placeholders)

    def plain_name(self, name: str) -> str:
        return plain_name(name, self.placeholders)

    def columns(self, name: str) -> Columns:
        placeholders = placeholders_in(name, self.table)
        if placeholders:
            stray = [placeholder for placeholder in placeholders if placeholder not in self.placeholders]
            if stray:
                raise InputError(
                    f"{quote(name, 200)} does not fit the layout of the measures, which is {self.kind}: none of "
                    f"them has {braced(stray[0])}. Use the same names in braces as the measures do."
                )
            return self._in_slots(self.templates.get(name) or match_templates(self.table, [name], self.levels)[name])
        if self.kind != "repeated pages":
            return [self.table[name]]
        repeats = self.table.find_all(name) if self.templates else self.table.pages(name)
        if len(repeats) == 1:
            return repeats
        if len(repeats) != len(self.slots):
            raise InputError(
                f"{self.table.source} has {len(repeats)} columns called {quote(name)} but {len(self.slots)} "
                f"pages, so which belongs to which page is not known. Name one as {quote(name + '#2', 200)}."
            )
        return repeats

    def _in_slots(self, template: Template) -> Columns:
        columns = {folded(filling): column for filling, column in template.columns.items()}
        return [columns.get(folded(_part(slot, self.placeholders, template.placeholders))) for slot in self.slots]

    def items(self, measure: spec.Measure) -> dict[str, Columns]:
        """Each item of a measure, under the name by which `reverse` knows it."""
        if not measure.by_condition:
            return {name: self.columns(name) for name in measure.items}
        return {item.name: self._in_slots(item) for item in _named_by_hand(self.table, measure, self.factors)}

    def gather(self, columns: Columns, parse: Callable[[Column], np.ndarray]) -> np.ndarray:
        parsed = {column: parse(column) for column in dict.fromkeys(columns) if column}
        parts = [parsed[column] if column else np.full(len(self.table), np.nan) for column in columns]
        return np.concatenate(parts * (len(self.slots) // len(parts)))

    def cells(self, name: str) -> Column:
        """A column over all slots. "{position}" alone stands for the number of the page."""
        if name == braced(POSITION) and POSITION in self.placeholders:
            return self.slot_levels(POSITION)
        blank = Column(name, np.zeros(len(self.table), np.intp), [""])
        columns = [column or blank for column in self.columns(name)]
        if len(columns) == 1:
            return columns[0].take(np.tile(np.arange(len(self.table)), len(self.slots)))
        return stack(columns)

    def table_at(self, index: np.ndarray) -> Table:
        """The table as a column over these slots sees it, so that an error names the right rows."""
        rows = index % len(self.table)
        return replace(self.table, lines=self.table.lines[rows], batch=self.table.batch and self.table.batch.take(rows))

    def slot_levels(self, placeholder: str) -> Column:
        """What fills a placeholder, over all slots."""
        texts = [slot[self.placeholders.index(placeholder)] for slot in self.slots]
        return Column(placeholder, np.repeat(np.arange(len(self.slots)), len(self.table)), texts)


def _factors_among(placeholders: Sequence[str]) -> tuple[str, ...]:
    return tuple(placeholder for placeholder in placeholders if placeholder not in (POSITION, STIMULUS))


def _part(filling: Filling, placeholders: Sequence[str], wanted: Sequence[str]) -> Filling:
    """A filling of `placeholders`, cut down to the wanted ones."""
    return tuple(filling[placeholders.index(placeholder)] for placeholder in wanted)


def _named_by_hand(table: Table, measure: spec.Measure, factors: tuple[str, ...]) -> list[Template]:
    """The items of a measure with `by_condition`, each as if a template had found its columns."""
    columns = {}
    for cell, names in measure.by_condition.items():
        filling = tuple(cell.split(JOINER, len(factors) - 1))
        if len(filling) < len(factors):
            raise InputError(f"`by_condition` names {quote(cell)}. Name each cell as {quote(JOINER.join(factors))}.")
        columns[filling] = names
    return [
        Template(name, factors, {filling: table[names[item]] for filling, names in columns.items()})
        for item, name in enumerate(next(iter(columns.values())))
    ]


def find_layout(table: Table, settings: spec.Settings) -> Layout:
    responses = settings.responses
    levels = {fold(name): declared for name, declared in responses.levels.items()}
    names = [name for measure in settings.measures.values() for name in measure.items]
    templated = [name for name in names if placeholders_in(name, table)]
    templates = match_templates(table, templated, levels)
    placeholders = tuple(dict.fromkeys(found for name in templated for found in templates[name].placeholders))

    irregular = [measure for measure in settings.measures.values() if measure.by_condition]
    if irregular and not _factors_among(placeholders):
        placeholders = (CONDITION, *placeholders)
    by_hand = [item for measure in irregular for item in _named_by_hand(table, measure, _factors_among(placeholders))]
    if placeholders:
        slots = _slots(placeholders, list(templates.values()), by_hand, responses, levels)
        return Layout(table, placeholders, slots, templates, levels)

    if settings.assignment or any(_is_asked_on_each_page(table, name) for name in responses.about):
        names_a_repeat = any(column.repeat_of for name in names for column in table.find(name))
        columns_of = table.find_all if names_a_repeat else table.pages
        pages = max((len(columns_of(name)) for name in names), default=1)
        if pages > 1:
            return Layout(table, (POSITION,), tuple((str(page + 1),) for page in range(pages)), {}, levels)
    return Layout(table, (), ((),), {}, levels)


def _is_asked_on_each_page(table: Table, name: str) -> bool:
    return braced(POSITION) in name or (bool(table.find(name)) and len(table.pages(name)) > 1)


def _slots(
    placeholders: tuple[str, ...],
    templates: Sequence[Template],
    by_hand: Sequence[Template],
    responses: spec.Responses,
    levels: Levels,
) -> tuple[Filling, ...]:
    """The fillings for which the measures have columns, in order and with one spelling of each level."""
    slots: dict[Filling, None] = {}
    spelling: dict[str, dict[str, str]] = {placeholder: {} for placeholder in placeholders}
    for template in [*templates, *by_hand]:
        _check_placeholders(template, placeholders)
        if len(template.placeholders) < len(placeholders):
            continue
        for filling in template.columns:
            slot = _part(filling, template.placeholders, placeholders)
            slots[folded(slot)] = None
            for placeholder, text in zip(placeholders, slot, strict=True):
                spelling[placeholder][fold(text)] = text
    if not slots:
        raise InputError(
            f"No measure has all of {listing(map(braced, placeholders))}, so it is not known which of their levels "
            "go together. Use the same names in braces in every measure."
        )

    ordered = [_ordered_levels(placeholder, spelling[placeholder], levels) for placeholder in placeholders]
    ranks = [{fold(level): rank for rank, level in enumerate(order)} for order in ordered]
    ranked = sorted([rank.get(level, -1) for rank, level in zip(ranks, slot, strict=True)] for slot in slots)
    found = [tuple(order[rank] for order, rank in zip(ordered, slot, strict=True)) for slot in ranked if -1 not in slot]
    if responses.conditions and _factors_among(placeholders):
        return _declared_slots(found, placeholders, responses.conditions)
    for template in templates:
        if POSITION not in template.placeholders and not levels.keys() & folded(template.placeholders):
            _check_columns(template, found, placeholders)
    if not found:
        raise InputError("No column is about a combination of the declared `levels`. Correct them in [responses].")
    return tuple(found)


def _check_placeholders(template: Template, placeholders: Sequence[str]) -> None:
    """An answer may cover several stimuli or pages. One that covers several conditions cannot be compared."""
    lacking = [factor for factor in _factors_among(placeholders) if factor not in template.placeholders]
    if lacking:
        raise InputError(
            f"{quote(template.name, 200)} lacks {braced(lacking[0])}, which other measures have, so its answers "
            "belong to no one condition. Use the same names in braces, or analyse it in a study file of its own."
        )


def _ordered_levels(placeholder: str, spelling: Mapping[str, str], levels: Levels) -> Sequence[str]:
    declared = levels.get(fold(placeholder), ())
    for level in declared:
        if fold(level) not in spelling:
            hint = nearest(level, spelling.values())
            raise InputError(f"No column has the level {quote(level)} in the place of {braced(placeholder)}. {hint}")
    if declared:
        return declared
    if placeholder == CONDITION:
        return sorted(spelling.values(), key=natural)
    return in_usual_order(spelling.values())


def _declared_slots(
    slots: Sequence[Filling], placeholders: Sequence[str], declared: Sequence[str]
) -> tuple[Filling, ...]:
    """The slots that `conditions` names, in its order. The levels of any `condition` columns precede theirs."""
    cells: dict[str, list[Filling]] = {}
    for slot in slots:
        cells.setdefault(JOINER.join(_part(slot, placeholders, _factors_among(placeholders))), []).append(slot)
    named: dict[str, None] = {}
    for name in declared:
        fitting = [cell for cell in cells if fold(JOINER + name).endswith(fold(JOINER + cell))]
        if not fitting:
            raise InputError(f"No column is about the condition {quote(name)}. {nearest(name, cells)}")
        named[max(fitting, key=len)] = None
    return tuple(slot for cell in named for slot in cells[cell])


def _check_columns(template: Template, slots: Sequence[Filling], placeholders: Sequence[str]) -> None:
    """Where the measures disagree about the levels, a header is mistyped or a stray column fits a template."""
    parts = (_part(slot, placeholders, template.placeholders) for slot in slots)
    expected = {folded(part): JOINER.join(part) for part in parts}
    present = {folded(filling): JOINER.join(filling) for filling in template.columns}
    remedy = 'list the real conditions in [responses], as in conditions = ["A", "B"].'
    if template.placeholders != (CONDITION,):
        remedy = f'list the real levels in [responses], as in levels = {{ {template.placeholders[-1]} = ["A", "B"] }}.'
    absent = [name for key, name in expected.items() if key not in present]
    if absent:
        problem = f"has no column for {listing(absent)}, which other measures have"
        raise InputError(f"{quote(template.name, 200)} {problem}. Correct the header, or {remedy}")
    extra = [name for key, name in present.items() if key not in expected]
    if extra:
        problem = f"has a column for {listing(extra)}, which other measures lack"
        raise InputError(f"{quote(template.name, 200)} {problem}. Correct the header, or {remedy}")


def check_conditions(found: int) -> None:
    if found > limits.CONDITIONS:
        raise InputError(
            f"The study has {found:,} conditions, past the limit of {limits.CONDITIONS}. "
            "Check that the study file names the right column."
        )
