"""Simulated studies on disk, in the paper's design and in other shapes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

from analysis.planning.simulate import latent_answers, on_scale, simulate_study

MEASURES = ("novelty", "diversity", "serendipity", "trustworthiness", "transparency", "accuracy", "satisfaction")
CONDITIONS = ("NCF", "SSE-PT", "BERT4Rec", "GLocal-K", "SVD", "UU-CF")
ACTIVITY = ("avg_rating", "login_freq", "wishlist_freq", "rating_freq", "genres_cnt")
PAPER_GROUPS = ((3, 4), (1, 2))  # everyone rates three of the first four conditions, and one of the last two

_CORRELATION = 0.35  # between any two measures
_ICC = 0.35
_STIMULI = 60


@dataclass(frozen=True)
class Simulated:
    """A long table of answers, and what a study file has to say about its columns."""

    table: pd.DataFrame
    measures: Sequence[str]
    features: Sequence[str]
    design: dict[str, object] = field(default_factory=lambda: {"condition": "model"})

    def keys(self, file: Path) -> dict:
        """The study file's content, for the table saved as `file`."""
        preferences = {name: {"importance": f"imp_{name}"} for name in self.measures[:6]}
        for name in self.measures[:4]:
            preferences[name]["level"] = f"pref_{name}"
        return {
            "responses": {"file": file.name, "participant": "participant", "scale": [1, 5], **self.design},
            "measures": {name: name for name in self.measures},
            "preferences": preferences,
            "features": [{"columns": list(self.features)}],
        }

    def write_study_file(self, file: Path) -> Path:
        """Write the study file beside `file`, which holds the table."""
        path = file.with_suffix(".toml")
        path.write_text(tomli_w.dumps(self.keys(file)))
        return path

    def save(self, file: Path) -> Path:
        """Write the table as a CSV file, and return its study file."""
        self.table.to_csv(file, index=False, float_format="%g")
        return self.write_study_file(file)


def _about_people(
    people: int, measures: Sequence[str], features: Sequence[str], rng: np.random.Generator
) -> pd.DataFrame:
    """Each participant's preferences and features, indexed by their number."""
    asked = [*(f"imp_{name}" for name in measures[:6]), *(f"pref_{name}" for name in measures[:4])]
    preferences = pd.DataFrame(on_scale(rng.normal(3.6, 1, (people, len(asked)))), columns=asked)
    activity = pd.DataFrame(rng.lognormal(size=(people, len(features))).round(4), columns=list(features))
    return preferences.join(activity).set_axis(range(1, people + 1))


def one_factor(
    people: int,
    measures: Sequence[str] = MEASURES,
    conditions: Sequence[str] = CONDITIONS,
    features: Sequence[str] = ACTIVITY,
    groups: Sequence[tuple[int, int]] = PAPER_GROUPS,
    missing: float = 0.01,
) -> Simulated:
    """A comparison of recommenders. The defaults give the paper's design."""
    rng = np.random.default_rng(people)
    means = pd.DataFrame(rng.normal(3.1, 0.3, (len(conditions), len(measures))), list(conditions), list(measures))
    table = simulate_study(people, means, groups=groups, correlation=_CORRELATION, icc=_ICC, gaps=missing)
    table = table.drop(columns="position").rename(columns={"condition": "model"})
    table = table.join(_about_people(people, measures, features, rng), on="participant")
    return Simulated(table, measures, features)


def factorial_with_stimuli(people: int, trials: int) -> Simulated:
    """A 2 x 2 design within people, with the paper's measures. Everyone rates some of 60 films, in random order."""
    rng = np.random.default_rng(people)
    person = np.repeat(np.arange(people), trials)
    film = rng.random((people, _STIMULI)).argsort(axis=1)[:, :trials].ravel()
    cell = rng.random((people, trials)).argsort(axis=1).ravel() % 4

    correlations = np.where(np.eye(len(MEASURES), dtype=bool), 1, _CORRELATION)
    answers = latent_answers(person, correlations, _ICC, rng)
    answers += rng.normal(3.1, 0.3, (4, len(MEASURES)))[cell]
    answers += rng.normal(0, 0.3, (_STIMULI, len(MEASURES)))[film]
    answers = on_scale(answers)
    answers[rng.random(answers.shape) < 0.01] = np.nan

    columns = {
        "participant": person + 1,
        "explanation": np.array(["none", "shown"])[cell // 2],
        "ranking": np.array(["popular", "personal"])[cell % 2],
        "film": film + 1,
        "trial": np.tile(np.arange(1, trials + 1), people),
    }
    table = pd.DataFrame(columns).join(pd.DataFrame(answers, columns=list(MEASURES)))
    table = table.join(_about_people(people, MEASURES, ACTIVITY, rng), on="participant")
    design = {"condition": ["explanation", "ranking"], "stimulus": "film", "position": "trial"}
    return Simulated(table, MEASURES, ACTIVITY, design)


def _numbered(word: str, n: int) -> list[str]:
    return [f"{word} {number}" for number in range(n)]


SHAPES: dict[str, Callable[[int], Simulated]] = {
    "paper": one_factor,
    "30 measures": partial(one_factor, measures=_numbered("quality", 30)),
    "20 conditions": partial(one_factor, conditions=_numbered("model", 20), groups=[(4, 20)]),
    "200 features": partial(one_factor, features=_numbered("feature", 200)),
    "factorial, 4 stimuli each": partial(factorial_with_stimuli, trials=4),  # as many rows as the paper's design
    "factorial, 8 stimuli each": partial(factorial_with_stimuli, trials=8),
    "between people": partial(one_factor, groups=[(1, 6)]),
    "20% missing": partial(one_factor, missing=0.2),
}
