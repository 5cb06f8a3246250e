"""Interactions, repeats, times, columns and vectors in an offline evaluation, and where its identifiers go."""

import numpy as np
import pandas as pd
import pytest
from helpers import contents, run, write
from synthetic import genome, tastes

import analysis
from analysis.offline.splits import make_split
from analysis.report.folder import publish

RATINGS = tastes(30, 40, 12)
CLICKS = RATINGS.drop(columns="rating")


def table(columns, rows):
    return pd.DataFrame([row.split(",") for row in rows.split()], columns=columns.split())


def rows_of(ratings):
    return list(zip(ratings.users[ratings.user], ratings.items[ratings.item], ratings.rating, strict=True))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("times", ["seconds", "milliseconds", "dates", "none"])
def test_times_are_never_read_as_ratings(tmp_path, header, times):
    clicks = {
        "seconds": CLICKS,
        "milliseconds": CLICKS.assign(time=CLICKS["time"] * 1000),
        "dates": CLICKS.assign(time=pd.to_datetime(CLICKS["time"], unit="s")),
        "none": CLICKS.drop(columns="time"),
    }[times]
    ratings = analysis.read_ratings(write(tmp_path / "clicks.csv", clicks.to_csv(index=False, header=header)))
    assert ratings.implicit
    assert len(ratings) == len(CLICKS)
    assert set(ratings.rating) == {1}
    if times == "none":
        assert ratings.time is None
    else:
        np.testing.assert_array_equal(ratings.time.argsort(), CLICKS.sort_values(["user", "item"])["time"].argsort())


def test_a_title_with_a_date_is_no_row_of_data(tmp_path):
    path = write(tmp_path / "r.csv", "Exported on 2023-03-17\n" + RATINGS.to_csv(index=False))
    assert rows_of(analysis.read_ratings(path)) == rows_of(analysis.read_ratings(RATINGS))


def test_interactions_get_hits_and_no_rmse():
    result = analysis.evaluate(CLICKS, jobs=1)
    assert {"popular", "ease"} <= set(result.models)
    assert set(result.accuracy["metric"]) == {"hr@10", "ndcg@10", "recall@10", "mrr@10", "map@10"}
    assert result.tau.empty
    assert set(result.accuracy["users"]) == {30}
    assert "latest" in result.setup.split.description


def test_likes_and_dislikes_run_with_the_default_models():
    result = analysis.evaluate(RATINGS.assign(rating=(RATINGS["rating"] > 3).astype(int)), jobs=1)
    assert result.setup.lowest_hit == 1
    assert "sc" in result.models
    assert "uc" not in result.models


@pytest.mark.parametrize(
    ("name", "yes", "no"), [("liked", True, False), ("thumb", "Up", "down"), ("rating", "like", "dislike")]
)
def test_likes_and_dislikes_in_plain_words_are_ratings(tmp_path, name, yes, no):
    liked = RATINGS["rating"] > 3
    path = write(tmp_path / "r.csv", CLICKS.assign(**{name: np.where(liked, yes, no)}).to_csv(index=False))
    ratings = analysis.read_ratings(path)
    assert rows_of(ratings) == rows_of(analysis.read_ratings(CLICKS.assign(rating=liked.astype(int))))
    assert f'"{yes}" as 1' in ratings.notes[0]


@pytest.mark.parametrize(
    ("name", "words"), [("skipped", [True, False]), ("mood", ["yay", "meh"]), ("vote", ["up", "down", "neither"])]
)
def test_other_words_that_may_be_opinions_are_asked_about(name, words):
    clicks = CLICKS.assign(**{name: np.resize(words, len(CLICKS))})
    with pytest.raises(analysis.InputError, match=f'among "{name}".*set `rating` to "none"'):
        analysis.read_ratings(clicks)
    assert analysis.read_ratings(clicks, rating="none").implicit


@pytest.mark.parametrize("rows", [RATINGS, CLICKS])
def test_dates_under_an_unusual_name_are_the_times(rows):
    ratings = analysis.read_ratings(rows.drop(columns="time").assign(watched_on=pd.to_datetime(rows["time"], unit="s")))
    np.testing.assert_array_equal(ratings.time, rows.sort_values(["user", "item"])["time"])
    assert '"watched_on" were taken as the times' in ratings.notes[0]


@pytest.mark.parametrize(
    "cells", [pd.to_datetime(RATINGS["item"], unit="D"), RATINGS["time"]], ids=["of items", "unix"]
)
def test_what_may_not_be_the_ratings_times_is_asked_about(cells):
    rows = RATINGS.drop(columns="time").assign(other=cells)
    with pytest.raises(analysis.InputError, match=r'among "other".*set `time` to "none"'):
        analysis.read_ratings(rows)
    assert analysis.read_ratings(rows, time="none").time is None


@pytest.mark.parametrize("codes", [[-99], [-9], [99], [-99, -98, 999]])
def test_codes_for_missing_ratings_are_refused_with_remedies_that_work(codes):
    coded = RATINGS.copy()
    coded.loc[: len(codes) - 1, "rating"] = codes
    named = ", ".join(rf"{code} \(1 time\)" for code in codes)
    with pytest.raises(analysis.InputError, match=f"include {named}, far"):
        analysis.evaluate(coded, "popular", jobs=1)
    assert analysis.evaluate(coded[len(codes) :], "popular", jobs=1).setup.lowest_hit == 4
    assert "used as real ratings" in " ".join(analysis.evaluate(coded, "popular", relevant=4, jobs=1).notes)


def test_counts_that_leave_few_hits_are_noted():
    plays = RATINGS.assign(rating=np.where(RATINGS.index == 0, 5000, RATINGS["rating"]))
    assert 'set `relevant` to "any"' in " ".join(analysis.evaluate(plays, "popular", jobs=1).notes)


def test_a_repeated_interaction_counts_once_from_its_first_time():
    ratings = analysis.read_ratings(table("user item time", "u,a,5 u,b,3 u,a,1 u,a,9"))
    assert rows_of(ratings) == [("u", "a", 1), ("u", "b", 1)]
    assert ratings.time.tolist() == [1, 3]
    assert "2 rows repeated" in ratings.notes[1]


def test_a_changed_rating_counts_as_it_was_last():
    ratings = analysis.read_ratings(table("user item rating time", "u,a,2,9 u,b,3,3 u,a,5,1 u,b,3,3"))
    assert rows_of(ratings) == [("u", "a", 2), ("u", "b", 3)]
    assert ratings.time.tolist() == [9, 3]


def test_a_missing_time_is_noted():
    ratings = analysis.read_ratings(table("user item rating time", "u,a,2,9 u,b,3,3 u,c,5,"))
    assert ratings.time is None
    assert ratings.notes == ("1 row had no time, so none of the times was used.",)


def test_identifiers_keep_their_case():
    train = table("user item rating", "ann,ab,5 Ann,ab,1 Ann,AB,4 bob,Ab,3 bob,x,3")
    assert sorted(rows_of(analysis.read_ratings(train))) == sorted(map(tuple, train.astype({"rating": int}).to_numpy()))
    assert "2 items differed from another only in letter case" in analysis.read_ratings(train).notes[1]
    lists = table("model user item", "right,ann,AB right,ann,x wrong,ann,Ab wrong,ann,aB")
    result = analysis.evaluate(train, test=table("user item rating", "ann,AB,5"), lists=lists)
    assert result.accuracy.query("metric == 'hr@10'")["value"].tolist() == [1, 0]


def test_people_may_type_their_own_identifiers_in_another_case():
    train = table("user item rating", "ann@example.org,a,5 bob@example.org,b,1")
    result = analysis.evaluate(train, "popular", split="none", users=table("user", "Ann@Example.org"), jobs=1)
    assert result.lists["user"].tolist() == ["ann@example.org"]


def test_options_name_the_columns(tmp_path):
    odd = RATINGS.set_axis(["who", "what", "liking", "when"], axis=1).assign(score=0)
    names = {"user": "who", "item": "what", "rating": "liking", "time": "when"}
    options = [part for role, name in names.items() for part in (f"--{role}", name)]
    path = write(tmp_path / "r.csv", odd.to_csv(index=False))
    assert run("offline", path, *options, "--models", "sc", "--to", "qmd", "--out", tmp_path / "out").status == 0
    expected = analysis.evaluate(RATINGS, "sc", jobs=1).accuracy
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out" / "tables" / "accuracy.csv"), expected)
    assert analysis.read_ratings(odd, **names | {"rating": "none"}).implicit


@pytest.mark.parametrize(
    ("split", "first_withheld"),
    [("time", 288), ("time:1600000100", 100), ("time:2020-09-13T12:30:00", 200), ("time:2020-09-13 14:30+02:00", 200)],
)
@pytest.mark.parametrize("per_second", [1, 1000])
def test_a_split_at_one_point_in_time(split, first_withheld, per_second):
    # The 360 ratings are a second apart, from 12:26:40 UTC on.
    if split == "time:1600000100":
        split = f"time:{1600000100 * per_second}"
    ratings = analysis.read_ratings(RATINGS.assign(time=RATINGS["time"] * per_second))
    withheld = make_split(ratings, split, 0).withheld
    np.testing.assert_array_equal(withheld, ratings.time >= (1_600_000_000 + first_withheld) * per_second)


def test_after_a_split_in_time_newcomers_are_apart():
    late = RATINGS.assign(time=RATINGS["time"] + 1000 * (RATINGS["user"] > 27))
    result = analysis.evaluate(late, "sc", split="time", relevant="any", jobs=1)
    assert set(result.cold_start["users"]) == {3}
    assert result.table["users"].tolist() == [27]


def test_the_genome_of_2021_calls_its_relevance_score():
    named = {"movieId": "item_id", "tagId": "tag"}
    expected = analysis.evaluate(RATINGS, "popular", genome=genome(), jobs=1).table
    of_2021 = genome().rename(columns=named | {"relevance": "score"})
    pd.testing.assert_frame_equal(analysis.evaluate(RATINGS, "popular", genome=of_2021, jobs=1).table, expected)


def test_recboles_type_is_read_as_genres(tmp_path):
    write(tmp_path / "ml.item", "item_id:token\tmovie_name:token_seq\ttype:token_seq\n1\tA B\tWar Sci-Fi\n2\tC\tWar\n")
    vectors = analysis.evaluate(write(tmp_path / "ml.inter", RATINGS), "popular", jobs=1).setup.vectors
    assert vectors.kind == "genres"
    assert vectors.values.sum(axis=1).tolist() == [2, 1]


@pytest.mark.parametrize(
    ("ratings", "arguments", "message"),
    [
        (RATINGS, {"genome": genome().rename(columns={"relevance": "fit"})}, "gives every item the same vector"),
        (RATINGS, {"genome": genome().assign(relevance=0.5)}, "gives every item the same vector"),
        (RATINGS, {"genome": table("item genres", "1,War 2,War")}, "gives every item the same vector"),
        (RATINGS.rename(columns={"rating": "liking"}), {}, "name it with `rating`"),
        (RATINGS, {"rating": "time"}, "times and not ratings"),
        (CLICKS.rename(columns={"time": "score"}), {}, "times and not ratings"),
        (RATINGS, {"user": "item", "item": "item"}, "named twice"),
        (RATINGS, {"test": CLICKS[:5]}, "has no ratings, and the other file has"),
        (CLICKS, {"models": "funk-svd"}, "predicts ratings"),
        (CLICKS, {"split": "pairs"}, "there are no pairs"),
        (CLICKS, {"predictions": CLICKS.assign(prediction=1)}, "nothing to predict"),
        (RATINGS, {"lists": table("user item rank", "1,1,-3")}, "cannot be negative"),
        (RATINGS, {"relevant": "good"}, "`relevant` must be"),
        (RATINGS, {"relevant": 6}, "Set `relevant` to 5 or less"),
        (RATINGS, {"cutoffs": "5,ten"}, "`cutoffs` must be whole"),
        (RATINGS, {"cutoffs": [0]}, "`cutoffs` must be 1 or more"),
        (RATINGS, {"seeds": 0}, "`seeds` must be 1 or more"),
        (RATINGS, {"split": "time:2001-01-01"}, "The ratings run from 2020-09-13 12:26:40 UTC"),
        (RATINGS, {"split": "time:soon"}, "is not a date"),
        (RATINGS, {"split": "time", "time": "none"}, "needs a time for every rating"),
        (RATINGS, {"models": "sc", "min_ratings": 99}, "Set `min_ratings` to"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_in_the_terms_of_the_arguments(ratings, arguments, message):
    with pytest.raises(analysis.InputError, match=message) as refusal:
        analysis.evaluate(ratings, **arguments)
    assert "--" not in str(refusal.value)


def test_an_unnamed_third_column_that_may_be_times_is_refused(tmp_path):
    path = write(tmp_path / "log.csv", CLICKS.assign(time=range(len(CLICKS))).to_csv(index=False, header=False))
    with pytest.raises(analysis.InputError, match="Add a header"):
        analysis.read_ratings(path)


def test_the_command_names_its_flags(tmp_path):
    assert "Set --relevant to 5 or less" in run("offline", "--relevant", 9, "--out", tmp_path / "out").err


def test_identifiers_stay_out_of_the_reports_folder(tmp_path):
    ratings = write(tmp_path / "r.csv", RATINGS.assign(user=[f"secret{user}x" for user in RATINGS["user"]]))
    done = run("offline", ratings, "--models", "popular,funk-svd", "--seeds", 2, "--jobs", 1, "--out", tmp_path / "out")
    shared = contents(tmp_path / "out")
    page = shared["report.html"].decode()
    assert [name for name, content in shared.items() if b"secret" in content] == []
    assert "lists.csv" not in page
    assert "user_metrics" not in page
    for name, start in {"lists.csv": "model,user,rank,item", "user_metrics.csv": "model,user,novelty"}.items():
        text = (tmp_path / "out-private" / name).read_text()
        assert text.startswith(start)
        assert "secret7x" in text
    assert str(tmp_path / "out-private") in done.out

    assert "stochastic gradient descent" in page
    assert "We trained funk-svd with 2 seeds" in page
    assert "A hit is a withheld rating of 4 or more" in page
    assert 'alt="HR@10 was highest for' in page
    assert 'alt="The predictions reversed' in page


def test_lists_of_the_first_release_still_open_and_leave_its_report(tmp_path):
    saved = "\ufeffmodel,user,rank,item,simulated\nsc,1,1,40,True\nsc,1,2,39,True\nsc,2,1,38,True\n".encode()
    publish(tmp_path / "out", {"tables/lists.csv": saved, "tables/user_metrics.csv": b"user\n1\n"}, "earlier")
    result = analysis.evaluate(RATINGS, lists=tmp_path / "out" / "tables" / "lists.csv")
    assert result.lists.to_numpy().tolist() == [["sc", "1", 1, "40"], ["sc", "1", 2, "39"], ["sc", "2", 1, "38"]]

    write(tmp_path / "out" / "tables" / "user_metrics.csv", "user,remark\n1,edited\n")
    report = analysis.write_offline_report(analysis.evaluate(RATINGS, "popular", jobs=1), tmp_path / "out", to="qmd")
    assert not (tmp_path / "out" / "tables" / "lists.csv").exists()
    assert "user_metrics.csv may hold identifiers" in report.notes[-1]
