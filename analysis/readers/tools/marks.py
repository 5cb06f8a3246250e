"""What a tool says about each response: whether it is real and finished, when it came and how long it took."""

import re
from collections.abc import Collection

import numpy as np

from analysis.errors import quote
from analysis.readers.keys import rounded_identifiers
from analysis.readers.numbers import BLANKS, quantities
from analysis.readers.table import Column, Table, fold, plain
from analysis.readers.tools.catalogue import LIMESURVEY, OTREE, QUALTRICS, REDCAP, SOSCI, tool_named

# Qualtrics' Status, as codes and as words.
_PREVIEW = {"1", "2", "9", "17", "survey preview", "survey test", "survey preview spam", "offline survey preview"}
_SPAM = {"8", "12", "40", "256", "spam", "imported spam", "ex spam", "synthetic"}
_REAL = {"0", "4", "16", "32", "48", "imported", "offline", "ex", "ex offline", "normal"}
_REAL_IN_ANY_LANGUAGE = re.compile(r"(?<![a-z])ip(?![a-z])")  # "IP Address", "IP-Adresse", "Adresse IP"
_PREVIEW_CHANNELS = {"preview", "test"}
_SOSCI_TRIAL_MODES = {"pretest", "admin", "orientation"}

_NO = {"0", "false", "f", "no", "n", "falsch", "faux", "falso", "nein", "non", "não", "否", "incomplete"}
_YES = {"1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "ja", "oui", "sí", "sim", "是"}
_REDCAP_DONE = {"1", "2", "unverified", "complete"}


def first_named(table: Table, names: str) -> Column | None:
    """The first of these columns that is there and not empty."""
    for name in names.split():
        for column in table.columns:
            if (column.bookkeeping or plain(column.name)) == name and column.filled.any():
                return column
    return None


def _rows_with(table: Table, name: str, values: Collection[str]) -> np.ndarray:
    column = first_named(table, name)
    if column is None:
        return np.zeros(len(table), bool)
    return column.map(lambda text: fold(text).removesuffix(".0") in values, bool)


def previews(table: Table) -> np.ndarray:
    """The rows that the survey's authors made while trying it out."""
    if table.tool == QUALTRICS.name:
        by_status = _rows_with(table, "status", _PREVIEW | _PREVIEW_CHANNELS)
        return by_status | _rows_with(table, "distributionchannel", _PREVIEW_CHANNELS)
    if table.tool == SOSCI.name:
        return _rows_with(table, "mode", _SOSCI_TRIAL_MODES)
    if table.tool == OTREE.name:
        return _rows_with(table, "participantisbot", _YES) | _rows_with(table, "sessionisdemo", _YES)
    return np.zeros(len(table), bool)


def spam(table: Table, judged: np.ndarray) -> np.ndarray:
    """The rows that Qualtrics marks as spam or as generated. A mark that is not known on a `judged` row is an error."""
    status = first_named(table, "status") if table.tool == QUALTRICS.name else None
    if status is None:
        return np.zeros(len(table), bool)
    marks = status.take(judged).counts
    known = _PREVIEW | _PREVIEW_CHANNELS | _SPAM | _REAL | BLANKS
    unknown = [
        mark
        for mark in marks
        if fold(mark).removesuffix(".0") not in known and not _REAL_IN_ANY_LANGUAGE.search(fold(mark))
    ]
    # One mark on every row sets none apart. And without the tool's wording or marks, the column may be the user's own.
    if unknown and len(marks) > 1 and (status.question or len(unknown) < len(marks)):
        remedy = (
            f'Translate it under [recode], as in {status.name} = {{ {quote(unknown[0], 200)} = "..." }}, to '
            '"IP Address" for a real response, "Survey Preview" or "Spam". Or export the responses with numeric values.'
        )
        raise table.refuse(status, unknown, f"is no known type of response, so it may or may not be a person. {remedy}")
    return _rows_with(table, "status", _SPAM)


def unfinished(table: Table) -> np.ndarray | None:
    """The rows that the tool marks as unfinished, or None if it has no such mark."""
    if table.tool == REDCAP.name:
        forms = [column for column in table.columns if column.bookkeeping.endswith("complete")]
        # Of several forms, some may not have been meant for everyone.
        return _marked_no(table, forms[0], _REDCAP_DONE) if len(forms) == 1 else None
    page = first_named(table, "participantindexinpages")
    last_page = first_named(table, "participantmaxpageindex")
    if page and last_page:
        return quantities(table, page) < quantities(table, last_page)

    finished = first_named(table, "finished completed complete")
    progress = first_named(table, "progress") if table.tool == QUALTRICS.name else None
    if progress and not (finished and set(map(fold, finished.counts)) <= _NO | _YES):
        return quantities(table, progress) < 100
    if finished:
        return _marked_no(table, finished, _YES | {"complete", "completed", "finished"})
    submitted_on = first_named(table, "datesubmitted submitdate") if table.tool == LIMESURVEY.name else None
    if submitted_on:
        return submitted_on.map(lambda text: fold(text) in ("", "n"), bool)
    return None


def _marked_no(table: Table, column: Column, yes: Collection[str]) -> np.ndarray:
    marks = {text: fold(text).removesuffix(".0") for text in column.counts}
    unknown = [text for text, mark in marks.items() if mark not in yes and mark not in _NO | BLANKS]
    if unknown:
        commonest = column.counts.most_common(1)[0][0]
        remedy = (
            f"Name the value that means finished, as in unfinished = {{ {quote(column.name)} = {quote(commonest)} }}."
        )
        raise table.refuse(column, unknown, f"says neither finished nor unfinished in a known way. {remedy}")
    return column.map(lambda text: marks.get(text) in _NO, bool)


def submitted(table: Table) -> Column | None:
    return first_named(
        table, "enddate completiontime datesubmitted submitdate submittime lastdata timestamp recordeddate"
    )


def duration(table: Table) -> list[Column]:
    """One column with the time taken, or two with the start and the end, or none."""
    taken = first_named(table, "durationinseconds totaltime interviewtime timesum worktimeinseconds")
    if taken:
        return [taken]
    start = first_named(table, "startdate starttime datestarted")
    end = submitted(table)
    return [start, end] if start and end else []


def response_identifier(table: Table) -> Column | None:
    """The tool's own identifier of each response, unless a spreadsheet has rounded it."""
    column = first_named(table, tool_named(table.tool).response)
    return column if column and not rounded_identifiers(column) else None


def person_identifier(table: Table) -> Column | None:
    """The tool's own identifier of each person. REDCap's may have any name, but always comes first."""
    column = first_named(table, tool_named(table.tool).person)
    if column is None and table.tool == REDCAP.name:
        return table.columns[0]
    return column
