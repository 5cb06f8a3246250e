"""Correlations between measures (the paper's Figure 4, top), with intervals clustered by person."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, listing
from analysis.parallel import in_threads
from analysis.stats.analyses.cells import check_measures
from analysis.stats.estimators.absorption import Absorbed, absorb
from analysis.stats.estimators.correlation import Correlation, correlate, midranks, partial_out, value_order
from analysis.stats.estimators.groups import FEWEST_PEOPLE, centre_within, enough_differ, people_per_level
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.model.adjustment import design_columns
from analysis.stats.model.held_equal import SharedStimuli, related_rows, shared_stimuli
from analysis.stats.model.inference import t_estimates
from analysis.stats.result import Result
from analysis.study.model import Rows, Study, Variable
from analysis.study.model.people import people_who_vary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

# Why a pair has no test. Each ends a sentence.
_TOO_FEW_PEOPLE = "too few people's answers vary beyond what the design explains, or they agree perfectly"
_TOO_FEW_STIMULI = "one is constant within each stimulus, and too few stimuli differ"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Correlations(Result):
    """The correlation of each pair of measures, in up to three kinds.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per pair and kind.

        - `x`, `y`: the two measures.
        - `kind`: "spearman" is pooled over all ratings. "adjusted" correlates the ranks after the effects of
          condition, position and stimulus are removed. "within" is Pearson's correlation after those effects and each
          person's are removed; a measure that is no rating enters it by its ranks.
        - `estimate`, `ci_low`, `ci_high`: the correlation and its 95% interval.
        - `p`, `p_holm`: the p value, without and with Holm's correction within the kind.
        - `n`, `people`: the rows that have both answers, and the people who gave them.
        - `claimed`: the verdict after the correction. A pooled correlation is claimed only for a pair that has no
          adjusted one.
        - `over_stimuli`: whether one of the two is constant within each stimulus. The adjusted correlation then keeps
          the differences between stimuli, and its error allows for their number.
    measures : dict of str to Variable
        The measures that vary, for the plot.
    """

    measures: Mapping[str, Variable]

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw the correlations as heat maps.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each kind. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.correlations import matrices

        return matrices(self.table, self.measures, ax)


def varying_measures(study: Study) -> tuple[list[Variable], tuple[str, ...]]:
    """The measures that can be related to each other, and a sentence on any that cannot."""
    check_measures(study)
    usable = [measure for measure in study.measures.values() if measure.varies]
    if len(usable) < 2:
        raise Unsupported("It takes two measures whose answers vary.")
    if len(study.participants) < FEWEST_PEOPLE:
        raise Unsupported(f"It takes at least {FEWEST_PEOPLE} people.")
    constant = [name for name, measure in study.measures.items() if not measure.varies]
    if constant:
        return usable, (f"The answers to {listing(constant)} do not vary, so they are related to nothing.",)
    return usable, ()


def _order_of(variable: Variable) -> Variable:
    """The variable's `value_order`. It is sorted once, so that ranking a pair's rows is a matter of counting."""
    return Variable(variable.name, value_order(variable.values).astype(float), variable.per_person)


@dataclass(frozen=True, eq=False)
class _Pair:
    """The rows on which two variables both have an answer."""

    rows: Rows
    orders: np.ndarray  # each variable's `value_order`, n by 2
    ranks: np.ndarray
    are_ratings: np.ndarray  # for each variable, whether Pearson's correlation suits it
    design: np.ndarray  # the columns of the condition and the position

    @property
    def skewed(self) -> bool:
        return not self.are_ratings.all()


def _pooled(pair: _Pair) -> Correlation | None:
    centred = pair.ranks - pair.ranks.mean(axis=0)
    return correlate(centred, pair.rows.person, len(pair.rows) - 1, 0, pair.orders, pair.skewed)


def _adjusted(pair: _Pair, stimuli: SharedStimuli | None) -> Correlation | None:
    """The correlation of the ranks, less the effects of the condition, the position and any shared stimuli."""
    n = len(pair.rows)
    person = pair.rows.person
    adjusted_for: float
    if stimuli is None:
        residuals = partial_out(pair.ranks, pair.design)
        adjusted_for = residuals.columns - 1
    else:
        residuals = partial_out(centre_within(pair.ranks, stimuli.group), centre_within(pair.design, stimuli.group))
        # A person's rows in one group go together, so a group's mean uses up as many rows as one person has there.
        people_in_groups = people_per_level(stimuli.group, person)
        adjusted_for = residuals.columns + (len(people_in_groups) - 1) * n / people_in_groups.sum()
    clusters = stimuli.clusters if stimuli else None
    return correlate(residuals.values, person, n - 1, adjusted_for, pair.orders, pair.skewed, clusters)


def _within(pair: _Pair, stimuli: SharedStimuli | None) -> Correlation | None:
    """Pearson's correlation, less each person's effect too. A measure that may have a long tail enters by its ranks."""
    person = pair.rows.person
    columns = np.column_stack([np.where(pair.are_ratings, pair.rows.values, pair.ranks), pair.design])
    if stimuli is None:
        # Centring everything on each person's mean removes the people's effects (Frisch & Waugh, 1933).
        absorbed = Absorbed(centre_within(columns, person), effects=0)
    else:
        absorbed = absorb(columns, person, stimuli.group)
    residuals = partial_out(absorbed.values[:, :2], absorbed.values[:, 2:])
    df = len(pair.rows) - pair.rows.people
    adjusted_for = absorbed.effects + residuals.columns
    if adjusted_for >= df:
        return None
    clusters = stimuli.clusters if stimuli else None
    within = correlate(
        residuals.values, person, df, adjusted_for, skewed=pair.skewed, stimulus=clusters, within_people=True
    )
    if within and min(len(people_who_vary(values, person)) for values in pair.rows.values.T) < FEWEST_PEOPLE:
        return Correlation(within.r, np.nan, np.nan)
    return within


def _over_stimuli(pair: _Pair, stimuli: SharedStimuli) -> Correlation | None:
    """The adjusted correlation for a variable that is constant within each stimulus.

    Its evidence is only as large as the number of stimuli. So the error is clustered once by person and
    once by stimulus, and the larger error goes with the smaller degrees of freedom.
    """
    by_person = _adjusted(pair, None)
    residuals = partial_out(pair.ranks, pair.design).values
    df = int(stimuli.cell.max())
    by_stimulus = correlate(residuals, stimuli.stimulus, df, int(stimuli.condition.max()), pair.orders)
    if by_person is None or by_stimulus is None:
        return None
    if not all(enough_differ(order, stimuli.stimulus) for order in pair.orders.T):
        return Correlation(by_person.r, np.nan, np.nan)
    se_z = np.maximum(by_person.se_z, by_stimulus.se_z)
    return Correlation(by_person.r, se_z, np.minimum(by_person.df, by_stimulus.df))


def _correlate_pair(
    study: Study, x: Variable, y: Variable, order_of: dict[Variable, Variable]
) -> list[dict[str, object]]:
    """A table row for each kind of correlation that the pair allows."""
    rows = related_rows(study, [x, y])
    if len(rows) < 3:
        return []
    orders = np.transpose([study.values_at(rows, order_of[variable]) for variable in (x, y)]).astype(np.intp)
    ranks = np.transpose([midranks(order) for order in orders.T])
    are_ratings = np.array([x.kind == "rating", y.kind == "rating"])
    pair = _Pair(rows, orders, ranks, are_ratings, design_columns(study, rows))
    pooled = _pooled(pair)
    if pooled is None:
        return []

    # Where the design explains a variable wholly, an empty row keeps the pooled correlation from being claimed.
    unknown = Correlation(np.nan, np.nan, np.nan)
    kinds = {"spearman": pooled}
    stimuli = shared_stimuli(study, rows)
    over_stimuli = stimuli is not None and any(stimuli.determine(values) for values in rows.values.T)
    if stimuli and over_stimuli:
        kinds["adjusted"] = _over_stimuli(pair, stimuli) or unknown
    elif rows.condition.max() >= 0 or (stimuli and stimuli.group.any()):
        kinds["adjusted"] = _adjusted(pair, stimuli) or unknown
    if rows.people < len(rows) and not (x.per_person or y.per_person or over_stimuli):
        within = _within(pair, stimuli)
        if within:
            kinds["within"] = within

    testable = all(enough_differ(order, rows.person) for order in orders.T)
    sizes = {"n": len(rows), "people": rows.people, "over_stimuli": over_stimuli}
    return [
        {"x": x.name, "y": y.name, "kind": kind, **_fisher_test(correlation, testable), **sizes}
        for kind, correlation in kinds.items()
    ]


def _fisher_test(correlation: Correlation, testable: bool) -> dict[str, float]:
    """The t test and interval of z = atanh(r), turned back into correlations."""
    if not testable or np.isnan(correlation.se_z):
        return {"estimate": correlation.r, "ci_low": np.nan, "ci_high": np.nan, "p": np.nan}
    z = t_estimates(np.arctanh(correlation.r), correlation.se_z, correlation.df)
    interval = z.interval()
    return {
        "estimate": correlation.r,
        "ci_low": np.tanh(interval.low),
        "ci_high": np.tanh(interval.high),
        "p": float(z.p),
    }


def may_claim(table: pd.DataFrame) -> pd.Series:
    """Which rows a sentence may rest on.

    Conditions that differ on two measures make them correlate in the pool. So a pooled correlation
    serves only for a pair that has no adjusted one.
    """
    rows = list(zip(table["kind"], table["x"], table["y"], strict=True))
    adjusted = {(x, y) for kind, x, y in rows if kind == "adjusted"}
    return pd.Series([kind != "spearman" or (x, y) not in adjusted for kind, x, y in rows], table.index, bool)


def correlate_pairs(study: Study, pairs: Sequence[tuple[Variable, Variable]]) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The table of these pairs' correlations, and a sentence on the pairs that have no test."""
    order_of = {variable: _order_of(variable) for variable in {variable for pair in pairs for variable in pair}}
    by_pair = in_threads(lambda pair: _correlate_pair(study, *pair, order_of), pairs, len(study.person))
    table = pd.DataFrame([row for rows in by_pair for row in rows])
    if table.empty:
        raise Unsupported("No two measures were answered together often enough.")
    table.insert(7, "p_holm", table.groupby("kind")["p"].transform(holm))
    table.insert(10, "claimed", may_claim(table) & (table["p_holm"] < ALPHA))

    tested = {(row.x, row.y) for row in table[may_claim(table)].dropna(subset="p").itertuples()}
    over_stimuli = {(row.x, row.y) for row in table[table["over_stimuli"]].itertuples()}
    untested: dict[str, list[str]] = {}
    for x, y in pairs:
        if (x.name, y.name) not in tested:
            reason = _TOO_FEW_STIMULI if (x.name, y.name) in over_stimuli else _TOO_FEW_PEOPLE
            untested.setdefault(reason, []).append(f"{x.name} with {y.name}")
    return table, tuple(f"There is no test of {listing(names)}: {reason}." for reason, names in untested.items())


def note_on_stimuli(table: pd.DataFrame) -> tuple[str, ...]:
    """Name the pairs that were tested over stimuli, if there are any."""
    rows = table[table["over_stimuli"] & may_claim(table) & table["p"].notna()]
    if rows.empty:
        return ()
    return (
        f"In {listing(rows['x'] + ' with ' + rows['y'])}, one variable is constant within each stimulus. So the "
        "stimulus is not held equal there, and the error allows for the number of stimuli instead.",
    )


def correlations(study: Study) -> Correlations:
    """Correlate each pair of measures: pooled, adjusted for condition, position and stimulus, and within people.

    Parameters
    ----------
    study : Study
        The scored responses.

    Returns
    -------
    Correlations
        Each pair once in each kind.

    Raises
    ------
    Unsupported
        If fewer than two measures vary, or fewer than five people took part.

    Notes
    -----
    Conditions that differ on two measures make them correlate in the pool, even if they are otherwise unrelated. So a
    claim rests on the adjusted kind. The kind "within" asks whether one person's answers rise and fall together
    (Bland & Altman, 1995).

    The errors are clustered by person, and those of the last two kinds also by any shared stimuli. Tests and
    intervals are made on Fisher's scale, z = atanh(r), and Holm's correction runs within each kind.

    References
    ----------
    Bland, J. M., & Altman, D. G. (1995). Calculating correlation coefficients with repeated observations: Part 1,
    correlation within subjects. BMJ, 310(6977), 446.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.correlations(analysis.example_study())
    >>> pair = result.table.query("x == 'accuracy' and y == 'satisfaction'")
    >>> pair[["kind", "estimate", "ci_low", "ci_high", "claimed"]].round(2)
            kind  estimate  ci_low  ci_high  claimed
    60  spearman      0.54    0.50     0.58    False
    61  adjusted      0.53    0.49     0.57     True
    62    within      0.50    0.46     0.54     True
    >>> figure = result.plot()
    """
    measures, constant = varying_measures(study)
    table, untested = correlate_pairs(study, list(combinations(measures, 2)))
    left_out = (*constant, *untested)
    notes = (*left_out, *note_on_stimuli(table))
    if len(study.conditions) == 1 and study.position is None and study.stimulus is None:
        notes += ("With one condition, the adjusted correlations equal the pooled ones.",)
    return Correlations(
        table=table, measures={measure.name: measure for measure in measures}, notes=notes, left_out=left_out
    )
