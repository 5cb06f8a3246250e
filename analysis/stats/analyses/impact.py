"""What predicts a measure: boosted trees explained by SHAP values (the paper's Figures 6 to 9)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, count, listing, quote
from analysis.parallel import in_threads, using_cores
from analysis.stats.analyses.cells import check_measures
from analysis.stats.analyses.contrasts import Contrasts
from analysis.stats.estimators import trees
from analysis.stats.estimators.groups import FEWEST_PEOPLE, people_per_level
from analysis.stats.model.held_equal import related_rows
from analysis.stats.model.matrix import indicators
from analysis.stats.model.noise_test import Trends, feature_table
from analysis.stats.model.transform import Transform, is_quantity, note_on_outliers, transform_of
from analysis.stats.result import Result
from analysis.study.model import Rows, Study, Variable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

PAPER_TARGETS = ("accuracy", "transparency", "trustworthiness", "satisfaction")
FEWEST_TO_PREDICT = 20  # people, so that each fold has a few
_LARGEST_VALUE = 1e30  # xgboost's single precision overflows not far beyond
_MOST_DUMMIES = 50  # of one feature
_ROWS_FOR_FIGURES = 10_000  # ten times the dots of a plot, to leave enough for a feature that is often missing


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Impact(Result):
    """The features that predict one target.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per feature, strongest first.

        - `target`, `feature`: what is predicted, and from what.
        - `mean_abs_shap`: how far the feature moves a prediction, on average.
        - `p`, `p_holm`: the test that the feature lowers the held-out error, without and with Holm's correction.
        - `p_trend`: the test of the target's own slope or curvature over the feature. It is made only where `p` is
          below .05.
        - `above_noise`: whether `p_trend` survives Holm's correction for all features. This is the verdict.
        - `direction`: the correlation of the feature with its SHAP value.
        - `trend`: "rising" or "falling", where that direction is clear and the slope agrees with it.
        - `over_stimuli`: whether the trend was tested over stimuli, because the feature or the target is constant
          within each.
    target : str
        The measure that is explained.
    prediction : pandas.DataFrame
        How well three models predict people whom they did not see.

        - `target`, `model`: the measure, and "xgboost", "linear" or "majority". The last always gives the commonest
          answer, and is for ratings and binary measures only.
        - `accuracy`: the share of the answers that are hit after rounding, for those same kinds.
        - `r2`: 1 less the mean squared error over the variance.
        - `n`, `people`: the answers, and the people who gave them.
    features : pandas.DataFrame
        The features' values, with a row per rating and a column per feature.
    shap_values : pandas.DataFrame
        The SHAP values in the same layout, each from the model that did not see that person. They are in the target's
        own units, but in those of its logarithm for a count or duration.
    base_values : numpy.ndarray
        For each rating, the prediction before any feature is known. Its SHAP values add to this.
    measures : dict of str to Variable
        The study's measures, for the plots.
    """

    target: str
    prediction: pd.DataFrame
    features: pd.DataFrame
    shap_values: pd.DataFrame
    base_values: np.ndarray
    measures: Mapping[str, Variable]

    def plot(self, labels: Mapping[str, str] | None = None, *, ax: Target = None) -> Figure:
        """Draw the beeswarm and the bars of the SHAP values. Features that may be noise are grey.

        Parameters
        ----------
        labels : dict of str to str, optional
            Other names for some of the features.
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each of the two. A single one gets the beeswarm alone. By default, a new figure
            is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.impact import beeswarm_and_bars

        return beeswarm_and_bars(self.table, self.features, self.shap_values, self.measures, labels or {}, ax)

    def plot_dependence(self, labels: Mapping[str, str] | None = None, *, ax: Target = None) -> Figure:
        """Draw the SHAP value against the feature's value, for the features that are above noise.

        Parameters
        ----------
        labels : dict of str to str, optional
            Other names for some of the features.
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each feature that is drawn. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.

        Raises
        ------
        Unsupported
            If no feature is above noise.
        """
        from analysis.figures.impact import dependence

        if not self.table["above_noise"].any():
            raise Unsupported(f"No feature passed the noise test for {quote(self.target)}.")
        return dependence(self.table, self.features, self.shap_values, self.measures, labels or {}, ax)

    def explanation(self) -> Any:
        """Hand the SHAP values to the package shap, for its own plots.

        Returns
        -------
        shap.Explanation
            It has a row per rating and a column per feature.
        """
        from analysis.figures.impact import import_shap

        return import_shap().Explanation(
            values=self.shap_values.to_numpy(float),
            base_values=self.base_values,
            data=self.features.to_numpy(float),
            feature_names=list(self.features.columns),
        )


def impact_targets(study: Study) -> tuple[str, ...]:
    """The study file's targets, else the paper's four if they are there, else the goal."""
    if not study.measures:
        return ()
    named = study.settings.impact.targets
    if named:
        return tuple(study.measure(name).name for name in dict.fromkeys(named))
    spelled = {name.lower(): name for name in study.measures}
    if set(PAPER_TARGETS) <= set(spelled):
        return tuple(spelled[name] for name in PAPER_TARGETS)
    return (study.goal,) if study.goal else ()


def _dummies(study: Study, variable: Variable, most: int = _MOST_DUMMIES) -> list[Variable]:
    """A dummy for each category that enough people hold. A rarer one's name could identify someone.

    Of very many categories, only the commonest get one.
    """
    given = ~np.isnan(variable.values)
    if not given.any():
        return []
    person = np.arange(len(given)) if variable.per_person else study.person
    holders = people_per_level(variable.values[given].astype(np.intp), person[given])
    commonest = np.argsort(-holders, kind="stable")[:most]
    common = np.sort(commonest[holders[commonest] >= FEWEST_PEOPLE])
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
    predictors = [
        measure for measure in study.measures.values() if measure.name != study.goal and not measure.shares_item(target)
    ]
    predictors += study.preference_variables.values()
    for feature in study.features.values():
        predictors += _dummies(study, feature) if feature.levels else [feature]
    return predictors


def _feature_matrix(study: Study, rows: Rows, variables: list[Variable]) -> pd.DataFrame:
    """A column for each variable that varies over the target's rows, in xgboost's precision."""
    columns = np.empty((len(variables), len(rows)), np.float32)
    names: list[str] = []
    for variable in variables:
        values = study.values_at(rows, variable).clip(-_LARGEST_VALUE, _LARGEST_VALUE)
        if np.fmin.reduce(values) < np.fmax.reduce(values):
            columns[len(names)] = values
            names.append(variable.name)
    return pd.DataFrame(np.ascontiguousarray(columns[: len(names)].T), columns=names, copy=False)


def _nearest_point(values: np.ndarray) -> np.ndarray:
    return np.floor(values + 0.5)


def _has_points(target: Variable) -> bool:
    """Whether a prediction can hit an answer. The mean of several binary items is a share, which has no points."""
    return target.kind == "rating" or (target.kind == "binary" and len(target.items) <= 1)


def _prediction_table(target: Variable, y: np.ndarray, predictions: dict[str, np.ndarray]) -> pd.DataFrame:
    """Accuracy is the share of answers hit after rounding, and R² = 1 - (mean squared error) / variance."""
    scores = []
    for model, predicted in predictions.items():
        accuracy = np.nan
        if target.scale and _has_points(target):
            within_scale = predicted.clip(target.scale.low, target.scale.high)
            accuracy = np.mean(_nearest_point(within_scale) == _nearest_point(y))
        r2 = 1 - np.mean((y - predicted) ** 2) / y.var()
        scores.append({"target": target.name, "model": model, "accuracy": accuracy, "r2": r2})
    return pd.DataFrame(scores)


def _transformed(features: pd.DataFrame, transforms: Mapping[str, Transform]) -> np.ndarray:
    """The features as the models see them. Trees need only their order, but a line would follow a long tail."""
    x = features.to_numpy(copy=bool(transforms))
    for name, transform in transforms.items():
        x[:, features.columns.get_loc(name)] = transform.apply(features[name].to_numpy())
    return x


def _note_on_unused(study: Study, target: Variable, predictors: list[Variable], used: pd.DataFrame) -> tuple[str, ...]:
    unused = [predictor.name for predictor in predictors if predictor.name not in used]
    unused += [name for name, feature in study.features.items() if feature.levels and not _dummies(study, feature)]
    if not unused:
        return ()
    return (f"The trees for {quote(target.name)} do not use {listing(unused)}: too few people differ on it.",)


def _note_on_many_categories(study: Study) -> tuple[str, ...]:
    names = [name for name, feature in study.features.items() if len(feature.levels) > _MOST_DUMMIES]
    return (
        (f"Of the categories of {listing(names)}, the trees use at most the {_MOST_DUMMIES} commonest.",)
        if names
        else ()
    )


def _note_on_stimuli(table: pd.DataFrame) -> tuple[str, ...]:
    names = table["feature"][table["over_stimuli"]]
    if names.empty:
        return ()
    return (
        f"The stimulus cannot be held equal for {listing(names)}, since the feature or the target is constant within "
        f"each. Such a trend is tested over the stimuli, of which at least {FEWEST_PEOPLE} must differ.",
    )


def impact(study: Study, target: str | None = None, *, seed: int = 0, jobs: int | None = None) -> Impact:
    """Explain one measure by the other measures, the preferences, the features and the condition.

    Parameters
    ----------
    study : Study
        The scored responses.
    target : str, optional
        The measure to explain. By default, the goal.
    seed : int, default 0
        The seed that divides the people into folds.
    jobs : int, optional
        The most threads to use, which does not change the result. By default, one for each core, up to four.

    Returns
    -------
    Impact
        Each feature's importance and its tests, the SHAP values, and how well the model predicts.

    Raises
    ------
    InputError
        If the study has no such measure.
    Unsupported
        If fewer than 20 people rated the target, it does not vary, or nothing could predict it.

    Notes
    -----
    Boosted trees (Chen & Guestrin, 2016) are fitted in five folds by person, and each rating is explained by the SHAP
    values (Lundberg et al., 2020) of the trees that did not see it. The goal predicts no other measure. A count or
    duration is predicted on the log scale, and the outliers of any measure without a scale are moved to Tukey's
    fences.

    Trees give some importance even to noise. So a feature counts only if it lowers the held-out error, and the target
    also has a slope or a curvature over its ranks. What predicts a measure need not cause it.

    References
    ----------
    Chen, T., & Guestrin, C. (2016). XGBoost: A scalable tree boosting system. Proceedings of KDD 2016, 785-794.

    Lundberg, S. M., et al. (2020). From local explanations to global understanding with explainable AI for trees.
    Nature Machine Intelligence, 2(1), 56-67.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.impact(analysis.example_study(), "satisfaction", jobs=1)
    >>> result.table.set_index("feature").loc[["accuracy", "trustworthiness"], ["above_noise", "trend"]]
                     above_noise   trend
    feature
    accuracy                True  rising
    trustworthiness         True  rising
    >>> result.explanation().shape
    (1761, 30)
    >>> figure = result.plot(labels={"accuracy": "Fit with taste"})
    >>> figure = result.plot_dependence()
    """
    measure = study.measure(target) if target else study.goal_measure()
    with using_cores(jobs):
        return _explain(study, measure, seed)


@dataclass(frozen=True, eq=False)
class _Features:
    """What a target is predicted from."""

    values: pd.DataFrame
    transforms: dict[str, Transform]  # of the counts, durations and plain numbers
    conditions: set[str]  # the names of the conditions' dummies
    left_out: tuple[str, ...]


def _features(study: Study, target: Variable, rows: Rows) -> _Features:
    condition = Variable("condition", study.condition.astype(float), levels=study.conditions)
    dummies = _dummies(study, condition, most=len(study.conditions))
    predictors = _predictors(study, target)
    values = _feature_matrix(study, rows, [*predictors, *dummies])
    if values.empty:
        raise Unsupported(f"{quote(target.name)} has nothing to be predicted from.")
    return _Features(
        values=values,
        transforms={own.name: transform_of(own) for own in predictors if is_quantity(own) and own.name in values},
        conditions={dummy.name for dummy in dummies},
        left_out=(*_note_on_unused(study, target, predictors, values), *_note_on_many_categories(study)),
    )


def _explain(study: Study, measure: Variable, seed: int, omnibus_p: float | None = None) -> Impact:
    rows = related_rows(study, [measure])
    if rows.people < FEWEST_TO_PREDICT:
        people = count(rows.people, "person", "people")
        raise Unsupported(f"{people} rated {quote(measure.name)}; testing on unseen people takes {FEWEST_TO_PREDICT}.")
    if not measure.varies:
        raise Unsupported(f"{quote(measure.name)} does not vary.")

    features = _features(study, measure, rows)
    x = _transformed(features.values, features.transforms)
    y = transform_of(measure).apply(rows.values[:, 0])
    fold = trees.folds_by_person(rows.person, seed)
    explained = trees.explain_held_out(x, y, fold)
    predictions = {"xgboost": explained.predicted, "linear": trees.linear_held_out(x, y, fold)}
    if _has_points(measure):
        predictions["majority"] = trees.majority_held_out(_nearest_point(y), fold)

    trends = Trends(study, measure, rows, omnibus_p)
    residuals = y - explained.predicted
    table = feature_table(trends, features.values, x, residuals, explained.shap, features.conditions)
    table.insert(0, "target", measure.name)
    outliers = note_on_outliers([measure], "They count as if they lay at that limit.")
    return Impact(
        table=table,
        target=measure.name,
        prediction=_prediction_table(measure, y, predictions).assign(n=len(rows), people=rows.people),
        features=features.values,
        shap_values=pd.DataFrame(explained.shap, columns=features.values.columns, copy=False),
        base_values=explained.base,
        measures=study.measures,
        notes=(*outliers, *_note_on_stimuli(table), *features.left_out),
        left_out=features.left_out,
    )


def _for_figures(result: Impact) -> Impact:
    """The result with only a sample of its rows' SHAP values. Its tables stay those of all rows."""
    if len(result.features) <= _ROWS_FOR_FIGURES:
        return result
    rows = np.random.default_rng(0).choice(len(result.features), _ROWS_FOR_FIGURES, replace=False)
    features = result.features.take(rows)
    passed = result.table["feature"][result.table["above_noise"]]
    if (features[passed].count() < _ROWS_FOR_FIGURES / 10).any():  # too few dots would be left for a rare feature
        return result
    return replace(
        result,
        features=features,
        shap_values=result.shap_values.take(rows),
        base_values=result.base_values[rows],
    )


def impact_on_targets(study: Study, seed: int, compared: Contrasts | None) -> tuple[list[Impact], list[str]]:
    """The result for each of the study's targets, as a report needs it, and the reason for each that has none.

    `compared` is the study's own contrasts, if they are at hand. They spare fitting each target's model again.
    """
    omnibus_p = {} if compared is None else compared.omnibus.set_index("measure")["p"].to_dict()
    check_measures(study)
    measures = [study.measure(name) for name in impact_targets(study)] or [study.goal_measure()]

    def explain(measure: Variable) -> Impact | str:
        try:
            return _for_figures(_explain(study, measure, seed, omnibus_p.get(measure.name)))
        except Unsupported as reason:
            return str(reason)

    outcomes = in_threads(explain, measures, len(study.person))
    results = [outcome for outcome in outcomes if isinstance(outcome, Impact)]
    reasons = [outcome for outcome in outcomes if isinstance(outcome, str)]
    if not results:
        raise Unsupported(reasons[0])
    return results, reasons
