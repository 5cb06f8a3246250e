"""lavaan's model syntax (Rosseel, 2012). Each form has the meaning that lavaan 0.6.14 gives it, or is refused."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from analysis.errors import InputError, quote
from analysis.stats.sem.expressions import MOST_TOKENS, Expression, parse_expression
from analysis.stats.sem.tokens import Cursor, Token, statements

_LARGEST_VALUE = 1e9
_SMALLEST_VALUE = 1e-15

_SAME_LABEL = "To make parameters equal, give them the same label, as in y ~ a*x + a*z."
_BOUNDS = "bounds, lower() and upper(), are not supported. Fit the model without them."
_REFUSED_FUNCTIONS = {
    "equal": f"equal() is not supported. {_SAME_LABEL}",
    "c": "c() gives a value for each group, and groups are not supported. Use a product, as in y ~ x + x:condition.",
    "lower": _BOUNDS,
    "upper": _BOUNDS,
    "efa": "exploratory factors, efa(), are not supported. State which items measure each factor.",
    "prior": "prior() is not supported, since the fit is not Bayesian.",
    "rv": "random slopes, rv(), are not supported. Errors are clustered by person instead.",
}
_REFUSED_BLOCKS = {
    "level": "models with levels (level:) are not supported. Errors are clustered by person instead.",
    "group": "models for several groups (group:) are not supported. Use a product, as in y ~ x + x:condition.",
    "block": "blocks (block:) are not supported.",
    "class": "latent classes (class:) are not supported.",
}
_ARITHMETIC_MODIFIER = "arithmetic in a modifier is not supported. Write one number, as in y ~ -0.5*x."
_FIXED_INTERCEPT = "intercepts are always free, and cannot be fixed or labelled."
# R reads these as constants, so they are no labels in lavaan.
_R_CONSTANT = re.compile(r"TRUE|FALSE|NULL|Inf|NaN|NA_\w+_|\d+L|0[xX]\w+")
# These stand for another parameter in lavaan, as "y~x" and .p1. do.
_PARAMETER_NAME = re.compile(r".*~.*|\.p\d+\.")


@dataclass(frozen=True)
class Modifier:
    """What stands before the * of a term."""

    label: str = ""
    fixed: float | None = None
    freed: bool = False  # by NA*, where lavaan would fix the parameter
    start: float | None = None


@dataclass(frozen=True)
class Term:
    """One parameter as the user wrote it."""

    lhs: Token
    op: str
    rhs: Token
    modifier: Modifier = field(default_factory=Modifier)
    times: Token | None = None  # the second variable of a product, x:z


@dataclass(frozen=True)
class Definition:
    """name := expression"""

    name: Token
    text: str
    expression: Expression


@dataclass(frozen=True)
class Equality:
    """left == right"""

    left: Expression
    right: Expression


@dataclass(frozen=True)
class Syntax:
    terms: tuple[Term, ...]
    intercepts: tuple[Token, ...] = ()  # the variables of y ~ 1
    definitions: tuple[Definition, ...] = ()
    equalities: tuple[Equality, ...] = ()

    def with_terms(self, terms: Sequence[Term]) -> "Syntax":
        """The model with other terms, less the := effects and constraints that use a label which is now gone."""
        lost = {term.modifier.label for term in self.terms} - {term.modifier.label for term in terms}
        definitions = []
        for definition in self.definitions:
            if definition.expression.labels & lost:
                lost.add(definition.name.text)
            else:
                definitions.append(definition)
        equalities = [
            equality for equality in self.equalities if not (equality.left.labels | equality.right.labels) & lost
        ]
        return Syntax(tuple(terms), self.intercepts, tuple(definitions), tuple(equalities))


def parse(text: str, names: Iterable[str]) -> Syntax:
    """Read a model. `names` are the study's variables, which may hold spaces and signs."""
    terms: list[Term] = []
    definitions = []
    equalities = []
    for tokens in statements(text, names):
        cursor = Cursor(tokens)
        if not any(token.means(":=", "==") for token in tokens):
            terms += _formula(cursor)
        elif len(tokens) > MOST_TOKENS:
            raise tokens[MOST_TOKENS].error("the expression is too long. Split it over several := lines.")
        elif cursor.peek(1).means(":="):
            definitions.append(_definition(cursor, tokens))
        else:
            equalities.append(_equality(cursor))
        if cursor.peek().kind != "end":
            raise cursor.peek().error("a + or a new line is missing before this.")

    intercepts = [term.lhs for term in terms if term.rhs.kind == "number"]
    terms = [term for term in terms if term.rhs.kind != "number"]
    if not terms:
        raise InputError('The path model has no path. Write one, as in model = "satisfaction ~ trust".')
    return Syntax(tuple(terms), tuple(intercepts), tuple(definitions), tuple(equalities))


def _definition(cursor: Cursor, tokens: list[Token]) -> Definition:
    name = _name(cursor)
    cursor.expect(":=")
    text = "".join(token.text for token in tokens[2:-1])
    return Definition(name, text, parse_expression(cursor))


def _equality(cursor: Cursor) -> Equality:
    left = parse_expression(cursor)
    cursor.expect("==")
    return Equality(left, parse_expression(cursor))


def _name(cursor: Cursor) -> Token:
    if cursor.peek().kind != "name":
        raise cursor.peek().error("a variable's name is missing.")
    return cursor.take()


def _at_logarithm(cursor: Cursor) -> bool:
    is_call = cursor.peek().text == "log" and cursor.peek(1).means("(") and cursor.peek(2).kind == "name"
    return is_call and cursor.peek(3).means(")") and not cursor.peek(4).means("*")


def _variable(cursor: Cursor) -> Token:
    """Read x, or log(x). lavaan has no such form, so it takes a column with that logarithm."""
    if not _at_logarithm(cursor):
        return _name(cursor)
    function, _, argument, _ = (cursor.take() for _ in range(4))
    return replace(function, text=f"log({argument.text})")


def _formula(cursor: Cursor) -> list[Term]:
    """Read a statement such as y1 + y2 ~ a*x + z. Each name on the left gets each term on the right."""
    left = [_left_name(cursor)]
    while cursor.accept("+"):
        left.append(_left_name(cursor))
    if not cursor.peek().means("~", "~~", "=~"):
        raise cursor.peek().error(
            "an operator is missing: ~ (is predicted by), ~~ (covaries with) or =~ (is measured by)."
        )
    op = cursor.take().text
    cursor.accept("+")  # lavaan allows y ~ + x
    right = [_term(cursor, left[0], op)]
    while cursor.accept("+"):
        right.append(_term(cursor, left[0], op))
    return [replace(term, lhs=lhs) for lhs in left for term in right]


def _left_name(cursor: Cursor) -> Token:
    token = cursor.peek()
    following = cursor.peek(4 if _at_logarithm(cursor) else 1)
    if following.means(":"):
        product = "a product cannot stand on the left. Put it on the right, as in x ~~ x:z."
        raise token.error(_REFUSED_BLOCKS.get(token.text.lower(), product))
    if following.means("(", "*"):
        misplaced = "a modifier cannot stand on the left. Put it on the right, as in y ~ a*x."
        raise token.error(_REFUSED_FUNCTIONS.get(token.text, misplaced))
    return _variable(cursor)


def _term(cursor: Cursor, lhs: Token, op: str) -> Term:
    modifier = Modifier()
    if _at_modifier(cursor):
        modifier = _modifier(cursor)
        if cursor.peek().means("/", "^", "-"):
            raise cursor.peek().error(_ARITHMETIC_MODIFIER)
        cursor.expect("*")
    if _at_modifier(cursor):
        # lavaan 0.6.14 drops all but the label, and later versions do not.
        raise cursor.peek().error("a term takes one modifier. To give it two, repeat it, as in f =~ NA*x + a*x.")

    if cursor.peek().kind == "number":
        return _intercept(cursor.take(), lhs, op, modifier)
    rhs = _variable(cursor)
    if not cursor.accept(":"):
        return Term(lhs, op, rhs, modifier)
    times = _variable(cursor)
    if cursor.peek().means(":"):
        raise cursor.peek().error("three-way products are not supported. Add the product to the data as a feature.")
    return Term(lhs, op, rhs, modifier, times)


def _intercept(number: Token, lhs: Token, op: str, modifier: Modifier) -> Term:
    if op == "=~":
        raise number.error("phantom variables (f =~ 0) are not supported. Name the variables that measure it.")
    if op == "~~":
        raise number.error("a variable's name is missing. Fix a variance as in x ~~ 1*x.")
    if float(number.text) != 1 or modifier.label or modifier.fixed is not None:
        raise number.error(_FIXED_INTERCEPT)
    return Term(lhs, op, number)


def _at_modifier(cursor: Cursor) -> bool:
    token = cursor.peek()
    following = cursor.peek(1)
    if token.kind == "name":
        return following.means("*", "(") and not _at_logarithm(cursor)
    if token.kind == "number":
        return following.means("*", "/", "^")
    return token.means("-", "(")


def _modifier(cursor: Cursor) -> Modifier:
    if cursor.peek().kind != "name":
        return Modifier(fixed=_number(cursor))
    token = cursor.take()
    if not cursor.accept("("):
        return Modifier(freed=True) if token.text == "NA" else Modifier(label=_label(token))

    if token.text == "start":
        modifier = Modifier(start=_number(cursor))
    elif token.text == "label":
        modifier = Modifier(label=_label(_name(cursor)))
    else:
        unknown = f"{token.text}() is not supported. A modifier is a number, a label, NA, start() or label()."
        raise token.error(_REFUSED_FUNCTIONS.get(token.text, unknown))
    if cursor.peek().means(","):
        raise cursor.peek().error(f"{token.text}() takes one value, since groups are not supported.")
    cursor.expect(")")
    return modifier


def _label(token: Token) -> str:
    if _R_CONSTANT.fullmatch(token.text):
        raise token.error(f"{quote(token.text)} is a constant in R, so it cannot be a label. Choose another.")
    if _PARAMETER_NAME.fullmatch(token.text):
        raise token.error(f"a label cannot name another parameter, as equal() does. {_SAME_LABEL}")
    return token.text


def _number(cursor: Cursor) -> float:
    """Read 0.5, -0.5 or (-0.5)."""
    bracketed = cursor.accept("(")
    sign = -1 if cursor.accept("-") else 1
    token = cursor.take()
    if token.kind != "number":
        raise token.error("a number is missing, as in y ~ -1*x. Join predictors with +.")
    if float(token.text) > _LARGEST_VALUE:
        raise token.error("this value is too large to fit a model with. Rescale the variable.")
    if 0 < float(token.text) < _SMALLEST_VALUE:
        raise token.error("this value is too small to fit a model with. Write 0, or rescale the variable.")
    if bracketed:
        if cursor.peek().means("+", "-", "*", "/", "^"):
            raise cursor.peek().error(_ARITHMETIC_MODIFIER)
        cursor.expect(")")
    return sign * float(token.text)
