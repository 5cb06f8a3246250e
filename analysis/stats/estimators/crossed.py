"""The linear model with crossed random effects of people and of stimuli, fitted by REML.

Of the two kinds of unit, call the one with more cells "outer" and the other "inner". With U and Z the
matrices that say which outer and which inner cell each row is in, the answers have the covariance

    V = B + Z G Z',    where B = s^2 I + U D U'.

B has a small block for each outer unit, so it is cheap to invert. Woodbury's identity then leaves one
dense matrix, of the size of the inner cells:

    V^-1 = B^-1 - B^-1 Z C Z' B^-1,    where C = (G^-1 + Z' B^-1 Z)^-1.

The variances are found by average-information steps (Gilmour, Thompson & Cullis, 1995). They are
ordered: the outer components, the inner ones, and last the residual variance s^2.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, sparse

from analysis.stats.estimators.components import Units
from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.newton import NotConverged, inverse
from analysis.stats.estimators.satterthwaite import SatterthwaiteErrors, Sensitivity

MOST_INNER_CELLS = 2500  # beyond this the dense matrix takes too long
_FLOOR = 1e-7  # of the answers' variance; it keeps G and B invertible when a variance reaches zero
_TOLERANCE = 1e-6  # of the deviance
_MOST_STEPS = 60
_MOST_CELLS_AT_ONCE = 400_000  # of one temporary array, so that it fits in the processor's cache


@dataclass(frozen=True, eq=False)
class _Problem:
    x: np.ndarray
    y: np.ndarray  # scaled to unit variance
    outer: Units
    inner: Units
    crossing: sparse.csr_array  # U'Z: the number of rows in each outer and inner cell


@dataclass(frozen=True, eq=False)
class _Precision:
    """V^-1, in the pieces that Woodbury's identity gives. N is the diagonal matrix of the outer cells' sizes."""

    problem: _Problem
    residual_variance: float
    shrinkage: list[np.ndarray]  # the blocks of H = (s^2 I + DN)^-1 D, for which B^-1 = (I - UHU') / s^2
    sparse_shrinkage: sparse.csr_array
    inner_precision: list[np.ndarray]  # the blocks of G^-1
    conditional: np.ndarray  # C
    log_determinant: float  # of V

    def _solve_outer(self, values: np.ndarray) -> np.ndarray:
        sum_rows = self.problem.outer.sum_rows
        return (values - sum_rows.T @ (self.sparse_shrinkage @ (sum_rows @ values))) / self.residual_variance

    def solve(self, values: np.ndarray) -> np.ndarray:
        """V^-1 times a matrix with a row per answer."""
        sum_rows = self.problem.inner.sum_rows
        first = self._solve_outer(values)
        return first - self._solve_outer(sum_rows.T @ (self.conditional @ (sum_rows @ first)))


def _precision(problem: _Problem, variances: np.ndarray) -> _Precision:
    outer = problem.outer
    inner = problem.inner
    residual_variance = float(variances[-1])
    log_determinant = (len(problem.y) - len(outer)) * np.log(residual_variance)

    shrinkage = []
    for cells, d in zip(outer.blocks, outer.covariance(variances[: len(outer.components)]), strict=True):
        total = residual_variance * np.eye(cells.shape[1]) + d * outer.sizes[cells][:, None, :]
        shrinkage.append(np.linalg.solve(total, d))
        log_determinant += np.linalg.slogdet(total).logabsdet.sum()
    sparse_shrinkage = outer.to_sparse(shrinkage)

    inner_precision = []
    for g in inner.covariance(variances[len(outer.components) : -1]):
        floored = g + _FLOOR * np.eye(g.shape[1])
        inner_precision.append(np.linalg.inv(floored))
        log_determinant += np.linalg.slogdet(floored).logabsdet.sum()

    explained = problem.crossing.T @ (sparse_shrinkage @ problem.crossing)
    information = (sparse.diags_array(inner.sizes, dtype=float) - explained) / residual_variance  # Z' B^-1 Z
    factor = linalg.cholesky((inner.to_sparse(inner_precision) + information).toarray(), lower=True, overwrite_a=True)
    log_determinant += 2 * np.log(np.diag(factor)).sum()
    lower_half, _ = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)
    conditional = lower_half + np.tril(lower_half, -1).T
    return _Precision(
        problem, residual_variance, shrinkage, sparse_shrinkage, inner_precision, conditional, float(log_determinant)
    )


def _outer_traces(precision: _Precision) -> np.ndarray:
    """trace(V^-1 U S_k U'), from the blocks of U'V^-1 U = EN - E (U'Z C Z'U) E', where E = (I - NH) / s^2."""
    problem = precision.problem
    blocks = []
    for cells, shrinkage in zip(problem.outer.blocks, precision.shrinkage, strict=True):
        sizes = problem.outer.sizes[cells]
        e = (np.eye(cells.shape[1]) - sizes[:, :, None] * shrinkage) / precision.residual_variance
        blocks.append(e * sizes[:, None, :] - e @ _through_inner(precision, cells) @ e.mT)
    return problem.outer.traces(blocks)


def _through_inner(precision: _Precision, cells: np.ndarray) -> np.ndarray:
    """The blocks of U'Z C Z'U for a stack of outer units, a few units at a time."""
    units, size = cells.shape
    batch = max(_MOST_CELLS_AT_ONCE // (size * len(precision.conditional)), 1)
    blocks = np.empty((units, size, size))
    for start in range(0, units, batch):
        crossing = precision.problem.crossing[cells[start : start + batch].ravel()]
        product = (crossing @ precision.conditional).reshape(-1, size, len(precision.conditional))
        entries = crossing.tocoo()
        terms = product[entries.row // size, :, entries.col] * entries.data[:, None]
        blocks[start : start + batch] = np.add.reduceat(terms, crossing.indptr[:-1]).reshape(-1, size, size)
    return blocks


def _inner_traces(precision: _Precision) -> np.ndarray:
    """trace(V^-1 Z S_k Z'), from the blocks of Z'V^-1 Z = G^-1 - G^-1 C G^-1."""
    inner = precision.problem.inner
    pairs = zip(precision.inner_precision, inner.blocks_of(precision.conditional), strict=True)
    return inner.traces([g_inverse - g_inverse @ c @ g_inverse for g_inverse, c in pairs])


@dataclass(frozen=True, eq=False)
class _State:
    """The model at one set of variances. V_k is the derivative of V by the k-th, and P is REML's projection."""

    variances: np.ndarray
    coefficients: np.ndarray
    covariance: np.ndarray  # M = (X'V^-1 X)^-1
    covariance_slopes: np.ndarray  # M X'V^-1 V_k V^-1 X M
    deviance: float  # log |V| + log |X'V^-1 X| + y'Py
    gradient: np.ndarray  # of the deviance: trace(P V_k) - y'P V_k P y
    curvature: np.ndarray  # of the deviance, by the average information: y'P V_k P V_l P y


def _evaluate(problem: _Problem, variances: np.ndarray) -> _State:
    precision = _precision(problem, variances)
    solved = precision.solve(np.column_stack([problem.x, problem.y]))
    solved_x = solved[:, :-1]
    covariance = np.linalg.inv(problem.x.T @ solved_x)
    coefficients = covariance @ (solved_x.T @ problem.y)
    projected = solved[:, -1] - solved_x @ coefficients  # Py

    # For each variance: X'V^-1 V_k V^-1 X, and the vector V_k P y.
    through_x = []
    working = []
    for units in (problem.outer, problem.inner):
        by_cell = units.sum_rows @ np.column_stack([solved_x, projected])
        for product in units.times_patterns(by_cell):
            through_x.append(by_cell[:, :-1].T @ product[:, :-1])
            working.append(units.sum_rows.T @ product[:, -1])
    through_x.append(solved_x.T @ solved_x)
    vectors = np.column_stack([*working, projected])

    # V is the sum of variance_k V_k, and trace(V^-1 V) = n. That gives the residual's trace.
    traces = np.concatenate([_outer_traces(precision), _inner_traces(precision)])
    traces = np.append(traces, (len(problem.y) - variances[:-1] @ traces) / variances[-1])
    along_x = solved_x.T @ vectors
    return _State(
        variances=variances,
        coefficients=coefficients,
        covariance=covariance,
        covariance_slopes=covariance @ np.array(through_x) @ covariance,
        deviance=precision.log_determinant - np.linalg.slogdet(covariance).logabsdet + problem.y @ projected,
        gradient=traces - np.sum(covariance * np.array(through_x), axis=(1, 2)) - projected @ vectors,
        curvature=vectors.T @ precision.solve(vectors) - along_x.T @ covariance @ along_x,
    )


def _step(state: _State, lowest: np.ndarray) -> np.ndarray:
    """The step that minimises the deviance's quadratic approximation, with no variance below its bound."""
    scale = np.sqrt(np.diag(state.curvature).clip(1e-12))
    # A slight ridge keeps the step defined where two components cannot be told apart.
    root = linalg.cholesky(state.curvature / np.outer(scale, scale) + 1e-7 * np.eye(len(scale)))
    room = (state.variances - lowest) * scale
    target = root @ room - linalg.solve_triangular(root, state.gradient / scale, trans="T")
    above_bounds, _ = optimize.nnls(root, target, maxiter=1000)
    return lowest + above_bounds / scale - state.variances


def _minimise(problem: _Problem) -> _State:
    components = len(problem.outer.components) + len(problem.inner.components)
    lowest = np.append(np.zeros(components), 1e3 * _FLOOR)
    state = _evaluate(problem, np.append(np.full(components, 0.4 / components), 0.5))
    for _ in range(_MOST_STEPS):
        step = _step(state, lowest)
        if -state.gradient @ step < _TOLERANCE:
            return state
        for _ in range(12):
            trial = _evaluate(problem, np.maximum(state.variances + step, lowest))
            if trial.deviance < state.deviance:
                break
            step = step / 2
        else:
            return state  # what is left to gain is below the deviance's rounding error
        state = trial
    raise NotConverged


def _errors(state: _State, sd: float, uncertain: np.ndarray) -> SatterthwaiteErrors:
    """`uncertain` marks the variances whose own error counts in the degrees of freedom."""
    sensitivity = Sensitivity(
        covariance_slopes=sd**2 * state.covariance_slopes[uncertain],
        parameter_covariance=2 * inverse(state.curvature[np.ix_(uncertain, uncertain)]),
    )
    return SatterthwaiteErrors(sd**2 * state.covariance, lambda: sensitivity)


def fit_crossed(x: np.ndarray, y: np.ndarray, people: Units, stimuli: Units) -> Fit:
    """Fit the model as lmer does, with Satterthwaite's degrees of freedom. Raises NotConverged.

    The degrees of freedom use the average information where lmerTest uses the observed one. The two are
    equal in a balanced design. lmerTest takes a variance that is estimated at zero for known, and so do
    `model_errors`. With three stimuli that gives 8% false positives, so `errors` keep it uncertain.
    """
    outer, inner = sorted([people, stimuli], key=len, reverse=True)
    sd = float(np.std(y - x @ np.linalg.lstsq(x, y)[0]))
    problem = _Problem(x, y / sd, outer, inner, outer.sum_rows @ inner.sum_rows.T)
    state = _minimise(problem)

    errors = _errors(state, sd, uncertain=np.ones(len(state.variances), bool))
    model_errors = _errors(state, sd, uncertain=state.variances > _FLOOR)

    # Components that apply to some of the rows each are averaged under their common name.
    names = [*(component.name for component in (*outer.components, *inner.components)), "residual"]
    shares = np.concatenate([outer.coverage(), inner.coverage(), [1]])
    variances = dict.fromkeys(names, 0.0)
    for name, share, variance in zip(names, shares, state.variances, strict=True):
        variances[name] += float(share * variance * sd**2)
    return Fit(sd * state.coefficients, errors, model_errors, variances)
