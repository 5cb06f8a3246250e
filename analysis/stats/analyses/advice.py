"""Where each recommender is strong and weak, and what to look at first (the paper's third research question)."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported
from analysis.stats.analyses.contrasts import Contrasts, contrasts, wins
from analysis.stats.analyses.paths import goal_model, paths
from analysis.stats.analyses.preferences import Preferences, preferences
from analysis.stats.analyses.quadratic import Turning, quadratic
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.result import Result
from analysis.study.model import Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

_CELL = ["measure", "condition"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Advice(Result):
    """Each condition's standing on each measure.

    Attributes
    ----------
    table : DataFrame
        A row per condition and measure, with these columns.

        - mean: the model's mean.
        - wins, losses: how many conditions the contrasts place below it, and above it.
        - standing: "strong" with wins and no losses; "weak" with more losses than wins.
        - gap, p_gap: its rating less the preferred level, with Holm's p.
        - level: "overshoots" or "undershoots", where that gap is significant.
        - shortfall: its distance from the highest-rated condition.
        - weight, p_weight: the goal's slope on the measure, given the other measures and the condition,
          with Holm's p.
        - priority: marks the weak measure with the largest shortfall times weight, among those of which
          more is clearly better.
    """

    def plot(self) -> Figure:
        from analysis.figures.advice import standings

        return standings(self.table)


def _standings(compared: Contrasts) -> pd.DataFrame:
    table = compared.means.set_index(_CELL)[["mean"]]
    won = wins(compared.table)
    table["wins"] = won.groupby(["measure", "higher"]).size().reindex(table.index, fill_value=0).astype(int)
    table["losses"] = won.groupby(["measure", "lower"]).size().reindex(table.index, fill_value=0).astype(int)
    strong = (table["wins"] > 0) & (table["losses"] == 0)
    weak = table["losses"] > table["wins"]
    table["standing"] = np.select([strong, weak], ["strong", "weak"], "")
    return table


def _with_levels(table: pd.DataFrame, preferred: Preferences | None) -> pd.DataFrame:
    table = table.assign(gap=np.nan, p_gap=np.nan)
    if preferred and len(preferred.gaps):
        gaps = preferred.gaps.set_index(_CELL)
        table = table.assign(gap=gaps["difference"], p_gap=gaps["p_holm"])
    clear = table["p_gap"] < ALPHA
    sides = [clear & (table["gap"] > 0), clear & (table["gap"] < 0)]
    return table.assign(level=np.select(sides, ["overshoots", "undershoots"], ""))


def _goal_slopes(study: Study) -> pd.DataFrame:
    """The goal's regression on the other measures, by measure. It is empty if it cannot be fitted."""
    with suppress(Unsupported):
        table = paths(study, goal_model(study), missing="fiml").table
        return table[table["op"] == "~"].set_index("rhs")
    return pd.DataFrame(columns=["estimate", "p_holm"], dtype=float)


def _priorities(table: pd.DataFrame, goal: str, turning: Turning) -> pd.Series:
    turns = np.array([frozenset([measure, goal]) in turning for measure in table["measure"]], bool)
    more_is_better = (table["weight"] > 0) & (table["p_weight"] < ALPHA) & (table["level"] != "overshoots") & ~turns
    gain = (table["shortfall"] * table["weight"]).where(more_is_better & (table["standing"] == "weak"))
    return gain == gain.groupby(table["condition"]).transform("max")


def advise(study: Study, compared: Contrasts, preferred: Preferences | None, turning: Turning) -> Advice:
    """The advice, from analyses that have already been made."""
    table = _with_levels(_standings(compared), preferred).reset_index()
    table["shortfall"] = table.groupby("measure")["mean"].transform("max") - table["mean"]
    slopes = _goal_slopes(study)
    table["weight"] = table["measure"].map(slopes["estimate"])
    table["p_weight"] = table["measure"].map(slopes["p_holm"])
    table["priority"] = _priorities(table, study.goal, turning)
    by_condition = table["condition"].map(study.conditions.index).argsort(kind="stable")
    return Advice(table=table.iloc[by_condition].reset_index(drop=True))


def advice(study: Study) -> Advice:
    """Say where each condition is strong and weak, and which weak measure matters most for the goal.

    A standing rests only on differences that `contrasts` claims, so it has the same corrections.

    Parameters
    ----------
    study : Study

    Returns
    -------
    Advice
    """
    preferred = None
    with suppress(Unsupported):
        preferred = preferences(study)
    turning: Turning = frozenset()
    with suppress(Unsupported):
        turning = quadratic(study).turning
    return advise(study, contrasts(study), preferred, turning)
