"""The tests that reviewers expect where a design is complete: which measure gets which, and why some get none."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, listing
from analysis.stats.estimators.classical import ClassicalTest, friedman, kruskal_wallis, repeated_measures_anova
from analysis.stats.estimators.groups import FEWEST_PEOPLE, count_groups, group_means
from analysis.stats.model.comparison import check_conditions
from analysis.stats.model.held_equal import shared_stimuli
from analysis.study.model import Rows, Study, Variable
from analysis.study.model.design import are_strays

_ROUNDING_ERROR = 1e-10  # as a share of the largest answer

# Why a test cannot be made. Each ends a sentence.
_ASKED_ONCE = "it needs an answer about each condition, and there is one answer per person"
_ONE_CONDITION = "fewer than two conditions have answers"
_TOO_FEW = f"it needs at least {FEWEST_PEOPLE} people, and more people than conditions"
_CONSTANT = "the answers do not vary"
_TRIALS = "it needs a complete design with one answer per person and condition, and people gave several"
_INCOMPLETE = "it needs a complete design, and most people answered about only some of the conditions"
_GAPS = "it needs a complete design, and some people did not answer about every condition"
_ALL_TIED = "nobody's answers differ between the conditions"
_NO_ERROR = "the conditions differ by the same amounts for everyone, which leaves no error variance"
_NOT_NORMAL = "it supposes normal errors, which a binary measure, a count or a duration does not have"
_FACTORIAL = "it would take the cells of a factorial design for the levels of one factor; see the effects instead"
_STIMULI = "it would take chance differences between the shared stimuli for differences between the conditions"


@dataclass(frozen=True)
class _Omission:
    """Something that a measure does not get, and why."""

    reason: str
    test: str = "classical test"


@dataclass(frozen=True)
class _Plan:
    """The tests that one measure allows. They are not yet computed, so that planning costs little."""

    tests: tuple[Callable[[], ClassicalTest], ...] = ()
    people: int = 0
    omission: _Omission | None = None


def classical_tests(study: Study) -> pd.DataFrame:
    """Test each measure for any difference between the conditions, as a textbook would.

    Parameters
    ----------
    study : Study
        The scored responses.

    Returns
    -------
    pandas.DataFrame
        A row per measure and test. A measure that allows no test is absent.

        - `measure`, `test`: the measure, and the test's name.
        - `statistic`, `df1`, `df2`, `p`: the test. Only an F test has `df2`.
        - `effect_size`, `effect`: the effect size and its name.
        - `epsilon`, `p_corrected`: Greenhouse and Geisser's epsilon and the p value that it gives, for ANOVA.
        - `people`: the people in the test.

    Raises
    ------
    Unsupported
        If no measure allows a test. The message gives the reasons.

    Notes
    -----
    Where everyone answered about every condition, the tests are repeated-measures ANOVA and Friedman's. Nobody is
    dropped to make such a design complete. Where each person was in one condition, the test is Kruskal and Wallis's.
    A binary measure, a count or a duration gets only the test of ranks; for a binary measure, Friedman's is Cochran's
    Q. A factorial design gets none, nor does one with shared stimuli. `contrasts` serves for all of these designs.

    A few stray rows block no test. If a few people rated a condition twice, their mean counts. The few who rated
    several conditions of a design between people belong to no group, and take no part; the notes of `design` count
    them.

    References
    ----------
    Friedman, M. (1937). The use of ranks to avoid the assumption of normality implicit in the analysis of variance.
    Journal of the American Statistical Association, 32(200), 675-701.

    Kruskal, W. H., & Wallis, W. A. (1952). Use of ranks in one-criterion variance analysis. Journal of the American
    Statistical Association, 47(260), 583-621.

    Greenhouse, S. W., & Geisser, S. (1959). On methods in the analysis of profile data. Psychometrika, 24(2), 95-112.

    Examples
    --------
    Taken alone, the first list that each person rated is a design between people.

    >>> import analysis
    >>> first = analysis.example_study().table.query("position == 1")
    >>> study = analysis.Study.from_frame(first, condition="condition", scale=(1, 5), measures=["satisfaction"])
    >>> result = analysis.classical_tests(study)
    >>> result[["test", "statistic", "df1", "people"]].round(1)
                 test  statistic  df1  people
    0  Kruskal-Wallis       10.6    5     443
    """
    check_conditions(study)
    plans = _plans(study)
    rows = []
    for measure, plan in plans.items():
        for test in plan.tests:
            rows.append({"measure": measure, **asdict(test()), "people": plan.people})
    if not rows:
        raise Unsupported(" ".join(_omissions(plans)))
    return pd.DataFrame(rows)


def classical_left_out(study: Study) -> tuple[str, ...]:
    """Say what the table of `classical_tests` lacks, and why.

    Parameters
    ----------
    study : Study
        The scored responses.

    Returns
    -------
    tuple of str
        A sentence for each reason. There is none if every measure has its tests. Where no measure has
        any, only factors, stimuli and gaps are given as a reason, since a reader might expect the table there.
    """
    plans = _plans(study)
    if not any(plan.tests for plan in plans.values()):
        unsuited = (_Omission(_FACTORIAL), _Omission(_STIMULI), _Omission(_GAPS))
        plans = {measure: plan for measure, plan in plans.items() if plan.omission in unsuited}
    return tuple(_omissions(plans))


def _omissions(plans: dict[str, _Plan]) -> Iterator[str]:
    measures: dict[_Omission, list[str]] = {}
    for measure, plan in plans.items():
        if plan.omission:
            measures.setdefault(plan.omission, []).append(measure)
    for omission, names in measures.items():
        yield f"There is no {omission.test} of {listing(names, len(names))}: {omission.reason}."


def _plans(study: Study) -> dict[str, _Plan]:
    return {name: _plan(study, measure) for name, measure in study.measures.items()}


def _no_test(reason: str) -> _Plan:
    return _Plan(omission=_Omission(reason))


def _plan(study: Study, measure: Variable) -> _Plan:
    if len(study.factors) > 1:
        return _no_test(_FACTORIAL)
    if not study.by_condition(measure):
        return _no_test(_ASKED_ONCE)
    rows = _without_strays(study, study.rows([measure]))
    conditions = count_groups(rows.condition)
    if conditions < 2:
        return _no_test(_ONE_CONDITION)
    if not rows.per_person and shared_stimuli(study, rows):
        return _no_test(_STIMULI)
    if rows.people <= conditions or rows.people < FEWEST_PEOPLE:
        return _no_test(_TOO_FEW)

    # The rows are sorted, so one person's ratings of one condition follow each other.
    is_first = np.diff(rows.person * len(study.conditions) + rows.condition, prepend=-1) != 0
    if not are_strays(count_groups(rows.person[~is_first]), rows.people):
        return _no_test(_TRIALS)
    answers = group_means(rows.values[:, 0], np.cumsum(is_first) - 1)  # one per person and condition
    if np.ptp(answers) == 0:
        return _no_test(_CONSTANT)

    if len(answers) == rows.people:
        return _plan_between(answers, rows.condition[is_first])
    if len(answers) == rows.people * conditions:
        return _plan_within(answers.reshape(rows.people, conditions), measure)
    incomplete = np.count_nonzero(np.bincount(rows.person[is_first]) < conditions)
    return _no_test(_GAPS if incomplete < rows.people / 2 else _INCOMPLETE)


def _without_strays(study: Study, rows: Rows) -> Rows:
    """In a design between people, keep the rows of those who were in exactly one condition."""
    if not study.between_people:
        return rows
    participant = rows.source if rows.per_person else study.person[rows.source]
    return rows.where(study.condition_of_person[participant] >= 0)


def _plan_between(answers: np.ndarray, condition: np.ndarray) -> _Plan:
    groups = [answers[condition == code] for code in np.unique(condition)]
    return _Plan(tests=(partial(kruskal_wallis, groups),), people=len(answers))


def _plan_within(answers: np.ndarray, measure: Variable) -> _Plan:
    """`answers` has a row per person and a column per condition."""
    differences = answers - answers[:, :1]  # from the same person's first condition
    if not differences.any():
        return _no_test(_ALL_TIED)
    by_ranks = partial(friedman, answers)
    if measure.kind not in ("rating", "number"):
        reason = _NOT_NORMAL
    elif np.ptp(differences, axis=0).max() <= _ROUNDING_ERROR * np.abs(answers).max():
        reason = _NO_ERROR
    else:
        return _Plan(tests=(partial(repeated_measures_anova, answers), by_ranks), people=len(answers))
    return _Plan(tests=(by_ranks,), people=len(answers), omission=_Omission(reason, test="repeated-measures ANOVA"))
