"""Which options people prefer: side by side, in a pick among several, or in a ranking."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, listing, quote
from analysis.stats.analyses.contrasts import claimed_pairs
from analysis.stats.estimators.groups import FEWEST_PEOPLE, count_groups
from analysis.stats.estimators.multiplicity import holm
from analysis.stats.model.choice import ChoiceModel, fit_choice, offered_only
from analysis.stats.model.inference import JointTest, estimate_coefficients, joint_test
from analysis.stats.model.occasions import head_to_head
from analysis.stats.model.pairwise import estimate_where_testable
from analysis.stats.result import Result
from analysis.study.model import Study
from analysis.study.model.choice import UNRANKED, Choice

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

_SIDE_COLUMNS = ["measure", "log_odds", "se", "df", "ci_low", "ci_high", "p"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Choices(Result):
    """The preferences between options.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per choice and pair of options.

        - `measure`: the choice's name in the study file.
        - `a`, `b`: the two options.
        - `log_odds`, `se`, `df`: the log odds that a is preferred to b, with their robust standard error and degrees
          of freedom. Zero means no preference.
        - `ci_low`, `ci_high`, `p`: the 95% interval and the p value, both with Tukey's adjustment.
        - `p_unadjusted`: the p value without it.
        - `claimed`: the verdict after all corrections.
        - `wins`, `ties`, `losses`: the answers that put a above b, level with it and below it.
        - `fixed_sides`: whether the difference may be a preference for one side, because the sides never changed.
        - `separated`: whether some odds of this choice would be infinite, and so are understated.
    omnibus : pandas.DataFrame
        A row per choice, with the test that any options differ.

        - `measure`, `form`: the choice, and whether it is "two-way", "scale", "pick" or "ranks".
        - `f`, `df1`, `df2`, `p`: the robust F test.
        - `p_holm`: its p with Holm's correction over the choices.
        - `n`, `people`, `stimuli`: the numbers of answers, of people and of stimuli.
    worths : pandas.DataFrame
        A row per choice and option.

        - `measure`, `option`: the choice and the option.
        - `n`, `people`: the answers that offered the option, and the people who met it.
        - `share`: its mean share of the win in those answers. In a ranking, the win is the first place.
        - `mean_rank`: its mean rank, in a ranking.
        - `log_worth`, `se`, `ci_low`, `ci_high`: its log worth against the average option, with the standard error
          and the 95% interval.
    sides : pandas.DataFrame
        A row per choice whose bias to one side can be estimated.

        - `measure`: the choice.
        - `log_odds`, `se`, `df`, `ci_low`, `ci_high`: the log odds of left over right, with the standard error, the
          degrees of freedom and the 95% interval.
        - `p`, `p_holm`: the p value, without and with Holm's correction over the choices.
    """

    omnibus: pd.DataFrame
    worths: pd.DataFrame
    sides: pd.DataFrame

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw each pair's log odds with their interval. A filled dot marks a claimed preference.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each choice. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.choices import log_odds

        return log_odds(self.table, self.worths, ax)


@dataclass(frozen=True, eq=False)
class _Tally:
    """Options by options: the answers that put the first above the second, and those that tie them."""

    wins: np.ndarray
    ties: np.ndarray


def _tally(choice: Choice) -> _Tally:
    rows = head_to_head(choice)
    opponent = rows.option.reshape(-1, 2)[:, ::-1].ravel()
    wins = np.zeros((len(choice.options), len(choice.options)), int)
    ties = np.zeros_like(wins)
    np.add.at(wins, (rows.option, opponent), rows.share > 0.5)
    np.add.at(ties, (rows.option, opponent), rows.share == 0.5)
    return _Tally(wins, ties)


def _pair_table(name: str, model: ChoiceModel, tally: _Tally) -> pd.DataFrame:
    """Where a claim must hold in two fits, p is the larger of theirs, and the interval covers both of theirs."""
    a, b = np.triu_indices(len(model.options), 1)
    contrasts = model.worth_weights[a] - model.worth_weights[b]
    enough_people = model.people >= FEWEST_PEOPLE
    family = max(int(enough_people.sum()), 2)
    linked = model.group[a] == model.group[b]
    testable = linked & enough_people[a] & enough_people[b]

    each = [estimate_where_testable(fit, contrasts, testable) for fit in model.fits]
    intervals = [differences.tukey_interval(family) for differences in each]
    opposed = each[0].estimate * each[-1].estimate < 0
    p = np.max([differences.tukey_p(family) for differences in each], axis=0)
    p_unadjusted = np.max([differences.p for differences in each], axis=0)
    return pd.DataFrame(
        {
            "measure": name,
            "a": np.array(model.options, object)[a],
            "b": np.array(model.options, object)[b],
            "log_odds": np.where(linked, each[0].estimate, np.nan),
            "se": each[0].se,
            "ci_low": np.min([interval.low for interval in intervals], axis=0),
            "ci_high": np.max([interval.high for interval in intervals], axis=0),
            "p": np.maximum(p, opposed),
            "df": each[0].df,
            "p_unadjusted": np.maximum(p_unadjusted, opposed),
            "claimed": False,
            "wins": tally.wins[a, b],
            "ties": tally.ties[a, b],
            "losses": tally.wins[b, a],
            "fixed_sides": linked & model.fixed_sides(contrasts),
            "separated": model.separated,
        }
    )


def _omnibus_test(model: ChoiceModel, pairs: pd.DataFrame) -> JointTest:
    """The F test that linked options have one worth. Where there is none, the smallest of Tukey's p values serves."""
    contrasts = []
    for group in np.unique(model.group):
        worths = model.worth_weights[(model.group == group) & (model.people >= FEWEST_PEOPLE)]
        contrasts.append(worths[1:] - worths[:1])
    tests = [joint_test(fit, np.vstack(contrasts)) for fit in model.fits]
    if any(np.isnan(test.p) for test in tests):
        return replace(tests[0], f=np.nan, df2=np.nan, p=float(pairs["p"].min()))
    return max(tests, key=lambda test: test.p)


def _omnibus_row(choice: Choice, model: ChoiceModel, pairs: pd.DataFrame) -> dict[str, object]:
    return {
        "measure": choice.name,
        "form": choice.form,
        **asdict(_omnibus_test(model, pairs)),
        "p_holm": np.nan,
        "n": len(choice),
        "people": count_groups(choice.person),
        "stimuli": 0 if choice.stimulus is None else count_groups(choice.stimulus),
    }


def _worth_table(choice: Choice, model: ChoiceModel) -> pd.DataFrame:
    offered = choice.shown >= 0
    option = choice.shown[offered]
    answers = np.bincount(option)
    share = choice.merit
    mean_rank = np.full(len(answers), np.nan)
    if choice.form == "ranks":
        first = offered & (choice.merit == choice.merit.max(axis=1, keepdims=True))
        share = first / first.sum(axis=1, keepdims=True)
        ranks = pd.Series(-choice.merit[offered]).replace(-UNRANKED, np.nan)
        mean_rank = ranks.groupby(option).mean().to_numpy()

    # The average is over the linked options that can be tested, or the others would spoil every interval.
    enough_people = model.people >= FEWEST_PEOPLE
    peers = model.group[:, None] == model.group
    peers &= enough_people | ~(peers & enough_people).any(axis=1, keepdims=True)
    contrasts = model.worth_weights - peers @ model.worth_weights / peers.sum(axis=1, keepdims=True)
    worths = estimate_where_testable(model.fit, contrasts, enough_people & (peers.sum(axis=1) > 1))
    interval = worths.interval()
    return pd.DataFrame(
        {
            "measure": choice.name,
            "option": model.options,
            "n": answers,
            "people": model.people,
            "share": np.bincount(option, share[offered]) / answers,
            "mean_rank": mean_rank,
            "log_worth": worths.estimate,
            "se": worths.se,
            "ci_low": interval.low,
            "ci_high": interval.high,
        }
    )


def _side_row(choice: Choice, model: ChoiceModel) -> dict[str, object]:
    columns = {key: values[0] for key, values in estimate_coefficients(model.fit, -1).columns().items()}
    estimate = columns.pop("estimate")
    if count_groups(choice.person) < FEWEST_PEOPLE:
        columns = dict.fromkeys(columns, np.nan)
    return {"measure": choice.name, "log_odds": estimate, **columns}


def _separation_note(name: str, model: ChoiceModel, tally: _Tally) -> str:
    options = np.array(model.options, object)
    never_lost = options[(tally.wins + tally.ties).sum(axis=0) == 0]
    never_won = options[(tally.wins + tally.ties).sum(axis=1) == 0]
    causes = []
    if len(never_lost):
        causes.append(f"{listing(never_lost)} never lost")
    if len(never_won):
        causes.append(f"{listing(never_won)} never won")
    cause = " and ".join(causes) or "some comparisons always went the same way"
    return (
        f"In {quote(name)}, {cause}, so some odds would be infinite. One imaginary person who has no preference was "
        "added, so the largest odds and the far ends of their intervals may be understated."
    )


def _untested(declared: Choice, model: ChoiceModel, pairs: pd.DataFrame) -> list[str]:
    """Sentences on the options and pairs that have no test."""
    opening = f"In {quote(declared.name)},"
    options = np.array(model.options, object)
    sentences = []
    if never := [option for option in declared.options if option not in model.options]:
        sentences.append(f"{opening} no answer compares {listing(never)} with another option.")
    if model.group.max() > 0:
        groups = "; ".join(listing(options[model.group == group], 4) for group in np.unique(model.group)[:4])
        sentences.append(
            f"{opening} no chain of comparisons links one of these sets of options with another: {groups}"
            f"{'; …' if model.group.max() > 3 else ''}. Only pairs within a set are compared."
        )
    rare = options[model.people < FEWEST_PEOPLE]
    if len(rare):
        sentences.append(
            f"{opening} fewer than {FEWEST_PEOPLE} people met {listing(rare)}, so those pairs have no test."
        )
    failed = pairs[pairs["log_odds"].notna() & pairs["p"].isna() & ~pairs["a"].isin(rare) & ~pairs["b"].isin(rare)]
    if len(failed):
        sentences.append(
            f"{opening} {listing(failed['a'] + ' – ' + failed['b'])} has no test: the answers do not vary, or the "
            "comparison rests on one person or one stimulus."
        )
    return sentences


def choices(study: Study) -> Choices:
    """Compare the options of each choice: side by side, in a pick among several, or in a ranking.

    Parameters
    ----------
    study : Study
        A study whose file has the table `[choices]`.

    Returns
    -------
    Choices
        The log odds of each pair, each option's worth, and any bias to one side.

    Raises
    ------
    Unsupported
        If the study has no choice that can be fitted.

    Notes
    -----
    Each option has a log worth, and the log odds that a is preferred to b are the difference of theirs (Bradley &
    Terry, 1952; Plackett, 1975). Side by side, a term for the left side is added. The errors are clustered by person,
    and by stimulus where the study has one. A pair is claimed if its p, with Tukey's adjustment, is below .05, and
    its choice's omnibus test survives Holm's correction over the choices.

    References
    ----------
    Bradley, R. A., & Terry, M. E. (1952). Rank analysis of incomplete block designs: I. The method of paired
    comparisons. Biometrika, 39(3/4), 324-345.

    Plackett, R. L. (1975). The analysis of permutations. Applied Statistics, 24(2), 193-202.

    Examples
    --------
    Sixty invented people each pick a favourite. The log odds of A over C are ln(36 / 9) = 1.39.

    >>> import analysis
    >>> import pandas as pd
    >>> answers = pd.DataFrame({"Q9": ["A"] * 36 + ["B"] * 15 + ["C"] * 9})
    >>> study = analysis.Study.from_frame(answers, choices={"favourite": {"pick": "Q9"}})
    >>> result = analysis.choices(study)
    >>> result.table[["a", "b", "log_odds", "claimed"]].round(2)
       a  b  log_odds  claimed
    0  A  B      0.88     True
    1  A  C      1.39     True
    2  B  C      0.51    False
    >>> figure = result.plot()
    """
    if not study.choices:
        raise Unsupported("The study file has no [choices].")
    pair_tables = []
    worth_tables = []
    omnibus_rows = []
    side_rows = []
    notes: list[str] = []
    left_out: list[str] = []
    for name, declared in study.choices.items():
        left_out += declared.left_out
        try:
            model = fit_choice(study, name)
        except Unsupported as reason:
            left_out += [str(reason), *declared.notes]
            continue
        choice = offered_only(declared)
        tally = _tally(choice)
        pairs = _pair_table(name, model, tally)
        pair_tables.append(pairs)
        worth_tables.append(_worth_table(choice, model))
        omnibus_rows.append(_omnibus_row(choice, model, pairs))
        if model.has_side:
            side_rows.append(_side_row(choice, model))
        notes += declared.notes
        if model.separated:
            notes.append(_separation_note(name, model, tally))
        left_out += _untested(declared, model, pairs)
    if not pair_tables:
        raise Unsupported(" ".join(left_out))

    omnibus = pd.DataFrame(omnibus_rows)
    omnibus["p_holm"] = holm(omnibus["p"])
    table = pd.concat(pair_tables, ignore_index=True)
    table["claimed"] = claimed_pairs(table, omnibus)
    sides = pd.DataFrame(side_rows, columns=_SIDE_COLUMNS)
    sides["p_holm"] = holm(sides["p"])
    return Choices(
        table=table,
        omnibus=omnibus,
        worths=pd.concat(worth_tables, ignore_index=True),
        sides=sides,
        notes=(*notes, *left_out),
        left_out=tuple(left_out),
    )
