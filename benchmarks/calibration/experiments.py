"""Designs with stimuli, factors, moderators, hypotheses and measures that are no ratings."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import analysis
from analysis.planning.simulate import on_scale
from calibration import results
from calibration.claims import Claim
from calibration.design import Design
from calibration.truth import Truth


def _measure(rng, level, kind):
    """Answers of one kind, whose mean moves with `level`, and their entry in the study file."""
    n = len(level)
    if kind == "rating":
        return on_scale(3.3 + level + rng.normal(0, 0.7, n)), {"items": "y", "scale": (1, 5)}
    if kind in ("binary", "rare"):
        chance = special.expit(1.5 * level + (0.3 if kind == "binary" else -3))
        return (rng.random(n) < chance).astype(int), {"items": "y", "kind": "binary"}
    if kind == "count":  # overdispersed
        return rng.poisson(np.exp(0.7 + 0.7 * level) * rng.gamma(2, 0.5, n)), {"items": "y", "kind": "count"}
    # Some skip the task, and one in fifty leaves the page open.
    seconds = np.exp(3 + 0.7 * level + rng.normal(0, 0.6, n)) * rng.choice([0, 1, 10], n, p=[0.05, 0.93, 0.02])
    return seconds.round(1), {"items": "y", "kind": "duration"}


def _study(rng, columns, level, kind, **keys):
    y, measure = _measure(rng, level, kind)
    table = pd.DataFrame({**columns, "y": y})
    return analysis.Study.from_frame(table, participant="person", measures={"y": measure}, simulated=True, **keys)


def stimulus_rows(rng, people, conditions, stimuli, each=None, nested=False, between=False):
    """The person, condition and stimulus of each row. With `each`, a person meets that many stimuli in all."""
    if each:
        person = np.repeat(np.arange(people), each)
        stimulus = rng.random((people, stimuli)).argsort(axis=1)[:, :each].ravel()
        return person, np.tile(np.arange(each) % conditions, people), stimulus
    person, condition, stimulus = np.indices((people, conditions, stimuli)).reshape(3, -1)
    kept = condition == person % conditions if between else slice(None)
    return person[kept], condition[kept], (stimulus + stimuli * condition * nested)[kept]


def shared_stimuli(rng, people, conditions=2, stimuli=8, kind="rating", effect=0.0, **layout):
    """People differ in which condition they like. Shared stimuli differ too in which condition suits them."""
    person, condition, stimulus = stimulus_rows(rng, people, conditions, stimuli, **layout)
    level = effect * (condition == 0) + rng.normal(0, 0.6, people)[person]
    level += rng.normal(0, 0.3, (people, conditions))[person, condition]
    level += rng.normal(0, 0.3, stimulus.max() + 1)[stimulus]
    if not layout.get("nested"):
        level += rng.normal(0, 0.2, (stimuli, conditions))[stimulus, condition]
    columns = {"person": person, "condition": condition, "stimulus": stimulus}
    return _study(rng, columns, level, kind, condition="condition", stimulus="stimulus")


def trials(rng, people, kind, repeats=5, between=False, person_sd=0.6, effect=0.0):
    """Three conditions and no shared stimuli."""
    person, condition, _ = stimulus_rows(rng, people, 3, repeats, between=between)
    level = effect * (condition == 0) + rng.normal(0, person_sd, people)[person]
    level += rng.normal(0, 0.3, (people, 3))[person, condition]
    return _study(rng, {"person": person, "condition": condition}, level, kind, condition="condition")


def factorial(rng, people, stimuli=0, main=0.0, effect=0.0, kind="rating", **keys):
    """2 (between) x 3 (within). The smaller group varies more, and stimuli interact with the group alone."""
    person, time, stimulus = np.indices((people, 3, stimuli or 1)).reshape(3, -1)
    group = (person >= 0.3 * people).astype(int)
    spread = np.where(group, 0.5, 0.9)
    level = main * (time - 1) + effect * (group - 0.5) * (time == 0)
    level += spread * (rng.standard_normal(people)[person] + rng.normal(0, 0.4, (people, 3))[person, time])
    if stimuli:
        level += rng.normal(0, 0.3, (stimuli, 2))[stimulus, group]
        keys["stimulus"] = "stimulus"
    columns = {"person": person, "group": group, "time": time, "stimulus": stimulus}
    return _study(rng, columns, level, kind, condition=["group", "time"], **keys)


def moderated(rng, people, categorical=False, effect=0.0):
    """Three conditions within people. The moderator raises all ratings, and is skewed or has unequal categories."""
    person, condition = np.indices((people, 3)).reshape(2, -1)
    trait = rng.choice(3, people, p=[0.2, 0.3, 0.5]) if categorical else rng.lognormal(0, 0.7, people).round(2)
    centred = (trait - trait.mean())[person]
    level = 0.2 * centred + effect * centred * (condition == 0) + rng.normal(0, 0.6, people)[person]
    columns = {
        "person": person,
        "condition": condition,
        "trait": np.array(list("abc"))[trait][person] if categorical else trait[person],
    }
    return _study(
        rng, columns, level, "rating", condition="condition", features=["trait"], contrasts={"moderators": "trait"}
    )


def _terms(study):
    return results.contrasts(study).effects.set_index("term")["p"]


HYPOTHESES = {
    "H1": {"measure": "y", "higher": "group = 1", "lower": "group = 0"},
    "H2": {"measure": "y", "effect": "time"},
    "H3": {"measure": "y", "effect": "group:time"},
}
ANY = Claim("the test of any difference", lambda study: results.contrasts(study).omnibus["p"][0] < 0.05)
PAIR = Claim("a pair differs", lambda study: results.contrasts(study).table["claimed"].any())
ORDINAL = Claim("a pair differs, ordinal", lambda study: analysis.ordinal(study).table["claimed"].any())
GROUP = Claim("the group's main effect", lambda study: _terms(study)["group"] < 0.05)
INTERACTION = Claim("the interaction", lambda study: _terms(study)["group:time"] < 0.05)
MODERATION = Claim("the moderation", lambda study: _terms(study)["condition:trait"] < 0.05)
SUPPORT = Claim("a hypothesis is supported", lambda study: results.hypotheses(study).table["supported"].any())


TIME = Truth(also=lambda topic, names: names[-1] == "time")
TRAIT = Truth(("impact",))


def _with_stimuli(name, sizes, lmer, claims=(ANY,), **design):
    """`lmer` is the power of lmerTest's four variance components at each size, from benchmarks/lmer_power.py."""
    reference = {(people, ANY): power for people, power in zip(sizes, lmer, strict=False)}
    return Design(name, sizes, partial(shared_stimuli, **design), {"effect": 0.45}, claims, reference_power=reference)


DESIGNS = (
    _with_stimuli("8 stimuli in each of 2 conditions", (12, 40, 200), (0.42, 0.64, 0.76), (ANY, ORDINAL), nested=True),
    _with_stimuli(
        "4 stimuli in each of 4 conditions", (12, 40), (0.22, 0.35), (ANY, PAIR), conditions=4, stimuli=4, nested=True
    ),
    _with_stimuli("8 stimuli crossed with 2 conditions", (12, 40), (0.50, 0.88), (ANY, ORDINAL)),
    _with_stimuli("8 stimuli crossed with 4 conditions", (12, 40), (0.56, 0.92), (ANY, PAIR), conditions=4),
    _with_stimuli("Each person 9 of 70 stimuli", (20, 60), (0.73, 0.98), conditions=3, stimuli=70, each=9),
    _with_stimuli(
        "3 groups, 10 shared stimuli", (30, 90), (0.32, 0.63), (ANY, PAIR), conditions=3, stimuli=10, between=True
    ),
    _with_stimuli("Binary, 8 stimuli in each condition", (12, 40), (), kind="binary", nested=True),
    _with_stimuli("Counts, 8 stimuli in each condition", (12, 40), (), kind="count", nested=True),
    _with_stimuli(
        "Durations, 3 groups, 10 shared stimuli",
        (30, 90),
        (),
        (ANY, PAIR),
        kind="duration",
        conditions=3,
        stimuli=10,
        between=True,
    ),
    Design("Binary, 5 trials", (12, 60), partial(trials, kind="binary"), {"effect": 0.45}, (ANY, PAIR)),
    Design(
        "Rare binary, between people",
        (45, 300),
        partial(trials, kind="rare", between=True),
        {"effect": 0.6},
        (ANY, PAIR),
    ),
    Design("Counts, 5 trials", (12, 60), partial(trials, kind="count"), {"effect": 0.45}, (ANY, PAIR)),
    Design(
        "Counts, a few heavy users",
        (20, 60),
        partial(trials, kind="count", person_sd=1.4),
        {"effect": 0.6},
        (ANY, PAIR),
    ),
    Design(
        "Counts, heavy users, between people",
        (45, 150),
        partial(trials, kind="count", person_sd=1.4, between=True),
        {"effect": 1.2},
        (ANY, PAIR),
    ),
    Design("Durations, 5 trials", (12, 60), partial(trials, kind="duration"), {"effect": 0.45}, (ANY, PAIR)),
    Design(
        "One duration each, between people",
        (45, 300),
        partial(trials, kind="duration", repeats=1, between=True),
        {"effect": 0.8},
        (ANY, PAIR),
    ),
    Design(
        "2 x 3, unequal groups, a main effect",
        (20, 80),
        partial(factorial, main=0.2),
        {"effect": 0.8},
        (GROUP, INTERACTION),
        TIME,
    ),
    Design(
        "2 x 3, unequal groups, 6 stimuli",
        (20, 80),
        partial(factorial, stimuli=6),
        {"effect": 0.6},
        (GROUP, INTERACTION),
    ),
    Design("2 x 3, binary", (40, 160), partial(factorial, kind="binary"), {"effect": 1.0}, (GROUP, INTERACTION)),
    Design("2 x 3, three hypotheses", (20, 80), partial(factorial, hypotheses=HYPOTHESES), {"effect": 0.8}, (SUPPORT,)),
    Design("A skewed moderator", (20, 100), moderated, {"effect": 0.3}, (MODERATION,), TRAIT),
    Design(
        "A categorical moderator",
        (40, 100),
        partial(moderated, categorical=True),
        {"effect": 0.4},
        (MODERATION,),
        TRAIT,
    ),
)
