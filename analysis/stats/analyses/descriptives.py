"""Mean, SD and n per condition (the paper's Table 4), and the distributions of the answers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.stats.analyses.cells import name_cells, split_by_condition, unplaced_answers
from analysis.stats.estimators.mean import fit_mean
from analysis.stats.model.inference import estimate_coefficients
from analysis.stats.result import Result
from analysis.study.model import Rows, Scale, Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

MOST_POINTS = 11  # a longer scale is shown in bands


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Descriptives(Result):
    """The answers to each measure in each condition.

    Attributes
    ----------
    table : pandas.DataFrame
        measure, condition, n, mean, sd, people, ci_low, ci_high.
    distributions : pandas.DataFrame
        measure, condition, answer, count, share.
    conditions : tuple of str
        The study's conditions, in their order.
    """

    distributions: pd.DataFrame
    conditions: tuple[str, ...]

    def plot(self) -> Figure:
        """Draw the means with their intervals."""
        from analysis.figures.descriptives import means

        return means(self.table, self.conditions)

    def plot_distributions(self) -> Figure:
        """Draw the share of the answers at each point of the scale."""
        from analysis.figures.descriptives import distributions

        return distributions(self.distributions)


def descriptives(study: Study) -> Descriptives:
    """Describe the answers to each measure in each condition.

    A measure that was asked once is described by condition if the design is between people.
    Otherwise it has the one condition "all".

    Parameters
    ----------
    study : Study
        The scored responses.

    Returns
    -------
    Descriptives
        Means with 95% intervals that allow for repeated answers by one person, and distributions.

    Examples
    --------
    >>> analysis.descriptives(analysis.example_study()).table
    """
    summaries = []
    distributions = []
    for name, measure in study.measures.items():
        assert measure.scale
        for condition, rows in split_by_condition(study, measure, study.rows([measure])).items():
            cell = {"measure": name, "condition": condition}
            summaries.append({**cell, **summarise(rows)})
            for answer, count in answer_counts(rows.values[:, 0], measure.scale).items():
                share = count / max(len(rows), 1)
                distributions.append({**cell, "answer": answer, "count": count, "share": share})

    table = pd.DataFrame(summaries)
    left_out = (*unplaced_answers(study, study.measures.values()), *_missing_intervals(table))
    return Descriptives(
        table=table,
        distributions=pd.DataFrame(distributions),
        conditions=study.conditions,
        notes=left_out,
        left_out=left_out,
    )


def summarise(rows: Rows) -> dict[str, float]:
    """Summarise the first column of some rows.

    Parameters
    ----------
    rows : Rows
        Their first column has no missing value.

    Returns
    -------
    dict of str to float
        n, mean, sd (with the divisor n - 1), people, and ci_low and ci_high, the limits of the mean's
        95% interval by `fit_mean`. What the rows cannot support is NaN.
    """
    values = rows.values[:, 0]
    mean = estimate_coefficients(fit_mean(values, rows.person), 0)
    interval = mean.interval()
    return {
        "n": len(values),
        "mean": mean.estimate.item(),
        "sd": values.std(ddof=1) if len(values) > 1 else np.nan,
        "people": rows.people,
        "ci_low": interval.low.item(),
        "ci_high": interval.high.item(),
    }


def answer_counts(values: np.ndarray, scale: Scale) -> dict[float, float]:
    """Count the values that are nearest to each point of a scale.

    Parameters
    ----------
    values : numpy.ndarray
        Answers, or means of several items. One that lies midway between two points counts half for each.
    scale : Scale
        If it has over 11 whole numbers or under two, 11 evenly spaced points stand for it.

    Returns
    -------
    dict of float to float
        The count at each point, in rising order of the points.
    """
    points = scale.points
    if not 1 < len(points) <= MOST_POINTS:
        points = np.linspace(scale.low, scale.high, MOST_POINTS)
    step = points[1] - points[0]
    place = (values.clip(points[0], points[-1]) - points[0]) / step  # 0 at the first point, 1 at the next, ...
    halves_down = np.bincount(np.ceil(place - 0.5).astype(int), minlength=len(points))
    halves_up = np.bincount(np.floor(place + 0.5).astype(int), minlength=len(points))
    counts = (halves_down + halves_up) / 2
    return dict(zip(points.tolist(), counts.tolist(), strict=True))


def _missing_intervals(table: pd.DataFrame) -> list[str]:
    """Say which means have no interval, and why. The design check names the cells that have no mean."""
    lacking = table["ci_low"].isna()
    if not lacking.any():
        return []
    sentences = []
    one_person = table[table["people"] == 1]
    if len(one_person):
        sentences.append(f"There is no interval for {name_cells(one_person)}: only one person answered.")
    uniform = table[lacking & (table["people"] > 1)]
    if len(uniform):
        sentences.append(f"There is no interval for {name_cells(uniform)}: the answers do not vary between people.")
    return sentences
