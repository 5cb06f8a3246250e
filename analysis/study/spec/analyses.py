"""The sections that direct the analyses."""

from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from analysis.study.spec.base import Name, Names, Section


class Paths(Section):
    model: str | None = None
    missing: Literal["fiml", "listwise"] = "fiml"
    ordered: bool | Names = False


class Impact(Section):
    targets: Names = ()


class Contrasts(Section):
    covariates: Names | None = None  # unlike an empty list, None leaves the adjustment for position on
    groups: dict[Name, Names] = {}
    margin: Annotated[FiniteFloat, Field(gt=0)] | None = None
    moderators: Names = ()


class Hypothesis(Section):
    measure: Name | None = None
    higher: Names = ()
    lower: Names = ()
    effect: Name | None = None
    path: Name | None = None
    sign: Literal["positive", "negative"] | None = None  # of a path

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = {key for key in ("measure", "higher", "lower", "effect", "path", "sign") if getattr(self, key)}
        if given not in ({"measure", "higher", "lower"}, {"measure", "effect"}, {"path"}, {"path", "sign"}):
            raise ValueError("give either measure, higher and lower, or measure and effect, or path.")
        return self


class Participants(Section):
    variables: Names = Field(min_length=1)
