"""Which ratings each split withholds, and that none of them reaches a model."""

import pandas as pd
import pytest
from synthetic import tastes

import analysis
from analysis.offline.splits import make_split


def withheld(table, kind, seed=0):
    ratings = analysis.read_ratings(table)
    return table.sort_values(["user", "item"]).assign(fold=make_split(ratings, kind, seed).fold)


@pytest.mark.parametrize(("kind", "each"), [("holdout", 5), ("last", 1)])
def test_the_latest_ratings_are_withheld(kind, each):
    table = withheld(tastes(), kind)
    assert (table["fold"] == 0).equals(table.groupby("user")["time"].rank(ascending=False) <= each)


def test_without_times_the_choice_is_random_and_seeded():
    first, again, other = (withheld(tastes().assign(time=0), "holdout", seed)["fold"] for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert (first == 0).mean() == 0.2


def test_folds_and_pairs():
    assert set(withheld(tastes(), "folds:5").groupby(["user", "fold"]).size()) == {5}
    pairs = withheld(tastes(), "pairs").query("fold == 0")
    assert not pairs.duplicated(["user", "rating"]).any()
    assert set(pairs.groupby("user")["rating"].max()) == {5}
    assert pairs.groupby("user").size().min() >= 2


def test_nothing_withheld_reaches_training_popularity_or_histories():
    table = withheld(tastes(), "holdout")
    train = table[table["fold"] < 0]
    test = table[table["fold"] == 0]
    tags = pd.DataFrame({"item": range(1, 61), "genres": [f"g{n % 5}|h{n % 3}" for n in range(60)]})
    models = "popular,sc,uc,pure-svd,funk-svd,user-knn,als,ease,item-knn,implicit-als"
    results = [analysis.evaluate(train, models, test=rows, genome=tags) for rows in (test, test[::2].assign(rating=1))]
    pd.testing.assert_frame_equal(results[0].lists, results[1].lists)
    pd.testing.assert_frame_equal(results[0].table, results[1].table)
    listed = results[0].lists.astype({"user": int, "item": int})
    assert listed.merge(train).empty
    assert not listed.merge(test).empty
