"""Path models: their syntax, their failures and what R has no answer for."""

import numpy as np
import pytest
from helpers import frame, study_of

import analysis
from analysis import InputError

MEASURES = ["x", "m", "y", "z"]


@pytest.fixture(scope="module")
def study():
    return study_of(frame(120, measures=MEASURES))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("y ~ x\nm ~ ~ x", "line 2, position 5: a variable's name is missing"),
        ("y x", "line 1, position 3: an operator is missing"),
        ("y ~ x +", "position 8"),
        ("y ~ x m", "a \\+ or a new line"),
        ("y ~ xx", 'position 5: the study has no variable "xx". Did you mean "x"'),
        ("y ~ a*x\nd := a*b", 'line 2, position 8: no path has the label "b"'),
        ("y ~ a*x\nd := __import__(a)", "not a known function"),
        ("y ~ a*x + b*m\na == b^2", "only linear constraints"),
        ("y ~ y", "cannot predict"),
        ("condition ~ x", "can only be a predictor"),
        ("# nothing", "has no path"),
    ],
)
def test_a_mistake_shows_its_place(study, model, message):
    with pytest.raises(InputError, match=message):
        analysis.paths(study, model)


def test_names_need_no_quotes():
    table = frame(measures=["a + b (%)", "naïve-ness", "3"])
    fit = analysis.paths(study_of(table), "a + b (%) ~ naïve-ness + `3`").table
    assert fit["rhs"][:2].tolist() == ["naïve-ness", "3"]
    assert analysis.paths(study_of(table)).table["lhs"][0] == "3"


def test_the_condition_becomes_dummies(study):
    rows = analysis.paths(study, "y ~ condition").table.query("op == '~'")
    means = study.table.groupby("condition")["y"].mean()
    assert rows["rhs"].tolist() == ["condition[B]", "condition[C]"]
    assert rows["estimate"].tolist() == pytest.approx(list(means[1:] - means["A"]))


def test_items_enter_reversed_and_a_latent_variable_hides_its_measure():
    table = frame(150, measures=MEASURES, correlation=0.5)
    measures = {"f": {"items": ["x", "m", "z"], "reverse": ["z"]}, "y": "y"}
    study = study_of(table.assign(z=6 - table["z"]), measures=measures)
    assert (analysis.paths(study, "f =~ x + m + z\ny ~ f").table["std"][:4] > 0.4).all()
    with pytest.raises(InputError, match="share an item"):
        analysis.paths(study, "f ~ x")


def assert_no_claims(result, *words):
    assert all(word in result.problem for word in words)
    assert result.fit.empty
    assert result.table["p"].isna().all()


@pytest.mark.parametrize("model", ["f =~ x + m", "y ~ x\nx ~ y", "y ~ x\ny ~~ x"])
def test_a_model_that_is_not_identified(study, model):
    assert_no_claims(analysis.paths(study, model), "not identified", "x")


def test_a_negative_variance_names_its_variable():
    table = frame(200, measures=MEASURES, effect=0, correlation=0.1)
    study = study_of(table.assign(x=(table["m"] + table["y"] + 0.3 * table["x"]) / 2.3))
    assert_no_claims(analysis.paths(study, "f =~ x + m + y"), '"x" has a negative variance')


def test_the_monte_carlo_interval_of_a_plain_label_is_its_t_interval(study):
    table = analysis.paths(study, "m ~ a*x\ny ~ b*m\nsame := a\nproduct := a*b").table.set_index("label")
    limits = ["ci_low", "ci_high"]
    np.testing.assert_allclose(table.loc["same", limits].astype(float), table.loc["a", limits].astype(float), atol=2e-3)
    low, estimate, high = table.loc["product", ["ci_low", "estimate", "ci_high"]]
    assert high - estimate > estimate - low > 0  # a product of positive estimates is skewed to the right


def test_the_default_model(example):
    fit = analysis.paths(example)
    assert fit.table.query("kind == 'slope'").groupby("lhs").size().to_dict() == {"accuracy": 5, "satisfaction": 6}
    assert fit.fit.set_index("index")["value"][["n", "df"]].tolist() == [1780, 0]
    assert analysis.paths(study_of(frame())).model == "satisfaction ~ trust + novelty + condition"


def test_a_loading_fixed_at_zero(study):
    fit = analysis.paths(study, "f =~ x + m + y + 0*z").table.set_index(["lhs", "rhs"])["estimate"]
    assert (fit["f", "z"], fit["z", "z"]) == (0, pytest.approx(study.table["z"].var(ddof=0)))
