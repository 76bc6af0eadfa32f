PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test browser-test lint bench

run: .venv/.app
	$(BIN)/sparkcost serve

test: .venv/.dev
	$(BIN)/pytest -n auto

browser-test: .venv/.dev
	$(BIN)/pytest tests/browser

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev
	$(BIN)/python -m tests.benchmarks $(ARGS)

.venv/.app: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.app tests/requirements.txt
	$(BIN)/pip install --quiet --requirement tests/requirements.txt
	touch $@
