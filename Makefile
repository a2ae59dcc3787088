PYTHON ?= python3
VENV := .venv
READY := $(VENV)/.ready
PYTEST := $(VENV)/bin/pytest --numprocesses=auto --maxprocesses=4
PRODUCTS ?= mem0 or zep or memu

export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
ifneq ($(wildcard ../shared/mirror/SHA256SUMS),)
export MEMTRIAL_MIRROR ?= $(abspath ../shared/mirror)
endif

.PHONY: repro test lint test-launchers test-local-model test-frameworks test-products test-all-products test-dense \
	test-browser test-install

# Never spends: a stage that would have to call a model fails instead.
repro: $(READY)
	MEMTRIAL_NO_CALLS=1 $(VENV)/bin/dvc repro
	@echo
	@$(VENV)/bin/memtrial stage show
	@$(VENV)/bin/memtrial reproduce locomo-full-context --or-committed

test: lint
	$(PYTEST)

lint: $(READY)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache --no-logo

test-launchers: .venv-launchers/.ready
	.venv-launchers/bin/pytest tests/slow/test_launchers.py

test-local-model: .venv-local/.ready
	.venv-local/bin/pytest --capture=no tests/slow/test_local_model.py

test-frameworks: $(READY)
	$(VENV)/bin/memtrial systems install agno openai_agents langgraph crewai
	$(PYTEST) tests/slow/test_frameworks.py

test-products: $(READY)
	$(PYTEST) tests/slow/test_products.py -k '$(PRODUCTS)'

test-all-products: $(READY)
	$(PYTEST) --dist=loadgroup tests/slow/test_products.py

test-dense: $(READY)
	$(VENV)/bin/memtrial check system=dense
	$(VENV)/bin/pytest tests/slow/test_dense.py

test-browser: $(READY)
	$(VENV)/bin/pip install --quiet --constraint constraints.txt --editable '.[browser]'
	$(VENV)/bin/pytest tests/slow/test_browser.py

test-install: $(READY)
	$(PYTEST) tests/slow/test_install.py tests/slow/test_workflow.py

$(READY): EXTRAS := dev,dense
.venv-launchers/.ready: EXTRAS := dev,joblib,submitit,ray
.venv-local/.ready: EXTRAS := dev,local

%/.ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $*
	$*/bin/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@
