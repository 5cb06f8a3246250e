"""The scale of answers that are numbers. Numbers alone settle it only if both ends of a usual scale are in real use."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from analysis.readers.numbers import parse_number
from analysis.study.building.answers.language import word
from analysis.study.building.answers.scoring import parse_answer
from analysis.study.building.answers.words import Lexicon
from analysis.study.guessing.profiles import Look, Profile, is_point


class Ends(NamedTuple):
    low: int
    high: int

    def __str__(self) -> str:
        return f"{self.low} to {self.high}"

    def holds(self, number: float) -> bool:
        return self.low <= number <= self.high


# 0 to 5 is not usual in this sense, since its 0 may mean no answer, nor is 1 to 10, which may have had a 0.
USUAL = (Ends(1, 5), Ends(1, 7), Ends(-2, 2), Ends(-3, 3), Ends(0, 10), Ends(0, 100))
SOSCI_SLIDER = Ends(1, 101)
USUAL_FROM_ZERO = (Ends(0, 4), Ends(0, 6), Ends(0, 100))  # jsPsych records an answer's position, from 0
_SUGGESTED = (*USUAL[:4], Ends(0, 4), Ends(0, 6), *USUAL[4:], Ends(-5, 5), Ends(-50, 50), Ends(-100, 100))
_ITEM_OF_BLOCK = re.compile(r"(?!QID)([A-Z]{2,4})\d+|(.*\d)(?:_\d+| ?\[.*\])")
_STATED_RANGE = re.compile(r"(?:\(|\b(?:from|of|scale|von) )(-?\d) ?(?:-|–|to|bis) ?\+?(\d{1,3})\b", re.IGNORECASE)
_ENOUGH = 20  # answers, before points that nobody chose say anything


def _beyond_the_ends(words: Mapping[float, str], lexicon: Lexicon) -> set[float]:
    """After "5 - Strongly agree", a "6 - I did not use it" is no point of the scale."""
    ends = [number for number, name in words.items() if lexicon.end_of(name) in ("low", "high")]
    known = [number for number, name in words.items() if lexicon.knows(name)]
    if len(known) < 2:
        return set()
    below = {number for number in words if number < min(known)} if min(known) in ends else set()
    above = {number for number in words if number > max(known)} if max(known) in ends else set()
    return below | above


def points_used(profile: Profile, lexicon: Lexicon) -> Counter[float]:
    """How often each number was given, without those that can only be codes for no answer."""
    numbers = Counter[float]()
    for text, answer in profile.answers.items():
        is_non_answer = answer.number not in (3, 4) and bool(answer.words) and lexicon.means_no_answer(answer.words)
        if answer.number is not None and not is_non_answer:
            numbers[answer.number] += profile.cells.counts[text]
    for number in _beyond_the_ends(wordings(profile), lexicon):
        del numbers[number]
    if profile.look is Look.SLIDER:
        is_two_sided = sum(number < 0 for number in numbers) > 3
        return Counter({n: times for n, times in numbers.items() if abs(n) <= 101 and (n >= 0 or is_two_sided)})
    points = Counter({number: times for number, times in numbers.items() if is_point(number)})
    negative = [point for point in points if point < 0]
    if len(negative) == 1 and max(points) >= 4:  # a scale around 0 would reach as far down as up
        del points[negative[0]]
    if 9 in points and not points.keys() & {8, 10} and points.total() - points[9] >= 3:
        del points[9]
    return points


def pooled(profiles: Iterable[Profile], lexicon: Lexicon) -> Counter[float]:
    return sum((points_used(profile, lexicon) for profile in profiles), Counter[float]())


def _in_real_use(points: Counter[float], point: float) -> bool:
    """A point that one answer in hundreds has may be a slip."""
    return points[point] >= 3 or points[point] >= max(0.02 * points.total(), 1)


def _has_hole(points: Counter[float], ends: Ends) -> bool:
    """A point that nobody chose between two common ones is a code that the survey tool skipped."""
    if ends.high - ends.low > 10:
        return False
    for point in range(ends.low + 1, ends.high):
        neighbours = [number for number in points if abs(number - point) <= 2]
        below = sum(points[number] for number in neighbours if number < point)
        above = sum(points[number] for number in neighbours if number > point)
        if not points[point] and min(below, above) >= 12:
            return True
    return False


def settles(points: Counter[float], ends: Ends) -> bool:
    if not points or not all(map(ends.holds, points)) or _has_hole(points, ends):
        return False
    has_low_end = points[ends.low] > 0 if ends.low == 1 else _in_real_use(points, ends.low)
    reaches_top = points[ends.high] > 0 and (points[ends.high - 1] > 0 or points.total() < _ENOUGH or ends.high > 11)
    return has_low_end and reaches_top and (_in_real_use(points, ends.high) or ends.high == 5)


def fits(profile: Profile, ends: Ends, lexicon: Lexicon) -> bool:
    """Whether a column could share a scale: its answers lie on it, and do not stop short as those of another would."""
    points = points_used(profile, lexicon)
    if not points or not all(map(ends.holds, points)) or _has_hole(points, ends):
        return False
    if (profile.look is Look.SLIDER) != (ends.high - ends.low > 10):
        return False
    if points.total() < _ENOUGH or profile.look is Look.SLIDER:
        return True
    unused_at_top = ends.high - max(points)
    if ends.low < 0:
        return min(points) == ends.low or (unused_at_top == 0 and min(points) < 0)
    piled_up = points[max(points)] >= (15 if profile.header.suggests_rating else 5)
    return unused_at_top == 0 or (unused_at_top == 1 and not piled_up)


def _block(profile: Profile) -> str:
    """The matrix or questionnaire that an item belongs to, whose items share a scale: TR for TR01, Q5 for Q5_2."""
    item = _ITEM_OF_BLOCK.fullmatch(profile.name)
    return (item[1] or item[2]) if item else ""


def commonest_scale(
    profiles: Sequence[Profile], usual: Sequence[Ends], lexicon: Lexicon
) -> tuple[Ends | None, list[Profile]]:
    """The usual scale that the numbers settle for most of these columns, and those columns."""
    best: tuple[Ends | None, list[Profile]] = (None, [])

    def weight(members: Sequence[Profile]) -> tuple[int, int]:
        return sum(profile.header.suggests_rating for profile in members), len(members)

    for ends in usual:
        members = [profile for profile in profiles if fits(profile, ends, lexicon)]
        blocks = set(map(_block, members)) - {""} if ends.low < 0 else set()  # both ends are easily missed there
        members += [
            profile
            for profile in profiles
            if profile not in members
            and _block(profile) in blocks
            and all(map(ends.holds, points_used(profile, lexicon)))
        ]
        points = pooled(members, lexicon)
        # With few answers, those that stop at 5 may share the longer scale of another rating.
        others = pooled(
            (own for own in profiles if own.look is not Look.SLIDER and own.header.suggests_rating), lexicon
        )
        may_go_on = max(others, default=0) > ends.high and points[ends.high] < 5
        if settles(points, ends) and not may_go_on and weight(members) > weight(best[1]):
            best = (ends, members)
    return best


def suggested_scale(points: Counter[float], usual: Sequence[Ends]) -> Ends:
    """The range of the answers if both its ends are common, and else the shortest usual scale around them."""
    real = [point for point in points if _in_real_use(points, point)] if len(points) <= 12 else []
    low = int(min(real or points, default=1))
    high = int(max(real or points, default=5))
    if usual is USUAL_FROM_ZERO:
        low = min(low, 0)
    if min(points, default=2) <= 1 and max(points) in (20, 21):  # as on the NASA Task Load Index
        return Ends(int(min(points)), int(max(points)))
    if points.total() >= _ENOUGH and low <= 1 and 0 < high - low <= 10 and points[high] >= 0.08 * points.total():
        return Ends(low, high)
    return next(
        (ends for ends in (*usual, *_SUGGESTED) if ends.holds(low) and ends.holds(high)), Ends(low, max(high, low + 1))
    )


def declared_scale(profile: Profile, lexicon: Lexicon) -> Ends | None:
    """The ends that the file itself gives: in the question, by value labels or by the options that it lists."""
    used = points_used(profile, lexicon)
    stated = _STATED_RANGE.search(f"{profile.cells.name} {profile.cells.question}")
    if stated and int(stated[1]) <= 1 < int(stated[2]) and all(map(Ends(int(stated[1]), int(stated[2])).holds, used)):
        return Ends(int(stated[1]), int(stated[2]))
    labels = {parse_number(code): word(label) for code, label in profile.cells.labels.items()}
    beyond = _beyond_the_ends({code: label for code, label in labels.items() if code is not None}, lexicon)
    codes = [code for code, label in labels.items() if code not in beyond and not lexicon.means_no_answer(label)]
    for option in profile.cells.offered:
        if not lexicon.means_no_answer(option):
            codes.append(parse_answer(option).number if parse_number(option) is None else parse_number(option))
    points = sorted({int(code) for code in codes if code is not None and is_point(code)})
    if len(points) < 2:
        return None
    ends = Ends(points[0], points[-1])
    is_complete = len(points) == ends.high - ends.low + 1
    has_only_anchors = set(points) <= {ends.low, (ends.low + ends.high) / 2, ends.high}
    stops_early = any(lexicon.end_of(labels.get(end, "")) == "inner" for end in ends) and not is_complete
    return ends if (is_complete or has_only_anchors) and all(map(ends.holds, used)) and not stops_early else None


def wordings(profile: Profile) -> dict[float, str]:
    """The words beside each number, as in "5 - Strongly agree"."""
    answers = profile.answers.values()
    return {answer.number: word(answer.words) for answer in answers if answer.number is not None and answer.words}


def worded_families(profiles: Sequence[Profile]) -> list[list[Profile]]:
    """Group the columns whose numbers have the same words."""
    families: list[tuple[dict[float, str], list[Profile]]] = []
    for profile in sorted(profiles, key=lambda profile: -len(wordings(profile))):
        own = wordings(profile)
        for theirs, members in families:
            number_of = {words: number for number, words in theirs.items()}
            agrees = all(theirs.get(n, words) == words and number_of.get(words, n) == n for n, words in own.items())
            if agrees and own.keys() & theirs.keys():
                theirs.update(own)
                members.append(profile)
                break
        else:
            families.append((own, [profile]))
    return [members for _, members in families]


def worded_scale(family: Sequence[Profile], usual: Sequence[Ends], lexicon: Lexicon) -> Ends | None:
    """The ends that the words beside the numbers show."""
    points = pooled(family, lexicon)
    words = {n: name for profile in family for n, name in wordings(profile).items() if n in points}
    if len(points) < 2:
        return None
    seen = Ends(int(min(points)), int(max(points)))
    only_ends_are_worded = seen.low in words and seen.high in words and len(words) < len(points)
    if only_ends_are_worded and "inner" not in (lexicon.end_of(words[end]) for end in seen):
        return seen
    for scale in sorted(
        lexicon.scales_with_all(set(words.values())), key=lambda scale: (not scale.is_usual, scale.size)
    ):
        starts = {number - scale.step[name] for number, name in words.items()}
        is_all_seen = scale.size == seen.high - seen.low + 1
        if len(starts) == 1 and len(words) == len(points) and (is_all_seen or (scale.is_usual and len(words) > 2)):
            start = int(starts.pop())
            return Ends(start, start + scale.size - 1)
    return next((ends for ends in usual if settles(points, ends)), None)


def runs_backward(profile: Profile, lexicon: Lexicon) -> bool:
    """Whether the words at its ends suggest that a low number means more, although they are on no known scale."""
    words = {number: name for number, name in wordings(profile).items() if number in points_used(profile, lexicon)}
    if not words:
        return False
    points = points_used(profile, lexicon)
    first = words.get(min(points), "")
    last = words.get(max(points), "")
    if lexicon.end_of(first) == "high" or lexicon.end_of(last) == "low":
        return len(points) > 1
    return bool(first) and lexicon.is_negated(last) and not lexicon.is_negated(first)


def is_plainly_on(profiles: Sequence[Profile], ends: Ends, lexicon: Lexicon) -> bool:
    """Beside a longer scale, a shorter one is believed only if many answers stand at its top."""
    tops = [points_used(profile, lexicon) for profile in profiles]
    return all(points[ends.high] >= max(8, 0.1 * points.total()) for points in tops)
