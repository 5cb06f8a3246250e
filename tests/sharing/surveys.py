"""Simulated surveys to share, and ways to read a shared folder back."""

import numpy as np
import pandas as pd
from helpers import contents

import analysis
from analysis import Study


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")


def everything(folder):
    return "\n".join(content.decode("utf-8") for content in contents(folder).values())


def tables(study):
    made = {}
    for name in ("descriptives", "contrasts", "hypotheses", "choices", "paths", "reliability", "preferences"):
        try:
            result = getattr(analysis, name)(study)
        except analysis.Unsupported:
            continue
        made[name] = result.table
        if name == "contrasts":
            made |= {part: getattr(result, part) for part in ("omnibus", "effects", "groups")}
    return made


def assert_same_results(study, folder):
    ours = tables(study)
    theirs = tables(analysis.load_study(folder / "study.toml"))
    assert ours
    assert list(ours) == list(theirs)
    for name, table in ours.items():
        pd.testing.assert_frame_equal(table, theirs[name], rtol=1e-3, atol=1e-5, obj=name)


def people_table(people=60, seed=0):
    """A row for each simulated person, with the features that a survey would ask."""
    rng = np.random.default_rng(seed)
    gender = np.resize(["woman", "man"], people).astype(object)
    gender[:3] = ["nonbinary", "nonbinary", "agender"]
    return pd.DataFrame(
        {
            "participant": [f"who{number:04}x" for number in range(1, people + 1)],
            "age": [97, *rng.integers(18, 60, people - 1)],
            "gender": gender,
            "region": rng.choice(["north", "south", "west"], people),
            "openness": rng.normal(3, 1, people).round(2),
            "email": [f"name{number}@example.org" for number in range(people)],
            "student_id": 7_300_000 + rng.permutation(9000)[:people],
            "comment": [f"I liked film number {number} best" for number in range(people)],
        }
    )


def trials(people=40, stimuli=4, seed=1):
    """Simulated trials of a 2 (between) × 2 (within) experiment, with every kind of measure and some gaps."""
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([range(people), ["pre", "post"], range(stimuli)], names=["n", "time", "film"])
    table = index.to_frame(index=False)
    level = rng.normal(size=people)[table["n"]] * 0.6 + rng.normal(size=stimuli)[table["film"]] * 0.4
    level += 0.3 * (table["time"] == "post") + rng.normal(size=len(table)) * 0.6

    def rating(values):
        return np.rint(3 + values + rng.normal(size=len(values)) * 0.7).clip(1, 5)

    table["group"] = np.where(table["n"] % 4 < 2, "control", "treated")
    table["order"] = table.groupby("n")["n"].transform(lambda own: rng.permutation(len(own)) + 1)
    table = table.assign(T1=rating(level), T2=6 - rating(level), T3=rating(level + 0.5), liking=rating(level))
    table.loc[rng.random(len(table)) < 0.1, "T3"] = np.nan
    table["clicked"] = (level + rng.logistic(size=len(table)) > 0).astype(int)
    table["queries"] = rng.poisson(np.exp(0.5 + 0.3 * level))
    table["seconds"] = np.exp(2 + 0.3 * level + rng.normal(size=len(table)) * 0.3).round(1)
    own = people_table(people)
    own = own.assign(O1=rating(np.zeros(people)), O2=rating(np.ones(people)), wish=rating(np.zeros(people)))
    own.loc[:5, "O2"] = np.nan
    return table.join(own, on="n")


TRUST = {"items": ["T1", "T2", "T3"], "reverse": ["T2"]}
KINDS = {
    "clicked": {"items": "clicked", "kind": "binary", "reverse": True},
    "queries": {"items": "queries", "kind": "count", "better": "lower"},
    "seconds": {"items": "seconds", "kind": "duration", "unit": "s"},
}


def experiment(table=None, **keys):
    usual = {
        "participant": "participant",
        "condition": ["group", "time"],
        "scale": (1, 5),
        "measures": {"trust": TRUST, "liking": "liking"},
    }
    return Study.from_frame(trials() if table is None else table, **usual | keys)
