"""Simulated answers with a known truth, for the example, for power and for checking the tests themselves."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.study.model import Scale, Study, Variable
from analysis.study.model.audit import Audit
from analysis.study.spec import Responses, Settings


def choose_conditions(people: int, groups: Sequence[tuple[int, int]], rng: np.random.Generator) -> np.ndarray:
    """Draw each person's conditions at random and in random order, as an array of people by positions.

    Each group (k, n) gives everyone k of the next n conditions.
    """
    picks = []
    start = 0
    for chosen, size in groups:
        shuffled = rng.random((people, size)).argsort(axis=1)
        picks.append(start + shuffled[:, :chosen])
        start += size
    return rng.permuted(np.hstack(picks), axis=1)


def latent_answers(person: np.ndarray, correlation: np.ndarray, icc: float, rng: np.random.Generator) -> np.ndarray:
    """Draw standard normal answers, with a row for each entry of `person` and a column for each measure.

    y_ij = L (sqrt(icc) u_i + sqrt(1 - icc) e_ij), where u_i (of person i) and e_ij (of their row j) are
    independent and standard normal, and L L' is the correlation matrix of the measures.
    """
    cholesky = np.linalg.cholesky(correlation)
    measures = len(cholesky)
    between = rng.standard_normal((person.max() + 1, measures))[person]
    within = rng.standard_normal((len(person), measures))
    return (np.sqrt(icc) * between + np.sqrt(1 - icc) * within) @ cholesky.T


def on_scale(values: np.ndarray, low: int = 1, high: int = 5) -> np.ndarray:
    """Round to the nearest point of a rating scale."""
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
    """Simulate answers from 1 to 5, which have an SD of 1 before they are rounded.

    Parameters
    ----------
    people : int
        The number of participants.
    means : pandas.DataFrame
        The true means, with a row for each condition and a column for each measure.
    groups : sequence of (int, int), optional
        As for `choose_conditions`. By default everyone rates every condition.
    correlation : float or numpy.ndarray, default 0
        The correlation of any two measures, or their matrix.
    icc : float, default 0.35
        The share of an answer's variance that lies between people.
    gaps : float, default 0
        The chance that an answer is missing.
    seed : int, default 0
        The seed of the simulation.

    Returns
    -------
    pandas.DataFrame
        A row for each person and position: participant, position, condition and the measures.
    """
    rng = np.random.default_rng(seed)
    conditions, measures = means.shape
    sequences = choose_conditions(people, groups or [(conditions, conditions)], rng)
    person, position = np.indices(sequences.shape).reshape(2, -1)
    condition = sequences.ravel()
    correlations = np.where(np.eye(measures, dtype=bool), 1, correlation)
    answers = on_scale(means.to_numpy()[condition] + latent_answers(person, correlations, icc, rng))
    answers[rng.random(answers.shape) < gaps] = np.nan
    design = pd.DataFrame({"participant": person + 1, "position": position + 1, "condition": means.index[condition]})
    return design.join(pd.DataFrame(answers, columns=means.columns))


def numbered_stimuli(stimulus: np.ndarray) -> Variable:
    """A Study's `stimulus`, from the number of each rating's stimulus. Simulated stimuli have no names."""
    return Variable("stimulus", stimulus.astype(float), levels=("",) * (stimulus.max(initial=0) + 1))


def as_study(seen: np.ndarray, conditions: Sequence[str], measures: Mapping[str, np.ndarray], scale: Scale) -> Study:
    """Make a Study straight from simulated arrays, which need no reading or checking.

    Parameters
    ----------
    seen : numpy.ndarray
        A row for each person, with the numbers of their conditions in rising order.
    conditions : sequence of str
        The conditions' names.
    measures : mapping of str to numpy.ndarray
        Each has a value for each cell of `seen`, or one for each person. The last is the study's goal.
    scale : Scale
        The scale of all measures.
    """
    people, ratings_each = seen.shape
    variables = {}
    for name, values in measures.items():
        per_person = len(values) < seen.size
        item = Variable(name, values, per_person, scale)
        variables[name] = Variable(name, values, per_person, scale, items=(item,))
    return Study(
        name="simulated",
        participants=("",) * people,
        conditions=tuple(conditions),
        person=np.repeat(np.arange(people), ratings_each),
        condition=seen.ravel(),
        measures=variables,
        goal=list(variables)[-1],
        settings=Settings.model_construct(simulated=True, responses=Responses(), measures={}),
        audit=Audit((), "long", seen.size, (), seen.size),
    )
