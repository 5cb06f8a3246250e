"""Power by simulation against closed forms, and on a cluster."""

import socket
from dataclasses import replace
from math import ceil

import numpy as np
import pandas as pd
import pytest
from helpers import frame, needs, run, study_of
from scipy import stats
from statsmodels.stats.power import TTestIndPower, TTestPower
from synthetic import tastes

import analysis
from analysis.planning.resample import ResampledPilot
from analysis.report.planning import power_section
from analysis.stats.model.inference import JointTest, lower_share


def assert_near(result, expected, column="power"):
    """Within three Monte Carlo errors."""
    table = result.table
    assert (np.abs(table[column] - expected) <= 3 * np.sqrt(expected * (1 - expected) / table["runs"])).all(), table


def test_paired():
    result = analysis.power(0.4, choose="2:A,B", icc=0.5, people=[20, 40, 70], runs=700, jobs=1)
    assert_near(result, TTestPower().power(0.4, result.table["people"], 0.05))  # differences have an SD of 1
    exact = TTestPower().solve_power(0.4, alpha=0.05, power=0.8)
    assert result.needed == pytest.approx(exact, abs=3 * result.needed_error + 1)
    assert result.invite == ceil(result.needed / 0.14)  # the default response rate


def test_two_groups_with_sizes_found_by_itself():
    result = analysis.power(0.8, choose="1:A,B", runs=400, jobs=1)
    assert_near(result, TTestIndPower().power(0.8, result.table["people"] / 2, 0.05))
    per_group = TTestIndPower().solve_power(0.8, alpha=0.05, power=0.8)
    assert result.needed == pytest.approx(2 * per_group, abs=3 * result.needed_error + 1)


def test_with_no_effect_it_is_five_per_cent():
    assert_near(analysis.power(0, choose="2:A,B", people=40, runs=600, jobs=1), 0.05)
    paper = analysis.power(0, people=40, runs=600, jobs=1)
    assert_near(paper, 0.05, "unadjusted")
    assert_near(paper, 0.045, "any")  # Holm's correction is a little stricter than it need be
    assert paper.needed is None


def test_a_path_between_subjects():
    result = analysis.power(0.25, path="y ~ x", choose="1:A", people=120, runs=300, jobs=1)
    assert_near(result, TTestPower().power(0.25 / np.sqrt(1 - 0.25**2), 118, 0.05))


def test_a_pilot_gives_the_power_of_its_effect_and_of_that_effects_lower_limit():
    table = frame(150, "AB", effect=0.25)
    differences = table.pivot(index="participant", columns="condition", values="trust").diff(axis=1)["B"]
    result = analysis.power(pilot=study_of(table), measure="trust", people=[60, 200], runs=500, jobs=1)
    lower_limit = stats.ttest_1samp(differences, 0).confidence_interval(0.8).low
    for column, effect in (("power", lower_limit), ("power_observed", differences.mean())):
        assert_near(result, TTestPower().power(effect / differences.std(), result.table["people"], 0.05), column)
    strong_path = analysis.power(pilot=study_of(table), path="satisfaction ~ trust", people=300, runs=20, jobs=1)
    assert strong_path.table["power"][0] == 1
    with pytest.raises(analysis.InputError, match="no test of"):
        analysis.power(pilot=study_of(table), path="trust ~ novelty")


def test_a_pilot_that_cannot_rule_out_no_effect_promises_nothing():
    result = analysis.power(pilot=study_of(frame(20, "AB", effect=0, seed=0)), people=[600], runs=200, jobs=1)
    assert "includes zero" in power_section(result).method
    assert result.table["power_observed"][0] > 0.8
    assert_near(result, 0.05)


def test_a_pilots_path_is_planned_on_at_its_lower_limit():
    table = frame(120, "A", measures=["x", "y"], correlation=0.35)
    line = stats.linregress(table["x"], table["y"])
    residual_sd = (table["y"] - line.slope * table["x"]).std()
    lower_limit = line.slope - 1.29 * line.stderr  # of the 80% interval: t(118) is 1.29 at 90%
    effect = lower_limit * table["x"].std() / residual_sd
    result = analysis.power(pilot=study_of(table), path="y ~ x", people=100, runs=150, jobs=1)
    assert_near(result, TTestPower().power(effect, 98, 0.05))


def test_trials_have_the_power_of_the_paired_t_test_on_each_persons_means():
    result = analysis.power(0.3, choose="2:A,B", trials=5, slope_sd=0.3, people=40, runs=300, jobs=1)
    # A person's mean in a condition has their slope and a fifth of the residual variance. The default ICC is 0.35.
    sd = np.sqrt(2 * (0.3**2 + (1 - 0.35 - 0.3**2) / 5))
    assert_near(result, TTestPower().power(0.3 / sd, 40, 0.05))


def test_few_stimuli_cap_the_power_at_that_of_a_t_test_over_the_stimuli():
    result = analysis.power(0.4, choose="2:A,B", stimuli=6, nested=True, slope_sd=0, people=150, runs=120, jobs=1)
    # By default the stimuli have an SD of 0.3 and the ICC is 0.35. A stimulus's mean rests on 150 ratings.
    sd = np.sqrt(0.3**2 + (1 - 0.35 - 0.3**2) / 150)
    assert_near(result, TTestIndPower().power(0.4 / sd, 6, 0.05))
    assert "More stimuli" in result.notes[0]


def test_an_interaction_as_one_of_several_hypotheses():
    result = analysis.power(
        0.8, design="2 between x 2 within", term="A:B", icc=0.5, family=3, people=60, runs=300, jobs=1
    )
    assert_near(result, TTestIndPower().power(0.8, 30, 0.05 / 3))  # changes have an SD of 1
    assert_near(result, TTestIndPower().power(0.8, 30, 0.05), "unadjusted")


def test_a_pilots_hypothesis_needs_its_familys_correction():
    table = frame(150, "AB", effect=0.25)
    differences = table.pivot(index="participant", columns="condition", values="trust").diff(axis=1)["B"]
    declared = {
        "up": {"measure": "trust", "higher": "B", "lower": "A"},
        "down": {"measure": "trust", "higher": "A", "lower": "B"},
    }
    up = analysis.power(pilot=study_of(table, hypotheses=declared), hypothesis="up", people=150, runs=150, jobs=1)
    assert_near(up, TTestPower().power(differences.mean() / differences.std(), 150, 0.05 / 2), "power_observed")


def test_the_lower_limit_of_several_contrasts_is_that_of_their_noncentrality():
    share = lower_share(JointTest(f=6.0, df1=3, df2=40, p=stats.f.sf(6, 3, 40)), 0.8)
    assert stats.ncf.cdf(6, 3, 40, share**2 * 3 * 6) == pytest.approx(0.9, abs=1e-4)


def test_a_resampled_pilot_has_new_stimuli_that_keep_to_their_condition():
    table = pd.concat([frame(20, "AB", seed=seed).assign(film=seed) for seed in range(4)])
    table["film"] = table["condition"] + table["film"].astype(str)
    pilot = study_of(table, measures=["trust"], stimulus="film")
    study = ResampledPilot(pilot, stimuli=12, trials=3)(30, np.random.default_rng(0))
    stimuli = pd.Series(study.stimulus.values).groupby(study.condition).unique()
    assert np.bincount(study.person * 2 + study.condition).tolist() == [3] * 60
    assert len(stimuli[0]) == 6
    assert len(stimuli[1]) == 6
    assert len({*stimuli[0], *stimuli[1]}) == 12


def test_a_size_far_beyond_the_target_does_not_move_the_answer():
    near, far, apart = (
        analysis.power(0.5, choose="2:A,B", icc=0.5, people=sizes, runs=100, jobs=1)
        for sizes in ([15, 45], [15, 45, 600], [15, 600])
    )
    assert far.needed == near.needed
    assert apart.needed is None
    assert far.needed == pytest.approx(34, abs=3 * far.needed_error)  # the paired t test's
    assert replace(far, needed=21, response_rate=0.35).invite == 60
    assert "response rate of 0.4%" in power_section(replace(far, response_rate=0.004)).method


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effect": 0.3, "measure": "trust"}, "`measure` goes with"),
        ({"effect": 0.3, "path": "y ~ x", "contrast": "A,B"}, "takes no contrast"),
        ({"pilot": study_of(frame()), "icc": 0.5}, "its own design"),
        ({"effect": 0.3, "design": "2 x 2"}, "not a factorial design"),
        ({"effect": 0.3, "design": "2 within x 2 within", "term": "A:C"}, "no term"),
        ({"effect": 0.3, "stimuli": 4, "trials": 5}, "no more than the stimuli"),
        ({"effect": 0.3, "stimuli": 4, "stimulus_sd": 0.7}, "all of a rating's variance"),
        ({"pilot": study_of(frame()), "hypothesis": "H1"}, "declares no hypothesis"),
        ({"effect": 0.3, "people": [10**30]}, "from 5 to"),
        ({"effect": 0.3, "people": 5, "choose": "1:A,B,C,D,E,F,G"}, "could be tested"),
    ],
)
def test_what_cannot_be_honoured_is_refused(options, message):
    with pytest.raises(analysis.InputError, match=message):
        analysis.power(**options, runs=3, jobs=1)


def test_the_command_and_its_jobs(tmp_path):
    for jobs in (1, 2):
        done = run(
            "power", "--effect", 0.5, "--people", "30,150", "--runs", 120, "--jobs", jobs, "--out", tmp_path / str(jobs)
        )
        assert "that means inviting" in done.out
    one_job = (tmp_path / "1" / "tables" / "power.csv").read_bytes()
    assert (tmp_path / "2" / "tables" / "power.csv").read_bytes() == one_job
    assert run("power", "--out", tmp_path).status == 2


def test_an_error_names_the_argument_in_python_and_the_flag_on_the_command_line():
    with pytest.raises(analysis.InputError, match=r"^`nested` and `stimulus_sd` go with `stimuli`"):
        analysis.power(0.3, nested=True)
    assert "--nested and --stimulus-sd go with --stimuli" in run("power", "--effect", 0.3, "--nested").err


@needs("distributed")
def test_a_cluster_gives_the_same_tables():
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        here = analysis.power(0.3, people=[30, 60], runs=150, jobs=1)
        there = analysis.power(0.3, people=[30, 60], runs=150, scheduler=address)
        pd.testing.assert_frame_equal(here.table, there.table)

        here = analysis.evaluate(tastes(), "sc,als", split="folds:2", jobs=1)
        there = analysis.evaluate(tastes(), "sc,als", split="folds:2", scheduler=address)
        pd.testing.assert_frame_equal(here.users, there.users, check_exact=True)
        assert len(cluster.scheduler.transition_log) > 8  # the cluster did the work


@needs("distributed")
def test_an_address_where_nothing_listens(tmp_path):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        done = run("power", "--effect", 0.3, "--people", 30, "--scheduler", address, "--out", tmp_path)
    assert done.status == 2
    assert "No Dask scheduler" in done.err


def test_a_pilot_that_went_against_its_hypothesis_supports_no_plan():
    pilot = study_of(frame(), hypotheses={"H1": {"measure": "trust", "higher": "A", "lower": "C"}})
    with pytest.raises(analysis.InputError, match="H1 went against its prediction"):
        analysis.power(pilot=pilot, people=40, runs=5)


def test_a_resampled_pilot_keeps_the_shares_of_its_groups():
    table = pd.DataFrame({"participant": range(40), "condition": list("ABCC") * 10, "trust": np.arange(40) % 5 + 1})
    resampled = ResampledPilot(study_of(table, measures=["trust"]))
    for seed in range(5):
        assert np.bincount(resampled(12, np.random.default_rng(seed)).condition).tolist() == [3, 3, 6]
