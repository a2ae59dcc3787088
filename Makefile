PYTHON ?= python3
VENV := .venv
READY := $(VENV)/.ready

export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
ifneq ($(wildcard ../shared/mirror/SHA256SUMS),)
export MEMTRIAL_MIRROR ?= $(abspath ../shared/mirror)
endif

.PHONY: repro test lint benchmark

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

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "memtrial needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
