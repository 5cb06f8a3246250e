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
from analysis.study.model import Scale, Study

SHIFTS = np.array([0.4, -0.3, 0, 0.2, -0.4, 0.1])  # of the six conditions
ITEMS = [f"{factor}{i}" for factor in "fg" for i in (1, 2, 3)]
LATENT = "f =~ f1 + f2 + f3\ng =~ g1 + g2 + g3\ng ~ f + x + skewed"
LIMITS = ["estimate", "ci_low", "ci_high"]
Z_LIMITS = np.array([0, -1.96, 1.96])  # the same three, in standard errors

Intervals = dict[str, np.ndarray]  # for each test, a row of LIMITS per estimate


def simulate(people: int, effect: int, seed: int) -> Study:
    """With no effect, x, y and the person-level `skewed` are independent, and the conditions do not differ."""
    rng = np.random.default_rng([people, effect, seed])
    seen = np.sort(choose_conditions(people, [(3, 4), (1, 2)], rng))
    person = np.repeat(np.arange(people), 4)
    x, y, f, g, *errors = latent_answers(person, np.eye(10), 0.35, rng).T
    skewed = rng.lognormal(-1, 1.2, people)
    shift = effect * SHIFTS[seen.ravel()]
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


def only(study: Study, *names: str) -> Study:
    return replace(study, measures={name: study.measures[name] for name in names})


def our_latent_intervals(study: Study) -> Intervals:
    fits = {"ML": analysis.paths(study, LATENT), "ordered": analysis.paths(study, LATENT, ordered=ITEMS)}
    intervals = {}
    for method, fit in fits.items():
        regressions = fit.table[fit.table["op"] == "~"]
        for name, cause in (("latent", "f"), ("skewed predictor's", "skewed")):
            intervals[f"{name} path, {method}"] = regressions.loc[regressions["rhs"] == cause, LIMITS].to_numpy(float)
    return intervals


def our_intervals(study: Study) -> Intervals:
    pair = only(study, "x", "y")
    tables = {"contrasts, family-wise": analysis.contrasts(only(study, "y")).table}
    for kind, rows in analysis.correlations(pair).table.groupby("kind", sort=False):
        tables[f"correlation, {kind}"] = rows
    tables["b2"] = analysis.quadratic(pair).table.loc[[0]].rename(columns={"b2": "estimate"})
    paths = analysis.paths(study, "y ~ x + skewed").table
    tables["path"] = paths.loc[[0]]
    tables["path, skewed predictor"] = paths.loc[[1]]
    return {test: table[LIMITS].to_numpy(float) for test, table in tables.items()}


def least_squares(y: pd.Series, *predictors: pd.Series) -> np.ndarray:
    """The usual t interval of each slope."""
    design = np.column_stack([np.ones(len(y)), *predictors])
    estimate, squares, *_ = np.linalg.lstsq(design, y)
    df = len(y) - len(estimate)
    se = np.sqrt(squares / df * np.diag(np.linalg.inv(design.T @ design)))
    half_width = stats.t.ppf(0.975, df) * se
    return np.column_stack([estimate, estimate - half_width, estimate + half_width])[1:]


def fisher(pair: pd.DataFrame) -> np.ndarray:
    """Fisher's interval of a correlation."""
    z = np.arctanh(pair.corr().iloc[0, 1])
    return np.tanh([z + Z_LIMITS / np.sqrt(len(pair) - 3)])


def naive_intervals(study: Study) -> Intervals:
    """Uncorrected tests of pairs, Fisher's interval and least squares."""
    rows = study.table
    x = rows["x"]
    y = rows["y"]
    cells = y.groupby(rows["condition"]).agg(["mean", "sem"]).itertuples()
    pairs = [a.mean - b.mean + Z_LIMITS * np.hypot(a.sem, b.sem) for a, b in combinations(cells, 2)]
    answers = rows[["x", "y"]]
    ranks = answers.rank()
    paths = least_squares(y, x, rows["skewed"])
    return {
        "contrasts, family-wise": np.array(pairs),
        "correlation, spearman": fisher(ranks),
        "correlation, adjusted": fisher(ranks - ranks.groupby(study.condition).transform("mean")),
        "correlation, within": fisher(answers - answers.groupby(study.person).transform("mean")),
        "b2": least_squares(y, x, x**2)[[1]],
        "path": paths[[0]],
        "path, skewed predictor": paths[[1]],
    }


METHODS = {"recstudy": our_intervals, "naive": naive_intervals}
LATENT_METHODS = {"recstudy": our_latent_intervals}


def covered(people: int, effect: int, seed: int, truth: dict, methods: dict) -> dict[tuple[str, str], float]:
    """For each test and method, 1 if all its intervals in one study cover the truth, and otherwise 0."""
    study = simulate(people, effect, seed)
    outcomes = {}
    for method, find_intervals in methods.items():
        for test, intervals in find_intervals(study).items():
            _, low, high = intervals.T
            if len(low) and np.isfinite(low).all():
                outcomes[test, method] = float(np.all((low <= truth[test]) & (truth[test] <= high)))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=4000)
    parser.add_argument("--latent", action="store_true", help="check latent and ordered models instead")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    methods = LATENT_METHODS if arguments.latent else METHODS

    def repeat(people: int, effect: int, truth: dict) -> pd.DataFrame:
        tasks = (delayed(covered)(people, effect, seed, truth, methods) for seed in range(arguments.studies))
        return pd.DataFrame(Parallel(arguments.jobs)(tasks))

    large = methods["recstudy"](simulate(100_000 if arguments.latent else 400_000, effect=1, seed=0))
    true_values = {test: intervals[:, 0] for test, intervals in large.items()}
    rows = []
    for people in (40, 445):
        null = repeat(people, 0, dict.fromkeys(large, 0))
        real = repeat(people, 1, true_values)
        for test in large:
            studies = min(null[test, "recstudy"].count(), real[test, "recstudy"].count())
            row = {"Test": test, "People": people, "Studies": studies}
            for method in methods:
                row[f"False positives, {method}"] = f"{1 - null[test, method].mean():.1%}"
                row[f"Coverage, {method}"] = f"{real[test, method].mean():.1%}"
            rows.append(row)
    show("Calibration", rows)


if __name__ == "__main__":
    main()
