"""Headers such as A1, A2, B1 and B2 may be the items of two conditions, or of two scales."""

import numpy as np
import pandas as pd
import pytest
from helpers import converse, write

import analysis
from analysis import InputError


def export(folder, headers, **further):
    """Forty people, whose answers in each column reach both ends of five points."""
    rng = np.random.default_rng(0)
    columns = {header: rng.permutation([1, 2, 3, 4, 5, *rng.integers(3, 6, 35)]) for header in headers.split()}
    return write(folder / "responses.csv", pd.DataFrame(columns | further))


@pytest.mark.parametrize("headers", ["A1 A2 B1 B2", "A_1 A_2 B_1 B_2", "MF[SQ001] MF[SQ002] KNN[SQ001] KNN[SQ002]"])
def test_prefixes_with_the_same_items_are_asked_about(tmp_path, headers):
    with pytest.raises(InputError, match="come with each of"):
        analysis.load_study(export(tmp_path, headers))


@pytest.mark.parametrize(
    ("headers", "measure", "condition", "column"),
    [("A1 A2 B1 B2", "item2", "B", "B2"), ("MF[SQ001] MF[SQ002] KNN[SQ001] KNN[SQ002]", "SQ001", "KNN", "KNN[SQ001]")],
)
def test_the_answer_makes_the_prefixes_conditions(tmp_path, headers, measure, condition, column):
    responses = export(tmp_path, headers)
    study, _ = converse(responses, "1", "")
    in_file_order = study.table.astype({"participant": int}).sort_values("participant")
    scores = in_file_order.loc[in_file_order["condition"] == condition, measure]
    assert scores.tolist() == pd.read_csv(responses)[column].tolist()


@pytest.mark.parametrize(
    "headers",
    [
        "trust1 trust2 ease1 ease2",
        "PU1 PU2 PU3 BI1 BI2",
        "Q1_1 Q1_2 Q2_1 Q2_2",
        "TR01_01 TR01_02 TR02_01 TR02_02",
        "G01Q01[SQ001] G01Q01[SQ002] G01Q02[SQ001] G01Q02[SQ002]",
    ],
)
def test_the_items_of_scales_are_not_asked_about(tmp_path, headers):
    assert list(analysis.load_study(export(tmp_path, headers)).measures) == headers.split()


def test_beside_a_column_of_conditions_the_prefixes_are_not_asked_about(tmp_path):
    responses = export(tmp_path, "A1 A2 B1 B2", model=["svd", "knn"] * 20)
    assert analysis.load_study(responses).conditions == ("knn", "svd")
