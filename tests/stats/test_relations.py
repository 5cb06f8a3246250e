"""Which curves, correlations and features are claimed, on simulated studies whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from calibration import simulators
from helpers import frame, study_of
from references import statsmodels_holm

import analysis


def two_measures(people, x_mean, y_of, condition_shift=0.0):
    """`y_of` takes x's latent value, its answer and the condition."""
    rng = np.random.default_rng(0)
    person, condition = simulators.crossed(people, 3)
    latent, noise = simulators.independent(rng, person, 2)
    x = x_mean + latent + condition_shift * (condition - 1)
    y = y_of(latent, np.rint(x).clip(1, 5), condition) + 0.7 * noise
    return simulators.study_of(person, condition, {"x": x, "y": y})


@pytest.mark.parametrize(
    "study",
    [
        two_measures(1500, 4.4, lambda latent, answer, condition: 3 + 0.7 * latent),
        two_measures(2500, 4.3, lambda latent, answer, condition: 1.3 + 0.8 * answer),
        two_measures(400, 3.0, lambda latent, answer, condition: 2.5 + (condition == 1), condition_shift=1.2),
    ],
    ids=["x at its ceiling", "straight in x's answers, y at its ceiling", "the middle condition is best"],
)
def test_a_significant_parabola_with_another_cause_is_no_curve(study):
    row = analysis.quadratic(study).table.iloc[0]
    assert row["p_holm"] < 0.001
    assert row["shape"] == ""


def test_curves_and_turns_are_corrected_for_the_number_of_pairs():
    rng = np.random.default_rng(0)
    person, condition = simulators.crossed(150, 3)
    x, *noises = simulators.independent(rng, person, 9)
    outcomes = {f"y{k}": 3.2 + 0.2 * x - (0.1 + 0.02 * k) * x**2 + noise for k, noise in enumerate(noises)}
    table = analysis.quadratic(simulators.study_of(person, condition, {"x": 3 + x, **outcomes})).table
    curved = table[statsmodels_holm(table["p_curved"]) < 0.05]
    turning = curved[statsmodels_holm(curved["p_turns"]) < 0.05]
    assert table.index[table["shape"] != ""].equals(curved.index)
    assert table.index[table["shape"] == "peak"].equals(turning.index)
    assert (table["p_curved"] < 0.05).sum() > len(curved)
    assert (table["p_turns"] < 0.05).sum() > len(turning)


def test_a_measure_on_which_only_four_people_differ_has_no_test():
    table = frame(40, measures=["trust", "novelty", "ease"])
    table["ease"] = table["trust"].where(table["participant"] < "who0005", 5)
    result = analysis.correlations(study_of(table))
    assert result.table.query("y == 'ease'")["p"].isna().all()
    assert "trust with ease" in result.left_out[0]
    assert analysis.quadratic(study_of(table)).table.query("y == 'ease'")["p_b2"].isna().all()


def test_a_features_trend_is_corrected_for_the_number_of_features():
    table = analysis.impact(simulators.noise_features(np.random.default_rng(0), 100, features=200), jobs=1).table
    assert table["above_noise"].tolist() == (statsmodels_holm(table["p_trend"].fillna(1)) < 0.05).tolist()
    assert (table["p_trend"] < 0.05).sum() > table["above_noise"].sum()


def test_a_condition_predicts_only_where_the_contrasts_find_a_difference():
    rng = np.random.default_rng(0)
    person, condition = simulators.crossed(200, 2)
    # The difference comes from the order, for which the contrasts are adjusted and the trees are not.
    second = np.where(person < 180, condition, 1 - condition)
    y = 2.7 + 0.8 * second + simulators.independent(rng, person, 1)[0]
    study = simulators.study_of(person, condition, {"y": y}, columns={"position": second + 1}, position="position")
    assert not analysis.contrasts(study).table["claimed"].any()
    rows = analysis.impact(study).table
    assert rows["p"].min() < 0.05
    assert rows["p_trend"].isna().all()


def test_the_binned_means_of_a_computed_metric():
    study = simulators.computed_metric(np.random.default_rng(0), 40)
    sixths = study.table.groupby(pd.qcut(study.table["computed_novelty"], 6))[["computed_novelty", "novelty"]].mean()
    np.testing.assert_allclose(analysis.perception(study).bins[["at", "mean"]], sixths)


def test_a_correlation_within_people_needs_five_who_vary():
    table = frame(60)
    table["x"] = table.groupby("participant")["trust"].transform("first")
    changed = table.drop_duplicates("participant").index[:3]
    table.loc[changed, "x"] = table.loc[changed, "x"] % 5 + 1
    result = analysis.correlations(study_of(table, measures=["x", "trust"])).table.set_index("kind")
    assert np.isnan(result["p"]["within"])
    assert result["p"]["adjusted"] < 0.05


def test_a_peak_is_placed_where_it_lies_within_each_condition():
    """Both conditions peak at 4. The one with higher x is rated higher, which moves the pooled vertex."""
    rng = np.random.default_rng(0)
    high = np.arange(1200) % 2
    x = np.where(high, rng.integers(3, 8, 1200), rng.integers(1, 6, 1200))
    y = np.rint(5 - 0.3 * (x - 4) ** 2 + 1.5 * high + rng.normal(0, 0.5, 1200)).clip(1, 7)
    table = pd.DataFrame({"participant": range(1200), "condition": high, "x": x, "y": y})
    row = analysis.quadratic(study_of(table, measures=["x", "y"], scale=(1, 7))).table.iloc[0]
    assert row["turning_point"] == pytest.approx(4, abs=0.1)
    assert -row["b1"] / (2 * row["b2"]) > 4.3


def test_a_relation_that_turns_with_the_stimulus_is_not_claimed_for_all_stimuli():
    """y follows x on six stimuli and opposes it on four. The ten slopes' own t test has p = .56."""
    rng = np.random.default_rng(0)
    person, film = np.indices((200, 10)).reshape(2, -1)
    x = rng.integers(1, 6, len(person))
    y = np.rint(3 + np.where(film < 6, 0.7, -0.7) * (x - 3) + rng.normal(0, 0.5, len(x))).clip(1, 5)
    table = pd.DataFrame({"participant": person, "condition": person % 2, "film": film, "x": x, "y": y})
    study = study_of(table, measures=["x", "y"], stimulus="film")
    p = analysis.correlations(study).table.set_index("kind")["p"]
    assert p[["adjusted", "within"]].tolist() == pytest.approx([0.56, 0.56], abs=0.1)
    assert not analysis.impact(study, "y", jobs=1).table["above_noise"].any()
    assert analysis.correlations(study_of(table, measures=["x", "y"], stimulus=False)).table["claimed"].any()


def test_differences_between_conditions_fake_a_pooled_correlation_but_not_an_adjusted_one():
    rows = analysis.correlations(study_of(frame(400, effect=0.8, correlation=0))).table.groupby("kind")
    assert rows["p_holm"].max()["spearman"] < 1e-6
    assert rows["estimate"].max()["adjusted"] < 0.08


@pytest.mark.parametrize(
    ("curve", "shape", "turning_point"),
    [(lambda x: 4 - 0.4 * (x - 3) ** 2, "peak", 3), (lambda x: 2 + 0.1 * x**2, "curved", np.nan)],
)
def test_a_peak_needs_a_turn_inside_the_scale(curve, shape, turning_point):
    table = frame(300)
    noise = np.random.default_rng(0).uniform(-0.45, 0.45, len(table))
    table["satisfaction"] = (curve(table["novelty"]) + noise).clip(1, 5)
    (row,) = analysis.quadratic(study_of(table)).table.query("x == 'novelty' and y == 'satisfaction'").itertuples()
    assert row.shape == shape
    assert row.turning_point == pytest.approx(turning_point, abs=0.1, nan_ok=True)
