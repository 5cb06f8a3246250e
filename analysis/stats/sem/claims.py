"""Which paths and effects a sentence may claim.

A claim needs the effect both as written and in the wider model of `refit`, with the same sign. Some
also need the test of `ranks`. The p of such a joint claim is the largest of its tests' p values (the
intersection-union test; Berger, 1982). Holm's correction then runs over all the claims of a table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import listing
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.sem.conditional import Conditional
from analysis.stats.sem.defined import Effects, defined_effects
from analysis.stats.sem.refit import Refit, Tests
from analysis.stats.sem.solution import Solution

EFFECT_KEYS = ["outcome", "focal", "through", "moderator"]  # the rows of one conditional effect share these


def candidates(table: pd.DataFrame) -> np.ndarray:
    """Which rows could be claimed: the tested paths and := effects, less a default model's adjusting terms."""
    return (table["op"].isin(["~", ":="]) & (table["kind"] != "adjustment") & table["p"].notna()).to_numpy()


@dataclass(frozen=True, eq=False)
class Checks:
    """The further tests of a table's rows."""

    refitted: Tests | None
    p_ranks: np.ndarray  # NaN for a row that needs none


@dataclass(frozen=True, eq=False)
class Checker:
    """The further tests of a model's parameters, from which those of its effects follow."""

    solution: Solution
    refit: Refit | None
    p_ranks: np.ndarray  # for each parameter
    products: list[int]  # the places of the paths from products
    seed: int

    def _without(self, effects: Effects, places: list[int]) -> np.ndarray:
        """The size of each effect if the parameters in these places were zero, as a share of its estimate."""
        values = self.solution.values.copy()
        values[places] = 0
        with np.errstate(all="ignore"):
            return np.divide(list(effects.at(values)), list(effects.at(self.solution.values)))

    def _on_ranks(self, effects: Effects) -> np.ndarray:
        """An effect needs the test of each path without which it is zero, as a*b needs those of a and b.

        One that is zero without the products claims moderation, and needs at least one of those that it uses.
        """
        of_paths = np.full(effects.number, np.nan)
        of_products = np.full(effects.number, np.nan)
        for place in effects.places:
            share = self._without(effects, [place])
            of_paths = np.where(np.isclose(share, 0), np.fmax(of_paths, self.p_ranks[place]), of_paths)
            if place in self.products:
                of_products = np.where(np.isclose(share, 1), of_products, np.fmin(of_products, self.p_ranks[place]))
        is_moderation = np.isclose(self._without(effects, self.products), 0)
        return np.fmax(of_paths, np.where(is_moderation, of_products, np.nan))

    def of_effects(self, effects: Effects) -> Checks:
        return Checks(self.refit.effects(effects, self.seed) if self.refit else None, self._on_ranks(effects))

    def of_parameter_table(self, rows: int) -> Checks:
        """In that table, the predictors' own moments lie between the parameters and the := effects."""
        defined = self.of_effects(defined_effects(self.solution.model))
        own = len(self.solution.values)
        moments = np.full(rows - own - len(defined.p_ranks), np.nan)
        refitted = None
        if self.refit and defined.refitted:
            parameters = self.refit.parameters(own)
            refitted = Tests(
                estimate=np.concatenate([parameters.estimate, moments, defined.refitted.estimate]),
                p=np.concatenate([parameters.p, moments, defined.refitted.p]),
            )
        return Checks(refitted, np.concatenate([self.p_ranks, moments, defined.p_ranks]))


def _sign_turns(table: pd.DataFrame, refitted: Tests) -> np.ndarray:
    return np.sign(table["estimate"].to_numpy()) * np.sign(refitted.estimate) < 0


def with_claims(table: pd.DataFrame, is_candidate: np.ndarray, checks: Checks) -> pd.DataFrame:
    """Fill in p_holm, p_with_condition, p_ranks, p_claim, claimed and p_claim_holm."""
    p = np.where(is_candidate, table["p"], np.nan)
    p_ranks = np.where(is_candidate, checks.p_ranks, np.nan)
    p_with_condition = np.full(len(table), np.nan)
    p_claim = np.maximum(p, np.nan_to_num(p_ranks))
    if checks.refitted is not None:
        p_with_condition = np.where(is_candidate, checks.refitted.p, np.nan)
        unconfirmed = np.isnan(p_with_condition) | _sign_turns(table, checks.refitted)
        p_claim = np.maximum(p_claim, np.where(unconfirmed, 1.0, p_with_condition))
    p_claim_holm = holm(p_claim)
    return table.assign(
        p_holm=holm(p),
        p_with_condition=p_with_condition,
        p_ranks=p_ranks,
        p_claim=p_claim,
        claimed=p_claim_holm < ALPHA,
        p_claim_holm=p_claim_holm,
    )


def with_moderation(table: pd.DataFrame, conditionals: Sequence[Conditional], paths: pd.DataFrame) -> pd.DataFrame:
    """Mark the conditional effects whose dependence on the moderator may be claimed.

    For a path, that takes one of its products in `paths`. For an indirect effect it takes an index, and
    an index is claimed only along with one of its products.
    """
    has_product = np.array([paths["claimed"].iloc[own.product_places].any() for own in conditionals], bool)
    is_index = table["kind"] == "index"
    claimed = table["claimed"] & (has_product | ~is_index)
    has_index = (claimed & is_index).groupby([table[key] for key in EFFECT_KEYS]).transform("any")
    return table.assign(claimed=claimed, moderated=np.where(table["kind"] == "slope", has_product, has_index))


def name_rows(rows: pd.DataFrame) -> str:
    """List paths as "y ~ x", and := effects by their names."""
    return listing(row.lhs if row.op == ":=" else f"{row.lhs} ~ {row.rhs}" for row in rows.itertuples())


def notes_on_refit(table: pd.DataFrame, refit: Refit, refitted: Tests) -> Iterator[str]:
    """Say why a path that is significant as written has a p_claim of 1."""
    additions = " and ".join(refit.additions)
    if refit.problem:
        yield f"Nothing is claimed, because the model could not be fitted again with {additions} in it. {refit.problem}"
        return
    significant = candidates(table) & (table["p"] < ALPHA)
    turned = significant & _sign_turns(table, refitted)
    if turned.any():
        yield f"With {additions} in the model, the sign turns for {name_rows(table[turned])}."
    untested = significant & table["p_with_condition"].isna()
    if untested.any():
        yield f"With {additions} in the model, there is no test of {name_rows(table[untested])}."
