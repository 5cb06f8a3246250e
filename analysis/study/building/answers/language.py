"""The files in `languages/`: each has one language's answer scales, and the words that its headers use."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from pydantic import ValidationError

from analysis.errors import InputError
from analysis.readers.table import fold
from analysis.readers.toml import read_toml
from analysis.study.spec.base import Names, Section
from analysis.study.spec.reading import explain

BUILT_IN = Path(__file__).with_name("languages")

Point = Sequence[str]  # the wordings that mean one point of a scale


def word(text: str) -> str:
    """The form in which answers are compared: without letter case, accents or punctuation between the words."""
    text = fold(text)
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return " ".join(re.sub(r"(?<=.)\(neutral\)$|[-_.,/]", " ", text).split())


class Agreement(Section):
    """Seven degrees of agreement. The shorter scales are made from them."""

    strongly_disagree: Names
    disagree: Names
    somewhat_disagree: Names
    neutral: Names
    somewhat_agree: Names
    agree: Names
    strongly_agree: Names

    def scales(self) -> Iterator[list[Point]]:
        low = (self.strongly_disagree, self.disagree, self.somewhat_disagree)
        high = (self.strongly_agree, self.agree, self.somewhat_agree)
        for rungs in ((0, 1), (0, 2), (1, 2), (0, 1, 2), (1,)):
            yield from _two_sided([low[rung] for rung in rungs], self.neutral, [high[rung] for rung in rungs])


class Opposites(Section):
    """Scales that put the same adverbs before two opposite words, as in "very easy" and "very difficult"."""

    words: dict[str, str]  # each high word, with its low ones
    middle: str
    ladders: tuple[tuple[str, ...], ...]

    def scales(self) -> Iterator[list[Point]]:
        for high, lows in self.words.items():
            middles = (self.middle.replace("{high}", high).replace("{low}", low) for low in lows.split("|"))
            middle = "|".join(middles).split("|")
            for ladder in self.ladders:
                for adverbs in product(*(rung.split("|") for rung in ladder)):
                    below = [_with_adverb(adverb, lows) for adverb in adverbs]
                    above = [_with_adverb(adverb, high) for adverb in adverbs]
                    yield from _two_sided(below, middle, above)


def _with_adverb(adverb: str, names: str) -> Point:
    return [wording for name in names.split("|") for wording in (f"{adverb} {name}", f"{name} {adverb}")]


def _two_sided(below: list[Point], middle: Point, above: list[Point]) -> Iterator[list[Point]]:
    """A scale with its middle, and the same as a forced choice. Both sides are given from the strongest point."""
    yield [*below, middle, *reversed(above)]
    yield [*below, *reversed(above)]


class Headers(Section):
    participant: Names = ()
    condition: Names = ()
    person: Names = ()  # facts about a person, such as age
    outcome: Names = ()  # the beginnings of words for what people rate
    goal: Names = ()  # and of those for the outcome that usually matters most


class Language(Section):
    no_answer: Names = ()
    degrees: Names = ()  # words such as "very", which show that an unknown text is an answer on a scale
    negations: Names = ()  # words such as "not", which show the low end of a scale
    agreement: Agreement | None = None
    opposites: tuple[Opposites, ...] = ()
    scales: Names = ()  # each lists its points from the lowest, with commas between them
    qualities: Names = ()  # what may stand in the place of {quality} in those
    headers: Headers = Headers()

    def all_scales(self) -> Iterator[list[Point]]:
        """Each scale's points from the lowest. The first scale is the language's usual one of five points."""
        if self.agreement:
            yield from self.agreement.scales()
        for opposites in self.opposites:
            yield from opposites.scales()
        for scale in self.scales:
            for text in dict.fromkeys(scale.replace("{quality}", quality) for quality in self.qualities or [""]):
                yield [point.split("|") for point in text.split(",")]


def read_language(path: Path) -> Language:
    try:
        return Language.model_validate(read_toml(path))
    except ValidationError as error:
        raise InputError(explain(error, path.name)) from None
