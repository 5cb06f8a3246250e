"""How many people a study needs, by simulating it and running the report's own test."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from analysis.errors import InputError
from analysis.parallel import cores
from analysis.planning.curve import (
    FEWEST_PEOPLE,
    Progress,
    needed_size,
    power_table,
    run_all_sizes,
    significant_shares,
    sizes_around_target,
)
from analysis.planning.scenarios import Aim, from_effect, from_pilot
from analysis.planning.stated import make_trials
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.result import Result
from analysis.study.model import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

MOST_PEOPLE = 100_000
USUAL_ICC = 0.35


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Power(Result):
    """The power at each size of study.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each size. With a pilot it also has `power_observed`, the power for the pilot's effect as it was
        observed. The other columns are then for the limit of that effect's interval.

        - `people`: the size.
        - `power`: the share of the simulated studies in which the summary's corrected test finds the effect.
        - `mc_error`: its Monte Carlo error, sqrt(power (1 - power) / runs).
        - `unadjusted`: the power without a correction, which serves if this one test was chosen in advance.
        - `any`: the chance of any significant test in the effect's family.
        - `runs`, `failed`: the studies, and those whose fit failed. These count as no finding.
    question : str
        What was to be found, in words.
    target : float
        The power that was wanted.
    needed : int or None
        The number of people who reach the target, or None where the curve does not cross it.
    needed_error : float
        Its Monte Carlo error.
    needed_observed : int or None
        With a pilot, the number that its observed effect would need.
    response_rate : float
        The share of those invited who are expected to answer.
    seed : int
        The seed of the simulation.
    """

    question: str
    target: float
    needed: int | None
    needed_error: float
    needed_observed: int | None
    response_rate: float
    seed: int

    @property
    def invite(self) -> int | None:
        """How many to invite, at the response rate."""
        if self.needed is None:
            return None
        return ceil(round(self.needed / self.response_rate, 6))  # 21 / 0.35 is above 60 in floats

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw the power curve, with the target and the number needed.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.power import curve

        return curve(self.table, self.target, self.needed, ax)


def _check_aim(aim: Aim, has_pilot: bool) -> None:
    if aim.measure and (not has_pilot or aim.path or aim.hypothesis):
        raise InputError("`measure` goes with the `contrast` or `term` of a `pilot`. Leave it out.")
    named = [given for given in (aim.contrast, aim.term, aim.path, aim.hypothesis) if given]
    if len(named) > 1:
        raise InputError("A path takes no contrast: give just one of `contrast`, `term`, `path` and `hypothesis`.")
    if aim.hypothesis and not has_pilot:
        raise InputError(
            "`hypothesis` names one that a `pilot` declares. For a stated effect, give their number as `family`."
        )
    if aim.family is not None and aim.family < 1:
        raise InputError("`family` is the number of hypotheses, so it must be 1 or more.")


def _check_numbers(sizes: Sequence[int], runs: int, target: float, response_rate: float, seed: int) -> None:
    if runs < 1 or seed < 0:
        raise InputError("`runs` must be 1 or more, and `seed` 0 or more.")
    if not ALPHA < target < 1:
        raise InputError(f"`target` must lie between {ALPHA} and 1.")
    if not 0 < response_rate <= 1:
        raise InputError("`response_rate` must be above 0, and at most 1.")
    if not all(FEWEST_PEOPLE <= size <= MOST_PEOPLE for size in sizes):
        raise InputError(f"A study must have from {FEWEST_PEOPLE} to {MOST_PEOPLE:,} people.")


def power(
    effect: float | None = None,
    *,
    pilot: Study | None = None,
    choose: str | Sequence[str] | None = None,
    design: str | None = None,
    icc: float | None = None,
    trials: int | None = None,
    stimuli: int | None = None,
    nested: bool = False,
    slope_sd: float | None = None,
    stimulus_sd: float | None = None,
    contrast: str | Sequence[str] | None = None,
    term: str | None = None,
    measure: str | None = None,
    path: str | None = None,
    hypothesis: str | None = None,
    family: int | None = None,
    people: int | Sequence[int] = (),
    runs: int = 1000,
    target: float = 0.8,
    response_rate: float = 0.14,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda step, done, total: None,
) -> Power:
    """Find by simulation the power of the test that the report's summary will make.

    Parameters
    ----------
    effect : float, optional
        A difference in SDs of one rating, a difference of such differences, or a standardised path.
    pilot : Study, optional
        In place of `effect`, a study to resample. Its effect is planned on at the lower limit of its
        80% interval.
    choose : str or list of str, optional
        The design of a stated effect, as for `assign`. By default, the paper's.
    design : str, optional
        In place of `choose`, a factorial design such as "2 between x 3 within", with the factors A, B, ...
    icc : float, optional
        The share of a rating's variance that lies between people. By default, 0.35.
    trials : int, optional
        Ratings per person and condition. By default one, or one for each stimulus, or as in the pilot.
    stimuli : int, optional
        For a stated effect, the stimuli of each condition. For a pilot, their number in all.
    nested : bool
        Whether each condition has stimuli of its own. By default they are shared.
    slope_sd, stimulus_sd : float, optional
        The SD of people's tastes for a condition, and that of the stimuli. By default 0.3 where they apply.
    contrast : str or list of str, optional
        The pair of conditions to find. By default, the first two.
    term : str, optional
        The main effect or interaction to find, such as "A:B".
    measure : str, optional
        The pilot's measure for that pair or term. By default, its goal.
    path : str, optional
        The path to find, such as "y ~ x".
    hypothesis : str, optional
        The pilot's declared hypothesis to support. By default, its first.
    family : int, optional
        Plan for the effect as one of so many declared hypotheses. By default it is the goal's comparison.
    people : int or list of int
        The sizes to try. By default they are chosen around the one that reaches the `target`.
    runs : int, default 1000
        Simulated studies at each size.
    target : float, default 0.8
        The power that is wanted.
    response_rate : float, default 0.14
        The share of those invited who answer.
    seed : int, default 0
        The seed of the simulation.
    jobs : int, optional
        The number of processes. It does not change the result.
    scheduler : str, optional
        The address of a Dask scheduler that runs the simulations.
    progress : callable, optional
        It is called with the current step, the number of sizes done and their total.

    Returns
    -------
    Power
        The power at each size. `needed` is the size that reaches the target, and `invite` the number to invite.

    Raises
    ------
    InputError
        If the arguments contradict each other, or the pilot supports no plan.

    Notes
    -----
    At each size, `runs` studies are simulated and analysed as the report would analyse them. The power is the share in
    which the corrected p is below 0.05 (Arnold et al., 2011). A stated effect gets normal answers with an SD of 1, in a
    balanced assignment. A pilot's people and stimuli are drawn with replacement, and its effect is reduced to the limit
    of its 80% interval that is nearer to zero, as in safeguard power (Perugini et al., 2014). The size that is needed
    comes from a probit line through the curve.

    References
    ----------
    Arnold, B. F., Hogan, D. R., Colford, J. M., & Hubbard, A. E. (2011). Simulation methods to estimate
    design power: An overview for applied research. BMC Medical Research Methodology, 11, 94.

    Perugini, M., Gallucci, M., & Costantini, G. (2014). Safeguard power as a protection against imprecise
    power estimates. Perspectives on Psychological Science, 9(3), 319-332.

    Examples
    --------
    Everyone rates A and B, which differ by half an SD. A real plan needs the default of 1,000 runs.

    >>> import analysis
    >>> result = analysis.power(0.5, choose="2:A,B", people=[20, 60], runs=100, jobs=1)
    >>> result.table[["people", "power"]].round(1)
       people  power
    0      20    0.4
    1      60    0.9
    >>> figure = result.plot()
    """
    sizes = sorted({int(size) for size in np.atleast_1d(people)})
    if (effect is None) == (pilot is None):
        raise InputError("Give either `effect`, such as 0.3, or `pilot`, a study to resample.")
    states_variances = any(given is not None for given in (icc, slope_sd, stimulus_sd))
    if pilot and (choose or design or nested or states_variances):
        raise InputError(
            "A pilot brings its own design and variances. Leave out `choose`, `design`, `nested`, `icc`, `slope_sd` "
            "and `stimulus_sd`."
        )
    aim = Aim(contrast=contrast, term=term, path=path, hypothesis=hypothesis, measure=measure, family=family)
    _check_aim(aim, has_pilot=pilot is not None)
    _check_numbers(sizes, runs, target, response_rate, seed)

    if pilot:
        scenario = from_pilot(pilot, aim, stimuli, trials)
    else:
        repeats = make_trials(trials, stimuli, nested, slope_sd, stimulus_sd)
        scenario = from_effect(effect or 0.0, aim, choose, design, USUAL_ICC if icc is None else icc, repeats)
    if not sizes:
        progress("placing the curve", 0, 1)
        sizes = sizes_around_target(scenario, target, seed)

    outcomes = run_all_sizes(scenario, sizes, runs, seed, cores(jobs), scheduler, progress)
    table = power_table(outcomes.planned, runs)
    if (table["failed"] == runs).all():
        raise InputError(f"No simulated study of up to {sizes[-1]:,} people could be tested. Try more `people`.")
    needed = needed_size(np.array(sizes), table["power"].to_numpy(), runs, target)
    needed_observed = None
    if pilot:
        table["power_observed"] = significant_shares(outcomes.observed)["reported"].to_numpy()
        needed_observed = needed_size(np.array(sizes), table["power_observed"].to_numpy(), runs, target).people
    notes = scenario.notes
    has_stimuli = stimuli or (pilot and pilot.stimulus)
    if has_stimuli and table["power"].max() < target:
        notes += ("With few stimuli, power levels off however many people answer. More stimuli would raise it.",)
    return Power(
        table=table,
        notes=notes,
        question=scenario.question,
        target=target,
        needed=needed.people,
        needed_error=needed.error,
        needed_observed=needed_observed,
        response_rate=response_rate,
        seed=seed,
    )
