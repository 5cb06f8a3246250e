"""A fit to tidy tables: parameters with their tests, explained variance and modification indices."""

from functools import partial
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.clustered import ALPHA, holm, person_sums, regress, t_test
from analysis.stats.estimators.newton import differentiate, scaled_eigen
from analysis.stats.sem.fit import Fit
from analysis.stats.sem.model import Model, Parameter
from analysis.study.model import Rows

COLUMNS = [
    "lhs",
    "op",
    "rhs",
    "estimate",
    "se",
    "p",
    "std",
    "label",
    "se_adjusted",
    "df",
    "ci_low",
    "ci_high",
    "p_holm",
]
DRAWS = 50_000


def _small_sample(model: Model, fit: Fit, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """For each parameter: what its error is multiplied by, and its degrees of freedom.

    Each equation is run as a plain regression on the fit's scores, and hands on its ratio of the CR2 error to the
    sandwich and its Bell-McCaffrey degrees of freedom. For observed paths on complete rows that is exactly CR2.
    """
    to, source, two_way = model.own_places
    people = rows.people
    ratio, df = np.ones(len(to)), np.full(len(to), people - 1.0)
    # The fit's sandwich has this factor, except where lavaan's has not.
    factor = people / (people - 1) if people < len(rows) or "cfi_scaled" in fit.indices else 1
    for outcome in np.unique(to[~two_way]):
        own = (to == outcome) & ~two_way
        answered = ~np.isnan(rows.values[:, outcome]) if outcome < len(model.observed) else np.ones(len(rows), bool)
        person = rows.where(answered).person
        x, y = (
            np.column_stack([fit.scores[answered][:, source[own]], np.ones(len(person))]),
            fit.scores[answered, outcome],
        )
        if scaled_eigen(x.T @ x)[0][0] < 1e-10:
            continue
        found = regress(x, y, person)
        plain = person_sums(np.linalg.pinv(x).T * (y - x @ found.coefficients)[:, None], person)
        sandwich = np.sqrt(factor * (plain**2).sum(axis=0))
        exact = np.var(y - x @ found.coefficients) < 1e-12 * np.var(y)  # as a factor with one indicator is
        ratio[own] = 1 if exact else (found.se / sandwich)[:-1]
        df[own] = found.df[:-1]
    if "cfi_scaled" in fit.indices:
        # Ordered items' weights are estimated too, which the sandwich overlooks: 10% false positives at 40 people.
        modelled = ~np.isin(source, [model.index[name] for name in model.predictors])
        ratio[modelled] *= np.sqrt(people / max(people - model.basis.shape[1], people / 4))
    # Parameters that are constrained to be one get one test.
    _, tied = np.unique(np.column_stack([model.offset, model.basis]), axis=0, return_inverse=True)
    sizes = np.bincount(tied)
    return (np.bincount(tied, ratio) / sizes)[tied], (np.bincount(tied, df) / sizes)[tied]


def _standardised(model: Model, fit: Fit) -> np.ndarray:
    to, source, two_way = model.own_places
    with np.errstate(invalid="ignore", divide="ignore"):
        total, residual = np.sqrt(np.diag(fit.implied.covariance)), np.sqrt(np.abs(np.diag(fit.implied.residuals)))
        spread = np.where(to == source, total[to] ** 2, residual[to] * residual[source])
        return fit.values * np.where(two_way, 1 / spread, total[source] / total[to])


def parameter_table(model: Model, fit: Fit, rows: Rows, seed: int) -> pd.DataFrame:
    se, std = np.sqrt(np.diag(fit.covariance)), _standardised(model, fit)
    ratio, df = _small_sample(model, fit, rows)
    low, high, p = t_test(fit.values, se * ratio, df)
    stated = pd.DataFrame(
        [(q.lhs, q.op, q.rhs, q.label) for q in model.parameters], columns=["lhs", "op", "rhs", "label"]
    )
    stated = stated.assign(estimate=fit.values, se=se, p=p, std=std, se_adjusted=se * ratio, ci_low=low, ci_high=high)
    stated["df"] = np.where(se > 0, df, np.nan)

    others, covariance = [], fit.implied.covariance
    for a, b in combinations_with_replacement(model.predictors, 2):
        i, j = model.index[a], model.index[b]
        r = covariance[i, j] / np.sqrt(covariance[i, i] * covariance[j, j])
        others.append({"lhs": a, "op": "~~", "rhs": b, "label": "", "estimate": covariance[i, j], "se": 0.0, "std": r})
    if model.syntax.definitions:
        others += _defined(model, fit, std, ratio, df, seed)
    table = pd.DataFrame([*stated.to_dict("records"), *others], columns=COLUMNS)
    return table.assign(p_holm=holm(table["p"].where(table["op"].isin(["~", ":="]))))


def _defined(
    model: Model, fit: Fit, std: np.ndarray, ratio: np.ndarray, df: np.ndarray, seed: int
) -> list[dict[str, object]]:
    """A product of paths is not normal, so its interval and p come from draws of the parameters."""
    se = np.sqrt(np.diag(fit.covariance))
    drawn = np.flatnonzero(np.array([bool(q.label) for q in model.parameters]) & (se > 0))
    values, vectors, _ = scaled_eigen(fit.covariance[np.ix_(drawn, drawn)])
    root = (vectors * np.sqrt(np.where(values > 1e-12, values, 0))) @ vectors.T
    normal = root @ np.random.default_rng(seed).standard_normal((len(drawn), DRAWS))
    grid, draws = np.linspace(-6, 6, 241), [np.broadcast_to(value, DRAWS) for value in fit.values]
    for i, z in zip(drawn, normal, strict=True):  # each keeps its own t distribution
        draws[i] = fit.values[i] + se[i] * ratio[i] * np.interp(z, grid, special.stdtrit(df[i], special.ndtr(grid)))
    estimates, standardised, spread = model.defined(fit.values), model.defined(std), model.defined(np.array(draws))

    def effect(name: str, at: np.ndarray) -> np.ndarray:
        return model.defined(at)[name]

    rows: list[dict[str, object]] = []
    for definition in model.syntax.definitions:
        name = definition.name.text
        with np.errstate(all="ignore"):
            slope = differentiate(partial(effect, name), fit.values, 1e-4 * se + 1e-12)
            errors = [np.sqrt(max(s @ fit.covariance @ s, 0)) for s in (slope, slope * ratio)]
        row = {"lhs": name, "op": ":=", "rhs": definition.text, "label": name, "std": float(standardised[name])}
        row |= {"estimate": float(estimates[name]), "se": errors[0], "se_adjusted": errors[1]}
        sample = spread[name][np.isfinite(spread[name])]
        if errors[0] > 1e-9 and len(sample) > 0.99 * DRAWS:
            row["ci_low"], row["ci_high"] = np.quantile(sample, [ALPHA / 2, 1 - ALPHA / 2])
            row["p"] = min(1, 2 * (min((sample <= 0).sum(), (sample >= 0).sum()) + 1) / (len(sample) + 1))
        rows.append(row)
    return rows


def explained(model: Model, fit: Fit) -> pd.DataFrame:
    names = list(dict.fromkeys(p.arrow[0] for p in model.parameters if p.op != "~~"))
    index = [model.index[name] for name in names]
    r2 = 1 - np.diag(fit.implied.residuals)[index] / np.diag(fit.implied.covariance)[index]
    return pd.DataFrame({"variable": names, "r2": r2})


def modification_indices(model: Model, fit: Fit) -> pd.DataFrame:
    """The loadings, paths and covariances that the model lacks, largest index first."""
    structural = list(dict.fromkeys(name for p in model.parameters if p.op == "~" for name in p.arrow))
    indicators = dict.fromkeys(p.rhs for p in model.parameters if p.op == "=~" and p.rhs not in model.latent)
    candidates = [Parameter(factor, "=~", item) for factor in model.latent for item in indicators]
    candidates += [Parameter(a, "~~", b) for group in (model.modelled, model.latent) for a, b in combinations(group, 2)]
    candidates += [Parameter(a, "~", b) for a in structural if a not in model.predictors for b in structural if a != b]
    present = {p.key for p in model.parameters if p.fixed != 0}
    candidates = list({p.key: p for p in candidates if p.key not in present}.values()) if fit.indices["df"] else []
    table = pd.DataFrame([(p.lhs, p.op, p.rhs) for p in candidates], columns=["lhs", "op", "rhs"])
    table[["mi", "epc", "mi_clustered"]] = fit.score_test(candidates) if candidates else np.nan
    table["p"] = special.chdtrc(1, table["mi_clustered"])
    return table.dropna().sort_values(
        "mi", ascending=False, key=lambda mi: mi.round(6), kind="stable", ignore_index=True
    )
