"""The power curve: simulate studies of several sizes, and find the size at which it reaches its target."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from analysis.aliases import Progress
from analysis.errors import InputError, Unsupported
from analysis.parallel import run_all
from analysis.planning.scenarios import Scenario
from analysis.planning.targets import Outcome
from analysis.stats.estimators.multiplicity import ALPHA

FEWEST_PEOPLE = 5
_SEARCH_SIZES = [10 * 2**n for n in range(11)]  # tried with a few runs each, to place the curve
_SEARCH_RUNS = 40
_AROUND = np.array([0.25, 0.4, 0.55, 0.75, 1, 1.35])  # the curve's sizes, as multiples of the first that sufficed
_RUNS_PER_TASK = 100
_MOST_RATINGS_IN_SEARCH = 45_000
_FAILED = Outcome(np.nan, np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class Runs:
    """The outcomes of simulated studies, a row each. A fit that failed leaves NaN."""

    planned: pd.DataFrame  # at the effect that is planned on
    observed: pd.DataFrame  # at a pilot's own effect; without a pilot, the same


def _simulate(scenario: Scenario, people: int, seed: int, runs: range) -> Runs:
    """Simulate and test studies of one size. Each has its own seed, so that the number of processes changes nothing."""
    planned = []
    observed = []
    for run in runs:
        study = scenario.simulate(people, np.random.default_rng([seed, people, run]))
        try:
            assessed = scenario.target.assess(study)
        except (Unsupported, InputError):  # a path's category, for one, may be absent from a small study
            observed.append(_FAILED)
            planned.append(_FAILED)
            continue
        outcome = assessed.outcome({})
        observed.append(outcome)
        planned.append(assessed.outcome(scenario.safeguard) if scenario.safeguard else outcome)
    return Runs(pd.DataFrame(planned).assign(people=people), pd.DataFrame(observed).assign(people=people))


def sizes_around_target(scenario: Scenario, target: float, seed: int) -> list[int]:
    """Choose sizes around the first that reaches the target.

    If no effect is left to plan on, the observed one decides.
    """
    example = scenario.simulate(_SEARCH_SIZES[0], np.random.default_rng(seed))
    ratings_each = len(example.person) / _SEARCH_SIZES[0]
    affordable = [size for size in _SEARCH_SIZES if size * ratings_each <= _MOST_RATINGS_IN_SEARCH]
    for size in affordable or _SEARCH_SIZES[:1]:
        runs = _simulate(scenario, size, seed, range(_SEARCH_RUNS))
        outcomes = runs.observed if scenario.no_effect_left else runs.planned
        if (outcomes["reported"] < ALPHA).mean() > target:
            break
    return np.unique(np.rint(size * _AROUND).clip(FEWEST_PEOPLE)).astype(int).tolist()


class Needed(NamedTuple):
    people: int | None
    error: float  # Monte Carlo


def needed_size(people: np.ndarray, power: np.ndarray, runs: int, target: float) -> Needed:
    """Find where the curve crosses the target, and the Monte Carlo error of that size.

    A z test's power is close to Phi(a + b sqrt(n)), so the line probit(power) = a + b sqrt(n) is fitted by weighted
    least squares. It reaches the target at n = ((probit(target) - a) / b)**2. The weights and the error of n come
    from the delta method.
    """
    unknown = Needed(None, np.nan)
    informative = (power > 0) & (power < 1)  # 0 and 1 do not say how far off the target lies
    if not power.min() < target <= power.max() or informative.sum() < 2:
        return unknown
    share = power[informative]
    probit = special.ndtri(share)
    normal_density = np.exp(-(probit**2) / 2) / np.sqrt(2 * np.pi)
    probit_error = np.sqrt(share * (1 - share) / runs) / normal_density
    design = np.column_stack([np.ones(len(share)), np.sqrt(people[informative])])
    weighted_design = design / probit_error[:, None]
    intercept, slope = np.linalg.lstsq(weighted_design, probit / probit_error)[0]

    target_probit = special.ndtri(target)
    if slope <= 0 or intercept >= target_probit:
        return unknown
    root_size = (target_probit - intercept) / slope
    size = root_size**2
    if (people[power == 1] < size).any():  # a smaller study never missed the effect, which belies the line
        return unknown
    covariance = np.linalg.pinv(weighted_design.T @ weighted_design)
    gradient = -2 * root_size / slope * np.array([1, root_size])
    return Needed(ceil(size), float(np.sqrt(gradient @ covariance @ gradient)))


def run_all_sizes(
    scenario: Scenario, sizes: Sequence[int], runs: int, seed: int, jobs: int, scheduler: str | None, progress: Progress
) -> Runs:
    """Simulate `runs` studies of each size, in tasks that several processes can share."""
    batches = [range(start, min(start + _RUNS_PER_TASK, runs)) for start in range(0, runs, _RUNS_PER_TASK)]
    tasks = [(scenario, size, seed, batch) for size in sizes for batch in batches]
    results = run_all(_simulate, tasks, min(jobs, len(tasks)), scheduler, "processes")
    planned = []
    observed = []
    for task, result in enumerate(results):
        sizes_done, batch = divmod(task, len(batches))
        if batch == 0:
            progress(f"{sizes[sizes_done]:,} people", sizes_done, len(sizes))
        planned.append(result.planned)
        observed.append(result.observed)
    return Runs(pd.concat(planned), pd.concat(observed))


def significant_shares(outcomes: pd.DataFrame) -> pd.DataFrame:
    """Give, for each size, the share of the studies in which each kind of p is significant."""
    return (outcomes.set_index("people") < ALPHA).groupby("people").mean()


def power_table(outcomes: pd.DataFrame, runs: int) -> pd.DataFrame:
    """Make the table that `Power` describes."""
    rates = significant_shares(outcomes)
    columns = {
        "power": rates["reported"],
        "mc_error": np.sqrt(rates["reported"] * (1 - rates["reported"]) / runs),
        "unadjusted": rates["unadjusted"],
        "any": rates["smallest"],
        "runs": runs,
        "failed": outcomes.set_index("people")["reported"].isna().groupby("people").sum(),
    }
    return pd.DataFrame(columns).reset_index()
