"""Whether a relation between two variables has a trend, is curved, or turns, with the design held equal.

A function that takes a `sign` returns the two-sided p value if its estimate has that sign, and otherwise 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.stats.estimators.clustered_probit import coarsen, fit_clustered_probit, normal_scores
from analysis.stats.estimators.correlation import midranks, value_order
from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.groups import enough_differ, renumber
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.estimators.two_way import with_stimuli
from analysis.stats.model.held_equal import HeldEqual
from analysis.stats.model.inference import estimate_coefficients

_SLOPE_SHARE = 0.8
_DECISIVE = 1e-6  # a p value that survives any correction, so that a smaller one changes no verdict


def _directed_p(fit: Fit | None, sign: float, skewed: bool = False) -> float:
    """The p value of a fit's last coefficient.

    Where an outcome is `skewed`, as a rare event is, a part of the rows may by chance not vary at all.
    The sandwich then takes that for precision. So the test must also hold by the model's own error.
    """
    if fit is None:
        return 1.0
    last = estimate_coefficients(fit, -1)
    p = last.p[0]
    if skewed:
        p = np.maximum(p, estimate_coefficients(fit.model_based(), -1).p[0])
    if np.sign(last.estimate[0]) != sign or np.isnan(p):
        return 1.0
    return float(p)


def _parabola(x: np.ndarray, y: np.ndarray, held_equal: HeldEqual) -> Fit | None:
    """Least squares, with (x - its mean)^2 as the last term."""
    return _fit_terms([x, (x - x.mean()) ** 2], y, held_equal)


def adjusted_vertex(x: np.ndarray, y: np.ndarray, held_equal: HeldEqual) -> float:
    """Where the parabola y = b1 x + b2 (x - its mean)^2 turns, with the design held equal. NaN if it has no fit.

    The pooled parabola may turn elsewhere, if the conditions differ on both variables.
    """
    square = (x - x.mean()) ** 2
    parabola = _parabola(x, y, held_equal)
    if parabola is None:
        return np.nan
    b2 = parabola.coefficients[-1] / square.std()  # a last term is standardised
    line = _fit_terms([x], y - b2 * square, held_equal)
    if line is None:
        return np.nan
    b1 = line.coefficients[-1] / x.std()
    return float(x.mean() - b1 / (2 * b2))


def curvature_p(x: np.ndarray, y: np.ndarray, held_equal: HeldEqual, sign: float) -> float:
    """Test for a curve that the ends of the scales cannot explain.

    The ordered probit model assumes nothing about the spacing of y's answers, so a ceiling on y does not
    bend it. It is fitted to x and x^2, and again to x's normal scores and their square, which undoes a
    ceiling on x. The square must be significant in both. Their errors are by person, so with
    shared stimuli it must also be so in least squares, where they are by both.
    """
    category = coarsen(value_order(y))
    largest = 0.0
    for predictor in (normal_scores(value_order(x)), x):
        matrix = held_equal.matrix([predictor, (predictor - predictor.mean()) ** 2])
        if matrix is None or category.max() == 0:
            return 1.0
        largest = max(largest, _directed_p(fit_clustered_probit(matrix, category, held_equal.cluster), sign))
        if largest >= ALPHA:
            return largest
    if held_equal.stimulus is None:
        return largest
    return max(largest, _directed_p(_parabola(x, y, held_equal), sign))


def _fit_terms(terms: Sequence[np.ndarray], y: np.ndarray, held_equal: HeldEqual) -> Fit | None:
    """Least squares on some of a study's rows. None if too few clusters vary on the last term or on y."""
    cluster = renumber(held_equal.cluster)
    if not (enough_differ(terms[-1], cluster) and enough_differ(y, cluster)):
        return None
    if (np.diff(cluster) < 0).any():  # the rows come sorted by person, but a cluster may be a stimulus
        order = np.argsort(cluster, kind="stable")
        return _fit_terms([term[order] for term in terms], y[order], held_equal.at(order))
    matrix = held_equal.matrix(terms)
    if matrix is None:
        return None
    fit = fit_least_squares(matrix, y, cluster)
    if held_equal.stimulus is None:
        return fit
    two_way = with_stimuli(fit, matrix, y - matrix @ fit.coefficients, cluster, held_equal.stimulus)
    return replace(two_way, model_errors=fit.model_errors)


@dataclass(frozen=True)
class Trend:
    p: float
    slope_sign: int  # 0 unless the slope by itself is significant


def rank_trend(x: np.ndarray, y: np.ndarray, held_equal: HeldEqual, skewed: bool) -> Trend:
    """Test whether y has a slope or a curvature over the ranks of x, which may have missing values.

    Ranks keep a few extreme values from deciding, so a `skewed` y is ranked too. The two tests share
    the error rate, by Bonferroni's inequality with weights, and the slope gets most of it.
    """
    given = ~np.isnan(x)
    held_equal = held_equal.at(given)
    outcome = midranks(value_order(y[given])) if skewed else y[given]
    ranks = midranks(value_order(x[given]))
    ranks -= ranks.mean()
    line = _fit_terms([ranks], outcome, held_equal)
    if line is None:
        return Trend(p=1.0, slope_sign=0)
    sign = int(np.sign(line.coefficients[-1]))
    p_slope = _directed_p(line, sign, skewed)
    p = min(p_slope / _SLOPE_SHARE, 1.0)
    if p > _DECISIVE:
        parabola = _fit_terms([ranks, ranks**2], outcome, held_equal)
        p_curvature = min(_directed_p(parabola, 1, skewed), _directed_p(parabola, -1, skewed))
        p = min(p, p_curvature / (1 - _SLOPE_SHARE))
    return Trend(p, slope_sign=sign if p_slope < ALPHA else 0)


def two_lines_p(x: np.ndarray, y: np.ndarray, held_equal: HeldEqual, vertex: float, sign: float, skewed: bool) -> float:
    """Test for a turn by two lines with opposite slopes (Simonsohn, 2018), split at the parabola's vertex.

    `sign` is that of the parabola's curvature. On a scale of few points, both lines include the answer
    nearest to the vertex. The result is the larger of their p values.
    """
    if np.isnan(vertex):
        return 1.0
    split = x[np.abs(x - vertex).argmin()]
    left = x <= split
    right = x >= split
    p_left = _directed_p(_fit_terms([x[left]], y[left], held_equal.at(left)), -sign, skewed)
    p_right = _directed_p(_fit_terms([x[right]], y[right], held_equal.at(right)), sign, skewed)
    return max(p_left, p_right)
