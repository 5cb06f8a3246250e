"""A 2 x 2 design with crossed stimuli, with all its tests, beside lmerTest's fit and F tests. It needs R.

Ours is `contrasts`, with a variance for people and for stimuli by every term. lmerTest's is the usual
smaller model, with one variance for each by condition. Imports and reading are not counted.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import command_mebibytes, seconds, show

import analysis
from analysis.planning.simulate import on_scale

SIZES = {200: 60, 600: 120, 4000: 400}  # people and stimuli
TRIALS = 24
KEYS = {"participant": "person", "condition": ["a", "b"], "stimulus": "stimulus", "scale": (1, 5), "measures": ["y"]}
IN_R = """
suppressMessages(library(lmerTest))
d <- transform(read.csv("stdin"), person = factor(person), stimulus = factor(stimulus), cell = interaction(a, b))
formula <- y ~ a * b + (1 | person) + (1 | person:cell) + (1 | stimulus) + (1 | stimulus:cell)
cat(system.time(anova(lmer(formula, d)))[["elapsed"]])
"""
WHOLE_PROCESS = f"""
import sys, analysis, pandas
analysis.contrasts(analysis.Study.from_frame(pandas.read_csv(sys.argv[1]), **{KEYS}))
"""


def answers(people: int, stimuli: int) -> pd.DataFrame:
    """Simulated ratings. Each person meets a random 24 of the stimuli, six in each condition."""
    rng = np.random.default_rng(people)
    person = np.repeat(np.arange(people), TRIALS)
    stimulus = rng.random((people, stimuli)).argsort(axis=1)[:, :TRIALS].ravel()
    cell = np.arange(len(person)) % 4
    y = 3 + 0.1 * cell + rng.normal(0, 0.7, len(person))
    y += rng.normal(0, 0.5, people)[person] + rng.normal(0, 0.3, (people, 4))[person, cell]
    y += rng.normal(0, 0.3, stimuli)[stimulus] + rng.normal(0, 0.2, (stimuli, 4))[stimulus, cell]
    factors = {"a": np.array(["a1", "a2"])[cell // 2], "b": np.array(["b1", "b2"])[cell % 2]}
    return pd.DataFrame({"person": person, "stimulus": stimulus, **factors, "y": on_scale(y)})


rows = []
for people, stimuli in SIZES.items():
    table = answers(people, stimuli)
    ours = seconds(partial(analysis.contrasts, analysis.Study.from_frame(table, **KEYS)))
    done = subprocess.run(["Rscript", "-e", IN_R], input=table.to_csv(), capture_output=True, text=True, check=True)
    with TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "answers.csv"))
        memory = command_mebibytes([sys.executable, "-c", WHOLE_PROCESS, Path(folder, "answers.csv")])
    theirs = float(done.stdout)
    times = {"recstudy (s)": ours, "lmerTest (s)": theirs, "Ratio": theirs / ours}
    rows.append({"People": people, "Stimuli": stimuli, **times, "recstudy (MiB)": memory})
show("A 2 x 2 design with stimuli", rows)
