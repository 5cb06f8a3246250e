"""Path models, against the results that tests/r/paths.R stored."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from helpers import DF, ERROR, EXACT, PATH, assert_matches, assert_paths, unordered
from scipy import stats
from stored_r import DESIGNS, R, expected, study

import analysis

FITS = pd.read_csv(R / "models" / "fits.csv", keep_default_na=False)
SYNTAX = (R / "models" / "syntax.txt").read_text().splitlines()
KEYS = ["lhs", "op", "rhs"]
SMALL_P = (0, 1e-3)  # relative, since many of these are tiny
CR2 = {"estimate": EXACT, "se_adjusted": EXACT, "df": (0, 1e-4), "ci_low": EXACT, "ci_high": EXACT, "p": SMALL_P}
CORRECTED = {"se_adjusted": (0, 1e-3), "df": DF, "ci_low": PATH, "ci_high": PATH, "p": (0, 0.03)}


@cache
def stored_fit(number):
    case = FITS.loc[number - 1]
    model = (R / "models" / f"{case['model']}.lav").read_text()
    return analysis.paths(study(case["study"]), model, missing=case["missing"], ordered=case["ordered"].split())


@pytest.mark.parametrize("name", DESIGNS)
def test_observed_paths_and_their_claims_are_clubsandwichs(name):
    ours = analysis.paths(study(name), "m ~ x\ny ~ m + logins", missing="listwise").table
    theirs = expected("small_sample", study=name)
    claims = dict.fromkeys(["p_holm", "p_with_condition", "p_claim", "p_claim_holm"], SMALL_P)
    assert_matches(ours, theirs, KEYS, **CR2, **claims)
    assert ours["claimed"][:3].tolist() == (theirs["p_claim_holm"] < 0.05).tolist()
    assert not ours["claimed"][3:].any()  # the rows after the three paths


@pytest.mark.parametrize("name", DESIGNS)
def test_the_default_model_is_a_regression_with_the_design_in(name):
    ours = analysis.paths(study(name), missing="listwise")
    theirs = expected("default_paths", study=name)
    assert_matches(ours.table, theirs, KEYS, **CR2, p_holm=SMALL_P)
    assert ours.r2["r2"].tolist() == pytest.approx([theirs["r2"].iloc[0]])
    assert ours.table.dropna(subset=["p_holm"])["rhs"].tolist() == ["x", "m"]


@pytest.mark.parametrize("name", ["small", "between"])
def test_an_indirect_effect_matches_draws_in_r(name):
    ours = analysis.paths(study(name), "m ~ a*x; y ~ b*m + logins; indirect := a*b", missing="listwise").table
    ours = ours[ours["op"] == ":="]
    limits = dict.fromkeys(["ci_low", "ci_high"], (2e-3, 0))
    assert_matches(ours, expected("indirect", study=name), ["lhs"], se_adjusted=(0, 1e-3), p=(1e-3, 0.1), **limits)


def test_the_test_of_a_latent_path_with_and_without_the_design():
    model = "fa =~ a1 + a2 + a3; fc =~ c1 + c2 + c3; fc ~ fa"
    ours = analysis.paths(study("items-repeated"), model, missing="listwise").table
    assert_matches(ours, expected("latent_tests"), KEYS, **CORRECTED, p_with_condition=(0, 0.03))


def test_the_test_of_a_predictor_with_missing_values():
    whole = study("gappy")
    answered = ~np.isnan(whole.measures["y"].values)
    # R was given only the rows that have the outcome.
    x = replace(whole.measures["x"], values=np.where(answered, whole.measures["x"].values, np.nan))
    logins = whole.per_rating(whole.features["logins"])
    logins = replace(whole.features["logins"], values=np.where(answered, logins, np.nan), per_person=False)
    narrowed = replace(whole, measures={**whole.measures, "x": x}, features={"logins": logins})
    assert_matches(analysis.paths(narrowed, "y ~ x + logins").table, expected("missing_tests"), KEYS, **CORRECTED)


@pytest.mark.parametrize("case", list(FITS.itertuples()), ids=lambda case: "-".join(map(str, case)))
def test_path_models_match_lavaan(case):
    number = case.Index + 1
    ours = stored_fit(number)
    assert_paths(ours, expected("paths", fit=number), expected("path_fit", fit=number))
    assert_matches(ours.r2, expected("path_r2", fit=number), ["variable"], r2=PATH)
    if case.model in ("latent", "mediation"):
        tables = ours.modifications, expected("modifications", fit=number)
        ours, theirs = (unordered(table, "lhs", "rhs", table["op"] == "~~") for table in tables)
        assert_matches(ours, theirs, KEYS, mi=ERROR, epc=ERROR, mi_clustered=ERROR, p=(1e-3, 0.03))


@pytest.mark.parametrize("model", SYNTAX)
def test_syntax_means_what_it_means_in_lavaan(model):
    number = SYNTAX.index(model) + 1
    ours = analysis.paths(study("items"), model)
    theirs = expected("syntax_paths", fit=number)
    assert_paths(ours, theirs, expected("syntax_path_fit", fit=number))
    assert len(ours.table) == len(theirs)


def test_the_test_of_misfit_has_bartletts_correction_for_the_people():
    theirs = expected("path_fit", fit=14).set_index("index")["value"]  # 9 items, 3 factors
    ours = stored_fit(14).fit.set_index("index")["value"]
    # Bartlett's factor is N - 1 - (2p + 5) / 6 - 2k / 3, for p items and k factors.
    bartlett = ours["people"] - 1 - (2 * 9 + 5) / 6 - 2 * 3 / 3
    corrected = theirs["chisq_scaled"] * bartlett / (ours["people"] - 1)
    answers = pd.read_csv(R / "data" / "simulated-items-repeated.csv")
    complete = answers.dropna(subset=answers.filter(regex=r"[abc]\d").columns)
    assert ours["people"] == complete["participant"].nunique()
    assert ours["p_misfit"] == pytest.approx(stats.chi2.sf(corrected, theirs["df"]), rel=0.01)


def test_the_errors_of_an_ordered_model_allow_for_its_free_parameters():
    """With 300 people, CR2 adds under 1%. The rest is sqrt(G / (G - q)), which paths from predictors do not get."""
    path = stored_fit(17).table.set_index(KEYS).loc["fc", "~", "fb"]
    assert path["se_adjusted"] / path["se"] == pytest.approx((300 / (300 - 13)) ** 0.5, abs=0.01)

    model = "fa =~ a1 + a2 + a3; fc =~ c1 + c2 + c3; fc ~ fa + x"
    few = analysis.paths(study("items-repeated"), model, ordered=True).table.set_index(KEYS)
    ratios = few["se_adjusted"] / few["se"].where(few["se"] > 0)
    assert ratios["fc", "~", "fa"] == pytest.approx((80 / (80 - 8)) ** 0.5, abs=0.015)
    assert ratios["fc", "~", "x"] == pytest.approx(1, abs=0.015)
