"""1,000 simulated studies of the paper's design, as a whole command, beside a loop over lmerTest in R."""

import shutil
from tempfile import TemporaryDirectory

from common import RECSTUDY, command_seconds, show

LOOP = """
suppressMessages(library(lmerTest))
d <- data.frame(person = factor(rep(1:445, each = 4)), model = factor(replicate(445, c(sample(4, 3), sample(5:6, 1)))))
p <- replicate(1000, { d$y <- 0.2 * (d$model == 1) + rnorm(445, sd = 0.59)[d$person] + rnorm(1780, sd = 0.81)
coef(summary(lmer(y ~ model + (1 | person), d)))[2, 5] })
"""
with TemporaryDirectory() as folder:
    ours = command_seconds([RECSTUDY, "power", "--effect", 0.2, "--people", 445, "--out", folder], repeats=3)
row = {"recstudy (s)": ours}
if shutil.which("Rscript"):
    theirs = command_seconds(["Rscript", "-e", LOOP.strip().replace("\n", "; ")])
    row |= {"lmerTest (s)": theirs, "Ratio": theirs / ours}
show("Power for a contrast at 445 people", [row])
