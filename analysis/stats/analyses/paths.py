"""Path models and structural equation models in lavaan's syntax (the paper's Figure 5)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from analysis.errors import InputError, Unsupported, quote
from analysis.stats.result import Result
from analysis.stats.sem import modification, tables
from analysis.stats.sem.categories import find_categoricals
from analysis.stats.sem.claims import Checker, candidates, notes_on_refit, with_claims, with_moderation
from analysis.stats.sem.conditional import conditional_effects, find_conditionals, has_one_unit
from analysis.stats.sem.data import Prepared, prepare
from analysis.stats.sem.defaults import DefaultModel, default_model, goal_model, in_words
from analysis.stats.sem.defined import estimate_effects
from analysis.stats.sem.estimation import estimate, name_method
from analysis.stats.sem.indices import Verdict
from analysis.stats.sem.judging import Fitted, model_to_judge, verdict_on
from analysis.stats.sem.notes import notes_on_products, notes_on_untested
from analysis.stats.sem.parameters import unique
from analysis.stats.sem.ranks import rank_tests
from analysis.stats.sem.refit import POSITION, refit, with_design_held_equal
from analysis.stats.sem.small_sample import Corrected
from analysis.stats.sem.solution import FitFailed, inadmissible
from analysis.stats.sem.stimuli import STIMULI, sampled_stimuli
from analysis.stats.sem.support import untestable
from analysis.stats.sem.variables import bind
from analysis.study.model import Rows, Study
from analysis.study.spec import Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

__all__ = ["Paths", "declared_rows", "default_model", "goal_model", "paths", "specify"]


def _index_table(fitted: Fitted | None) -> pd.DataFrame:
    indices = fitted.indices if fitted else {}
    return pd.DataFrame({"index": list(indices), "value": pd.Series(indices.values(), dtype=float)})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Paths(Result):
    """A fitted path model. What judges the model as a whole is computed when it is first asked for.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each parameter and each := effect.

        - `lhs`, `op`, `rhs`, `label`: the parameter, as lavaan names it. The operator "~" is a path, "=~" a loading,
          "~~" a variance or covariance, and ":=" a defined effect.
        - `estimate`, `se`, `std`: the estimate, its standard error and its standardised value, as lavaan gives them.
        - `se_adjusted`, `df`: the standard error and the degrees of freedom that hold in small samples.
        - `p`, `ci_low`, `ci_high`: the p value and the 95% interval that come from those.
        - `p_holm`: p with Holm's correction over the paths and := effects, for the model as written.
        - `p_with_condition`: p once the terms in `refitted_with` are added. It is NaN without a refit.
        - `p_ranks`: the test on ranks, which a ceiling or a long tail cannot mislead. Only products have it, and the
          paths of an equation with a measure that is no rating.
        - `p_claim`: the largest of `p`, `p_with_condition` and `p_ranks`, or 1 if the sign turns or the refit fails.
          It is NaN for a row that cannot be claimed.
        - `p_claim_holm`, `claimed`: `p_claim` with Holm's correction, and whether that is below .05.
        - `kind`: "slope", "category", "product" or "adjustment" for a path. It is "product term" for the loadings,
          variances and covariances that a latent product brings.
        - `variable`, `moderator`: the source of a path, or the first and the second side of a product.
        - `category`, `reference`: what a dummy compares. The reference is empty if it pools several.
        - `from_design`: whether the path comes from the condition or from factors alone.
    conditional : pandas.DataFrame
        What the products mean. It is empty if there is none.

        - `kind`: "slope" for the path from `focal` to `outcome` at one level of the moderator, "indirect" for the
          effect through mediators there, and "index" for the index of moderated mediation.
        - `outcome`, `focal`, `through`, `moderator`: the ends of the effect, its mediators and its moderator.
        - `level`, `value`: "low", "high" or a category, and the moderator's value there.
        - `versus`: the category against which an index sets that in `level`. The index of a number is for one unit.
        - `estimate`, `se`, `se_adjusted`, `df`, `ci_low`, `ci_high`: as for a := effect in `table`.
        - `p`, `p_holm`, `p_with_condition`, `p_ranks`, `p_claim`, `p_claim_holm`, `claimed`: likewise, with Holm's
          correction over this table.
        - `moderated`: whether the effect may be said to depend on the moderator.
        - `variable`, `category`, `reference`: the focal variable, and what its dummy compares if it has categories.
    r2 : pandas.DataFrame
        A row per outcome.

        - `variable`, `r2`: the outcome, and the share of its variance that the model explains.
    model : str
        The model's text, without the name of any category that fewer than five people hold.
    method : str
        The estimator, in words.
    problem : str or None
        Why the fit failed. If it did, there are no tests and no fit indices.
    adjusted_for : tuple of str
        What a default model holds equal, such as "the condition".
    refitted_with : tuple of str
        What a second fit added in order to check the paths, such as "the condition".
    refit_failed : bool
        Whether that fit failed, so that nothing is claimed.
    stimuli : int
        The number of stimuli that the errors allow for, or 0 if they are by person alone.
    kinds : dict of str to str
        For each observed variable at either end of a path that is no rating, its kind of measure.
    ordered : tuple of str
        The variables that were treated as ordered.
    latent_products : tuple of str
        The products that have a latent side.
    """

    model: str
    method: str
    problem: str | None = None
    r2: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["variable", "r2"]))
    conditional: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=tables.CONDITIONAL_COLUMNS))
    adjusted_for: tuple[str, ...] = ()
    refitted_with: tuple[str, ...] = ()
    refit_failed: bool = False
    stimuli: int = 0
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    ordered: tuple[str, ...] = ()
    latent_products: tuple[str, ...] = ()
    _fitted: Fitted | None = None

    @property
    def prepared(self) -> Prepared | None:
        """The model with its rows, unless the fit failed."""
        return self._fitted.prepared if self._fitted else None

    @cached_property
    def _judged(self) -> Fitted | None:
        return model_to_judge(self._fitted) if self._fitted else None

    @cached_property
    def fit(self) -> pd.DataFrame:
        """The fit indices, such as the chi-square test, CFI, RMSEA and SRMR.

        - `index`, `value`: the name of the index, and its value.
        """
        return _index_table(self._fitted)

    @cached_property
    def judged_fit(self) -> pd.DataFrame:
        """The fit indices behind the verdict. They are those of `fit`, but without any latent product.

        - `index`, `value`: the name of the index, and its value.
        """
        return _index_table(self._judged)

    @cached_property
    def verdict(self) -> Verdict:
        """Which indices lie outside their usual limits, and whether that shows misfit."""
        return verdict_on(self._judged) if self._judged else Verdict()

    @property
    def missed_limits(self) -> tuple[str, ...]:
        """Those of "CFI", "RMSEA" and "SRMR" whose limits the model misses. It is empty unless misfit is shown."""
        return self.verdict.missed_limits

    @cached_property
    def modifications(self) -> pd.DataFrame:
        """The parameters that the judged model leaves out, and what each would gain.

        - `lhs`, `op`, `rhs`: the parameter.
        - `mi`, `epc`: lavaan's modification index and expected parameter change.
        - `mi_clustered`, `p`: the same score test with each person's scores summed, and its p value.
        """
        if self._judged is None:
            return pd.DataFrame(columns=modification.COLUMNS)
        return modification.modification_indices(self._judged.prepared, self._judged.solution)

    def _further_tables(self) -> list[str]:
        judging = ["fit", "modifications"] if self._fitted else []
        return [*judging, *super()._further_tables()]

    def plot(self, labels: Mapping[str, str] | None = None, *, ax: Target = None) -> Figure:
        """Draw the path diagram, with standardised estimates on its arrows.

        Parameters
        ----------
        labels : dict of str to str, optional
            Other names for some of the variables.
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.

        Raises
        ------
        Unsupported
            If the fit failed and left no estimates.
        """
        from analysis.figures.paths import path_diagram

        if self.table.empty:
            raise Unsupported(self.problem)
        return path_diagram(self.table, self.r2, labels or {}, ax)


def specify(study: Study, text: str, ordered: bool | Sequence[str]) -> None:
    """Raise an InputError for any mistake in a model, without fitting it."""
    with suppress(Unsupported):
        bind(study, text, ordered, find_categoricals(study))


def declared_rows(study: Study) -> Rows:
    """The rows to which the study file's model is fitted. Raises Unsupported if there are too few."""
    settings = study.settings.paths
    text = settings.model or default_model(study)
    return prepare(study, text, settings.ordered, listwise=settings.missing == "listwise").rows


def paths(
    study: Study,
    model: str | None = None,
    *,
    missing: Literal["fiml", "listwise"] | None = None,
    ordered: bool | Sequence[str] | None = None,
    seed: int = 0,
) -> Paths:
    """Fit a path model or a structural equation model, with errors clustered by person.

    A model of your own is fitted as written. If it leaves out the condition, the position or the stimuli,
    it is fitted a second time with them in, and a path is claimed only if it holds both times. The default
    model has them in from the start. Where the study has stimuli, the errors allow for them too.

    Parameters
    ----------
    study : Study
        The scored responses.
    model : str, optional
        In lavaan's syntax. By default it is the study file's. Without one there, it is the paper's model
        if the study has its seven measures, and else the goal on the other measures.
    missing : {"fiml", "listwise"}, optional
        Whether to use every answer, or complete rows only. By default it is as in the study file.
    ordered : bool or sequence of str, optional
        The outcomes and indicators to treat as ordered; True stands for all that are single items. By
        default it is as in the study file if the model is, and else False.
    seed : int, default 0
        The seed of the Monte Carlo intervals of := effects and conditional effects.

    Returns
    -------
    Paths
        The estimates with their tests, and the model's fit. If the fit fails, its `problem` says why.

    Raises
    ------
    InputError
        If the model has a mistake, or uses a form of lavaan's syntax that is not supported.
    Unsupported
        If the study has no measures, or too few answers for the model.

    Notes
    -----
    The estimates are those of lavaan's ``sem()``: maximum likelihood, or diagonally weighted least squares
    for ordered variables. Unlike lavaan, both sides of a product ``x:z`` are centred, and a side may be
    latent. The tests have the small-sample correction of Bell and McCaffrey (2002).

    References
    ----------
    Rosseel, Y. (2012). lavaan: An R package for structural equation modeling. Journal of Statistical
    Software, 48(2), 1-36.

    Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression with
    multi-stage samples. Survey Methodology, 28(2), 169-181.

    Lin, G.-C., Wen, Z., Marsh, H. W., & Lin, H.-S. (2010). Structural equation models of latent interactions:
    Clarification of orthogonalizing and double-mean-centering strategies. Structural Equation Modeling,
    17(3), 374-391.

    Hayes, A. F. (2015). An index and test of linear moderated mediation. Multivariate Behavioral Research,
    50(1), 1-22.

    Examples
    --------
    >>> import analysis
    >>> study = analysis.example_study()
    >>> result = analysis.paths(study, "accuracy ~ a*diversity; satisfaction ~ b*accuracy; indirect := a*b")
    >>> result.table.query("label != ''")[["label", "estimate", "claimed"]].round(2)
          label  estimate  claimed
    0         a      0.29     True
    1         b      0.49     True
    5  indirect      0.14     True
    >>> result.fit.set_index("index").loc[["df", "cfi"]].round(2)
           value
    index
    df      1.00
    cfi     0.94
    >>> figure = result.plot()

    A product tests whether one slope depends on another variable.

    >>> moderated = analysis.paths(study, "accuracy ~ diversity + novelty + diversity:novelty")
    >>> moderated.conditional[["focal", "moderator", "level", "estimate", "moderated"]].round(2)
           focal moderator level  estimate  moderated
    0  diversity   novelty   low      0.26      False
    1  diversity   novelty  high      0.33      False
    """
    settings = study.settings.paths
    missing = missing or settings.missing
    if missing not in ("fiml", "listwise"):
        raise InputError(f'missing must be "fiml" or "listwise", not {quote(missing)}.')
    if ordered is None:
        ordered = settings.ordered if model is None else False
    text = model or settings.model or default_model(study)
    prepared = prepare(study, text, ordered, listwise=missing == "listwise")
    is_default = isinstance(text, DefaultModel)
    if is_default:
        prepared = with_design_held_equal(study, prepared)

    unfitted = _describe_model(prepared, is_default)
    try:
        solution = estimate(prepared.model, prepared.rows)
    except FitFailed as failure:
        return _with_problem(unfitted, str(failure), prepared)
    return _with_tests(unfitted, study, Fitted(prepared, solution), seed)


def _describe_model(prepared: Prepared, is_default: bool) -> Paths:
    """All that is known before the fit."""
    specification = prepared.specification
    shown = specification.text.rstrip().lstrip("\n")
    listed = [name for name in prepared.adjusting if name not in prepared.unlisted]
    adjusting = [in_words(specification.sides_of(name)[0].name) for name in listed]
    if prepared.position_terms:
        adjusting.append(POSITION)
    if prepared.stimulus_means:
        adjusting.append(STIMULI)
    return Paths(
        table=pd.DataFrame(columns=tables.COLUMNS).astype({"claimed": bool, "from_design": bool}),
        model=DefaultModel(shown) if is_default else shown,
        method=name_method(prepared.model, prepared.rows),
        notes=(
            *(logarithm.note for logarithm in specification.logarithms),
            *notes_on_products(prepared),
            *prepared.left_out,
        ),
        left_out=prepared.left_out,
        adjusted_for=unique(adjusting),
        kinds=specification.kinds_among(prepared.model.structural),
        ordered=prepared.model.ordered,
        latent_products=tuple(specification.latent_products),
    )


def _with_tests(unfitted: Paths, study: Study, fitted: Fitted, seed: int) -> Paths:
    """Add the estimates with their small-sample tests, and check each claim by a second fit and on ranks."""
    prepared = fitted.prepared
    solution = fitted.solution
    untested = untestable(prepared)
    unlisted = np.array([parameter.rhs in prepared.unlisted for parameter in prepared.model.parameters])
    stimuli = sampled_stimuli(study, prepared.rows, prepared.stimulus_means)
    corrected = Corrected(solution, prepared.rows, ~untested & ~unlisted, stimuli)
    table = tables.parameter_table(prepared, corrected, seed)
    problem = inadmissible(prepared.model, solution.implied)
    if problem:
        table[tables.TESTS] = float("nan")
        estimates = tables.without(table, prepared.unlisted)
        return _with_problem(replace(unfitted, table=estimates), problem, prepared)

    needs_check = candidates(table).any() and not isinstance(unfitted.model, DefaultModel)
    second = refit(study, prepared, solution) if needs_check else None
    products = np.flatnonzero(table["kind"] == "product").tolist()
    checker = Checker(solution, second, rank_tests(prepared, solution), products, seed)
    checks = checker.of_parameter_table(len(table))
    table = with_claims(table, candidates(table), checks)

    on_untested = tuple(notes_on_untested(table[: len(untested)], untested, stimuli is not None))
    on_refit = tuple(notes_on_refit(table, second, checks.refitted)) if second and checks.refitted else ()
    refit_failed = second is not None and second.problem is not None
    left_out = unfitted.left_out + on_untested
    if refit_failed:
        left_out += on_refit
    result = replace(
        unfitted,
        table=tables.without(table, prepared.unlisted),
        notes=unfitted.notes + on_untested + on_refit,
        left_out=left_out,
        r2=tables.explained_variance(solution),
        refitted_with=second.additions if second else (),
        refit_failed=refit_failed,
        stimuli=int(stimuli.stimulus.max()) + 1 if stimuli else 0,
        _fitted=fitted,
    )
    return _with_conditional(result, prepared, corrected, checker) if products else result


def _with_conditional(result: Paths, prepared: Prepared, corrected: Corrected, checker: Checker) -> Paths:
    """Add what the products mean: the effects at each level of a moderator."""
    found = find_conditionals(prepared, checker.solution)
    conditionals = [conditional for conditional in found if has_one_unit(conditional, prepared.model.ordered)]
    if len(conditionals) < len(found):
        note = (
            "There are no conditional effects of an ordered variable, because its path and its product have "
            "different units. Take it out of `ordered` to get them."
        )
        result = replace(result, notes=(*result.notes, note), left_out=(*result.left_out, note))
    if not conditionals:
        return result
    effects = conditional_effects(conditionals)
    estimates = estimate_effects(effects, corrected, checker.seed)
    table = tables.conditional_table(prepared, conditionals, estimates)
    table = with_claims(table, table["p"].notna().to_numpy(), checker.of_effects(effects))
    return replace(result, conditional=with_moderation(table, conditionals, result.table))


def _with_problem(result: Paths, problem: str, prepared: Prepared) -> Paths:
    if any(part in problem for part in prepared.specification.product_parts):
        problem += " A latent product needs many people. With few, multiply the measures' scores instead."
    return replace(result, problem=problem, notes=(*result.notes, problem), left_out=(*result.left_out, problem))
