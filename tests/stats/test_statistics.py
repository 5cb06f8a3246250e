"""Statistics against other libraries, hand calculations and simulations with a known truth."""

import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

import analysis
from analysis import Unsupported
from analysis.stats.estimators.multiplicity import holm
from analysis.stats.estimators.tukey import tukey_critical_t, tukey_p


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
@settings(max_examples=15)
def test_holm_matches_statsmodels(p):
    np.testing.assert_allclose(holm(np.array([np.nan, *p]))[1:], multipletests(p, method="holm")[1])


@given(st.floats(0.1, 6), st.integers(2, 30), st.floats(2, 5000))
@settings(max_examples=25)
def test_tukeys_p_matches_scipy(t, k, df):
    ours = tukey_p(np.array([t]), k, np.array([df]))[0]
    assert ours == pytest.approx(stats.studentized_range.sf(t * 2**0.5, k, df), rel=1e-3, abs=1e-8)


def test_tukeys_interval_matches_the_printed_table():
    assert tukey_critical_t(5, np.array([10.0, 60.0]), 0.05) * 2**0.5 == pytest.approx([4.654, 3.977], abs=1e-3)


@given(st.integers(0, 10_000), st.sampled_from([None, [(2, 3)], [(1, 3)]]))
@settings(max_examples=6)
def test_no_result_depends_on_the_order_of_rows(seed, groups):
    table = frame(40, seed=seed, groups=groups, gaps=0.05)
    studies = study_of(table), study_of(table.sample(frac=1, random_state=seed))
    for method in (analysis.contrasts, analysis.ordinal, analysis.correlations, analysis.paths, analysis.impact):
        pd.testing.assert_frame_equal(*(method(study).table for study in studies), check_exact=True)


@given(st.integers(0, 10_000))
@settings(max_examples=8)
def test_copying_every_row_makes_nothing_look_more_certain(seed):
    table = frame(40, seed=seed)
    once = study_of(table)
    twice = study_of(pd.concat([table, table]))
    limits = [analysis.correlations(study).table[["ci_low", "ci_high"]] for study in (once, twice)]
    np.testing.assert_allclose(*limits, atol=0.005)  # only the allowance for the removed columns counts rows
    curvatures = [analysis.quadratic(study).table[["se_b2", "p_b2"]] for study in (once, twice)]
    np.testing.assert_allclose(*curvatures, rtol=1e-6)
    np.testing.assert_allclose(analysis.paths(once).table["p"], analysis.paths(twice).table["p"], atol=1e-6)


def test_differences_between_conditions_fake_a_pooled_correlation_but_not_an_adjusted_one():
    rows = analysis.correlations(study_of(frame(400, effect=0.8, correlation=0))).table.groupby("kind")
    assert rows["p_holm"].max()["spearman"] < 1e-6
    assert rows["estimate"].max()["adjusted"] < 0.08


@pytest.mark.parametrize(
    ("curve", "shape"), [(lambda x: 4 - 0.4 * (x - 3) ** 2, "peak"), (lambda x: 2 + 0.1 * x**2, "curved")]
)
def test_a_peak_needs_a_turn_inside_the_scale(curve, shape):
    table = frame(300)
    table["satisfaction"] = (curve(table["novelty"]) + np.random.default_rng(0).uniform(-0.45, 0.45, len(table))).clip(
        1, 5
    )
    (row,) = analysis.quadratic(study_of(table)).table.query("x == 'novelty' and y == 'satisfaction'").itertuples()
    assert row.shape == shape
    assert row.turning_point == pytest.approx(3, abs=0.1) if shape == "peak" else np.isnan(row.turning_point)


def test_preferences_are_paired_tests_of_people():
    table = frame(50)
    rng = np.random.default_rng(1)
    asked = pd.DataFrame(rng.integers(1, 6, (50, 2)), table["participant"].unique(), ["matters", "wish"])
    preferences = {"trust": {"importance": "matters", "level": "wish"}}
    result = analysis.preferences(
        study_of(table.join(asked, "participant"), measures=["trust"], preferences=preferences)
    )
    assert result.table["n"].tolist() == [50, 50]
    assert result.differences["p"][0] == pytest.approx(stats.ttest_rel(asked["matters"], asked["wish"]).pvalue)
    gap = stats.ttest_rel(table.query("condition == 'B'")["trust"], asked["wish"])
    assert result.gaps.loc[1, ["ci_low", "ci_high"]].tolist() == pytest.approx(list(gap.confidence_interval()))


def test_the_design_check():
    table = frame(40, "ABCDE", groups=[(1, 5)]).query("condition in ['D', 'E']")
    table = table.assign(participant=table["participant"] + "z", trust=5)
    chain = frame(80, "ABC")
    chain = chain[chain["condition"] != np.where(chain["participant"] < "who0040", "A", "C")]
    both = pd.concat([chain, table])
    result = analysis.design(study_of(both.assign(novelty=both["novelty"].mask(both["condition"] == "A"))))
    compared = result.overlap.set_index(["a", "b"])["compared"]
    assert [compared["A", other] for other in "BCD"] == ["within people", "through other conditions", "between people"]
    notes = " ".join(result.notes)
    assert all(words in notes for words in ('no answers on "novelty for A"', "unbalanced", "A ceiling", "trust for D"))


def test_a_condition_with_infinite_odds_is_named_and_the_others_stand():
    table = frame()
    result = analysis.ordinal(
        study_of(table.assign(trust=table["trust"].clip(upper=4).mask(table["condition"] == "C", 5)))
    )
    assert result.table.query("measure == 'trust'")[["a", "b"]].to_numpy().tolist() == [["A", "B"]]
    assert '"C" lie wholly to one side' in result.notes[0]


@pytest.mark.parametrize(
    ("method", "table", "reason"),
    [
        ("contrasts", frame(conditions="A"), "one condition"),
        ("correlations", frame(measures=["trust"]), "two measures"),
        ("impact", frame(10), "10 people"),
        ("reliability", frame(), "several items"),
        ("preferences", frame(), "preferences"),
        ("themes", frame(), "free text"),
    ],
)
def test_what_the_data_cannot_support_gives_its_reason(method, table, reason):
    with pytest.raises(Unsupported, match=reason):
        getattr(analysis, method)(study_of(table))


def test_advice_names_the_weak_measure_that_matters_most():
    table = frame(400, effect=0, correlation=0, measures=["speed", "trust", "novelty"])
    rng = np.random.default_rng(0)
    worse = table["condition"] == "A"
    table[["speed", "trust"]] = (table[["speed", "trust"]] - np.outer(worse, [1.0, 0.5])).clip(1)
    table["novelty"] = (table["novelty"] + worse).clip(upper=5)
    table["satisfaction"] = (1 + 0.1 * table["speed"] + 0.5 * table["trust"] + rng.normal(0, 0.4, len(table))).clip(
        1, 5
    )
    measures = ["speed", "trust", "novelty", "satisfaction"]
    study = study_of(table.assign(wish=3), measures=measures, preferences={"novelty": {"level": "wish"}})
    rows = analysis.advice(study).table.query("condition == 'A'").set_index("measure")
    assert rows["standing"].tolist() == ["weak", "weak", "strong", "weak"]
    assert rows["priority"].idxmax() == "trust"
    assert rows["level"]["novelty"] == "overshoots"
    assert rows["weight"]["trust"] == pytest.approx(0.5, abs=0.05)
