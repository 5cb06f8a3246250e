"""Simulate a small input, and store what RecTools computes for it.

Run this in an environment of its own that has RecTools. The stored figures are from version 0.19.0.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from rectools.metrics import MAP, MRR, NDCG, CatalogCoverage, HitRate, Recall

HERE = Path(__file__).parent
USERS = 16
ITEMS = 60
CUTOFFS = (1, 3, 10, 20)
LOWEST_HITS = {"4": 4, "any": 1}

rng = np.random.default_rng(0)
ratings = []
lists = []
for user in range(1, USERS + 1):
    items = rng.permutation(ITEMS) + 1
    withheld = rng.integers(1, 16)
    for place, item in enumerate(items[: 5 + withheld]):
        ratings.append((user, item, rng.integers(1, 6), "train" if place < 5 else "test"))
    # Lists differ in length and skip ranks, and some users have none.
    if user % 7:
        ranks = np.sort(rng.choice(25, rng.integers(2, 22), replace=False)) + 1
        lists += [(user, rank, item) for rank, item in zip(ranks, rng.permutation(items[5:30]), strict=False)]
ratings = pd.DataFrame(ratings, columns=["user_id", "item_id", "rating", "part"])
lists = pd.DataFrame(lists, columns=["user_id", "rank", "item_id"])
catalogue = ratings["item_id"].unique()
lists = lists[lists["item_id"].isin(catalogue)]

expected = []
for relevant, lowest in LOWEST_HITS.items():
    hits = ratings[(ratings["part"] == "test") & (ratings["rating"] >= lowest)]
    for k in CUTOFFS:
        metrics = {
            "hr": HitRate(k),
            "ndcg": NDCG(k, divide_by_achievable=True),
            "recall": Recall(k),
            "mrr": MRR(k),
            "map": MAP(k),
        }
        expected += [(relevant, f"{name}@{k}", metric.calc(lists, hits)) for name, metric in metrics.items()]
        expected.append((relevant, f"catalogue@{k}", CatalogCoverage(k, normalize=True).calc(lists, catalogue)))

ratings.to_csv(HERE / "simulated-ratings.csv", index=False)
lists.to_csv(HERE / "simulated-lists.csv", index=False)
pd.DataFrame(expected, columns=["relevant", "metric", "value"]).to_csv(HERE / "expected.csv", index=False)
