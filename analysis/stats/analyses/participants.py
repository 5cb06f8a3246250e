"""Who took part, overall and by group, with a check of the randomisation and of drop-out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import InputError, Unsupported, count, listing, nearest, quote
from analysis.readers.cells import cell_text
from analysis.stats.estimators.balance import Balance, compare_counts, compare_numbers
from analysis.stats.estimators.groups import FEWEST_PEOPLE, people_off_mode
from analysis.stats.estimators.multiplicity import holm
from analysis.stats.result import Result
from analysis.study.model import ALL, Study, Variable
from analysis.study.privacy import has_identifying_name, numbers_people

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

_MOST_CATEGORIES = 20  # of a feature that is described without being asked for
_COLUMNS = ["variable", "level", "condition", "n", "share", "mean", "sd"]
_TEST_COLUMNS = [field.name for field in fields(Balance)]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Participants(Result):
    """The people in the analysis. A group is a cell of the factors that lie between people.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per variable, category and group.

        - `variable`, `level`: the variable and its category. A number has an empty level.
        - `condition`: the group, or "all".
        - `n`, `share`: the people in the category, and their share of those who answered. For a number, `n` counts
          its answers.
        - `mean`, `sd`: those of a number.
    sizes : dict of str to int
        The people in "all" and in each group of the table.
    balance : pandas.DataFrame
        A row per variable that could be compared between the groups.

        - `variable`, `test`: the variable, and the test's name.
        - `statistic`, `df`, `p`: the test. Fisher's has only a p value, and a Monte Carlo test has no `df`.
        - `p_holm`: p with Holm's correction over the variables.
        - `std_difference`: the largest standardised difference between two groups.
    retention : pandas.DataFrame
        A row per group.

        - `condition`: the group.
        - `started`, `analysed`: the people who began, and those who are in the analysis.
        - `incomplete`: those who are analysed, but have no answers in some of their conditions.
        - `lost`, `share_lost`: those who are not analysed or incomplete, and their share of those who began.
    dropout : pandas.DataFrame
        One row, if the groups' losses could be compared.

        - `test`, `statistic`, `df`, `p`, `std_difference`: as in `balance`.
    """

    sizes: dict[str, int]
    balance: pd.DataFrame
    retention: pd.DataFrame
    dropout: pd.DataFrame

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw each number's mean and SD, and each category's share, in each group.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each panel. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.participants import profile

        return profile(self.table, ax)


def declared_variables(study: Study, names: Sequence[str] | None = None) -> list[Variable]:
    """The variables of these names, by default those that the study file lists under [participants]."""
    if names is None:
        names = study.settings.participants.variables if study.settings.participants else ()
    variables = []
    for name in dict.fromkeys([names] if isinstance(names, str) else names):
        if name not in study.variables:
            raise InputError(
                f"[participants]: the study has no variable {quote(name)}. {nearest(name, study.variables)} "
                "A column of the responses must first be listed under [[features]]."
            )
        variable = study.variable(name)
        if not variable.per_person:
            raise InputError(
                f"[participants]: {quote(name)} varies between a person's ratings, so it does not describe people. "
                "Remove it from `variables`."
            )
        variables.append(variable)
    return variables


def _is_identifier(feature: Variable) -> bool:
    """Whether a feature is called like one, or numbers the people one by one."""
    if has_identifying_name(feature.name):
        return True
    values = feature.values[~np.isnan(feature.values)]
    if feature.levels or (values % 1).any():  # no need to spell out the values then
        return False
    return numbers_people(list(map(cell_text, values.tolist())))


def _default_variables(study: Study) -> tuple[list[Variable], list[str]]:
    """The features of people that describe them, and a sentence on any others."""
    features = [feature for feature in study.features.values() if feature.per_person]
    unfit = [one.name for one in features if _is_identifier(one) or len(one.levels) > _MOST_CATEGORIES]
    if not unfit:
        return features, []
    sentence = (
        f"The table of participants leaves out {listing(unfit)}, for looking like an identifier or having over "
        f"{_MOST_CATEGORIES} categories. To choose its variables, list them under [participants]."
    )
    return [feature for feature in features if feature.name not in unfit], [sentence]


def _pooled(variable: Variable) -> Variable:
    """A categorical variable whose rare categories are pooled, so that none of them is named."""
    answered = ~np.isnan(variable.values)
    codes = variable.values[answered].astype(np.intp)
    holders = np.bincount(codes, minlength=len(variable.levels))
    named = [code for code in range(len(holders)) if holders[code] >= FEWEST_PEOPLE]
    rest = ["rarer categories"] if holders[named].sum() < len(codes) else []

    new_code = np.full(len(holders), len(named))
    new_code[named] = np.arange(len(named))
    values = variable.values.copy()
    values[answered] = new_code[codes]
    return replace(variable, values=values, levels=(*(variable.levels[code] for code in named), *rest))


def _publishable(variable: Variable) -> Variable | None:
    """The variable as it may be shown, or None if any summary of it would single out a few people."""
    answers = variable.values[~np.isnan(variable.values)]
    if len(answers) < FEWEST_PEOPLE:
        return None
    if variable.levels:
        pooled = _pooled(variable)
        # Beside a single named category, such as "no", the pool would be as good as named.
        holders = np.bincount(pooled.values[~np.isnan(pooled.values)].astype(np.intp))
        gives_away = len(holders) == 2 and holders[1] < FEWEST_PEOPLE
        all_in_one_pool = len(holders) == 1 and variable.varies
        return None if gives_away or all_in_one_pool else pooled
    # The mean of a number that only a few people depart from gives away how many they are.
    return None if 0 < people_off_mode(answers, np.arange(len(answers))) < FEWEST_PEOPLE else variable


def _groups(study: Study) -> dict[str, np.ndarray]:
    """The people in each cell of the factors between people. Someone who was in several cells is in none."""
    return {
        f"{name} (group)" if name == ALL else name: np.flatnonzero(study.group_of_person == code)
        for code, name in enumerate(study.groups_between_people)
    }


def _answers(variable: Variable, people: np.ndarray) -> np.ndarray:
    values = variable.values[people]
    return values[~np.isnan(values)]


def _counts(variable: Variable, answers: np.ndarray) -> np.ndarray:
    return np.bincount(answers.astype(np.intp), minlength=len(variable.levels))


def _summary_rows(variable: Variable, condition: str, answers: np.ndarray) -> Iterator[dict[str, object]]:
    keys = {"variable": variable.name, "condition": condition}
    if len(answers) < FEWEST_PEOPLE:
        return
    if not variable.levels:
        yield {**keys, "level": "", "n": len(answers), "mean": answers.mean(), "sd": answers.std(ddof=1)}
        return
    for level, holders in zip(variable.levels, _counts(variable, answers), strict=True):
        yield {**keys, "level": level, "n": holders, "share": holders / len(answers)}


def _balance(variable: Variable, groups: dict[str, np.ndarray]) -> Balance | None:
    """Compare the groups in which enough people answered. None if there is nothing to compare."""
    answers = [_answers(variable, people) for people in groups.values()]
    answers = [own for own in answers if len(own) >= FEWEST_PEOPLE]
    if len(answers) < 2 or np.ptp(np.concatenate(answers)) == 0:
        return None
    if not variable.levels:
        return compare_numbers(answers)
    counts = np.array([_counts(variable, own) for own in answers])
    return compare_counts(counts[:, counts.any(axis=0)])


def _balance_table(variables: Sequence[Variable], groups: dict[str, np.ndarray]) -> pd.DataFrame:
    tests = {variable.name: _balance(variable, groups) for variable in variables}
    rows = [{"variable": name, **asdict(test)} for name, test in tests.items() if test]
    table = pd.DataFrame(rows, columns=["variable", *_TEST_COLUMNS])
    return table.assign(p_holm=holm(table["p"]))


def _incomplete(study: Study) -> dict[str, int]:
    """For each group, the people who answered fewer conditions than its most complete members did."""
    answered = pd.Series(study.condition).groupby(study.person).nunique().reindex(range(len(study.participants)))
    short = answered < answered.groupby(study.group_of_person).transform("max")
    return {
        name: int(short[study.group_of_person == code].sum()) for code, name in enumerate(study.groups_between_people)
    }


def _retention_table(study: Study) -> pd.DataFrame:
    incomplete = _incomplete(study)
    rows = [
        (own.group, own.started, own.analysed, incomplete[own.group]) for own in study.audit.retention if own.started
    ]
    table = pd.DataFrame(rows, columns=["condition", "started", "analysed", "incomplete"])
    lost = table["started"] - table["analysed"] + table["incomplete"]
    return table.assign(lost=lost, share_lost=lost / table["started"])


def _dropout_table(retention: pd.DataFrame) -> pd.DataFrame:
    counts = np.column_stack([retention["started"] - retention["lost"], retention["lost"]]).astype(int)
    comparable = len(counts) > 1 and counts.any(axis=0).all()
    return pd.DataFrame([asdict(compare_counts(counts))] if comparable else [], columns=_TEST_COLUMNS)


def _group_notes(study: Study, groups: dict[str, np.ndarray]) -> Iterator[str]:
    small = [name for name, people in groups.items() if 0 < len(people) < FEWEST_PEOPLE]
    if small:
        yield f"Fewer than {FEWEST_PEOPLE} people were in {listing(small)}, too few to describe or compare as a group."
    in_none = len(study.participants) - sum(map(len, groups.values()))
    if groups and in_none:
        who = count(in_none, "person", "people")
        yield f"The table of participants counts {who} with no single group in the total only."


def participants(study: Study, *, variables: Sequence[str] | None = None) -> Participants:
    """Describe the participants, and check whether the groups differ in who they are or in how many they lost.

    Parameters
    ----------
    study : Study
        The scored responses.
    variables : list of str, optional
        What to describe. By default, the variables under the study file's `[participants]`, or else the features of
        people.

    Returns
    -------
    Participants
        The table of participants, the check of the randomisation, and the drop-out of each group.

    Raises
    ------
    InputError
        If a variable is unknown, or varies between one person's ratings.
    Unsupported
        If there is nothing to describe and no group lost anyone.

    Notes
    -----
    A category that fewer than five people hold is pooled with others, so that nobody is singled out. A number is
    compared between the groups by Kruskal and Wallis's test, and a category by Fisher's or Pearson's, with Holm's
    correction over the variables. The standardised difference of groups g and h is |m_g - m_h| / sqrt((v_g + v_h) /
    2), for the means m and the variances v (Austin, 2009).

    References
    ----------
    Austin, P. C. (2009). Balance diagnostics for comparing the distribution of baseline covariates between treatment
    groups in propensity-score matched samples. Statistics in Medicine, 28(25), 3083-3107.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.participants(analysis.example_study(), variables=["avg_rating", "genres_cnt"])
    >>> result.table[["variable", "n", "mean", "sd"]].round(2)
         variable    n  mean    sd
    0  avg_rating  445  3.50  0.45
    1  genres_cnt  445  2.75  0.54
    >>> figure = result.plot()
    """
    wanted = declared_variables(study, variables)
    left_out: list[str] = []
    if not wanted and variables is None:
        wanted, left_out = _default_variables(study)
    shown = {variable.name: _publishable(variable) for variable in wanted}
    described = [variable for variable in shown.values() if variable]
    if hidden := [name for name, variable in shown.items() if variable is None]:
        left_out.append(
            f"The table of participants leaves out {listing(hidden)}, where a summary would single out fewer than "
            f"{FEWEST_PEOPLE} people."
        )
    retention = _retention_table(study)
    if not described and not retention["lost"].any():
        raise Unsupported(" ".join(left_out) or "The study has no features of people. List some under [[features]].")

    groups = _groups(study)
    left_out += _group_notes(study, groups) if described else []
    groups = {name: people for name, people in groups.items() if len(people) >= FEWEST_PEOPLE}
    columns = {ALL: np.arange(len(study.participants)), **groups}
    rows: list[dict[str, object]] = []
    for variable in described:
        for condition, people in columns.items():
            rows += _summary_rows(variable, condition, _answers(variable, people))
    balance = _balance_table(described, groups)
    untested = [variable.name for variable in described if variable.name not in set(balance["variable"])]
    if len(groups) > 1 and untested:
        left_out.append(f"The groups are not compared on {listing(untested)}: the answers are too few or do not vary.")
    return Participants(
        table=pd.DataFrame(rows, columns=_COLUMNS),
        sizes={name: len(people) for name, people in columns.items()},
        balance=balance,
        retention=retention,
        dropout=_dropout_table(retention),
        notes=tuple(left_out),
        left_out=tuple(left_out),
    )
