"""A parabola for every ordered pair of measures (the paper's Figure 4, bottom)."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, count
from analysis.stats.analyses.correlations import FEWEST_PEOPLE, varying_measures
from analysis.stats.clustered import ALPHA, holm, regress, t_test
from analysis.stats.result import Result
from analysis.study.model import Rows, Scale, Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

_GRID = 17


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Quadratic(Result):
    """`table`: x, y, b0, b1, b2, se_b2, p_b2 and more, where y = b0 + b1 x + b2 x².

    `shape` is "curved" where b2 survives Holm's correction, and "peak" or "trough" where the slope also
    has opposite signs, significantly, at the two ends of the answers.
    """

    curves: pd.DataFrame  # x, y, at, fitted, ci_low, ci_high
    means: pd.DataFrame  # x, y, at, mean, n
    scales: dict[str, Scale]

    def plot(self) -> Figure:
        from analysis.figures.quadratic import grid

        return grid(self.table, self.curves, self.means, {n: (s.low, s.high) for n, s in self.scales.items()})


def _fit(rows: Rows) -> tuple[dict[str, float], np.ndarray]:
    x, y = rows.values.T
    fit = regress(np.column_stack([np.ones(len(x)), x, x * x]), y, rows.person)
    (b0, b1, b2), covariance, df = fit.coefficients, fit.covariance, fit.df[2]

    def test(weights: np.ndarray) -> tuple[np.ndarray, ...]:
        se = np.sqrt(np.einsum("ij,jk,ik->i", weights, covariance, weights).clip(0))
        return weights @ fit.coefficients, *t_test(weights @ fit.coefficients, se, df)

    at = np.linspace(x.min(), x.max(), _GRID)
    slopes, _, _, p_slopes = test(np.array([[0, 1, 2 * at[0]], [0, 1, 2 * at[-1]]]))
    low, high, p = map(float, t_test(b2, fit.se[2], df))
    turn = -b1 / (2 * b2) if slopes[0] * slopes[1] < 0 and (p_slopes < ALPHA).all() else np.nan
    found = {"b0": b0, "b1": b1, "b2": b2, "se_b2": fit.se[2], "p_b2": p, "df": df, "ci_low": low, "ci_high": high}
    curve = np.column_stack([at, *test(np.vander(at, 3, increasing=True))[:3]])
    return found | {"n": len(rows), "turning_point": turn}, curve


def _cell_means(rows: Rows, scale: Scale) -> np.ndarray:
    x, y = rows.values.T
    cell = np.rint((x - scale.low) / max(1, (scale.high - scale.low) / 10)).astype(np.intp)
    n = np.bincount(cell)
    return np.column_stack([np.bincount(cell, x)[n > 0] / n[n > 0], np.bincount(cell, y)[n > 0] / n[n > 0], n[n > 0]])


def _stacked(parts: dict[tuple[str, str], np.ndarray], columns: list[str]) -> pd.DataFrame:
    pairs = np.repeat(np.array(list(parts), object), [len(part) for part in parts.values()], axis=0)
    values = np.vstack(list(parts.values())).T
    return pd.DataFrame({"x": pairs[:, 0], "y": pairs[:, 1], **dict(zip(columns, values, strict=True))})


def quadratic(study: Study) -> Quadratic:
    measures, notes = varying_measures(study)
    scales = {measure.name: measure.scale for measure in measures if measure.scale}
    fits, curves, means = [], {}, {}
    for x, y in permutations(measures, 2):
        rows = study.rows([x, y]).complete()
        if rows.people >= FEWEST_PEOPLE and len(pd.unique(rows.values[:, 0].round(10))) >= 3:
            found, curves[x.name, y.name] = _fit(rows)
            means[x.name, y.name] = _cell_means(rows, scales[x.name])
            fits.append({"x": x.name, "y": y.name, **found})
    if not fits:
        raise Unsupported("A parabola takes three different answers to one measure, and no pair has them.")
    if skipped := len(measures) * (len(measures) - 1) - len(fits):
        notes += (
            f"{count(skipped, 'pair')} had too few people, or fewer than three different answers, for a parabola.",
        )
    table = pd.DataFrame(fits)
    table["p_holm"] = holm(table["p_b2"])
    curved = table["p_holm"] < ALPHA
    table["turning_point"] = table["turning_point"].where(curved)
    turns = table["turning_point"].notna()
    table["shape"] = np.select([turns & (table["b2"] < 0), turns, curved], ["peak", "trough", "curved"], "")
    return Quadratic(
        table=table,
        curves=_stacked(curves, ["at", "fitted", "ci_low", "ci_high"]),
        means=_stacked(means, ["at", "mean", "n"]),
        scales=scales,
        notes=notes,
    )
