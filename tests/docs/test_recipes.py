"""Each recipe reads the rows that it shows, and finds an effect that was put into simulated rows like them."""

import re
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, write

import analysis

PEOPLE = 400
SYSTEMS = ["popular", "diverse", "personal"]  # from the worst to the best
HALF = np.arange(PEOPLE) % 2  # 1 for those who got the better of two systems
SYSTEM = np.where(HALF, "personal", "popular")
IDS = [f"p{number}" for number in range(PEOPLE)]


@dataclass(frozen=True)
class Recipe:
    rows: str
    study_file: str


def read_recipes():
    page = (ROOT / "docs" / "recipes.md").read_text("utf-8")
    found = re.findall(r"^## (.+?)\n.*?```csv\n(.*?)```.*?```toml\n(.*?)```", page, re.DOTALL | re.MULTILINE)
    return {title: Recipe(rows, study_file) for title, rows, study_file in found}


RECIPES = read_recipes()


def rating(random, above_middle):
    return np.round(3 + above_middle + random.normal(0, 0.6, len(above_middle))).clip(1, 5)


def between(random):
    return {"system": SYSTEM, "satisfaction": rating(random, HALF - 0.5)}


def within(random):
    generosity = random.normal(0, 0.3, PEOPLE)
    return {
        "id": IDS,
        "satisfaction_popular": rating(random, generosity - 0.5),
        "satisfaction_personal": rating(random, generosity + 0.5),
    }


def shown_pairs():
    """Each ordered pair of systems in turn, as a row of two places in SYSTEMS for each person."""
    return np.resize(list(permutations(range(3), 2)), (PEOPLE, 2))


def incomplete(random):
    shown = shown_pairs().ravel()
    return {
        "id": np.repeat(IDS, 2),
        "system": np.take(SYSTEMS, shown),
        "order": np.tile([1, 2], PEOPLE),
        "satisfaction": rating(random, (shown - 1) / 2),
    }


def factorial(random):
    explained = np.repeat(HALF, 2)
    accurate = np.tile([0, 1], PEOPLE)
    return {
        "id": np.repeat(IDS, 2),
        "explanation": np.where(explained, "why", "none"),
        "accuracy": np.where(accurate, "high", "low"),
        "trust": rating(random, explained * accurate - 0.5),
    }


def trials(random):
    film = np.tile(np.arange(8), PEOPLE)
    personal = (np.repeat(HALF, 8) + film) % 2
    return {
        "id": np.repeat(IDS, 8),
        "system": np.where(personal, "personal", "popular"),
        "film": [f"film {number}" for number in film],
        "trust": rating(random, personal - 0.5 + random.normal(0, 0.3, 8)[film]),
    }


def pre_and_post(random):
    return {
        "id": IDS,
        "group": np.where(HALF, "explained", "control"),
        "trust_pre": rating(random, np.full(PEOPLE, -0.5)),
        "trust_post": rating(random, HALF - 0.5),
    }


def behaviour(random):
    return {
        "id": IDS,
        "system": SYSTEM,
        "clicked": random.binomial(1, 0.3 + 0.4 * HALF),
        "searches": random.poisson(4 - 2 * HALF),
        "seconds": random.lognormal(4, 0.3, PEOPLE) * 0.8**HALF,
    }


def scale(random):
    trust = HALF - 0.5 + random.normal(0, 0.4, PEOPLE)
    return {"system": SYSTEM, "T1": rating(random, trust), "T2": rating(random, -trust), "T3": rating(random, trust)}


def mediation(random):
    trust = rating(random, HALF - 0.5)
    return {"system": SYSTEM, "trust": trust, "satisfaction": rating(random, 0.5 * (trust - 3))}


def moderation(random):
    expertise = random.integers(1, 8, PEOPLE)
    return {"system": SYSTEM, "expertise": expertise, "satisfaction": rating(random, HALF * (expertise - 4) / 4)}


def appeal(random):
    """Gumbel noise makes choices follow the Plackett-Luce model, here with log worths of 0, 0.5 and 1."""
    return np.array([0, 0.5, 1]) + random.gumbel(size=(PEOPLE, 3))


def side_by_side(random):
    shown = shown_pairs()
    left_wins = np.take_along_axis(appeal(random), shown, axis=1).argmax(axis=1) == 0
    left, right = np.take(SYSTEMS, shown).T
    return {"id": IDS, "left": left, "right": right, "winner": np.where(left_wins, left, right)}


def picks_and_ranks(random):
    liked = pd.DataFrame(appeal(random), columns=SYSTEMS)
    ranks = liked.rank(axis=1, ascending=False)
    return {"favourite": liked.idxmax(axis=1), **ranks[["popular", "personal", "diverse"]].add_prefix("rank_")}


@dataclass(frozen=True)
class Truth:
    simulate: object
    analyse: object
    row: str  # a query for the row of the result that the recipe says to read
    value: float


BEST_AND_WORST = "a == 'personal' and b == 'popular'"
TRUTHS = {
    "Between people": Truth(between, analysis.contrasts, BEST_AND_WORST, 1),
    "Within people": Truth(within, analysis.contrasts, BEST_AND_WORST, 1),
    "Incomplete designs": Truth(incomplete, analysis.contrasts, BEST_AND_WORST, 1),
    "Factorial and mixed designs": Truth(factorial, analysis.hypotheses, "name == 'H1'", 1),
    "Trials with stimuli": Truth(trials, analysis.contrasts, BEST_AND_WORST, 1),
    "Pre and post": Truth(pre_and_post, analysis.hypotheses, "name == 'H1'", 1),
    "Behavioural measures": Truth(behaviour, analysis.contrasts, "measure == 'seconds'", np.log(0.8)),
    "Multi-item scales": Truth(scale, analysis.contrasts, BEST_AND_WORST, 1),
    "Mediation": Truth(mediation, analysis.paths, "lhs == 'via_trust'", 0.5),
    "Side-by-side choices": Truth(side_by_side, analysis.choices, BEST_AND_WORST, 1),
    "Picks and ranks": Truth(picks_and_ranks, analysis.choices, f"measure == 'ranking' and {BEST_AND_WORST}", 1),
}


def follow(title, folder, rows):
    write(folder / "responses.csv", rows)
    return analysis.load_study(write(folder / "study.toml", RECIPES[title].study_file))


def simulated(simulate):
    return pd.DataFrame(simulate(np.random.default_rng(0)))


@pytest.mark.parametrize("title", RECIPES)
def test_the_study_file_reads_the_rows_that_are_shown(title, tmp_path):
    assert len(follow(title, tmp_path, RECIPES[title].rows).table) >= 3


@pytest.mark.parametrize("title", [title for title in RECIPES if title != "Moderation"])
def test_the_interval_covers_the_true_effect_and_not_zero(title, tmp_path):
    truth = TRUTHS[title]
    study = follow(title, tmp_path, simulated(truth.simulate))
    (row,) = truth.analyse(study).table.query(truth.row).itertuples()
    assert 0 not in pd.Interval(row.ci_low, row.ci_high)
    assert truth.value in pd.Interval(row.ci_low, row.ci_high)


def test_the_moderator_is_found(tmp_path):
    effects = analysis.contrasts(follow("Moderation", tmp_path, simulated(moderation))).effects
    assert "system:expertise" in effects["term"][effects["claimed"]].tolist()
