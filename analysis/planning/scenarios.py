"""The studies that a power analysis simulates: with a stated effect, or like a pilot study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from analysis.errors import InputError, Unsupported, listing, nearest, quote
from analysis.planning.assign import Plan, allocate, parse_plan
from analysis.planning.simulate import as_study, latent_answers, resampled
from analysis.planning.targets import PairTarget, PathTarget, Target
from analysis.study.model import Scale, Study

SAFEGUARD = 0.8  # a pilot's effect is planned on at the lower limit of an interval with this level


@dataclass(frozen=True)
class Scenario:
    simulate: Callable[[int, np.random.Generator], Study]  # a study of so many people
    target: Target
    question: str  # what is to be found, in words
    # The simulated effect is tested less each of these. The first is planned on, and the last is 0.
    reductions: tuple[float, ...] = (0.0,)
    no_effect_left: bool = False  # whether the first takes all of the effect
    notes: tuple[str, ...] = ()


def _pair(contrast: str | Sequence[str] | None, conditions: Sequence[str]) -> list[str]:
    named = contrast.split(",") if isinstance(contrast, str) else contrast or conditions[:2]
    pair = list(dict.fromkeys(name.strip() for name in named))
    for name in pair:
        if name not in conditions:
            raise InputError(f"{quote(name)} is not a condition. {nearest(name, conditions)}")
    if len(pair) != 2:
        raise InputError(f"A contrast takes two of the conditions {listing(conditions)}, as in A,B.")
    return pair


def from_pilot(pilot: Study, contrast: str | Sequence[str] | None, measure: str | None, path: str | None) -> Scenario:
    """Resample a pilot's people, and plan on the lower limit of its effect (Perugini et al., 2014).

    A small pilot's estimate is mostly noise. Taken at face value, it promises 80% power in over a
    quarter of the cases where there is no effect at all.
    """
    target: Target
    if path:
        outcome, _, cause = path.partition("~")
        target = PathTarget(outcome.strip(), cause.strip())
        effect = f"the path {path}"
    else:
        a, b = _pair(contrast, pilot.conditions)
        target = PairTarget(pilot.measure(measure or pilot.goal).name, a, b)
        effect = f"the difference between {a} and {b} on {target.measure}"
    try:
        observed = target.estimate(pilot)
    except Unsupported:
        if path:
            raise InputError(
                f'The pilot\'s model has no test of {quote(path)}. Name one of its paths, as in "y ~ x".'
            ) from None
        raise
    if np.isnan(target.test(pilot, [0.0])[0].unadjusted):
        raise InputError(f"The pilot has too few people to test {effect}. State the effect with --effect instead.")

    estimate = float(observed.estimate[0])
    interval = observed.interval(SAFEGUARD)
    limit = float(np.clip(0, interval.low[0], interval.high[0]))  # the value of the interval nearest to zero
    note = (
        f"The pilot's effect was {estimate:.3g}, with an {SAFEGUARD:.0%} interval from {interval.low[0]:.3g} to "
        f"{interval.high[0]:.3g}. "
    )
    if limit:
        note += f"An estimate is often too large, so the plan rests on the limit nearer to zero, {limit:.3g}."
    else:
        note += (
            "That includes zero, so the pilot supports no size of study. Plan on the smallest effect that would "
            "matter instead, with --effect."
        )
    return Scenario(
        simulate=partial(resampled, pilot),
        target=target,
        question=f"{effect}, as in the pilot study {quote(pilot.title)} of {len(pilot.participants):,} people",
        reductions=(estimate - limit, 0.0),
        no_effect_left=not limit,
        notes=(note,),
    )


@lru_cache(maxsize=4)
def _assignment(plan: Plan, people: int) -> np.ndarray:
    return np.sort(allocate(people, plan, np.random.default_rng(0)))


def _normal_study(
    plan: Plan, icc: float, means: np.ndarray, slope: float, people: int, rng: np.random.Generator
) -> Study:
    """Normal answers with an SD of 1. A stated effect is on the answers as given, so nothing is lost to rounding."""
    seen = _assignment(plan, people)
    person = np.repeat(np.arange(people), seen.shape[1])
    x, y = latent_answers(person, np.array([[1, slope], [slope, 1]]), icc, rng).T
    return as_study(seen, plan.conditions, {"x": x, "y": y + means[seen.ravel()]}, Scale(-9, 9))


def from_effect(
    effect: float, choose: str | Sequence[str], icc: float, contrast: str | Sequence[str] | None, path: str | None
) -> Scenario:
    """Simulate a standardised difference or path in a balanced assignment."""
    if not 0 <= icc < 1:
        raise InputError("The intraclass correlation must be from 0 to below 1, as in --icc 0.35.")
    largest = 1 if path else 100
    if not abs(effect) < largest:
        raise InputError(
            f"This effect must lie between -{largest} and {largest}. Give it standardised, as in --effect 0.3."
        )
    plan = parse_plan(choose)
    seen = sum(chosen for chosen, _ in plan.groups)
    design = f"with {seen} of {len(plan.conditions)} conditions each and an intraclass correlation of {icc:g}"
    means = np.zeros(len(plan.conditions))
    if path:
        simulate = partial(_normal_study, plan, icc, means, effect)
        return Scenario(simulate, PathTarget("y", "x"), f"a standardised path of {effect:g}, {design}")
    a, b = _pair(contrast, plan.conditions)
    means[plan.conditions.index(a)] = effect / 2
    means[plan.conditions.index(b)] = -effect / 2
    question = f"a difference of {effect:g} SD between {a} and {b}, {design}"
    return Scenario(partial(_normal_study, plan, icc, means, 0.0), PairTarget("y", a, b), question)
