"""What all sections of a study file share: their types, and the check for unknown keys."""

import json
import re
from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, model_validator

from analysis.errors import nearest, quote
from analysis.readers.table import fold, tidy


def literal(text: str) -> str:
    """Tidy text as a study file spells it, for remedies that people paste."""
    return text if re.fullmatch("0|-?[1-9][0-9]{0,14}", text) else json.dumps(text, ensure_ascii=False)


def _as_text(value: Any) -> Any:
    """People write a column called 3, or the answer 3, with or without quotes."""
    if isinstance(value, bool | int | float):
        return str(value).removesuffix(".0")
    return tidy(value) if isinstance(value, str) else value


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def distinct(names: Any) -> Any:
    occurrences = Counter(map(fold, names or ()))
    twice = [name for name, times in occurrences.items() if times > 1]
    if twice:
        raise ValueError(f"{quote(twice[0])} is listed twice, and letter case does not count. Remove one.")
    return names


def as_renaming(value: Any) -> Any:
    """Columns that keep their names may be listed."""
    return value if isinstance(value, dict) else {str(_as_text(name)): name for name in as_list(value)}


Name = Annotated[str, BeforeValidator(_as_text), Field(min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(as_list)]
Text = Annotated[str, BeforeValidator(_as_text)]
Codes = Annotated[tuple[Text, ...], BeforeValidator(as_list)]
Recoding = Annotated[dict[Text, Text], AfterValidator(distinct)]
Positive = Annotated[FiniteFloat, Field(gt=0)]
Key = Name | dict[Name, Name]

Kind = Literal["rating", "binary", "count", "duration", "number"]
Better = Literal["higher", "lower", "neither"]

UNDECIDED = "DECIDE"  # stands in a drafted study file where the responses did not settle a choice


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        given = cls._expand(given)
        for key, value in given.items() if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"the key {quote(key)} is unknown. {nearest(str(key), cls.model_fields)}")
            if isinstance(value, str) and value == UNDECIDED:
                raise ValueError(f"{key} is still to be decided. Follow the comment above it.")
        return given

    @classmethod
    def _expand(cls, given: Any) -> Any:
        """The full form of a section's shorthand."""
        return given


class FileOptions(Section):
    sheet: Name | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None

    @property
    def options(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in FileOptions.model_fields}


class File(FileOptions):
    file: str

    @classmethod
    def _expand(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str) else given
