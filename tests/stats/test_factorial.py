"""Factors, moderators, stimuli and kinds of measure: classical results where they apply, and the report's words."""

import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from small_studies import FACTORS, before_and_after, gains
from wording import words

import analysis
from analysis import InputError, Unsupported
from analysis.report.glossary import glossary
from analysis.report.sections.advice import advice_section
from analysis.report.sections.contrasts import contrasts_section


def text_of(study):
    return words(contrasts_section(analysis.contrasts(study), study))


def with_stimuli(people=20, stimuli=5):
    return pd.concat([frame(people, "AB", ["trust"], seed=seed).assign(film=seed) for seed in range(stimuli)])


@given(st.integers(0, 10_000))
@settings(max_examples=8)
def test_a_balanced_interaction_is_the_t_test_of_the_gains(seed):
    table = before_and_after(30, seed=seed)
    t = stats.ttest_ind(gains(table)["treated"], gains(table)["control"])
    row = analysis.contrasts(study_of(table, scale=(1, 6), **FACTORS)).effects.iloc[2]
    assert row["term"] == "group:condition"
    assert row["f"] == pytest.approx(t.statistic**2)
    assert row["df2"] == pytest.approx(t.df)
    assert row["p"] == pytest.approx(t.pvalue)
    treated = gains(table).index.get_level_values("group") == "treated"
    assert row["partial_eta2"] == pytest.approx(np.corrcoef(treated, gains(table))[0, 1] ** 2, abs=1e-4)


def test_an_interaction_is_described_by_its_simple_effects():
    text = text_of(study_of(before_and_after(120), scale=(1, 6), **FACTORS))
    assert "the effect of group depended on condition" in text
    assert "With condition at t1, the difference was not established" in text
    assert "With condition at t2, treated was rated above control by" in text
    assert "any one pair" not in text


def test_one_mistyped_level_leaves_every_term_standing():
    table = before_and_after()
    slip = pd.DataFrame({"participant": ["late"], "group": "treatd", "condition": "t1", "trust": 3})
    with_slip, clean = (
        analysis.contrasts(study_of(rows, scale=(1, 6), **FACTORS)) for rows in (pd.concat([table, slip]), table)
    )
    assert with_slip.effects["p"].tolist() == pytest.approx(clean.effects["p"].tolist(), rel=0.01)


def test_with_an_empty_cell_of_four_the_pairs_speak():
    study = study_of(before_and_after(120).query("group == 'treated' or condition == 't1'"), scale=(1, 6), **FACTORS)
    assert analysis.contrasts(study).effects["p"].isna().all()
    assert "treated / t2 was rated above" in text_of(study)
    assert set(analysis.findings(study).table.query("claimed")["topic"]) == {"contrasts"}


def test_a_measure_asked_once_is_compared_on_the_factors_between_people():
    table = before_and_after()
    table["overall"] = table.groupby("participant")["trust"].transform("last")
    once = [rows["overall"] for _, rows in table.drop_duplicates("participant").groupby("group")]
    study = study_of(table, scale=(1, 6), condition=["group", "condition"], measures=["trust", "overall"])
    (row,) = analysis.contrasts(study).effects.query("measure == 'overall'").itertuples()
    assert row.term == "group"
    assert row.p == pytest.approx(stats.ttest_ind(*once).pvalue)


def test_a_moderator_of_two_conditions_is_the_slope_of_the_gains():
    table = before_and_after(200, gain=0)
    table["age"] = table["participant"].str[3:7].astype(int) % 40 + 20
    table["trust"] += 0.04 * (table["age"] - 20) * (table["condition"] == "t2")
    study = study_of(table, scale=(1, 7), measures=["trust"], features=["age"], contrasts={"moderators": "age"})
    people = table.groupby(["group", "participant"])["age"].first()
    line = stats.linregress(people, gains(table))
    at = people.mean() + np.array([-1, 1]) * people.std()
    gain = line.intercept + line.slope * at
    assert analysis.contrasts(study).simple_effects["estimate"].tolist() == pytest.approx(-gain)  # t1 minus t2
    assert "the effect of condition depended on age" in text_of(study)


def test_a_moderators_rare_category_is_left_out_and_never_named():
    table = before_and_after()
    table["town"] = table["group"].mask(table["participant"] == "who0001x", "Ittoqqortoormiit")
    study = study_of(table, scale=(1, 6), measures=["trust"], features=["town"])
    result = analysis.contrasts(study, moderators="town")
    assert set(result.simple_effects["at"]) == {"town = control", "town = treated"}
    assert "leaves out 1 person in a category of under 5" in result.left_out[0]


def test_a_moderator_must_be_a_feature_of_people():
    with pytest.raises(InputError, match="feature of people"):
        analysis.contrasts(study_of(frame()), moderators=["novelty"])


def test_one_stimulus_per_condition_says_why_and_its_remedy_works():
    table = frame(30, measures=["trust"])
    with pytest.raises(Unsupported, match=r"one stimulus each.*Remove `stimulus`"):
        analysis.contrasts(study_of(table.assign(film=table["condition"]), measures=["trust"], stimulus="film"))
    assert analysis.contrasts(study_of(table)).table["p"].notna().all()


def test_stimuli_that_nobody_shares_change_nothing():
    table = with_stimuli()
    personal = study_of(table.assign(film=np.arange(len(table))), measures=["trust"], stimulus="film")
    pd.testing.assert_frame_equal(
        analysis.contrasts(personal).table, analysis.contrasts(study_of(table, measures=["trust"])).table
    )


def test_the_report_says_what_its_claims_generalise_over():
    assert "generalise over stimuli as well" in text_of(study_of(with_stimuli(), measures=["trust"], stimulus="film"))
    assert "hold for those stimuli only" in text_of(study_of(with_stimuli(), measures=["trust"]))


def test_too_many_cells_for_crossed_effects_get_the_two_way_sandwich(monkeypatch):
    table = with_stimuli(60, 20)
    table["trust"] += np.random.default_rng(0).normal(0, 0.4, (20, 2))[
        table["film"], (table["condition"] == "A").astype(int)
    ]
    study = study_of(table, measures=["trust"], stimulus="film", scale=(-1, 7))
    crossed = analysis.contrasts(study)
    monkeypatch.setattr("analysis.stats.model.fitting.MOST_INNER_CELLS", 0)
    sandwich = analysis.contrasts(study)
    assert "by person and by stimulus" in sandwich.models["trust"]
    assert sandwich.table["se"][0] == pytest.approx(crossed.table["se"][0], rel=0.05)


def test_the_ordinal_model_allows_for_stimuli_as_the_linear_one_does():
    table = with_stimuli(100, 12)
    shifts = np.random.default_rng(0).integers(-1, 2, (12, 2))[table["film"], (table["condition"] == "A").astype(int)]
    study = study_of(table.assign(trust=(table["trust"] + shifts).clip(1, 5)), measures=["trust"], stimulus="film")
    linear, odds = (method(study).table.iloc[0] for method in (analysis.contrasts, analysis.ordinal))
    assert odds["log_odds"] / odds["se"] == pytest.approx(linear["estimate"] / linear["se"], rel=0.15)


def test_a_cell_of_zeros_has_haldanes_odds_ratio():
    table = pd.DataFrame({"participant": range(100), "condition": list("AB") * 50, "clicked": [0, 1, 0, 0] * 25})
    result = analysis.contrasts(
        study_of(table, scale=None, measures={"clicked": {"items": "clicked", "kind": "binary"}})
    )
    row = result.table.iloc[0]
    # Nobody of 50 clicked in A, which gets half a person on each side. In B the odds are 25 to 25.
    assert row["ratio"] == pytest.approx(0.5 / 50.5)
    assert row["se"] == pytest.approx(np.sqrt(1 / 0.5 + (1 / 25 + 1 / 25) * 50 / 49))
    assert row["claimed"]
    assert "Half a person" in result.notes[0]


@pytest.fixture(scope="module")
def timed():
    table = frame(80, "AB", ["trust"], effect=0)
    slower = np.where(table["condition"] == "B", 1.4, 1)
    table["seconds"] = np.random.default_rng(0).lognormal(3, 0.2, len(table)) * slower
    seconds = {"items": "seconds", "kind": "duration", "unit": "s", "better": "lower"}
    return study_of(table, measures={"seconds": seconds, "trust": "trust"})


def test_a_duration_takes_so_many_times_as_long(timed):
    means = timed.table.groupby("condition")["seconds"].mean()
    assert f"B took {means['B'] / means['A']:.2f} times as long as A" in text_of(timed)
    assert "rated above" not in text_of(timed)


def test_the_slower_condition_is_the_weak_one(timed):
    result = analysis.advice(timed)
    rows = result.table.query("measure == 'seconds'")
    means = timed.table.groupby("condition")["seconds"].mean()
    assert rows["standing"].tolist() == ["strong", "weak"]
    assert rows["shortfall"].tolist() == pytest.approx([0, means["B"] - means["A"]])
    assert "Lower is better on seconds" in words(advice_section(result, timed.goal, glossary(timed)))


def test_no_worse_than_follows_the_measures_direction():
    table = frame(80, "AB", ["effort"], effect=1)
    study = study_of(table, measures={"effort": {"items": "effort", "better": "lower"}})
    row = analysis.contrasts(study, margin=0.3).table.iloc[0]
    assert row["p_a_no_worse"] < 0.001
    assert row["p_b_no_worse"] > 0.9


def test_a_reversed_measure_that_keeps_its_columns_name_says_so():
    table = frame(80, "AB", ["difficulty"], effect=1)
    study = study_of(table, measures={"difficulty": {"items": "difficulty", "reverse": True}})
    assert "On difficulty (reversed)" in text_of(study)


def test_two_sides_declared_as_factors_get_no_advice_but_a_remedy():
    table = frame(60, ["X Y", "X Z", "Y Z"], ["prefer"], groups=[(1, 3)])
    table[["left", "right"]] = table["condition"].str.split(expand=True)
    with pytest.raises(Unsupported, match=r"\[choices\]"):
        analysis.advice(study_of(table, condition=["left", "right"], measures=["prefer"]))


@pytest.mark.parametrize("table", ["groups", "interaction_means", "simple_effects"])
def test_an_empty_table_has_the_columns_of_a_full_one(table):
    answers = frame(30, measures=["trust"])
    answers["age"] = answers["participant"].factorize()[0]
    study = study_of(answers, measures=["trust"], features=["age"])
    empty = analysis.contrasts(study, margin=0.3)
    full = analysis.contrasts(study, margin=0.3, groups={"old": ["A"], "new": ["B", "C"]}, moderators=["age"])
    assert list(getattr(empty, table)) == list(getattr(full, table))


def balanced_answers():
    """24 people in two groups, each with six answers."""
    person, trial = np.divmod(np.arange(144), 6)
    trust = 1 + (person % 3 + trial // 2 + (person * 7 + trial**2 * person // 3) % 4) / 2
    return pd.DataFrame(
        {"participant": person, "group": person % 2, "side": trial % 2, "time": trial // 2, "trust": trust}
    )


@pytest.mark.parametrize(
    ("rows", "factors", "from_afex"),
    [
        ("side == 0", ["group", "time"], [0.05519, 0.57447, 0.04762]),
        ("time < 2", ["side", "time"], [0.09524, 0.41667, 0.02778]),
    ],
)
def test_partial_eta_squared_is_that_of_an_anova(rows, factors, from_afex):
    """The values are those of `afex::aov_ez` with `es = "pes"`."""
    study = study_of(balanced_answers().query(rows), condition=factors, measures=["trust"])
    assert list(analysis.contrasts(study).effects["partial_eta2"]) == pytest.approx(from_afex, abs=1e-4)
