"""The simulated studies in tests/r, and the results that the R scripts there stored for them."""

from functools import cache

import pandas as pd
from helpers import ROOT, study_of

R = ROOT / "tests" / "r"
DESIGNS = ["balanced", "incomplete", "between", "small", "gappy", "zero-variance"]


@cache
def study(name):
    measures = {name: name for name in "xmy"}
    if name.startswith("items"):
        measures |= {factor: [f"{factor}{i}" for i in (1, 2, 3)] for factor in "abc"}
    table = pd.read_csv(R / "data" / f"simulated-{name}.csv")
    return study_of(table, measures=measures, features=["logins"], position="position")


@cache
def study_with_kinds():
    kinds = {"x": "rating", "y": "rating", "seconds": "duration", "queries": "count", "clicked": "binary"}
    measures = {name: {"items": name, "kind": kind} for name, kind in kinds.items()}
    table = pd.read_csv(R / "data" / "simulated-kinds.csv")
    return study_of(table, measures=measures, features=["length"], position="position", stimulus="stimulus")


def expected(table, **where):
    rows = pd.read_csv(R / "expected" / f"{table}.csv", dtype={"covariates": str})
    for key, value in where.items():
        rows = rows[rows[key].fillna("") == value]
    return rows
