"""Every column of the offline result tables, against scipy, statsmodels and plain loops."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from references import statsmodels_holm
from scipy import stats
from synthetic import genome, tastes

import analysis

pytestmark = pytest.mark.filterwarnings("error")
RATINGS = tastes(30, 40, 12)
NOISE = {"good": 0.7, "fair": 1.0, "poor": 1.5}


def assert_students_interval(row, values, estimate="mean"):
    """The row has the mean of these values, its t interval and their number."""
    values = pd.Series(values).dropna()
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    assert getattr(row, estimate) == pytest.approx(values.mean())
    assert row.ci_low == pytest.approx(interval.low)
    assert row.ci_high == pytest.approx(interval.high)
    assert row.users == len(values)


@pytest.fixture(scope="module")
def predicted():
    """Three models' predictions of the same ratings, of which users have unequal numbers."""
    rng = np.random.default_rng(0)
    rated = RATINGS.sample(240, random_state=0).drop(columns="time")
    return pd.concat(
        rated.assign(model=model, prediction=(rated["rating"] + rng.normal(0, noise, len(rated))).clip(1, 5))
        for model, noise in NOISE.items()
    )


@pytest.fixture(scope="module")
def of_predictions(predicted):
    return analysis.evaluate(RATINGS, predictions=predicted.drop(columns="rating"))


@pytest.fixture(scope="module")
def of_lists():
    """Three models' random lists. The last model has none for five users."""
    rng = np.random.default_rng(0)
    rows = [
        (model, user, item)
        for model, users in {"a": 30, "b": 30, "c": 25}.items()
        for user in range(1, users + 1)
        for item in rng.permutation(40)[:10] + 1
    ]
    lists = pd.DataFrame(rows, columns=["model", "user", "item"])
    test = RATINGS.groupby("user").tail(3)
    return analysis.evaluate(RATINGS.drop(test.index), test=test, lists=lists, genome=genome(35), relevant="any")


def pairs_of(predicted):
    rows = []
    for (model, user), own in predicted.groupby(["model", "user"]):
        for a, b in product(list(own.itertuples()), repeat=2):
            if a.rating > b.rating:
                discordant = (a.prediction < b.prediction) + (a.prediction == b.prediction) / 2
                rows.append((model, user, a.rating, b.rating, discordant))
    return pd.DataFrame(rows, columns=["model", "user", "high", "low", "discordant"])


def jackknifed_rmse(predicted):
    """Each model's pseudo-values of the pooled RMSE, centred on it."""

    def pooled(rows):
        return ((rows["prediction"] - rows["rating"]) ** 2).groupby(rows["model"]).mean() ** 0.5

    users = predicted["user"].unique()
    without_user = pd.DataFrame([pooled(predicted[predicted["user"] != user]) for user in users], users)
    return pooled(predicted) + (len(users) - 1) * (without_user.mean() - without_user)


def test_means_of_lists_and_hits_have_students_interval(of_lists):
    table = pd.concat([of_lists.table, of_lists.accuracy.rename(columns={"value": "mean"})])
    assert len(table) == 3 * 8  # three metrics of lists and five of hits
    for row in table.itertuples():
        by_user = of_lists.users.pivot(index="user", columns="model", values=row.metric)
        is_hit_metric = "@" in row.metric  # there a missing list counts, as a miss
        assert row.users == (25 if row.model == "c" and not is_hit_metric else 30)
        assert_students_interval(row, by_user[row.model])


def test_lists_are_counted_and_coverage_is_the_share_of_items_with_a_vector(of_lists):
    with_vector = (of_lists.lists["item"].astype(int) <= 35).groupby(of_lists.lists["model"]).mean()
    rows = of_lists.table.query("metric == 'diversity'")
    assert rows["coverage"].tolist() == pytest.approx(with_vector.tolist())
    assert rows[["lists", "empty"]].to_numpy().tolist() == [[30, 0], [30, 0], [30, 5]]


def test_a_user_who_rated_everything_has_an_empty_list():
    rated = {"u": "abcd", "v": "ab", "w": "a"}
    ratings = pd.DataFrame([(u, i, 3) for u in rated for i in rated[u]], columns=["user", "item", "rating"])
    (row,) = analysis.evaluate(ratings, "popular", split="none", jobs=1).table.itertuples()
    assert row.users == 2
    assert row.lists == 3
    assert row.empty == 1
    assert row.coverage == 1
    assert row.ci_low == 0
    assert row.ci_high == 1  # two users' interval is cut to the range of novelty


def test_the_interval_of_the_rmse_is_clustered_by_user(predicted, of_predictions):
    assert len(of_predictions.accuracy) == 3
    for row in of_predictions.accuracy.itertuples():
        own = predicted.query("model == @row.model")
        squared = ((own["prediction"] - own["rating"]) ** 2).to_numpy()
        fit = sm.OLS(squared, np.ones(len(own))).fit(cov_type="cluster", cov_kwds={"groups": own["user"]}, use_t=True)
        low, high = fit.conf_int()[0]
        assert row.value == pytest.approx(np.sqrt(fit.params[0]))
        assert row.ci_low == pytest.approx(np.sqrt(low))
        assert row.ci_high == pytest.approx(np.sqrt(high))
        assert row.users == own["user"].nunique()
        each = pd.Series(squared).groupby(own["user"].astype(str).to_numpy()).mean() ** 0.5
        ours = of_predictions.users.query("model == @row.model").set_index("user")["rmse"]
        assert ours.to_dict() == pytest.approx(each.to_dict())


def test_consistency_and_tau(predicted, of_predictions):
    pairs = pairs_of(predicted)
    against_top = pairs.query("high == 5").groupby(["model", "high", "low"])
    assert len(of_predictions.consistency) == len(against_top)
    for row in of_predictions.consistency.itertuples():
        own = against_top.get_group((row.model, row.high, row.low))
        rates = own.groupby("user")["discordant"].mean()
        assert row.pairs == len(own)
        assert row.discordant == own["discordant"].sum()
        assert row.users == len(rates)
        assert row.rate == pytest.approx(rates.mean())
        assert row.tau == pytest.approx(1 - 2 * rates.mean())
        half_width = stats.t.ppf(0.975, len(rates) - 1) * rates.sem()
        if half_width == 0:  # equal rates have no interval
            half_width = np.nan
        low, high = np.clip([rates.mean() - half_width, rates.mean() + half_width], 0, 1)
        assert row.ci_low == pytest.approx(low, nan_ok=True)
        assert row.ci_high == pytest.approx(high, nan_ok=True)

    taus = 1 - 2 * pairs.groupby(["model", "user"])["discordant"].mean()
    assert len(of_predictions.tau) == 3
    for row in of_predictions.tau.itertuples():
        assert_students_interval(row, taus[row.model])


@pytest.mark.parametrize(("name", "metrics"), [("of_lists", 8), ("of_predictions", 2)])
def test_comparisons_are_paired_t_tests_with_holms_correction_within_each_metric(name, metrics, request):
    result = request.getfixturevalue(name)
    assert result.comparisons["metric"].nunique() == metrics
    for metric, rows in result.comparisons.groupby("metric"):
        assert list(zip(rows["a"], rows["b"], strict=True)) == list(combinations(result.models, 2))
        by_user = result.users.pivot(index="user", columns="model", values=metric)
        if metric == "rmse":
            by_user = jackknifed_rmse(request.getfixturevalue("predicted"))
        for row in rows.itertuples():
            a, b = by_user[[row.a, row.b]].dropna().to_numpy().T
            assert_students_interval(row, a - b, "estimate")
            assert row.p == pytest.approx(stats.ttest_rel(a, b).pvalue)
        assert rows["p_holm"].tolist() == pytest.approx(statsmodels_holm(rows["p"]))


def test_over_folds_each_user_counts_once():
    class Three:  # its predictions all tie
        predicts_ratings = True

        def fit(self, train):
            self.items = len(train.items)

        def score(self, users):
            return np.full((len(users), self.items), 3.0)

    result = analysis.evaluate(RATINGS, {"three": Three()}, split="folds:3", jobs=1)
    rmse = result.accuracy.set_index("metric").loc["rmse"]
    mse_of_user = ((RATINGS["rating"] - 3) ** 2).groupby(RATINGS["user"]).mean()  # all have 12 ratings
    mse = pd.concat([rmse[["value", "ci_low", "ci_high"]] ** 2, rmse[["users"]]])
    assert_students_interval(mse, mse_of_user, "value")

    withheld = result.setup.ratings
    table = pd.DataFrame({"user": withheld.user, "rating": withheld.rating, "prediction": 3})
    pairs = pairs_of(table.assign(model=result.setup.split.fold))  # a pair lies within one fold
    expected = pairs.query("high == 5").groupby("low")["user"].agg(["size", "nunique"])
    assert result.consistency[["pairs", "users"]].to_numpy().tolist() == expected.to_numpy().tolist()


def test_tau_and_its_interval_can_be_negative(predicted):
    backwards = predicted.query("model == 'poor'").assign(prediction=lambda rows: 6 - rows["prediction"])
    (row,) = analysis.evaluate(RATINGS, predictions=backwards.drop(columns="rating")).tau.itertuples()
    taus = 1 - 2 * pairs_of(backwards).groupby("user")["discordant"].mean()
    assert_students_interval(row, taus)
    assert row.ci_high < 0


def test_the_data_set_is_counted(of_lists):
    items = RATINGS["item"].nunique()
    assert dict(of_lists.dataset.to_numpy()) == {
        "users": 30,
        "items": items,
        "ratings": 360,
        "sparsity": pytest.approx(1 - 360 / (30 * items)),
        "withheld": 90,
        "possible hits": 90,
        "items with a vector": RATINGS.query("item <= 35")["item"].nunique(),
    }


def test_the_graph_is_counted(tmp_path):
    graph = tmp_path / "graph.csv"
    graph.write_text("head,relation,tail\n1,by,ann\n2,by,ann\n2,in,rome\n")
    facts = dict(analysis.evaluate(RATINGS, "popular", graph=graph, jobs=1).dataset.to_numpy())
    assert facts["items in the graph"] == 2
    assert facts["triples"] == 3


@pytest.mark.parametrize("users", [1, 3])
def test_one_user_or_equal_values_give_no_interval_and_no_warning(users):
    rows = [(model, user, item, item + 1, 2.0) for model in "ab" for user in range(users) for item in range(3)]
    table = pd.DataFrame(rows, columns=["model", "user", "item", "rating", "prediction"])
    ratings = table[["user", "item", "rating"]].drop_duplicates()
    result = analysis.evaluate(ratings, predictions=table.drop(columns="rating"))
    assert result.accuracy["value"].tolist() == pytest.approx([(2 / 3) ** 0.5] * 2)
    assert result.accuracy["ci_low"].isna().all()
    assert result.comparisons["p"].isna().all()
