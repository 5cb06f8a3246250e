"""Path models, against the results that tests/r/paths.R stored."""

import pandas as pd
import pytest
from helpers import DF, ERROR, EXACT, PATH, assert_matches, assert_paths, unordered
from stored_r import DESIGNS, R, expected, study

import analysis

FITS = pd.read_csv(R / "models" / "fits.csv", keep_default_na=False)


@pytest.mark.parametrize("name", DESIGNS)
def test_the_test_of_an_observed_path_is_clubsandwichs(name):
    ours = analysis.paths(study(name), "m ~ x\ny ~ m + logins", missing="listwise").table
    assert_matches(ours, expected("small_sample", study=name), ["lhs", "op", "rhs"], se_adjusted=EXACT, df=DF, p=EXACT)


@pytest.mark.parametrize("case", list(FITS.itertuples()), ids=lambda case: "-".join(map(str, case)))
def test_path_models_match_lavaan(case):
    model, number = (R / "models" / f"{case.model}.lav").read_text(), case.Index + 1
    ours = analysis.paths(study(case.study), model, missing=case.missing, ordered=case.ordered.split())
    assert_paths(ours, expected("paths", fit=number), expected("path_fit", fit=number))
    assert_matches(ours.r2, expected("path_r2", fit=number), ["variable"], r2=PATH)
    if case.model == "latent":
        tables = ours.modifications, expected("modifications", fit=number)
        ours, theirs = (unordered(table, "lhs", "rhs", table["op"] == "~~") for table in tables)
        assert_matches(ours, theirs, ["lhs", "op", "rhs"], mi=ERROR, epc=ERROR)
