"""Starting values from a covariance matrix: semopy's where there are latent variables, and else least squares.

semopy's estimates are right for complete data without constraints. Missing values, constraints, ordered
items, errors and fit indices are handled by the modules beside this one, because semopy lacks them or
differs from lavaan.
"""

import logging
import warnings
from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.stats.estimators.newton import inverse
from analysis.stats.sem.model import Model
from analysis.stats.sem.parameters import Parameter

_USUAL_VARIANCE = 0.5  # standardised, for one that semopy does not estimate
# semopy holds variances at 0 or above. Starting on that edge would make the implied covariance singular.
_LEAST_VARIANCE = 0.05


def start_values(model: Model, covariance: np.ndarray) -> np.ndarray:
    """A value for each of the model's parameters, given the observed variables' covariance."""
    values = _from_semopy(model, covariance) if model.roles.latent else _least_squares(model, covariance)
    return np.where(model.constraints.estimated, values, model.constraints.offset)


def _least_squares(model: Model, covariance: np.ndarray) -> np.ndarray:
    """Each equation on its own, with uncorrelated residuals."""
    places = model.places
    values = np.zeros(len(model.parameters))
    for outcome in range(len(model.roles.modelled)):
        paths = (places.target == outcome) & ~places.symmetric
        causes = places.source[paths]
        values[paths] = inverse(covariance[np.ix_(causes, causes)]) @ covariance[causes, outcome]
        explained = values[paths] @ covariance[causes, outcome]
        values[places.variance & (places.target == outcome)] = covariance[outcome, outcome] - explained
    return values


def _from_semopy(model: Model, covariance: np.ndarray) -> np.ndarray:
    """semopy fits the correlations, and its estimates are then put into the variables' own units."""
    observed_sd = np.sqrt(np.diag(covariance))
    estimates = _semopy_estimates(model, covariance / np.outer(observed_sd, observed_sd))
    standardised = np.empty(len(model.parameters))
    for place, parameter in enumerate(model.parameters):
        key = _renamed(model, parameter).key
        if parameter.is_variance:
            standardised[place] = max(estimates.get(key, _USUAL_VARIANCE), _LEAST_VARIANCE)
        else:
            standardised[place] = estimates.get(key, 0.0)

    unit = _units(model, observed_sd, standardised)
    places = model.places
    source_unit = np.where(places.symmetric, unit[places.source], 1 / unit[places.source])
    return standardised * unit[places.target] * source_unit


def _renamed(model: Model, parameter: Parameter) -> Parameter:
    """semopy has a parser of its own, so it only ever sees the names v0, v1, ..."""
    return replace(parameter, lhs=f"v{model.index[parameter.lhs]}", rhs=f"v{model.index[parameter.rhs]}")


def _markers(model: Model) -> dict[str, Parameter]:
    """For each factor, the first loading that is not fixed at zero. semopy scales the factor by it."""
    markers: dict[str, Parameter] = {}
    for parameter in model.parameters:
        if parameter.op == "=~" and parameter.fixed != 0:
            markers.setdefault(parameter.lhs, parameter)
    return markers


def _semopy_estimates(model: Model, correlation: np.ndarray) -> Mapping[Hashable, float]:
    import semopy

    markers = _markers(model)
    arrows = [
        _renamed(model, parameter)
        for parameter in model.parameters
        if parameter.op != "~~" and (parameter.fixed != 0 or parameter.lhs not in markers)
    ]
    named = {name for arrow in arrows for name in (arrow.lhs, arrow.rhs)}
    names = [f"v{number}" for number in range(len(correlation))]
    variances = [f"{name} ~~ {name}" for name in names[: len(model.roles.modelled)] if name in named]

    # semopy warns and logs about its own fit, which is only a start here.
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            fit = semopy.Model("\n".join([*map(str, arrows), *variances]))
            fit.fit(cov=pd.DataFrame(correlation, names, names), n_samples=1000)
            table = fit.inspect(information=None)
    finally:
        logging.disable(logging.NOTSET)
    return {Parameter(row.lval, row.op, row.rval).key: float(row.Estimate) for row in table.itertuples()}


def _units(model: Model, observed_sd: np.ndarray, standardised: np.ndarray) -> np.ndarray:
    """For each variable, the size of semopy's unit in the model's own."""
    unit = np.append(observed_sd, np.ones(len(model.roles.latent)))
    variances = {parameter.lhs: place for place, parameter in enumerate(model.parameters) if parameter.is_variance}
    for _ in model.roles.latent:  # once for each order of factors
        for factor, marker in _markers(model).items():
            if marker.fixed:
                unit[model.index[factor]] = unit[model.index[marker.rhs]] / marker.fixed
            else:
                wanted = abs(model.parameters[variances[factor]].fixed or 1)
                unit[model.index[factor]] = np.sqrt(wanted / standardised[variances[factor]])
    return unit
