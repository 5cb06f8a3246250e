"""Give each question one column, where a tool packs several answers into a cell or spreads one over several columns.

The tool's columns stay, so that a study file can still name them.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.readers import limits
from analysis.readers.cells import cell_text
from analysis.readers.table import Column, Table, fold
from analysis.readers.tools.catalogue import JSPSYCH, MICROSOFT_FORMS, MTURK, QUALTRICS, SURVEYMONKEY

Options = Mapping[str, Column]  # each answer that was offered, with the column that shows who chose it


def unpack(table: Table) -> Table:
    if table.tool == JSPSYCH.name:
        for column in (*table.find("response"), *table.find("responses")):  # the second up to jsPsych 6
            table = _unpack_json(table, column, prefix="")
    elif table.tool == MTURK.name:
        for column in table.find("Answer.taskAnswers"):
            table = _unpack_json(table, column, prefix="Answer.")
        table = _merge_options(table, _radio_buttons(table))
    elif table.tool == SURVEYMONKEY.name:
        table = _merge_options(table, _expanded_choices(table))
    elif table.tool == QUALTRICS.name:
        table = _merge_options(table, _randomised_blocks(table))
    return _mark_repeats(table)


def _flatten(value: Any, name: str) -> Iterator[tuple[str, str]]:
    """The name and text of each answer in parsed JSON. The names of nested objects are joined by dots."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(inner, f"{name}.{cell_text(key)}" if name else cell_text(key))
    elif isinstance(value, list):
        yield name, "; ".join(map(cell_text, value))
    else:
        yield name, "" if value is None else cell_text(value)


def _answers_in(text: str) -> dict[str, str]:
    """The answers in a cell that holds a JSON object. MTurk puts that object in a list."""
    if not text.startswith(("{", "[{")):
        return {}
    try:
        parsed = json.loads(text)
        objects = parsed if isinstance(parsed, list) else [parsed]
        return dict(_flatten(objects[0], "")) if len(objects) == 1 else {}
    except (ValueError, RecursionError):
        return {}


def _unpack_json(table: Table, packed: Column, prefix: str) -> Table:
    answers = [_answers_in(text) for text in packed.texts]
    keys = dict.fromkeys(key for cell in answers for key in cell if key)
    if not keys:
        return table
    limits.check_size(table.source, columns=len(table.columns) + len(keys))
    added = []
    for key in keys:
        name = f"{packed.name}.{key}" if table.find(prefix + key) else prefix + key
        added += _by_plugin(table, Column(name, packed.codes, [cell.get(key, "") for cell in answers]))
    # Other trials put a single answer, such as that of a slider, in the same column.
    rest = packed.without({text for text, cell in zip(packed.texts, answers, strict=True) if cell})
    if not rest.counts:
        rest = replace(packed, unpacked_to=added[0].name)
    return replace(table, columns=(*(rest if column is packed else column for column in table.columns), *added))


def _by_plugin(table: Table, column: Column) -> list[Column]:
    """jsPsych calls the first question of any trial Q0, so a rating and a free text may share that name."""
    if not table.find("trial_type"):
        return [column]
    plugin = table.find("trial_type")[0]
    names = plugin.take(column.filled).counts
    if len(names) < 2:
        return [column]
    rows = np.arange(len(table))
    return [
        replace(column.look_up(np.where(plugin.map(name.__eq__, bool), rows, -1)), name=f"{name}.{column.name}")
        for name in names
    ]


def _radio_buttons(table: Table) -> dict[str, Options]:
    """MTurk gives the options of "Answer.trust" the true-or-false columns "Answer.trust.1", "Answer.trust.2", ..."""
    questions: dict[str, dict[str, Column]] = defaultdict(dict)
    for column in table.columns:
        question, _, option = column.name.rpartition(".")
        if question.startswith("Answer.") and set(map(fold, column.counts)) <= {"true", "false"}:
            questions[question][option] = column
    return {question: options for question, options in questions.items() if _is_single_choice(options)}


def _expanded_choices(table: Table) -> dict[str, Options]:
    """SurveyMonkey's expanded export has a column for each choice. In a matrix it is headed "row - choice"."""
    questions: dict[str, dict[str, Column]] = defaultdict(dict)
    for column in table.columns:
        if not column.question or column.bookkeeping or not _holds_only_its_choice(column):
            continue
        question = column.name.removesuffix(f" [{column.question}]")
        row, _, choice = column.question.partition(" - ")
        if choice and not row.isdecimal():  # "1 - Not at all" is a choice
            questions[f"{question} [{row}]"][choice] = column
        else:
            questions[question][column.question] = column
    return {question: options for question, options in questions.items() if _is_single_choice(options)}


def _randomised_blocks(table: Table) -> dict[str, Options]:
    """Qualtrics can give each block of a randomiser a column, such as FL_4_DO_Control, for those who were shown it."""
    randomisers: dict[str, dict[str, Column]] = defaultdict(dict)
    for column in table.columns:
        block = re.fullmatch(r"(FL_\d+_DO)_(.+)", column.name)
        if block:
            randomisers[block[1]][block[2]] = column
    return {name: blocks for name, blocks in randomisers.items() if _is_single_choice(blocks)}


def _holds_only_its_choice(column: Column) -> bool:
    """Such a column holds the choice's text or its number, and is otherwise blank."""
    if len(column.counts) > 1:
        return False
    return all(text.isdecimal() or fold(column.question).endswith(fold(text)) for text in column.counts)


def _chosen(column: Column) -> np.ndarray:
    return column.map(lambda text: fold(text) not in ("", "false"), bool)


def _is_single_choice(options: Options) -> bool:
    return len(options) > 1 and np.sum([_chosen(column) for column in options.values()], axis=0).max(initial=0) == 1


def _merge_options(table: Table, questions: Mapping[str, Options]) -> Table:
    replaced: dict[Column, Sequence[Column]] = {}
    for question, options in questions.items():
        if any(column.name == question for column in table.columns):
            continue
        codes = np.zeros(len(table), np.intp)
        for code, column in enumerate(options.values(), start=1):
            codes[_chosen(column)] = code
            replaced[column] = [replace(column, unpacked_to=question)]
        last = list(options.values())[-1]
        replaced[last] = [*replaced[last], Column(question, codes, ["", *options], offered=tuple(options))]
    return replace(table, columns=tuple(new for column in table.columns for new in replaced.get(column, [column])))


def _mark_repeats(table: Table) -> Table:
    """Microsoft Forms heads a question's second column with its text and a 2, the third with a 3, and so on.

    Its own headers are translated, so elsewhere a whole sentence that is numbered so counts too.
    """
    repeats: dict[str, list[str]] = {}
    columns = []
    for column in table.columns:
        numbered = re.fullmatch(r"(.*?\D) ?(\d{1,3})", column.name)
        could_repeat = table.tool == MICROSOFT_FORMS.name or column.name.count(" ") >= 2
        if could_repeat and numbered and numbered[1] in repeats and int(numbered[2]) == len(repeats[numbered[1]]) + 2:
            repeats[numbered[1]].append(column.name)
            column = replace(column, repeat_of=numbered[1])
        repeats.setdefault(column.name, [])
        columns.append(column)
    return replace(table, columns=tuple(columns))
