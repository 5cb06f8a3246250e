"""A column's role, and what the steps that settle roles share."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.errors import count, listing, quote
from analysis.study.guessing.headers import Topic
from analysis.study.guessing.profiles import Profile
from analysis.study.guessing.questions import Interview, Option, Question, Reply

COMPLETE = 0.8  # the share of rows with answers in which a design's column has a value, at least
NOT_PEOPLE = {Topic.PERSON, Topic.CONDITION, Topic.COUNT, Topic.DURATION, Topic.POSITION, Topic.RANK}


@dataclass(frozen=True)
class Role:
    name: str  # such as "participant"; it is empty for a column that is not used
    why: str  # the evidence, in words


Roles = dict[Profile, Role]


def options_for(profiles: Sequence[Profile]) -> tuple[Option, ...]:
    return tuple(Option(profile, profile.name, profile.sample) for profile in profiles)


def names_of(profiles: Sequence[Profile]) -> str:
    return listing(profile.name for profile in profiles)


def reason_for(reply: Reply) -> str:
    return "this is still to be decided" if reply.pending else "you chose it"


def ask_about_blanks(interview: Interview, profile: Profile, may_be_a_level: bool) -> None:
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
