"""First estimates from a covariance matrix: semopy's where there are latent variables, else least squares.

semopy's estimates are right for complete data without constraints. Gaps, constraints, ordered items, errors
and fit indices are handled by the modules beside this one, because semopy lacks them or gets them wrong.
"""

import logging
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.stats.sem.model import Model, Parameter


def start_values(model: Model, covariance: np.ndarray) -> np.ndarray:
    """A value for each of the model's parameters."""
    values = _semopy(model, covariance) if model.latent else _least_squares(model, covariance)
    return np.where(model.basis.any(axis=1), values, model.offset)


def _least_squares(model: Model, covariance: np.ndarray) -> np.ndarray:
    to, source, two_way = model.own_places
    values = np.zeros(len(to))
    for outcome in range(len(model.modelled)):
        own = (to == outcome) & ~two_way
        values[own] = np.linalg.solve(covariance[np.ix_(source[own], source[own])], covariance[source[own], outcome])
        explained = values[own] @ covariance[source[own], outcome]
        values[(to == outcome) & (source == outcome)] = covariance[outcome, outcome] - explained
    return values


def _semopy(model: Model, covariance: np.ndarray) -> np.ndarray:
    """Fitted to correlations under plain names, with every factor scaled by its first indicator."""
    import semopy

    def plain(p: Parameter) -> Parameter:
        return replace(p, lhs=f"v{model.index[p.lhs]}", rhs=f"v{model.index[p.rhs]}")

    markers = {p.lhs: p for p in reversed(model.parameters) if p.op == "=~" and p.fixed != 0}
    lines = [str(plain(p)) for p in model.parameters if p.op != "~~" and (p.fixed != 0 or p.lhs not in markers)]
    named = " ".join(lines).split()
    lines += [f"v{i} ~~ v{i}" for i in range(len(model.modelled)) if f"v{i}" in named]
    sd = np.ones(len(model.index))
    sd[: len(covariance)] = np.sqrt(np.diag(covariance))
    names = [f"v{i}" for i in range(len(covariance))]
    correlation = pd.DataFrame(covariance / np.outer(sd, sd)[: len(names), : len(names)], names, names)
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            fit = semopy.Model("\n".join(lines))
            fit.fit(cov=correlation, n_samples=1000)
            rows = fit.inspect(information=None)
    finally:
        logging.disable(logging.NOTSET)
    found = {Parameter(r.lval, r.op, r.rval).key: float(r.Estimate) for r in rows.itertuples()}

    fixed = {p.lhs: p.fixed for p in model.parameters if p.is_variance and p.fixed}
    for _ in model.latent:  # once for each order of factors
        for factor, marker in markers.items():
            variance = max(found.get(frozenset([f"v{model.index[factor]}"]), 0.5), 0.05)
            by_variance = np.sqrt(fixed.get(factor, 1) / variance)
            sd[model.index[factor]] = sd[model.index[marker.rhs]] / marker.fixed if marker.fixed else by_variance
    # semopy holds variances at 0 or above. Starting on that edge would make the implied matrix singular.
    values = np.array(
        [
            max(found.get(plain(p).key, 0.5), 0.05) if p.is_variance else found.get(plain(p).key, 0.0)
            for p in model.parameters
        ]
    )
    to, source, two_way = model.own_places
    return values * sd[to] * np.where(two_way, sd[source], 1 / sd[source])
