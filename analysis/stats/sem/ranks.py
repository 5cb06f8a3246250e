"""Test an equation once more, in a way that depends only on the order of the answers.

A ceiling flattens a path wherever another variable has pushed the answers against it. That passes for
moderation, and so do effects that multiply, as they do on counts, durations and odds. So a product is
tested in an ordered probit model, on the normal scores of the predictors. That model takes the noise for
constant, which it is not among small counts or stray zeros. So on a count or a duration, a product must
also hold in the log-linear model that the contrasts use.

A straight line also misses part of a predictor with a long tail, and leaves that part to whatever
correlates with it. So in an equation with a measure that is no rating, the other paths are tested by
least squares on normal scores.
"""

import numpy as np

from analysis.stats.estimators.clustered_probit import coarsen, fit_clustered_probit, normal_scores
from analysis.stats.estimators.correlation import value_order
from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.glm import LOG, fit_glm
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.newton import NotConverged, scaled_eigen
from analysis.stats.model.inference import estimate_coefficients
from analysis.stats.sem.data import Prepared
from analysis.stats.sem.parameters import targets
from analysis.stats.sem.scores import score
from analysis.stats.sem.solution import Solution
from analysis.stats.sem.terms import Latent, Side


def _side_values(prepared: Prepared, side: Side | Latent) -> np.ndarray:
    if isinstance(side, Latent):
        return score(prepared.model, prepared.rows, side.name)
    values = prepared.uncoded[side.variable]
    return values if side.level is None else np.where(np.isnan(values), np.nan, values == side.level)


def _direction(solution: Solution, side: Side | Latent) -> float:
    """A score runs with the first item, and a latent variable against it if that item's loading is negative."""
    if not isinstance(side, Latent):
        return 1.0
    index = solution.model.index
    first_item = solution.model.measured_by(side.name)[0]
    return float(np.sign(solution.implied.effects[index[first_item], index[side.name]]))


def _directed_p(fit: Fit | None, signs: np.ndarray) -> np.ndarray:
    """For each coefficient but the intercept. It is 1 where there is no test, or the sign is not the expected one."""
    if fit is None:
        return np.ones(len(signs))
    slopes = estimate_coefficients(fit, 1 + np.arange(len(signs)))
    return np.where(np.sign(slopes.estimate) == signs, np.nan_to_num(slopes.p, nan=1.0), 1.0)


def _log_linear_p(x: np.ndarray, y: np.ndarray, person: np.ndarray, signs: np.ndarray) -> np.ndarray:
    try:
        return _directed_p(fit_glm(x, y, person, np.zeros(len(y), np.intp), LOG).fit, signs)
    except NotConverged:
        return _directed_p(None, signs)


def _test_equation(prepared: Prepared, solution: Solution, places: np.ndarray, is_product: np.ndarray) -> np.ndarray:
    """The p value of each path into one outcome."""
    sides_of = prepared.specification.sides_of
    outcome = prepared.model.parameters[places[0]].lhs
    causes = [prepared.model.parameters[place].rhs for place in places]
    values = {side: _side_values(prepared, side) for cause in causes for side in sides_of(cause)}
    y = score(prepared.model, prepared.rows, outcome)
    complete = ~np.isnan(y + sum(values.values()))
    if not complete.any() or np.ptp(y[complete]) == 0:
        return np.ones(len(places))

    scores = {side: normal_scores(value_order(own[complete])) for side, own in values.items()}
    columns = [np.prod([scores[side] for side in sides_of(cause)], axis=0) for cause in causes]
    x = np.column_stack([np.ones(len(columns[0])), *columns])
    if len(x) <= x.shape[1] or scaled_eigen(x.T @ x).values[0] < 1e-9:
        return np.ones(len(places))
    directions = [[_direction(solution, side) for side in (*sides_of(outcome), *sides_of(cause))] for cause in causes]
    signs = np.sign(solution.values[places]) * [np.prod(own) for own in directions]

    order = value_order(y[complete])
    person = prepared.rows.where(complete).person
    line = fit_least_squares(x, normal_scores(order), person)
    # The sandwich is too small where a rare event happens to be absent from a group, and the plain error is not.
    p = np.maximum(_directed_p(line, signs), _directed_p(line.model_based(), signs))
    if not is_product.any():
        return p

    of_products = _directed_p(fit_clustered_probit(x, coarsen(order), person), signs)
    if prepared.specification.kinds_among([outcome]).get(outcome) in ("count", "duration"):
        of_products = np.maximum(of_products, _log_linear_p(x, y[complete], person, signs))
    return np.where(is_product, of_products, p)


def rank_tests(prepared: Prepared, solution: Solution) -> np.ndarray:
    """For each parameter, its p value on ranks. It is NaN for one that needs no such test.

    On a rating, a product of two of the design's factors needs none, so that it agrees with their analysis of variance.
    """
    specification = prepared.specification
    model = prepared.model
    p = np.full(len(model.parameters), np.nan)
    for outcome in targets(model.parameters, "~"):
        places = np.flatnonzero(
            [path.op == "~" and path.lhs == outcome and path.fixed != 0 for path in model.parameters]
        )
        causes = [model.parameters[place].rhs for place in places]
        is_product = np.array([specification.is_product(cause) for cause in causes], bool)
        needed = is_product & np.array([not specification.is_from_design(cause) for cause in causes], bool)
        if specification.kinds_among([outcome, *causes]):
            needed = np.ones(len(places), bool)
        needed &= model.constraints.estimated[places]
        if needed.any():
            p[places[needed]] = _test_equation(prepared, solution, places, is_product)[needed]
    return p
