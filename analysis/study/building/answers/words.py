"""The answer scales that are known by their words, and how a column's words are placed on one."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from analysis.study.building.answers.language import BUILT_IN, Language, read_language, word

_NEUTRAL = ("neutral", "neutre", "neutro", "中立")


@dataclass(frozen=True, eq=False)
class WordScale:
    step: Mapping[str, int]  # each wording's point, counted from 0
    size: int
    is_usual: bool = False  # Likert's own five points, in any language

    @property
    def is_two_sided(self) -> bool:
        """Whether it has a neutral middle, around which its two sides mirror each other."""
        return self.size % 2 == 1 and any(self.step.get(name) == self.size // 2 for name in _NEUTRAL)

    def holds(self, words: Collection[str]) -> bool:
        return all(name in self.step for name in words)

    def keeps_apart(self, words: Collection[str]) -> bool:
        """Whether no two of a column's words fall on one point. Only the middle may have several names."""
        wordings = defaultdict(set)
        for name in words:
            if name in self.step and 2 * self.step[name] != self.size - 1:
                wordings[self.step[name]].add(frozenset(name.split()))  # "agree strongly" is "strongly agree"
        return all(len(names) == 1 for names in wordings.values())


@dataclass(frozen=True, eq=False)
class Lexicon:
    """What several languages know. All words are in the form of `word`."""

    languages: tuple[Language, ...]

    @cached_property
    def _scales_by_word(self) -> Mapping[str, list[WordScale]]:
        normal = cache(word)
        by_word = defaultdict(list)
        for language in self.languages:
            for number, points in enumerate(language.all_scales()):
                step = {normal(name): place for place, names in enumerate(points) for name in names}
                scale = WordScale(step, len(points), is_usual=number == 0 and len(points) == 5)
                for name in step:
                    by_word[name].append(scale)
        return dict(by_word)

    @cached_property
    def _no_answers(self) -> frozenset[str]:
        return frozenset(word(text) for language in self.languages for text in language.no_answer)

    @cached_property
    def degrees(self) -> frozenset[str]:
        return frozenset(word(text) for language in self.languages for text in language.degrees)

    def is_negated(self, text: str) -> bool:
        negations = {word(name) for language in self.languages for name in language.negations}
        in_script = any(name in text for name in negations if ord(name[0]) > 0x2E00)  # which has no spaces
        return in_script or not negations.isdisjoint(word(text).split())

    def end_of(self, name: str) -> Literal["low", "high", "inner", ""]:
        """Where a word stands on most of the scales that have it. It is "" for an unknown word, or one that varies."""
        scales = self._scales_by_word.get(name, [])
        lowest = sum(scale.step[name] == 0 for scale in scales)
        highest = sum(scale.step[name] == scale.size - 1 for scale in scales)
        if 2 * max(lowest, highest) > len(scales) or any(own.is_usual and own.step[name] in (0, 4) for own in scales):
            return "low" if lowest > highest else "high"
        return "inner" if scales and not lowest + highest else ""

    def knows(self, name: str) -> bool:
        return name in self._scales_by_word

    def means_no_answer(self, text: str) -> bool:
        return word(text) in self._no_answers

    def scales_with_any(self, words: Collection[str]) -> list[WordScale]:
        return list(dict.fromkeys(scale for name in sorted(words) for scale in self._scales_by_word.get(name, ())))

    def scales_with_all(self, words: Collection[str]) -> list[WordScale]:
        return [scale for scale in self._scales_by_word.get(min(words, default=""), ()) if scale.holds(words)]

    def closest_scales(self, words: Collection[str], size: int, context: Collection[str] = ()) -> list[WordScale]:
        """The scales of a size that hold most of these words; of those, the ones that hold most of the context."""

        def fit(scale: WordScale) -> tuple[int, int]:
            return sum(name in scale.step for name in words), sum(name in scale.step for name in context)

        scales = [scale for scale in self.scales_with_any(words) if scale.size == size]
        best = max(map(fit, scales), default=None)
        closest = [scale for scale in scales if fit(scale) == best]
        # "Agree" with no "somewhat" anywhere is the fourth of Likert's own five points.
        return [scale for scale in closest if scale.is_usual][:1] or closest

    def end_points(self, words: Collection[str], size: int) -> WordScale | None:
        """Points for words that name only the ends and the middle of a scale that is otherwise numbered."""
        middle = {2} if size % 2 else set()
        for scale in self.scales_with_all(words):
            steps = {name: scale.step[name] for name in words}
            allowed = {0, 4} | (middle if scale.is_two_sided else set())
            if scale.size == 5 and set(steps.values()) <= allowed and len(set(steps.values())) == len(steps):
                return WordScale({name: step * (size - 1) // 4 for name, step in steps.items()}, size)
        return None


@cache
def built_in() -> Lexicon:
    return Lexicon(tuple(map(read_language, sorted(BUILT_IN.glob("*.toml")))))


def with_language(path: Path) -> Lexicon:
    """The built-in languages, and that of a user's file."""
    return Lexicon((*built_in().languages, read_language(path)))


def is_known_word(text: str) -> bool:
    return built_in().knows(word(text))


def means_no_answer(text: str) -> bool:
    return bool(text) and built_in().means_no_answer(text)
