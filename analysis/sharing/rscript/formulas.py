"""A comparison of conditions as R fits it: its rows, its formula and its errors."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from analysis.sharing.rscript.draft import Draft, source_of
from analysis.sharing.rscript.text import call, number, relation, string, strings
from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.glm import extreme_cells
from analysis.stats.model.adjustment import MOST_POSITIONS, covariate_columns
from analysis.stats.model.comparison import Comparison
from analysis.stats.model.fitting import FAMILIES
from analysis.stats.model.matrix import observed_indicators
from analysis.stats.model.random_effects import person_effects, stimulus_effects
from analysis.study.model import Variable

_MOST_ROWS_OF_A_STIMULUS = 1000  # clubSandwich decomposes a matrix of each cluster's rows by its rows


@dataclass(frozen=True, eq=False)
class Model:
    """A comparison that the script has fitted as `model`, and how much of it R can check."""

    design: Comparison
    is_crossed: bool
    has_errors: bool
    has_df: bool
    slope: str | None  # the column of a numeric moderator


def spans(own: np.ndarray, target: np.ndarray) -> bool:
    """Whether two sets of columns give the same model, and have equally many columns."""
    if own.shape != target.shape or np.isnan(own).any():
        return False
    both = np.hstack([own, target])
    both = both / np.linalg.norm(both, axis=0).clip(1e-300)
    return bool(
        np.linalg.matrix_rank(both[:, : own.shape[1]], 1e-7) == np.linalg.matrix_rank(both, 1e-7) == own.shape[1]
    )


def _held_equal(draft: Draft, design: Comparison, first: int) -> list[str]:
    """The terms for the columns of the design matrix from `first` on. Where no formula gives them, a file does."""
    study = draft.study
    terms = []
    blocks = [design.x[:, :first]]
    for name in design.adjusted_for:
        variable = study.variable(name)
        values = study.values_at(design.rows, variable)
        if variable is study.position and len(np.unique(values)) <= MOST_POSITIONS:
            block = observed_indicators(values)
            terms.append("centred(factor(position))")
        else:
            block = covariate_columns(variable, values)
            terms.append(f"centred({draft.column[variable]})")
        block = block[:, 1:] if variable.levels or block.shape[1] > 1 else block
        blocks.append(block - block.mean(axis=0) if not np.isnan(values).any() else block * np.nan)
    if spans(np.hstack(blocks), design.x):
        return terms
    if design.x.shape[1] == first:
        return []
    draft.skip("The coding of a position or covariate that has gaps or overlaps the conditions", design.measure)
    draft.write(f"rows$held <- {draft.give_terms(design.rows, design.x[:, first:])}")
    return ["held"]


def _random_effects(draft: Draft, design: Comparison) -> list[str]:
    """Between people, each group may have its own variance of people."""
    assert design.stimulus is not None
    rows = design.rows
    people = person_effects(rows.person, rows.condition, design.factors).components
    stimuli = stimulus_effects(design.stimulus, rows.condition, design.factors).components
    intercepts = [component for component in people if component.name == "person"]
    terms = ["(1 | participant)"]
    if len(intercepts) > 1:
        terms = []
        for group, component in enumerate(intercepts, start=1):
            conditions = np.array(draft.study.conditions, object)[component.label_of_condition == 0]
            name = f"in.group{group}"  # no user's name has a dot here
            draft.write(f"rows${name} <- +(rows$condition %in% {strings(conditions)})")
            terms.append(f"(0 + {name} | participant)")

    present = {component.name for component in (*people, *stimuli)}
    factors = [factor.name for factor in design.factors]
    for unit, column in (("person", "participant"), ("stimulus", "stimulus")):
        for size in range(len(factors) + 1):
            for term in combinations(factors, size):
                if ":".join([unit, *term]) in present and (term or unit == "stimulus"):
                    terms.append(f"(1 | {':'.join([column, *(draft.factor[name] for name in term)])})")
    return terms


def _select_rows(draft: Draft, design: Comparison, moderator: Variable | None, is_category: bool) -> None:
    study = draft.study
    covariates = [study.variable(name) for name in design.adjusted_for]
    needed = [study.measures[design.measure], *(one for one in covariates if one is not study.position)]
    columns = [draft.column[variable] for variable in (*needed, *filter(None, [moderator]))]
    if not (moderator and is_category):
        draft.write(f"rows <- cell_rows({source_of(design.rows)}, {strings(columns)})")
        return
    name = draft.column[moderator]
    values = np.unique(study.values_at(design.rows, moderator))
    kept = f"c({', '.join(map(number, values))})"
    if moderator.levels:
        kept = strings(moderator.levels[int(code)] for code in values)
    draft.write(
        f"rows <- {source_of(design.rows)}",
        f"rows${name} <- factor(rows${name}, {kept})",
        f"rows <- cell_rows(rows, {strings(columns)}, category = {string(name)})",
    )


def _fitting_call(design: Comparison, fit: Fit, formula: str) -> str:
    if design.kind in FAMILIES:
        family = "quasibinomial" if design.kind == "binary" else "quasipoisson"
        return call("glm", [formula, family, "rows", "control = list(epsilon = 1e-12, maxit = 100)"])
    if "person" not in fit.variances:
        return call("lm", [formula, "rows"])
    function = "lme4::lmer" if "stimulus" in fit.variances else "lmerTest::lmer"
    control = 'control = lme4::lmerControl("bobyqa", check.conv.singular = "ignore")'
    return call(function, [formula, "rows", control])


def write_model(draft: Draft, design: Comparison, fit: Fit, moderator: Variable | None = None) -> Model | None:
    """None if R has no such model."""
    name = design.measure
    family = FAMILIES.get(design.kind)
    if family and extreme_cells(design.y, design.cell, family).any():
        draft.skip("The model, since Haldane's correction for a cell of equal answers has no counterpart", name)
        return None
    cells = len(design.conditions)
    has_slopes = moderator is not None and not splits_cells(draft, design, moderator)
    draft.section(f"The conditions on {name}" + (f", with the moderator {moderator.name}" if moderator else ""))
    _select_rows(draft, design, moderator, is_category=not has_slopes)

    terms = ["0", "cell"]
    slope = None
    if moderator and has_slopes:
        slope = draft.column[moderator]
        draft.write(f"rows${slope} <- drop(scale(rows${slope}))")
        terms.append(f"cell:{slope}")
    terms += _held_equal(draft, design, 2 * cells if has_slopes else cells)
    is_crossed = "stimulus" in fit.variances
    if is_crossed:
        terms += _random_effects(draft, design)
    elif "person" in fit.variances:
        terms.append("(1 | participant)")
    formula = relation(draft.column[draft.study.measures[name]], "~", terms)
    draft.write(f"fit <- {_fitting_call(design, fit, formula)}")

    errors = "person" if design.stimulus is None else "person and stimulus"
    has_errors = is_crossed or design.stimulus is None or np.bincount(design.stimulus).max() <= _MOST_ROWS_OF_A_STIMULUS
    reason_for_no_df = ""
    if is_crossed:
        reason_for_no_df = "which come from the average information, unlike lmerTest's"
    elif family and family.long_tails:
        reason_for_no_df = "which are recstudy's own for counts and durations"
    if not has_errors:
        draft.skip("The errors and tests, which take clubSandwich too long for so many ratings of a stimulus", name)
    elif reason_for_no_df:
        draft.skip(f"The degrees of freedom, {reason_for_no_df}, and so the p values", name)
    has_df = bool(has_errors) and not reason_for_no_df

    arguments = [string(name), "fit", "rows", string("model" if is_crossed or not has_errors else errors)]
    if has_df:
        arguments.append("df = TRUE")
    if not design.testable.all() and not moderator:
        arguments.append(f"untested = {strings(np.array(design.conditions, object)[~design.testable])}")
    draft.write(f"model <- {call('with_errors', arguments)}")
    return Model(design, is_crossed, bool(has_errors), has_df, slope)


def splits_cells(draft: Draft, design: Comparison, moderator: Variable) -> bool:
    """A moderator with categories or two values splits the conditions into cells. Any other has slopes."""
    return bool(moderator.levels) or len(np.unique(draft.study.values_at(design.rows, moderator))) <= 2
