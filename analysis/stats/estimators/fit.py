"""The record that every regression returns, whatever its family."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class FReference:
    """The null distribution of a Wald statistic W for q contrasts: scale * W / q follows F(q, df)."""

    scale: float
    df: float


class Errors(Protocol):
    """How uncertain a fit's p coefficients are. `contrasts` always has one row of p weights per contrast."""

    @property
    def covariance(self) -> np.ndarray:
        """The estimated covariance of the coefficients, p by p."""

    def df(self, contrasts: np.ndarray) -> np.ndarray:
        """The degrees of freedom of each contrast's t test. NaN means that it cannot be tested."""

    def f_reference(self, contrasts: np.ndarray) -> FReference:
        """The null distribution for the test that all these contrasts are zero."""


@dataclass(frozen=True, eq=False)
class FixedDfErrors:
    """Errors with the same degrees of freedom for every contrast, as in R's `lm` and `clmm`."""

    covariance: np.ndarray
    residual_df: float  # infinite for z tests

    def df(self, contrasts: np.ndarray) -> np.ndarray:
        return np.full(len(contrasts), self.residual_df)

    def f_reference(self, contrasts: np.ndarray) -> FReference:
        return FReference(scale=1.0, df=self.residual_df)


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted regression. `analysis.stats.model.inference` makes every test and interval from it."""

    coefficients: np.ndarray  # one per column of the design matrix
    errors: Errors  # robust; the published tests use these
    model_errors: Errors  # right only if the model's own assumptions hold; R prints these
    variances: Mapping[str, float] = field(default_factory=dict)  # by source, such as "person" or "residual"

    def reduced(self, contrasts: np.ndarray, amounts: np.ndarray) -> "Fit":
        """The same fit with each contrast smaller by its amount, and its errors unchanged."""
        return replace(self, coefficients=self.coefficients - np.linalg.pinv(contrasts) @ amounts)

    def model_based(self) -> "Fit":
        """The same fit, to be tested by the model's own errors."""
        return replace(self, errors=self.model_errors)


def unknown_errors(coefficients: int) -> FixedDfErrors:
    """Errors for a fit whose model gives none."""
    return FixedDfErrors(np.full((coefficients, coefficients), np.nan), np.nan)
