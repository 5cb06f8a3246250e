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
from analysis.planning.assign import Plan, allocate
from analysis.planning.simulate import as_study
from analysis.stats.model.grid import Term
from analysis.study.model import Scale, Study, Variable

_MOST_CELLS = 64
_MOST_TRIALS = 1000
_MOST_STIMULI = 5000
_USUAL_SD = 0.3  # of people's tastes and of stimuli, where they matter and are not given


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
        return {
            name: tuple(f"{name.lower()}{level + 1}" for level in own)
            for name, own in zip(ascii_uppercase, self.cells.T, strict=False)
        }

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(" / ".join(parts) for parts in zip(*self.labels.values(), strict=True))

    def __str__(self) -> str:
        parts = zip(self.levels, self.within, strict=True)
        return " × ".join(f"{levels} ({'within' if within else 'between'})" for levels, within in parts)

    def term(self, text: str) -> Term:
        names = list(self.labels)
        parts = [part.strip().upper() for part in text.split(":")]
        if not set(parts) <= set(names):
            raise InputError(
                f"{quote(text)} is no term of this design. Its factors are {', '.join(names)}, as in A or A:B."
            )
        return tuple(sorted({names.index(part) for part in parts}))

    def means(self, term: Term, effect: float) -> np.ndarray:
        """The effect is the difference between the first two levels, or the difference of such differences."""
        signs = np.select([self.cells == 0, self.cells == 1], [0.5, -0.5], 0.0)
        return effect * signs[:, list(term)].prod(axis=1)


def parse_factorial(text: str) -> Factorial:
    """Read a design as in "2 between x 3 within"."""
    parts = [
        re.fullmatch(r"\s*(\d{1,2})\s*\(?(between|within)\)?\s*", part) for part in re.split("[x×*]", text.lower())
    ]
    levels = tuple(int(part[1]) if part else 0 for part in parts)
    if len(levels) < 2 or min(levels) < 2 or prod(levels) > _MOST_CELLS:
        raise InputError(
            f'{quote(text)} is not a factorial design. Write it as in "2 between x 3 within", with two or more '
            f"factors and at most {_MOST_CELLS} cells."
        )
    return Factorial(levels, tuple(part[2] == "within" for part in parts if part))


@lru_cache(maxsize=4)
def _assignment(design: Plan | Factorial, people: int) -> np.ndarray:
    """Each person's conditions, in rising order."""
    if isinstance(design, Plan):
        return np.sort(allocate(people, design, np.random.default_rng(0)))
    between = design.cells[:, ~np.array(design.within)]
    _, group = np.unique(np.column_stack([np.zeros(len(between)), between]), axis=0, return_inverse=True)
    conditions_of_group = np.array([np.flatnonzero(group == own) for own in range(group.max() + 1)])
    return conditions_of_group[np.arange(people) % len(conditions_of_group)]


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
        return self.slope_sd**2 + self.stimulus_sd**2 * (1 if self.nested else 2)

    def __str__(self) -> str:
        words = f"{self.trials} trials per condition" if self.trials > 1 else "one trial per condition"
        if self.stimuli:
            which = (
                f"{self.stimuli} stimuli of each condition's own" if self.nested else f"{self.stimuli} shared stimuli"
            )
            words += f", on {which} with an SD of {self.stimulus_sd:g}"
        return f"{words}, and an SD of {self.slope_sd:g} in people's tastes" if self.slope_sd else words


def make_trials(
    trials: int | None, stimuli: int | None, nested: bool, slope_sd: float | None, stimulus_sd: float | None
) -> Trials:
    """Fill in the defaults: everyone rates every stimulus, and tastes and stimuli differ as they usually do."""
    if stimuli is None and (nested or stimulus_sd is not None):
        raise InputError("--nested and --stimulus-sd go with --stimuli. Give their number, or leave those out.")
    if stimuli is not None and not 2 <= stimuli <= _MOST_STIMULI:
        raise InputError(f"There must be from 2 to {_MOST_STIMULI:,} stimuli.")
    each = (stimuli or 1) if trials is None else trials
    if not 1 <= each <= min(stimuli or _MOST_TRIALS, _MOST_TRIALS):
        raise InputError(
            f"There must be from 1 to {_MOST_TRIALS:,} trials per condition, and no more than the stimuli."
        )
    if slope_sd is None:
        slope_sd = _USUAL_SD if each > 1 else 0.0
    if stimulus_sd is None:
        stimulus_sd = _USUAL_SD if stimuli else 0.0
    if not (slope_sd >= 0 and stimulus_sd >= 0):
        raise InputError("--slope-sd and --stimulus-sd must be 0 or more.")
    return Trials(each, stimuli or 0, nested, slope_sd, stimulus_sd)


@dataclass(frozen=True, eq=False)
class StatedStudy:
    """Simulates the measures x and y. The conditions' means are y's, and `slope` is its standardised path from x."""

    design: Plan | Factorial
    icc: float
    trials: Trials
    means: np.ndarray
    slope: float = 0.0

    def _stimuli(self, cells: int, rng: np.random.Generator) -> np.ndarray:
        """For each person's condition, a random choice from its stimuli."""
        return (
            rng.random((cells, max(self.trials.stimuli, self.trials.trials)))
            .argsort(axis=1)[:, : self.trials.trials]
            .ravel()
        )

    def _standard(
        self, person: np.ndarray, condition: np.ndarray, stimulus: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """A variable with an SD of 1, made of the effects of people, stimuli and chance."""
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
            codes = stimulus + self.trials.stimuli * condition if self.trials.nested else stimulus
            study = replace(study, stimulus=Variable("stimulus", codes.astype(float), levels=("",) * (codes.max() + 1)))
        return study
