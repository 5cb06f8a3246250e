"""Tie a model's names to a study's variables. Conditions and categories become dummies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from analysis.errors import nearest, quote
from analysis.stats.sem.syntax import Syntax, Term, parse
from analysis.stats.sem.tokens import Token
from analysis.study.model import Study, Variable

MOST_LEVELS = 20


def dummies(variable: Variable) -> list[Variable]:
    gaps = np.where(np.isnan(variable.values), np.nan, 0)
    return [
        Variable(f"{variable.name}[{level}]", (variable.values == code) + gaps, variable.per_person)
        for code, level in enumerate(variable.levels)
    ]


def _factors(study: Study) -> dict[str, Variable]:
    condition = Variable("condition", study.condition.astype(float), levels=study.conditions)
    aliases = ["condition", *study.settings.responses.condition[:1]]
    return {**dict.fromkeys(aliases, condition), **{n: v for n, v in study.features.items() if v.levels}}


def _names_people(study: Study, factor: Variable) -> bool:
    """Whether printing a feature's categories could identify people."""
    used = len(np.unique(factor.values[~np.isnan(factor.values)]))
    return factor.name != "condition" and used > min(MOST_LEVELS, len(study.participants) / 3)


def bind(text: str, study: Study) -> tuple[Syntax, dict[str, Variable]]:
    """The model with its categories spelled out, and its observed variables."""
    factors = _factors(study)
    levels = {d.name: d for f in factors.values() if not _names_people(study, f) for d in dummies(f)}
    levels |= {name: replace(levels[f"condition[{name}]"], name=name) for name in study.conditions}
    syntax = parse(text, [*study.variables, *factors, *levels])
    latent = {term.lhs.text for term in syntax.terms if term.op == "=~"}
    observed: dict[str, Variable] = {}

    def look_up(token: Token, term: Term) -> list[Variable]:
        name = token.text
        if name in factors and name not in study.measures:
            if term.op != "~" or token is term.lhs:
                raise token.error(f"{quote(name)} is categorical, so it can only be a predictor.")
            if _names_people(study, factors[name]):
                raise token.error(f"{quote(name)} has too many categories for a path model. Group them first.")
            return [dummy for dummy in dummies(factors[name]) if np.nansum(dummy.values)][1:]
        if name not in study.variables and name not in levels:
            hint = nearest(name, [*study.variables, *latent, *factors, *study.conditions])
            raise token.error(f"the study has no variable {quote(name)}. {hint}")
        return [study.variable(name) if name in study.variables else levels[name]]

    def expand(term: Term) -> Iterator[Term]:
        for token in (term.rhs, term.times) if term.times else ():
            if token.text in latent:
                raise token.error("an interaction takes observed variables only.")
        outcome = None if term.lhs.text in latent else look_up(term.lhs, term)[0]
        if outcome:
            observed[outcome.name] = outcome
        if term.rhs.text in latent:
            yield term
            return
        found = look_up(term.rhs, term)
        if term.times:
            found = [_product(study, a, b) for a in found for b in look_up(term.times, term)]
        if len(found) > 1 and term.label:
            raise term.rhs.error(
                f"one label cannot serve {len(found)} dummies. Name each, as in {term.label}*{found[0].name}."
            )
        if not found:
            raise term.rhs.error(f"{quote(term.rhs.text)} has one category only, so it predicts nothing. Remove it.")
        for variable in found:
            if term.op == "~" and outcome and outcome is not variable and outcome.shares_item(variable):
                raise term.rhs.error(
                    f"{quote(outcome.name)} and {quote(variable.name)} share an item, so one cannot predict the other."
                )
            observed[variable.name] = variable
            yield replace(term, rhs=replace(term.rhs, text=variable.name), times=None)

    terms = tuple(expanded for term in syntax.terms for expanded in expand(term))
    return replace(syntax, terms=terms), observed


def _product(study: Study, a: Variable, b: Variable) -> Variable:
    if a.per_person and b.per_person:
        return Variable(f"{a.name}:{b.name}", a.values * b.values, per_person=True)
    return Variable(f"{a.name}:{b.name}", study.per_rating(a) * study.per_rating(b))
