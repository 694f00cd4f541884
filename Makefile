PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check $(PIP_FLAGS)
SCRIPTS := systemd/pulsegate $(wildcard systemd/*.sh emulation/*.sh tests/*/*.sh)
# Most of the slow tests wait for simulated devices, so there are more workers than cores.
WORKERS ?= $(shell $(PYTHON) -c "import os; print(min(2 * os.cpu_count(), 8))")
TREE ?= build/aarch64
INSTALLS ?= demo-from-wheel demo-from-git
ENDURE := env OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --long -v -rP
IN_REAL_TIME := tests/endurance/test_sensor_faults.py tests/endurance/test_signals.py

.PHONY: demo serve test endurance lint train-setup firmware bundle
.PHONY: endurance-in-real-time endurance-in-spare-time
.PHONY: check-install demo-from-wheel demo-from-git check-aarch64

demo: $(VENV)/.base
	$(BIN)/pulsegate demo

serve: $(VENV)/.base
	$(BIN)/pulsegate demo --serve

test: $(VENV)/.dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n $(WORKERS) --dist worksteal $(PYTEST_FLAGS)

# About two hours on two cores, most of it for the access histories. PULSEGATE_SEEDS=0-2000 cuts those.
endurance: $(VENV)/.dev
	$(MAKE) --jobs=2 --keep-going endurance-in-real-time endurance-in-spare-time

# These mostly wait, and fail if they are starved of CPU. Each of the six longest has its own worker.
endurance-in-real-time:
	$(ENDURE) -n 6 $(IN_REAL_TIME)

endurance-in-spare-time:
	nice -n 19 $(ENDURE) -n 3 --dist worksteal tests/endurance $(addprefix --ignore=,$(IN_REAL_TIME))

lint: $(VENV)/.dev $(VENV)/.train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	shellcheck $(SCRIPTS)

train-setup: $(VENV)/.train

# The demo, installed away from the checkout: from a wheel, and from git on Bookworm's numpy.
check-install: $(BIN)/python
	away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	$(MAKE) --jobs=2 --output-sync AWAY="$$away" $(INSTALLS)

demo-from-wheel:
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir "$(AWAY)" .
	$(call demo-away,"$(AWAY)"/pulsegate-*.whl)

demo-from-git:
	$(call demo-away,"git+file://$(CURDIR)" "numpy==1.24.2; python_version == '3.11'")

define demo-away
$(PYTHON) -m venv --without-pip "$(AWAY)/$@"
$(BIN)/python -m pip --python "$(AWAY)/$@" install --quiet --no-compile $(1)
cd "$(AWAY)" && $@/bin/pulsegate demo --speed 4
"$(AWAY)/$@/bin/python" emulation/index.py
endef

# build/firmware/pulsegate_ecg.hex
firmware:
	$(MAKE) -C firmware

# The installer with every wheel for a Pi, to carry to a door that has no network.
bundle: $(BIN)/python
	rm -rf build/pulsegate-bundle
	mkdir -p build dist
	PYTHON=$(BIN)/python systemd/bundle.sh build/pulsegate-bundle
	tar -cf dist/pulsegate-bundle.tar -C build pulsegate-bundle

# The demo and the pin drivers on an emulated Pi 4. Needs mmdebstrap and qemu-user-static.
check-aarch64: $(VENV)/.base $(TREE)/.built
	$(BIN)/python emulation/check.py $(TREE)/root

$(TREE)/.built: pyproject.toml emulation/tree.sh | $(BIN)/python
	rm -rf $(TREE)/bundle $(TREE)/root
	mkdir -p $(TREE)
	PYTHON=$(BIN)/python systemd/bundle.sh $(TREE)/bundle bookworm
	emulation/tree.sh $(TREE)/root $(TREE)/bundle/wheels
	touch $@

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

include emulation/boot.mk
