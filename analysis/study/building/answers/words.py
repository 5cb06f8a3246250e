"""The common English answer scales, lowest point first."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import product

from analysis.readers.table import fold

WordScale = dict[str, int]  # a word's point, from 0

_NEUTRAL = "neutral|neither|undecided|neither nor"
_OPPOSITES = {
    "satisfied": "dissatisfied|unsatisfied",
    "important": "unimportant",
    "likely": "unlikely",
    "favorably": "unfavorably",
    "favourably": "unfavourably",
    "familiar": "unfamiliar",
    "helpful": "unhelpful",
    "useful": "useless",
    "accurate": "inaccurate",
    "easy": "difficult",
    "good": "bad",
}
_QUALITIES = "important satisfied familiar useful helpful likely accurate interested confident relevant"
_LISTED = (
    "never, rarely|seldom, sometimes|occasionally, often|frequently|usually, always|very often|almost always",
    "never, rarely|seldom, sometimes, most of the time, always",
    "never, rarely|seldom, sometimes, very often, always",
    "never, rarely, occasionally, frequently, very frequently",
    "never, sometimes, about half the time, most of the time, always",
    "never, very rarely, rarely, occasionally|sometimes, frequently|often, very frequently|very often, always",
    "never, rarely, occasionally, sometimes, frequently|often, usually|very often, always|every time",
    "not at all|none|none at all, a little|very little|slightly, somewhat|some|moderately|a moderate amount, "
    "quite a bit|quite a lot|a lot|much, very much|extremely|a great deal|completely",
    "not at all, a little|slightly, somewhat|moderately, very|very much, extremely|completely",
    "not at all|none, very little, a little|slightly, somewhat|moderately|some|a moderate amount, "
    "quite a bit|much, a lot|very much, extremely|a great deal|completely",
    "very low, low, moderate|medium|average, high, very high",
    "very poor, poor, fair|average|acceptable, good, very good|excellent",
    "poor, fair, good, very good, excellent",
    "not important|unimportant, slightly important|of little importance, moderately important|"
    "somewhat important, important, very important",
    "not at all important, low importance, slightly important, neutral, moderately important, "
    "very important, extremely important",
)
_NO_ANSWER = re.compile(
    r"(i )?(don'?t know|do not know|can'?t (say|tell|judge)|cannot (say|tell|judge)|prefer not to (say|answer))"
    r"|n ?a|not applicable|does(n't| not) apply|no (answer|opinion|response)|not sure|unsure|refused|missing"
)


def means_no_answer(text: str) -> bool:
    return bool(_NO_ANSWER.fullmatch(word(text)))


def word(text: str) -> str:
    return " ".join(re.sub(r"(?<=.)\(neutral\)$|[-_.,/]", " ", fold(text)).split())


def _two_sided(high: str, lows: str, steps: tuple[str, ...]) -> list[str]:
    """Steps run from the strongest to the mildest."""

    def point(step: str, names: str) -> str:
        return "|".join(f"{step} {name}|{name} {step}" for name in names.split("|"))

    middle = [f"neither {a} {link} {b}" for low in lows.split("|") for link in ("nor", "or")
              for a, b in ((high, low), (low, high))]  # fmt: skip
    below, above = [point(step, lows) for step in steps], [point(step, high) for step in reversed(steps)]
    return [*below, "|".join([_NEUTRAL, *middle]), *above]


def _all_scales() -> Iterator[list[str]]:
    mild = ("somewhat", "slightly", "moderately", "mostly", "fairly", "rather")
    sides: list[tuple[str, str, tuple[str, ...]]]
    sides = [("agree", "disagree", ("strongly", "completely", "totally", "fully"))]
    sides += [(high, lows, ("very", "extremely", "completely")) for high, lows in _OPPOSITES.items()]
    for high, lows, strong in sides:
        steps: list[tuple[str, ...]] = [*product(strong, ("", *mild)), *product(strong, ("",), mild)]
        steps += product(strong, ("moderately", "mostly"), ("somewhat", "slightly"))
        steps += product(strong[1:], strong[:1], ("", *mild))
        steps += product(("",), mild[:2])
        for points in (_two_sided(high, lows, step) for step in steps):
            yield points
            yield points[: len(points) // 2] + points[len(points) // 2 + 1 :]  # a forced choice
    for x in _QUALITIES.split():
        none = f"not at all {x}|not {x} at all|not {x}"
        yield [none, f"slightly {x}|a little {x}", f"moderately {x}|somewhat {x}", f"very {x}", f"extremely {x}"]
        yield [none, f"slightly {x}", f"somewhat {x}", f"moderately {x}", f"extremely {x}"]
        yield [f"not at all {x}", f"not so {x}|not very {x}", f"somewhat {x}", f"very {x}", f"extremely {x}"]
        yield [none, f"slightly {x}", f"somewhat {x}|moderately {x}", f"fairly {x}|quite {x}", f"very {x}"]
    yield from (line.split(", ") for line in _LISTED)


@cache
def _scales() -> dict[int, list[WordScale]]:
    by_size: dict[int, list[WordScale]] = {}
    for points in _all_scales():
        scale = {name.strip(): i for i, names in enumerate(points) for name in names.split("|")}
        by_size.setdefault(len(points), []).append(scale)
    return by_size


@cache
def known_words() -> frozenset[str]:
    return frozenset(name for scales in _scales().values() for scale in scales for name in scale)


def closest_scales(words: Collection[str], size: int, context: Collection[str] = ()) -> list[WordScale]:
    """The scales of a size that hold most of these words; of those, the ones that best fit the context."""
    scales = _scales().get(size, [])
    fits = [(sum(w in scale for w in words), sum(w in scale for w in context)) for scale in scales]
    best = max(fits, default=(0, 0))
    found = [scale for scale, fit in zip(scales, fits, strict=True) if fit == best and best[0]]
    # "Agree" with no "somewhat" anywhere is the fourth of Likert's own five points.
    return found[:1] if size == 5 and found and found[0] is scales[0] else found


def end_points(words: Collection[str], size: int) -> WordScale | None:
    """Points for words that only name the ends and the middle of a scale that is otherwise numbered."""
    for scale in _scales()[5]:
        if all(scale.get(w) in (0, 4) or (w in _NEUTRAL.split("|") and size % 2) for w in words):
            points = {w: scale.get(w, 2) * (size - 1) // 4 for w in words}
            if len(set(points.values())) == len(points):
                return points
    return None


def runs_backwards(codes: dict[str, float]) -> bool:
    """Whether these words are a known scale that was numbered from its top down."""
    for scale in (*closest_scales(codes, 5), *closest_scales(codes, 7)):
        if len(codes) > 1 and all(w in scale for w in codes):
            return codes[min(codes, key=scale.__getitem__)] > codes[max(codes, key=scale.__getitem__)]
    return False
