"""How often the tests reject a true null, and the 95% intervals cover the truth, on simulated studies.

The design is the paper's, with an intraclass correlation of 0.35 and answers rounded to five points. The truth
of an estimate is its value in one study of 400,000 people. The naive method treats ratings as independent.
"""

import argparse
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from common import show
from joblib import Parallel, delayed
from scipy import stats

import analysis
from analysis.planning.simulate import as_study, choose_conditions, latent_answers, on_scale
from analysis.study.model import Scale

SHIFTS = np.array([0.4, -0.3, 0, 0.2, -0.4, 0.1])
ITEMS = [f"{factor}{i}" for factor in "fg" for i in (1, 2, 3)]
LATENT = "f =~ f1 + f2 + f3\ng =~ g1 + g2 + g3\ng ~ f + x + skewed"


def simulate(people, effect, seed):
    """With no effect, x, y and the person-level `skewed` are independent, and the conditions do not differ."""
    rng = np.random.default_rng([people, effect, seed])
    seen = np.sort(choose_conditions(people, [(3, 4), (1, 2)], rng))
    person = np.repeat(np.arange(people), 4)
    x, y, f, g, *errors = latent_answers(person, np.eye(10), 0.35, rng).T
    skewed, shift = rng.lognormal(-1, 1.2, people), effect * SHIFTS[seen.ravel()]
    y = y + effect * (0.5 * x - 0.1 * x**2 + 0.02 * skewed[person]) + shift
    g = g + effect * (0.4 * f + 0.02 * skewed[person])
    items = on_scale(3.2 + 0.8 * np.repeat([f, g], 3, axis=0) + 0.6 * np.array(errors))
    measures = {
        "skewed": skewed,
        "x": on_scale(3.2 + x - shift),
        "y": on_scale(3.2 + y),
        **dict(zip(ITEMS, items, strict=True)),
    }
    return as_study(seen, "ABCDEF", measures, Scale(1, 5))


def only(study, *names):
    return replace(study, measures={name: study.measures[name] for name in names})


def ours(study, latent):
    """Each test's estimates, with their lower and upper limits."""
    limits = ["estimate", "ci_low", "ci_high"]
    if latent:
        fits = {"ML": analysis.paths(study, LATENT), "ordered": analysis.paths(study, LATENT, ordered=ITEMS)}
        return {
            f"{name} path, {method}": fit.table.loc[(fit.table["op"] == "~") & (fit.table["rhs"] == cause), limits]
            for method, fit in fits.items()
            for name, cause in (("latent", "f"), ("skewed predictor's", "skewed"))
        }
    pair, paths = only(study, "x", "y"), analysis.paths(study, "y ~ x + skewed").table
    found = {"contrasts, family-wise": analysis.contrasts(only(study, "y")).table[limits]}
    found |= {
        f"correlation, {kind}": rows[limits]
        for kind, rows in analysis.correlations(pair).table.groupby("kind", sort=False)
    }
    found["b2"] = analysis.quadratic(pair).table.loc[[0], ["b2", "ci_low", "ci_high"]]
    return found | {"path": paths.loc[[0], limits], "path, skewed predictor": paths.loc[[1], limits]}


def naive(study):
    """The same for uncorrected t tests, Fisher's interval and least squares."""
    rows = study.table
    x, y, one = rows["x"], rows["y"], np.ones(len(rows))

    def least_squares(*columns):
        design = np.column_stack([one, *columns])
        estimate, squares = np.linalg.lstsq(design, y)[:2]
        df = len(y) - len(estimate)
        reach = stats.t.ppf(0.975, df) * np.sqrt(squares / df * np.diag(np.linalg.inv(design.T @ design)))
        return np.column_stack([estimate, estimate - reach, estimate + reach])[1:, None]

    def fisher(table):
        return np.tanh(np.arctanh(table.corr().iloc[0, 1]) + np.array([[0, -1.96, 1.96]]) / np.sqrt(len(y) - 3))

    cells, answers = y.groupby(rows["condition"]).agg(["mean", "var", "size"]).to_numpy(), rows[["x", "y"]]
    pairs = [
        a[0] - b[0] + np.array([0, -1.96, 1.96]) * np.sqrt(a[1] / a[2] + b[1] / b[2]) for a, b in combinations(cells, 2)
    ]
    ranks, paths = answers.rank(), least_squares(x, rows["skewed"])
    return {
        "contrasts, family-wise": np.array(pairs),
        "correlation, spearman": fisher(ranks),
        "correlation, adjusted": fisher(ranks - ranks.groupby(study.condition).transform("mean")),
        "correlation, within": fisher(answers - answers.groupby(study.person).transform("mean")),
        "b2": least_squares(x, x * x)[1],
        "path": paths[0],
        "path, skewed predictor": paths[1],
    }


def covered(people, effect, seed, truth, latent):
    study, found = simulate(people, effect, seed), {}
    for method, tests in {"recstudy": ours(study, latent), "naive": {} if latent else naive(study)}.items():
        for test, table in tests.items():
            _, low, high = np.asarray(table, float).T
            if len(low) and np.isfinite(low).all():
                found[test, method] = float(((low <= truth[test]) & (truth[test] <= high)).all())
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=4000)
    parser.add_argument("--latent", action="store_true", help="check latent and ordered models instead")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments, rows = parser.parse_args(), []
    large = ours(simulate(100_000 if arguments.latent else 400_000, 1, 0), arguments.latent)
    truths = [dict.fromkeys(large, 0), {test: np.asarray(table, float)[:, 0] for test, table in large.items()}]
    for people in (40, 445):
        runs = (
            (delayed(covered)(people, e, s, truths[e], arguments.latent) for s in range(arguments.studies))
            for e in (0, 1)
        )
        null, real = (pd.DataFrame(Parallel(arguments.jobs)(run)) for run in runs)
        for test in large:
            row = {
                "Test": test,
                "People": people,
                "Studies": min(null[test, "recstudy"].count(), real[test, "recstudy"].count()),
            }
            for method in ("recstudy",) if arguments.latent else ("recstudy", "naive"):
                row[f"False positives, {method}"] = f"{1 - null[test, method].mean():.1%}"
                row[f"Coverage, {method}"] = f"{real[test, method].mean():.1%}"
            rows.append(row)
    show("Calibration", rows)
