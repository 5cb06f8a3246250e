"""The paper's analyses as a notebook would do them with the usual libraries: python usual_stack.py LONG.csv FOLDER

It is the baseline for speed. It treats ratings as independent, and does less than the report does.
"""

import sys
from itertools import permutations
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn
import semopy
import shap
import statsmodels.formula.api as formula
import xgboost

answers = pd.read_csv(sys.argv[1])
folder = Path(sys.argv[2])
measures = list(answers.columns[2:9])
folder.mkdir(exist_ok=True)
plt.switch_backend("Agg")


def keep(name):
    plt.savefig(folder / f"{name}.png", bbox_inches="tight")
    plt.close("all")


answers.groupby("model")[measures].describe().to_csv(folder / "descriptives.csv")
seaborn.violinplot(answers.groupby("participant").first().filter(regex="imp_|pref_"), orient="h")
keep("preferences")
seaborn.heatmap(answers[measures].corr("spearman"), annot=True)
keep("correlations")

_, grid = plt.subplots(7, 7, figsize=(14, 14), sharex=True, sharey=True)
scale = np.linspace(1, 5)
for (row, y), (column, x) in permutations(enumerate(measures), 2):
    parabola = formula.ols(f"{y} ~ {x} + I({x} ** 2)", answers).fit()
    grid[row, column].plot(scale, np.vander(scale, 3, increasing=True) @ parabola.params)
keep("quadratic")

model = semopy.Model("\n".join(f"{measures[k]} ~ {' + '.join(measures[:k])}" for k in (5, 6)))
model.fit(answers[measures])
model.inspect(std_est=True).to_csv(folder / "paths.csv")

for target in measures[3:]:
    known = pd.get_dummies(answers.dropna(subset=target), columns=["model"], dtype=float)
    features = known.drop(columns=["participant", *{target, measures[-1]}])
    train = known.sample(frac=0.8).index
    trees = xgboost.XGBRegressor().fit(features.loc[train], known[target][train])
    explanation = shap.TreeExplainer(trees)(features)
    for plot in (shap.plots.beeswarm, shap.plots.bar):
        plot(explanation, max_display=20, show=False)
        keep(f"{target}-{plot.__name__}")
