"""Whether a feature predicts a target beyond noise: it must lower the trees' error, and have a trend of its own."""

from functools import cached_property

import numpy as np
import pandas as pd

from analysis.errors import Unsupported
from analysis.parallel import in_threads
from analysis.stats.estimators import trees
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.model.adjustment import find_adjustment, position_columns
from analysis.stats.model.comparison import comparison, study_for
from analysis.stats.model.fitting import fit_comparison
from analysis.stats.model.held_equal import HeldEqual, hold_equal, shared_stimuli
from analysis.stats.model.inference import t_estimates
from analysis.stats.model.pairwise import compare_pairs
from analysis.stats.model.shape import Trend, rank_trend
from analysis.study.model import Rows, Study, Variable

_UNTESTED = Trend(p=np.nan, slope_sign=0)
_UNUSED = {"mean_abs_shap": 0.0, "p": 1.0, "direction": np.nan, "p_trend": np.nan, "trend": "", "over_stimuli": False}


def _saves_loss_p(residuals: np.ndarray, shap: np.ndarray, rows: Rows) -> float:
    """The one-sided test that a feature lowers the held-out error."""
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


def _omnibus_p(study: Study, target: Variable) -> float:
    """The p value with which `contrasts` tests whether any conditions differ on the target."""
    try:
        design = comparison(study_for(study, target), target, find_adjustment(study))
        return compare_pairs(design, fit_comparison(design)).omnibus.p
    except Unsupported:
        return np.nan


class Trends:
    """Tests of the target's own trend over a feature. `omnibus_p` is that of `contrasts`, if it is already known."""

    def __init__(self, study: Study, target: Variable, rows: Rows, omnibus_p: float | None) -> None:
        self.omnibus_p = omnibus_p
        self.study = study
        self.target = target
        self.rows = rows
        self.stimuli = shared_stimuli(study, rows)
        self.held_equal = hold_equal(study, rows, self.stimuli)

    def _test(self, values: np.ndarray, held_equal: HeldEqual) -> Trend:
        return rank_trend(values, self.rows.values[:, 0], held_equal, skewed=self.target.kind != "rating")

    @cached_property
    def _conditions_differ(self) -> bool:
        """Whether the contrasts find a difference on the target, without which no condition is called a predictor.

        Bonferroni's correction for the measures implies their Holm's, and needs no other measure's model.
        """
        p = _omnibus_p(self.study, self.target) if self.omnibus_p is None else self.omnibus_p
        return p * len(self.study.measures) < ALPHA

    @cached_property
    def _target_is_of_stimuli(self) -> bool:
        return self.stimuli is not None and self.stimuli.determine(self.rows.values[:, 0])

    def is_over_stimuli(self, values: np.ndarray) -> bool:
        """Whether the feature or the target is constant within each stimulus."""
        return self.stimuli is not None and (self._target_is_of_stimuli or self.stimuli.determine(values))

    def of_condition(self, dummy: np.ndarray) -> Trend:
        if not self._conditions_differ:
            return _UNTESTED
        return self._test(dummy, HeldEqual(position_columns(self.study, self.rows), self.rows.person))

    def of_feature(self, values: np.ndarray, over_stimuli: bool) -> Trend:
        """Where the stimulus cannot be held equal, the trend must hold with errors by person and by stimulus."""
        if self.stimuli is None or not over_stimuli:
            return self._test(values, self.held_equal)
        by_person = self._test(values, HeldEqual(self.held_equal.columns, self.rows.person))
        by_stimulus = self._test(values, HeldEqual(self.held_equal.columns, self.stimuli.stimulus))
        return max(by_person, by_stimulus, key=lambda trend: trend.p)


def feature_table(
    trends: Trends,
    features: pd.DataFrame,
    x: np.ndarray,
    residuals: np.ndarray,
    shap_values: np.ndarray,
    condition_dummies: set[str],
) -> pd.DataFrame:
    """Test each feature.

    Among many features, some lower the held-out error by chance, and a correction of that test alone
    leaves it little power. So a feature must also have a trend of its own, and that test is corrected.
    """

    def test(index: int) -> dict[str, object]:
        name = features.columns[index]
        values = x[:, index].astype(float)
        shap = shap_values[:, index].astype(float)
        p = _saves_loss_p(residuals, shap, trends.rows)
        direction = _direction(values, shap)
        is_condition = name in condition_dummies
        over_stimuli = p < ALPHA and not is_condition and trends.is_over_stimuli(values)
        trend = _UNTESTED
        if p < ALPHA:
            trend = trends.of_condition(values) if is_condition else trends.of_feature(values, over_stimuli)
        return {
            "feature": name,
            "mean_abs_shap": np.abs(shap).mean(),
            "p": p,
            "direction": direction,
            "p_trend": trend.p,
            "trend": _trend_word(trend, direction),
            "over_stimuli": over_stimuli,
        }

    # Most of many features are in no tree, and need no pass over the rows.
    is_used = shap_values.any(axis=0)
    used = np.flatnonzero(is_used).tolist()
    tested = dict(zip(used, in_threads(test, used, len(x)), strict=True))
    table = pd.DataFrame([tested.get(index, {"feature": name, **_UNUSED}) for index, name in enumerate(features)])
    table.insert(3, "above_noise", holm(table["p_trend"].fillna(1)) < ALPHA)
    table.insert(4, "p_holm", holm(table["p"]))
    return table.sort_values("mean_abs_shap", ascending=False, kind="stable", ignore_index=True)
