"""A guess as a commented study file, or as the settings of a run without one."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from analysis.errors import InputError, quote
from analysis.readers.paths import relative
from analysis.study.guessing.guess import Guess
from analysis.study.guessing.questions import Line
from analysis.study.guessing.uses import grouped_uses
from analysis.study.spec import UNDECIDED, Settings
from analysis.study.spec.reading import parse_settings

_WIDTH = 110
_MEASURES_HELP = """\
# Each item is its own measure. Rename, remove or combine them, and reverse those that are worded the other way, as in
#   trust = { items = ["T1", "T2"], reverse = ["T2"] }
#   trust = "trust_{time}"  # a name in braces is a factor within people; {stimulus} is the stimulus
#   seconds = { items = "time", kind = "duration", unit = "s", better = "lower" }  # or binary, count, number"""
_FURTHER_SECTIONS = """\
# [[features]]  # columns that describe people
# columns = ["age"]

# [preferences]  # asked once
# trust = { importance = "I1", level = "L1" }

# [hypotheses]  # stated beforehand; they open the report
# H1 = { measure = "trust", higher = "A", lower = "B" }

# [exclude]  # nobody is left out unless a rule here says so
# straight_lining = true"""


def guessed_settings(guess: Guess, responses: Path) -> Settings:
    """The settings of a file that settles every choice. Any other is refused, with the questions that it leaves."""
    start = f"Run `recstudy init {quote(responses, 500)}`"
    if guess.questions:
        asked = []
        for question in guess.questions:
            line = next(line for line in guess.lines if line.pending is question)
            section = "[assignment] " if line.key[0] == "assignment" else ""
            asked.append(f"\n- {question.text}\n  For example: {section}{_assignment(line, responses.parent)}")
        raise InputError(f"{responses.name} does not settle everything. {start}, which asks:{''.join(asked)}")
    if not has_measures(guess):
        raise InputError(f"{responses.name} has no column that looks like an outcome. {start} to see why for each.")
    return parse_settings(draft(guess, responses, responses.parent), "The guessed study")


def has_measures(guess: Guess) -> bool:
    return any(line.key[0] == "measures" for line in guess.lines)


def _toml(value: Any, folder: Path) -> str:
    """A value on one line."""
    if isinstance(value, Path):
        return _toml(relative(value, folder) if value.exists() else value.as_posix(), folder)
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(key)} = {_toml(inner, folder)}" for key, inner in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(_toml(inner, folder) for inner in value) + "]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").strip()


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) else _toml(name, Path())


def _assignment(line: Line, folder: Path, value: Any = None) -> str:
    return f"{'.'.join(map(_key, line.key[1:]))} = {_toml(line.value if value is None else value, folder)}"


def _comment(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent="# ", subsequent_indent=f"# {indent}", break_long_words=False)


def _section(lines: Sequence[Line], name: str, folder: Path) -> Iterator[str]:
    explained = set()
    for line in lines:
        if line.key[0] != name:
            continue
        if not line.pending:
            yield _assignment(line, folder)
            continue
        if line.pending not in explained:
            explained.add(line.pending)
            yield from _comment(f"{UNDECIDED}: {line.pending.text} {line.pending.in_a_file}")
        yield f"# For example: {_assignment(line, folder)}"
        yield _assignment(line, folder, UNDECIDED)


def draft(guess: Guess, responses: Path, folder: Path, **options: str | None) -> str:
    """The text of a study file that will lie in `folder`. `options` say how the responses are read."""
    own = [Line(("", "title"), responses.stem.strip() or "Study"), Line(("responses", "file"), responses)]
    own += [Line(("responses", key), value) for key, value in options.items() if value]
    lines = [*own, *guess.lines]
    to_do = f", and replace each {UNDECIDED}" if guess.questions else ""
    text = [f"# A draft. Check each line{to_do}. Paths are relative to this file. `recstudy check` shows what is read."]
    title, goal = _section(lines, "", folder)
    text += [title, f"{goal}  # the measure that matters most, or false if there is none"]
    text += ["", "[responses]", *_section(lines, "responses", folder)]
    for name in ("assignment", "recode", "filter"):
        if any(line.key[0] == name for line in lines):
            text += ["", f"[{name}]", *_section(lines, name, folder)]
    text += ["", _MEASURES_HELP, "[measures]", *_section(lines, "measures", folder)]
    if not has_measures(guess):
        text += _comment(f"{UNDECIDED}: No column looks like an outcome. Name one here, or declare [choices].")
    if guess.optional:
        text += [
            "# These could be measures too:",
            *(f"# {line}" for line in _section(guess.optional, "measures", folder)),
        ]
    text += ["", _FURTHER_SECTIONS, "", "# What becomes of each column:"]
    for sentence in grouped_uses(guess.columns):
        text += _comment(f"- {sentence}", indent="  ")
    return "\n".join(text) + "\n"
