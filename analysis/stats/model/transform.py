"""How counts, durations and plain numbers enter parabolas and trees, so that a few long outliers do not decide them."""

from dataclasses import dataclass

import numpy as np

from analysis.errors import quote
from analysis.study.model import Variable

_SHARE_OF_MEDIAN = 0.1
_FENCE = 1.5  # interquartile ranges beyond the quartiles, as in a box plot (Tukey, 1977)


@dataclass(frozen=True)
class Transform:
    """From answers v to ln(v + offset), and then to the nearest value between two fences.

    With an offset of NaN, no logarithm is taken.
    """

    offset: float = np.nan
    low: float = -np.inf
    high: float = np.inf

    @property
    def is_log(self) -> bool:
        return not np.isnan(self.offset)

    def rescale(self, answers: np.ndarray) -> np.ndarray:
        """The first step alone."""
        return np.log(answers + self.offset) if self.is_log else answers

    def apply(self, answers: np.ndarray) -> np.ndarray:
        return self.rescale(answers).clip(self.low, self.high)

    def undo(self, values: np.ndarray) -> np.ndarray:
        return np.exp(values) - self.offset if self.is_log else values

    def is_outlier(self, answers: np.ndarray) -> np.ndarray:
        """Whether each answer lies beyond a fence."""
        values = self.rescale(answers)
        return (values < self.low) | (values > self.high)


def is_quantity(measure: Variable) -> bool:
    """Whether a measure is a count, a duration or a plain number, and so may have a long tail."""
    return measure.kind not in ("rating", "binary")


def transform_of(variable: Variable) -> Transform:
    """Ratings and binary measures stay as they are. Counts and durations get a logarithm.

    Its offset lets zeros have one. The offset is 1 for a count. For a duration it is a tenth of the
    median of those above zero, so that no result depends on whether time is in seconds or in minutes.
    """
    if not is_quantity(variable) or not variable.varies:
        return Transform()
    answers = variable.values[~np.isnan(variable.values)]
    offset = np.nan
    if variable.kind == "count":
        offset = 1.0
    elif variable.kind == "duration":
        offset = _SHARE_OF_MEDIAN * float(np.median(answers[answers > 0]))
    q1, q3 = np.quantile(Transform(offset).rescale(answers), [0.25, 0.75]).tolist()
    if q1 == q3:  # most answers are equal, and fences would remove all the rest
        return Transform(offset)
    return Transform(offset, q1 - _FENCE * (q3 - q1), q3 + _FENCE * (q3 - q1))


def note_on_outliers(measures: list[Variable], treatment: str) -> tuple[str, ...]:
    """Count the answers beyond the fences, if there are any, and add a sentence on what was done with them."""
    outliers = {measure.name: int(transform_of(measure).is_outlier(measure.values).sum()) for measure in measures}
    counts = ", ".join(f"{answers:,} on {quote(name)}" for name, answers in outliers.items() if answers)
    if not counts:
        return ()
    return (f"Some answers lie over {_FENCE} interquartile ranges beyond the quartiles ({counts}). {treatment}",)
