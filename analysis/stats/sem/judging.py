"""Whether a fitted model fits, where products would mislead its indices."""

from dataclasses import dataclass, replace
from functools import cached_property

from analysis.errors import Unsupported
from analysis.stats.sem.data import Prepared, without_latent_products
from analysis.stats.sem.estimation import estimate
from analysis.stats.sem.indices import Verdict, fit_indices, judge
from analysis.stats.sem.refit import WiderModel, fit_wider, free_products
from analysis.stats.sem.solution import FitFailed, Solution


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model with its rows and its solution."""

    prepared: Prepared
    solution: Solution

    @cached_property
    def indices(self) -> dict[str, float]:
        return fit_indices(self.solution, self.prepared.rows)


def model_to_judge(fitted: Fitted) -> Fitted | None:
    """The model without its latent products, or None if that cannot be fitted.

    Product indicators would hide misfit, or with skewed items fake it.
    """
    if not fitted.prepared.specification.latent_products:
        return fitted
    reduced = without_latent_products(fitted.prepared)
    try:
        return Fitted(reduced, estimate(reduced.model, reduced.rows))
    except FitFailed:
        return None


def _fits_with_free_products(fitted: Fitted) -> bool:
    """Whether the only misfit is lavaan's assumption that the product of an outcome correlates with nothing."""
    prepared = fitted.prepared
    wider = free_products(WiderModel(prepared.model, prepared.rows), prepared.specification.endogenous_products)
    if not wider.additions:
        return False
    try:
        solution = fit_wider(wider, fitted.solution)
    except (FitFailed, Unsupported):
        return False
    return not judge(fit_indices(solution, wider.rows)).missed_limits


def verdict_on(fitted: Fitted) -> Verdict:
    """The verdict of the indices, and whether any misfit comes from the products alone."""
    verdict = judge(fitted.indices)
    if verdict.missed_limits and _fits_with_free_products(fitted):
        return replace(verdict, from_products=True)
    return verdict
