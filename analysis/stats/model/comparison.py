"""The model that compares conditions on one measure: its rows, its design matrix and its fit.

The design matrix has a column for each condition, and then centred columns for what is held equal.
So the first coefficients are the conditions' means at the average of the covariates.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from analysis.errors import Unsupported, count, listing, quote
from analysis.stats.estimators.cumulative import fit_cumulative
from analysis.stats.estimators.fit import Fit, unknown_errors
from analysis.stats.estimators.groups import FEWEST_PEOPLE, group_means, people_per_level
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.mixed import NoResidual, fit_mixed
from analysis.stats.estimators.newton import NotConverged
from analysis.stats.model.adjustment import Adjustment, covariate_columns, order_effects
from analysis.stats.model.matrix import extend, extension, observed_indicators
from analysis.study.entries import people_who_vary
from analysis.study.model import Rows, Study, Variable

# Two conditions are confounded with the order if their mean positions lie this many SDs apart.
_CONFOUNDED_ORDER = 0.25


@dataclass(frozen=True, eq=False)
class Comparison:
    measure: str
    rows: Rows
    x: np.ndarray
    conditions: tuple[str, ...]  # those with answers; each has its column of x
    testable: np.ndarray  # for each of them, whether enough people rated it
    adjusted_for: tuple[str, ...]
    fixed_order: bool  # whether some conditions cannot be told apart from their position
    left_out: tuple[str, ...]

    @property
    def y(self) -> np.ndarray:
        return self.rows.values[:, 0]

    @property
    def mean_weights(self) -> np.ndarray:
        """A row for each condition, with the contrast that gives its mean."""
        return np.eye(len(self.conditions), self.x.shape[1])

    @property
    def repeated(self) -> bool:
        return self.rows.people < len(self.rows)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Each pair of conditions once."""

    a: list[str]
    b: list[str]
    weights: np.ndarray  # the contrasts that give a - b
    testable: np.ndarray


def all_pairs(design: Comparison) -> Pairs:
    first, second = np.array(list(combinations(range(len(design.conditions)), 2))).T
    return Pairs(
        a=[design.conditions[index] for index in first],
        b=[design.conditions[index] for index in second],
        weights=design.mean_weights[first] - design.mean_weights[second],
        testable=design.testable[first] & design.testable[second],
    )


def check_conditions(study: Study) -> None:
    if len(study.conditions) < 2:
        raise Unsupported("The study has one condition, so there is nothing to compare.")


def _not_compared(measure: Variable, reason: str) -> Unsupported:
    return Unsupported(f"{quote(measure.name)} is not compared: {reason}.")


def _usable_rows(study: Study, measure: Variable, covariates: Sequence[Variable]) -> tuple[Rows, list[str]]:
    """The rows that have a condition and every covariate, and a sentence for each kind of row that lacks one."""
    rows = study.rows([measure])
    left_out = []
    unplaced = rows.condition < 0
    if unplaced.any():
        who = count(int(unplaced.sum()), "person", "people")
        left_out.append(f"The comparison on {quote(measure.name)} leaves out {who} with no single condition.")
        rows = rows.where(~unplaced)
    for covariate in covariates:
        missing = np.isnan(study.values_at(rows, covariate))
        if missing.any():
            answers = count(int(missing.sum()), "answer")
            left_out.append(
                f"The comparison on {quote(measure.name)} leaves out {answers} without {quote(covariate.name)}."
            )
            rows = rows.where(~missing)
    return rows, left_out


def _covariate_blocks(
    study: Study, measure: Variable, rows: Rows, conditions: np.ndarray, covariates: Sequence[Variable]
) -> tuple[list[np.ndarray], list[str]]:
    """Each covariate's columns, and a sentence for any that the conditions partly determine."""
    blocks = []
    left_out = []
    for covariate in covariates:
        block = covariate_columns(covariate, study.values_at(rows, covariate))
        added = extension(conditions, block)
        overlap = f"the conditions and {quote(covariate.name)} cannot be told apart"
        if added.aliased.size and not added.columns.size:
            raise _not_compared(measure, overlap)
        if added.aliased.size:
            left_out.append(f"On {quote(measure.name)}, {overlap} in part, and that part is not adjusted for.")
        blocks.append(added.columns)
    return blocks, left_out


def comparison(study: Study, measure: Variable, adjustment: Adjustment, without: Sequence[str] = ()) -> Comparison:
    """Set up one measure's comparison, for all conditions but those in `without`."""
    if not study.by_condition(measure):
        raise _not_compared(measure, "it was asked once, and each person rated several conditions")
    covariates = [covariate for covariate in adjustment.covariates if not covariate.shares_item(measure)]
    if measure.per_person:  # a category of single ratings has no mean
        covariates = [covariate for covariate in covariates if covariate.per_person or not covariate.levels]
    rows, left_out = _usable_rows(study, measure, covariates)
    if without:
        rows = rows.where(~np.isin(study.conditions, without)[rows.condition])

    present = np.flatnonzero(np.bincount(rows.condition))
    if len(present) < 2:
        raise _not_compared(measure, "fewer than two conditions have answers")
    if np.ptp(rows.values[:, 0]) == 0:
        raise _not_compared(measure, "its answers do not vary")
    names = np.array(study.conditions, object)[present]
    testable = people_per_level(rows.condition, rows.person)[present] >= FEWEST_PEOPLE
    if not testable.all():
        left_out.append(
            f"Fewer than {FEWEST_PEOPLE} people rated {listing(names[~testable])} on {quote(measure.name)}, "
            "so those differences have no test."
        )

    x = observed_indicators(rows.condition)
    blocks, overlaps = _covariate_blocks(study, measure, rows, x, covariates)
    adjusted_for = [covariate.name for covariate in covariates]
    fixed_order = False
    if adjustment.position:
        order = order_effects(study, rows, x)
        x = np.hstack([x, order.separable])
        if order.separable.size:
            adjusted_for.insert(0, "position")
        if order.confounded.size and testable.any():
            mean_positions = group_means(order.confounded, rows.condition)[present[testable]]
            fixed_order = bool(np.ptp(mean_positions, axis=0).max() > _CONFOUNDED_ORDER)
    return Comparison(
        measure=measure.name,
        rows=rows,
        x=extend(x, blocks),
        conditions=tuple(names),
        testable=testable,
        adjusted_for=tuple(adjusted_for),
        fixed_order=fixed_order,
        left_out=(*left_out, *overlaps),
    )


def _only_strays(people: int, design: Comparison) -> bool:
    return 0 < people < min(FEWEST_PEOPLE, design.rows.people / 2)


def _wants_random_intercept(design: Comparison) -> bool:
    """Whether to model differences between people.

    A mixed model trusts comparisons within people most. If only a few strays rated several conditions,
    its estimates could rest on them alone. Least squares weighs all rows alike, and its errors are still
    clustered by person.
    """
    crossing = len(people_who_vary(design.rows.condition, design.rows.person))
    return design.repeated and not _only_strays(crossing, design)


def _without_model_errors(fit: Fit) -> Fit:
    """Errors that take a person's rows for independent ones are not worth printing."""
    return replace(fit, model_errors=unknown_errors(len(fit.coefficients)))


def fit_linear(design: Comparison) -> Fit:
    """The linear mixed model where people gave several answers, and otherwise least squares."""
    if _wants_random_intercept(design):
        with suppress(NoResidual):
            return fit_mixed(design.x, design.y, design.rows.person)
    fit = fit_least_squares(design.x, design.y, design.rows.person)
    if fit.variances.get("residual", 0) < 1e-12 * np.var(design.y):
        raise Unsupported(f"{quote(design.measure)} is not compared: no variation is left to test against.")
    return _without_model_errors(fit) if design.repeated else fit


def fit_ordinal(design: Comparison) -> Fit:
    """The cumulative-logit mixed model where it can be fitted, and otherwise the plain one. Raises NotConverged.

    The log odds grow with the SD between people, so that SD must not rest on a few strays' repeats.
    """
    repeaters = int(np.count_nonzero(np.bincount(design.rows.person) > 1))
    if _wants_random_intercept(design) and not _only_strays(repeaters, design):
        with suppress(NotConverged):
            return fit_cumulative(design.x, design.y, design.rows.person, random_intercept=True)
    fit = fit_cumulative(design.x, design.y, design.rows.person, random_intercept=False)
    return _without_model_errors(fit) if design.repeated else fit
