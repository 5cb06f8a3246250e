"""Recognise the tool that wrote a table, and mark the columns that it keeps for itself."""

import re
from dataclasses import replace

from analysis.readers.table import Column, Table, plain
from analysis.readers.tools import catalogue
from analysis.readers.tools.catalogue import Tool

_SAMPLE = 50  # distinct values that show what a column holds
_DATE = r"\d+[-/.]\d+[-/.]\d+.*"
# LimeSurvey translates its headers, but its first columns are always these, in this order.
_LIMESURVEY_OPENING = {
    "id": r"\d+",
    "submitdate": rf"{_DATE}|[NY]",
    "lastpage": r"-?\d{1,3}",
    "startlanguage": r"(ar|bg|ca|cs|da|de|el|en|es|fi|fr|he|hr|hu|it|ja|ko|nb|nl|pl|pt|ro|ru|sv|tr|uk|zh)(-[\w-]+)?",
    "seed": r"\d{5,10}",
}
_LIMESURVEY_DATES = ("startdate", "datestamp")
_JSPSYCH_PLUGIN = re.compile(r"survey-(likert|text|multi-\w+|html-form)|\w+-(keyboard|button|slider)-response")


def recognise(table: Table) -> Table:
    """The table with its tool, and with that tool's own columns marked as bookkeeping."""
    by_position = _limesurvey_columns(table)
    tool = catalogue.LIMESURVEY if by_position else _tool_of(table)
    own = {*tool.signs.split(), *tool.others.split()}
    columns = []
    for column in table.columns:
        name = plain(_code(column) if tool is catalogue.LIMESURVEY else column.name)
        if column in by_position:
            column = replace(column, bookkeeping=by_position[column])
        elif name in own or (tool.pattern and re.search(tool.pattern, column.name) and not _names_choice(column)):
            column = replace(column, bookkeeping=name)
        columns.append(column)
    return replace(table, tool=tool.name, columns=tuple(columns))


def _names_choice(column: Column) -> bool:
    """Where a randomiser showed each person one thing, Qualtrics' order of display names the condition."""
    return column.name.endswith("_DO") and not any("|" in text for text in column.texts)


def _code(column: Column) -> str:
    """LimeSurvey can head a column with its code and its text, as in "lastpage. Last page"."""
    return column.name.partition(". ")[0]


def _tool_of(table: Table) -> Tool:
    """Exports are often cut down to a few columns, so besides the headers their form counts."""
    headers = [column.name for column in table.columns]
    tool = catalogue.tool_by_headers(headers)
    if tool not in (catalogue.NO_TOOL, catalogue.GOOGLE_FORMS):
        return tool
    if catalogue.tool_by_headers(map(_code, table.columns)) is catalogue.LIMESURVEY:
        return catalogue.LIMESURVEY
    if any(header.startswith("Answer.") for header in headers):
        return catalogue.MTURK
    if any(header == "redcap_event_name" for header in headers):
        return catalogue.REDCAP
    if "record_id" in headers and any(header.endswith("_complete") for header in headers):
        return catalogue.REDCAP
    if any(_JSPSYCH_PLUGIN.fullmatch(text) for column in table.find("trial_type") for text in column.texts[:_SAMPLE]):
        return catalogue.JSPSYCH
    return tool


def _holds(column: Column, pattern: str) -> bool:
    texts = [column.texts[code] for code in column.codes[:_SAMPLE]]
    return any(texts) and all(re.fullmatch(pattern, text) for text in texts if text)


def _limesurvey_columns(table: Table) -> dict[Column, str]:
    """The English name of each of LimeSurvey's first columns, if the table opens with them."""
    opening = dict(zip(table.columns, _LIMESURVEY_OPENING, strict=False))
    if len(opening) < len(_LIMESURVEY_OPENING):
        return {}
    if not all(_holds(column, _LIMESURVEY_OPENING[name]) for column, name in opening.items()):
        return {}
    following = table.columns[len(opening) :][:3]  # an access code may stand before the dates
    dates = [column for column in following if _holds(column, _DATE)]
    if len(dates) == len(_LIMESURVEY_DATES):
        opening |= dict(zip(dates, _LIMESURVEY_DATES, strict=True))
    return opening
