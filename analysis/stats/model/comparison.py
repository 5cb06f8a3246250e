"""The model that compares conditions on one measure: its rows and its design matrix.

The design matrix has a column for each cell, and then centred columns for what is held equal. So the
first coefficients are the cells' means at the average of the covariates. A cell is a condition, or
with a categorical moderator a condition within one of its categories.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from analysis.errors import Unsupported, count, listing, quote
from analysis.stats.estimators.groups import FEWEST_PEOPLE, group_means, people_per_level
from analysis.stats.model.adjustment import Adjustment, covariate_columns, order_effects
from analysis.stats.model.matrix import extend, extension, indicators
from analysis.study.model import Rows, Study, Variable
from analysis.study.model.design import Factor

# Two conditions are confounded with the order if their mean positions lie this many SDs apart.
_CONFOUNDED_ORDER = 0.25


@dataclass(frozen=True, eq=False)
class Comparison:
    measure: str
    kind: str
    rows: Rows
    x: np.ndarray
    cell: np.ndarray  # of each row; it is also that cell's column of x
    condition_of_cell: np.ndarray  # as an index into the study's conditions
    conditions: tuple[str, ...]  # each cell's condition, by name
    testable: np.ndarray  # for each cell, whether it has enough people and stimuli
    factors: tuple[Factor, ...]
    stimulus: np.ndarray | None  # of each row, where the claims are to hold for other stimuli too
    adjusted_for: tuple[str, ...]
    fixed_order: bool  # whether some conditions cannot be told apart from their position
    left_out: tuple[str, ...]

    @property
    def y(self) -> np.ndarray:
        return self.rows.values[:, 0]

    @property
    def mean_weights(self) -> np.ndarray:
        """A row for each cell, with the contrast that gives its mean."""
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
    if not study.measures:
        raise Unsupported("The study has choices, but no measures.")
    if len(study.conditions) < 2:
        raise Unsupported("The study has one condition, so there is nothing to compare.")


def study_for(study: Study, measure: Variable) -> Study:
    """The design in which a measure is compared. One that was asked once has only the factors between people."""
    return (measure.per_person and study.between_cells()) or study


def not_compared(measure: Variable, reason: str) -> Unsupported:
    return Unsupported(f"{quote(measure.name)} is not compared: {reason}.")


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that a measure's model can use."""

    measure: Variable
    rows: Rows
    covariates: tuple[Variable, ...]
    left_out: tuple[str, ...]


def usable_sample(study: Study, measure: Variable, adjustment: Adjustment) -> Sample:
    """The rows that have a condition and every covariate, with a sentence for each kind of row that lacks one."""
    if not study.by_condition(measure):
        raise not_compared(measure, "it was asked once, and each person rated several conditions")
    covariates = [covariate for covariate in adjustment.covariates if not covariate.shares_item(measure)]
    if measure.per_person:  # a category of single ratings has no mean
        covariates = [covariate for covariate in covariates if covariate.per_person or not covariate.levels]
    rows = study.rows([measure])
    leaves_out = f"The comparison on {quote(measure.name)} leaves out"
    left_out = []
    unplaced = rows.condition < 0
    if unplaced.any():
        left_out.append(f"{leaves_out} {count(int(unplaced.sum()), 'person', 'people')} with no single condition.")
        rows = rows.where(~unplaced)
    for covariate in covariates:
        missing = np.isnan(study.values_at(rows, covariate))
        if missing.any():
            left_out.append(f"{leaves_out} {count(int(missing.sum()), 'answer')} without {quote(covariate.name)}.")
            rows = rows.where(~missing)
    return Sample(measure, rows, tuple(covariates), tuple(left_out))


def _covariate_blocks(study: Study, sample: Sample, x: np.ndarray) -> tuple[list[np.ndarray], list[str]]:
    """Each covariate's columns, and a sentence for any that the conditions partly determine."""
    blocks = []
    left_out = []
    for covariate in sample.covariates:
        added = extension(x, covariate_columns(covariate, study.values_at(sample.rows, covariate)))
        overlap = f"the conditions and {quote(covariate.name)} cannot be told apart"
        if added.aliased.size and not added.columns.size:
            raise not_compared(sample.measure, overlap)
        if added.aliased.size:
            left_out.append(f"On {quote(sample.measure.name)}, {overlap} in part, and that part is not adjusted for.")
        blocks.append(added.columns)
    return blocks, left_out


def _enough_people(cell: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Which cells can be tested.

    The answers of a handful of people often agree by chance, and beside a large cell that makes a false
    finding. Among cells that are all small, the few degrees of freedom guard against it.
    """
    people = people_per_level(cell, person)
    return (people >= FEWEST_PEOPLE) | ((people >= 2) & (people >= people.max() / 3))


def _sampled_stimuli(study: Study, sample: Sample, cell: np.ndarray) -> np.ndarray | None:
    """Each row's stimulus. It is None where no two people share one, since the errors by person then cover them."""
    if study.stimulus is None or sample.rows.per_person:
        return None
    _, stimulus = np.unique(study.values_at(sample.rows, study.stimulus), return_inverse=True)
    if people_per_level(stimulus, sample.rows.person).max() == 1:
        return None
    if np.count_nonzero(people_per_level(cell, stimulus) > 1) < 2:
        raise not_compared(
            sample.measure,
            "the conditions have one stimulus each, so nothing shows how much stimuli differ. Remove `stimulus` "
            "from [responses] to compare the conditions on just these stimuli",
        )
    return stimulus


def build_comparison(
    study: Study,
    sample: Sample,
    adjust_position: bool,
    category: np.ndarray | None = None,
    slopes: np.ndarray | None = None,
) -> Comparison:
    """`category` splits each condition's rows into cells, and `slopes` are columns that follow the cells'."""
    measure = sample.measure
    rows = sample.rows
    conditions = len(study.conditions)
    keys, cell = np.unique(
        rows.condition if category is None else category * conditions + rows.condition, return_inverse=True
    )
    condition_of_cell = keys % conditions
    if len(set(condition_of_cell)) < 2:
        raise not_compared(measure, "fewer than two conditions have answers")
    if np.ptp(rows.values[:, 0]) == 0:
        raise not_compared(measure, "its answers do not vary")
    names = np.array(study.conditions, object)[condition_of_cell]

    left_out = list(sample.left_out)
    testable = _enough_people(cell, rows.person)
    if not testable.all():
        left_out.append(f"Too few people rated {listing(names[~testable])} on {quote(measure.name)} for a test.")
    stimulus = _sampled_stimuli(study, sample, cell)
    if stimulus is not None:
        one_stimulus = testable & (people_per_level(cell, stimulus) < 2)
        testable &= ~one_stimulus
        if one_stimulus.any():
            left_out.append(
                f"On {quote(measure.name)}, {listing(names[one_stimulus])} has one stimulus, too few for a test."
            )

    x = indicators(cell, len(keys))
    if slopes is not None:
        x = np.hstack([x, slopes])
    blocks, overlaps = _covariate_blocks(study, sample, x)
    adjusted_for = [covariate.name for covariate in sample.covariates]
    fixed_order = False
    if adjust_position and study.position:
        order = order_effects(study, rows, x)
        x = np.hstack([x, order.separable])
        if order.separable.size:
            adjusted_for.insert(0, "position")
        if order.confounded.size and testable.any():
            mean_positions = group_means(order.confounded, cell)[testable]
            fixed_order = bool(np.ptp(mean_positions, axis=0).max() > _CONFOUNDED_ORDER)
    return Comparison(
        measure=measure.name,
        kind=measure.kind,
        rows=rows,
        x=extend(x, blocks),
        cell=cell,
        condition_of_cell=condition_of_cell,
        conditions=tuple(names),
        testable=testable,
        factors=study.factors,
        stimulus=stimulus,
        adjusted_for=tuple(adjusted_for),
        fixed_order=fixed_order,
        left_out=(*left_out, *overlaps),
    )


def comparison(study: Study, measure: Variable, adjustment: Adjustment, without: Sequence[str] = ()) -> Comparison:
    """Set up one measure's comparison, for all conditions but those in `without`."""
    sample = usable_sample(study, measure, adjustment)
    if without:
        kept = ~np.isin(study.conditions, without)[sample.rows.condition]
        sample = replace(sample, rows=sample.rows.where(kept))
    return build_comparison(study, sample, adjustment.position)
