"""Simulated studies with a stated standardised effect: normal answers with an SD of 1, in a balanced design.

A stated effect is on the answers as they are given, so nothing is lost to rounding.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from math import prod
from string import ascii_uppercase

import numpy as np

from analysis.errors import InputError, quote
from analysis.planning.balance import Plan, allocate
from analysis.planning.simulate import as_study, numbered_stimuli
from analysis.stats.model.grid import Term
from analysis.study.model import Scale, Study

MOST_TRIALS = 1000
_MOST_CELLS = 64
_MOST_STIMULI = 5000
_USUAL_SD = 0.3  # of people's tastes and of stimuli, where they matter and are not given
_FACTOR = re.compile(r"\s*(?P<levels>\d{1,2})\s*\(?(?P<kind>between|within)\)?\s*")


@dataclass(frozen=True)
class Factorial:
    """Factors called A, B, ..., with levels called a1, a2, ..."""

    levels: tuple[int, ...]
    within: tuple[bool, ...]

    @property
    def cells(self) -> np.ndarray:
        """A row for each condition, with its level of each factor."""
        return np.array(list(product(*map(range, self.levels))))

    @property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """For each factor, the name of each condition's level."""
        labels = {}
        for name, levels in zip(ascii_uppercase, self.cells.T, strict=False):
            labels[name] = tuple(f"{name.lower()}{level + 1}" for level in levels)
        return labels

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(" / ".join(parts) for parts in zip(*self.labels.values(), strict=True))

    def __str__(self) -> str:
        kinds = ["within" if within else "between" for within in self.within]
        return " × ".join(f"{levels} ({kind})" for levels, kind in zip(self.levels, kinds, strict=True))

    def term(self, text: str) -> Term:
        """The numbers of the factors in a term such as "A:B"."""
        names = list(self.labels)
        parts = [part.strip().upper() for part in text.split(":")]
        if not set(parts) <= set(names):
            raise InputError(
                f"{quote(text)} is no term of this design. Its factors are {', '.join(names)}, as in A or A:B."
            )
        return tuple(sorted({names.index(part) for part in parts}))

    def means(self, term: Term, effect: float) -> np.ndarray:
        """Each condition's mean, given a difference between the first two levels or a difference of such differences.

        Those levels are coded +1/2 and -1/2, and any others 0. A mean is the effect times the product of its codes.
        """
        codes = np.select([self.cells == 0, self.cells == 1], [0.5, -0.5], 0.0)
        return effect * codes[:, list(term)].prod(axis=1)


def parse_factorial(text: str) -> Factorial:
    """Read a design as in "2 between x 3 within"."""
    parts = re.split("[x×*]", text.lower())
    factors = [factor for factor in map(_FACTOR.fullmatch, parts) if factor]
    levels = tuple(int(factor["levels"]) for factor in factors)
    if len(factors) < len(parts) or len(levels) < 2 or min(levels) < 2 or prod(levels) > _MOST_CELLS:
        raise InputError(
            f'{quote(text)} is not a factorial design. Write it as in "2 between x 3 within", with two or more '
            f"factors and at most {_MOST_CELLS} cells."
        )
    return Factorial(levels, tuple(factor["kind"] == "within" for factor in factors))


@lru_cache(maxsize=4)
def _assignment(design: Plan | Factorial, people: int) -> np.ndarray:
    """Each person's conditions, in rising order. Every simulated study of one size has the same assignment."""
    if isinstance(design, Plan):
        return np.sort(allocate(people, design, np.random.default_rng(0)))
    # The conditions that agree on every factor between people form a group. People join the groups in turn.
    is_between = ~np.array(design.within)
    groups: dict[tuple[int, ...], list[int]] = {}
    for condition, levels in enumerate(design.cells):
        groups.setdefault(tuple(levels[is_between]), []).append(condition)
    conditions_of_group = np.array(list(groups.values()))
    return conditions_of_group[np.arange(people) % len(groups)]


@dataclass(frozen=True)
class Trials:
    """How often, and on which stimuli, a person rates each of their conditions."""

    trials: int = 1
    stimuli: int = 0  # in each condition
    nested: bool = False  # whether each condition has stimuli of its own
    slope_sd: float = 0.0  # of people's tastes for a condition
    stimulus_sd: float = 0.0  # of the stimuli, and where they are crossed also of their fit to a condition

    @property
    def variance(self) -> float:
        """The part of a rating's variance that is due to tastes and stimuli."""
        stimulus_effects = 1 if self.nested else 2
        return self.slope_sd**2 + self.stimulus_sd**2 * stimulus_effects

    def __str__(self) -> str:
        words = f"{self.trials} trials per condition" if self.trials > 1 else "one trial per condition"
        if self.stimuli:
            kind = "stimuli of each condition's own" if self.nested else "shared stimuli"
            words += f", on {self.stimuli} {kind} with an SD of {self.stimulus_sd:g}"
        if self.slope_sd:
            words += f", and an SD of {self.slope_sd:g} in people's tastes"
        return words


def make_trials(
    trials: int | None, stimuli: int | None, nested: bool, slope_sd: float | None, stimulus_sd: float | None
) -> Trials:
    """Fill in the defaults: everyone rates every stimulus, and tastes and stimuli differ as they usually do."""
    if stimuli is None and (nested or stimulus_sd is not None):
        raise InputError("`nested` and `stimulus_sd` go with `stimuli`. Give their number, or leave those out.")
    if stimuli is not None and not 2 <= stimuli <= _MOST_STIMULI:
        raise InputError(f"There must be from 2 to {_MOST_STIMULI:,} stimuli.")
    if trials is None:
        trials = stimuli or 1
    if not 1 <= trials <= MOST_TRIALS or (stimuli and trials > stimuli):
        raise InputError(f"There must be from 1 to {MOST_TRIALS:,} trials per condition, and no more than the stimuli.")
    if slope_sd is None:
        slope_sd = _USUAL_SD if trials > 1 else 0.0
    if stimulus_sd is None:
        stimulus_sd = _USUAL_SD if stimuli else 0.0
    if not (slope_sd >= 0 and stimulus_sd >= 0):
        raise InputError("`slope_sd` and `stimulus_sd` must be 0 or more.")
    return Trials(trials, stimuli or 0, nested, slope_sd, stimulus_sd)


@dataclass(frozen=True, eq=False)
class StatedStudy:
    """A simulator of the measures x and y, with y = means[condition] + slope x + sqrt(1 - slope**2) e.

    x and e are independent, and each has an SD of 1. So `slope` is the standardised path from x to y.
    """

    design: Plan | Factorial
    icc: float
    trials: Trials
    means: np.ndarray
    slope: float = 0.0

    def _stimuli(self, cells: int, rng: np.random.Generator) -> np.ndarray:
        """For each person's condition, a random choice from its stimuli."""
        available = max(self.trials.stimuli, self.trials.trials)
        shuffled = rng.random((cells, available)).argsort(axis=1)
        return shuffled[:, : self.trials.trials].ravel()

    def _standard(
        self, person: np.ndarray, condition: np.ndarray, stimulus: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw a variable with an SD of 1, as a sum of independent normal effects (Westfall et al., 2014).

        person                 variance icc
        person x condition     slope_sd**2
        stimulus x condition   stimulus_sd**2
        stimulus               stimulus_sd**2, if the conditions share their stimuli
        residual               the rest
        """
        trials = self.trials
        people = person[-1] + 1
        conditions = len(self.means)
        values = rng.normal(0, np.sqrt(self.icc), people)[person]
        values += rng.normal(0, np.sqrt(1 - self.icc - trials.variance), len(person))
        if trials.slope_sd:
            values += rng.normal(0, trials.slope_sd, (people, conditions))[person, condition]
        if trials.stimuli:
            values += rng.normal(0, trials.stimulus_sd, (trials.stimuli, conditions))[stimulus, condition]
        if trials.stimuli and not trials.nested:
            values += rng.normal(0, trials.stimulus_sd, trials.stimuli)[stimulus]
        return values

    def __call__(self, people: int, rng: np.random.Generator) -> Study:
        assigned = _assignment(self.design, people)
        seen = np.repeat(assigned, self.trials.trials, axis=1)
        person = np.repeat(np.arange(people), seen.shape[1])
        condition = seen.ravel()
        stimulus = self._stimuli(assigned.size, rng)
        x = self._standard(person, condition, stimulus, rng)
        noise = self._standard(person, condition, stimulus, rng)
        y = self.means[condition] + self.slope * x + np.sqrt(1 - self.slope**2) * noise
        study = as_study(seen, self.design.conditions, {"x": x, "y": y}, Scale(-9, 9))
        if isinstance(self.design, Factorial):
            study = replace(study, factor_labels=self.design.labels)
        if self.trials.stimuli:
            if self.trials.nested:  # each condition's stimuli get numbers of their own
                stimulus = stimulus + self.trials.stimuli * condition
            study = replace(study, stimulus=numbered_stimuli(stimulus))
        return study
