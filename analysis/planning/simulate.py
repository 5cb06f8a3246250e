"""Simulated answers with a known truth, for the example, for power and for checking the tests themselves."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.study.model import Scale, Study, Variable
from analysis.study.model.audit import Audit
from analysis.study.spec import Responses, Settings


def choose_conditions(people: int, groups: Sequence[tuple[int, int]], rng: np.random.Generator) -> np.ndarray:
    """People by positions. Each (k, n) gives everyone k of the next n conditions, at random and in random order."""
    starts = np.cumsum([0, *(n for _, n in groups)])
    picks = [
        start + rng.random((people, n)).argsort(axis=1)[:, :k] for (k, n), start in zip(groups, starts, strict=False)
    ]
    return rng.permuted(np.hstack(picks), axis=1)


def latent_answers(person: np.ndarray, correlation: np.ndarray, icc: float, rng: np.random.Generator) -> np.ndarray:
    """Standard normal values, a column per measure. `icc` of their variance lies between people."""
    root = np.linalg.cholesky(correlation).T
    between = rng.standard_normal((person.max() + 1, len(root)))[person]
    return (np.sqrt(icc) * between + np.sqrt(1 - icc) * rng.standard_normal((len(person), len(root)))) @ root


def on_scale(values: np.ndarray, low: int = 1, high: int = 5) -> np.ndarray:
    return np.rint(values).clip(low, high)


def simulate_study(
    people: int,
    means: pd.DataFrame,
    *,
    groups: Sequence[tuple[int, int]] | None = None,
    correlation: np.ndarray | float = 0.0,
    icc: float = 0.35,
    gaps: float = 0.0,
    seed: int = 0,
) -> pd.DataFrame:
    """A long table of simulated answers from 1 to 5: participant, position, condition and the measures.

    `means` has a row per condition and a column per measure. Answers have an SD of 1 before they are rounded.
    Without `groups`, everyone rates every condition.
    """
    rng, (k, m) = np.random.default_rng(seed), means.shape
    seen = choose_conditions(people, groups or [(k, k)], rng)
    person, position = np.indices(seen.shape).reshape(2, -1)
    matrix = np.where(np.eye(m, dtype=bool), 1, correlation)
    answers = on_scale(means.to_numpy()[seen.ravel()] + latent_answers(person, matrix, icc, rng))
    answers[rng.random(answers.shape) < gaps] = np.nan
    design = pd.DataFrame({"participant": person + 1, "position": position + 1, "condition": means.index[seen.ravel()]})
    return design.join(pd.DataFrame(answers, columns=means.columns))


def as_study(seen: np.ndarray, conditions: Sequence[str], measures: Mapping[str, np.ndarray], scale: Scale) -> Study:
    """A Study straight from simulated arrays, which need no reading or checking.

    `seen` has each person's conditions in rising order. A measure has a value for each of its cells, or one per person.
    """
    variables = {}
    for name, values in measures.items():
        item = Variable(name, values, len(values) < seen.size, scale)
        variables[name] = Variable(name, values, item.per_person, scale, items=(item,))
    return Study(
        name="simulated",
        participants=("",) * len(seen),
        conditions=tuple(conditions),
        person=np.repeat(np.arange(len(seen)), seen.shape[1]),
        condition=seen.ravel(),
        measures=variables,
        goal=next(reversed(variables)),
        settings=Settings.model_construct(simulated=True, responses=Responses(), measures={}),
        audit=Audit((), "long", seen.size, (), seen.size),
    )
