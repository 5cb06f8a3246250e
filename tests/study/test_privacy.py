"""No identifier, address or phone number reaches a report through quotations or features."""

import numpy as np
import pandas as pd
import pytest
from helpers import frame, load, write
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from analysis.study.privacy import is_address, without_identifiers


@pytest.mark.parametrize(
    "address",
    [
        *["kim@example.org", "kim.b @ example.org", "kim(at)example.org", "@kim_b", "www.example.org"],
        *["films.example/kim", "http://example.org/a?b", "192.0.2.1", "2001:db8::1:2", "555.010.0199", "555-0199"],
        *["+1 (555) 010-0199", "030/5550199", "555–010–0199", "(555) 010 0199", "+49 30 55 50 19 9"],
    ],
)
def test_an_address_is_removed_whole(address):
    assert without_identifiers([f"Reach me: {address} thanks"], []) == ["Reach me: [removed] thanks"]


@pytest.mark.parametrize(
    "text", ["Films of 1990-2005, please", "I gave 4.5 of 5 to 2001", "good.Really and/or", "Anna"]
)
def test_ordinary_text_stays(text):
    assert without_identifiers([text], ["ann", "5", "of"]) == [text]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.from_regex(r"[a-zé_][a-z0-9é .+_-]{2,20}[a-z0-9]", fullmatch=True))
def test_an_identifier_is_removed_in_any_case(identifier):
    assert without_identifiers([f"“{identifier.upper()}”!"], [identifier]) == ["“[removed]”!"]


def test_quotations_lose_those_who_were_left_out_and_the_names_in_other_columns(tmp_path):
    responses = pd.DataFrame(
        {
            "participant": ["r.diaz", "5f0e9d8c7b6a", "flatmate9"],
            "Last name": ["Diaz", "Okafor", "Wu"],
            "condition": "A",
            "trust": 3,
            "ok": ["yes", "yes", "no"],
            "why": ["R.Diaz and flatmate9 say so", "PID5f0e9d8c7b6a, Okafor", ""],
        }
    )
    write(tmp_path / "coding.csv", "participant,code\nr.diaz,a\n5f0e9d8c7b6a,b\n")
    more = '[exclude]\nattention = { ok = "yes" }\n[themes]\ntext = "why"\ncodes = "coding.csv"'
    quotes = analysis.themes(load(tmp_path, responses, more=more)).quotes["quote"]
    assert quotes.tolist() == ["[removed] and [removed] say so", "PID[removed], [removed]"]


def with_users(folder, more="", people=30, **columns):
    responses = frame(people, "AB")
    write(folder / "users.csv", pd.DataFrame({"participant": responses["participant"].unique(), **columns}))
    return load(folder, responses, more=f'[[features]]\nfile = "users.csv"\n{more}')


def test_identifiers_are_no_features_by_default(tmp_path):
    n = np.arange(30)
    unfit = {
        "tutor": [f"t{i % 3}@example.org" for i in n],
        "contact": 5550100000 + 977 * n,
        "row": n,
        "studentId": n * n,
    }
    fit = {"age": 20 + n % 9, "income": 30000 + 977 * n, "cohort_id": n % 3, "phone": ["big", "small"] * 15}
    study = with_users(tmp_path, **unfit, **fit)
    assert list(study.features) == list(fit)
    assert '"tutor", "contact", "row", "studentId" did not become features' in " ".join(study.audit.notes)


def test_a_column_that_the_study_file_uses_stays_a_feature(tmp_path):
    assert list(with_users(tmp_path, '[contrasts]\ncovariates = ["rank"]', rank=range(30)).features) == ["rank"]


def test_a_listed_feature_hides_categories_that_are_addresses_or_participants(tmp_path):
    study = with_users(tmp_path, 'columns = ["via"]', via=["poster", "t@example.org", "who0001x"] * 10)
    assert study.features["via"].levels == ("poster", "hidden 2", "hidden 3")


@pytest.mark.parametrize(
    "category", ["50 000 - 75 000", "18-24", "2026-01-02", "01.02.2026", "R&D / sales", "1,000,000+"]
)
def test_ordinary_categories_are_no_addresses(category):
    assert not is_address(category)


def test_hundreds_of_categories_are_no_feature_by_default_and_get_fifty_dummies_if_listed(tmp_path):
    town = [f"town {n // 5}" for n in range(1050)]
    assert not with_users(tmp_path, people=1050, town=town).features
    result = analysis.impact(with_users(tmp_path, 'columns = ["town"]', people=1050, town=town), jobs=1)
    assert result.features.columns.str.startswith("town").sum() == 50
    assert "at most the 50 commonest" in " ".join(result.left_out)


def test_an_identifier_is_found_in_a_script_without_spaces():
    assert without_identifiers(["我是p21，他是李明吧"], ["p21", "李明"]) == ["我是[removed]，他是[removed]吧"]
