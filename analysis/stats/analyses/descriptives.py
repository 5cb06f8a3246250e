"""Mean, SD and n per condition (the paper's Table 4), and the distributions of the answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported
from analysis.stats.analyses.cells import check_measures, name_cells, split_by_condition, unplaced_answers
from analysis.stats.estimators.mean import fit_mean
from analysis.stats.estimators.proportions import clustered_wilson
from analysis.stats.model.inference import estimate_coefficients
from analysis.stats.model.transform import is_quantity
from analysis.stats.result import Result
from analysis.study.model import Rows, Scale, Study, Variable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

MOST_POINTS = 11  # a longer scale is shown in bands
_QUARTILES = {"q1": 0.25, "median": 0.5, "q3": 0.75}
_QUANTILES = {"min": 0, "p5": 0.05, **_QUARTILES, "p95": 0.95, "max": 1}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Descriptives(Result):
    """The answers to each measure in each condition.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per measure and condition.

        - `measure`, `condition`: the cell.
        - `n`, `people`: its answers, and the people who gave them.
        - `mean`, `sd`: their mean and sample SD. The mean of a binary measure is its share.
        - `ci_low`, `ci_high`: the mean's 95% interval, for other people who meet the same stimuli.
        - `q1`, `median`, `q3`: the quartiles.
    distributions : pandas.DataFrame
        A row per cell and point of the scale, for ratings and binary measures.

        - `measure`, `condition`, `answer`: the cell and the point.
        - `count`, `share`: the answers that are nearest to that point, and their share of the cell. A score midway
          between two points counts half for each.
    quantiles : pandas.DataFrame
        A row per cell, for counts, durations and plain numbers.

        - `measure`, `condition`: the cell.
        - `min`, `p5`, `q1`, `median`, `q3`, `p95`, `max`: the extremes, the 5th and 95th percentiles and the
          quartiles.
    conditions : tuple of str
        The study's conditions, in their order.
    measures : dict of str to Variable
        The study's measures, for the plots.
    goal : str
        The measure that the plots put first.
    """

    distributions: pd.DataFrame
    quantiles: pd.DataFrame
    conditions: tuple[str, ...]
    measures: Mapping[str, Variable]
    goal: str = ""

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw the means with their intervals.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each measure. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.descriptives import means

        return means(self.table, self.conditions, self.measures, self.goal, ax)

    def plot_distributions(self, *, ax: Target = None) -> Figure:
        """Draw the share of the answers at each point of the scale, or box plots if no measure has points.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each measure. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.descriptives import distributions

        if self.distributions.empty:
            return self.plot_quantiles(ax=ax)
        return distributions(self.distributions, self.measures, self.goal, ax)

    def plot_quantiles(self, *, ax: Target = None) -> Figure:
        """Draw box plots of the counts, durations and plain numbers.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each such measure. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.

        Raises
        ------
        Unsupported
            If the study has no measure of these kinds.
        """
        from analysis.figures.descriptives import boxes

        if self.quantiles.empty:
            raise Unsupported("The study has no count, duration or plain number. Use plot_distributions().")
        return boxes(self.quantiles, self.conditions, self.measures, self.goal, ax)


def descriptives(study: Study) -> Descriptives:
    """Describe the answers to each measure in each condition.

    Parameters
    ----------
    study : Study
        The scored responses.

    Returns
    -------
    Descriptives
        Means with 95% intervals, and distributions.

    Raises
    ------
    Unsupported
        If the study has choices but no measures.

    Notes
    -----
    The intervals allow for repeated answers by one person. A mean has the t interval with CR2 errors (Bell &
    McCaffrey, 2002), which is made on the log scale for a count or a duration. A share has Wilson's interval on the
    effective sample size of Korn and Graubard (1998). To compare two conditions, use `contrasts`: two intervals can
    overlap although the conditions differ.

    A measure that was asked once is described by condition if the design is between people, and by the groups between
    people if it is mixed. Otherwise it has the one condition "all".

    References
    ----------
    Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression with multi-stage
    samples. Survey Methodology, 28(2), 169-181.

    Korn, E. L., & Graubard, B. I. (1998). Confidence intervals for proportions with small expected number of positive
    counts estimated from survey data. Survey Methodology, 24(2), 193-201.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.descriptives(analysis.example_study())
    >>> result.table.query("measure == 'satisfaction'")[["condition", "n", "mean", "sd"]].round(2)
       condition    n  mean    sd
    36       NCF  338  3.46  1.03
    37    SSE-PT  311  3.13  1.08
    38  BERT4Rec  339  3.12  0.98
    39  GLocal-K  329  3.14  1.00
    40       SVD  225  3.50  0.90
    41     UU-CF  219  3.16  1.02
    >>> figure = result.plot()
    >>> figure = result.plot_distributions()

    Counts, durations and plain numbers have box plots.

    >>> study = analysis.Study.from_frame(
    ...     analysis.example_study().table,
    ...     participant="participant",
    ...     condition="condition",
    ...     measures={"novelty": {"items": "computed_novelty", "kind": "number"}},
    ... )
    >>> figure = analysis.descriptives(study).plot_quantiles()
    """
    check_measures(study)
    between = study.between_cells()
    summaries = []
    distributions = []
    quantiles = []
    for name, measure in study.measures.items():
        part = between if between and measure.per_person else study
        for condition, rows in split_by_condition(part, measure, part.rows([measure])).items():
            cell = {"measure": name, "condition": condition}
            values = rows.values[:, 0]
            summaries.append({**cell, **summarise(rows, measure)})
            for answer, count in _distribution(values, measure).items():
                share = count / max(len(rows), 1)
                distributions.append({**cell, "answer": answer, "count": count, "share": share})
            if is_quantity(measure):
                quantiles.append({**cell, **_quantiles(values, _QUANTILES)})

    table = pd.DataFrame(summaries)
    left_out = (*unplaced_answers(between or study, study.measures.values()), *_missing_intervals(table))
    return Descriptives(
        table=table,
        distributions=pd.DataFrame(distributions, columns=["measure", "condition", "answer", "count", "share"]),
        quantiles=pd.DataFrame(quantiles, columns=["measure", "condition", *_QUANTILES]),
        conditions=study.conditions,
        measures=study.measures,
        goal=study.goal,
        notes=left_out,
        left_out=left_out,
    )


def summarise(rows: Rows, measure: Variable) -> dict[str, float]:
    """Summarise the first column of some rows.

    Parameters
    ----------
    rows : Rows
        Their first column has no missing value.
    measure : Variable
        What that column holds. Its kind decides the interval.

    Returns
    -------
    dict of str to float
        n, mean, sd (with the divisor n - 1), people, ci_low and ci_high (the limits of the mean's 95%
        interval), and the quartiles q1, median and q3. What the rows cannot support is NaN.
    """
    values = rows.values[:, 0]
    low, high = _interval(values, rows.person, measure) if rows.people > 1 else (np.nan, np.nan)
    return {
        "n": len(values),
        "mean": values.mean() if len(values) else np.nan,
        "sd": values.std(ddof=1) if len(values) > 1 else np.nan,
        "people": rows.people,
        "ci_low": low,
        "ci_high": high,
        **_quantiles(values, _QUARTILES),
    }


def _interval(values: np.ndarray, person: np.ndarray, measure: Variable) -> tuple[float, float]:
    """Wilson's interval for a share, and otherwise the t interval with CR2 errors.

    For a count or duration it is made for the mean's logarithm, whose error is se / mean by the delta
    method. It then stays above zero, and reaches further on the side of the long tail.
    """
    if measure.kind == "binary":
        return clustered_wilson(values, person, max(len(measure.items), 1))
    interval = estimate_coefficients(fit_mean(values, person), 0).interval()
    low = interval.low.item()
    high = interval.high.item()
    if measure.kind in ("count", "duration") and not np.isnan(low):
        mean = values.mean()
        factor = np.exp((high - mean) / mean)
        return mean / factor, mean * factor
    return low, high


def _quantiles(values: np.ndarray, shares: Mapping[str, float]) -> dict[str, float]:
    if not len(values):
        return dict.fromkeys(shares, np.nan)
    return dict(zip(shares, np.quantile(values, list(shares.values())), strict=True))


def _distribution(values: np.ndarray, measure: Variable) -> dict[float, float]:
    if measure.kind == "binary":  # a mean of several items counts in part for each answer
        return {0.0: len(values) - values.sum(), 1.0: values.sum()}
    if is_quantity(measure) or measure.scale is None:
        return {}
    return answer_counts(values, measure.scale)


def answer_counts(values: np.ndarray, scale: Scale) -> dict[float, float]:
    """Count the values that are nearest to each point of a scale.

    Parameters
    ----------
    values : numpy.ndarray
        Answers, or means of several items. One that lies midway between two points counts half for each.
    scale : Scale
        If it has over 11 whole numbers or under two, 11 evenly spaced points stand for it.

    Returns
    -------
    dict of float to float
        The count at each point, in rising order of the points.
    """
    points = scale.points
    if not 1 < len(points) <= MOST_POINTS:
        points = np.linspace(scale.low, scale.high, MOST_POINTS)
    step = points[1] - points[0]
    place = (values.clip(points[0], points[-1]) - points[0]) / step  # 0 at the first point, 1 at the next, ...
    halves_down = np.bincount(np.ceil(place - 0.5).astype(int), minlength=len(points))
    halves_up = np.bincount(np.floor(place + 0.5).astype(int), minlength=len(points))
    counts = (halves_down + halves_up) / 2
    return dict(zip(points.tolist(), counts.tolist(), strict=True))


def _missing_intervals(table: pd.DataFrame) -> list[str]:
    """Say which means have no interval, and why. The design check names the cells that have no mean."""
    lacking = table["ci_low"].isna()
    if not lacking.any():
        return []
    sentences = []
    one_person = table[table["people"] == 1]
    if len(one_person):
        sentences.append(f"There is no interval for {name_cells(one_person)}: only one person answered.")
    uniform = table[lacking & (table["people"] > 1)]
    if len(uniform):
        sentences.append(f"There is no interval for {name_cells(uniform)}: the answers do not vary between people.")
    return sentences
