"""Analyse a user study that compares recommender systems.

>>> study = analysis.load_study("study.toml")
>>> analysis.descriptives(study).table
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use: the libraries behind them take seconds to import.
_HOMES = {
    "InputError": "errors",
    "Unsupported": "errors",
    "Study": "study.load",
    "load_study": "study.load",
    "example_study": "study.load",
    "descriptives": "stats.analyses.descriptives",
    "preferences": "stats.analyses.preferences",
    "design": "stats.analyses.design",
    "contrasts": "stats.analyses.contrasts",
    "classical_tests": "stats.analyses.classical",
    "ordinal": "stats.analyses.ordinal",
    "choices": "stats.analyses.choices",
    "participants": "stats.analyses.participants",
    "reliability": "stats.analyses.reliability",
    "correlations": "stats.analyses.correlations",
    "quadratic": "stats.analyses.quadratic",
    "paths": "stats.analyses.paths",
    "impact": "stats.analyses.impact",
    "findings": "stats.analyses.findings",
    "hypotheses": "stats.analyses.hypotheses",
    "advice": "stats.analyses.advice",
    "themes": "stats.analyses.themes",
    "coding_sheet": "stats.analyses.coding",
    "read_ratings": "offline.ratings",
    "evaluate": "evaluation",
    "write_offline_report": "report.offline",
    "perception": "stats.analyses.perception",
    "select": "planning.select",
    "recommend": "planning.recommend",
    "assign": "planning.assign",
    "power": "planning.power",
    "write_kit": "report.kit",
    "write_report": "report.write",
    "share": "sharing.folder",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'analysis' has no attribute {name!r}")
    return getattr(import_module(f"analysis.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
