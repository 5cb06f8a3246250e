"""Settle the roles in turn: the participant, the order shown, the factors and the stimulus."""

from collections.abc import Sequence

import numpy as np

from analysis.errors import quote
from analysis.readers.keys import identifiers
from analysis.readers.table import Table
from analysis.study.guessing.headers import Topic
from analysis.study.guessing.layouts import Shape
from analysis.study.guessing.patterns import is_constant_within
from analysis.study.guessing.profiles import Look, Profile
from analysis.study.guessing.questions import Interview
from analysis.study.guessing.roles.factors import settle_factors
from analysis.study.guessing.roles.participant import settle_participant
from analysis.study.guessing.roles.role import (
    Role,
    Roles,
)
from analysis.study.guessing.roles.stimulus import settle_stimulus


def settle_roles(interview: Interview, table: Table, shape: Shape) -> Roles:
    """Give columns their roles. Each step sees only the columns that are still free, and the rows with answers."""
    roles: Roles = {}

    def free() -> list[Profile]:
        return [profile for profile in shape.profiles if profile not in roles and profile.look is not Look.EMPTY]

    participant = settle_participant(interview, table, shape, free(), roles)
    person = np.arange(len(table))
    if participant:
        person = identifiers(participant.cells).codes + 1  # rows without an identifier share the 0
    if shape.is_long:
        _settle_position(interview, free(), person, roles)
    factors = [] if shape.has_assignment else settle_factors(interview, shape, free(), person, roles)
    if shape.is_long:
        settle_stimulus(interview, free(), person, factors, roles)
    return roles


def _settle_position(interview: Interview, free: Sequence[Profile], person: np.ndarray, roles: Roles) -> None:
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
