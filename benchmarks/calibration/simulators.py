"""Simulated studies with a known truth. Each takes a random generator and a number of people.

Answers are rounded to five points. With the default arguments, what the design is named for is absent.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

import analysis
from analysis.planning.simulate import choose_conditions, latent_answers, on_scale
from analysis.study.spec import ActivityFile, Lists

NAMES = np.array(list("ABCDEF"))


def study_of(person, condition, items, columns=None, **keys):
    """`items` maps names to answers before rounding, and `columns` has any others."""
    answers = {name: on_scale(values) for name, values in items.items()}
    table = pd.DataFrame({"person": person, "condition": NAMES[condition], **answers, **(columns or {})})
    usual = {"participant": "person", "condition": "condition", "scale": (1, 5), "measures": list(items)}
    return analysis.Study.from_frame(table, simulated=True, **(usual | keys))


def crossed(people, conditions, repeats=1):
    """The person and the condition of each row, where everyone rates every condition."""
    person, condition, _ = np.indices((people, conditions, repeats)).reshape(3, -1)
    return person, condition


def independent(rng, person, columns):
    """Independent standard normal variables, each with 36% of its variance between people."""
    return latent_answers(person, np.eye(columns), 0.36, rng).T


def random_slopes(rng, people, repeats=5, slope_sd=0.4, effect=0.0, uneven=False):
    """Several ratings per person and condition, from people who differ in which condition they like."""
    person, condition = crossed(people, 3, repeats)
    if uneven:  # most people give a rating or two per condition, and a few give them all
        wanted = np.minimum(rng.geometric(0.3, (people, 3)) * np.where(np.arange(people) % 8, 1, 6)[:, None], repeats)
        kept = np.tile(np.arange(repeats), people * 3) < wanted[person, condition]
        person, condition = person[kept], condition[kept]
    liking = rng.normal(0, 0.6, people)[person] + rng.normal(0, slope_sd, (people, 3))[person, condition]
    y = 3.3 + effect * (condition == 0) + liking + rng.normal(0, 0.7, len(person))
    return study_of(person, condition, {"y": y})


def unequal_variances(rng, people, first_share=0.2, effect=0.0):
    """Two groups of different sizes. The first has an SD of 1.3, and the second of 0.8."""
    second = (np.arange(people) >= first_share * people).astype(int)
    y = 3 + effect * (1 - second) + np.where(second, 0.8, 1.3) * rng.standard_normal(people)
    return study_of(np.arange(people), second, {"y": y})


def unequal_correlations(rng, people, effect=0.0):
    """Three of four conditions are variants of one system, and correlate .8. With the fourth they correlate .2."""
    correlation = np.full((4, 4), 0.2)
    correlation[:3, :3] = 0.8
    np.fill_diagonal(correlation, 1)
    person, condition = crossed(people, 4)
    y = 3.3 + effect * (condition == 0) + rng.multivariate_normal(np.zeros(4), correlation, people).ravel()
    return study_of(person, condition, {"y": y})


def papers_design(rng, people, effect=0.0, mean=3.2, missing=0.0):
    """Everyone rates three of four conditions and one of two more, in random order."""
    condition = choose_conditions(people, [(3, 4), (1, 2)], rng).ravel()
    person = np.repeat(np.arange(people), 4)
    y = mean + effect * (condition == 0) + independent(rng, person, 1)[0]
    y[rng.random(len(y)) < missing] = np.nan
    return study_of(person, condition, {"y": y})


def between(rng, people, conditions=3, effect=0.0, mean=3.2, strays=0):
    """One rating each. A stray comes back and rates another condition."""
    person = np.append(np.arange(people), np.arange(strays)).astype(int)
    condition = (person + (np.arange(len(person)) >= people)) % conditions
    y = mean + effect * (condition == 0) + independent(rng, person, 1)[0]
    return study_of(person, condition, {"y": y})


def uneven_order(rng, people, drop=0.3, effect=0.0):
    """70% see A first, and whatever comes second is rated lower."""
    person, condition = crossed(people, 2)
    second = np.where(person < 0.7 * people, condition, 1 - condition)
    y = 3.3 + effect * (condition == 0) - drop * second + independent(rng, person, 1)[0]
    return study_of(person, condition, {"y": y}, columns={"position": second + 1}, position="position")


def skipped_item(rng, people, skipped=(0.0, 0.3), effect=0.0):
    """Three items with means of 4.0, 3.5 and 2.6. The low one is skipped at random, more often in B."""
    person, condition = crossed(people, 2)
    level = effect * (condition == 0) + rng.normal(0, 0.5, people)[person] + rng.normal(0, 0.5, len(person))
    items = {f"i{mean}": mean + level + rng.normal(0, 0.55, len(person)) for mean in (4.0, 3.5, 2.6)}
    items["i2.6"][rng.random(len(person)) < np.array(skipped)[condition]] = np.nan
    return study_of(person, condition, items, measures={"y": list(items)})


def many_measures(rng, people, effect=0.0):
    """Four equal systems on seven measures that correlate .3. The effect makes A worse on the first."""
    person, condition = crossed(people, 4)
    common, *own = independent(rng, person, 8)
    measures = {name: 3.3 + 0.55 * common + 0.83 * part for name, part in zip("abcdefy", own, strict=True)}
    measures["a"] -= effect * (condition == 0)
    return study_of(person, condition, measures)


def condition_moves_both(rng, people, shift=0.8, slope=0.0, mean=3.2, missing=0.0, seen=3, **keys):
    """The condition moves x and y. Given the condition, they are independent unless there is a slope."""
    condition = choose_conditions(people, [(seen, 3)], rng).ravel()
    person = np.repeat(np.arange(people), seen)
    x, noise = independent(rng, person, 2)
    means = mean + shift * (condition - 1) / 2
    answers = np.array([means + x, means + slope * x + noise])
    answers[rng.random(answers.shape) < missing] = np.nan
    return study_of(person, condition, {"x": answers[0], "y": answers[1]}, **keys)


def order_moves_both(rng, people, slope=0.0):
    """People tire, and rate both measures lower on each later page."""
    condition = choose_conditions(people, [(3, 3)], rng).ravel()
    person, position = crossed(people, 3)
    x, noise = independent(rng, person, 2)
    measures = {"x": 3.6 - 0.4 * position + x, "y": 3.6 - 0.4 * position + slope * x + noise}
    return study_of(person, condition, measures, columns={"position": position + 1}, position="position")


def computed_metric(rng, people, slope=0.0):
    """Recommenders differ in computed and in rated novelty. Given the recommender, the list does not matter."""
    person, condition = crossed(people, 3)
    own = rng.standard_normal(len(person))
    rated = 3 + 0.25 * (condition - 1) + slope * own + independent(rng, person, 1)[0]
    columns = {"computed_novelty": 0.5 + 0.15 * condition + 0.04 * own}
    study = study_of(person, condition, {"novelty": rated}, columns=columns, features=list(columns))
    # The metric is simulated directly, so the files that it would come from are never read.
    lists = Lists(file="unread", ratings=ActivityFile(file="unread"))
    return replace(study, settings=study.settings.model_copy(update={"lists": lists}))


def shaped(rng, people, means):
    """y has these means at the five answers to x."""
    person, condition = crossed(people, 3)
    x, noise = independent(rng, person, 2)
    answer = on_scale(3.2 + x)
    return study_of(person, condition, {"x": answer, "y": np.array(means)[answer.astype(int) - 1] + 0.8 * noise})


def straight_line(rng, people, x_mean=3.2, y_mean=4.0, r=0.6, items=1, bend=0.0):
    """A straight relation before rounding, with y near the top of its scale."""
    person, condition = crossed(people, 3)
    x, noise = independent(rng, person, 2)
    y = y_mean + r * x - bend * (x**2 - 1) + np.sqrt(1 - r**2) * noise
    if items == 1:
        return study_of(person, condition, {"x": x_mean + x, "y": y})
    parts = {f"y{item}": y + rng.normal(0, 0.5, len(y)) for item in range(items)}
    measures = {"x": "x", "y": list(parts)}
    return study_of(person, condition, {"x": x_mean + x, **parts}, measures=measures)


def noise_features(rng, people, features=50, skewed=False):
    """x predicts y, and many features of people predict nothing."""
    person, condition = crossed(people, 3)
    x, noise = independent(rng, person, 2)
    values = rng.lognormal(0, 1.2, (features, people)) if skewed else rng.standard_normal((features, people))
    columns = {f"noise{index}": own[person] for index, own in enumerate(values)}
    measures = {"x": 3.2 + x, "y": 3.2 + 0.35 * x + noise}
    return study_of(person, condition, measures, columns=columns, features=list(columns))


def two_factors(rng, people, repeats=3, model="f =~ i0 + i1 + i2; g =~ i3 + i4 + i5"):
    """Two correlated factors with three items each, rated repeatedly. The default model is the true one."""
    person, condition = crossed(people, 1, repeats)
    common, *parts = latent_answers(person, np.eye(9), 0.5, rng).T
    factors = [0.7 * common + 0.7 * part for part in parts[:2]]
    items = {f"i{item}": 3.2 + 0.75 * factors[item // 3] + 0.66 * parts[2 + item] for item in range(6)}
    return study_of(person, condition, items, paths={"model": model})


def rare_category(rng, people, effect=0.0):
    """Two common categories, and a third that one person holds. The effect sets the second apart."""
    person, condition = crossed(people, 2)
    group = np.where(person == 0, 2, person % 2)
    x, noise = independent(rng, person, 2)
    return study_of(
        person,
        condition,
        {"x": 3.2 + x, "y": 3.2 + effect * (group == 1) + noise},
        columns={"group": np.array(["first", "second", "third"])[group]},
        features=["group"],
        paths={"model": "y ~ x + group"},
    )


def pilot(rng, people, effect=0.0):
    """Two conditions within people."""
    person, condition = crossed(people, 2)
    return study_of(person, condition, {"y": 3.2 + effect * (0.5 - condition) + independent(rng, person, 1)[0]})


def four_measures(rng, people, repeats=1, slope_sd=0.0, shift=0.0, r=0.0, missing=0.0):
    """Four measures with means from 3.2 to 4.3, so that the last ones are skewed."""
    person, condition = crossed(people, 3, repeats)
    common, *own = independent(rng, person, 5) + rng.normal(0, slope_sd, (5, people, 3))[:, person, condition]
    measures = {}
    for name, mean, part in zip("abcy", (3.2, 3.6, 4.0, 4.3), own, strict=True):
        measures[name] = mean + shift * (condition - 1) / 2 + np.sqrt(r) * common + np.sqrt(1 - r) * part
        measures[name][rng.random(len(person)) < missing] = np.nan
    return study_of(person, condition, measures)
