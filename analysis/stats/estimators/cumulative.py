"""The cumulative-logit model with a random intercept per person, by adaptive Gauss-Hermite quadrature.

P(answer <= j) = logistic(threshold_j - x'b - sd * u), with u standard normal for each person.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.clustered import person_sums
from analysis.stats.estimators.newton import Local, inverse, maximise

NODES = 15


@dataclass(frozen=True, eq=False)
class Cumulative:
    coefficients: np.ndarray
    covariance: np.ndarray
    person_sd: float  # NaN without repeats
    converged: bool


@dataclass(frozen=True, eq=False)
class _Answers:
    """People who gave the same answers to the same things are kept once, with a weight."""

    bounds: np.ndarray  # lower and upper, by rows, by parameters: each bound is linear in the parameters
    open_ends: np.ndarray  # added to the bounds, to put those beyond the first and last category far away
    person: np.ndarray
    weight: np.ndarray
    thresholds: int


def _distinct(x: np.ndarray, category: np.ndarray, person: np.ndarray) -> _Answers:
    hashes = pd.util.hash_array(np.column_stack([x, category]) @ np.log(np.arange(2, x.shape[1] + 3) + np.pi) + 1)
    _, first, weight = np.unique(person_sums(hashes, person), return_index=True, return_counts=True)
    keep = np.isin(person, first)
    x, category, top = x[keep], category[keep], category.max()
    cuts = np.eye(top + 2)[:, 1:-1]
    bounds = np.array([np.hstack([cuts[category + side], -x]) for side in (0, 1)])
    open_ends = np.array([np.where(category == 0, -200.0, 0), np.where(category == top, 200.0, 0)])
    return _Answers(bounds, open_ends, np.unique(person[keep], return_inverse=True)[1], weight[np.argsort(first)], top)


def _modes(answers: _Answers, z: np.ndarray, sd: float, modes: np.ndarray) -> np.ndarray:
    """Move each person's most likely u, in place, and give its spread."""
    for _ in range(50):
        below = special.expit(z - sd * modes[answers.person])
        slope = sd * np.bincount(answers.person, below.sum(axis=0) - 1) - modes
        bend = sd * sd * np.bincount(answers.person, (below * (1 - below)).sum(axis=0)) + 1
        step = slope / bend
        modes += step / (1 + np.abs(sd * step) / 2)  # a full step can overshoot where the likelihood is flat
        if np.abs(step).max() < 1e-6:
            break
    return 1 / np.sqrt(bend)


def _local(answers: _Answers, u: np.ndarray, log_weights: np.ndarray, point: np.ndarray) -> Local | None:
    """The likelihood with each person's nodes `u` held fixed. The last coordinate of the point is the SD."""
    if (np.diff(point[: answers.thresholds]) <= 0).any():
        return None
    (low, high), person, sd = answers.bounds, answers.person, point[-1]
    z, at = answers.bounds @ point[:-1] + answers.open_ends, u[person]
    under, over = special.expit(z[0][:, None] - sd * at), special.expit(sd * at - z[1][:, None])
    # F(b) - F(a) = F(b) (1 - F(a)) (1 - exp(a - b)), and the last factor does not depend on u.
    width, change = z[1] - z[0], high - low
    edge = np.exp(-width) / -np.expm1(-width)
    joint = person_sums(np.log(((1 - under) * (1 - over)).clip(1e-300)), person) + log_weights
    peak = joint.max(axis=1, keepdims=True)
    posterior = np.exp(joint - peak)
    total = posterior.sum(axis=1, keepdims=True)
    posterior /= total
    row_weight = answers.weight[person]
    value = answers.weight @ (peak + np.log(total))[:, 0] + row_weight @ np.log(-np.expm1(-width))

    # Louis's identity: the information is the expected curvature less the variance of the score.
    scores = np.empty((len(u), u.shape[1], len(point)))
    sizes, pulls = np.bincount(person), np.stack([-under, over], axis=1)
    for m in np.unique(sizes):  # people with equally many answers take one stack of products
        rows = np.flatnonzero(sizes[person] == m)
        both = answers.bounds.swapaxes(0, 1)[rows].reshape(-1, 2 * m, len(point) - 1)
        scores[sizes == m, :, :-1] = pulls[rows].reshape(-1, 2 * m, u.shape[1]).mT @ both
    scores[:, :, -1] = person_sums(under - over, person) * u
    mean = np.einsum("pq,pqj->pj", posterior, scores)
    scores -= mean[:, None]
    scores *= np.sqrt(posterior * answers.weight[:, None])[:, :, None]
    spread = scores.reshape(-1, len(point))
    curvature = -spread.T @ spread
    curvature[:-1, :-1] += change.T * (row_weight * edge * (1 + edge)) @ change
    for design, share in ((low, under), (high, over)):
        bend = share * (1 - share) * posterior[person] * row_weight[:, None]
        curvature[:-1, :-1] += design.T * bend.sum(axis=1) @ design
        cross = (bend * at).sum(axis=1) @ design
        curvature[-1, :-1] -= cross
        curvature[:-1, -1] -= cross
        curvature[-1, -1] += (bend * at * at).sum()
    return value, answers.weight @ mean + np.append(row_weight * edge @ change, 0), curvature


def fit_cumulative(x: np.ndarray, y: np.ndarray, person: np.ndarray) -> Cumulative:
    """`x` has no intercept. Categories that nobody chose are skipped, which changes no coefficient."""
    _, category, counts = np.unique(y, return_inverse=True, return_counts=True)
    answers, repeats = _distinct(x, category, person), person[-1] + 1 < len(person)
    nodes, weights = special.roots_hermitenorm(NODES if repeats else 1)
    thresholds = special.logit(np.cumsum(counts)[:-1] / len(y)) * (1.3 if repeats else 1)
    point = np.concatenate([thresholds, np.zeros(x.shape[1]), [1.3 * repeats]])
    modes = np.zeros(len(answers.weight))

    def adapted(at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spread = _modes(answers, answers.bounds @ at[:-1] + answers.open_ends, at[-1], modes)[:, None]
        u = modes[:, None] + spread * nodes
        return u, np.log(weights * spread) + (nodes**2 - u**2) / 2

    # Each round keeps its nodes, so that it has one exact function to climb; the last round hardly moves.
    for _ in range(40):
        grid, before = adapted(point), point
        point, converged = maximise(partial(_local, answers, *grid), point, steps=2, tolerance=1e-3)
        if converged and np.abs(point - before).max() < 5e-4:
            break
    else:
        converged = False
    there = _local(answers, *grid, point)
    covariance = inverse(there[2]) if there else np.full((len(point),) * 2, np.nan)
    own = slice(answers.thresholds, -1)
    return Cumulative(
        point[own], covariance[own, own], abs(point[-1]) if repeats else np.nan, converged and bool(there)
    )
