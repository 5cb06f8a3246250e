"""The model of one choice: each option has a log worth, and the log odds of a over b are their difference.

Side by side this is the model of Bradley and Terry (1952), with a term for the left side. For picks and
ranks it is that of Luce (1959) and Plackett (1975).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from analysis.errors import InputError, Unsupported, nearest, quote
from analysis.stats.estimators.conditional_logit import Alternatives, fit_conditional_logit
from analysis.stats.estimators.fit import Errors, Fit, FReference
from analysis.stats.estimators.groups import FEWEST_PEOPLE, centre_within, count_groups, group_sums, people_per_level
from analysis.stats.estimators.newton import NotConverged
from analysis.stats.model.inference import estimate_contrasts
from analysis.stats.model.occasions import Occasions, head_to_head, occasions
from analysis.study.model import Study
from analysis.study.model.choice import Choice

_MOST_CELLS = 50_000_000  # of the design matrix
# Two options are confounded with the side if this share of a bias to one side would pass for their difference.
_CONFOUNDED_SIDE = 0.25


@dataclass(frozen=True, eq=False)
class ChoiceModel:
    """The fit has a coefficient for each option, and then one for the left side if that can be estimated.

    A contrast that the answers cannot test has no degrees of freedom, and so no p value. That holds
    between options in different groups, and for an option that too few people met.
    """

    options: tuple[str, ...]  # those that were on offer
    fit: Fit
    people: np.ndarray  # for each option, how many met it
    group: np.ndarray  # for each option; a chain of comparisons links the options of one group
    has_side: bool
    side_leak: np.ndarray  # for each option, the share of a bias to the left that its log worth would take up
    separated: bool  # whether the plain estimate was infinite, so that an indifferent participant was added
    # For ranks, the same coefficients from the rankings' pairs. Plackett-Luce holds last places against an
    # option more than it credits first places, so it finds a divisive option worse than its equal. A claim
    # must therefore hold in both fits.
    head_to_head: Fit | None

    @property
    def worth_weights(self) -> np.ndarray:
        """A row for each option. The difference of two rows is the contrast for their log odds."""
        return np.eye(len(self.options), len(self.fit.coefficients))

    @property
    def fits(self) -> list[Fit]:
        """Those in which a claim must hold."""
        return [self.fit] if self.head_to_head is None else [self.fit, self.head_to_head]

    def fit_for(self, contrast: np.ndarray) -> Fit:
        """The fit that gives one contrast the least support in the direction of its estimate."""
        direction = np.sign(contrast @ self.fit.coefficients)
        return min(self.fits, key=lambda fit: direction * estimate_contrasts(fit, contrast[None]).t[0])

    def fixed_sides(self, contrasts: np.ndarray) -> np.ndarray:
        """Which contrasts cannot be told apart from a preference for one side."""
        return np.abs(contrasts[:, : len(self.options)] @ self.side_leak) > _CONFOUNDED_SIDE


@dataclass(frozen=True, eq=False)
class _Coding:
    """Only differences of log worths within a group can be estimated, so each group's first is fixed at zero."""

    expand: np.ndarray  # all coefficients by the free ones
    unknown: np.ndarray  # a contrast can be tested if it is orthogonal to each of these columns


@dataclass(frozen=True, eq=False)
class _WorthErrors:
    """The errors of all coefficients, from those of the free ones."""

    free: Errors
    coding: _Coding

    @property
    def covariance(self) -> np.ndarray:
        return self.coding.expand @ self.free.covariance @ self.coding.expand.T

    def _testable(self, contrasts: np.ndarray) -> np.ndarray:
        return (np.abs(contrasts @ self.coding.unknown) < 1e-9).all(axis=1)

    def df(self, contrasts: np.ndarray) -> np.ndarray:
        return np.where(self._testable(contrasts), self.free.df(contrasts @ self.coding.expand), np.nan)

    def f_reference(self, contrasts: np.ndarray) -> FReference:
        if not self._testable(contrasts).all():
            return FReference(scale=np.nan, df=np.nan)
        return self.free.f_reference(contrasts @ self.coding.expand)


def _coding(group: np.ndarray, people: np.ndarray, has_side: bool) -> _Coding:
    identity = np.eye(len(group) + has_side)
    options = identity[:, : len(group)]
    _, firsts = np.unique(group, return_index=True)
    whole_groups = group_sums(options.T, group).T
    unknown = np.hstack([whole_groups, options[:, people < FEWEST_PEOPLE]])
    return _Coding(np.delete(identity, firsts, axis=1), unknown)


def _linked_groups(rows: Occasions, options: int) -> np.ndarray:
    same_occasion = np.diff(rows.occasion) == 0
    neighbours = (rows.option[:-1][same_occasion], rows.option[1:][same_occasion])
    links = coo_array((np.ones(len(neighbours[0])), neighbours), shape=(options, options))
    return connected_components(links, directed=False)[1]


def _side_leak(choice: Choice, rows: Occasions, worths: np.ndarray) -> np.ndarray | None:
    """The regression of the side on the options, if that leaves too little of the side to estimate it.

    `worths` is the options' design matrix. If only a stray or two saw the sides swapped, a term for the
    side would make every comparison rest on them, so that counts as fixed sides too.
    """
    x = centre_within(worths, rows.occasion)
    side = rows.on_left - 0.5
    leak = np.linalg.solve(x.T @ x, x.T @ side)
    residual_squares = group_sums((side - x @ leak) ** 2, choice.person[rows.answer])
    if residual_squares.sum() < 1e-9:
        return leak
    if residual_squares.sum() > 0.5 * np.sum(side**2):
        return None
    effective_people = residual_squares.sum() ** 2 / np.sum(residual_squares**2)  # Kish (1965)
    strays = np.clip(count_groups(choice.person) / 10, 1.5, FEWEST_PEOPLE)
    return leak if effective_people < strays else None


def _alternatives(choice: Choice, rows: Occasions, coding: _Coding) -> Alternatives:
    if len(rows) * coding.expand.shape[1] > _MOST_CELLS:
        raise Unsupported(
            f"{quote(choice.name)} is not analysed: {len(choice):,} answers on {len(choice.options)} options need "
            "too much memory. Analyse a sample of the people."
        )
    x = coding.expand[rows.option]
    if len(coding.expand) > len(choice.options):
        x[:, -1] = rows.on_left
    _, person = np.unique(choice.person[rows.answer], return_inverse=True)
    stimulus = None if choice.stimulus is None else choice.stimulus[rows.answer]
    return Alternatives(x, rows.share, rows.weight.astype(float), rows.occasion, person, stimulus)


def _with_indifferent_participant(data: Alternatives, option: np.ndarray) -> Alternatives:
    """Add one imaginary person, who makes an average person's choices and splits every win evenly.

    That keeps the estimates finite. It also keeps the errors from vanishing when everyone agrees, since
    this person's residuals are large: it then takes seven people to give p < .05, where the sign test
    takes six. With stimuli, the person judges an imaginary one, and counts as much as a real one does.
    """
    clusters = people_per_level(option, data.person)
    stimulus = None
    if data.stimulus is not None:
        clusters = np.minimum(clusters, people_per_level(option, data.stimulus))
        stimulus = np.append(data.stimulus, np.full(len(option), data.stimulus.max() + 1))
    sizes = np.bincount(data.occasion)
    fewest_clusters = np.minimum.reduceat(clusters[option], np.cumsum(sizes) - sizes)
    return Alternatives(
        x=np.vstack([data.x, data.x]),
        share=np.append(data.share, 1 / sizes[data.occasion]),
        weight=np.append(data.weight, data.weight / fewest_clusters[data.occasion]),
        occasion=np.append(data.occasion, data.occasion + len(sizes)),
        person=np.append(data.person, np.full(len(option), data.person[-1] + 1)),
        stimulus=stimulus,
    )


def _fit(choice: Choice, rows: Occasions, coding: _Coding) -> tuple[Fit, bool]:
    """The fit, and whether it needed the indifferent participant."""
    data = _alternatives(choice, rows, coding)
    separated = False
    try:
        free = fit_conditional_logit(data)
    except NotConverged:
        separated = True
        try:
            free = fit_conditional_logit(_with_indifferent_participant(data, rows.option))
        except NotConverged:
            raise Unsupported(f"The model of {quote(choice.name)} did not converge.") from None
    errors = _WorthErrors(free.errors, coding)
    return Fit(coding.expand @ free.coefficients, errors, _WorthErrors(free.model_errors, coding)), separated


def offered_only(choice: Choice) -> Choice:
    """The same answers, without the options that nobody met."""
    offered = np.unique(choice.shown[choice.shown >= 0])
    shown = np.where(choice.shown < 0, -1, np.searchsorted(offered, choice.shown))
    return replace(choice, options=tuple(choice.options[index] for index in offered), shown=shown)


def fit_choice(study: Study, name: str) -> ChoiceModel:
    """Fit one of the study's choices, with errors clustered by person and by any stimulus. Raises Unsupported."""
    if name not in study.choices:
        raise InputError(f"The study has no choice {quote(name)}. {nearest(name, study.choices)}")
    if not len(study.choices[name]):
        raise Unsupported(f"{quote(name)} is not analysed: no answer compares two options.")
    choice = offered_only(study.choices[name])
    rows = occasions(choice)
    group = _linked_groups(rows, len(choice.options))
    people = people_per_level(rows.option, choice.person[rows.answer])

    coding = _coding(group, people, has_side=False)
    side_leak = np.zeros(len(choice.options))
    has_side = False
    if choice.has_sides:
        leak = _side_leak(choice, rows, _alternatives(choice, rows, coding).x)
        if leak is None:
            has_side = True
            coding = _coding(group, people, has_side)
        else:
            side_leak = coding.expand @ leak
    fit, separated = _fit(choice, rows, coding)
    from_pairs = _fit(choice, head_to_head(choice), coding)[0] if choice.form == "ranks" else None
    return ChoiceModel(choice.options, fit, people, group, has_side, side_leak, separated, from_pairs)
