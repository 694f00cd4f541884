PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint train-setup check-install

demo: $(VENV)/.base
	$(BIN)/pulsegate demo

test: $(VENV)/.dev
	$(BIN)/pytest $(PYTEST_FLAGS)

lint: $(VENV)/.dev $(VENV)/.train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

train-setup: $(VENV)/.train

# The demo, installed away from the checkout: from a wheel, and from git on Bookworm's numpy.
check-install: $(BIN)/python
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir "$$away" .; \
	$(PYTHON) -m venv "$$away/wheel"; $(PYTHON) -m venv "$$away/git"; cd "$$away"; \
	wheel/bin/pip install --quiet --no-compile pulsegate-*.whl; \
	wheel/bin/pulsegate demo; \
	git/bin/pip install --quiet --no-compile "git+file://$(CURDIR)" \
		"numpy==1.24.2; python_version == '3.11'"; \
	git/bin/pulsegate demo

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@

$(VENV)/.train: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[train]' torch==2.13.0
	touch $@
