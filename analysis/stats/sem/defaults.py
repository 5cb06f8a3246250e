"""The models that are fitted where the user wrote none. Each equation is adjusted for the study's design."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, listing, quote
from analysis.stats.estimators.groups import FEWEST_PEOPLE, count_groups
from analysis.stats.sem.categories import CONDITION
from analysis.study.design import are_strays
from analysis.study.model import Rows, Study, Variable

POSITION = "position"
PAPER_PREDICTORS = ("novelty", "diversity", "serendipity", "trustworthiness", "transparency")


class DefaultModel(str):
    """The text of a default model. Its terms `condition` and `position` only adjust the other paths.

    The same text from a user is a plain string, and there those terms are paths like any other.
    """

    left_out: tuple[str, ...] = ()  # sentences on the measures that it could not use


def usable_position(study: Study, rows: Rows) -> np.ndarray | None:
    """The position of each row, if it is known throughout and is not determined by the condition.

    It still counts as determined if only a stray or two departed from a fixed order.
    """
    if study.position is None or rows.per_person:
        return None
    position = study.values_at(rows, study.position)
    if np.isnan(position).any():
        return None
    usual = pd.Series(position).groupby(rows.condition).transform("median").to_numpy()
    departing = count_groups(rows.person[position != usual])
    if departing < FEWEST_PEOPLE and are_strays(departing, rows.people):
        return None
    return position


def has_conditions(study: Study, rows: Rows) -> bool:
    """Whether the rows belong to several conditions. People do only where the condition is between people."""
    return len(study.conditions) > 1 and (study.between_people or not rows.per_person)


def _adjusting_terms(study: Study, measures: Sequence[Variable]) -> list[str]:
    rows = study.rows(measures)
    terms = []
    if has_conditions(study, rows):
        terms.append(CONDITION)
    # A measure or feature may have taken the name.
    if study.variables.get(POSITION) is study.position and usable_position(study, rows) is not None:
        terms.append(POSITION)
    return terms


def _varies_within_a_condition(study: Study, measure: Variable) -> bool:
    answers = pd.Series(study.per_rating(measure)).groupby(study.condition)
    return bool((answers.max() > answers.min()).any())


def _written(name: str) -> str:
    """The syntax takes a study's names as they are, but for those that look like a number or an operator."""
    looks_like_syntax = re.fullmatch(r"-?[\d.]+(e\d+)?|\W", name, re.IGNORECASE)
    return f"`{name}`" if looks_like_syntax else name


def _equation(outcome: Variable, causes: Sequence[Variable], adjusting: Sequence[str]) -> str:
    terms = [*(_written(cause.name) for cause in causes), *adjusting]
    return f"{_written(outcome.name)} ~ {' + '.join(terms)}"


def goal_model(study: Study) -> DefaultModel:
    """The goal on the other measures."""
    goal = study.measures[study.goal]
    others = [measure for measure in study.measures.values() if not measure.shares_item(goal)]
    causes = [measure for measure in others if _varies_within_a_condition(study, measure)]
    if not causes:
        raise Unsupported(f"There is no other measure that could predict {quote(goal.name)}.")
    model = DefaultModel(_equation(goal, causes, _adjusting_terms(study, [goal, *causes])))
    unusable = [measure.name for measure in others if measure not in causes]
    if unusable:
        model.left_out = (f"The model leaves out {listing(unusable)}, whose answers vary within no condition.",)
    return model


def default_model(study: Study) -> DefaultModel:
    """The paper's model if its seven measures are there, and else the goal on the other measures."""
    by_name = {name.lower(): measure for name, measure in study.measures.items()}
    names = (*PAPER_PREDICTORS, "accuracy", "satisfaction")
    if not all(name in by_name and _varies_within_a_condition(study, by_name[name]) for name in names):
        return goal_model(study)
    measures = [by_name[name] for name in names]
    if any(first.shares_item(second) for first, second in combinations(measures, 2)):
        return goal_model(study)

    *predictors, accuracy, satisfaction = measures
    adjusting = _adjusting_terms(study, measures)
    equations = [
        _equation(accuracy, predictors, adjusting),
        _equation(satisfaction, [*predictors, accuracy], adjusting),
    ]
    return DefaultModel("\n".join(equations))


def without_position(text: str) -> str:
    """A default model's text, less its adjustment for position."""
    return "\n".join(equation.removesuffix(f" + {POSITION}") for equation in text.splitlines())
