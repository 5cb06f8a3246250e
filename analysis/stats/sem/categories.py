"""The condition, its factors and the categorical features in a path model: which categories get a dummy.

A factor here is one of the design's. The factors that a model measures are called latent variables.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import count, quote
from analysis.stats.estimators.groups import FEWEST_PEOPLE, people_per_level
from analysis.study.model import Rows, Study, Variable
from analysis.study.model.design import Factor
from analysis.study.model.levels import JOINER

CONDITION = "condition"  # no measure or feature may have this name
_HIDDEN = "rare category"


@dataclass(frozen=True, eq=False)
class Categorical:
    """A categorical variable, with the categories that a model may use.

    A feature's category is kept if at least five people hold it. Otherwise its test would rest on too
    few, and its name could identify them, so their value counts as missing. A condition is no secret,
    and ignoring a small one would confound the other paths. So it is kept as long as it has answers,
    and so is a factor's level.
    """

    variable: Variable
    kept: tuple[int, ...]  # indexes into its levels; the first is the reference
    factor: Factor | None = None  # unless it is a feature; the condition is a factor with a level for each cell

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def is_design(self) -> bool:
        return self.factor is not None

    def codes(self, study: Study, rows: Rows) -> np.ndarray:
        """Each row's level, or NaN if that is unknown or not kept."""
        if self.factor is None:
            codes = study.values_at(rows, self.variable)
        else:
            codes = np.where(rows.condition < 0, np.nan, np.array(self.factor.level_of_condition)[rows.condition])
        return np.where(np.isin(codes, self.kept), codes, np.nan)

    def conditions_at(self, levels: Collection[int]) -> list[int]:
        """The conditions that have one of these levels of a factor."""
        assert self.factor is not None
        return [condition for condition, level in enumerate(self.factor.level_of_condition) if level in levels]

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
        if not self.is_design:
            return replace(self, kept=common)
        rare = tuple(level for level in self.kept if holders[level] < FEWEST_PEOPLE)
        return replace(self, kept=common + rare)

    def hide_rare(self, text: str) -> str:
        """The model's text without the name of any category that was dropped."""
        if self.is_design or f"{self.name}[" not in text:
            return text
        for level in range(len(self.variable.levels)):
            if level not in self.kept:
                text = text.replace(self.dummy_name(level), self.hidden_name)
        return text


def from_factor(study: Study, factor: Factor) -> Categorical:
    codes = np.array(factor.level_of_condition, float)[study.condition]
    return Categorical(Variable(factor.name, codes, levels=factor.levels), tuple(range(len(factor.levels))), factor)


def whole_condition(study: Study) -> Factor:
    """The factor that has a level for each condition. If one of several factors has its name, it takes all theirs."""
    names = [factor.name for factor in study.factors]
    name = JOINER.join(names) if CONDITION in names else CONDITION
    within = any(factor.within for factor in study.factors)
    return Factor(name, study.conditions, tuple(range(len(study.conditions))), within)


def groups_as_factor(study: Study) -> Factor | None:
    """The factor whose levels are the study's groups between people, if it has any."""
    if not study.groups_between_people:
        return None
    name = JOINER.join(factor.name for factor in study.factors if not factor.within)
    return Factor(name, study.groups_between_people, tuple(study.group_of_condition.tolist()), within=False)


def model_rows(study: Study, variables: Sequence[Variable]) -> Rows:
    """The study's rows of these variables.

    In a mixed design a person has no one condition, but they do have one group of the factors that vary
    between people. So where the rows are people, each gets the first condition of that group.
    """
    rows = study.rows(variables)
    if not rows.per_person or not study.groups_between_people:
        return rows
    _, first_condition = np.unique(study.group_of_condition, return_index=True)
    group = study.group_of_person[rows.source]
    return replace(rows, condition=np.where(group < 0, -1, first_condition[group]))


def find_categoricals(study: Study) -> dict[str, Categorical]:
    """The condition and its factors with all their levels, and each feature with those that five people hold."""
    factors = [whole_condition(study)]
    if len(study.factors) > 1:  # a single factor is the condition
        factors += study.factors
    categoricals = {factor.name: from_factor(study, factor) for factor in factors}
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
