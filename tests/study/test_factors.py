"""Factors and stimuli in every layout, the name of the design, and who began in each group."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import run, write
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from analysis import InputError
from analysis.report.sections.data import data_section


def study(table, **keys):
    return analysis.Study.from_frame(pd.DataFrame(table), **{"participant": "id", "scale": (1, 5), **keys})


def long_table(people=12, seed=0, **within):
    """Simulated answers: a row for each person and each combination of the levels, with two groups of people."""
    table = pd.DataFrame(product(range(people), *within.values()), columns=["id", *within])
    answers = np.random.default_rng(seed).integers(1, 6, (2, len(table)))
    return table.assign(group=np.where(table["id"] % 2, "treated", "control"), t1=answers[0], t2=answers[1])


def widened(table, *within):
    wide = table.pivot(index=["id", "group"], columns=list(within), values=["t1", "t2"])
    wide.columns = map("_".join, wide.columns)
    return wide.reset_index()


def trust(suffix=""):
    return {"trust": {"items": [f"t1{suffix}", f"t2{suffix}"], "reverse": "t2"}}


@settings(max_examples=10)
@given(st.permutations(["time", "style", "stimulus"]), st.integers(0, 99))
def test_a_wide_file_gives_the_study_of_its_long_form_and_so_does_the_tidy_table(order, seed):
    table = long_table(seed=seed, time=["pre", "post"], style=["plain", "rich"], stimulus=["f1", "f2"])
    factors = ["group", *(name for name in order if name != "stimulus")]
    keys = {"condition": factors, "stimulus": "stimulus", "levels": {"time": ["pre", "post"]}}
    wide = study(widened(table, *order), condition="group", measures=trust("".join(f"_{{{n}}}" for n in order)))
    pd.testing.assert_frame_equal(wide.table, study(table, measures=trust(), **keys).table)
    both = wide.table.assign(id=wide.table["participant"].astype(int)).merge(table)
    assert len(both) == len(table)
    assert (both["trust"] == (both["t1"] + 6 - both["t2"]) / 2).all()

    again = study(wide.table, participant="participant", measures=["trust"], **keys)
    assert again.factors == wide.factors
    pd.testing.assert_frame_equal(again.table, wide.table)


BEFORE_AND_AFTER = long_table(time=["pre", "post"])
WIDE = widened(BEFORE_AND_AFTER, "time")


def test_pre_comes_before_post_but_conditions_from_columns_stay_alphabetical():
    wide = study(WIDE, condition="group", measures=trust("_{time}"))
    long = study(BEFORE_AND_AFTER, condition=["group", "time"], measures=trust())
    assert wide.conditions == ("control / pre", "control / post", "treated / pre", "treated / post")
    assert wide.factor_labels == {"group": ("control",) * 2 + ("treated",) * 2, "time": ("pre", "post") * 2}
    assert long.conditions == tuple(sorted(wide.conditions))
    assert wide.factors[1].levels == ("pre", "post")
    assert long.factors[1].levels == ("pre", "post")
    assert study(WIDE, measures=trust("_{condition}")).conditions == ("post", "pre")


def test_levels_and_conditions_order_the_factors_and_keep_stray_columns_out():
    keys = {"condition": "group", "measures": trust("_{time}")}
    table = WIDE.assign(t1_comment="fine")
    with pytest.raises(InputError, match=r'no column for "comment".*levels = \{ time'):
        study(table, **keys)
    cells = ("treated / post", "treated / pre", "control / post", "control / pre")
    for declared in ({"levels": {"group": ["treated", "control"], "time": ["post", "pre"]}}, {"conditions": cells}):
        found = study(table, **keys, **declared)
        assert found.conditions == cells
        assert [factor.levels for factor in found.factors] == [("treated", "control"), ("post", "pre")]


def test_a_header_that_can_be_cut_in_two_ways_needs_levels():
    table = {"id": [1, 2], "q_no_why_pre": [1, 2], "q_why_pre": [3, 4], "q_why_post": [5, 5]}
    keys = {"measures": {"q": "q_{style}_{time}"}}
    with pytest.raises(InputError, match="in two ways"):
        study(table, **keys)
    found = study(table, levels={"style": ["no_why", "why"]}, **keys)
    assert found.conditions == ("no_why / pre", "why / pre", "why / post")
    assert found.design == "2 (within) × 2 (within), with 1 empty cell"
    assert "The empty cell was no_why / post." in data_section(found).method


def test_braces_that_a_header_has_are_text():
    found = study({"id": [1, 2], "How was ${film}?": [1, 2]}, measures={"q": "How was ${film}?"})
    assert found.audit.layout == "long"
    assert found.factors == ()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"measures": {"a": "t1_{time}", "b": "t2_{phase}"}}, "lacks {"),
        ({"measures": {"a": "t1_{group}"}, "condition": "group"}, "Two factors would be called"),
        ({"levels": {"tme": ["pre"]}}, 'Did you mean "time"'),
        ({"levels": {"time": ["pre", "psot"]}}, 'No column has the level "psot"'),
        ({"condition": "group", "levels": {"group": ["control"]}}, 'the level "treated" of "group"'),
        ({"measures": {"a": "t1_{stimulus}"}, "stimulus": "group"}, "takes no `stimulus`"),
        ({"stimulus": "film_{page}"}, "does not fit the layout"),
    ],
)
def test_factors_that_cannot_be_meant(keys, message):
    with pytest.raises(InputError, match=message):
        study(WIDE, **{"measures": trust("_{time}"), **keys})


@pytest.mark.parametrize("paged", [("film", "film", "q", "q"), ("film_1", "film_2", "q_1", "q_2")])
def test_each_page_has_its_stimulus(paged):
    table = pd.DataFrame([[1, "x", "y", 1, 2], [2, "y", "x", 3, 4]], columns=["id", *paged])
    suffix = "_{position}" if "q_1" in paged else ""
    tidy = study(table, stimulus=f"film{suffix}", measures={"q": f"q{suffix}"}).table
    assert tidy[["stimulus", "position", "q"]].to_numpy().tolist() == [
        ["x", 1, 1],
        ["y", 2, 2],
        ["y", 1, 3],
        ["x", 2, 4],
    ]


def test_pages_may_hold_a_factor_and_be_assigned(tmp_path):
    assigned = write(tmp_path / "a.csv", "participant,position,condition\n1,1,A\n1,2,B\n")
    table = {"id": [1], "q_1_pre": [1], "q_1_post": [2], "q_2_pre": [3], "q_2_post": [4]}
    tidy = study(table, assignment=str(assigned), measures={"q": "q_{position}_{time}"}).table
    assert dict(zip(tidy["condition"], tidy["q"], strict=True)) == {
        "A / pre": 1,
        "A / post": 2,
        "B / pre": 3,
        "B / post": 4,
    }
    assert tidy["condition_level"].tolist() == list("AABB")


@pytest.mark.parametrize("blank", ["", "NA"])
def test_a_rating_without_a_stimulus_is_an_error(blank):
    with pytest.raises(InputError, match=r'column "film" \(row 2\): there are answers but no stimulus'):
        study({"id": [1, 1], "film": ["x", blank], "q": [1, 2]}, stimulus="film", measures=["q"])


def test_an_answer_about_all_of_a_conditions_stimuli_stands_beside_each():
    table = {"id": [1, 2], "q_A_x": [1, 2], "q_A_y": [2, 3], "q_B_z": [3, None], "all_A": [4, 5], "all_B": [1, 2]}
    found = study(table, measures={"q": "q_{condition}_{stimulus}", "all": "all_{condition}"})
    assert found.table["all"].tolist() == [4, 4, 1, 5, 5, 2]


def latin_square():
    table = long_table(a=["a1", "a2"])
    return table.assign(b=np.where((table["a"] == "a1") == (table["group"] == "control"), "b1", "b2"))


@pytest.mark.parametrize(
    ("table", "factors", "name"),
    [
        (long_table(a="xyz"), ["group", "a"], "2 (between) × 3 (within)"),
        (long_table(a="xyz")[1:], ["a", "group"], "3 (within) × 2 (between)"),
        (latin_square(), ["a", "b"], "2 (within) × 2 (within); each person rated 2 of the 4 conditions"),
        (
            long_table(a="xyz")[lambda table: table.index % 3 != table["id"] % 3],
            ["group", "a"],
            "2 (between) × 3 (partly within); each person rated 2 of the 6 conditions",
        ),
        (long_table(a="x"), ["group", "a"], "between subjects"),
    ],
)
def test_the_design_is_named_as_a_paper_names_it(table, factors, name):
    assert study(table, condition=factors, measures=["t1"]).design == name


@pytest.mark.parametrize(
    ("parts", "factors", "words"),
    [
        (["film"], ["a"], "2 stimuli, crossed with the conditions; each person rated all of them"),
        (
            ["film", "group"],
            ["group"],
            "4 stimuli, nested in the conditions (2 in each condition); each person rated 2",
        ),
        (["film", "a"], ["group", "a"], "4 stimuli, crossed with group and nested in a (2 in each condition)"),
        (["film", "spare"], ["a"], "3 stimuli, partly crossed with the conditions (2 in each condition)"),
    ],
)
def test_stimuli_are_described(parts, factors, words):
    table = long_table(a="xy", film="12")
    table["spare"] = table["a"].where(table["film"] == "2", "")
    table["shown"] = table[parts].astype(str).agg("".join, axis=1)
    assert study(table, condition=factors, stimulus="shown", measures=["t1"]).stimulus_design.startswith(words)


def test_in_a_mixed_design_what_was_asked_once_can_be_compared_between_people():
    table = WIDE.assign(overall=np.where(WIDE["group"] == "treated", 4, 2) + (WIDE["id"] < 6))
    mixed = study(table, condition="group", measures={"trust": "t1_{time}", "overall": "overall"})
    assert not mixed.by_condition(mixed.measures["overall"])
    between = mixed.between_cells()
    assert between.between_people
    assert between.conditions == ("control", "treated")
    assert analysis.contrasts(between).table["estimate"].tolist() == pytest.approx([-2])


def retained(found):
    return [(group.group, group.started, group.analysed) for group in found.audit.retention]


def test_retention_counts_people_who_left_or_were_left_out():
    table = WIDE.assign(check=np.where(WIDE["id"].isin([1, 3]), "red", "blue"))
    table.loc[table["id"] == 0, ["t1_pre", "t1_post"]] = np.nan
    keys = {"measures": {"t": "t1_{time}"}, "exclude": {"attention": {"check": "blue"}}}
    assert retained(study(table, condition="group", **keys)) == [("control", 6, 5), ("treated", 6, 4)]
    assert retained(study(table, **keys)) == []


def test_retention_by_assignment_and_by_the_columns_that_people_filled(tmp_path):
    assigned = write(tmp_path / "a.csv", "participant,condition\n1,A\n2,A\n3,B\n")
    found = study({"id": [1, 2, 3], "q": [1, None, 3]}, assignment=str(assigned), measures=["q"])
    assert retained(found) == [("A", 2, 1), ("B", 1, 1)]
    table = {"id": [1, 2, 3], "q_A": [1, 2, None], "q_B": [None, None, 3], "age": [17, 30, 30]}
    found = study(table, measures={"q": "q_{condition}"}, subgroup={"age": {"min": 18}})
    assert retained(found) == [("A", 2, 1), ("B", 1, 1)]


def trials():
    table = long_table(model="AB", item=range(1, 5)).drop(columns="group").rename(columns={"id": "user"})
    return table.assign(seconds=np.arange(len(table)) % 17 + 0.5, order=table.index % 8 + 20)


def test_init_asks_about_a_column_that_could_be_the_stimulus(tmp_path):
    responses = write(tmp_path / "r.csv", trials())
    with pytest.raises(InputError, match=r'like them\.\n  For example: stimulus = "item"'):
        analysis.load_study(responses)
    assert run("init", responses, "--out", tmp_path / "study.toml").status == 0
    draft = (tmp_path / "study.toml").read_text("utf-8")

    def decided(line):
        return analysis.load_study(write(tmp_path / "study.toml", draft.replace('stimulus = "DECIDE"', line)))

    declared = decided('stimulus = "item"')
    assert declared.stimulus.levels == tuple("1234")
    assert list(declared.measures) == ["t1", "t2"]
    assert '"item" could name what they rated' in " ".join(decided("").audit.notes)
    assert "could name" not in " ".join(decided("stimulus = false").audit.notes)


def test_times_and_positions_are_not_taken_for_stimuli(tmp_path):
    found = analysis.load_study(write(tmp_path / "r.csv", trials().drop(columns="item")))
    assert "could name" not in " ".join(found.audit.notes)


def test_two_sides_declared_as_factors_are_pointed_to_choices():
    table = {"id": range(4), "left": list("XYZX"), "right": list("YZXZ"), "q": [1, 2, 3, 4]}
    assert "[choices]" in " ".join(study(table, condition=["left", "right"], measures=["q"]).audit.notes)
