"""What predicts a measure: boosted trees explained by SHAP values (the paper's Figures 6 to 9)."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from analysis.errors import Unsupported, count, quote
from analysis.parallel import cores
from analysis.stats.clustered import ALPHA, clustered_covariance, holm
from analysis.stats.result import Result
from analysis.study.entries import person_means
from analysis.study.model import Rows, Study, Variable

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

PAPER_TARGETS = ("accuracy", "transparency", "trustworthiness", "satisfaction")
FOLDS = 5
FEWEST_PEOPLE = 20
FEWEST_IN_CATEGORY = 5  # a rarer category teaches a tree nothing, and its name could identify someone
# Shallow trees predict new people better than xgboost's defaults do. One thread makes the result reproducible.
_BINS = 64
TREES = {"max_depth": 2, "eta": 0.12, "min_child_weight": 5, "max_bin": _BINS, "nthread": 1}
ROUNDS = 60


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Impact(Result):
    """`table`: target, feature, mean_abs_shap, p, above_noise, p_holm, direction; strongest first."""

    target: str
    prediction: pd.DataFrame  # target, model, accuracy, r2, n, people; all on people that the model did not see
    features: pd.DataFrame  # a row per rating
    shap_values: pd.DataFrame  # likewise, each from the model that did not see that person
    base_values: np.ndarray

    def plot(self) -> Figure:
        from analysis.figures.impact import beeswarm_and_bars

        return beeswarm_and_bars(self.table, self.features, self.shap_values)

    def plot_dependence(self) -> Figure:
        """The SHAP value against the feature's value, for the features that passed the noise test."""
        from analysis.figures.impact import dependence

        if not self.table["above_noise"].any():
            raise Unsupported(f"No feature passed the noise test for {quote(self.target)}.")
        return dependence(self.table, self.features, self.shap_values)

    def explanation(self) -> Any:
        """A `shap.Explanation`, for shap's own plots."""
        import shap

        values, data = self.shap_values.to_numpy(float), self.features.to_numpy(float)
        return shap.Explanation(values, self.base_values, data, feature_names=list(self.features.columns))


def impact_targets(study: Study) -> tuple[str, ...]:
    if named := study.settings.impact.targets:
        return tuple(study.measure(name).name for name in dict.fromkeys(named))
    spelled = {name.lower(): name for name in study.measures}
    return tuple(spelled[name] for name in PAPER_TARGETS) if set(PAPER_TARGETS) <= set(spelled) else (study.goal,)


def _one_hot(study: Study, variable: Variable, prefix: str) -> Iterator[Variable]:
    values, person = variable.values, np.arange(len(variable.values)) if variable.per_person else study.person
    given = ~np.isnan(values)
    holders = np.unique(values[given].astype(np.int64) * len(study.participants) + person[given])
    for code in np.flatnonzero(np.bincount(holders // len(study.participants)) >= FEWEST_IN_CATEGORY):
        yield replace(
            variable,
            name=f"{prefix} = {variable.levels[code]}",
            values=np.where(given, values == code, np.nan),
            levels=(),
        )


def _predictors(study: Study, target: Variable) -> list[Variable]:
    goal = study.measures[study.goal]
    found = [m for m in study.measures.values() if m is not goal and not m.shares_item(target)]
    found += study.preference_variables.values()
    for feature in study.features.values():
        found += _one_hot(study, feature, feature.name) if feature.levels else [feature]
    found += _one_hot(study, Variable("", study.condition.astype(float), levels=study.conditions), "condition")
    if target.per_person:  # it counts once, against each person's means
        people = len(study.participants)
        found = [
            v if v.per_person else Variable(v.name, person_means(v.values, study.person, people), True) for v in found
        ]
    return [variable for variable in found if variable.varies]


def _boosted(x: np.ndarray, y: np.ndarray, fold: np.ndarray, jobs: int) -> np.ndarray:
    """Each row's SHAP values from the trees that did not see its fold, with the base value last."""
    import xgboost

    binned = partial(xgboost.QuantileDMatrix, max_bin=_BINS, nthread=1)
    bins, contributions = binned(x), np.empty((len(y), x.shape[1] + 1), np.float32)

    def explain(k: int) -> None:
        model = xgboost.train(TREES, binned(x[fold != k], y[fold != k], ref=bins), ROUNDS)
        contributions[fold == k] = model.predict(xgboost.DMatrix(x[fold == k], nthread=1), pred_contribs=True)

    with ThreadPoolExecutor(jobs) as threads:
        list(threads.map(explain, range(FOLDS)))
    return contributions


def _linear(x: np.ndarray, y: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Held-out least squares, with gaps at the mean. A slight ridge keeps it defined with dummies or few rows."""
    gaps = np.isnan(x)
    known = (~gaps).sum(axis=0).clip(1)
    mean = x.sum(axis=0, dtype=float, where=~gaps) / known

    def part(k: int) -> np.ndarray:
        own = fold == k
        return np.column_stack([np.where(gaps[own], 0, x[own] - mean), np.ones(own.sum()), y[own]])

    squares = [rows.T @ rows for rows in map(part, range(FOLDS))]
    total, predicted = np.sum(squares, axis=0), np.empty(len(y))
    ridge = np.diag([*(np.diag(total)[:-2] / known + 1e-12), 0])
    for k in range(FOLDS):
        rest = total - squares[k]
        predicted[fold == k] = part(k)[:, :-1] @ np.linalg.solve(rest[:-1, :-1] + ridge, rest[:-1, -1])
    return predicted


def _noise_test(residuals: np.ndarray, shap: np.ndarray, rows: Rows) -> float:
    """One-sided p for the squared error that a feature saves on held-out rows, summed per person."""
    saved = (residuals + shap) ** 2 - residuals**2
    se = np.sqrt(clustered_covariance(saved - saved.mean(), rows.person))
    return float(special.stdtr(rows.people - 1, -saved.sum() / se)) if se > 0 else 1.0


def impact(study: Study, target: str | None = None, *, seed: int = 0, jobs: int | None = None) -> Impact:
    """Explain one measure (the goal, by default) by the other measures, preferences, features and condition."""
    measure = study.measure(target or study.goal)
    predictors = _predictors(study, measure)
    rows, given = study.rows([measure]), ~np.isnan(measure.values)
    if rows.people < FEWEST_PEOPLE:
        people = count(rows.people, "person", "people")
        raise Unsupported(f"{people} rated {quote(measure.name)}; testing on unseen people takes {FEWEST_PEOPLE}.")
    if not measure.varies or not predictors:
        raise Unsupported(
            f"{quote(measure.name)} {'has nothing to be predicted from' if measure.varies else 'does not vary'}."
        )
    assert measure.scale
    y, x = rows.values[:, 0], np.empty((len(rows), len(predictors)), np.float32)  # xgboost's precision
    for column, variable in zip(x.T, predictors, strict=True):
        column[:] = (variable.values if measure.per_person else study.per_rating(variable))[given].clip(-1e30, 1e30)
    answers = np.floor(y + 0.5)

    fold = (np.random.default_rng(seed).permutation(rows.people) % FOLDS)[rows.person]
    contributions = _boosted(x, y, fold, cores(jobs))
    majority = np.array([pd.Series(answers[fold != k]).mode()[0] for k in range(FOLDS)])[fold]
    boosted, shap = contributions.sum(axis=1, dtype=float), contributions[:, :-1]

    scores = []
    for name, predicted in (("xgboost", boosted), ("linear", _linear(x, y, fold)), ("majority", majority)):
        accuracy = np.mean(np.floor(predicted.clip(measure.scale.low, measure.scale.high) + 0.5) == answers)
        scores.append((measure.name, name, accuracy, 1 - np.mean((y - predicted) ** 2) / y.var(), len(y), rows.people))
    names = [variable.name for variable in predictors]
    features, shap_values = (pd.DataFrame(values, columns=names, copy=False) for values in (x, shap))
    p = np.array([_noise_test(y - boosted, column, rows) for column in shap.T])
    with np.errstate(invalid="ignore", divide="ignore"):
        direction = [features[name].corr(shap_values[name]) for name in names]
    table = pd.DataFrame(
        {"target": measure.name, "feature": names, "mean_abs_shap": np.abs(shap).mean(axis=0, dtype=float), "p": p}
    )
    table = table.assign(above_noise=p < ALPHA, p_holm=holm(p), direction=direction)
    return Impact(
        table=table.sort_values("mean_abs_shap", ascending=False, kind="stable", ignore_index=True),
        target=measure.name,
        prediction=pd.DataFrame(scores, columns=["target", "model", "accuracy", "r2", "n", "people"]),
        features=features,
        shap_values=shap_values,
        base_values=contributions[:, -1],
    )
