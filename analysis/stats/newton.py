"""Newton's method for the likelihoods in this package."""

from collections.abc import Callable

import numpy as np

# The value to maximise, its gradient, and minus its Hessian or an approximation. None outside the domain.
Local = tuple[float, np.ndarray, np.ndarray]
Objective = Callable[[np.ndarray], Local | None]


def scaled_eigen(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Eigenvalues and vectors after scaling to a unit diagonal, so that units do not matter; and that scale."""
    scale = np.sqrt(np.abs(np.diag(matrix)))
    scale = np.where(scale > 0, scale, 1)
    return *np.linalg.eigh(matrix / np.outer(scale, scale)), scale


def inverse(matrix: np.ndarray) -> np.ndarray:
    """The inverse of a symmetric matrix, made positive, leaving out directions in which it is flat."""
    values, vectors, scale = scaled_eigen(matrix)
    vectors = vectors[:, np.abs(values) > 1e-11] / scale[:, None]
    return vectors / np.abs(values[np.abs(values) > 1e-11]) @ vectors.T


def maximise(
    objective: Objective, start: np.ndarray, steps: int = 50, tolerance: float = 1e-10
) -> tuple[np.ndarray, bool]:
    """The best point found, and whether a further step would gain less than the tolerance."""
    point, here = start, objective(start)
    for _ in range(steps):
        if here is None or not (np.isfinite(here[1]).all() and np.isfinite(here[2]).all()):
            break
        value, gradient, curvature = here
        step = inverse(curvature) @ gradient
        if step @ gradient < tolerance:
            return point + step, True
        for _ in range(30):
            here = objective(point + step)
            if here is not None and here[0] >= value - 1e-13 * abs(value):
                point = point + step
                break
            step = step / 2
        else:
            break
    return point, False


def differentiate(function: Callable[[np.ndarray], np.ndarray], point: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The Jacobian by central differences, a column for each coordinate."""
    moves = np.diag(steps)
    slopes = [
        (function(point + move) - function(point - move)) / (2 * step) for move, step in zip(moves, steps, strict=True)
    ]
    return np.stack(slopes, axis=-1)
