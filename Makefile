# Needs only Python 3.11 or later, pip and make. Everything is installed into .venv.
PYTHON ?= python3
BIN := .venv/bin
OLDEST := build/oldest
NEWEST := build/newest
NEWEST_PYTHON ?= 3.14
TESTS ?= tests
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode

.PHONY: example test test-oldest test-newest lint

example: .venv/installed
	mkdir -p build
	$(BIN)/bitjoule ris generate --samples 50 -o build/channels.mat
	$(BIN)/bitjoule ris solve build/channels.mat -o build/result.mat

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

# With the lowest version of each dependency that pyproject.toml allows.
test-oldest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip install --quiet --python $(OLDEST)/bin/python --resolution lowest-direct -e ".[test]"
	$(OLDEST)/bin/pytest -n 2 --dist loadfile tests/core tests/files tests/plots tests/studies

# With the newest Python and libraries, which most users get. NEWEST_PYTHON is a version or a path.
test-newest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(NEWEST_PYTHON) $(NEWEST)
	$(BIN)/uv pip install --quiet --python $(NEWEST)/bin/python --upgrade -e ".[test]"
	$(NEWEST)/bin/pytest -n 2 --dist loadfile $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) -e ".[dev]"
	touch $@ .venv/installed
