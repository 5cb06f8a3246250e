"""Whether a test is that of a declared hypothesis. Such a test is not exploratory as well."""

from collections.abc import Iterator

from analysis.study import spec
from analysis.study.model import Study


def _about(study: Study, measure: str) -> Iterator[spec.Hypothesis]:
    return (hypothesis for hypothesis in study.settings.hypotheses.values() if hypothesis.measure == measure)


def _parts(text: str, separator: str) -> list[str]:
    return [part.strip() for part in text.split(separator)]


def _two_sides(hypothesis: spec.Hypothesis) -> set[str]:
    """What a directed hypothesis compares, if each side has one name."""
    single = len(hypothesis.higher) == len(hypothesis.lower) == 1
    return {*hypothesis.higher, *hypothesis.lower} if single else set()


def declares_term(study: Study, measure: str, term: str) -> bool:
    """By name, or for a factor with two levels also as the difference between them."""
    levels = next((set(factor.levels) for factor in study.factors if factor.name == term), None)
    only_factor = {"condition": study.factors[0].name} if len(study.factors) == 1 else {}
    for hypothesis in _about(study, measure):
        if hypothesis.effect:
            named = {only_factor.get(part, part) for part in _parts(hypothesis.effect, ":")}
            if named == set(_parts(term, ":")):
                return True
        elif levels in ({_parts(side, "=")[-1] for side in _two_sides(hypothesis)}, _two_sides(hypothesis)):
            return True
    return False


def declares_pair(study: Study, measure: str, a: str, b: str) -> bool:
    """Of two conditions, or of two options of a choice."""
    if len(study.factors) == 1 and {a, b} == set(study.conditions):
        return declares_term(study, measure, study.factors[0].name)
    return any(_two_sides(hypothesis) == {a, b} for hypothesis in _about(study, measure))
