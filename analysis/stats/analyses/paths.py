"""Path models and structural equation models in lavaan's syntax (the paper's Figure 5)."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from scipy import special

from analysis.errors import InputError, Unsupported, count, listing, nearest, quote
from analysis.stats.estimators.newton import scaled_eigen
from analysis.stats.result import Result
from analysis.stats.sem import tables
from analysis.stats.sem.fit import FitFailed, inadmissible
from analysis.stats.sem.likelihood import fit_likelihood
from analysis.stats.sem.model import Model, build_model
from analysis.stats.sem.variables import bind
from analysis.study.model import Rows, Study, Variable

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

PAPER_PREDICTORS = ("novelty", "diversity", "serendipity", "trustworthiness", "transparency")


def _empty(*columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Paths(Result):
    """`table` has the parameters. Where `problem` is set, there are no tests and no fit indices."""

    model: str
    method: str
    problem: str | None = None
    fit: pd.DataFrame = field(default_factory=lambda: _empty("index", "value"))
    r2: pd.DataFrame = field(default_factory=lambda: _empty("variable", "r2"))
    modifications: pd.DataFrame = field(default_factory=lambda: _empty("lhs", "op", "rhs", "mi"))

    def plot(self) -> Figure:
        from analysis.figures.paths import path_diagram

        if self.table.empty:
            raise Unsupported(self.problem)
        return path_diagram(self.table, self.r2)


def _equation(outcome: Variable, causes: Sequence[Variable]) -> str:
    # The syntax takes a study's names as they are, but for those that look like a number or an operator.
    names = [f"`{v.name}`" if re.fullmatch(r"-?[\d.]+(e\d+)?|\W", v.name, re.I) else v.name for v in (outcome, *causes)]
    return f"{names[0]} ~ {' + '.join(names[1:])}"


def goal_model(study: Study) -> str:
    """The goal on the other measures."""
    goal = study.measures[study.goal]
    if not (others := [m for m in study.measures.values() if m.varies and not m.shares_item(goal)]):
        raise Unsupported(f"There is no other measure that could predict {quote(goal.name)}.")
    return _equation(goal, others)


def default_model(study: Study) -> str:
    """The paper's model if its measures are there, else the goal on the other measures."""
    usable = {name.lower(): m for name, m in study.measures.items() if m.varies}
    paper = [usable[name] for name in (*PAPER_PREDICTORS, "accuracy", "satisfaction") if name in usable]
    if len(paper) < 7 or any(a.shares_item(b) for a, b in combinations(paper, 2)):
        return goal_model(study)
    return f"{_equation(paper[5], paper[:5])}\n{_equation(paper[6], paper[:6])}"


def specify(study: Study, text: str, ordered: bool | Sequence[str]) -> tuple[Model, dict[str, Variable], list[str]]:
    """The model, its observed variables, and those to be treated as ordered. Any mistake is an InputError."""
    syntax, observed = bind(text, study)
    model = build_model(syntax)
    if isinstance(ordered, bool):
        names = [n for n in model.modelled if ordered and observed[n].scale and len(observed[n].items) < 2]
    else:
        names = [ordered] if isinstance(ordered, str) else list(ordered)
    for name in names:
        if name not in model.modelled:
            raise InputError(
                f"`ordered` names {quote(name)}, which is no outcome or indicator. {nearest(name, model.modelled)}"
            )
        values = observed[name].values
        if (levels := len(np.unique(values[~np.isnan(values)]))) > 12:
            raise InputError(
                f"{quote(name)} has {levels} different values, too many for `ordered`. List the ordered items only."
            )
    return build_model(syntax, names) if names else model, observed, names


def _check_data(model: Model, rows: Rows) -> None:
    if rows.people < 5 or len(rows) <= len(model.observed):
        people = count(rows.people, "person", "people")
        raise Unsupported(f"{count(len(rows), 'row')} from {people} are too few for {len(model.observed)} variables.")
    frame = pd.DataFrame(rows.values, columns=list(model.observed))
    if constant := list(frame.columns[~(frame.std() > 0)]):
        raise Unsupported(
            f"{listing(constant)} does not vary, so the model cannot be fitted. Remove it from the model."
        )
    answered = frame.notna().to_numpy(float)
    if len(apart := np.argwhere(answered.T @ answered < 3)):
        raise Unsupported(
            f"Hardly anyone answered both of {listing(frame.columns[apart[0]])}, so they cannot be modelled together."
        )
    if len(complete := frame.dropna()) > 2 * len(model.observed):
        values, vectors, _ = scaled_eigen(complete.cov().to_numpy())
        if values[0] < 1e-9 and (complete.std() > 0).all():
            twins = frame.columns[np.abs(vectors[:, 0]) > 1e-3]
            raise Unsupported(f"{listing(twins)} determine each other exactly. Remove one of them from the model.")


def paths(
    study: Study,
    model: str | None = None,
    *,
    missing: Literal["fiml", "listwise"] | None = None,
    ordered: bool | Sequence[str] | None = None,
    seed: int = 0,
) -> Paths:
    """Fit a model with errors clustered by person. Arguments that are left out come from the study file."""
    settings = study.settings.paths
    if (missing := missing or settings.missing) not in ("fiml", "listwise"):
        raise InputError(f'missing must be "fiml" or "listwise", not {quote(missing)}.')
    if ordered is None:
        ordered = settings.ordered if model is None else False
    text = (model or settings.model or default_model(study)).rstrip()
    specified, observed, ordered_names = specify(study, text, ordered)
    rows = study.rows(observed[name] for name in specified.observed)
    if missing == "listwise":
        rows = rows.complete()
    elif ordered_names:
        gaps, k = np.isnan(rows.values), len(specified.modelled)
        rows = rows.where(~gaps[:, k:].any(axis=1) & ~gaps[:, :k].all(axis=1))
    _check_data(specified, rows)
    return _fit(text.lstrip("\n"), specified, rows, ordered_names, seed)


def _fit(text: str, model: Model, rows: Rows, ordered: Sequence[str], seed: int) -> Paths:
    gaps = np.isnan(rows.values).any()
    try:
        if ordered:
            from analysis.stats.sem.weighted import fit_weighted

            method = f"diagonally weighted least squares on {'pairwise ' if gaps else ''}polychoric correlations"
            fit = fit_weighted(model, rows.values, rows.person, ordered)
        else:
            method = "full-information maximum likelihood" if gaps else "maximum likelihood on complete rows"
            fit = fit_likelihood(model, rows.values, rows.person)
    except FitFailed as failure:
        return Paths(
            table=_empty(*tables.COLUMNS), model=text, method=method, problem=str(failure), notes=(str(failure),)
        )
    table = tables.parameter_table(model, fit, rows, seed)
    if problem := inadmissible(model, fit.implied):
        table[["se", "p", "se_adjusted", "df", "ci_low", "ci_high", "p_holm"]] = np.nan
        return Paths(table=table, model=text, method=method, problem=problem, notes=(problem,))
    indices: Mapping[str, float] = fit.indices
    p = special.chdtrc(indices["df"], max(indices["chisq_scaled"], 0)) if indices["df"] else np.nan
    indices = {**indices, "p_scaled": p, "people": rows.people}
    return Paths(
        table=table,
        model=text,
        method=method,
        fit=pd.DataFrame({"index": list(indices), "value": np.array(list(indices.values()), float)}),
        r2=tables.explained(model, fit),
        modifications=tables.modification_indices(model, fit),
    )
