"""Results, studies and audits show themselves in a notebook, with users' text as text."""

import html
import re

import pytest
from helpers import frame, study_of

import analysis

MARKUP = "<b>A&B</b>"


def cells(page, tag):
    return [html.unescape(cell) for cell in re.findall(rf"<{tag}>(.*?)</{tag}>", page)]


@pytest.fixture(scope="module")
def marked_up():
    table = frame(conditions=[MARKUP, "C"], measures=["trust"]).rename(columns={"trust": f"trust {MARKUP}"})
    table[MARKUP] = ["practice", *["real"] * (len(table) - 1)]
    return study_of(table, measures=[f"trust {MARKUP}"], title=MARKUP, filter={MARKUP: {"none_of": ["practice"]}})


@pytest.fixture(scope="module")
def compared(example):
    return analysis.ordinal(example)._repr_html_()


@pytest.mark.parametrize(
    "shown", [lambda study: study, lambda study: study.audit, analysis.descriptives], ids=["study", "audit", "result"]
)
def test_markup_in_names_stays_text(marked_up, shown):
    page = shown(marked_up)._repr_html_()
    assert html.escape(MARKUP) in page
    assert "<b>" not in page


def test_a_study_shows_no_identifier(example):
    page = example._repr_html_() + example.audit._repr_html_()
    assert [name for name in example.participants if name in page] == []


def test_a_study_says_that_it_is_simulated(example):
    assert "These data are simulated." in example._repr_html_()


def test_the_verdict_follows_the_names(compared):
    assert cells(compared, "th")[:4] == ["measure", "a", "b", "claimed"]


def test_a_small_p_value_is_not_shown_as_zero(compared):
    columns = cells(compared, "th")
    p_values = cells(compared, "td")[columns.index("p") :: len(columns)]
    assert min(p_values, key=lambda text: float(text.replace("<", "-"))) == "<0.001"


def test_a_result_names_its_further_tables(compared):
    assert "Further tables: .omnibus." in compared
