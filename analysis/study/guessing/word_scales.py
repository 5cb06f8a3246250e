"""The scale of answers that are words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from analysis.readers.keys import natural
from analysis.study.building.answers.language import word
from analysis.study.building.answers.words import Lexicon, WordScale
from analysis.study.guessing.profiles import Profile

UNSURE = ("not sure", "unsure")
_DEGREES = ("not", "slightly", "a little", "somewhat", "moderately", "fairly", "quite", "very", "extremely")
_SETTLED_SIZES = (5, 7)  # other sizes are as often a longer scale of which some points were not chosen
_ENOUGH = 40  # answers, before a point that nobody chose says anything


@dataclass(frozen=True)
class WordFit:
    """The known scales on which a column's words could lie, the likeliest first. Each has another size."""

    scales: tuple[WordScale, ...]
    is_settled: bool


def texts_of(profile: Profile) -> dict[str, str]:
    """Each answer's wording as the file has it, by its form for comparison. It includes options that nobody chose."""
    texts = [*profile.cells.offered, *(profile.cells.labels.get(text, text) for text in profile.answers)]
    return {word(text): text for text in texts}


def known_words(profile: Profile, lexicon: Lexicon) -> frozenset[str]:
    """The words that fit one known scale together. Any others are strays."""
    words = {name for name in texts_of(profile) if lexicon.knows(name)}
    if not words or lexicon.scales_with_all(words):
        return frozenset(words)
    best = max(lexicon.scales_with_any(words), key=lambda scale: len(words & scale.step.keys()))
    return frozenset(words & best.step.keys())


def fit_words(profile: Profile, all_words: Sequence[frozenset[str]], lexicon: Lexicon) -> WordFit:
    """`all_words` has the known words of each column. Those on the same scale show points that this one lacks."""
    own = known_words(profile, lexicon)
    candidates = [scale for scale in lexicon.scales_with_all(own) if scale.keeps_apart(own)]
    if not candidates:
        return WordFit((), is_settled=False)
    shown = {scale: _points_shown(scale, all_words) for scale in candidates}
    candidates.sort(key=lambda scale: (-len(shown[scale]), scale.size, not scale.is_usual))
    by_size: dict[int, WordScale] = {}
    for scale in candidates:
        by_size.setdefault(scale.size, scale)
    likeliest = candidates[0]

    has_all_of_five = 5 in by_size and len({by_size[5].step[name] for name in own}) == 5
    if profile.cells.offered and len(own) in by_size:
        return WordFit((by_size[len(own)],), is_settled=True)
    if has_all_of_five and profile.cells.counts.total() >= _ENOUGH:
        return WordFit((by_size[5],), is_settled=True)
    rivals = [scale for scale in candidates if scale.size == likeliest.size and shown[scale] == shown[likeliest]]
    is_placed = likeliest.is_usual or all(scale.step[name] == likeliest.step[name] for scale in rivals for name in own)
    is_settled = (
        likeliest.size in _SETTLED_SIZES
        and is_placed
        and _shows_every_degree(likeliest, shown[likeliest])
        and not (likeliest.size == 7 and 5 in by_size)
        and not _lacks_middle(profile, likeliest, by_size, shown[likeliest])
    )
    scales = list(by_size.values())
    steps = sorted(shown[likeliest])
    if not is_settled and 1 < len(steps) < likeliest.size and not likeliest.is_two_sided and len(steps) not in by_size:
        # Never, sometimes, often and always may be all the points that there were.
        step = {name: steps.index(place) for name, place in likeliest.step.items() if place in steps}
        scales.insert(0 if profile.cells.counts.total() >= _ENOUGH else 1, _scale_of(frozenset(step.items())))
    if any(answer.words in UNSURE for answer in profile.answers.values()):  # which may be the middle
        scales.sort(key=lambda scale: scale.size % 2 == 0)
    return WordFit(tuple(scales), is_settled)


@cache
def _scale_of(steps: frozenset[tuple[str, int]]) -> WordScale:
    """One object for equal words, so that columns which share them are asked about together."""
    return WordScale(dict(sorted(steps)), size=len({step for _, step in steps}))


def _shows_every_degree(scale: WordScale, shown: set[int]) -> bool:
    """One side of a two-sided scale shows the other. Any other scale must have been seen whole."""
    if not scale.is_two_sided:
        return len(shown) == scale.size
    return len({abs(step - scale.size // 2) for step in shown}) == scale.size // 2 + 1


def _points_shown(scale: WordScale, all_words: Sequence[frozenset[str]]) -> set[int]:
    return {scale.step[name] for words in all_words if scale.holds(words) for name in words}


def _lacks_middle(profile: Profile, scale: WordScale, by_size: dict[int, WordScale], shown: set[int]) -> bool:
    """Whether the column could be a forced choice: nobody chose the middle, here or anywhere."""
    if scale.size - 1 not in by_size:
        return False
    middle = scale.size // 2
    steps = Counter[int]()
    for text, answer in profile.answers.items():
        steps[scale.step.get(word(answer.words), -1)] += profile.cells.counts[text]
    return middle not in shown or (steps.total() >= _ENOUGH and min(steps[middle - 1], steps[middle + 1]) >= 3)


def describe_points(scale: WordScale, texts: dict[str, str]) -> str:
    """The scale's points in order, in the file's own wording where it has one."""
    points = []
    for step in range(scale.size):
        names = [name for name, place in scale.step.items() if place == step]
        points.append(next((texts[name] for name in names if name in texts), f"({names[0]})"))
    return ", ".join(points)


def unknown_families(profiles: Sequence[Profile]) -> list[list[Profile]]:
    """Group the columns with unknown words, so that each set of words is put in order once."""
    families: list[tuple[set[str], list[Profile]]] = []
    for profile in sorted(profiles, key=lambda profile: -len(texts_of(profile))):
        own = set(texts_of(profile))
        for words, members in families:
            if len(own - words) <= 1 and len(own & words) >= 2 and (own <= words or len(own & words) > 2):
                words.update(own)
                members.append(profile)
                break
        else:
            families.append((own, [profile]))
    return [members for _, members in families]


def listed_order(family: Sequence[Profile]) -> tuple[list[str], bool]:
    """A family's wordings, and whether the file's options, adverbs or numbered codes suggest their order."""
    texts: dict[str, str] = {}
    for profile in family:
        by_code = sorted(profile.cells.labels, key=natural)
        texts |= {word(profile.cells.labels[code]): profile.cells.labels[code] for code in by_code} | texts_of(profile)
    if any(profile.cells.offered or profile.cells.labels for profile in family):
        return list(texts.values()), True
    degrees = [next((rank for rank, own in enumerate(_DEGREES) if name.startswith(f"{own} ")), -1) for name in texts]
    if -1 not in degrees and len(set(degrees)) == len(degrees):
        return [text for _, text in sorted(zip(degrees, texts.values(), strict=True))], True
    are_codes = all(text[-1].isdecimal() for text in texts.values())
    return sorted(texts.values(), key=natural), are_codes
