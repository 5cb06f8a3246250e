"""Whether the effect of the conditions depends on a feature of people.

Each moderator has a model of its own. A categorical one splits every condition into cells. A numeric
one is centred, and has a slope in each condition. Either way it becomes one more axis of the grid of
means, so its terms are tested like any other interaction.
"""

from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import InputError, Unsupported, count, quote
from analysis.stats.estimators.groups import FEWEST_PEOPLE, group_means, people_off_mode, people_per_level
from analysis.stats.model.adjustment import Adjustment
from analysis.stats.model.comparison import Comparison, Sample, build_comparison, usable_sample
from analysis.stats.model.factorial import factor_axes, factor_levels
from analysis.stats.model.grid import Axis, Grid, Term, make_grid
from analysis.stats.model.matrix import observed_indicators
from analysis.study.model import Study, Variable
from analysis.study.model.people import people_who_vary

MOST_CATEGORIES = 12


@dataclass(frozen=True, eq=False)
class Moderation:
    design: Comparison
    grid: Grid  # its last axis is the moderator
    left_out: tuple[str, ...]

    @property
    def terms(self) -> list[Term]:
        """The moderator's interactions with each term of the design."""
        moderator = len(self.grid.axes) - 1
        return [term for term in self.grid.terms() if moderator in term and len(term) > 1]


def find_moderator(study: Study, name: str) -> Variable:
    moderator = study.variable(name)
    if not moderator.per_person and len(people_who_vary(moderator.values, study.person)):
        raise InputError(
            f"The moderator {quote(name)} differs between one person's ratings, and must be a feature of people. "
            "If you varied it, add it to `condition` as a factor."
        )
    if name in {factor.name for factor in study.factors}:
        raise InputError(f"The moderator {quote(name)} is a factor already, so its interactions are tested anyway.")
    return moderator


def _not_tested(sample: Sample, moderator: Variable, reason: str) -> Unsupported:
    return Unsupported(
        f"{quote(moderator.name)} is not tested as a moderator of {quote(sample.measure.name)}: {reason}."
    )


def _keep(sample: Sample, kept: np.ndarray, moderator: Variable, who_else: str) -> Sample:
    rows = sample.rows.where(kept)
    if rows.people == sample.rows.people:
        return replace(sample, rows=rows)
    people = count(sample.rows.people - rows.people, "person", "people")
    note = f"The test of the moderator {quote(moderator.name)} leaves out {people} {who_else}."
    return replace(sample, rows=rows, left_out=(*sample.left_out, note))


def _categorical(study: Study, sample: Sample, moderator: Variable, adjust_position: bool) -> Moderation:
    _, category = np.unique(study.values_at(sample.rows, moderator), return_inverse=True)
    common = people_per_level(category, sample.rows.person) >= FEWEST_PEOPLE
    if common.sum() < 2:
        raise _not_tested(sample, moderator, f"it takes two categories of at least {FEWEST_PEOPLE} people")
    if common.sum() > MOST_CATEGORIES:
        raise _not_tested(sample, moderator, f"it has over {MOST_CATEGORIES} categories, so group them first")
    sample = _keep(sample, common[category], moderator, f"in a category of under {FEWEST_PEOPLE}")

    values, category = np.unique(study.values_at(sample.rows, moderator), return_inverse=True)
    labels = [moderator.levels[int(value)] if moderator.levels else f"{value:g}" for value in values]
    design = build_comparison(study, sample, adjust_position, category=category)
    category_of_cell = np.rint(group_means(category, design.cell)).astype(int)
    levels = np.column_stack([factor_levels(design), category_of_cell])
    axes = [*factor_axes(design), Axis(moderator.name, tuple(f"{moderator.name} = {label}" for label in labels))]
    return Moderation(
        design, make_grid(axes, levels[design.testable], design.mean_weights[design.testable]), sample.left_out
    )


def _numeric(study: Study, sample: Sample, moderator: Variable, adjust_position: bool) -> Moderation:
    """The means are taken one SD below and above the people's mean, but never beyond the observed values."""
    rows = sample.rows
    values = study.values_at(rows, moderator)
    if people_off_mode(values, rows.person) < FEWEST_PEOPLE:
        raise _not_tested(sample, moderator, f"fewer than {FEWEST_PEOPLE} people differ from the rest on it")
    of_people = group_means(values, rows.person)
    centre = of_people.mean()
    sd = of_people.std(ddof=1)
    probes = np.clip([centre - sd, centre + sd], values.min(), values.max())

    in_condition = observed_indicators(rows.condition)
    has_slope = np.array([np.ptp(values[own == 1]) > 0 for own in in_condition.T])
    slopes = in_condition[:, has_slope] * ((values - centre) / sd)[:, None]
    design = build_comparison(study, sample, adjust_position, slopes=slopes)

    slope_weights = np.zeros_like(design.mean_weights)
    slope_weights[has_slope] = np.eye(slopes.shape[1], design.x.shape[1], k=len(design.conditions))
    usable = design.testable & has_slope
    levels = []
    means = []
    for index, probe in enumerate(probes):
        levels.append(np.column_stack([factor_levels(design)[usable], np.full(usable.sum(), index)]))
        means.append((design.mean_weights + (probe - centre) / sd * slope_weights)[usable])
    labels = tuple(
        f"{side} {moderator.name} ({probe:.3g})" for side, probe in zip(("low", "high"), probes, strict=True)
    )
    grid = make_grid([*factor_axes(design), Axis(moderator.name, labels)], np.vstack(levels), np.vstack(means))
    return Moderation(design, grid, sample.left_out)


def moderation(study: Study, measure: Variable, moderator: Variable, adjustment: Adjustment) -> Moderation:
    """Set up the model in which one feature of people moderates the conditions' effect on one measure."""
    others = tuple(covariate for covariate in adjustment.covariates if covariate is not moderator)
    sample = replace(usable_sample(study, measure, replace(adjustment, covariates=others)), left_out=())
    if moderator.shares_item(measure):
        raise _not_tested(sample, moderator, "they share an item")
    sample = _keep(sample, ~np.isnan(study.values_at(sample.rows, moderator)), moderator, "who lack it")
    if not len(sample.rows):
        raise _not_tested(sample, moderator, "nobody has both")
    if moderator.levels or len(np.unique(study.values_at(sample.rows, moderator))) <= 2:
        return _categorical(study, sample, moderator, adjustment.position)
    return _numeric(study, sample, moderator, adjustment.position)
