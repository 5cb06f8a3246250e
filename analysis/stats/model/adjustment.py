"""What an analysis is adjusted for: the order in which things were shown, and the user's covariates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from analysis.errors import InputError, quote
from analysis.stats.estimators.groups import FEWEST_PEOPLE, centre_within, group_means, group_sums
from analysis.stats.model.matrix import extend, extension, observed_indicators
from analysis.study.model import Rows, Study, Variable

MOST_POSITIONS = 10  # up to here each position has its own effect; beyond, position is a trend
MOST_CATEGORIES = 200
_STRAY_SHARE = 0.025  # of a condition's positions at either end, which do not count towards its range


@dataclass(frozen=True)
class Adjustment:
    """What a comparison of conditions holds equal."""

    position: bool
    covariates: tuple[Variable, ...]


def find_adjustment(study: Study, names: Sequence[str] | None = None) -> Adjustment:
    """The adjustment for these covariates, by default the study file's.

    A known position is always among them, since an uneven order would otherwise pass for a difference
    between conditions. Only an empty list adjusts for nothing at all.
    """
    if names is None:
        names = study.settings.contrasts.covariates
    if names is None:
        return Adjustment(study.position is not None, ())
    listed = [names] if isinstance(names, str) else list(names)
    if "position" in listed and "position" not in study.variables:
        raise InputError(
            'The covariate "position" needs the order shown. Name its column in [responses] as `position`.'
        )
    column = study.settings.responses.position
    covariates = [study.variable("position" if name == column else name) for name in listed]
    others = tuple(covariate for covariate in dict.fromkeys(covariates) if covariate is not study.position)
    return Adjustment(bool(listed) and study.position is not None, others)


def covariate_columns(covariate: Variable, values: np.ndarray) -> np.ndarray:
    """A number enters linearly, and a categorical feature with a column for each category."""
    if not covariate.levels:
        return values[:, None]
    if len(np.unique(values)) > MOST_CATEGORIES:
        raise InputError(
            f"The covariate {quote(covariate.name)} has over {MOST_CATEGORIES} categories. Group them first."
        )
    return observed_indicators(values)


def _trend_columns(position: np.ndarray, condition: np.ndarray) -> np.ndarray:
    """A straight line within each run of conditions whose positions overlap, and a step between the runs.

    Where all trials of one condition came before those of another, a line through both would put the
    difference between them down to an extrapolation. The step shows instead that they are confounded.
    """
    ranges = pd.Series(position).groupby(condition).quantile([_STRAY_SHARE, 1 - _STRAY_SHARE]).unstack()
    first, last = ranges.to_numpy().T
    _, run_of_condition = connected_components((first[:, None] <= last) & (last[:, None] >= first))
    run = run_of_condition[ranges.index.get_indexer(condition)]
    return np.column_stack([centre_within(position, run), observed_indicators(run)])


def position_columns(study: Study, rows: Rows) -> np.ndarray:
    """Columns for the order shown, or none. A row whose position is unknown gets its condition's mean."""
    if study.position is None or rows.per_person:
        return np.empty((len(rows), 0))
    position = study.values_at(rows, study.position)
    known = ~np.isnan(position)
    if not known.any():
        return np.empty((len(rows), 0))
    if len(pd.unique(position[known])) <= MOST_POSITIONS:
        given = observed_indicators(position[known])
    else:
        given = _trend_columns(position[known], rows.condition[known])
    if known.all():
        return given
    columns = np.zeros((len(rows), given.shape[1]))
    columns[known] = given
    share_known = group_means(known, rows.condition).clip(1e-12)
    columns[~known] = (group_means(columns, rows.condition) / share_known[:, None])[rows.condition[~known]]
    return columns


@dataclass(frozen=True, eq=False)
class Order:
    """The effects of position, as variates with unit variance."""

    separable: np.ndarray  # the columns that can be told apart from the conditions
    confounded: np.ndarray  # those that cannot, as when everyone saw the same order


def order_effects(study: Study, rows: Rows, x: np.ndarray) -> Order:
    """Split the effects of position by whether the design matrix `x` leaves room to estimate them.

    If only a stray or two departed from a fixed order, an adjustment would make the whole comparison
    rest on them. That counts as a fixed order too.
    """
    added = extension(x, position_columns(study, rows))
    on_strays = np.zeros(added.columns.shape[1], bool)
    for index in np.flatnonzero(added.explained > 0.5):
        variate = added.columns[:, index]
        residuals = variate - x @ np.linalg.lstsq(x, variate)[0]
        shares = group_sums(residuals**2, rows.person)
        effective_people = shares.sum() ** 2 / np.sum(shares**2)  # Kish's (1965) effective sample size
        on_strays[index] = effective_people < np.clip(rows.people / 10, 1.5, FEWEST_PEOPLE)
    return Order(added.columns[:, ~on_strays], np.hstack([added.aliased, added.columns[:, on_strays]]))


def design_columns(study: Study, rows: Rows) -> np.ndarray:
    """A matrix of full rank for the condition and the position.

    Either can move two measures together, so a relation between measures is tested with both held equal.
    """
    conditions = observed_indicators(rows.condition)
    if study.position is None:
        return conditions
    return extend(conditions, [position_columns(study, rows)])
