"""Our estimates and tests beside R's for the same method, on real experiments that come with afex and lme4.

It needs R with afex, lmerTest, emmeans and clubSandwich. It ends with status 1 if a result differs.
"""

import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import show

import analysis

LIMITS = {"Estimates": 1e-3, "F": 0.01, "df": 0.1}  # the first is absolute, and the others are relative


@dataclass(frozen=True)
class Case:
    name: str
    factors: list[str]
    kind: str = "number"
    keys: dict[str, str] = field(default_factory=dict)


# agreement_experiments.R has each case's data and model.
CASES = [
    Case("obk.long", ["treatment", "phase"]),
    Case("obk.long, three factors", ["treatment", "gender", "phase"]),
    Case("sk2011.1", ["instruction", "inference", "plausibility"]),
    Case("ks2013.3", ["condition", "validity", "believability"], keys={"stimulus": "content"}),
    Case("fhch2010, log times", ["task", "stimulus"], keys={"stimulus": "item"}),
    Case("fhch2010, durations", ["task", "stimulus"], "duration"),
    Case("VerbAgg", ["Gender", "btype", "situ"], "binary"),
]


def differences(case: Case, folder: Path) -> dict[str, object]:
    """The largest difference from R in each kind of result."""
    table, terms, means = (pd.read_csv(folder / f"{case.name} {part}.csv") for part in ("data", "terms", "means"))
    measure = {"items": "y", "kind": case.kind}
    study = analysis.Study.from_frame(
        table, participant="id", condition=case.factors, measures={"y": measure}, **case.keys
    )
    result = analysis.contrasts(study)
    terms = terms.merge(result.effects, on="term", how="left", suffixes=("_r", ""))
    means = means.merge(result.means, on="condition", how="left", suffixes=("_r", ""))
    # With stimuli, lmerTest's degrees of freedom are in a column of their own. R has none like a duration's.
    df = terms["df2_model" if case.keys else "df2"]
    df_difference = "not compared" if case.kind == "duration" else np.max(np.abs(df / terms["df2_r"] - 1).to_numpy())
    return {
        "Data": case.name,
        "Terms": len(terms),
        "Estimates": np.max(np.abs(means["mean"] - means["mean_r"]).to_numpy()),
        "F": np.max((np.abs(terms["f"] - terms["f_r"]) / terms["f_r"].clip(lower=1)).to_numpy()),
        "df": df_difference,
        "Same verdict as afex's ANOVA": f"{((terms['p'] < 0.05) == (terms['p_anova'] < 0.05)).sum()} of {len(terms)}",
    }


with TemporaryDirectory() as name:
    subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), name], check=True)
    rows = [differences(case, Path(name)) for case in CASES]
show("The largest differences from R", rows)
compared = [(row[result], limit) for row in rows for result, limit in LIMITS.items() if row[result] != "not compared"]
sys.exit(not all(difference <= limit for difference, limit in compared))
