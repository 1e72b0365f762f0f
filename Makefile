PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint peers wheel-demo benchmark

demo: $(VENV)/base-installed
	$(BIN)/ascendsim demo

test: $(VENV)/dev-installed
	$(BIN)/pytest -q -n auto

lint: $(VENV)/dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# What some tests skip without. FlagGems pins an older NumPy, which its one kernel that we run does not need.
peers: $(VENV)/dev-installed
	$(BIN)/pip install -q playwright sqlalchemy transformers triton==3.9.0
	$(BIN)/pip install -q --no-deps flag-gems==5.0.2

# The demo as a user gets it: from a wheel, in a new environment outside the checkout, without torch.
wheel-demo:
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(PYTHON) -m venv "$$away/venv"; \
	"$$away/venv/bin/pip" wheel -q --no-deps -w "$$away" .; \
	rm -rf build; cd "$$away"; \
	venv/bin/pip install -q ./*.whl; \
	venv/bin/ascendsim demo; \
	venv/bin/ascendsim run unique '[5,3,5]' --report report.html

benchmark: peers
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/threads.py
	$(BIN)/python benchmarks/interpreter.py
	$(BIN)/python benchmarks/latency.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/ascendc.py
	$(BIN)/python benchmarks/registers_and_simt.py
	$(BIN)/python benchmarks/cube.py
	$(BIN)/python benchmarks/triton_kernels.py
	$(BIN)/python benchmarks/triton_kernels.py --scale
	$(BIN)/python benchmarks/profile_cost.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/base-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/dev-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
