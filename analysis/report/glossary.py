"""How a study's measures are spoken of, so that each sentence fits its measure's kind, unit and direction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from analysis.figures.measures import label
from analysis.report.wording import decimals, fixed, name, names, number
from analysis.study.model import Study, Variable
from analysis.study.model.design import Factor


@dataclass(frozen=True)
class Glossary:
    measures: Mapping[str, Variable]
    factors: tuple[Factor, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)  # of the variables whose names are recstudy's own

    def label(self, variable: str) -> str:
        """A variable's name, as the figures have it."""
        return self.labels.get(variable) or label(variable, self.measures)

    @property
    def note_on_reversed(self) -> str:
        """A sentence on the reversed measures whose label does not say so. It may be empty."""
        unmarked = [name for name, own in self.measures.items() if own.reversed and self.label(name) == name]
        if not unmarked:
            return ""
        return f"For {names(unmarked)}, the scoring is reversed: a low answer in the survey gives a high score."

    def name(self, variable: str) -> str:
        """A variable's name inside a sentence."""
        return self.labels.get(variable) or name(self.label(variable))

    def names(self, variables: list[str], link: str = "and") -> str:
        return names(map(self.label, variables), link=link)

    def side(self, labels: Sequence[str]) -> str:
        """One side of a hypothesis."""
        return f"the mean of {self.levels(labels)}" if len(labels) > 1 else self.levels(labels)

    def levels(self, labels: Iterable[str]) -> str:
        """Conditions or levels inside a sentence. Among several factors, a bare "high" would not say of what."""
        named = []
        for level in labels:
            owners = [factor.name for factor in self.factors if level in factor.levels]
            needs_factor = len(self.factors) > 1 and len(owners) == 1
            named.append(f"{owners[0]} = {level}" if needs_factor else level)
        return names(named)

    def kind(self, measure: str) -> str:
        """A time or an amount that was declared with a scale is not spoken of as a rating."""
        own = self.measures[measure]
        return "number" if own.scale and own.scale.too_wide_to_rate else own.kind

    def on(self, measure: str) -> str:
        """The words that open a sentence about one measure."""
        if self.measures[measure].better == "lower":
            return f"On {self.name(measure)} (lower is better)"
        return f"On {self.name(measure)}"

    def exceeded(self, measure: str, higher: str, lower: str, plural: bool = False) -> str:
        """That some conditions lie above others, as in "A took longer than B"."""
        verbs = {
            "rating": "were rated above" if plural else "was rated above",
            "number": "were higher than" if plural else "was higher than",
            "binary": "had a higher rate than",
            "count": "had higher counts than",
            "duration": "took longer than",
        }
        return f"{higher} {verbs[self.kind(measure)]} {lower}"

    def unit(self, measure: str) -> str:
        """The unit of a difference on a measure's own scale. It may be empty."""
        return self.measures[measure].unit or ("points" if self.kind(measure) == "rating" else "")

    def amount(self, measure: str, value: float, digits: int | None = None) -> str:
        """A difference on a measure's own scale, as in "0.35 points" or "42.00 s"."""
        if self.measures[measure].kind == "binary":
            return f"{number(100 * value, 1)} percentage points"
        return f"{fixed(value, digits or decimals(abs(value)))} {self.unit(measure)}".rstrip()


def glossary(study: Study) -> Glossary:
    return Glossary(study.measures, tuple(study.factors), study.labels)
