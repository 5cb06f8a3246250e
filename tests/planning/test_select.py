"""Whom to invite, by their logins and ratings."""

import datetime as dt

import pandas as pd
import pytest

import analysis
from analysis import InputError


def test_the_selection_rule_by_hand():
    def rated(user, items, day):
        return [(user, item, 4, day) for item in items]

    ratings = [
        *rated("kept", "abc", "2022-12-31 23:59"),
        *rated("kept", "d", "2020-01-01"),
        *rated("kept", "e", "2019-12-31"),  # too old
        *rated("also", "abd", "2022-01-01"),
        ("also", "a", 1, "2022-06-01"),  # a changed rating
        *rated("rarely in", "abc", "2022-06-01"),
        *rated("rates little", "ab", "2022-06-01"),
        *rated("rates little", "c", "2021-12-31"),
    ]
    logins = [(user, "2022-05-05") for user in ("kept", "also", "rates little") * 2]
    logins += [("rarely in", "2022-05-05"), ("rarely in", "2023-01-01")]
    tables = (
        pd.DataFrame(ratings, columns=["user", "item", "rating", "time"]),
        pd.DataFrame(logins, columns=["user", "time"]),
    )
    chosen = analysis.select(*tables, until=dt.date(2022, 12, 31), logins_over=1, ratings_over=2, min_item_ratings=2)
    assert chosen.steps.iloc[:, 1:].to_numpy().tolist() == [[4, 5, 14], [3, 5, 11], [2, 5, 8], [2, 4, 7], [2, 3, 6]]
    assert chosen.people["participant"].tolist() == ["also", "kept"]
    assert chosen.ratings["rating"][0] == 1
    already_rated = chosen.already_rated.groupby("user")["item"].agg("".join)
    assert already_rated.to_dict() == {"also": "abd", "kept": "abcde"}
    with pytest.raises(InputError, match=r"Nobody is left.*over 12 logins"):
        analysis.select(*tables)
    for absurd in ({"years": 5000}, {"until": dt.date(9999, 12, 31)}):
        with pytest.raises(InputError, match="year"):
            analysis.select(*tables, **absurd)
