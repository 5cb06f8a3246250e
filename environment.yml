# conda env create -f environment.yml && conda activate recstudy
# Python and Quarto come from conda-forge. The libraries come from pyproject.toml, at the versions in constraints.txt:
# pandas, numpy, statsmodels, semopy, xgboost, shap, pingouin, seaborn, jupyter and the rest.
name: recstudy
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - quarto>=1.6
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[notebooks]
