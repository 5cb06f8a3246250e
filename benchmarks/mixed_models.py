"""One measure's mixed and ordinal models beside statsmodels and R. Imports and reading are not counted.

Ours includes the omnibus test and all pairs with Tukey's adjustment. lmerTest's includes its omnibus test.
"""

import shutil
import subprocess
import warnings
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd
import statsmodels.formula.api as formula
from common import seconds, show
from studies import one_factor

import analysis

IN_R = """
suppressMessages({library(lmerTest); library(ordinal)})
d <- transform(read.csv("stdin"), participant = factor(participant), model = factor(model), answer = ordered(y))
cat(median(replicate(%d, system.time(%s)[["elapsed"]])))
"""
LMER = "anova(lmer(y ~ model + (1 | participant), d))"
CLMM = "clmm(answer ~ model + (1 | participant), data = d, nAGQ = 15)"


class Peer(NamedTuple):
    name: str
    analysis: str  # ours that does the same
    seconds: float


def time_in_r(table: pd.DataFrame, call: str, repeats: int) -> float:
    script = (IN_R % (repeats, call)).strip().replace("\n", "; ")
    done = subprocess.run(["Rscript", "-e", script], input=table.to_csv(), capture_output=True, text=True, check=True)
    return float(done.stdout)


def time_peers(table: pd.DataFrame, is_small: bool) -> Iterator[Peer]:
    repeats = 5 if is_small else 1
    with warnings.catch_warnings(action="ignore"):
        mixed_lm = seconds(lambda: formula.mixedlm("y ~ model", table, groups="participant").fit(), repeats)
    yield Peer("statsmodels MixedLM", "contrasts", mixed_lm)
    if shutil.which("Rscript"):
        yield Peer("lmerTest", "contrasts", time_in_r(table, LMER, repeats))
        if is_small:  # clmm takes many minutes on the large study
            yield Peer("clmm", "ordinal", time_in_r(table, CLMM, 3))


rows = []
for people in (445, 44_500):
    table = one_factor(people).table.rename(columns={"novelty": "y"})[["participant", "model", "y"]].dropna()
    study = analysis.Study.from_frame(table, participant="participant", condition="model", scale=(1, 5), measures=["y"])
    for peer in time_peers(table, is_small=people < 1000):
        ours = seconds(partial(getattr(analysis, peer.analysis), study), repeats=9)
        rows.append(
            {
                "Analysis": peer.analysis,
                "People": people,
                "Peer": peer.name,
                "recstudy (s)": ours,
                "Peer (s)": peer.seconds,
                "Ratio": peer.seconds / ours,
            }
        )
show("One measure", rows)
