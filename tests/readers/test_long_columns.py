"""A long column of numbers that a program wrote is read at once, and not cell by cell."""

import numpy as np
import pandas as pd
from helpers import study_of

from analysis.readers import numbers


def test_floats_with_exponents_and_missing_codes_are_read_at_once(monkeypatch):
    weights = np.append(np.random.default_rng(0).normal(size=200), [3.25e-7, -1e20, -99])
    table = pd.DataFrame({"participant": range(len(weights)), "condition": "A", "trust": 3, "weight": weights})
    parsed = []
    parse_number = numbers.parse_number

    def counting(text, decimal="."):
        parsed.append(text)
        return parse_number(text, decimal)

    monkeypatch.setattr(numbers, "parse_number", counting)
    study = study_of(table, measures=["trust"], features={"columns": ["weight"], "missing": [-99]})
    in_order = study.table.astype({"participant": int}).sort_values("participant")
    np.testing.assert_array_equal(in_order["weight"], [*weights[:-1], np.nan])
    assert len(parsed) < 20
