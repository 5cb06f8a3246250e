"""Choices as people save them, and the mistakes in such files."""

import numpy as np
import pandas as pd
import pytest

from analysis import InputError, Study

SIDES = {"left": "system_1", "right": "system_2", "answer": "q"}
PAIRS = {"system_1": ["Pop", "Item KNN", "Pop"], "system_2": ["Item KNN", "Pop", "Item KNN"]}
RATINGS = {"participant": "id", "condition": "list", "scale": (1, 5), "measures": ["trust"]}


def read(columns, choice, **keys):
    return Study.from_frame(pd.DataFrame(columns), choices={"c": choice}, **keys).choices["c"]


def answers(choice):
    """Each answer as its options' merits."""
    rows = zip(choice.shown, choice.merit, strict=True)
    return [{choice.options[i]: m for i, m in zip(shown, merit, strict=True) if i >= 0} for shown, merit in rows]


def rated(lists, **per_person):
    """A long table in which each person rated the lists in their string, and every row repeats their other answers."""
    rows = [
        {"id": person, "list": name, "trust": 1 + (person + place) % 5, **{k: v[person] for k, v in per_person.items()}}
        for person, own in enumerate(lists)
        for place, name in enumerate(own)
    ]
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        (["pop", "POP", "No preference"], {}),
        (["Left", "right", "Tie"], {}),
        (["The first one", "The second one", "About the same"], {}),
        (["System 1", "system_2", "both"], {}),
        (["List A", "List B", "Neither"], {}),
        ([1, 2, "tie"], {}),
        ([0, 1, 0.5], {"scale": (0, 1)}),
        ([1, -1, 0], {"scale": (-1, 1), "reverse": True}),
        (["links", "rechts", "gleich"], {"labels": ["links", "gleich", "rechts"]}),
        (["x", "y", "tie"], {"labels": {"x": 1, "y": 2}}),
    ],
)
def test_two_way_answers(cells, keys):
    choice = read({**PAIRS, "q": cells}, SIDES | keys)
    assert choice.form == "two-way"
    assert choice.merit[:, 0].tolist() == [1, 0, 0.5]
    assert choice.shown.tolist() == [[1, 0], [0, 1], [1, 0]]


def test_a_scale_is_the_choices_own_or_the_studys():
    cells = {**PAIRS, "q": ["2 - Left is better", 5, 3]}
    for choice in (read(cells, SIDES | {"scale": (1, 5)}), read(cells, SIDES, scale=(1, 5))):
        assert choice.form == "scale"
        assert choice.merit[:, 0].tolist() == [0.75, 0, 0.5]


def test_an_option_may_be_called_none():
    pairs = {"system_1": ["none", "text"], "system_2": ["text", "none"], "q": ["None", "none"]}
    assert answers(read(pairs, SIDES)) == [{"none": 1, "text": 0}] * 2
    table = rated([["none", "text"]] * 2, q=["None", "text"])
    assert answers(read(table, {"pick": "q"}, **RATINGS))[0] == {"none": 1, "text": 0}


def test_sides_that_are_named_by_their_options():
    choice = read(
        {"q": [1, 4]}, {"left": "Old", "right": "New", "answer": "q", "scale": (1, 5)}, conditions=["Old", "New"]
    )
    assert answers(choice) == [{"Old": 1, "New": 0}, {"Old": 0.25, "New": 0.75}]


def test_trials_in_columns_count_once_in_a_long_table():
    table = rated(["AB", "AB"], l_x="AB", r_x="BA", q_x="AA", l_y="BA", r_y="AB", q_y=["B", None])
    choice = read(table, {"left": "l_{stimulus}", "right": "r_{stimulus}", "answer": "q_{stimulus}"}, **RATINGS)
    assert [own["A"] for own in answers(choice)] == [1, 0, 1]
    assert choice.stimulus.tolist() == [0, 1, 0]


def test_a_pick_that_every_row_repeats_counts_once():
    table = rated([["Item KNN", "Pop", "SVD"]] * 4, q=["item-knn", "pop", "No preference", "-9"])
    choice = read(table, {"pick": "q"}, **RATINGS, missing=[-9])
    assert choice.options == ("Item KNN", "Pop", "SVD")
    assert choice.merit.tolist() == [[1, 0, 0], [0, 1, 0]]
    assert "counts once" in choice.notes[0]
    assert "1 person picked no option" in choice.left_out[0]


def test_a_pick_for_each_stimulus_counts_once_for_each():
    table = pd.concat([rated(["AB", "AB"], q=picks).assign(film=film) for film, picks in (("x", "AB"), ("y", "BB"))])
    choice = read(table, {"pick": "q"}, **RATINGS, stimulus="film")
    assert [own["A"] for own in answers(choice)] == [1, 0, 0, 0]


def test_real_trials_all_count():
    assert len(read({"id": [1, 1, 1, 2, 2], "q": list("AABAA")}, {"pick": "q"}, participant="id")) == 5


def test_people_pick_among_what_they_rated():
    table = rated(["AB", "BC", "AC"], q="ACC")
    assert answers(read(table, {"pick": "q"}, **RATINGS)) == [{"A": 1, "B": 0}, {"B": 0, "C": 1}, {"A": 0, "C": 1}]
    between = rated("ABC", q="AAC")
    assert (read(between, {"pick": "q"}, **RATINGS).shown >= 0).all()


def test_a_pick_among_columns():
    columns = {"o1": list("AC"), "o2": list("BA"), "o3": ["C", None], "q": list("BC")}
    choice = read(columns, {"pick": "q", "among": ["o1", "o2", "o3"]})
    assert answers(choice) == [{"A": 0, "B": 1, "C": 0}, {"A": 0, "C": 1}]


def test_a_pick_among_the_levels_of_a_factor():
    table = rated(["ABC"] * 2, q="AB", size=["short", "long"])
    assert read(table, {"pick": "q"}, **RATINGS | {"condition": ["list", "size"]}).options == ("A", "B", "C")


def test_people_pick_among_the_levels_that_they_rated():
    table = rated(["AB", "BC"], q="AB", size=["short", "long"])
    choice = read(table, {"pick": "q"}, **RATINGS | {"condition": ["list", "size"]})
    assert answers(choice) == [{"A": 1, "B": 0}, {"B": 1, "C": 0}]


def test_excluded_people_lose_their_choices():
    table = rated(["AB"] * 3, q="ABB", check=["no", "yes", "yes"])
    choice = read(table, {"pick": "q"}, **RATINGS, exclude={"attention": {"check": "yes"}})
    assert choice.person.tolist() == [0, 1]
    assert choice.merit[:, 0].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("columns", "choice", "keys"),
    [
        ({"rank_A": [2], "rank_B": [3], "rank_C": [1]}, {"ranks": "rank_{condition}"}, {}),
        ({"r [A]": ["2nd"], "r [B]": ["Third choice"], "r [C]": ["1 (best)"]}, {"ranks": "r [{condition}]"}, {}),
        ({"r_A": [2], "r_B": [1], "r_C": [3]}, {"ranks": "r_{condition}", "reverse": True}, {}),
        ({"r_a": [2], "r_b": [3], "r_c": [1], "r_time": [40]}, {"ranks": "r_{x}", "options": list("ABC")}, {}),
        ({"place 2": ["A"], "place 1": ["C"], "place 3": ["B"]}, {"ranks": "place {rank}"}, {}),
        ({"q": ["C;A;B;"]}, {"ranks": "q"}, {}),
        ({"q": ["C > A > B"]}, {"ranks": "q"}, {}),
        ({"id": 1, "list": list("CBA"), "q": [1, 3, 2]}, {"ranks": "q"}, {"participant": "id", "condition": "list"}),
    ],
)
def test_forms_of_a_ranking(columns, choice, keys):
    assert answers(read(columns, choice, **keys)) == [{"A": -2, "B": -3, "C": -1}]


def test_partial_rankings():
    columns = {"r_A": [1, 1, 1], "r_B": [2, 3, None], "r_C": [None] * 3}
    unseen = read(columns, {"ranks": "r_{condition}"})
    assert answers(unseen) == [{"A": -1, "B": -2}, {"A": -1, "B": -3}]
    assert 'unranked = "last"' in unseen.notes[0]
    assert "1 answer" in unseen.left_out[0]
    # The second ranking skips a place, which may be C's.
    last = answers(read(columns, {"ranks": "r_{condition}", "unranked": "last"}))
    assert last == [{"A": -1, "B": -2, "C": -np.inf}, {"A": -1, "B": -3}, {"A": -1, "B": -np.inf, "C": -np.inf}]


def test_the_ratings_tell_which_unranked_options_were_seen():
    table = rated(["ABC", "BCD"], r_A=[1, None], r_B=[2, 2], r_C=[None, 1], r_D=[None, 3])
    assert answers(read(table, {"ranks": "r_{condition}"}, **RATINGS))[0] == {"A": -1, "B": -2, "C": -np.inf}


@pytest.mark.parametrize(
    ("columns", "choice", "message"),
    [
        ({**PAIRS, "q": ["Pop", "Pop", "Pup"]}, SIDES, r'row 3\): "Pup" \(1 time\) is not an option.*mean "Pop"'),
        ({**PAIRS, "q": [0, 1, 1]}, SIDES, "low favours the left"),
        ({**PAIRS, "q": [1, 2, 3]}, SIDES, "low favours the left"),
        ({**PAIRS, "q": ["left", "right", "don't know"]}, SIDES, "its `missing`"),
        ({**PAIRS, "q": [1, 2, 6]}, SIDES | {"scale": (1, 5)}, r'missing = \[6\] to the choice "c"'),
        ({**PAIRS, "q": [1, 2, 2]}, SIDES | {"scale": (1, 5), "missing": [2]}, "lies inside the scale"),
        ({"system_1": list("AB"), "system_2": list("BC"), "q": list("AA")}, SIDES, "on neither side"),
        ({"system_1": ["A"], "system_2": ["B"], "q": ["List B"]}, SIDES, "list its answers from left to right"),
        ({"system_1": ["A", None], "system_2": list("BB"), "q": [1, 2]}, SIDES, "no option on this side"),
        ({"q": ["A", "A, B"]}, {"pick": "q", "options": ["A", "B"]}, "is not an option"),
        ({"o1": list("AC"), "o2": list("BB"), "q": list("CC")}, {"pick": "q", "among": ["o1", "o2"]}, "none of the"),
        ({"q": range(300)}, {"pick": "q"}, "past the limit"),
        ({"r_A": [0], "r_B": [1]}, {"ranks": "r_{condition}"}, "not a rank from 1 to 2"),
        ({"r_A": ["best"], "r_B": [1]}, {"ranks": "r_{condition}"}, "not a rank from 1 to 2"),
        ({"r_A": [2], "r_Bb": [1]}, {"ranks": "r_{condition}", "options": ["A", "B"]}, 'Did you mean "B"'),
        ({"q": ["A;B;A"]}, {"ranks": "q"}, "already has a better rank"),
        ({"q": [1, 2]}, {"ranks": "q"}, "no `condition` column"),
        ({"q": [1]}, {"ranks": "rank_{condition}"}, "no column that fits"),
        ({"q": [1]}, {"pick": "q", "reverse": True}, "`reverse` goes with"),
        ({**PAIRS, "q": list("xxx")}, SIDES | {"labels": ["x"]}, "at least two points"),
    ],
)
def test_mistakes(columns, choice, message):
    with pytest.raises(InputError, match=message):
        read(columns, choice, scale=(1, 7))
