"""Which conditions differ, and through which factors: a model for each measure, with all its tests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from analysis.errors import InputError, Unsupported
from analysis.stats.analyses import differences, effects
from analysis.stats.analyses.contrast_parts import Parts, collect_parts
from analysis.stats.analyses.differences import Groups, check_groups
from analysis.stats.analyses.pair_claims import claimed_pairs
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.model.adjustment import find_adjustment
from analysis.stats.model.comparison import check_conditions
from analysis.stats.model.moderation import find_moderator
from analysis.stats.result import Result
from analysis.study.model import Study, Variable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

_INTERACTION_COLUMNS = ["measure", "along", "at", "place", "line", "mean", "se", "df", "ci_low", "ci_high", "moderator"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contrasts(Result):
    """The differences between conditions.

    For a binary measure an estimate is a log odds ratio, and for a count or a duration the log of a ratio of means.
    `ratio` is then its exponential. The planned family is the comparison of the conditions on the goal, in a study
    that declares no hypotheses.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per measure and pair of conditions.

        - `measure`, `a`, `b`: the measure and the two conditions.
        - `estimate`, `se`, `df`: a less b, with its robust standard error and degrees of freedom.
        - `ci_low`, `ci_high`, `p`: the 95% interval and the p value, both with Tukey's adjustment.
        - `p_unadjusted`: the p value without it.
        - `d`: the difference over the SD of one answer by a new person, for ratings and plain numbers.
        - `ratio`: the odds ratio or the ratio of means, for the other kinds of measure.
        - `se_model`, `df_model`: the model's own standard error and degrees of freedom, as lmerTest gives them.
        - `p_a_no_worse`, `p_b_no_worse`: only with a margin, the one-sided tests that a, or b, is not worse than the
          other by that much.
        - `p_equivalent`, `p_equivalent_holm`: only with a margin, the larger of those two p values, without and with
          Holm's correction over the measure's pairs.
        - `p_planned`: the p value within the planned family. It is NaN outside it.
        - `by_terms`: whether the main effects and interactions cover every difference on this measure.
        - `claimed`: the verdict after all corrections.
    omnibus : pandas.DataFrame
        A row per measure, with the test that any conditions differ.

        - `measure`, `n`, `people`: the measure, with its numbers of answers and of people.
        - `f`, `df1`, `df2`, `p`: the robust F test.
        - `p_holm`: its p with Holm's correction over the measures.
        - `icc`: the share of the unexplained variance that lies between people.
        - `f_model`, `df2_model`, `p_model`: the model's own F test, as lmerTest gives it.
    effects : pandas.DataFrame
        A row per measure and main effect or interaction.

        - `measure`, `term`: the measure and the term, as in "a" or "a:b".
        - `moderator`: the moderator in the term, if it has one.
        - `f`, `df1`, `df2`, `p`: the robust F test.
        - `p_holm`: its p with Holm's correction over all measures' terms. The moderators' terms are a family of their
          own.
        - `partial_eta2`: the effect size, F df1 / (F df1 + df2) with the conventional F. It is missing for a term
          with several degrees of freedom that has no `f_model`.
        - `f_model`, `df2_model`, `p_model`: the model's own F test.
        - `p_planned`, `claimed`: as in `table`.
        - `part`: what is tested, where empty cells leave only a part of the term.
    simple_effects : pandas.DataFrame
        The differences between a factor's levels at each level of the other factors, or at a moderator's values.

        - `measure`, `term`, `factor`: the measure, the term of `effects` that the row explains, and the factor whose
          levels are compared.
        - `at`: where they are compared.
        - `a`, `b`: the two levels.
        - `estimate`, `se`, `df`, `d`, `ratio`: the difference, as in `table`.
        - `ci_low`, `ci_high`, `p`, `p_unadjusted`: its interval and p with Tukey's adjustment, and p without.
        - `claimed`: whether the term is claimed, and the difference survives Holm's correction within it.
    main_effects : pandas.DataFrame
        The differences between a factor's levels, averaged over the other factors. With one factor it is empty.

        - `measure`, `term`, `factor`: the measure, the term of `effects` that the row explains, and the factor whose
          levels are compared.
        - `at`: empty, since the other factors are averaged over.
        - `a`, `b`: the two levels.
        - `estimate`, `se`, `df`, `d`, `ratio`: the difference, as in `table`.
        - `ci_low`, `ci_high`, `p`, `p_unadjusted`: its interval and p with Tukey's adjustment, and p without.
        - `claimed`: whether the term is claimed, and the difference survives Holm's correction within it.
    means : pandas.DataFrame
        The model's means at average covariates, on each measure's own scale.

        - `measure`, `condition`: the cell.
        - `mean`, `se`, `df`, `ci_low`, `ci_high`: the mean, with its standard error, degrees of freedom and 95%
          interval.
    interaction_means : pandas.DataFrame
        The points that `plot_interaction` draws.

        - `measure`, `moderator`: the measure, and the moderator if there is one.
        - `along`, `at`, `place`: what the horizontal axis shows, the point's level on it, and that level's number.
        - `line`: the levels of the other factors.
        - `mean`, `se`, `df`, `ci_low`, `ci_high`: as in `means`.
    groups : pandas.DataFrame
        A row per measure and pair of groups. A group is the unweighted mean of its conditions.

        - `measure`, `a`, `b`: the measure and the two groups.
        - `estimate`, `se`, `df`, `d`, `ratio`, `se_model`, `df_model`: the difference, as in `table`.
        - `ci_low`, `ci_high`: its 95% interval, which is not adjusted.
        - `p`, `p_unadjusted`: the p value, with and without Holm's correction within the measure.
        - `p_a_no_worse`, `p_b_no_worse`, `p_equivalent`, `p_equivalent_holm`: only with a margin, as in `table`.
        - `claimed`: whether the difference survives Holm's correction over the whole table.
    variances : pandas.DataFrame
        The variance components of the models that have stimuli.

        - `measure`, `source`, `variance`: the measure, what varies, and by how much.
    measures : dict of str to Variable
        The study's measures, for the plots.
    models : dict of str to str
        Each measure's model, in words.
    at_extreme : dict of str to tuple of str
        For each measure, the conditions whose answers are all zero, or all yes. Their means are moved a little towards
        the other answer, so that ratios stay finite.
    covariates : tuple of str
        What was held equal.
    fixed_order : bool
        Whether the order was so uniform that a difference may be one between positions.
    margin : float or None
        The margin of the equivalence tests.
    goal : str
        The measure that the plots put first.
    """

    omnibus: pd.DataFrame
    effects: pd.DataFrame
    simple_effects: pd.DataFrame
    main_effects: pd.DataFrame
    means: pd.DataFrame
    interaction_means: pd.DataFrame
    groups: pd.DataFrame
    variances: pd.DataFrame
    measures: Mapping[str, Variable]
    models: Mapping[str, str]
    at_extreme: Mapping[str, tuple[str, ...]]
    covariates: tuple[str, ...]
    fixed_order: bool
    margin: float | None
    goal: str = ""

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw each pair's difference with its interval. A filled dot marks a claimed difference.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each measure. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.contrasts import differences

        return differences(self.table, self.measures, self.margin, self.goal, ax)

    def plot_interaction(self, moderator: str | None = None, *, ax: Target = None) -> Figure:
        """Draw the model's means by the factors, or by the conditions and a moderator.

        Lines that are not parallel suggest an interaction, and `effects` tests it.

        Parameters
        ----------
        moderator : str, optional
            One of the moderators that were tested. By default, the factors are drawn against each other.
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each measure. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.

        Raises
        ------
        Unsupported
            If the study has one factor and no moderator is named, or that moderator was not tested.
        """
        from analysis.figures.effects import interaction

        means = self.interaction_means[self.interaction_means["moderator"] == (moderator or "")]
        if means.empty:
            raise Unsupported("An interaction takes two factors, or the name of a moderator that was tested.")
        return interaction(means, self.measures, self.goal, ax)


def _pairs_with_claims(parts: Parts, omnibus: pd.DataFrame, terms: pd.DataFrame) -> pd.DataFrame:
    """Where the terms cover every difference and none is claimed, no pair is either."""
    table = pd.concat(parts.pairs, ignore_index=True)
    with_effect = terms["measure"][terms["claimed"] & (terms["moderator"] == "")]
    table["by_terms"] = table["measure"].isin(parts.by_terms)
    ruled_out = table["by_terms"] & ~table["measure"].isin(with_effect)
    table["claimed"] = (claimed_pairs(table, omnibus) & ~ruled_out) | (table["p_planned"] < ALPHA)
    return table


def _groups_with_claims(parts: Parts, pairs: pd.DataFrame) -> pd.DataFrame:
    """Without groups there are no rows, but the same columns."""
    if not parts.groups:
        return pairs[:0].drop(columns=["p_planned", "by_terms"])
    groups = pd.concat(parts.groups, ignore_index=True)
    return groups.assign(claimed=holm(groups["p_unadjusted"]) < ALPHA)


def _interaction_means(parts: Parts) -> pd.DataFrame:
    if not parts.interaction_means:
        return pd.DataFrame(columns=_INTERACTION_COLUMNS)
    return pd.concat(parts.interaction_means)


def _variances(parts: Parts) -> pd.DataFrame:
    """The variance components of each model that has stimuli, with the residual last."""
    rows = []
    for model in parts.models:
        variances = model.variances
        if "stimulus" in variances:
            sources = sorted(variances, key=lambda source: source == "residual")
            rows += [(model.measure, source, variances[source]) for source in sources]
    return pd.DataFrame(rows, columns=["measure", "source", "variance"])


def _result(study: Study, parts: Parts, margin: float | None) -> Contrasts:
    """Join the measures' tables, and make the corrections that run over all measures."""
    omnibus = pd.DataFrame(parts.omnibus)
    omnibus.insert(6, "p_holm", holm(omnibus["p"]))
    terms = effects.correct_terms(parts.terms)
    table = _pairs_with_claims(parts, omnibus, terms)
    left_out = tuple(dict.fromkeys(parts.left_out))
    return Contrasts(
        table=table,
        goal=study.goal,
        omnibus=omnibus,
        effects=terms,
        simple_effects=effects.claim_levels(parts.simple_effects, terms),
        main_effects=effects.claim_levels(parts.main_effects, terms),
        means=pd.concat(parts.means, ignore_index=True),
        interaction_means=_interaction_means(parts),
        groups=_groups_with_claims(parts, table),
        variances=_variances(parts),
        measures=study.measures,
        models={model.measure: model.name for model in parts.models},
        at_extreme={model.measure: model.at_extreme for model in parts.models},
        covariates=tuple(dict.fromkeys(name for model in parts.models for name in model.adjusted_for)),
        fixed_order=any(model.fixed_order for model in parts.models),
        margin=margin,
        notes=(*left_out, *differences.model_notes(parts.models)),
        left_out=left_out,
    )


def contrasts(
    study: Study,
    *,
    covariates: Sequence[str] | None = None,
    groups: Groups | None = None,
    margin: float | None = None,
    moderators: Sequence[str] | None = None,
) -> Contrasts:
    """Compare the conditions on each measure, with main effects and interactions where there are several factors.

    Parameters
    ----------
    study : Study
        The scored responses.
    covariates : list of str, optional
        Variables to hold equal, beside the position where the study has one. An empty list adjusts for nothing, not
        even position. By default, those of the study file.
    groups : dict of str to list of str, optional
        Groups of conditions whose means are compared too. By default, those of the study file.
    margin : float, optional
        Adds tests of equivalence within this many points, for ratings. By default, that of the study file.
    moderators : list of str, optional
        Features of people on which the conditions' effect may depend. By default, those of the study file.

    Returns
    -------
    Contrasts
        The pairs of conditions, the omnibus tests, the effects and the model's means.

    Raises
    ------
    InputError
        If an argument names something that the study lacks, or the margin is not above 0.
    Unsupported
        If the conditions can be compared on no measure.

    Notes
    -----
    Ratings and plain numbers get a linear mixed model, binary measures a logistic model, and counts and durations a
    log-linear one. The errors are cluster-robust (CR2; Bell & McCaffrey, 2002), and allow for the stimuli where the
    study has them. A joint test is the approximate Hotelling test of Pustejovsky and Tipton (2018). A pair is claimed
    if its p, with Tukey's adjustment, is below .05, and its measure's omnibus test survives Holm's correction over
    the measures. Where `by_terms` holds, one of the measure's terms must be claimed too. A planned pair is also
    claimed if `p_planned` is below .05.

    References
    ----------
    Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression with multi-stage
    samples. Survey Methodology, 28(2), 169-181.

    Pustejovsky, J. E., & Tipton, E. (2018). Small-sample methods for cluster-robust variance estimation and
    hypothesis testing in fixed effects models. Journal of Business & Economic Statistics, 36(4), 672-683.

    Schuirmann, D. J. (1987). A comparison of the two one-sided tests procedure and the power approach for assessing
    the equivalence of average bioavailability. Journal of Pharmacokinetics and Biopharmaceutics, 15(6), 657-680.

    Examples
    --------
    >>> import analysis
    >>> study = analysis.example_study()
    >>> result = analysis.contrasts(study, margin=0.3, moderators=["avg_rating"])
    >>> pairs = result.table.query("measure == 'satisfaction' and b == 'SVD'")
    >>> pairs[["a", "b", "estimate", "ci_low", "ci_high", "claimed"]].round(2)
                a    b  estimate  ci_low  ci_high  claimed
    93        NCF  SVD      0.01   -0.19     0.22    False
    97     SSE-PT  SVD     -0.33   -0.54    -0.12     True
    100  BERT4Rec  SVD     -0.34   -0.53    -0.14     True
    102  GLocal-K  SVD     -0.30   -0.50    -0.11     True
    >>> figure = result.plot()
    >>> figure = result.plot_interaction("avg_rating")
    """
    check_conditions(study)
    settings = study.settings.contrasts
    if groups is None:
        groups = settings.groups
    if margin is None:
        margin = settings.margin
    if moderators is None:
        moderators = settings.moderators
    check_groups(study, groups)
    if margin is not None and not margin > 0:
        raise InputError("The margin must be above 0: it is the largest difference that would not matter.")
    adjustment = find_adjustment(study, covariates)
    names = [moderators] if isinstance(moderators, str) else dict.fromkeys(moderators)
    features = [find_moderator(study, name) for name in names]

    parts = collect_parts(study, adjustment, groups, features, margin)
    if not parts.models:
        raise Unsupported(" ".join(parts.left_out[:3]))
    return _result(study, parts, margin)
