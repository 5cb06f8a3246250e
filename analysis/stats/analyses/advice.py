"""Where each recommender is strong and weak, and what to look at first (the paper's third research question)."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, quote
from analysis.stats.analyses.contrasts import Contrasts, contrasts
from analysis.stats.analyses.pair_claims import claimed_pairs, turned
from analysis.stats.analyses.paths import goal_model, paths
from analysis.stats.analyses.preferences import Preferences, preferences
from analysis.stats.analyses.quadratic import Turning, quadratic
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.result import Result
from analysis.study.model import Study
from analysis.study.model.design import two_sides

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

_CELL = ["measure", "condition"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Advice(Result):
    """Each condition's standing on each measure.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per condition and measure.

        - `measure`, `condition`: the cell.
        - `mean`: the model's mean.
        - `wins`, `losses`: how many conditions the contrasts show to be worse than this one, and how many better. The
          measure's `better` says which way is better.
        - `standing`: "strong" with wins and no losses, "weak" with more losses than wins, and otherwise empty.
        - `gap`, `p_gap`: the rating less the level that people prefer, and its p with Holm's correction.
        - `level`: "overshoots" or "undershoots", where that gap is significant.
        - `shortfall`: the distance from the best condition, in the measure's own units.
        - `weight`, `p_weight`: the goal's slope on the measure, given the other measures and the condition, and its p
          with Holm's correction.
        - `priority`: whether this is the measure to look at first for this condition.
    """

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw a grid of conditions and measures, with each standing marked.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.advice import standings

        return standings(self.table, ax)


def _directions(study: Study, measures: pd.Series) -> np.ndarray:
    """1 where higher is better, -1 where lower is, and 0 where neither is."""
    signs = {"higher": 1, "lower": -1, "neither": 0}
    return np.array([signs[study.measures[name].better] for name in measures], int)


def _standings(study: Study, compared: Contrasts) -> pd.DataFrame:
    """Advice ranges over all measures, so even the goal needs the correction for their number."""
    table = compared.means[compared.means["condition"].isin(study.conditions)].set_index(_CELL)[["mean"]]
    differing = turned(compared.table[compared.table["claimed"] & claimed_pairs(compared.table, compared.omnibus)])
    direction = _directions(study, differing["measure"])
    won = differing.assign(
        winner=differing["higher"].where(direction > 0, differing["lower"]),
        loser=differing["lower"].where(direction > 0, differing["higher"]),
    )[direction != 0]
    table["wins"] = won.groupby(["measure", "winner"]).size().reindex(table.index, fill_value=0).astype(int)
    table["losses"] = won.groupby(["measure", "loser"]).size().reindex(table.index, fill_value=0).astype(int)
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


def _priorities(study: Study, table: pd.DataFrame, turning: Turning) -> pd.Series:
    if not study.goal:
        return pd.Series(False, table.index)
    turns = np.array([frozenset([measure, study.goal]) in turning for measure in table["measure"]], bool)
    direction = _directions(study, table["measure"])
    # How far the goal improves with each unit by which the measure improves.
    benefit = table["weight"] * direction * _directions(study, pd.Series([study.goal]))
    past_preferred = table["level"] == np.where(direction > 0, "overshoots", "undershoots")
    worthwhile = (table["standing"] == "weak") & (benefit > 0) & (table["p_weight"] < ALPHA) & ~past_preferred & ~turns
    gain = (table["shortfall"] * benefit).where(worthwhile)
    return gain == gain.groupby(table["condition"]).transform("max")


def _check_not_side_by_side(study: Study) -> None:
    if sides := two_sides(study.factors):
        left, right = sides
        raise Unsupported(
            f"{quote(left.name)} and {quote(right.name)} look like the two sides of a comparison, where a high "
            "answer is no merit of the pair. Declare it under [choices], with `left`, `right` and `answer`."
        )


def advise(study: Study, compared: Contrasts, preferred: Preferences | None, turning: Turning) -> Advice:
    """The advice, from analyses that have already been made."""
    _check_not_side_by_side(study)
    table = _with_levels(_standings(study, compared), preferred).reset_index()
    direction = _directions(study, table["measure"])
    tested = table.merge(compared.means, how="left", on=_CELL)["df"].notna()
    merit = (table["mean"] * direction).where(tested)
    table["shortfall"] = (merit.groupby(table["measure"]).transform("max") - merit).where(direction != 0)
    slopes = _goal_slopes(study)
    table["weight"] = table["measure"].map(slopes["estimate"])
    table["p_weight"] = table["measure"].map(slopes["p_holm"])
    table["priority"] = _priorities(study, table, turning)
    by_condition = table["condition"].map(study.conditions.index).argsort(kind="stable")
    return Advice(table=table.iloc[by_condition].reset_index(drop=True))


def advice(study: Study) -> Advice:
    """Say where each condition is strong and weak, and which weak measure matters most for the goal.

    Parameters
    ----------
    study : Study
        The scored responses.

    Returns
    -------
    Advice
        A row for each condition and measure.

    Raises
    ------
    Unsupported
        If the conditions cannot be compared, or two factors look like the sides of a side-by-side comparison.

    Notes
    -----
    A standing rests only on differences that `contrasts` claims, so it has the same corrections. A condition's
    priority is its weak measure with the largest product of shortfall and weight. The weight must be significant and
    favour the goal, the relation to the goal must have no peak or trough, and the condition must not be past the
    preferred level already. A weight is an association, so a priority is a lead for the next experiment and no proof
    of a cause.

    References
    ----------
    Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics,
    6(2), 65-70.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.advice(analysis.example_study())
    >>> result.table.query("priority")[["condition", "measure", "standing"]]
       condition          measure standing
    1        NCF        diversity     weak
    11    SSE-PT     transparency     weak
    17  BERT4Rec  trustworthiness     weak
    24  GLocal-K  trustworthiness     weak
    >>> figure = result.plot()
    """
    preferred = None
    with suppress(Unsupported):
        preferred = preferences(study)
    turning: Turning = frozenset()
    with suppress(Unsupported):
        turning = quadratic(study).turning
    return advise(study, contrasts(study), preferred, turning)
