"""Small simulated studies that several tests of the statistics share."""

import numpy as np
import pandas as pd
from helpers import frame, study_of

FACTORS = {"condition": ["group", "condition"], "measures": ["trust"]}


def before_and_after(people=60, gain=1.0, seed=0):
    """Only the treated gain."""
    table = frame(people, ["t1", "t2"], ["trust"], effect=0, seed=seed)
    table["group"] = np.where(table["participant"].str[3:7].astype(int) % 2, "treated", "control")
    table["trust"] += gain * ((table["group"] == "treated") & (table["condition"] == "t2"))
    return table


def gains(table):
    return table.pivot(index=["group", "participant"], columns="condition", values="trust").diff(axis=1)["t2"]


def long_table(**measures):
    """Each measure is a matrix with a row per person and a column per condition."""
    matrices = {name: np.array(values, float) for name, values in measures.items()}
    person, condition = np.indices(next(iter(matrices.values())).shape).reshape(2, -1)
    design = pd.DataFrame({"participant": person, "condition": np.array(list("ABCDEFGH"))[condition]})
    return design.assign(**{name: values.ravel() for name, values in matrices.items()})


def answers(*shape, seed=0):
    return np.random.default_rng(seed).integers(1, 6, shape).astype(float)


def between_with_trials(skipped_by=3):
    """30 people in A or B rate three turns each, and give "overall" and "wish" once. One also strays into B."""
    people = pd.DataFrame({"participant": range(30), "condition": ["A", "B"] * 15})
    people[["overall", "wish"]] = answers(30, 2)
    people.loc[skipped_by, "overall"] = np.nan
    table = pd.concat([people, people, people, people[:1].assign(condition="B")]).assign(turn=answers(91, seed=1))
    study = study_of(table, measures=["turn", "overall"], preferences={"overall": {"level": "wish"}})
    return study, people[1:].dropna()


def rising_then_falling(people=300):
    """Satisfaction peaks where novelty is 4, so on average it rises with novelty."""
    table = frame(people, measures=["novelty", "satisfaction"], effect=0)
    noise = np.random.default_rng(0).normal(0, 0.6, len(table))
    means = np.array([1.5, 2.5, 3.4, 4.0, 2.6])[table["novelty"].astype(int) - 1]
    return study_of(table.assign(satisfaction=np.rint(means + noise).clip(1, 5)))
