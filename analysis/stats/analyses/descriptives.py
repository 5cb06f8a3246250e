"""Mean, SD and n per condition (the paper's Table 4), and the distributions of the answers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.stats.clustered import person_sums, t_test
from analysis.stats.result import Result
from analysis.study.model import ALL, Rows, Scale, Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

MOST_POINTS = 11  # a longer scale is shown in bands


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Descriptives(Result):
    """`table`: measure, condition, n, mean, sd, people, ci_low, ci_high."""

    distributions: pd.DataFrame  # measure, condition, answer, count, share
    conditions: tuple[str, ...]

    def plot(self) -> Figure:
        from analysis.figures.descriptives import means

        return means(self.table, self.conditions)

    def plot_distributions(self) -> Figure:
        from analysis.figures.descriptives import distributions

        return distributions(self.distributions)


def summarise(rows: Rows) -> dict[str, float]:
    """The first column's mean, with an interval clustered by person."""
    values, n, people = rows.values[:, 0], len(rows), rows.people
    found = {"n": n, "mean": np.nan, "sd": np.nan, "people": people, "ci_low": np.nan, "ci_high": np.nan}
    if n:
        found["mean"] = mean = values.mean()
    if n > 1:
        found["sd"] = values.std(ddof=1)
    if people > 1:
        share = np.bincount(rows.person) / n  # CR2, which is the usual t interval where each person counts once
        se = np.sqrt((person_sums(values - mean, rows.person) ** 2 / (1 - share)).sum()) / n
        low, high, _ = t_test(mean, se, people - 1)
        found |= {"ci_low": float(low), "ci_high": float(high)}
    return found


def answer_counts(values: np.ndarray, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """The scale's points, and how many values are nearest to each. Halves are shared between two points."""
    points = scale.points if 1 < len(scale.points) <= MOST_POINTS else np.linspace(scale.low, scale.high, MOST_POINTS)
    place = np.interp(values, points, np.arange(len(points)))
    nearest = [np.ceil(place - 0.5).astype(int), np.floor(place + 0.5).astype(int)]
    return points, np.bincount(np.concatenate(nearest), minlength=len(points)) / 2


def descriptives(study: Study) -> Descriptives:
    summaries, spreads = [], []
    for name, measure in study.measures.items():
        assert measure.scale
        rows = study.rows([measure])
        groups = {ALL: -1} if measure.per_person else {c: code for code, c in enumerate(study.conditions)}
        for condition, code in groups.items():
            own = rows.where(rows.condition == code)
            summaries.append({"measure": name, "condition": condition, **summarise(own)})
            points, counts = answer_counts(own.values[:, 0], measure.scale)
            spreads += [
                (name, condition, point, n, n / max(len(own), 1)) for point, n in zip(points, counts, strict=True)
            ]
    distributions = pd.DataFrame(spreads, columns=["measure", "condition", "answer", "count", "share"])
    return Descriptives(table=pd.DataFrame(summaries), distributions=distributions, conditions=study.conditions)
