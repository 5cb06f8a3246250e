"""Products in path models, against the results that tests/r/path_products.R stored."""

from functools import cache

import pandas as pd
import pytest
from helpers import ERROR, assert_matches, assert_paths, study_of
from scipy import stats
from stored_r import R, expected, study

import analysis

FACTORS = "fa =~ a1 + a2 + a3; fb =~ b1 + b2 + b3; fc =~ c1 + c2 + c3"
CASES = {
    "latent": ("items", f"{FACTORS}; fc ~ fa + fb + fa:fb"),
    "mediator": ("items-gappy", f"{FACTORS}; fb ~ fa; fc ~ fb + x + fb:x"),
    "dummies": ("items-repeated", "fa =~ a1 + a2 + a3; fc =~ c1 + c2 + c3; fc ~ fa + B + C + fa:B + fa:C"),
    "two pairs": ("items", "fa =~ a1 + a2 + a3; fb =~ b1 + b2; c1 ~ fa + fb + fa:fb"),
    "first stage": ("items", "m ~ x + logins + x:logins; y ~ m + x"),
    "both stages": ("items", "m ~ x + B + x:B; y ~ m + B + m:B"),
}


@cache
def fitted(case):
    name, model = CASES[case]
    return analysis.paths(study(name), model)


@pytest.mark.parametrize("case", ["latent", "mediator", "dummies", "two pairs"])
def test_a_latent_product_is_lavaans_on_the_columns_of_indprod(case):
    theirs = expected("product_paths", case=case)
    ours = fitted(case)
    # The condition is balanced, so its dummies' moments have errors of zero, up to rounding.
    theirs = theirs.assign(se=theirs["se"].where(theirs["se"] > 1e-5))
    assert_paths(ours, theirs, expected("product_fit", case=case))
    assert len(ours.table) == len(theirs)


def test_the_fit_is_judged_without_the_latent_product():
    theirs = expected("product_judged_fit", case="latent")
    assert_matches(fitted("latent").judged_fit, theirs, ["index"], value=(1e-3, 0.01))


@pytest.mark.parametrize("case", ["latent", "mediator", "dummies", "first stage", "both stages"])
def test_conditional_effects_are_lavaans_defined_effects(case):
    theirs = expected("conditional_effects", case=case).fillna({"level": ""}).replace("others", "A or C")
    ours = fitted(case).conditional
    ours = ours[ours["kind"].isin(theirs["kind"]) & (ours["focal"] != "logins")]
    assert_matches(ours, theirs, ["kind", "level"], estimate=(1e-3, 1e-3), se=ERROR)
    assert len(ours) == len(theirs)

    # semTools draws from a normal distribution, without the small-sample correction. So ours are a little wider.
    both = ours.merge(theirs, on=["kind", "level"], suffixes=("", "_r"))
    for limit in ("ci_low", "ci_high"):
        ratio = (both[limit] - both["estimate"]) / (both[f"{limit}_r"] - both["estimate"])
        assert ratio.between(0.97, 1.3 if case == "first stage" else 1.15).all()


def test_simple_slopes_are_clubsandwichs():
    ours = analysis.paths(study("small"), "y ~ x + condition + x:condition").conditional
    tolerances = dict.fromkeys(["estimate", "se_adjusted", "df", "p"], (0, 1e-4))
    assert_matches(ours, expected("simple_slopes"), ["level"], **tolerances)


def test_a_products_test_on_ranks_is_an_ordered_probit():
    ours = analysis.paths(study("items"), "y ~ x + m + x:m").table.dropna(subset="p_ranks")
    assert ours["rhs"].tolist() == ["x:m"]
    ratio = stats.norm.isf(ours["p_ranks"].item() / 2) / abs(expected("rank_tests")["z"].item())
    assert 0.95 < ratio < 1  # R's sandwich has no small-sample correction


def test_the_test_on_ranks_beside_a_count_is_least_squares_on_normal_scores():
    table = pd.read_csv(R / "data" / "simulated-incomplete.csv").round({"logins": 0})
    measures = {"x": "x", "logins": {"items": "logins", "kind": "count"}, "y": "y"}
    ours = analysis.paths(study_of(table, measures=measures), "y ~ x + logins").table
    assert_matches(ours[ours["op"] == "~"], expected("rank_slopes"), ["rhs"], p_ranks=(0, 1e-3))
