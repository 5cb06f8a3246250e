"""A whole study file."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from analysis.study.spec.analyses import Contrasts, Hypothesis, Impact, Participants, Paths
from analysis.study.spec.answers import Assignment, Choice, Derived, Measure, Preference, Responses
from analysis.study.spec.base import Name, Recoding, Section, as_list
from analysis.study.spec.joins import Activity, Features, Lists, Log, Merge, Themes
from analysis.study.spec.rules import Exclude, Filter, Outliers, Range


class Settings(Section):
    title: Name | None = None
    simulated: bool = False
    note: Name | None = None
    goal: Annotated[Literal[False] | Name | None, Field(union_mode="left_to_right")] = None  # False: there is none
    responses: Responses
    assignment: Assignment | None = None
    merge: Annotated[tuple[Merge, ...], BeforeValidator(as_list)] = ()
    recode: dict[Name, Recoding] = {}
    derive: dict[Name, Derived] = {}
    filter: dict[Name, Filter] = {}
    measures: dict[Name, Measure] = {}
    choices: dict[Name, Choice] = {}
    hypotheses: dict[Name, Hypothesis] = {}
    participants: Participants | None = None
    preferences: dict[Name, Preference] = {}
    features: Annotated[tuple[Features, ...], BeforeValidator(as_list)] = ()
    logs: Annotated[tuple[Log, ...], BeforeValidator(as_list)] = ()
    activity: Activity | None = None
    lists: Lists | None = None
    exclude: Exclude = Field(default_factory=Exclude)
    subgroup: dict[Name, Range] = {}
    outliers: Annotated[tuple[Outliers, ...], BeforeValidator(as_list)] = ()
    contrasts: Contrasts = Field(default_factory=Contrasts)
    paths: Paths = Field(default_factory=Paths)
    impact: Impact = Field(default_factory=Impact)
    themes: Themes | None = None

    @model_validator(mode="after")
    def _has_outcomes(self) -> Self:
        if not self.measures and not self.choices:
            raise ValueError("[measures] is required. Add it; `recstudy init RESPONSES` drafts a study file.")
        return self
