"""The record that both estimators return, and the checks that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from analysis.errors import listing, quote
from analysis.stats.estimators.newton import scaled_eigen
from analysis.stats.sem.model import Implied, Model
from analysis.stats.sem.parameters import Parameter

LARGEST_ESTIMATE = 1e45  # a fit that strays beyond this is diverging, and its algebra would overflow
_FLAT = 1e-9  # an eigenvalue of the scaled information below this leaves a direction undetermined


class FitFailed(Exception):
    """There are no estimates. The message says why, in a sentence for the report."""


@dataclass(frozen=True)
class ChiSquare:
    """The test of one model against the saturated one."""

    statistic: float
    scaled: float  # corrected for non-normal and repeated answers; NaN where that is impossible
    df: int


@dataclass(frozen=True)
class Discrepancy:
    """How far a model lies from the data. The fit indices are made from this."""

    model: ChiSquare
    baseline: ChiSquare  # of the model in which only the predictors covary
    srmr: float
    rmsea_n: int  # the sample size that lavaan's RMSEA divides by


@dataclass(frozen=True, eq=False)
class CandidateScores:
    """What a score test needs, for q free parameters and c candidates that the model lacks."""

    free_information: np.ndarray  # q by q
    cross_information: np.ndarray  # q by c
    own_information: np.ndarray  # c
    score: np.ndarray  # c, for the whole sample
    # Each person's score for a parameter is their row of `person_scores` times its column of a Jacobian.
    person_scores: np.ndarray
    free_jacobian: np.ndarray
    candidate_jacobian: np.ndarray


class Diagnostics(Protocol):
    """What an estimator can say about the model as a whole. It is costly, so it is computed on demand."""

    def discrepancy(self) -> Discrepancy: ...

    def candidate_scores(self, candidates: Sequence[Parameter]) -> CandidateScores: ...


@dataclass(frozen=True, eq=False)
class Solution:
    """A fitted model."""

    model: Model
    values: np.ndarray  # of each parameter, fixed ones included
    implied: Implied
    covariance: np.ndarray  # of the parameters: the sandwich, clustered by person
    sandwich_factor: float  # G / (G - 1) for G people if that covariance includes it, and else 1
    information_share: np.ndarray  # for each parameter, how much is left of what complete rows would tell
    expected_values: np.ndarray  # rows by variables, centred; missing and latent values are expectations
    df: int
    diagnostics: Diagnostics

    @property
    def se(self) -> np.ndarray:
        return np.sqrt(np.diag(self.covariance).clip(0))


def check_identified(model: Model, information: np.ndarray, df: int) -> None:
    """Raise FitFailed, naming the parameters at fault, if the free parameters' information is singular."""
    eigen = scaled_eigen(information)
    if df >= 0 and (eigen.values >= _FLAT).all():
        return
    flat_directions = eigen.vectors[:, eigen.values < max(_FLAT, eigen.values[0] * 1.01)]
    shares = np.linalg.norm(np.abs(model.constraints.basis) @ np.abs(flat_directions), axis=1)
    largest_first = np.argsort(-shares, kind="stable")
    culprits = [model.parameters[place] for place in largest_first if shares[place] > 0.2 * shares.max()]
    raise FitFailed(
        f"The model is not identified: the data cannot settle {listing(culprits, 6)}. "
        "Fix or remove a parameter, or give each latent variable three indicators."
    )


def not_converged(model: Model, values: np.ndarray, start: np.ndarray) -> FitFailed:
    """The failure that names the parameter which moved furthest from its start."""
    drift = np.abs(values - start) / (np.abs(start) + 0.1)
    return FitFailed(
        f"The fit did not converge: {quote(model.parameters[drift.argmax()])} kept moving. "
        "The model may ask more than these data can tell; simplify it around that parameter."
    )


def inadmissible(model: Model, implied: Implied) -> str | None:
    """Why a converged solution cannot be true, if it cannot: its residuals' covariance must be one."""
    names = np.array(list(model.index))
    negative = names[np.diag(implied.residuals) < 0]
    if len(negative):
        return f"The solution is not admissible: {listing(negative)} has a negative variance."
    eigen = scaled_eigen(implied.residuals)
    if eigen.values[0] < -1e-8:
        involved = names[np.abs(eigen.vectors[:, 0]) > 0.25]
        return f"The solution is not admissible: {listing(involved)} correlate more strongly than is possible."
    return None
