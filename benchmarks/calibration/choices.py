"""Simulated choices. Without an effect, every option is preferred to every other by exactly half of the people."""

from functools import partial

import numpy as np
import pandas as pd

from analysis import Study
from calibration import results
from calibration.claims import Claim
from calibration.design import Design

NAMES = np.array(list("ABCDEF"))


def _tastes(rng, people, options, sd, effect):
    """Each person's liking of each option. The effect raises the first one."""
    tastes = rng.normal(0, 1, (people, options)) * sd
    tastes[:, 0] += effect
    return tastes


def side_by_side_table(
    rng, people, effect=0.0, options=3, trials=8, taste_sd=1.0, points=2, bias=0.0, first_on_left=0.5, stimulus_sd=0.0
):
    """A row per trial, with a random pair. `bias` favours the left, where the earlier option is that often."""
    person = np.repeat(np.arange(people), trials)
    trial = np.tile(np.arange(trials), people)
    pair = np.sort(rng.random((len(person), options)).argsort(axis=1)[:, :2], axis=1)
    left, right = np.where(rng.random((len(person), 1)) < first_on_left, pair, pair[:, ::-1]).T
    liking = _tastes(rng, people, options, taste_sd, effect)[person]
    liking += rng.normal(0, stimulus_sd, (trials, options))[trial]
    rows = np.arange(len(person))
    for_right = liking[rows, right] - liking[rows, left] - bias + rng.logistic(size=len(person))
    cuts = 1.2 * (np.arange(points - 1) - (points - 2) / 2)
    answer = 1 + np.searchsorted(cuts, for_right)
    return pd.DataFrame({"id": person, "item": trial, "left": NAMES[left], "right": NAMES[right], "answer": answer})


def side_by_side(rng, people, points=2, **design):
    table = side_by_side_table(rng, people, points=points, **design)
    choice = {"left": "left", "right": "right", "answer": "answer", "scale": (1, points)}
    stimulus = {"stimulus": "item"} if design.get("stimulus_sd") else {}
    return Study.from_frame(table, participant="id", choices={"preferred": choice}, **stimulus)


def pick_table(rng, people, effect=0.0, options=4, trials=1, taste_sd=0.0, offered=None):
    """A row per pick, among all options or among a random few."""
    person = np.repeat(np.arange(people), trials)
    utility = _tastes(rng, people, options, taste_sd, effect)[person] + rng.gumbel(size=(len(person), options))
    shown = rng.random(utility.shape).argsort(axis=1)[:, :offered]
    best = np.take_along_axis(utility, shown, axis=1).argmax(axis=1)
    table = pd.DataFrame(NAMES[shown]).add_prefix("shown_")
    return table.assign(id=person, pick=NAMES[shown[np.arange(len(person)), best]])


def picks(rng, people, **design):
    table = pick_table(rng, people, **design)
    choice = {"pick": "pick", "among": [name for name in table if name.startswith("shown_")]}
    return Study.from_frame(table, participant="id", choices={"favourite": choice})


def rank_table(rng, people, effect=0.0, options=4, divisive_sd=None, top=None, step=None):
    """A row per person. Opinions on the first option may spread widely, and `step` rounds them into ties."""
    if divisive_sd:
        utility = _tastes(rng, people, options, np.array([divisive_sd, *np.ones(options - 1)]), effect)
    else:
        utility = _tastes(rng, people, options, 0, effect) + rng.gumbel(size=(people, options))
    if step:
        utility = np.round(utility / step)
    ranks = pd.DataFrame(utility, columns=NAMES[:options]).rank(axis=1, ascending=False, method="min")
    return ranks.where(ranks <= (top or options)).add_prefix("rank_").assign(id=np.arange(people))


def ranks(rng, people, **design):
    choice = {"ranks": "rank_{condition}", "unranked": "last"}
    return Study.from_frame(rank_table(rng, people, **design), participant="id", choices={"order": choice})


def _pair(study):
    return (results.choices(study).table["p"] < 0.05).any()


def _first_preferred(study):
    table = results.choices(study).table
    return (table["claimed"] & (table["a"] == "A") & (table["log_odds"] > 0)).any()


def _omnibus(study):
    return (results.choices(study).omnibus["p"] < 0.05).any()


def _side(study):
    return (results.choices(study).sides["p"] < 0.05).any()


PAIR = Claim("A pair of options differs", _pair, _first_preferred)
OMNIBUS = Claim("Some option is preferred", _omnibus)
SIDE = Claim("A bias to one side", _side)
BOTH = (PAIR, OMNIBUS)

DESIGNS = (
    Design("Choices: two-way, 8 trials each", (12, 60), side_by_side, {"effect": 0.9, "bias": 0.4}, (*BOTH, SIDE)),
    Design("Choices: two-way, one trial each", (20, 150), partial(side_by_side, trials=1), {"effect": 1.0}, BOTH),
    Design(
        "Choices: two options, firm tastes",
        (6, 12, 60),
        partial(side_by_side, options=2, taste_sd=4),
        {"effect": 3.0},
        (PAIR,),
    ),
    Design(
        "Choices: five-point scale, 8 trials each", (12, 60), partial(side_by_side, points=5), {"effect": 0.8}, BOTH
    ),
    Design(
        "Choices: a side bias, sides split 80/20",
        (12, 60),
        partial(side_by_side, bias=0.8, first_on_left=0.8),
        {"effect": 0.9},
        BOTH,
    ),
    Design(
        "Choices: 8 shared stimuli, two options",
        (20, 100),
        partial(side_by_side, options=2, taste_sd=0.5, stimulus_sd=0.5),
        {"effect": 1.0},
        (PAIR,),
    ),
    Design(
        "Choices: 12 shared stimuli, on a scale",
        (20, 100),
        partial(side_by_side, trials=12, points=5, taste_sd=0.5, stimulus_sd=0.5),
        {"effect": 0.9},
        BOTH,
    ),
    Design("Choices: one pick among four", (20, 100), picks, {"effect": 0.9}, BOTH),
    Design(
        "Choices: 6 picks among 3 of 5",
        (12, 60),
        partial(picks, options=5, offered=3, trials=6, taste_sd=1.0),
        {"effect": 1.0},
        BOTH,
    ),
    Design("Choices: ranks of four", (12, 60), ranks, {"effect": 0.8}, BOTH),
    Design(
        "Choices: top two of five, with ties",
        (20, 100),
        partial(ranks, options=5, top=2, step=1),
        {"effect": 0.7},
        BOTH,
    ),
    Design("Choices: ranks with a divisive option", (20, 400), partial(ranks, divisive_sd=4), {"effect": 1.0}, BOTH),
)
