"""Path models and structural equation models in lavaan's syntax (the paper's Figure 5)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import pandas as pd

from analysis.errors import InputError, Unsupported, listing, quote
from analysis.stats.result import Result
from analysis.stats.sem import modification, tables
from analysis.stats.sem.categories import find_categoricals
from analysis.stats.sem.claims import candidates, name_rows, notes_on_refit, with_claims
from analysis.stats.sem.data import Prepared, prepare
from analysis.stats.sem.defaults import DefaultModel, default_model, goal_model
from analysis.stats.sem.estimation import estimate, name_method
from analysis.stats.sem.indices import Verdict, fit_indices, judge
from analysis.stats.sem.refit import WiderModel, fit_wider, free_products, refit
from analysis.stats.sem.solution import FitFailed, Solution, inadmissible
from analysis.stats.sem.support import untestable
from analysis.stats.sem.variables import bind
from analysis.study.model import Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

__all__ = ["Paths", "default_model", "goal_model", "paths", "specify"]


@dataclass(frozen=True, eq=False)
class _Fitted:
    prepared: Prepared
    solution: Solution


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Paths(Result):
    """A fitted path model. What judges the model as a whole is computed when it is first asked for.

    Attributes
    ----------
    table : DataFrame
        A row for each parameter and each := effect, with these columns:

        - lhs, op, rhs, label, estimate, se and std are as lavaan gives them.
        - se_adjusted and df hold in small samples. p, ci_low and ci_high come from them.
        - p_holm has Holm's correction over the paths and := effects, for the model as written.
        - p_with_condition is p once the terms in `refitted_with` are added. It is NaN without a refit.
        - p_claim is the larger of p and p_with_condition, or 1 if the sign turns or the refit fails.
          It is NaN for a row that cannot be claimed.
        - p_claim_holm has Holm's correction over p_claim, and claimed says whether that is below .05.
        - kind is "slope", "category", "product" or "adjustment" for a path.
        - category and reference say what a dummy compares. The reference is empty if it pools several.
    model : str
        The model's text, without the name of any category that fewer than five people hold.
    method : str
        The estimator, in words.
    problem : str or None
        Why the fit failed. If it did, there are no tests and no fit indices.
    r2 : DataFrame
        variable, r2.
    refitted_with : tuple of str
        What a second fit added in order to check the paths, such as "the condition".
    refit_failed : bool
        Whether that fit failed, so that nothing is claimed.
    """

    model: str
    method: str
    problem: str | None = None
    r2: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["variable", "r2"]))
    refitted_with: tuple[str, ...] = ()
    refit_failed: bool = False
    _fitted: _Fitted | None = None

    @cached_property
    def _indices(self) -> dict[str, float]:
        if self._fitted is None:
            return {}
        return fit_indices(self._fitted.solution, self._fitted.prepared.rows)

    @cached_property
    def fit(self) -> pd.DataFrame:
        """The fit indices: index, value."""
        return pd.DataFrame({"index": list(self._indices), "value": pd.Series(self._indices.values(), dtype=float)})

    @cached_property
    def verdict(self) -> Verdict:
        """Which indices lie outside their usual limits, and whether that shows misfit."""
        if self._fitted is None:
            return Verdict()
        verdict = judge(self._indices)
        if verdict.missed_limits and _fits_with_free_products(self._fitted):
            return replace(verdict, from_products=True)
        return verdict

    @property
    def missed_limits(self) -> tuple[str, ...]:
        """Those of "CFI", "RMSEA" and "SRMR" whose limits the model misses. It is empty unless misfit is shown."""
        return self.verdict.missed_limits

    @cached_property
    def modifications(self) -> pd.DataFrame:
        """The modification indices: lhs, op, rhs, mi, epc, mi_clustered, p."""
        if self._fitted is None:
            return pd.DataFrame(columns=modification.COLUMNS)
        return modification.modification_indices(self._fitted.prepared, self._fitted.solution)

    def plot(self) -> Figure:
        from analysis.figures.paths import path_diagram

        if self.table.empty:
            raise Unsupported(self.problem)
        return path_diagram(self.table, self.r2)


def _fits_with_free_products(fitted: _Fitted) -> bool:
    """Whether the only misfit is lavaan's assumption that the product of an outcome correlates with nothing."""
    prepared = fitted.prepared
    wider = free_products(WiderModel(prepared.model, prepared.rows), prepared.specification.endogenous_products)
    if not wider.additions:
        return False
    try:
        solution = fit_wider(wider, fitted.solution)
    except (FitFailed, Unsupported):
        return False
    return not judge(fit_indices(solution, wider.rows)).missed_limits


def specify(study: Study, text: str, ordered: bool | Sequence[str]) -> None:
    """Raise an InputError for any mistake in a model, without fitting it."""
    with suppress(Unsupported):
        bind(study, text, ordered, find_categoricals(study))


def paths(
    study: Study,
    model: str | None = None,
    *,
    missing: Literal["fiml", "listwise"] | None = None,
    ordered: bool | Sequence[str] | None = None,
    seed: int = 0,
) -> Paths:
    """Fit a path model or a structural equation model, with errors clustered by person.

    A model of your own is fitted as written. If it leaves out the condition or the position, it is fitted
    a second time with them in, and a path is claimed only if it holds both times. The default model has
    them in from the start.

    Parameters
    ----------
    study : Study
    model : str, optional
        In lavaan's syntax. By default it is the study file's. Without one there, it is the paper's model
        if the study has its seven measures, and else the goal on the other measures.
    missing : {"fiml", "listwise"}, optional
        Whether to use every answer, or complete rows only. By default it is as in the study file.
    ordered : bool or sequence of str, optional
        The outcomes and indicators to treat as ordered; True stands for all that are single items. By
        default it is as in the study file if the model is, and else False.
    seed : int
        For the Monte Carlo intervals of := effects.

    Returns
    -------
    Paths
        If the fit fails, its `problem` says why.

    Raises
    ------
    InputError
        If the model has a mistake, or uses a form of lavaan's syntax that is not supported.
    Unsupported
        If the study has too few answers for it.

    Notes
    -----
    The estimates are those of lavaan's ``sem()``: maximum likelihood, or diagonally weighted least squares
    for ordered variables. Unlike lavaan, both sides of a product ``x:z`` are centred. The tests have the
    small-sample correction of Bell and McCaffrey. docs/path-models.md has the details.

    References
    ----------
    Rosseel, Y. (2012). lavaan: An R package for structural equation modeling. Journal of Statistical
    Software, 48(2), 1-36.

    Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression with
    multi-stage samples. Survey Methodology, 28(2), 169-181.

    Examples
    --------
    >>> model = "accuracy ~ a*diversity; satisfaction ~ b*accuracy; indirect := a*b"
    >>> analysis.paths(analysis.example_study(), model).table.query("claimed")
    """
    settings = study.settings.paths
    missing = missing or settings.missing
    if missing not in ("fiml", "listwise"):
        raise InputError(f'missing must be "fiml" or "listwise", not {quote(missing)}.')
    if ordered is None:
        ordered = settings.ordered if model is None else False
    text = model or settings.model or default_model(study)
    prepared = prepare(study, text, ordered, listwise=missing == "listwise")

    shown = prepared.specification.text.rstrip().lstrip("\n")
    unfitted = Paths(
        table=pd.DataFrame(columns=tables.COLUMNS).astype({"claimed": bool}),
        model=DefaultModel(shown) if isinstance(text, DefaultModel) else shown,
        method=name_method(prepared.model, prepared.rows),
        notes=(*_notes_on_products(prepared), *prepared.left_out),
        left_out=prepared.left_out,
    )
    try:
        solution = estimate(prepared.model, prepared.rows)
    except FitFailed as failure:
        return _with_problem(unfitted, str(failure))

    untested = untestable(prepared)
    table = tables.parameter_table(prepared, solution, ~untested, seed)
    problem = inadmissible(prepared.model, solution.implied)
    if problem:
        table[tables.TESTS] = float("nan")
        return _with_problem(replace(unfitted, table=table), problem)

    needs_check = candidates(table).any() and not isinstance(text, DefaultModel)
    second = refit(study, prepared, solution, seed) if needs_check else None
    table = with_claims(table, second)
    left_out = list(_notes_on_untested(table[: len(untested)][untested]))
    remarks = list(notes_on_refit(table, second)) if second else []
    refit_failed = second is not None and second.problem is not None
    return replace(
        unfitted,
        table=table,
        notes=(*unfitted.notes, *left_out, *remarks),
        left_out=(*unfitted.left_out, *left_out, *(remarks if refit_failed else [])),
        r2=tables.explained_variance(solution),
        refitted_with=second.additions if second else (),
        refit_failed=refit_failed,
        _fitted=_Fitted(prepared, solution),
    )


def _with_problem(result: Paths, problem: str) -> Paths:
    return replace(result, problem=problem, notes=(*result.notes, problem), left_out=(*result.left_out, problem))


def _notes_on_products(prepared: Prepared) -> Iterator[str]:
    products = [name for name, observed in prepared.specification.observed.items() if observed.is_product]
    if products:
        yield (
            f"For {listing(products, 4)}, both sides were centred on their means before they were multiplied. "
            "So the path from each side holds at the mean of the other."
        )


def _notes_on_untested(rows: pd.DataFrame) -> Iterator[str]:
    rows = rows[rows["kind"] != "adjustment"]
    if len(rows):
        yield (
            f"There is no test of {name_rows(rows)}, because fewer than five people differ from the rest "
            "on the predictor."
        )
