"""Simulate the example study as its researchers would have held it: python data/make_example.py [FOLDER]

Only the means and SDs are the paper's (its Table 4). Every relation between variables is invented here.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from analysis.planning.questions import QUALITIES, Question, closing_questions, list_questions
from analysis.planning.simulate import choose_conditions, latent_answers, on_scale

PEOPLE, FILMS, SEED = 445, 400, 2027
CONDITIONS = ["NCF", "SSE-PT", "BERT4Rec", "GLocal-K", "SVD", "UU-CF"]
TABLE_4 = {
    "novelty": [(3.104, 1.104), (2.535, 0.955), (2.974, 1.119), (3.611, 1.010), (2.755, 1.143), (2.827, 1.146)],
    "diversity": [(3.656, 0.985), (3.972, 0.836), (3.657, 0.983), (3.428, 0.992), (3.957, 0.934), (4.004, 0.916)],
    "serendipity": [(2.504, 0.897), (3.252, 1.063), (2.674, 1.010), (2.361, 0.853), (2.611, 0.899), (2.574, 1.000)],
    "trustworthiness": [(3.473, 1.042), (2.877, 1.035), (3.095, 1.012), (3.144, 0.996), (3.495, 0.863), (3.228, 1.024)],
    "transparency": [(3.516, 1.066), (2.397, 1.212), (2.926, 1.132), (3.197, 0.980), (3.587, 0.928), (3.245, 1.065)],
    "accuracy": [(3.214, 1.201), (2.817, 0.986), (2.808, 1.047), (2.875, 1.125), (3.284, 1.228), (3.013, 1.152)],
    "satisfaction": [(3.458, 1.030), (3.132, 1.084), (3.118, 0.974), (3.144, 1.003), (3.500, 0.896), (3.160, 1.017)],
}
# Each measure's loadings on two invented factors: liking a list, and finding it unusual.
LOADINGS = np.array([(-0.05, 0.55), (0.35, 0.2), (-0.3, 0.55), (0.8, 0), (0.68, -0.15), (0.76, -0.05), (0.84, 0.1)])

PREFERRED = [3.5, 3.7, 3.3, 4.1, 3.1, 4.2, 3.1, 3.6, 2.8, 3.9]  # the means of the closing questions
WISHES = {
    "accuracy": (0.6, ["picks that suit my taste", "films close to what I rated highly", "things I will really enjoy"]),
    "novelty": (0.4, ["titles I have never heard of", "films that I missed", "something new to discover"]),
    "serendipity": (0.22, ["a surprise now and then", "the odd unexpected pick", "a nudge out of my comfort zone"]),
    "diversity": (0.18, ["a mix of genres", "variety for different moods", "a wide range of styles and decades"]),
    "trustworthiness": (0.14, ["advice that I can rely on", "confidence that my evening is not wasted"]),
    "transparency": (0.12, ["a reason for each pick", "an explanation of why a film is shown"]),
}
OPENINGS = ["I want", "I am looking for", "Mostly I hope for", "Give me", "I use it for"]
GENRES = ["Drama", "Comedy", "Action", "Thriller", "Romance", "Adventure", "Crime", "Sci-Fi", "Horror", "Animation"]
FIRST_DAY, DAYS = pd.Timestamp("2022-01-01"), 365


def with_moments(latent: np.ndarray, mean: float, sd: float) -> np.ndarray:
    """Answers from 1 to 5 in the order of the latent values, with this mean and SD as nearly as counts allow."""
    n, points = len(latent), np.arange(1, 6)
    usual = np.rint(n * special.ndtr((points[:-1] + 0.5 - mean) / sd))
    moves = np.indices((29, 29, 29, 29)).reshape(4, -1).T - 14  # each of four counts moves by -14 to 14
    counts = np.diff(usual + moves, prepend=0, append=n)
    means = counts @ points / n
    sds = np.sqrt(((counts @ points**2 - n * means**2) / (n - 1)).clip(0))
    miss = np.maximum(abs(means - mean), abs(sds - sd)).clip(0.003) + 1e-7 * (moves**2).sum(axis=1)
    best = counts[np.where((counts < 0).any(axis=1), np.inf, miss).argmin()]
    return np.repeat(points, best.astype(int))[latent.argsort().argsort()]


def ratings(seen: np.ndarray, liking: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """People by pages by measures. `liking` moves each person's accuracy."""
    person, condition = np.repeat(np.arange(PEOPLE), seen.shape[1]), seen.ravel()
    latent = latent_answers(person, np.where(np.eye(7, dtype=bool), 1, LOADINGS @ LOADINGS.T), 0.35, rng)
    latent[:, 5] += liking[person]
    latent[:, 6] -= 0.13 * latent[:, 0] ** 2  # too little novelty and too much both disappoint
    answers, given = np.full(latent.shape, np.nan), rng.random(latent.shape) > 0.008
    for (j, targets), code in product(enumerate(TABLE_4.values()), range(len(CONDITIONS))):
        rows = (condition == code) & given[:, j]
        answers[rows, j] = with_moments(latent[rows, j], *targets[code])
    return answers.reshape(PEOPLE, -1, len(TABLE_4))


def worded(answers: np.ndarray, question: Question) -> np.ndarray:
    return np.array(["", *question.choices])[np.nan_to_num(answers).astype(int)]


def free_text(people: np.ndarray, rng: np.random.Generator) -> tuple[list[str], pd.DataFrame]:
    """Sentences put together from stock phrases, and two simulated coders who sometimes miss a phrase."""
    texts, codes = [], []
    for person in people:
        wishes = [code for code, (share, _) in WISHES.items() if rng.random() < share][: 3 * (rng.random() < 0.75)]
        phrases = [rng.choice(WISHES[code][1]) for code in wishes]
        texts.append(f"{rng.choice(OPENINGS)} {', and '.join(phrases)}." if wishes else "")
        for coder in ("simulated 1", "simulated 2")[: len(wishes) and 1 + (rng.random() < 0.5)]:
            codes.append((person, "; ".join(code for code in wishes if rng.random() > 0.07), coder))
    return texts, pd.DataFrame(codes, columns=["participant", "code", "coder"])


def logs(people: np.ndarray, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Activity that has nothing to do with the answers."""
    genres = rng.random((FILMS, len(GENRES))) < 0.4 * 0.8 ** np.arange(len(GENRES))
    genres[~genres.any(axis=1), 0] = True
    quality, fame = rng.normal(0, 0.5, FILMS), 1 / np.arange(8, FILMS + 8)
    rated, logins, wished = [], [], []
    for person in people:
        days = np.sort(rng.integers(rng.integers(DAYS - 90), DAYS, 13 + int(rng.lognormal(1.2, 0.9))))
        dates = (FIRST_DAY + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d")
        appeal = genres @ rng.normal(0, 0.5, len(GENRES))
        weights = fame * np.exp(appeal)
        films = rng.choice(FILMS, min(21 + int(rng.lognormal(1.8, 0.9)), 150), False, weights / weights.sum())
        stars = (
            on_scale(2 * (rng.normal(3.4, 0.4) + (quality + appeal / 2)[films] + rng.normal(0, 0.6, len(films))), 1, 10)
            / 2
        )
        rated += [(person, film + 1, star, rng.choice(dates)) for film, star in zip(films, stars, strict=True)]
        logins += [(person, date) for date in dates]
        wished += [(person, film + 1) for film in rng.choice(FILMS, int(rng.lognormal(1, 1.1)) % FILMS, False)]
    names = ["|".join(np.array(GENRES)[row]) for row in genres]
    return {
        "ratings": pd.DataFrame(rated, columns=["user", "item", "rating", "date"]),
        "logins": pd.DataFrame(logins, columns=["user", "date"]),
        "wishlist": pd.DataFrame(wished, columns=["user", "item"]),
        "films": pd.DataFrame({"item": np.arange(FILMS) + 1, "genres": names}),
    }


def shown_lists(
    shown: pd.DataFrame, answers: np.ndarray, rated: dict[str, pd.DataFrame], rng: np.random.Generator
) -> pd.DataFrame:
    """Twelve unrated films for each rating. They are a little rarer, or more mixed, where they were rated so."""
    fame = np.log(rated["ratings"]["item"].value_counts().reindex(range(1, FILMS + 1)).to_numpy())
    genres, own = rated["films"]["genres"].str.get_dummies().to_numpy(), rated["ratings"].groupby("user")["item"]
    known, rows = {user: items.to_numpy() - 1 for user, items in own}, []
    for (person, _, model), (novelty, diversity) in zip(
        shown.to_numpy(), np.nan_to_num(answers[:, :2] - 3), strict=True
    ):
        pull = (1.2 - 0.25 * novelty + rng.normal(0, 0.4)) * fame + (1.5 - 0.3 * diversity) * genres[:, rng.integers(6)]
        pull[known[person]] = -np.inf
        films = np.argsort(-(pull + rng.gumbel(size=FILMS)))[:12] + 1
        rows += [(model, person, rank + 1, film) for rank, film in enumerate(films)]
    return pd.DataFrame(rows, columns=["model", "user", "rank", "item"])


def example(seed: int = SEED) -> dict[str, pd.DataFrame]:
    rng, (*preferences, wishes) = np.random.default_rng(seed), closing_questions("films")
    people = np.array([f"sim{number:03}" for number in range(1, PEOPLE + 1)])
    seen, tastes = choose_conditions(PEOPLE, [(3, 4), (1, 2)], rng), rng.standard_normal((PEOPLE, len(preferences)))
    answers = ratings(seen, -0.2 * tastes[:, 8], rng)
    sent = pd.Timestamp("2023-02-01 09:00") + pd.to_timedelta(np.sort(rng.integers(0, 40 * 86_400, PEOPLE)), "s")
    columns = [("Timestamp", sent.strftime("%m/%d/%Y %H:%M:%S")), ("Your participant code (simulated)", people)]
    for page in range(seen.shape[1]):
        for question, quality, given in zip(
            list_questions(page, "films"), QUALITIES.values(), answers[:, page].T, strict=True
        ):
            columns.append((question.text, worded(6 - given if quality.reversed else given, question)))
    for question, mean, taste in zip(preferences, PREFERRED, tastes.T, strict=True):
        columns.append((question.text, worded(on_scale(mean + 0.9 * taste), question)))
    texts, coding = free_text(people, rng)
    columns.append((wishes.text, texts))
    person, position = np.indices(seen.shape).reshape(2, -1)
    shown = {"participant": people[person], "position": position + 1, "condition": np.array(CONDITIONS)[seen.ravel()]}
    assignment, activity = pd.DataFrame(shown), logs(people, rng)
    return {
        "responses": pd.concat([pd.Series(cells, name=name) for name, cells in columns], axis=1),
        "assignment": assignment,
        "coding": coding,
        "lists": shown_lists(assignment, answers.reshape(len(assignment), -1), activity, rng),
        **activity,
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "raw" / "example"
    for name, table in example().items():
        table.to_csv(folder / f"simulated-{name}.csv", index=False, lineterminator="\n")
