"""Guesses as a commented study file, or as the settings of a run without one."""

import os
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli_w

from analysis.errors import InputError, count, listing, quote
from analysis.readers.table import Table
from analysis.study.guessing.guess import Decision, Guess, guess
from analysis.study.spec import UNDECIDED, Settings
from analysis.study.spec.reading import parse_settings


def guess_settings(table: Table, path: Path) -> tuple[Settings, tuple[str, ...]]:
    """Settings for a file that settles every choice, and those choices in words."""
    found = guess(table)
    if found.decisions:
        asks = "".join(f"\n- {d.question}\n  For example: {' '.join(d.example.split())}" for d in found.decisions)
        raise InputError(
            f"{table.source} does not settle everything, so it needs a study file. Draft one with "
            f"`recstudy init {quote(path, 500)}`, and decide:{asks}"
        )
    return parse_settings(draft(found, path, path.parent), "The guessed study"), tuple(describe(found))


def describe(found: Guess) -> Iterator[str]:
    open_keys = {decision.key for decision in found.decisions}
    if "participant" not in open_keys:
        yield f"The participant is {quote(found.participant)}." if found.participant else "Each row is one person."
    if found.conditions:
        yield f"The layout is wide, with the conditions {listing(found.conditions, 20)}."
    elif found.condition:
        yield f"The condition is {quote(found.condition)}, and the layout is {found.layout}."
    elif not open_keys & {"condition", "assignment"}:
        yield "There is one condition."
    if found.position:
        yield f"The order shown is {quote(found.position)}."
    if "scale" not in open_keys:
        own = f", except for {listing(found.own_scales)}" if found.own_scales else ""
        yield f"The scale runs from {found.scale[0]} to {found.scale[1]}{own}."
    yield f"Each item is its own measure, and none is reversed ({len(found.measures)}): {listing(found.measures, 40)}."
    if found.numeric:
        yield f"Not used: {count(len(found.numeric), 'other column')} of numbers, {listing(found.numeric)}."


def _value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").strip()


def _line(key: str, value: Any) -> str:
    return f"{key} = {_value(value)}"


def _ask(decision: Decision, key: str) -> list[str]:
    comment = textwrap.wrap(f"{UNDECIDED}: {decision.question}", 100)
    example = decision.example.splitlines()[-1]
    return [*(f"# {line}" for line in comment), f"# For example: {example}", _line(key, UNDECIDED)]


def relative(file: Path, folder: Path) -> str:
    """A file's path as a study file in `folder` spells it."""
    try:
        return Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
    except ValueError:  # another drive
        return file.resolve().as_posix()


def draft(found: Guess, responses: Path, folder: Path, **options: str | None) -> str:
    """The text of a study file that will lie in `folder`."""
    asked = {decision.key: decision for decision in found.decisions}
    assignment = asked.pop("assignment", None)
    known = {
        "file": relative(responses, folder),
        **options,
        "participant": found.participant,
        "condition": found.condition,
        "position": found.position,
        "conditions": found.conditions,
        "scale": found.scale,
    }
    lines = [
        f"# A draft. Check each line{f', and replace each {UNDECIDED}' if found.decisions else ''}.",
        "# Paths are relative to this file. `recstudy check` shows what is read.",
        _line("title", responses.stem.strip() or "Study"),
        '# goal = "..."  # the outcome that matters most; by default satisfaction, else the last measure',
        "",
        "[responses]",
        *(_line(key, value) for key, value in known.items() if value and key not in asked),
        *(line for key, decision in asked.items() for line in _ask(decision, key)),
        '# Several factors are listed, as in condition = ["style", "length"].',
        *(
            []
            if "stimulus" in asked
            else ['# stimulus = "..."  # what was rated, where a few films or tasks stand for many']
        ),
        *(["", "[assignment]", *_ask(assignment, "file")] if assignment else []),
        "",
        "# Each item is its own measure, and none is reversed. Rename, remove or combine them, as in",
        '#   trust = { items = ["T1", "T2"], reverse = ["T2"] }',
        '#   trust = "trust_{time}"  # a name in braces is a factor within people; {stimulus} is the stimulus',
        '#   seconds = { items = "time", kind = "duration", unit = "s", better = "lower" }  # or binary, count, number',
        "[measures]",
    ]
    for name, column in found.measures.items():
        own = found.own_scales.get(name)
        value = f"{{ items = {_value([column])}, scale = {_value(own)} }}" if own else _value(column)
        lines.append(f"{_value(name)} = {value}")
    lines += ["", "# [preferences]  # asked once", '# trust = { importance = "I1", level = "L1" }']
    if found.numeric:
        lines += ["", "# [[features]]  # other columns of numbers", f"# {_line('columns', found.numeric)}"]
    lines += ["", "# [hypotheses]  # stated beforehand; they open the report"]
    lines += ['# H1 = { measure = "trust", higher = "A", lower = "B" }']
    lines += ["", "# [exclude]  # nobody is left out unless a rule here says so", "# straight_lining = true"]
    return "\n".join(lines) + "\n"
