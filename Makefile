PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
COMPILED := $(shell find mlirc csrc -name '*.pyx' -o -name '*.pxd' -o -name '*.[ch]')

.PHONY: demo test lint bench clean

demo: $(VENV)/.mlirc
	$(BIN)/python examples/demo.py

test: $(VENV)/.dev
	$(BIN)/python -m pytest -q -n auto

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(filter %.pyx %.pxd,$(COMPILED))
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python -m pytest bench -q

clean:
	rm -rf build dist *.egg-info $(VENV)
	find mlirc \( -name '*.so' -o -name '*.a' -o -name '*.marshal' \) -delete

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.mlirc: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.dev: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ $(VENV)/.mlirc
