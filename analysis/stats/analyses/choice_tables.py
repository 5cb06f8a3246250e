"""One choice's fitted model, as tables of pairs, worths and sides."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from analysis.errors import listing, quote
from analysis.stats.estimators.groups import FEWEST_PEOPLE, count_groups
from analysis.stats.model.choice import ChoiceModel
from analysis.stats.model.inference import Estimates, JointTest, estimate_coefficients, joint_test
from analysis.stats.model.occasions import head_to_head
from analysis.stats.model.pairwise import estimate_where_testable
from analysis.study.model.choice import UNRANKED, Choice

_MOST_SETS = 4  # of unlinked options, that a sentence lists


@dataclass(frozen=True, eq=False)
class Tally:
    """Options by options: the answers that put the first above the second, and those that tie them."""

    wins: np.ndarray
    ties: np.ndarray


def count_wins(choice: Choice) -> Tally:
    """Break each answer into its pairs of options, and count who won them."""
    rows = head_to_head(choice)
    # The two options of a pair stand in consecutive rows.
    opponent = rows.option.reshape(-1, 2)[:, ::-1].ravel()
    wins = np.zeros((len(choice.options), len(choice.options)), int)
    ties = np.zeros_like(wins)
    np.add.at(wins, (rows.option, opponent), rows.share > 0.5)
    np.add.at(ties, (rows.option, opponent), rows.share == 0.5)
    return Tally(wins, ties)


def pair_table(name: str, model: ChoiceModel, tally: Tally) -> pd.DataFrame:
    """One choice's rows of the table of pairs.

    Where a claim must hold in two fits, p is the larger of theirs, and the interval covers both of theirs. If they
    favour different options, p is 1.
    """
    a, b = np.triu_indices(len(model.options), 1)
    contrasts = model.worth_weights[a] - model.worth_weights[b]
    enough_people = model.people >= FEWEST_PEOPLE
    family = max(int(enough_people.sum()), 2)
    linked = model.group[a] == model.group[b]
    testable = linked & enough_people[a] & enough_people[b]

    by_fit = [estimate_where_testable(fit, contrasts, testable) for fit in model.fits]
    intervals = [differences.tukey_interval(family) for differences in by_fit]
    opposed = by_fit[0].estimate * by_fit[-1].estimate < 0
    least_p = np.where(opposed, 1.0, 0.0)
    p = np.max([differences.tukey_p(family) for differences in by_fit], axis=0)
    p_unadjusted = np.max([differences.p for differences in by_fit], axis=0)
    return pd.DataFrame(
        {
            "measure": name,
            "a": np.array(model.options, object)[a],
            "b": np.array(model.options, object)[b],
            "log_odds": np.where(linked, by_fit[0].estimate, np.nan),
            "se": by_fit[0].se,
            "ci_low": np.min([interval.low for interval in intervals], axis=0),
            "ci_high": np.max([interval.high for interval in intervals], axis=0),
            "p": np.maximum(p, least_p),
            "df": by_fit[0].df,
            "p_unadjusted": np.maximum(p_unadjusted, least_p),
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


def omnibus_row(choice: Choice, model: ChoiceModel, pairs: pd.DataFrame) -> dict[str, object]:
    """One choice's test that any options differ, with its counts."""
    return {
        "measure": choice.name,
        "form": choice.form,
        **asdict(_omnibus_test(model, pairs)),
        "p_holm": np.nan,
        "n": len(choice),
        "people": count_groups(choice.person),
        "stimuli": 0 if choice.stimulus is None else count_groups(choice.stimulus),
    }


def _shares_of_the_win(choice: Choice) -> np.ndarray:
    """Answers by places: each option's share of the win. In a ranking, those in the first place split it."""
    if choice.form != "ranks":
        return choice.merit
    first = (choice.shown >= 0) & (choice.merit == choice.merit.max(axis=1, keepdims=True))
    return first / first.sum(axis=1, keepdims=True)


def _mean_ranks(choice: Choice) -> np.ndarray:
    """Each option's mean among the ranks that it was given. It is NaN unless the choice is a ranking."""
    if choice.form != "ranks":
        return np.full(len(choice.options), np.nan)
    offered = choice.shown >= 0
    ranks = pd.Series(-choice.merit[offered]).replace(-UNRANKED, np.nan)
    return ranks.groupby(choice.shown[offered]).mean().to_numpy()


def _against_average(model: ChoiceModel) -> Estimates:
    """Each option's log worth, less the mean of those of its peers.

    Its peers are the linked options that can be tested, because the others would spoil every interval. Where none
    can be tested, all linked options are peers.
    """
    enough_people = model.people >= FEWEST_PEOPLE
    linked = model.group[:, None] == model.group
    testable_peers = linked & enough_people
    peers = np.where(testable_peers.any(axis=1, keepdims=True), testable_peers, linked)
    number_of_peers = peers.sum(axis=1)
    average = peers @ model.worth_weights / number_of_peers[:, None]
    return estimate_where_testable(model.fit, model.worth_weights - average, enough_people & (number_of_peers > 1))


def worth_table(choice: Choice, model: ChoiceModel) -> pd.DataFrame:
    """How often each option won, and its log worth against the average option."""
    offered = choice.shown >= 0
    option = choice.shown[offered]
    answers = np.bincount(option)
    share = _shares_of_the_win(choice)
    worths = _against_average(model)
    interval = worths.interval()
    return pd.DataFrame(
        {
            "measure": choice.name,
            "option": model.options,
            "n": answers,
            "people": model.people,
            "share": np.bincount(option, share[offered]) / answers,
            "mean_rank": _mean_ranks(choice),
            "log_worth": worths.estimate,
            "se": worths.se,
            "ci_low": interval.low,
            "ci_high": interval.high,
        }
    )


def side_row(choice: Choice, model: ChoiceModel) -> dict[str, object]:
    """The log odds of left over right, which are the model's last coefficient."""
    columns = {key: values[0] for key, values in estimate_coefficients(model.fit, -1).columns().items()}
    estimate = columns.pop("estimate")
    if count_groups(choice.person) < FEWEST_PEOPLE:
        columns = dict.fromkeys(columns, np.nan)
    return {"measure": choice.name, "log_odds": estimate, **columns}


def separation_note(name: str, model: ChoiceModel, tally: Tally) -> str:
    """Say why some odds would be infinite, and what was done about it."""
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


def untested_pairs(declared: Choice, model: ChoiceModel, pairs: pd.DataFrame) -> list[str]:
    """Sentences on the options and pairs that have no test."""
    opening = f"In {quote(declared.name)},"
    options = np.array(model.options, object)
    sentences = []
    never_compared = [option for option in declared.options if option not in model.options]
    if never_compared:
        sentences.append(f"{opening} no answer compares {listing(never_compared)} with another option.")
    sets = [listing(options[model.group == group], 4) for group in np.unique(model.group)]
    if len(sets) > 1:
        shown = sets if len(sets) <= _MOST_SETS else [*sets[:_MOST_SETS], "…"]
        sentences.append(
            f"{opening} no chain of comparisons links one of these sets of options with another: {'; '.join(shown)}. "
            "Only pairs within a set are compared."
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
