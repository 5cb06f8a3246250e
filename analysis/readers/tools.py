"""The columns that each survey tool adds to the answers. Names are folded, without spaces."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analysis.readers.table import Column, Table, fold


@dataclass(frozen=True)
class Tool:
    name: str
    signs: str  # any `needed` of these columns identify it
    needed: int
    others: str = ""
    pattern: str = "$^"  # of further metadata, such as page timings


_TOOLS = (
    Tool(
        "Qualtrics",
        "responseid responseset status finished recordeddate durationinseconds distributionchannel progress",
        3,
        "startdate enddate ipaddress recipientlastname recipientfirstname recipientemail externalreference "
        "externaldatareference locationlatitude locationlongitude locationaccuracy userlanguage name "
        "emailaddress",
        r"^q_[a-z]{3}|_do(_|$)|^sc\d+$|(first click|last click|page submit|click count)$",
    ),
    Tool(
        "SurveyMonkey",
        "respondentid collectorid",
        1,
        "startdate enddate ipaddress emailaddress firstname lastname",
        r"^custom data",
    ),
    Tool(
        "Microsoft Forms",
        "starttime completiontime",
        2,
        "id email name lastmodifiedtime totalpoints quizfeedback language",
        r"^(points|feedback) - ",
    ),
    Tool(
        "LimeSurvey",
        "datesubmitted lastpage startlanguage submitdate",
        2,
        "id responseid seed token accesscode datestarted datelastaction startdate datestamp ipaddress ipaddr "
        "referrerurl refurl totaltime interviewtime",
        r"^(group|question) ?time|^(id|submitdate|lastpage|startlanguage|seed)\. ",
    ),
    Tool("Google Forms", "timestamp", 1, "emailaddress username score"),
)
_NONE = Tool("", "", 0)

# Qualtrics' codes: 1 preview, 2 test, 9 preview marked as spam, 17 offline preview.
_TRIALS = {"1", "2", "9", "17", "survey preview", "survey test", "survey preview spam"}
_TRIALS |= {"offline survey preview", "preview", "test"}


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def recognise(names: Iterable[str]) -> Tool:
    present = {plain(name) for name in names}
    return next((t for t in _TOOLS if len(present & set(t.signs.split())) >= t.needed), _NONE)


def metadata(table: Table) -> list[Column]:
    tool = recognise(column.name for column in table.columns)
    known = {*tool.signs.split(), *tool.others.split()}
    return [c for c in table.columns if plain(c.name) in known or re.search(tool.pattern, fold(c.name))]


def first_named(table: Table, names: str) -> Column | None:
    """The first of these columns that is there and not empty."""
    columns = {plain(column.name): column for column in reversed(table.columns)}
    return next((columns[name] for name in names.split() if name in columns and columns[name].counts), None)


def previews(table: Table) -> np.ndarray:
    """The rows that the survey's authors made while trying it out."""
    found = np.zeros(len(table), bool)
    for name in ("status", "distributionchannel") if table.tool == "Qualtrics" else ():
        if column := first_named(table, name):
            found |= column.map(lambda text: fold(text) in _TRIALS, bool)
    return found


def unfinished(table: Table) -> np.ndarray | None:
    """The rows that the tool marks as unfinished, or None if it has no such mark."""
    progress = first_named(table, "progress") if table.tool == "Qualtrics" else None
    if column := first_named(table, "finished completed complete"):
        no = {"0", "false", "no", "n", "falsch", "faux", "falso"}
        return column.map(lambda text: fold(text) in no, bool)
    if progress:
        return progress.map(lambda text: text not in ("", "100"), bool)
    if table.tool == "LimeSurvey" and (column := first_named(table, "datesubmitted submitdate")):
        return column.map(lambda text: fold(text) in ("", "n"), bool)
    return None


def submitted(table: Table) -> Column | None:
    return first_named(table, "enddate completiontime datesubmitted submitdate timestamp recordeddate")


def duration(table: Table) -> list[Column]:
    """One column with the time taken, or two with the start and the end, or none."""
    if column := first_named(table, "durationinseconds totaltime interviewtime"):
        return [column]
    start, end = first_named(table, "startdate starttime datestarted"), submitted(table)
    return [start, end] if start and end else []
