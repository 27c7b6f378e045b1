PYTHON ?= python3
BIN := .venv/bin

.PHONY: fuzz test lint tables

# Exit status 1 means new findings, which is what this target is for.
fuzz: .venv/installed
	$(BIN)/gcnfuzz run --time 60s || test $$? -eq 1

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright

tables: .venv/installed
	$(BIN)/python -m gcnfuzz.fuzz.llvm.embedded.extract model/target/tables.json.gz

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
