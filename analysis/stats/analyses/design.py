"""What the design allows: which conditions are linked by people, empty cells, balance, ceilings and floors."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import count, listing
from analysis.stats.analyses.cells import name_cells
from analysis.stats.result import Result
from analysis.study.model import ALL, Study, Variable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

CROWDED = 0.4  # of a cell's answers at one end of the scale
CROWDED_BINARY = 0.95  # a binary measure has only ends, and hides differences when one holds nearly all
UNBALANCED = 1.5  # times as many ratings in one condition as in another
_FEWEST_ANSWERS = 5  # in a cell that is called crowded
_FEWEST_POINTS = 4  # on a shorter scale, an end is crowded as a matter of course
_FEW_RATINGS = 15  # per condition; up to here, chance alone often unbalances the order
_CELL_COLUMNS = ["measure", "condition", "n", "gaps", "floor", "ceiling"]
_OVERLAP_COLUMNS = ["a", "b", "people", "compared"]

# How two conditions can be compared.
_WITHIN = "within people"
_INDIRECTLY = "through other conditions"
_BETWEEN = "between people"
_NOT_AT_ALL = "not at all"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Design(Result):
    """The cells of a design, and the links between its conditions.

    A study without measures has no rows in either table.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per measure and condition.

        - `measure`, `condition`: the cell.
        - `n`, `gaps`: its answers and its missing values.
        - `floor`, `ceiling`: the shares of the answers at the two ends of the scale. The floor of a count or duration
          is zero. An end that a measure does not have is NaN.
    overlap : pandas.DataFrame
        A row per pair of conditions. Each condition is also paired with itself.

        - `a`, `b`: the two conditions.
        - `people`: the people who rated both.
        - `compared`: "within people", "through other conditions", "between people" or "not at all".
    notes : tuple of str
        What the design allows, in sentences.
    """

    overlap: pd.DataFrame

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw how many people rated each pair of conditions.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.design import overlap

        return overlap(self.overlap, ax)


def design(study: Study) -> Design:
    """Check which comparisons a study's design allows.

    Parameters
    ----------
    study : Study
        The scored responses.

    Returns
    -------
    Design
        The size of each cell, the overlap of the conditions, and notes on empty cells, imbalance, ceilings and
        floors.

    Notes
    -----
    This check counts, and tests nothing. It reports a ceiling or floor where over 40% of a cell's answers lie at one
    end of the scale, or over 95% of a binary measure's. It reports imbalance where one condition has over 1.5 times
    as many ratings as another.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.design(analysis.example_study())
    >>> result.overlap.query("a == 'NCF'").head(3)
         a         b  people       compared
    0  NCF       NCF     342
    1  NCF    SSE-PT     213  within people
    2  NCF  BERT4Rec     240  within people
    >>> figure = result.plot()
    """
    if not study.measures:
        return Design(table=pd.DataFrame(columns=_CELL_COLUMNS), overlap=pd.DataFrame(columns=_OVERLAP_COLUMNS))
    cells = pd.DataFrame([cell for measure in study.measures.values() for cell in _cells(study, measure)])
    overlap = _overlap(study)
    notes = (
        *_notes_on_links(overlap),
        *_note_on_strays(study),
        *_note_on_empty_cells(cells),
        *_note_on_sizes(study),
        *_note_on_order(study),
        *_notes_on_crowded_ends(study, cells),
    )
    return Design(table=cells, overlap=overlap, notes=notes)


def _cells(study: Study, measure: Variable) -> Iterator[dict[str, object]]:
    """Count a measure's answers, its missing values and the answers at each end, in each condition."""
    if not study.by_condition(measure):
        names: tuple[str, ...] = (ALL,)
        condition = np.zeros(len(measure.values), np.intp)
    else:
        names = study.conditions
        condition = study.condition_of_person if measure.per_person else study.condition
    has_condition = condition >= 0

    def per_condition(counted: np.ndarray) -> np.ndarray:
        return np.bincount(condition[counted & has_condition], minlength=len(names))

    is_missing = np.isnan(measure.values)
    answers = per_condition(~is_missing)
    missing = per_condition(is_missing)
    at_end = {end: per_condition(measure.values == value) for end, value in _ends(measure).items()}
    for code, name in enumerate(names):
        n = answers[code]
        shares = {end: at_end[end][code] / n if n and end in at_end else np.nan for end in ("floor", "ceiling")}
        yield {"measure": measure.name, "condition": name, "n": n, "gaps": missing[code], **shares}


def _ends(measure: Variable) -> dict[str, float]:
    if measure.scale:
        return {"floor": measure.scale.low, "ceiling": measure.scale.high}
    return {"floor": 0} if measure.kind in ("count", "duration") else {}


def _overlap(study: Study) -> pd.DataFrame:
    """Count the people who rated both conditions of each pair, and say how the pair can be compared."""
    conditions = len(study.conditions)
    rated = np.zeros((len(study.participants), conditions), np.float32)  # floats multiply fastest
    rated[study.person, study.condition] = 1
    people = (rated.T @ rated).astype(int)

    has_ratings = np.diag(people) > 0
    shares_people = people > 0
    if study.between_people:
        # Someone who strayed into a second condition does not make that a comparison within people.
        shares_people = np.zeros_like(shares_people)
    compared = np.full(people.shape, _BETWEEN, object)
    compared[_transitive_closure(shares_people)] = _INDIRECTLY
    compared[shares_people] = _WITHIN
    compared[~np.outer(has_ratings, has_ratings)] = _NOT_AT_ALL
    np.fill_diagonal(compared, "")

    a, b = np.triu_indices(conditions)
    names = np.array(study.conditions, object)
    return pd.DataFrame({"a": names[a], "b": names[b], "people": people[a, b], "compared": compared[a, b]})


def _transitive_closure(linked: np.ndarray) -> np.ndarray:
    """Find the pairs that a chain of links joins. Each squaring of the matrix doubles the longest chain."""
    for _ in range(len(linked).bit_length()):
        linked = linked | (linked @ linked)
    return linked


def _notes_on_links(overlap: pd.DataFrame) -> Iterator[str]:
    pairs = overlap[overlap["a"] != overlap["b"]]
    for compared, rows in pairs.groupby("compared"):
        is_every_pair = len(rows) == len(pairs)
        which = "Every pair of conditions" if is_every_pair else listing(rows["a"] + " – " + rows["b"], 6)
        if compared == _BETWEEN:
            yield f"{which} can be compared only between people, which is fair if they were assigned at random."
        elif compared == _INDIRECTLY:
            yield f"Nobody rated both sides of {which}, so that comparison runs through other conditions."
        elif compared == _WITHIN and is_every_pair:
            yield f"{which} was rated by some of the same people."


def _note_on_strays(study: Study) -> Iterator[str]:
    if len(study.strays):
        yield (
            "A test that needs each person in one condition, such as Kruskal-Wallis, leaves out the "
            f"{count(len(study.strays), 'person', 'people')} who rated several."
        )


def _note_on_empty_cells(cells: pd.DataFrame) -> Iterator[str]:
    empty = cells[cells["n"] == 0]
    if len(empty):
        yield f"There are no answers on {name_cells(empty)}, so those cannot be compared at all."


def _note_on_sizes(study: Study) -> Iterator[str]:
    ratings = np.bincount(study.condition)
    fewest = ratings[ratings > 0].min()
    most = ratings.max()
    if most > UNBALANCED * fewest:
        span = f"{fewest:,} to {most:,}"
        yield f"The design is unbalanced: conditions have from {span} ratings. The models allow for that."


def _note_on_order(study: Study) -> Iterator[str]:
    """The order is unbalanced if two conditions' mean positions are more than an SD of the positions apart."""
    if not study.position or not study.position.varies:
        return
    position = pd.Series(study.position.values)
    mean_positions = position.groupby(study.condition).mean()
    if len(position) <= _FEW_RATINGS * len(mean_positions):
        return
    if mean_positions.max() - mean_positions.min() > position.std(ddof=0):
        yield "The order was unbalanced: some conditions were mostly shown earlier than others."


def _notes_on_crowded_ends(study: Study, cells: pd.DataFrame) -> Iterator[str]:
    on_long_scales = [
        name
        for name, measure in study.measures.items()
        if measure.scale and len(measure.scale.points) >= _FEWEST_POINTS
    ]
    binary = [name for name, measure in study.measures.items() if measure.kind == "binary"]
    for measures, limit in ((on_long_scales, CROWDED), (binary, CROWDED_BINARY)):
        judged = cells["measure"].isin(measures) & (cells["n"] >= _FEWEST_ANSWERS)
        for end, extreme in (("ceiling", "highest"), ("floor", "lowest")):
            crowded = cells[judged & (cells[end] > limit)]
            if len(crowded):
                cause = f"over {limit:.0%} of the answers are the {extreme} possible on {name_cells(crowded)}"
                yield f"A {end} may hide differences: {cause}."
