PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint bench

demo: $(VENV)/.has-test
	$(BIN)/lowvq decode lowvq/clips
	$(BIN)/lowvq profile lowvq/clips

test: $(VENV)/.has-test
	$(BIN)/pytest -q -n auto --dist loadfile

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

# Install lowvq with the extra that the file is named after.
$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	touch $@
