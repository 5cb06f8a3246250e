"""How important people find each quality, beside the level of it that they prefer (the paper's Figure 3)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, quote
from analysis.stats.analyses.descriptives import answer_counts, summarise
from analysis.stats.clustered import holm, regress, t_test
from analysis.stats.result import Result
from analysis.study.model import Rows, Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

_TEST = ["n", "difference", "ci_low", "ci_high", "p"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Preferences(Result):
    """`table`: measure, kind (importance or level), n, mean, sd, ci_low, ci_high, q1, median, q3."""

    differences: pd.DataFrame  # importance less preferred level, paired
    gaps: pd.DataFrame  # each condition's rating less the level that the same people prefer
    distributions: pd.DataFrame
    conditions: tuple[str, ...]

    def plot(self) -> Figure:
        from analysis.figures.preferences import violins

        return violins(self.table, self.distributions)

    def plot_gaps(self) -> Figure:
        from analysis.figures.preferences import gaps

        return gaps(self.gaps, self.conditions)


def _paired(rows: Rows) -> list[float]:
    difference = rows.values[:, 0] - rows.values[:, 1]
    if rows.people < 2:
        return [len(rows), difference.mean() if len(rows) else np.nan, np.nan, np.nan, np.nan]
    fit = regress(np.ones((len(rows), 1)), difference, rows.person)
    return [len(rows), fit.coefficients[0], *(float(v[0]) for v in t_test(fit.coefficients, fit.se, fit.df))]


def preferences(study: Study) -> Preferences:
    summaries, spreads, differences, gaps, notes = [], [], [], [], []
    for name, preference in study.preferences.items():
        importance, level, measure = preference.importance, preference.level, study.measures[name]
        for kind, variable in (("importance", importance), ("level", level)):
            if variable and variable.scale and len(rows := study.rows([variable])):
                quartiles = dict(zip(("q1", "median", "q3"), np.quantile(rows.values, [0.25, 0.5, 0.75]), strict=True))
                summaries.append({"measure": name, "kind": kind, **summarise(rows), **quartiles})
                points, counts = answer_counts(rows.values[:, 0], variable.scale)
                spreads += [(name, kind, point, n) for point, n in zip(points, counts, strict=True)]
        if level and importance and level.scale == importance.scale:
            differences.append([name, *_paired(study.rows([importance, level]).complete())])
        if level and level.scale != measure.scale:
            notes.append(
                f"The preferred level of {quote(name)} has another scale than its ratings, so they are not compared."
            )
        elif level and not measure.per_person:
            rows = study.rows([measure, level]).complete()
            gaps += [[name, c, *_paired(rows.where(rows.condition == code))] for code, c in enumerate(study.conditions)]
    if not summaries:
        raise Unsupported("The study has no answers under [preferences].")

    def tested(rows: list[list[object]], *keys: str) -> pd.DataFrame:
        table = pd.DataFrame(rows, columns=[*keys, *_TEST])
        return table.assign(p_holm=holm(table["p"]))

    return Preferences(
        table=pd.DataFrame(summaries).drop(columns="people"),
        differences=tested(differences, "measure"),
        gaps=tested(gaps, "measure", "condition"),
        distributions=pd.DataFrame(spreads, columns=["measure", "kind", "answer", "count"]),
        conditions=study.conditions,
        notes=tuple(notes),
    )
