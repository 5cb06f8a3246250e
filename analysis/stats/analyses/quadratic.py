"""A parabola for every ordered pair of measures (the paper's Figure 4, bottom), and which relations are curved."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, count
from analysis.stats.analyses.correlations import varying_measures
from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.groups import FEWEST_PEOPLE, group_means, people_off_mode
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.model.adjustment import design_columns
from analysis.stats.model.inference import estimate_coefficients, standard_errors, t_estimates
from analysis.stats.model.shape import curvature_p, two_lines_p
from analysis.stats.result import Result
from analysis.study.model import Rows, Scale, Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

_POINTS_OF_CURVE = 17
_MOST_BINS = 10

Pair = tuple[str, str]  # the predictor and the outcome
Turning = frozenset[frozenset[str]]  # pairs of measures whose relation has a peak or a trough


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Quadratic(Result):
    """The parabolas y = b0 + b1 x + b2 x², pooled over conditions as in the paper.

    Attributes
    ----------
    table : DataFrame
        x, y, b0, b1, b2, se_b2, p_b2, df, ci_low, ci_high, n, turning_point, p_holm, shape, p_curved and
        p_turns. `shape` is "curved" where `p_curved` survives Holm's correction, and "peak" or "trough"
        where `p_turns` does too. `p_curved` is the largest p of b2 and of the tests that rule out the
        ends of the scales and the conditions as its cause. `p_turns` is that of the two-lines test. The
        further tests are made only where they could change the shape.
    curves : DataFrame
        Each parabola with its 95% band: x, y, at, fitted, ci_low, ci_high.
    means : DataFrame
        The observed means along each predictor: x, y, at, mean, n.
    """

    curves: pd.DataFrame
    means: pd.DataFrame
    scales: dict[str, Scale]

    @property
    def turning(self) -> Turning:
        """The pairs with a peak or a trough. No sentence may say that they rise or fall together."""
        turns = self.table[self.table["turning_point"].notna()]
        return frozenset(frozenset(pair) for pair in zip(turns["x"], turns["y"], strict=True))

    def plot(self) -> Figure:
        from analysis.figures.quadratic import grid

        ends = {name: (scale.low, scale.high) for name, scale in self.scales.items()}
        return grid(self.table, self.curves, self.means, ends)


def _powers(x: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(x)), x, x**2])


def _coefficients(fit: Fit) -> dict[str, float]:
    b0, b1, b2 = fit.coefficients
    curvature = estimate_coefficients(fit, 2)
    interval = curvature.interval()
    return {
        "b0": b0,
        "b1": b1,
        "b2": b2,
        "se_b2": curvature.se[0],
        "p_b2": curvature.p[0],
        "df": curvature.df[0],
        "ci_low": interval.low[0],
        "ci_high": interval.high[0],
    }


def _curve(fit: Fit, x: np.ndarray, df: float) -> dict[str, np.ndarray]:
    """The parabola over the range of the answers. The whole band uses the degrees of freedom of b2."""
    at = np.linspace(x.min(), x.max(), _POINTS_OF_CURVE)
    fitted = t_estimates(_powers(at) @ fit.coefficients, standard_errors(fit, _powers(at)), df)
    band = fitted.interval()
    return {"at": at, "fitted": fitted.estimate, "ci_low": band.low, "ci_high": band.high}


def _observed_means(rows: Rows, scale: Scale) -> dict[str, np.ndarray]:
    """The mean of both measures at each point of the predictor's scale, or in each tenth of a long one."""
    bin_width = max(1, (scale.high - scale.low) / _MOST_BINS)
    bin_of_row = np.rint((rows.values[:, 0] - scale.low) / bin_width).astype(np.intp)
    sizes = np.bincount(bin_of_row)
    means = group_means(rows.values, bin_of_row)[sizes > 0]
    return {"at": means[:, 0], "mean": means[:, 1], "n": sizes[sizes > 0]}


def _stacked(parts: dict[Pair, dict[str, np.ndarray]]) -> pd.DataFrame:
    """One table of all pairs' columns."""
    lengths = [len(part["at"]) for part in parts.values()]
    columns = {
        "x": np.repeat([x for x, _ in parts], lengths),
        "y": np.repeat([y for _, y in parts], lengths),
    }
    for name in next(iter(parts.values())):
        columns[name] = np.concatenate([part[name] for part in parts.values()])
    return pd.DataFrame(columns)


def _pair_rows(study: Study, x: str, y: str) -> Rows:
    return study.rows([study.measures[x], study.measures[y]]).complete()


def _with_shapes(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """A shape is claimed only if every one of its tests agrees, so its p is their largest (Berger, 1982)."""
    vertex = -table["b1"] / (2 * table["b2"])
    p_curved = table["p_b2"].copy()
    for pair in table[table["p_holm"] < ALPHA].itertuples():
        rows = _pair_rows(study, pair.x, pair.y)
        x, y = rows.values.T
        beyond_scales = curvature_p(x, y, design_columns(study, rows), rows.person, np.sign(pair.b2))
        p_curved[pair.Index] = max(pair.p_b2, beyond_scales)
    curved = holm(p_curved) < ALPHA

    p_turns = pd.Series(np.nan, table.index)
    for pair in table[curved].itertuples():
        rows = _pair_rows(study, pair.x, pair.y)
        x, y = rows.values.T
        design = design_columns(study, rows)
        p_turns[pair.Index] = two_lines_p(x, y, design, rows.person, vertex[pair.Index], np.sign(pair.b2))
    turns = holm(p_turns) < ALPHA

    shape = np.select([turns & (table["b2"] < 0), turns, curved], ["peak", "trough", "curved"], "")
    return table.assign(turning_point=vertex.where(turns), shape=shape, p_curved=p_curved, p_turns=p_turns)


def quadratic(study: Study) -> Quadratic:
    """Fit a parabola to every ordered pair of measures, and test which relations are curved and which turn.

    The parabolas are least squares with CR2 errors. A curve must also show in an ordered probit model
    that holds the condition equal, and a peak or trough must pass the two-lines test (Simonsohn, 2018).

    Parameters
    ----------
    study : Study

    Returns
    -------
    Quadratic
    """
    measures, left_out = varying_measures(study)
    scales = {measure.name: measure.scale for measure in measures if measure.scale}
    fits = []
    curves = {}
    means = {}
    pairs = list(permutations(scales, 2))
    for predictor, outcome in pairs:
        rows = _pair_rows(study, predictor, outcome)
        x, y = rows.values.T
        if len(pd.unique(x.round(10))) < 3 or rows.people < FEWEST_PEOPLE:
            continue
        fit = fit_least_squares(_powers(x), y, rows.person)
        coefficients = _coefficients(fit)
        if min(people_off_mode(x, rows.person), people_off_mode(y, rows.person)) < FEWEST_PEOPLE:
            coefficients |= dict.fromkeys(["p_b2", "df", "ci_low", "ci_high"], np.nan)
        fits.append({"x": predictor, "y": outcome, **coefficients, "n": len(rows), "turning_point": np.nan})
        curves[predictor, outcome] = _curve(fit, x, coefficients["df"])
        means[predictor, outcome] = _observed_means(rows, scales[predictor])
    if not fits:
        raise Unsupported("A parabola takes three different answers to one measure, and no pair has them.")

    table = pd.DataFrame(fits)
    table["p_holm"] = holm(table["p_b2"])
    untested = len(pairs) - int(table["p_b2"].count())
    if untested:
        left_out += (f"{count(untested, 'pair')} had too few people, or too few different answers, to test a curve.",)
    return Quadratic(
        table=_with_shapes(study, table),
        curves=_stacked(curves),
        means=_stacked(means),
        scales=scales,
        notes=left_out,
        left_out=left_out,
    )
