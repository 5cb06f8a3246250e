"""Stimuli that people share. They can fake a path in two ways, and each has its remedy.

They move two measures together, as the condition does. So each variable's mean for the stimulus becomes
a further predictor (Mundlak, 1978). In least squares, that gives the slopes of a dummy for each stimulus
in each condition, with a few columns in place of thousands.

They are also a sample. So the errors of the paths get the stimulus part of the two-way sandwich.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.stats.estimators.groups import people_per_level
from analysis.stats.estimators.least_squares import fit_least_squares
from analysis.stats.estimators.two_way import with_stimuli
from analysis.stats.model.held_equal import SharedStimuli, shared_stimuli
from analysis.stats.model.inference import Estimates, estimate_contrasts
from analysis.stats.sem.model import Model
from analysis.stats.sem.scores import score
from analysis.study.model import Rows, Study

STIMULI = "the stimuli"
_LEAST_SHARED = 0.5  # the share of the rows whose stimulus someone else must have met in the same condition


def stimulus_means(model: Model, rows: Rows, stimuli: SharedStimuli) -> np.ndarray:
    """The means of each variable at either end of a path, and the variables that belong to the stimuli or conditions.

    The latter are there as they are, so that the other columns can be made uncorrelated with them.
    """
    # A cell with one person tells nothing once it is held equal, and joining it to others lets some of the
    # stimuli's effect through. So cells are joined only where most rows would otherwise be lost.
    if np.mean(people_per_level(stimuli.cell, rows.person)[stimuli.cell] > 1) >= _LEAST_SHARED:
        stimuli = replace(stimuli, group=stimuli.cell)
    columns = []
    for name in model.structural:
        values = pd.Series(score(model, rows, name))
        values = (values - values.mean()) / values.std()
        # Rounding keeps means that are equal for all stimuli from passing for a column.
        means = values.groupby(stimuli.group).transform("mean").fillna(0).round(10)
        if stimuli.determine(values.to_numpy()):
            columns.append(values.fillna(means))
        elif values.groupby(stimuli.condition).var().max() < 1e-12:
            columns += [values.fillna(means), means]
        else:
            columns.append(means)
    return np.column_stack(columns)


@dataclass(frozen=True, eq=False)
class SampledStimuli:
    """The stimuli of a model's rows, where its errors are to allow for them."""

    stimulus: np.ndarray  # of each row
    means: Collection[str]  # the model's predictors that hold the stimuli equal


def sampled_stimuli(study: Study, rows: Rows, means: Collection[str] = ()) -> SampledStimuli | None:
    """None where the rows are people, or have one stimulus. Nothing then shows how much stimuli differ."""
    shared = None if rows.per_person else shared_stimuli(study, rows)
    if shared is None or not shared.stimulus.any():
        return None
    return SampledStimuli(shared.stimulus, means)


def two_way_estimates(
    x: np.ndarray, y: np.ndarray, person: np.ndarray, stimulus: np.ndarray, is_mean: np.ndarray, contrasts: np.ndarray
) -> Estimates:
    """Some contrasts of a regression, with errors by person and by stimulus.

    The columns marked `is_mean` absorb the differences between stimuli. But those differences are the noise
    of a path from the condition, and where few people share a stimulus they take much of the other noise
    too. So they go back into the residuals, in a regression that has the same coefficients.
    """
    means = x[:, is_mean]
    absorbed = means @ np.linalg.lstsq(means, x[:, ~is_mean])[0]
    within = x[:, ~is_mean] - absorbed
    coefficients = fit_least_squares(within, y, person).coefficients
    residuals = y - x[:, ~is_mean] @ coefficients
    fit = fit_least_squares(within, within @ coefficients + residuals, person)
    return estimate_contrasts(with_stimuli(fit, within, residuals, person, stimulus), contrasts[:, ~is_mean])
