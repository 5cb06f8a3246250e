"""The sections that leave out rows, trials or people."""

from typing import Any, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from analysis.study.spec.base import Name, Names, Positive, Section


class Bounds(Section):
    min: FiniteFloat | None = None
    max: FiniteFloat | None = None

    @property
    def has_bounds(self) -> bool:
        return self.min is not None or self.max is not None


class Range(Bounds):
    one_of: Names = ()

    @classmethod
    def _expand(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"one_of": given}


class Filter(Range):
    none_of: Names = ()


class Outliers(Bounds):
    of: Name
    sds: Positive | None = None
    mads: Positive | None = None
    iqrs: Positive | None = None
    within: Literal["study", "person"] = "study"
    drop: Literal["trials", "people"] = "trials"

    @property
    def has_spread(self) -> bool:
        return bool(self.sds or self.mads or self.iqrs)

    @classmethod
    def _expand(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("within") == "condition":
            raise ValueError(
                "trimming each condition around its own centre makes equal conditions look different. "
                'Use within = "study" or within = "person".'
            )
        return given

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        spreads = bool(self.sds) + bool(self.mads) + bool(self.iqrs)
        if spreads > 1 or not (spreads or self.has_bounds):
            raise ValueError("give min or max, or one of sds, mads and iqrs, as in mads = 3.")
        if self.within == "person" and (self.drop == "people" or not spreads):
            raise ValueError('within = "person" judges trials by sds, mads or iqrs. Remove it.')
        return self


class Exclude(Section):
    repeat_submissions: Literal["keep-first", "keep-last"] | None = None
    unfinished: bool | dict[Name, Names] = False
    attention: dict[Name, Names] = {}
    min_seconds: FiniteFloat | None = None
    duration: Names = Field(default=(), max_length=2)
    straight_lining: bool = False
