"""Dates, times and durations as people and survey tools spell them."""

import math
import re

import numpy as np
import pandas as pd

from analysis.errors import InputError, quote
from analysis.readers.numbers import NO_QUANTITY, read_numbers
from analysis.readers.table import Column, Table, fold

DAY = 86_400  # seconds

_SPREADSHEET_1970 = 25_569  # a spreadsheet counts days since 1900, and this is its number for 1 January 1970
_LATEST_IN_SECONDS = 1e11  # a larger Unix time counts milliseconds, or something finer
_EARLIEST_IN_SECONDS = 1e8  # in 1973; a smaller number is no time
# Forms that programs write, each with the Arrow types through which it becomes a number.
_PLAIN_FORMS = {
    r"[1-9]\d{8,9}|[1-9]\d{12}": ["float64"],  # Unix time in seconds or milliseconds
    r"[12]\d{3}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?": ["timestamp[s]", "int64"],  # ISO 8601
}
_YEAR_LAST = re.compile(
    r"(?P<first>\d{1,2})(?P<mark>[-/.]) ?(?P<second>\d{1,2})(?P=mark) ?(?P<year>\d{4}|\d{2})\b,?(?P<time>.*)"
)
# The general parser would invent what is missing, so it only gets a leading year or a month's name.
_WHOLE_DATE = re.compile(r"^\d{4}\D\d+\D\d|[A-Za-z]{3}.*\d{4}|\d\W?[A-Za-z]{3}\W?\d\d")
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(\d+):(\d\d):(\d\d(?:\.\d+)?)")  # as in "1 day, 0:12:30"
_ZONE = re.compile(r" (?:GMT|UTC)([-+])(\d{1,2})(?::?(\d\d))?$| (?![AP]M$)[A-Z]{3,4}$")  # "GMT+1" or "CET"


def times(table: Table, column: Column) -> np.ndarray:
    """Read dates and times as seconds since 1970, with NaN for blanks. A time with a zone is converted to UTC."""
    for pattern, arrow_types in _PLAIN_FORMS.items():  # a log has too many times to take them one by one
        plain = column.cast(pattern, *arrow_types)
        if plain is not None:
            return np.where(plain > _LATEST_IN_SECONDS, plain / 1000, plain)

    texts = [text for text in column.counts if fold(text) not in NO_QUANTITY]
    seconds = {}
    begins_with_number = bool(texts) and texts[0].replace(".", "").isdigit()
    if begins_with_number:
        numbers = read_numbers(table, column)
        seconds = {text: _from_number(value) for text, value in numbers.items() if not _is_compact_date(text)}
    dates = [text for text in texts if text not in seconds]
    seconds |= _from_dates(table, column, dates)
    unread = [text for text, value in seconds.items() if math.isnan(value)]
    if unread:
        raise table.refuse(column, unread, "is not a date. Write dates as 2026-03-31 or 2026-03-31 14:05.")
    return column.map(lambda text: seconds.get(text, np.nan))


def _from_dates(table: Table, column: Column, texts: list[str]) -> dict[str, float]:
    """Each date is read as ISO 8601, else with its year moved to the front, and last by pandas' general parser."""
    seconds = _parse(texts, "ISO8601")
    unread = np.flatnonzero(np.isnan(seconds))
    if len(unread):
        rewritten = _year_first(table, column, [texts[place] for place in unread])
        seconds[unread] = _parse(rewritten, "ISO8601")
        still_unread = {}
        for place, text in zip(unread, rewritten, strict=True):
            if np.isnan(seconds[place]) and _WHOLE_DATE.search(text):
                still_unread[place] = text
        seconds[list(still_unread)] = _parse(list(still_unread.values()), "mixed")
    return dict(zip(texts, seconds.tolist(), strict=True))


def _is_compact_date(text: str) -> bool:
    """Say whether a number is a date without separators, as 20260331 and 20260331140500 are."""
    return len(text) in (8, 14) and text.isdigit() and text[:2] in ("19", "20")


def _from_number(value: float) -> float:
    """Turn a spreadsheet's day or a Unix time into seconds since 1970. Any other number gives NaN."""
    if 20_000 < value < 80_000:  # the days from 1954 to 2119
        return (value - _SPREADSHEET_1970) * DAY
    while value > _LATEST_IN_SECONDS:
        value /= 1000
    return value if value > _EARLIEST_IN_SECONDS else np.nan


def _parse(texts: list[str], form: str) -> np.ndarray:
    """Give the seconds since 1970 of each text, or NaN where it does not have this one of pandas' formats."""
    stamps = pd.to_datetime(pd.Index(texts, dtype=object), format=form, errors="coerce", utc=True)
    since_1970 = stamps - pd.Timestamp(0, tz="UTC")
    return np.array(since_1970.total_seconds())


def _is_day_first(table: Table, column: Column, dates: list[re.Match[str]]) -> bool:
    """A number above 12 shows where the day stands, and dates with dots have it first."""
    if table.dates not in (None, "day-first", "month-first"):
        raise InputError(f'Dates are "day-first" or "month-first", not {quote(table.dates)}.')
    if table.dates:
        return table.dates == "day-first"
    day_first = any(int(date["first"]) > 12 or date["mark"] == "." for date in dates)
    month_first = any(int(date["second"]) > 12 for date in dates)
    ambiguous = [date[0] for date in dates if int(date["first"]) != int(date["second"])]
    if day_first == month_first and ambiguous:
        remedy = (
            'Say which with `dates`. In a study file, put dates = "day-first" or dates = "month-first" beside the file.'
        )
        raise table.refuse(column, ambiguous, f"may have the day or the month first. {remedy}")
    return day_first


def _iso_date(date: re.Match[str], day_first: bool) -> str:
    """Rewrite a date such as 31/3/26 as 2026-03-31. One with an impossible month gives no text."""
    day = date["first" if day_first else "second"]
    month = date["second" if day_first else "first"]
    if int(month) > 12:
        return ""
    year = int(date["year"])
    if len(date["year"]) == 2:
        year += 2000 if year < 69 else 1900  # as POSIX has it
    return f"{year}-{month:0>2}-{day:0>2}{date['time']}"


def _iso_zone(zone: re.Match[str]) -> str:
    """Rewrite Google's "GMT+1" as "+01:00", since the general parser would read it as an hour behind.

    A zone that has only a name is dropped.
    """
    sign, hours, minutes = zone.groups()
    return f" {sign}{hours:0>2}:{minutes or '00'}" if sign else ""


def _year_first(table: Table, column: Column, texts: list[str]) -> list[str]:
    """Rewrite the dates that end in their year, and any time zones, as ISO 8601 has them."""
    dates = [_YEAR_LAST.fullmatch(text) for text in texts]
    day_first = _is_day_first(table, column, [date for date in dates if date])
    rewritten = [_iso_date(date, day_first) if date else text for text, date in zip(texts, dates, strict=True)]
    return [_ZONE.sub(_iso_zone, text) for text in rewritten]


def clock_seconds(text: str) -> float | None:
    """Give the seconds in a duration such as 0:12:30, or None for any other text."""
    clock = _CLOCK.fullmatch(text)
    if not clock:
        return None
    days, hours, minutes, seconds = map(float, clock.groups("0"))
    return days * DAY + hours * 3600 + minutes * 60 + seconds


def durations(table: Table, column: Column) -> np.ndarray:
    """Read durations in seconds, from a number of seconds or from hours:minutes:seconds."""
    seconds = read_numbers(table, column)
    unread = []
    for text in column.counts:
        clock = clock_seconds(text)
        if clock is not None:
            seconds[text] = clock
        elif text not in seconds and fold(text) not in NO_QUANTITY:
            unread.append(text)
    if unread:
        raise table.refuse(column, unread, "is not a duration. Write it in seconds, or as 0:12:30.")
    return column.map(lambda text: seconds.get(text, np.nan))
