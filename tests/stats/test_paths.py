"""Path models: their syntax, their failures and what R has no answer for."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of

import analysis
from analysis import InputError, Unsupported
from analysis.report.glossary import glossary
from analysis.report.sections.paths import paths_section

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
        ("y ~ x; y ~~ 1e-300*y", "too small"),
        ("y ~ y", "cannot predict"),
        ("condition ~ x", "can only be a predictor"),
        ("# nothing", "has no path"),
    ],
)
def test_a_mistake_shows_its_place(study, model, message):
    with pytest.raises(InputError, match=message):
        analysis.paths(study, model)


@pytest.mark.parametrize(
    ("model", "named"),
    [
        ('y ~ x + equal("y~x")*m', "equal()"),
        ('y ~ x + label("y~x")*m', "equal()"),
        ('y ~ x + "y~x"*m', "equal()"),
        ("y ~ x + .p1.*m", "equal()"),
        ("y ~ a*x\na > 0", "inequality"),
        ("y ~ a*x + b*m\na <= b", "inequality"),
        ("level: 1\ny ~ x\nlevel: 2\ny ~ x", "level:"),
        ("group: A\ny ~ x", "group:"),
        ("y ~ x\nblock: 2", "block:"),
        ("Class: 1\ny ~ x", "class:"),
        ("y ~ c(a, b)*x", "c()"),
        ("y ~ start(1, 2)*x", "start() takes one value"),
        ("y ~ x\ny | t1 + t2", "thresholds"),
        ("y ~ x\ny ~*~ y", "scaling factors"),
        ("f <~ x + m\ny ~ f", "formative"),
        ("y ~ x\ngroup % w", "group weights"),
        ('efa("e")*f + efa("e")*g =~ x + m + y + z', "efa()"),
        ("y ~ lower(0)*x", "lower()"),
        ("y ~ upper(1)*x", "upper()"),
        ('y ~ prior("dnorm(0,1)")*x', "prior()"),
        ('y ~ rv("s")*x', "rv()"),
        ("y ~ 0.5?x", "start(0.5)"),
        ("y ~ x + 0*1", "intercepts"),
        ("y ~ x + a*1", "intercepts"),
        ("y ~ 0 + x", "intercepts"),
        ("f =~ x + m + y\nf ~ 1", "intercept of a latent"),
        ("f =~ 0\ny ~ f", "phantom"),
        ("y ~ x:m:z", "three-way"),
        ("x:m ~~ x", "product cannot stand on the left"),
        ("a*y ~ x", "modifier cannot stand on the left"),
        ("f =~ NA*a*x + m + z", "one modifier"),
        ("y ~ 2*3*x", "one modifier"),
        ("y ~ 1/3*x", "arithmetic"),
        ("y ~ (1/3)*x", "arithmetic"),
        ("y ~ sqrt(2)*x", "sqrt()"),
        ("y ~ 1L*x", "constant in R"),
        ("y ~ x\ny ~ 0*x", "already stated"),
        ("y ~~ x\ny ~~ a*x", "already stated"),
        ("y ~ NA*x + 1*x", "already stated"),
        ("y ~ a*x + b*m\nabs(a) == b", "only linear"),
    ],
)
def test_what_lavaan_has_and_we_lack_is_refused_by_name(study, model, named):
    with pytest.raises(InputError) as refusal:
        analysis.paths(study, model)
    assert named in str(refusal.value).splitlines()[0]


@pytest.mark.parametrize(("model", "named"), [("y ~ x; y ~~ 0.5*y", "variance"), ("y ~ 1 + x", "intercept")])
def test_an_ordered_item_has_no_variance_or_intercept_to_state(study, model, named):
    with pytest.raises(InputError, match=named):
        analysis.paths(study, model, ordered=True)


def test_a_statement_goes_on_over_several_lines(study):
    broken = analysis.paths(study, "y ~ a*x +  # a comment; with a semicolon\n b*m\n + z\nd := a\n - b").table
    pd.testing.assert_frame_equal(broken, analysis.paths(study, "y ~ a*x + b*m + z; d := a - b").table)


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
    for word in words:
        assert word in result.problem
    assert result.fit.empty
    assert result.table["p"].isna().all()


@pytest.mark.parametrize("model", ["f =~ x + m", "y ~ x\nx ~ y", "y ~ x\ny ~~ x"])
def test_a_model_that_is_not_identified(study, model):
    assert_no_claims(analysis.paths(study, model), "not identified", "x")


def test_a_negative_variance_names_its_variable():
    table = frame(200, measures=MEASURES, effect=0, correlation=0.1)
    study = study_of(table.assign(x=(table["m"] + table["y"] + 0.3 * table["x"]) / 2.3))
    assert_no_claims(analysis.paths(study, "f =~ x + m + y"), '"x" has a negative variance')


def test_a_plain_label_keeps_its_t_interval_and_a_product_has_a_skewed_one(study):
    table = analysis.paths(study, "m ~ a*x\ny ~ b*m\nsame := a\nproduct := a*b").table.set_index("label")
    limits = ["ci_low", "ci_high"]
    np.testing.assert_allclose(table.loc["same", limits].astype(float), table.loc["a", limits].astype(float), atol=2e-3)
    low, estimate, high = table.loc["product", ["ci_low", "estimate", "ci_high"]]
    assert estimate > low
    assert high - estimate > estimate - low  # a product of positive estimates is skewed to the right


def test_the_default_model(example):
    fit = analysis.paths(example)
    assert fit.table.query("kind == 'slope'").groupby("lhs").size().to_dict() == {"accuracy": 5, "satisfaction": 6}
    assert fit.fit.set_index("index")["value"][["n", "df"]].tolist() == [445 * 4, 0]
    assert analysis.paths(study_of(frame())).model == "satisfaction ~ trust + novelty + condition"


def test_a_loading_fixed_at_zero(study):
    fit = analysis.paths(study, "f =~ x + m + y + 0*z").table.set_index(["lhs", "rhs"])["estimate"]
    assert fit["f", "z"] == 0
    assert fit["z", "z"] == pytest.approx(study.table["z"].var(ddof=0))


@pytest.mark.parametrize("ordered", [False, True])
def test_copying_every_row_leaves_the_clustered_index_and_the_errors_as_they_were(ordered):
    table = frame(60, measures=MEASURES)
    once, twice = (
        analysis.paths(study_of(rows), "m ~ x; y ~ m + z", ordered=ordered)
        for rows in (table, pd.concat([table, table]))
    )
    np.testing.assert_allclose(twice.modifications["mi"], 2 * once.modifications["mi"], rtol=1e-4)
    np.testing.assert_allclose(twice.modifications["mi_clustered"], once.modifications["mi_clustered"], rtol=1e-4)
    np.testing.assert_allclose(twice.table["se"], once.table["se"], rtol=1e-4)


def test_the_diagram_has_room_for_long_loadings():
    items = [f"a_rather_long_item_{number}" for number in range(6)]
    model = f"f =~ {' + '.join(items[:3])}; g =~ {' + '.join(items[3:])}; g ~ f"
    figure = analysis.paths(study_of(frame(measures=items)), model).plot()
    figure.draw_without_rendering()
    extents = [text.get_window_extent() for text in figure.axes[0].texts]
    for extent in extents:
        assert extent.x0 >= 0
        assert extent.x1 <= figure.bbox.width


DEGENERATE = {
    "five people": lambda table: table[:15],
    "constant": lambda table: table.assign(x=3),
    "constant within conditions": lambda table: table.assign(y=table["condition"].map({"A": 1, "B": 2, "C": 4})),
    "copied": lambda table: table.assign(m=table["x"]),
    "one answer differs": lambda table: table.assign(y=np.where(table.index == 7, 4, 5)),
    "separated": lambda table: table.assign(y=np.where(table["x"] > 3, 5, 1)),
    "empty": lambda table: table.assign(z=np.nan),
    "three answers": lambda table: table.assign(z=table["z"].where(table.index % 25 == 0)),
    "mostly missing": lambda table: frame(25, measures=MEASURES, gaps=0.65),
}


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("kind", DEGENERATE)
def test_degenerate_answers_give_a_result_or_a_reason_and_no_warning(kind, ordered):
    study = study_of(DEGENERATE[kind](frame(25, measures=MEASURES)))
    for model in (None, "m ~ a*x; y ~ b*m + z + m:z; d := a*b", "f =~ x + m + z; y ~ f"):
        with warnings.catch_warnings(action="error"), suppress(Unsupported):
            result = analysis.paths(study, model, ordered=ordered)
            assert not re.search(r"\bnan\b", repr(paths_section(result, glossary(study)).blocks[:4]))


@pytest.mark.parametrize(("people", "factor"), [(20, 20 / (20 - 7)), (8, 4)])
def test_the_small_sample_factor_of_an_ordered_model(people, factor):
    """A variance belongs to no equation, so CR2 adds nothing to it. The model has 7 free parameters."""
    items = [f"item{number}" for number in range(7)]
    study = study_of(frame(people, "ABCDEF", items, effect=0))
    variance = analysis.paths(study, f"f =~ {' + '.join(items)}", ordered=True).table.iloc[-1]
    assert (variance["se_adjusted"] / variance["se"]) ** 2 == pytest.approx(factor)


def test_parameters_with_one_label_get_one_test():
    table = frame(30, measures=MEASURES)
    study = study_of(table.assign(logins=90 / (1 + table.index)), features=["logins"], measures=MEASURES)
    rows = analysis.paths(study, "y ~ a*x + a*logins").table[:2]
    assert rows[["se_adjusted", "df", "p"]].nunique().tolist() == [1, 1, 1]


def test_missing_outcomes_are_not_counted_twice_against_the_degrees_of_freedom():
    table = frame(100, measures=["x", "y"])
    table = table.assign(y=table["y"].mask(table.index % 2 == 0), x=table["x"].mask(table.index == 1))
    full, listwise = (analysis.paths(study_of(table), missing=way).table["df"][0] for way in ("fiml", "listwise"))
    assert full == pytest.approx(listwise, rel=0.15)


def test_a_sample_of_the_patterns_of_missing_values_gives_nearly_the_same_indices(monkeypatch):
    items = [f"item{number}" for number in range(7)]
    study = study_of(frame(100, measures=items, gaps=0.2))
    model = f"f =~ {' + '.join(items)}"
    exact = analysis.paths(study, model).modifications
    monkeypatch.setattr("analysis.stats.sem.likelihood_ratio._MOST_PATTERNS", 50)
    sampled = analysis.paths(study, model).modifications
    assert 0 < abs(sampled["mi"].sum() / exact["mi"].sum() - 1) < 0.05
