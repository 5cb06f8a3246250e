"""Recognise ratings and times by what a column holds, where its name does not say."""

import re
from itertools import islice

import numpy as np

from analysis.readers.table import Column, fold, plain

DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")

_UNIX_TIME = re.compile(r"(?:[6-9]|1\d)\d{8}(?:\d{3})?(?:\.\d+)?")  # from 1989 to 2033, in seconds or milliseconds
_CELLS_TO_LOOK_AT = 100

# Each pair has the word for 0 and then that for 1.
_OPINIONS = (
    ("dislike", "like"),
    ("disliked", "liked"),
    ("down", "up"),
    ("thumbsdown", "thumbsup"),
    ("negative", "positive"),
    ("bad", "good"),
)
_ANSWERS = (("false", "true"), ("no", "yes"))
# "Yes" is a liking only under such a name. Under "skipped" it is the opposite.
_QUESTIONS_OF_LIKING = ("like", "likes", "liked", "thumb", "thumbs", "thumbsup", "relevant", "recommended", "rating")


def likings(column: Column) -> dict[str, float]:
    """Give 1 or 0 for each of a column's texts if they plainly say liked or disliked, and else nothing."""
    if len(column.counts) > _CELLS_TO_LOOK_AT:
        return {}
    pairs = _OPINIONS + _ANSWERS if plain(column.name) in _QUESTIONS_OF_LIKING else _OPINIONS
    for pair in pairs:
        if all(plain(text) in pair for text in column.counts):
            return {text: float(pair.index(plain(text))) for text in column.counts}
    return {}


def may_hold_opinions(column: Column) -> bool:
    """Say whether a column has two values that repeat, or a few among which is a word of liking."""
    if len(column.counts) > _CELLS_TO_LOOK_AT:
        return False
    words = {fold(text) for text in column.counts}
    if len(words) == 2 < column.counts.total():
        return True
    return 2 * len(words) <= column.counts.total() and any(plain(word) in pair for word in words for pair in _OPINIONS)


def holds_dates(column: Column) -> bool:
    texts = list(islice(column.counts, _CELLS_TO_LOOK_AT))
    return len(texts) > 1 and all(DATE.match(text) for text in texts)


def may_hold_unix_times(column: Column) -> bool:
    texts = list(islice(column.counts, _CELLS_TO_LOOK_AT))
    return len(texts) > 1 and all(_UNIX_TIME.fullmatch(text) for text in texts)


def varies_within(column: Column, group: Column) -> bool:
    """Say whether rows of one group have different values, as a film's date of release would not."""
    one_value = np.zeros(len(group.texts), column.codes.dtype)
    one_value[group.codes] = column.codes
    return bool((one_value[group.codes] != column.codes).any())
