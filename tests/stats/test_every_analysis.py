"""What holds across analyses: the order and copies of rows change nothing, and a refusal gives its reason."""

import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from analysis import Unsupported


@given(st.integers(0, 10_000), st.sampled_from([None, [(2, 3)], [(1, 3)]]))
@settings(max_examples=6)
def test_no_result_depends_on_the_order_of_rows(seed, groups):
    table = frame(40, seed=seed, groups=groups, gaps=0.05)
    in_order = study_of(table)
    shuffled = study_of(table.sample(frac=1, random_state=seed))
    for method in (analysis.contrasts, analysis.ordinal, analysis.correlations, analysis.paths, analysis.impact):
        pd.testing.assert_frame_equal(method(in_order).table, method(shuffled).table, check_exact=True)


@given(st.integers(0, 10_000))
@settings(max_examples=8)
def test_copying_every_row_makes_nothing_look_more_certain(seed):
    table = frame(40, seed=seed)
    once = study_of(table)
    twice = study_of(pd.concat([table, table]))
    limits = [analysis.correlations(study).table[["ci_low", "ci_high"]] for study in (once, twice)]
    np.testing.assert_allclose(*limits, atol=0.005)  # only the allowance for the removed columns counts rows
    curvatures = [analysis.quadratic(study).table[["se_b2", "p_b2"]] for study in (once, twice)]
    np.testing.assert_allclose(*curvatures, rtol=1e-6)
    np.testing.assert_allclose(analysis.paths(once).table["p"], analysis.paths(twice).table["p"], atol=1e-6)


@pytest.mark.parametrize(
    ("method", "table", "reason"),
    [
        ("contrasts", frame(conditions="A"), "one condition"),
        ("correlations", frame(measures=["trust"]), "two measures"),
        ("impact", frame(10), "10 people"),
        ("reliability", frame(), "several items"),
        ("preferences", frame(), "preferences"),
        ("themes", frame(), "free text"),
    ],
)
def test_what_the_data_cannot_support_gives_its_reason(method, table, reason):
    with pytest.raises(Unsupported, match=reason):
        getattr(analysis, method)(study_of(table))
