"""Simulate the second example: python data/make_factorial_example.py

Every effect in it is invented here, so its report can be checked against a known truth.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from analysis.planning.simulate import on_scale

PEOPLE = 120
FILMS = 24
FILMS_PER_STYLE = 4
SEED = 2028
STYLES = np.array(["none", "brief", "detailed"])
# Trust in each cell, before rounding. Explanations help an accurate recommender, and expose an inaccurate one.
TRUST = {"high": np.array([4.3, 4.8, 5.1]), "low": np.array([3.9, 3.9, 3.7])}
TIME_RATIOS = np.array([1.0, 1.15, 1.45])


def example() -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(SEED)
    trials = len(STYLES) * FILMS_PER_STYLE
    person = np.repeat(np.arange(PEOPLE), trials)
    film = rng.random((PEOPLE, FILMS)).argsort(axis=1)[:, :trials].ravel()
    style = rng.permuted(np.tile(np.arange(trials) % len(STYLES), (PEOPLE, 1)), axis=1).ravel()
    accurate = rng.permutation(PEOPLE) % 2 == 0
    curiosity = on_scale(rng.normal(3.2, 1, PEOPLE))

    def differences(person_sd: float, film_sd: float) -> np.ndarray:
        """People and films differ overall, and half as much again in how each style suits them."""
        by_person = rng.normal(0, person_sd, PEOPLE)[person] + rng.normal(0, person_sd / 2, (PEOPLE, 3))[person, style]
        return by_person + rng.normal(0, film_sd, FILMS)[film] + rng.normal(0, film_sd / 2, (FILMS, 3))[film, style]

    trust = np.where(accurate[person], TRUST["high"][style], TRUST["low"][style])
    trust += 0.25 * (curiosity[person] - 3.2) * (style == 2)  # the curious like detail
    trust += differences(0.6, 0.4) + rng.normal(0, 0.8, len(person))
    log_odds = 0.7 * (trust - 4.5) + 0.6 * accurate[person]
    saved = rng.random(len(person)) < special.expit(log_odds + differences(0.5, 0.4))
    seconds = 12 * TIME_RATIOS[style] * np.exp(differences(0.3, 0.15) + rng.normal(0, 0.35, len(person)))

    codes = np.array([f"sim{number:03}" for number in range(1, PEOPLE + 1)])
    answers = {
        "participant": codes[person],
        "accuracy": np.where(accurate, "high", "low")[person],
        "trial": np.tile(np.arange(trials) + 1, PEOPLE),
        "explanation": STYLES[style],
        "film": [f"film {number + 1}" for number in film],
        "trust": on_scale(trust, 1, 7).astype(int),
        "saved": np.where(saved, "yes", "no"),
        "seconds": seconds.round(1),
    }
    people = {
        "participant": codes,
        "age": rng.integers(18, 66, PEOPLE),
        "gender": rng.choice(["woman", "man", "another"], PEOPLE, p=[0.47, 0.45, 0.08]),
        "curiosity": curiosity.astype(int),
    }
    return {"trials": pd.DataFrame(answers), "people": pd.DataFrame(people)}


if __name__ == "__main__":
    folder = Path(__file__).parent / "raw" / "example-factorial"
    for name, table in example().items():
        table.to_csv(folder / f"simulated-{name}.csv", index=False, lineterminator="\n")
