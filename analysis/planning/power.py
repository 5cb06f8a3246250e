"""How many people a study needs, by simulating it and running the product's own tests."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from analysis.errors import InputError, Unsupported, listing, nearest, quote
from analysis.parallel import cores, run_all
from analysis.planning.assign import PAPER, Plan, allocate, parse_plan
from analysis.planning.simulate import as_study, latent_answers, resampled
from analysis.stats.analyses.contrasts import tukey_tests
from analysis.stats.analyses.paths import default_model, paths
from analysis.stats.clustered import ALPHA
from analysis.stats.result import Result
from analysis.study.model import Scale, Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

MOST_PEOPLE = 100_000
_SEARCH = [10 * 2**n for n in range(11)]  # sizes tried, with a few runs each, to place the curve
_AROUND = np.array([0.25, 0.4, 0.55, 0.75, 1, 1.35])
_CHUNK = 100

Simulator = Callable[[int, np.random.Generator], Study]
Test = Callable[[Study], list[float]]  # p as the report has it, unadjusted, and the least in its family


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Power(Result):
    """`table`: people, power, mc_error, unadjusted, any, runs, failed.

    `power` is by the test of the report. `unadjusted` serves if this one test was chosen in advance. `any` is the
    chance of any significant pair or path. A fit that failed counts as no finding.
    """

    question: str
    target: float
    needed: int | None  # None where the curve does not cross the target
    needed_error: float  # its Monte Carlo error
    response_rate: float
    seed: int

    @property
    def invite(self) -> int | None:
        return self.needed and ceil(round(self.needed / self.response_rate, 6))  # 21 / 0.35 is above 60 in floats

    def plot(self) -> Figure:
        from analysis.figures.power import curve

        return curve(self.table, self.target, self.needed)


@lru_cache(maxsize=4)
def _design(plan: Plan, people: int) -> np.ndarray:
    return np.sort(allocate(people, plan, np.random.default_rng(0)))


def _stated(plan: Plan, icc: float, shifts: np.ndarray, slope: float, people: int, rng: np.random.Generator) -> Study:
    """Normal answers with an SD of 1. A stated effect is on the answers as given, so nothing is lost to rounding."""
    seen = _design(plan, people)
    person = np.repeat(np.arange(people), seen.shape[1])
    x, y = latent_answers(person, np.array([[1, slope], [slope, 1]]), icc, rng).T
    return as_study(seen, plan.conditions, {"x": x, "y": y + shifts[seen.ravel()]}, Scale(-9, 9))


def _contrast(measure: str, pair: frozenset[str], study: Study) -> list[float]:
    a, b, p, unadjusted = tukey_tests(study, study.measures[measure])
    own = [{one, other} == pair for one, other in zip(a, b, strict=True)]
    return [p[own].min(initial=1), unadjusted[own].min(initial=1), p.min()]


def _path(model: str, outcome: str, cause: str, study: Study) -> list[float]:
    table = paths(study, model, ordered=study.settings.paths.ordered).table
    own = table[(table["lhs"] == outcome) & ((table["op"] == ":=") | (table["op"] == "~") & (table["rhs"] == cause))]
    return [own["p_holm"].min(), own["p"].min(), table["p_holm"].min()]


def _runs(simulate: Simulator, test: Test, people: int, seed: int, runs: range) -> np.ndarray:
    p = np.full((len(runs), 3), np.nan)
    for row, run in zip(p, runs, strict=True):
        try:
            row[:] = test(simulate(people, np.random.default_rng([seed, people, run])))
        except Unsupported:
            continue
    return p


def _pair(contrast: str | Sequence[str] | None, conditions: Sequence[str]) -> list[str]:
    named = contrast.split(",") if isinstance(contrast, str) else contrast or conditions[:2]
    pair = list(dict.fromkeys(name.strip() for name in named))
    for name in pair:
        if name not in conditions:
            raise InputError(f"{quote(name)} is not a condition. {nearest(name, conditions)}")
    if len(pair) != 2:
        raise InputError(f"A contrast takes two of the conditions {listing(conditions)}, as in A,B.")
    return pair


def _from_pilot(
    pilot: Study, contrast: str | Sequence[str] | None, measure: str | None, path: str | None
) -> tuple[Test, str]:
    source = f"as in the pilot study {quote(pilot.title)} of {len(pilot.participants):,} people"
    if not path:
        (a, b), measure = _pair(contrast, pilot.conditions), pilot.measure(measure or pilot.goal).name
        test, question = (
            partial(_contrast, measure, frozenset([a, b])),
            f"the difference between {a} and {b} on {measure}",
        )
    else:
        model, (outcome, _, cause) = pilot.settings.paths.model or default_model(pilot), re.split("(~|$)", path)[:3]
        test, question = partial(_path, model, outcome.strip(), cause.strip()), f"the path {path}"
    if np.isnan(test(pilot)[0]):
        raise InputError(f'The pilot\'s model has no test of {quote(path)}. Name one of its paths, as in "y ~ x".')
    return test, f"{question}, {source}"


def _from_effect(
    effect: float, choose: str | Sequence[str], icc: float, contrast: str | Sequence[str] | None, path: str | None
) -> tuple[Simulator, Test, str]:
    if not 0 <= icc < 1:
        raise InputError("The intraclass correlation must be from 0 to below 1, as in --icc 0.35.")
    if not abs(effect) < (most := 1 if path else 100):
        raise InputError(f"This effect must lie between -{most} and {most}. Give it standardised, as in --effect 0.3.")
    plan = parse_plan(choose)
    seen = f"with {sum(k for k, _ in plan.groups)} of {len(plan.conditions)} conditions each"
    design = f"{seen} and an intraclass correlation of {icc:g}"
    if path:
        simulate = partial(_stated, plan, icc, np.zeros(len(plan.conditions)), effect)
        return simulate, partial(_path, "y ~ x", "y", "x"), f"a standardised path of {effect:g}, {design}"
    a, b = _pair(contrast, plan.conditions)
    shifts = np.array([effect / 2 * ((name == a) - (name == b)) for name in plan.conditions])
    question = f"a difference of {effect:g} SD between {a} and {b}, {design}"
    return partial(_stated, plan, icc, shifts, 0.0), partial(_contrast, "y", frozenset([a, b])), question


def _needed(table: pd.DataFrame, target: float) -> tuple[int | None, float]:
    """Where the curve crosses the target. The probit of power is nearly straight in the root of the sample's size."""
    crosses = table["power"].min() < target <= table["power"].max()
    ample = table["people"][table["power"] == 1].min()
    table = table[table["power"].between(0, 1, "neither")]  # 0 and 1 do not say how far off the target lies
    if not crosses or len(table) < 2:
        return None, np.nan
    power = table["power"]
    z = special.ndtri(power)
    weight = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi * power * (1 - power) / table["runs"])  # 1 / the error of z
    x = np.column_stack([np.ones(len(z)), np.sqrt(table["people"])]) * weight.to_numpy()[:, None]
    (start, slope), covariance = np.linalg.lstsq(x, z * weight)[0], np.linalg.pinv(x.T @ x)
    if slope <= 0 or start >= special.ndtri(target):
        return None, np.nan
    root = (special.ndtri(target) - start) / slope
    if root**2 > ample:
        return None, np.nan
    return ceil(root**2), float(2 * root / slope * np.sqrt(np.array([1, root]) @ covariance @ [1, root]))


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
    progress: Callable[[str, int, int], None] = lambda step, done, total: None,
) -> Power:
    """The power to find a contrast, or with `path` a path: of a stated standardised `effect`, or as in a `pilot`.

    An effect is by default in the paper's design, with an `icc` of 0.35.
    Without `people`, the sizes are chosen around the one that reaches the `target`.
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
    simulate: Simulator
    if pilot:
        simulate, (test, question) = partial(resampled, pilot), _from_pilot(pilot, contrast, measure, path)
    else:
        simulate, test, question = _from_effect(
            effect or 0.0, choose or PAPER, 0.35 if icc is None else icc, contrast, path
        )
    if not sizes:
        progress("placing the curve", 0, 1)
        enough = (
            size for size in _SEARCH if np.mean(_runs(simulate, test, size, seed, range(40))[:, 0] < ALPHA) > target
        )
        sizes = np.unique(np.rint(next(enough, _SEARCH[-1]) * _AROUND).clip(5)).astype(int).tolist()
    tasks = [
        (simulate, test, size, seed, range(runs)[start : start + _CHUNK])
        for size in sizes
        for start in range(0, runs, _CHUNK)
    ]
    found = []
    for task, p in zip(tasks, run_all(_runs, tasks, min(cores(jobs), len(tasks)), scheduler, "processes"), strict=True):
        if not task[-1].start:
            progress(f"{task[2]:,} people", sizes.index(task[2]), len(sizes))
        found.append(p)
    p = np.concatenate(found).reshape(len(sizes), runs, 3)
    if np.isnan(p[..., 0]).all():
        raise InputError(f"No simulated study of up to {sizes[-1]:,} people could be tested. Try more --people.")
    own, unadjusted, anything = (p < ALPHA).mean(axis=1).T
    table = pd.DataFrame({"people": sizes, "power": own, "mc_error": np.sqrt(own * (1 - own) / runs)})
    table = table.assign(unadjusted=unadjusted, any=anything, runs=runs, failed=np.isnan(p[..., 0]).sum(axis=1))
    needed, error = _needed(table, target)
    notes = ("A pilot's effect is itself uncertain, and tends to be too large if it was picked for its size.",) * bool(
        pilot
    )
    return Power(
        table=table,
        notes=notes,
        question=question,
        target=target,
        needed=needed,
        needed_error=error,
        response_rate=response_rate,
        seed=seed,
    )
