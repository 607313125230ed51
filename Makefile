PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# One thread each, since the tests run in one process for each core. Installing compiles nothing, so they do.
PYTEST = PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-slow test-install test-versions lint docs benchmark

demo: $(VENV)/.run
	$(BIN)/ibplane analyze --out results

test: $(VENV)/.test
	$(PYTEST) -m "not slow"

# Real data, a browser, the extras and the notebooks.
test-slow: $(VENV)/.test $(VENV)/.test-slow
	$(PYTEST) -m slow

# Installs the last commit from a wheel and from a git URL, and runs each outside the checkout.
test-install:
	PYTHON=$(PYTHON) bash .ci/test-install

# Runs the demo on the lowest allowed versions, and on the newest Python that has wheels.
test-versions:
	PYTHON=$(PYTHON) bash .ci/test-versions

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

docs: $(VENV)/.docs
	$(BIN)/mkdocs build --strict

benchmark: $(VENV)/.benchmark
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(addprefix $(VENV)/.,test test-slow lint docs benchmark): $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --no-compile -e ".[$*]"
	touch $@ $(VENV)/.run
