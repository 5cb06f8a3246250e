"""Model text to tokens that remember their line and position."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from analysis.errors import InputError
from analysis.readers.table import tidy

_SYMBOLS = r"=~|~~|:=|==|[~+\-*/^():]"
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])"
_QUOTED = r"`[^`]+`|\"[^\"]+\"|'[^']+'"
_JOINING = {"+", "*", "~", "=~", "~~", ":=", "==", "-", "/"}


@dataclass(frozen=True)
class Token:
    kind: str  # name, number, symbol or end
    text: str
    line: int
    column: int
    source: str

    def error(self, problem: str) -> InputError:
        start = max(self.column - 70, 0)
        pointer = f"    {self.source[start : start + 110]}\n    {' ' * (self.column - start)}^"
        return InputError(f"The path model, line {self.line}, position {self.column + 1}: {problem}\n{pointer}")

    def means(self, *symbols: str) -> bool:
        return self.kind == "symbol" and self.text in symbols


def _tokens(text: str, names: Iterable[str]) -> Iterator[Token]:
    # The study's own names come first and need no quotes, whatever they hold.
    own = sorted((name for name in names if not re.fullmatch(r"[\w.]+|-?[\d.]+|\W", name)), key=len, reverse=True)
    known = "|".join(re.escape(name) + (r"(?![\w.])" if name[-1].isalnum() else "") for name in own) or "(?!)"
    pattern = re.compile(
        rf"(?P<name>{known})|(?P<quoted>{_QUOTED})|(?P<number>{_NUMBER})|(?P<word>[\w.]+)|(?P<symbol>{_SYMBOLS})"
        r"|(?P<end>;|[#!].*|$)|(?P<other>\S)"
    )
    for number, line in enumerate(text.replace("\t", " ").splitlines(), start=1):
        for found in pattern.finditer(line):
            kind, content = str(found.lastgroup), found[0]
            token = Token("name", tidy(content[1:-1] if kind == "quoted" else content), number, found.start(), line)
            if kind == "other":
                raise token.error(f'"{content}" has no meaning here. The operators are ~, ~~, =~, := and ==.')
            yield Token(kind, content, number, found.start(), line) if kind in ("number", "symbol", "end") else token


def statements(text: str, names: Iterable[str]) -> list[list[Token]]:
    """Each ends with an "end" token. A line goes on after an operator, or where the next begins with +."""
    found: list[list[Token]] = []
    for token in _tokens(text, names):
        closed = not found or found[-1][-1].kind == "end"
        if token.kind == "end":
            if not closed:
                found[-1].append(token)
        elif not closed:
            found[-1].append(token)
        elif found and _goes_on(found[-1], token):
            found[-1][-1] = token
        else:
            found.append([token])
    return found


def _goes_on(statement: list[Token], token: Token) -> bool:
    # After a dangling operator, a line with an operator of its own is a new statement, and the old one is broken.
    fresh = re.search(r"~|:=|==", re.split("[#!]", token.source[token.column :])[0])
    return token.means("+") or (statement[-2].means(*_JOINING) and not fresh)


class Cursor:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens, self._at = tokens, 0

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._at + ahead, len(self._tokens) - 1)]

    def take(self) -> Token:
        self._at += 1
        return self.peek(-1)

    def accept(self, *symbols: str) -> Token | None:
        return self.take() if self.peek().means(*symbols) else None

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            raise self.peek().error(f'"{symbol}" is missing.')
