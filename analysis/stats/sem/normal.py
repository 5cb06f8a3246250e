"""The multivariate normal likelihood of rows with gaps. Complete rows cost nothing after the first pass."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.stats.clustered import person_sums


@dataclass(frozen=True, eq=False)
class Expected:
    """The log-likelihood at some mean and covariance, and its gradient with respect to each."""

    loglik: float
    precision: np.ndarray
    shift: np.ndarray  # the rows' expected mean, less the mean
    scatter: np.ndarray  # their expected mean outer product about the mean
    by_mean: np.ndarray
    by_covariance: np.ndarray


class Sample:
    def __init__(self, values: np.ndarray, person: np.ndarray) -> None:
        self.values, self.person = values - np.nanmean(values, axis=0), person
        self.n, self.p = values.shape
        self.gaps = np.isnan(values)
        lacking = self.gaps.sum(axis=1)
        complete = self.values[lacking == 0]
        self._count, self._sum, self._squares = len(complete), complete.sum(axis=0), complete.T @ complete
        self._partial = np.flatnonzero(lacking)
        # Rows with equally many gaps are handled together, and each pattern of gaps is inverted once.
        self._groups = []
        for k in np.unique(lacking[self._partial]):
            rows = np.flatnonzero(lacking[self._partial] == k)
            holes = np.nonzero(self.gaps[self._partial[rows]])[1].reshape(-1, k)
            patterns, which = np.unique(holes, axis=0, return_inverse=True)
            self._groups.append((rows, holes, patterns, which))

    @property
    def has_gaps(self) -> bool:
        return bool(self._groups)

    def _fill(self, residuals: np.ndarray, precision: np.ndarray) -> Iterator[np.ndarray]:
        """Put expectations into the partial rows' gaps. Yields each group's covariances of the gaps."""
        pull = residuals @ precision
        for rows, holes, patterns, which in self._groups:
            unknown = np.linalg.inv(precision[patterns[:, :, None], patterns[:, None, :]])
            residuals[rows[:, None], holes] = -np.einsum("rij,rj->ri", unknown[which], pull[rows[:, None], holes])
            yield unknown

    def expected(self, mean: np.ndarray, covariance: np.ndarray) -> Expected:
        """Raises LinAlgError unless the covariance is positive definite."""
        log_det = 2 * np.log(np.diag(np.linalg.cholesky(covariance))).sum() * self.n
        precision = np.linalg.inv(covariance)
        residuals = np.nan_to_num(self.values[self._partial] - mean)
        doubt = np.zeros(self.p**2)
        for unknown, (_, _, patterns, which) in zip(self._fill(residuals, precision), self._groups, strict=True):
            counts = np.bincount(which)
            cells = patterns[:, :, None] * self.p + patterns[:, None, :]
            doubt += np.bincount(cells.ravel(), (unknown * counts[:, None, None]).ravel(), self.p**2)
            log_det -= counts @ np.linalg.slogdet(unknown)[1]
        total = self._sum - self._count * mean
        squares = self._squares - np.outer(self._sum, mean) - np.outer(mean, total) + residuals.T @ residuals
        shift, scatter = (total + residuals.sum(axis=0)) / self.n, (squares + doubt.reshape(self.p, -1)) / self.n
        by_covariance = self.n / 2 * precision @ (scatter - covariance) @ precision
        loglik = -(log_det + (precision * squares).sum()) / 2
        return Expected(loglik, precision, shift, scatter, self.n * precision @ shift, by_covariance)

    def saturated(self) -> tuple[np.ndarray, np.ndarray, bool]:
        """The unrestricted mean and covariance, by expectation maximisation, and whether that converged."""
        mean, covariance = np.zeros(self.p), np.diag(np.nanvar(self.values, axis=0))
        sd = np.sqrt(np.diag(covariance))
        for _ in range(2000):
            step = self.expected(mean, covariance)
            before = covariance
            mean, covariance = mean + step.shift, step.scatter - np.outer(step.shift, step.shift)
            if not self.has_gaps or np.abs((covariance - before) / np.outer(sd, sd)).max() < 1e-9:
                return mean, covariance, True
        return mean, covariance, False

    def filled(self, mean: np.ndarray, precision: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """Every row less the mean, with expectations in its gaps; and each group's covariances of the gaps."""
        residuals = np.nan_to_num(self.values - mean)
        partial = residuals[self._partial]
        unknowns = list(self._fill(partial, precision))
        residuals[self._partial] = partial
        return residuals, unknowns

    def person_scores(self, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """Each person's gradient with respect to the means, then to the upper triangle of the covariance."""
        precision = np.linalg.inv(covariance)
        residuals, unknowns = self.filled(mean, precision)
        sizes = np.bincount(self.person)
        excess = -sizes[:, None, None] * covariance
        for i in range(self.p):
            excess[:, i] += person_sums(residuals * residuals[:, [i]], self.person)
        for unknown, (rows, holes, _, which) in zip(unknowns, self._groups, strict=True):
            owner = self.person[self._partial[rows]]
            np.add.at(excess, (owner[:, None, None], holes[:, :, None], holes[:, None, :]), unknown[which])
        by_mean = person_sums(residuals, self.person) @ precision
        return np.hstack([by_mean, triangle(precision @ excess @ precision / 2)])


def triangle(gradient: np.ndarray) -> np.ndarray:
    """A gradient with respect to a symmetric matrix, as one with respect to its upper triangle."""
    i, j = np.triu_indices(gradient.shape[-1])
    return gradient[..., i, j] * np.where(i == j, 1, 2)


def information(
    precision: np.ndarray, a: tuple[np.ndarray, np.ndarray], b: tuple[np.ndarray, np.ndarray]
) -> np.ndarray:
    """One row's expected information between two sets of parameters, given as `Model.directions`."""
    (u, v), (pu, pv) = a, (precision @ b[0], precision @ b[1])
    return (u.T @ pu) * (v.T @ pv) + (u.T @ pv) * (v.T @ pu)
