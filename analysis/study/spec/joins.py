"""The sections that add other files and columns to the responses."""

import datetime as dt
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from analysis.study.spec.base import (
    Codes,
    File,
    FileOptions,
    Key,
    Name,
    Names,
    Section,
    as_renaming,
)


class Merge(File):
    key: Key | None = None
    columns: Annotated[dict[Name, Name], BeforeValidator(as_renaming)] = {}  # new name: theirs


class Features(FileOptions):
    file: str | None = None
    key: Key | None = None
    columns: Names = ()
    categorical: Names = ()
    missing: Codes | None = None  # by default, columns of the responses take the codes of [responses]


class Aggregate(Section):
    how: Literal["count", "mean", "sum", "distinct"]
    of: Name | None = None

    @classmethod
    def _expand(cls, given: Any) -> Any:
        if isinstance(given, dict) and len(given) == 1:
            return dict(zip(("how", "of"), *given.items(), strict=True))
        return {"how": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _has_column(self) -> Self:
        if self.how != "count" and not self.of:
            raise ValueError(f'name the column, as in {{ {self.how} = "seconds" }}.')
        return self


class Log(File):
    key: Key
    features: dict[Name, Aggregate] = Field(min_length=1)
    missing: Codes = ()


class ActivityFile(File):
    """A column that is not named is found by its usual names."""

    user: Name | None = None
    item: Name | None = None
    rating: Name | None = None
    time: Name | None = None
    genres: Name | None = None


class Activity(Section):
    ratings: ActivityFile | None = None
    logins: ActivityFile | None = None
    wishlist: ActivityFile | None = None
    genres: ActivityFile | None = None
    until: dt.date | None = None


class Lists(File):
    ratings: ActivityFile
    genome: str | None = None
    top: Annotated[int, Field(gt=0)] | None = None
    perceived: dict[Literal["novelty", "diversity", "serendipity"], Name] = {}


class Themes(Section):
    text: Names = Field(min_length=1)
    codes: File | None = None
