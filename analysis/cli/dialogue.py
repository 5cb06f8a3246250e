"""Put the questions of `recstudy init` to the person at the terminal."""

import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from analysis.errors import InputError
from analysis.readers.files import existing
from analysis.study.guessing.questions import Question

_WIDTH = 100
_NOTHING = ("none", "no", "n", "0")
_UNCHOSEN = "_"
_HOW = {
    "one": "Type a number",
    "several": "Type their numbers, as in 1 3 or 1-3",
    "order": f"Type their numbers from the lowest, as in 3 1 2, with {_UNCHOSEN} for a point that nobody chose",
    "scale": 'Type both, as in 1 5, or "count" or "number" if there was no scale',
    "point": "Type the point",
    "file": "Type its path",
}


def ask_on_terminal(question: Question) -> Any:
    """Show a question, and repeat the prompt until the reply can be understood."""
    print("\n" + textwrap.fill(question.text, _WIDTH))
    if question.form != "point":
        for number, option in enumerate(question.options, start=1):
            bullet = "  - " if question.form == "scale" else f"{number:>2}. "
            line = f"{option.label}: {option.shows}" if option.shows else option.label
            print(textwrap.fill(line, _WIDTH, initial_indent=f"  {bullet}", subsequent_indent=" " * 6))
    how = _HOW[question.form] + (f', or "none" {question.none}.' if question.none else ".")
    default = _as_typed(question)
    print(textwrap.fill(how, _WIDTH))
    while True:
        typed = input(f"Answer [{default}]: " if default else "Answer: ").strip() or default
        if question.none and typed.lower() in _NOTHING:
            return None
        try:
            return _READERS[question.form](question, typed)
        except InputError as problem:
            print(problem)
        except (ValueError, IndexError):
            print(f"That does not fit. {how}")


def _as_typed(question: Question) -> str:
    """The suggested answer as one would type it. Enter accepts it."""
    suggested = question.suggested
    if suggested is None:
        return "none" if question.none else ""
    if question.form == "scale":
        return " ".join(map(str, suggested))
    values = [option.value for option in question.options]
    chosen = [suggested] if question.form == "one" else suggested
    return " ".join(str(values.index(value) + 1) for value in chosen)


def _option(question: Question, typed: str) -> Any:
    """An option goes by its number or by its label."""
    labels = {option.label.casefold(): option.value for option in question.options}
    if not typed.isdecimal() and typed.casefold() in labels:
        return labels[typed.casefold()]
    if int(typed) < 1:
        raise ValueError(typed)
    return question.options[int(typed) - 1].value


def _parts(question: Question, typed: str) -> list[str]:
    """The numbers or labels in a reply, with ranges spelled out."""
    if typed.lower() == "all":
        typed = f"1-{len(question.options)}"
    has_labels = re.search(r"[^\d\s,_-]", typed)
    parts: list[str] = []
    for part in filter(None, re.split(r"\s*,\s*" if has_labels else r"[\s,]+", typed)):
        span = re.fullmatch(r"(\d{1,4})-(\d{1,4})", part)
        parts += list(map(str, range(int(span[1]), int(span[2]) + 1))) if span else [part]
    named = [part for part in parts if part != _UNCHOSEN]
    if not named or len(set(named)) < len(named):
        raise ValueError(typed)
    return parts


def _several(question: Question, typed: str) -> list[Any]:
    return [_option(question, part) for part in _parts(question, typed)]


def _order(question: Question, typed: str) -> list[Any]:
    order = [None if part == _UNCHOSEN else _option(question, part) for part in _parts(question, typed)]
    if len(order) < 2:
        raise ValueError(typed)
    return order


def _scale(question: Question, typed: str) -> tuple[int, int] | str:
    if typed.lower() in ("count", "number"):
        return typed.lower()
    ends = re.fullmatch(
        r"\[?(-?\d{1,3})(?:\s*(?:to|,|\.\.)\s*|\s+-\s+|\s+|-)\+?(-?\d{1,3})\]?", typed.replace("−", "-")
    )
    if not ends or int(ends[1]) >= int(ends[2]):
        raise ValueError(typed)
    return int(ends[1]), int(ends[2])


def _point(question: Question, typed: str) -> int:
    if int(typed) not in [option.value for option in question.options]:
        raise ValueError(typed)
    return int(typed)


def _file(question: Question, typed: str) -> Path:
    return existing(Path(typed.strip("\"'")).expanduser())


_READERS: dict[str, Callable[[Question, str], Any]] = {
    "one": _option,
    "several": _several,
    "order": _order,
    "scale": _scale,
    "point": _point,
    "file": _file,
}
