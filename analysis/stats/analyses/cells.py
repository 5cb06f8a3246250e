"""Cells: the answers to one measure in one condition."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, count, listing
from analysis.study.model import ALL, Rows, Study, Variable

_MOST_NAMED = 6  # cells in one sentence


def check_measures(study: Study) -> None:
    """Raise Unsupported for a study that has only choices."""
    if not study.measures:
        raise Unsupported("The study has choices, but no measures.")


def split_by_condition(study: Study, measure: Variable, rows: Rows) -> dict[str, Rows]:
    """Divide a measure's rows into its cells.

    Parameters
    ----------
    study : Study
        The study that the rows come from.
    measure : Variable
        If it was asked once and the design is not between people, its only cell is "all".
    rows : Rows
        Rows of that measure, perhaps with other variables beside it.

    Returns
    -------
    dict of str to Rows
        The rows of each condition, empty ones included. A row without a condition is in none of them.
    """
    if not study.by_condition(measure):
        return {ALL: rows}
    return {name: rows.where(rows.condition == code) for code, name in enumerate(study.conditions)}


def unplaced_answers(study: Study, measures: Iterable[Variable]) -> list[str]:
    """Say whose answers to these measures lie in no cell.

    Parameters
    ----------
    study : Study
        The study that the measures belong to.
    measures : iterable of Variable
        The measures that are described by condition.

    Returns
    -------
    list of str
        One sentence, or none if every answer has its cell.
    """
    if not study.between_people:
        return []
    without_condition = study.condition_of_person < 0
    unplaced = np.zeros(len(without_condition), bool)
    names = []
    for measure in measures:
        if not measure.per_person:
            continue
        answered = without_condition & ~np.isnan(measure.values)
        if answered.any():
            unplaced |= answered
            names.append(measure.name)
    if not names:
        return []
    people = count(int(unplaced.sum()), "person", "people")
    return [
        f"The figures for {listing(names)} leave out {people} who rated several conditions or none, "
        "since an answer that was given once then belongs to no one condition."
    ]


def name_cells(cells: pd.DataFrame) -> str:
    """List cells for a sentence, as in "trust for A".

    Parameters
    ----------
    cells : pandas.DataFrame
        A row per cell, with the columns measure and condition.

    Returns
    -------
    str
        The names of the first few, in quotation marks.
    """
    names = []
    for measure, condition in zip(cells["measure"], cells["condition"], strict=True):
        names.append(measure if condition == ALL else f"{measure} for {condition}")
    return listing(names, _MOST_NAMED)
