"""lmerTest's power on the calibration's designs with ratings of stimuli, beside ours on the same studies. It needs R.

The model has variance components for people, for stimuli, and for each by condition.
"""

import subprocess
import sys

import numpy as np
import pandas as pd
from calibration.experiments import ANY, DESIGNS
from calibration.rates import study_with_effect
from common import show

IN_R = """
suppressMessages(library(lmerTest))
p <- sapply(split(d <- read.csv("stdin"), d$run), function(own) {
  own$condition <- factor(own$condition)
  by_condition <- function(unit) {
    if (nrow(unique(own[c(unit, "condition")])) > length(unique(own[[unit]]))) sprintf("(1 | %s:condition)", unit)
  }
  formula <- reformulate(c("condition", "(1 | participant)", "(1 | stimulus)",
                           by_condition("participant"), by_condition("stimulus")), "y")
  suppressWarnings(suppressMessages(anova(lmer(formula, own))))$Pr[1]
})
cat(mean(p < 0.05))
"""

studies_each = int(sys.argv[1]) if len(sys.argv) > 1 else 200
rows = []
for design in DESIGNS:
    for people in design.sizes:
        example = study_with_effect(design, people, 0)
        if not (example.stimulus and len(example.factors) == 1 and example.measures["y"].kind == "rating"):
            continue
        studies = [study_with_effect(design, people, run) for run in range(studies_each)]
        table = pd.concat(study.table.assign(run=run) for run, study in enumerate(studies))
        done = subprocess.run(["Rscript", "-e", IN_R], input=table.to_csv(), capture_output=True, text=True, check=True)
        ours = np.mean([ANY.made(study) for study in studies])
        rows.append(
            {
                "Design": design.name,
                "People": people,
                "recstudy": f"{ours:.0%}",
                "lmerTest": f"{float(done.stdout):.0%}",
            }
        )
show("Power", rows)
