"""Boosted trees, their SHAP values and the test against noise."""

import numpy as np
import pandas as pd
import pytest
import shap
import xgboost
from helpers import frame, study_of

import analysis
from analysis.stats.analyses.impact import ROUNDS, TREES, _boosted

NOISE = [f"noise{i}" for i in range(5)]


def noisy_study(seed, people=200, **design):
    table = frame(people, seed=seed, **design)
    noise = np.random.default_rng(seed).lognormal(size=(people, 5))
    table = table.join(pd.DataFrame(noise, table["participant"].unique(), NOISE), "participant")
    return study_of(table, measures=["trust", "novelty", "satisfaction"], features=NOISE)


def test_real_features_pass_and_noise_rarely_does():
    passed = pd.concat(analysis.impact(noisy_study(seed)).table for seed in range(12)).groupby("feature")["above_noise"]
    assert passed.mean()[["trust", "novelty"]].min() > 0.8
    assert passed.sum()[NOISE].sum() <= 3  # of 60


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
    x, fold = np.random.default_rng(0).integers(-2, 3, (200, 3)).astype(float), np.arange(200) % 5
    y = x[:, 0] * (x[:, 1] > 0)
    explainer = shap.TreeExplainer(xgboost.train(TREES, xgboost.DMatrix(x[fold > 0], y[fold > 0]), ROUNDS))
    np.testing.assert_allclose(_boosted(x, y, fold, 1)[fold == 0, :-1], explainer.shap_values(x[fold == 0]), atol=1e-6)


def test_shaps_own_plots_take_the_explanation():
    result = analysis.impact(noisy_study(0, 40))
    explanation = result.explanation()
    labels = [label.get_text() for label in shap.plots.beeswarm(explanation, show=False).get_yticklabels()]
    assert labels[-1] == result.table["feature"][0]
    assert explanation.abs.mean(0).values.max() == pytest.approx(result.table["mean_abs_shap"][0])
