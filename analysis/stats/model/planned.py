"""The planned family of a study that declares no hypotheses: the comparison of the conditions on its goal."""

from dataclasses import dataclass

import numpy as np

from analysis.stats.estimators.multiplicity import holm
from analysis.stats.model.factorial import TermTest
from analysis.stats.model.pairwise import PairTests
from analysis.study.model import Study


def is_planned(study: Study, measure: str) -> bool:
    return measure == study.goal and not study.settings.hypotheses


@dataclass(frozen=True, eq=False)
class PlannedP:
    """Corrected p values. A test that is not in the family has NaN."""

    pairs: np.ndarray
    terms: np.ndarray


def terms_suffice(terms: list[TermTest]) -> bool:
    """Whether the terms of a factorial design cover every difference between its conditions."""
    return bool(terms) and all(term.whole and np.isfinite(term.test.p) for term in terms)


def planned_p(pairs: PairTests, terms: list[TermTest]) -> PlannedP:
    """Holm's correction over a factorial design's terms, and over the pairs unless those terms cover them.

    A pair must pass Tukey's test too, so that its printed interval excludes zero.
    """
    pair_p = np.full(len(pairs.p), np.nan) if terms_suffice(terms) else pairs.differences.p
    corrected = holm([*pair_p, *(term.test.p for term in terms)])
    return PlannedP(pairs=np.maximum(corrected[: len(pair_p)], pairs.p), terms=corrected[len(pair_p) :])
