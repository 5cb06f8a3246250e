"""Whether a relation between two variables has a trend, is curved, or turns, with the design held equal.

`design` holds the columns that are held equal. A function that takes a `sign` returns the two-sided
p value if its estimate has that sign, and otherwise 1.
"""

from dataclasses import dataclass

import numpy as np

from analysis.stats.estimators.clustered_probit import coarsen, fit_clustered_probit, normal_scores
from analysis.stats.estimators.correlation import midranks, value_order
from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.groups import FEWEST_PEOPLE, people_off_mode
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.model.inference import estimate_coefficients
from analysis.stats.model.matrix import extend, with_term

_SLOPE_SHARE = 0.8


def _directed_p(fit: Fit | None, sign: float) -> float:
    """The p value of a fit's last coefficient."""
    if fit is None:
        return 1.0
    last = estimate_coefficients(fit, -1)
    if np.sign(last.estimate[0]) != sign or np.isnan(last.p[0]):
        return 1.0
    return float(last.p[0])


def _square_term(design: np.ndarray, x: np.ndarray) -> np.ndarray | None:
    return with_term(extend(design, [x[:, None]]), (x - x.mean()) ** 2)


def curvature_p(x: np.ndarray, y: np.ndarray, design: np.ndarray, person: np.ndarray, sign: float) -> float:
    """Test for a curve that the ends of the scales cannot explain.

    The ordered probit model assumes nothing about the spacing of y's answers, so a ceiling on y does not
    bend it. It is fitted to x and x^2, and again to x's normal scores and their square, which undoes a
    ceiling on x. The square must be significant in both. `design` has full rank and spans the intercept.
    """
    category = coarsen(value_order(y))
    largest = 0.0
    for predictor in (normal_scores(value_order(x)), x):
        matrix = _square_term(design, predictor)
        if matrix is None or category.max() == 0:
            return 1.0
        largest = max(largest, _directed_p(fit_clustered_probit(matrix, category, person), sign))
        if largest >= ALPHA:
            break
    return largest


def _fit_term(term: np.ndarray, y: np.ndarray, held_equal: np.ndarray, person: np.ndarray) -> Fit | None:
    """Least squares on some of a study's rows, with `term` last. None if too few people vary on it."""
    if min(people_off_mode(term, person), people_off_mode(y, person)) < FEWEST_PEOPLE:
        return None
    matrix = with_term(extend(np.ones((len(y), 1)), [held_equal]), term)
    if matrix is None:
        return None
    renumbered = np.cumsum(np.diff(person, prepend=person[0]) > 0)
    return fit_least_squares(matrix, y, renumbered)


@dataclass(frozen=True)
class Trend:
    p: float
    slope_sign: int  # 0 unless the slope by itself is significant


def rank_trend(x: np.ndarray, y: np.ndarray, design: np.ndarray, person: np.ndarray) -> Trend:
    """Test whether y has a slope or a curvature over the ranks of x, which may have missing values.

    Ranks keep a few extreme values from deciding. The two tests share the error rate, by Bonferroni's
    inequality with weights, and the slope gets most of it.
    """
    given = ~np.isnan(x)
    ranks = midranks(value_order(x[given]))
    ranks -= ranks.mean()
    line = _fit_term(ranks, y[given], design[given], person[given])
    if line is None:
        return Trend(p=1.0, slope_sign=0)
    parabola = _fit_term(ranks**2, y[given], np.column_stack([design[given], ranks]), person[given])
    sign = int(np.sign(line.coefficients[-1]))
    p_slope = _directed_p(line, sign)
    p_curvature = min(_directed_p(parabola, 1), _directed_p(parabola, -1))
    p = min(p_slope / _SLOPE_SHARE, p_curvature / (1 - _SLOPE_SHARE), 1.0)
    return Trend(p, slope_sign=sign if p_slope < ALPHA else 0)


def two_lines_p(
    x: np.ndarray, y: np.ndarray, design: np.ndarray, person: np.ndarray, vertex: float, sign: float
) -> float:
    """Test for a turn by two lines with opposite slopes (Simonsohn, 2018), split at the parabola's vertex.

    `sign` is that of the parabola's curvature. On a scale of few points, both lines include the answer
    nearest to the vertex. The result is the larger of their p values.
    """
    split = x[np.abs(x - vertex).argmin()]
    left = x <= split
    right = x >= split
    p_left = _directed_p(_fit_term(x[left], y[left], design[left], person[left]), -sign)
    p_right = _directed_p(_fit_term(x[right], y[right], design[right], person[right]), sign)
    return max(p_left, p_right)
