"""The condition and the categorical features in a path model: which categories get a dummy, and which are hidden."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import count, quote
from analysis.stats.estimators.groups import FEWEST_PEOPLE, people_per_level
from analysis.study.model import Study, Variable

CONDITION = "condition"  # no measure or feature may have this name
_HIDDEN = "rare category"


@dataclass(frozen=True, eq=False)
class Categorical:
    """A categorical variable, with the categories that a model may use.

    A feature's category is kept if at least five people hold it. Otherwise its test would rest on too
    few, and its name could identify them, so their value counts as missing. A condition is no secret,
    and ignoring a small one would confound the other paths. So it is kept as long as it has answers.
    """

    variable: Variable
    kept: tuple[int, ...]  # indexes into its levels; the first is the reference

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def is_condition(self) -> bool:
        return self.name == CONDITION

    @property
    def hidden_name(self) -> str:
        """What the model's text shows in place of a rare category's dummy."""
        return f"{self.name}[{_HIDDEN}]"

    def dummy_name(self, level: int) -> str:
        return f"{self.name}[{self.variable.levels[level]}]"

    def holders(self, codes: np.ndarray, person: np.ndarray) -> np.ndarray:
        """For each level, the number of people who have it in these rows."""
        known = ~np.isnan(codes)
        holders = np.zeros(len(self.variable.levels), int)
        if known.any():
            counted = people_per_level(codes[known].astype(np.intp), person[known])
            holders[: len(counted)] = counted
        return holders

    def without_rare(self, holders: np.ndarray) -> "Categorical":
        """Drop a feature's rare categories. Rare conditions move to the end, so that none is the reference."""
        common = tuple(level for level in self.kept if holders[level] >= FEWEST_PEOPLE)
        if not self.is_condition:
            return replace(self, kept=common)
        rare = tuple(level for level in self.kept if holders[level] < FEWEST_PEOPLE)
        return replace(self, kept=common + rare)

    def hide_rare(self, text: str) -> str:
        """The model's text without the name of any category that was dropped."""
        if self.is_condition or f"{self.name}[" not in text:
            return text
        for level in range(len(self.variable.levels)):
            if level not in self.kept:
                text = text.replace(self.dummy_name(level), self.hidden_name)
        return text


def find_categoricals(study: Study) -> dict[str, Categorical]:
    """The condition with all its levels, and each categorical feature with those that five people hold."""
    condition = Variable(CONDITION, study.condition.astype(float), levels=study.conditions)
    categoricals = {CONDITION: Categorical(condition, tuple(range(len(study.conditions))))}
    for name, feature in study.features.items():
        if feature.levels:
            whole = Categorical(feature, tuple(range(len(feature.levels))))
            categoricals[name] = whole.without_rare(whole.holders(study.per_rating(feature), study.person))
    return categoricals


def note_on_rare(study: Study, feature: Categorical) -> str | None:
    """Count the categories that were dropped and their holders, without naming either."""
    codes = study.per_rating(feature.variable)
    rare = ~np.isnan(codes) & ~np.isin(codes, feature.kept)
    if not rare.any():
        return None
    categories = count(len(np.unique(codes[rare])), "category", "categories")
    people = count(len(np.unique(study.person[rare])), "person", "people")
    if len(feature.kept) < 2:
        result = f"That leaves nothing to compare, so the model was fitted without {quote(feature.name)}."
    else:
        result = f"For those people, {quote(feature.name)} counts as missing."
    return (
        "A category is neither tested nor named if fewer than five of the people in the model hold it. "
        f"That applies to {categories} of {quote(feature.name)}, held by {people} in all. {result}"
    )
