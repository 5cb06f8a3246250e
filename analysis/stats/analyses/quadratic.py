"""A parabola for every ordered pair of measures (the paper's Figure 4, bottom), and which relations are curved."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, count, listing
from analysis.parallel import in_threads
from analysis.stats.analyses.correlations import varying_measures
from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.groups import FEWEST_PEOPLE, enough_differ, group_means
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.model.held_equal import hold_equal, related_rows, shared_stimuli
from analysis.stats.model.inference import estimate_coefficients, standard_errors, t_estimates
from analysis.stats.model.shape import adjusted_vertex, curvature_p, two_lines_p
from analysis.stats.model.transform import Transform, note_on_outliers, transform_of
from analysis.stats.result import Result
from analysis.study.model import Rows, Study, Variable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

_POINTS_OF_CURVE = 17
_MOST_BINS = 10
_OUTLIERS = "As values of a predictor they are left out, and as outcomes they count as if they lay at that limit."

Pair = tuple[str, str]  # the predictor and the outcome
Turning = frozenset[frozenset[str]]  # pairs of measures whose relation has a peak or a trough


@dataclass(frozen=True)
class Axis:
    """The range over which a measure's parabolas are fitted and drawn, after its transform."""

    low: float
    high: float
    step: float  # between the observed means
    transform: Transform


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Quadratic(Result):
    """The parabolas y = b0 + b1 x + b2 x², pooled over conditions as in the paper.

    A count or duration enters as ln(value + offset) in all three tables. `left_out` counts the outliers of those and
    of plain numbers, and says how they are treated.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per ordered pair of measures.

        - `x`, `y`, `n`: the predictor, the outcome, and the rows that have both.
        - `b0`, `b1`, `b2`: the coefficients. A negative b2 bends the curve downwards.
        - `se_b2`, `df`, `ci_low`, `ci_high`: the robust standard error of b2, its degrees of freedom and its 95%
          interval.
        - `p_b2`, `p_holm`: the test of b2, without and with Holm's correction over the pairs.
        - `p_curved`: the largest p of b2 and of the tests that rule out the ends of the scales, the conditions and
          the stimuli as its cause. Those are made only where they could change the shape.
        - `p_turns`: the p of the two-lines test, which is likewise made only where needed.
        - `shape`: the verdict. It is "curved" where `p_curved` survives Holm's correction, "peak" or "trough" where
          `p_turns` does too, and otherwise empty. A pair with a binary measure, a count or a duration has no shape
          but a peak or trough.
        - `turning_point`: where a peak or trough lies, in x's own units. It is the vertex with the design held equal,
          and so may differ from that of b1 and b2.
        - `x_offset`, `y_offset`: what was added before a logarithm was taken.
    curves : pandas.DataFrame
        Points along each parabola.

        - `x`, `y`, `at`: the pair, and the predictor's value.
        - `fitted`, `ci_low`, `ci_high`: the parabola there, with its 95% band.
    means : pandas.DataFrame
        The observed means along each predictor.

        - `x`, `y`, `at`: the pair, and the predictor's value.
        - `mean`, `n`: the outcome's mean there, and the number of answers.
    axes : dict of str to Axis
        The range over which each measure is fitted and drawn.
    measures : dict of str to Variable
        The study's measures, for the plot.
    """

    curves: pd.DataFrame
    means: pd.DataFrame
    axes: Mapping[str, Axis]
    measures: Mapping[str, Variable]

    @property
    def turning(self) -> Turning:
        """The pairs with a peak or a trough. No sentence may say that they rise or fall together."""
        turns = self.table[self.table["turning_point"].notna()]
        return frozenset(frozenset(pair) for pair in zip(turns["x"], turns["y"], strict=True))

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw a grid of all the parabolas, with the observed means.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.quadratic import grid

        return grid(self.table, self.curves, self.means, self.axes, self.measures, ax)


def _powers(x: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(x)), x, x**2])


def _has_three_values(x: np.ndarray) -> bool:
    """Whether any value lies between the extremes. Equal means of items may differ in their last digit."""
    rounded = x.round(10)
    return bool(np.any((rounded.min() < rounded) & (rounded < rounded.max())))


def _coefficients(fit: Fit) -> dict[str, float]:
    b0, b1, b2 = fit.coefficients
    curvature = estimate_coefficients(fit, 2)
    interval = curvature.interval()
    return {
        "b0": b0,
        "b1": b1,
        "b2": b2,
        "se_b2": curvature.se[0],
        "p_b2": curvature.p[0],
        "df": curvature.df[0],
        "ci_low": interval.low[0],
        "ci_high": interval.high[0],
    }


def _curve(fit: Fit, x: np.ndarray, df: float) -> dict[str, np.ndarray]:
    """The parabola over the range of the answers. The whole band uses the degrees of freedom of b2."""
    at = np.linspace(x.min(), x.max(), _POINTS_OF_CURVE)
    fitted = t_estimates(_powers(at) @ fit.coefficients, standard_errors(fit, _powers(at)), df)
    band = fitted.interval()
    return {"at": at, "fitted": fitted.estimate, "ci_low": band.low, "ci_high": band.high}


def _observed_means(rows: Rows, axis: Axis) -> dict[str, np.ndarray]:
    """The mean of both measures at each point of the predictor's scale, or in each tenth of a long one."""
    bin_of_row = np.rint((rows.values[:, 0] - axis.low) / axis.step).astype(np.intp)
    sizes = np.bincount(bin_of_row)
    means = group_means(rows.values, bin_of_row)[sizes > 0]
    return {"at": means[:, 0], "mean": means[:, 1], "n": sizes[sizes > 0]}


def _stacked(parts: dict[Pair, dict[str, np.ndarray]]) -> pd.DataFrame:
    """One table of all pairs' columns."""
    lengths = [len(part["at"]) for part in parts.values()]
    columns = {
        "x": np.repeat([x for x, _ in parts], lengths),
        "y": np.repeat([y for _, y in parts], lengths),
    }
    for name in next(iter(parts.values())):
        columns[name] = np.concatenate([part[name] for part in parts.values()])
    return pd.DataFrame(columns)


def _axis(measure: Variable) -> Axis:
    transform = transform_of(measure)
    if measure.kind == "rating" and measure.scale:
        scale = measure.scale
        return Axis(scale.low, scale.high, max(1, (scale.high - scale.low) / _MOST_BINS), transform)
    values = transform.apply(measure.values)
    low = float(np.nanmin(values))
    high = float(np.nanmax(values))
    return Axis(low, high, (high - low) / _MOST_BINS, transform)


def _pair_rows(study: Study, axes: Mapping[str, Axis], x: str, y: str) -> Rows:
    """Both measures after their transforms. The predictor's outliers are left out, since moving them bends a line."""
    rows = related_rows(study, [study.measures[x], study.measures[y]])
    transformed = [axes[name].transform.apply(answers) for name, answers in zip((x, y), rows.values.T, strict=True)]
    return replace(rows, values=np.transpose(transformed)).where(~axes[x].transform.is_outlier(rows.values[:, 0]))


def can_bend(x: Variable, y: Variable) -> bool:
    """Whether a curve without a turn means anything for this pair.

    What is straight in seconds is curved in their logarithm, and what is straight in a probability is
    curved in its log odds. A peak or trough is one on any of those scales.
    """
    return {x.kind, y.kind} <= {"rating", "number"}


@dataclass(frozen=True, eq=False)
class _Parabola:
    pair: Pair
    row: dict[str, Any]  # of the table
    curve: dict[str, np.ndarray]
    means: dict[str, np.ndarray]


def _fit_pair(study: Study, axes: Mapping[str, Axis], pair: Pair) -> _Parabola | None:
    """The pooled parabola, or None if there are too few people or too few different answers for one."""
    predictor, outcome = pair
    rows = _pair_rows(study, axes, predictor, outcome)
    x, y = rows.values.T
    if rows.people < FEWEST_PEOPLE or not _has_three_values(x):
        return None
    fit = fit_least_squares(_powers(x), y, rows.person)
    coefficients = _coefficients(fit)
    if not (enough_differ(x, rows.person) and enough_differ(y, rows.person)):
        coefficients |= dict.fromkeys(["p_b2", "df", "ci_low", "ci_high"], np.nan)
    offsets = {"x_offset": axes[predictor].transform.offset, "y_offset": axes[outcome].transform.offset}
    row = {"x": predictor, "y": outcome, **coefficients, "n": len(rows), "turning_point": np.nan, **offsets}
    return _Parabola(pair, row, _curve(fit, x, coefficients["df"]), _observed_means(rows, axes[predictor]))


def _test_curve(study: Study, axes: Mapping[str, Axis], pair: Any) -> float:
    """The p value that the pair in this row of the table is curved."""
    rows = _pair_rows(study, axes, pair.x, pair.y)
    x, y = rows.values.T
    held_equal = hold_equal(study, rows, shared_stimuli(study, rows))
    return max(pair.p_b2, curvature_p(x, y, held_equal, np.sign(pair.b2)))


@dataclass(frozen=True)
class _Turn:
    vertex: float
    p: float


def _test_turn(study: Study, axes: Mapping[str, Axis], pair: Any) -> _Turn:
    """Where the pair in this row of the table would turn, and the p value that it does."""
    rows = _pair_rows(study, axes, pair.x, pair.y)
    x, y = rows.values.T
    held_equal = hold_equal(study, rows, shared_stimuli(study, rows))
    skewed = study.measures[pair.y].kind != "rating"
    vertex = adjusted_vertex(x, y, held_equal)
    return _Turn(vertex, two_lines_p(x, y, held_equal, vertex, np.sign(pair.b2), skewed))


def _with_shapes(study: Study, axes: Mapping[str, Axis], table: pd.DataFrame) -> pd.DataFrame:
    """A shape is claimed only if every one of its tests agrees, so its p is their largest (Berger, 1982)."""
    size = len(study.person)
    bent = table["p_holm"] < ALPHA
    p_curved = table["p_b2"].copy()
    p_curved[bent] = in_threads(partial(_test_curve, study, axes), list(table[bent].itertuples()), size)
    curved = holm(p_curved) < ALPHA

    tested = in_threads(partial(_test_turn, study, axes), list(table[curved].itertuples()), size)
    vertex = pd.Series([turn.vertex for turn in tested], table.index[curved], float)
    p_turns = pd.Series([turn.p for turn in tested], table.index[curved], float).reindex(table.index)
    turns = holm(p_turns) < ALPHA

    bends = curved & [can_bend(study.measures[pair.x], study.measures[pair.y]) for pair in table.itertuples()]
    shape = np.select([turns & (table["b2"] < 0), turns, bends], ["peak", "trough", "curved"], "")
    turning_point = table["turning_point"].copy()
    for pair in table[turns].itertuples():
        turning_point[pair.Index] = Transform(pair.x_offset).undo(vertex[pair.Index])
    return table.assign(turning_point=turning_point, shape=shape, p_curved=p_curved, p_turns=p_turns)


def _untestable(study: Study, measures: list[Variable]) -> Iterator[str]:
    """Say which measures can have no curve by their nature."""
    binary = [measure.name for measure in measures if measure.kind == "binary"]
    if binary:
        yield f"No curve is fitted over {listing(binary)}: a binary measure has only two values."
    of_stimuli = []
    for measure in measures if study.stimulus else []:
        rows = study.rows([measure])
        stimuli = shared_stimuli(study, rows)
        if stimuli and stimuli.determine(rows.values[:, 0]):
            of_stimuli.append(measure.name)
    if of_stimuli:
        yield f"No shape can be shown for {listing(of_stimuli)}: too little varies with the stimulus held equal."


def quadratic(study: Study) -> Quadratic:
    """Fit a parabola to every ordered pair of measures, and test which relations are curved and which turn.

    Parameters
    ----------
    study : Study
        The scored responses.

    Returns
    -------
    Quadratic
        The coefficients and the shape of each pair, with the curves and the observed means.

    Raises
    ------
    Unsupported
        If fewer than two measures vary, or none has three different answers.

    Notes
    -----
    The parabolas are least squares with CR2 errors. A significant b2 is not enough, because the end of a scale bends
    a straight relation, and a parabola turns where answers only level off. So a curve must also show in ordered
    probit models that hold the condition and the stimulus equal, and a peak or trough must pass the two-lines test
    (Simonsohn, 2018).

    References
    ----------
    Simonsohn, U. (2018). Two lines: A valid alternative to the invalid testing of U-shaped relationships with
    quadratic regressions. Advances in Methods and Practices in Psychological Science, 1(4), 538-555.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.quadratic(analysis.example_study())
    >>> result.table.query("shape == 'peak'")[["x", "y", "b2", "turning_point"]].round(2)
             x             y    b2  turning_point
    5  novelty  satisfaction -0.07           3.21
    >>> figure = result.plot()
    """
    measures, left_out = varying_measures(study)
    left_out += (*_untestable(study, measures), *note_on_outliers(measures, _OUTLIERS))
    axes = {measure.name: _axis(measure) for measure in measures}
    pairs = [(x, y) for x, y in permutations(axes, 2) if study.measures[x].kind != "binary"]
    fitted = in_threads(partial(_fit_pair, study, axes), pairs, len(study.person))
    parabolas = [parabola for parabola in fitted if parabola]
    if not parabolas:
        raise Unsupported("A parabola takes three different answers to one measure, and no pair has them.")

    table = pd.DataFrame([parabola.row for parabola in parabolas])
    table["p_holm"] = holm(table["p_b2"])
    table = _with_shapes(study, axes, table)
    for offset in ("x_offset", "y_offset"):  # these go last
        table[offset] = table.pop(offset)
    untested = len(pairs) - int(table["p_b2"].count())
    if untested:
        left_out += (f"{count(untested, 'pair')} had too few people, or too few different answers, to test a curve.",)
    return Quadratic(
        table=table,
        curves=_stacked({parabola.pair: parabola.curve for parabola in parabolas}),
        means=_stacked({parabola.pair: parabola.means for parabola in parabolas}),
        axes=axes,
        measures=study.measures,
        notes=left_out,
        left_out=left_out,
    )
