# `make` sets up .venv from pinned versions and runs the pipeline. `make help` lists the rest.

# Great Expectations and Ray have no build for a later Python.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# A stamp's name changes with the pins and with this folder's place, to which a venv is tied.
STATE := $(firstword $(shell { pwd -P; cat .python-version pyproject.toml constraints.txt; } | cksum))
RUNTIME := .venv/runtime-$(STATE)
DEV := .venv/dev-$(STATE)
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1

export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: repro install test lint hooks pins help

repro: $(RUNTIME) ## run the pipeline, from the data to a registered model (the default)
	@git rev-parse 2>/dev/null || $(BIN)/dvc config --local core.no_scm true
	$(BIN)/dvc repro
	@echo "To use sabatier, dvc and mlflow in this shell: source .venv/bin/activate"

install: $(RUNTIME) ## only set up .venv

test: $(DEV) ## run the tests on all cores; ARGS goes to pytest
	$(ONE_THREAD) $(BIN)/pytest -n logical --maxprocesses 8 --dist loadfile $(ARGS)

lint: $(DEV) ## check style, types and the layers of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

hooks: $(DEV) ## run those checks before each commit
	$(BIN)/pre-commit install

pins: ## write the versions now in .venv to constraints.txt
	$(BIN)/python scripts/write_pins.py

help: ## list these targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile

$(RUNTIME):
	@grep -qsF "$(CURDIR)/.venv" $(BIN)/pip && test -e $(BIN)/$(notdir $(PYTHON)) \
		|| { rm -rf .venv && $(PYTHON) -m venv .venv; }
	$(BIN)/python -m pip install --disable-pip-version-check -c constraints.txt -e .
	cp scripts/mlflow_defaults.pth .venv/lib/python3*/site-packages/
	@touch $@

$(DEV): | $(RUNTIME)
	$(BIN)/python -m pip install --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@touch $@
