PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo lab test lint notebooks install

demo: $(INSTALLED)
	$(BIN)/paramlab run data/flights --out out

lab: $(INSTALLED)
	$(BIN)/jupyter lab --ServerApp.root_dir=. notebooks/01-quickstart.ipynb

test: $(INSTALLED)
	PYTHONUTF8=1 $(BIN)/pytest --numprocesses 2

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebooks: $(INSTALLED)
	$(BIN)/python notebooks/refresh.py

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
