"""Which paths and := effects a sentence may claim.

A claim needs the effect both as written and in the wider model of `refit`, with the same sign. The p of
such a joint claim is the larger of the two (the intersection-union test; Berger, 1982). Holm's correction
then runs over all the claims that the model could make.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.errors import listing
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.sem.refit import Refit


def candidates(table: pd.DataFrame) -> np.ndarray:
    """Which rows could be claimed: the tested paths and := effects, less a default model's adjusting terms."""
    return (table["op"].isin(["~", ":="]) & (table["kind"] != "adjustment") & table["p"].notna()).to_numpy()


def _in_table_order(table: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """The predictors' own moments lie between the parameters and the := effects, and a refit has none of them."""
    effects = int((table["op"] == ":=").sum())
    return np.insert(values, len(values) - effects, np.full(len(table) - len(values), np.nan))


def _sign_turns(table: pd.DataFrame, refit: Refit) -> np.ndarray:
    return np.sign(table["estimate"].to_numpy()) * np.sign(_in_table_order(table, refit.estimate)) < 0


def with_claims(table: pd.DataFrame, refit: Refit | None) -> pd.DataFrame:
    """Fill in p_holm, p_with_condition, p_claim, claimed and p_claim_holm."""
    is_candidate = candidates(table)
    p = np.where(is_candidate, table["p"], np.nan)
    p_with_condition = np.full(len(table), np.nan)
    p_claim = p
    if refit is not None:
        p_with_condition = np.where(is_candidate, _in_table_order(table, refit.p), np.nan)
        unconfirmed = np.isnan(p_with_condition) | _sign_turns(table, refit)
        p_claim = np.maximum(p, np.where(unconfirmed, 1.0, p_with_condition))
    p_claim_holm = holm(p_claim)
    return table.assign(
        p_holm=holm(p),
        p_with_condition=p_with_condition,
        p_claim=p_claim,
        claimed=p_claim_holm < ALPHA,
        p_claim_holm=p_claim_holm,
    )


def name_rows(rows: pd.DataFrame) -> str:
    """List paths as "y ~ x", and := effects by their names."""
    return listing(row.lhs if row.op == ":=" else f"{row.lhs} ~ {row.rhs}" for row in rows.itertuples())


def notes_on_refit(table: pd.DataFrame, refit: Refit) -> Iterator[str]:
    """Say why a path that is significant as written has a p_claim of 1."""
    additions = " and ".join(refit.additions)
    if refit.problem:
        yield f"Nothing is claimed, because the model could not be fitted again with {additions} in it. {refit.problem}"
        return
    significant = candidates(table) & (table["p"] < ALPHA)
    turned = significant & _sign_turns(table, refit)
    if turned.any():
        yield f"With {additions} in the model, the sign turns for {name_rows(table[turned])}."
    untested = significant & table["p_with_condition"].isna()
    if untested.any():
        yield f"With {additions} in the model, there is no test of {name_rows(table[untested])}."
