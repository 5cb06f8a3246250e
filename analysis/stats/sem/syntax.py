"""lavaan's model syntax: ~, ~~, =~, modifiers, := and ==."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from analysis.errors import InputError
from analysis.stats.sem.expressions import LONGEST, Expression, parse_expression
from analysis.stats.sem.tokens import Cursor, Token, statements


@dataclass(frozen=True)
class Term:
    lhs: Token
    op: str
    rhs: Token
    label: str = ""
    fixed: float | None = None
    freed: bool = False  # by NA*, where lavaan would fix it
    times: Token | None = None  # the second variable of an interaction, x:z


@dataclass(frozen=True)
class Definition:
    name: Token
    text: str
    expression: Expression


@dataclass(frozen=True)
class Syntax:
    terms: tuple[Term, ...]
    definitions: tuple[Definition, ...]
    equalities: tuple[tuple[Expression, Expression], ...]


def parse(text: str, names: Iterable[str]) -> Syntax:
    """`names` are the study's variables, which may hold spaces and signs."""
    terms, definitions, equalities = list[Term](), [], []
    for tokens in statements(text, names):
        cursor = Cursor(tokens)
        arithmetic = any(token.means(":=", "==") for token in tokens)
        if arithmetic and len(tokens) > LONGEST:
            raise tokens[LONGEST].error("the expression is too long. Split it over several := lines.")
        if not arithmetic:
            terms += _terms(cursor)
        elif cursor.peek(1).means(":="):
            name = _name(cursor)
            cursor.take()
            definitions.append(Definition(name, "".join(t.text for t in tokens[2:-1]), parse_expression(cursor)))
        else:
            left = parse_expression(cursor)
            cursor.expect("==")
            equalities.append((left, parse_expression(cursor)))
        if cursor.peek().kind != "end":
            raise cursor.peek().error("a + or a new line is missing before this.")
    if not terms:
        raise InputError('The path model has no path. Write one, as in model = "satisfaction ~ trust".')
    return Syntax(tuple(terms), tuple(definitions), tuple(equalities))


def _name(cursor: Cursor) -> Token:
    if cursor.peek().kind != "name":
        raise cursor.peek().error("a variable's name is missing.")
    return cursor.take()


def _terms(cursor: Cursor) -> Iterator[Term]:
    outcomes = [_name(cursor)]
    while cursor.accept("+"):
        outcomes.append(_name(cursor))
    if not (op := cursor.accept("~", "~~", "=~")):
        raise cursor.peek().error(
            "an operator is missing: ~ (is predicted by), ~~ (covaries with) or =~ (is measured by)."
        )
    while True:
        term = _modifiers(cursor, Term(outcomes[0], op.text, op))
        if op.text == "~" and cursor.peek().kind == "number" and cursor.peek().text == "1":
            if term.label or term.fixed is not None:
                raise cursor.peek().error("intercepts are always free, and cannot be fixed or labelled.")
            cursor.take()
        else:
            term = replace(term, rhs=_name(cursor))
            if op.text == "~" and cursor.accept(":"):
                term = replace(term, times=_name(cursor))
            yield from (replace(term, lhs=outcome) for outcome in outcomes)
        if not cursor.accept("+"):
            return


def _modifiers(cursor: Cursor, term: Term) -> Term:
    while True:
        token = cursor.peek()
        if token.kind == "name" and token.text in ("start", "label") and cursor.peek(1).means("("):
            cursor.take(), cursor.take()
            if token.text == "label":
                term = replace(term, label=_name(cursor).text)
            else:
                _number(cursor)  # starting values are found from the data
            cursor.expect(")")
        elif token.kind == "name" and cursor.peek(1).means("*"):
            term = replace(term, freed=True) if cursor.take().text == "NA" else replace(term, label=token.text)
        elif token.means("-", "(") or (token.kind == "number" and cursor.peek(1).means("*")):
            term = replace(term, fixed=_number(cursor))
        else:
            return term
        cursor.expect("*")


def _number(cursor: Cursor) -> float:
    opened, sign = cursor.accept("("), -1 if cursor.accept("-") else 1
    if (token := cursor.take()).kind != "number":
        raise token.error("a number is missing, as in y ~ -1*x. Join predictors with +.")
    if float(token.text) > 1e9:
        raise token.error("this value is too large to fit a model with. Rescale the variable.")
    if opened:
        cursor.expect(")")
    return sign * float(token.text)
