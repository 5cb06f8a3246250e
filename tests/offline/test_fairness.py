"""An offline comparison cannot be won by leaving things out, by ties or by disliked items."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from synthetic import tastes
from wording import offline_findings

import analysis
from analysis.offline.accuracy import lowest_hit
from analysis.report.sections.offline_findings import findings_section

pytestmark = pytest.mark.filterwarnings("error")
RECTOOLS = ROOT / "tests" / "stored_rectools"
PEOPLE = [f"p{number}" for number in range(20)]
FILMS = [f"f{number}" for number in range(20)]


def table(columns, rows):
    return pd.DataFrame(rows, columns=columns.split())


# Everyone has rated one film, and a critic all the others. Everyone's withheld rating is five stars for f0.
TRAIN = table("user item rating", [(p, "seen", 3) for p in PEOPLE] + [("critic", film, 2) for film in FILMS])
TEST = table("user item rating", [(person, "f0", 5) for person in PEOPLE])


def values(rows, metric, column="value"):
    return rows[rows["metric"] == metric].set_index("model")[column].to_dict()


@pytest.mark.parametrize("relevant", ["4", "any"])
def test_hits_and_catalogue_coverage_equal_rectools(relevant):
    ratings = pd.read_csv(RECTOOLS / "simulated-ratings.csv")
    train, test = (ratings[ratings["part"] == part] for part in ("train", "test"))
    lists = RECTOOLS / "simulated-lists.csv"
    result = analysis.evaluate(train, test=test, lists=lists, relevant=relevant, cutoffs=[1, 3, 10, 20])
    ours = pd.concat([result.accuracy, result.coverage]).set_index("metric")["value"].drop("lists")
    expected = pd.read_csv(RECTOOLS / "expected.csv").query("relevant == @relevant").set_index("metric")["value"]
    assert ours.to_dict() == pytest.approx(expected.to_dict(), abs=1e-12)


def test_a_missing_list_is_a_miss():
    rows = [("few", person, "f0") for person in PEOPLE[:4]]
    rows += [("all", person, "f0" if number < 10 else "f1") for number, person in enumerate(PEOPLE)]
    result = analysis.evaluate(TRAIN, test=TEST, lists=table("model user item", rows))
    assert values(result.accuracy, "hr@10") == {"all": 0.5, "few": 0.2}
    assert values(result.accuracy, "hr@10", "coverage") == {"all": 1, "few": 0.2}
    assert values(result.coverage, "lists", "covered") == {"all": 20, "few": 4}
    assert values(result.table, "novelty", "users") == {"all": 20, "few": 4}
    assert result.comparisons.query("metric == 'novelty'")["users"].tolist() == [4]
    assert "few has no list for 16 of 20 users" in " ".join(result.notes)
    assert "HR@10 was highest for all" in offline_findings(result)


def test_a_short_list_cannot_win_on_novelty():
    rows = [("short", person, "f1") for person in PEOPLE]
    rows += [("long", person, item) for person in PEOPLE for item in ("f1", "seen")]
    result = analysis.evaluate(TRAIN, lists=table("model user item", rows))
    (row,) = result.comparisons.itertuples()
    assert row.a == "long"
    assert row.estimate < 0
    assert row.p < 0.001
    assert not row.claimed
    assert "Leaving aside short" in offline_findings(result)


def test_lists_for_different_users_are_described_and_not_ranked():
    rows = [("a" if number < 10 else "b", person, "f1") for number, person in enumerate(PEOPLE)]
    result = analysis.evaluate(TRAIN, lists=table("model user item", rows))
    assert values(result.table, "novelty", "users") == {"a": 10, "b": 10}
    assert result.comparisons.empty
    assert "could not be compared" in offline_findings(result)


def test_two_models_are_compared_on_the_pairs_that_both_have():
    rows = [("few", person, "f0", 4) for person in PEOPLE[:5]]
    rows += [("all", person, "f0", 4.5 if number < 5 else 2) for number, person in enumerate(PEOPLE)]
    result = analysis.evaluate(TRAIN, test=TEST, predictions=table("model user item prediction", rows))
    assert values(result.accuracy, "rmse") == pytest.approx({"all": ((5 * 0.25 + 15 * 9) / 20) ** 0.5, "few": 1})
    assert result.comparisons["estimate"].tolist() == pytest.approx([0.5 - 1])
    assert values(result.accuracy, "rmse", "coverage") == {"all": 1, "few": 0.25}
    assert "few predicts only 5 of 20" in " ".join(result.notes)
    assert "lowest for all" in offline_findings(result)


def test_predicting_only_the_easy_pairs_wins_nothing():
    ratings = tastes(40)
    test = ratings.groupby("user").tail(5)
    easy = test[test["rating"] == 3].assign(model="picky", prediction=3).drop(columns="rating")
    result = analysis.evaluate(ratings, "sc", test=test, predictions=easy, jobs=1)
    (row,) = result.comparisons.query("metric == 'rmse'").itertuples()
    assert row.b == "picky"
    assert row.estimate > 0
    assert row.p < 1e-6
    assert not row.claimed
    assert row.users == easy["user"].nunique()
    assert "lowest for picky" not in offline_findings(result)


def test_predictions_without_a_common_pair_are_not_compared():
    rows = [("a", "p0", "f0", 4), ("b", "p1", "f0", 4)]
    result = analysis.evaluate(TRAIN, test=TEST, predictions=table("model user item prediction", rows))
    assert "RMSE could not be compared" in offline_findings(result)


RATINGS = tastes(40)
WITHHELD = RATINGS.groupby("user").tail(5)
KEPT = RATINGS.drop(WITHHELD.index)


def predicting(model, error, rated=WITHHELD):
    """Predictions that miss each rating by this much, towards the middle of the scale."""
    prediction = rated["rating"] + np.where(rated["rating"] > 3, -error, error)
    return rated[["user", "item"]].assign(model=model, prediction=prediction)


@pytest.mark.parametrize("third_has", ["fewer pairs", "more pairs"])
def test_a_third_model_changes_no_comparison_of_predictions(third_has):
    rated = WITHHELD.groupby("user").head(4)
    is_easy = rated.groupby("user").cumcount() == 0
    two = pd.concat([predicting("good", 0.5, rated), predicting("bad", np.where(is_easy, 0.1, 1.9), rated)])
    third = predicting("third", 1, rated[is_easy] if third_has == "fewer pairs" else WITHHELD)
    alone = analysis.evaluate(KEPT, test=WITHHELD, predictions=two).comparisons
    together = analysis.evaluate(KEPT, test=WITHHELD, predictions=pd.concat([two, third])).comparisons
    of_two = together.query("b != 'third'").reset_index(drop=True)
    pd.testing.assert_frame_equal(of_two.drop(columns="p_holm"), alone.drop(columns="p_holm"))
    rmse = of_two.set_index("metric").loc["rmse"]
    assert rmse["a"] == "bad"
    assert rmse["claimed"]
    assert rmse["estimate"] == pytest.approx(np.sqrt((0.1**2 + 3 * 1.9**2) / 4) - 0.5)


def test_a_third_model_changes_no_comparison_of_lists():
    rows = [("rare", person, "seen" if number < 2 else "f1") for number, person in enumerate(PEOPLE)]
    rows += [("common", person, "f1" if number < 2 else "seen") for number, person in enumerate(PEOPLE)]
    rows += [("third", person, item) for person in PEOPLE[:2] for item in ("f1", "f2")]
    result = analysis.evaluate(TRAIN, lists=table("model user item", rows))
    (row,) = result.comparisons.query("b == 'rare'").itertuples()
    assert row.users == 20
    assert row.estimate < 0
    assert row.claimed


@pytest.mark.parametrize("padding", ["invented", "f0"])  # the latter has no rating in training here
def test_padding_cannot_win_on_novelty(padding):
    rows = [("padded", person, item) for person in PEOPLE for item in ("f1", padding)]
    rows += [("honest", person, item) for person in PEOPLE for item in ("f1", "seen")]
    result = analysis.evaluate(TRAIN.query("item != 'f0'"), test=TEST, lists=table("model user item", rows))
    (row,) = result.comparisons.query("metric == 'novelty'").itertuples()
    assert row.b == "padded"
    assert row.estimate < 0
    assert row.p < 0.001
    assert not row.claimed
    assert "Leaving aside padded" in offline_findings(result)


def test_the_rmse_that_is_tested_is_the_pooled_one_of_the_finding():
    heavy = table("user item rating", [(person, film, 3) for person in PEOPLE[:2] for film in FILMS[1:]])
    rated = pd.concat([TEST, heavy])
    is_heavy = rated["user"].isin(PEOPLE[:2])
    both = [predicting("a", np.where(is_heavy, 0.1, 0.8), rated), predicting("b", np.where(is_heavy, 0.9, 0.4), rated)]
    result = analysis.evaluate(TRAIN, test=rated, predictions=pd.concat(both))
    rmse = values(result.accuracy, "rmse")
    (row,) = result.comparisons.query("metric == 'rmse'").itertuples()
    assert row.estimate == pytest.approx(rmse["a"] - rmse["b"])
    assert row.estimate < 0
    assert not row.claimed  # the lead rests on two users


def test_predictions_that_overshoot_have_an_rmse_and_scores_are_said_to_have_none():
    rated = WITHHELD[WITHHELD["rating"].isin([1, 5])]
    over = predicting("over", -0.3, rated)
    others = [over.assign(model=name, prediction=rated["rating"] * by) for name, by in {"odds": 0.19, "big": 9}.items()]
    result = analysis.evaluate(KEPT, test=WITHHELD, predictions=pd.concat([over, *others]))
    assert values(result.accuracy, "rmse") == {"over": 0}
    assert [note.split()[0] for note in result.notes if "has no RMSE" in note] == ["big", "odds"]
    assert "There is no RMSE for" in str(findings_section(result).blocks)


def test_a_pair_of_the_training_file_is_no_hit():
    repeats = TEST.assign(item="seen")
    echo = repeats[["user", "item"]]
    result = analysis.evaluate(TRAIN, "popular", test=pd.concat([TEST, repeats]), lists=echo, jobs=1)
    assert values(result.accuracy, "mrr@10")["The data frame"] == 0
    assert dict(result.dataset.to_numpy())["possible hits"] == 20
    assert "20 pairs of the test file also stood in the training file" in " ".join(result.notes)


def test_a_test_file_within_the_ratings_selects_what_to_withhold_but_not_from_given_lists():
    result = analysis.evaluate(RATINGS, "popular", test=WITHHELD, jobs=1)
    assert result.setup.split.withheld.sum() == len(WITHHELD)
    assert "test file's 200 pairs too" in " ".join(result.notes)
    with pytest.raises(analysis.InputError, match="200 pairs, so a list that repeats them"):
        analysis.evaluate(RATINGS, test=WITHHELD, lists=WITHHELD[["user", "item"]])


def test_users_without_training_data_are_reported_apart():
    newcomers = table("user item rating", [(f"new{number}", "f1", 5) for number in range(5)])
    test = pd.concat([TEST, newcomers])
    lists = test[["user"]].assign(item="f1")
    result = analysis.evaluate(TRAIN, test=test, lists=lists)
    assert result.accuracy.query("metric == 'hr@10'")[["value", "users"]].to_numpy().tolist() == [[0, 20]]
    assert result.cold_start.query("metric == 'hr@10'")[["value", "users"]].to_numpy().tolist() == [[1, 5]]
    assert result.table["users"].tolist() == [20]
    assert set(result.users["user"][result.users["cold"]]) == set(newcomers["user"])


def test_a_disliked_item_is_no_hit_unless_any_item_counts():
    test = pd.concat([TEST, TEST.assign(item="f1", rating=1), TEST.assign(item="f2", rating=3)])
    lists = pd.concat([TEST.assign(model="loved"), TEST.assign(model="hated", item="f1")])
    lists = pd.concat([lists, TEST.assign(model="hated", item="f2")]).drop(columns="rating")
    by_default = analysis.evaluate(TRAIN, test=test, lists=lists)
    assert values(by_default.accuracy, "ndcg@10") == {"hated": 0, "loved": 1}
    assert "NDCG@10 was highest for loved (1.000), reliably above hated" in offline_findings(by_default)
    for relevant, expected in [(3, [1 / 2, 1 / 2]), ("any", [2 / 3, 1 / 3])]:
        accuracy = analysis.evaluate(TRAIN, test=test, lists=lists, relevant=relevant).accuracy
        assert list(values(accuracy, "recall@10").values()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        ([1, 2, 3, 4, 5], 4),
        (np.arange(1, 11) / 2, 4),
        ([0, 1], 1),
        ([4, 5], 4),  # only the liked films of a five-star scale
        (range(1, 11), 8),
        ([-10, -2.5, 4.9, 5, 10], 5),
        ([-1, 1], 1),
        ([-2, -1, 1, 2], 1),
        ([0, 60, 99], 99),
        ([1], -np.inf),
    ],
)
def test_a_hit_is_in_the_top_quarter_of_the_scale(scale, expected):
    ratings = analysis.read_ratings(table("user item rating", [("u", item, r) for item, r in enumerate(scale)]))
    assert lowest_hit(ratings) == expected


@pytest.mark.parametrize("key", ["score", "rank"])
def test_ties_favour_no_order_of_rows(key):
    rows = [("up", person, film, 1) for person in PEOPLE for film in FILMS]
    rows += [("down", person, film, 1) for person in PEOPLE for film in reversed(FILMS)]
    result = analysis.evaluate(TRAIN, test=TEST, lists=table(f"model user item {key}", rows))
    assert (result.comparisons["estimate"] == 0).all()
    assert 0.2 <= values(result.accuracy, "hr@10")["up"] <= 0.8  # by chance, half of the users get f0 in their top 10
    assert "40 lists in The data frame had tied" in " ".join(result.notes)


def test_a_trained_models_ties_favour_no_item():
    result = analysis.evaluate(TRAIN, "popular", test=TEST, jobs=1)  # each candidate has one rating
    assert 0.2 <= values(result.accuracy, "hr@10")["popular"] <= 0.8
    assert values(result.coverage, "catalogue@10", "covered")["popular"] >= len(FILMS)


@pytest.mark.parametrize(
    ("ranks", "reciprocal_rank"),
    [((1, 50), 0), ((1, 7), 1 / 7), ((0, 6), 1 / 7), ((3, 1), 1), ((1, 10**15), 0)],
)
def test_given_ranks_keep_their_value(ranks, reciprocal_rank):
    lists = table("user item rank", [("p0", "f1", ranks[0]), ("p0", "f0", ranks[1])])
    accuracy = analysis.evaluate(TRAIN, test=TEST[:1], lists=lists).accuracy
    assert list(values(accuracy, "mrr@10").values()) == [pytest.approx(reciprocal_rank)]


SPARSE = tastes(60, 150, 30)
SPARSE_TEST = SPARSE.groupby("user").tail(6)
SPARSE_TRAIN = SPARSE.drop(SPARSE_TEST.index)


def beside_its_own_lists(made_with, **options):
    made = analysis.evaluate(SPARSE_TRAIN, "sc", test=SPARSE_TEST, min_ratings=made_with, top=10, jobs=1)
    lists = made.lists.assign(model="mine")
    return analysis.evaluate(SPARSE_TRAIN, "sc", test=SPARSE_TEST, lists=lists, jobs=1, **options)


@pytest.mark.parametrize("made_with", [1, 3, None])
def test_a_model_equals_its_own_lists_whatever_their_candidates(made_with):
    assert (beside_its_own_lists(made_with).comparisons["estimate"] == 0).all()


def test_lists_of_other_candidates_than_were_asked_for_are_not_tested():
    result = beside_its_own_lists(1, min_ratings=10)
    assert result.comparisons["estimate"].any()
    assert result.comparisons["p"].isna().all()
    assert "reliably" not in offline_findings(result)
    assert "which `min_ratings` denies to the trained models" in " ".join(result.notes)


def test_an_item_that_no_trained_model_may_list_is_no_hit_beside_one():
    train = TRAIN.query("item != 'f0'")
    result = analysis.evaluate(train, "popular", test=TEST, lists=TEST[["user", "item"]], jobs=1)
    assert set(values(result.accuracy, "hr@10").values()) == {0}
    assert "In 20 places, the given lists have an item without a rating" in " ".join(result.notes)
