"""The designs that calibrate path models: products, conditional effects, kinds of measure and stimuli."""

from functools import partial

import numpy as np

from analysis.planning.simulate import on_scale
from calibration import results
from calibration.claims import MISFIT, Claim
from calibration.design import Design
from calibration.simulators import crossed, independent, study_of
from calibration.truth import DIFFERENCES, NOTHING, STRAIGHT_RELATIONS, Truth

LATENT = "f =~ x0 + x1 + x2; h =~ y0 + y1 + y2"
TWO_SIDES = f"{LATENT}; g =~ z0 + z1 + z2; h ~ f + g + f:g"
FIRST_STAGE = "m ~ x + w + x:w; y ~ m + x + w + x:w"
SECOND_STAGE = "m ~ x + w; y ~ m + x + w + m:w"
THROUGH_X = "x ~ a*condition; y ~ b*x + condition; indirect := a*b"


def _items(rng, name, factor, mean):
    return {f"{name}{item}": mean + 0.8 * factor + 0.6 * rng.standard_normal(len(factor)) for item in range(3)}


def latent_product(rng, people, effect=0.0, cause_mean=3.0, outcome_mean=3.0, repeats=1, model=TWO_SIDES):
    """Two factors that correlate .5 predict a third. A mean of 4.2 puts 38% of an item's answers at the ceiling."""
    person, condition = crossed(people, 1, repeats)
    f, own, noise = independent(rng, person, 3)
    g = 0.5 * f + np.sqrt(0.75) * own
    h = 0.4 * f + 0.4 * g + effect * (f * g - 0.5) + 0.7 * noise
    items = _items(rng, "x", f, cause_mean) | _items(rng, "z", g, cause_mean) | _items(rng, "y", h, outcome_mean)
    return study_of(person, condition, items, paths={"model": model})


def latent_by_condition(rng, people, effect=0.0):
    """The condition, between people, moves two factors towards the ceiling. The effect changes their path."""
    person = np.arange(people)
    condition = person % 2
    own, noise = independent(rng, person, 2)
    f = 0.6 * condition + own
    h = 0.6 * condition + (0.5 + effect * (condition - 0.5)) * own + 0.8 * noise
    items = _items(rng, "x", f, 3.5) | _items(rng, "y", h, 3.5)
    return study_of(person, condition, items, paths={"model": f"{LATENT}; h ~ f + condition + f:condition"})


def moderated_mediation(rng, people, model, first=0.0, second=0.0, b=0.4, mean=3.0):
    """x affects y through m, with a moderator w that correlates with x. `first` and `second` moderate each step."""
    person, condition = crossed(people, 2)
    x, own, m_noise, y_noise = independent(rng, person, 4)
    w = 0.3 * x + np.sqrt(0.91) * own
    m = 0.4 * x + 0.3 * w + first * (x * w - 0.3) + 0.8 * m_noise
    y = b * m + 0.3 * w + second * m * w + 0.8 * y_noise
    answers = {"x": mean + x, "w": mean + w, "m": mean + m, "y": mean + y}
    return study_of(person, condition, answers, paths={"model": model})


def slope_in_one_group(rng, people, effect=0.0):
    """x predicts y in condition B. A fifth of the people are in A, where the slope is the effect."""
    person = np.arange(people)
    condition = (person % 5 > 0).astype(int)
    x, noise = independent(rng, person, 2)
    y = np.where(condition, 0.5 * x + 0.7 * noise, effect * x + noise)
    return study_of(person, condition, {"x": 3 + x, "y": 3 + y}, paths={"model": "y ~ x + condition + x:condition"})


def as_kind(rng, kind, level):
    """Turn a standard normal level into a behaviour: rare clicks, overdispersed counts, or times with 10% zeros."""
    if kind == "binary":
        return (level > 1).astype(float)
    if kind == "count":
        return rng.poisson(np.exp(0.5 + level)).astype(float)
    if kind == "duration":  # in milliseconds
        return np.round(20_000 * np.exp(1.2 * level)) * (rng.random(len(level)) > 0.1)
    return 1e-4 * level


def behaviour(rng, people, kinds, slope=0.0, repeats=2, model=None, ordered=False):
    """The condition moves x and y, which are of these kinds. Given the condition, only a slope relates them."""
    person, condition = crossed(people, 2, repeats)
    x, noise = independent(rng, person, 2)
    levels = {"x": x, "y": slope * x + np.sqrt(1 - slope**2) * noise}
    columns = {}
    measures = {}
    for (name, level), kind in zip(levels.items(), kinds, strict=True):
        columns[name] = as_kind(rng, kind, level + 0.4 * (condition - 0.5))
        measures[name] = {"items": name, "kind": kind}
    return study_of(person, condition, {}, columns, measures=measures, paths={"model": model, "ordered": ordered})


def through_a_duration(rng, people, effect=0.0):
    """x affects y only through the logarithm of a time, which the model takes in its own units."""
    person, condition = crossed(people, 2)
    x, own, noise = independent(rng, person, 3)
    level = 0.6 * x + 0.8 * own
    answers = {"x": 3 + x, "y": 3 + 0.5 * level + effect * x + 0.8 * noise}
    measures = {"x": "x", "time": {"items": "time", "kind": "duration"}, "y": "y"}
    return study_of(person, condition, answers, {"time": 20 * np.exp(level)}, measures=measures)


def multiplying_effects(rng, people, kind, effect=0.0):
    """Two ratings have effects that add on the scale of log times or of probits, and so multiply on the answers'."""
    person, condition = crossed(people, 2, 2)
    x, z, noise = independent(rng, person, 3)
    y = as_kind(rng, kind, 0.4 * x + 0.4 * z + effect * x * z + 0.8 * noise)
    measures = {"x": "x", "z": "z", "y": {"items": "y", "kind": kind}}
    paths = {"model": "y ~ x + z + x:z"}
    return study_of(person, condition, {"x": 3 + x, "z": 3 + z}, {"y": y}, measures=measures, paths=paths)


def _trials(rng, people, stimuli, layout):
    """The person, condition and stimulus of each row, in two conditions."""
    person, condition, stimulus = np.indices((people, 2, stimuli)).reshape(3, -1)
    if layout == "nested":
        return person, condition, stimulus + stimuli * condition
    keep = np.ones(len(person), bool)
    if layout == "between":
        keep = condition == person % 2
    if layout == "sparse":  # each person meets 9 of the stimuli
        keep = rng.random((people, 2 * stimuli)).argsort(axis=1).ravel() < 9
    return person[keep], condition[keep], stimulus[keep]


def shared_stimuli(
    rng, people, stimuli=8, layout="crossed", slope=0.0, slope_sd=0.0, on_x=0.0, on_y=0.0, model=None, binary=False
):
    """Stimuli move x and y together, with an SD of 0.3 overall and of 0.2 in each condition.

    The slope of y on x varies over stimuli by `slope_sd`. The condition has the effects `on_x` and `on_y`.
    """
    person, condition, stimulus = _trials(rng, people, stimuli, layout)
    count = stimulus.max() + 1
    shared = rng.normal(0, 0.3, count)[stimulus] + rng.normal(0, 0.2, (count, 2))[stimulus, condition]
    own, noise = 0.85 * independent(rng, person, 2) + rng.normal(0, 0.2, (2, people, 2))[:, person, condition]
    x = on_x * (condition - 0.5) + shared + own
    y = on_y * (condition - 0.5) + shared + slope * x + rng.normal(0, slope_sd, count)[stimulus] * own + noise
    measures = {"x": "x", "y": {"items": "y", "kind": "binary" if binary else "rating"}}
    columns = {"stimulus": stimulus, "y": (y > 0).astype(float) if binary else on_scale(3 + y)}
    paths = {"model": model, "ordered": binary}
    return study_of(person, condition, {"x": 3 + x}, columns, measures=measures, stimulus="stimulus", paths=paths)


def _claim(name, table, query):
    """Before Holm's correction, as a declared hypothesis would be tested. That is the stricter check."""
    return Claim(name, lambda study: (getattr(results.paths(study), table).query(query)["p_claim"] < 0.05).any())


PATH = _claim("a path", "table", "lhs in ['y', 'log(y)'] and rhs in ['x', 'log(x)']")
PRODUCT = _claim("a product", "table", "kind == 'product'")
INDEX = _claim("moderated mediation", "conditional", "kind == 'index' and focal == 'x'")
AT_HIGH = _claim("an indirect effect at high w", "conditional", "kind == 'indirect' and level == 'high'")
IN_A = _claim("a path in the smaller group", "conditional", "level == 'A'")
FROM_CONDITION = _claim("a path from the condition", "table", "lhs == 'x' and from_design")
DIRECT = _claim("a direct path from the condition", "table", "lhs == 'y' and from_design")
INDIRECT = _claim("an indirect effect of the condition", "table", "label == 'indirect'")


ALL_BUT_PRODUCTS = Truth(also=lambda topic, names: topic != "paths" or ":" not in names[-1])
ALL_BUT_THE_PATH_FROM_X = Truth(also=lambda topic, names: topic != "paths" or names != ["y", "x"])
EVERYTHING = Truth(also=lambda topic, names: True)


def _design(name, sizes, simulate, effect, claims, true, **truth):
    return Design(f"Paths: {name}", sizes, partial(simulate, **truth), effect, claims, true)


def _product(name, sizes, simulate, **truth):
    return _design(name, sizes, simulate, {"effect": 0.2}, (PRODUCT,), ALL_BUT_PRODUCTS, **truth)


def _mediation(name, effect, claims, true=ALL_BUT_PRODUCTS, **truth):
    return _design(f"moderated mediation, {name}", (20, 200), moderated_mediation, effect, claims, true, **truth)


def _kinds(name, sizes=(20, 100), **truth):
    return _design(name, sizes, behaviour, {"slope": 0.3}, (PATH,), DIFFERENCES, **truth)


def _on_stimuli(name, sizes, claims=(PATH,), true=NOTHING, **truth):
    return _design(name, sizes, shared_stimuli, {"slope": 0.2}, claims, true, **truth)


def _from_condition(name, **layout):
    effect = {"on_x": 0.45, "on_y": 0.45}
    claims = (FROM_CONDITION, DIRECT, INDIRECT)
    truth = {"slope": 0.3, "model": THROUGH_X, **layout}
    return _design(f"the condition, {name}", (20, 200), shared_stimuli, effect, claims, STRAIGHT_RELATIONS, **truth)


SKEWED = {"cause_mean": 4.2, "outcome_mean": 4.2}
MISSING_PATH = {"model": TWO_SIDES.replace("f + g", "0*f + g")}

DESIGNS = (
    _product("a latent product", (100, 400), latent_product),
    _product("a latent product, skewed predictors", (100, 400), latent_product, cause_mean=4.2),
    _product("a latent product, skewed outcome", (100, 400), latent_product, outcome_mean=4.2),
    _product("a latent product, all skewed, 4 ratings each", (30, 150), latent_product, repeats=4, **SKEWED),
    _design(
        "a latent product with the condition",
        (100, 400),
        latent_by_condition,
        {"effect": 0.4},
        (PRODUCT,),
        ALL_BUT_PRODUCTS,
    ),
    _design("a latent product's fit", (100, 400), latent_product, MISSING_PATH, (MISFIT,), EVERYTHING, **SKEWED),
    _mediation("first step", {"first": 0.2}, (INDEX,), model=FIRST_STAGE),
    _mediation("second step, skewed", {"second": 0.2}, (PRODUCT, INDEX), model=SECOND_STAGE, mean=4.2),
    _mediation("no second step", {"b": 0.2}, (INDEX, AT_HIGH), EVERYTHING, model=FIRST_STAGE, first=0.3, b=0),
    _design("a slope in one of two groups", (50, 200), slope_in_one_group, {"effect": 0.5}, (IN_A,), EVERYTHING),
    _kinds("two rare events", (30, 100), kinds=("binary", "binary"), repeats=1),
    _kinds("a rare event on a count, by probit", kinds=("count", "binary"), ordered=True),
    _kinds("two counts", kinds=("count", "count")),
    _kinds("two durations", kinds=("duration", "duration")),
    _kinds("two durations, as logarithms", kinds=("duration", "duration"), model="log(y) ~ log(x)"),
    _kinds("a duration on a tiny number", kinds=("number", "duration")),
    _design("through a duration", (20, 200), through_a_duration, {"effect": 0.2}, (PATH,), ALL_BUT_THE_PATH_FROM_X),
    _product("effects that multiply, on a binary measure", (20, 150), multiplying_effects, kind="binary"),
    _product("effects that multiply, on a count", (20, 150), multiplying_effects, kind="count"),
    _product("effects that multiply, on a duration", (20, 150), multiplying_effects, kind="duration"),
    _on_stimuli("8 stimuli move two measures", (12, 40, 200)),
    _on_stimuli("70 stimuli move two measures, 9 each", (20, 60), stimuli=70, layout="sparse"),
    _on_stimuli("8 stimuli with their own slopes", (20, 100), true=STRAIGHT_RELATIONS, slope_sd=0.15),
    _on_stimuli("8 stimuli move a probit", (20, 100), model="y ~ x", binary=True),
    _on_stimuli("only stimuli link a mediator", (20, 200), (PATH, INDIRECT), DIFFERENCES, on_x=0.6, model=THROUGH_X),
    _from_condition("8 crossed stimuli"),
    _from_condition("8 stimuli in each", layout="nested"),
    _from_condition("between people, 10 stimuli", layout="between", stimuli=10),
)
