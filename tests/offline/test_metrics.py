"""The offline metrics against hand calculations and plain loops."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import distance
from synthetic import genome, tastes

import analysis
from analysis.offline import metrics
from analysis.offline.ranking import top_items


def table(rows, columns):
    return pd.DataFrame(rows, columns=columns.split())


def test_list_metrics_by_hand():
    # Of four users, 4 rated a, 2 rated b and 1 each rated c and d. Nobody rated z, and d has no vector.
    ratings = table(
        [(u, i, 3) for i, raters in {"a": "1234", "b": "12", "c": "1", "d": "2"}.items() for u in raters],
        "user item rating",
    )
    vectors = {"a": [1, 0, 0], "b": [0, 1, 0], "c": [1, 1, 0]}
    tags = table(
        [(item, tag, value) for item, row in vectors.items() for tag, value in enumerate(row)], "item tag relevance"
    )
    result = analysis.evaluate(
        ratings, lists=table([("m", 4, n, item) for n, item in enumerate("bcdz")], "model user rank item"), genome=tags
    )
    found = result.table.set_index("metric")
    assert found["mean"]["novelty"] == pytest.approx((0.5 + 1 + 1) / 3)  # -log2(raters / 4) / log2(4) for b, c and d
    assert found["mean"]["diversity"] == pytest.approx(1 - 0.5)  # b and c correlate at 0.5
    assert found["mean"]["serendipity"] == pytest.approx((1 + (1 - 0.5**0.5)) / 2)  # cosine distances of b and c to a
    assert found["coverage"].tolist() == [0.75, 0.5, 0.5]
    assert result.accuracy.empty


@given(st.integers(0, 1000), st.booleans())
@settings(max_examples=10)
def test_list_metrics_match_plain_loops(seed, timed):
    rng = np.random.default_rng(seed)
    ratings = tastes(12, 150, 110, seed)
    tags = genome(140, seed=seed)
    ratings = ratings if timed else ratings.assign(time=0)
    lists = table([(user, item) for user in range(1, 13) for item in rng.permutation(160)[:10] + 1], "user item")
    found = analysis.evaluate(ratings, lists=lists, genome=tags).users.set_index("user")
    raters = ratings["item"].value_counts()
    vectors = tags.pivot(index="movieId", columns="tagId", values="relevance")
    vectors = {item: row.to_numpy() for item, row in vectors.iterrows() if item in raters}
    for user, rows in lists.groupby("user"):
        own = ratings[ratings["user"] == user]
        top = list(rows["item"][:8])
        recent = own.nlargest(metrics.HISTORY, "time") if timed else own
        history = [vectors[item] for item in recent["item"] if item in vectors]
        listed = [vectors[item] for item in top if item in vectors]
        novelty = np.mean([-np.log2(raters[item] / 12) for item in top if item in raters]) / np.log2(12)
        diversity = np.mean([1 - np.corrcoef(a, b)[0, 1] for a, b in permutations(listed, 2)])
        serendipity = np.mean([min(distance.cosine(item, seen) for seen in history) for item in listed])
        expected = [novelty, diversity, serendipity]
        assert found.loc[str(user), list(metrics.NAMES)].tolist() == pytest.approx(expected, abs=1e-9)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 5), st.integers(1, 4)), min_size=2, max_size=25))
def test_consistency_matches_a_plain_loop(rows):
    rows = table([(0, 5, 2), (0, 1, 3), *rows], "user rating prediction").rename_axis("item").reset_index()
    result = analysis.evaluate(rows.drop(columns="prediction"), predictions=rows.drop(columns="rating"))
    pairs = table(
        [
            (a.user, a.rating, b.rating, (a.prediction < b.prediction) + (a.prediction == b.prediction) / 2)
            for a, b in product(rows.itertuples(), repeat=2)
            if a.user == b.user and a.rating > b.rating
        ],
        "user high low discordant",
    )
    top = pairs[pairs["high"] == 5]
    rates = top.groupby(["low", "user"])["discordant"].mean().groupby("low").mean()
    assert result.consistency["rate"].tolist() == pytest.approx(rates.tolist())
    assert result.consistency["pairs"].tolist() == top.groupby("low").size().tolist()
    assert result.consistency["discordant"].tolist() == top.groupby("low")["discordant"].sum().tolist()
    assert result.tau["mean"][0] == pytest.approx(1 - 2 * pairs.groupby("user")["discordant"].mean().mean())
    assert result.accuracy["value"][0] == pytest.approx(np.sqrt(np.mean((rows["rating"] - rows["prediction"]) ** 2)))


def test_without_ties_tau_is_kendalls():
    rows = table([(1, n, n + 1, p) for n, p in enumerate([0.3, 0.1, 0.9, 0.5, 0.7])], "user item rating prediction")
    result = analysis.evaluate(rows.drop(columns="prediction"), predictions=rows.drop(columns="rating"))
    assert result.tau["mean"][0] == pytest.approx(stats.kendalltau(rows["rating"], rows["prediction"]).statistic)
    assert result.accuracy.empty  # these scores are not ratings


def test_hits_on_a_given_split_by_hand():
    train = table(
        [(user, item, 3) for user in "uv" for item in "ab"] + [("w", item, 3) for item in "cde"], "user item rating"
    )
    test = table([("u", "d", 5), ("u", "e", 1), ("v", "e", 4)], "user item rating")
    lists = table([("u", "c"), ("u", "d"), ("v", "c"), ("w", "a")], "user item")
    accuracy = analysis.evaluate(train, lists=lists, test=test, relevant="any").accuracy
    found = accuracy.set_index("metric").loc[["hr@10", "ndcg@10"]]
    gain = 1 / np.log2(3)  # u has one of two possible hits, in second place, and v has none
    assert found["value"]["hr@10"] == 0.5
    assert found["value"]["ndcg@10"] == pytest.approx(gain / (1 + gain) / 2)
    assert found["users"].tolist() == [2, 2]


def test_models_are_compared_by_paired_tests():
    result = analysis.evaluate(tastes(), "popular,sc")
    wide = result.users.pivot(index="user", columns="model", values="ndcg@10").dropna()
    (row,) = result.comparisons.query("metric == 'ndcg@10'").itertuples()
    test = stats.ttest_rel(wide["popular"], wide["sc"])
    assert row.p == pytest.approx(test.pvalue)
    assert row.ci_low == pytest.approx(test.confidence_interval().low)
    assert row.ci_high == pytest.approx(test.confidence_interval().high)


@given(st.lists(st.sampled_from([-np.inf, 0, 1, 2.5]), min_size=1, max_size=9), st.integers(1, 10))
def test_top_items_are_the_best_in_order(scores, length):
    best = sorted((score for score in scores if score > -np.inf), reverse=True)[:length]
    items = top_items(np.array([scores], float), length)[0].tolist()
    assert [scores[item] for item in items[: len(best)]] == best
    assert len(set(items[: len(best)])) == len(best)
    assert items[len(best) :] == [-1] * (length - len(best))
