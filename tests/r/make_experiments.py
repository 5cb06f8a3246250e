"""Simulate the experiments with factors and stimuli on which R's results are stored. Run experiments.R afterwards."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special


def experiment(seed, people, times, trials, stimuli):
    """Two unequal groups, each person at every time. In each, a person meets `trials` of the stimuli."""
    rng = np.random.default_rng(seed)
    person, time, _ = np.indices((people, times, trials)).reshape(3, -1)
    stimulus = rng.random((people * times, stimuli)).argsort(axis=1)[:, :trials].ravel()
    group = (person >= 0.4 * people).astype(int)
    openness = rng.normal(3, 1, people).round(1)[person]
    level = 0.3 * group * time + 0.15 * (openness - 3) * time
    level += rng.normal(0, 0.6, people)[person] + rng.normal(0, 0.3, (people, times))[person, time]
    level += rng.normal(0, 0.4, stimuli)[stimulus] + rng.normal(0, 0.3, (stimuli, times))[stimulus, time]
    level += rng.normal(0, 0.3, (stimuli, 2))[stimulus, group]
    table = pd.DataFrame(
        {
            "participant": person + 1,
            "group": np.array(["control", "treated"])[group],
            "time": np.array(["t1", "t2", "t3"])[time],
            "stimulus": stimulus + 1,
            "openness": openness,
            "region": np.array(["east", "north", "west"])[person % 3],
            "rating": np.rint(3.5 + level + rng.normal(0, 0.8, len(person))).clip(1, 7),
            "clicked": (rng.random(len(person)) < special.expit(level - 0.3)).astype(int),
            "queries": rng.poisson(np.exp(0.5 + 0.5 * level)),
            "seconds": (np.exp(3 + 0.4 * level + rng.normal(0, 0.5, len(person)))).round(1),
        }
    )
    return table[rng.random(len(table)) > 0.05]


if __name__ == "__main__":
    folder = Path(__file__).parent / "data"
    experiment(1, 60, 3, 1, 6).to_csv(folder / "simulated-mixed.csv", index=False, float_format="%g")
    experiment(2, 30, 2, 6, 12).to_csv(folder / "simulated-stimuli.csv", index=False, float_format="%g")
