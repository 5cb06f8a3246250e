"""Studies like a pilot study, made by drawing its people, stimuli and trials with replacement."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.planning.simulate import numbered_stimuli
from analysis.study.model import Preference, Study, Variable

_SHARED = -1  # the stratum of the stimuli that occur in several conditions


class _Members(NamedTuple):
    row: np.ndarray
    draw: np.ndarray  # the number of the draw that brought this row


def _members(group: np.ndarray, drawn: np.ndarray) -> _Members:
    """List the rows of each drawn group in turn. For the groups [0, 1, 0], the draws [1, 0] give the rows [1, 0, 2]."""
    order = np.argsort(group, kind="stable")
    sorted_groups = group[order]
    starts = np.searchsorted(sorted_groups, drawn)
    sizes = np.searchsorted(sorted_groups, drawn, side="right") - starts
    draw = np.repeat(np.arange(len(drawn)), sizes)
    rows_before_draw = sizes.cumsum() - sizes
    place_in_group = np.arange(len(draw)) - rows_before_draw[draw]
    return _Members(order[starts[draw] + place_in_group], draw)


@dataclass(frozen=True, eq=False)
class _Draw:
    """The ratings of a new study."""

    row: np.ndarray  # of the pilot
    person: np.ndarray
    stimulus: np.ndarray

    def take(self, rows: np.ndarray) -> "_Draw":
        return _Draw(self.row[rows], self.person[rows], self.stimulus[rows])


@dataclass(frozen=True, eq=False)
class ResampledPilot:
    """A simulator that draws people and stimuli independently, as in the pigeonhole bootstrap (Owen, 2007)."""

    pilot: Study
    stimuli: int | None = None  # in all; by default as many as the pilot has
    trials: int | None = None  # per person and condition; by default all that the draws give

    def _draw_people(self, people: int, rng: np.random.Generator) -> np.ndarray:
        """Each group keeps its share of the people: evenly spaced places in the pilot decide each draw's group."""
        order = np.argsort(self.pilot.group_of_person, kind="stable")
        groups = self.pilot.group_of_person[order]
        places = ((rng.random() + np.arange(people)) * len(order) / people).astype(int)
        first = np.searchsorted(groups, groups[places])
        last = np.searchsorted(groups, groups[places], side="right")
        return order[rng.integers(first, last)]

    def _draw_stimuli(self, stimulus: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Stimuli that belong to one condition are drawn within it, so that each condition keeps its share."""
        conditions = pd.Series(self.pilot.condition).groupby(stimulus)
        stratum = conditions.first().where(conditions.nunique() == 1, _SHARED)
        growth = (self.stimuli or len(stratum)) / len(stratum)
        drawn = []
        for members in stratum.index.groupby(stratum.to_numpy()).values():
            size = max(round(growth * len(members)), 1)
            drawn.append(rng.choice(members, size))
        return np.concatenate(drawn)

    def _draw_trials(self, draw: _Draw, trials: int, rng: np.random.Generator) -> _Draw:
        """Each person's trials of a condition are shuffled, and taken in turn as often as it takes."""
        cell = draw.person * len(self.pilot.conditions) + self.pilot.condition[draw.row]
        shuffled = np.lexsort((rng.random(len(cell)), cell))
        _, starts, sizes = np.unique(cell[shuffled], return_index=True, return_counts=True)
        places = starts[:, None] + np.arange(trials) % sizes[:, None]
        return draw.take(shuffled[places.ravel()])

    def __call__(self, people: int, rng: np.random.Generator) -> Study:
        """A stimulus or a person that is drawn twice counts as two."""
        pilot = self.pilot
        drawn = self._draw_people(people, rng)
        by_person = _members(pilot.person, drawn)
        draw = _Draw(by_person.row, by_person.draw, stimulus=np.zeros(len(by_person.row), np.intp))
        if pilot.stimulus:
            drawn_stimuli = self._draw_stimuli(pilot.stimulus.values, rng)
            by_stimulus = _members(pilot.stimulus.values[draw.row], drawn_stimuli)
            draw = replace(draw.take(by_stimulus.row), stimulus=by_stimulus.draw)
        if self.trials:
            draw = self._draw_trials(draw, self.trials, rng)
        by_person_and_condition = np.lexsort((pilot.condition[draw.row], draw.person))  # the order of every Study
        return _new_study(pilot, drawn, draw.take(by_person_and_condition))


def _new_study(pilot: Study, drawn: np.ndarray, draw: _Draw) -> Study:
    """The pilot with the `drawn` people in place of its own, and the ratings of the `draw`."""

    def taken(variable: Variable) -> Variable:
        values = variable.values[drawn if variable.per_person else draw.row]
        return replace(variable, values=values, items=tuple(map(taken, variable.items)))

    def taken_if_any(variable: Variable | None) -> Variable | None:
        return None if variable is None else taken(variable)

    preferences = {
        name: Preference(taken_if_any(asked.importance), taken_if_any(asked.level))
        for name, asked in pilot.preferences.items()
    }
    return replace(
        pilot,
        participants=("",) * len(drawn),
        person=draw.person,
        condition=pilot.condition[draw.row],
        measures={name: taken(measure) for name, measure in pilot.measures.items()},
        preferences=preferences,
        features={name: taken(feature) for name, feature in pilot.features.items()},
        position=taken_if_any(pilot.position),
        stimulus=numbered_stimuli(draw.stimulus) if pilot.stimulus else None,
        choices={name: choice.take_people(drawn) for name, choice in pilot.choices.items()},
    )
