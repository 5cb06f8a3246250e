"""The effects that a model defines by :=, such as the indirect effect a*b.

Their errors come from the delta method. A product of paths is not normal, though, so the interval and
p come from Monte Carlo draws of the parameters (Preacher & Selig, 2012).
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.estimators.newton import scaled_eigen
from analysis.stats.model.inference import Estimates
from analysis.stats.sem.constraints import label_places, labelled_values, with_definitions
from analysis.stats.sem.solution import Solution

DRAWS = 50_000
_LEAST_DEFINED_SHARE = 0.99  # of the draws; sqrt(a) is undefined in some
_LARGEST = 1e100  # beyond this, a value counts as undefined


@dataclass(frozen=True)
class DefinedEffect:
    """Without a test, p and the limits are NaN."""

    name: str
    text: str
    estimate: float
    se: float
    se_adjusted: float
    ci_low: float = np.nan
    ci_high: float = np.nan
    p: float = np.nan


def evaluate_effects(solution: Solution, values: np.ndarray) -> dict[str, np.ndarray]:
    """Each := effect at these values of the parameters, which may have a further axis."""
    model = solution.model
    return _effects(solution, labelled_values(model.parameters, values), values.shape[1:])


def _effects(solution: Solution, labels: dict[str, np.ndarray], shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    definitions = solution.model.syntax.definitions
    known = with_definitions(labels, definitions)
    effects = {}
    for definition in definitions:
        value = np.broadcast_to(known[definition.name.text], shape)
        effects[definition.name.text] = np.where(np.abs(value) < _LARGEST, value, np.nan)
    return effects


def defined_effects(solution: Solution, corrected: Estimates, seed: int) -> list[DefinedEffect]:
    """`corrected` has the parameters' small-sample errors. An effect made from an untested one has no test."""
    definitions = solution.model.syntax.definitions
    if not definitions:
        return []
    estimates = evaluate_effects(solution, solution.values)
    draws = _effects(solution, _draw_labels(solution, corrected, seed), (DRAWS,))

    # Central differences, with a column for each parameter.
    steps = 1e-4 * solution.se + 1e-12
    above = evaluate_effects(solution, solution.values[:, None] + np.diag(steps))
    below = evaluate_effects(solution, solution.values[:, None] - np.diag(steps))
    ratio = np.divide(corrected.se, solution.se, out=np.ones(len(steps)), where=solution.se > 0)

    effects = []
    for definition in definitions:
        name = definition.name.text
        gradient = (above[name] - below[name]) / (2 * steps)
        se = _delta_error(solution, gradient)
        se_adjusted = _delta_error(solution, np.where(gradient == 0, 0, gradient * ratio))
        defined = draws[name][~np.isnan(draws[name])]
        point = (name, definition.text, float(estimates[name]), se, se_adjusted)
        if not se > 1e-9 or len(defined) < _LEAST_DEFINED_SHARE * DRAWS:
            effects.append(DefinedEffect(*point))
            continue
        low, high = np.quantile(defined, [ALPHA / 2, 1 - ALPHA / 2])
        effects.append(DefinedEffect(*point, ci_low=low, ci_high=high, p=_two_sided_p(defined)))
    return effects


def _delta_error(solution: Solution, gradient: np.ndarray) -> float:
    """sqrt(g'Vg), for the gradient g and the parameters' covariance V."""
    return float(np.sqrt(np.maximum(gradient @ solution.covariance @ gradient, 0)))


def _two_sided_p(draws: np.ndarray) -> float:
    """Twice the share of the draws on the rarer side of zero. Adding one to both counts keeps it above 0."""
    rarer_side = min(np.count_nonzero(draws <= 0), np.count_nonzero(draws >= 0))
    return min(1.0, 2 * (int(rarer_side) + 1) / (len(draws) + 1))


def _draw_labels(solution: Solution, corrected: Estimates, seed: int) -> dict[str, np.ndarray]:
    """Draw the labelled parameters with their correlations, each from its own t distribution (a normal copula)."""
    places = label_places(solution.model.parameters)
    labels = {label: np.asarray(solution.values[place]) for label, place in places.items()}
    random = {label: place for label, place in places.items() if solution.se[place] > 0}
    eigen = scaled_eigen(solution.covariance[np.ix_(list(random.values()), list(random.values()))])
    root = (eigen.vectors * np.sqrt(np.where(eigen.values > 1e-12, eigen.values, 0))) @ eigen.vectors.T
    normal = root @ np.random.default_rng(seed).standard_normal((len(random), DRAWS))

    grid = np.linspace(-6, 6, 241)  # the t quantile is slow, so it is interpolated
    for (label, place), z in zip(random.items(), normal, strict=True):
        t = np.interp(z, grid, special.stdtrit(corrected.df[place], special.ndtr(grid)))
        labels[label] = solution.values[place] + corrected.se[place] * t
    return labels
