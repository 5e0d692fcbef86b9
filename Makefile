PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint bench

demo: $(VENV)/.has-lowvq
	$(BIN)/lowvq decode lowvq/clips
	$(BIN)/lowvq profile lowvq/clips

# A test that needs a missing system program is skipped, and named. TESTS="tests/audio -x" goes to pytest.
test: $(VENV)/.has-test
	$(BIN)/pytest -q -rfEs -n auto --dist loadfile $(TESTS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# CORPUS=folder names the speech to time on. BENCH="--benchmark-compare" compares with the last saved run.
bench: $(VENV)/.has-bench $(VENV)/.has-test
	$(BIN)/pytest -q bench --benchmark-autosave $(if $(CORPUS),--corpus $(CORPUS)) $(BENCH)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-lowvq: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

# Install lowvq with the extra that the file is named after.
$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
