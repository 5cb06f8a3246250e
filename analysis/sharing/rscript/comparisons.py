"""The part of the script that checks contrasts, effects and the hypotheses about them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import Unsupported
from analysis.sharing.rscript.draft import Draft, Place, Tolerance
from analysis.sharing.rscript.formulas import Model, splits_cells, write_model
from analysis.sharing.rscript.text import call, number, string, strings
from analysis.stats.analyses.contrasts import Contrasts
from analysis.stats.analyses.hypotheses import Hypotheses
from analysis.stats.model.adjustment import find_adjustment
from analysis.stats.model.comparison import comparison, study_for
from analysis.stats.model.factorial import condition_grid
from analysis.stats.model.fitting import fit_comparison
from analysis.stats.model.grid import Grid, Term, term_contrasts
from analysis.stats.model.inference import standard_errors
from analysis.stats.model.moderation import moderation
from analysis.stats.model.questions import Question, ask
from analysis.study.model import Variable

Row = Mapping[str, Any]

# A crossed model has many variances, and its likelihood is flat enough for two optimisers to stop apart.
_CLOSE = 1e-4
_CLOSE_IF_CROSSED = 5e-3
_DF = Tolerance(5e-3)
_P = Tolerance(1e-2, 1e-5)


def _closeness(model: Model) -> float:
    return _CLOSE_IF_CROSSED if model.is_crossed else _CLOSE


def _rows(table: pd.DataFrame, measure: str) -> list[Row]:
    return table[table["measure"] == measure].to_dict("records")


def _expect_estimate(draft: Draft, model: Model, place: Place, row: Row, quantity: str = "estimate") -> None:
    """An estimate may be zero, so the difference that is allowed is a share of its error."""
    scale = row["se"] if row["se"] > 0 else abs(row[quantity])
    draft.expect(place, {quantity: row[quantity]}, Tolerance(1e-7, 1e-9 + _closeness(model) * scale))


def _expect_difference(draft: Draft, model: Model, place: Place, row: Row) -> None:
    _expect_estimate(draft, model, place, row)
    close = Tolerance(_closeness(model), 1e-9)
    if model.has_errors:
        draft.expect(place, {"se": row["se"]}, close)
    if model.has_df and np.isfinite(row["p"]):
        draft.expect(place, {"df": row["df"]}, _DF)
        draft.expect(place, {"p": row["p"]}, _P)
    if model.design.kind in ("rating", "number") and "se_model" in row:
        draft.expect(place, {"se_model": row["se_model"]}, close)
        if model.design.repeated and not model.is_crossed:
            draft.expect(place, {"df_model": row["df_model"]}, _DF)


def _check_jointly(draft: Draft, model: Model, place: Place, row: Row, contrasts: str) -> None:
    if not (np.isfinite(row["f"]) and model.has_errors):
        return
    draft.write(call("check_jointly", ["model", string(place.analysis), string(place.a), contrasts]))
    close = Tolerance(2 * _closeness(model), 1e-5)
    if model.has_df:
        draft.expect(place, {"f": row["f"]}, Tolerance(1e-3, 1e-5))  # it depends on the degrees of freedom
        draft.expect(place, {"df2": row["df2"]}, _DF)
        draft.expect(place, {"p": row["p"]}, _P)
    else:
        hotelling = 1 if model.is_crossed else row["df2"] / (row["df2"] + row["df1"] - 1)
        draft.expect(place, {"wald": row["f"] / hotelling}, close)
    if model.design.kind in ("rating", "number") and "f_model" in row:
        draft.expect(place, {"f_model": row["f_model"]}, close)


def _term(draft: Draft, model: Model, grid: Grid, term: Term, moderator: Variable | None) -> str | None:
    """A term's contrasts in R. With empty cells, they are written out."""
    cells = len(model.design.conditions)
    if grid.complete and (not moderator or model.design.testable.all()):
        factors = term[:-1] if moderator else term
        columns = [draft.factor[grid.axes[axis].name] for axis in factors]
        if model.slope:
            return f"term(model, {strings(columns)}, slope = {string(model.slope)})"
        return f"term(model, {strings([*columns, draft.column[moderator]] if moderator else columns)})"
    weights = term_contrasts(grid, term).contrasts
    if not len(weights):
        return None
    weights = weights[:, cells : 2 * cells] if model.slope else weights[:, :cells]
    matrix = call("rbind", [f"c({', '.join(map(number, row.round(12) + 0.0))})" for row in weights])
    return call("on_cells", ["model", matrix, *([f"slope = {string(model.slope)}"] if model.slope else [])])


def _check_terms(
    draft: Draft, model: Model, grid: Grid, moderator: Variable | None, tested: Mapping[Place, tuple[str, Row]]
) -> None:
    """`tested` has the name of each test's term, and its row of results."""
    terms = {grid.name(term): term for term in grid.terms()}
    for place, (name, row) in tested.items():
        contrasts = _term(draft, model, grid, terms[name], moderator) if name in terms else None
        if contrasts:
            _check_jointly(draft, model, place, row, contrasts)


def _check_difference(draft: Draft, place: Place, plus: Sequence[str], minus: Sequence[str], times: float = 1) -> None:
    arguments = ["model", *map(string, (place.analysis, place.a, place.b))]
    arguments += [f"plus = {strings(plus)}", f"minus = {strings(minus)}"]
    if not np.isclose(times, 1):
        arguments.append(f"times = {number(times)}")
    draft.write(call("check_difference", arguments))


def _check_directed(draft: Draft, model: Model, place: Place, question: Question, row: Row) -> bool:
    """Whether the hypothesis could be checked as a difference between two means of conditions."""
    conditions = np.array(model.design.conditions, object)
    weights = question.contrasts[0, : len(conditions)]
    plus = weights > 1e-9
    minus = weights < -1e-9
    if not question.has_estimate or np.ptp(weights[plus]) > 1e-9 or np.ptp(weights[minus]) > 1e-9:
        return False
    _check_difference(draft, place, list(conditions[plus]), list(conditions[minus]), weights[plus].sum())
    se = standard_errors(question.fit, question.contrasts).item()
    _expect_difference(draft, model, place, {**row, "se": se, "df": row["df2"]})
    return True


def _term_name(question: Question) -> str:
    return ":".join(axis.name for axis in question.term.axes) if question.term else ""


def _moderator_of(draft: Draft, question: Question) -> str | None:
    last = question.term.axes[-1].name if question.term else None
    return None if last in {factor.name for factor in draft.study.factors} else last


def _check_measure(
    draft: Draft, measure: Variable, result: Contrasts, questions: Mapping[str, tuple[Question, Row]]
) -> None:
    study = draft.study
    name = measure.name
    design = comparison(study_for(study, measure), measure, find_adjustment(study))
    model = write_model(draft, design, fit_comparison(design))
    if model is None:
        return
    draft.write("check_pairs(model)")
    for row in _rows(result.means, name):
        _expect_estimate(draft, model, Place("adjusted mean", name, row["condition"]), row, "mean")
    for row in _rows(result.table, name):
        _expect_difference(draft, model, Place("contrast", name, row["a"], row["b"]), row)
    (omnibus,) = _rows(result.omnibus, name)
    _check_jointly(draft, model, Place("omnibus", name), omnibus, 'term(model, "cell")')
    groups = study.settings.contrasts.groups
    for row in _rows(result.groups, name):
        place = Place("groups", name, row["a"], row["b"])
        _check_difference(draft, place, groups[row["a"]], groups[row["b"]])
        _expect_difference(draft, model, place, {**row, "p": row["p_unadjusted"]})

    tested = {}
    if len(study.factors) > 1:
        effects = [row for row in _rows(result.effects, name) if not row["moderator"]]
        tested = {Place("effect", name, row["term"]): (row["term"], row) for row in effects}
    for hypothesis, (question, row) in questions.items():
        place = Place("hypothesis", name, hypothesis)
        if not _moderator_of(draft, question) and not _check_directed(draft, model, place, question, row):
            tested[place] = (_term_name(question), row)
    if tested:
        _check_terms(draft, model, condition_grid(design), None, tested)


def _check_moderator(
    draft: Draft,
    measure: Variable,
    moderator: Variable,
    result: Contrasts,
    questions: Mapping[str, tuple[Question, Row]],
) -> None:
    study = draft.study
    moderated = moderation(study_for(study, measure), measure, moderator, find_adjustment(study))
    design = moderated.design
    if not splits_cells(draft, design, moderator):
        different = pd.Series(study.values_at(design.rows, moderator)).groupby(design.cell).nunique()
        if different.min() < 2:
            draft.skip("A moderator that does not vary within every condition", measure.name)
            return
    model = write_model(draft, design, fit_comparison(design), moderator)
    if model is None:
        return
    effects = [row for row in _rows(result.effects, measure.name) if row["moderator"] == moderator.name]
    tested = {Place("effect", measure.name, row["term"]): (row["term"], row) for row in effects}
    for hypothesis, (question, row) in questions.items():
        if _moderator_of(draft, question) == moderator.name:
            tested[Place("hypothesis", measure.name, hypothesis)] = (_term_name(question), row)
    _check_terms(draft, model, moderated.grid, moderator, tested)


def _questions(draft: Draft, measure: str, hypotheses: Hypotheses | None) -> dict[str, tuple[Question, Row]]:
    """The hypotheses about a measure that have a test, each with its row of results."""
    if hypotheses is None:
        return {}
    questions = {}
    for row in hypotheses.table.to_dict("records"):
        declared = hypotheses.declared[row["name"]]
        if declared.measure == measure and np.isfinite(row["p"]):
            questions[row["name"]] = (ask(draft.study, row["name"], declared), row)
    return questions


def write_comparisons(draft: Draft, result: Contrasts, hypotheses: Hypotheses | None) -> None:
    study = draft.study
    for name in result.models:
        questions = _questions(draft, name, hypotheses)
        _check_measure(draft, study.measures[name], result, questions)
        declared = [_moderator_of(draft, question) for question, _ in questions.values()]
        for moderator in dict.fromkeys([*study.settings.contrasts.moderators, *filter(None, declared)]):
            with suppress(Unsupported):  # the report has no such test either
                _check_moderator(draft, study.measures[name], study.variable(moderator), result, questions)
