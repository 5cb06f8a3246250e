"""The cumulative-logit model (McCullagh, 1980), with a random intercept per person or without.

    P(answer <= j | u) = F(t_j - x'b - sd u),

where F is the logistic function and u is standard normal for each person. The integral over u is
taken by adaptive Gauss-Hermite quadrature (Pinheiro & Bates, 1995), as in R's `clmm`. The parameters
are the thresholds t, then the slopes b, and last the SD.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import optimize, special

from analysis.stats.estimators.fit import Fit, FixedDfErrors
from analysis.stats.estimators.groups import equal_rows, group_sums, rows_by_group_size
from analysis.stats.estimators.mixed import quasi_demean
from analysis.stats.estimators.newton import Local, NotConverged, inverse, maximise
from analysis.stats.estimators.sandwich import find_leverage, likelihood_errors
from analysis.stats.estimators.thresholds import Bounds, answer_bounds, cumulative_shares

NODES = 15
LOGISTIC_VARIANCE = np.pi**2 / 3
_INFINITY = 200.0  # the logistic distribution has no mass beyond it, to double precision
_START_SD = 1.3  # an intraclass correlation of about a third
_MOST_ROUNDS = 40
_PATTERNS_AT_ONCE = 500  # so that their scores at all nodes fit in the processor's cache


@dataclass(frozen=True, eq=False)
class _Patterns:
    """The distinct patterns of answers. People who gave the same answers to the same things share one."""

    bounds: Bounds  # a row for each answer of each pattern
    pattern: np.ndarray  # of each of those rows, sorted
    people: np.ndarray  # how many people have each pattern
    pattern_of_person: np.ndarray


@dataclass(frozen=True, eq=False)
class _Quadrature:
    """The values of u at which each pattern's likelihood is evaluated. Both are patterns by nodes."""

    nodes: np.ndarray
    log_weights: np.ndarray


@dataclass(frozen=True, eq=False)
class _AtNodes:
    """The likelihood's ingredients at one value of the parameters."""

    below: np.ndarray  # F(lower - sd u), rows by nodes
    above: np.ndarray  # 1 - F(upper - sd u), rows by nodes
    width: np.ndarray  # upper - lower, for each row
    posterior: np.ndarray  # the weight of each node given the answers, patterns by nodes
    log_likelihood: np.ndarray  # of each pattern


def _distinct_patterns(x: np.ndarray, category: np.ndarray, person: np.ndarray) -> _Patterns:
    answer = equal_rows(np.column_stack([x, category])).group
    pattern_of_person = np.empty(person[-1] + 1, np.intp)
    kept_rows = []
    kept_patterns = []
    found = 0
    for rows in rows_by_group_size(person):
        same = equal_rows(np.sort(answer[rows], axis=1))
        pattern_of_person[person[rows[:, 0]]] = found + same.group
        kept_rows.append(rows[same.first].ravel())
        kept_patterns.append(np.repeat(found + np.arange(len(same.first)), rows.shape[1]))
        found += len(same.first)
    kept = np.concatenate(kept_rows)
    return _Patterns(
        bounds=answer_bounds(x[kept], category[kept]),
        pattern=np.concatenate(kept_patterns),
        people=np.bincount(pattern_of_person),
        pattern_of_person=pattern_of_person,
    )


@dataclass(frozen=True, eq=False)
class _Modes:
    """For each pattern, the most likely u given the answers, and the SD of the normal curve that fits there."""

    mode: np.ndarray
    sd: np.ndarray


def _posterior_modes(patterns: _Patterns, parameters: np.ndarray, start: np.ndarray) -> _Modes:
    """Find all modes at once, by Newton's method."""
    person_sd = parameters[-1]
    lower = patterns.bounds.lower(parameters[:-1], _INFINITY)
    upper = patterns.bounds.upper(parameters[:-1], _INFINITY)
    mode = start
    for _ in range(50):
        shift = person_sd * mode[patterns.pattern]
        below = special.expit(lower - shift)
        above = special.expit(shift - upper)
        score = person_sd * group_sums(below - above, patterns.pattern) - mode
        curvature = person_sd**2 * group_sums(below * (1 - below) + above * (1 - above), patterns.pattern) + 1
        step = score / curvature
        mode = mode + step / (1 + np.abs(person_sd * step) / 2)  # a full step overshoots where the curve is flat
        if np.abs(step).max() < 1e-6:
            break
    return _Modes(mode, 1 / np.sqrt(curvature))


def _adapted_quadrature(modes: _Modes, nodes: int) -> _Quadrature:
    """Move the Gauss-Hermite nodes to where each pattern's integrand has its mass."""
    standard_nodes, weights = special.roots_hermitenorm(nodes)
    moved = modes.mode[:, None] + modes.sd[:, None] * standard_nodes
    log_density_ratio = (standard_nodes**2 - moved**2) / 2
    return _Quadrature(moved, np.log(weights * modes.sd[:, None]) + log_density_ratio)


def _evaluate(patterns: _Patterns, quadrature: _Quadrature, parameters: np.ndarray) -> _AtNodes:
    """An answer's probability is F(b) - F(a) = F(b) (1 - F(a)) (1 - exp(a - b)). The last factor is free of u."""
    lower = patterns.bounds.lower(parameters[:-1], _INFINITY)
    upper = patterns.bounds.upper(parameters[:-1], _INFINITY)
    shift = parameters[-1] * quadrature.nodes[patterns.pattern]
    below = special.expit(lower[:, None] - shift)
    above = special.expit(shift - upper[:, None])
    width = upper - lower

    log_probability = np.log(((1 - below) * (1 - above)).clip(1e-300))
    log_joint = group_sums(log_probability, patterns.pattern) + quadrature.log_weights
    largest = log_joint.max(axis=1)
    joint = np.exp(log_joint - largest[:, None])
    total = joint.sum(axis=1)
    of_widths = group_sums(np.log(-np.expm1(-width)), patterns.pattern)
    return _AtNodes(below, above, width, joint / total[:, None], largest + np.log(total) + of_widths)


def _width_slope(width: np.ndarray) -> np.ndarray:
    """The derivative of log(1 - exp(-width))."""
    return np.exp(-width) / -np.expm1(-width)


def _conditional_scores(patterns: _Patterns, quadrature: _Quadrature, at: _AtNodes, rows: np.ndarray) -> np.ndarray:
    """The gradient of some patterns' log-likelihoods given u: patterns by nodes by parameters.

    `rows` has a line for each of these patterns, with the numbers of its answers.
    """
    below = at.below.take(rows, axis=0)
    above = at.above.take(rows, axis=0)
    of_width = _width_slope(at.width[rows])[:, :, None]
    through_lower = (-below - of_width).mT @ patterns.bounds.lower_design.take(rows, axis=0)
    through_upper = (above + of_width).mT @ patterns.bounds.upper_design.take(rows, axis=0)
    by_sd = np.sum(below - above, axis=1) * quadrature.nodes[patterns.pattern[rows[:, 0]]]
    return np.dstack([through_lower + through_upper, by_sd])


def _expected_curvature(patterns: _Patterns, quadrature: _Quadrature, at: _AtNodes) -> np.ndarray:
    """Minus the Hessian given u, averaged over the posterior of u and summed over people."""
    bounds = patterns.bounds
    people = patterns.people[patterns.pattern]
    u = quadrature.nodes[patterns.pattern]
    posterior = at.posterior[patterns.pattern] * people[:, None]
    curvature = np.zeros((bounds.lower_design.shape[1] + 1,) * 2)

    width_design = bounds.upper_design - bounds.lower_design
    slope = _width_slope(at.width)
    curvature[:-1, :-1] = width_design.T * (people * slope * (1 + slope)) @ width_design
    for design, tail in ((bounds.lower_design, at.below), (bounds.upper_design, at.above)):
        density = tail * (1 - tail) * posterior
        with_sd = -np.sum(density * u, axis=1) @ design
        curvature[:-1, :-1] += design.T * density.sum(axis=1) @ design
        curvature[-1, :-1] += with_sd
        curvature[:-1, -1] += with_sd
        curvature[-1, -1] += np.sum(density * u**2)
    return curvature


@dataclass(frozen=True, eq=False)
class _Likelihood:
    local: Local
    scores: np.ndarray  # of one person with each pattern, patterns by parameters


def _likelihood(patterns: _Patterns, quadrature: _Quadrature, parameters: np.ndarray) -> _Likelihood:
    """The information is the expected curvature less the variance of the score (Louis, 1982)."""
    at = _evaluate(patterns, quadrature, parameters)
    information = _expected_curvature(patterns, quadrature, at)
    scores = np.empty((len(patterns.people), len(parameters)))
    for equally_long in rows_by_group_size(patterns.pattern):
        for start in range(0, len(equally_long), _PATTERNS_AT_ONCE):
            rows = equally_long[start : start + _PATTERNS_AT_ONCE]
            own = patterns.pattern[rows[:, 0]]
            deviations = _conditional_scores(patterns, quadrature, at, rows)
            scores[own] = np.einsum("pn,pnj->pj", at.posterior[own], deviations)
            deviations -= scores[own, None]
            deviations *= np.sqrt(at.posterior[own] * patterns.people[own, None])[:, :, None]
            flat = deviations.reshape(-1, len(parameters))
            information -= flat.T @ flat
    return _Likelihood(Local(patterns.people @ at.log_likelihood, patterns.people @ scores, information), scores)


def _in_domain(patterns: _Patterns, parameters: np.ndarray) -> bool:
    """Whether every answer's lower bound lies below its upper bound."""
    bounds = patterns.bounds
    return bool((bounds.lower(parameters[:-1], _INFINITY) < bounds.upper(parameters[:-1], _INFINITY)).all())


def _objective(patterns: _Patterns, quadrature: _Quadrature, parameters: np.ndarray) -> Local | None:
    if not _in_domain(patterns, parameters):
        return None
    return _likelihood(patterns, quadrature, parameters).local


def _maximum(patterns: _Patterns, start: np.ndarray, nodes: int) -> tuple[np.ndarray, _Likelihood]:
    """Each round holds its nodes fixed, so that it has one exact function to climb. The last hardly moves."""
    parameters = start
    mode = np.zeros(len(patterns.people))
    for _ in range(_MOST_ROUNDS):
        modes = _posterior_modes(patterns, parameters, mode)
        mode = modes.mode
        quadrature = _adapted_quadrature(modes, nodes)
        best = maximise(partial(_objective, patterns, quadrature), parameters, steps=2, tolerance=1e-3)
        settled = best.converged and np.abs(best.point - parameters).max() < 5e-4
        parameters = best.point
        if settled and _in_domain(patterns, parameters):
            return parameters, _likelihood(patterns, quadrature, parameters)
    raise NotConverged


def fit_cumulative(x: np.ndarray, y: np.ndarray, person: np.ndarray, random_intercept: bool) -> Fit:
    """Fit by maximum likelihood, with a sandwich by person for the robust errors.

    `x` has full rank and spans the intercept, and its rows are sorted by person. The thresholds take
    the place of its first column, whose coefficient is fixed at zero. Categories that nobody chose are
    skipped, which changes no coefficient.
    """
    _, category = np.unique(y, return_inverse=True)
    unit = person if random_intercept else np.arange(len(y))  # whose answers share one u
    patterns = _distinct_patterns(x[:, 1:], category, unit)

    # Differences between people spread the answers, so the thresholds start that much further apart.
    start_sd = _START_SD if random_intercept else 0.0
    thresholds = special.logit(cumulative_shares(category)) * np.sqrt(1 + start_sd**2 / LOGISTIC_VARIANCE)
    start = np.concatenate([thresholds, np.zeros(x.shape[1] - 1), [start_sd]])
    parameters, likelihood = _maximum(patterns, start, NODES if random_intercept else 1)

    to_coefficients = patterns.bounds.coefficient_rows(len(parameters))
    covariance = inverse(likelihood.local.information)
    influence = (likelihood.scores @ covariance @ to_coefficients.T)[patterns.pattern_of_person]
    if not random_intercept:
        influence = group_sums(influence, person)

    person_variance = float(parameters[-1] ** 2)
    leverage = find_leverage(quasi_demean(x, person, person_variance / LOGISTIC_VARIANCE), person)
    return Fit(
        coefficients=to_coefficients @ parameters,
        errors=likelihood_errors(influence, leverage),
        model_errors=FixedDfErrors(to_coefficients @ covariance @ to_coefficients.T, np.inf),
        variances={"person": person_variance} if random_intercept else {},
    )


def working_residuals(x: np.ndarray, y: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """The residuals e of a model without a random intercept, whose coefficients' error is about (X'X)^-1 X'e.

    An answer's score for its location x'b is F(lower) - (1 - F(upper)). Over the information of one answer,
    which is about the mean square of those scores, that is a residual in log odds.
    """
    _, category = np.unique(y, return_inverse=True)
    location = x @ coefficients
    # Each threshold is where the fitted share of the answers below it equals the observed share.
    thresholds = [
        optimize.brentq(lambda t, share: special.expit(t - location).mean() - share, -_INFINITY, _INFINITY, (share,))
        for share in cumulative_shares(category)
    ]
    limits = np.array([-np.inf, *thresholds, np.inf])
    scores = special.expit(limits[category] - location) - special.expit(location - limits[category + 1])
    return scores / np.mean(scores**2)
