"""Every statistic that R has, against R's stored results. tests/r/expected.R made them."""

from functools import cache

import pandas as pd
import pytest
from helpers import DF, ERROR, EXACT, MIXED, PATH, ROOT, P, assert_matches, assert_paths, study_of, unordered

import analysis

R = ROOT / "tests" / "r"
DESIGNS = ["balanced", "incomplete", "between", "small", "gappy", "zero-variance"]
COMPARISONS = [*((name, "") for name in DESIGNS), ("incomplete", "position logins")]
FITS = pd.read_csv(R / "models" / "fits.csv", keep_default_na=False)


@cache
def study(name):
    measures = {name: name for name in "xmy"}
    if name.startswith("items"):
        measures |= {factor: [f"{factor}{i}" for i in (1, 2, 3)] for factor in "abc"}
    table = pd.read_csv(R / "data" / f"simulated-{name}.csv")
    return study_of(table, measures=measures, features=["logins"], position="position")


def expected(table, **where):
    rows = pd.read_csv(R / "expected" / f"{table}.csv", dtype={"covariates": str})
    for key, value in where.items():
        rows = rows[rows[key].fillna("") == value]
    return rows


@pytest.mark.parametrize("name", DESIGNS)
def test_descriptives(name):
    ours = analysis.descriptives(study(name)).table
    assert_matches(ours, expected("descriptives", study=name), ["measure", "condition"], n=EXACT, mean=EXACT, sd=EXACT)


@pytest.mark.parametrize(("name", "covariates"), COMPARISONS)
def test_contrasts_and_equivalence_match_lmertest_and_emmeans(name, covariates):
    ours = analysis.contrasts(study(name), covariates=covariates.split(), margin=0.5)
    pairs = expected("contrasts", study=name, covariates=covariates)
    assert len(ours.table) == len(pairs)
    tolerances = dict.fromkeys(["estimate", "se", "ci_low", "ci_high"], MIXED)
    tolerances |= dict.fromkeys(["p", "p_equivalent", "p_a_no_worse"], P)
    assert_matches(ours.table, pairs, ["measure", "a", "b"], df=DF, **tolerances)
    omnibus = expected("omnibus", study=name, covariates=covariates)
    assert_matches(ours.omnibus, omnibus, ["measure"], f=MIXED, df2=DF, p=P, icc=MIXED)


def test_zero_variance_is_said_in_words():
    assert (expected("omnibus", study="zero-variance")["icc"] < 1e-9).all()
    assert "estimated at zero" in analysis.contrasts(study("zero-variance")).notes[0]


@pytest.mark.parametrize("covariates", ["", "position logins"])
def test_groups_of_conditions(covariates):
    groups = {"deep": list("ABCD"), "baseline": list("EF")}
    ours = analysis.contrasts(study("incomplete"), covariates=covariates.split(), groups=groups).groups
    assert_matches(ours, expected("groups", covariates=covariates), ["measure"], estimate=MIXED, se=MIXED, df=DF, p=P)


@pytest.mark.parametrize(("name", "covariates"), COMPARISONS)
def test_ordinal_matches_clmm(name, covariates):
    ours = analysis.ordinal(study(name), covariates=covariates.split()).table
    theirs = expected("ordinal", study=name, covariates=covariates)
    assert_matches(ours, theirs, ["measure", "a", "b"], log_odds=(0.01, 0), se=ERROR)


@pytest.mark.parametrize("name", ["balanced", "between"])
def test_classical_tests(name):
    ours, theirs = analysis.classical_tests(study(name)), expected("classical", study=name)
    assert_matches(ours, theirs, ["measure", "test"], statistic=EXACT, p=EXACT, p_corrected=EXACT)


def test_classical_tests_drop_nobody_to_complete_a_design():
    with pytest.raises(analysis.Unsupported, match="complete design"):
        analysis.classical_tests(study("incomplete"))


@pytest.mark.parametrize("name", DESIGNS)
def test_correlations_and_parabolas(name):
    ours = analysis.correlations(study(name)).table
    assert_matches(ours, expected("correlations", study=name), ["x", "y", "kind"], estimate=EXACT)
    columns = dict.fromkeys(["b0", "b1", "b2", "se_b2", "df", "p_b2"], EXACT)
    assert_matches(analysis.quadratic(study(name)).table, expected("quadratic", study=name), ["x", "y"], **columns)


@pytest.mark.parametrize("name", DESIGNS)
def test_the_test_of_an_observed_path_is_clubsandwichs(name):
    ours = analysis.paths(study(name), "m ~ x\ny ~ m + logins", missing="listwise").table
    assert_matches(ours, expected("small_sample", study=name), ["lhs", "op", "rhs"], se_adjusted=EXACT, df=DF, p=EXACT)


@pytest.mark.parametrize("name", ["items", "items-gappy"])
def test_reliability_matches_psych_and_lavaan(name):
    ours, columns = analysis.reliability(study(name)), dict.fromkeys(["alpha_low", "alpha_high", "omega", "ave"], PATH)
    assert_matches(ours.table, expected("reliability", study=name), ["measure"], alpha=EXACT, **columns)
    items = expected("items", study=name)
    assert_matches(ours.items, items, ["item"], item_rest=EXACT, alpha_without=EXACT, loading=PATH)
    assert_matches(ours.htmt, expected("htmt", study=name), ["x", "y"], htmt=EXACT)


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
