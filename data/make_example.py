"""Simulate the example study as its researchers would have held it: python data/make_example.py [FOLDER]

Only the means and SDs are the paper's (its Table 4). Every relation between variables is invented here.
"""

import sys
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from analysis.planning.questions import QUALITIES, Question, closing_questions, list_questions
from analysis.planning.simulate import choose_conditions, latent_answers, on_scale


class Wish(NamedTuple):
    share: float  # of the people who have it
    phrases: list[str]


SEED = 2027
PEOPLE = 445
FILMS = 400
LIST_LENGTH = 12
CONDITIONS = ["NCF", "SSE-PT", "BERT4Rec", "GLocal-K", "SVD", "UU-CF"]
# The mean and the SD of each measure in each condition.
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
SHARE_BETWEEN_PEOPLE = 0.35  # of a rating's variance
SHARE_SKIPPED = 0.008  # of the answers

PREFERRED = [3.5, 3.7, 3.3, 4.1, 3.1, 4.2, 3.1, 3.6, 2.8, 3.9]  # the means of the closing questions
PREFERRED_SURPRISE = 8  # that question's place among them
WISHES = {
    "accuracy": Wish(
        0.6, ["picks that suit my taste", "films close to what I rated highly", "things I will really enjoy"]
    ),
    "novelty": Wish(0.4, ["titles I have never heard of", "films that I missed", "something new to discover"]),
    "serendipity": Wish(0.22, ["a surprise now and then", "the odd unexpected pick", "a nudge out of my comfort zone"]),
    "diversity": Wish(0.18, ["a mix of genres", "variety for different moods", "a wide range of styles and decades"]),
    "trustworthiness": Wish(0.14, ["advice that I can rely on", "confidence that my evening is not wasted"]),
    "transparency": Wish(0.12, ["a reason for each pick", "an explanation of why a film is shown"]),
}
OPENINGS = ["I want", "I am looking for", "Mostly I hope for", "Give me", "I use it for"]
GENRES = ["Drama", "Comedy", "Action", "Thriller", "Romance", "Adventure", "Crime", "Sci-Fi", "Horror", "Animation"]
FIRST_DAY_OF_LOGS = pd.Timestamp("2022-01-01")
DAYS_OF_LOGS = 365
SURVEY_OPENS = pd.Timestamp("2023-02-01 09:00")
SURVEY_SECONDS = 40 * 86_400


# The survey.


def with_moments(latent: np.ndarray, mean: float, sd: float) -> np.ndarray:
    """Give answers from 1 to 5 in the order of the latent values, with this mean and SD as nearly as counts allow.

    A normal distribution gives the number of answers up to each of the points 1 to 4. Each of those four numbers is
    then shifted by up to 14 either way, and the best combination is taken.
    """
    n = len(latent)
    points = np.arange(1, 6)
    normal_cumulative = np.rint(n * special.ndtr((points[:-1] + 0.5 - mean) / sd))
    shifts = np.array(list(product(range(-14, 15), repeat=4)))
    counts = np.diff(normal_cumulative + shifts, prepend=0, append=n)  # a row for each combination

    means = counts @ points / n
    variances = (counts @ points**2 - n * means**2) / (n - 1)
    sds = np.sqrt(variances.clip(0))
    error = np.maximum(abs(means - mean), abs(sds - sd))
    # An error below 0.003 is good enough, and among those the smallest shifts win.
    loss = error.clip(0.003) + 1e-7 * (shifts**2).sum(axis=1)
    loss[(counts < 0).any(axis=1)] = np.inf

    sorted_answers = np.repeat(points, counts[loss.argmin()].astype(int))
    ranks = latent.argsort().argsort()
    return sorted_answers[ranks]


def simulate_answers(seen: np.ndarray, leniency: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give the answers, as people by pages by measures.

    `seen` has the condition on each person's pages, and `leniency` moves each person's ratings of accuracy.
    """
    measures = list(TABLE_4)
    pages = seen.shape[1]
    person = np.repeat(np.arange(PEOPLE), pages)
    condition = seen.ravel()

    correlations = LOADINGS @ LOADINGS.T
    np.fill_diagonal(correlations, 1)
    latent = latent_answers(person, correlations, SHARE_BETWEEN_PEOPLE, rng)
    latent[:, measures.index("accuracy")] += leniency[person]
    # Too little novelty and too much both disappoint.
    novelty = latent[:, measures.index("novelty")]
    latent[:, measures.index("satisfaction")] -= 0.13 * novelty**2

    is_given = rng.random(latent.shape) > SHARE_SKIPPED
    answers = np.full(latent.shape, np.nan)
    for measure, moments in enumerate(TABLE_4.values()):
        for code, (mean, sd) in enumerate(moments):
            rows = (condition == code) & is_given[:, measure]
            answers[rows, measure] = with_moments(latent[rows, measure], mean, sd)
    return answers.reshape(PEOPLE, pages, len(measures))


def worded(answers: np.ndarray, question: Question) -> pd.Series:
    """Make the export's column for a question, with the words of its choices and a blank for no answer."""
    words = np.array(["", *question.choices])
    return pd.Series(words[np.nan_to_num(answers).astype(int)], name=question.text)


def rating_columns(answers: np.ndarray) -> list[pd.Series]:
    columns = []
    for page in range(answers.shape[1]):
        questions = list_questions(page, "films")
        for question, quality, scores in zip(questions, QUALITIES.values(), answers[:, page].T, strict=True):
            as_asked = 6 - scores if quality.reversed else scores
            columns.append(worded(as_asked, question))
    return columns


def free_text(people: np.ndarray, rng: np.random.Generator) -> tuple[list[str], pd.DataFrame]:
    """Put sentences together from stock phrases, and let one or two simulated coders code them."""
    texts = []
    coding = []
    for person in people:
        wishes = [code for code, wish in WISHES.items() if rng.random() < wish.share]
        writes = rng.random() < 0.75
        if not writes or not wishes:
            texts.append("")
            continue
        mentioned = wishes[:3]
        phrases = [rng.choice(WISHES[code].phrases) for code in mentioned]
        texts.append(f"{rng.choice(OPENINGS)} {', and '.join(phrases)}.")

        coders = ["simulated 1"]
        if rng.random() < 0.5:
            coders.append("simulated 2")
        for coder in coders:
            noticed = [code for code in mentioned if rng.random() > 0.07]
            coding.append((person, "; ".join(noticed), coder))
    return texts, pd.DataFrame(coding, columns=["participant", "code", "coder"])


# The site's logs, which have nothing to do with the answers.


class Catalogue(NamedTuple):
    genres: np.ndarray  # films by genres: whether the film has it
    quality: np.ndarray  # in stars above the average
    fame: np.ndarray  # a film's relative chance of being rated


def simulate_catalogue(rng: np.random.Generator) -> Catalogue:
    share_with_genre = 0.4 * 0.8 ** np.arange(len(GENRES))
    genres = rng.random((FILMS, len(GENRES))) < share_with_genre
    genres[~genres.any(axis=1), GENRES.index("Drama")] = True
    return Catalogue(genres, quality=rng.normal(0, 0.5, FILMS), fame=1 / np.arange(8, FILMS + 8))


def login_dates(rng: np.random.Generator) -> pd.Index:
    """Give one person's logins. Everyone has more than the 12 that the paper's selection asks for."""
    first_day = rng.integers(DAYS_OF_LOGS - 90)
    logins = 13 + int(rng.lognormal(1.2, 0.9))
    days = np.sort(rng.integers(first_day, DAYS_OF_LOGS, logins))
    return (FIRST_DAY_OF_LOGS + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d")


def stars_by_film(catalogue: Catalogue, rng: np.random.Generator) -> dict[int, float]:
    """Give one person's ratings, in half stars. People watch and like the genres that appeal to them."""
    appeal = catalogue.genres @ rng.normal(0, 0.5, len(GENRES))
    weights = catalogue.fame * np.exp(appeal)
    rated = min(21 + int(rng.lognormal(1.8, 0.9)), 150)
    films = rng.choice(FILMS, rated, replace=False, p=weights / weights.sum())

    own_average = rng.normal(3.4, 0.4)
    merit = catalogue.quality + appeal / 2
    latent = own_average + merit[films] + rng.normal(0, 0.6, rated)
    stars = on_scale(2 * latent, 1, 10) / 2
    return dict(zip(films, stars, strict=True))


def simulate_logs(people: np.ndarray, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Give the tables by their names. They number the films from 1."""
    catalogue = simulate_catalogue(rng)
    ratings = []
    logins = []
    wishlist = []
    for person in people:
        dates = login_dates(rng)
        logins += [(person, date) for date in dates]
        for film, stars in stars_by_film(catalogue, rng).items():
            ratings.append((person, film + 1, stars, rng.choice(dates)))
        wishes = int(rng.lognormal(1, 1.1)) % FILMS
        wishlist += [(person, film + 1) for film in rng.choice(FILMS, wishes, replace=False)]
    genre_names = ["|".join(np.array(GENRES)[has_genre]) for has_genre in catalogue.genres]
    return {
        "ratings": pd.DataFrame(ratings, columns=["user", "item", "rating", "date"]),
        "logins": pd.DataFrame(logins, columns=["user", "date"]),
        "wishlist": pd.DataFrame(wishlist, columns=["user", "item"]),
        "films": pd.DataFrame({"item": np.arange(FILMS) + 1, "genres": genre_names}),
    }


# What people were shown.


def assignment_table(people: np.ndarray, seen: np.ndarray) -> pd.DataFrame:
    person, page = np.indices(seen.shape).reshape(2, -1)
    conditions = np.array(CONDITIONS)[seen.ravel()]
    return pd.DataFrame({"participant": people[person], "position": page + 1, "condition": conditions})


def shown_lists(
    assignment: pd.DataFrame, answers: np.ndarray, logs: dict[str, pd.DataFrame], rng: np.random.Generator
) -> pd.DataFrame:
    """Draw unrated films for each rating. They are a little rarer, or more mixed, where they were rated so."""
    ratings = logs["ratings"]
    times_rated = ratings["item"].value_counts().reindex(range(1, FILMS + 1))
    log_fame = np.log(times_rated.to_numpy())
    has_genre = logs["films"]["genres"].str.get_dummies().to_numpy()
    rated_by = {user: items.to_numpy() - 1 for user, items in ratings.groupby("user")["item"]}
    scores = pd.DataFrame(answers.reshape(len(assignment), -1), columns=list(TABLE_4))
    above_midpoint = (scores - 3).fillna(0)

    rows = []
    for shown in assignment.join(above_midpoint).itertuples():
        weight_of_fame = 1.2 - 0.25 * shown.novelty + rng.normal(0, 0.4)
        weight_of_genre = 1.5 - 0.3 * shown.diversity
        main_genre = rng.integers(6)
        log_weights = weight_of_fame * log_fame + weight_of_genre * has_genre[:, main_genre]
        log_weights[rated_by[shown.participant]] = -np.inf
        # Ranking with Gumbel noise draws films without replacement, in proportion to their weights.
        ranking = np.argsort(-(log_weights + rng.gumbel(size=FILMS)))
        for rank, film in enumerate(ranking[:LIST_LENGTH], start=1):
            rows.append((shown.condition, shown.participant, rank, film + 1))
    return pd.DataFrame(rows, columns=["model", "user", "rank", "item"])


def example(seed: int = SEED) -> dict[str, pd.DataFrame]:
    """Give every table by its name. One generator serves all, so a changed step changes each later one."""
    rng = np.random.default_rng(seed)
    *preference_questions, open_question = closing_questions("films")
    people = np.array([f"sim{number:03}" for number in range(1, PEOPLE + 1)])
    seen = choose_conditions(PEOPLE, [(3, 4), (1, 2)], rng)  # three of the four deep models, and one of the others
    tastes = rng.standard_normal((PEOPLE, len(preference_questions)))
    answers = simulate_answers(seen, -0.2 * tastes[:, PREFERRED_SURPRISE], rng)
    seconds = np.sort(rng.integers(0, SURVEY_SECONDS, PEOPLE))
    submitted = SURVEY_OPENS + pd.to_timedelta(seconds, "s")
    texts, coding = free_text(people, rng)

    columns = [
        pd.Series(submitted.strftime("%m/%d/%Y %H:%M:%S"), name="Timestamp"),
        pd.Series(people, name="Your participant code (simulated)"),
        *rating_columns(answers),
    ]
    for question, mean, taste in zip(preference_questions, PREFERRED, tastes.T, strict=True):
        columns.append(worded(on_scale(mean + 0.9 * taste), question))
    columns.append(pd.Series(texts, name=open_question.text))

    assignment = assignment_table(people, seen)
    logs = simulate_logs(people, rng)
    return {
        "responses": pd.concat(columns, axis=1),
        "assignment": assignment,
        "coding": coding,
        "lists": shown_lists(assignment, answers, logs, rng),
        **logs,
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "raw" / "example"
    for name, table in example().items():
        table.to_csv(folder / f"simulated-{name}.csv", index=False, lineterminator="\n")
