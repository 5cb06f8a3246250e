"""The model of choices: against R's stored results, by hand, and where the answers are degenerate."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from calibration import choices as simulated
from calibration.rates import false_claims, found_claims
from helpers import SHARED, assert_matches, needs_shared
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from stored_r import R, expected
from wording import words

import analysis
from analysis import Study, Unsupported
from analysis.report.sections.choices import choice_sentences, choices_section
from analysis.stats.model.choice import fit_choice
from analysis.stats.model.inference import estimate_contrasts

SIDES = {"left": "left", "right": "right", "answer": "answer"}
DECLARED = {
    "two-way": {**SIDES, "scale": (1, 3)},
    "scale": {**SIDES, "scale": (1, 5)},
    "pick": {"pick": "pick", "among": ["shown_0", "shown_1", "shown_2"]},
    "ranks": {"ranks": "rank_{condition}", "unranked": "last"},
}
CLOSE = (1e-5, 1e-4)
DF = (0, 2e-3)
P = (1e-5, 0.01)


def study_of(table, choice, **keys):
    return Study.from_frame(table, participant="id", choices={"c": choice}, **keys)


@cache
def stored(name):
    return study_of(pd.read_csv(R / "data" / f"simulated-{name}.csv"), DECLARED[name])


def trials(*counts):
    """One person for each trial, from the left option, the right one, the answer and how many gave it."""
    rows = []
    for left, right, answer, people in counts:
        rows += [(left, right, answer)] * people
    return pd.DataFrame(rows, columns=list(SIDES)).rename_axis("id").reset_index()


def text(result):
    return words(choices_section(result))


@pytest.mark.parametrize("name", ["two-way", "scale", "pick"])
def test_pairs_and_omnibus_agree_with_r(name):
    result = analysis.choices(stored(name))
    limits = {"ci_low": (1e-3, 0), "ci_high": (1e-3, 0)}
    theirs = expected("choices", data=name)
    assert_matches(result.table, theirs, ["a", "b"], log_odds=CLOSE, se=CLOSE, df=DF, p=P, p_unadjusted=P, **limits)
    assert_matches(result.omnibus, expected("choice_omnibus", data=name), ["df1"], f=DF, df2=DF, p=P)
    assert_matches(result.worths, expected("choice_worths", data=name), ["option"], log_worth=CLOSE, se=CLOSE, **limits)
    if name != "pick":
        side = expected("choice_sides", data=name).assign(measure="c")
        assert_matches(result.sides, side, ["measure"], log_odds=CLOSE, se=CLOSE, df=DF, p=P, **limits)


@pytest.mark.parametrize("name", DECLARED)
def test_the_models_own_errors_are_those_of_r(name):
    model = fit_choice(stored(name), "c")
    a, b = np.triu_indices(4, 1)
    ours = estimate_contrasts(model.fit.model_based(), model.worth_weights[a] - model.worth_weights[b])
    assert ours.se == pytest.approx(expected("choices", data=name)["se_model"].to_numpy(), rel=1e-4)


def test_ranks_have_clogits_estimates_and_the_weaker_of_two_tests():
    result = analysis.choices(stored("ranks"))
    whole = expected("choices", data="ranks").reset_index()
    broken = expected("choices", data="ranks in pairs").reset_index()
    opposed = whole["log_odds"] * broken["log_odds"] < 0
    theirs = whole.assign(
        p=np.maximum(whole["p"], broken["p"]).mask(opposed, 1),
        p_unadjusted=np.maximum(whole["p_unadjusted"], broken["p_unadjusted"]).mask(opposed, 1),
        ci_low=np.minimum(whole["ci_low"], broken["ci_low"]),
        ci_high=np.maximum(whole["ci_high"], broken["ci_high"]),
    )
    limits = {"ci_low": (1e-3, 0), "ci_high": (1e-3, 0)}
    assert_matches(result.table, theirs, ["a", "b"], log_odds=CLOSE, se=CLOSE, df=DF, p=P, p_unadjusted=P, **limits)
    both = expected("choice_omnibus").query("data.str.startswith('ranks')")
    assert_matches(result.omnibus, both.nlargest(1, "p"), ["df1"], f=DF, df2=DF, p=P)


def test_a_scale_gives_nearly_the_tests_of_the_ordinal_model():
    table = analysis.choices(stored("scale")).table
    theirs = expected("choices", data="scale")["t_ordinal"].to_numpy()
    assert (table["log_odds"] / table["se"]).to_numpy() == pytest.approx(theirs, rel=0.1, abs=0.2)


def test_counts_shares_and_odds_by_hand():
    table = trials(
        ("A", "B", "A", 16), ("A", "B", "B", 4), ("B", "A", "A", 8), ("B", "A", "B", 8), ("B", "A", "tie", 4)
    )
    result = analysis.choices(study_of(table, SIDES))
    pair = result.table.iloc[0]
    # A's odds are 4 on the left and 1 on the right: a factor of 2 for A, and 2 for the side.
    assert pair.log_odds == pytest.approx(np.log(2))
    assert result.sides["log_odds"][0] == pytest.approx(np.log(2))
    assert pair.wins == 24
    assert pair.ties == 4
    assert pair.losses == 12
    assert result.worths["share"].tolist() == pytest.approx([26 / 40, 14 / 40])
    assert result.omnibus.loc[0, ["n", "people", "stimuli"]].tolist() == [40, 40, 0]


def test_first_places_and_mean_ranks_by_hand():
    table = pd.DataFrame({"id": range(4), "r_A": [1, 1, 2, 1], "r_B": [2, 1, 1, None], "r_C": [3, 3, None, None]})
    result = analysis.choices(study_of(table, {"ranks": "r_{condition}", "unranked": "last"}))
    assert result.worths["share"].tolist() == pytest.approx([2.5 / 4, 1.5 / 4, 0])
    assert result.worths["mean_rank"].tolist() == pytest.approx([5 / 4, 4 / 3, 3])
    assert result.table[["wins", "ties", "losses"]].to_numpy().tolist() == [[2, 1, 1], [4, 0, 0], [3, 0, 0]]


def test_a_claim_needs_the_omnibus_test_with_holms_correction():
    table = pd.DataFrame({"id": range(40), "p": ["A"] * 27 + ["B"] * 13, "q": ["A", "B"] * 20})
    assert analysis.choices(study_of(table, {"pick": "p"})).table["claimed"].all()
    both = analysis.choices(Study.from_frame(table, choices={"p": {"pick": "p"}, "q": {"pick": "q"}}))
    assert both.omnibus["p_holm"][0] == pytest.approx(2 * both.omnibus["p"][0])
    assert both.table["p"][0] < 0.05
    assert not both.table["claimed"].any()


def test_a_divisive_option_is_not_called_worse():
    """A is first for half of the people and last for the rest."""
    orders = [(1, 2, 3), (1, 3, 2), (3, 1, 2), (3, 2, 1)] * 150
    study = study_of(pd.DataFrame(orders, columns=["r_A", "r_B", "r_C"]).assign(id=range(600)), {"ranks": "r_{x}"})
    result = analysis.choices(study)
    assert (result.table["log_odds"] / result.table["se"])[0] < -2.5
    assert (result.table["p"] > 0.99).all()
    assert result.omnibus["p"][0] > 0.99
    model = fit_choice(study, "c")
    assert model.fit_for(model.worth_weights[1] - model.worth_weights[0]) is model.head_to_head


@pytest.mark.parametrize("repeats", [1, 10])
@pytest.mark.parametrize(("people", "claimed"), [(5, False), (6, False), (7, True), (30, True)])
def test_an_option_that_always_wins(people, claimed, repeats):
    table = pd.DataFrame({"id": np.repeat(range(people), 2 * repeats), "answer": "A"})
    table = table.assign(left=["A", "B"] * people * repeats, right=["B", "A"] * people * repeats)
    result = analysis.choices(study_of(table, SIDES))
    pair = result.table.iloc[0]
    assert pair.log_odds == pytest.approx(np.log((people + 0.5) / 0.5))  # half a person is added to each side
    assert pair.claimed == claimed
    assert pair.p >= 2 * 0.5**people  # the sign test
    assert '"A" never lost and "B" never won' in text(result)
    assert ("with odds of at least" in text(result)) == claimed


def test_an_option_that_nobody_picks_loses_to_the_rest():
    table = pd.DataFrame({"id": range(60), "p": ["A", "B"] * 30})
    result = analysis.choices(study_of(table, {"pick": "p", "options": ["A", "B", "C"]}))
    assert result.table["claimed"].tolist() == [False, True, True]
    assert "A and B were preferred to C" in text(result)


def test_everyone_answers_left():
    result = analysis.choices(study_of(trials(("A", "B", "left", 20), ("B", "A", "left", 20)), SIDES))
    assert result.table["log_odds"][0] == pytest.approx(0, abs=1e-6)
    assert "people favoured the left side" in text(result)


def test_options_that_no_chain_links_are_not_compared():
    table = trials(("A", "B", "A", 25), ("A", "B", "B", 5), ("C", "D", "C", 15), ("C", "D", "D", 15))
    study = study_of(table, SIDES)
    result = analysis.choices(study)
    assert result.table["log_odds"].tolist() == pytest.approx([np.log(5), *[np.nan] * 4, 0], nan_ok=True, abs=1e-8)
    assert result.omnibus["df1"][0] == 2
    assert '"A", "B"; "C", "D"' in result.left_out[0]
    model = fit_choice(study, "c")
    assert np.isnan(estimate_contrasts(model.fit, model.worth_weights[:1] - model.worth_weights[2:3]).p)


@pytest.mark.parametrize("swapped", [0, 1])
def test_an_option_that_is_always_on_the_left(swapped):
    table = trials(("A", "B", "A", 40), ("A", "B", "B", 10), ("A", "C", "A", 25), ("A", "C", "C", 25))
    table.loc[: swapped - 1, ["left", "right"]] = ["B", "A"]
    result = analysis.choices(study_of(table, SIDES))
    assert result.sides.empty
    assert result.table["fixed_sides"].tolist() == [True, True, False]
    assert result.table["log_odds"][0] == pytest.approx(np.log(4))
    assert "may be a preference for one side" in next(choice_sentences(result.table[:1]))
    assert "one side" not in next(choice_sentences(result.table[2:]))


def test_too_few_people_get_estimates_but_no_test():
    table = simulated.side_by_side_table(np.random.default_rng(0), 4, trials=30)
    result = analysis.choices(study_of(table, SIDES))
    assert result.table["log_odds"].notna().all()
    assert result.table["p"].isna().all()
    assert result.omnibus["p"].isna().all()
    assert result.sides["p"].isna().all()
    assert "no preference could be tested" in text(result)


def test_an_option_that_few_people_met_leaves_the_others_their_tests():
    table = trials(("B", "C", "B", 20), ("C", "B", "B", 20), ("B", "C", "C", 5), ("C", "B", "C", 5), ("A", "B", "A", 3))
    result = analysis.choices(study_of(table, SIDES))
    assert result.table["p"].notna().tolist() == [False, False, True]
    assert result.table["claimed"].tolist() == [False, False, True]
    assert result.worths["se"].notna().tolist() == [False, True, True]


def test_without_any_comparison_the_analysis_is_unsupported():
    with pytest.raises(Unsupported, match="same option on both sides"):
        analysis.choices(study_of(trials(("A", "A", "left", 9)), SIDES))
    with pytest.raises(Unsupported, match="no answer compares"):
        analysis.choices(study_of(trials(("A", "B", "-9", 9)), SIDES, missing=[-9]))


def test_stimuli_give_the_error_of_their_mean():
    """Everyone agrees on each stimulus, so the stimuli alone are the sample."""
    winners = ["A"] * 7 + ["B"] * 3
    table = pd.DataFrame({"id": np.repeat(range(200), 10), "item": list(range(10)) * 200, "p": winners * 200})
    pair = analysis.choices(study_of(table, {"pick": "p"}, stimulus="item")).table.iloc[0]
    # The error of a log odds is 1 / sqrt(n p q), here with n - 1 for the ten stimuli.
    assert pair.se == pytest.approx(np.sqrt(1 / (9 * 0.7 * 0.3)), rel=0.01)
    assert pair.df == pytest.approx(9, rel=0.02)
    assert not pair.claimed


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 7), *[st.sampled_from("ABCD")] * 2, st.integers(1, 5)), min_size=1, max_size=40)
)
def test_mirrored_trials_give_the_same_preferences(rows):
    table = pd.DataFrame([(0, "A", "B", 1), *rows], columns=["id", *SIDES])
    mirrored = table.assign(left=table["right"], right=table["left"], answer=6 - table["answer"])[::-1]
    ours, theirs = (analysis.choices(study_of(own, DECLARED["scale"])) for own in (table, mirrored))
    pd.testing.assert_frame_equal(ours.table, theirs.table, atol=1e-4, rtol=1e-3)
    assert "nan" not in text(ours)


def test_people_can_be_drawn_with_replacement():
    choice = stored("two-way").choices["c"]
    drawn = choice.take_people(np.array([3, 99, 3, 0]))
    for new, old in enumerate([3, 99, 3, 0]):
        assert np.array_equal(drawn.merit[drawn.person == new], choice.merit[choice.person == old])


@pytest.mark.parametrize(("name", "people"), [("side bias", 60), ("8 shared stimuli", 100)])
def test_claims_are_rarely_false_and_often_found(name, people):
    design = next(design for design in simulated.DESIGNS if name in design.name)
    false = [false_claims(design, people, run, summary=False)[simulated.PAIR.name] for run in range(20)]
    assert sum(false) <= stats.binom.ppf(0.99, 20, 0.05)
    assert sum(found_claims(design, people, run)[simulated.PAIR.name] for run in range(5)) >= 3


def test_a_study_of_choices_alone_has_a_report(tmp_path):
    analysis.write_report(stored("pick"), tmp_path / "report", jobs=1)
    columns = next((tmp_path / "report").rglob("choices.csv")).read_text("utf-8-sig").splitlines()[0]
    assert columns.startswith("measure,a,b,log_odds,se,ci_low,ci_high,p,df,p_unadjusted,claimed")


@needs_shared
def test_the_list_that_people_reject():
    table = pd.read_csv(SHARED / "cases/designs/side-by-side/data.csv").rename(columns={"participant": "id"})
    result = analysis.choices(study_of(table, {**SIDES, "answer": "prefer"}, scale=(1, 5)))
    assert result.table["claimed"].tolist() == [False, True, True]
    assert "X and Y were preferred to Z" in text(result)
