"""Dates, times and durations as people and survey tools spell them."""

import re

import numpy as np
import pandas as pd

from analysis.errors import InputError, quote
from analysis.readers.numbers import NO_QUANTITY, read_numbers
from analysis.readers.table import Column, Table, fold

_DAY = 86_400
_PLAIN = {
    r"[1-9]\d{8,9}|[1-9]\d{12}": ["float64"],  # Unix time in seconds or milliseconds
    r"[12]\d{3}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?": ["timestamp[s]", "int64"],
}
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\b,?(.*)")
# The general parser would invent what is missing, so it only gets a leading year or a month's name.
_WHOLE = re.compile(r"^\d{4}\D\d+\D\d|[A-Za-z]{3}.*\d{4}|\d\W?[A-Za-z]{3}\W?\d\d")
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(\d+):(\d\d):(\d\d(?:\.\d+)?)")
_ZONE = re.compile(r" (?:GMT|UTC)([-+])(\d{1,2})(?::?(\d\d))?$| (?![AP]M$)[A-Z]{3,4}$")


def times(table: Table, column: Column) -> np.ndarray:
    """Seconds since 1970, with NaN for gaps. A time with a zone is converted to UTC."""
    for pattern, kinds in _PLAIN.items():  # a log has too many to take one by one
        if (plain := column.cast(pattern, *kinds)) is not None:
            return plain / np.where(plain > 1e11, 1000, 1)
    texts = [text for text in column.counts if fold(text) not in NO_QUANTITY]
    numbers = read_numbers(table, column) if texts and texts[0].replace(".", "").isdigit() else {}
    seconds = {text: _from_number(value) for text, value in numbers.items() if not _is_compact(text)}
    spelled = [text for text in texts if text not in seconds]
    parsed = _parse(spelled, "ISO8601")
    if len(other := np.flatnonzero(np.isnan(parsed))):
        rewritten = _year_first(table, column, [spelled[i] for i in other])
        parsed[other] = _parse(rewritten, "ISO8601")
        left = {i: t for i, t in zip(other, rewritten, strict=True) if np.isnan(parsed[i]) and _WHOLE.search(t)}
        parsed[list(left)] = _parse(list(left.values()), "mixed")
    seconds |= dict(zip(spelled, parsed.tolist(), strict=True))
    if bad := [text for text, value in seconds.items() if value != value]:
        raise table.refuse(column, bad, "is not a date. Write dates as 2026-03-31 or 2026-03-31 14:05.")
    return column.map(lambda text: seconds.get(text, np.nan))


def _is_compact(text: str) -> bool:
    return len(text) in (8, 14) and text.isdigit() and text[:2] in ("19", "20")


def _from_number(value: float) -> float:
    if 20_000 < value < 80_000:  # a spreadsheet's days since 1900
        return (value - 25_569) * _DAY
    while value > 1e11:  # Unix time in milliseconds or finer
        value /= 1000
    return value if value > 1e8 else np.nan


def _parse(texts: list[str], form: str) -> np.ndarray:
    stamps = pd.to_datetime(pd.Index(texts, dtype=object), format=form, errors="coerce", utc=True)
    return np.array((stamps - pd.Timestamp(0, tz="UTC")).total_seconds())


def _year_first(table: Table, column: Column, texts: list[str]) -> list[str]:
    found = [_YEAR_LAST.fullmatch(text) for text in texts]
    dates = [date for date in found if date]
    day_first = any(int(date[1]) > 12 or date[2] == "." for date in dates)
    month_first = any(int(date[3]) > 12 for date in dates)
    if table.dates not in (None, "day-first", "month-first"):
        raise InputError(f'Dates are "day-first" or "month-first", not {quote(table.dates)}.')
    if table.dates:
        day_first = table.dates == "day-first"
    elif day_first == month_first and (doubtful := [d[0] for d in dates if int(d[1]) != int(d[3])]):
        remedy = 'Put dates = "day-first" or dates = "month-first" beside the file in the study file, or give --dates.'
        raise table.refuse(column, doubtful, f"may have the day or the month first. {remedy}")

    def rewrite(text: str, date: re.Match[str] | None) -> str:
        if date:
            day, month = (date[1], date[3]) if day_first else (date[3], date[1])
            year = int(date[4]) + (0 if len(date[4]) == 4 else 2000 if int(date[4]) < 69 else 1900)
            text = f"{year}-{month:0>2}-{day:0>2}{date[5]}" if int(month) <= 12 else ""
        # The general parser reads Google's "GMT+1" as an hour behind.
        return _ZONE.sub(lambda zone: f" {zone[1]}{zone[2]:0>2}:{zone[3] or '00'}" if zone[1] else "", text)

    return [rewrite(text, date) for text, date in zip(texts, found, strict=True)]


def durations(table: Table, column: Column) -> np.ndarray:
    """Seconds, from a number of seconds or from hours:minutes:seconds."""
    seconds = read_numbers(table, column)
    for text in column.counts:
        if found := _CLOCK.fullmatch(text):
            seconds[text] = float(np.dot([float(part) for part in found.groups("0")], [_DAY, 3600, 60, 1]))
    if bad := [text for text in column.counts if text not in seconds and fold(text) not in NO_QUANTITY]:
        raise table.refuse(column, bad, "is not a duration. Write it in seconds, or as 0:12:30.")
    return column.map(lambda text: seconds.get(text, np.nan))
