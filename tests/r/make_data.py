"""Simulate the studies on which R's results are stored. Run the R scripts in this folder afterwards."""

from pathlib import Path

import numpy as np
import pandas as pd

from analysis.planning.simulate import latent_answers, on_scale, simulate_study


def ratings(people, conditions, seed, **design):
    rng = np.random.default_rng(seed)
    means = pd.DataFrame(rng.normal(3.2, 0.3, (conditions, 3)), list("ABCDEF"[:conditions]), ["x", "m", "y"])
    table = simulate_study(people, means, correlation=0.45, seed=seed, **design)
    return table.assign(logins=rng.lognormal(1, 1, people).round(2)[table["participant"] - 1])


def items(people, groups, seed, gaps=0.0):
    """Three correlated factors with three items each."""
    rng = np.random.default_rng(seed)
    table = ratings(people, 3, seed, groups=groups)
    factors = latent_answers(table["participant"].to_numpy(), np.eye(3) * 0.5 + 0.5, 0.35, rng)
    factors[:, 2] += 0.4 * (table["condition"] == "B") + 0.03 * table["logins"]
    answers = on_scale(
        3.2 + np.repeat(factors, 3, axis=1) * rng.uniform(0.6, 1, 9) + rng.normal(0, 0.7, (len(table), 9))
    )
    answers[rng.random(answers.shape) < gaps] = np.nan
    return table.join(pd.DataFrame(answers, columns=[f"{factor}{i}" for factor in "abc" for i in (1, 2, 3)]))


def without_person_variance(table):
    """Everyone's mean is pushed towards the middle, so that the variance between people is estimated at zero."""
    answers = table[["x", "m", "y"]]
    return table.assign(**on_scale(answers - answers.groupby(table["participant"]).transform("mean") + 3.2))


def with_peak(table):
    """y is highest where x is 3."""
    noise = np.random.default_rng(0).normal(0, 0.9, len(table))
    return table.assign(y=on_scale(3.5 - 0.25 * (table["x"] - 3.2) ** 2 + noise))


STUDIES = {
    "balanced": ratings(36, 3, 1),
    "incomplete": ratings(60, 6, 2, groups=[(3, 4), (1, 2)]),
    "between": ratings(120, 3, 3, groups=[(1, 3)]),
    "small": ratings(20, 4, 4, groups=[(3, 4)]),
    "gappy": ratings(50, 4, 5, gaps=0.2),
    "zero-variance": without_person_variance(ratings(40, 4, 6)),
    "peak": with_peak(ratings(150, 3, 10)),
    "items": items(300, [(1, 3)], 7),
    "items-gappy": items(300, [(1, 3)], 8, gaps=0.08),
    "items-repeated": items(80, [(3, 3)], 9, gaps=0.03),
}

if __name__ == "__main__":
    for name, table in STUDIES.items():
        table.to_csv(Path(__file__).parent / "data" / f"simulated-{name}.csv", index=False, float_format="%g")
