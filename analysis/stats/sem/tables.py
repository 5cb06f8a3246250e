"""A solution as tidy tables: the parameters with their tests, and the explained variance."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.sem.conditional import Conditional
from analysis.stats.sem.data import Prepared
from analysis.stats.sem.defined import EffectEstimate, defined_effects, estimate_effects
from analysis.stats.sem.parameters import Parameter, unique
from analysis.stats.sem.small_sample import Corrected
from analysis.stats.sem.solution import Solution
from analysis.stats.sem.support import reference_levels
from analysis.stats.sem.terms import Latent, Side

# `analysis.stats.analyses.paths.Paths` says what each holds.
COLUMNS = [
    *("lhs", "op", "rhs", "estimate", "se", "p", "std", "label", "se_adjusted", "df", "ci_low", "ci_high", "p_holm"),
    *("p_with_condition", "p_claim", "claimed", "p_claim_holm", "kind"),
    *("variable", "category", "reference", "moderator", "from_design", "p_ranks"),
]
CONDITIONAL_COLUMNS = [
    *("kind", "outcome", "focal", "through", "moderator", "level", "versus", "value", "estimate", "se", "se_adjusted"),
    *("df", "ci_low", "ci_high", "p", "p_holm", "p_with_condition", "p_ranks", "p_claim", "p_claim_holm", "claimed"),
    *("moderated", "variable", "category", "reference"),
]
THROUGH = " → "  # joins the mediators of a chain
TESTS = ["se", "p", "se_adjusted", "df", "ci_low", "ci_high"]
_WITHOUT_DESCRIPTION = {
    **dict.fromkeys(["kind", "variable", "category", "reference", "moderator"], ""),
    "from_design": False,
}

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


def parameter_table(prepared: Prepared, corrected: Corrected, seed: int) -> pd.DataFrame:
    """The parameters, then the predictors' own moments, then the := effects. `claims` fills the last tests in."""
    solution = corrected.solution
    std = standardised(solution)
    numbers = corrected.parameters.columns() | {"se": solution.se, "se_adjusted": corrected.parameters.se, "std": std}
    rows: list[Row] = []
    for place, parameter in enumerate(solution.model.parameters):
        names = {"lhs": parameter.lhs, "op": parameter.op, "rhs": parameter.rhs, "label": parameter.label}
        rows.append(names | _describe(prepared, parameter) | {key: values[place] for key, values in numbers.items()})

    rows += _predictor_moments(solution)
    effects = defined_effects(solution.model)
    estimates = estimate_effects(effects, corrected, seed)
    for definition, estimate, own_std in zip(
        solution.model.syntax.definitions, estimates, effects.at(std), strict=True
    ):
        names = {"lhs": definition.name.text, "op": ":=", "rhs": definition.text, "label": definition.name.text}
        rows.append(names | _WITHOUT_DESCRIPTION | asdict(estimate) | {"std": float(own_std)})
    return pd.DataFrame(rows, columns=COLUMNS).assign(claimed=False)


def _describe_side(prepared: Prepared, path: Parameter, side: Side | Latent) -> Row:
    """The variable behind a side of a path's source, and for a dummy its category and reference."""
    if isinstance(side, Latent) or side.level is None:
        return {"variable": side.name, "category": "", "reference": ""}
    levels = side.variable.levels
    references = reference_levels(prepared, path, side)
    reference = levels[references[0]] if len(references) == 1 else ""
    return {"variable": side.name, "category": levels[side.level], "reference": reference}


def _describe(prepared: Prepared, parameter: Parameter) -> Row:
    """What a sentence needs to know of a parameter."""
    specification = prepared.specification
    if parameter.op != "~":
        of_products = specification.product_parts.intersection([parameter.lhs, parameter.rhs])
        return _WITHOUT_DESCRIPTION | {"kind": "product term" if of_products else ""}

    first, *second = specification.sides_of(parameter.rhs)
    row = _WITHOUT_DESCRIPTION | _describe_side(prepared, parameter, first)
    row["from_design"] = specification.is_from_design(parameter.rhs)
    if parameter.rhs in prepared.adjusting:
        return row | {"kind": "adjustment"}
    if second:
        return row | {"kind": "product", "moderator": second[0].name}
    return row | {"kind": "category" if row["category"] else "slope"}


def conditional_table(
    prepared: Prepared, conditionals: Sequence[Conditional], estimates: Sequence[EffectEstimate]
) -> pd.DataFrame:
    """A row for each conditional effect and index. `claims` fills the last tests in."""
    rows = []
    for conditional, estimate in zip(conditionals, estimates, strict=True):
        focal, *mediators, outcome = conditional.route
        first_path = prepared.model.parameters[conditional.steps[0].places[0]]
        source = _describe_side(prepared, first_path, focal)
        names = {
            "kind": conditional.kind,
            "outcome": outcome.name,
            "focal": f"{focal.name}[{source['category']}]" if source["category"] else focal.name,
            "through": THROUGH.join(mediator.name for mediator in mediators),
            "moderator": conditional.moderator,
            "level": conditional.level.label,
            "versus": conditional.versus.label if conditional.versus else "",
            "value": np.nan if conditional.versus else conditional.level.value,
        }
        if conditional.versus and not np.isnan(conditional.level.value):  # the index is then for one unit
            names |= {"level": "", "versus": ""}
        rows.append(names | source | asdict(estimate))
    return pd.DataFrame(rows, columns=CONDITIONAL_COLUMNS).assign(claimed=False, moderated=False)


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


def without(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The parameter table less the rows of these variables."""
    return table[~table["lhs"].isin(names) & ~table["rhs"].isin(names)].reset_index(drop=True)


def explained_variance(solution: Solution) -> pd.DataFrame:
    """R^2 = 1 - residual variance / total variance, for each variable that an arrow points to."""
    model = solution.model
    names = unique(parameter.target for parameter in model.parameters if parameter.op != "~~")
    index = [model.index[name] for name in names]
    unexplained = _divide(np.diag(solution.implied.residuals)[index], np.diag(solution.implied.covariance)[index])
    return pd.DataFrame({"variable": list(names), "r2": 1 - unexplained})
