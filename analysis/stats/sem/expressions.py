"""The arithmetic after := and around ==. It is parsed here and never handed to Python."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.errors import listing, nearest, quote
from analysis.stats.sem.tokens import Cursor, Token

_FUNCTIONS = {"sqrt": np.sqrt, "exp": np.exp, "log": np.log, "abs": np.abs}
_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
LONGEST = 400  # tokens; it bounds the depth of recursion


@dataclass(frozen=True)
class Expression:
    token: Token
    function: Callable[..., Any] | None = None
    parts: tuple["Expression", ...] = ()

    def evaluate(self, labels: Mapping[str, Any]) -> Any:
        if self.function:
            with np.errstate(all="ignore"):
                return self.function(*[part.evaluate(labels) for part in self.parts])
        if self.token.kind == "number":
            return np.float64(self.token.text)
        if self.token.text not in labels:
            problem = f"no path has the label {quote(self.token.text)}. Label one as in y ~ a*x."
            raise self.token.error(f"{problem} {nearest(self.token.text, labels) if labels else ''}")
        return labels[self.token.text]


def parse_expression(cursor: Cursor, depth: int = 0) -> Expression:
    left = _product(cursor, depth)
    while token := cursor.accept("+", "-"):
        left = Expression(token, _OPERATORS[token.text], (left, _product(cursor, depth)))
    return left


def _product(cursor: Cursor, depth: int) -> Expression:
    left = _factor(cursor, depth)
    while token := cursor.accept("*", "/"):
        left = Expression(token, _OPERATORS[token.text], (left, _factor(cursor, depth)))
    return left


def _factor(cursor: Cursor, depth: int) -> Expression:
    token = cursor.take()
    if depth > 30:
        raise token.error("the expression is nested too deeply. Split it over several := lines.")
    if token.means("+", "-"):
        return Expression(token, np.negative if token.text == "-" else np.positive, (_factor(cursor, depth + 1),))
    if token.means("("):
        base = parse_expression(cursor, depth + 1)
        cursor.expect(")")
    elif token.kind == "name" and cursor.accept("("):
        if token.text not in _FUNCTIONS:
            raise token.error(f"{quote(token.text)} is not a known function. There are {listing(_FUNCTIONS)}.")
        base = Expression(token, _FUNCTIONS[token.text], (parse_expression(cursor, depth + 1),))
        cursor.expect(")")
    elif token.kind in ("name", "number"):
        base = Expression(token)
    else:
        raise token.error("a label or a number is missing.")
    if power := cursor.accept("^"):
        return Expression(power, np.power, (base, _factor(cursor, depth + 1)))
    return base
