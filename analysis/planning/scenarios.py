"""The studies that a power analysis simulates, and what it looks for in them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError, Unsupported, count, listing, nearest, quote
from analysis.planning.assign import PAPER, Plan, parse_plan
from analysis.planning.resample import ResampledPilot
from analysis.planning.stated import Factorial, StatedStudy, Trials, parse_factorial
from analysis.planning.targets import (
    DeclaredTarget,
    HypothesisTarget,
    PairTarget,
    PathTarget,
    Reductions,
    Target,
    TermTarget,
)
from analysis.stats.analyses.hypotheses import Evidence
from analysis.study.model import Study

SAFEGUARD = 0.8  # a pilot's effect is planned on at the lower limit of an interval with this level


@dataclass(frozen=True)
class Aim:
    """What the user wants to find. At most one of contrast, term, path and hypothesis is given."""

    contrast: str | Sequence[str] | None
    term: str | None
    path: str | None
    hypothesis: str | None
    measure: str | None
    family: int | None  # the number of hypotheses among which it will be declared


@dataclass(frozen=True)
class Scenario:
    simulate: Callable[[int, np.random.Generator], Study]  # a study of so many people
    target: Target
    question: str  # what is to be found, in words
    safeguard: Reductions | None = None  # with a pilot, what is taken from its effects
    no_effect_left: bool = False  # whether that takes all of the target's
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


def _declared(target: Target, effect: str, family: int | None) -> tuple[Target, str]:
    if family is None:
        return target, effect
    among = f"one of {family} hypotheses" if family > 1 else "the only hypothesis"
    return DeclaredTarget(target, family), f"{effect} (declared as {among})"


def _pilot_term(pilot: Study, text: str) -> tuple[int, ...]:
    names = [factor.name for factor in pilot.factors]
    if len(names) < 2:
        raise InputError("The pilot has no factorial design. Name a pair of its conditions with --contrast.")
    parts = [part.strip() for part in text.split(":")]
    for part in parts:
        if part not in names:
            raise InputError(f"{quote(part)} is not a factor of the pilot. {nearest(part, names)}")
    return tuple(sorted({names.index(part) for part in parts}))


def _pilot_target(pilot: Study, aim: Aim) -> tuple[Target, str]:
    """By default the first declared hypothesis, and else the first difference or main effect on the goal."""
    declared = pilot.settings.hypotheses
    if aim.hypothesis or (declared and not (aim.contrast or aim.term or aim.path or aim.measure)):
        name = aim.hypothesis or next(iter(declared))
        if name not in declared:
            raise InputError(f"The pilot declares no hypothesis {quote(name)}. {nearest(name, declared)}")
        if aim.family:
            raise InputError("The pilot's own hypotheses are the family. Leave out --family.")
        among = f", among {len(declared)} hypotheses" if len(declared) > 1 else ""
        return HypothesisTarget(name), f"support for {name}{among}"
    if aim.path:
        return _declared(PathTarget(aim.path), f"the path {aim.path}", aim.family)
    measure = (pilot.measure(aim.measure) if aim.measure else pilot.goal_measure()).name
    if aim.term or (len(pilot.factors) > 1 and not aim.contrast):
        term = aim.term or pilot.factors[0].name
        return _declared(
            TermTarget(measure, _pilot_term(pilot, term)), f"the effect of {term} on {measure}", aim.family
        )
    a, b = _pair(aim.contrast, pilot.conditions)
    return _declared(PairTarget(measure, a, b), f"the difference between {a} and {b} on {measure}", aim.family)


def _safeguard_note(evidence: Evidence, share: float) -> str:
    size = f" was {evidence.effect[0]:.3g}, and" if len(evidence.effect) == 1 else ""
    if not share:
        return (
            f"The pilot's effect{size} has an {SAFEGUARD:.0%} interval that includes zero, so the pilot supports no "
            "size of study. Plan on the smallest effect that would matter instead, with --effect."
        )
    return (
        f"The pilot's effect{size} may well be too large. So the plan rests on the limit of its {SAFEGUARD:.0%} "
        f"interval that is nearer to zero, which is {share:.0%} of it."
    )


def from_pilot(pilot: Study, aim: Aim, stimuli: int | None, trials: int | None) -> Scenario:
    """Resample a pilot, and plan on the lower limit of its effect (Perugini et al., 2014).

    A small pilot's estimate is mostly noise. Taken at face value, it promises 80% power in over a
    quarter of the cases where there is no effect at all.
    """
    if stimuli is not None and not (pilot.stimulus and 2 <= stimuli <= 10 * len(pilot.stimulus.levels)):
        raise InputError("--stimuli takes a pilot that declares `stimulus`, and from 2 to ten times as many as it has.")
    if trials is not None and not 1 <= trials <= 1000:
        raise InputError("There must be from 1 to 1,000 trials per condition.")
    target, effect = _pilot_target(pilot, aim)
    try:
        assessed = target.assess(pilot)
    except Unsupported as reason:
        raise InputError(f"The pilot has no test of {effect}. {reason}") from None
    if np.isnan(assessed.outcome({}).unadjusted):
        raise InputError(f"The pilot has too few people to test {effect}. State the effect with --effect instead.")
    answer = assessed.evidence[target.name].answer()
    if not answer.as_predicted:
        raise InputError(
            f"In the pilot, {target.name} went against its prediction (by {abs(answer.estimate):.3g}), so the pilot "
            "supports no size of study. State the smallest effect that would matter with --effect instead."
        )

    shares = {name: np.nan_to_num(own.lower_share(SAFEGUARD)) for name, own in assessed.evidence.items()}
    question = f"{effect}, as in the pilot study {quote(pilot.title)} of {len(pilot.participants):,} people"
    if pilot.stimulus:
        question += f", with {stimuli or len(pilot.stimulus.levels):,} stimuli"
    if trials:
        question += f", with {count(trials, 'trial')} per condition"
    return Scenario(
        simulate=ResampledPilot(pilot, stimuli, trials),
        target=target,
        question=question,
        safeguard={name: (1 - shares[name]) * own.effect for name, own in assessed.evidence.items()},
        no_effect_left=not shares[target.name],
        notes=(_safeguard_note(assessed.evidence[target.name], shares[target.name]),),
    )


def from_effect(
    effect: float, aim: Aim, choose: str | Sequence[str] | None, design: str | None, icc: float, trials: Trials
) -> Scenario:
    """Simulate a standardised difference, term or path."""
    if not 0 <= icc < 1:
        raise InputError("The intraclass correlation must be from 0 to below 1, as in --icc 0.35.")
    if icc + trials.variance >= 1:
        raise InputError("People and stimuli would hold all of a rating's variance. Lower --icc or the SDs.")
    largest = 1 if aim.path else 100
    if not abs(effect) < largest:
        raise InputError(
            f"This effect must lie between -{largest} and {largest}. Give it standardised, as in --effect 0.3."
        )
    if (design and (choose or aim.contrast)) or (aim.term and not design):
        raise InputError("--design goes with --term, and --choose with --contrast. Use one of the two pairs.")

    plan: Plan | Factorial = parse_factorial(design) if design else parse_plan(choose or PAPER)
    means = np.zeros(len(plan.conditions))
    target: Target
    if aim.path:
        target = PathTarget("y ~ x")
        words = f"a standardised path of {effect:g}"
    elif isinstance(plan, Factorial):
        term = plan.term(aim.term or "A")
        means = plan.means(term, effect)
        target = TermTarget("y", term)
        words = f"{'a main effect' if len(term) == 1 else 'an interaction'} ({aim.term or 'A'}) of {effect:g} SD"
    else:
        a, b = _pair(aim.contrast, plan.conditions)
        means[[plan.conditions.index(a), plan.conditions.index(b)]] = [effect / 2, -effect / 2]
        target = PairTarget("y", a, b)
        words = f"a difference of {effect:g} SD between {a} and {b}"
    target, words = _declared(target, words, aim.family)

    if isinstance(plan, Factorial):
        setting = f"in a {plan} design with an intraclass correlation of {icc:g}"
    else:
        seen = sum(chosen for chosen, _ in plan.groups)
        setting = f"with {seen} of {len(plan.conditions)} conditions each and an intraclass correlation of {icc:g}"
    if trials != Trials():
        setting += f", with {trials}"
    return Scenario(StatedStudy(plan, icc, trials, means, effect if aim.path else 0.0), target, f"{words}, {setting}")
