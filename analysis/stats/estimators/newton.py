"""Newton's method, and the matrix algebra that the likelihoods of this package share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_FLAT = 1e-11  # an eigenvalue below this, of a matrix with a unit diagonal, counts as zero
_MOST_HALVINGS = 30


class NotConverged(Exception):
    """The likelihood has no maximum that Newton's method could find."""


class Local(NamedTuple):
    """A function to be maximised, at one point."""

    value: float
    gradient: np.ndarray
    information: np.ndarray  # minus the Hessian, or an approximation of it


# An objective returns None for a point outside its domain.
Objective = Callable[[np.ndarray], Local | None]


class Maximum(NamedTuple):
    point: np.ndarray  # the best that was found
    converged: bool


class ScaledEigen(NamedTuple):
    """The eigendecomposition of a symmetric matrix after its rows and columns are divided by `scale`."""

    values: np.ndarray  # rising
    vectors: np.ndarray  # in columns
    scale: np.ndarray


def scaled_eigen(matrix: np.ndarray) -> ScaledEigen:
    """Decompose a matrix that has been scaled to a unit diagonal, so that its variables' units do not matter."""
    scale = np.sqrt(np.abs(np.diag(matrix)))
    scale = np.where(scale > 0, scale, 1)
    values, vectors = np.linalg.eigh(matrix / np.outer(scale, scale))
    return ScaledEigen(values, vectors, scale)


def inverse(matrix: np.ndarray) -> np.ndarray:
    """Invert a symmetric matrix, leaving out the directions in which it is flat.

    Negative eigenvalues are made positive, so that a Newton step always goes uphill.
    """
    eigen = scaled_eigen(matrix)
    sizes = np.abs(eigen.values)
    kept = sizes > _FLAT
    vectors = eigen.vectors[:, kept] / eigen.scale[:, None]
    return vectors / sizes[kept] @ vectors.T


def maximise(objective: Objective, start: np.ndarray, steps: int = 50, tolerance: float = 1e-10) -> Maximum:
    """Climb by Newton steps, information^-1 gradient, until a step would gain less than the tolerance."""
    point = start
    here = objective(start)
    for _ in range(steps):
        if here is None:
            break
        value, gradient, information = here
        if not (np.isfinite(gradient).all() and np.isfinite(information).all()):
            break
        step = inverse(information) @ gradient
        if step @ gradient < tolerance:
            return Maximum(point + step, converged=True)
        point, here = _halve_until_uphill(objective, point, step, value)
    return Maximum(point, converged=False)


def _halve_until_uphill(
    objective: Objective, point: np.ndarray, step: np.ndarray, value: float
) -> tuple[np.ndarray, Local | None]:
    """The next point with the objective there, or the same point with None if no step gains anything."""
    rounding_error = 1e-13 * abs(value)
    for _ in range(_MOST_HALVINGS):
        there = objective(point + step)
        if there is not None and there[0] >= value - rounding_error:
            return point + step, there
        step = step / 2
    return point, None


def differentiate(function: Callable[[np.ndarray], np.ndarray], point: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The Jacobian by central differences, (f(x + h) - f(x - h)) / 2h. Its last axis is the point's coordinate."""
    slopes = []
    for move, step in zip(np.diag(steps), steps, strict=True):
        slopes.append((function(point + move) - function(point - move)) / (2 * step))
    return np.stack(slopes, axis=-1)
