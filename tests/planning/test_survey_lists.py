"""A survey's lists are unseen, full and distinct, however they were made."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SHARED, needs, needs_shared, run, write
from synthetic import tastes

import analysis
from analysis import InputError

DAY = 86_400
TODAY = 1_700_000_000


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def succeed(command):
    done = run(*command.split())
    assert done.status == 0, done.err
    return done


def items_by_user(path):
    return pd.read_csv(path).groupby("user")["item"].agg("".join).to_dict()


@pytest.fixture
def selection():
    """Of the recent ratings, a has the most, then b, c, d and e. Ann rated a and c five years ago."""
    recent = {"ann": "z", "bob": "abcde", "cyd": "abcd", "dan": "abc", "eve": "ab", "gus": "ab", "fay": "a"}
    rows = [(user, item, 4, TODAY - n * DAY) for user, items in recent.items() for n, item in enumerate(items)]
    rows += [("ann", item, 1, TODAY - 1800 * DAY) for item in "ac"]
    log = pd.DataFrame(rows, columns=["user", "item", "rating", "time"])
    log.to_csv("log.csv", index=False)
    succeed("select log.csv log.csv --logins-over 0 --ratings-over 0 --min-item-ratings 1")
    assert items_by_user("selection/ratings.csv")["ann"] == "z"
    write(Path("people.csv"), "participant\nann\nfay\n")
    succeed("assign people.csv --choose 1:popular --out assignment.csv")


@pytest.mark.parametrize("ratings", ["log.csv", "selection/ratings.csv", "copy.csv --log log.csv"])
def test_an_old_rating_keeps_its_item_out_of_the_list(selection, ratings):
    Path("copy.csv").write_bytes(Path("selection/ratings.csv").read_bytes())
    succeed(f"recommend {ratings} people.csv --models popular --top 2")
    assert items_by_user("lists.csv") == {"ann": "bd", "fay": "bc"}
    assert run("recommend", "log.csv", "people.csv", "--models", "sc", "--top", 1).status == 2  # lists.csv is taken


def test_recommend_stops_where_someone_has_rated_nearly_everything(selection):
    with pytest.raises(InputError, match=r'A list of 2 cannot be filled for 1 person: "bob".*`top`'):
        analysis.recommend("selection/ratings.csv", ["ann", "bob"], "popular", top=2)
    with pytest.raises(InputError, match='no list for "zed"'):
        analysis.recommend("log.csv", ["ann", "zed"], "popular")


def test_a_kit_stops_on_lists_that_knew_only_the_selected_ratings(selection):
    lists = analysis.evaluate("selection/ratings.csv", "popular", split="none", top=4, jobs=1).lists
    write(Path("lists.csv"), lists)
    command = "kit assignment.csv lists.csv --ratings selection/ratings.csv"
    refused = run(*command.split())
    assert refused.status == 2
    assert '"ann" has rated "a"' in refused.err
    assert not Path("kit").exists()

    assert "In 1 place, a rated item gave way" in succeed(f"{command} --top 2").out
    assert items_by_user("kit/shown-lists.csv") == {"ann": "bd", "fay": "bc"}


def test_a_kit_stops_on_lists_that_hold_withheld_items():
    write(Path("ratings.csv"), tastes())
    lists = analysis.evaluate("ratings.csv", "popular", jobs=1).lists
    assignment = write(Path("a.csv"), analysis.assign(lists["user"].unique(), "1:popular"))
    with pytest.raises(InputError, match="already rated"):
        analysis.write_kit(assignment, write(Path("lists.csv"), lists), "kit", ratings="ratings.csv")


class ScoresByName:
    """The item "7" has the score 7 for everyone."""

    def fit(self, train):
        self.scores = train.items.astype(float)

    def score(self, users):
        return np.tile(self.scores, (len(users), 1))


def test_the_lists_are_the_best_unseen_items_in_every_block(monkeypatch):
    monkeypatch.setattr("analysis.planning.recommend._SCORES_PER_BLOCK", 500)
    log = tastes()
    people = log["user"].unique()[::2]
    lists = analysis.recommend(log[::2], people, {"own": ScoresByName()}, log=log, top=5, min_ratings=1)
    for user in people:
        unseen = set(log["item"][::2]) - set(log["item"][log["user"] == user])
        assert lists["item"][lists["user"] == str(user)].astype(int).tolist() == sorted(unseen, reverse=True)[:5]


@needs("torch")
def test_a_deep_model_makes_unseen_lists():
    log = tastes()
    lists = analysis.recommend(log, [3, 9], "ncf", epochs=1, top=4).astype({"user": int, "item": int})
    assert len(lists) == 8
    assert lists.merge(log, on=["user", "item"]).empty


def kit_of(lists, **options):
    """`lists` has the items of each model and person, a letter each."""
    rows = [(model, user, item) for (model, user), items in lists.items() for item in items]
    table = pd.DataFrame(rows, columns=["model", "user", "item"])
    assignment = analysis.assign(table["user"].unique(), "2:A,B")
    return analysis.write_kit(write(Path("a.csv"), assignment), write(Path("l.csv"), table), "kit", **options)


def test_a_kit_needs_a_list_for_every_page():
    with pytest.raises(InputError, match='no list by "B"'):
        kit_of({("A", "ann"): "x"})
    assert not Path("kit").exists()


def test_a_short_list_stops_the_kit_unless_all_are_cut_to_its_length():
    lists = {("A", "ann"): "abc", ("B", "ann"): "def", ("A", "bob"): "abc", ("B", "bob"): "gh"}
    for options in ({}, {"top": 3}, {"length_by_condition": True}):
        with pytest.raises(InputError, match=r'1 of 4 lists would be short. "bob" has 2 items by "B", not 3'):
            kit_of(lists, **options)
    kit_of(lists, top=2)
    assert pd.read_csv("kit/shown-lists.csv").groupby(["model", "user"]).size().tolist() == [2] * 4


def test_conditions_may_differ_in_length_only_on_purpose():
    lists = {("A", "ann"): "abc", ("B", "ann"): "d", ("A", "bob"): "abc", ("B", "bob"): "g"}
    with pytest.raises(InputError, match="2 of 4 lists would be short"):
        kit_of(lists)
    kit_of(lists, length_by_condition=True)
    titles = pd.read_csv("kit/contacts.csv").filter(like="_title_")
    assert titles.notna().sum(axis=1).tolist() == [4, 4]


def test_the_same_items_in_another_order_stop_the_kit_and_the_overlap_is_reported():
    lists = {("A", "ann"): "abc", ("B", "ann"): "cba", ("A", "bob"): "abc", ("B", "bob"): "ade"}
    with pytest.raises(InputError, match='1 person would see the same items in two lists, as "ann"'):
        kit_of(lists)
    overlap = kit_of(lists, allow_same_items=True).overlap
    expected = {"a": "A", "b": "B", "people": 2, "mean_shared": 2.0, "most_shared": 3, "same_items": 1}
    assert overlap.to_dict("records") == [expected]


def test_lists_that_differ_only_below_the_cut_are_the_same():
    with pytest.raises(InputError, match="same items"):
        kit_of({("A", "ann"): "abc", ("B", "ann"): "abd"}, top=2)


def test_a_check_that_could_not_find_anything_says_so():
    lists = {("A", "ann"): "a", ("B", "ann"): "b", ("A", "bob"): "a", ("B", "bob"): "b"}
    with pytest.raises(InputError, match="has none of the participants"):
        kit_of(lists, log=write(Path("log.csv"), "user,item\nu1,a\n"))
    with pytest.raises(InputError, match="is no user of the ratings"):
        kit_of(lists, ratings=write(Path("r.csv"), "user,item,rating\nu1,a,5\n"))
    warnings = " ".join(kit_of(lists, log=write(Path("log.csv"), "user,item\nann,tt1\nann,tt1\n")).warnings)
    assert 'nothing by them is in log.csv: "bob"' in warnings
    assert "No listed item occurs in log.csv" in warnings
    assert "not checked for items that people have already rated" in succeed("kit a.csv l.csv --out unchecked").err


def test_a_log_whose_identifiers_a_spreadsheet_has_grouped_is_refused():
    log = write(Path("log.csv"), 'user,item\nann,7\nann,"1,500"\n')
    with pytest.raises(InputError, match="thousands separator"):
        kit_of({("A", "ann"): ["1500"], ("B", "ann"): ["8"]}, log=log)


@pytest.mark.parametrize(("logged", "listed"), [("005", "5"), ("5", "005")])
def test_a_log_whose_identifiers_lost_or_kept_their_zeros_is_refused(logged, listed):
    log = write(Path("log.csv"), f"user,item\nann,120\nann,{logged}\n")
    with pytest.raises(InputError, match="leading zeros"):
        kit_of({("A", "ann"): [listed], ("B", "ann"): ["130"]}, log=log)


@pytest.mark.parametrize("rest", ["", ",2024-03-01", ",4"])
def test_a_log_needs_no_header(rest):
    log = write(Path("log.csv"), f"17,5{rest}\n17,9{rest}\n")
    with pytest.raises(InputError, match="already"):
        kit_of({("A", "17"): ["5"], ("B", "17"): ["8"]}, log=log)


def test_a_model_of_ratings_makes_no_lists_from_clicks():
    clicks = tastes()[["user", "item"]]
    with pytest.raises(InputError, match="all its scores would tie"):
        analysis.recommend(clicks, clicks["user"][:1], "sc", top=2, min_ratings=1)


def test_letter_case_tells_items_apart_and_never_gives_someone_anothers_list():
    titles = write(Path("titles.csv"), "item,title\na,Small\nA,Capital\nb,Other\n")
    log = write(Path("log.csv"), "user,item\nann,B\n")
    kit_of({("A", "ann"): "ab", ("B", "ann"): "Ab"}, titles=titles, log=log)
    assert set(pd.read_csv("kit/contacts.csv").filter(like="title_1").iloc[0]) == {"Small", "Capital"}
    with pytest.raises(InputError, match="differ only in letter case"):
        kit_of({("A", "ann"): "a", ("B", "ann"): "b", ("A", "Ann"): "c", ("B", "Ann"): "d"})


def test_a_list_does_not_depend_on_who_else_takes_part():
    everyone = analysis.recommend(tastes(), range(1, 21), "popular")  # whose scores have many ties
    alone = analysis.recommend(tastes(), [20], "popular")
    assert everyone.query("user == '20'")["item"].tolist() == alone["item"].tolist()


@needs_shared
def test_the_walk_through_on_movielens_ends_with_full_unseen_and_distinct_lists():
    data = SHARED / "data" / "ratings" / "ml-latest-small"
    for name in ("ratings.csv", "movies.csv"):
        Path(name).write_bytes((data / name).read_bytes())
    succeed("select ratings.csv ratings.csv")
    succeed("recommend ratings.csv selection/people.csv --models als,pure-svd,sc,popular")
    succeed("assign selection/people.csv --choose 2:als,pure-svd,sc --choose 1:popular --out assignment.csv")
    succeed("kit assignment.csv lists.csv --titles movies.csv --ratings ratings.csv --genome movies.csv")
    shown = pd.read_csv("kit/shown-lists.csv")
    lists = shown.groupby(["user", "model"])["item"].agg(frozenset)
    assert lists.map(len).tolist() == [12] * 54 * 3
    assert shown.merge(pd.read_csv("ratings.csv"), left_on=["user", "item"], right_on=["userId", "movieId"]).empty
    assert (lists.groupby("user").nunique() == 3).all()


@pytest.mark.parametrize("header", ["who,film", "user,item"])
def test_columns_are_named_as_for_offline_and_a_log_may_have_either_names(header):
    rated = {"ann": "a", "bob": "abcd", "cyd": "abc", "dan": "ab"}
    rows = [(user, item, 4, 7) for user, items in rated.items() for item in items]
    write(Path("ratings.csv"), pd.DataFrame(rows, columns=["who", "film", "mark", "time"]))
    write(Path("watched.csv"), f"{header}\nann,b\n")
    write(Path("people.csv"), "participant\nann\n")
    columns = "--user who --item film --rating mark --time none"
    succeed(f"recommend ratings.csv people.csv --models popular --top 1 --min-ratings 1 --log watched.csv {columns}")
    assert items_by_user("lists.csv") == {"ann": "c"}
