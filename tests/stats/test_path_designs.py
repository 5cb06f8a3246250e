"""Path models with moderators, factors, kinds of measure and stimuli. All answers are simulated, with a known truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from calibration import path_designs as simulated
from helpers import study_of
from hypothesis import given, settings
from hypothesis import strategies as st
from wording import words

import analysis
from analysis import InputError, Unsupported
from analysis.report.glossary import glossary
from analysis.report.sections.paths import paths_section
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.two_way import with_stimuli
from analysis.stats.model.inference import estimate_coefficients

rng = np.random.default_rng


def said(study, result):
    return words(paths_section(result, glossary(study)))


def path(result, rhs, lhs="y"):
    return result.table[result.table["op"] == "~"].set_index(["lhs", "rhs"]).loc[lhs, rhs]


def first_slope(table, outcome, cause, *held_equal):
    """By least squares, with a dummy for each combination of the other columns."""
    cells = pd.get_dummies(table.groupby(list(held_equal)).ngroup())
    return np.linalg.lstsq(np.column_stack([table[cause], cells]).astype(float), table[outcome])[0][0]


# Products


def test_a_latent_product_is_found_at_its_true_size_and_drawn_as_one_variable():
    study = simulated.latent_product(rng(0), 2000, effect=0.3)
    result = analysis.paths(study)
    # Each item has a loading of 0.8, less a little for the ends of the scale.
    assert path(result, "f:g", "h")["estimate"] == pytest.approx(0.3 / 0.8, abs=0.06)
    assert "f in a way that depended on g" in said(study, result)
    assert "The path from f to h depended on g" in said(study, result)
    assert "It meets the usual limits" in said(study, result)
    drawn = [text.get_text() for text in result.plot().axes[0].texts]
    assert "f × g" in drawn
    assert not any(":" in text for text in drawn)
    assert not result.modifications["rhs"].str.contains(":").any()


def test_a_ceiling_is_not_claimed_as_moderation():
    model = f"{simulated.TWO_SIDES.replace('f:g', 'q*f:g')}; twice := 2*q; shifted := q + 1"
    study = simulated.latent_product(rng(1), 2000, outcome_mean=4.2, model=model)
    result = analysis.paths(study)
    rows = result.table.set_index("label").loc[["q", "twice", "shifted"]]
    assert (rows["p"] < 0.001).all()
    assert rows["claimed"].tolist() == [False, False, True]
    assert not result.conditional["moderated"].any()
    assert "was significant as written, but not on ranks" in said(study, result)
    assert "depended on" not in said(study, result)


@pytest.mark.parametrize(
    ("model", "ordered", "message"),
    [
        ("f =~ x0 + x1 + x2; y0 ~ f + f:f", False, "share an item"),
        ("f =~ NA*x0 + x1 + x2; f ~~ 1*f; y0 ~ f + f:z0", False, "must stay fixed"),
        ("f =~ x0 + x1; g =~ z0 + z1; s =~ f + g; y0 ~ s:y1", False, "needs the items"),
        ("f =~ x0 + x1 + x2; y0 ~ f + f:z0", True, "Remove `ordered`"),
        ("f =~ x0 + x1 + x2; g =~ z0 + f:z1", False, "cannot measure"),
        ("y0 ~ log(x0)", False, "takes a count or a duration"),
        ("y0 ~ log(x9)", False, 'no variable "x9"'),
    ],
)
def test_what_has_no_meaning_is_refused_with_its_remedy(model, ordered, message):
    with pytest.raises(InputError, match=message):
        analysis.paths(simulated.latent_product(rng(0), 20), model, ordered=ordered)


def test_moderated_mediation_needs_no_definitions_and_agrees_with_them():
    model = "m ~ a*x + w + q*x:w; y ~ b*m + x + w; index := q*b"
    study = simulated.moderated_mediation(rng(0), 200, model, first=0.3)
    result = analysis.paths(study)
    assert result.conditional["kind"].tolist() == ["slope", "slope", "indirect", "indirect", "index"]
    w = study.table["w"]
    assert result.conditional["value"][:2].tolist() == pytest.approx([w.mean() - w.std(), w.mean() + w.std()])
    columns = ["estimate", "se_adjusted", "ci_low", "ci_high", "p_ranks"]
    automatic = result.conditional[columns].iloc[-1]
    defined = result.table[columns].iloc[-1]
    np.testing.assert_allclose(automatic, defined, atol=1e-3)
    assert "The indirect effect of x on y through m depended on w (index" in said(study, result)


def test_an_indirect_effect_is_not_said_to_depend_on_a_moderator_without_its_second_step():
    study = simulated.moderated_mediation(rng(0), 200, simulated.FIRST_STAGE, first=0.3, b=0)
    text = said(study, analysis.paths(study))
    assert "The path from x to m depended on w" in text
    assert "There was no evidence that the indirect effect of x on y through m depended on w" in text


def test_a_mediator_is_focal_on_either_side_of_its_product_unless_it_is_ordered():
    study = simulated.moderated_mediation(rng(0), 100, None, second=0.2)
    first, second = (analysis.paths(study, f"m ~ x; y ~ m + w + {term}").conditional for term in ("m:w", "w:m"))
    assert second.query("moderator == 'w'")["estimate"].tolist() == pytest.approx(first["estimate"].tolist())
    ordered = analysis.paths(study, "m ~ x; y ~ m + w + m:w", ordered=["m"])
    assert ordered.conditional.empty
    assert "different units" in ordered.left_out[-1]


def test_the_slope_in_each_category_is_that_of_its_own_regression():
    study = simulated.slope_in_one_group(rng(0), 600)
    slopes = [np.polyfit(own["x"], own["y"], 1)[0] for _, own in study.table.groupby("condition")]
    result = analysis.paths(study)
    assert result.conditional["estimate"].tolist() == pytest.approx(slopes)
    assert "not established where the condition was “A”" in said(study, result)


def test_a_path_that_only_the_correction_removes_is_not_called_absent():
    study = simulated.moderated_mediation(rng(0), 100, "y ~ m + x + w")
    result = analysis.paths(study)
    result = replace(result, table=result.table.assign(claimed=False, p_claim=result.table["p"].clip(upper=0.04)))
    assert "did not survive the correction for all paths" in said(study, result)
    assert "no evidence" not in said(study, result)


# Factors


def mixed_design(people=80):
    """The style lies between people and moves two answers that were given once. The time lies within people."""
    draw = rng(0)
    person, time = np.indices((people, 2)).reshape(2, -1)
    style = person % 2
    once = 2.2 + 1.6 * style + draw.normal(0, 0.6, (2, people))[:, person]
    answers = {"before": once[0], "after": once[1], "y": 2.5 + style * time + draw.normal(0, 0.7, len(person))}
    table = pd.DataFrame({name: np.rint(values).clip(1, 5) for name, values in answers.items()})
    return table.assign(participant=person, style=np.where(style, "rich", "plain"), time=np.where(time, "t2", "t1"))


def factorial(table, factors=("style", "time"), measures=("before", "after", "y")):
    return study_of(table, condition=list(factors), measures=list(measures))


@pytest.mark.parametrize("first", ["style", "condition"])
def test_each_factor_can_be_named(first):
    table = mixed_design().rename(columns={"style": first})
    study = factorial(table, (first, "time"))
    result = analysis.paths(study, f"y ~ {first} + time + {first}:time + before + time:before")
    rows = result.table[result.table["op"] == "~"]
    assert rows["rhs"].tolist()[:3] == [f"{first}[rich]", "time[t2]", f"{first}[rich]:time[t2]"]
    assert rows["from_design"].tolist() == [True, True, True, False, False]

    means = table.groupby([first, "time"])["y"].mean().unstack()
    simple = analysis.paths(study, f"y ~ {first} + time + {first}:time").conditional
    assert simple["estimate"].tolist() == pytest.approx((means.loc["rich"] - means.loc["plain"]).tolist())
    assert path(analysis.paths(study, "y ~ rich / t2"), "rich / t2")["from_design"]
    assert analysis.paths(study).table["from_design"].sum() == 3


def test_a_single_column_still_names_the_condition():
    study = factorial(mixed_design(), ["style"])
    assert path(analysis.paths(study, "y ~ style"), "condition[rich]")["from_design"]


def test_measures_asked_once_are_adjusted_for_the_factors_between_people():
    table = mixed_design()
    study = factorial(table)
    own = analysis.paths(study, "after ~ before")
    assert path(own, "before", "after")["p"] < 1e-4
    assert not own.table["claimed"].any()
    assert own.refitted_with == ("style",)

    default = analysis.paths(replace(study, goal="after", measures={m: study.measures[m] for m in ("before", "after")}))
    assert default.model == "after ~ before + style"
    for result in (default, analysis.paths(study, "after ~ before + style")):
        slope = first_slope(table, "after", "before", "style")
        assert path(result, "before", "after")["estimate"] == pytest.approx(slope)
        assert result.fit["value"][0] == 80
    assert path(own, "before", "after")["p_with_condition"] == pytest.approx(path(default, "before", "after")["p"])


def test_an_empty_cell_is_named():
    table = mixed_design().query("style == 'plain' or time == 't1'")
    with pytest.raises(Unsupported, match='Nobody had "rich" with "t2"'):
        analysis.paths(factorial(table), "y ~ style + time + style:time")


# Kinds of measure


def rescaled(study, factors):
    measures = {name: replace(own, values=own.values * factors[name]) for name, own in study.measures.items()}
    return replace(study, measures=measures)


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.integers(-8, 1), st.integers(-1, 8))
def test_no_test_depends_on_the_units(x_power, y_power):
    study = simulated.behaviour(rng(0), 30, ("duration", "number"), slope=0.3)
    other = rescaled(study, {"x": 10.0**x_power, "y": 10.0**y_power})
    for model in ("y ~ a*x + x:condition; d := a/2", "y ~ log(x)"):
        ours, theirs = (analysis.paths(own, model).table["p_claim"] for own in (study, other))
        np.testing.assert_allclose(ours, theirs, rtol=1e-4)


def test_the_logarithm_of_a_count_adds_one():
    study = simulated.behaviour(rng(0), 100, ("count", "duration"), slope=0.5)
    result = analysis.paths(study, "y ~ log(x) + condition")
    table = study.table.assign(x=np.log1p(study.table["x"]))
    assert path(result, "log(x)")["estimate"] == pytest.approx(first_slope(table, "y", "x", "condition"))
    assert "longer times on y went with higher counts of x" in said(study, result)
    assert "For y, paths are straight lines in the original units" in said(study, result)


def test_a_binary_outcome_is_a_probability_or_a_probit():
    study = simulated.behaviour(rng(0), 1000, ("number", "binary"), slope=0.5)
    linear = analysis.paths(study)
    assert path(linear, "x")["estimate"] == pytest.approx(first_slope(study.table, "y", "x", "condition"))
    assert "a linear probability model" in said(study, linear)
    probit = analysis.paths(study, ordered=True)
    assert 1e-4 * path(probit, "x")["estimate"] == pytest.approx(0.5 / np.sqrt(0.75), abs=0.06)
    assert "probit scale" in said(study, probit)
    assert "a higher rate of y went with higher x" in said(study, probit)


def test_a_long_tail_leaves_no_false_path_to_another_predictor():
    result = analysis.paths(simulated.through_a_duration(rng(0), 1000))
    assert path(result, "x")["p"] < 1e-4
    assert not path(result, "x")["claimed"]
    assert path(result, "time")["claimed"]


def test_reliability_is_for_ratings_only():
    draw = rng(0)
    level = draw.normal(size=(100, 1)) + draw.normal(size=(100, 5))
    table = pd.DataFrame(np.rint(3 + level).clip(1, 5), columns=list("abcst"))
    time = {"time": {"items": list("st"), "kind": "duration"}}
    study = analysis.Study.from_frame(table, scale=(1, 5), measures={"trust": list("abc")} | time)
    result = analysis.reliability(study)
    assert result.table["measure"].tolist() == ["trust"]
    assert '"time"' in result.left_out[0]
    with pytest.raises(Unsupported, match="not the items of a scale"):
        analysis.reliability(analysis.Study.from_frame(table, measures=time))


@pytest.mark.parametrize("model", [None, "y ~ condition"])
def test_a_study_of_choices_alone_has_no_paths(model):
    with pytest.raises(Unsupported, match="no measures"):
        analysis.paths(replace(factorial(mixed_design()), measures={}), model)


# Stimuli


@pytest.mark.parametrize("layout", ["crossed", "nested", "between"])
def test_the_default_model_has_the_slope_of_a_dummy_for_each_stimulus_in_each_condition(layout):
    study = simulated.shared_stimuli(rng(0), 30, layout=layout, slope=0.3)
    result = analysis.paths(study)
    assert path(result, "x")["estimate"] == pytest.approx(first_slope(study.table, "y", "x", "stimulus", "condition"))
    assert result.table.query("op == '~'")["rhs"].tolist() == ["x", "condition[B]"]
    assert path(analysis.paths(study, "y ~ x"), "x")["p_with_condition"] == pytest.approx(path(result, "x")["p"])
    assert "generalise over stimuli as well as over people" in said(study, result)


def test_a_path_that_only_the_stimuli_make_is_not_claimed():
    study = simulated.shared_stimuli(rng(2), 300, stimuli=20)
    result = analysis.paths(study, "y ~ x + condition")
    assert path(result, "x")["p"] < 0.01
    assert not path(result, "x")["claimed"]
    assert "not with the stimuli in the model" in said(study, result)


@pytest.mark.parametrize("layout", [{"layout": "nested"}, {"layout": "sparse", "stimuli": 40}], ids=str)
def test_a_path_from_the_condition_has_the_two_way_error_in_both_fits(layout):
    study = simulated.shared_stimuli(rng(0), 40, on_x=0.3, **layout)
    x = np.column_stack([study.condition, np.ones(len(study.person))])
    y = study.measures["x"].values
    fit = fit_least_squares(x, y, study.person)
    residuals = y - x @ fit.coefficients
    stimulus = study.stimulus.values.astype(int)
    two_way = estimate_coefficients(with_stimuli(fit, x, residuals, study.person, stimulus), 0)
    row = path(analysis.paths(study, simulated.THROUGH_X), "condition[B]", "x")
    assert row["se_adjusted"] == pytest.approx(two_way.se[0])
    assert row["df"] == pytest.approx(two_way.df[0])
    assert row["p_with_condition"] == pytest.approx(row["p"], rel=1e-3)


def test_a_feature_of_the_stimuli_keeps_its_path():
    table = simulated.shared_stimuli(rng(0), 30, stimuli=20).table
    table["length"] = table["stimulus"].astype(int) % 5
    table["y"] = (table["y"] + table["length"] - 2).clip(1, 5)
    study = study_of(table, measures=["x", "y"], features=["length"], stimulus="stimulus")
    row = path(analysis.paths(study, "y ~ x + length"), "length")
    assert row["claimed"]
    assert row["df"] < 30


def test_one_stimulus_in_each_condition_leaves_the_condition_without_a_test():
    study = simulated.shared_stimuli(rng(0), 60, stimuli=1, layout="nested")
    result = analysis.paths(study, "y ~ x + condition")
    assert np.isnan(path(result, "condition[B]")["p"])
    assert "too few stimuli" in result.left_out[0]
