"""Modification indices: score tests for the parameters that a model lacks (Sörbom, 1989).

Let g be a candidate's score, and I the expected information. The free parameters f would adapt to the
candidate c, which leaves it the information v = I_cc - I_cf I_ff^-1 I_fc. Then

    the index is g^2 / v,    and the expected change is g / v.

That takes rows for normal and independent. The clustered index replaces v by the variance of the people's
scores s_c - I_cf I_ff^-1 s_f, times their number. It is the generalised score test (Boos, 1992).
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.estimators.newton import inverse
from analysis.stats.sem.data import Prepared
from analysis.stats.sem.model import Model
from analysis.stats.sem.parameters import Parameter, targets, unique
from analysis.stats.sem.solution import Solution
from analysis.stats.sem.support import rests_on_few

COLUMNS = ["lhs", "op", "rhs", "mi", "epc", "mi_clustered", "p"]


def _candidates(model: Model) -> list[Parameter]:
    """The loadings, covariances and paths that the model lacks or fixes at zero."""
    roles = model.roles
    items = [name for name in targets(model.parameters, "=~") if name not in roles.latent]
    possible = [Parameter(factor, "=~", item) for factor in roles.latent for item in items]
    for group in (roles.modelled, roles.latent):
        possible += [Parameter(first, "~~", second) for first, second in combinations(group, 2)]
    structural = unique(name for path in model.parameters if path.op == "~" for name in (path.lhs, path.rhs))
    for outcome in structural:
        if outcome not in roles.predictors:
            possible += [Parameter(outcome, "~", cause) for cause in structural if cause != outcome]

    present = {parameter.key for parameter in model.parameters if parameter.fixed != 0}
    return list({parameter.key: parameter for parameter in possible if parameter.key not in present}.values())


def modification_indices(prepared: Prepared, solution: Solution) -> pd.DataFrame:
    """Largest index first. A path that would rest on fewer than five people is left out."""
    candidates = _candidates(solution.model) if solution.df else []
    candidates = [candidate for candidate in candidates if candidate.op != "~" or not rests_on_few(prepared, candidate)]
    if not candidates:
        return pd.DataFrame(columns=COLUMNS)

    scores = solution.diagnostics.candidate_scores(candidates)
    adaptation = inverse(scores.free_information) @ scores.cross_information
    information = scores.own_information - np.sum(scores.cross_information * adaptation, axis=0)
    person_scores = scores.person_scores @ (scores.candidate_jacobian - scores.free_jacobian @ adaptation)
    clustered_variance = len(person_scores) * person_scores.var(axis=0, ddof=1)

    # A candidate with no information of its own would leave the model unidentified.
    identified = (information > 1e-8 * scores.own_information) & (clustered_variance > 0)
    score = scores.score[identified]
    table = pd.DataFrame([(c.lhs, c.op, c.rhs) for c in candidates], columns=COLUMNS[:3])[identified]
    table["mi"] = score**2 / information[identified]
    table["epc"] = score / information[identified]
    table["mi_clustered"] = score**2 / clustered_variance[identified]
    table["p"] = special.chdtrc(1, table["mi_clustered"])
    # Equivalent candidates have the same index, and rounding keeps their order the same on every machine.
    return table.sort_values("mi", ascending=False, key=lambda mi: mi.round(6), kind="stable", ignore_index=True)
