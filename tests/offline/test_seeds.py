"""An offline comparison cannot be won by a lucky seed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from synthetic import tastes
from wording import offline_findings

import analysis
from analysis.report.sections.offline_findings import findings_section
from analysis.stats.estimators.seeds import users_and_seeds_error

pytestmark = pytest.mark.filterwarnings("error")


@dataclass
class Lucky:
    """Its seed alone decides how far it leans towards popular items, which moves all users' novelty together."""

    seed: int
    lean: float = 0

    def fit(self, train):
        rng = np.random.default_rng(self.seed)
        self.scores = self.lean * np.log1p(train.raters) + rng.normal(size=len(train.items))

    def score(self, users):
        return np.tile(self.scores, (len(users), 1))


@pytest.fixture(scope="module")
def ratings():
    return analysis.read_ratings(tastes(60, 60, 10))


def test_with_one_seed_nothing_is_claimed(ratings):
    result = analysis.evaluate(ratings, {"a": Lucky(1, -3), "b": Lucky(2), "popular": "popular", "sc": "sc"}, jobs=1)
    is_fixed = result.comparisons["a"] == "popular"
    assert result.comparisons.loc[~is_fixed, ["p", "ci_low", "ci_high"]].isna().all(axis=None)
    assert not result.comparisons["claimed"][~is_fixed].any()
    assert result.comparisons["claimed"][is_fixed].any()
    assert (
        "in this run, but one seed supports no claim"
        in offline_findings(result).partition("Novelty was highest for a")[2]
    )


def test_the_error_of_a_difference_holds_the_variance_over_seeds(ratings):
    seeds = []

    class Recorded(Lucky):
        def fit(self, train):
            seeds.append(self.seed)
            super().fit(train)

    def novelty(model, **options):
        result = analysis.evaluate(ratings, {"m": model, "popular": "popular"}, split="none", jobs=1, **options)
        return result, result.users.pivot(index="user", columns="model", values="novelty")

    result, _ = novelty(Recorded(1), seeds=4)
    assert seeds[0] == 1
    assert len(set(seeds)) == 4
    runs = [novelty(Lucky(seed))[1] for seed in seeds]
    differences = pd.concat([run["m"] - run["popular"] for run in runs], axis=1)
    (row,) = result.comparisons.itertuples()
    assert row.estimate == pytest.approx(differences.mean(axis=None))
    assert row.se == pytest.approx(np.hypot(differences.mean(axis=1).sem(), differences.mean().sem()))
    assert row.se > 2 * differences.mean(axis=1).sem()
    assert 3 < row.df < 4
    assert row.p == pytest.approx(2 * stats.t.sf(abs(row.estimate) / row.se, row.df))


@pytest.mark.parametrize("state", [1, None, np.random.RandomState(1)])
def test_random_state_is_a_seed(ratings, state):
    class Drawn:
        random_state = state
        score = Lucky.score

        def fit(self, train):
            self.scores = np.random.default_rng(self.random_state).random(len(train.items))

    models = {"drawn": Drawn(), "popular": "popular"}
    assert analysis.evaluate(ratings, models, jobs=1).comparisons["p"].isna().all()
    result = analysis.evaluate(ratings, models, seeds=3, split="none", jobs=1)
    assert result.trained["seeds"].tolist() == [3, 0]
    assert result.comparisons["df"].item() < 30  # the 60 users alone would give 59


def test_seeds_that_change_nothing_support_no_claim(ratings):
    class Early(Lucky):
        def __init__(self, seed):
            self.seed = seed
            self.rng = np.random.default_rng(seed)

        def fit(self, train):
            self.scores = self.rng.random(len(train.items))

    result = analysis.evaluate(ratings, {"a": Early(1), "b": Early(2)}, seeds=5, jobs=1)
    assert result.comparisons["p"].isna().all()
    assert "and seeds" not in str(findings_section(result).blocks)
    assert "All 5 seeds gave a, b the same figures" in " ".join(result.notes)


def test_a_real_difference_is_claimed_over_several_seeds(ratings):
    result = analysis.evaluate(ratings, {"a": Lucky(1, -9), "b": Lucky(2, 9)}, seeds=5, jobs=1)
    assert "Novelty was highest for a" in offline_findings(result)
    assert "reliably above b" in offline_findings(result).partition("Novelty")[2]


@pytest.mark.parametrize(("seeds", "seeded_models"), [(2, 2), (3, 2), (2, 1), (3, 1)])
def test_equal_models_are_called_different_in_at_most_seven_per_cent_of_runs(seeds, seeded_models):
    # The seeds' share of the variance is about that at which Satterthwaite's own degrees of freedom do worst.
    rng = np.random.default_rng(0)
    runs = 3000
    users = 40
    seed_effects = rng.normal(0, 0.7, (runs, seeded_models, 1, seeds))
    scores = seed_effects + rng.normal(0, 0.2, (runs, seeded_models, users, seeds))
    differences = scores.mean(axis=3).sum(axis=1) + rng.normal(size=(runs, users))
    se, df = np.transpose([users_and_seeds_error(differences[run], scores[run].mean(axis=1)) for run in range(runs)])
    p = 2 * stats.t.sf(np.abs(differences.mean(axis=1)) / se, df)
    assert 0.01 < np.mean(p < 0.05) <= 0.07
    assert np.mean(stats.ttest_1samp(differences, 0, axis=1).pvalue < 0.05) > 0.3
