"""Different people stay apart, and a code for no answer is none anywhere in its file."""

import pandas as pd
import pytest
from helpers import load, study_file, write

import analysis
from analysis import InputError


def of_people(folder, names, **keys):
    return load(folder, pd.DataFrame({"participant": names, "condition": "A", "trust": 3}), **keys)


def test_codes_that_differ_only_in_case_are_different_people_in_joins_too(tmp_path):
    write(tmp_path / "ages.csv", "participant,age\nQk7z,50\nqK7z,20\nqk7Z,30\n")
    study = of_people(tmp_path, ["qK7z", "qk7Z"], more='[[features]]\nfile = "ages.csv"')
    assert dict(study.table[["participant", "age"]].to_numpy()) == {"qK7z": 20, "qk7Z": 30}


def test_a_name_that_was_typed_in_two_ways_is_one_person_and_that_is_said(tmp_path):
    study = of_people(tmp_path, ["Ann Lee", "ann lee", "bob", "cYd@x.org", "Cyd@X.org"])
    assert len(study.participants) == 3
    assert "merged into one person, for 1 identifier" in study.audit.notes[0]


def test_identifiers_that_a_spreadsheet_rounded_are_refused(tmp_path):
    with pytest.raises(InputError, match="rounded by a spreadsheet"):
        of_people(tmp_path, ["4.56789E+15", "4.56789E+15", "4.5679E+15"])


def batches(folder, first, second, keys="", more=""):
    write(folder / "spring.csv", pd.DataFrame(first))
    write(folder / "autumn.csv", pd.DataFrame(second))
    path = study_file(folder, keys=keys, more=more)
    return analysis.load_study(write(path, path.read_text().replace('"responses.csv"', '["spring.csv", "autumn.csv"]')))


def test_numbers_that_restart_in_each_file_are_a_question(tmp_path):
    files = [{"participant": range(1, 9), "condition": name, "trust": 3} for name in "AB"]
    with pytest.raises(InputError, match="same_people = false"):
        batches(tmp_path, *files)
    assert len(batches(tmp_path, *files, keys="same_people = false").participants) == 16
    assert len(batches(tmp_path, *files, keys="same_people = true").participants) == 8


RESTARTING = [{"participant": range(1, 9), "condition": name, "trust": 3, "why": "good"} for name in "AB"]


@pytest.mark.parametrize(
    "more",
    [
        '[[features]]\nfile = "other.csv"',
        '[[merge]]\nfile = "other.csv"',
        '[[logs]]\nfile = "other.csv"\nkey = "participant"\nfeatures = { events = "count" }',
        '[activity]\nratings = "other.csv"',
        '[lists]\nfile = "other.csv"\nratings = "other.csv"',
        '[themes]\ntext = "why"\ncodes = "other.csv"',
        "[filter]\nparticipant = { none_of = [7] }",
    ],
    ids=lambda more: more.split()[0],
)
def test_a_number_without_its_file_is_refused_where_numbers_restart(tmp_path, more):
    write(tmp_path / "other.csv", "participant,model,item,rating,code\n7,A,Up,4,praise\n")
    with pytest.raises(InputError, match=r'same_people = false.*"autumn/7" or "spring/7"'):
        batches(tmp_path, *RESTARTING, keys="same_people = false", more=more)


def test_a_number_without_its_file_is_refused_in_an_assignment(tmp_path):
    batches(tmp_path, *RESTARTING, keys="same_people = false")
    write(tmp_path / "assigned.csv", "participant,condition\n7,A\n")
    unassigned = (tmp_path / "study.toml").read_text().replace('condition = "condition"', "")
    with pytest.raises(InputError, match="needs its file's name"):
        analysis.load_study(write(tmp_path / "study.toml", f'{unassigned}[assignment]\nfile = "assigned.csv"'))


def test_a_number_with_its_file_joins_that_person_alone(tmp_path):
    write(tmp_path / "ages.csv", "participant,age\nautumn/7,30\n")
    study = batches(tmp_path, *RESTARTING, keys="same_people = false", more='[[features]]\nfile = "ages.csv"')
    assert study.table.dropna()[["condition", "age"]].to_numpy().tolist() == [["B", 30]]


def test_random_codes_in_two_files_are_the_same_people(tmp_path):
    files = [{"participant": ["5fa3e", "60b1c", "9e77d"], "condition": name, "trust": 3} for name in "AB"]
    assert batches(tmp_path, *files).design == "within subjects, complete"


def test_a_condition_is_the_same_with_and_without_its_decimal_point(tmp_path):
    first = {"participant": "ann", "condition": ["1", "2"], "trust": 3}
    assert batches(tmp_path, first, first | {"participant": "bob", "condition": ["1.0", "2.0"]}).conditions == (
        "1",
        "2",
    )


CODED = """
participant,condition,trust,age,pets,check,why
ann,A,4,-99,0,4,-99
bob,A,2,30,1,-99,more jazz
cyd,A,0,50,2,1,less jazz
dee,A,5,40,0,4,-99
"""


def test_a_missing_code_is_missing_in_features_checks_and_free_text(tmp_path):
    more = '[[features]]\ncolumns = ["age", "pets"]\n[exclude]\nattention = { check = 4 }\n[themes]\ntext = "why"'
    study = load(tmp_path, CODED, keys="missing = [-99, 0]", more=more)
    assert study.participants == ("ann", "bob", "dee")
    assert study.table["age"].fillna(0).tolist() == [0, 30, 40]
    assert study.free_text.answers["answer"].tolist() == ["more jazz"]


def test_a_code_that_could_be_a_features_real_value_stays_and_is_pointed_out(tmp_path):
    study = load(tmp_path, CODED, keys="missing = [0]", more='[[features]]\ncolumns = ["pets"]')
    assert study.table["pets"].tolist() == [0, 1, 0]
    assert any('"pets" has values like it' in note for note in study.audit.notes)


def test_without_identifiers_the_tidy_table_and_the_coding_sheet_number_people_alike(tmp_path):
    write(tmp_path / "r.csv", "trust,why\n5,five\n1,one\n3,three\n")
    text = '[responses]\nfile = "r.csv"\nscale = [1, 5]\n[measures]\ntrust = "trust"\n[themes]\ntext = "why"'
    study = analysis.load_study(write(tmp_path / "study.toml", text))
    joined = study.table.merge(analysis.coding_sheet(study), on="participant")
    assert dict(joined[["answer", "trust"]].to_numpy()) == {"five": 5, "one": 1, "three": 3}


def test_two_ticks_are_no_decimal_number(tmp_path):
    text = 'participant,condition,trust,devices\nann,A,4,"1,3"\nbob,A,2,2\ncyd,A,3,"2,4"\n'
    features = '[[features]]\ncolumns = ["devices"]'
    with pytest.raises(InputError, match="two choices"):
        load(tmp_path, text, more=features)
    assert load(tmp_path, text, more=features, keys='decimal = ","').table["devices"].tolist() == [1.3, 2, 2.4]
    as_choices = load(tmp_path, text, more=features + '\ncategorical = "devices"', keys='decimal = "."')
    assert as_choices.table["devices"].tolist() == ["1,3", "2", "2,4"]


def test_activity_reads_the_files_of_movielens(tmp_path):
    write(tmp_path / "ratings.dat", "1::10::5::978300001\n1::11::2::978300002\n2::10::4::978300003\n")
    write(tmp_path / "movies.dat", "10::Ten: A Film (1995)::Comedy|Drama\n11::Eleven (1996)::Drama\n")
    study = of_people(tmp_path, [1, 2], more='[activity]\nratings = "ratings.dat"\ngenres = "movies.dat"')
    assert study.table["avg_rating"].tolist() == [3.5, 4]


def test_text_in_another_encoding_is_refused_and_not_garbled(tmp_path):
    write(tmp_path / "responses.csv", "participant,condition,推荐满意度,信任\n" + "ann,A,4,3\n" * 9, "gbk")
    with pytest.raises(InputError, match='encoding = "gbk"'):
        load(tmp_path, measures='trust = "信任"')
    assert load(tmp_path, measures='trust = "信任"', keys='encoding = "gbk"').table["trust"][0] == 3


def test_a_study_file_must_be_utf8(tmp_path):
    path = study_file(tmp_path, "participant,condition,trust\nann,A,4\n", top='title = "Études"\n')
    assert analysis.load_study(write(path, path.read_text("utf-8"), "utf-8-sig")).title == "Études"
    with pytest.raises(InputError, match="not in UTF-8"):
        analysis.load_study(write(path, path.read_text("utf-8-sig"), "cp1252"))
