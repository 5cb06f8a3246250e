"""The arithmetic after := and around ==. It is parsed here, by recursive descent, and never handed to Python."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from analysis.errors import listing, nearest, quote
from analysis.stats.sem.tokens import Cursor, Token

_FUNCTIONS = {"sqrt": np.sqrt, "exp": np.exp, "log": np.log, "abs": np.abs}
_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_SIGNS = {"+": np.positive, "-": np.negative}
# These two bound the depth of recursion.
MOST_TOKENS = 400
_DEEPEST = 30


@dataclass(frozen=True)
class Expression:
    """A number, a label, or a function of other expressions."""

    token: Token
    function: Callable[..., np.ndarray] | None = None
    arguments: tuple["Expression", ...] = ()

    @property
    def labels(self) -> set[str]:
        """The labels that it uses."""
        if self.function:
            return set().union(*(argument.labels for argument in self.arguments))
        return {self.token.text} if self.token.kind == "name" else set()

    def evaluate(self, labels: Mapping[str, np.ndarray]) -> np.ndarray:
        """Its value, element by element. Where that is undefined, as log(-1) is, it is NaN or infinite."""
        if self.function:
            arguments = [argument.evaluate(labels) for argument in self.arguments]
            with np.errstate(all="ignore"):
                return self.function(*arguments)
        if self.token.kind == "number":
            return np.asarray(float(self.token.text))
        if self.token.text not in labels:
            hint = nearest(self.token.text, labels) if labels else ""
            raise self.token.error(f"no path has the label {quote(self.token.text)}. Label one as in y ~ a*x. {hint}")
        return labels[self.token.text]


def parse_expression(cursor: Cursor, depth: int = 0) -> Expression:
    """Read a sum of products."""
    left = _product(cursor, depth)
    while cursor.peek().means("+", "-"):
        operator = cursor.take()
        left = Expression(operator, _OPERATORS[operator.text], (left, _product(cursor, depth)))
    return left


def _product(cursor: Cursor, depth: int) -> Expression:
    left = _power(cursor, depth)
    while cursor.peek().means("*", "/"):
        operator = cursor.take()
        left = Expression(operator, _OPERATORS[operator.text], (left, _power(cursor, depth)))
    return left


def _power(cursor: Cursor, depth: int) -> Expression:
    """As in R, -a^2 is -(a^2), and a^b^c is a^(b^c)."""
    if depth > _DEEPEST:
        raise cursor.peek().error("the expression is nested too deeply. Split it over several := lines.")
    if cursor.peek().means("+", "-"):
        sign = cursor.take()
        return Expression(sign, _SIGNS[sign.text], (_power(cursor, depth + 1),))
    base = _operand(cursor, depth)
    if not cursor.peek().means("^"):
        return base
    operator = cursor.take()
    return Expression(operator, _OPERATORS["^"], (base, _power(cursor, depth + 1)))


def _operand(cursor: Cursor, depth: int) -> Expression:
    token = cursor.take()
    if token.means("("):
        inner = parse_expression(cursor, depth + 1)
        cursor.expect(")")
        return inner
    if token.kind == "name" and cursor.accept("("):
        if token.text not in _FUNCTIONS:
            raise token.error(f"{quote(token.text)} is not a known function. There are {listing(_FUNCTIONS)}.")
        argument = parse_expression(cursor, depth + 1)
        cursor.expect(")")
        return Expression(token, _FUNCTIONS[token.text], (argument,))
    if token.kind not in ("name", "number"):
        raise token.error("a label or a number is missing.")
    return Expression(token)
