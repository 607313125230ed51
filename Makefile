PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint test-install benchmark

demo: $(VENV)/.run
	$(BIN)/ibplane analyze --out results

# One thread each, since the tests run in one process for each core.
test: $(VENV)/.test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# Installs the last commit from a wheel and from a git URL, and runs each outside the checkout.
test-install:
	PYTHON=$(PYTHON) bash .ci/test-install

benchmark: $(VENV)/.benchmark
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.test $(VENV)/.benchmark: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --no-compile -e ".[$*]"
	touch $@ $(VENV)/.run
