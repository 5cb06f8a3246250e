"""Features from tables and logs. The expected values are worked by hand."""

import numpy as np
import pandas as pd
import pytest
from helpers import load, write

from analysis import InputError
from analysis.readers import files

RESPONSES = "participant,condition,trust,run\nann,A,4,r1\nann,B,2,r2\nbob,A,5,r3\ncyd,B,1,r4\n"
USERS = '[[features]]\nfile = "users.csv"\nkey = "id"\ncolumns = ["age", "region"]\ncategorical = ["region"]'
BLANK = -99  # stands for NaN, so that lists can be compared


def column(study, name):
    return study.table[name].astype(float).fillna(BLANK).tolist()


@pytest.mark.parametrize(
    "users",
    ["id,age,region\nann,30.5,7\nbob,41,2\nzed,9,9\n", "Users\n\nID;Age;REGION\n Bob ;41;2\n;;\nANN;30,5;7\n"],
)
def test_a_join_adds_and_drops_no_row(tmp_path, users):
    write(tmp_path / "users.csv", users)
    study = load(tmp_path, RESPONSES, more=USERS)
    assert column(study, "age") == [30.5, 30.5, 41, BLANK]
    assert column(study, "region") == [7, 7, 2, BLANK]
    assert study.features["age"].per_person
    assert study.features["region"].levels[:2] == ("2", "7")
    assert "1 person had no match in users.csv" in study.audit.notes[0]


@pytest.mark.parametrize(
    ("users", "cause"),
    [
        ("id,age,region\nann,1,1\nann,2,2\n", "row 3.*came before"),
        ("id,age,region\nx,1,1\n", "no row matches"),
        ("id,ages,region\nann,1,1\n", 'Did you mean "ages"'),
    ],
)
def test_a_bad_join_is_an_error(tmp_path, users, cause):
    write(tmp_path / "users.csv", users)
    with pytest.raises(InputError, match=cause):
        load(tmp_path, RESPONSES, more=USERS)


def test_missing_codes_do_not_apply_to_features(tmp_path):
    write(tmp_path / "users.csv", "id,age,region\nann,-1,1\n")
    assert column(load(tmp_path, RESPONSES, more=USERS, keys="missing = [-1]"), "age")[0] == -1


def test_a_feature_may_belong_to_one_rating(tmp_path):
    write(tmp_path / "runs.csv", "who,model,score\nann,B,0.2\nann,A,0.9\ncyd,B,0.5\n")
    more = '[[features]]\nfile = "runs.csv"\nkey = { who = "participant", model = "condition" }'
    study = load(tmp_path, RESPONSES, more=more)
    assert column(study, "score") == [0.9, 0.2, BLANK, 0.5]
    assert not study.features["score"].per_person


LOG = """
[[logs]]
file = "log.csv"
key = {key}
[logs.features]
n = "count"
"mean; DROP" = {{ mean = "sec\\"s" }}
total = {{ sum = "sec\\"s" }}
kinds = {{ distinct = "kind" }}
"""


@pytest.mark.parametrize("chunk_rows", [2, 1000])
def test_aggregates_of_a_log(tmp_path, monkeypatch, chunk_rows):
    monkeypatch.setattr(files, "_CHUNK_ROWS", chunk_rows)
    write(tmp_path / "log.csv", 'user,run,"sec""s",kind\nann,r1,2,a\nann,r1,4,A\nann,r2,,b\nbob,r3,9,\nzed,r9,1,c\n')
    by_person = load(tmp_path, RESPONSES, more=LOG.format(key='"user"'))
    assert column(by_person, "n") == [3, 3, 1, 0]
    assert column(by_person, "mean; DROP") == [3, 3, 9, BLANK]
    assert column(by_person, "total") == [6, 6, 9, 0]
    assert column(by_person, "kinds") == [2, 2, 0, 0]
    assert column(load(tmp_path, RESPONSES, more=LOG.format(key='{ run = "run" }')), "n") == [2, 1, 1, 0]


ACTIVITY = """
[activity]
ratings = "ratings.csv"
logins = "logins.csv"
wishlist = "wishlist.csv"
genres = "movies.csv"
until = 2022-12-31
"""
LOGINS = pd.to_datetime(
    ["2022-07-02 09:00", "2022-08-20 10:00", "2022-11-13 11:00", "2022-12-30 12:00", "2023-02-01 00:00"]
)


def activity(folder, spell):
    write(folder / "ratings.csv", "userId,movieId,rating\nann,1,4\nann,2,5\nann,3,1.5\nann,4,3.5\nbob,4,2\nzed,1,1\n")
    write(folder / "movies.csv", "movieId,genres\n1,Drama|War\n2,Drama|Crime\n3,Drama|Crime|Music\n4,Comedy\n")
    write(folder / "wishlist.csv", "userId,movieId\nann,9\nann,8\n")
    write(folder / "logins.csv", pd.DataFrame({"userId": ["ann", "ann", "ann", "bob", "bob"], "time": spell(LOGINS)}))
    return load(folder, RESPONSES, more=ACTIVITY).table.groupby("participant").first().iloc[:, 2:]


@pytest.mark.parametrize(
    "spell",
    [
        lambda times: times,
        lambda times: times.strftime("%d/%m/%Y %H:%M"),
        lambda times: times.strftime("%m/%d/%y %I:%M %p"),
        lambda times: times.strftime("%d.%m.%Y %H:%M"),
        lambda times: times.strftime("%B %d, %Y %H:%M"),
        lambda times: times.strftime("%Y-%m-%dT%H:%M:%SZ"),
        lambda times: times.as_unit("s").asi8,
        lambda times: times.as_unit("ms").asi8,
    ],
)
def test_the_activity_features_of_the_papers_table_5(tmp_path, spell):
    # ann's first login was 182.625 days, or six months, before the end. Her genres count 3, 2, 1, 1, 1, so the top
    # two reach half of 8. bob came within the last month, and his second login is after the end.
    expected = {
        "avg_rating": [3.5, 2, np.nan],
        "login_freq": [3 / 6, 1, np.nan],
        "wishlist_freq": [2 / 3, 0, np.nan],
        "rating_freq": [4 / 3, 1, np.nan],
        "genres_cnt": [2, 1, np.nan],
    }
    found = activity(tmp_path, spell)
    assert list(found) == list(expected)
    np.testing.assert_allclose(found, pd.DataFrame(expected))


def test_dates_that_could_be_read_two_ways_are_refused(tmp_path):
    with pytest.raises(InputError, match=r'logins\.csv.*dates = "day-first"'):
        activity(tmp_path, lambda times: ["01/02/2022"] * len(times))


def test_a_log_that_turns_ragged_after_many_rows_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_CHUNK_ROWS", 1000)
    rows = "user,n,note\n" + 'ann,1,"a\nb"\n' * 3 + "ann,1,some note\n" * 200_000
    more = '[[logs]]\nfile = "log.csv"\nkey = "user"\nfeatures = { n = { sum = "n" } }'
    write(tmp_path / "log.csv", rows + "bob,2\nbob,3,x\n")
    assert column(load(tmp_path, RESPONSES, more=more), "n") == [200_003, 200_003, 5, 0]
    write(tmp_path / "log.csv", rows + 'bob,2,"open\nbob,3,x\n')
    with pytest.raises(InputError, match="quotation mark"):
        load(tmp_path, RESPONSES, more=more)


def test_a_key_that_was_saved_as_a_float_still_matches(tmp_path):
    write(tmp_path / "users.csv", "id,age\n7.0,30\n,99\n007,40")
    more = '[[features]]\nfile = "users.csv"\nkey = "id"'
    assert load(tmp_path, "participant,condition,trust\n7,A,1\n007,A,2", more=more).table["age"].tolist() == [30, 40]


def test_no_genre_is_not_a_genre(tmp_path):
    write(tmp_path / "ratings.csv", "user,item,rating\nann,1,4\nann,2,4\nann,3,4")
    write(tmp_path / "movies.csv", "item,genres\n1,Drama\n2,War\n3,(no genres listed)")
    more = '[activity]\nratings = "ratings.csv"\ngenres = "movies.csv"'
    assert load(tmp_path, "participant,condition,trust\nann,A,1", more=more).table["genres_cnt"].tolist() == [1]


@pytest.mark.parametrize("negative", ["(5.3)", "5.3-"])
def test_accountants_negative_numbers_do_not_become_categories(tmp_path, negative):
    write(tmp_path / "users.csv", f"id,age,region\nann,{negative},7\nbob,{negative},2\ncyd,1.5,2\n")
    with pytest.raises(InputError, match="minus sign in front"):
        load(tmp_path, RESPONSES, more=USERS)
