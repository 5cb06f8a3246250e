"""Which of the remaining columns are measures, and of what kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from analysis.errors import listing
from analysis.readers.table import fold
from analysis.study.building.answers.kinds import BINARY_WORDS
from analysis.study.building.answers.words import Lexicon
from analysis.study.building.stimuli import header_words
from analysis.study.guessing import number_scales
from analysis.study.guessing.headers import Topic
from analysis.study.guessing.number_scales import Ends
from analysis.study.guessing.patterns import is_designed
from analysis.study.guessing.profiles import ON_A_SCALE, Look, Profile
from analysis.study.guessing.questions import Interview, Option, Question
from analysis.study.privacy import numbers_people

_NO_OUTCOMES = (
    Topic.PERSON,
    Topic.RANK,
    Topic.POSITION,
    Topic.PARTICIPANT,
    Topic.CONDITION,
    Topic.GROUP,
    Topic.STIMULUS,
    Topic.IDENTIFIER,
    Topic.BOOKKEEPING,
)
_QUANTITIES = {Topic.COUNT, Topic.DURATION}
_UNITS = {"ms": "ms", "seconds": "s", "secs": "s", "sec": "s", "minutes": "min", "mins": "min"}


@dataclass(frozen=True, eq=False)
class Outcomes:
    ratings: Sequence[Profile]
    others: Mapping[Profile, dict[str, Any]]  # the measures of other kinds, with their keys
    offered: Mapping[Profile, dict[str, Any]]  # the columns that could be measures, but were not chosen
    doubtful: Sequence[Profile]  # those of them that the pending question is about
    pending: Question | None


def reason_to_skip(profile: Profile) -> str:
    """Why a column's header or values rule it out as a measure, or nothing if they do not."""
    if profile.look not in (*ON_A_SCALE, Look.BINARY, Look.NUMBERS, Look.CLOCK) and not _could_be_ordered(profile):
        return profile.look.value
    if not profile.columns[0].name:
        return "it has no header"
    topics = [topic for topic in _NO_OUTCOMES if topic in profile.header.names]
    could_be_rated = profile.look is Look.WORDS or (profile.look is Look.POINTS and topics == [Topic.CONDITION])
    if topics and not could_be_rated and not profile.header.names & _QUANTITIES:
        return f"its name suggests {topics[0].value}"
    is_number = profile.look in (Look.NUMBERS, Look.SLIDER) and not profile.header.suggests_rating
    if is_number and len(profile.cells.counts) == profile.cells.counts.total() and numbers_people(profile.cells.counts):
        return "it numbers the rows"
    if is_number and Topic.IDENTIFIER in profile.header.mentions:
        return f"its name suggests {Topic.IDENTIFIER.value}"
    return ""


def _could_be_ordered(profile: Profile) -> bool:
    """Categories in a language that is not known may be the points of a scale."""
    is_short_list = profile.look is Look.GROUPS and 3 <= len(profile.answers) <= 12
    return is_short_list and not profile.header.mentions and not profile.numbers


def settle_outcomes(
    interview: Interview, profiles: Sequence[Profile], usual: Sequence[Ends], lexicon: Lexicon
) -> Outcomes:
    """`profiles` are the columns that have no other role, and no reason to be skipped."""
    on_a_scale = [own for own in profiles if own.look in ON_A_SCALE and not own.header.mentions & _QUANTITIES]
    on_a_scale += [own for own in profiles if own.look is Look.WORDS and own not in on_a_scale]
    ratings = _evident_ratings(on_a_scale, usual, lexicon)
    rest = [profile for profile in profiles if profile not in ratings]
    doubtful = [profile for profile in rest if _looks_like_answers(profile, on_a_scale)] if ratings else rest
    offered = {profile: _keys_of(profile, usual, lexicon) for profile in [*doubtful, *rest]}
    if not offered:
        return Outcomes(ratings, {}, {}, [], None)

    opening = "Which columns are the outcomes"
    if ratings:
        opening = "Which of these further columns are outcomes to analyse"
    options = [
        Option(own, own.name, f"as a {keys.get('kind', 'rating')}: {own.sample}") for own, keys in offered.items()
    ]
    quantities = [profile for profile in doubtful if profile.look is not Look.GROUPS] or doubtful
    suggested = [profile for profile in quantities if profile.header.names_outcome] or quantities
    question = Question(
        f"{opening}: {listing(profile.name for profile in doubtful or rest)}?",
        "several",
        tuple(options),
        suggested=None if ratings else suggested,
        none="if none is" if ratings else "",
        in_a_file="Remove the line of any column that is no outcome, and put any labels in order, from the lowest.",
        is_needed=bool(doubtful),
    )
    reply = interview.ask(question)
    chosen = [] if reply.pending else reply.value or []
    others = {profile: offered[profile] for profile in chosen if "kind" in offered[profile]}
    ratings += [profile for profile in chosen if profile not in others]
    not_chosen = {profile: keys for profile, keys in offered.items() if profile not in chosen}
    return Outcomes(ratings, others, not_chosen, doubtful if reply.pending else [], reply.pending)


def _evident_ratings(profiles: Sequence[Profile], usual: Sequence[Ends], lexicon: Lexicon) -> list[Profile]:
    """Words show a rating. Bare numbers need a header that suggests one, or the scale that the others have."""
    evident = []
    unexplained = []
    for profile in profiles:
        is_worded = bool(number_scales.wordings(profile) or profile.cells.offered)
        if profile.look in (Look.WORDS, Look.UNKNOWN_WORDS) or is_worded or profile.header.suggests_rating:
            evident.append(profile)
        elif profile.look is Look.POINTS and _has_no_other_use(profile, profiles) and _is_spread_like_answers(profile):
            unexplained.append(profile)
    numbered = [profile for profile in evident if profile.look is Look.POINTS]
    _, sharing = number_scales.commonest_scale([*numbered, *unexplained], usual, lexicon)
    if numbered and not set(numbered) & set(sharing):
        sharing = []
    # On its own, a column from 0 to 10 or from 1 to 7 under an unknown name could be a count.
    if len(sharing) == 1 and evident:
        sharing = [own for own in sharing if own in evident]
    return [profile for profile in profiles if profile in evident or profile in sharing]


def _has_no_other_use(profile: Profile, profiles: Sequence[Profile]) -> bool:
    """Where questions have a wording, a column without one was set by the survey's flow."""

    def has_wording(own: Profile) -> bool:
        return own.cells.question not in ("", own.cells.name)

    is_embedded = not has_wording(profile) and any(map(has_wording, profiles))
    return not (profile.header.mentions or profile.header.asks_which or is_embedded)


def _is_spread_like_answers(profile: Profile) -> bool:
    """Assigned numbers are spread too evenly, and a counter of pages has its last value for nearly everyone."""
    counts = profile.cells.counts
    return not is_designed(profile.cells) and max(counts.values()) <= 0.8 * counts.total()


def _looks_like_answers(profile: Profile, on_a_scale: Sequence[Profile]) -> bool:
    header = profile.header
    if profile in on_a_scale:
        return Topic.PERSON not in header.mentions or header.names_outcome
    if profile.look is Look.GROUPS:  # a statement is there to be agreed with, and "how" asks for a degree
        wording = profile.cells.question or profile.name
        return header.names_outcome or (header.is_sentence and ("?" not in wording or wording.startswith("How ")))
    is_in_range = all(abs(number) <= 100 for number in profile.numbers)
    return profile.look is Look.NUMBERS and header.suggests_rating and (is_in_range or not header.is_sentence)


def _keys_of(profile: Profile, usual: Sequence[Ends], lexicon: Lexicon) -> dict[str, Any]:
    """The keys that a column would have as a measure. Only a success says which way is better."""
    mentions = profile.header.mentions
    numbers = profile.numbers
    if profile.look is Look.GROUPS:
        return {"scale": Ends(1, len(profile.answers)), "labels": sorted(profile.answers)}
    if profile.look is Look.CLOCK:
        return {"kind": "duration", "unit": "s", "better": "neither"}
    words = [text for text, answer in profile.answers.items() if answer.number is None]
    strays = [text for text in words if profile.look is not Look.BINARY or fold(text) not in BINARY_WORDS]
    missing = {"missing": strays} if strays else {}
    if profile.look is Look.BINARY:
        return {"kind": "binary", "better": "higher" if Topic.SUCCESS in mentions else "neither", **missing}
    is_positive = not any(text.startswith("-") for text in profile.cells.counts)
    if Topic.DURATION in mentions and is_positive:
        units = [_UNITS[name] for name in header_words(profile.name).split() if name in _UNITS]
        return {"kind": "duration", **({"unit": units[0]} if units else {}), "better": "neither", **missing}
    is_skewed_from_zero = numbers[0] > 0.35 * numbers.total()
    if is_positive and not profile.has_fractions and (Topic.COUNT in mentions or is_skewed_from_zero):
        return {"kind": "count", "better": "neither", **missing}
    if profile.look is Look.POINTS or (profile.look is Look.SLIDER and not mentions):
        ends = number_scales.suggested_scale(number_scales.points_used(profile, lexicon), usual)
        off_scale = sum(times for number, times in numbers.items() if not ends.holds(number))
        if off_scale < 0.2 * numbers.total():
            return {"scale": ends}
    return {"kind": "number", "better": "neither", **missing}
