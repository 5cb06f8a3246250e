"""The studies that a power analysis simulates, and what it looks for in them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.errors import InputError, Unsupported, count, listing, nearest, quote
from analysis.planning.balance import PAPER, Plan, parse_plan
from analysis.planning.resample import ResampledPilot
from analysis.planning.stated import MOST_TRIALS, Factorial, StatedStudy, Trials, parse_factorial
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
    """How to simulate a study, and what to look for in it."""

    simulate: Callable[[int, np.random.Generator], Study]  # a study of so many people
    target: Target
    question: str  # what is to be found, in words
    safeguard: Reductions | None = None  # with a pilot, what is taken from its effects
    no_effect_left: bool = False  # whether that takes all of the target's
    notes: tuple[str, ...] = ()


def _pair(contrast: str | Sequence[str] | None, conditions: Sequence[str]) -> list[str]:
    """The two conditions that a contrast names, and by default the first two."""
    if isinstance(contrast, str):
        named: Sequence[str] = contrast.split(",")
    else:
        named = contrast or conditions[:2]
    pair = list(dict.fromkeys(name.strip() for name in named))
    for name in pair:
        if name not in conditions:
            raise InputError(f"{quote(name)} is not a condition. {nearest(name, conditions)}")
    if len(pair) != 2:
        raise InputError(f"A contrast takes two of the conditions {listing(conditions)}, as in A,B.")
    return pair


class _Sought(NamedTuple):
    """A target, with the words for it."""

    target: Target
    words: str


def _within_family(sought: _Sought, family: int | None) -> _Sought:
    """The same effect as one of so many declared hypotheses, if their number is given."""
    if family is None:
        return sought
    among = f"one of {family} hypotheses" if family > 1 else "the only hypothesis"
    return _Sought(DeclaredTarget(sought.target, family), f"{sought.words} (declared as {among})")


def _pilot_term(pilot: Study, text: str) -> tuple[int, ...]:
    names = [factor.name for factor in pilot.factors]
    if len(names) < 2:
        raise InputError("The pilot has no factorial design. Name a pair of its conditions with `contrast`.")
    parts = [part.strip() for part in text.split(":")]
    for part in parts:
        if part not in names:
            raise InputError(f"{quote(part)} is not a factor of the pilot. {nearest(part, names)}")
    return tuple(sorted({names.index(part) for part in parts}))


def _pilot_hypothesis(pilot: Study, aim: Aim) -> _Sought:
    declared = pilot.settings.hypotheses
    name = aim.hypothesis or next(iter(declared))
    if name not in declared:
        raise InputError(f"The pilot declares no hypothesis {quote(name)}. {nearest(name, declared)}")
    if aim.family:
        raise InputError("The pilot's own hypotheses are the family. Leave out `family`.")
    among = f", among {len(declared)} hypotheses" if len(declared) > 1 else ""
    return _Sought(HypothesisTarget(name), f"support for {name}{among}")


def _pilot_effect(pilot: Study, aim: Aim) -> _Sought:
    """The path, term or pair that is named. The default is the first main effect or difference on the goal."""
    if aim.path:
        return _Sought(PathTarget(aim.path), f"the path {aim.path}")
    measure = pilot.measure(aim.measure) if aim.measure else pilot.goal_measure()
    is_factorial = len(pilot.factors) > 1
    if aim.term or (is_factorial and not aim.contrast):
        term = aim.term or pilot.factors[0].name
        return _Sought(TermTarget(measure.name, _pilot_term(pilot, term)), f"the effect of {term} on {measure.name}")
    a, b = _pair(aim.contrast, pilot.conditions)
    return _Sought(PairTarget(measure.name, a, b), f"the difference between {a} and {b} on {measure.name}")


def _sought_in_pilot(pilot: Study, aim: Aim) -> _Sought:
    """If nothing is named, a pilot's first declared hypothesis comes before its goal."""
    names_an_effect = aim.contrast or aim.term or aim.path or aim.measure
    if aim.hypothesis or (pilot.settings.hypotheses and not names_an_effect):
        return _pilot_hypothesis(pilot, aim)
    return _within_family(_pilot_effect(pilot, aim), aim.family)


def _pilot_evidence(pilot: Study, sought: _Sought) -> Mapping[str, Evidence]:
    """The pilot's own estimates. It must be able to test the target, and must not speak against it."""
    try:
        assessed = sought.target.assess(pilot)
    except Unsupported as reason:
        raise InputError(f"The pilot has no test of {sought.words}. {reason}") from None
    if np.isnan(assessed.outcome({}).unadjusted):
        raise InputError(f"The pilot has too few people to test {sought.words}. State it as `effect` instead.")
    name = sought.target.name
    answer = assessed.evidence[name].answer()
    if not answer.as_predicted:
        raise InputError(
            f"In the pilot, {name} went against its prediction (by {abs(answer.estimate):.3g}), so the pilot "
            "supports no size of study. State the smallest effect that would matter as `effect` instead."
        )
    return assessed.evidence


def _safeguard_note(evidence: Evidence, share: float) -> str:
    subject = "The pilot's effect"
    if len(evidence.effect) == 1:
        subject += f" was {evidence.effect[0]:.3g}, and"
    if not share:
        return (
            f"{subject} has an {SAFEGUARD:.0%} interval that includes zero, so the pilot supports no "
            "size of study. Plan on the smallest effect that would matter instead."
        )
    return (
        f"{subject} may well be too large. So the plan rests on the limit of its {SAFEGUARD:.0%} "
        f"interval that is nearer to zero, which is {share:.0%} of it."
    )


def from_pilot(pilot: Study, aim: Aim, stimuli: int | None, trials: int | None) -> Scenario:
    """Resample a pilot, and plan on the lower limit of its effect (Perugini et al., 2014).

    A small pilot's estimate is mostly noise. Taken at face value, it promises 80% power in over a
    quarter of the cases where there is no effect at all.
    """
    if stimuli is not None and not (pilot.stimulus and 2 <= stimuli <= 10 * len(pilot.stimulus.levels)):
        raise InputError("`stimuli` takes a pilot that declares `stimulus`, and from 2 to ten times as many as it has.")
    if trials is not None and not 1 <= trials <= MOST_TRIALS:
        raise InputError(f"There must be from 1 to {MOST_TRIALS:,} trials per condition.")
    sought = _sought_in_pilot(pilot, aim)
    evidence = _pilot_evidence(pilot, sought)
    # Each effect's lower limit as a share of its estimate. It is 0 where the interval includes zero.
    shares = {name: np.nan_to_num(own.lower_share(SAFEGUARD)) for name, own in evidence.items()}

    question = f"{sought.words}, as in the pilot study {quote(pilot.title)} of {len(pilot.participants):,} people"
    if pilot.stimulus:
        question += f", with {stimuli or len(pilot.stimulus.levels):,} stimuli"
    if trials:
        question += f", with {count(trials, 'trial')} per condition"
    target = sought.target
    return Scenario(
        simulate=ResampledPilot(pilot, stimuli, trials),
        target=target,
        question=question,
        safeguard={name: (1 - shares[name]) * own.effect for name, own in evidence.items()},
        no_effect_left=not shares[target.name],
        notes=(_safeguard_note(evidence[target.name], shares[target.name]),),
    )


def _check_stated_numbers(effect: float, is_path: bool, icc: float, trials: Trials) -> None:
    if not 0 <= icc < 1:
        raise InputError("`icc`, the intraclass correlation, must be from 0 to below 1, such as 0.35.")
    if icc + trials.variance >= 1:
        raise InputError(
            "People and stimuli would hold all of a rating's variance. Lower `icc`, `slope_sd` or `stimulus_sd`."
        )
    largest = 1 if is_path else 100
    if not abs(effect) < largest:
        raise InputError(f"`effect` must lie between -{largest} and {largest}. Give it standardised, such as 0.3.")


def _design_in_words(plan: Plan | Factorial, icc: float, trials: Trials) -> str:
    if isinstance(plan, Factorial):
        words = f"in a {plan} design with an intraclass correlation of {icc:g}"
    else:
        words = (
            f"with {plan.positions} of {len(plan.conditions)} conditions each and an intraclass correlation of {icc:g}"
        )
    if trials != Trials():
        words += f", with {trials}"
    return words


def from_effect(
    effect: float, aim: Aim, choose: str | Sequence[str] | None, design: str | None, icc: float, trials: Trials
) -> Scenario:
    """Simulate a standardised difference, term or path."""
    _check_stated_numbers(effect, bool(aim.path), icc, trials)
    if (design and (choose or aim.contrast)) or (aim.term and not design):
        raise InputError("`design` goes with `term`, and `choose` with `contrast`. Use one of the two pairs.")

    plan: Plan | Factorial = parse_factorial(design) if design else parse_plan(choose or PAPER)
    means = np.zeros(len(plan.conditions))
    slope = 0.0
    if aim.path:
        slope = effect
        sought = _Sought(PathTarget("y ~ x"), f"a standardised path of {effect:g}")
    elif isinstance(plan, Factorial):
        term_name = aim.term or "A"
        term = plan.term(term_name)
        means = plan.means(term, effect)
        kind = "a main effect" if len(term) == 1 else "an interaction"
        sought = _Sought(TermTarget("y", term), f"{kind} ({term_name}) of {effect:g} SD")
    else:
        a, b = _pair(aim.contrast, plan.conditions)
        means[plan.conditions.index(a)] = effect / 2
        means[plan.conditions.index(b)] = -effect / 2
        sought = _Sought(PairTarget("y", a, b), f"a difference of {effect:g} SD between {a} and {b}")
    sought = _within_family(sought, aim.family)
    return Scenario(
        simulate=StatedStudy(plan, icc, trials, means, slope),
        target=sought.target,
        question=f"{sought.words}, {_design_in_words(plan, icc, trials)}",
    )
