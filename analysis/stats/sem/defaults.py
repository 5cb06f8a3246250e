"""The models that are fitted where the user wrote none. Each equation is adjusted for the study's design."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

import pandas as pd

from analysis.errors import Unsupported, listing, quote
from analysis.stats.sem.categories import CONDITION, groups_as_factor, model_rows, whole_condition
from analysis.study.model import Rows, Study, Variable
from analysis.study.model.design import Factor

PAPER_PREDICTORS = ("novelty", "diversity", "serendipity", "trustworthiness", "transparency")


class DefaultModel(str):
    """The text of a default model. Its terms for the condition only adjust the other paths.

    The same text from a user is a plain string, and there those terms are paths like any other.
    """

    left_out: tuple[str, ...] = ()  # sentences on the measures that it could not use
    design: Factor | None = None  # what its term for the condition stands for


def in_words(term: str) -> str:
    """A variable's name inside a sentence."""
    return f"the {term}" if term == CONDITION else term


def design_of(study: Study, rows: Rows) -> Factor | None:
    """What the researchers varied across these rows. Across people, that is only the factors between people."""
    if not study.factors:
        return None
    if rows.per_person and not study.between_people:
        return groups_as_factor(study)
    return whole_condition(study)


def _varies_within_a_condition(study: Study, measure: Variable) -> bool:
    answers = pd.Series(study.per_rating(measure)).groupby(study.condition)
    return bool((answers.max() > answers.min()).any())


def _written(name: str) -> str:
    """The syntax takes a study's names as they are, but for those that look like a number or an operator."""
    looks_like_syntax = re.fullmatch(r"-?[\d.]+(e\d+)?|\W", name, re.IGNORECASE)
    return f"`{name}`" if looks_like_syntax else name


def _adjusted_model(study: Study, equations: Mapping[Variable, Sequence[Variable]]) -> DefaultModel:
    """Write each outcome's equation on its causes, and on the condition."""
    rows = model_rows(study, [variable for outcome, causes in equations.items() for variable in (outcome, *causes)])
    design = design_of(study, rows)
    adjusting = [_written(design.name)] if design else []

    lines = []
    for outcome, causes in equations.items():
        terms = [*(_written(cause.name) for cause in causes), *adjusting]
        lines.append(f"{_written(outcome.name)} ~ {' + '.join(terms)}")
    model = DefaultModel("\n".join(lines))
    model.design = design
    return model


def goal_model(study: Study) -> DefaultModel:
    """The goal on the other measures."""
    goal = study.goal_measure()
    others = [measure for measure in study.measures.values() if not measure.shares_item(goal)]
    causes = [measure for measure in others if _varies_within_a_condition(study, measure)]
    if not causes:
        raise Unsupported(f"There is no other measure that could predict {quote(goal.name)}.")
    model = _adjusted_model(study, {goal: causes})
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
    return _adjusted_model(study, {accuracy: predictors, satisfaction: [*predictors, accuracy]})
