"""Which column names what was rated, such as a film or a task."""

from collections.abc import Sequence

import numpy as np

from analysis.readers.keys import identifiers
from analysis.study.building.shape.conditions import join_levels
from analysis.study.building.stimuli import possible_stimuli
from analysis.study.guessing.headers import Topic
from analysis.study.guessing.profiles import Look, Profile
from analysis.study.guessing.questions import Interview, Question
from analysis.study.guessing.roles.role import (
    NOT_PEOPLE,
    Role,
    Roles,
    names_of,
    options_for,
    reason_for,
)


def settle_stimulus(
    interview: Interview, free: Sequence[Profile], person: np.ndarray, factors: Sequence[Profile], roles: Roles
) -> None:
    """Ask about any column that could name the stimuli. A stimulus is never guessed."""
    cells = join_levels([profile.cells for profile in factors])
    condition = identifiers(cells).codes if cells else np.zeros_like(person)
    plain = [own for own in free if own.look in (Look.GROUPS, Look.TEXT, Look.NUMBERS, Look.SLIDER)]
    plain = [own for own in plain if not own.header.names_outcome and not own.header.mentions & NOT_PEOPLE]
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
        f"Does one of these columns name what was rated, such as a film or a task: {names_of(candidates)}? Then the "
        "tests can generalise to others like them.",
        "one",
        options_for(candidates),
        suggested=next((own for own in likely if own in candidates), candidates[0]),
        none="if none does",
        in_a_file="If none does, write stimulus = false.",
    )
    reply = interview.ask(question)
    interview.write("responses", "stimulus", reply.value.address if reply.value else False, reply.pending)
    if reply.value:
        roles[reply.value] = Role("stimulus", reason_for(reply))
