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
from analysis.stats.analyses.preferences import preferences
from analysis.stats.clustered import ALPHA
from analysis.stats.result import Result
from analysis.study.model import Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Advice(Result):
    """`table`: a row per condition and measure.

    - wins, losses: how many conditions it is rated above and below, by Tukey's test.
    - standing: "strong" with wins and no losses; "weak" with more losses than wins.
    - gap, level: its rating less the preferred level; "overshoots" or "undershoots" where that is significant.
    - shortfall: its distance from the highest-rated condition.
    - weight, p_weight: the goal's slope on the measure, given the other measures, with Holm's p.
    - priority: the weak measure with the largest shortfall times weight, unless it already overshoots.
    """

    def plot(self) -> Figure:
        from analysis.figures.advice import standings

        return standings(self.table)


def _weights(study: Study) -> pd.DataFrame:
    with suppress(Unsupported):
        table = paths(study, goal_model(study), missing="fiml").table
        return table[table["op"] == "~"].set_index("rhs")
    return pd.DataFrame(columns=["estimate", "p_holm"], dtype=float)


def advise(study: Study, compared: Contrasts, gaps: pd.DataFrame | None) -> Advice:
    table = compared.means[["condition", "measure", "mean"]].set_index(["measure", "condition"])
    won, weights = wins(compared.table), _weights(study)
    for name, side in (("wins", "higher"), ("losses", "lower")):
        table[name] = won.groupby(["measure", side]).size().reindex(table.index, fill_value=0).astype(int)
    strong, weak = (table["wins"] > 0) & (table["losses"] == 0), table["losses"] > table["wins"]
    table["standing"] = np.select([strong, weak], ["strong", "weak"], "")
    table[["gap", "p_gap"]] = np.nan
    if gaps is not None and len(gaps):
        table[["gap", "p_gap"]] = gaps.set_index(["measure", "condition"])[["difference", "p_holm"]]
    side = np.sign(table["gap"]) * (table["p_gap"] < ALPHA)
    table["level"] = np.select([side > 0, side < 0], ["overshoots", "undershoots"], "")
    table["shortfall"] = table.groupby("measure")["mean"].transform("max") - table["mean"]
    table = table.reset_index()
    table["weight"], table["p_weight"] = (table["measure"].map(weights[key]) for key in ("estimate", "p_holm"))
    worthwhile = (table["standing"] == "weak") & (table["level"] != "overshoots") & (table["p_weight"] < ALPHA)
    gain = (table["shortfall"] * table["weight"]).where(worthwhile & (table["weight"] > 0))
    table["priority"] = gain == gain.groupby(table["condition"]).transform("max")
    order = table["condition"].map(study.conditions.index).argsort(kind="stable")
    return Advice(table=table.iloc[order].reset_index(drop=True))


def advice(study: Study) -> Advice:
    gaps = None
    with suppress(Unsupported):
        gaps = preferences(study).gaps
    return advise(study, contrasts(study), gaps)
