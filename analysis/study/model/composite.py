"""A measure's score from its items, some of which may have been skipped."""

from collections.abc import Sequence

import numpy as np

from analysis.study.model.variables import Scale


def composite_score(items: Sequence[np.ndarray], scale: Scale | None) -> np.ndarray:
    """The mean of the items, with each skipped item at its expected answer.

    Items differ in how high they are rated. A plain mean of the answered ones would therefore favour
    any condition in which a low item is skipped more often. So a skipped item j of row i is filled in
    as level_i + offset_j, from the least-squares fit of answer_ij = level_i + offset_j, and is kept
    within the scale, or else within the range of the answers. This is two-way imputation (Bernaards &
    Sijtsma, 2000), without added noise. A complete row keeps its plain mean, and a row with no answer
    has no score.
    """
    items = [item for item in items if not np.isnan(item).all()] or items[:1]
    if len(items) == 1:
        return items[0]
    answers = np.column_stack(items)
    answered = ~np.isnan(answers)
    if (answered.all(axis=1) | ~answered.any(axis=1)).all():
        return answers.mean(axis=1)

    scale = scale or Scale(np.nanmin(answers), np.nanmax(answers))
    offsets = _item_offsets(answers)
    expected = _row_means(answers - offsets)[:, None] + offsets
    return np.where(answered, answers, expected.clip(scale.low, scale.high)).mean(axis=1)


def rows_filled_in(items: Sequence[np.ndarray]) -> int:
    """How many of the scores rest on only some of the items."""
    answered = sum(~np.isnan(item) for item in items)
    return int(np.count_nonzero((answered > 0) & (answered < len(items))))


def _row_means(answers: np.ndarray) -> np.ndarray:
    """The mean of the answered items, or NaN where there are none."""
    answered = np.count_nonzero(~np.isnan(answers), axis=1)
    return np.nansum(answers, axis=1) / np.where(answered, answered, np.nan)


def _item_offsets(answers: np.ndarray) -> np.ndarray:
    """Solve the normal equations for the offsets, after each row's level has been eliminated.

    Only differences within a row count, so a real difference between conditions is never taken for
    one between items. Items that are never answered together get equal offsets.
    """
    answered = (~np.isnan(answers)).astype(float)
    items_in_row = answered.sum(axis=1).clip(1)
    normal_matrix = np.diag(answered.sum(axis=0)) - (answered.T / items_in_row) @ answered
    deviations = np.nansum(answers - _row_means(answers)[:, None], axis=0)
    return np.linalg.lstsq(normal_matrix, deviations, rcond=1e-10)[0]
