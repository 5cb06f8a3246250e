"""The design check: which conditions can be compared, and its notes on balance, ceilings and floors."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of
from small_studies import answers, between_with_trials, long_table

import analysis

pytestmark = pytest.mark.filterwarnings("error")


def test_a_stray_does_not_make_a_comparison_within_people():
    result = analysis.design(between_with_trials()[0])
    assert result.overlap.to_numpy().tolist() == [
        ["A", "A", 15, ""],
        ["A", "B", 1, "between people"],
        ["B", "B", 16, ""],
    ]
    assert "Every pair of conditions can be compared only between people" in result.notes[0]
    assert "leaves out the 1 person who rated several" in result.notes[1]


def test_a_long_chain_of_conditions_is_linked_from_end_to_end():
    trust = answers(7, 8)
    trust[~(np.eye(7, 8, dtype=bool) | np.eye(7, 8, 1, dtype=bool))] = np.nan
    compared = analysis.design(study_of(long_table(trust=trust))).overlap.query("a == 'A'")["compared"]
    assert compared.tolist() == ["", "within people", *["through other conditions"] * 6]


def test_a_condition_that_nobody_rated_cannot_be_compared():
    study = replace(study_of(frame(10, "AB")), conditions=("A", "B", "Z"))
    assert analysis.design(study).overlap.query("a == 'A'")["compared"].tolist() == ["", "within people", "not at all"]


def test_the_order_of_a_few_ratings_is_not_judged():
    study = study_of(long_table(trust=answers(15, 2), position=[[1, 2]] * 15), position="position")
    assert "order" not in " ".join(analysis.design(study).notes)


@pytest.mark.parametrize(("a_first", "unbalanced"), [(20, False), (28, False), (32, True), (40, True)])
def test_an_unbalanced_order_is_stated_without_advice(a_first, unbalanced):
    position = [[1, 2]] * a_first + [[2, 1]] * (40 - a_first)
    study = study_of(long_table(trust=answers(40, 2), position=position), position="position")
    notes = " ".join(analysis.design(study).notes)
    assert ("The order was unbalanced" in notes) == unbalanced
    assert "covariates" not in notes


@pytest.mark.parametrize(("in_b", "unbalanced"), [(15, False), (16, True)])
def test_sizes_are_unbalanced_above_three_to_two(in_b, unbalanced):
    table = pd.DataFrame({"participant": range(10 + in_b), "condition": ["A"] * 10 + ["B"] * in_b, "trust": 3})
    assert (f"from 10 to {in_b} ratings" in " ".join(analysis.design(study_of(table)).notes)) == unbalanced


def test_an_end_is_crowded_above_two_answers_in_five():
    trust = np.transpose([[5, 5, 3, 3, 3], [5, 5, 5, 3, 3], [1, 1, 1, 3, 3], [5, 5, 5, 5, np.nan]])
    ceiling, floor = analysis.design(study_of(long_table(trust=trust))).notes[-2:]
    assert ceiling.endswith('the highest possible on "trust for B".')
    assert floor.endswith('the lowest possible on "trust for C".')
    short_scale = study_of(long_table(trust=trust.clip(max=3)), scale=(1, 3))
    assert "may hide" not in " ".join(analysis.design(short_scale).notes)


def test_each_way_of_comparing_and_each_flaw_of_a_design_is_named():
    # D and E have people of their own. The others rate A and B, or B and C, so only B links A to C.
    table = frame(40, "ABCDE", groups=[(1, 5)]).query("condition in ['D', 'E']")
    table = table.assign(participant=table["participant"] + "z", trust=5)
    chain = frame(80, "ABC")
    chain = chain[chain["condition"] != np.where(chain["participant"] < "who0040", "A", "C")]
    both = pd.concat([chain, table])
    result = analysis.design(study_of(both.assign(novelty=both["novelty"].mask(both["condition"] == "A"))))
    compared = result.overlap.set_index(["a", "b"])["compared"]
    assert [compared["A", other] for other in "BCD"] == ["within people", "through other conditions", "between people"]
    notes = " ".join(result.notes)
    for words in ('no answers on "novelty for A"', "unbalanced", "A ceiling", "trust for D"):
        assert words in notes
