"""What the opening summary may claim, and that the report's sentences keep to it."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of
from references import statsmodels_holm
from scipy import stats
from small_studies import rising_then_falling
from wording import report_text

import analysis
from analysis.stats.analyses.findings import correct_together


def test_each_exploratory_topic_gets_an_equal_share_of_one_per_cent():
    table = analysis.findings(study_of(frame(60, effect=0.25))).table.query("not planned")
    assert table["topic"].unique().tolist() == ["contrasts", "correlations", "quadratic", "paths", "impact"]
    for _, rows in table.groupby("topic"):
        holm = statsmodels_holm(rows["p"])
        # Five topics share 1%, and p is rescaled so that it can be read against 5%.
        assert rows["p_summary"].tolist() == pytest.approx((5 * holm * 0.05 / 0.01).clip(max=1))
    significant_in_summary = (table["p_summary"] < 0.05).sum()
    assert 0 < table["claimed"].sum() <= significant_in_summary
    assert significant_in_summary < (table["p"] < 0.05).sum()


def test_without_hypotheses_the_goal_is_tested_as_if_it_were_the_only_measure():
    table = frame(40, "AB", list("abcdefg"), effect=0.25, seed=3)
    first, second = (rows["g"] for _, rows in table.groupby("condition"))
    (planned,) = analysis.findings(study_of(table)).table.query("planned").itertuples()
    assert planned.test == "g | A | B"
    assert planned.p_summary == pytest.approx(stats.ttest_rel(first, second).pvalue)


def test_with_nothing_planned_exploration_has_the_whole_error_rate():
    result = analysis.findings(study_of(frame(conditions="A")))
    assert result.exploratory_alpha == 0.05
    assert not result.table["planned"].any()


def test_the_report_has_the_same_findings(tmp_path):
    study = study_of(frame(40))
    analysis.write_report(study, tmp_path, jobs=1, only="contrasts,correlations,quadratic,paths,impact")
    result = analysis.findings(study)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "tables" / "findings.csv"), result.table, check_dtype=False)
    assert "<img" in result._repr_html_()


def test_where_only_the_condition_acts_nothing_else_is_claimed(tmp_path):
    study = study_of(frame(400, effect=0.8, correlation=0))
    text = report_text(study, tmp_path, only="contrasts,correlations,paths")
    assert set(analysis.findings(study).table.query("claimed")["topic"]) == {"contrasts"}
    assert "did not establish a relation between the variables" in text
    assert not re.search(r"pairs? correlated|went with", text)


def test_no_sentence_gives_a_direction_to_a_relation_that_turns(tmp_path):
    study = rising_then_falling()
    assert analysis.paths(study).table["claimed"][0]
    assert analysis.impact(study).table["trend"][0] == "rising"
    text = report_text(study, tmp_path, only="correlations,quadratic,paths,impact")
    assert "satisfaction is highest where novelty is near" in text
    assert "higher novelty" not in text


def test_the_summary_warns_of_a_fixed_order(tmp_path):
    table = frame(60, measures=["trust"])
    study = study_of(table.assign(position=table["condition"].rank(method="dense")), position="position")
    assert report_text(study, tmp_path, only="contrasts").count("may be an effect of the order") == 2


def test_the_summary_claims_nothing_that_its_section_does_not():
    study = study_of(frame(effect=1))
    table = analysis.contrasts(study).table
    result = correct_together(study, {"contrasts": table.assign(claimed=table["measure"] == "trust")})
    assert (result.table["p_summary"] < 0.05).all()
    assert set(result.claims["contrasts"]["measure"]) == {"trust"}


def test_a_time_that_is_declared_with_a_scale_is_neither_rated_nor_praised(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"participant": range(80), "condition": ["A", "B"] * 40})
    table["seconds"] = rng.normal(100, 10, 80).round() + 40 * (table["condition"] == "B")
    keys = {"participant": "participant", "condition": "condition"}
    study = analysis.Study.from_frame(table, measures={"seconds": {"items": "seconds", "scale": (0, 600)}}, **keys)
    text = report_text(study, tmp_path)
    assert "On seconds, B was higher than A by" in text
    assert "which is no rating scale" in text
    assert set(analysis.advice(study).table["standing"]) == {""}
    declared = {"seconds": {"items": "seconds", "scale": (0, 600), "better": "lower"}}
    advice = analysis.advice(analysis.Study.from_frame(table, measures=declared, **keys))
    assert advice.table["standing"].tolist() == ["strong", "weak"]


def test_sides_that_are_declared_as_factors_are_questioned_before_any_finding(tmp_path):
    pairs = [(left, right) for left in "XYZ" for right in "XYZ" if left != right] * 20
    table = pd.DataFrame(pairs, columns=["left", "right"]).rename_axis("participant").reset_index()
    table["prefer"] = np.random.default_rng(0).integers(1, 4, len(table)) + 2 * (table["left"] == "Z")
    study = analysis.Study.from_frame(
        table, participant="participant", condition=["left", "right"], scale=(1, 5), measures=["prefer"]
    )
    text = report_text(study, tmp_path)
    assert text.index("look like the two sides") < text.index("the planned test")
    assert "It is strong" not in text
