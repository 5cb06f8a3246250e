"""Whether the items of a measure belong together, and whether the measures are distinct."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, listing, quote
from analysis.stats.result import Result
from analysis.stats.sem.consistency import (
    OneFactor,
    alpha_interval,
    cronbach_alpha,
    fit_one_factor,
    heterotrait_monotrait,
    item_rest_correlation,
)
from analysis.study.model import Rows, Study, Variable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reliability(Result):
    """The reliability of each measure that has several items.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per measure.

        - `measure`, `items`, `n`: the measure, its number of items, and the rows that answer any of them.
        - `alpha`, `alpha_low`, `alpha_high`: Cronbach's alpha and its 95% interval.
        - `omega`: McDonald's omega.
        - `ave`: the average variance extracted, which is the share of the items' variance that their factor explains.
    items : pandas.DataFrame
        A row per item.

        - `measure`, `item`, `reversed`: the measure, the item, and whether it is reversed.
        - `item_rest`: its correlation with the sum of the other items.
        - `alpha_without`: the measure's alpha without it.
        - `loading`: its standardised loading.
    htmt : pandas.DataFrame
        A row per pair of measures that share no item.

        - `x`, `y`, `htmt`: the two measures and their heterotrait-monotrait ratio. Near 1, they measure the same
          thing.
    """

    items: pd.DataFrame
    htmt: pd.DataFrame

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw each measure's alpha with its interval, and its omega.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.reliability import coefficients

        return coefficients(self.table, ax)


@dataclass(frozen=True, eq=False)
class _Scale:
    """One measure's items, and what is estimated from them."""

    measure: Variable
    rows: Rows
    covariance: np.ndarray  # each pair's comes from the rows that have both
    factor: OneFactor  # NaN throughout if it could not be fitted
    note: str = ""  # why it could not


def _analyse(study: Study, measure: Variable) -> _Scale:
    rows = study.rows(measure.items)
    covariance = pd.DataFrame(rows.values).cov(min_periods=2).to_numpy()
    try:
        constant = [item.name for item in measure.items if not item.varies]
        if constant:
            raise Unsupported(f"{listing(constant)} does not vary")
        if np.isnan(covariance).any() or rows.people <= len(measure.items):
            raise Unsupported("too few people answered all its items")
        factor = fit_one_factor(rows, [item.name for item in measure.items])
    except Unsupported as reason:
        unknown = np.full(len(measure.items), np.nan)
        note = f"{quote(measure.name)} has no omega: {reason}."
        return _Scale(measure, rows, covariance, OneFactor(unknown, unknown), note)
    return _Scale(measure, rows, covariance, factor)


def _measure_row(scale: _Scale) -> dict[str, object]:
    alpha = cronbach_alpha(scale.covariance)
    interval = alpha_interval(alpha, scale.rows)
    return {
        "measure": scale.measure.name,
        "alpha": alpha,
        "omega": scale.factor.omega,
        "alpha_low": float(interval.low),
        "alpha_high": float(interval.high),
        "ave": scale.factor.average_variance_extracted,
        "items": len(scale.measure.items),
        "n": len(scale.rows),
    }


def _item_row(scale: _Scale, place: int) -> dict[str, object]:
    item = scale.measure.items[place]
    others = np.arange(len(scale.covariance)) != place
    return {
        "measure": scale.measure.name,
        "item": item.name,
        "reversed": item.reversed,
        "item_rest": item_rest_correlation(scale.covariance, place),
        "alpha_without": cronbach_alpha(scale.covariance[np.ix_(others, others)]),
        "loading": scale.factor.standardised_loadings[place],
    }


def _htmt(study: Study, x: Variable, y: Variable) -> float:
    correlation = pd.DataFrame(study.rows([*x.items, *y.items]).values).corr().to_numpy()
    return heterotrait_monotrait(correlation, len(x.items))


def reliability(study: Study) -> Reliability:
    """Estimate the reliability of each measure that has several items, and how distinct these measures are.

    Parameters
    ----------
    study : Study
        The scored responses.

    Returns
    -------
    Reliability
        If one factor cannot be fitted to a measure's items, its omega is NaN and a note says why.

    Raises
    ------
    Unsupported
        If no rating has several items.

    Notes
    -----
    For k items, alpha = k / (k - 1) (1 - sum of the items' variances / variance of their sum), from
    pairwise covariances. Its interval is Feldt's, for as many independent rows as the repeated ones are
    worth. Omega = (sum of loadings)^2 / ((sum of loadings)^2 + sum of residual variances), from one factor
    that is fitted by full-information maximum likelihood. Reversed items enter reversed. Counts, durations
    and plain numbers are left out, even if they average several columns.

    References
    ----------
    Cronbach, L. J. (1951). Coefficient alpha and the internal structure of tests. Psychometrika, 16(3),
    297-334.

    McDonald, R. P. (1999). Test theory: A unified treatment. Erlbaum.

    Henseler, J., Ringle, C. M., & Sarstedt, M. (2015). A new criterion for assessing discriminant validity
    in variance-based structural equation modeling. Journal of the Academy of Marketing Science, 43(1),
    115-135.

    Examples
    --------
    Here three of the example's ratings serve as the items of one measure.

    >>> import analysis
    >>> study = analysis.Study.from_frame(
    ...     analysis.example_study().table,
    ...     participant="participant",
    ...     condition="condition",
    ...     scale=(1, 5),
    ...     measures={"quality": ["accuracy", "trustworthiness", "satisfaction"]},
    ... )
    >>> result = analysis.reliability(study)
    >>> result.table[["measure", "alpha", "omega", "items"]].round(2)
       measure  alpha  omega  items
    0  quality   0.79   0.78      3
    >>> figure = result.plot()
    """
    several = [measure for measure in study.measures.values() if len(measure.items) > 1]
    measures = [measure for measure in several if measure.kind == "rating"]
    behaviours = [measure.name for measure in several if measure not in measures]
    left_out = []
    if behaviours:
        left_out.append(
            f"There is no reliability for {listing(behaviours)}: "
            "counts, durations and plain numbers are not the items of a scale."
        )
    if not measures:
        raise Unsupported(left_out[0] if left_out else "No measure has several items.")
    scales = [_analyse(study, measure) for measure in measures]
    items = [_item_row(scale, place) for scale in scales for place in range(len(scale.measure.items))]
    ratios = [(x.name, y.name, _htmt(study, x, y)) for x, y in combinations(measures, 2) if not x.shares_item(y)]
    left_out += [scale.note for scale in scales if scale.note]
    return Reliability(
        table=pd.DataFrame([_measure_row(scale) for scale in scales]),
        items=pd.DataFrame(items),
        htmt=pd.DataFrame(ratios, columns=["x", "y", "htmt"]),
        notes=tuple(left_out),
        left_out=tuple(left_out),
    )
