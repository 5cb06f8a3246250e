"""Simulated participants who were assigned at random to groups of unequal size, and some of whom are lost."""

import numpy as np
import pandas as pd

from analysis import Study
from calibration import results
from calibration.claims import Claim
from calibration.design import Design


def assigned(rng, people, older=0.0, more_lost=0.0):
    """The effects make the first group older, and make it lose more people."""
    group = rng.choice(list("ABC"), people, p=[0.25, 0.25, 0.5])
    table = pd.DataFrame(
        {
            "group": group,
            "y": rng.integers(1, 6, people),
            "age": np.round(rng.lognormal(3.4, 0.3, people) + older * (group == "A")),
            "logins": rng.geometric(0.5, people) ** 2,
            "gender": rng.choice(["female", "male", "other"], people, p=[0.48, 0.48, 0.04]),
            "region": rng.choice(list("nesw"), people, p=[0.55, 0.25, 0.1, 0.1]),
            "check": np.where(rng.random(people) < 0.1 + more_lost * (group == "A"), "failed", "passed"),
        }
    )
    features = ["age", "logins", "gender", "region"]
    exclude = {"attention": {"check": "passed"}}
    return Study.from_frame(table, condition="group", scale=(1, 5), measures=["y"], features=features, exclude=exclude)


IMBALANCE = Claim("The groups differ", lambda study: (results.participants(study).balance["p_holm"] < 0.05).any())
DROPOUT = Claim("Drop-out differs", lambda study: (results.participants(study).dropout["p"] < 0.05).any())

DESIGNS = (Design("Participants", (40, 200), assigned, {"older": 7, "more_lost": 0.2}, (IMBALANCE, DROPOUT)),)
