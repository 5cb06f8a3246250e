"""Which columns say who answered, in which condition, about which stimulus and in which order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.errors import count, listing, quote
from analysis.readers.keys import identifiers, rounded_identifiers
from analysis.readers.table import Table
from analysis.readers.tools import marks
from analysis.readers.tools.catalogue import JSPSYCH
from analysis.study.building.people import unfilled_placeholders
from analysis.study.building.shape.conditions import join_levels
from analysis.study.building.stimuli import possible_stimuli
from analysis.study.guessing.headers import Topic
from analysis.study.guessing.layouts import Shape
from analysis.study.guessing.patterns import group_sizes, is_constant_within, is_designed, never_repeats_within, repeats
from analysis.study.guessing.profiles import Look, Profile
from analysis.study.guessing.questions import Interview, Option, Question, Reply
from analysis.study.privacy import is_address

_FEWEST_PEOPLE = 5  # a column with fewer values is more likely a condition
_COMPLETE = 0.8  # the share of rows with answers in which a design's column has a value, at least
_NOT_PEOPLE = {Topic.PERSON, Topic.CONDITION, Topic.COUNT, Topic.DURATION, Topic.POSITION, Topic.RANK}
_NOT_FACTORS = {
    Topic.PARTICIPANT,
    Topic.PERSON,
    Topic.POSITION,
    Topic.RANK,
    Topic.BOOKKEEPING,
    Topic.COUNT,
    Topic.SUCCESS,
}


@dataclass(frozen=True)
class Role:
    name: str
    why: str


Roles = dict[Profile, Role]


def _options(profiles: Sequence[Profile]) -> tuple[Option, ...]:
    return tuple(Option(profile, profile.name, profile.sample) for profile in profiles)


def _names(profiles: Sequence[Profile]) -> str:
    return listing(profile.name for profile in profiles)


def _why(reply: Reply) -> str:
    return "this is still to be decided" if reply.pending else "you chose it"


def settle_roles(interview: Interview, table: Table, shape: Shape) -> Roles:
    """`table` has only the rows with answers."""
    roles: Roles = {}

    def free() -> list[Profile]:
        return [profile for profile in shape.profiles if profile not in roles and profile.look is not Look.EMPTY]

    participant = _participant(interview, table, shape, free(), roles)
    person = np.arange(len(table))
    if participant:
        person = identifiers(participant.cells).codes + 1  # rows without an identifier share the 0
    if shape.is_long:
        _position(interview, free(), person, roles)
    factors = [] if shape.has_assignment else _factors(interview, shape, free(), person, roles)
    if shape.is_long:
        _stimulus(interview, free(), person, factors, roles)
    return roles


# The participant.


def _participant(
    interview: Interview, table: Table, shape: Shape, free: Sequence[Profile], roles: Roles
) -> Profile | None:
    single = [profile for profile in free if len(profile.columns) == 1]
    own = marks.person_identifier(table)
    named = [profile for profile in single if profile.columns[0] is own] or list(filter(_is_named_person, single))
    if not shape.has_assignment:
        named = [profile for profile in named if not _adds_nothing(profile)]
    named = list({_partition(profile): profile for profile in reversed(named)}.values())[::-1]
    others = [profile for profile in single if not _is_named_person(profile) and _repeats_like_people(profile)]
    others = [profile for profile in others if profile not in named]
    if named:
        # Beside a named column, only another identifier that groups its values casts doubt on it.
        others = [] if repeats(named[0].cells) else list(filter(_is_identifier, others))
    restarts = [profile for profile in named if _describes_several_people(profile, single)]
    if len(named) == 1 and not others and not restarts and _has_enough_people(named[0]):
        roles[named[0]] = Role("participant", "its name says so")
        interview.write("responses", "participant", named[0].address)
        interview.state(f"The participant is {quote(named[0].name)}.")
        _ask_about_blanks(interview, named[0], may_be_a_level=False)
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
        f"Which column identifies the person{': ' + _names(candidates) if candidates else ''}?",
        "one",
        _options(candidates),
        suggested=next(iter(likely), None),
        none="if each row is one person",
        in_a_file="Remove this key if each row is one person.",
    )
    reply = interview.ask(question)
    example = reply.value or (candidates[0] if candidates else None)
    if reply.value or reply.pending:
        interview.write("responses", "participant", example.address if example else "...", reply.pending)
    if reply.value:
        roles[reply.value] = Role("participant", _why(reply))
        _ask_about_blanks(interview, reply.value, may_be_a_level=False)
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


def _ask_about_blanks(interview: Interview, profile: Profile, may_be_a_level: bool) -> None:
    """Loading refuses answers that lack their person or condition. A terminal can say what to do with them."""
    blanks = int((~profile.cells.filled).sum())
    if not blanks or len(profile.columns) > 1 or not interview.asker:
        return
    options = [Option("filter", "Leave them out")]
    if may_be_a_level:
        options.append(Option("recode", 'They are a condition of their own, to be called "none"'))
    question = Question(
        f"{quote(profile.name)} is blank in {count(blanks, 'row')} with answers. What should become of them?",
        "one",
        tuple(options),
        suggested="recode" if may_be_a_level and len(profile.cells.counts) == 1 else "filter",
        none="if you will fill them in",
    )
    section = interview.ask(question).value
    if section:
        interview.write(section, profile.address, {"": "none"} if section == "recode" else {})


def _is_named_person(profile: Profile) -> bool:
    if profile.look is Look.BOOKKEEPING and rounded_identifiers(profile.cells):
        return False
    is_worded = profile.look in (Look.WORDS, Look.UNKNOWN_WORDS, Look.BINARY) and len(profile.cells.codes) > 4
    return Topic.PARTICIPANT in profile.header.names and not is_worded


def _partition(profile: Profile) -> bytes:
    """Equal for two columns that group the rows alike, as two identifiers of the same people do."""
    _, first_rows, group = np.unique(identifiers(profile.cells).codes, return_index=True, return_inverse=True)
    return first_rows[group].tobytes()


def _has_enough_people(profile: Profile) -> bool:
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
    return bool(mentions & {Topic.IDENTIFIER, Topic.PARTICIPANT}) and not mentions & {Topic.STIMULUS, *_NOT_PEOPLE}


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
    if profile.cells.filled.mean() < _COMPLETE or not repeats(profile.cells):
        return False
    sizes = group_sizes(profile.cells)
    if _holds_serial_numbers(profile) and 1.3 <= sizes.mean() <= 12:
        return True
    if header.mentions & _NOT_PEOPLE:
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


# The order shown.


def _position(interview: Interview, free: Sequence[Profile], person: np.ndarray, roles: Roles) -> None:
    named = [
        profile
        for profile in free
        if Topic.POSITION in profile.header.names
        and profile.look in (Look.POINTS, Look.BINARY, Look.SLIDER, Look.NUMBERS)
        and all(text.removesuffix(".0").isdecimal() for text in profile.cells.counts)
        and not is_constant_within(profile.cells, person)
    ]
    if len(named) == 1:
        roles[named[0]] = Role("position", "its name says so, and it counts each person's rows")
        interview.write("responses", "position", named[0].address)
        interview.state(f"The order shown is {quote(named[0].name)}.")


# The conditions.


def _factors(
    interview: Interview, shape: Shape, free: Sequence[Profile], person: np.ndarray, roles: Roles
) -> list[Profile]:
    usable = [profile for profile in free if "items" in profile.source]
    named = [profile for profile in usable if _is_named_condition(profile)]
    varying = [profile for profile in named if len(profile.cells.counts) > 1]
    varying = varying or [profile for profile in named if not profile.cells.filled.all()]  # a control may be blank
    named = varying or ([] if shape.has_conditions else named[:1])
    # Beside conditions in the headers, a column of small numbers that is called "system" may well be a rating.
    is_evident = len(named) <= 1 and not (shape.has_conditions and any(own.look is Look.POINTS for own in named))
    is_settled = shape.has_conditions or (is_evident and bool(varying))
    others = [profile for profile in usable if profile not in named and _could_be_factor(profile, person, is_settled)]
    # With no condition in sight, a terminal is offered any column of a few values.
    further = [own for own in usable if not is_settled and own not in (*named, *others) and _has_few_values(own)]
    if is_evident and not others and not (further and interview.asker):
        for profile in named:
            roles[profile] = Role("condition", "its name says so")
            interview.write("responses", "condition", profile.address)
            interview.state(f"The condition is {quote(profile.name)}.")
            _ask_about_blanks(interview, profile, may_be_a_level=True)
        if not named and not shape.has_conditions:
            interview.state("There is one condition, since no column looks like one that the study varied.")
        return named

    candidates = [*named, *others]
    besides = ", besides what the headers show" if shape.has_conditions else ""
    question = Question(
        f"Which of these columns did the study vary{besides}: {_names(candidates or further)}? Each becomes a factor.",
        "several",
        _options([*candidates, *further]),
        suggested=_likely_factors(candidates, shape, person) or None,
        none="if none was varied",
        in_a_file="List several for a factorial design. Remove this key if none of them was varied.",
    )
    reply = interview.ask(question)
    chosen = reply.value or []
    addresses = [profile.address for profile in chosen or candidates[:1]]
    if chosen or reply.pending:
        interview.write("responses", "condition", addresses if len(addresses) > 1 else addresses[0], reply.pending)
    for profile in chosen:
        roles[profile] = Role("condition", _why(reply))
        _ask_about_blanks(interview, profile, may_be_a_level=True)
    return chosen


def _likely_factors(candidates: Sequence[Profile], shape: Shape, person: np.ndarray) -> list[Profile]:
    """The one whose name says so, with words before numbers. Else those whose levels were evenly assigned."""
    named = [profile for profile in candidates if profile.header.mentions & {Topic.CONDITION, Topic.GROUP}]
    in_words = [profile for profile in named if profile.look is not Look.POINTS]
    if in_words or shape.has_conditions:
        return in_words[:1]
    few = [profile for profile in candidates if len(profile.columns) == 1 and len(profile.cells.counts) <= 6]
    assigned = [own for own in few if is_designed(own.cells) or never_repeats_within(own.cells, person)]
    return named[:1] or [profile for profile in assigned if not profile.header.is_sentence][:3]


def _is_named_condition(profile: Profile) -> bool:
    could_be = profile.look not in (Look.BOOKKEEPING, Look.WORDS, Look.DATES, Look.CLOCK, Look.UNPACKED)
    is_named = Topic.CONDITION in profile.header.names
    if len(profile.columns) > 1:
        is_named = is_named or Topic.GROUP in profile.header.names
    return is_named and could_be and len(profile.cells.counts) <= 200


def _has_few_values(profile: Profile) -> bool:
    """Five values or more would be a scale."""
    is_coded = profile.look in (Look.GROUPS, Look.POINTS, Look.BINARY) and len(profile.columns) == 1
    is_complete = profile.cells.filled.mean() >= _COMPLETE and len(profile.cells.codes) >= 12
    return is_coded and is_complete and 2 <= len(profile.cells.counts) <= 4 and Topic.PERSON not in profile.header.names


def _could_be_factor(profile: Profile, person: np.ndarray, is_settled: bool) -> bool:
    """Whether a column splits the rows into a few groups, and nothing shows it to have another role."""
    header = profile.header
    if profile.look not in (Look.GROUPS, Look.POINTS, Look.BINARY, Look.WORDS, Look.UNKNOWN_WORDS, Look.CONSTANT):
        return False
    filled = profile.cells.filled.mean()
    if len(profile.cells.counts) + (filled < _COMPLETE) < 2:
        return False
    is_rating = header.names_outcome and profile.look is not Look.GROUPS
    if header.mentions & {Topic.CONDITION, Topic.GROUP} and not is_rating:
        return Topic.PERSON not in header.mentions
    is_worded = profile.look in (Look.GROUPS, Look.CONSTANT) and not profile.numbers
    if filled < _COMPLETE:  # the control group may have been left blank
        is_short = (
            not header.is_sentence and not header.is_item_code and all(len(text) < 25 for text in profile.answers)
        )
        return is_worded and is_short and not is_settled and filled > 0.3 and len(profile.answers) <= 4
    if Topic.PARTICIPANT in header.names and not _has_enough_people(profile):
        return True
    # A "block" or a "ranking" that holds words is no counter.
    excluded = {Topic.PARTICIPANT, Topic.PERSON} if is_worded and not is_settled else _NOT_FACTORS
    if header.names & excluded or header.mentions & {Topic.PERSON, Topic.SUCCESS} or len(profile.columns) > 1:
        return False
    if is_settled and (header.is_sentence or (Topic.STIMULUS in header.mentions and len(profile.cells.counts) > 3)):
        return False
    if profile.look is Look.GROUPS:
        return True
    few = len(profile.cells.counts) <= (4 if profile.look is Look.POINTS else 3)
    if profile.look in (Look.WORDS, Look.UNKNOWN_WORDS):  # as with accuracy = low or high
        is_assigned = not header.names_outcome or is_designed(profile.cells) or len(profile.cells.counts) == 2
        return few and is_assigned and not header.is_sentence and not header.is_item_code and len(person) >= 12
    if header.suggests_rating and (profile.look is Look.POINTS or (header.is_sentence and is_settled)):
        return False
    if is_designed(profile.cells) or never_repeats_within(profile.cells, person):
        return True
    if len(person) < 12:
        return False
    has_repeats = len(np.unique(person)) <= len(person) / 2
    if is_constant_within(profile.cells, person):
        return few or has_repeats
    return few and not is_settled


# The stimulus.


def _stimulus(
    interview: Interview, free: Sequence[Profile], person: np.ndarray, factors: Sequence[Profile], roles: Roles
) -> None:
    cells = join_levels([profile.cells for profile in factors])
    condition = identifiers(cells).codes if cells else np.zeros_like(person)
    plain = [own for own in free if own.look in (Look.GROUPS, Look.TEXT, Look.NUMBERS, Look.SLIDER)]
    plain = [own for own in plain if not own.header.names_outcome and not own.header.mentions & _NOT_PEOPLE]
    # A rating may be called "task difficulty" too, but it would not differ on every trial.
    numbered = [own for own in free if own.look is Look.POINTS and not own.header.suggests_rating]
    columns = possible_stimuli([own.cells for own in plain], person, condition)
    columns += possible_stimuli([own.cells for own in numbered], person, condition, strictly=True)
    candidates = [own for column in columns for own in free if own.cells is column]
    likely = candidates[:1]
    if factors:  # these were not offered as factors
        shared = [
            own for own in [*plain, *numbered] if own.look in (Look.GROUPS, Look.POINTS) and own not in candidates
        ]
        named = [own for own in shared if Topic.STIMULUS in own.header.mentions and len(own.cells.counts) > 3]
        candidates += [own for own in named if own.look is Look.GROUPS or Topic.STIMULUS in own.header.names]
    candidates = [own for own in candidates if own.cells.filled.all()]
    if not candidates:
        return
    question = Question(
        f"Does one of these columns name what was rated, such as a film or a task: {_names(candidates)}? Then the "
        "tests can generalise to others like them.",
        "one",
        _options(candidates),
        suggested=next((own for own in likely if own in candidates), candidates[0]),
        none="if none does",
        in_a_file="If none does, write stimulus = false.",
    )
    reply = interview.ask(question)
    interview.write("responses", "stimulus", reply.value.address if reply.value else False, reply.pending)
    if reply.value:
        roles[reply.value] = Role("stimulus", _why(reply))
