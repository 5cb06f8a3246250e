"""R's syntax. A user's name enters the script only as an escaped string, or cut down to letters and digits."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

_WIDTH = 104  # leaves room for an assignment
_KEYWORDS = "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA T F"
_OF_THE_SCRIPT = "participant condition stimulus position cell row held"
_OF_LAVAAN = "start equal label lower upper prior efa rv group level block class"
_LONGEST_NAME = 30


def _escaped(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    if " " <= character <= "~":
        return character
    return f"\\U{{{ord(character):x}}}" if ord(character) > 0xFFFF else f"\\u{{{ord(character):x}}}"


def string(text: str) -> str:
    """A literal in plain ASCII, which R reads as UTF-8 in any locale."""
    return '"' + "".join(map(_escaped, text)) + '"'


def number(value: float) -> str:
    return f"{value:.15g}"


def call(function: str, arguments: Sequence[str]) -> str:
    """On one line if that fits, and else with as many arguments on each line as do."""
    line = f"{function}({', '.join(arguments)})"
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    lines: list[str] = []
    for argument in arguments:
        if lines and len(lines[-1]) + len(argument) < _WIDTH - 4 and "\n" not in lines[-1] + argument:
            lines[-1] += f", {argument}"
        else:
            lines.append(argument)
    body = ",\n".join(lines).replace("\n", "\n  ")
    return f"{function}(\n  {body}\n)"


def relation(left: str, operator: str, terms: Sequence[str]) -> str:
    """A formula of R's or a statement of lavaan's. Both go on in the next line after a +."""
    lines = [f"{left} {operator} {terms[0]}"]
    for term in terms[1:]:
        if len(lines[-1]) + len(term) < _WIDTH:
            lines[-1] += f" + {term}"
        else:
            lines.append(term)
    return " +\n    ".join(lines)


def strings(texts: Iterable[str]) -> str:
    literals = [string(text) for text in texts]
    return literals[0] if len(literals) == 1 else call("c", literals)


@dataclass
class Names:
    """Gives out names that R and lavaan both accept, each once."""

    taken: set[str] = field(default_factory=lambda: set(f"{_KEYWORDS} {_OF_THE_SCRIPT} {_OF_LAVAAN}".split()))

    def new(self, text: str) -> str:
        letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
        stem = re.sub(r"[^A-Za-z0-9]+", "_", letters)[:_LONGEST_NAME].strip("_")
        if not stem[:1].isalpha() or stem.startswith(("NA_", "cell")):
            stem = f"v_{stem}".rstrip("_")
        name = stem
        count = 1
        while name in self.taken:
            count += 1
            name = f"{stem}_{count}"
        self.taken.add(name)
        return name
