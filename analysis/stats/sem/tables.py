"""A solution as tidy tables: the parameters with their tests, and the explained variance."""

from dataclasses import asdict
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.sem.data import Prepared
from analysis.stats.sem.defined import defined_effects, evaluate_effects
from analysis.stats.sem.parameters import Parameter, unique
from analysis.stats.sem.small_sample import corrected_estimates
from analysis.stats.sem.solution import Solution
from analysis.stats.sem.support import reference_levels

# `analysis.stats.analyses.paths.Paths` says what each holds.
COLUMNS = [
    *("lhs", "op", "rhs", "estimate", "se", "p", "std", "label", "se_adjusted", "df", "ci_low", "ci_high", "p_holm"),
    *("p_with_condition", "p_claim", "claimed", "p_claim_holm", "kind", "category", "reference", "from_design"),
]
TESTS = ["se", "p", "se_adjusted", "df", "ci_low", "ci_high"]
_WITHOUT_DESCRIPTION = {"kind": "", "category": "", "reference": "", "from_design": False}

Row = dict[str, Any]


def _divide(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.full(len(numerator), np.nan), where=denominator > 0)


def standardised(solution: Solution) -> np.ndarray:
    """lavaan's std.all.

    An arrow is multiplied by its source's SD over its target's. A residual variance becomes a share of the
    total, and a residual covariance becomes a correlation.
    """
    places = solution.model.places
    total_sd = np.sqrt(np.diag(solution.implied.covariance).clip(0))
    residual_sd = np.sqrt(np.abs(np.diag(solution.implied.residuals)))
    source_sd = np.where(total_sd > 0, total_sd, np.nan)[places.source]

    arrows = _divide(solution.values * source_sd, total_sd[places.target])
    variances = _divide(solution.values, total_sd[places.target] ** 2)
    covariances = _divide(solution.values, residual_sd[places.target] * residual_sd[places.source])
    return np.select([places.variance, places.symmetric], [variances, covariances], arrows)


def parameter_table(prepared: Prepared, solution: Solution, tested: np.ndarray, seed: int) -> pd.DataFrame:
    """The parameters, then the predictors' own moments, then the := effects. `claims` fills the last tests in."""
    corrected = corrected_estimates(solution, prepared.rows, tested)
    std = standardised(solution)
    numbers = corrected.columns() | {"se": solution.se, "se_adjusted": corrected.se, "std": std}
    rows: list[Row] = []
    for place, parameter in enumerate(solution.model.parameters):
        names = {"lhs": parameter.lhs, "op": parameter.op, "rhs": parameter.rhs, "label": parameter.label}
        rows.append(names | _describe(prepared, parameter) | {key: values[place] for key, values in numbers.items()})

    rows += _predictor_moments(solution)
    std_of_effects = evaluate_effects(solution, std)
    for effect in defined_effects(solution, corrected, seed):
        names = {"lhs": effect.name, "op": ":=", "rhs": effect.text, "label": effect.name}
        rows.append(names | _WITHOUT_DESCRIPTION | asdict(effect) | {"std": float(std_of_effects[effect.name])})
    return pd.DataFrame(rows, columns=COLUMNS).assign(claimed=False)


def _describe(prepared: Prepared, parameter: Parameter) -> Row:
    """What a sentence needs to know of a path: its kind, and a dummy's category and reference."""
    if parameter.op != "~":
        return _WITHOUT_DESCRIPTION
    observed = prepared.specification.observed.get(parameter.rhs)
    if observed is not None and observed.is_product:
        return _WITHOUT_DESCRIPTION | {"kind": "product"}
    adjusts = parameter.rhs in prepared.adjusting
    side = observed.sides[0] if observed else None
    if side is None or side.level is None:
        return _WITHOUT_DESCRIPTION | {"kind": "adjustment" if adjusts else "slope"}

    levels = side.variable.levels
    others = reference_levels(prepared, parameter, side)
    return {
        "kind": "adjustment" if adjusts else "category",
        "from_design": side.variable.name == "condition",
        "category": levels[side.level],
        "reference": levels[others[0]] if len(others) == 1 else "",
    }


def _predictor_moments(solution: Solution) -> list[Row]:
    """These are taken as given, so they have no error."""
    model = solution.model
    covariance = solution.implied.covariance
    rows = []
    for first, second in combinations_with_replacement(model.roles.predictors, 2):
        i = model.index[first]
        j = model.index[second]
        correlation = covariance[i, j] / np.sqrt(covariance[i, i]) / np.sqrt(covariance[j, j])
        names = {"lhs": first, "op": "~~", "rhs": second, "label": ""}
        rows.append(names | _WITHOUT_DESCRIPTION | {"estimate": covariance[i, j], "se": 0.0, "std": correlation})
    return rows


def explained_variance(solution: Solution) -> pd.DataFrame:
    """R^2 = 1 - residual variance / total variance, for each variable that an arrow points to."""
    model = solution.model
    names = unique(parameter.target for parameter in model.parameters if parameter.op != "~~")
    index = [model.index[name] for name in names]
    unexplained = _divide(np.diag(solution.implied.residuals)[index], np.diag(solution.implied.covariance)[index])
    return pd.DataFrame({"variable": list(names), "r2": 1 - unexplained})
