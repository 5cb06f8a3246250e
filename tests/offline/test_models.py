"""The classical recommenders, against their definitions and other implementations."""

import numpy as np
import pandas as pd
import pytest
import surprise
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import tastes

import analysis
from analysis import InputError
from analysis.offline.models import describe, make_models
from analysis.offline.ranking import top_items
from analysis.offline.seeds import declares_seed

FOR_IMPLICIT_DATA = ["ease:regularisation=5", "item-knn", "implicit-als:factors=4:regularisation=1"]


def make(name):
    (model,) = make_models(name, {}).values()
    return model


def as_matrix(table):
    return table.pivot(index="user", columns="item", values="rating").fillna(0).to_numpy()


def scores(name, table):
    ratings = analysis.read_ratings(table)
    model = make(name)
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
    name_of_own = str(table[side][0])
    where = np.s_[name_of_own, :] if side == "user" else np.s_[:, name_of_own]
    expected.loc[where] = change(expected.loc[where], amount)
    table.loc[own, "rating"] = change(table["rating"][own], amount)
    np.testing.assert_allclose(scores(name, table), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("name", ["sc", "uc"])
@given(seed=st.integers(0, 999))
@settings(max_examples=12)
def test_consensus_order(name, seed):
    """If all who rated two items put one above the other, so does every prediction."""
    table = tastes(15, 12, 6, seed)
    rng = np.random.default_rng(seed)
    low = pd.DataFrame({"user": rng.choice(15, 4, False) + 1, "item": "worse", "rating": rng.integers(1, 4, 4)})
    high = low.assign(item="better", rating=low["rating"] + rng.integers(1, 3, 4))
    predicted = scores(name, pd.concat([table, low, high]))
    assert (predicted["better"] > predicted["worse"]).all()


@pytest.mark.parametrize(
    ("users", "name", "k"), [(120, "factors=2", 2), (120, "fraction=0.15", 9), (40, "fraction=0.5", 20)]
)
def test_pure_svd_is_the_truncated_svd(users, name, k):
    table = tastes(users)
    u, s, vt = np.linalg.svd(as_matrix(table))
    np.testing.assert_allclose(scores(f"pure-svd:{name}", table), u[:, :k] * s[:k] @ vt[:k], atol=1e-4)


def test_user_knn_predicts_what_surprise_does():
    table = tastes(150, 400, 20)
    table["rating"] = (table["rating"] + np.random.default_rng(0).uniform(-0.4, 0.4, len(table))).clip(1, 5)  # no ties
    wanted = table[["user"]].assign(item=np.random.default_rng(1).permutation(table["item"]), rating=0)
    pairs = pd.MultiIndex.from_frame(wanted[["user", "item"]].astype(str))
    ours = scores("user-knn", table).stack().loc[pairs].to_numpy()
    theirs = in_surprise(surprise.KNNBasic(min_k=2, verbose=False), table, wanted)
    assert np.mean(np.abs(ours - theirs) < 1e-9) > 0.97  # similarities of exactly 1 still tie
    assert np.isclose(theirs, table["rating"].mean()).any()


def test_als_finds_the_planted_factors():
    accuracy = analysis.evaluate(tastes(400, 80, 50), "sc,als").accuracy
    rmse = accuracy.query("metric == 'rmse'").set_index("model")["value"]
    assert rmse["als"] < 0.52  # noise and rounding alone give about 0.42
    assert rmse["sc"] > 0.7  # it has biases, but no factors


@pytest.mark.parametrize("name", ["als", "funk-svd"])
def test_a_wide_scale_is_fitted_as_well_as_five_points(name):
    table = tastes()
    table["rating"] = (table["rating"] - 1) * 1.25  # from 0 to 5
    wide = table.assign(rating=table["rating"] * 1e6)
    np.testing.assert_allclose(scores(name, wide) / 1e6, scores(name, table), atol=1e-3)


def ridge(x, y, weights, penalty):
    return np.linalg.solve(x.T * weights @ x + penalty * np.eye(x.shape[1]), x.T * weights @ y)


def test_als_reaches_the_minimum_that_exact_solutions_do():
    table = tastes(40, 20, 12)
    ratings = as_matrix(table)
    known = ratings > 0
    centred = ratings - table["rating"].mean()

    def solve_rows(values, known, other):  # a row of `other` is a bias and then factors
        x = np.column_stack([np.ones(len(other)), other[:, 1:]])
        rows = zip(values, known, strict=True)
        return np.array([ridge(x, y - other[:, 0], mask, 0.02 * (mask.sum() + 100)) for y, mask in rows])

    items = np.random.default_rng(1).normal(size=(20, 3))
    for _ in range(100):
        users = solve_rows(centred, known, items)
        items = solve_rows(centred.T, known.T, users)
    expected = table["rating"].mean() + users[:, :1] + items[:, 0] + users[:, 1:] @ items[:, 1:].T
    np.testing.assert_allclose(scores("als:factors=2:epochs=100:regularisation=0.02", table), expected, atol=1e-3)


def test_funk_svd_takes_the_steps_that_surprise_takes_from_the_same_start():
    table = tastes(30, 20, 10).sort_values(["user", "item"])
    rng = np.random.default_rng(0)
    user_factors = rng.normal(0, 0.1, (30, 3))
    item_factors = rng.normal(0, 0.1, (20, 3))

    class SameStart(np.random.RandomState):
        def normal(self, mean, sd, size):  # Surprise numbers the items as it meets them
            return user_factors if size[0] == 30 else item_factors[table["item"].unique() - 1]

    expected = in_surprise(surprise.SVD(3, n_epochs=10, lr_all=0.05, random_state=SameStart()), table, table)
    ours = scores("funk-svd:factors=3:epochs=10:learning_rate=0.05", table).to_numpy()[as_matrix(table) > 0]
    np.testing.assert_allclose(ours.clip(1, 5), expected, atol=1e-4)


def test_ease_is_a_ridge_regression_of_each_item_on_the_others():
    table = tastes(40, 15, 6)
    x = (as_matrix(table) > 0).astype(float)
    expected = np.empty_like(x)
    for item in range(x.shape[1]):
        others = np.delete(x, item, axis=1)
        expected[:, item] = others @ ridge(others, x[:, item], 1, 7)
    np.testing.assert_allclose(scores("ease:regularisation=7", table), expected, atol=1e-5)


def test_ease_refuses_a_catalogue_that_would_not_fit_in_memory():
    table = pd.DataFrame({"user": np.arange(50_000) % 100, "item": np.arange(50_000), "rating": 1})
    with pytest.raises(InputError, match=r"50,000 items, which takes 10\.0 GB.*ease:max_items=50000"):
        analysis.evaluate(table, "ease")


def test_ease_refuses_equations_that_it_cannot_solve():
    twins = pd.DataFrame({"user": [1, 1], "item": [1, 2], "rating": 1})
    with pytest.raises(InputError, match="regularisation is too small"):
        scores("ease:regularisation=1e-12", twins)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("neighbours=3", [0, 2 / 8**0.5, 1 / 2, 1 / 2]),
        ("neighbours=1", [0, 2 / 8**0.5, 0, 0]),
        ("neighbours=2", [0, 2 / 8**0.5, 1 / 2, 1 / 2]),  # c and d tie for the second place
        ("shrinkage=2", [0, 2 / (8**0.5 + 2), 1 / 4, 1 / 4]),
    ],
)
def test_item_knn_by_hand(settings, expected):
    # Four users have item a. Two of them have b, one c and one d. User 4 has a alone.
    table = pd.DataFrame({"user": [1, 1, 1, 2, 2, 3, 3, 4], "item": list("abcabada"), "rating": 1})
    np.testing.assert_allclose(scores(f"item-knn:{settings}", table).loc["4"], expected, rtol=1e-6)


def test_item_knn_sums_cosines_over_a_catalogue_of_several_blocks():
    table = tastes(300, 700, 40)
    x = (as_matrix(table) > 0).astype(float)
    unit_columns = x / np.linalg.norm(x, axis=0)
    cosines = unit_columns.T @ unit_columns
    np.fill_diagonal(cosines, 0)
    fifth_largest = np.sort(cosines, axis=1)[:, [-5]]
    cosines[cosines < fifth_largest - 1e-12] = 0
    assert x.shape[1] > 500
    np.testing.assert_allclose(scores("item-knn:neighbours=5", table), x @ cosines, atol=1e-5)


def test_implicit_als_reaches_the_minimum_of_its_weighted_loss():
    table = tastes(40, 20, 8)
    ratings = as_matrix(table)
    x = (ratings > 0).astype(float)
    confidence = 1 + 3 * ratings / table["rating"].mean()
    items = np.random.default_rng(1).random((20, 2))
    for _ in range(200):
        users = np.array([ridge(items, y, weights, 6) for y, weights in zip(x, confidence, strict=True)])
        items = np.array([ridge(users, y, weights, 6) for y, weights in zip(x.T, confidence.T, strict=True)])
    ours = scores("implicit-als:factors=2:alpha=3:regularisation=6:epochs=200", table)
    np.testing.assert_allclose(ours, users @ items.T, atol=2e-3)


def test_implicit_als_refuses_to_rank_by_rounding_errors():
    with pytest.raises(InputError, match="shrinks every factor to zero"):
        scores("implicit-als", tastes(10, 12, 4))


@pytest.mark.parametrize("name", FOR_IMPLICIT_DATA)
def test_groups_of_taste_are_learned_from_clicks_alone(name):
    rng = np.random.default_rng(0)
    rows = [(user, user % 4 + 4 * item, 1) for user in range(160) for item in rng.choice(25, 12, replace=False)]
    lists = analysis.evaluate(pd.DataFrame(rows, columns=["user", "item", "rating"]), name, split="none").lists
    assert len(lists) == 160 * 8
    assert (lists["item"].astype(int) % 4 == lists["user"].astype(int) % 4).all()


@pytest.mark.parametrize("name", FOR_IMPLICIT_DATA)
def test_a_zero_is_no_interaction(name):
    clicks = tastes(40, 20, 8).assign(rating=1)[["user", "item", "rating"]]
    with_zeros = clicks.pivot(index="user", columns="item").fillna(0).stack().reset_index()
    pd.testing.assert_frame_equal(scores(name, with_zeros), scores(name, clicks))
    with pytest.raises(InputError, match="ratings above zero"):
        scores(name, clicks.assign(rating=0))


@pytest.mark.parametrize("name", ["als", "funk-svd", "pure-svd", "user-knn", *FOR_IMPLICIT_DATA])
def test_users_and_items_without_training_ratings_get_finite_scores(name):
    ratings = analysis.read_ratings(tastes(40, 20, 8))
    model = make(name)
    model.fit(ratings.take((ratings.user > 0) & (ratings.item > 0)))
    assert np.isfinite(model.score(np.arange(40))).all()


@pytest.mark.parametrize("name", ["popular", "pure-svd", "ease", "item-knn", "als", "funk-svd", "implicit-als"])
def test_a_model_is_seeded_if_a_seed_changes_its_scores(name):
    ratings = analysis.read_ratings(tastes())
    results = []
    for seed in (1, 1, 2):
        model = make_models(name, {}, seed=seed)[name]
        model.fit(ratings)
        results.append(model.score(np.arange(5)))
    np.testing.assert_array_equal(results[0], results[1])
    assert declares_seed(model) == (not np.array_equal(results[0], results[2]))


def test_a_description_has_the_source_and_the_settings_that_were_used():
    assert describe(make("ease:regularisation=50")).startswith("EASE (Steck, 2019)")
    assert describe(make("ease:regularisation=50")).endswith("It was run with regularisation = 50.0.")
    assert describe(make("pure-svd:fraction=0.15")).endswith("It was run with fraction = 0.15.")

    class EASE:
        pass

    assert describe(EASE()) == "This model was supplied by the researcher, as the Python class EASE."


@pytest.mark.parametrize(("items", "length"), [(5, 10), (300, 10), (1000, 10), (1000, 100), (1000, 200)])
def test_top_items_are_those_of_a_full_sort(items, length):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(50, items))
    values[rng.random(values.shape) < np.linspace(0, 1, 50)[:, None] ** 0.1] = -np.inf  # from no items barred to all
    for row, found in zip(values, top_items(values, length), strict=True):
        expected = [item for item in np.argsort(-row)[:length] if row[item] > -np.inf]
        assert found.tolist() == expected + [-1] * (length - len(expected))


def test_a_users_own_model_and_rarely_rated_items():
    class Obscure:
        def fit(self, train):
            self.raters = train.raters

        def score(self, users):
            return -np.tile(self.raters, (len(users), 1))

    table = tastes(400, 300, 30)
    lists = analysis.evaluate(table, {"mine": Obscure()}, split="none").lists
    assert table["item"].value_counts()[lists["item"].astype(int)].min() == 20
