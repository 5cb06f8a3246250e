"""The multivariate normal likelihood of rows with missing values (full information; Arbuckle, 1996).

Let m be the mean, C the covariance and P = C^-1 the precision. Split a row's residual r = x - m into
its observed part o and its missing part u. Given the observed part, the missing one has

    the covariance U = (P_uu)^-1    and the expectation -U P_uo r_o.

From here on, r holds that expectation in its missing places, and U is padded with zeros. Then, up to a
constant, the row's log-likelihood and its scores are

    l = -(log|C| - log|U| + r'Pr) / 2,    dl/dm = Pr,    dl/dC = P (rr' + U - C) P / 2.

So only P_uu is inverted for each pattern of missing values, and that is small.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.stats.estimators.groups import equal_rows, group_sums
from analysis.stats.estimators.newton import scaled_eigen
from analysis.stats.sem.model import Directions

_MOST_CYCLES = 500  # of the accelerated EM algorithm
_TOLERANCE = 1e-9  # the largest change of a standardised moment in its last step


@dataclass(frozen=True, eq=False)
class Moments:
    mean: np.ndarray
    covariance: np.ndarray


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The log-likelihood of a sample at some moments."""

    log_likelihood: float
    mean_score: np.ndarray  # its gradient by the mean
    covariance_score: np.ndarray  # and by the covariance, p by p
    precision: np.ndarray
    updated: Moments  # those of the rows with their missing values filled in: one step of the EM algorithm


@dataclass(frozen=True, eq=False)
class _Block:
    """The rows that lack equally many values. Their algebra is done in one stack."""

    rows: np.ndarray
    patterns: np.ndarray  # for each pattern, the columns that it lacks
    pattern_of_row: np.ndarray

    @cached_property
    def lacking(self) -> np.ndarray:
        """For each row, the columns that it lacks."""
        return self.patterns[self.pattern_of_row]


def _blocks(missing: np.ndarray) -> list[_Block]:
    lacks = missing.sum(axis=1)
    blocks = []
    for number in np.unique(lacks[lacks > 0]):
        rows = np.flatnonzero(lacks == number)
        lacking = np.nonzero(missing[rows])[1].reshape(-1, number)
        same = equal_rows(lacking)
        blocks.append(_Block(rows, lacking[same.first], same.group))
    return blocks


def _fill(residuals: np.ndarray, precision: np.ndarray, blocks: list[_Block]) -> list[np.ndarray]:
    """Replace the zeros that stand for missing residuals by their expectations. Return U for each pattern."""
    uncertainties = []
    for block in blocks:
        uncertainty = np.linalg.inv(precision[block.patterns[:, :, None], block.patterns[:, None, :]])
        from_observed = np.take_along_axis(residuals[block.rows] @ precision, block.lacking, axis=1)
        expected = -np.einsum("rij,rj->ri", uncertainty[block.pattern_of_row], from_observed)
        residuals[block.rows[:, None], block.lacking] = expected
        uncertainties.append(uncertainty)
    return uncertainties


@dataclass(frozen=True, eq=False)
class _Condensed:
    """Fewer rows with the same likelihood.

    The rows X of one pattern enter it only through [1 X]'[1 X]. So a square root [c Z] of that matrix can
    stand for them, where the residuals are Z - cm', and a row counts c^2 times.
    """

    constant: np.ndarray  # c
    values: np.ndarray  # Z, with 0 where missing
    answered: np.ndarray
    blocks: list[_Block]


def _condense(values: np.ndarray, missing: np.ndarray) -> _Condensed:
    """`values` has 0 where missing."""
    augmented = np.column_stack([np.ones(len(values)), values])
    width = augmented.shape[1]
    same = equal_rows(missing[:, missing.any(axis=0)])
    frequent = same.size > width

    rare_rows = ~frequent[same.group]
    parts = [augmented[rare_rows]]
    missing_parts = [missing[rare_rows]]
    by_pattern = np.argsort(same.group, kind="stable")
    ends = np.cumsum(same.size)
    for pattern in np.flatnonzero(frequent):
        own = augmented[by_pattern[ends[pattern] - same.size[pattern] : ends[pattern]]]
        eigen = scaled_eigen(own.T @ own)
        parts.append((eigen.vectors * np.sqrt(eigen.values.clip(0))).T * eigen.scale)
        missing_parts.append(np.tile(missing[same.first[pattern]], (width, 1)))

    stacked = np.vstack(parts)
    answered = ~np.vstack(missing_parts)
    return _Condensed(stacked[:, 0], stacked[:, 1:] * answered, answered, _blocks(~answered))


class Sample:
    """n rows of p variables, sorted by person. Each variable is centred on the mean of its answers."""

    def __init__(self, values: np.ndarray, person: np.ndarray) -> None:
        self.n, self.p = values.shape
        self.person = person
        self.missing = np.isnan(values)
        self.has_missing = bool(self.missing.any())
        self.answers = self.n - self.missing.sum(axis=0)  # of each variable
        mean = np.where(self.missing, 0, values).sum(axis=0) / self.answers
        self.values = np.where(self.missing, 0, values - mean)
        self.variances = np.einsum("ij,ij->j", self.values, self.values) / self.answers
        self._condensed = _condense(self.values, self.missing)

    @cached_property
    def _blocks(self) -> list[_Block]:
        return _blocks(self.missing)

    def evaluate(self, moments: Moments) -> Evaluation:
        """Raises LinAlgError unless the covariance is positive definite."""
        rows = self._condensed
        log_determinants = self.n * 2 * np.log(np.diag(np.linalg.cholesky(moments.covariance))).sum()
        precision = np.linalg.inv(moments.covariance)
        residuals = rows.values - np.outer(rows.constant, moments.mean) * rows.answered
        uncertainties = _fill(residuals, precision, rows.blocks)

        total_uncertainty = np.zeros(self.p**2)
        for block, uncertainty in zip(rows.blocks, uncertainties, strict=True):
            counts = np.bincount(block.pattern_of_row, rows.constant[block.rows] ** 2)
            cells = block.patterns[:, :, None] * self.p + block.patterns[:, None, :]
            total_uncertainty += np.bincount(cells.ravel(), (uncertainty * counts[:, None, None]).ravel(), self.p**2)
            log_determinants -= counts @ np.linalg.slogdet(uncertainty).logabsdet

        squares = residuals.T @ residuals
        shift = rows.constant @ residuals / self.n
        scatter = (squares + total_uncertainty.reshape(self.p, self.p)) / self.n
        return Evaluation(
            log_likelihood=-(log_determinants + np.sum(precision * squares)) / 2,
            mean_score=self.n * precision @ shift,
            covariance_score=self.n / 2 * precision @ (scatter - moments.covariance) @ precision,
            precision=precision,
            updated=Moments(moments.mean + shift, (scatter + scatter.T) / 2 - np.outer(shift, shift)),
        )

    def filled(self, moments: Moments) -> np.ndarray:
        """Each row's residual r, with expectations in place of its missing values."""
        residuals = (self.values - moments.mean) * ~self.missing
        _fill(residuals, np.linalg.inv(moments.covariance), self._blocks)
        return residuals

    def person_scores(self, moments: Moments, modelled: int) -> np.ndarray:
        """Each person's score for the moments that involve one of the first `modelled` variables.

        The columns are those variables' means, and then the cells of `free_cells`. The predictors' own
        moments are given, so each dummy adds only `modelled` columns.
        """
        precision = np.linalg.inv(moments.covariance)
        residuals = (self.values - moments.mean) * ~self.missing
        uncertainties = _fill(residuals, precision, self._blocks)
        mean_scores = residuals @ precision[:, :modelled]
        rows_each = np.bincount(self.person)

        columns = [group_sums(mean_scores, self.person)]
        for j in range(modelled):
            # Row j of P (rr' + U), for each row of the data.
            spread = residuals * mean_scores[:, [j]]
            for block, uncertainty in zip(self._blocks, uncertainties, strict=True):
                by_pattern = np.einsum("pij,pj->pi", uncertainty, precision[j, block.patterns])
                spread[block.rows[:, None], block.lacking] += by_pattern[block.pattern_of_row]
            scores = group_sums(spread, self.person) @ precision[:, j:] - np.outer(rows_each, precision[j, j:])
            scores[:, 0] /= 2  # a covariance fills two cells of the matrix, and a variance only one
            columns.append(scores)
        return np.hstack(columns)


def free_cells(modelled: int, p: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the covariance's upper triangle, as far as its first `modelled` rows."""
    return np.triu_indices(modelled, m=p)


def expected_information(precision: np.ndarray, first: Directions, second: Directions) -> np.ndarray:
    """One row's expected information between two sets of parameters, trace(P dC_1 P dC_2) / 2."""
    pu = precision @ second.u
    pv = precision @ second.v
    return (first.u.T @ pu) * (first.v.T @ pv) + (first.u.T @ pv) * (first.v.T @ pu)


def saturated_moments(sample: Sample) -> Moments | None:
    """The unrestricted estimates, by the EM algorithm (Dempster, Laird & Rubin, 1977). None if it finds none."""
    current = Moments(np.zeros(sample.p), np.diag(sample.variances))
    try:
        for _ in range(_MOST_CYCLES):
            once = sample.evaluate(current).updated
            if scaled_eigen(once.covariance).values[0] < 1e-9:
                return None
            step = _standardised(sample, once) - _standardised(sample, current)
            if not sample.has_missing or np.abs(step).max() < _TOLERANCE:
                return once
            current = _extrapolate(sample, current, once)
    except np.linalg.LinAlgError:
        return None
    return None


def _standardised(sample: Sample, moments: Moments) -> np.ndarray:
    sd = np.sqrt(sample.variances)
    return np.append(moments.mean / sd, moments.covariance / np.outer(sd, sd))


def _extrapolate(sample: Sample, start: Moments, once: Moments) -> Moments:
    """Leap along the path of two EM steps (SQUAREM; Varadhan & Roland, 2008).

    Plain EM crawls where a variable has hardly any answers in one condition. With the first step r and
    the change v between the two steps, the leap is 2ar + a^2 v for a = |r| / |v|. It is shortened until
    the likelihood does not fall; a = 1 gives the two plain steps.
    """
    at_once = sample.evaluate(once)
    twice = at_once.updated
    points = [_standardised(sample, moments) for moments in (start, once, twice)]
    step = np.linalg.norm(points[1] - points[0])
    change = np.linalg.norm(points[2] - 2 * points[1] + points[0])
    length = step / max(change, 1e-4 * step)
    while length > 1.5:
        weights = [(1 - length) ** 2, 2 * length * (1 - length), length**2]
        leap = Moments(
            mean=np.tensordot(weights, [start.mean, once.mean, twice.mean], axes=1),
            covariance=np.tensordot(weights, [start.covariance, once.covariance, twice.covariance], axes=1),
        )
        if np.diag(leap.covariance).min() > 0 and scaled_eigen(leap.covariance).values[0] > 1e-9:
            there = sample.evaluate(leap)
            if there.log_likelihood >= at_once.log_likelihood:
                return there.updated
        length /= 3
    return twice
