"""What both estimators return, and the checks that they share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.errors import listing, quote
from analysis.stats.estimators.newton import scaled_eigen
from analysis.stats.sem.model import Implied, Model, Parameter


class FitFailed(Exception):
    """There are no estimates. The message says why, in a sentence for the report."""


@dataclass(frozen=True, eq=False)
class Fit:
    values: np.ndarray  # of each parameter
    implied: Implied
    covariance: np.ndarray  # of the parameters, clustered by person
    indices: Mapping[str, float]
    scores: np.ndarray  # each row's value of each variable; expected values for gaps and latent variables
    # For parameters that the model lacks: the modification index, the expected change, and the clustered index.
    score_test: Callable[[Sequence[Parameter]], np.ndarray]


def check_identified(model: Model, information: np.ndarray, df: int) -> None:
    values, vectors, _ = scaled_eigen(information)
    if df < 0 or (values < 1e-9).any():
        flat = np.linalg.norm(np.abs(model.basis) @ np.abs(vectors[:, values < max(1e-9, values[0] * 1.01)]), axis=1)
        culprits = [model.parameters[i] for i in np.argsort(-flat, kind="stable") if flat[i] > 0.2 * flat.max()]
        raise FitFailed(
            f"The model is not identified: the data cannot settle {listing(culprits, 6)}. "
            "Fix or remove a parameter, or give each latent variable three indicators."
        )


def not_converged(model: Model, values: np.ndarray, start: np.ndarray) -> FitFailed:
    drift = np.abs(values - start) / (np.abs(start) + 0.1)
    return FitFailed(
        f"The fit did not converge: {quote(model.parameters[drift.argmax()])} kept moving. "
        "The model may ask more than these data can tell; simplify it around that parameter."
    )


def inadmissible(model: Model, implied: Implied) -> str | None:
    """Why a converged solution cannot be true, if it cannot."""
    names, residuals = list(model.index), implied.residuals
    if negative := [name for name, variance in zip(names, np.diag(residuals), strict=True) if variance < 0]:
        return f"The solution is not admissible: {listing(negative)} has a negative variance."
    values, vectors, _ = scaled_eigen(residuals)
    if values[0] < -1e-8:
        involved = [name for name, weight in zip(names, vectors[:, 0], strict=True) if abs(weight) > 0.25]
        return f"The solution is not admissible: {listing(involved)} correlate more strongly than is possible."
    return None


def comparative(n: float, chisq: float, df: int, baseline: float, baseline_df: int) -> dict[str, float]:
    """CFI, TLI and RMSEA from the model's and the baseline model's chi-squares."""
    excess = max(chisq - df, 0)
    worst = max(baseline - baseline_df, excess)
    tli = 1 - (chisq - df) * baseline_df / ((baseline - baseline_df) * df) if df and baseline != baseline_df else 1.0
    return {
        "cfi": 1 - excess / worst if worst > 1e-9 else 1.0,
        "tli": tli,
        "rmsea": np.sqrt(excess / df / n) if df else 0.0,
    }


def score_tests(
    gradients: np.ndarray,
    own: np.ndarray,
    cross: np.ndarray,
    inverse: np.ndarray,
    by_person: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """Modification indices. `cross` is the information between the free parameters and the candidates.

    `by_person` takes the regression of the candidates' scores on the free ones' and gives each person's residual score.
    """
    regression = inverse @ cross
    left = own - (cross * regression).sum(axis=0)
    left = np.where(left > 1e-8 * own, left, np.nan)  # adding it would leave the model unidentified
    residual = by_person(regression)
    clustered = gradients**2 / (residual.var(axis=0, ddof=1) * len(residual) + 1e-300)
    return np.column_stack([gradients**2 / left, gradients / left, clustered + 0 * left])
