"""A quick, seeded slice of `make calibration`: the designs in which a missing remedy shows within a few studies."""

import numpy as np
import pandas as pd
import pytest
from calibration.designs import DESIGNS
from calibration.rates import SUMMARY, false_claims, found_claims
from calibration.summary import false_summary, summary_of_doubtful_topics
from calibration.truth import DIFFERENCES, NOTHING
from scipy import stats

import analysis

BY_NAME = {design.name: design for design in DESIGNS}
# The design, its people, the studies to simulate, and the least power.
SLICE = [
    ("10 ratings per person and condition", 40, 40, 0.4),
    ("Order split 70/30", 400, 25, 0.8),
    ("One item skipped more in one condition", 445, 25, 0.8),
    ("Four equal systems, seven measures", 100, 20, 0.5),
    ("Only the condition moves two measures", 445, 20, 0.8),
    ("Only the order moves two measures", 445, 20, 0.8),
    ("A path model that leaves out the condition", 445, 20, 0.8),
    ("Only the recommender moves a metric", 200, 20, 0.7),
    ("A relation that only rises", 445, 15, 0.8),
    ("A straight line near the ceiling", 445, 20, 0.5),
    ("50 noise features", 100, 15, 0.4),
    ("A true factor model, 8 ratings each", 40, 20, 0.5),
    ("A category that one person holds", 120, 20, 0.5),
    ("8 stimuli in each of 2 conditions", 200, 15, 0.3),
    ("Counts, 8 stimuli in each condition", 100, 15, 0.3),
    ("A skewed moderator", 100, 15, 0.4),
    ("Choices: a side bias, sides split 80/20", 60, 15, 0.5),
    ("Relations: a slope that differs between 16 stimuli", 100, 12, 0.5),
]


def assert_rare(made):
    """No more often than a rate of 5% gives in 99 of 100 slices."""
    assert sum(made) <= stats.binom.ppf(0.99, len(made), 0.05)


@pytest.mark.parametrize(("name", "people", "studies", "least_power"), SLICE)
def test_claims_are_rarely_false_and_often_found(name, people, studies, least_power):
    design = BY_NAME[name]
    false = [false_claims(design, people, run, summary=False) for run in range(studies)]
    found = [found_claims(design, people, run) for run in range(10)]
    for claim in design.claims:
        assert_rare([made[claim.name] for made in false])
        assert np.mean([made[claim.name] for made in found]) >= least_power


def test_the_summary_is_rarely_false():
    design = BY_NAME["Four measures, 20% missing, 5 ratings each"]
    assert_rare([false_claims(design, 30, run)[SUMMARY] for run in range(30)])


def test_the_calibration_notices_a_claim_that_it_is_told_is_false():
    study = BY_NAME["Four measures, moved by the condition"].simulate(np.random.default_rng(0), 100)
    assert false_summary(study, NOTHING)
    assert not false_summary(study, DIFFERENCES)


@pytest.mark.parametrize("name", ["50 noise features", "2 x 3, three hypotheses", "A skewed moderator", "Two groups"])
def test_the_calibration_screens_the_summary_by_the_products_own_tests(name):
    study = BY_NAME[name].simulate(np.random.default_rng(0), 60)
    pd.testing.assert_frame_equal(summary_of_doubtful_topics(study, NOTHING).table, analysis.findings(study).table)
