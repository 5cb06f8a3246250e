"""Boosted trees, their SHAP values and the test against noise."""

import numpy as np
import pandas as pd
import pytest
import shap
import xgboost
from helpers import frame, study_of
from references import statsmodels_holm
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score, r2_score

import analysis
from analysis.stats.estimators.trees import TREES, explain_held_out, folds_by_person

NOISE = [f"noise{i}" for i in range(5)]


def noisy_study(seed, people=200, **design):
    table = frame(people, seed=seed, **design)
    noise = np.random.default_rng(seed).lognormal(size=(people, 5))
    table = table.join(pd.DataFrame(noise, table["participant"].unique(), NOISE), "participant")
    return study_of(table, measures=["trust", "novelty", "satisfaction"], features=NOISE)


def test_real_features_pass_and_noise_rarely_does():
    passed = pd.concat(analysis.impact(noisy_study(seed)).table for seed in range(12)).groupby("feature")["above_noise"]
    assert passed.mean()[["trust", "novelty"]].min() > 0.8
    assert passed.sum()[NOISE].sum() <= 1  # of 60


def test_folds_keep_a_persons_ratings_together():
    # The features identify people, so with rows split at random they would predict each person's level.
    result = analysis.impact(noisy_study(0, 60, conditions="ABCDEFGH", effect=0, correlation=0, icc=0.9))
    assert result.prediction["model"].tolist() == ["xgboost", "linear", "majority"]
    assert result.prediction["r2"].max() < 0.05


def test_the_goal_and_measures_that_share_an_item_never_predict():
    measures = {"trust": "trust", "both": ["trust", "novelty"], "novelty": "novelty", "satisfaction": "satisfaction"}
    features = analysis.impact(study_of(frame(), measures=measures), "trust").table["feature"]
    assert set(features) == {"novelty", "condition = A", "condition = B", "condition = C"}


def test_shap_values_are_those_of_the_shap_package():
    x = np.random.default_rng(0).integers(-2, 3, (200, 3)).astype(float)
    fold = np.arange(200) % 5
    y = x[:, 0] * (x[:, 1] > 0)
    explainer = shap.TreeExplainer(xgboost.train({**TREES, "eta": 0.12}, xgboost.DMatrix(x[fold > 0], y[fold > 0]), 60))
    np.testing.assert_allclose(
        explain_held_out(x, y, fold).shap[fold == 0], explainer.shap_values(x[fold == 0]), atol=1e-6
    )


def test_shaps_own_plots_take_the_explanation():
    result = analysis.impact(noisy_study(0, 40))
    explanation = result.explanation()
    labels = [label.get_text() for label in shap.plots.beeswarm(explanation, show=False).get_yticklabels()]
    assert labels[-1] == result.table["feature"][0]
    assert explanation.abs.mean(0).values.max() == pytest.approx(result.table["mean_abs_shap"][0])


@pytest.fixture(scope="module")
def explained():
    study = noisy_study(1)
    return study, analysis.impact(study)


def test_the_scores_of_the_three_models_are_scikit_learns(explained):
    study, result = explained
    y = study.table["satisfaction"].to_numpy()
    fold = folds_by_person(study.person, 0)
    x = stats.zscore(result.features.to_numpy(float))
    predicted = {"xgboost": result.base_values + result.shap_values.sum(axis=1), "linear": y * 0, "majority": y * 0}
    for held_out in (fold == index for index in range(5)):
        predicted["linear"][held_out] = Ridge(alpha=1).fit(x[~held_out], y[~held_out]).predict(x[held_out])
        predicted["majority"][held_out] = stats.mode(y[~held_out]).mode
    for row in result.prediction.itertuples():
        assert row.r2 == pytest.approx(r2_score(y, predicted[row.model]), abs=1e-5)
        assert row.accuracy == pytest.approx(accuracy_score(y, np.rint(predicted[row.model]).clip(1, 5)))
        assert row.n == 600
        assert row.people == 200


def test_the_noise_test_is_a_t_test_of_each_persons_saved_error(explained):
    study, result = explained
    shap_values = result.shap_values.astype(float)
    residuals = study.table["satisfaction"] - result.base_values - shap_values.sum(axis=1)
    for row in result.table[result.table["mean_abs_shap"] > 0].itertuples():
        saved = ((residuals + shap_values[row.feature]) ** 2 - residuals**2).groupby(study.person).sum()
        assert row.p == pytest.approx(stats.ttest_1samp(saved, 0, alternative="greater").pvalue, rel=1e-4)
        assert row.direction == pytest.approx(result.features[row.feature].corr(shap_values[row.feature]), abs=1e-5)
    assert result.table["p_holm"].tolist() == pytest.approx(statsmodels_holm(result.table["p"]))


def test_a_falling_trend_is_named():
    table = frame(200, effect=0)
    rows = analysis.impact(study_of(table.assign(trust=6 - table["trust"]))).table.set_index("feature")
    assert rows["trend"][["trust", "novelty"]].tolist() == ["falling", "rising"]


def test_a_measure_that_only_follows_the_condition_is_not_above_noise():
    rows = analysis.impact(study_of(frame(400, effect=1.2, correlation=0))).table.set_index("feature")
    assert rows["above_noise"][["condition = A", "trust", "novelty"]].tolist() == [True, False, False]


def test_a_category_of_under_five_people_is_no_feature():
    table = frame(40)
    number = table["participant"].str[3:7].astype(int)
    table["town"] = np.select([number <= 4, number <= 9], ["four", "five"], "many")
    features = analysis.impact(study_of(table, measures=["trust"], features=["town"])).table["feature"]
    assert set(features[features.str.startswith("town")]) == {"town = five", "town = many"}
