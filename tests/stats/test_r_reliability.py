"""Reliability, against the results that tests/r/reliability.R stored."""

import numpy as np
import pandas as pd
import pytest
from helpers import EXACT, PATH, assert_matches, frame, study_of
from stored_r import R, expected

import analysis
from analysis.report.sections.reliability import reliability_section

MEASURES = {factor: [f"{factor}{i}" for i in (1, 2, 3)] for factor in "abc"} | {"pair": ["x", "y"]}


def answers(name):
    return pd.read_csv(R / "data" / f"simulated-{name}.csv")


@pytest.mark.parametrize("name", ["items", "items-gappy", "items-repeated"])
def test_reliability_matches_psych_and_lavaan(name):
    ours = analysis.reliability(study_of(answers(name), measures=MEASURES))
    exact = dict.fromkeys(["alpha", "items", "n"], EXACT)
    close = dict.fromkeys(["alpha_low", "alpha_high", "omega", "ave"], PATH)
    assert_matches(ours.table, expected("reliability", study=name), ["measure"], **exact, **close)
    items = expected("items", study=name)
    assert_matches(ours.items, items, ["measure", "item"], item_rest=EXACT, alpha_without=EXACT, loading=PATH)
    assert_matches(ours.htmt, expected("htmt", study=name), ["x", "y"], htmt=EXACT)


def test_a_reversed_item_is_marked_and_turned_back():
    table = answers("items")
    measures = {"a": {"items": MEASURES["a"], "reverse": ["a2"]}}
    ours = analysis.reliability(study_of(table.assign(a2=6 - table["a2"]), measures=measures))
    assert ours.items["reversed"].tolist() == [False, True, False]
    assert_matches(ours.items, expected("items", study="items", measure="a"), ["item"], item_rest=EXACT, loading=PATH)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"novelty": 3}, '"novelty" does not vary'),
        ({"novelty": lambda table: table["trust"]}, "one factor cannot be fitted"),
        (
            {"novelty": lambda table: table["novelty"].where(table.index < 2).mask(table.index < 2, [1, 5] * 90)},
            "omega",
        ),
        ({"novelty": np.nan}, "does not vary"),
    ],
    ids=["constant", "copied", "two-answers", "empty"],
)
def test_a_measure_without_omega_is_listed_as_left_out(change, reason):
    study = study_of(frame().assign(**change), measures={"all": ["trust", "novelty", "satisfaction"]})
    result = analysis.reliability(study)
    assert result.table["omega"].isna().all()
    (left_out,) = reliability_section(result).left_out
    assert left_out.startswith('reliability: "all" has no omega')
    assert reason in left_out
