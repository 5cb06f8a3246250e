"""Satterthwaite's degrees of freedom for a mixed model, as in lmerTest (Kuznetsova et al., 2017)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.stats.estimators.fit import FReference


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """How the covariance V of p coefficients depends on k estimated variance parameters."""

    covariance_slopes: np.ndarray  # the derivative of V by each parameter, k by p by p
    parameter_covariance: np.ndarray  # A, k by k


@dataclass(frozen=True, eq=False)
class SatterthwaiteErrors:
    covariance: np.ndarray
    find_sensitivity: Callable[[], Sensitivity]  # called only when degrees of freedom are wanted

    @cached_property
    def _sensitivity(self) -> Sensitivity:
        return self.find_sensitivity()

    def df(self, contrasts: np.ndarray) -> np.ndarray:
        """df = 2 v^2 / (g'Ag), where v = c'Vc and g is the gradient of v by the variance parameters."""
        variance = np.sum(contrasts @ self.covariance * contrasts, axis=1)
        gradient = np.sum(contrasts @ self._sensitivity.covariance_slopes * contrasts, axis=2).T
        return 2 * variance**2 / np.sum(gradient @ self._sensitivity.parameter_covariance * gradient, axis=1)

    def f_reference(self, contrasts: np.ndarray) -> FReference:
        """Match the mean of qF to that of a sum of q independent t^2 (Fai & Cornelius, 1996).

        That mean is E = sum df_i / (df_i - 2), and it gives df = 2E / (E - q).
        """
        _, rotation = np.linalg.eigh(contrasts @ self.covariance @ contrasts.T)
        each = self.df(rotation.T @ contrasts)
        if np.ptp(each) < 1e-6:
            return FReference(scale=1.0, df=float(each.mean()))
        if (each <= 2).any():  # that t^2 has no mean
            return FReference(scale=1.0, df=2.0)
        mean = np.sum(each / (each - 2))
        return FReference(scale=1.0, df=float(2 * mean / (mean - len(each))))
