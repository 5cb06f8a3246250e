"""A study's design: its factors, and whether each varies within people or between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.errors import count
from analysis.study.entries import people_who_vary


@dataclass(frozen=True)
class Factor:
    """Something that the researchers varied. A condition is one level of each factor."""

    name: str
    levels: tuple[str, ...]
    level_of_condition: tuple[int, ...]  # for each of the study's conditions, an index into `levels`
    within: bool  # whether people, strays apart, met more than one level


def are_strays(exceptions: int, people: int) -> bool:
    """Whether so few people depart from a design that they are accidents, such as someone who took part twice."""
    handful = exceptions < 5 and exceptions < people / 4
    return handful or exceptions <= people / 10


def describe_factor(name: str, labels: Sequence[str], condition: np.ndarray, person: np.ndarray) -> Factor:
    """`labels` has the factor's level in each condition. `condition` and `person` are those of the ratings."""
    levels = tuple(dict.fromkeys(labels))
    level_of_condition = np.array([levels.index(label) for label in labels])
    varying = people_who_vary(level_of_condition[condition], person)
    within = not are_strays(len(varying), len(np.unique(person)))
    return Factor(name, levels, tuple(level_of_condition.tolist()), within)


def name_design(conditions: int, condition: np.ndarray, person: np.ndarray) -> str:
    """The design in words, as in "within subjects, complete"."""
    ratings_each = np.bincount(person)
    ratings_each = ratings_each[ratings_each > 0]
    people = len(ratings_each)
    if conditions == 1:
        return "one condition, rated repeatedly" if ratings_each.max() > 1 else "one condition"

    conditions_each = np.bincount(np.unique(person * conditions + condition) // conditions)
    conditions_each = conditions_each[conditions_each > 0]
    in_several = int(np.count_nonzero(conditions_each > 1))
    if are_strays(in_several, people):
        name = "between subjects"
        if (ratings_each > conditions_each).any():
            name += ", with repeated ratings"
        if in_several:
            name += f" ({count(in_several, 'person', 'people')} rated more than one condition)"
        return name

    fewest = conditions_each.min()
    most = conditions_each.max()
    if fewest == conditions:
        return "within subjects, complete"
    lacking = int(np.count_nonzero(conditions_each < conditions))
    if are_strays(lacking, people):
        return f"within subjects ({count(lacking, 'person', 'people')} did not rate every condition)"
    only_one = people - in_several
    kind = "within subjects, incomplete" if are_strays(only_one, people) else "partly within subjects"
    each = f"{fewest}" if fewest == most else f"{fewest} to {most}"
    return f"{kind} (each person rated {each} of the {conditions} conditions)"
