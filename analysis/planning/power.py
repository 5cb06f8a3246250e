"""How many people a study needs, by simulating it and running the report's own test."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from analysis.errors import InputError, Unsupported
from analysis.parallel import cores, run_all
from analysis.planning.assign import PAPER
from analysis.planning.scenarios import Scenario, from_effect, from_pilot
from analysis.planning.targets import Outcome
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.result import Result
from analysis.study.model import Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

MOST_PEOPLE = 100_000
_SEARCH_SIZES = [10 * 2**n for n in range(11)]  # tried with a few runs each, to place the curve
_SEARCH_RUNS = 40
_AROUND = np.array([0.25, 0.4, 0.55, 0.75, 1, 1.35])  # the curve's sizes, as multiples of the first that sufficed
_RUNS_PER_TASK = 100

Progress = Callable[[str, int, int], None]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Power(Result):
    """The power at each size.

    Attributes
    ----------
    table : DataFrame
        people, power, mc_error, unadjusted, any, runs, failed. `power` is by the test of the report.
        `unadjusted` serves if this one test was chosen in advance. `any` is the chance of any significant
        pair or path. A fit that failed counts as no finding. With a pilot, these are for the lower limit
        of its effect, and `power_observed` is for the effect as it was observed.
    needed : int or None
        The number of people who reach the target, or None where the curve does not cross it.
    needed_error : float
        Its Monte Carlo error.
    needed_observed : int or None
        With a pilot, the number that its observed effect would need.
    """

    question: str
    target: float
    needed: int | None
    needed_error: float
    needed_observed: int | None
    response_rate: float
    seed: int

    @property
    def invite(self) -> int | None:
        """How many to invite, at the response rate."""
        return self.needed and ceil(round(self.needed / self.response_rate, 6))  # 21 / 0.35 is above 60 in floats

    def plot(self) -> Figure:
        from analysis.figures.power import curve

        return curve(self.table, self.target, self.needed)


def _simulate(scenario: Scenario, people: int, seed: int, runs: range) -> np.ndarray:
    """The p values, as runs by the scenario's reductions by the fields of Outcome. A failed fit leaves NaN."""
    p = np.full((len(runs), len(scenario.reductions), len(Outcome._fields)), np.nan)
    for index, run in enumerate(runs):
        study = scenario.simulate(people, np.random.default_rng([seed, people, run]))
        with suppress(Unsupported):
            p[index] = scenario.target.test(study, scenario.reductions)
    return p


def _sizes_around_target(scenario: Scenario, target: float, seed: int) -> list[int]:
    """Sizes around the first that reaches the target. If no effect is left to plan on, the observed one decides."""
    effect = -1 if scenario.no_effect_left else 0
    enough = _SEARCH_SIZES[-1]
    for size in _SEARCH_SIZES:
        reported = _simulate(scenario, size, seed, range(_SEARCH_RUNS))[:, effect, 0]
        if np.mean(reported < ALPHA) > target:
            enough = size
            break
    return np.unique(np.rint(enough * _AROUND).clip(5)).astype(int).tolist()


class _Needed(NamedTuple):
    people: int | None
    error: float  # Monte Carlo


def _needed(people: np.ndarray, power: np.ndarray, runs: int, target: float) -> _Needed:
    """Where the curve crosses the target, from the weighted line probit(power) = a + b sqrt(people)."""
    unknown = _Needed(None, np.nan)
    informative = (power > 0) & (power < 1)  # 0 and 1 do not say how far off the target lies
    if not power.min() < target <= power.max() or informative.sum() < 2:
        return unknown
    share = power[informative]
    z = special.ndtri(share)
    z_error = np.sqrt(share * (1 - share) / runs) / (np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))  # the delta method
    x = np.column_stack([np.ones(len(z)), np.sqrt(people[informative])]) / z_error[:, None]
    intercept, slope = np.linalg.lstsq(x, z / z_error)[0]
    if slope <= 0 or intercept >= special.ndtri(target):
        return unknown
    root = (special.ndtri(target) - intercept) / slope
    if (people[power == 1] < root**2).any():
        return unknown
    gradient = 2 * root / slope * np.array([1, root])
    return _Needed(ceil(root**2), float(np.sqrt(gradient @ np.linalg.pinv(x.T @ x) @ gradient)))


def _run_all_sizes(
    scenario: Scenario, sizes: Sequence[int], runs: int, seed: int, jobs: int, scheduler: str | None, progress: Progress
) -> np.ndarray:
    """What `_simulate` gives, for each size."""
    batches = [range(runs)[start : start + _RUNS_PER_TASK] for start in range(0, runs, _RUNS_PER_TASK)]
    tasks = [(scenario, size, seed, batch) for size in sizes for batch in batches]
    results = []
    for number, p in enumerate(run_all(_simulate, tasks, min(jobs, len(tasks)), scheduler, "processes")):
        done, batch = divmod(number, len(batches))
        if batch == 0:
            progress(f"{sizes[done]:,} people", done, len(sizes))
        results.append(p)
    return np.concatenate(results).reshape(len(sizes), runs, len(scenario.reductions), -1)


def power(
    effect: float | None = None,
    *,
    pilot: Study | None = None,
    choose: str | Sequence[str] | None = None,
    icc: float | None = None,
    contrast: str | Sequence[str] | None = None,
    measure: str | None = None,
    path: str | None = None,
    people: int | Sequence[int] = (),
    runs: int = 1000,
    target: float = 0.8,
    response_rate: float = 0.14,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda step, done, total: None,
) -> Power:
    """The power to find a contrast, or with `path` a path: of a stated standardised `effect`, or as in a `pilot`.

    An effect is by default in the paper's design, with an `icc` of 0.35. A pilot's effect is planned on
    at the lower limit of its 80% interval. Without `people`, the sizes are chosen around the one that
    reaches the `target`.
    """
    sizes = sorted(set(map(int, np.atleast_1d(people))))
    if (effect is None) == (pilot is None):
        raise InputError("Give either an effect or a pilot study, as in --effect 0.3 or --pilot study.toml.")
    if pilot and (choose or icc is not None):
        raise InputError("A pilot brings its own design and correlations. Leave out --choose and --icc.")
    if (measure and not pilot) or (path and (measure or contrast)):
        raise InputError("--measure goes with a --pilot's contrast, and --path takes no contrast. Leave one out.")
    if not (runs > 0 and seed >= 0 and ALPHA < target < 1 and 0 < response_rate <= 1):
        raise InputError("Runs must be 1 or more, the target between 0.05 and 1, and the response rate from 0 to 1.")
    if not all(5 <= size <= MOST_PEOPLE for size in sizes):
        raise InputError(f"A study must have from 5 to {MOST_PEOPLE:,} people.")
    if pilot:
        scenario = from_pilot(pilot, contrast, measure, path)
    else:
        scenario = from_effect(effect or 0.0, choose or PAPER, 0.35 if icc is None else icc, contrast, path)
    if not sizes:
        progress("placing the curve", 0, 1)
        sizes = _sizes_around_target(scenario, target, seed)

    p = _run_all_sizes(scenario, sizes, runs, seed, cores(jobs), scheduler, progress)
    failed = np.isnan(p[:, :, 0, 0])
    if failed.all():
        raise InputError(f"No simulated study of up to {sizes[-1]:,} people could be tested. Try more --people.")
    rates = (p < ALPHA).mean(axis=1)
    reported, unadjusted, any_finding = rates[:, 0].T
    table = pd.DataFrame(
        {
            "people": sizes,
            "power": reported,
            "mc_error": np.sqrt(reported * (1 - reported) / runs),
            "unadjusted": unadjusted,
            "any": any_finding,
            "runs": runs,
            "failed": failed.sum(axis=1),
        }
    )
    needed = _needed(np.array(sizes), reported, runs, target)
    needed_observed = None
    if pilot:
        table["power_observed"] = rates[:, -1, 0]
        needed_observed = _needed(np.array(sizes), rates[:, -1, 0], runs, target).people
    return Power(
        table=table,
        notes=scenario.notes,
        question=scenario.question,
        target=target,
        needed=needed.people,
        needed_error=needed.error,
        needed_observed=needed_observed,
        response_rate=response_rate,
        seed=seed,
    )
