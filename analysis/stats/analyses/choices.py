"""Which options people prefer: side by side, in a pick among several, or in a ranking."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from analysis.errors import Unsupported
from analysis.stats.analyses import choice_tables
from analysis.stats.analyses.pair_claims import claimed_pairs
from analysis.stats.estimators.multiplicity import holm
from analysis.stats.model.choice import fit_choice, offered_only
from analysis.stats.result import Result
from analysis.study.model import Study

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
        tally = choice_tables.count_wins(choice)
        pairs = choice_tables.pair_table(name, model, tally)
        pair_tables.append(pairs)
        worth_tables.append(choice_tables.worth_table(choice, model))
        omnibus_rows.append(choice_tables.omnibus_row(choice, model, pairs))
        if model.has_side:
            side_rows.append(choice_tables.side_row(choice, model))
        notes += declared.notes
        if model.separated:
            notes.append(choice_tables.separation_note(name, model, tally))
        left_out += choice_tables.untested_pairs(declared, model, pairs)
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
