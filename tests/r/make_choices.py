"""Simulate the choices on which R's results are stored. Run choices.R afterwards.

Run it from the repository's root: PYTHONPATH=benchmarks python tests/r/make_choices.py
"""

from pathlib import Path

import numpy as np
import pandas as pd
from calibration.choices import pick_table, rank_table, side_by_side_table


def uneven(table, rng):
    """People give different numbers of answers."""
    return table[rng.random(len(table)) < 0.8]


def people(rng, size=90):
    group = rng.choice(list("ABC"), size)
    return pd.DataFrame(
        {
            "id": np.arange(size),
            "group": group,
            "y": rng.integers(1, 6, size),
            "age": np.round(rng.lognormal(3.4, 0.3, size) + 4 * (group == "B")),
            "gender": rng.choice(["female", "male"], size),
            "region": rng.choice(["east", "north", "south", "west"], size, p=[0.1, 0.1, 0.4, 0.4]),
        }
    )


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    sides = {"effect": 0.8, "options": 4, "trials": 6, "bias": 0.5, "first_on_left": 0.7}
    tables = {
        "two-way": uneven(side_by_side_table(rng, 30, points=3, **sides), rng),
        "scale": uneven(side_by_side_table(rng, 40, points=5, **sides), rng),
        "pick": uneven(pick_table(rng, 40, 0.8, options=4, offered=3, trials=3, taste_sd=1), rng),
        "ranks": rank_table(rng, 50, 0.8, options=4, top=3, step=0.5),
        "people": people(rng),
    }
    for name, table in tables.items():
        table.to_csv(Path(__file__).parent / "data" / f"simulated-{name}.csv", index=False, float_format="%g")
