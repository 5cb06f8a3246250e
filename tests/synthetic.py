"""Generated ratings with planted structure, for the offline tests."""

import numpy as np
import pandas as pd


def tastes(users=120, items=60, each=25, seed=0):
    """Biases and two factors, in whole stars, at distinct times. Low-numbered items are rated more often."""
    rng = np.random.default_rng(seed)
    fame = 1 / np.arange(5, items + 5)
    item = np.concatenate([rng.choice(items, each, False, fame / fame.sum()) for _ in range(users)])
    user = np.repeat(np.arange(users), each)
    # The first column is a bias, and the other two are factors.
    of_user = rng.normal(0, 0.7, (users, 3))[user]
    of_item = rng.normal(0, 0.7, (items, 3))[item]
    taste = (of_user[:, 1:] * of_item[:, 1:]).sum(axis=1)
    stars = 3.3 + 0.6 * of_user[:, 0] + 0.8 * of_item[:, 0] + taste + rng.normal(0, 0.3, len(user))
    columns = {"user": user + 1, "item": item + 1, "rating": np.rint(stars).clip(1, 5).astype(int)}
    return pd.DataFrame(columns | {"time": 1_600_000_000 + rng.permutation(len(user))})


def genome(items=60, tags=7, seed=0):
    rows = pd.MultiIndex.from_product([range(1, items + 1), range(1, tags + 1)], names=["movieId", "tagId"])
    relevance = np.random.default_rng(seed).integers(1, 256, len(rows)) / 256
    return pd.DataFrame({"relevance": relevance}, rows).reset_index()
