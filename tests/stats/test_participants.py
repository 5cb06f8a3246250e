"""The table of participants, and the checks of the randomisation and of drop-out."""

import numpy as np
import pandas as pd
import pytest
from helpers import EXACT, assert_matches
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_r import R, expected

import analysis
from analysis import InputError, Study, Unsupported
from analysis.report.document import Paragraph, plain
from analysis.report.sections.participants import participants_section

PEOPLE = pd.read_csv(R / "data" / "simulated-people.csv")


def study_of(table, **keys):
    features = [name for name in table if name not in ("id", "group", "y", "time", "check")]
    usual = {"participant": "id", "condition": "group", "scale": (1, 5), "measures": ["y"], "features": features}
    return Study.from_frame(table, **usual | keys)


def two_groups(people=60, **features):
    return pd.DataFrame({"id": range(people), "group": np.resize(["A", "B"], people), "y": 3, **features})


def text(result):
    blocks = participants_section(result, {}).blocks
    return plain(" ".join(block.text for block in blocks if isinstance(block, Paragraph)))


def test_the_table_by_hand():
    table = two_groups(12, age=[20, 30, 22, 30, 24, 30, 26, 30, 28, 30, None, 36], hand=list("llllllrlrrrr"))
    result = analysis.participants(study_of(table))
    assert list(result.table) == ["variable", "level", "condition", "n", "share", "mean", "sd"]
    rows = result.table.set_index(["variable", "level", "condition"]).sort_index()
    assert rows.loc[("age", "", "A"), ["n", "mean", "sd"]].tolist() == pytest.approx([5, 24, np.sqrt(10)])
    assert rows.loc[("age", "", "all"), ["n", "mean"]].tolist() == pytest.approx([11, 306 / 11])
    assert rows.loc[("hand", "l"), "n"].to_dict() == {"A": 3, "B": 4, "all": 7}
    assert rows.loc[("hand", "l"), "share"].tolist() == pytest.approx([3 / 6, 4 / 6, 7 / 12])
    assert result.plot().axes


@pytest.mark.parametrize("groups", ["ABC", "AB"])
def test_the_checks_agree_with_r(groups):
    balance = analysis.participants(study_of(PEOPLE[PEOPLE["group"].isin(list(groups))])).balance
    theirs = expected("balance", groups=groups)
    simulated = theirs["variable"] == "region"
    assert_matches(balance, theirs, ["variable"], statistic=EXACT, std_difference=EXACT, p=(0.015, 0))
    assert_matches(balance, theirs[~simulated], ["variable"], p=EXACT)
    assert balance["p_holm"].min() == pytest.approx(min(3 * balance["p"].min(), 1))
    assert balance["test"].iloc[-1] == "Monte Carlo chi-square"


def test_a_difference_is_claimed_only_after_holms_correction():
    table = two_groups(hand="", age=np.arange(60) // 2)
    table.loc[table["group"] == "A", "hand"] = ["l"] * 20 + ["r"] * 10
    table.loc[table["group"] == "B", "hand"] = ["l"] * 11 + ["r"] * 19
    assert "The groups differed in hand" in text(analysis.participants(study_of(table), variables=["hand"]))
    assert "no evidence that the groups differed in hand or age" in text(analysis.participants(study_of(table)))


def test_a_mixed_design_counts_people_in_their_groups():
    table = pd.concat([PEOPLE.assign(time=time) for time in ("pre", "post")])
    result = analysis.participants(study_of(table, condition=["time", "group"]))
    assert result.sizes == {"all": 90, **PEOPLE["group"].value_counts()}
    within = analysis.participants(study_of(table, condition="time"))
    assert set(within.table["condition"]) == {"all"}
    assert within.balance.empty
    assert within.retention.empty


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 12), min_size=1, max_size=6))
def test_no_rare_category_is_named(holders):
    kind = np.repeat([f"kind{i}" for i in range(len(holders))], holders)
    table = two_groups(len(kind), kind=kind)
    try:
        result = analysis.participants(study_of(table))
    except Unsupported as reason:
        assert "single out" in str(reason)
        return
    overall = result.table[result.table["condition"] == "all"]
    assert overall["n"].sum() == len(kind)
    assert sorted(overall["n"][overall["level"] != "rarer categories"]) == sorted(n for n in holders if n >= 5)
    for i in np.flatnonzero(np.array(holders) < 5):
        assert f"kind{i}" not in result.table.to_csv() + text(result)


def test_what_would_single_people_out_is_hidden():
    table = two_groups(
        age=np.arange(60) % 7,
        pregnant=["yes"] * 2 + ["no"] * 58,
        blind=[1] + [0] * 59,
        worker_id=np.arange(60) * 977,
        serial=np.arange(60) + 100,
        town=[f"town{i % 30}" for i in range(60)],
    )
    result = analysis.participants(study_of(table))
    assert set(result.table["variable"]) == {"age"}
    assert '"worker_id", "serial", "town"' in result.left_out[0]
    assert '"pregnant", "blind"' in result.left_out[1]


def test_a_tiny_group_is_not_described():
    table = two_groups(age=np.arange(60) % 7)
    table.loc[:2, "group"] = "C"
    result = analysis.participants(study_of(table))
    assert list(result.table["condition"]) == ["all", "A", "B"]
    assert '"C"' in result.left_out[0]


def test_drop_out():
    table = two_groups(20, check=["no", "yes"] * 5 + ["yes"] * 10)
    result = analysis.participants(study_of(table, exclude={"attention": {"check": "yes"}}))
    assert result.retention.to_numpy().tolist() == [["A", 10, 5, 0, 5, 0.5], ["B", 10, 10, 0, 0, 0]]
    # All five of those lost are in one group of ten: 2 C(10, 5) / C(20, 5).
    assert result.dropout["p"][0] == pytest.approx(2 * 252 / 15504)
    assert "That share differed between the groups (0% to 50%" in text(result)


def test_declared_variables():
    assert set(analysis.participants(study_of(PEOPLE, participants={"variables": "age"})).table["variable"]) == {"age"}
    with pytest.raises(InputError, match='Did you mean "age"'):
        analysis.participants(study_of(PEOPLE, participants={"variables": "aeg"}))
    changing = pd.concat([PEOPLE, PEOPLE.assign(age=1, y=1)])
    with pytest.raises(InputError, match="does not describe people"):
        analysis.participants(study_of(changing), variables=["age"])


def test_missing_the_second_session_is_drop_out():
    group = np.repeat(["control", "treated"], 20)
    table = pd.DataFrame({"group": group, "y_pre": 1 + np.arange(40) % 5, "y_post": 1.0 + np.arange(40) % 4})
    table.loc[28:, "y_post"] = np.nan
    result = analysis.participants(Study.from_frame(table, condition="group", scale=(1, 5), measures={"y": "y_{time}"}))
    assert result.retention[["analysed", "incomplete", "lost"]].to_numpy().tolist() == [[20, 0, 0], [20, 12, 12]]
    assert result.dropout["p"][0] < 0.001
    assert "That includes 12 who lack some of their conditions" in text(result)
