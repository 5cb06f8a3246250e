"""Do the items of a measure belong together, and are the measures distinct?"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from analysis.errors import Unsupported, listing, quote
from analysis.stats.clustered import ALPHA, clustered_covariance
from analysis.stats.result import Result
from analysis.stats.sem.fit import FitFailed, inadmissible
from analysis.stats.sem.likelihood import fit_likelihood
from analysis.stats.sem.model import Model, build_model
from analysis.stats.sem.syntax import parse
from analysis.study.model import Rows, Study, Variable

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reliability(Result):
    """`table`: measure, alpha, omega, alpha_low, alpha_high, ave, items, n."""

    items: pd.DataFrame  # measure, item, reversed, item_rest, alpha_without, loading
    htmt: pd.DataFrame  # x, y, htmt

    def plot(self) -> Figure:
        from analysis.figures.reliability import coefficients

        return coefficients(self.table)


def _alpha(covariance: np.ndarray) -> float:
    k = len(covariance)
    return k / (k - 1) * (1 - np.trace(covariance) / covariance.sum()) if k > 1 and covariance.sum() > 1e-12 else np.nan


def _alpha_interval(alpha: float, rows: Rows) -> np.ndarray:
    """Feldt's interval, for as many independent rows as the clustered ones are worth."""
    rows = rows.complete()
    if rows.people < 3 or np.isnan(alpha):
        return np.full(2, np.nan)
    n, k = rows.values.shape
    centred = rows.values - rows.values.mean(axis=0)
    parts, whole = (centred**2).sum(axis=1), centred.sum(axis=1) ** 2
    influence = parts * whole.mean() - whole * parts.mean()
    if (independent := clustered_covariance(influence, np.arange(n))) > 1e-12:
        n = np.clip(n * independent / max(clustered_covariance(influence, rows.person), 1e-12), rows.people, n)
    return 1 - (1 - alpha) * special.fdtri(n - 1, (n - 1) * (k - 1), [1 - ALPHA / 2, ALPHA / 2])


def _first_component(model: Model, covariance: np.ndarray) -> np.ndarray:
    sd = np.sqrt(np.diag(covariance))
    values, vectors = np.linalg.eigh(covariance / np.outer(sd, sd))
    loadings = 0.85 * np.sqrt(values[-1]) * vectors[:, -1] * np.sign(vectors[:, -1].sum() + 1e-9) * sd
    return np.concatenate([loadings, [1], sd**2 - loadings**2])


def _one_factor(rows: Rows, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Loadings and residual variances. Two items identify a factor only with equal loadings."""
    terms = [f"{'same*' if len(names) == 2 else ''}NA*v{i}" for i in range(len(names))]
    model = build_model(parse(f"factor =~ {' + '.join(terms)}\nfactor ~~ 1*factor", ()))
    fit = fit_likelihood(model, rows.values, rows.person, _first_component)
    loadings, residuals = fit.values[: len(names)], fit.values[-len(names) :]
    if inadmissible(model, fit.implied):
        raise Unsupported(f"one factor gives {listing(np.array(names)[residuals < 0])} a negative variance")
    return loadings, residuals


def _measure(study: Study, measure: Variable, notes: list[str]) -> tuple[list[object], pd.DataFrame]:
    rows, names = study.rows(measure.items), [item.name for item in measure.items]
    covariance = pd.DataFrame(rows.values).cov().to_numpy()  # each pair from the rows that have both
    alpha, others = _alpha(covariance), ~np.eye(len(names), dtype=bool)
    rests = [covariance[np.ix_(other, other)] for other in others]
    with np.errstate(invalid="ignore", divide="ignore"):
        item_rest = (covariance * others).sum(axis=1) / np.sqrt(np.diag(covariance) * [rest.sum() for rest in rests])
    omega, standardised = np.nan, np.full(len(names), np.nan)
    try:
        if constant := [item.name for item in measure.items if not item.varies]:
            raise Unsupported(f"{listing(constant)} does not vary")
        if np.isnan(covariance).any() or rows.people <= len(names):
            raise Unsupported("too few people answered all its items")
        loadings, residuals = _one_factor(rows, names)
        omega = loadings.sum() ** 2 / (loadings.sum() ** 2 + residuals.sum())
        standardised = loadings / np.sqrt(loadings**2 + residuals)
    except Unsupported as reason:
        notes.append(f"{quote(measure.name)} has no omega: {reason}.")
    except FitFailed:
        notes.append(f"{quote(measure.name)} has no omega: one factor cannot be fitted to its items.")
    summary = [
        measure.name,
        alpha,
        omega,
        *_alpha_interval(alpha, rows),
        np.mean(standardised**2),
        len(names),
        len(rows),
    ]
    items = {"measure": measure.name, "item": names, "reversed": [item.reversed for item in measure.items]}
    return summary, pd.DataFrame(
        items | {"item_rest": item_rest, "alpha_without": [*map(_alpha, rests)], "loading": standardised}
    )


def _htmt(study: Study, x: Variable, y: Variable) -> float:
    """The mean correlation between the two measures' items, over the geometric mean of those within each."""
    r, k = pd.DataFrame(study.rows([*x.items, *y.items]).values).corr().abs().to_numpy(), len(x.items)
    within = np.prod([block[np.triu_indices(len(block), 1)].mean() for block in (r[:k, :k], r[k:, k:])])
    return r[:k, k:].mean() / np.sqrt(within) if within > 0 else np.nan


def reliability(study: Study) -> Reliability:
    measures, notes = [measure for measure in study.measures.values() if len(measure.items) > 1], list[str]()
    if not measures:
        raise Unsupported("No measure has several items.")
    summaries, items = zip(*(_measure(study, measure, notes) for measure in measures), strict=True)
    ratios = [(x.name, y.name, _htmt(study, x, y)) for x, y in combinations(measures, 2) if not x.shares_item(y)]
    return Reliability(
        table=pd.DataFrame(
            summaries, columns=["measure", "alpha", "omega", "alpha_low", "alpha_high", "ave", "items", "n"]
        ),
        items=pd.concat(items, ignore_index=True),
        htmt=pd.DataFrame(ratios, columns=["x", "y", "htmt"]),
        notes=tuple(notes),
    )
