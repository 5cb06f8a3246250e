"""Repeat submissions: rows in which a person answers the same questions again. Trials are not such rows."""

import numpy as np
import pandas as pd

from analysis.errors import InputError, count
from analysis.readers.keys import identifiers
from analysis.readers.table import Table
from analysis.readers.times import times
from analysis.readers.tools import marks
from analysis.readers.tools.catalogue import tool_named
from analysis.study import spec
from analysis.study.building.shape.layout import Layout
from analysis.study.building.shape.templates import placeholders_in
from analysis.study.model.design import are_strays
from analysis.study.model.people import people_who_vary

_FEWEST_WITH_TRIALS = 5  # so that a tiny file with a few repeats is not taken for a design with trials


def _submission_keys(layout: Layout, responses: spec.Responses, person: np.ndarray, kept: np.ndarray) -> pd.DataFrame:
    """What two rows share if one repeats the other: the person, and what the row says was rated.

    A factor that lies between people is no part of the key, because someone who comes back is often
    given another level of it.
    """
    keys = [person]
    if layout.kind != "repeated pages":
        people = len(np.unique(person[kept]))
        for name in responses.about:
            if placeholders_in(name, layout.table):
                continue
            level, _ = identifiers(layout.table[name])
            given = kept & (level >= 0)
            if not are_strays(len(people_who_vary(level[given], person[given])), people):
                keys.append(level)
    if layout.kind == "long" and responses.position:
        position, _ = identifiers(layout.table[responses.position])
        keys.append(position)
    return pd.DataFrame(np.column_stack(keys))


def _people_who_repeat(keys: pd.DataFrame, person: np.ndarray, kept: np.ndarray) -> int:
    repeats = keys[kept].duplicated().to_numpy()
    return len(np.unique(person[kept][repeats]))


def likely_resubmitters(layout: Layout, responses: spec.Responses, person: np.ndarray, kept: np.ndarray) -> int:
    """How many people seem to have submitted twice. Where repeats are common they are trials, and this is 0."""
    if layout.kind == "long" and not responses.about:
        return 0
    repeaters = _people_who_repeat(_submission_keys(layout, responses, person, kept), person, kept)
    return repeaters if are_strays(repeaters, len(np.unique(person[kept]))) else 0


def repeat_submissions(
    layout: Layout, settings: spec.Settings, person: np.ndarray, kept: np.ndarray, unfinished: np.ndarray
) -> np.ndarray:
    """The rows that the rule `repeat_submissions` removes."""
    table = layout.table
    keys = _submission_keys(layout, settings.responses, person, kept)
    repeaters = _people_who_repeat(keys, person, kept)
    repeats = np.zeros(len(table), bool)
    if not repeaters:
        return repeats
    people = len(np.unique(person[kept]))
    if repeaters >= max(people / 2, _FEWEST_WITH_TRIALS):
        remedy = "Remove the rule."
        if layout.kind == "long":
            remedy = "Remove the rule, or name the trials' column as `stimulus` or `position` in [responses]."
        raise InputError(
            f"{table.source}: {repeaters:,} of {count(people, 'person', 'people')} have several rows about the same "
            f"thing. Those look like trials, which `repeat_submissions` would throw away. {remedy}"
        )

    file_order = np.arange(len(table))
    stamp = marks.submitted(table)
    when = times(table, stamp) if stamp else file_order
    sign = 1 if settings.exclude.repeat_submissions == "keep-first" else -1
    # Someone who broke off and began again is represented by the attempt that they finished.
    preferred_first = np.lexsort((sign * file_order, sign * when, unfinished, ~kept))
    repeats[preferred_first] = keys.iloc[preferred_first].duplicated()
    return repeats


def copied_responses(table: Table, has_participant: bool, kept: np.ndarray) -> np.ndarray:
    """The rows that are copies of an earlier one, as downloads that overlap give them: the tool's own ID says so.

    Rows that share that ID but differ are no copies. Without a participant column, they are an error.
    """
    copies = np.zeros(len(table), bool)
    column = marks.response_identifier(table)
    if column is None:
        return copies
    response = identifiers(column).codes
    rows = np.flatnonzero(kept & (response >= 0))
    rows = rows[pd.Index(response[rows]).duplicated(keep=False)]
    if not len(rows):
        return copies
    cells = pd.DataFrame({place: identifiers(other.take(rows)).codes for place, other in enumerate(table.columns)})
    is_copy = cells.duplicated().to_numpy()
    restarts = table.batch and tool_named(table.tool).counts_from_one
    batch = table.batch.codes[rows] if table.batch and restarts else np.zeros_like(rows)
    differing = pd.MultiIndex.from_arrays([response[rows][~is_copy], batch[~is_copy]]).duplicated()
    if differing.any() and not has_participant:
        problem = (
            "this response's ID came before, with other cells, so one person would count as several. Add participant = "
            f"{spec.literal(column.name)} to [responses]. If a later download has the finished response, also add "
            'repeat_submissions = "keep-last" under [exclude].'
        )
        raise table.error(column, np.isin(np.arange(len(table)), rows[~is_copy][differing]), problem)
    # In a table that was reshaped to a row per trial, equal rows are equal answers.
    if are_strays(len(np.unique(response[rows][~is_copy][differing])), int(response.max()) + 1):
        copies[rows[is_copy]] = True
    return copies
