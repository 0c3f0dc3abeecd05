PYTHON ?= python3
CONFIG ?= default
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test pytest lint install

run: install
	$(BIN)/python train.py --config $(CONFIG) --fold all
	$(BIN)/python infer.py --config $(CONFIG)

test: lint pytest

pytest: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	touch $@
