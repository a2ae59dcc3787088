PYTHON ?= python3
VENV := .venv
READY := $(VENV)/.ready
PYTEST := $(VENV)/bin/pytest --numprocesses=auto --maxprocesses=4
PRODUCTS ?= mem0 or zep or memu
SERVERS ?= mcp_memory or mcp_libsql
INSTALL := pip install --quiet --constraint constraints.txt --editable
SITE := 'import sysconfig; print(sysconfig.get_path("purelib"))'

export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
# The tests start hundreds of processes, each of which would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE
ifneq ($(wildcard ../shared/mirror/SHA256SUMS),)
export MEMTRIAL_MIRROR ?= $(abspath ../shared/mirror)
endif

.PHONY: repro test lint lint-page test-real-data test-dvc test-launchers test-local-model test-frameworks test-products \
	test-all-products test-mcp test-dense test-browser test-install test-walks docs

# Never spends: a stage that would have to call a model fails instead.
repro: $(READY)
	@echo 'Running `dvc repro`, with its log in $(VENV)/repro.log'
	@MEMTRIAL_NO_CALLS=1 $(VENV)/bin/dvc repro >$(VENV)/repro.log 2>&1 || { cat $(VENV)/repro.log; exit 1; }
	@echo
	@$(VENV)/bin/memtrial stage show
	@$(VENV)/bin/memtrial reproduce locomo-full-context --or-committed

test: lint
	$(PYTEST) -m 'not real_data and not dvc_scenario'

lint: $(READY)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache --no-logo

test-real-data: $(READY)
	$(PYTEST) -m real_data

test-dvc: $(READY)
	$(PYTEST) -m dvc_scenario

test-launchers: .venv-launchers/.ready
	.venv-launchers/bin/python -m pytest tests/slow/test_launchers.py

test-local-model: .venv-local/.ready
	.venv-local/bin/python -m pytest --capture=no tests/slow/test_local_model.py

test-frameworks: $(READY)
	$(VENV)/bin/memtrial systems install agno openai_agents langgraph crewai
	$(PYTEST) tests/slow/test_frameworks.py

test-products: $(READY)
	$(PYTEST) tests/slow/test_products.py -k '$(PRODUCTS)'

test-all-products: $(READY)
	$(PYTEST) tests/slow/test_products.py

# SERVERS=basic_memory takes minutes, since that server starts slowly.
test-mcp: $(READY)
	$(PYTEST) tests/slow/test_mcp_servers.py -k '$(SERVERS)'

test-dense: $(READY)
	$(VENV)/bin/memtrial check system=dense
	$(VENV)/bin/pytest tests/slow/test_dense.py

# The report's scripts share their top-level names, so they are linted as the page joins them.
lint-page: $(READY)
	$(VENV)/bin/python -c 'from memtrial.report.html import page_script; print(page_script())' > $(VENV)/page.js
	cd $(VENV) && npx --yes oxlint@1.100.0 --deny-warnings --no-ignore --config $(CURDIR)/.oxlintrc.json page.js

test-browser: $(READY) lint-page
	$(VENV)/bin/$(INSTALL) '.[browser]'
	$(PYTEST) tests/slow/test_browser.py

test-install: $(READY)
	$(PYTEST) tests/slow/test_install.py tests/slow/test_workflow.py

test-walks: $(READY)
	$(PYTEST) tests/slow/test_walks.py

# Writes the reference pages, and the output that the walks show.
docs: $(READY)
	$(VENV)/bin/python docs/generate.py
	UPDATE_DOCS=1 $(PYTEST) tests/slow/test_walks.py

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/$(INSTALL) '.[dev,dense]'
	touch $@

.venv-launchers/.ready: EXTRAS := joblib,submitit,ray
.venv-local/.ready: EXTRAS := local

# These see the packages of .venv, and add heavy ones that the other tests must do without.
.venv-%/.ready: $(READY)
	$(VENV)/bin/python -m venv $(@D)
	$(VENV)/bin/python -c $(SITE) > "$$($(@D)/bin/python -c $(SITE))/main.pth"
	$(@D)/bin/$(INSTALL) '.[$(EXTRAS)]' --no-compile
	touch $@
