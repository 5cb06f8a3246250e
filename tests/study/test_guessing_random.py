"""Random studies under unfamiliar headers, words and scales: a guess is right or asks, and clean files do not ask."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from analysis.readers.files import read_table
from analysis.study.guessing.draft import draft
from analysis.study.guessing.guess import guess

LIKERT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
SEVEN = [*LIKERT[:2], "Somewhat disagree", "Neutral", "Somewhat agree", *LIKERT[3:]]
# A scale is its lowest point and the text of each point.
USUAL = [
    (1, list("12345")),
    (1, list("1234567")),
    (1, LIKERT),
    (1, SEVEN),
    (1, [f"{point} - {words}" for point, words in enumerate(LIKERT, start=1)]),
    (1, ["Stimme gar nicht zu", "Stimme eher nicht zu", "Teils/teils", "Stimme eher zu", "Stimme voll zu"]),
    (1, ["非常不同意", "不同意", "一般", "同意", "非常同意"]),
    (-3, [str(point) for point in range(-3, 4)]),
]
UNUSUAL = [
    *((low, [str(point) for point in range(low, high + 1)]) for low, high in [(1, 3), (1, 4), (1, 6), (1, 9), (0, 4)]),
    *((low, [str(point) for point in range(low, high + 1)]) for low, high in [(0, 5), (0, 10), (-2, 2), (0, 100)]),
    (1, [words for words in LIKERT if words != "Neutral"]),
    (1, ["Helemaal oneens", "Oneens", "Neutraal", "Eens", "Helemaal eens"]),
    (1, ["Not at all catchy", "Slightly catchy", "Very catchy", "Extremely catchy"]),
]
FAMILIAR = {
    "person": ["participant", "Worker ID", "user_id", "subj"],
    "condition": ["model", "Condition", "algorithm"],
    "items": ["trust", "Novelty", "satisfaction", "I would use this list again.", "Q7", "ease_of_use"],
}
UNFAMILIAR = {
    "person": ["deelnemer", "who", "ID", "kod", "Email Address"],
    "condition": ["voorwaarde", "cell", "ui", "arm", "list"],
    "items": ["vertrouwen", "zing", "wow", "luottamus", "Seems apt"],
}
LEVELS = [["A", "B", "C"], ["popular", "svd", "knn"], ["1", "2", "3"], ["10", "50", "80"]]


def usual_extras(rng, person):
    people = person.max() + 1
    return {
        "age": rng.integers(18, 70, people)[person],
        "gender": rng.choice(["f", "m"], people)[person],
        "Timestamp": [f"2026-03-{1 + own % 28:02} 10:{own % 60:02}:00" for own in person],
        "seconds": rng.integers(20, 400, len(person)),
        "comment": [f"remark number {row} of mine" if row % 7 == 0 else "" for row in range(len(person))],
    }


def odd_extras(rng, person):
    people = person.max() + 1
    return {
        "pagina": np.where(np.arange(people) % 10, 5, rng.integers(1, 5, people))[person],
        "beloning": np.full(len(person), 2),
        "tijd": rng.gamma(3, 20, len(person)).round(1),
        "clicks": rng.poisson(2, len(person)),
        "batch": 1 + person * 3 // people,
        "regel": np.arange(1, len(person) + 1),
    }


@dataclass
class Truth:
    file: pd.DataFrame
    person: str | None
    condition: str | None
    scales: dict  # by measure
    scores: pd.DataFrame  # person, condition and a column per measure


@st.composite
def studies(draw, clean):
    def header(kind):
        return st.sampled_from(FAMILIAR[kind] + ([] if clean else 2 * UNFAMILIAR[kind]))

    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    people = draw(st.integers(40, 70))
    design = draw(st.sampled_from(["within", "between", "one"]))
    levels = np.array(draw(st.sampled_from(LEVELS))[: draw(st.integers(2, 3))])
    person = np.repeat(np.arange(people), len(levels) if design == "within" else 1)
    condition = np.tile(levels, people) if design == "within" else rng.choice(levels, people)

    names = draw(st.lists(header("items"), min_size=2, max_size=4, unique=True))
    scale = st.sampled_from(USUAL if clean else USUAL + UNUSUAL)
    scales = dict.fromkeys(names, draw(scale))
    if not clean and draw(st.booleans()):
        scales[names[-1]] = draw(scale)
    columns = {}
    scores = {"person": person, "condition": condition if design != "one" else "all"}
    for name, (low, texts) in scales.items():
        steps = rng.binomial(len(texts) - 1, rng.beta(1.3, 1, len(person)))
        # Each point, or each of 11 evenly spaced ones, is given at least twice, so that the answers show their scale.
        points = np.linspace(0, len(texts) - 1, min(len(texts), 11)).astype(int)
        steps[rng.choice(len(person), 2 * len(points), replace=False)] = np.repeat(points, 2)
        columns[name] = np.array(texts)[steps]
        scores[name] = low + steps

    who = draw(header("person")) if design == "within" or draw(st.booleans()) else None
    if who:
        spelling = "p{}@example.org" if "Email" in who else draw(st.sampled_from(["{}", "P{:03}", "5f{}ab"]))
        columns[who] = [spelling.format(own + 1) for own in person]
    what = draw(header("condition")) if design != "one" else None
    if what:
        columns[what] = condition
    extras = usual_extras(rng, person) | ({} if clean else odd_extras(rng, person))
    columns |= {name: extras[name] for name in draw(st.sets(st.sampled_from(sorted(extras)), max_size=3))}
    file = pd.DataFrame(columns)[draw(st.permutations(sorted(columns)))]
    if draw(st.booleans()):
        file = file.sample(frac=1, random_state=0)
    return Truth(file, who if design == "within" else None, what, scales, pd.DataFrame(scores))


def truthful(truth):
    """Someone who knows the study. They can choose only among what a question offers."""

    def ask(question):
        offered = {option.label: option.value for option in question.options}
        if "identifies the person" in question.text:
            return offered.get(truth.person)
        if "did the study vary" in question.text:
            return [offered[truth.condition]] if truth.condition in offered else None
        if "outcomes" in question.text:
            return [offered[name] for name in truth.scales if name in offered] or None
        about = [name for name in truth.scales if f'"{name}"' in question.text]
        if not about or "name what was rated" in question.text:
            return None
        low, texts = truth.scales[about[0]]
        if question.form == "scale":
            return low, low + len(texts) - 1
        if question.form == "order":
            return [text if text in offered else None for text in texts]
        return offered[f"{len(texts)} points"]

    return ask


def assert_right(study, truth):
    assert set(study.measures) == set(truth.scales)
    assert len(study.participants) == truth.scores["person"].nunique()
    for name, (low, texts) in truth.scales.items():
        scale = study.measures[name].scale
        assert scale.low == low, name
        assert scale.high == low + len(texts) - 1, name
        ours = study.table.groupby("condition")[name].mean()
        assert ours.to_dict() == pytest.approx(truth.scores.groupby("condition")[name].mean().to_dict())


@settings(max_examples=150)
@given(studies(clean=False))
def test_a_guess_is_right_or_asks_and_true_answers_give_the_true_study(tmp_path_factory, truth):
    folder = tmp_path_factory.mktemp("study")
    path = write(folder / "r.csv", truth.file)
    table = read_table(path)
    unaided = guess(table)
    assert {use.column for use in unaided.columns} == set(truth.file.columns)
    if not unaided.questions:
        assert_right(analysis.load_study(path), truth)
    answered = write(folder / "study.toml", draft(guess(table, truthful(truth)), path, folder))
    assert_right(analysis.load_study(answered), truth)


@settings(max_examples=80)
@given(studies(clean=True))
def test_a_clean_file_runs_without_a_question(tmp_path_factory, truth):
    assert_right(analysis.load_study(write(tmp_path_factory.mktemp("study") / "r.csv", truth.file)), truth)
