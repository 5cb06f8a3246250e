"""The Study, with its design and its tidy table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis import display
from analysis.errors import InputError, Unsupported, count, listing, nearest, quote
from analysis.study.model.audit import Audit
from analysis.study.model.choice import Choice
from analysis.study.model.design import Factor, describe_factor, describe_stimuli, name_design, name_factorial_design
from analysis.study.model.levels import JOINER
from analysis.study.model.people import people_who_vary, person_means
from analysis.study.model.variables import FreeText, Preference, Rows, Variable
from analysis.study.spec import Settings

ALL = "all"  # stands for the condition where there is none
_MOST_NAMES = 12  # in one line of a notebook's summary
_ACTIVITY = {
    "avg_rating": "average rating",
    "login_freq": "logins per month",
    "wishlist_freq": "wishes per login",
    "rating_freq": "ratings per login",
    "genres_cnt": "number of main genres",
}


class _Groups(NamedTuple):
    """The combinations of levels of the factors between people."""

    levels: list[tuple[int, ...]]  # for each group, its level of each of those factors
    of_condition: np.ndarray  # the group to which each condition belongs


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """One row per rating (a person's answers about one condition), sorted by person and condition."""

    name: str
    participants: tuple[str, ...]
    conditions: tuple[str, ...]
    person: np.ndarray  # per rating: indexes participants
    condition: np.ndarray  # per rating: indexes conditions
    measures: Mapping[str, Variable]
    goal: str  # the measure that matters most, or "" if the study names none
    settings: Settings
    audit: Audit
    # Each named factor's level in each condition. Without names, the one factor is called "condition".
    factor_labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    factor_levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by default as in factor_labels
    preferences: Mapping[str, Preference] = field(default_factory=dict)
    features: Mapping[str, Variable] = field(default_factory=dict)
    position: Variable | None = None
    stimulus: Variable | None = None  # what each rating was of; its values index its levels, and none is missing
    choices: Mapping[str, Choice] = field(default_factory=dict)
    free_text: FreeText | None = None

    def __post_init__(self) -> None:
        self.person.flags.writeable = False
        self.condition.flags.writeable = False

    @property
    def title(self) -> str:
        """The study file's title, or else the study's name."""
        return self.settings.title or self.name

    @property
    def preference_variables(self) -> dict[str, Variable]:
        """The questions on importance and preferred level, by their names as variables."""
        variables = {}
        for preference in self.preferences.values():
            for variable in (preference.importance, preference.level):
                if variable:
                    variables[variable.name] = variable
        return variables

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """All that a model may name. A measure hides an item of the same name."""
        items = {item.name: item for measure in self.measures.values() for item in measure.items}
        position = {self.position.name: self.position} if self.position else {}
        return {**items, **position, **self.features, **self.preference_variables, **self.measures}

    @cached_property
    def labels(self) -> dict[str, str]:
        """Words for the variables that recstudy itself names, such as "novelty_level"."""
        labels = {}
        for name, preference in self.preferences.items():
            if preference.importance:
                labels[preference.importance.name] = f"importance of {name}"
            if preference.level:
                labels[preference.level.name] = f"preferred level of {name}"
        if self.settings.activity:
            labels |= {name: words for name, words in _ACTIVITY.items() if name in self.features}
        if self.settings.lists:
            labels |= {name: name.replace("_", " ") for name in self.features if name.startswith("computed_")}
        return labels

    def variable(self, name: str) -> Variable:
        """Look up a measure, item, preference or feature, or the position.

        Parameters
        ----------
        name : str
            One of the keys of `variables`.

        Returns
        -------
        Variable
            Its `values` are scored, with NaN for a missing one.

        Raises
        ------
        InputError
            If there is none of that name, or it is an item that only some measures reverse.
        """
        if name not in self.variables:
            raise InputError(f"The study has no variable {quote(name)}. {nearest(name, self.variables)}")
        items = [item for measure in self.measures.values() for item in measure.items]
        directions = {item.reversed for item in items if item.name == name}
        if len(directions) > 1 and name not in self.measures:
            raise InputError(
                f"The item {quote(name)} is reversed in one measure and not in another, so its direction "
                "is not settled. Give it a measure of its own and name that."
            )
        return self.variables[name]

    def measure(self, name: str) -> Variable:
        """Look up a measure.

        Parameters
        ----------
        name : str
            One of the keys of `measures`.

        Returns
        -------
        Variable
            Its `values` are scored, with NaN for a missing one.

        Raises
        ------
        InputError
            If there is none of that name.
        Unsupported
            If the study has choices but no measures.
        """
        if not self.measures:
            raise Unsupported("The study has choices, but no measures.")
        if name not in self.measures:
            raise InputError(f"The study has no measure {quote(name)}. {nearest(name, self.measures)}")
        return self.measures[name]

    def goal_measure(self) -> Variable:
        """Look up the measure that matters most, or raise `Unsupported` if the study has none."""
        if self.measures and not self.goal:
            raise Unsupported("The study has no goal. Name the measure that matters most as `goal` in a study file.")
        return self.measure(self.goal)

    def per_rating(self, variable: Variable) -> np.ndarray:
        """Give a variable's value for each rating.

        Parameters
        ----------
        variable : Variable
            If it belongs to people, a person's value is repeated for each of their ratings.

        Returns
        -------
        numpy.ndarray
            The values, in the order of `table`.
        """
        return variable.values[self.person] if variable.per_person else variable.values

    def rows(self, variables: Iterable[Variable]) -> Rows:
        """Gather the rows that have an answer to any of some variables.

        Parameters
        ----------
        variables : iterable of Variable
            Each becomes a column.

        Returns
        -------
        Rows
            One row per rating, or one per person if every variable belongs to people.
        """
        variables = list(variables)
        if all(variable.per_person for variable in variables):
            values = np.transpose([variable.values for variable in variables])
            people = np.arange(len(values))
            rows = Rows(values, people, self.condition_of_person, source=people, per_person=True)
        else:
            values = np.transpose([self.per_rating(variable) for variable in variables])
            rows = Rows(values, self.person, self.condition, source=np.arange(len(values)), per_person=False)
        return rows.where(~np.isnan(values).all(axis=1))

    def values_at(self, rows: Rows, variable: Variable) -> np.ndarray:
        """Give another variable's values for some rows.

        Parameters
        ----------
        rows : Rows
            Rows of this study. Where they are people, a person's ratings are averaged.
        variable : Variable
            The variable whose values are wanted.

        Returns
        -------
        numpy.ndarray
            One value for each row.
        """
        if not rows.per_person:
            return self.per_rating(variable)[rows.source]
        if variable.per_person:
            return variable.values[rows.source]
        return person_means(variable.values, self.person, len(self.participants))[rows.source]

    @cached_property
    def repeated(self) -> bool:
        """Whether anyone gave more than one rating."""
        return bool((np.diff(self.person) == 0).any())

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        """What was varied, in the study file's order. What has only one level is no factor."""
        factors = []
        for name, labels in (self.factor_labels or {"condition": self.conditions}).items():
            levels = self.factor_levels.get(name) or tuple(dict.fromkeys(labels))
            if len(levels) > 1:
                factors.append(describe_factor(name, levels, labels, self.condition, self.person))
        return tuple(factors)

    @property
    def between_people(self) -> bool:
        """Whether there are several conditions and, strays apart, each person was in one of them."""
        return bool(self.factors) and not any(factor.within for factor in self.factors)

    @cached_property
    def strays(self) -> np.ndarray:
        """The people who rated several conditions, although the design is between people."""
        if not self.between_people:
            return np.array([], np.intp)
        return people_who_vary(self.condition, self.person)

    @cached_property
    def condition_of_person(self) -> np.ndarray:
        """Each person's condition in a design between people. It is -1 in any other design, and for strays."""
        condition = np.full(len(self.participants), -1)
        if self.between_people:
            condition[self.person] = self.condition
            condition[self.strays] = -1
        return condition

    def by_condition(self, measure: Variable) -> bool:
        """Say whether each answer to a measure belongs to one condition.

        Parameters
        ----------
        measure : Variable
            One of the study's measures.

        Returns
        -------
        bool
            False for a measure that was asked once, unless the design is between people.
        """
        return self.between_people or not measure.per_person

    @property
    def _factors_between(self) -> list[Factor]:
        return [factor for factor in self.factors if not factor.within]

    @cached_property
    def _groups(self) -> _Groups:
        level_of_condition = [factor.level_of_condition for factor in self._factors_between]
        combinations = list(zip(*level_of_condition, strict=True))
        groups = list(dict.fromkeys(combinations))
        return _Groups(groups, np.array([groups.index(combination) for combination in combinations]))

    @property
    def group_of_condition(self) -> np.ndarray:
        """Each condition's place in `groups_between_people`. It is empty if no factor is between people."""
        return self._groups.of_condition

    @cached_property
    def group_of_person(self) -> np.ndarray:
        """Each person's place in `groups_between_people`. It is -1 for anyone who is not in exactly one."""
        group = np.full(len(self.participants), -1)
        if self.groups_between_people:
            group_of_row = self.group_of_condition[self.condition]
            group[self.person] = group_of_row
            group[people_who_vary(group_of_row, self.person)] = -1
        return group

    @property
    def groups_between_people(self) -> tuple[str, ...]:
        """The groups that the factors between people make, named as conditions are."""
        between = self._factors_between
        return tuple(
            JOINER.join(factor.levels[level] for factor, level in zip(between, group, strict=True))
            for group in self._groups.levels
        )

    def between_cells(self) -> Study | None:
        """The part of a mixed design that lies between people, as a study of its own.

        Its conditions are `groups_between_people`, and its measures are those that were asked once. So they
        can be compared on the factors between people. There is none if the design is not mixed, or
        if no measure was asked once.
        """
        between = self._factors_between
        once = {name: measure for name, measure in self.measures.items() if measure.per_person}
        if not once or not between or self.between_people:
            return None
        labels = {
            factor.name: tuple(factor.levels[group[place]] for group in self._groups.levels)
            for place, factor in enumerate(between)
        }
        return replace(
            self,
            conditions=self.groups_between_people,
            condition=self._groups.of_condition[self.condition],
            measures=once,
            goal=self.goal if self.goal in once or not self.goal else list(once)[-1],
            factor_labels=labels,
            stimulus=None,
            choices={},
        )

    @cached_property
    def stimulus_design(self) -> str:
        """The stimuli in words, or nothing if the study declares none."""
        if not self.stimulus:
            return ""
        return describe_stimuli(self.stimulus.values.astype(np.intp), self.factors, self.condition, self.person)

    @cached_property
    def design(self) -> str:
        """The design in words."""
        if len(self.factors) > 1:
            return name_factorial_design(self.factors, self.condition, self.person)
        return name_design(len(self.conditions), self.condition, self.person)

    @property
    def table(self) -> pd.DataFrame:
        """The tidy table, with a row per rating.

        Its columns are `participant` and `condition`, the stimulus and the position where the study has them, and
        each measure, preference and feature. With several factors, each has a column too. One whose name is taken
        ends in "_level".
        """
        columns: dict[str, Any] = {
            "participant": np.array(self.participants, dtype=object)[self.person],
            "condition": np.array(self.conditions, dtype=object)[self.condition],
        }
        answers = [*self.measures.values(), *self.preference_variables.values(), *self.features.values()]
        shown = list(filter(None, [self.stimulus, self.position, *answers]))
        if len(self.factor_labels) > 1:
            taken = {*columns, *(variable.name for variable in shown)}
            for name, labels in self.factor_labels.items():
                columns[f"{name}_level" if name in taken else name] = np.array(labels, dtype=object)[self.condition]
        for variable in shown:
            values = self.per_rating(variable)
            if variable.levels:
                values = pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), variable.levels)
            columns[variable.name] = values
        return pd.DataFrame(columns)

    def __repr__(self) -> str:
        people = count(len(self.participants), "person", "people")
        sizes = [count(len(self.person), "rating"), count(len(self.measures), "measure")]
        return f"<Study {quote(self.title)}: {people}, {', '.join(sizes)}; {self.design}>"

    def _repr_html_(self) -> str:
        """The design and the measures, for notebooks. It shows no participant's identifier."""
        people = count(len(self.participants), "person", "people")
        facts = [f"{people}, {count(len(self.person), 'rating')}; {self.design}", self.stimulus_design]
        for factor in self.factors:
            facts.append(f"{factor.name}, {'within' if factor.within else 'between'} people: {_names(factor.levels)}")
        named = {"Choices": self.choices, "Preferences": self.preferences, "Features": self.features}
        facts += [f"{heading}: {_names(names)}" for heading, names in named.items() if names]
        if self.goal:
            facts.append(f"Goal: {quote(self.goal)}")
        return display.view(
            self.title,
            display.bullets("These data are simulated." if self.settings.simulated else "", filter(None, facts)),
            display.table(pd.DataFrame(map(_describe_measure, self.measures.values()))),
            display.paragraph("The ratings are in .table, and .audit says what was read and left out."),
        )


def _names(names: Iterable[str]) -> str:
    return listing(names, _MOST_NAMES)


def _describe_measure(measure: Variable) -> dict[str, object]:
    missing = int(np.isnan(measure.values).sum())
    return {
        "measure": measure.name,
        "kind": measure.kind,
        "scale or unit": str(measure.scale or measure.unit),
        "items": max(len(measure.items), 1),
        "better": measure.better,
        "answers": len(measure.values) - missing,
        "missing": missing,
    }
