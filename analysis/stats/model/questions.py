"""A declared hypothesis, resolved against the study and made into contrasts of a fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError, Unsupported, listing, nearest, quote
from analysis.stats.estimators.fit import Fit
from analysis.stats.model.adjustment import find_adjustment
from analysis.stats.model.choice import fit_choice
from analysis.stats.model.comparison import check_conditions, comparison, study_for
from analysis.stats.model.factorial import condition_grid
from analysis.stats.model.fitting import fit_comparison
from analysis.stats.model.grid import Grid, TermContrasts, level_difference, term_contrasts
from analysis.stats.model.moderation import find_moderator, moderation
from analysis.study import spec
from analysis.study.model import Study

_NAME_CONDITIONS = "Whole conditions can still be compared: list them as `higher` and `lower`."


@dataclass(frozen=True, eq=False)
class Question:
    """Whether some contrasts of a fit are all zero."""

    fit: Fit
    contrasts: np.ndarray
    sign: int  # that a single contrast is expected to have; 0 if either would do
    fixed_order: bool = False  # whether the conditions cannot be told apart from their positions
    fixed_sides: bool = False  # whether a choice's options cannot be told apart from their sides
    term: TermContrasts | None = None  # where it is about a main effect or an interaction

    @property
    def has_estimate(self) -> bool:
        return self.term.is_one_difference if self.term else len(self.contrasts) == 1


@dataclass(frozen=True)
class _Side:
    """What one side of a directed hypothesis names."""

    conditions: frozenset[str]
    factor: int | None = None  # where it is a level of one of several factors
    level: str = ""


def _known_sides(study: Study, outcome: str) -> dict[str, list[_Side]]:
    """Every name that a side may have, with all that it could mean."""
    conditions = study.choices[outcome].options if outcome in study.choices else study.conditions
    known = {name: [_Side(frozenset([name]))] for name in conditions}
    for name, members in study.settings.contrasts.groups.items():
        known.setdefault(name, []).append(_Side(frozenset(members)))
    if outcome in study.measures:
        for index, factor in enumerate(study.factors):
            for level, label in enumerate(factor.levels):
                at_level = [
                    name for name, own in zip(conditions, factor.level_of_condition, strict=True) if own == level
                ]
                side = _Side(frozenset(at_level), index, label)
                known.setdefault(label, []).append(side)
                known[f"{factor.name} = {label}"] = [side]
    return known


def _sides(study: Study, owner: str, outcome: str, names: Sequence[str]) -> list[_Side]:
    known = _known_sides(study, outcome)
    sides = []
    for name in names:
        spelled = name if name in known else " = ".join(part.strip() for part in name.split("=", 1))
        if spelled not in known:
            raise InputError(f"{owner}: {quote(name)} is no condition, group or level. {nearest(name, known)}")
        if len({side.conditions for side in known[spelled]}) > 1:
            example = next((key for key in known if key.endswith(f" = {name}")), None)
            remedy = f"Name its factor too, as in {quote(example)}." if example else "Rename the group."
            raise InputError(f"{owner}: {quote(name)} has several meanings. {remedy}")
        sides.append(known[spelled][0])
    return sides


def _covered(sides: Sequence[_Side]) -> frozenset[str]:
    return frozenset().union(*(side.conditions for side in sides))


def conditions_named(study: Study, outcome: str, names: Sequence[str]) -> list[str]:
    """The conditions on one side of a directed hypothesis."""
    return sorted(_covered(_sides(study, "A hypothesis", outcome, names)))


@dataclass(frozen=True)
class _Effect:
    factors: tuple[int, ...]
    moderator: str | None


def _effect(study: Study, owner: str, text: str) -> _Effect:
    """A term's parts may come in any order. A single factor also answers to "condition"."""
    factors = {factor.name: index for index, factor in enumerate(study.factors)}
    if len(factors) == 1:
        factors["condition"] = 0
    parts = [text] if text in factors else [part.strip() for part in text.split(":")]
    others = [part for part in parts if part not in factors]
    for part in others:
        if part not in study.variables:
            raise InputError(
                f"{owner}: {quote(part)} is no factor or feature. {nearest(part, [*factors, *study.features])}"
            )
    involved = tuple(sorted({factors[part] for part in parts if part in factors}))
    if not involved or len(others) > 1:
        raise InputError(
            f"{owner}: an effect names one or more of the factors {listing(factors)}, and at most one moderator, "
            'as in "a:b". For a relation between other variables, use `path`.'
        )
    return _Effect(involved, find_moderator(study, others[0]).name if others else None)


def check_question(study: Study, name: str, hypothesis: spec.Hypothesis) -> None:
    """Raise an InputError for any name that the study lacks, without fitting anything."""
    owner = f"The hypothesis {quote(name)}"
    outcomes = [*study.measures, *study.choices]
    if hypothesis.measure not in outcomes:
        raise InputError(
            f"{owner}: {quote(hypothesis.measure)} is no measure. {nearest(str(hypothesis.measure), outcomes)}"
        )
    if hypothesis.measure in study.measures:
        study = study_for(study, study.measures[hypothesis.measure])
    if hypothesis.effect:
        if hypothesis.measure in study.choices:
            raise InputError(f"{owner}: a choice has no factors. Name two of its options as `higher` and `lower`.")
        _effect(study, owner, hypothesis.effect)
        return
    higher, lower = (_sides(study, owner, hypothesis.measure, names) for names in (hypothesis.higher, hypothesis.lower))
    shared = _covered(higher) & _covered(lower)
    if shared:
        raise InputError(f"{owner}: both sides include {listing(sorted(shared))}. Compare different conditions.")


def _mean_difference(weights: dict[str, np.ndarray], higher: Sequence[_Side], lower: Sequence[_Side]) -> np.ndarray:
    """Each side is the unweighted mean of its conditions."""
    absent = (_covered(higher) | _covered(lower)) - set(weights)
    if absent:
        raise Unsupported(f"Too few answers are about {listing(sorted(absent))}.")
    means = [np.mean([weights[name] for name in sorted(_covered(side))], axis=0) for side in (higher, lower)]
    return means[0] - means[1]


def _level_difference(grid: Grid, factor: int, higher: Sequence[_Side], lower: Sequence[_Side]) -> np.ndarray:
    labels = grid.axes[factor].levels
    absent = [side.level for side in (*higher, *lower) if side.level not in labels]
    if absent:
        raise Unsupported(f"Too few answers are about {listing(absent)}.")
    a, b = ({labels.index(side.level) for side in sides} for sides in (higher, lower))
    contrast = level_difference(grid, factor, a, b)
    if contrast is None:
        raise Unsupported(f"Its levels never occur with the same levels of the other factors. {_NAME_CONDITIONS}")
    return contrast


def _directed(study: Study, outcome: str, higher: Sequence[_Side], lower: Sequence[_Side]) -> Question:
    if outcome in study.choices:
        model = fit_choice(study, outcome)
        contrast = _mean_difference(dict(zip(model.options, model.worth_weights, strict=True)), higher, lower)
        fixed_sides = bool(model.fixed_sides(contrast[None])[0])
        return Question(model.fit_for(contrast), contrast[None], sign=1, fixed_sides=fixed_sides)

    design = comparison(study, study.measures[outcome], find_adjustment(study))
    factors = {side.factor for side in (*higher, *lower)}
    factor = factors.pop()
    if factor is None or factors:
        weights = {
            name: row
            for name, row, ok in zip(design.conditions, design.mean_weights, design.testable, strict=True)
            if ok
        }
        contrast = _mean_difference(weights, higher, lower)
    else:
        contrast = _level_difference(condition_grid(design), factor, higher, lower)
    return Question(fit_comparison(design), contrast[None], 1, design.fixed_order)


def _term(study: Study, outcome: str, effect: _Effect) -> Question:
    measure = study.measures[outcome]
    term = effect.factors
    if effect.moderator:
        model = moderation(study, measure, study.variable(effect.moderator), find_adjustment(study))
        design = model.design
        grid = model.grid
        term += (len(grid.axes) - 1,)
    else:
        design = comparison(study, measure, find_adjustment(study))
        grid = condition_grid(design)
    tested = term_contrasts(grid, term)
    if not len(tested.contrasts):
        raise Unsupported(
            f"Its term cannot be estimated: some combinations of levels have too few answers. {_NAME_CONDITIONS}"
        )
    return Question(fit_comparison(design), tested.contrasts, 0, design.fixed_order, term=tested)


def ask(study: Study, name: str, hypothesis: spec.Hypothesis) -> Question:
    """Fit the model for a hypothesis about a measure or a choice. Raises Unsupported if it has no test."""
    check_question(study, name, hypothesis)
    owner = f"The hypothesis {quote(name)}"
    outcome = str(hypothesis.measure)
    if outcome in study.measures:
        check_conditions(study)
        study = study_for(study, study.measures[outcome])
    if hypothesis.effect:
        return _term(study, outcome, _effect(study, owner, hypothesis.effect))
    higher, lower = (_sides(study, owner, outcome, names) for names in (hypothesis.higher, hypothesis.lower))
    return _directed(study, outcome, higher, lower)
