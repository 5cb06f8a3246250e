"""A study of any layout as one long table.

The ratings come first. Then follow a row for each person who gave no rating, and a row for each answer to a choice.
Within each part the rows are sorted by their content, so their order says nothing about the original file.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.readers.table import fold
from analysis.sharing.choices import share_choice
from analysis.sharing.columns import Headers, SharedColumn, possible_values, texts
from analysis.study.model import Scale, Study, Variable


@dataclass(frozen=True, eq=False)
class _Rows:
    person: np.ndarray
    rating: np.ndarray  # which of the study's ratings a row is, or -1
    is_choice: np.ndarray
    answer: Mapping[str, np.ndarray]  # for each choice, which of its answers a row is, or -1


@dataclass(frozen=True, eq=False)
class SharedTable:
    """The columns, and the header of each part of the study."""

    columns: list[SharedColumn]
    participant: str
    factors: list[str]
    stimulus: str | None
    position: str | None
    items: Mapping[str, list[str]]  # by measure
    scores: Mapping[str, str]  # of the measures that are not simply an item
    preferences: Mapping[str, str]  # by variable
    choices: Mapping[str, dict[str, Any]]  # each one's keys in the study file
    has_other_rows: bool  # than ratings

    @property
    def frame(self) -> pd.DataFrame:
        """Numbers are written to 15 digits, which hides the rounding error of undoing a reversal."""
        frame = {}
        for column in self.columns:
            cells = pd.Series(column.cells, dtype=column.cells.dtype)
            frame[column.name] = cells if column.is_text else cells.map("{:.15g}".format, na_action="ignore")
        return pd.DataFrame(frame)


def scale_of(study: Study, measure: Variable) -> Scale | None:
    """Also of a measure that is no rating, whose scale only bounds it and allows a reversal."""
    declared = study.settings.measures[measure.name].scale
    return measure.scale or (Scale(*declared) if declared else None)


def _places(study: Study) -> np.ndarray:
    """Each person's place in the alphabetical order of the identifiers."""
    return np.argsort(np.argsort(study.participants))


def rating_order(study: Study) -> np.ndarray:
    """The study's ratings in the order of data.csv: by person, position, condition, stimulus and answers."""
    items = [item for measure in study.measures.values() for item in measure.items]
    answers = [one.values.round(9) for one in (*study.features.values(), *items) if not one.per_person]
    stimulus = [study.stimulus.values] if study.stimulus else []
    position = [study.position.values] if study.position else []
    return np.lexsort([*answers, *stimulus, study.condition, *position, _places(study)[study.person]])


def _find_rows(study: Study) -> _Rows:
    place = _places(study)
    ratings = rating_order(study) if study.measures else np.array([], np.intp)
    once = [*study.preference_variables.values(), *(one for one in study.measures.values() if one.per_person)]
    others = [
        person
        for person in np.setdiff1d(np.arange(len(place)), study.person)
        if any(not np.isnan(variable.values[person]) for variable in once)
    ]
    people = [study.person[ratings], np.array(sorted(others, key=place.__getitem__), np.intp)]
    before_choices = sum(map(len, people))

    total = before_choices + sum(map(len, study.choices.values()))
    answer = {}
    for name, choice in study.choices.items():
        order = np.argsort(place[choice.person], kind="stable")
        answer[name] = np.full(total, -1)
        answer[name][sum(map(len, people)) + np.arange(len(order))] = order
        people.append(choice.person[order])
    rating = np.append(ratings, np.full(total - len(ratings), -1))
    return _Rows(np.concatenate(people), rating, np.arange(total) >= before_choices, answer)


def _take(values: np.ndarray, index: np.ndarray) -> np.ndarray:
    """The index -1 gives a gap."""
    gap = np.array([""], object) if values.dtype == object else np.array([np.nan])
    return np.append(values, gap)[index]


def _cells(variable: Variable, rows: _Rows) -> np.ndarray:
    values = _take(variable.values, rows.person if variable.per_person else rows.rating)
    return texts(values, variable.levels) if variable.levels else values


def _answers(variable: Variable, scale: Scale | None, rows: _Rows) -> np.ndarray:
    """As they were given, before any reversal. A choice's rows have none, or they could pass for ratings."""
    values = np.where(rows.is_choice, np.nan, _cells(variable, rows))
    return scale.low + scale.high - values if variable.reversed and scale else values


def _factor_columns(study: Study, rows: _Rows) -> list[SharedColumn]:
    """Without measures, the conditions are kept only as groups of people. The choices name their own options."""
    condition = _take(study.condition, rows.rating)
    if not study.measures:
        if not study.between_people:
            return []
        condition = study.condition[np.searchsorted(study.person, rows.person)]
    return [
        SharedColumn(name, "factor", "What was varied", "; ".join(dict.fromkeys(labels)), texts(condition, labels))
        for name, labels in study.factor_labels.items()
    ]


def _stimulus_cells(study: Study, rows: _Rows) -> np.ndarray | None:
    """A choice knows its stimuli only by number. Without measures, every row needs one."""
    if study.measures and study.stimulus:
        cells = _cells(study.stimulus, rows)
    elif not study.measures and any(choice.stimulus is not None for choice in study.choices.values()):
        cells = np.full(len(rows.person), "none", object)
    else:
        return None
    for name, choice in study.choices.items():
        if choice.stimulus is not None:
            own = rows.answer[name] >= 0
            cells[own] = [f"choice stimulus {code + 1}" for code in choice.stimulus[rows.answer[name][own]]]
    return cells


@dataclass(frozen=True, eq=False)
class _Measured:
    columns: list[SharedColumn]
    items: dict[str, list[str]]
    scores: dict[str, str]


def _measure_columns(study: Study, rows: _Rows, headers: Headers, named: Collection[str]) -> _Measured:
    """The items, and each score that is not simply an item. An item that is a whole measure takes its name."""
    uses = Counter(item.name for measure in study.measures.values() for item in measure.items)
    score_names = {fold(name) for name in study.measures}
    columns: list[SharedColumn] = []
    written: dict[tuple[str, bytes], str] = {}
    items: dict[str, list[str]] = {}
    scores: dict[str, str] = {}
    for name, measure in study.measures.items():
        scale = scale_of(study, measure)
        is_item = len(measure.items) == 1 and not measure.reversed
        asked = " Asked once, and repeated on each of a person's ratings." if measure.per_person else ""
        values = possible_values(measure)
        items[name] = []
        for item in measure.items:
            cells = _answers(item, scale, rows)
            key = (item.name, (np.nan_to_num(cells, nan=-np.inf).round(10) + 0.0).tobytes())
            if key not in written:
                if is_item and (item.name == name or (uses[item.name] == 1 and item.name not in named)):
                    written[key] = headers.claim(name, "measure")
                    role, description = "measure", f'The measure {name}, from the column "{item.name}".'
                else:
                    is_hidden = fold(item.name) in score_names and item.name not in named
                    written[key] = headers.claim(f"{item.name} (item)" if is_hidden else item.name, "item")
                    turned = ", which reverses it" if item.reversed else ""
                    role, description = "item", f"As it was answered. An item of {name}{turned}."
                columns.append(SharedColumn(written[key], role, description + asked, values, cells))
            items[name].append(written[key])
        if not is_item:
            description = f"The score on {name}: the mean of its items, after any reversal.{asked}"
            cells = _answers(replace(measure, reversed=False), scale, rows)
            scores[name] = headers.claim(name, "score")
            columns.append(SharedColumn(scores[name], "score", description, values, cells))
    return _Measured(columns, items, scores)


def _preference_column(variable: Variable, rows: _Rows, headers: Headers) -> SharedColumn:
    description = "A preference, as it was answered once." + (
        " The study file reverses it." if variable.reversed else ""
    )
    cells = _answers(variable, variable.scale, rows)
    return SharedColumn(headers.claim(variable.name), "preference", description, possible_values(variable), cells)


def _feature_column(feature: Variable, rows: _Rows) -> SharedColumn:
    description = "A feature of the person." if feature.per_person else "A feature of the rating."
    return SharedColumn(feature.name, "feature", description, possible_values(feature), _cells(feature, rows))


def tabulate(study: Study, named: Collection[str]) -> SharedTable:
    """`named` are the variables that the study file refers to, so that an item among them must keep its name."""
    rows = _find_rows(study)
    factors = _factor_columns(study, rows)
    headers = Headers({fold(name) for name in (*study.factor_labels, *study.features)})  # these name their variables
    participant = headers.claim("participant")
    identifiers = texts(rows.person, study.participants)
    columns = [SharedColumn(participant, "participant", "A new, random identifier.", "text", identifiers), *factors]

    stimulus = None
    stimuli = _stimulus_cells(study, rows)
    if stimuli is not None:
        stimulus = headers.claim("stimulus")
        columns.append(SharedColumn(stimulus, "stimulus", "What was rated.", "text", stimuli))
    position = None
    if study.position and study.measures:
        position = headers.claim("position")
        columns.append(SharedColumn(position, "position", "The order shown.", "a number", _cells(study.position, rows)))

    measured = _measure_columns(study, rows, headers, named)
    preferences = {name: _preference_column(one, rows, headers) for name, one in study.preference_variables.items()}
    columns += [*measured.columns, *preferences.values()]
    choices = {}
    for name, choice in study.choices.items():
        shared = share_choice(study, choice, headers, has_stimulus_column=stimulus is not None)
        choices[name] = shared.keys
        columns += [replace(column, cells=_take(column.cells, rows.answer[name])) for column in shared.columns]
    columns += [_feature_column(one, rows) for name, one in study.features.items() if name not in study.factor_labels]
    return SharedTable(
        columns=columns,
        participant=participant,
        factors=[factor.name for factor in factors],
        stimulus=stimulus,
        position=position,
        items=measured.items,
        scores=measured.scores,
        preferences={name: column.name for name, column in preferences.items()},
        choices=choices,
        has_other_rows=bool((rows.rating < 0).any()),
    )
