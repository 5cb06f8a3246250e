"""Advice: each condition's strengths and weaknesses, and what to improve first."""

import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of
from small_studies import rising_then_falling

import analysis


def test_advice_names_the_weak_measure_that_matters_most():
    table = frame(400, effect=0, correlation=0, measures=["speed", "trust", "novelty"])
    rng = np.random.default_rng(0)
    worse = table["condition"] == "A"
    table[["speed", "trust"]] = (table[["speed", "trust"]] - np.outer(worse, [1.0, 0.5])).clip(1)
    table["novelty"] = (table["novelty"] + worse).clip(upper=5)
    noise = rng.normal(0, 0.4, len(table))
    table["satisfaction"] = (1 + 0.1 * table["speed"] + 0.5 * table["trust"] + noise).clip(1, 5)
    measures = ["speed", "trust", "novelty", "satisfaction"]
    study = study_of(table.assign(wish=3), measures=measures, preferences={"novelty": {"level": "wish"}})
    rows = analysis.advice(study).table.query("condition == 'A'").set_index("measure")
    assert rows["standing"].tolist() == ["weak", "weak", "strong", "weak"]
    assert rows["priority"].idxmax() == "trust"
    assert rows["level"]["novelty"] == "overshoots"
    assert rows["weight"]["trust"] == pytest.approx(0.5, abs=0.05)


def test_advice_counts_wins_and_losses_and_the_distance_to_the_best():
    table = frame(150, measures=["trust"], effect=0.7)
    means = table.groupby("condition")["trust"].mean()
    rows = analysis.advice(study_of(table)).table
    assert rows[["wins", "losses", "standing"]].to_numpy().tolist() == [[0, 2, "weak"], [1, 1, ""], [2, 0, "strong"]]
    assert rows["shortfall"].tolist() == pytest.approx((means["C"] - means).tolist())


def test_advice_does_not_ask_for_more_of_a_measure_whose_relation_turns():
    table = rising_then_falling().table
    table = table[(table["condition"] != "A") | (table["novelty"] < 3) | (table.index % 4 == 0)]
    row = analysis.advice(study_of(table)).table.set_index(["condition", "measure"]).loc["A", "novelty"]
    assert row["standing"] == "weak"
    assert row["p_weight"] < 0.05
    assert not row["priority"]


def test_advice_measures_no_shortfall_against_a_stray_condition():
    table = frame(90, measures=["trust"], groups=[(1, 3)])
    stray = pd.DataFrame({"participant": ["me"], "condition": "test", "trust": 5})
    with_stray, clean = (analysis.advice(study_of(rows)).table for rows in (pd.concat([table, stray]), table))
    assert with_stray["shortfall"][:3].tolist() == pytest.approx(clean["shortfall"].tolist())
