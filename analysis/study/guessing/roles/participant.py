"""Which column says who answered."""

from collections.abc import Sequence

import numpy as np

from analysis.errors import quote
from analysis.readers.keys import identifiers, rounded_identifiers
from analysis.readers.table import Table
from analysis.readers.tools import marks
from analysis.readers.tools.catalogue import JSPSYCH
from analysis.study.building.people import unfilled_placeholders
from analysis.study.guessing.headers import Topic
from analysis.study.guessing.layouts import Shape
from analysis.study.guessing.patterns import group_sizes, is_constant_within, is_designed, repeats
from analysis.study.guessing.profiles import Look, Profile
from analysis.study.guessing.questions import Interview, Question
from analysis.study.guessing.roles.role import (
    COMPLETE,
    NOT_PEOPLE,
    Role,
    Roles,
    ask_about_blanks,
    names_of,
    options_for,
    reason_for,
)
from analysis.study.privacy import is_address

_FEWEST_PEOPLE = 5  # a column with fewer values is more likely a condition


def settle_participant(
    interview: Interview, table: Table, shape: Shape, free: Sequence[Profile], roles: Roles
) -> Profile | None:
    """Take the one column that is named like a participant, or else ask. None means that each row is a person."""
    single = [profile for profile in free if len(profile.columns) == 1]
    own = marks.person_identifier(table)
    named = [profile for profile in single if profile.columns[0] is own] or list(filter(_is_named_person, single))
    if not shape.has_assignment:
        named = [profile for profile in named if not _adds_nothing(profile)]
    named = _without_synonyms(named)
    others = [profile for profile in single if not _is_named_person(profile) and _repeats_like_people(profile)]
    others = [profile for profile in others if profile not in named]
    if named:
        # Beside a named column, only another identifier that groups its values casts doubt on it.
        others = [] if repeats(named[0].cells) else list(filter(_is_identifier, others))
    restarts = [profile for profile in named if _describes_several_people(profile, single)]
    if len(named) == 1 and not others and not restarts and has_enough_people(named[0]):
        roles[named[0]] = Role("participant", "its name says so")
        interview.write("responses", "participant", named[0].address)
        interview.state(f"The participant is {quote(named[0].name)}.")
        ask_about_blanks(interview, named[0], may_be_a_level=False)
        return named[0]

    candidates = [*named, *others]
    needs_one = shape.has_assignment or table.tool == JSPSYCH.name
    if needs_one and not candidates:
        candidates = list(filter(_is_identifier, single)) or [own for own in single if own.look is Look.TEXT]
    if not candidates and not needs_one:
        interview.state("Each row is one person, since no column repeats as people's identifiers do.")
        return None
    likely = [own for own in candidates if own in named or _is_identifier(own) or is_designed(own.cells)]
    likely = [profile for profile in likely if profile not in restarts]
    likely.sort(key=lambda profile: (Topic.STIMULUS in profile.header.mentions, not repeats(profile.cells)))
    question = Question(
        f"Which column identifies the person{': ' + names_of(candidates) if candidates else ''}?",
        "one",
        options_for(candidates),
        suggested=next(iter(likely), None),
        none="if each row is one person",
        in_a_file="Remove this key if each row is one person.",
    )
    reply = interview.ask(question)
    example = reply.value or (candidates[0] if candidates else None)
    if reply.value or reply.pending:
        interview.write("responses", "participant", example.address if example else "...", reply.pending)
    if reply.value:
        roles[reply.value] = Role("participant", reason_for(reply))
        ask_about_blanks(interview, reply.value, may_be_a_level=False)
    return reply.value


def _adds_nothing(profile: Profile) -> bool:
    """Some rows lack this identifier, and no other has it twice. Then the rows' numbers serve better."""
    cells = profile.cells.without(unfilled_placeholders(profile.cells))
    return not cells.filled.all() and group_sizes(cells).max(initial=0) <= 1


def _describes_several_people(identifier: Profile, profiles: Sequence[Profile]) -> bool:
    """Where each group numbers its people anew, one number has several ages."""
    person = identifiers(identifier.cells).codes + 1
    facts = [own for own in profiles if Topic.PERSON in own.header.names and "device" not in own.name.lower()]
    return any(not is_constant_within(own.cells, person) for own in facts)


def _is_named_person(profile: Profile) -> bool:
    if profile.look is Look.BOOKKEEPING and rounded_identifiers(profile.cells):
        return False
    is_worded = profile.look in (Look.WORDS, Look.UNKNOWN_WORDS, Look.BINARY) and len(profile.cells.codes) > 4
    return Topic.PARTICIPANT in profile.header.names and not is_worded


def _without_synonyms(profiles: Sequence[Profile]) -> list[Profile]:
    """Of the columns that identify the same people, keep the first."""
    first_with_partition: dict[bytes, Profile] = {}
    for profile in profiles:
        first_with_partition.setdefault(_partition(profile), profile)
    return list(first_with_partition.values())


def _partition(profile: Profile) -> bytes:
    """Equal for two columns that group the rows alike, as two identifiers of the same people do."""
    _, first_rows, group = np.unique(identifiers(profile.cells).codes, return_index=True, return_inverse=True)
    return first_rows[group].tobytes()


def has_enough_people(profile: Profile) -> bool:
    """A "subject" with three values in 300 rows is more likely a school subject."""
    sizes = group_sizes(profile.cells)
    return len(sizes) >= _FEWEST_PEOPLE or sizes.mean() < 10


def _is_identifier(profile: Profile) -> bool:
    commonest = [text for text, _ in profile.cells.counts.most_common(5)]
    if profile.cells.bookkeeping.startswith("ip"):
        return False  # a household or a laboratory shares one
    if all("@" in text and is_address(text) for text in commonest):
        return True
    mentions = profile.header.mentions
    return bool(mentions & {Topic.IDENTIFIER, Topic.PARTICIPANT}) and not mentions & {Topic.STIMULUS, *NOT_PEOPLE}


def _holds_serial_numbers(profile: Profile) -> bool:
    """Numbers of one length that lie close together, as 101 to 130 do. Those of four digits may be years."""
    texts = profile.cells.counts
    if len(texts) < 2 * _FEWEST_PEOPLE or not all(len(text) == 3 and text.isdecimal() for text in texts):
        return False
    numbers = [int(text) for text in texts]
    is_dense = max(numbers) - min(numbers) < 1.3 * len(numbers)
    return is_dense and not profile.header.mentions & {Topic.PERSON, Topic.DURATION, Topic.STIMULUS}


def _repeats_like_people(profile: Profile) -> bool:
    header = profile.header
    if profile.look not in (Look.TEXT, Look.GROUPS, Look.NUMBERS, Look.SLIDER, Look.POINTS, Look.BOOKKEEPING):
        return False
    if profile.cells.filled.mean() < COMPLETE or not repeats(profile.cells):
        return False
    sizes = group_sizes(profile.cells)
    if _holds_serial_numbers(profile) and 1.3 <= sizes.mean() <= 12:
        return True
    if header.mentions & NOT_PEOPLE:
        return False
    if profile.look is Look.BOOKKEEPING:
        is_of_person = profile.cells.bookkeeping.endswith(("responseid", "email", "emailaddress", "name", "serial"))
        return is_of_person and len(sizes) >= _FEWEST_PEOPLE and sizes.mean() >= 1.5
    if _is_identifier(profile):
        return len(sizes) >= _FEWEST_PEOPLE or (len(sizes) > 1 and sizes.mean() < 10)
    if len(sizes) < _FEWEST_PEOPLE or header.names_outcome or profile.has_fractions:
        return False
    if header.is_sentence or profile.look is Look.POINTS or (header.is_item_code and profile.look is not Look.TEXT):
        return is_designed(profile.cells) and not (profile.look is Look.POINTS and header.suggests_rating)
    return is_designed(profile.cells) or sizes.mean() >= 1.3
