"""The classical recommenders, and the splits that they are trained on."""

import numpy as np
import pandas as pd
import pytest
import surprise
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import tastes

import analysis
from analysis.offline.models import make_models
from analysis.offline.splits import make_split


def scores(name, table):
    ratings, (model,) = analysis.read_ratings(table), make_models(name, {}).values()
    model.fit(ratings)
    return pd.DataFrame(model.score(np.arange(len(ratings.users))), ratings.users, ratings.items)


def in_surprise(model, train, test):
    columns = ["user", "item", "rating"]
    model.fit(surprise.Dataset.load_from_df(train[columns], surprise.Reader()).build_full_trainset())
    return np.array([prediction.est for prediction in model.test(list(test[columns].itertuples(index=False)))])


@pytest.mark.parametrize(("name", "expected"), [("sc", 5), ("uc", 6)])
def test_the_two_by_two_case(name, expected):
    table = pd.DataFrame({"user": [1, 1, 2], "item": [1, 2, 1], "rating": [2, 4, 3]})
    assert scores(name, table).iloc[1, 1] == pytest.approx(expected)


@pytest.mark.parametrize(("name", "change"), [("sc", np.add), ("uc", np.multiply)])
@given(seed=st.integers(0, 999), amount=st.floats(0.2, 5), side=st.sampled_from(["user", "item"]))
@settings(max_examples=12)
def test_shifting_or_scaling_a_row_or_column_carries_through(name, change, seed, amount, side):
    table = tastes(15, 12, 6, seed).astype({"rating": float})
    own = table[side] == table[side][0]
    expected = scores(name, table)
    where = np.s_[str(table[side][0]), :] if side == "user" else np.s_[:, str(table[side][0])]
    expected.loc[where] = change(expected.loc[where], amount)
    table.loc[own, "rating"] = change(table["rating"][own], amount)
    np.testing.assert_allclose(scores(name, table), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("name", ["sc", "uc"])
@given(seed=st.integers(0, 999))
@settings(max_examples=12)
def test_consensus_order(name, seed):
    """If all who rated two items put one above the other, so does every prediction."""
    table, rng = tastes(15, 12, 6, seed), np.random.default_rng(seed)
    low = pd.DataFrame({"user": rng.choice(15, 4, False) + 1, "item": "worse", "rating": rng.integers(1, 4, 4)})
    found = scores(
        name, pd.concat([table, low, low.assign(item="better", rating=low["rating"] + rng.integers(1, 3, 4))])
    )
    assert (found["better"] > found["worse"]).all()


@pytest.mark.parametrize(
    ("users", "name", "k"), [(120, "factors=2", 2), (120, "fraction=0.15", 9), (40, "fraction=0.5", 20)]
)
def test_pure_svd_is_the_truncated_svd(users, name, k):
    table = tastes(users)
    matrix = table.pivot(index="user", columns="item", values="rating").fillna(0).to_numpy()
    u, s, vt = np.linalg.svd(matrix)
    np.testing.assert_allclose(scores(f"pure-svd:{name}", table), u[:, :k] * s[:k] @ vt[:k], atol=1e-8)


def test_funk_svd_matches_surprise():
    table = tastes(1200, 100, 40)
    test = table.sample(frac=0.2, random_state=0)
    train = table.drop(test.index)
    theirs = [in_surprise(surprise.SVD(n_factors=10, random_state=seed), train, test) for seed in range(8)]
    ours = analysis.evaluate(train, [f"funk-svd:seed={seed}" for seed in range(8)], test=test).accuracy
    rmse = np.sqrt(np.mean((theirs - test["rating"].to_numpy()) ** 2, axis=1))
    assert ours.query("metric == 'rmse'")["value"].mean() == pytest.approx(rmse.mean(), abs=0.005)


def test_user_knn_predicts_what_surprise_does():
    table = tastes(150, 400, 20)
    table["rating"] = (table["rating"] + np.random.default_rng(0).uniform(-0.4, 0.4, len(table))).clip(1, 5)  # no ties
    wanted = table[["user"]].assign(item=np.random.default_rng(1).permutation(table["item"]), rating=0)
    ours = scores("user-knn", table).stack()[
        list(zip(wanted["user"].astype(str), wanted["item"].astype(str), strict=True))
    ]
    theirs = in_surprise(surprise.KNNBasic(min_k=2, verbose=False), table, wanted)
    assert np.mean(np.abs(ours - theirs) < 1e-9) > 0.97  # similarities of exactly 1 still tie
    assert np.isclose(theirs, table["rating"].mean()).any()


def test_als_finds_the_planted_factors():
    rmse = analysis.evaluate(tastes(400, 80, 50), "sc,als").accuracy.query("metric == 'rmse'")["value"].tolist()
    assert rmse[1] < 0.52 < 0.7 < rmse[0]  # noise and rounding alone give about 0.42


def withheld(table, kind, seed=0):
    ratings = analysis.read_ratings(table)
    return table.sort_values(["user", "item"]).assign(fold=make_split(ratings, kind, seed).fold)


@pytest.mark.parametrize(("kind", "each"), [("holdout", 5), ("last", 1)])
def test_the_latest_ratings_are_withheld(kind, each):
    table = withheld(tastes(), kind)
    assert (table["fold"] == 0).equals(table.groupby("user")["time"].rank(ascending=False) <= each)


def test_without_times_the_choice_is_random_and_seeded():
    first, again, other = (withheld(tastes().assign(time=0), "holdout", seed)["fold"] for seed in (1, 1, 2))
    assert (first.equals(again), first.equals(other), (first == 0).mean()) == (True, False, 0.2)


def test_folds_and_pairs():
    assert set(withheld(tastes(), "folds:5").groupby(["user", "fold"]).size()) == {5}
    pairs = withheld(tastes(), "pairs").query("fold == 0")
    assert not pairs.duplicated(["user", "rating"]).any()
    assert set(pairs.groupby("user")["rating"].max()) == {5}
    assert pairs.groupby("user").size().min() >= 2


def test_nothing_withheld_reaches_training_popularity_or_histories():
    table = withheld(tastes(), "holdout")
    train, test = table[table["fold"] < 0], table[table["fold"] == 0]
    tags = pd.DataFrame({"item": range(1, 61), "genres": [f"g{n % 5}|h{n % 3}" for n in range(60)]})
    models = "popular,sc,uc,pure-svd,funk-svd,user-knn,als"
    results = [analysis.evaluate(train, models, test=rows, genome=tags) for rows in (test, test[::2].assign(rating=1))]
    pd.testing.assert_frame_equal(results[0].lists, results[1].lists)
    pd.testing.assert_frame_equal(results[0].table, results[1].table)
    listed = results[0].lists.astype({"user": int, "item": int})
    assert listed.merge(train).empty
    assert not listed.merge(test).empty


def test_a_users_own_model_and_rarely_rated_items():
    class Obscure:
        def fit(self, train):
            self.raters = train.raters

        def score(self, users):
            return -np.tile(self.raters, (len(users), 1))

    table = tastes(400, 300, 30)
    lists = analysis.evaluate(table, {"mine": Obscure()}, split="none").lists
    assert table["item"].value_counts()[lists["item"].astype(int)].min() == 20
