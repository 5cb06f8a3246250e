"""How often two copies of one seeded model are called different: python offline_seeds.py [RUNS]

Each run simulates new ratings, and trains both copies of Funk SVD with seeds of their own.
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats

import analysis

USERS = 150
ITEMS = 80
RATED = 25  # by each user


def simulated_ratings(rng: np.random.Generator) -> pd.DataFrame:
    """Whole stars from an item's quality and two tastes. Items with low numbers are rated more often."""
    fame = 1 / np.arange(5, ITEMS + 5)
    user = np.repeat(np.arange(USERS), RATED)
    item = np.concatenate([rng.choice(ITEMS, RATED, replace=False, p=fame / fame.sum()) for _ in range(USERS)])
    quality = rng.normal(3.4, 0.4, ITEMS)
    tastes = rng.normal(0, 0.7, (USERS, 2))
    traits = rng.normal(0, 0.7, (ITEMS, 2))
    stars = quality[item] + (tastes[user] * traits[item]).sum(axis=1) + rng.normal(0, 0.5, len(user))
    return pd.DataFrame({"user": user, "item": item, "rating": np.rint(stars).clip(1, 5)})


def one_run(number: int, seeds: int) -> dict[str, bool]:
    rng = np.random.default_rng([number, seeds])
    models = {name: f"funk-svd:seed={rng.integers(2**31)}" for name in "ab"}
    result = analysis.evaluate(simulated_ratings(rng), models, seeds=seeds, jobs=1)
    table = result.comparisons.set_index("metric")
    novelty = result.users.pivot(index="user", columns="model", values="novelty")
    return {
        "any claim": table["claimed"].any(),
        **(table["p"] < 0.05),
        "novelty, over users alone": stats.ttest_rel(novelty["a"], novelty["b"]).pvalue < 0.05,
    }


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    rates = {
        f"{seeds} seeds": pd.DataFrame([one_run(number, seeds) for number in range(runs)]).mean() for seeds in (2, 3, 5)
    }
    print(f"Per cent of {runs} runs with a claim in the report, or with p < .05 for one metric")
    print((100 * pd.DataFrame(rates)).round(1))
