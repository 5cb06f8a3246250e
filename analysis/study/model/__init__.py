"""The Study: validated, scored, long and immutable. It is all that the statistics know of the input."""

from analysis.study.model.study import ALL, Study
from analysis.study.model.variables import FreeText, Preference, Rows, Scale, Variable

__all__ = ["ALL", "FreeText", "Preference", "Rows", "Scale", "Study", "Variable"]
