"""Split a model's text into statements, made of tokens that remember their line and position."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from analysis.errors import InputError
from analysis.readers.table import tidy

_STATEMENT_OPERATORS = ("~", "~~", "=~", ":=", "==")
_ARITHMETIC = ("+", "-", "*", "/", "^")

_INEQUALITY = "inequality constraints (< and >) are not supported. Fit the model without them."
# lavaan gives these a meaning, and we do not.
_REFUSED_OPERATORS = {
    "~*~": "scaling factors (~*~) are not supported. An ordered item always has a total variance of 1.",
    "<~": "formative factors (<~) are not supported. Make the items a measure, or use them as predictors.",
    "<": _INEQUALITY,
    ">": _INEQUALITY,
    "|": "thresholds (|) cannot be stated. They are free for each variable that `ordered` names.",
    "%": "group weights (%) are not supported.",
    "?": "the shorthand ? for a starting value is not supported. Write start(0.5)*x.",
}

# The first pattern that matches wins.
_PATTERNS = {
    "quoted": r"`[^`]+`|\"[^\"]+\"|'[^']+'",
    "number": r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])",
    "word": r"[\w.]+(?:\[[^\]]*\])?",
    "refused": "|".join(map(re.escape, _REFUSED_OPERATORS)),
    "symbol": r"=~|~~|:=|==|[~+\-*/^():,]",
    "end": r";|[#!].*|$",
    "other": r"\S",
}


@dataclass(frozen=True)
class Token:
    kind: Literal["name", "number", "symbol", "end"]
    text: str
    line: int  # from 1
    column: int  # from 0
    source: str  # the whole line

    def error(self, problem: str) -> InputError:
        """An error that shows the line, with a pointer to this token."""
        start = max(self.column - 70, 0)
        excerpt = self.source[start : start + 110]
        pointer = " " * (self.column - start) + "^"
        place = f"The path model, line {self.line}, position {self.column + 1}"
        return InputError(f"{place}: {problem}\n    {excerpt}\n    {pointer}")

    def means(self, *symbols: str) -> bool:
        return self.kind == "symbol" and self.text in symbols


def _own_names_pattern(names: Iterable[str]) -> str:
    """Match those of the study's names that hold spaces or signs, longest first, so that they need no quotes."""
    unusual = [name for name in names if not re.fullmatch(r"[\w.]+|-?[\d.]+|\W", name)]
    patterns = []
    for name in sorted(unusual, key=len, reverse=True):
        word_boundary = r"(?![\w.])" if name[-1].isalnum() else ""
        patterns.append(re.escape(name) + word_boundary)
    matches_nothing = "(?!)"
    return "|".join(patterns) or matches_nothing


def _token(match: re.Match[str], line: int) -> Token:
    def of_kind(kind: Literal["name", "number", "symbol", "end"], text: str) -> Token:
        return Token(kind, text, line, match.start(), match.string)

    text = match[0]
    group = match.lastgroup
    if group == "refused":
        raise of_kind("symbol", text).error(_REFUSED_OPERATORS[text])
    if group == "other":
        raise of_kind("symbol", text).error(f'"{text}" has no meaning here. The operators are ~, ~~, =~, := and ==.')
    if group == "quoted":
        return of_kind("name", tidy(text[1:-1]))
    if group == "number":
        return of_kind("number", text)
    if group == "symbol":
        return of_kind("symbol", text)
    if group == "end":
        return of_kind("end", text)
    return of_kind("name", tidy(text))


def _pieces(text: str, names: Iterable[str]) -> Iterator[list[Token]]:
    """The tokens between line ends and semicolons. Each list closes with an "end" token."""
    patterns = {"own": _own_names_pattern(names), **_PATTERNS}
    pattern = re.compile("|".join(f"(?P<{group}>{regex})" for group, regex in patterns.items()))
    piece: list[Token] = []
    for number, line in enumerate(text.replace("\t", " ").splitlines(), start=1):
        for match in pattern.finditer(line):
            token = _token(match, number)
            if token.kind != "end":
                piece.append(token)
            elif piece:
                yield [*piece, token]
                piece = []


def _continues(statement: list[Token], piece: list[Token]) -> bool:
    """Whether a piece belongs to the statement before it. One with an operator of its own never does."""
    if any(token.means(*_STATEMENT_OPERATORS) for token in piece):
        return False
    last = statement[-2]
    return last.means(*_STATEMENT_OPERATORS, *_ARITHMETIC) or piece[0].means(*_ARITHMETIC)


def statements(text: str, names: Iterable[str]) -> list[list[Token]]:
    """The model's statements, each closed by an "end" token. `names` are the study's own."""
    complete: list[list[Token]] = []
    for piece in _pieces(text, names):
        if complete and _continues(complete[-1], piece):
            complete[-1] = complete[-1][:-1] + piece
        else:
            complete.append(piece)
    return complete


class Cursor:
    """A place in one statement. Past the end, it keeps giving the "end" token."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._place = 0

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._place + ahead, len(self._tokens) - 1)]

    def take(self) -> Token:
        token = self.peek()
        self._place += 1
        return token

    def accept(self, *symbols: str) -> bool:
        """Step over the next token if it is one of these symbols."""
        if not self.peek().means(*symbols):
            return False
        self.take()
        return True

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            raise self.peek().error(f'"{symbol}" is missing.')
