PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
COMPILED := $(shell find mlirc -name '*.pyx' -o -name '*.pxd') $(wildcard csrc/*)
BENCH ?= bench
RUN := .benchmarks/run.json
FUZZ_SECONDS ?= 1800
BASELINE ?= .benchmarks/baseline.json

.PHONY: demo test lint soak fuzz sanitize bench bench-save bench-compare bench-report wheel clean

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

soak: $(VENV)/.dev
	SOAK_PROGRAMS=20000 SOAK_KERNELS=10000 SOAK_GRAPHS=3000 $(BIN)/python -m pytest -q -n auto tests/differential

fuzz: $(VENV)/.dev
	$(BIN)/python -m tests.fuzz build/fuzz -max_total_time=$(FUZZ_SECONDS)

sanitize: $(VENV)/.dev
	PATH="$(abspath $(BIN)):$$PATH" tests/sanitize.sh

bench: $(VENV)/.dev
	mkdir -p .benchmarks
	$(BIN)/python -m pytest $(BENCH) -q --benchmark-quiet --benchmark-max-time=0.3 --benchmark-json=$(RUN)

bench-save: bench
	cp $(RUN) $(BASELINE)

bench-compare: bench
	$(BIN)/python -m bench.compare $(BASELINE) $(RUN)

bench-report: $(VENV)/.dev
	$(BIN)/python -m bench.report $(RUN)

wheel: $(VENV)/.dev
	PATH="$(abspath $(BIN)):$$PATH" tests/wheel.sh $(PYTHON)

clean:
	rm -rf build dist wheelhouse mlirc/runtime/csrc *.egg-info $(VENV)
	find mlirc \( -name '*.so' -o -name '*.a' -o -name '*.marshal' \) -delete

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.mlirc: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.dev: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ $(VENV)/.mlirc
