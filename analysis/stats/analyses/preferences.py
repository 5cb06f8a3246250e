"""How important people find each quality, beside the level of it that they prefer (the paper's Figure 3)."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, listing, quote
from analysis.stats.analyses.cells import check_measures, name_cells, split_by_condition, unplaced_answers
from analysis.stats.analyses.descriptives import answer_counts, summarise
from analysis.stats.estimators.groups import FEWEST_PEOPLE
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.mean import fit_mean
from analysis.stats.estimators.multiplicity import holm
from analysis.stats.estimators.two_way import with_stimuli
from analysis.stats.model.held_equal import shared_stimuli
from analysis.stats.model.inference import estimate_coefficients
from analysis.stats.result import Result
from analysis.study.model import Rows, Study, Variable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

KINDS = {"importance": "importance", "level": "preferred level"}  # the two questions, and their names in a sentence
_REASONS = ["people", "one_stimulus"]  # the columns that explain a missing test
_TEST_COLUMNS = ["n", *_REASONS, "difference", "ci_low", "ci_high", "p"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Preferences(Result):
    """What people say that they want, and how far the conditions are from it.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per question.

        - `measure`, `kind`: the quality, and whether its "importance" or its preferred "level" was asked.
        - `n`, `mean`, `sd`, `q1`, `median`, `q3`: the number of answers, their mean and SD, and their quartiles.
        - `ci_low`, `ci_high`: the mean's 95% interval.
    differences : pandas.DataFrame
        A row per measure that has both questions.

        - `measure`, `n`: the quality, and the number of paired answers.
        - `difference`, `ci_low`, `ci_high`: its importance less the same person's preferred level, with the 95%
          interval.
        - `p`, `p_holm`: the paired test, without and with Holm's correction over this table.
    gaps : pandas.DataFrame
        A row per measure and condition.

        - `measure`, `condition`, `n`: the cell, and the number of paired answers.
        - `difference`, `ci_low`, `ci_high`: the rating less the same person's preferred level, with the 95% interval.
          Above zero, the condition gives more than people want.
        - `p`, `p_holm`: the paired test, without and with Holm's correction over this table.
    distributions : pandas.DataFrame
        A row per question and point of its scale.

        - `measure`, `kind`, `answer`, `count`: the question, the point, and the answers there.
    conditions : tuple of str
        The study's conditions, in their order.
    measures : dict of str to Variable
        The study's measures, for the plots.
    goal : str
        The measure that the plots put first.
    """

    differences: pd.DataFrame
    gaps: pd.DataFrame
    distributions: pd.DataFrame
    conditions: tuple[str, ...]
    measures: Mapping[str, Variable]
    goal: str = ""

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw the distributions of importance and preferred level as violins.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each row of violins. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.preferences import violins

        return violins(self.table, self.distributions, self.measures, self.goal, ax)

    def plot_gaps(self, *, ax: Target = None) -> Figure:
        """Draw each condition's gap to the preferred level, with its interval.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each measure. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.preferences import gaps

        return gaps(self.gaps, self.conditions, self.measures, self.goal, ax)


@dataclass(frozen=True, eq=False)
class _Question:
    """The importance or the preferred level of one measure."""

    measure: str
    kind: str
    variable: Variable
    rows: Rows  # of the people who answered


def preferences(study: Study) -> Preferences:
    """Describe people's preferences, and compare their ratings with the levels that they prefer.

    Parameters
    ----------
    study : Study
        A study whose file has the table `[preferences]`.

    Returns
    -------
    Preferences
        Its `left_out` names each comparison that could not be made or tested.

    Raises
    ------
    Unsupported
        If nobody answered a question on preferences.

    Notes
    -----
    Each comparison is a paired t test with errors clustered by person (Bell & McCaffrey, 2002), and needs five
    people. Holm's correction runs once over `differences` and once over `gaps`. The intervals are not corrected. The
    gaps' errors allow for shared stimuli.

    References
    ----------
    Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression with multi-stage
    samples. Survey Methodology, 28(2), 169-181.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.preferences(analysis.example_study())
    >>> result.gaps.query("measure == 'novelty'")[["condition", "difference", "ci_low", "ci_high"]].round(2)
      condition  difference  ci_low  ci_high
    0       NCF        0.04   -0.12     0.19
    1    SSE-PT       -0.58   -0.73    -0.44
    2  BERT4Rec       -0.12   -0.27     0.04
    3  GLocal-K        0.47    0.31     0.62
    4       SVD       -0.43   -0.63    -0.23
    5     UU-CF       -0.21   -0.40    -0.02
    >>> figure = result.plot()
    >>> figure = result.plot_gaps()
    """
    check_measures(study)
    questions = list(_questions(study))
    answered = [question for question in questions if len(question.rows)]
    if not answered:
        raise Unsupported("The study has no answers under [preferences].")

    differences = _family(_importance_less_level(study), keys=["measure"])
    gaps = _family(_rating_less_level(study), keys=["measure", "condition"])
    left_out = (
        *_unanswered(questions),
        *_on_other_scales(study),
        *unplaced_answers(study, [study.measures[name] for name in gaps["measure"].unique()]),
        *_untested(differences, "Importance was", lambda rows: listing(rows["measure"])),
        *_untested(gaps, "The ratings were", name_cells),
    )
    return Preferences(
        table=pd.DataFrame([_summary(question) for question in answered]).drop(columns="people"),
        differences=differences.drop(columns=_REASONS),
        gaps=gaps.drop(columns=_REASONS),
        distributions=pd.DataFrame([point for question in answered for point in _distribution(question)]),
        conditions=study.conditions,
        measures=study.measures,
        goal=study.goal,
        notes=left_out,
        left_out=left_out,
    )


def _questions(study: Study) -> Iterator[_Question]:
    for measure, preference in study.preferences.items():
        for kind, variable in (("importance", preference.importance), ("level", preference.level)):
            if variable:
                yield _Question(measure, kind, variable, study.rows([variable]))


def _summary(question: _Question) -> dict[str, object]:
    return {"measure": question.measure, "kind": question.kind, **summarise(question.rows, question.variable)}


def _distribution(question: _Question) -> Iterator[dict[str, object]]:
    assert question.variable.scale
    for answer, count in answer_counts(question.rows.values[:, 0], question.variable.scale).items():
        yield {"measure": question.measure, "kind": question.kind, "answer": answer, "count": count}


def _importance_less_level(study: Study) -> Iterator[dict[str, object]]:
    for name, preference in study.preferences.items():
        importance = preference.importance
        level = preference.level
        if importance and level and importance.scale == level.scale:
            yield {"measure": name, **_paired_test(study.rows([importance, level]).complete())}


def _rating_less_level(study: Study) -> Iterator[dict[str, object]]:
    for name, preference in study.preferences.items():
        measure = study.measures[name]
        level = preference.level
        if not level or level.scale != measure.scale:
            continue
        pairs = study.rows([measure, level]).complete()
        for condition, rows in split_by_condition(study, measure, pairs).items():
            yield {"measure": name, "condition": condition, **_paired_test(rows, _sampled_stimuli(study, rows))}


def _sampled_stimuli(study: Study, rows: Rows) -> np.ndarray | None:
    """Each rating's stimulus, where people share them."""
    stimuli = None if rows.per_person else shared_stimuli(study, rows)
    return stimuli.stimulus if stimuli else None


def _paired_test(rows: Rows, stimulus: np.ndarray | None = None) -> dict[str, float]:
    """Test whether the first column less the second has a mean of zero.

    With one row per person this is the paired t test. With more, the error is clustered by person,
    and with shared stimuli by those too.
    """
    differences = rows.values[:, 0] - rows.values[:, 1]
    fit = fit_mean(differences, rows.person)
    one_stimulus = stimulus is not None and not stimulus.any()
    described = {"n": len(rows), "people": rows.people, "one_stimulus": one_stimulus, "difference": fit.coefficients[0]}
    if rows.people < FEWEST_PEOPLE or one_stimulus:
        return {**described, "ci_low": np.nan, "ci_high": np.nan, "p": np.nan}
    if stimulus is not None:
        ones = np.ones((len(rows), 1))
        by_person = fit_least_squares(ones, differences, rows.person)
        fit = with_stimuli(by_person, ones, differences - differences.mean(), rows.person, stimulus)
    difference = estimate_coefficients(fit, 0)
    interval = difference.interval()
    return {**described, "ci_low": interval.low.item(), "ci_high": interval.high.item(), "p": difference.p.item()}


def _family(tests: Iterator[dict[str, object]], keys: list[str]) -> pd.DataFrame:
    """Tabulate paired tests, with Holm's correction over all of them."""
    table = pd.DataFrame(tests, columns=[*keys, *_TEST_COLUMNS])
    return table.assign(p_holm=holm(table["p"]))


def _unanswered(questions: list[_Question]) -> Iterator[str]:
    for question in questions:
        if not len(question.rows):
            yield f"Nobody gave the {KINDS[question.kind]} of {quote(question.measure)}."


def _on_other_scales(study: Study) -> Iterator[str]:
    """A preference has one scale for both of its questions, but the measure may have another, or none."""
    for name, preference in study.preferences.items():
        if preference.level and preference.level.scale != study.measures[name].scale:
            yield f"The preferred level of {quote(name)} has another scale than its answers, so they are not compared."


def _untested(tests: pd.DataFrame, subject: str, name_rows: Callable[[pd.DataFrame], str]) -> Iterator[str]:
    """Say which rows of a family have no test, and why."""
    untested = tests["p"].isna()
    if not untested.any():
        return
    too_few = tests["people"] < FEWEST_PEOPLE
    reasons = {
        f"fewer than {FEWEST_PEOPLE} people gave both answers": too_few,
        "one stimulus cannot show how much stimuli differ": tests["one_stimulus"] & ~too_few,
        "the difference is the same for everyone": untested & ~too_few & ~tests["one_stimulus"],
    }
    for reason, applies in reasons.items():
        if applies.any():
            yield f"{subject} not tested against the preferred level on {name_rows(tests[applies])}: {reason}."
