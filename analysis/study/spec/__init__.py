"""The study file: its keys, checked by pydantic. docs/study-file.md describes each."""

from analysis.study.spec.analyses import Contrasts, Hypothesis, Impact, Participants, Paths
from analysis.study.spec.answers import Assignment, Choice, Coding, Derived, Measure, Preference, Reading, Responses
from analysis.study.spec.base import UNDECIDED, Better, File, Kind, literal
from analysis.study.spec.joins import Activity, ActivityFile, Aggregate, Features, Lists, Log, Merge, Themes
from analysis.study.spec.rules import Bounds, Exclude, Filter, Outliers, Range
from analysis.study.spec.settings import Settings

__all__ = [
    "UNDECIDED",
    "Activity",
    "ActivityFile",
    "Aggregate",
    "Assignment",
    "Better",
    "Bounds",
    "Choice",
    "Coding",
    "Contrasts",
    "Derived",
    "Exclude",
    "Features",
    "File",
    "Filter",
    "Hypothesis",
    "Impact",
    "Kind",
    "Lists",
    "Log",
    "Measure",
    "Merge",
    "Outliers",
    "Participants",
    "Paths",
    "Preference",
    "Range",
    "Reading",
    "Responses",
    "Settings",
    "Themes",
    "literal",
]
