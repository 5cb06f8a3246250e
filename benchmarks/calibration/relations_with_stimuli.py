"""Designs in which shared stimuli, long tails or rare events could fake a relation between variables."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import special, stats

import analysis
from analysis.planning.simulate import on_scale
from analysis.study.spec import ActivityFile, Lists
from calibration import claims, results
from calibration.claims import Claim
from calibration.design import Design
from calibration.simulators import NAMES, crossed, independent
from calibration.truth import BUT_NOISE, CURVED_RELATIONS, STRAIGHT_RELATIONS

STIMULUS_SD = 0.5  # beside an SD of 1 for the rest of an answer
STIMULUS_BY_CONDITION_SD = 0.3


@dataclass(frozen=True)
class Trials:
    person: np.ndarray
    condition: np.ndarray
    stimulus: np.ndarray | None


def no_stimuli(rng, people):
    return Trials(*crossed(people, 3), None)


def nested(rng, people, each=8):
    """Each of two conditions has its own stimuli, and everyone rates them all."""
    person, stimulus = crossed(people, 2 * each)
    return Trials(person, stimulus // each, stimulus)


def counterbalanced(rng, people):
    """Everyone rates the same 8 stimuli once, half of them in each condition."""
    person, stimulus = crossed(people, 8)
    return Trials(person, (person + stimulus) % 2, stimulus)


def rarely_shared(rng, people):
    """Everyone rates 6 stimuli. Half of the stimuli are rated once, and half twice."""
    person, condition = crossed(people, 2, 3)
    return Trials(person, condition, rng.permutation(len(person)) % (4 * people))


def some_of_sixteen(rng, people, each=4):
    """Everyone rates a few of 16 stimuli, so that each of those moves their own means a lot."""
    person, place = crossed(people, each)
    stimulus = np.concatenate([rng.choice(16, each, replace=False) for _ in range(people)])
    return Trials(person, place % 2, stimulus)


def one_each(rng, people):
    """Everyone rates one stimulus five times, and shares it with one other person."""
    person, _ = crossed(people, 5)
    return Trials(person, person // 2 % 2, person // 2)


def of_stimuli(rng, trials):
    """Effects of the stimuli, and of the stimuli in each condition, with an expected mean of zero."""
    if trials.stimulus is None:
        return 0.0
    stimuli = trials.stimulus.max() + 1
    by_condition = rng.normal(0, STIMULUS_BY_CONDITION_SD, (stimuli, 2))
    return rng.normal(0, STIMULUS_SD, stimuli)[trials.stimulus] + by_condition[trials.stimulus, trials.condition]


def answers(rng, latent, kind):
    """Answers of one kind that rise with a latent value whose SD is about 1."""
    if kind == "rating":
        return on_scale(3.2 + latent)
    if kind == "binary":  # about 4% are events
        return (latent > 1.8).astype(float)
    if kind == "count":
        return rng.poisson(np.exp(0.3 + 0.9 * latent))
    # One in 50 is far out, as when someone leaves the page open.
    outlier = rng.random(len(latent)) < 0.02
    if kind == "number":
        return latent + outlier * rng.normal(0, 30, len(latent))
    # The shortest are recorded as zero. Zeros at random would put a true turn into any relation that rises.
    return (20 * np.exp(latent) * np.where(outlier, 100, 1)).round() * (latent > -2)


def study_of(rng, trials, latent, kinds, features=None, **keys):
    """`latent` maps the measures' names to their latent values, and `kinds` has their kinds in that order."""
    columns = {"person": trials.person, "condition": NAMES[trials.condition], **(features or {})}
    measures = {}
    for (name, values), kind in zip(latent.items(), kinds, strict=True):
        columns[name] = answers(rng, values, kind)
        measures[name] = {"items": name, "kind": kind}
    if trials.stimulus is not None:
        columns["stimulus"] = trials.stimulus
        keys["stimulus"] = "stimulus"
    if features and "preferences" not in keys:
        keys["features"] = list(features)
    usual = {"participant": "person", "condition": "condition", "scale": (1, 5), "measures": measures}
    return analysis.Study.from_frame(pd.DataFrame(columns), simulated=True, **usual, **keys)


def two_measures(rng, people, layout=nested, kinds=("rating", "rating"), slope=0.0, bend=0.0, slope_sd=0.0):
    """The stimuli move x and y independently. Averaged over all stimuli, only `slope` and `bend` relate them."""
    trials = layout(rng, people)
    x, noise = independent(rng, trials.person, 2)
    x = x + of_stimuli(rng, trials)
    if slope_sd:
        slope = rng.normal(slope, slope_sd, trials.stimulus.max() + 1)[trials.stimulus]
    y = slope * x - bend * (x**2 - 1) + noise + of_stimuli(rng, trials)
    return study_of(rng, trials, {"x": x, "y": y}, kinds)


def asked_once(rng, people, slope=0.0):
    """Everyone sees one of eight sets of three stimuli, and answers x and y once, at the end."""
    person, place = crossed(people, 3)
    trials = Trials(person, np.zeros_like(person), person % 8 * 3 + place)
    x, noise = rng.standard_normal((2, people)) + rng.normal(0, STIMULUS_SD, (2, 8))[:, np.arange(people) % 8]
    latent = {"x": x[person], "y": (slope * x + noise)[person], "turn": rng.standard_normal(len(person))}
    return study_of(rng, trials, latent, ["rating"] * 3)


def noise_features(rng, people, layout=nested, kind="rating", slope=0.35, property_slope=0.0):
    """x predicts y. Of the other features, some are people's, some move with the stimuli and some are theirs."""
    trials = layout(rng, people)
    x, noise = independent(rng, trials.person, 2)
    y = slope * x + noise + of_stimuli(rng, trials)
    features = {}
    for index in range(4):
        features[f"noise_skewed{index}"] = rng.lognormal(0, 1.2, people)[trials.person]
        features[f"noise_rare{index}"] = (rng.random(people) < 0.15)[trials.person].astype(int)
        features[f"noise_moved{index}"] = rng.standard_normal(len(y)) + 2 * of_stimuli(rng, trials)
        if trials.stimulus is not None:
            features[f"noise_property{index}"] = rng.standard_normal(trials.stimulus.max() + 1)[trials.stimulus]
    if property_slope:
        features["property"] = features.pop("noise_property0")
        y += property_slope * features["property"]
    return study_of(rng, trials, {"x": x, "y": y}, ["rating", kind], features)


def computed_metric(rng, people, layout=nested, own_sd=0.0, slope=0.0):
    """The stimuli are lists. A list's computed novelty is the same for everyone, unless `own_sd` says otherwise."""
    trials = layout(rng, people)
    computed = 2 * of_stimuli(rng, trials) + rng.normal(0, own_sd, len(trials.person))
    rated = slope * computed + independent(rng, trials.person, 1)[0] + of_stimuli(rng, trials)
    study = study_of(rng, trials, {"novelty": rated}, ["rating"], {"computed_novelty": special.expit(computed)})
    # The metric is simulated directly, so the files that it would come from are never read.
    lists = Lists(file="unread", ratings=ActivityFile(file="unread"))
    return replace(study, settings=study.settings.model_copy(update={"lists": lists}))


def preferred_level(rng, people, gap=0.0):
    """Over all possible stimuli, both conditions are at the level that people prefer."""
    trials = nested(rng, people)
    rated = gap - 0.2 + independent(rng, trials.person, 1)[0] + of_stimuli(rng, trials)
    wish = stats.binom.rvs(4, 0.5, loc=1, size=people, random_state=rng)[trials.person]
    return study_of(rng, trials, {"y": rated}, ["rating"], {"wish": wish}, preferences={"y": {"level": "wish"}})


def _x_with_y(study):
    return results.correlations(study).table.query("x == 'x' and y == 'y'")["claimed"].any()


def _features(study):
    table = results.impact(study).table
    return set(table["feature"][table["above_noise"]])


def _noise_is_named(study):
    return any(name.startswith("noise") for name in _features(study))


def _perceived(study):
    """As the report's sentence does, this goes by the strictest kind."""
    return analysis.perception(study).table["claimed"].iloc[-1]


CORRELATIONS = (claims.WITHIN, claims.ADJUSTED)
ONCE = Claim("correlation of answers given once", _x_with_y)
FEATURE = Claim("a feature predicts", _noise_is_named, lambda study: "x" in _features(study))
PROPERTY = Claim("a feature of the stimuli predicts", _noise_is_named, lambda study: "property" in _features(study))
PERCEIVED = Claim("computed goes with rated", _perceived)
SHAPE = Claim("a curve or turn", claims.CURVE.made, claims.TURN.found)
GAP = Claim("a gap to the preferred level", lambda study: (analysis.preferences(study).gaps["p_holm"] < 0.05).any())


def _unrelated(name, sizes, slope, layout=no_stimuli, kinds=("rating", "rating"), counted=CORRELATIONS):
    return Design(name, sizes, partial(two_measures, layout=layout, kinds=kinds), {"slope": slope}, counted)


def _straight(name, sizes, bend, layout=no_stimuli, kinds=("rating", "rating"), claim=SHAPE):
    simulate = partial(two_measures, layout=layout, kinds=kinds, slope=0.5)
    effect = {"slope": 0.0, "bend": bend}
    # Among kinds without equal steps only a turn is claimed, and the summary's check counts every turn as false.
    return Design(
        name, sizes, simulate, effect, (claim,), STRAIGHT_RELATIONS if claim is claims.CURVE else CURVED_RELATIONS
    )


def _noise(name, sizes, effect, claim=FEATURE, **keys):
    return Design(name, sizes, partial(noise_features, **keys), effect, (claim,), BUT_NOISE)


DESIGNS = (
    _unrelated("Relations: 8 stimuli in each condition", (12, 100), 0.12, nested),
    _unrelated("Relations: 8 counterbalanced stimuli", (12, 100), 0.15, counterbalanced),
    Design(
        "Relations: a slope that differs between 16 stimuli",
        (12, 100),
        partial(two_measures, slope_sd=0.3),
        {"slope": 0.3},
        (*CORRELATIONS, claims.PATH),
    ),
    Design(
        "Relations: differing slopes, 4 of 16 stimuli each",
        (200,),
        partial(two_measures, layout=some_of_sixteen, slope_sd=0.5),
        {"slope": 0.4},
        CORRELATIONS,
    ),
    Design(
        "Relations: differing slopes, 2 of 16 stimuli each",
        (200,),
        partial(two_measures, layout=partial(some_of_sixteen, each=2), slope_sd=0.5),
        {"slope": 0.4},
        CORRELATIONS,
    ),
    _unrelated("Relations: stimuli rated once or twice", (20, 100), 0.2, rarely_shared),
    _unrelated("Relations: one stimulus for each two people", (20, 100), 0.2, one_each),
    Design("Relations: answers given once, after 8 sets of stimuli", (40, 200), asked_once, {"slope": 0.25}, (ONCE,)),
    _unrelated("Relations: two durations", (20, 100), 0.25, kinds=("duration", "duration")),
    _unrelated("Relations: a count and a duration", (20, 100), 0.25, kinds=("count", "duration")),
    _unrelated("Relations: two rare events", (60, 445), 0.5, kinds=("binary", "binary")),
    _unrelated("Relations: a rare event and a rating", (60, 445), 0.3, kinds=("rating", "binary")),
    _unrelated("Relations: a rare event and a duration, with stimuli", (20, 100), 0.3, nested, ("duration", "binary")),
    _straight("Curves: 8 stimuli in each condition", (40, 200), 0.08, nested, claim=claims.CURVE),
    _straight("Curves: stimuli rated once or twice", (100, 445), 0.08, rarely_shared, claim=claims.CURVE),
    _straight("Curves: a number with outliers", (100, 445), 0.2, kinds=("number", "rating"), claim=claims.CURVE),
    _straight("Curves: a duration and a rating", (100, 445), 0.25, kinds=("duration", "rating")),
    _straight("Curves: a count and a duration", (100, 445), 0.25, kinds=("count", "duration")),
    _straight("Curves: a rating and a rare event", (100, 445), 0.4, kinds=("rating", "binary")),
    _noise("Features: 8 stimuli in each condition", (25, 100), {"slope": 0.2}),
    _noise("Features: stimuli rated once or twice", (25, 100), {}, layout=rarely_shared),
    _noise(
        "Features: properties of 40 stimuli", (25,), {"property_slope": 0.4}, PROPERTY, layout=partial(nested, each=20)
    ),
    _noise("Features: a duration", (40, 200), {}, layout=no_stimuli, kind="duration"),
    _noise("Features: a count", (40, 200), {}, layout=no_stimuli, kind="count"),
    _noise("Features: a number with outliers", (40, 200), {}, layout=no_stimuli, kind="number"),
    _noise("Features: a rare event", (100, 445), {"slope": 0.6}, layout=no_stimuli, kind="binary"),
    _noise("Features: a rare event, with stimuli", (25, 100), {"slope": 0.6}, kind="binary"),
    Design("Perceived: 16 lists, each with one value", (20, 100), computed_metric, {"slope": 0.4}, (PERCEIVED,)),
    Design(
        "Perceived: 6 lists, each with one value",
        (100,),
        partial(computed_metric, layout=partial(nested, each=3)),
        {"slope": 0.8},
        (PERCEIVED,),
    ),
    Design(
        "Perceived: 16 lists whose values differ by person",
        (20, 100),
        partial(computed_metric, own_sd=0.6),
        {"slope": 0.15},
        (PERCEIVED,),
    ),
    Design("Preferred level: 8 stimuli in each condition", (20, 100), preferred_level, {"gap": 0.8}, (GAP,)),
)
