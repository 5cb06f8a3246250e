"""Declared hypotheses: what each form tests, their verdicts, and their place in the report."""

import runpy

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, frame, study_of
from references import statsmodels_holm
from scipy import stats
from small_studies import FACTORS, before_and_after, gains
from wording import report_text

import analysis
from analysis import InputError, Study

EXAMPLE = ROOT / "data" / "raw" / "example-factorial"


def verdicts(table, declared, **keys):
    return analysis.hypotheses(study_of(table, hypotheses=declared, **keys)).table.set_index("name")


def directed(higher, lower, measure="trust"):
    return {"measure": measure, "higher": higher, "lower": lower}


def test_conditions_groups_and_lists_are_paired_tests_of_their_means():
    table = frame(50)
    wide = table.pivot(index="participant", columns="condition", values="trust")
    declared = {"one": directed("C", "A"), "group": directed("new", "A"), "list": directed(["B", "C"], "A")}
    rows = verdicts(table, declared, contrasts={"groups": {"new": ["B", "C"], "old": ["A"]}})
    one = stats.ttest_rel(wide["C"], wide["A"])
    both = stats.ttest_rel(wide[["B", "C"]].mean(axis=1), wide["A"])
    assert rows["p"].tolist() == pytest.approx([one.pvalue, both.pvalue, both.pvalue])
    assert rows.loc["one", ["ci_low", "ci_high"]].tolist() == pytest.approx(list(one.confidence_interval()))
    assert rows["p_holm"].tolist() == pytest.approx(statsmodels_holm(rows["p"]))


def test_a_significant_result_in_the_other_direction_is_contradicted(tmp_path):
    study = study_of(frame(), hypotheses={"H1": directed("A", "C")})
    row = analysis.hypotheses(study).table.iloc[0]
    assert row["p_holm"] < 0.05
    assert not row["supported"]
    assert "was contradicted" in report_text(study, tmp_path, only="hypotheses")


def test_levels_and_terms_of_a_factorial_design():
    table = before_and_after()
    declared = {"level": directed("t2", "condition=t1"), "term": {"measure": "trust", "effect": "condition:group"}}
    rows = verdicts(table, declared, scale=(1, 6), **FACTORS)
    mean_gain = gains(table).groupby("group").mean()
    assert rows["estimate"].tolist() == pytest.approx([mean_gain.mean(), mean_gain["treated"] - mean_gain["control"]])
    assert rows["p"]["term"] == pytest.approx(stats.ttest_ind(gains(table)["treated"], gains(table)["control"]).pvalue)


def test_a_term_with_several_contrasts_has_hotellings_test():
    table = frame(40)
    differences = table.pivot(index="participant", columns="condition", values="trust").diff(axis=1).iloc[:, 1:]
    t_squared = 40 * differences.mean() @ np.linalg.solve(differences.cov(), differences.mean())
    row = verdicts(table, {"H": {"measure": "trust", "effect": "condition"}}).loc["H"]
    assert np.isnan(row["estimate"])
    assert row["p"] == pytest.approx(stats.f.sf(t_squared * 38 / 39 / 2, 2, 38))


def test_a_path_is_named_by_its_label_its_effect_or_its_ends():
    declared = {
        "label": {"path": "a"},
        "ends": {"path": "trust~novelty"},
        "defined": {"path": "via", "sign": "negative"},
    }
    model = "trust ~ a*novelty; satisfaction ~ b*trust; via := a*b"
    table = frame(120, effect=0)
    rows = verdicts(table, declared, paths={"model": model})
    assert rows["estimate"][:2].tolist() == pytest.approx(
        [stats.linregress(table["novelty"], table["trust"]).slope] * 2
    )
    assert rows["supported"].tolist() == [True, True, False]


def test_a_path_that_only_the_condition_makes_is_not_supported():
    table = frame(300, effect=1, correlation=0)
    assert not verdicts(table, {"H": {"path": "trust ~ novelty"}}, paths={"model": "trust ~ novelty"})["supported"]["H"]


def test_a_hypothesis_without_a_test_is_listed_and_still_counts_in_the_family():
    table = frame()
    table["novelty"] = table["novelty"].mask(table["condition"] == "C")
    study = study_of(table, hypotheses={"H1": directed("B", "A"), "H2": directed("C", "A", "novelty")})
    result = analysis.hypotheses(study)
    assert result.table["p_holm"][0] == pytest.approx(2 * result.table["p"][0])
    assert '"H2" has no test' in result.left_out[0]


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        (directed("t2", "t1", "trsut"), 'no measure. Did you mean "trust"'),
        (directed("treatd", "control"), 'Did you mean "treated"'),
        (directed("treated", "t1"), "both sides include"),
        ({"measure": "trust", "effect": "group:tme"}, "no factor or feature"),
        ({"measure": "trust", "higher": "t1"}, "give either"),
    ],
)
def test_a_mistake_names_its_cause(declared, message):
    with pytest.raises(InputError, match=message):
        verdicts(before_and_after(), {"H": declared}, scale=(1, 6), **FACTORS)


def test_a_level_that_two_factors_share_needs_its_factor():
    table = before_and_after().replace({"treated": "on", "control": "off", "t2": "on", "t1": "off"})
    with pytest.raises(InputError, match='as in "group = on"'):
        verdicts(table, {"H": directed("on", "off")}, scale=(1, 6), **FACTORS)
    assert verdicts(table, {"H": directed("group = on", "group = off")}, scale=(1, 6), **FACTORS)["estimate"]["H"] > 0


def test_the_second_example_finds_its_true_effects_and_opens_with_them(tmp_path):
    study = analysis.load_study(EXAMPLE / "study.toml")
    rows = analysis.hypotheses(study).table.set_index("name")
    assert rows["supported"].tolist() == [True, True, True, False, True]
    assert rows["ci_low"]["H3"] < np.log(1.45) < rows["ci_high"]["H3"]  # the simulator's true effect
    text = report_text(study, tmp_path)
    assert text.index("was supported") < text.index("Everything else is exploratory") < text.index("2 (between)")


def test_the_second_examples_files_are_the_simulators():
    for name, table in runpy.run_path(str(ROOT / "data" / "make_factorial_example.py"))["example"]().items():
        assert (EXAMPLE / f"simulated-{name}.csv").read_text("utf-8") == table.to_csv(index=False, lineterminator="\n")


def test_a_hypothesis_on_ranks_must_also_hold_in_pairs():
    """Half of the people put A first and half last. Plackett-Luce alone would call it the worst."""
    orders = [[1, 2, 3, 4], [1, 3, 4, 2], [1, 4, 2, 3], [4, 1, 2, 3], [4, 2, 3, 1], [4, 3, 1, 2]]
    table = pd.DataFrame(orders * 60, columns=[f"rank_{option}" for option in "ABCD"]).rename_axis("id").reset_index()
    keys = {"choices": {"order": {"ranks": "rank_{condition}"}}, "hypotheses": {"H": directed("B", "A", "order")}}
    (row,) = analysis.hypotheses(Study.from_frame(table, participant="id", **keys)).table.itertuples()
    assert row.p > 0.9


def test_a_preference_that_may_be_one_for_a_side_says_so(tmp_path):
    table = pd.DataFrame({"id": range(60), "left": "A", "right": "B", "answer": [1] * 48 + [2] * 12})
    choice = {"left": "left", "right": "right", "answer": "answer", "scale": (1, 2)}
    keys = {"choices": {"best": choice}, "hypotheses": {"H": directed("A", "B", "best")}}
    text = report_text(Study.from_frame(table, participant="id", **keys), tmp_path)
    assert "may be one for that side" in text
    assert text.count("The study has choices, but no measures") == 1


def with_a_control_group():
    """A 2 x 2 between people, and a fifth cell whose level of `a` occurs with one level of `b` only."""
    means = {("none", "low"): 0, ("how", "low"): 1, ("how", "high"): 2, ("why", "low"): 1, ("why", "high"): 5}
    rows = [(a, b, mean + noise) for (a, b), mean in means.items() for noise in np.linspace(-1, 1, 10)]
    return pd.DataFrame(rows, columns=["a", "b", "y"]).rename_axis("participant").reset_index()


def test_what_empty_cells_leave_of_a_term_is_estimated_in_the_measures_units_and_named(tmp_path):
    declared = {"main": {"measure": "y", "effect": "a"}, "both": {"measure": "y", "effect": "b:a"}}
    measures = {"y": {"items": "y", "kind": "number"}}
    keys = {"participant": "participant", "condition": ["a", "b"], "measures": measures, "hypotheses": declared}
    study = Study.from_frame(with_a_control_group(), **keys)
    assert analysis.hypotheses(study).table["estimate"].tolist() == pytest.approx([1.5 - 3, (1 - 2) - (1 - 5)])
    text = report_text(study, tmp_path, only=["hypotheses", "contrasts"])
    assert "was supported for the levels how and why of a" in text
    assert "The difference how − why was −1.50" in text
    assert "(how − why) × (low − high) was 3.00" in text


@pytest.mark.parametrize(
    ("hypothesis", "topic", "test"),
    [
        (directed("C", "A"), "contrasts", "trust | A | C"),
        ({"path": "satisfaction ~ trust"}, "paths", "satisfaction | trust"),
    ],
)
def test_a_declared_test_is_not_exploratory_too(hypothesis, topic, test):
    def explored(**keys):
        table = analysis.findings(study_of(frame(15), **keys)).table
        return set(table["test"][table["topic"] == topic])

    assert explored() - explored(hypotheses={"H1": hypothesis}) == {test}


@pytest.mark.parametrize("hypothesis", [{"effect": "b"}, {"higher": "high", "lower": "b = low"}])
def test_nor_is_a_declared_term(hypothesis):
    keys = {"participant": "participant", "condition": ["a", "b"], "measures": {"y": {"items": "y", "kind": "number"}}}
    study = Study.from_frame(with_a_control_group()[10:], hypotheses={"H1": {"measure": "y", **hypothesis}}, **keys)
    assert analysis.findings(study).table["test"].tolist() == ["H1", "y | a", "y | a:b"]


def test_a_list_is_spoken_of_as_its_mean_and_a_small_difference_keeps_its_digits(tmp_path):
    table = frame().assign(trust=lambda rows: rows["trust"] / 1000)
    measures = {"trust": {"items": "trust", "kind": "number"}}
    study = study_of(table, measures=measures, hypotheses={"H1": directed("C", ["A", "B"])})
    text = report_text(study, tmp_path, only="hypotheses")
    assert "for C than for the mean of A and B" in text
    assert "95% CI [0.00023, 0.00072]" in text  # the paired t interval


def test_a_measure_that_was_asked_once_does_not_generalise_over_stimuli(tmp_path):
    person, film = np.indices((20, 4)).reshape(2, -1)
    answers = {"like": 1 + (person * 3 + film * film) % 5, "overall": 1 + person % 5}
    table = pd.DataFrame({"participant": person, "condition": person % 2, "film": film, **answers})
    study = study_of(table, measures=["like", "overall"], stimulus="film")
    assert "asked once (overall) hold for these stimuli only" in report_text(study, tmp_path, only="contrasts")
