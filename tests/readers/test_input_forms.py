"""Files as people save and type them give the same study, or a message that names the cause."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from helpers import frame, load, study_file, study_of, write

import analysis
from analysis import InputError
from analysis.readers.files import read_table

CLEAN = """
participant,condition,trust,minutes
ann,Rézumé,4,1.5
ann,Pop,2,2.25
bob,Rézumé,5,3
bob,Pop,,10.75
cyd,Pop,1,4
"""
FEATURES = '[[features]]\ncolumns = ["minutes"]'
TIDY = pd.DataFrame(
    {
        "participant": ["ann", "ann", "bob", "cyd"],
        "condition": ["Pop", "Rézumé", "Rézumé", "Pop"],
        "trust": [2.0, 4, 5, 1],
        "minutes": [2.25, 1.5, 3, 4],
    }
)
ROWS = CLEAN.strip().split("\n")
AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def assert_tidy(study):
    pd.testing.assert_frame_equal(study.table, TIDY, check_dtype=False)


def answers(folder, cells, measures='trust = "trust"', keys=""):
    table = pd.DataFrame({"participant": range(len(cells)), "condition": "A", "trust": cells})
    return load(folder, table, measures, keys=keys).table["trust"].tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("separator", "name"), [(",", "r.csv"), (";", "r.csv"), ("\t", "r.tsv"), ("\t", "r.txt")])
def test_text_formats(tmp_path, encoding, newline, separator, name):
    text = newline.join(ROWS).replace(",", separator)
    if separator == ";":  # as Excel saves it where decimals have a comma
        text = text.replace(".", ",")
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert_tidy(load(tmp_path, file=name, more=FEATURES))


@pytest.mark.parametrize("name", ["r.xlsx", "r.sav", "r.parquet"])
def test_binary_formats(tmp_path, name):
    table = pd.read_csv(write(tmp_path / "r.csv", CLEAN))
    path = tmp_path / name
    if path.suffix == ".xlsx":
        table.to_excel(path, index=False)
    elif path.suffix == ".parquet":
        table.to_parquet(path)
    else:
        pyreadstat.write_sav(table, path)
    assert_tidy(load(tmp_path, file=name, more=FEATURES))


@pytest.mark.parametrize(
    "rows",
    [
        ["Survey results", *ROWS],
        ["Survey results,,,", "Exported 2026-01-05,,,", ",,,", *ROWS],
        ["", ROWS[0], "", *ROWS[1:3], ",,,", *ROWS[3:], "", ",,,"],
        [ROWS[0].upper(), *ROWS[1:]],
        [" , ".join(row.split(",")) + " " for row in ROWS],
        [row.replace("trust", "\u00a0Trust").replace("Pop", "Pop\u00a0") for row in ROWS],
        [*ROWS[:-1], ROWS[-1].replace("Pop", "POP")],
        [ROWS[0], *ROWS[:0:-1]],
        [*ROWS[:3], *ROWS[:1], *ROWS[3:]],
        [*ROWS[:4], *ROWS[5:]],
        ["sep=,", *ROWS],
    ],
    ids=[
        "title",
        "titles",
        "empty-rows",
        "case",
        "padding",
        "nbsp",
        "cell-case",
        "order",
        "pasted-header",
        "absent-row",
        "sep-line",
    ],
)
def test_untidy_files(tmp_path, rows):
    assert_tidy(load(tmp_path, "\n".join(rows), more=FEATURES))


def test_a_workbook_with_a_title_and_a_second_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "r.xlsx") as book:
        pd.DataFrame({"read me": ["notes"], "by": ["us"]}).to_excel(book, sheet_name="About", index=False)
        pd.DataFrame([["Results"]]).to_excel(book, sheet_name="Data", index=False, header=False)
        pd.read_csv(write(tmp_path / "r.csv", CLEAN)).to_excel(book, sheet_name="Data", index=False, startrow=2)
    assert_tidy(load(tmp_path, file="r.xlsx", more=FEATURES))
    with pytest.raises(InputError, match=r'no sheet "Date"\. Did you mean "Data"'):
        load(tmp_path, file="r.xlsx", keys='sheet = "Date"')


def test_batches_are_joined_by_column_name(tmp_path):
    table = pd.read_csv(write(tmp_path / "r.csv", CLEAN))
    write(tmp_path / "1.csv", table[:2])
    table.iloc[2:, ::-1].to_excel(tmp_path / "2.xlsx", index=False)
    path = study_file(tmp_path, more=FEATURES)
    write(path, path.read_text().replace('"responses.csv"', '["1.csv", "2.xlsx"]'))
    assert_tidy(analysis.load_study(path))
    write(tmp_path / "1.csv", table[:2].drop(columns="trust"))
    with pytest.raises(InputError, match=r'1\.csv lacks a column "trust"'):
        analysis.load_study(path)


QUALTRICS = """
StartDate,Status,Progress,Finished,ResponseId,participant,condition,Q1
Start Date,Response Type,Progress,Finished,Response ID,Your code,Shown,I trust it
"{""ImportId"":""startDate""}","{""ImportId"":""status""}",a,b,c,d,e,"{""ImportId"":""QID1""}"
2026-01-01 10:00:00,Survey Preview,100,True,R_0,test,A,1
2026-01-01 11:00:00,IP Address,100,True,R_1,ann,A,4
2026-01-01 12:00:00,IP Address,40,False,R_2,bob,A,5
"""


@pytest.mark.parametrize("column", ["Q1", "I trust it"])
def test_qualtrics_previews_are_left_out_and_counted(tmp_path, column):
    study = load(tmp_path, QUALTRICS, f'trust = "{column}"')
    assert study.table["trust"].tolist() == [4, 5]
    assert [(out.rule, out.rows) for out in study.audit.left_out] == [("preview or test response", 1)]
    assert load(tmp_path, QUALTRICS, 'trust = "Q1"', keys="keep_previews = true").table["trust"].tolist() == [4, 5, 1]


def test_legacy_qualtrics_has_two_header_rows(tmp_path):
    text = "V1,V2,V7,V10,participant,condition,Q1\nResponseID,ResponseSet,Status,Finished,Code,Shown,I trust it\n"
    study = load(tmp_path, text + "R_1,Default,0,1,ann,A,4\nR_2,Default,0,1,bob,A,2\n", 'trust = "Q1"')
    assert study.audit.rows_read == 2
    assert study.table["trust"].tolist() == [4, 2]


def test_surveymonkey_items_belong_to_their_question(tmp_path):
    text = """
    Respondent ID,participant,condition,Rate the list,,Rate the site,
    ,Open-Ended Response,Response,Trust,Fun,Trust,Fun
    101,ann,A,1,2,3,4
    """
    study = load(tmp_path, text, 'list = "Rate the list [Fun]"\nsite = "Rate the site [Trust]"')
    assert study.table[["list", "site"]].to_numpy().tolist() == [[2, 3]]


PAGES = (
    "Timestamp,participant,Trust?,Trust?\n1/13/2026 9:00:00,ann,Agree,Disagree\n1/14/2026 9:00:00,bob,Neutral,Agree\n"
)


def test_google_forms_pages_are_told_apart_by_position(tmp_path):
    write(tmp_path / "who.csv", "participant,position,condition\nbob,2,A\nbob,1,B\nANN,1,A\nann,2,B\nzed,1,A\n")
    path = study_file(tmp_path, PAGES, 'trust = "Trust?"', '[assignment]\nfile = "who.csv"')
    table = analysis.load_study(write(path, path.read_text().replace('condition = "condition"', ""))).table
    assert table.to_numpy().tolist() == [["ann", "A", 1, 4], ["ann", "B", 2, 2], ["bob", "A", 2, 4], ["bob", "B", 1, 3]]
    write(tmp_path / "who.csv", "participant,position,condition\nann,1,A\nann,2,B\nbob,1,B\n")
    with pytest.raises(InputError, match=r"row 3.*does not say what this person saw"):
        analysis.load_study(path)


def test_a_repeated_name_needs_its_number(tmp_path):
    text = "participant,condition,trust,trust\nann,A,1,5\n"
    assert load(tmp_path, text, 'trust = "trust#2"').table["trust"].tolist() == [5]
    with pytest.raises(InputError, match=r'2 columns called "trust".*"trust#2"'):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("header", "tool"),
    [
        ("ID,Start time,Completion time,Total points", "Microsoft Forms"),
        ("Response ID,Date submitted,Last page,Seed", "LimeSurvey"),
    ],
)
def test_a_tools_own_columns_are_never_items(tmp_path, header, tool):
    rows = "".join(f"{n},{n},{n},{n},{6 - n}\n" for n in range(1, 6))
    study = analysis.load_study(write(tmp_path / "r.csv", f"{header},trust\n{rows}"))
    assert list(study.measures) == ["trust"]
    assert tool in study.audit.sources[0].form


@pytest.mark.parametrize(
    ("cells", "points"),
    [
        (AGREE[::-1], [5, 4, 3, 2, 1]),
        (["strongly  AGREE", "Neither agree nor disagree", " agree"], [5, 3, 4]),
        (["4 - Agree", "5 (very)", "1 = not at all", "Disagree (2)", "3"], [4, 5, 1, 2, 3]),
        (["Not at all", "2", "3", "4", "Very much"], [1, 2, 3, 4, 5]),
        (["Very dissatisfied", "Dissatisfied", "Satisfied", "Very satisfied"], [1, 2, 4, 5]),
        (["Never", "Rarely", "Sometimes", "Often", "Always"], [1, 2, 3, 4, 5]),
        (["None", "A little", "Some", "A lot", "A great deal"], [1, 2, 3, 4, 5]),
        (["Not at all important", "Slightly important", "Very important", "Extremely important"], [1, 2, 4, 5]),
    ],
)
def test_words_are_scored_in_scale_order(tmp_path, cells, points):
    assert answers(tmp_path, cells) == points


def test_a_measure_may_have_its_own_scale_and_labels(tmp_path):
    cells = ["Strongly disagree", "Somewhat disagree", "Agree", "Strongly agree"]
    assert answers(tmp_path, cells, 'trust = { items = "trust", scale = [1, 7] }') == [1, 3, 6, 7]
    assert answers(tmp_path, ["Meh", "Agree"], keys="labels = { Meh = 3 }") == [3, 4]
    assert answers(tmp_path, ["c", "a"], keys='labels = ["a", "b", "c", "d", "e"]') == [3, 1]


@pytest.mark.parametrize(("cell", "remedy"), [("Agre", "labels"), ("-1", r"missing = \[-1\]"), ("99", "missing")])
def test_an_answer_that_fits_nothing_is_an_error(tmp_path, cell, remedy):
    with pytest.raises(InputError, match=rf'responses\.csv, column "trust" .*"{cell}" \(2 times\).*{remedy}'):
        answers(tmp_path, ["Agree", cell, "Disagree", cell])


def test_missing_codes(tmp_path):
    assert answers(tmp_path, ["3", "-1", "N/A", "-1.0", "5"], keys='missing = [-1, "N/A"]') == [3, 5]
    with pytest.raises(InputError, match="-1 lies inside the scale"):
        answers(tmp_path, [1], 'trust = { items = "trust", scale = [-3, 3] }', "missing = [-1]")


def test_identifiers_and_names_are_kept_as_typed(tmp_path):
    study = load(tmp_path, "participant,condition,trust\nNA,None,1\n007,None,2\n7,None,3\n")
    assert dict(study.table[["participant", "trust"]].to_numpy()) == {"NA": 1, "007": 2, "7": 3}
    assert study.conditions == ("None",)


def test_spss_labels_and_declared_missing_codes(tmp_path):
    table = pd.DataFrame({"participant": list("abcd"), "condition": [1.0] * 4, "trust": [1.0, 2, 3, 99]})
    labels = {"condition": {1: "Popular"}, "trust": {1: "Low", 99: "Refused"}}
    pyreadstat.write_sav(table, tmp_path / "r.sav", variable_value_labels=labels, missing_ranges={"trust": [99]})
    (row,) = analysis.descriptives(load(tmp_path, file="r.sav")).table.itertuples()
    assert row.condition == "Popular"
    assert row.mean == 2
    assert row.n == 3
    declared = load(tmp_path, file="r.sav", keys="labels = { Low = 5 }")
    assert declared.table["trust"].tolist() == [5, 2, 3]


def test_reversal_uses_the_declared_scale_once(tmp_path):
    assert answers(tmp_path, [3, 4, 5], 'trust = { items = ["trust"], reverse = ["trust"] }') == [3, 2, 1]
    table = frame()
    turned = study_of(
        table.assign(trust=6 - table["trust"]),
        measures={"trust": {"items": "trust", "reverse": True}, "novelty": "novelty"},
    )
    straight = study_of(table, measures=["trust", "novelty"])
    for method in (analysis.descriptives, analysis.contrasts, analysis.correlations, analysis.paths, analysis.impact):
        pd.testing.assert_frame_equal(method(turned).table, method(straight).table)


def test_a_gap_in_an_unused_column_costs_no_row():
    table = frame()
    gappy = study_of(table.assign(novelty=table["novelty"].mask(table.index % 2 == 0)))
    assert analysis.contrasts(gappy).omnibus["n"].tolist() == [180, 90, 180]
    assert analysis.paths(gappy, "satisfaction ~ trust", missing="listwise").fit["value"][0] == 180


def test_a_category_that_nobody_chose():
    table = frame()
    study = study_of(table.assign(trust=table["trust"].replace(2, 1)))
    shown = analysis.descriptives(study).distributions.query("measure == 'trust' and answer == 2")
    assert shown["count"].tolist() == [0, 0, 0]
    assert np.isfinite(analysis.ordinal(study).table["se"]).all()


def test_repeats_are_kept_and_duplicates_pointed_out(tmp_path):
    others = "".join(f"p{n},A,2\np{n},B,3\n" for n in range(8))
    study = load(tmp_path, "participant,condition,trust\nann,A,4\nann,A,4\nbob,A,1\nbob,A,2\nbob,B,2\n" + others)
    assert len(study.table) == 21
    assert "2 ratings repeated a condition" in study.audit.notes[0]
    assert study.audit.notes[0].endswith("Of them, 1 had exactly the same answers again.")


def test_a_constant_item_is_said_in_words_and_the_rest_stands():
    study = study_of(frame().assign(novelty=3))
    assert any('"novelty" is the same' in note for note in study.audit.notes)
    for method in (analysis.contrasts, analysis.ordinal, analysis.correlations, analysis.quadratic):
        pd.testing.assert_frame_equal(method(study).table, method(study_of(frame().drop(columns="novelty"))).table)


def test_a_formula_error_in_a_workbook_is_no_gap(tmp_path):
    with pd.ExcelWriter(tmp_path / "r.xlsx", engine="openpyxl") as book:
        pd.DataFrame({"participant": [1, 2], "condition": "A", "trust": [3, "#REF!"]}).to_excel(book, index=False)
    with pytest.raises(InputError, match="#REF!"):
        load(tmp_path, file="r.xlsx")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (ROWS[0], "no rows"),
        (f"{ROWS[0]}\nann,Pop,4,1\nbob,Top, five,3,1\n", "row 3 has more cells"),
        (f'{ROWS[0]}\nann,Pop,4,1\n"bob,Pop,3,1\n', "quotation mark"),
        (f"{ROWS[0]}\nann,Pop,4,1\n,Pop,3,1\n", r"row 3\): there are answers but no participant"),
        (f"{ROWS[0]}\nann,Pop,4,1\nbob,,3,1\n", "no condition"),
        (f"{ROWS[0]}\nann,Pop,4,1\nTotal,,4,1\n", "sums up the others"),
        ("participant;condition;trust;minutes\nann;Pop;4;1.234\n", 'decimal = ","'),
        (f"{ROWS[0]}\nann,Pop,4,1\nbob,Pop,4,2\ncyd,Pop,4,ten\n", r'"ten" \(1 time\) is not a number'),
    ],
)
def test_a_broken_or_ambiguous_file_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, text, more=FEATURES)


@pytest.mark.parametrize("name", ["r.xlsx", "r.sav", "r.parquet", "r.csv"])
def test_a_damaged_file(tmp_path, name):
    (tmp_path / name).write_bytes(bytes(range(256)) * 9)
    with pytest.raises(InputError, match=name):
        load(tmp_path, file=name)


def test_another_encoding_can_be_named(tmp_path):
    write(tmp_path / "responses.csv", "participant,condition,trust\nann,Łódź,4\n", "cp1250")
    assert load(tmp_path, keys='encoding = "cp1250"').conditions == ("Łódź",)


def test_a_numbered_answer_that_means_none_is_never_averaged(tmp_path):
    cells = ["1 - Disagree", "3 - Not sure", "4 - Agree", "5 - Don't know"]
    with pytest.raises(InputError, match="would count as 5"):
        answers(tmp_path, cells)
    assert answers(tmp_path, cells, keys='missing = ["Don\'t know"]') == [1, 3, 4]
    assert answers(tmp_path, cells, keys='labels = { "Don\'t know" = 5 }') == [1, 3, 4, 5]


def test_two_ticks_in_one_cell_are_not_read_as_the_first(tmp_path):
    with pytest.raises(InputError, match="matches no point"):
        answers(tmp_path, ["2 - Disagree", "4 - Agree, 5 - Strongly agree"])
    assert answers(tmp_path, ["3 - Sometimes, 2 days a week", "\uff14"]) == [3, 4]


def test_a_row_of_means_is_found_above_other_summaries(tmp_path):
    with pytest.raises(InputError, match=r'row 4 \("Mean"\)'):
        analysis.load_study(write(tmp_path / "r.csv", "user,trust\nann,2\nbob,5\nMean,3.5\nSD,2.1"))


def test_a_few_words_of_utf8_are_not_taken_for_windows_1252(tmp_path):
    (table,) = read_table(write(tmp_path / "r.csv", "participant\n兜摈憨饺\nbob\ncyd\n")).columns
    assert list(table.map(str, object)) == ["兜摈憨饺", "bob", "cyd"]
