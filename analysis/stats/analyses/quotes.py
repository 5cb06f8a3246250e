"""Free-text answers that illustrate each code, without anything that identifies who wrote them."""

from collections.abc import Iterable

import pandas as pd

from analysis.study.privacy import without_identifiers

ANSWER = ["question", "participant"]  # the unit of coding: all that one person wrote in reply to one question
QUOTES = 2  # for each code
_IDEAL_LENGTH = 130  # characters
_LONGEST = 400


def choose_quotes(given: pd.DataFrame, answers: pd.DataFrame, identifiers: Iterable[str]) -> pd.DataFrame:
    """Choose the answers that illustrate each code, without regard to who wrote them.

    Answers that a person coded come first, then those with the fewest other codes, then those nearest
    to a readable length.

    Parameters
    ----------
    given : pandas.DataFrame
        A row for each code that an answer has: question, participant, answer (as the coding sheet shows
        it), code, model_labelled, and codes_proposed, the number of codes that its coders gave.
    answers : pandas.DataFrame
        question, participant and answer, as the responses have it.
    identifiers : iterable of str
        What to remove from the quotations.

    Returns
    -------
    pandas.DataFrame
        question, code, quote, model_labelled; at most two rows for each code.
    """
    candidates = given.merge(answers, on=ANSWER, suffixes=("_on_sheet", ""))

    # Where the sheet shows which of a person's texts was coded, only that one illustrates the code.
    candidates["is_on_sheet"] = candidates["answer_on_sheet"] == candidates["answer"]
    sheet_shows_text = candidates.groupby([*ANSWER, "code"])["is_on_sheet"].transform("any")
    candidates = candidates[candidates["is_on_sheet"] | ~sheet_shows_text]

    candidates = candidates.assign(from_ideal_length=(candidates["answer"].str.len() - _IDEAL_LENGTH).abs())
    ranked = candidates.sort_values(["model_labelled", "codes_proposed", "from_ideal_length", "answer"])
    distinct = ranked.drop_duplicates(["question", "code", "answer"])
    chosen = distinct.groupby(["question", "code"]).head(QUOTES)

    quotes = list(map(_shortened, without_identifiers(list(chosen["answer"]), identifiers)))
    return chosen.assign(quote=quotes)[["question", "code", "quote", "model_labelled"]]


def _shortened(text: str) -> str:
    if len(text) <= _LONGEST:
        return text
    whole_words = text[:_LONGEST].rsplit(" ", 1)[0]
    return f"{whole_words} …"
