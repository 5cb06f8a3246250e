"""What a path model may claim, and how the report words it. All answers are simulated, with a known truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of

import analysis
from analysis.report.document import Bullets, Figure, Paragraph, Table, Verbatim, plain
from analysis.report.glossary import Glossary
from analysis.report.sections.paths import associations, paths_section
from analysis.stats.analyses.paths import goal_model
from analysis.stats.sem.indices import judge

PLAIN = Glossary({})
ITEMS = ["x1", "x2", "x3", "y1", "y2", "y3"]
LATENT = "f =~ x1 + x2 + x3; g =~ y1 + y2 + y3; g ~ f"


def answers(people=200, shift=0.8, slope=0.0, trend=0.0, conditions="ABC", seen=None, seed=0):
    """The condition and the position move x and y alike. Apart from that, y has this slope on x."""
    rng = np.random.default_rng(seed)
    seen = seen or len(conditions)
    condition = rng.random((people, len(conditions))).argsort(axis=1)[:, :seen].ravel()
    person, position = np.indices((people, seen)).reshape(2, -1)
    design = np.linspace(-shift, shift, len(conditions))[condition] + trend * (position - position.mean())
    x, noise = rng.normal(0, 0.4, (2, people))[:, person] + rng.normal(0, 0.6, (2, len(person)))
    true = {"x": design + x, "y": design + slope * x + noise}
    true |= {item: true[item[0]] + rng.normal(0, 0.6, len(person)) for item in ITEMS}
    rated = {name: np.rint(3 + values).clip(1, 5) for name, values in true.items()}
    labels = np.array(list(conditions))[condition]
    return pd.DataFrame({"participant": person, "condition": labels, "position": position + 1, **rated})


def pair(table, **keys):
    return study_of(table, **{"measures": ["x", "y"], **keys})


def path(result, rhs="x", lhs="y"):
    return result.table[result.table["op"] == "~"].set_index(["lhs", "rhs"]).loc[lhs, rhs]


def least_squares(table, *others):
    """The slope of y on x, given dummies for the other columns."""
    table = table.dropna(subset=["x", "y"])
    design = [table[["x"]], pd.get_dummies(table["condition"]), table[list(others)]]
    return np.linalg.lstsq(np.hstack(design).astype(float), table["y"])[0][0]


def words(result, **keys):
    """All that the section says or shows."""
    parts = []
    for block in paths_section(result, PLAIN, **keys).blocks:
        if isinstance(block, Paragraph | Verbatim):
            parts.append(block.text)
        elif isinstance(block, Bullets):
            parts += block.items
        elif isinstance(block, Figure | Table):
            parts.append(block.caption)
    return plain(" ".join(parts))


def drawn(result):
    return [text.get_text() for text in result.plot().axes[0].texts]


# The default model


def test_the_default_model_does_not_mistake_the_design_for_a_path():
    table = answers(trend=0.4)
    result = analysis.paths(pair(table, position="position"))
    assert result.model == "y ~ x + condition"
    assert result.adjusted_for == ("the condition", "the position")
    pages = table.assign(second=table["position"] == 2, third=table["position"] == 3)
    assert path(result)["estimate"] == pytest.approx(least_squares(pages, "second", "third"))
    adjusting = result.table[result.table["kind"] == "adjustment"]
    assert adjusting["rhs"].tolist() == ["condition[B]", "condition[C]"]
    assert (adjusting["p"] < 1e-6).all()
    assert adjusting[["p_holm", "p_claim"]].isna().all(axis=None)
    assert not result.table["claimed"].any()
    assert result.table["p_with_condition"].isna().all()
    assert "went with" not in words(result)
    assert "are not drawn" in words(result)
    assert not any("condition" in text or "position" in text for text in drawn(result))


def test_the_same_text_from_a_user_tests_the_condition():
    study = pair(answers())
    assert not analysis.paths(study, goal_model(study)).table["claimed"].any()
    result = analysis.paths(study, "y ~ x + condition")
    assert result.table.query("claimed")["rhs"].tolist() == ["condition[B]", "condition[C]"]
    assert result.table["p_with_condition"].isna().all()
    assert "the condition being “C” rather than “A”" in words(result)


@pytest.mark.parametrize(
    "position",
    [
        lambda table: table["condition"].map({"A": 1, "B": 2, "C": 3}),
        lambda table: table["condition"].map({"A": 1, "B": 2, "C": 3}).mask(table.index < 3, lambda usual: 4 - usual),
    ],
    ids=["fixed-order", "one-stray"],
)
def test_a_position_that_cannot_be_used_is_not_adjusted_for(position):
    study = pair(answers(30).assign(position=position), position="position")
    assert analysis.paths(study).adjusted_for == ("the condition",)
    assert analysis.paths(study, "y ~ x").refitted_with == ("the condition",)


@pytest.mark.parametrize("condition", "AC")
@pytest.mark.parametrize("measure", "xy")
def test_a_condition_in_which_a_measure_was_not_asked(measure, condition):
    table = answers(slope=0.4)
    table.loc[table["condition"] == condition, measure] = np.nan
    default = analysis.paths(pair(table))
    assert path(default)["estimate"] == pytest.approx(least_squares(table))
    assert default.left_out == (f'The model leaves out the condition "{condition}": "{measure}" has no answers there.',)
    assert paths_section(default, PLAIN).left_out == [f"paths: {default.left_out[0]}"]

    own = analysis.paths(pair(table), "y ~ x")
    assert path(own)["claimed"]
    assert np.log(path(own)["p_with_condition"]) == pytest.approx(np.log(path(default)["p"]), rel=0.1)


def test_a_measure_with_one_stray_answer_in_a_condition():
    table = answers(600, slope=0.4)
    table.loc[table.index[table["condition"] == "B"][1:], "x"] = np.nan
    result = analysis.paths(pair(table))
    assert path(result)["estimate"] == pytest.approx(least_squares(table), abs=0.01)


@pytest.mark.parametrize("ordered", [False, True])
def test_a_condition_with_one_row(ordered):
    table = answers(slope=0.4)
    table = table[(table["condition"] != "A") | (table["participant"] == 0)]
    for model in (None, "y ~ x", "y ~ x + condition"):
        result = analysis.paths(pair(table), model, ordered=ordered)
        assert path(result)["claimed"]
        assert result.table.query("rhs == 'condition[A]'")["p"].isna().all()
        assert set(result.table["reference"]) <= {"", "B"}


def test_many_conditions():
    table = answers(100, conditions="ABCDEFGHIJKLMNOPQRSTUVWX", seen=4)
    result = analysis.paths(pair(table))
    assert path(result)["estimate"] == pytest.approx(least_squares(table))
    assert path(analysis.paths(pair(table), "y ~ x"))["p_with_condition"] == pytest.approx(path(result)["p"])


def test_measures_asked_once_are_adjusted_between_people_and_keep_the_person_as_the_unit():
    once = answers(seen=1)
    turns = pd.concat([once.assign(turn=turn) for turn in (1, 2, 3)])
    study = pair(turns, measures=["turn", "x", "y"])
    study = replace(study, goal="y", measures={name: study.measures[name] for name in "xy"})
    for result in (analysis.paths(study), analysis.paths(study, "y ~ x + condition")):
        assert path(result)["estimate"] == pytest.approx(least_squares(once))
        assert result.fit["value"][0] == 200
    assert path(analysis.paths(study, "y ~ x"))["p_with_condition"] == pytest.approx(path(result)["p"])


def test_a_measure_that_only_the_condition_moves_is_left_out_of_the_default_model():
    table = answers(40)
    study = pair(table.assign(size=table["condition"].map({"A": 1, "B": 2, "C": 5})), measures=["size", "x", "y"])
    result = analysis.paths(study)
    assert result.model == "y ~ x + condition"
    assert '"size"' in result.left_out[0]


# A user's model


@pytest.mark.parametrize(
    ("model", "ordered"), [("y ~ x", False), ("y ~ x", True), (LATENT, False), (LATENT, True)], ids=str
)
def test_a_path_is_claimed_only_if_it_holds_with_the_condition_in(model, ordered):
    measures = ["x", "y", *ITEMS]
    false = analysis.paths(pair(answers(), measures=measures), model, ordered=ordered)
    row = false.table[false.table["op"] == "~"].iloc[0]
    assert row["p_holm"] < 1e-6
    assert row["p_with_condition"] > 0.05
    assert not row["claimed"]
    assert "was significant as written, but not with the condition in the model" in words(false)
    assert "went with" not in words(false)
    assert not any(text.endswith("*") for text in drawn(false))

    true = analysis.paths(pair(answers(slope=0.4), measures=measures), model, ordered=ordered)
    assert true.table["claimed"].sum() == 1
    assert true.table.loc[true.table["op"] != "~", "p_claim"].isna().all()
    assert "went with higher" in words(true)
    assert sum(text.endswith("***") for text in drawn(true)) == 1


def test_the_position_is_checked_too():
    result = analysis.paths(pair(answers(shift=0, trend=0.7), position="position"), "y ~ x + condition")
    assert result.refitted_with == ("the position",)
    assert path(result)["p"] < 1e-6
    assert not path(result)["claimed"]


@pytest.mark.parametrize("model", [None, "y ~ x + condition", "y ~ x + condition + position"])
@pytest.mark.parametrize("blank", [0, 3])
def test_a_page_that_stands_out_is_no_path_even_if_some_positions_are_blank(model, blank):
    table = answers(400, shift=0)
    table[["x", "y"]] = (table[["x", "y"]].sub(2 * (table["position"] == 2), axis=0)).clip(1)
    study = pair(table.assign(position=table["position"].mask(table.index < blank)), position="position")
    assert least_squares(table, "position") > 0.5
    assert path(analysis.paths(study, model))["p_claim"] > 0.05


def test_a_models_own_position_may_be_partly_fixed_by_the_condition():
    table = answers(slope=0.5, conditions="AB")
    first = answers(slope=0.5, conditions="C", seed=1).assign(position=0)
    result = analysis.paths(pair(pd.concat([first, table]), position="position"), "y ~ x + position")
    assert result.refitted_with == ("the condition",)
    assert path(result)["claimed"]


@pytest.mark.parametrize("model", ["y ~ x + condition[B]", "y ~ x + 0*condition", "y ~ x; x ~ condition"])
def test_the_condition_is_still_left_out_of_an_equation(model):
    study = pair(answers())
    assert path(analysis.paths(study, model))["p_with_condition"] == pytest.approx(path(analysis.paths(study))["p"])


def test_a_dummy_of_the_users_own_keeps_its_meaning():
    table = answers()
    study = pair(table.assign(best=(table["condition"] == "C").astype(int)), features=["best"])
    assert path(analysis.paths(study, "y ~ x + best"), "best")["claimed"]
    # B lies above A, and below the mean of A and C.
    table["y"] = table["y"].mask(table["condition"] == "B", (table["y"] - 1).clip(1))
    row = path(analysis.paths(pair(table), "y ~ B"), "B")
    assert row["estimate"] < 0
    assert row["claimed"]
    assert row["reference"] == ""


def test_a_sign_that_turns_is_not_claimed():
    result = analysis.paths(pair(answers(shift=1.2, slope=-0.4)), "y ~ a*x; twice := 2*a")
    rows = result.table[result.table["op"].isin(["~", ":="])]
    assert (rows[["p", "p_with_condition"]] < 0.001).all(axis=None)
    assert rows["p_claim"].tolist() == [1, 1]
    assert 'the sign turns for "y ~ x", "twice"' in result.notes[-1]
    assert "differed from zero" not in words(result)


def test_a_claim_has_holms_correction():
    results = [analysis.paths(study_of(frame(40, correlation=0.2, seed=seed))).table for seed in range(8)]
    rows = pd.concat(results).query("kind == 'slope'")
    assert rows["claimed"].tolist() == (rows["p_holm"] < 0.05).tolist()
    assert rows["claimed"].tolist() != (rows["p"] < 0.05).tolist()  # so the correction decides somewhere


def test_a_negative_path_reads_as_one():
    assert "higher y went with lower x (β = −" in words(analysis.paths(pair(answers(slope=-0.4))))


def test_nothing_is_claimed_if_the_refit_fails():
    result = analysis.paths(pair(answers()), "x ~ condition; y ~ x; y ~~ x")  # the condition is an instrument
    assert result.table.query("op == '~'")["p_claim"].tolist() == [1, 1, 1]
    assert "could not be fitted again" in result.left_out[0]
    assert "could not be checked" in words(result)


# Rare categories


def with_gender(*rare, common=("female", "male")):
    """The holders of the rare categories give the lowest answers. "agender" sorts first."""
    table = answers(60, shift=0)
    gender = np.array([*rare, *common * 60], object)[table["participant"]]
    table = table.assign(gender=gender, y=table["y"].mask(table["participant"] < len(rare), 1))
    return pair(table, features=["gender"])


@pytest.mark.parametrize("missing", ["fiml", "listwise"])
@pytest.mark.parametrize(
    "model",
    [
        "y ~ x + gender",
        "y ~ x + gender + x:gender",
        "x ~ gender; y ~ x",
        "y ~ x + gender[male] + a*gender[agender] + x:gender[two-spirit]; d := 2*a",
    ],
)
def test_a_rare_category_is_neither_tested_nor_named(model, missing):
    result = analysis.paths(with_gender("agender", "agender", "two-spirit", "two-spirit"), model, missing=missing)
    section = paths_section(result, PLAIN)
    everything = [words(result), repr(result), *drawn(result), *section.left_out]
    everything += [table.to_csv() for table in section.data.values()]
    assert not any(name in text for name in ("agender", "two-spirit") for text in everything)
    assert not result.table["claimed"].any()
    assert result.table.query("kind == 'category'")[["category", "reference"]].to_numpy().tolist() == [
        ["male", "female"]
    ]
    assert '2 categories of "gender", held by 4 people' in result.left_out[0]


def test_five_people_are_enough_for_a_category():
    result = analysis.paths(with_gender(*["other"] * 5), "y ~ gender")
    assert path(result, "gender[other]")["claimed"]
    assert "went with gender being “female” rather than “other”" in words(result)
    assert not result.left_out


def test_a_category_is_counted_among_those_who_answered():
    table = answers(60, shift=0)
    table["gender"] = np.array(["other"] * 6 + ["female", "male"] * 27)[table["participant"]]
    table.loc[table["participant"] < 2, "y"] = np.nan
    assert "other" not in analysis.paths(pair(table, features=["gender"]), "y ~ x + gender").table.to_csv()


def test_a_feature_with_one_common_category_does_not_block_the_model():
    result = analysis.paths(with_gender("agender", common=("female",)), "y ~ x + a*gender; d := 2*a")
    assert result.table.query("op in ['~', ':=']")["rhs"].tolist() == ["x"]
    assert result.fit["value"][0] == 180
    assert 'without "gender"' in result.left_out[0]
    assert '"d"' in result.left_out[1]


@pytest.mark.parametrize("model", ["y ~ gender[agendr]", "y ~ a*gender + b*gender[agender] + ~"])
def test_a_message_names_no_rare_category(model):
    with pytest.raises(analysis.InputError) as mistake:
        analysis.paths(with_gender("agender"), model)
    assert "agender" not in str(mistake.value)


@pytest.mark.parametrize(("people", "tested"), [(4, False), (5, True)])
def test_a_number_that_hardly_anyone_differs_on_is_not_tested(people, tested):
    table = answers(60)
    table["logins"] = np.where(table["participant"] < people, table["participant"] + 1, 0)
    study = pair(table, features=["logins"])
    result = analysis.paths(study, "y ~ x + a*logins + x:logins; d := 2*a")
    rows = result.table[result.table["op"].isin(["~", ":="])]
    for column in ("p", "ci_low", "p_holm", "p_claim"):
        assert rows[column].notna().tolist() == [True, tested, tested, tested]
    assert bool(result.left_out) != tested
    offered = analysis.paths(study, "x ~ logins; y ~ x").modifications
    assert ("logins" in set(offered["rhs"])) == tested


def test_a_product_of_categories_needs_five_people_in_each_cell():
    table = answers(60, conditions="AB", seen=1)
    in_a = table["condition"] == "A"
    table["gender"] = np.where(np.where(in_a, in_a.cumsum() <= 3, table.index % 2), "male", "female")
    result = analysis.paths(pair(table, features=["gender"]), "y ~ gender + condition + gender:condition")
    assert result.table.query("op == '~'")["p"].notna().tolist() == [True, True, False]


# Products


def test_both_sides_of_a_product_are_centred():
    table = frame(measures=["x", "z", "y"])
    x, z = (table[name] - table[name].mean() for name in "xz")
    truth = np.linalg.lstsq(np.column_stack([x, z, x * z, np.ones(len(x))]), table["y"])[0]
    result = analysis.paths(study_of(table), "y ~ x + z + x:z")
    assert result.table["estimate"][:3].tolist() == pytest.approx(truth[:3])
    assert "centred" in words(result)


@pytest.fixture(scope="module")
def skewed():
    """No interaction, but a product that correlates with its sides."""
    rng = np.random.default_rng(0)
    x, w, m, y = rng.normal(0, 1, (4, 3000))
    table = np.rint(4.3 + pd.DataFrame({"x": x, "w": w + 0.5 * x, "m": m + 0.5 * x + 0.5 * w})).clip(1, 5)
    table["y"] = np.rint(0.5 * table["m"] + 0.3 * table["w"] + 0.8 * y).clip(1, 5)
    return study_of(table, participant=None, condition=None)


def test_the_product_of_an_outcome_gives_no_false_path(skewed):
    result = analysis.paths(skewed, "m ~ x + w; y ~ m + w + m:w", ordered=["y"])
    assert path(result, "m:w")["p"] < 0.05
    assert not path(result, "m:w")["claimed"]
    assert path(result, "m")["claimed"]


def test_the_product_of_an_outcome_gives_no_false_misfit(skewed):
    true = analysis.paths(skewed, "m ~ x + w; y ~ m + w + m:w")
    assert true.verdict.outside
    assert true.verdict.significant
    assert true.missed_limits == ()
    assert "misses" not in words(true)
    assert analysis.paths(skewed, "m ~ w; y ~ x + w + m:w").missed_limits


# The verdict on fit


def test_a_wrong_model_misses_the_limits_and_a_true_one_meets_them():
    study = pair(answers(shift=0, slope=0.3), measures=ITEMS)
    wrong = analysis.paths(study, f"f =~ {' + '.join(ITEMS)}")
    assert wrong.missed_limits == ("CFI", "RMSEA", "SRMR")
    assert "It misses the usual limits for CFI, RMSEA, and SRMR" in words(wrong)
    true = analysis.paths(study, LATENT)
    assert true.missed_limits == ()
    assert "It meets the usual limits" in words(true)


def test_with_few_people_a_true_model_is_rarely_said_to_miss_the_limits():
    results = [analysis.paths(pair(answers(12, 0, 0.5, seed=seed), measures=ITEMS), LATENT) for seed in range(30)]
    outside = [result for result in results if result.verdict.outside]
    assert len(outside) >= 10
    assert sum(bool(result.missed_limits) for result in results) <= 1
    assert "neither that the model fits nor that it fails" in words(outside[0])


@pytest.mark.parametrize(
    ("change", "missed"),
    [
        ({"cfi": 0.5, "rmsea": 0.2}, ()),
        ({"cfi_scaled": 0.949}, ("CFI",)),
        ({"rmsea_scaled": 0.061, "srmr": 0.081}, ("RMSEA", "SRMR")),
        ({"cfi_scaled": 0.5, "p_misfit": 0.011}, ()),
    ],
)
def test_the_verdict_takes_the_scaled_indices_and_a_test_at_one_percent(change, missed):
    on_the_limits = {"df": 8, "cfi_scaled": 0.95, "rmsea_scaled": 0.06, "srmr": 0.08, "p_misfit": 0.009}
    assert judge(on_the_limits | change).missed_limits == missed


# Relations that turn


def test_a_relation_that_turns_gets_no_direction():
    result = analysis.paths(study_of(frame(200)))
    turning = frozenset([frozenset(["satisfaction", "novelty"])])
    summary = associations(result.table.query("claimed"), 3, turning, PLAIN)
    for text in (summary, words(result, turning=turning)):
        assert "higher trust" in text
        assert "higher novelty" not in text
        assert "relation turns" in text
        assert f"{path(result, 'novelty', 'satisfaction')['std']:.2f}"[1:] in text
    assert "higher novelty" in words(result)
