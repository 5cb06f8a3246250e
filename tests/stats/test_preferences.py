"""What people say matters and what level they prefer: the tests, and the sentences."""

import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of
from scipy import stats
from small_studies import answers, long_table

import analysis
from analysis.report.document import Paragraph, Table, plain
from analysis.report.sections.preferences import preferences_section

pytestmark = pytest.mark.filterwarnings("error")


def text_of(section):
    return " ".join(plain(block.text) for block in section.blocks if isinstance(block, Paragraph))


def preference_study(people, **columns):
    matters, wish = answers(2, people, 1, seed=2).repeat(2, axis=2)
    table = long_table(trust=answers(people, 2), matters=matters, wish=wish).assign(**columns)
    return study_of(table, measures=["trust"], preferences={"trust": {"importance": "matters", "level": "wish"}})


@pytest.mark.parametrize(("people", "tested"), [(4, False), (5, True)])
def test_a_test_of_preferences_needs_five_people(people, tested):
    study = preference_study(people)
    result = analysis.preferences(study)
    for table in (result.differences, result.gaps):
        assert table["difference"].notna().all()
        assert (table[["ci_low", "ci_high", "p", "p_holm"]].notna() == tested).all(axis=None)
    section = preferences_section(result, study)
    assert ("paired tests" in section.method) == tested
    assert len(section.left_out) == (0 if tested else 2)
    for reason in section.left_out:
        assert reason.startswith("preferences: ")
        assert "fewer than 5 people" in reason


def test_many_trials_by_four_people_are_still_four_people():
    table = long_table(trust=answers(20, 2)).assign(participant=lambda rows: rows["participant"] % 4, wish=3)
    gaps = analysis.preferences(study_of(table, measures=["trust"], preferences={"trust": {"level": "wish"}})).gaps
    assert gaps["n"].tolist() == [20, 20]
    assert gaps["p"].isna().all()


def test_preferences_that_cannot_be_compared_are_listed():
    study = preference_study(8, matters=5, wish=3)
    constant = analysis.preferences(study)
    assert any('on "trust": the difference is the same for everyone' in reason for reason in constant.left_out)
    assert preferences_section(constant, study).method.startswith("Ratings were compared")

    unanswered = analysis.preferences(preference_study(8, matters=np.nan))
    assert unanswered.left_out[0] == 'Nobody gave the importance of "trust".'

    table = long_table(trust=answers(8, 2)).assign(wish=lambda rows: rows["participant"])
    asked = {"trust": {"level": "wish", "scale": (0, 10)}}
    other_scale = analysis.preferences(study_of(table, measures=["trust"], preferences=asked))
    assert other_scale.gaps.empty
    assert "another scale" in other_scale.left_out[0]


def test_a_sentence_on_preferences_needs_the_corrected_test():
    differences = {"up": [1, 2] * 5, "down": [-1, -2] * 5, "weak": [1] * 4 + [0] * 6, "none": [1, -1] * 5}
    table = pd.DataFrame({"participant": range(10), "condition": "A", "wish": 3, **dict.fromkeys(differences, 3)})
    for name, difference in differences.items():
        table[f"{name}_matters"] = 3 + np.array(difference)
    asked = {name: {"importance": f"{name}_matters", "level": "wish"} for name in differences}
    study = study_of(table, measures=list(differences), preferences=asked)
    result = analysis.preferences(study)
    weak = result.differences.iloc[2]
    assert weak["p"] < 0.05
    assert weak["p_holm"] > 0.05
    section = preferences_section(result, study)
    shown = [block for block in section.blocks if isinstance(block, Table)][1]
    assert ["weak", "10", "0.40", "[0.03, 0.77]", ".074"] in shown.rows  # twice the paired t test's .037
    text = text_of(section)
    assert "above the preferred level for up." in text
    assert "below the preferred level for down." in text
    assert "importance, the order in this sample was up (M = 4.50), weak (M = 3.40), none" in text


def test_preferences_are_paired_tests_of_people():
    table = frame(50)
    rng = np.random.default_rng(1)
    asked = pd.DataFrame(rng.integers(1, 6, (50, 2)), table["participant"].unique(), ["matters", "wish"])
    preferences = {"trust": {"importance": "matters", "level": "wish"}}
    result = analysis.preferences(
        study_of(table.join(asked, "participant"), measures=["trust"], preferences=preferences)
    )
    assert result.table["n"].tolist() == [50, 50]
    assert result.differences["p"][0] == pytest.approx(stats.ttest_rel(asked["matters"], asked["wish"]).pvalue)
    gap = stats.ttest_rel(table.query("condition == 'B'")["trust"], asked["wish"])
    assert result.gaps.loc[1, ["ci_low", "ci_high"]].tolist() == pytest.approx(list(gap.confidence_interval()))
