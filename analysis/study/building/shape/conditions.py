"""What each rating was about: its level of each factor, its condition and its stimulus."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.errors import InputError, listing, nearest, quote
from analysis.readers.keys import categories
from analysis.readers.numbers import BLANKS
from analysis.readers.table import Column, fold
from analysis.study import spec
from analysis.study.building.shape.assignment import Assignment
from analysis.study.building.shape.entries import Entries
from analysis.study.building.shape.layout import Layout, check_conditions
from analysis.study.building.shape.templates import CONDITION, STIMULUS, braced, placeholders_in
from analysis.study.model import ALL
from analysis.study.model.levels import JOINER, in_usual_order


@dataclass(frozen=True, eq=False)
class Conditions:
    names: tuple[str, ...]
    of_rating: np.ndarray
    factor_labels: Mapping[str, tuple[str, ...]]  # each factor's level in each condition
    factor_levels: Mapping[str, tuple[str, ...]]  # each factor's levels, in order


def factor_columns(layout: Layout, responses: spec.Responses, assigned: Column | None) -> dict[str, Column]:
    """Each factor's levels over all slots: first the `condition` columns or the assignment, then the placeholders."""
    factors = [(layout.plain_name(name), _one_spelling(layout.cells(name).labelled())) for name in responses.condition]
    if assigned:
        factors.append((CONDITION, assigned))
    for placeholder in layout.factors:
        levels = layout.slot_levels(placeholder)
        if placeholder != CONDITION:  # conditions are in alphabetical order, as those of a column are
            levels = replace(levels, order=tuple(in_usual_order(set(levels.texts))))
        factors.append((placeholder, levels))

    names = [fold(name) for name, _ in factors]
    for name, _ in factors:
        if names.count(fold(name)) > 1:
            raise InputError(
                f"Two factors would be called {quote(name)}. A name in braces is a factor of its own, so it needs "
                "neither `condition` nor [assignment]. Remove one of the two, or put another name in the braces."
            )
    known = [*(name for name, _ in factors), *layout.placeholders]
    for name in responses.levels:
        if fold(name) not in map(fold, known):
            raise InputError(f"`levels` names {quote(name)}, which is no factor of the study. {nearest(name, known)}")
    return {name: _as_declared(column, layout.levels.get(fold(name), ())) for name, column in factors}


def _one_spelling(factor: Column) -> Column:
    """With 1 in place of 1.0, if a factor has both, so that they also agree in the names of cells."""
    whole = {text: text[:-2] for text in factor.counts if text.endswith(".0") and text[:-2] in factor.counts}
    return replace(factor, texts=[whole.get(text, text) for text in factor.texts]) if whole else factor


def _as_declared(column: Column, levels: Sequence[str]) -> Column:
    if not levels:
        return column
    spelling = {fold(level): level for level in levels}
    return replace(column, texts=[spelling.get(fold(text), text) for text in column.texts], order=tuple(levels))


def _level_order(factor: Column) -> Sequence[str]:
    _, levels = categories(factor)
    return levels if factor.order else in_usual_order(levels)


def join_levels(factors: Sequence[Column]) -> Column | None:
    """The cells of a design, each named "a / b". A cell is blank if one of its levels is."""
    if len(factors) < 2:
        return factors[0] if factors else None
    cell = np.zeros(len(factors[0].codes), np.int64)
    for factor in factors:
        cell, _ = pd.factorize(cell * len(factor.texts) + factor.codes)
    _, examples = np.unique(cell, return_index=True)
    cells = list(zip(*(factor.take(examples).map(str, object) for factor in factors), strict=True))
    joined = Column(factors[0].name, cell, [JOINER.join(levels) if all(levels) else "" for levels in cells])
    if not any(factor.order for factor in factors):
        return joined

    ranks = [{fold(level): rank for rank, level in enumerate(_level_order(factor))} for factor in factors]

    def place(levels: Sequence[str]) -> list[int]:
        return [rank[fold(level)] for rank, level in zip(ranks, levels, strict=True)]

    return replace(joined, order=tuple(map(JOINER.join, sorted(filter(all, cells), key=place))))


def stimulus_column(layout: Layout, settings: spec.Settings) -> Column | None:
    """The stimulus over all slots, if the ratings have stimuli."""
    responses = settings.responses
    if STIMULUS in layout.placeholders:
        if responses.stimulus:
            raise InputError(f"The measures have {braced(STIMULUS)}, so [responses] takes no `stimulus`. Remove one.")
        return layout.slot_levels(STIMULUS)
    if not responses.stimulus:
        return None
    if settings.choices and not set(placeholders_in(responses.stimulus, layout.table)) <= set(layout.placeholders):
        return None  # it goes with the columns of a choice
    column = layout.cells(responses.stimulus).labelled()
    # pandas saves the identifier 7 as 7.0 in a column with blanks.
    texts = ["" if fold(text) in BLANKS else re.sub(r"^(\d+)\.0$", r"\1", text) for text in column.texts]
    return replace(column, texts=texts)


def rated_stimuli(entries: Entries, stimulus: Column, rated: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """The stimulus of each entry that is a rating, and the stimuli's names."""
    codes, names = categories(stimulus.take(rated))
    if (codes < 0).any():
        problem = "there are answers but no stimulus. Fill in every row, or leave those out with [filter]."
        raise entries.error(stimulus, rated[codes < 0], problem)
    return codes, names


def rated_conditions(
    entries: Entries, rated: np.ndarray, settings: spec.Settings, assignment: Assignment | None
) -> Conditions:
    """The conditions of the entries that are ratings."""
    if not entries.condition:
        return Conditions((ALL,), np.zeros(len(rated), np.intp), {}, {})
    declared = settings.responses.conditions
    check_conditions(len(entries.condition.take(rated).counts) // 4)  # before the work of sorting them
    factors = {name: column.take(rated) for name, column in entries.factors.items()}
    for name, column in factors.items():
        _check_filled(entries, column, rated, assignment)
        _check_listed(entries, categories(column)[1], entries.layout.levels.get(fold(name), ()), name)
    codes, names = categories(entries.condition.take(rated), declared)
    _check_listed(entries, names, declared, None)
    check_conditions(len(names))
    if len(factors) == 1:
        only = dict.fromkeys(factors, names)
        return Conditions(names, codes, only, only)

    labels = _factor_labels(factors, codes, names)
    levels = {}
    for name, column in factors.items():
        order = list(map(fold, _level_order(column)))
        present = list(dict.fromkeys(labels[name]))
        if not declared or fold(name) in entries.layout.levels:
            present.sort(key=lambda level: order.index(fold(level)) if fold(level) in order else len(order))
        levels[name] = tuple(present)
    return Conditions(names, codes, labels, levels)


def _check_filled(entries: Entries, factor: Column, rated: np.ndarray, assignment: Assignment | None) -> None:
    blank = rated[~factor.filled]
    if not len(blank):
        return
    if assignment:
        problem = f"{assignment.given.file} does not say what this person saw on a page that they answered."
        remedy = "Correct the identifier, or add the row."
        raise entries.error(entries.layout.table[assignment.participant], blank, f"{problem} {remedy}")
    problem = (
        "there are answers but no condition. Fill in every row (unmerge any merged cells). A control group to which "
        'a factor does not apply needs a level of its own, such as "none".'
    )
    raise entries.error(factor, blank, problem)


def _check_listed(entries: Entries, found: Sequence[str], declared: Sequence[str], factor: str | None) -> None:
    unlisted = [name for name in found if name not in declared]
    if not declared or not unlisted:
        return
    problem = f"the condition {listing(unlisted)}, which `conditions` lacks"
    if factor:
        problem = f"the level {listing(unlisted)} of {quote(factor)}, which `levels` lacks"
    raise InputError(
        f"{entries.layout.table.source} has {problem}. {nearest(unlisted[0], declared)} "
        "Correct it, or add it to the list."
    )


def _factor_labels(
    factors: Mapping[str, Column], condition: np.ndarray, conditions: Sequence[str]
) -> dict[str, tuple[str, ...]]:
    """Each factor's level in each condition, with one spelling of each level."""
    rating_in = dict(zip(condition.tolist(), range(len(condition)), strict=True))
    cells = []
    for code, name in enumerate(conditions):
        levels = name.split(JOINER)
        if len(levels) != len(factors):  # a level has the joiner in it, so the name does not tell
            if code not in rating_in:
                raise InputError(
                    f"Nobody rated {quote(name)}, which `conditions` lists. Remove it, or name it as "
                    f"{quote(JOINER.join(factors))}."
                )
            levels = [column.texts[column.codes[rating_in[code]]] for column in factors.values()]
        cells.append(levels)
    labels = {}
    for name, levels_in_cells in zip(factors, zip(*cells, strict=True), strict=True):
        spelling: dict[str, str] = {}
        labels[name] = tuple(spelling.setdefault(fold(level), level) for level in levels_in_cells)
    return labels
