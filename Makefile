# Each target sets up .venv first, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: report test lint bench bench-all agreement calibration notebooks lab docs

report: .venv/.base
	$(BIN)/python -m analysis.report
	@rm -f data/processed/simulated-example.csv
	$(BIN)/recstudy check data/raw/example/study.toml --save data/processed/simulated-example.csv > /dev/null

test: .venv/.dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# BASELINE is the script to time the report against, and DATA the folder of the public data sets.
BASELINE ?= $(firstword $(wildcard ../shared/baseline/stock_pipeline.py) benchmarks/usual_stack.py)
DATA ?= ../shared/data/ratings
bench: .venv/.dev
	$(BIN)/python benchmarks/whole_report.py 445 --baseline $(BASELINE)
	$(BIN)/python benchmarks/consistency.py $(DATA)

bench-all: bench
	$(BIN)/python benchmarks/whole_report.py 4450 44500 --baseline $(BASELINE)
	$(BIN)/python benchmarks/shapes.py
	$(BIN)/python benchmarks/features.py
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/mixed_models.py
	$(BIN)/python benchmarks/stimulus_speed.py
	$(BIN)/python benchmarks/power_speed.py
	$(BIN)/python benchmarks/offline_speed.py $(DATA)

# These need R, with the packages that each script names.
agreement: .venv/.dev
	$(BIN)/python benchmarks/agreement_experiments.py
	$(BIN)/python benchmarks/agreement_choices.py
	$(BIN)/python benchmarks/lmer_power.py

calibration: .venv/.dev
	cd benchmarks && ../$(BIN)/python -m calibration
	$(BIN)/python benchmarks/interval_coverage.py
	$(BIN)/python benchmarks/interval_coverage.py --latent --studies 1000

notebooks: .venv/.notebooks
	$(BIN)/jupyter nbconvert --execute --to html --output-dir reports/notebooks notebooks/*.ipynb

lab: .venv/.notebooks
	$(BIN)/jupyter lab notebooks

# ruff must be on the path, for mkdocstrings.
docs: .venv/.docs
	PATH="$(CURDIR)/$(BIN):$$PATH" mkdocs build --strict

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q analysis
	@touch $@

.venv/.dev .venv/.notebooks .venv/.docs: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	$(BIN)/python -m compileall -q analysis
	@touch $@ .venv/.base
