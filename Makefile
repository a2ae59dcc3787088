PYTHON ?= python3
VENV := .venv
READY := $(VENV)/.ready

export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
ifneq ($(wildcard ../shared/mirror/SHA256SUMS),)
export MEMTRIAL_MIRROR ?= $(abspath ../shared/mirror)
endif

.PHONY: repro test lint test-launchers test-local-model

# Never spends: a stage that would have to call a model fails instead.
repro: $(READY)
	MEMTRIAL_NO_CALLS=1 $(VENV)/bin/dvc repro
	@echo
	@$(VENV)/bin/memtrial stage show
	@$(VENV)/bin/memtrial reproduce locomo-full-context --or-committed

test: lint
	$(VENV)/bin/pytest --numprocesses=auto --maxprocesses=4

lint: $(READY)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

test-launchers: .venv-launchers/.ready
	.venv-launchers/bin/pytest tests/slow/test_launchers.py

test-local-model: .venv-local/.ready
	.venv-local/bin/pytest --capture=no tests/slow/test_local_model.py

$(READY): EXTRAS := dev
.venv-launchers/.ready: EXTRAS := dev,joblib,submitit,ray
.venv-local/.ready: EXTRAS := dev,local

%/.ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $*
	$*/bin/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@
