"""Polychoric, polyserial and Pearson correlations given some predictors, with each row's influence on them.

This is Muthén's (1984) two-step estimator, as lavaan has it: first each variable's probit or linear regression,
then each pair's residual correlation.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import optimize, special

from analysis.errors import quote
from analysis.stats.estimators.newton import Local, inverse, maximise, scaled_eigen
from analysis.stats.sem.fit import FitFailed

_FAR = 10.0  # stands for an infinite threshold
_STEP = 1e-5


@dataclass(frozen=True, eq=False)
class Margin:
    """One variable. `z` places each answer on the normal scale: as a point, or as two bounds if it is ordered."""

    answered: np.ndarray
    z: np.ndarray  # 1 or 2 by rows
    dz: np.ndarray  # its derivatives by the margin's parameters, slopes first: 1 or 2 by rows by parameters
    scores: np.ndarray  # rows by parameters, 0 in gaps
    slopes: np.ndarray
    variance: float = 1.0

    @property
    def ordered(self) -> bool:
        return len(self.z) == 2

    @property
    def expected(self) -> np.ndarray:
        """Each row's expected residual."""
        if self.ordered:
            return (_density(self.z[0]) - _density(self.z[1])) / _between(*self.z) * self.answered
        return self.z[0] * np.sqrt(self.variance) * self.answered


@dataclass(frozen=True, eq=False)
class Statistics:
    margins: list[Margin]
    covariance: np.ndarray
    # The slopes (variable by predictor), the variances of the variables that are not ordered, then the pairs.
    vector: np.ndarray
    influence: np.ndarray  # rows by statistics


def _density(z: np.ndarray) -> np.ndarray:
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


def _between(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.maximum(special.ndtr(high) - special.ndtr(low), 1e-300)


def _probit(name: str, y: np.ndarray, x: np.ndarray) -> Margin:
    answered = ~np.isnan(y)
    levels, counts = np.unique(y[answered], return_counts=True)
    category = np.searchsorted(levels, np.where(answered, y, levels[0]))
    cuts = np.eye(len(levels) + 1)[:, 1:-1]
    inner = np.array([category > 0, category < len(levels) - 1])
    dz = np.array([np.hstack([-x, cuts[category + side]]) for side in (0, 1)]) * inner[:, :, None]

    def at(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        z = np.where(inner, dz @ point, [[-_FAR], [_FAR]])
        pull = _density(z) * [[-1], [1]] / _between(*z) * answered
        return z, pull, np.einsum("sr,srp->rp", pull, dz)

    def objective(point: np.ndarray) -> Local | None:
        if (np.diff(point[x.shape[1] :]) <= 0).any():
            return None
        z, pull, scores = at(point)
        bend = sum((d * w[:, None]).T @ d for d, w in zip(dz, pull * z, strict=True))
        return np.log(_between(*z)) @ answered, scores.sum(axis=0), scores.T @ scores + bend

    start = np.append(np.zeros(x.shape[1]), special.ndtri(np.cumsum(counts)[:-1] / counts.sum()))
    point, converged = maximise(objective, start)
    z, _, scores = at(point)
    # Where a slope runs off to infinity, the rows that it concerns stop telling anything about it.
    vague = np.diag(inverse(scores.T @ scores))[: x.shape[1]] * x.var(axis=0) > 1e3
    if not converged or vague.any() or scaled_eigen(scores.T @ scores)[0][0] < 1e-9:
        raise FitFailed(
            f"The predictors tell the answers to {quote(name)} apart perfectly, so it cannot be treated as ordered."
        )
    return Margin(answered, z, dz, scores, point[: x.shape[1]])


def _linear(y: np.ndarray, x: np.ndarray) -> Margin:
    answered, design = ~np.isnan(y), np.column_stack([x, np.ones(len(x))])
    coefficients = np.linalg.lstsq(design[answered], y[answered])[0]
    residuals = np.nan_to_num(y - design @ coefficients)
    variance = residuals @ residuals / answered.sum()
    z = residuals / np.sqrt(variance)
    dz = np.column_stack([-design / np.sqrt(variance), -z / (2 * variance)])
    scores = -z[:, None] * dz
    scores[:, -1] -= answered / (2 * variance)
    return Margin(answered, z[None], dz[None], scores, coefficients[:-1], variance)


def _below(h: np.ndarray, k: np.ndarray, r: float) -> np.ndarray:
    """The bivariate normal distribution function, by Owen's T."""
    h, k, s = np.where(h == 0, 1e-12, h), np.where(k == 0, 1e-12, k), np.sqrt(1 - r * r)
    owen = special.owens_t(h, (k / h - r) / s) + special.owens_t(k, (h / k - r) / s)
    return (special.ndtr(h) + special.ndtr(k) - (h * k < 0)) / 2 - owen


def _pair_loglik(z: np.ndarray, first: int, r: float) -> np.ndarray:
    """`z` stacks two margins' places, of which the first has `first` rows. Ordered margins come first."""
    a, b, s = z[:first], z[first:], np.sqrt(1 - r * r)
    if len(b) == 2:
        mass = _below(a[1], b[1], r) - _below(a[0], b[1], r) - _below(a[1], b[0], r) + _below(a[0], b[0], r)
        return np.log(np.maximum(mass, 1e-15))
    if len(a) == 2:
        return np.log(_between(*((a - r * b) / s))) - b[0] ** 2 / 2
    return -np.log(s) - ((a[0] - r * b[0]) / s) ** 2 / 2 - b[0] ** 2 / 2


def _correlation(a: Margin, b: Margin, influences: dict[Margin, np.ndarray]) -> tuple[float, np.ndarray]:
    a, b = (a, b) if a.ordered else (b, a)
    both = a.answered & b.answered
    places = np.vstack([a.z, b.z])[:, both]
    _, first, which, counts = np.unique(
        np.sqrt([2, 3, 5, 7][: len(places)]) @ places, return_index=True, return_inverse=True, return_counts=True
    )
    z = places[:, first]

    def loglik(r: float, move: np.ndarray | float = 0.0) -> np.ndarray:
        return _pair_loglik(z + move, len(a.z), r)

    r = optimize.minimize_scalar(lambda r: -loglik(r) @ counts, bounds=(-0.999, 0.999), options={"xatol": 1e-8}).x
    score = np.zeros(len(both))
    score[both] = ((loglik(r + _STEP) - loglik(r - _STEP)) / (2 * _STEP))[which]
    by_z = np.array([loglik(r, m[:, None]) - loglik(r, -m[:, None]) for m in _STEP * np.eye(len(z))]) / (2 * _STEP)
    influence = score.copy()
    for margin, rows in ((a, by_z[: len(a.z)]), (b, by_z[len(a.z) :])):  # the error that the first step hands on
        influence -= influences[margin] @ np.einsum("sr,srp->p", rows[:, which] * score[both], margin.dz[:, both])
    return r, influence / (score @ score)


def sample_statistics(names: tuple[str, ...], y: np.ndarray, x: np.ndarray, ordered: list[bool]) -> Statistics:
    """Each pair uses the rows that have both answers. `x` has no gaps."""
    x = x - x.mean(axis=0)
    margins = [
        _probit(n, column, x) if o else _linear(column, x) for n, column, o in zip(names, y.T, ordered, strict=True)
    ]
    influences = {margin: margin.scores @ inverse(margin.scores.T @ margin.scores) for margin in margins}
    vector = [slope for margin in margins for slope in margin.slopes]
    influence = [column for margin in margins for column in influences[margin].T[: x.shape[1]]]
    vector += [margin.variance for margin in margins if not margin.ordered]
    influence += [influences[margin][:, -1] for margin in margins if not margin.ordered]
    covariance = np.diag([margin.variance for margin in margins])
    for (i, a), (j, b) in combinations(enumerate(margins), 2):
        r, by_row = _correlation(a, b, influences)
        if abs(r) > 0.998:
            raise FitFailed(
                f"The answers to {quote(names[i])} and {quote(names[j])} agree perfectly. Remove one of them."
            )
        by_row = by_row + sum(r / (2 * m.variance) * influences[m][:, -1] for m in (a, b) if not m.ordered)
        scale = np.sqrt(a.variance * b.variance)
        covariance[i, j] = covariance[j, i] = r * scale
        vector.append(r * scale)
        influence.append(by_row * scale)
    return Statistics(margins, covariance, np.array(vector), np.column_stack(influence))
