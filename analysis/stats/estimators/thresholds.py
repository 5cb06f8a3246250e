"""What the models of ordered answers share.

An answer falls in category j when a latent value x'b + e lies between the thresholds t_(j-1) and
t_j. So e lies between two bounds, and each bound is linear in the parameters (t, b).
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Bounds:
    """For each answer, the derivatives of its two bounds by the parameters: thresholds first, then slopes."""

    lower_design: np.ndarray  # answers by parameters; 0 in the lowest category
    upper_design: np.ndarray  # likewise; 0 in the highest category
    lowest: np.ndarray  # which answers have no lower bound
    highest: np.ndarray  # which have no upper bound
    thresholds: int

    def lower(self, parameters: np.ndarray, infinity: float) -> np.ndarray:
        """t_(j-1) - x'b. `infinity` is a finite value beyond which the distribution has no mass."""
        return np.where(self.lowest, -infinity, self.lower_design @ parameters)

    def upper(self, parameters: np.ndarray, infinity: float) -> np.ndarray:
        """t_j - x'b."""
        return np.where(self.highest, infinity, self.upper_design @ parameters)

    def coefficient_rows(self, parameters: int) -> np.ndarray:
        """The matrix that turns so many parameters into a zero followed by the slopes.

        These are the coefficients of a design matrix whose first column the thresholds replace.
        """
        slopes = self.lower_design.shape[1] - self.thresholds
        return np.vstack([np.zeros(parameters), np.eye(slopes, parameters, k=self.thresholds)])

    def in_order(self, parameters: np.ndarray) -> bool:
        """Whether the thresholds rise, as they must."""
        return bool((np.diff(parameters[: self.thresholds]) > 0).all())


def answer_bounds(x: np.ndarray, category: np.ndarray) -> Bounds:
    """`x` has no intercept. Categories are numbered from 0, and each of them occurs."""
    thresholds = int(category.max())
    threshold_below = np.eye(thresholds + 1, thresholds, k=-1)[category]
    threshold_above = np.eye(thresholds + 1, thresholds)[category]
    lowest = category == 0
    highest = category == thresholds
    return Bounds(
        lower_design=np.hstack([threshold_below, -x]) * ~lowest[:, None],
        upper_design=np.hstack([threshold_above, -x]) * ~highest[:, None],
        lowest=lowest,
        highest=highest,
        thresholds=thresholds,
    )


def cumulative_shares(category: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
    """The share of the answers at or below each category but the highest. Thresholds start from these."""
    counts = np.bincount(category, weight)
    return np.cumsum(counts)[:-1] / counts.sum()
