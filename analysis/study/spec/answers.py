"""The sections that say where the answers are, and how they become numbers."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, model_validator

from analysis.study.spec.base import (
    Better,
    Codes,
    File,
    FileOptions,
    Kind,
    Name,
    Names,
    Recoding,
    Section,
    as_list,
    distinct,
)


class Coding(Section):
    """How answers become numbers. A measure or preference may override that of [responses]."""

    scale: tuple[FiniteFloat, FiniteFloat] | None = None
    missing: Codes | None = None
    labels: Annotated[dict[Name, FiniteFloat] | tuple[Name, ...] | None, AfterValidator(distinct)] = None

    @model_validator(mode="after")
    def _ordered_scale(self) -> Self:
        if self.scale and not 0 < self.scale[1] - self.scale[0] <= 10_000:
            raise ValueError("write the scale as [lowest, highest], at most 10,000 apart, as in [1, 5].")
        return self


class Responses(FileOptions, Coding):
    file: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    participant: Name | None = None
    condition: Names = ()
    position: Name | None = None
    stimulus: Annotated[Literal[False] | Name | None, Field(union_mode="left_to_right")] = None  # False: there is none
    conditions: Annotated[Names, AfterValidator(distinct)] = ()
    levels: dict[Name, Annotated[Names, AfterValidator(distinct)]] = {}
    keep_previews: bool = False
    keep_spam: bool = False
    same_people: bool | None = None  # whether an identifier that several files have is one person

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
    by_condition: Annotated[dict[Name, Names], AfterValidator(distinct)] = {}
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


class Derived(Reading):
    kind: Kind = "number"
    difference: Names = ()
    ratio: Names = ()
    equal: Names = ()
    sum: Names = ()
    mean: Names = ()
    of: Name | None = None
    values: Recoding = {}
    cuts: Annotated[tuple[FiniteFloat, ...], BeforeValidator(as_list)] = ()
    names: Annotated[Names, AfterValidator(distinct)] = ()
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


class Choice(Coding):
    left: Name | None = None
    right: Name | None = None
    answer: Name | None = None
    pick: Name | None = None
    among: Names = ()  # the columns that name what was on offer, where that was not every condition
    ranks: Name | None = None
    options: Annotated[Names, AfterValidator(distinct)] = ()  # where they are not the study's conditions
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
