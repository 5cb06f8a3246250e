"""Which columns hold what the study varied."""

from collections.abc import Sequence

import numpy as np

from analysis.errors import quote
from analysis.study.guessing.headers import Topic
from analysis.study.guessing.layouts import Shape
from analysis.study.guessing.patterns import is_constant_within, is_designed, never_repeats_within
from analysis.study.guessing.profiles import Look, Profile
from analysis.study.guessing.questions import Interview, Question
from analysis.study.guessing.roles.participant import has_enough_people
from analysis.study.guessing.roles.role import (
    COMPLETE,
    Role,
    Roles,
    ask_about_blanks,
    names_of,
    options_for,
    reason_for,
)

_NOT_FACTORS = {
    Topic.PARTICIPANT,
    Topic.PERSON,
    Topic.POSITION,
    Topic.RANK,
    Topic.BOOKKEEPING,
    Topic.COUNT,
    Topic.SUCCESS,
}


def settle_factors(
    interview: Interview, shape: Shape, free: Sequence[Profile], person: np.ndarray, roles: Roles
) -> list[Profile]:
    """Take the one column that is named like a condition. Ask if any other also splits the rows into a few groups."""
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
            ask_about_blanks(interview, profile, may_be_a_level=True)
        if not named and not shape.has_conditions:
            interview.state("There is one condition, since no column looks like one that the study varied.")
        return named

    candidates = [*named, *others]
    besides = ", besides what the headers show" if shape.has_conditions else ""
    question = Question(
        f"Which of these columns did the study vary{besides}: {names_of(candidates or further)}? "
        "Each becomes a factor.",
        "several",
        options_for([*candidates, *further]),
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
        roles[profile] = Role("condition", reason_for(reply))
        ask_about_blanks(interview, profile, may_be_a_level=True)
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
    is_complete = profile.cells.filled.mean() >= COMPLETE and len(profile.cells.codes) >= 12
    return is_coded and is_complete and 2 <= len(profile.cells.counts) <= 4 and Topic.PERSON not in profile.header.names


def _could_be_factor(profile: Profile, person: np.ndarray, is_settled: bool) -> bool:
    """Whether a column splits the rows into a few groups, and nothing shows it to have another role."""
    header = profile.header
    if profile.look not in (Look.GROUPS, Look.POINTS, Look.BINARY, Look.WORDS, Look.UNKNOWN_WORDS, Look.CONSTANT):
        return False
    filled = profile.cells.filled.mean()
    if len(profile.cells.counts) + (filled < COMPLETE) < 2:
        return False
    is_rating = header.names_outcome and profile.look is not Look.GROUPS
    if header.mentions & {Topic.CONDITION, Topic.GROUP} and not is_rating:
        return Topic.PERSON not in header.mentions
    is_worded = profile.look in (Look.GROUPS, Look.CONSTANT) and not profile.numbers
    if filled < COMPLETE:  # the control group may have been left blank
        is_short = (
            not header.is_sentence and not header.is_item_code and all(len(text) < 25 for text in profile.answers)
        )
        return is_worded and is_short and not is_settled and filled > 0.3 and len(profile.answers) <= 4
    if Topic.PARTICIPANT in header.names and not has_enough_people(profile):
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
