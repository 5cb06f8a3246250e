"""The hypotheses that the study file declares. They are a family of their own, with Holm's correction."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Protocol

import numpy as np
import pandas as pd
from scipy import special

from analysis.errors import InputError, Unsupported, nearest, quote
from analysis.stats.analyses.contrasts import Contrasts
from analysis.stats.analyses.paths import paths
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.model.comparison import study_for
from analysis.stats.model.fitting import FAMILIES
from analysis.stats.model.grid import TermContrasts
from analysis.stats.model.inference import estimate_contrasts, joint_test, lower_share, t_estimates
from analysis.stats.model.questions import Question, ask, check_question, conditions_named
from analysis.stats.result import Result
from analysis.study import spec
from analysis.study.model import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

_SIGNS = {"positive": 1, "negative": -1, None: 0}
_LINKS = {"binary": special.logit, "count": np.log, "duration": np.log}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Hypotheses(Result):
    """The verdict on each declared hypothesis.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per hypothesis.

        - `name`: its name in the study file.
        - `estimate`: `higher` less `lower`, a path, or a term's one contrast. A term with several contrasts has only
          its F test.
        - `ci_low`, `ci_high`: the 95% interval, which is not adjusted.
        - `p`, `p_holm`: the two-sided p value, without and with Holm's correction over the hypotheses.
        - `supported`: whether `p_holm` is below .05 and the estimate has the predicted direction.
        - `ratio`: the estimate's exponential, where that is an odds ratio or a ratio of means.
        - `f`, `df1`, `df2`: the F test. A path has only `df2`.
    declared : dict of str to Hypothesis
        The hypotheses as the study file has them.
    terms : dict of str to TermContrasts
        For each hypothesis about a main effect or an interaction, the levels that its test compares.
    paths : dict of str to pandas.Series
        For each hypothesis about a path, its row of the path model's table.
    fixed_order : bool
        Whether the order was so uniform that a difference may be one between positions.
    fixed_sides : bool
        Whether a preference may be one for a side, because the sides never changed.
    """

    declared: Mapping[str, spec.Hypothesis]
    terms: Mapping[str, TermContrasts]
    paths: Mapping[str, pd.Series]
    fixed_order: bool
    fixed_sides: bool

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw each estimate with its interval. A filled dot marks a hypothesis that is supported.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each hypothesis. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.hypotheses import estimates

        return estimates(self.table, ax)


@dataclass(frozen=True)
class Answer:
    """One hypothesis's test."""

    estimate: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan
    p: float = np.nan
    f: float = np.nan
    df1: float = np.nan
    df2: float = np.nan
    as_predicted: bool = False


class Evidence(Protocol):
    """What a study says about one effect. Power analyses test it as if the effect had been smaller."""

    @property
    def effect(self) -> np.ndarray:
        """The estimate of each of its contrasts."""

    def lower_share(self, level: float) -> float:
        """The share of the effect that is left at the limit nearest to zero of an interval with this level."""

    def answer(self, reduction: np.ndarray | None = None) -> Answer:
        """The test, after `reduction` is taken from the effect."""


@dataclass(frozen=True, eq=False)
class ContrastEvidence:
    """Contrasts in a measure's or a choice's model, as `Evidence`."""

    question: Question

    @property
    def effect(self) -> np.ndarray:
        """The estimate of each contrast."""
        return self.question.contrasts @ self.question.fit.coefficients

    def lower_share(self, level: float) -> float:
        """The share of the effect that is left at the near limit of the joint test's interval."""
        return lower_share(joint_test(self.question.fit, self.question.contrasts), level)

    def answer(self, reduction: np.ndarray | None = None) -> Answer:
        """The t test of one contrast, or the F test of several."""
        fit = self.question.fit
        contrasts = self.question.contrasts
        if reduction is not None:
            if len(reduction) != len(contrasts):  # a cell is empty in this study, and was not in the pilot
                return Answer()
            fit = fit.reduced(contrasts, reduction)
        if not self.question.has_estimate:
            test = joint_test(fit, contrasts)
            return Answer(p=test.p, f=test.f, df1=test.df1, df2=test.df2, as_predicted=True)
        one = estimate_contrasts(fit, contrasts)
        interval = one.interval()
        return Answer(
            estimate=one.estimate.item(),
            ci_low=interval.low.item(),
            ci_high=interval.high.item(),
            p=one.p.item(),
            f=one.t.item() ** 2,
            df1=1,
            df2=one.df.item(),
            as_predicted=self.question.sign * one.estimate.item() >= 0,
        )


@dataclass(frozen=True, eq=False)
class PathEvidence:
    """A row of a path model's table. Its p is the one that also holds with the condition in."""

    row: pd.Series
    sign: int

    @property
    def effect(self) -> np.ndarray:
        """The path's estimate."""
        return np.array([self.row["estimate"]])

    @property
    def _df(self) -> float:
        return self.row["df"] if np.isfinite(self.row["df"]) else np.inf  # a defined effect has none

    def lower_share(self, level: float) -> float:
        """The share of the path that is left at the near limit of its t interval."""
        interval = t_estimates(self.row["estimate"], self.row["se_adjusted"], self._df).interval(level)
        return float(np.clip(0, interval.low, interval.high) / self.row["estimate"])

    def answer(self, reduction: np.ndarray | None = None) -> Answer:
        """The row's own test, or a t test of the reduced path."""
        row = self.row
        answer = Answer(row["estimate"], row["ci_low"], row["ci_high"], row["p_claim"], df2=row["df"])
        if reduction is not None:
            reduced = t_estimates(row["estimate"] - reduction[0], row["se_adjusted"], self._df)
            answer = Answer(estimate=float(reduced.estimate), p=np.fmax(float(reduced.p), row["p_with_condition"]))
        return replace(answer, as_predicted=self.sign * answer.estimate >= 0)


def find_path(table: pd.DataFrame, path: str) -> int:
    """The number of the row that a label, a := effect or "y ~ x" names. Raises InputError if there is none."""
    known: dict[str, int] = {}
    for number, row in enumerate(table.itertuples()):
        if row.op in ("~", ":=") and row.label:
            known.setdefault(row.label, number)
        if row.op == "~":
            known[f"{row.lhs} ~ {row.rhs}"] = number
            if row.kind == "product":  # its sides may come in either order
                known.setdefault(f"{row.lhs} ~ {':'.join(reversed(row.rhs.split(':')))}", number)
    spelled = " ~ ".join(part.strip(" `") for part in path.split("~", 1))
    if spelled not in known:
        raise InputError(
            f"The path model has no test of {quote(path)}. To test it, write a `model` that has it under [paths]. "
            f"{nearest(spelled, known)}"
        )
    return known[spelled]


def check_hypotheses(study: Study) -> None:
    """Raise an InputError for a hypothesis about a measure or a choice that names what the study lacks."""
    for name, hypothesis in study.settings.hypotheses.items():
        if not hypothesis.path:
            check_question(study, name, hypothesis)


def gather_evidence(study: Study, seed: int = 0) -> dict[str, Evidence | Unsupported]:
    """For each declared hypothesis, its evidence or the reason that there is none."""
    path_model = cache(partial(paths, study, seed=seed))
    gathered: dict[str, Evidence | Unsupported] = {}
    for name, hypothesis in study.settings.hypotheses.items():
        try:
            if not hypothesis.path:
                gathered[name] = ContrastEvidence(ask(study, name, hypothesis))
                continue
            if path_model().problem:
                raise Unsupported(path_model().problem)
            table = path_model().table
            gathered[name] = PathEvidence(table.iloc[find_path(table, hypothesis.path)], _SIGNS[hypothesis.sign])
        except Unsupported as reason:
            gathered[name] = reason
    return gathered


def corrected_p(answers: Sequence[Answer]) -> np.ndarray:
    """Holm's correction. A hypothesis that could not be tested was still planned, so it counts in the family."""
    p = np.array([answer.p for answer in answers])
    return np.where(np.isnan(p), np.nan, holm(np.nan_to_num(p, nan=1.0)))


def _on_log_scale(study: Study, hypothesis: spec.Hypothesis) -> bool:
    measure = study.measures.get(hypothesis.measure or "")
    return hypothesis.measure in study.choices or (measure is not None and measure.kind in FAMILIES)


def side_means(study: Study, result: Hypotheses, compared: Contrasts) -> pd.DataFrame:
    """The model's mean on each side of the hypotheses that compare conditions.

    A side is the unweighted mean of its conditions on the model's scale, which is the logit for a binary measure and
    the logarithm for a count or a duration. So the two means give exactly the hypothesis's difference or ratio.

    Returns
    -------
    pandas.DataFrame
        name, measure, side ("higher" or "lower", as predicted) and mean.
    """
    rows = []
    for test in result.table.itertuples():
        hypothesis = result.declared[test.name]
        measure = study.measures.get(hypothesis.measure or "")
        if measure is None or not hypothesis.higher:
            continue
        means = compared.means[compared.means["measure"] == measure.name].set_index("condition")["mean"]
        family = FAMILIES.get(measure.kind)
        if family:
            means = _LINKS[measure.kind](means)
        sides = {}
        for side, labels in {"higher": hypothesis.higher, "lower": hypothesis.lower}.items():
            conditions = conditions_named(study_for(study, measure), measure.name, labels)
            sides[side] = means.reindex(conditions).mean()
        if not np.isclose(sides["higher"] - sides["lower"], test.estimate):
            continue  # empty cells have left only some of the conditions to compare
        for side, mean in sides.items():
            rows.append((test.name, measure.name, side, family.mean(mean) if family else mean))
    return pd.DataFrame(rows, columns=["name", "measure", "side", "mean"])


def hypotheses(study: Study, *, seed: int = 0) -> Hypotheses:
    """Test the hypotheses that the study file declares.

    Parameters
    ----------
    study : Study
        A study whose file has the table `[hypotheses]`.
    seed : int, default 0
        The seed of `paths`, for hypotheses about an indirect effect.

    Returns
    -------
    Hypotheses
        A verdict on each.

    Raises
    ------
    InputError
        If a hypothesis names a measure, level or path that the study lacks.
    Unsupported
        If the study declares no hypothesis.

    Notes
    -----
    Each is tested in the model of `contrasts`, `choices` or `paths`, with a two-sided test. Holm's correction runs
    over the declared hypotheses alone. One that cannot be tested was still planned, so it counts in that correction.

    References
    ----------
    Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics,
    6(2), 65-70.

    Examples
    --------
    >>> import analysis
    >>> study = analysis.Study.from_frame(
    ...     analysis.example_study().table,
    ...     participant="participant",
    ...     condition="condition",
    ...     scale=(1, 5),
    ...     measures=["novelty", "satisfaction"],
    ...     hypotheses={
    ...         "H1": {"measure": "novelty", "higher": "NCF", "lower": "SVD"},
    ...         "H2": {"measure": "satisfaction", "higher": "NCF", "lower": "SVD"},
    ...     },
    ... )
    >>> result = analysis.hypotheses(study)
    >>> result.table[["name", "estimate", "ci_low", "ci_high", "supported"]].round(2)
      name  estimate  ci_low  ci_high  supported
    0   H1      0.35    0.19     0.52       True
    1   H2      0.01   -0.12     0.15      False
    >>> figure = result.plot()
    """
    declared = study.settings.hypotheses
    if not declared:
        raise Unsupported("The study file declares none under [hypotheses].")
    gathered = gather_evidence(study, seed)
    answers = []
    left_out = []
    for name, evidence in gathered.items():
        answers.append(Answer() if isinstance(evidence, Unsupported) else evidence.answer())
        if isinstance(evidence, Unsupported):
            left_out.append(f"{quote(name)} has no test. {evidence}")
        elif np.isnan(answers[-1].p):
            left_out.append(f"{quote(name)} has no test: it takes more people, stimuli or variation.")

    table = pd.DataFrame([{"name": name, **asdict(answer)} for name, answer in zip(declared, answers, strict=True)])
    table.insert(5, "p_holm", corrected_p(answers))
    table.insert(6, "supported", (table["p_holm"] < ALPHA) & table.pop("as_predicted"))
    on_log_scale = [_on_log_scale(study, hypothesis) for hypothesis in declared.values()]
    table.insert(7, "ratio", np.exp(table["estimate"].where(on_log_scale)))
    questions = {name: own.question for name, own in gathered.items() if isinstance(own, ContrastEvidence)}
    return Hypotheses(
        table=table,
        declared=declared,
        terms={name: question.term for name, question in questions.items() if question.term},
        paths={name: own.row for name, own in gathered.items() if isinstance(own, PathEvidence)},
        fixed_order=any(question.fixed_order for question in questions.values()),
        fixed_sides=any(question.fixed_sides for question in questions.values()),
        notes=tuple(left_out),
        left_out=tuple(left_out),
    )
