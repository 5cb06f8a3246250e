"""One measure's mixed and ordinal models beside statsmodels and R. Imports and reading are not counted.

Ours includes the omnibus test and all pairs with Tukey's adjustment. lmerTest's includes its omnibus test.
"""

import shutil
import subprocess
import warnings
from functools import partial

import statsmodels.formula.api as formula
from common import seconds, show
from studies import one_factor

import analysis

IN_R = """
suppressMessages({library(lmerTest); library(ordinal)})
d <- transform(read.csv("stdin"), participant = factor(participant), model = factor(model), answer = ordered(y))
cat(median(replicate(%d, system.time(%s)[["elapsed"]])))
"""
CALLS = {
    "lmerTest": "anova(lmer(y ~ model + (1 | participant), d))",
    "clmm": "clmm(answer ~ model + (1 | participant), data = d, nAGQ = 15)",
}


def in_r(table, peer: str, repeats: int) -> float:
    command = ["Rscript", "-e", (IN_R % (repeats, CALLS[peer])).strip().replace("\n", "; ")]
    return float(subprocess.run(command, input=table.to_csv(), capture_output=True, text=True, check=True).stdout)


rows = []
for people in (445, 44_500):
    table = one_factor(people).table.rename(columns={"novelty": "y"})[["participant", "model", "y"]].dropna()
    study = analysis.Study.from_frame(table, participant="participant", condition="model", scale=(1, 5), measures=["y"])
    repeats = 5 if people < 1000 else 1
    with warnings.catch_warnings(action="ignore"):
        model = partial(formula.mixedlm, "y ~ model", table, groups="participant")
        peers = {("contrasts", "statsmodels MixedLM"): seconds(lambda model=model: model().fit(), repeats)}
    if shutil.which("Rscript"):
        peers["contrasts", "lmerTest"] = in_r(table, "lmerTest", repeats)
        if people < 1000:  # clmm takes many minutes on the large study
            peers["ordinal", "clmm"] = in_r(table, "clmm", 3)
    for (name, peer), theirs in peers.items():
        ours = seconds(partial(getattr(analysis, name), study), 9)
        rows.append(
            {
                "Analysis": name,
                "People": people,
                "Peer": peer,
                "recstudy (s)": ours,
                "Peer (s)": theirs,
                "Ratio": theirs / ours,
            }
        )
show("One measure", rows)
