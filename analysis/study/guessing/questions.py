"""The questions that the responses leave open, and the way in which their answers come back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Form = Literal[
    "one",  # the answer is one option's value
    "several",  # a list of options' values
    "order",  # a list of options' values from the lowest point, with None for a point that nobody chose
    "scale",  # the lowest and the highest point, or the kind of a measure that has none
    "point",  # a whole number among the options' values
    "file",  # a path
]


@dataclass(frozen=True)
class Option:
    value: Any
    label: str
    shows: str = ""  # some of the column's values


@dataclass(frozen=True, eq=False)
class Question:
    text: str
    form: Form
    options: tuple[Option, ...] = ()
    suggested: Any = None
    none: str = ""  # when to choose nothing, as in "if none does". If that is allowed, its answer is None.
    in_a_file: str = ""  # how to say the same in a study file
    is_needed: bool = True  # else the study is read rightly without an answer, and only a terminal asks


@dataclass(frozen=True)
class Reply:
    value: Any
    pending: Question | None = None  # if nobody has answered, so that the value is only the suggested one


@dataclass(frozen=True)
class Line:
    """A key of the study file. While its question is pending, its value is only an example."""

    key: tuple[str, ...]
    value: Any
    pending: Question | None = None


Asker = Callable[[Question], Any]


@dataclass
class Interview:
    """Puts each question to the asker. Without one, it goes on with the suggested answer."""

    asker: Asker | None = None
    lines: list[Line] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)  # what was settled, in sentences

    def ask(self, question: Question) -> Reply:
        if self.asker:
            return Reply(self.asker(question))
        return Reply(question.suggested, question if question.is_needed else None)

    def write(self, section: str, key: str, value: Any, pending: Question | None = None) -> None:
        self.lines.append(Line((section, key), value, pending))

    def state(self, sentence: str, unless: Question | None = None) -> None:
        if unless is None:
            self.statements.append(sentence)
