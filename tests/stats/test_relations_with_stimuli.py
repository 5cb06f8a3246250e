"""Relations between variables hold with the stimulus held equal, or are tested over the stimuli."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from calibration import relations_with_stimuli as simulated
from helpers import EXACT, assert_matches, study_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from stored_r import expected, study_with_kinds

import analysis
from analysis.report.sections.descriptives import descriptives_section
from analysis.report.sections.perception import perception_section
from analysis.stats.analyses.classical import classical_left_out
from analysis.stats.estimators.absorption import absorb

pytestmark = pytest.mark.filterwarnings("error")


def rng(seed=0):
    return np.random.default_rng(seed)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=30))
def test_absorbing_is_least_squares_on_dummies(rows):
    person, group = (np.unique(codes, return_inverse=True)[1] for codes in np.transpose(rows))
    values = np.column_stack([rng().standard_normal(len(rows)), group, 1e6 * person])
    dummies = np.hstack([np.eye(8)[person], np.eye(8)[group]])
    coefficients, _, rank, _ = np.linalg.lstsq(dummies, values)
    ours = absorb(values, person, group)
    np.testing.assert_allclose(ours.values, values - dummies @ coefficients, atol=1e-6)
    assert ours.effects == rank - (person.max() + 1)


def test_correlations_match_r_with_a_dummy_for_each_shared_stimulus():
    ours = analysis.correlations(study_with_kinds()).table
    columns = dict.fromkeys(["estimate", "ci_low", "ci_high", "p", "n"], EXACT)
    assert_matches(ours, expected("stimulus_correlations"), ["x", "y", "kind"], **columns)


def test_trends_match_r_within_and_over_stimuli():
    result = analysis.impact(study_with_kinds(), "y", jobs=1)
    assert_matches(result.table, expected("stimulus_trends"), ["feature"], p_trend=(0, 1e-5))
    assert result.table.query("over_stimuli")["feature"].tolist() == ["length"]
    assert '"length"' in result.notes[0]


@pytest.mark.parametrize(
    ("simulate", "claim"),
    [
        (simulated.two_measures, simulated.ONCE),
        (simulated.asked_once, simulated.ONCE),
        (simulated.computed_metric, simulated.PERCEIVED),
        (simulated.preferred_level, simulated.GAP),
    ],
)
def test_chance_differences_between_stimuli_make_no_finding(simulate, claim):
    studies = [simulate(rng(seed), 1200 if simulate is simulated.asked_once else 150) for seed in range(12)]
    assert sum(claim.made(study) for study in studies) <= 2
    assert sum(claim.made(replace(study, stimulus=None)) for study in studies) >= 3


def test_stimuli_that_lie_on_a_parabola_make_no_curve():
    person, stimulus = np.indices((100, 5)).reshape(2, -1)
    x, y = rng().normal([stimulus + 1, 4 - (stimulus - 2) ** 2 / 2], 0.6).round().clip(1, 5)
    table = pd.DataFrame({"participant": person, "stimulus": stimulus, "x": x, "y": y})
    study = study_of(table, condition=None, measures=["x", "y"], stimulus="stimulus")
    assert analysis.quadratic(replace(study, stimulus=None)).table["shape"][0] == "peak"
    assert analysis.quadratic(study).table["shape"][0] == ""


def test_a_true_peak_is_found_with_the_stimulus_held_equal():
    assert analysis.quadratic(simulated.two_measures(rng(), 100, bend=0.2)).table["shape"][0] == "peak"


def test_stimuli_that_nobody_shares_change_nothing():
    def own_stimuli(rng, people):
        trials = simulated.nested(rng, people, each=2)
        return replace(trials, stimulus=np.arange(len(trials.person)))

    study = simulated.two_measures(rng(), 30, own_stimuli)
    without = replace(study, stimulus=None)
    pd.testing.assert_frame_equal(analysis.correlations(study).table, analysis.correlations(without).table)


def test_a_metric_with_one_value_per_list_is_tested_over_the_lists():
    study = simulated.computed_metric(rng(), 100, slope=0.8)
    result = analysis.perception(study)
    row = result.table.iloc[-1]
    assert row["kind"] == "adjusted"
    assert row["over_stimuli"]
    assert row["claimed"]
    z, z_high = np.arctanh(row[["estimate", "ci_high"]].to_numpy(float))
    t = z / (z_high - z) * stats.t.ppf(0.975, 13)  # 16 lists, less two means and the correlation
    assert row["p"] == pytest.approx(2 * stats.t.sf(t, 13))
    assert perception_section(result, study).blocks[1].items[0].startswith("Over stimuli and adjusted for condition,")


@pytest.mark.parametrize("each", [1, 2])
def test_too_few_lists_give_no_test_and_no_claim(each):
    study = simulated.computed_metric(rng(), 100, partial(simulated.nested, each=each), slope=2.0)
    result = analysis.perception(study)
    assert not result.table["claimed"].any()
    assert "There is no test" in result.left_out[0]


def test_the_descriptives_say_that_their_intervals_are_for_these_stimuli():
    study = study_with_kinds()
    section = descriptives_section(analysis.descriptives(study), study, None)
    assert any("for these stimuli only" in getattr(block, "caption", "") for block in section.blocks)


def test_shared_stimuli_get_no_classical_test():
    person, condition = np.indices((20, 2)).reshape(2, -1)
    table = pd.DataFrame({"participant": person, "condition": condition, "film": (person + condition) % 4})
    study = study_of(table.assign(trust=rng().integers(1, 6, 40)), measures=["trust"], stimulus="film")
    assert "shared stimuli" in classical_left_out(study)[0]


def test_the_error_within_people_covers_the_spread_of_the_stimulis_slopes():
    """With two stimuli each, half of a stimulus's influence passes through its people's means."""
    layout = partial(simulated.some_of_sixteen, each=2)
    studies = (simulated.two_measures(rng(seed), 1000, layout, slope_sd=1.0) for seed in range(40))
    within = pd.concat([analysis.correlations(study).table.query("kind == 'within'") for study in studies])
    assert within["claimed"].sum() <= 6
