"""The study file's keys. docs/study-file.md describes each."""

import datetime as dt
import json
import re
from collections import Counter
from typing import Annotated, Any, Literal, Self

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


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(names: Any) -> Any:
    if twice := [name for name, n in Counter(map(fold, names or ())).items() if n > 1]:
        raise ValueError(f"{quote(twice[0])} is listed twice, and letter case does not count. Remove one.")
    return names


def _as_renaming(value: Any) -> Any:
    """Columns that keep their names may be listed."""
    return value if isinstance(value, dict) else {str(_as_text(name)): name for name in _as_list(value)}


Name = Annotated[str, BeforeValidator(_as_text), Field(min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list)]
Text = Annotated[str, BeforeValidator(_as_text)]
Codes = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]
Recoding = Annotated[dict[Name, Text], AfterValidator(_distinct)]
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


class Coding(Section):
    """How answers become numbers. A measure or preference may override that of [responses]."""

    scale: tuple[FiniteFloat, FiniteFloat] | None = None
    missing: Codes | None = None
    labels: Annotated[dict[Name, FiniteFloat] | tuple[Name, ...] | None, AfterValidator(_distinct)] = None

    @model_validator(mode="after")
    def _ordered_scale(self) -> Self:
        if self.scale and not 0 < self.scale[1] - self.scale[0] <= 10_000:
            raise ValueError("write the scale as [lowest, highest], at most 10,000 apart, as in [1, 5].")
        return self


class Responses(FileOptions, Coding):
    file: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = ()
    participant: Name | None = None
    condition: Names = ()
    position: Name | None = None
    stimulus: Annotated[Literal[False] | Name | None, Field(union_mode="left_to_right")] = None  # False: there is none
    conditions: Annotated[Names, AfterValidator(_distinct)] = ()
    levels: dict[Name, Annotated[Names, AfterValidator(_distinct)]] = {}
    keep_previews: bool = False

    @property
    def about(self) -> tuple[str, ...]:
        """The columns that say what a rating was about."""
        return (*self.condition, self.stimulus) if self.stimulus else self.condition


class Assignment(File):
    participant: Name = "participant"
    position: Name = "position"
    condition: Name = "condition"


class Reading(Coding):
    """How a measure, or a derived column, reads its columns."""

    kind: Kind = "rating"

    @model_validator(mode="after")
    def _scale_fits_kind(self) -> Self:
        if self.kind == "binary" and self.scale not in (None, (0, 1)):
            raise ValueError("what is binary takes no scale. Name the answers for 0 and 1, as in labels = [2, 1].")
        if self.kind in ("count", "duration") and self.scale and self.scale[0] < 0:
            raise ValueError(f'a {self.kind} cannot be negative. Correct the scale, or use kind = "number".')
        return self


class Measure(Reading):
    items: Names = ()
    by_condition: Annotated[dict[Name, Names], AfterValidator(_distinct)] = {}
    reverse: bool | Names = False
    unit: Name | None = None
    better: Better = "higher"
    once: bool | None = None  # whether it was asked once per person; by default the answers tell

    @classmethod
    def _expand(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"items": given}

    @model_validator(mode="after")
    def _has_columns(self) -> Self:
        if bool(self.items) == bool(self.by_condition):
            raise ValueError("name its columns with either items or by_condition.")
        if len({len(columns) for columns in self.by_condition.values()}) > 1:
            raise ValueError("by_condition needs the same number of columns for each condition.")
        return self

    @model_validator(mode="after")
    def _keys_fit_kind(self) -> Self:
        if self.reverse and self.kind not in ("rating", "binary") and not self.scale:
            raise ValueError('`reverse` needs a scale. Give it one, or say better = "lower" instead.')
        items = self.items or next(iter(self.by_condition.values()), ())
        if self.kind in ("binary", "count") and len(items) > 1:
            raise ValueError(
                f'the mean of several items is not of the kind "{self.kind}". Add them up in [derive], as in '
                'total = { sum = ["a", "b"] }, and make that a count.'
            )
        return self


class Merge(File):
    key: Key | None = None
    columns: Annotated[dict[Name, Name], BeforeValidator(_as_renaming)] = {}  # new name: theirs


class Derived(Reading):
    kind: Kind = "number"
    difference: Names = ()
    ratio: Names = ()
    equal: Names = ()
    sum: Names = ()
    mean: Names = ()
    of: Name | None = None
    values: Recoding = {}
    cuts: Annotated[tuple[FiniteFloat, ...], BeforeValidator(_as_list)] = ()
    names: Annotated[Names, AfterValidator(_distinct)] = ()
    split: Annotated[str, Field(min_length=1)] | None = None
    part: Annotated[int, Field(gt=0)] | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.of,) if self.of else self.difference + self.ratio + self.equal + self.sum + self.mean

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = {key for key in Derived.model_fields.keys() - Reading.model_fields.keys() if getattr(self, key)}
        forms = [
            "difference",
            "ratio",
            "equal",
            "sum",
            "mean",
            "of values",
            "of cuts",
            "of cuts names",
            "of split part",
        ]
        if given not in [set(form.split()) for form in forms]:
            raise ValueError(
                "give one of difference, ratio, equal, sum and mean, or `of` with values, with cuts, or with split "
                "and part."
            )
        if (self.difference or self.ratio or self.equal) and len(self.sources) != 2:
            raise ValueError(f'name two columns, as in {given.pop()} = ["a", "b"].')
        if list(self.cuts) != sorted(set(self.cuts)):
            raise ValueError("list the cuts in rising order, as in cuts = [30, 50].")
        if self.names and len(self.names) != len(self.cuts) + 1:
            raise ValueError(f"the cuts make {len(self.cuts) + 1} ranges. List a name for each, lowest first.")
        return self


class Preference(Coding):
    importance: Name | None = None
    level: Name | None = None
    reverse: Names | None = None

    @model_validator(mode="after")
    def _has_columns(self) -> Self:
        if not (self.importance or self.level):
            raise ValueError("name an importance column, a level column or both.")
        return self


class Features(FileOptions):
    file: str | None = None
    key: Key | None = None
    columns: Names = ()
    categorical: Names = ()
    missing: Codes = ()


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


class Paths(Section):
    model: str | None = None
    missing: Literal["fiml", "listwise"] = "fiml"
    ordered: bool | Names = False


class Impact(Section):
    targets: Names = ()


class Themes(Section):
    text: Names = Field(min_length=1)
    codes: File | None = None


class Contrasts(Section):
    covariates: Names | None = None  # unlike an empty list, None leaves the adjustment for position on
    groups: dict[Name, Names] = {}
    margin: Annotated[FiniteFloat, Field(gt=0)] | None = None
    moderators: Names = ()


class Choice(Coding):
    left: Name | None = None
    right: Name | None = None
    answer: Name | None = None
    pick: Name | None = None
    among: Names = ()  # the columns that name what was on offer, where that was not every condition
    ranks: Name | None = None
    options: Annotated[Names, AfterValidator(_distinct)] = ()  # where they are not the study's conditions
    reverse: bool = False  # high favours the left, or is the best rank
    unranked: Literal["last", "unseen"] | None = None

    @property
    def ends(self) -> tuple[float, float] | None:
        """The ends of its own scale, which its labels give if `scale` does not."""
        if self.scale or not self.labels:
            return self.scale
        if isinstance(self.labels, dict):
            return min(self.labels.values()), max(self.labels.values())
        return 1, len(self.labels)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        sides = [self.left, self.right, self.answer]
        if any(sides) + bool(self.pick) + bool(self.ranks) != 1 or any(sides) != all(sides):
            raise ValueError("give either left, right and answer, or pick, or ranks.")
        if self.among and not self.pick:
            raise ValueError("`among` goes with `pick`.")
        if self.unranked and not self.ranks:
            raise ValueError("`unranked` goes with `ranks`.")
        if (self.scale or self.labels) and not self.answer:
            raise ValueError("`scale` and `labels` go with `left`, `right` and `answer`.")
        if self.reverse and not (self.ranks or self.ends):
            raise ValueError("`reverse` goes with `ranks`, or with the choice's own `scale` or `labels`.")
        if self.ends and not 0 < self.ends[1] - self.ends[0] <= 10_000:
            raise ValueError("give `labels` for at least two points, at most 10,000 apart.")
        if self.left and self.left == self.right:
            raise ValueError("`left` and `right` must differ.")
        return self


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


class Settings(Section):
    title: Name | None = None
    simulated: bool = False
    note: Name | None = None
    goal: Name | None = None
    responses: Responses
    assignment: Assignment | None = None
    merge: Annotated[tuple[Merge, ...], BeforeValidator(_as_list)] = ()
    recode: dict[Name, Recoding] = {}
    derive: dict[Name, Derived] = {}
    filter: dict[Name, Filter] = {}
    measures: dict[Name, Measure] = {}
    choices: dict[Name, Choice] = {}
    hypotheses: dict[Name, Hypothesis] = {}
    participants: Participants | None = None
    preferences: dict[Name, Preference] = {}
    features: Annotated[tuple[Features, ...], BeforeValidator(_as_list)] = ()
    logs: Annotated[tuple[Log, ...], BeforeValidator(_as_list)] = ()
    activity: Activity | None = None
    lists: Lists | None = None
    exclude: Exclude = Field(default_factory=Exclude)
    subgroup: dict[Name, Range] = {}
    outliers: Annotated[tuple[Outliers, ...], BeforeValidator(_as_list)] = ()
    contrasts: Contrasts = Field(default_factory=Contrasts)
    paths: Paths = Field(default_factory=Paths)
    impact: Impact = Field(default_factory=Impact)
    themes: Themes | None = None

    @model_validator(mode="after")
    def _has_outcomes(self) -> Self:
        if not self.measures and not self.choices:
            raise ValueError("[measures] is required. Add it; `recstudy init RESPONSES` drafts a study file.")
        return self
