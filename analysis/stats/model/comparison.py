"""The design matrix that the linear and the ordinal comparison of conditions share."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from analysis.errors import InputError, Unsupported, listing, quote
from analysis.study.model import Rows, Study, Variable

MOST_POSITIONS = 10  # up to here each position has its own effect; beyond, position is a trend


@dataclass(frozen=True, eq=False)
class Comparison:
    rows: Rows
    conditions: list[str]  # those with answers
    x: np.ndarray  # a column for each of those conditions, then the covariates

    @property
    def y(self) -> np.ndarray:
        return self.rows.values[:, 0]

    @property
    def pairs(self) -> tuple[list[str], list[str], np.ndarray]:
        """Each pair once: a, b, and the weights that give a - b."""
        a, b = np.array(list(combinations(range(len(self.conditions)), 2))).T
        unit = np.eye(len(self.conditions), self.x.shape[1])
        return [self.conditions[i] for i in a], [self.conditions[i] for i in b], unit[a] - unit[b]


def compared_measures(study: Study) -> list[Variable]:
    if len(study.conditions) < 2:
        raise Unsupported("The study has one condition, so there is nothing to compare.")
    if not (measures := [measure for measure in study.measures.values() if not measure.per_person]):
        raise Unsupported("Every measure was asked once per person, so none can differ between conditions.")
    return measures


def find_covariates(study: Study, names: Sequence[str] | None) -> list[Variable]:
    names = study.settings.contrasts.covariates if names is None else [names] if isinstance(names, str) else names
    column = study.settings.responses.position
    if "position" in names and "position" not in study.variables:
        raise InputError(
            'The covariate "position" needs the order shown. Name its column in [responses] as `position`.'
        )
    return [study.variable("position" if name == column else name) for name in dict.fromkeys(names)]


def comparison(
    study: Study, measure: Variable, covariates: Sequence[Variable], without: Sequence[str] = ()
) -> Comparison:
    covariates = [covariate for covariate in covariates if not covariate.shares_item(measure)]
    rows = study.rows([measure, *covariates]).complete()
    rows = rows.where(~np.isin(study.conditions, without)[rows.condition]) if without else rows
    present = np.unique(rows.condition)
    if len(present) < 2 or np.ptp(rows.values[:, 0]) == 0:
        reason = "its answers do not vary" if len(present) > 1 else "fewer than two conditions have answers"
        raise Unsupported(f"{quote(measure.name)} is not compared: {reason}.")
    columns = [rows.condition[:, None] == present]
    for covariate, values in zip(covariates, rows.values.T[1:], strict=True):
        levels = np.unique(values)
        if covariate.levels or (covariate is study.position and len(levels) <= MOST_POSITIONS):
            if len(levels) > 200:
                raise InputError(f"The covariate {quote(covariate.name)} has over 200 categories. Group them first.")
            block = values[:, None] == levels[1:]
        else:
            block = values[:, None][:, : len(levels) - 1]
        columns.append((block - block.mean(axis=0)) / block.std(axis=0))
    x = np.hstack(columns, dtype=float)
    if covariates and np.linalg.matrix_rank(x.T @ x, rtol=1e-10, hermitian=True) < x.shape[1]:
        names = listing(covariate.name for covariate in covariates)
        raise Unsupported(f"{quote(measure.name)} is not compared: the conditions and {names} cannot be told apart.")
    return Comparison(rows, [study.conditions[code] for code in present], x)
