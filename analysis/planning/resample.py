"""Studies like a pilot study, made by drawing its people, stimuli and trials with replacement."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.study.model import Preference, Study, Variable


def _members(group: np.ndarray, drawn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each drawn group in turn, and for each of those rows the number of its draw."""
    order = np.argsort(group, kind="stable")
    starts = np.searchsorted(group[order], drawn)
    sizes = np.searchsorted(group[order], drawn, side="right") - starts
    draw = np.repeat(np.arange(len(drawn)), sizes)
    place_in_group = np.arange(len(draw)) - (sizes.cumsum() - sizes)[draw]
    return order[starts[draw] + place_in_group], draw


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
        conditions = pd.Series(self.pilot.condition).groupby(stimulus).agg(["min", "max"])
        home = conditions["min"].where(conditions["min"] == conditions["max"], -1)
        growth = (self.stimuli or len(home)) / len(home)
        strata = home.index.groupby(home.to_numpy()).values()
        return np.concatenate([rng.choice(own, max(round(growth * len(own)), 1)) for own in strata])

    def _draw_trials(self, draw: _Draw, trials: int, rng: np.random.Generator) -> _Draw:
        """Each person's trials of a condition are shuffled, and taken in turn as often as it takes."""
        cell = draw.person * len(self.pilot.conditions) + self.pilot.condition[draw.row]
        shuffled = np.lexsort((rng.random(len(cell)), cell))
        _, starts, sizes = np.unique(cell[shuffled], return_index=True, return_counts=True)
        return draw.take(shuffled[(starts[:, None] + np.arange(trials) % sizes[:, None]).ravel()])

    def __call__(self, people: int, rng: np.random.Generator) -> Study:
        """A stimulus or a person that is drawn twice counts as two."""
        pilot = self.pilot
        drawn = self._draw_people(people, rng)
        rows, person = _members(pilot.person, drawn)
        draw = _Draw(rows, person, np.zeros(len(rows), np.intp))
        if pilot.stimulus:
            kept, stimulus = _members(pilot.stimulus.values[rows], self._draw_stimuli(pilot.stimulus.values, rng))
            draw = replace(draw.take(kept), stimulus=stimulus)
        if self.trials:
            draw = self._draw_trials(draw, self.trials, rng)
        return _new_study(pilot, drawn, draw.take(np.lexsort((pilot.condition[draw.row], draw.person))))


def _new_study(pilot: Study, drawn: np.ndarray, draw: _Draw) -> Study:
    def taken(variable: Variable) -> Variable:
        values = variable.values[drawn if variable.per_person else draw.row]
        return replace(variable, values=values, items=tuple(map(taken, variable.items)))

    preferences = {
        name: Preference(asked.importance and taken(asked.importance), asked.level and taken(asked.level))
        for name, asked in pilot.preferences.items()
    }
    stimulus = Variable("stimulus", draw.stimulus.astype(float), levels=("",) * (draw.stimulus.max(initial=0) + 1))
    return replace(
        pilot,
        participants=("",) * len(drawn),
        person=draw.person,
        condition=pilot.condition[draw.row],
        measures={name: taken(measure) for name, measure in pilot.measures.items()},
        preferences=preferences,
        features={name: taken(feature) for name, feature in pilot.features.items()},
        position=pilot.position and taken(pilot.position),
        stimulus=stimulus if pilot.stimulus else None,
        choices={name: choice.take_people(drawn) for name, choice in pilot.choices.items()},
    )
