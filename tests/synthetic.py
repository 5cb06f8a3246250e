"""Generated ratings with planted structure, for the offline tests."""

import numpy as np
import pandas as pd


def tastes(users=120, items=60, each=25, seed=0):
    """Biases and two factors, in whole stars, at distinct times. Low-numbered items are rated more often."""
    rng = np.random.default_rng(seed)
    fame = 1 / np.arange(5, items + 5)
    item = np.concatenate([rng.choice(items, each, False, fame / fame.sum()) for _ in range(users)])
    user = np.repeat(np.arange(users), each)
    p = rng.normal(0, 0.7, (users, 3))
    q = rng.normal(0, 0.7, (items, 3))
    stars = (
        3.3
        + 0.6 * p[user, 0]
        + 0.8 * q[item, 0]
        + (p[user, 1:] * q[item, 1:]).sum(axis=1)
        + rng.normal(0, 0.3, len(user))
    )
    columns = {"user": user + 1, "item": item + 1, "rating": np.rint(stars).clip(1, 5).astype(int)}
    return pd.DataFrame(columns | {"time": 1_600_000_000 + rng.permutation(len(user))})


def genome(items=60, tags=7, seed=0):
    rows = pd.MultiIndex.from_product([range(1, items + 1), range(1, tags + 1)], names=["movieId", "tagId"])
    return pd.DataFrame(
        {"relevance": np.random.default_rng(seed).integers(1, 256, len(rows)) / 256}, rows
    ).reset_index()
