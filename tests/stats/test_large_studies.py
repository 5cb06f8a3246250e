"""What changes in a large study must not change its results."""

import threading
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from analysis import parallel
from analysis.stats.analyses import impact
from analysis.stats.estimators import trees
from analysis.stats.estimators.groups import enough_differ, equal_rows


@pytest.fixture(scope="module")
def study():
    return analysis.example_study()


@pytest.mark.parametrize("name", ["contrasts", "ordinal", "correlations", "quadratic", "impact"])
def test_threads_give_the_same_table(name, study, monkeypatch):
    alone = getattr(analysis, name)(study)
    monkeypatch.setattr(parallel, "_FEWEST_ROWS_FOR_THREADS", 0)
    with parallel.using_cores(3):
        together = getattr(analysis, name)(study)
    pd.testing.assert_frame_equal(together.table, alone.table, check_exact=True)


def test_one_job_starts_no_thread():
    with parallel.using_cores(1):
        threads = parallel.in_threads(lambda _: threading.current_thread(), range(8), rows=10**6)
    assert set(threads) == {threading.current_thread()}


def test_a_task_in_a_thread_starts_none_of_its_own():
    with parallel.using_cores(2):
        inner = parallel.in_threads(lambda _: parallel.threads_for(10**6), range(4), rows=10**6)
    assert inner == [1, 1, 1, 1]


def test_a_reports_impact_table_is_of_all_rows_and_the_same_with_known_contrasts(study, monkeypatch):
    monkeypatch.setattr(impact, "_ROWS_FOR_FIGURES", 100)
    results, _ = impact.impact_on_targets(study, 0, analysis.contrasts(study))
    assert len(results[0].shap_values) == 100
    pd.testing.assert_frame_equal(results[0].table, analysis.impact(study, results[0].target).table)


def test_the_longer_steps_of_a_large_study_predict_as_well(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.integers(1, 6, (50_000, 4)).astype(np.float32)
    y = 0.4 * x[:, 0] + 0.1 * x[:, 1] - 0.15 * (x[:, 2] - 3) ** 2 + rng.normal(size=len(x))
    fold = np.arange(len(x)) % 5
    error = np.mean((y - trees.explain_held_out(x, y, fold).predicted) ** 2)
    monkeypatch.setattr(trees, "_MANY_ROWS", np.inf)
    error_with_short_steps = np.mean((y - trees.explain_held_out(x, y, fold).predicted) ** 2)
    assert error < 1.002 * error_with_short_steps


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from([0, 0, 0, 1, 2])), min_size=1, max_size=40))
@settings(max_examples=60)
def test_enough_people_differ_as_counted_by_hand(answers):
    table = pd.DataFrame(answers, columns=["person", "value"])
    commonest = table["value"].value_counts(sort=False).idxmax()
    differing = table["person"][table["value"] != commonest].nunique()
    assert enough_differ(table["value"].to_numpy(), table["person"].to_numpy()) == (differing >= 5)


def test_rows_are_grouped_however_many_columns_they_have():
    distinct = np.random.default_rng(0).integers(0, 16, (200, 40))
    distinct[100:, 1:] = distinct[:100, 1:]  # these differ in the first column alone
    distinct[100:, 0] = (distinct[:100, 0] + 1) % 16
    assert equal_rows(np.tile(distinct, (2, 1))).group.tolist() == [*range(200), *range(200)]


def test_a_feature_that_few_rows_have_keeps_all_its_dots(study, monkeypatch):
    monkeypatch.setattr(impact, "_ROWS_FOR_FIGURES", 100)
    result = analysis.impact(study)
    rare = result.features.copy()
    rare.loc[5:, result.table["feature"][0]] = np.nan
    assert len(impact._for_figures(replace(result, features=rare)).features) == len(rare)


def test_threads_leave_the_warning_filters_as_they_were():
    before = list(warnings.filters)
    with parallel.using_cores(2):
        parallel.in_threads(lambda _: warnings.simplefilter("ignore"), range(2), rows=10**6)
    assert warnings.filters == before


def test_rows_on_the_same_sides_of_all_splits_get_their_own_shap_values():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.integers(1, 6, 3000), rng.lognormal(size=3000).round(2), rng.normal(size=3000) * 1e9])
    y = x[:, 0] * (x[:, 1] > 1) + x[:, 2] / 1e9 + rng.normal(size=3000)
    x = np.where(rng.random(x.shape) < 0.1, np.nan, x).astype(np.float32)
    model = xgboost.train(trees.TREES, xgboost.DMatrix(x, y), 30)
    each = model.predict(xgboost.DMatrix(x), pred_contribs=True)
    np.testing.assert_array_equal(trees._contributions(model, x, once_for_equal_rows=True), each)


def test_a_large_studys_trees_can_use_a_category_that_eleven_rows_have():
    rng = np.random.default_rng(0)
    rare = np.where(np.arange(50_000) % 7 == 6, np.nan, 0)
    rare[:50:7] = 1
    rare[1:16:7] = 1
    y = 50 * (rare == 1) + rng.normal(size=50_000)
    explained = trees.explain_held_out(rare[:, None].astype(np.float32), y, np.arange(50_000) % 5)
    assert explained.predicted[rare == 1].min() > 40


def test_trees_without_a_split_explain_nothing():
    x = np.ones((50_000, 1), np.float32)
    explained = trees.explain_held_out(x, np.arange(50_000) % 2.0, np.arange(50_000) % 5)
    assert not explained.shap.any()
