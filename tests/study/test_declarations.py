"""Merging, recoding, derived columns, filters and outliers, with their counts in the audit."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, SHARED, load, needs_shared, write

import analysis
from analysis import InputError
from analysis.report.sections.data import data_section

NAN = np.nan
TRIALS = """
participant,condition,type,answer,truth,pre,post,age,check
ann,0,practice,?,a,junk,1,29,blue
ann,0,main,a,A,2,5,29,
ann,0,main,b,a,0,4,29,
bob,1,practice,?,a,junk,1,30,red
bob,1,main,1.0,1,4,3,30,
bob,1,main,,b,,2,30,
"""
MAIN = '[filter]\ntype = "main"\n'


def counts(study):
    return [(out.rows, out.people, out.ratings) for out in study.audit.left_out]


def derived(folder, definition):
    """As a feature if it has categories, and else as a measure."""
    use = (
        "[[features]]\ncolumns = 'new'"
        if "of =" in definition
        else "new = { items = 'new', kind = 'number', once = false }"
    )
    study = load(folder, TRIALS, f'post = "post"\n{use}', f"{MAIN}[derive]\nnew = {definition}")
    return study.table.sort_values("post", ascending=False)["new"].tolist()


@pytest.mark.parametrize(
    ("definition", "values"),
    [
        ('{ difference = ["post", "pre"] }', [3, 4, -1, NAN]),
        ('{ sum = ["post", "pre", "age"] }', [36, 33, 37, NAN]),
        ('{ mean = ["post", "pre"], missing = 0 }', [3.5, NAN, 3.5, NAN]),
        ('{ ratio = ["post", "pre"] }', [2.5, NAN, 0.75, NAN]),
        ('{ equal = ["answer", "truth"] }', [1, 0, 1, NAN]),
        ('{ of = "age", cuts = [18, 30] }', ["18 to under 30"] * 2 + ["30 or more"] * 2),
        ('{ of = "condition", values = { 0 = "off", 1 = "on" } }', ["off", "off", "on", "on"]),
        ('{ of = "type", split = "a", part = 2 }', ["in"] * 4),
    ],
)
def test_derived_columns(tmp_path, definition, values):
    np.testing.assert_equal(derived(tmp_path, definition), values)


def test_names_for_codes_and_ranges_keep_their_order(tmp_path):
    study = load(tmp_path, TRIALS, 'post = "post"', '[recode]\ncondition = { 0 = "without", 1 = "with" }')
    assert study.conditions == ("without", "with")
    assert study.audit.steps == ('In "condition", 6 cells were recoded.',)
    keys = {"derive": {"band": {"of": "age", "cuts": 30, "names": ["young", "old"]}}, "condition": "band"}
    table = pd.DataFrame({"age": [30, 29.9], "q": [1, 2]})
    study = analysis.Study.from_frame(table, scale=(1, 5), measures=["q"], **keys)
    assert study.conditions == ("young", "old")


def test_derived_and_recoded_numbers_survive_a_decimal_comma(tmp_path):
    more = '[recode]\nb = { half = 0.5 }\n[derive]\nd = { difference = ["a", "b"] }'
    text = "participant;condition;a;b\nann;A;1,734;half\nbob;A;0,3;0,1\n"
    for keys in ("", 'decimal = ","'):
        assert load(tmp_path, text, 'd = { items = "d", kind = "number" }', more, keys).table["d"].tolist() == [
            1.234,
            0.2,
        ]


def test_words_can_be_subtracted_as_ratings_and_templates_derive_a_column_each():
    table = pd.DataFrame({"pre_A": ["Disagree"], "post_A": ["Agree"], "pre_B": ["Agree"], "post_B": ["Neutral"]})
    gain = {"gain_{condition}": {"difference": ["post_{condition}", "pre_{condition}"], "kind": "rating"}}
    measures = {"gain": {"items": "gain_{condition}", "kind": "number"}}
    assert analysis.Study.from_frame(table, scale=(1, 5), derive=gain, measures=measures).table["gain"].tolist() == [
        2,
        -1,
    ]


def test_a_filter_removes_rows_and_an_attention_check_still_sees_them(tmp_path):
    study = load(tmp_path, TRIALS, 'post = "post"', MAIN + '[exclude]\nattention = { check = "blue" }')
    assert sorted(study.table["post"]) == [4, 5]
    assert counts(study) == [(2, 0, 0), (2, 1, 0)]


def test_filters_take_bounds_exceptions_and_derived_columns(tmp_path):
    more = '[derive]\ngain = { difference = ["post", "pre"] }\n[filter]\ngain.min = 0\ntype.none_of = "practice"'
    study = load(tmp_path, TRIALS, 'post = "post"', more)
    assert counts(study) == [(2, 0, 0), (2, 1, 0)]


def test_a_value_that_misses_a_filter_by_its_punctuation_is_pointed_out(tmp_path):
    study = load(tmp_path, TRIALS.replace("main,b", "main.,b"), 'post = "post"', MAIN)
    assert 'In 1 row, "type" differs from a value in [filter]' in study.audit.notes[0]


def test_a_filter_names_only_values_that_five_people_share():
    table = pd.DataFrame({"id": [f"who{n}" for n in range(8)], "type": ["main"] * 7 + ["other"], "q": 3})
    rules = {"type": "main", "id": {"none_of": "who1"}}
    study = analysis.Study.from_frame(table, participant="id", scale=(1, 5), measures=["q"], filter=rules)
    assert "(type: main)" in data_section(study).method
    assert "who1" not in data_section(study).method


@pytest.mark.parametrize(
    ("more", "keys", "message"),
    [
        ('[subgroup]\ntype = "main"', "", r"whole people.*\[filter\]"),
        ('[filter]\ntype = "mian"', "", 'no row has "mian"'),
        ('[filter]\ntyp = "main"', "", 'Did you mean "type"'),
        ("[filter]\npre.min = 1", "", "needs numbers"),
        ('[recode]\ntype = { test = "x" }', "", "holds none of them"),
        ('[derive]\nage = { sum = ["post"] }', "", "already has a column"),
        ('[derive]\nd = { difference = ["post"] }', "", "name two columns"),
        ('[derive]\nd = { of = "age", cuts = [30], names = ["young"] }', "", "make 2 ranges"),
        ('[derive]\nd = { of = "age", values = { 29 = "young" } }', "", '"30" .* has no new value'),
        ('[derive]\nd = { sum = ["post", "age"] }', "missing = [30]", r"missing = \[\] if it is a real value"),
        ('[[outliers]]\nof = "post"\nsds = 2\nwithin = "condition"', "", "makes equal conditions look different"),
        ('[[outliers]]\nof = "post"', "", "give min or max"),
    ],
)
def test_declarations_that_cannot_be_meant(tmp_path, more, keys, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, TRIALS, 'post = "post"', more, keys)


def test_a_merge_adds_columns_and_no_row(tmp_path):
    write(tmp_path / "survey.csv", "who;ease;age\nANN;4,5;1\ncyd;2;1\n")
    study = load(tmp_path, TRIALS, 'post = "post"\nease = "ease"', '[[merge]]\nfile = "survey.csv"\nkey = "who"')
    assert len(study.table) == 6
    np.testing.assert_array_equal(study.measures["ease"].values, [4.5, NAN])
    for part in ("3 rows had no match", "1 row of that file matched no response", 'is used: "age"'):
        assert part in study.audit.steps[0]
    assert [source.name for source in study.audit.sources] == ["responses.csv", "survey.csv"]


@pytest.mark.parametrize(
    ("survey", "columns", "message"),
    [
        ("ann,4,1\nann,5,1", "'ease'", "this key came before"),
        ("zed,4,1", "'ease'", "no row matches"),
        ("ann,4,1", "['ease', 'age']", 'already has a column "age"'),
        ("ann,4,1\nbob,9,1", "{ ease = 'ease', years = 'age' }", r'survey.csv, column "ease" \(row 3\): "9" \(1 time'),
    ],
)
def test_a_merge_that_fails_names_the_other_file(tmp_path, survey, columns, message):
    write(tmp_path / "survey.csv", f"participant,ease,age\n{survey}\n")
    with pytest.raises(InputError, match=message):
        load(tmp_path, TRIALS, 'ease = "ease"', f'[[merge]]\nfile = "survey.csv"\ncolumns = {columns}')


# Mean 19.75 and SD 17.02; median 13.5 and MAD 2.5; quartiles 11.75 and 17.25.
TIMES = pd.DataFrame({"id": np.arange(8) // 4, "film": list("abcd") * 2, "t": [10, 11, 12, 21, 13, 14, 16, 61]})


def timed(layout, **keys):
    if layout == "wide":
        table = TIMES.pivot(index="id", columns="film", values="t").add_prefix("t_")
        item = "t_{stimulus}"
    else:
        table = TIMES
        item = "t"
        keys = {"stimulus": "film", **keys}
    return analysis.Study.from_frame(
        table, participant="id", measures={"t": {"items": item, "kind": "duration"}}, **keys
    )


@pytest.mark.parametrize("layout", ["long", "wide"])
@pytest.mark.parametrize(
    ("rule", "removed"),
    [
        ({"min": 11, "max": 21}, {10, 61}),
        ({"sds": 2.4}, {61}),
        ({"sds": 2.5}, set()),
        ({"mads": 2}, {21, 61}),  # up to 13.5 + 2 * 1.4826 * 2.5 = 20.9
        ({"mads": 2.1}, {61}),
        ({"iqrs": 0.6}, {21, 61}),  # up to 17.25 + 0.6 * 5.5 = 20.55
        ({"iqrs": 0.7}, {61}),
        ({"max": 60, "sds": 1.9}, {21, 61}),  # without 61, the mean is 13.86 and the SD 3.72
        ({"mads": 3, "within": "person"}, {21, 61}),
        ({"max": 20, "drop": "people"}, {13, 14, 16, 61}),
    ],
)
def test_outliers(layout, rule, removed):
    study = timed(layout, outliers={"of": "t", **rule})
    assert set(TIMES["t"]) - set(study.table["t"]) == removed
    people = int("drop" in rule)
    if layout == "long":
        assert counts(study) == [(len(removed), people, 0)]
    else:  # a wide row is a person, so it goes only when they do
        assert counts(study) == [(people, people, len(removed))]


def test_a_filter_removes_trials_from_a_wide_row():
    study = timed("wide", filter={"stimulus": {"none_of": "a"}, "t_{stimulus}": {"max": 14}})
    assert sorted(study.table["t"]) == [11, 12, 14]
    assert data_section(study).data["audit"]["ratings"].tolist()[1:] == [2, 3, 3]


def test_an_answer_asked_once_outlives_the_outlying_trial_beside_it():
    table = TIMES.assign(q=[NAN, NAN, NAN, 2, NAN, NAN, NAN, 5])
    keys = {"measures": {"t": {"items": "t", "kind": "duration"}, "q": "q"}, "outliers": {"of": "t", "max": 20}}
    study = analysis.Study.from_frame(table, participant="id", scale=(1, 5), **keys)
    assert study.measures["q"].values.tolist() == [2, 5]


@pytest.mark.parametrize(("kind", "message"), [("count", "their spread is 0"), ("binary", 'drop = "people"')])
def test_a_rule_that_would_remove_every_event_is_refused(kind, message):
    keys = {"measures": {"m": {"items": "m", "kind": kind}}, "outliers": {"of": "m", "mads": 3}}
    with pytest.raises(InputError, match=message):
        analysis.Study.from_frame(pd.DataFrame({"m": [0, 0, 0, 1]}), **keys)


def real_study(folder, name, study_file):
    for path in [*(SHARED / "data" / "studies" / name).glob("*.csv"), study_file]:
        shutil.copyfile(path, folder / path.name)
    return analysis.load_study(folder / study_file.name)


@needs_shared
def test_halie_question_gives_its_means(tmp_path):
    study = real_study(tmp_path, "halie-question", ROOT / "data" / "raw" / "halie-question" / "study.toml")
    means = study.table.groupby("condition")[["correct", "queries", "time"]].mean().T
    expected = [[0.485, 0.535, 0.686, 0.553], [2.220, 2.276, 1.639, 1.829], [1.766, 1.623, 1.273, 1.508]]
    np.testing.assert_allclose(means, expected, atol=5e-4)


@needs_shared
@pytest.mark.parametrize("name", ["people.toml", "trials.toml"])
def test_reliance_gives_the_robust_tests_of_r(tmp_path, name):
    study = real_study(tmp_path, "reliance", ROOT / "tests" / "studies" / "reliance" / name)
    f = analysis.contrasts(study).effects.groupby("measure")["f"].agg(list)
    np.testing.assert_allclose(
        [f["trust"], f["switching"]], [[15.065, 7.086, 1.172], [11.266, 0.707, 4.713]], atol=1e-3
    )
