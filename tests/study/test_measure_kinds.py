"""Reading measures that are no ratings."""

import numpy as np
import pandas as pd
import pytest
from helpers import load

import analysis
from analysis import InputError
from analysis.report.sections.data import data_section

NAN = np.nan
RATINGS = {"scale": (1, 5), "missing": [-1, 0, 99, "skipped"], "labels": {"yes": 5, "1": 2}}


def read(cells, **measure):
    table = pd.DataFrame({"id": range(len(cells)), "m": cells, "q": 3})
    return analysis.Study.from_frame(
        table, participant="id", measures={"m": {"items": "m", **measure}, "q": "q"}, **RATINGS
    )


@pytest.mark.parametrize(
    ("cells", "measure", "values"),
    [
        (["0", "1.0", "TRUE", "false", "Yes", "2 - No", "NA", "99"], {"kind": "binary"}, [0, 1, 1, 0, 1, 0, NAN, NAN]),
        ([True, False], {"kind": "binary", "reverse": True}, [0, 1]),
        (["Right", "wrong"], {"kind": "binary", "labels": ["wrong", "right"]}, [1, 0]),
        ([1, 2], {"kind": "binary", "labels": [2, 1]}, [1, 0]),
        (["0", "1", "99", "-1", "skipped", "3.0"], {"kind": "count"}, [0, 1, 99, NAN, NAN, 3]),
        (["none", "5+", "99"], {"kind": "count", "labels": {"none": 0, "5+": 5}, "missing": 99}, [0, 5, NAN]),
        (["0", "1:02:03", "4.5", "-1"], {"kind": "duration"}, [0, 3723, 4.5, NAN]),
        (["-1", "2,5", "1e6", "n/a"], {"kind": "number"}, [-1, 2.5, 1e6, NAN]),
        ([10, 70], {"kind": "number", "scale": [0, 100], "reverse": True}, [90, 30]),
    ],
)
def test_values(cells, measure, values):
    found = read(cells, **measure).measures["m"]
    np.testing.assert_array_equal(found.values, values)
    assert (found.scale is None) == (measure["kind"] != "binary")


@pytest.mark.parametrize(
    ("cells", "measure", "message"),
    [
        ([1, 2], {"kind": "binary"}, r'"2" \(1 time\) is none of 0 and 1.*labels'),
        ([1], {"kind": "binary", "scale": [1, 2]}, "takes no scale"),
        ([1], {"kind": "binary", "missing": 0}, "cannot be missing codes"),
        ([1], {"kind": "binary", "labels": {"yes": 2}}, "must be 0 or 1"),
        ([1], {"kind": "binary", "items": ["m", "q"]}, r"\[derive\]"),
        ([1.5, -2], {"kind": "count"}, '"1.5".*"-2".*is not a whole number of 0 or more'),
        (["None", "2"], {"kind": "count"}, "may mean 0 or no answer"),
        ([1], {"kind": "count", "reverse": True}, 'better = "lower"'),
        ([-3], {"kind": "duration"}, "not a duration of 0 or more"),
        (["1:30"], {"kind": "duration"}, "not a duration"),
        (["0:01:30"], {"kind": "duration", "unit": "min"}, "read as seconds"),
        (["many"], {"kind": "number"}, "is not a number"),
        ([101], {"kind": "number", "scale": [0, 100]}, "from 0 to 100"),
        ([42], {}, "`kind`"),
    ],
)
def test_values_that_do_not_fit_the_kind(cells, measure, message):
    with pytest.raises(InputError, match=message):
        read(cells, **measure)


def test_a_missing_code_that_could_be_a_real_value_is_kept_and_pointed_out():
    assert 'in "m" it counts as a value' in " ".join(read([99, 3], kind="count").audit.notes)
    assert "counts as a value" not in " ".join(read([99, 3], kind="count", missing=[]).audit.notes)


def test_decimal_commas(tmp_path):
    study = load(tmp_path, "participant;condition;t\na;A;1,5\nb;A;1.200,25\n", 't = { items = "t", kind = "duration" }')
    assert study.table["t"].tolist() == [1.5, 1200.25]


def trials(per_person, **measure):
    table = pd.DataFrame({"id": np.arange(120) // 4, "system": list("AABB") * 30, "q": np.arange(120) % 5 + 1})
    measures = {"q": "q", "m": {"items": "m", "kind": "binary", **measure}}
    keys = {"participant": "id", "condition": "system", "scale": (1, 5), "measures": measures}
    return analysis.Study.from_frame(table.assign(m=np.repeat(per_person, 4)), **keys)


def test_trials_that_agree_by_chance_were_not_asked_once():
    assert not trials([0] * 30).measures["m"].per_person
    assert not trials([1] * 30, kind="count").measures["m"].per_person
    assert trials([0, 1] * 15).measures["m"].per_person  # by chance: (2 / 2**4) ** 30


def test_once_can_be_declared():
    assert trials([0] * 30, once=True).measures["m"].per_person
    assert not trials([0, 1] * 15, once=False).measures["m"].per_person


def test_only_ratings_can_be_straight_lined_and_a_copied_one_counts_once():
    table = pd.DataFrame({"id": np.arange(50) // 5, "clicks": [1] * 5 + list(range(45)), "q": np.arange(50) // 25 + 1})
    measures = {"q": "q", "clicks": {"items": "clicks", "kind": "count"}}
    keys = {"participant": "id", "scale": (1, 5), "exclude": {"straight_lining": True}}
    assert len(analysis.Study.from_frame(table, measures=measures, **keys).participants) == 10


def test_the_table_of_variables_has_kind_unit_and_direction():
    row = data_section(read(["0:00:05"], kind="duration", better="lower")).data["variables"].iloc[0]
    assert row[["type", "measured_in", "better"]].tolist() == ["duration", "s", "lower"]
    row = data_section(read([4], reverse=True)).data["variables"].iloc[0]
    assert row["scoring"] == "1 to 5, reversed: a high score means a low answer"
