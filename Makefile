# Each target sets up what it needs, in a virtual environment of the checkout's own.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALL ?= $(BIN)/pip install --quiet --no-compile
export PATH := $(BIN):$(PATH)

# The tests start Python hundreds of times. Without stored bytecode, each start compiles SciPy again.
unexport PYTHONDONTWRITEBYTECODE

# The install is editable, so only a change to something compiled or generated calls for another.
BUILT_FROM := pyproject.toml CMakeLists.txt $(shell find src/core proto decoder_feature -type f) $(shell find src -name '*.pyx')

.PHONY: demo test lint install

demo: $(VENV)/installed
	$(BIN)/morphlm demo

test: $(VENV)/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(TESTS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/installed

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(BUILT_FROM) | $(VENV)/bin/pip
	$(INSTALL) --editable .
	touch $@

$(VENV)/installed-dev: $(BUILT_FROM) | $(VENV)/bin/pip
	$(INSTALL) --editable '.[dev]'
	$(INSTALL) --no-deps pyctcdecode  # it runs on NumPy 2, though it asks for 1
	touch $@ $(VENV)/installed
