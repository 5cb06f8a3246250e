"""What predicts a measure: boosted trees explained by SHAP values (the paper's Figures 6 to 9)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, count, quote
from analysis.parallel import cores
from analysis.stats.estimators import trees
from analysis.stats.estimators.groups import FEWEST_PEOPLE, people_per_level
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.model.adjustment import design_columns, find_adjustment, position_columns
from analysis.stats.model.comparison import comparison, fit_linear
from analysis.stats.model.inference import t_estimates
from analysis.stats.model.matrix import indicators
from analysis.stats.model.pairwise import omnibus_test
from analysis.stats.model.shape import Trend, rank_trend
from analysis.stats.result import Result
from analysis.study.model import Rows, Scale, Study, Variable

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

PAPER_TARGETS = ("accuracy", "transparency", "trustworthiness", "satisfaction")
FEWEST_TO_PREDICT = 20  # people, so that each fold has a few
_LARGEST_VALUE = 1e30  # xgboost's single precision overflows not far beyond


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Impact(Result):
    """The features that predict one target.

    Attributes
    ----------
    table : DataFrame
        A row per feature, strongest first: target, feature, mean_abs_shap, p, above_noise, p_holm,
        direction, p_trend and trend. `p` is the test that the feature lowers the held-out error. Where
        it does, `p_trend` tests the feature's own slope or curvature. `above_noise` needs both, the
        second with Holm's correction for all features. `direction` is the correlation of the feature with
        its SHAP value, and `trend` is "rising" or "falling" where that and the slope agree.
    prediction : DataFrame
        target, model, accuracy, r2, n, people, all on people whom the model did not see.
    features : DataFrame
        The features' values, a row per rating.
    shap_values : DataFrame
        Likewise, each from the model that did not see that person.
    """

    target: str
    prediction: pd.DataFrame
    features: pd.DataFrame
    shap_values: pd.DataFrame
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

        return shap.Explanation(
            values=self.shap_values.to_numpy(float),
            base_values=self.base_values,
            data=self.features.to_numpy(float),
            feature_names=list(self.features.columns),
        )


def impact_targets(study: Study) -> tuple[str, ...]:
    """The study file's targets, else the paper's four if they are there, else the goal."""
    named = study.settings.impact.targets
    if named:
        return tuple(study.measure(name).name for name in dict.fromkeys(named))
    spelled = {name.lower(): name for name in study.measures}
    if set(PAPER_TARGETS) <= set(spelled):
        return tuple(spelled[name] for name in PAPER_TARGETS)
    return (study.goal,)


def _dummies(study: Study, variable: Variable) -> list[Variable]:
    """A dummy for each category that enough people hold. A rarer one's name could identify someone."""
    given = ~np.isnan(variable.values)
    if not given.any():
        return []
    person = np.arange(len(given)) if variable.per_person else study.person
    holders = people_per_level(variable.values[given].astype(np.intp), person[given])
    common = np.flatnonzero(holders >= FEWEST_PEOPLE)
    # Rare categories share one last column, which is left out.
    column_of_level = np.full(len(holders), len(common))
    column_of_level[common] = np.arange(len(common))
    codes = np.full(len(given), np.nan)
    codes[given] = column_of_level[variable.values[given].astype(np.intp)]
    columns = indicators(codes, len(common) + 1)
    return [
        replace(variable, name=f"{variable.name} = {variable.levels[level]}", values=columns[:, index], levels=())
        for index, level in enumerate(common)
    ]


def _predictors(study: Study, target: Variable) -> list[Variable]:
    """The other measures but for the goal, the preferences and the features."""
    goal = study.measures[study.goal]
    predictors = [
        measure for measure in study.measures.values() if measure is not goal and not measure.shares_item(target)
    ]
    predictors += study.preference_variables.values()
    for feature in study.features.values():
        predictors += _dummies(study, feature) if feature.levels else [feature]
    return predictors


def _feature_matrix(study: Study, rows: Rows, variables: list[Variable]) -> pd.DataFrame:
    """A column for each variable that varies over the target's rows, in xgboost's precision."""
    matrix = np.empty((len(rows), len(variables)), np.float32)
    names: list[str] = []
    for variable in variables:
        values = study.values_at(rows, variable).clip(-_LARGEST_VALUE, _LARGEST_VALUE)
        if np.fmin.reduce(values) < np.fmax.reduce(values):
            matrix[:, len(names)] = values
            names.append(variable.name)
    return pd.DataFrame(np.ascontiguousarray(matrix[:, : len(names)]), columns=names, copy=False)


def _nearest_point(values: np.ndarray) -> np.ndarray:
    return np.floor(values + 0.5)


def _prediction_table(target: str, scale: Scale, rows: Rows, predictions: dict[str, np.ndarray]) -> pd.DataFrame:
    """Accuracy is the share of answers hit after rounding, and R² = 1 - (mean squared error) / variance."""
    y = rows.values[:, 0]
    scores = []
    for model, predicted in predictions.items():
        hits = _nearest_point(predicted.clip(scale.low, scale.high)) == _nearest_point(y)
        r2 = 1 - np.mean((y - predicted) ** 2) / y.var()
        scores.append({"target": target, "model": model, "accuracy": hits.mean(), "r2": r2})
    return pd.DataFrame(scores).assign(n=len(rows), people=rows.people)


def _saves_loss_p(residuals: np.ndarray, shap: np.ndarray, rows: Rows) -> float:
    """The one-sided test that a feature lowers the held-out error. One that no tree used has p = 1."""
    saved = trees.saved_loss(residuals, shap, rows.person)
    p = float(t_estimates(saved.total, saved.se, rows.people - 1).p_above(0))
    return 1.0 if np.isnan(p) else p


def _direction(values: np.ndarray, shap: np.ndarray) -> float:
    """The correlation of a feature with its SHAP value."""
    given = ~np.isnan(values)
    if np.ptp(shap[given]) == 0:
        return np.nan
    return float(np.corrcoef(values[given], shap[given])[0, 1])


def _trend_word(trend: Trend, direction: float) -> str:
    """A direction is named only where the trees and the straight line agree on it."""
    if abs(direction) > 0.5 and np.sign(direction) == trend.slope_sign:
        return "rising" if direction > 0 else "falling"
    return ""


def _conditions_differ(study: Study, target: Variable) -> bool:
    """Whether the contrasts find a difference on the target, without which no condition is called a predictor.

    Bonferroni's correction for the measures implies their Holm's, and needs no other measure's model.
    """
    try:
        design = comparison(study, target, find_adjustment(study))
        return omnibus_test(design, fit_linear(design)).p * len(study.measures) < ALPHA
    except Unsupported:
        return False


def _feature_table(
    study: Study,
    target: Variable,
    rows: Rows,
    features: pd.DataFrame,
    explained: trees.Explained,
    condition_dummies: set[str],
) -> pd.DataFrame:
    """Test each feature.

    Among many features, some lower the held-out error by chance, and a correction of that test alone
    leaves it little power. So a feature must also have a trend of its own, and that test is corrected.
    """
    y = rows.values[:, 0]
    residuals = y - explained.predicted
    design = design_columns(study, rows)
    conditions_differ = cache(partial(_conditions_differ, study, target))
    tests = []
    for name, shap in zip(features.columns, explained.shap.T, strict=True):
        values = features[name].to_numpy(float)
        p = _saves_loss_p(residuals, shap, rows)
        direction = _direction(values, shap)
        trend = Trend(p=np.nan, slope_sign=0)
        if p < ALPHA and name not in condition_dummies:
            trend = rank_trend(values, y, design, rows.person)
        elif p < ALPHA and conditions_differ():
            trend = rank_trend(values, y, position_columns(study, rows), rows.person)
        tests.append(
            {
                "feature": name,
                "mean_abs_shap": np.abs(shap).mean(dtype=float),
                "p": p,
                "direction": direction,
                "p_trend": trend.p,
                "trend": _trend_word(trend, direction),
            }
        )
    table = pd.DataFrame(tests)
    table.insert(3, "above_noise", holm(table["p_trend"].fillna(1)) < ALPHA)
    table.insert(4, "p_holm", holm(table["p"]))
    return table.sort_values("mean_abs_shap", ascending=False, kind="stable", ignore_index=True)


def impact(study: Study, target: str | None = None, *, seed: int = 0, jobs: int | None = None) -> Impact:
    """Explain one measure by the other measures, the preferences, the features and the condition.

    Boosted trees are fitted in five folds by person, and each rating is explained by the trees that
    did not see it.

    Parameters
    ----------
    study : Study
    target : str, optional
        The measure to explain. By default, the goal.
    seed : int
        Decides the folds.
    jobs : int, optional
        The number of threads, which does not change the result. By default, one for each core.

    Returns
    -------
    Impact
    """
    measure = study.measure(target or study.goal)
    rows = study.rows([measure])
    if rows.people < FEWEST_TO_PREDICT:
        people = count(rows.people, "person", "people")
        raise Unsupported(f"{people} rated {quote(measure.name)}; testing on unseen people takes {FEWEST_TO_PREDICT}.")
    if not measure.varies:
        raise Unsupported(f"{quote(measure.name)} does not vary.")
    conditions = _dummies(study, Variable("condition", study.condition.astype(float), levels=study.conditions))
    features = _feature_matrix(study, rows, [*_predictors(study, measure), *conditions])
    if features.empty:
        raise Unsupported(f"{quote(measure.name)} has nothing to be predicted from.")

    x = features.to_numpy()
    y = rows.values[:, 0]
    fold = trees.folds_by_person(rows.person, seed)
    explained = trees.explain_held_out(x, y, fold, cores(jobs))
    predictions = {
        "xgboost": explained.predicted,
        "linear": trees.linear_held_out(x, y, fold),
        "majority": trees.majority_held_out(_nearest_point(y), fold),
    }
    table = _feature_table(study, measure, rows, features, explained, {dummy.name for dummy in conditions})
    table.insert(0, "target", measure.name)
    assert measure.scale
    return Impact(
        table=table,
        target=measure.name,
        prediction=_prediction_table(measure.name, measure.scale, rows, predictions),
        features=features,
        shap_values=pd.DataFrame(explained.shap, columns=features.columns, copy=False),
        base_values=explained.base,
    )


def impact_on_targets(study: Study, seed: int, jobs: int | None) -> tuple[list[Impact], list[str]]:
    """The result for each of the study's targets, and the reason for each target that has none."""
    results = []
    reasons = []
    for target in impact_targets(study):
        try:
            results.append(impact(study, target, seed=seed, jobs=jobs))
        except Unsupported as reason:
            reasons.append(str(reason))
    if not results:
        raise Unsupported(reasons[0])
    return results, reasons
