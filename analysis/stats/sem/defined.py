"""Effects that are made from a model's parameters, such as the indirect effect a*b that := defines.

Their errors come from the delta method. A product of paths is not normal, though, so the interval and
p come from Monte Carlo draws of the parameters (Preacher & Selig, 2012). A weighted sum of the paths
into one outcome needs no draws, and is tested as a path is.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.estimators.newton import scaled_eigen
from analysis.stats.model.inference import Estimates, t_estimates
from analysis.stats.sem.constraints import label_places, with_definitions
from analysis.stats.sem.model import Model
from analysis.stats.sem.small_sample import Corrected
from analysis.stats.sem.solution import Solution

DRAWS = 50_000
_LEAST_DEFINED_SHARE = 0.99  # of the draws; sqrt(a) is undefined in some
_LARGEST = 1e100  # beyond this, a value counts as undefined

# The value of each parameter, or its row of values, by its place in the model.
Values = np.ndarray | Mapping[int, np.ndarray]


@dataclass(frozen=True, eq=False)
class Effects:
    """Some functions of the parameters in these places."""

    number: int
    places: tuple[int, ...]
    formulas: Callable[[Values], Iterable[np.ndarray]]

    def at(self, values: Values, shape: tuple[int, ...] = ()) -> Iterator[np.ndarray]:
        """Each effect in turn, or NaN where it is undefined. `shape` is that of one parameter's values."""
        for effect in self.formulas(values):
            yield np.broadcast_to(np.where(np.abs(effect) < _LARGEST, effect, np.nan), shape)


@dataclass(frozen=True)
class EffectEstimate:
    """Without a test, p and the limits are NaN."""

    estimate: float
    se: float
    se_adjusted: float
    ci_low: float = np.nan
    ci_high: float = np.nan
    p: float = np.nan
    df: float = np.nan  # only where the test is a t test


def defined_effects(model: Model) -> Effects:
    """The effects that a model defines by :=."""
    definitions = model.syntax.definitions
    places = label_places(model.parameters)

    def formulas(values: Values) -> list[np.ndarray]:
        known = with_definitions({label: values[place] for label, place in places.items()}, definitions)
        return [known[definition.name.text] for definition in definitions]

    return Effects(len(definitions), tuple(places.values()), formulas)


def estimate_effects(effects: Effects, corrected: Corrected, seed: int) -> list[EffectEstimate]:
    """An effect that is made from an untested parameter has no test."""
    if not effects.number:
        return []
    solution = corrected.solution
    estimates = effects.at(solution.values)
    all_draws = effects.at(_draw_parameters(effects.places, solution, corrected.parameters, seed), (DRAWS,))

    # Central differences, with a column for each parameter.
    steps = 1e-4 * solution.se + 1e-12
    all_above = effects.at(solution.values[:, None] + np.diag(steps), steps.shape)
    all_below = effects.at(solution.values[:, None] - np.diag(steps), steps.shape)
    # A curved function would not agree with its tangent after arbitrary moves.
    moves = solution.se[:, None] * np.random.default_rng(0).normal(0, 3, (len(steps), 8))
    all_moved = effects.at(solution.values[:, None] + moves, moves.shape[1:])

    results = []
    for estimate, draws, above, below, moved in zip(estimates, all_draws, all_above, all_below, all_moved, strict=True):
        gradient = (above - below) / (2 * steps)
        is_linear = np.allclose(moved - estimate, gradient @ moves, rtol=1e-6, atol=0)
        results.append(_estimate_effect(float(estimate), gradient, draws, is_linear, corrected))
    return results


def _estimate_effect(
    estimate: float, gradient: np.ndarray, draws: np.ndarray, is_linear: bool, corrected: Corrected
) -> EffectEstimate:
    solution = corrected.solution
    ratio = np.divide(corrected.parameters.se, solution.se, out=np.ones(len(gradient)), where=solution.se > 0)
    se = _delta_error(solution, gradient)
    se_adjusted = _delta_error(solution, np.where(gradient == 0, 0, gradient * ratio))
    defined = draws[~np.isnan(draws)]
    varies = se > 1e-6 * (np.abs(gradient) @ solution.se)  # constraints can make errors cancel, up to rounding
    if not varies or len(defined) < _LEAST_DEFINED_SHARE * DRAWS:
        return EffectEstimate(estimate, se, se_adjusted)

    contrast = corrected.contrast(np.where(solution.se > 0, gradient, 0)) if is_linear else None
    if contrast is None:
        low, high = np.quantile(defined, [ALPHA / 2, 1 - ALPHA / 2])
        return EffectEstimate(estimate, se, se_adjusted, low, high, _two_sided_p(defined))
    test = t_estimates(estimate, contrast.se, contrast.df)  # the effect may add a constant to the contrast
    limits = test.interval()
    return EffectEstimate(estimate, se, *map(float, (test.se, limits.low, limits.high, test.p, test.df)))


def _delta_error(solution: Solution, gradient: np.ndarray) -> float:
    """sqrt(g'Vg), for the gradient g and the parameters' covariance V."""
    return float(np.sqrt(np.maximum(gradient @ solution.covariance @ gradient, 0)))


def _two_sided_p(draws: np.ndarray) -> float:
    """Twice the share of the draws on the rarer side of zero. Adding one to both counts keeps it above 0."""
    rarer_side = min(np.count_nonzero(draws <= 0), np.count_nonzero(draws >= 0))
    return min(1.0, 2 * (int(rarer_side) + 1) / (len(draws) + 1))


def _draw_parameters(places: Iterable[int], solution: Solution, corrected: Estimates, seed: int) -> Values:
    """Draw these parameters with their correlations, each from its own t distribution (a normal copula)."""
    values = {place: np.asarray(solution.values[place]) for place in places}
    random = [place for place in values if solution.se[place] > 0]
    eigen = scaled_eigen(solution.covariance[np.ix_(random, random)])
    root = (eigen.vectors * np.sqrt(np.where(eigen.values > 1e-12, eigen.values, 0))) @ eigen.vectors.T
    normal = root @ np.random.default_rng(seed).standard_normal((len(random), DRAWS))

    grid = np.linspace(-6, 6, 241)  # the t quantile is slow, so it is interpolated
    for place, z in zip(random, normal, strict=True):
        t = np.interp(z, grid, special.stdtrit(corrected.df[place], special.ndtr(grid)))
        values[place] = solution.values[place] + corrected.se[place] * t
    return values
