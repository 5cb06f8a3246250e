"""Each estimate that a sentence quotes is printed in a table that it cites, the same way up."""

import re

import numpy as np
import pandas as pd
import pytest
from wording import words

import analysis
from analysis.report.document import CITATION, Bullets, Table, plain
from analysis.report.sections.choices import choices_section
from analysis.report.sections.contrasts import contrasts_section
from analysis.report.sections.data import data_section
from analysis.report.sections.differences import ratio
from analysis.report.sections.hypotheses import hypotheses_section
from analysis.stats.analyses.classical import classical_tests

ESTIMATE = re.compile(r"\d*\.\d+%?|\d+%(?! CI)")
# The two means of each style have the geometric means 20 and 40.
SECONDS = {("short", "lay"): 10, ("short", "expert"): 40, ("long", "lay"): 20, ("long", "expert"): 80}


@pytest.fixture(scope="module")
def timed():
    rows = [(*cell, mean * spread) for cell, mean in SECONDS.items() for spread in [0.5, 1, 1.5] * 10]
    table = pd.DataFrame(rows, columns=["style", "group", "seconds"])
    return analysis.Study.from_frame(
        table,
        condition=["style", "group"],
        measures={"seconds": {"items": "seconds", "kind": "duration"}},
        hypotheses={"H1": {"measure": "seconds", "higher": "long", "lower": "short"}},
    )


@pytest.fixture(scope="module")
def side_by_side():
    """B is chosen by 60 of 80 people."""
    rows = [("A", "B", 1)] * 15 + [("A", "B", 2)] * 25 + [("B", "A", 1)] * 35 + [("B", "A", 2)] * 5
    table = pd.DataFrame(rows, columns=["left", "right", "answer"])
    return analysis.Study.from_frame(
        table,
        choices={"preferred": {"left": "left", "right": "right", "answer": "answer", "scale": [1, 2]}},
        hypotheses={"H1": {"measure": "preferred", "higher": "B", "lower": "A"}},
    )


def quoted_and_printed(section):
    """For each cited passage of the section's lists, its estimates and those of the tables that it cites."""
    printed = {
        f"table:{table.name}": ESTIMATE.findall(" ".join(cell for row in table.rows for cell in row))
        for table in section.blocks
        if isinstance(table, Table)
    }
    items = [item for block in section.blocks if isinstance(block, Bullets) for item in block.items]
    for item in items:
        parts = CITATION.split(item)
        for passage, targets in zip(parts[::2], parts[1::2], strict=False):
            in_tables = {number for target in targets.split() for number in printed.get(target, [])}
            yield set(ESTIMATE.findall(plain(passage))), in_tables


def first_row(section, name):
    table = next(block for block in section.blocks if isinstance(block, Table) and block.name == name)
    return dict(zip(map(plain, table.header), table.rows[0], strict=True))


def assert_printed(section):
    passages = list(quoted_and_printed(section))
    assert any(quoted for quoted, _ in passages)
    assert [number for quoted, printed in passages for number in quoted - printed] == []


def test_a_hypothesis_about_one_factor_has_its_means_in_a_table(timed):
    section = hypotheses_section(analysis.hypotheses(timed), timed, analysis.contrasts(timed))
    assert "were 40.00 for style = long and 20.00 for style = short" in words(section)
    assert_printed(section)


def test_a_ratio_of_times_is_printed_as_it_is_quoted(timed):
    section = contrasts_section(analysis.contrasts(timed), timed)
    assert "long took 2.00 times as long as short" in words(section)
    assert_printed(section)


def test_the_table_says_which_side_is_on_top(timed):
    section = contrasts_section(analysis.contrasts(timed), timed)
    row = first_row(section, "main_effects")
    sides = "A/B" if row["A"] == "long" else "B/A"
    assert row["Ratio"] == f"{sides} = 2.00"


def test_the_odds_of_a_choice_and_of_its_side_are_printed(side_by_side):
    assert_printed(choices_section(analysis.choices(side_by_side)))


def test_a_hypothesis_about_a_choice_has_its_people_counted(side_by_side):
    assert "the choice preferred rest on all 80 people" in words(data_section(side_by_side))


def test_a_ratio_of_many_digits_is_only_bounded():
    assert [ratio(log_ratio) for log_ratio in (-800, np.log(2), 800)] == ["< 0.000001", "2.00", "> 1,000,000"]


def test_a_chi_square_test_shows_its_degrees_of_freedom():
    table = pd.DataFrame({"condition": list("ABC") * 10, "seconds": np.arange(1, 31)})
    measures = {"seconds": {"items": "seconds", "kind": "duration"}}
    study = analysis.Study.from_frame(table, condition="condition", measures=measures)
    section = contrasts_section(analysis.contrasts(study), study, classical_tests(study))
    assert first_row(section, "classical")["df"] == "2"
