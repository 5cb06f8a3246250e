"""Classical tests on awkward designs, and the reasons where there is none."""

import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of
from scipy import stats
from small_studies import answers, long_table

import analysis
from analysis.stats.analyses.classical import classical_left_out

pytestmark = pytest.mark.filterwarnings("error")


def test_a_few_stray_rows_do_not_block_the_rank_test():
    people = frame(40, measures=["trust"], groups=[(1, 3)])
    in_two_conditions = people[:1].assign(condition="A" if people["condition"][0] != "A" else "B")
    twice_in_one = people[1:2].assign(trust=people["trust"][1] % 5 + 1)
    table = pd.concat([people, in_two_conditions, twice_in_one])
    (test,) = analysis.classical_tests(study_of(table)).itertuples()
    means = (
        table[table["participant"] != people["participant"][0]].groupby(["condition", "participant"])["trust"].mean()
    )
    expected = stats.kruskal(*(means[condition] for condition in "ABC"))
    assert test.statistic == pytest.approx(expected.statistic)
    assert test.people == 39


def test_a_rating_given_twice_is_averaged_and_two_conditions_need_no_correction():
    trust = answers(12, 2)
    table = long_table(trust=trust)
    study = study_of(pd.concat([table, table[:1].assign(trust=1)]))
    trust[0, 0] = (trust[0, 0] + 1) / 2
    paired = stats.ttest_rel(*trust.T)
    anova = analysis.classical_tests(study).iloc[0]
    assert anova[["statistic", "df1", "df2", "p", "p_corrected", "epsilon", "people"]].tolist() == pytest.approx(
        [paired.statistic**2, 1, 11, paired.pvalue, paired.pvalue, 1, 12]
    )
    assert classical_left_out(study) == ()


def test_each_measure_without_a_classical_test_is_listed_with_the_reason():
    whole = answers(8, 3)
    holed = whole.copy()
    few = whole.copy()
    holed[0, 0] = few[3:] = np.nan
    shifted = whole[:, :1] / 3 + [1.1, 1.2, 1.3]
    study = study_of(long_table(whole=whole, holed=holed, too=holed[::-1], few=few, shifted=shifted))
    tests = analysis.classical_tests(study)
    assert tests[["measure", "test"]].to_numpy().tolist() == [
        ["whole", "repeated-measures ANOVA"],
        ["whole", "Friedman"],
        ["shifted", "Friedman"],
    ]
    reasons = classical_left_out(study)
    beginnings = [
        'There is no classical test of "holed", "too": it needs a complete design',
        'There is no classical test of "few": it needs at least 5 people, and more people than conditions',
        'There is no repeated-measures ANOVA of "shifted": the conditions differ by the same amounts',
    ]
    for reason, beginning in zip(reasons, beginnings, strict=True):
        assert reason.startswith(beginning)


def test_between_people_a_measure_of_one_condition_is_listed():
    table = frame(20, groups=[(1, 3)])
    study = study_of(table.assign(trust=table["trust"].where(table["condition"] == "A")))
    assert classical_left_out(study) == (
        'There is no classical test of "trust": fewer than two conditions have answers.',
    )


def test_without_any_classical_test_there_is_no_list_of_omissions():
    assert classical_left_out(study_of(frame(20, groups=[(2, 3)]))) == ()
    assert classical_left_out(study_of(frame(20, conditions="A"))) == ()
