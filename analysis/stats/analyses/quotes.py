"""Free-text answers that illustrate each code, without anything that identifies who wrote them."""

import re
from collections.abc import Collection, Iterable

import pandas as pd

ANSWER = ["question", "participant"]  # the unit of coding: all that one person wrote in reply to one question
QUOTES = 2  # for each code
_IDEAL_LENGTH = 130  # characters
_LONGEST = 400
_REMOVED = "[removed]"

_EMAIL = r"(?<![\w.+-])[\w.+-]+@[\w-]+(\.[\w-]+)+"
_WEB_ADDRESS = r"https?://\S+"
_IP_VERSION_4 = r"\b\d{1,3}(\.\d{1,3}){3}\b"
_IP_VERSION_6 = r"\b([0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}\b"
_PHONE_NUMBER = r"\+?\d[\d ()-]{8,}\d"
_ADDRESS = re.compile("|".join([_EMAIL, _WEB_ADDRESS, _IP_VERSION_4, _IP_VERSION_6, _PHONE_NUMBER]), re.IGNORECASE)
_WORD = re.compile(r"\w[\w-]*")


def choose_quotes(given: pd.DataFrame, answers: pd.DataFrame, participants: Iterable[str]) -> pd.DataFrame:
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
    participants : iterable of str
        The identifiers to remove from the quotations.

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

    identifiers = {name.lower() for name in participants if _is_recognisable(name)}
    quotes = [_shortened(_without_identifiers(text, identifiers)) for text in chosen["answer"]]
    return chosen.assign(quote=quotes)[["question", "code", "quote", "model_labelled"]]


def _is_recognisable(identifier: str) -> bool:
    """In a text, a short number is more likely a rating or a count, and one or two letters a word."""
    shortest = 4 if identifier.isdigit() else 3
    return len(identifier) >= shortest


def _without_identifiers(text: str, identifiers: Collection[str]) -> str:
    def replace(word: re.Match[str]) -> str:
        return _REMOVED if word.group().lower() in identifiers else word.group()

    return _WORD.sub(replace, _ADDRESS.sub(_REMOVED, text))


def _shortened(text: str) -> str:
    if len(text) <= _LONGEST:
        return text
    whole_words = text[:_LONGEST].rsplit(" ", 1)[0]
    return f"{whole_words} …"
